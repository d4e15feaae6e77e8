/** @file
 * How the helpers read the `pNext` chain of a create info. All of it is internal. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_CHAIN_H
#define CUSEAM_VULKAN_CHAIN_H

#include <cuseam/vulkan_device.h>

CUSEAM_BEGIN_C_

/** @cond INTERNAL */
/* These are newer than the oldest headers that cuseam takes, so they stand here by number. */
enum {
    CUSEAM_VULKAN_BUFFER_USAGE_2_ = 1000470006,       /* VkBufferUsageFlags2CreateInfo */
    CUSEAM_VULKAN_VIDEO_PROFILES_ = 1000023013,       /* VkVideoProfileListInfoKHR */
    CUSEAM_VULKAN_COMPRESSION_ = 1000338001,          /* VkImageCompressionControlEXT */
    CUSEAM_VULKAN_OPTICAL_FLOW_ = 1000464002,         /* VkOpticalFlowImageFormatInfoNV */
    CUSEAM_VULKAN_FIXED_RATE_ = 0x1 | 0x2,            /* VK_IMAGE_COMPRESSION_FIXED_RATE_..._EXT */
    CUSEAM_VULKAN_BUFFER_DESCRIPTOR_REPLAY_ = 0x20,   /* VK_BUFFER_CREATE_DESCRIPTOR_BUFFER_CAPTURE_... */
    CUSEAM_VULKAN_IMAGE_DESCRIPTOR_REPLAY_ = 0x10000, /* VK_IMAGE_CREATE_DESCRIPTOR_BUFFER_CAPTURE_... */
    CUSEAM_VULKAN_DESCRIPTOR_HEAP_ = 0x10000000       /* VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT */
};

/* A copy of one struct of a chain. None that the helpers read has more than 16 bytes of its own. */
typedef struct cuseam_vulkan_link_ {
    VkStructureType sType;
    const void *pNext;
    union {
        uint32_t word;
        uint64_t long_word;
        uint64_t all[2];
    } first_member;
} cuseam_vulkan_link_;

/* Copies the chain's struct of `type`, with `size` bytes of its own members, and cuts it off from the rest.
   Gives all zero if there is none. */
static inline cuseam_vulkan_link_ cuseam_vulkan_find_(const void *chain, uint32_t type, size_t size) {
    cuseam_vulkan_link_ found;
    VkBaseInStructure link;
    CUSEAM_VULKAN_ZERO_(found);
    for (; chain; chain = link.pNext) {
        memcpy(&link, chain, sizeof link);
        if ((uint32_t)link.sType != type) continue;
        memcpy(&found, chain, offsetof(cuseam_vulkan_link_, first_member) + size);
        found.pNext = NULL;
        break;
    }
    return found;
}

/* A struct may be in a chain only once. */
static inline cuseam_status cuseam_vulkan_refuse_external_(const void *chain, VkStructureType type) {
    if (!cuseam_vulkan_find_(chain, type, 0).sType) return CUSEAM_OK;
    return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                               "`pNext` has an external-memory struct; leave that to cuseam");
}

/* What Vulkan asks of the memory that a buffer or an image will be bound to. */
typedef struct cuseam_vulkan_needs_ {
    VkMemoryRequirements memory;
    VkMemoryAllocateFlags flags;
    bool dedicated;
    bool dedicated_nv; /* asked for through VK_NV_dedicated_allocation, which has a struct of its own */
} cuseam_vulkan_needs_;

#define CUSEAM_VULKAN_REPLAYABLE_                                                                            \
    (VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT | VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT)

/* Checks a buffer's chain, and fills in what the chain and `usage`, which may be from it, ask of memory. */
static inline cuseam_status cuseam_vulkan_read_buffer_chain_(const VkBufferCreateInfo *info, uint64_t usage,
                                                             cuseam_vulkan_needs_ *needs) {
    const void *chain = info->pNext;
    CUSEAM_VULKAN_ZERO_(*needs);
    CUSEAM_TRY(cuseam_vulkan_refuse_external_(chain, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO));
    if (cuseam_vulkan_find_(chain, VK_STRUCTURE_TYPE_BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO, 8)
            .first_member.long_word)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "a buffer at a captured address needs memory at its captured address; "
                                   "allocate that yourself and use cuseam_vulkan_buffer_share");
    needs->dedicated_nv =
        cuseam_vulkan_find_(chain, VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_BUFFER_CREATE_INFO_NV, 4)
            .first_member.word;
    if (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT || usage & CUSEAM_VULKAN_DESCRIPTOR_HEAP_)
        needs->flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    if (info->flags & VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT ||
        info->flags & CUSEAM_VULKAN_BUFFER_DESCRIPTOR_REPLAY_)
        needs->flags = CUSEAM_VULKAN_REPLAYABLE_;
    return CUSEAM_OK;
}

/* The same for an image. */
static inline cuseam_status cuseam_vulkan_read_image_chain_(const VkImageCreateInfo *info,
                                                            cuseam_vulkan_needs_ *needs) {
    const void *chain = info->pNext;
    CUSEAM_VULKAN_ZERO_(*needs);
    CUSEAM_TRY(cuseam_vulkan_refuse_external_(chain, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO));
    CUSEAM_TRY(cuseam_vulkan_refuse_external_(chain, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO_NV));
    if (cuseam_vulkan_find_(chain, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, 8)
            .first_member.long_word)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "a swapchain's image cannot be shared; share another and copy from that");
    if (cuseam_vulkan_find_(chain, CUSEAM_VULKAN_COMPRESSION_, 4).first_member.word &
        CUSEAM_VULKAN_FIXED_RATE_)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "an image with fixed-rate compression cannot be shared; leave that out");
    needs->dedicated = true;
    needs->dedicated_nv =
        cuseam_vulkan_find_(chain, VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_IMAGE_CREATE_INFO_NV, 4)
            .first_member.word;
    if (info->flags & CUSEAM_VULKAN_IMAGE_DESCRIPTOR_REPLAY_) needs->flags = CUSEAM_VULKAN_REPLAYABLE_;
    return CUSEAM_OK;
}

enum { CUSEAM_VULKAN_QUERY_LINKS_ = 5 };

/* Vulkan's answer on whether it supports an image depends on these structs of the image's chain, and the
   question may hold no others of it. Returns a chain of their copies, which lie in `links`. */
static inline const void *cuseam_vulkan_image_query_chain_(const void *chain, cuseam_vulkan_link_ *links) {
    static const struct {
        uint32_t type, size;
    } kinds[CUSEAM_VULKAN_QUERY_LINKS_] = {{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, 16},
                                           {VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO, 4},
                                           {CUSEAM_VULKAN_VIDEO_PROFILES_, 16},
                                           {CUSEAM_VULKAN_COMPRESSION_, 16},
                                           {CUSEAM_VULKAN_OPTICAL_FLOW_, 4}};
    const void *copies = NULL;
    for (size_t i = 0; i < CUSEAM_VULKAN_QUERY_LINKS_; i++) {
        links[i] = cuseam_vulkan_find_(chain, kinds[i].type, kinds[i].size);
        links[i].pNext = copies;
        if (links[i].sType) copies = &links[i];
    }
    return copies;
}
/** @endcond */

CUSEAM_END_C_
#endif
