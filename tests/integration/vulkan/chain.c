/* What the helpers ask of Vulkan for each struct of a `pNext` chain. Vulkan's functions are replaced by ones
   that take notes and leave out the structs, so that no driver or layer needs their extensions. */
#include "fixture.h"

/* VkBufferUsageFlags2CreateInfo, which older headers lack. */
typedef struct usage_2_info {
    VkStructureType sType;
    const void *pNext;
    uint64_t usage;
} usage_2_info;
static const VkStructureType usage_2_type = (VkStructureType)1000470006;

static struct {
    uint64_t usage_asked;
    const void *chain_created;
    bool asked_with_other_structs, dedicated, dedicated_nv;
    VkMemoryAllocateFlags memory_flags;
    size_t image_question_length;
    VkImageFormatListCreateInfo formats_asked;
    VkImageStencilUsageCreateInfo stencil_asked;
} seen;

static const void *find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type) link = link->pNext;
    return link;
}

static void VKAPI_CALL buffer_support(VkPhysicalDevice gpu, const VkPhysicalDeviceExternalBufferInfo *info,
                                      VkExternalBufferProperties *properties) {
    const usage_2_info *usage_2 = find(info->pNext, usage_2_type);
    seen.usage_asked = usage_2 ? usage_2->usage : info->usage;
    seen.asked_with_other_structs = info->pNext != usage_2 || (usage_2 && usage_2->pNext);
    const VkPhysicalDeviceExternalBufferInfo plain = {info->sType, NULL, 0, COPIES, info->handleType};
    vkGetPhysicalDeviceExternalBufferProperties(gpu, &plain, properties);
}

static VkResult VKAPI_CALL create_buffer(VkDevice vk, const VkBufferCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    VkExternalMemoryBufferCreateInfo external = *(const VkExternalMemoryBufferCreateInfo *)info->pNext;
    seen.chain_created = external.pNext;
    external.pNext = NULL;
    const VkBufferCreateInfo plain = {
        .sType = info->sType, .pNext = &external, .size = info->size, .usage = COPIES};
    return vkCreateBuffer(vk, &plain, allocator, buffer);
}

static VkResult VKAPI_CALL image_support(VkPhysicalDevice gpu, const VkPhysicalDeviceImageFormatInfo2 *info,
                                         VkImageFormatProperties2 *properties) {
    const VkImageFormatListCreateInfo *formats =
        find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO);
    const VkImageStencilUsageCreateInfo *stencil =
        find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO);
    if (formats) seen.formats_asked = *formats;
    if (stencil) seen.stencil_asked = *stencil;
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) seen.image_question_length++;
    const VkPhysicalDeviceExternalImageFormatInfo external = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, NULL, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    VkPhysicalDeviceImageFormatInfo2 plain = *info;
    plain.pNext = &external, plain.flags = 0;
    return vkGetPhysicalDeviceImageFormatProperties2(gpu, &plain, properties);
}

static VkResult VKAPI_CALL create_image(VkDevice vk, const VkImageCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkImage *image) {
    VkExternalMemoryImageCreateInfo external = *(const VkExternalMemoryImageCreateInfo *)info->pNext;
    VkImageCreateInfo plain = *info;
    seen.chain_created = external.pNext;
    external.pNext = NULL, plain.pNext = &external, plain.flags = 0;
    return vkCreateImage(vk, &plain, allocator, image);
}

