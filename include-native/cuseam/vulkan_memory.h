/** @file
 * The Vulkan memory behind shared buffers and images. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_MEMORY_H
#define CUSEAM_VULKAN_MEMORY_H

#include <cuseam/vulkan_chain.h>

CUSEAM_BEGIN_C_

/** Memory that you allocated with a `VkExportMemoryAllocateInfo` for #CUSEAM_VULKAN_MEMORY_HANDLE_TYPE. */
typedef struct cuseam_vulkan_allocation {
    VkDeviceMemory memory; /**< Stays yours. */
    VkDeviceSize size;     /**< Its whole `allocationSize`, not the part that a buffer or an image takes. */
    uint32_t flags;        /**< `CUSEAM_EXTERNAL_DEDICATED` if it had a `VkMemoryDedicatedAllocateInfo`. */
} cuseam_vulkan_allocation;

/** Returns a new OS handle to exportable Vulkan memory, which the caller closes. Send it with
 * cuseam_channel_send_with_handles(); the other process also needs the allocation's size and whether it is
 * dedicated. On Windows, Vulkan exports an allocation only once, and sharing it counts. */
static inline cuseam_status cuseam_vulkan_memory_export(const cuseam_vulkan *vulkan, VkDeviceMemory memory,
                                                        cuseam_os_handle *handle) {
    CUSEAM_VULKAN_NOT_NULL_(handle);
    *handle = CUSEAM_OS_HANDLE_NONE;
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(memory);
    CUSEAM_VULKAN_STRUCT_(cuseam_vulkan_memory_export_, request, CUSEAM_VULKAN_MEMORY_EXPORT_);
    request.memory = memory;
    request.handleType = CUSEAM_VULKAN_MEMORY_HANDLE_TYPE;
    cuseam_vulkan_handle_ made = (cuseam_vulkan_handle_)(intptr_t)CUSEAM_OS_HANDLE_NONE;
    CUSEAM_TRY(cuseam_vulkan_status(vulkan->vk_.export_memory(vulkan->desc.device, &request, &made),
                                    "Vulkan's export of the memory, which must have been made exportable,"));
    *handle = (intptr_t)made;
    return CUSEAM_OK;
}

/** Imports a whole allocation, from which cuseam_external_memory_map_buffer() and
 * cuseam_external_memory_map_image() then map any number of parts. Release it with
 * cuseam_external_memory_destroy() or its `_async` twin. On Windows, Vulkan exports an allocation only once.
 */
static inline cuseam_status cuseam_vulkan_memory_share(const cuseam_vulkan *vulkan,
                                                       const cuseam_vulkan_allocation *allocation,
                                                       OpaqueCUexternalMemory *external) {
    CUSEAM_VULKAN_OUTPUT_(external);
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(allocation);
    CUSEAM_VULKAN_NOT_NULL_(allocation->memory);
    cuseam_external_memory_desc desc;
    CUSEAM_VULKAN_ZERO_(desc);
    desc.struct_size = sizeof desc;
    CUSEAM_TRY(cuseam_vulkan_memory_export(vulkan, allocation->memory, &desc.handle));
    desc.allocation_size = allocation->size;
    desc.device_uuid = &vulkan->uuid;
    desc.flags = allocation->flags;
    const cuseam_status status = cuseam_external_memory_import(vulkan->device, &desc, external);
    cuseam_os_handle_close(&desc.handle);
    return status;
}

/** @cond INTERNAL */
/* Releases the import of an object that failed with `status`, and nulls `external` if it could. No work uses
   it, so a stream that has none spares the failing call the wait for the device. */
static inline void cuseam_vulkan_drop_import_(const cuseam_vulkan *vulkan, cuseam_status status,
                                              OpaqueCUexternalMemory *external) {
    OpaqueCUstream empty;
    if (CUSEAM_IS_NULL(*external)) return;
    char cause[512];
    (void)snprintf(cause, sizeof cause, "%s", cuseam_last_error());
    if (cuseam_stream_create(vulkan->device, NULL, &empty) == CUSEAM_OK) {
        if (cuseam_external_memory_destroy_async(vulkan->device, *external, empty) == CUSEAM_OK)
            CUSEAM_VULKAN_ZERO_(*external);
        (void)cuseam_stream_destroy(vulkan->device, empty);
    }
    (void)cuseam_set_last_error(status, cause);
}

typedef enum cuseam_vulkan_source_ {
    CUSEAM_VULKAN_NEW_,
    CUSEAM_VULKAN_FROM_GPU_,
    CUSEAM_VULKAN_FROM_HOST_
} cuseam_vulkan_source_;

/* Vulkan lists plainer and faster types first, so the first that fits is the best. */
static inline cuseam_status cuseam_vulkan_allocate_(const cuseam_vulkan *vulkan, const void *chain,
                                                    const cuseam_vulkan_needs_ *all_needs,
                                                    cuseam_vulkan_source_ source, VkDeviceMemory *memory) {
    const VkMemoryRequirements *needs = &all_needs->memory;
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, chain,
                                             all_needs->flags, 0};
    if (flags.flags) chain = &flags;
    const bool on_host = source == CUSEAM_VULKAN_FROM_HOST_;
    const VkMemoryPropertyFlags wanted =
        on_host ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkPhysicalDeviceMemoryProperties types;
    vulkan->vk_.memory_types(vulkan->desc.physical_device, &types);
    for (uint32_t i = 0; i < types.memoryTypeCount; i++) {
        if (!(needs->memoryTypeBits >> i & 1) || !(types.memoryTypes[i].propertyFlags & wanted)) continue;
        const VkDeviceSize heap_size = types.memoryHeaps[types.memoryTypes[i].heapIndex].size;
        if (needs->size > heap_size)
            CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_OUT_OF_MEMORY,
                                       "%llu bytes are more than Vulkan's heap of %llu",
                                       (unsigned long long)needs->size, (unsigned long long)heap_size);
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, needs->size, i};
        VkDeviceMemory made = VK_NULL_HANDLE;
        const VkResult result =
            vulkan->vk_.allocate_memory(vulkan->desc.device, &info, vulkan->desc.allocator, &made);
        /* An import takes no new memory. NVIDIA's driver gives the first result for any bad handle. */
        if (source != CUSEAM_VULKAN_NEW_ &&
            (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_INVALID_EXTERNAL_HANDLE))
            CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                       "the OS handle is not memory of this GPU with %llu bytes "
                                       "(vkAllocateMemory gave %d); pass what cuseam_memory_export gave",
                                       (unsigned long long)needs->size, (int)result);
        CUSEAM_TRY(cuseam_vulkan_status(result, "vkAllocateMemory"));
        *memory = made;
        return CUSEAM_OK;
    }
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED,
                               "Vulkan has no %s memory type for this shared object",
                               on_host ? "host-visible" : "device-local");
}

/* The memory is for `buffer` or `image`; the other is null. */
static inline cuseam_status cuseam_vulkan_allocate_exportable_(const cuseam_vulkan *vulkan, VkBuffer buffer,
                                                               VkImage image,
                                                               const cuseam_vulkan_needs_ *needs,
                                                               cuseam_vulkan_allocation *allocation) {
    const bool is_dedicated = needs->dedicated || needs->dedicated_nv;
    const VkExportMemoryAllocateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, NULL,
                                                   CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    const void *chain = &exportable;
    const VkMemoryDedicatedAllocateInfo dedicated = {VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, chain,
                                                     image, buffer};
    if (is_dedicated) chain = &dedicated;
    const VkDedicatedAllocationMemoryAllocateInfoNV dedicated_nv = {
        VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_MEMORY_ALLOCATE_INFO_NV, chain, image, buffer};
    if (needs->dedicated_nv) chain = &dedicated_nv;
    allocation->memory = VK_NULL_HANDLE;
    allocation->size = needs->memory.size;
    allocation->flags = is_dedicated ? CUSEAM_EXTERNAL_DEDICATED : 0;
    return cuseam_vulkan_allocate_(vulkan, chain, needs, CUSEAM_VULKAN_NEW_, &allocation->memory);
}
/** @endcond */

CUSEAM_END_C_
#endif