static VkResult VKAPI_CALL allocate(VkDevice vk, const VkMemoryAllocateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    const VkMemoryAllocateFlagsInfo *flags = find(info->pNext, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    const void *dedicated = find(info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
    seen.memory_flags = flags ? flags->flags : 0;
    seen.dedicated = dedicated;
    seen.dedicated_nv = find(info->pNext, VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_MEMORY_ALLOCATE_INFO_NV);
    VkMemoryAllocateInfo plain = *info;
    plain.pNext = dedicated ? dedicated : find(info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
    return vkAllocateMemory(vk, &plain, allocator, memory);
}

static void set_up(void) {
    vulkan_open();
    vulkan.vk_.buffer_support = buffer_support;
    vulkan.vk_.create_buffer = create_buffer;
    vulkan.vk_.image_support = image_support;
    vulkan.vk_.create_image = create_image;
    vulkan.vk_.allocate_memory = allocate;
}

TestSuite(chain, .init = set_up, .fini = vulkan_close, .timeout = TEST_TIMEOUT);

enum {
    BY_ADDRESS = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
    REPLAYABLE = BY_ADDRESS | VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT
};

static cuseam_status try_buffer(const void *chain, VkBufferUsageFlags usage, VkBufferCreateFlags flags) {
    const VkBufferCreateInfo info = {.pNext = chain, .flags = flags, .size = 4096, .usage = usage};
    cuseam_vulkan_buffer buffer;
    memset(&seen, 0, sizeof seen);
    CUSEAM_TRY(cuseam_vulkan_buffer_create(&vulkan, &info, &buffer));
    cr_assert(seen.chain_created == chain && !seen.asked_with_other_structs);
    return cuseam_vulkan_buffer_destroy(&vulkan, &buffer);
}

static cuseam_status try_image(const void *chain, VkImageCreateFlags flags) {
    VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, 64, 64);
    cuseam_vulkan_image image;
    info.pNext = chain, info.flags = flags;
    memset(&seen, 0, sizeof seen);
    CUSEAM_TRY(cuseam_vulkan_image_create(&vulkan, &info, &image));
    cr_assert(seen.chain_created == chain && seen.dedicated);
    return cuseam_vulkan_image_destroy(&vulkan, &image);
}

Test(chain, usage_flags_2_take_the_place_of_a_buffers_usage_anywhere_in_the_chain) {
    const VkBufferOpaqueCaptureAddressCreateInfo last = {
        VK_STRUCTURE_TYPE_BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO, NULL, 0};
    usage_2_info usage_2 = {usage_2_type, &last, COPIES | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    const VkDedicatedAllocationBufferCreateInfoNV first = {
        VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_BUFFER_CREATE_INFO_NV, &usage_2, VK_FALSE};
    OK(try_buffer(&first, 0, 0));
    cr_assert(seen.usage_asked == usage_2.usage && seen.memory_flags == BY_ADDRESS && !seen.dedicated_nv);
    usage_2.usage = UINT64_C(1) << 32;
    OK(try_buffer(&usage_2, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, 0));
    cr_assert(seen.usage_asked == usage_2.usage && seen.memory_flags == 0);
    usage_2.usage = 0;
    FAILS(INVALID, "usage 0x0", try_buffer(&usage_2, COPIES, 0));
}

Test(chain, memory_is_allocated_as_the_binding_of_a_buffer_or_an_image_requires) {
    const VkDedicatedAllocationBufferCreateInfoNV buffer_nv = {
        VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_BUFFER_CREATE_INFO_NV, NULL, VK_TRUE};
    const VkDedicatedAllocationImageCreateInfoNV image_nv = {
        VK_STRUCTURE_TYPE_DEDICATED_ALLOCATION_IMAGE_CREATE_INFO_NV, NULL, VK_TRUE};
    OK(try_buffer(&buffer_nv, COPIES, 0));
    cr_assert(seen.dedicated && seen.dedicated_nv && seen.memory_flags == 0);
    OK(try_image(&image_nv, 0));
    cr_assert(seen.dedicated_nv && seen.memory_flags == 0 && seen.image_question_length == 1);
    OK(try_buffer(NULL, CUSEAM_VULKAN_DESCRIPTOR_HEAP_, 0));
    cr_assert(seen.memory_flags == BY_ADDRESS);
    OK(try_buffer(NULL, COPIES, VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT));
    cr_assert(seen.memory_flags == REPLAYABLE);
    OK(try_buffer(NULL, COPIES, CUSEAM_VULKAN_BUFFER_DESCRIPTOR_REPLAY_));
    cr_assert(seen.memory_flags == REPLAYABLE);
    OK(try_image(NULL, CUSEAM_VULKAN_IMAGE_DESCRIPTOR_REPLAY_));
    cr_assert(seen.memory_flags == REPLAYABLE && !seen.dedicated_nv);
}

Test(chain, the_question_about_an_image_has_the_structs_that_change_the_answer_and_no_others) {
    const VkFormat views[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB};
    const cuseam_vulkan_link_ flow = {(VkStructureType)CUSEAM_VULKAN_OPTICAL_FLOW_, NULL, {1}};
    const cuseam_vulkan_link_ video = {(VkStructureType)CUSEAM_VULKAN_VIDEO_PROFILES_, &flow, {0}};
    const cuseam_vulkan_link_ uncompressed = {(VkStructureType)CUSEAM_VULKAN_COMPRESSION_, &video, {4}};
    const VkImageSwapchainCreateInfoKHR no_swapchain = {VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR,
                                                        &uncompressed, VK_NULL_HANDLE};
    const VkImageStencilUsageCreateInfo stencil = {VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO,
                                                   &no_swapchain, VK_IMAGE_USAGE_SAMPLED_BIT};
    const VkImageFormatListCreateInfo formats = {VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, &stencil, 2,
                                                 views};
    OK(try_image(&formats, VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT));
    cr_assert(seen.image_question_length == 6, "the handle's type and five of the chain");
    cr_assert(seen.formats_asked.viewFormatCount == 2 && seen.formats_asked.pViewFormats == views);
    cr_assert(seen.stencil_asked.stencilUsage == VK_IMAGE_USAGE_SAMPLED_BIT);
}

Test(chain, a_struct_that_cannot_be_honoured_is_refused_before_vulkan_is_asked) {
    const VkBufferOpaqueCaptureAddressCreateInfo captured = {
        VK_STRUCTURE_TYPE_BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO, NULL, UINT64_C(1) << 40};
    const VkExternalMemoryImageCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO};
    const VkExternalMemoryImageCreateInfoNV external_nv = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO_NV};
    const VkImageSwapchainCreateInfoKHR swapchain = {VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, NULL,
                                                     (VkSwapchainKHR)(void *)&seen};
    const cuseam_vulkan_link_ fixed_rate = {(VkStructureType)CUSEAM_VULKAN_COMPRESSION_, NULL, {1}};
    FAILS(UNSUPPORTED, "cuseam_vulkan_buffer_share", try_buffer(&captured, COPIES, 0));
    cr_assert(seen.usage_asked == 0);
    FAILS(INVALID, "external-memory", try_image(&external, 0));
    FAILS(INVALID, "external-memory", try_image(&external_nv, 0));
    FAILS(UNSUPPORTED, "swapchain", try_image(&swapchain, 0));
    FAILS(UNSUPPORTED, "fixed-rate", try_image(&fixed_rate, 0));
    cr_assert(seen.image_question_length == 0);
}
