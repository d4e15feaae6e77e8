/** @file
 * Images that Vulkan and a device share. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_IMAGE_H
#define CUSEAM_VULKAN_IMAGE_H

#include <cuseam/vulkan_memory.h>

CUSEAM_BEGIN_C_

/** A shared image. Keep it in `VK_IMAGE_LAYOUT_GENERAL` while the device uses it. */
typedef struct cuseam_vulkan_image {
    VkImage image;                    /**< For Vulkan's commands. Null if you made it. */
    OpaqueCUmipmappedArray mipmapped; /**< For cuseam_texture_create() and cuseam_image_level(). */
    OpaqueCUarray array;              /**< The first level, for copies. */
    OpaqueCUsurfObject surface;       /**< The first level, for kernels. */
    VkDeviceMemory memory;            /**< Vulkan's memory. Null if you allocated it. */
    OpaqueCUexternalMemory external;  /**< Its import. */
} cuseam_vulkan_image;

/** @cond INTERNAL */
static inline cuseam_status cuseam_vulkan_format_(VkFormat format, cuseam_image_desc *desc) {
    /* clang-format off */
#define CUSEAM_VULKAN_INTEGERS_(name, suffix, bits, channel_count) \
    {VK_FORMAT_##name##_UNORM##suffix, CUSEAM_FORMAT_UINT##bits, channel_count}, \
    {VK_FORMAT_##name##_UINT##suffix, CUSEAM_FORMAT_UINT##bits, channel_count}, \
    {VK_FORMAT_##name##_SNORM##suffix, CUSEAM_FORMAT_SINT##bits, channel_count}, \
    {VK_FORMAT_##name##_SINT##suffix, CUSEAM_FORMAT_SINT##bits, channel_count}
#define CUSEAM_VULKAN_8_BITS_(name, suffix, channel_count) \
    CUSEAM_VULKAN_INTEGERS_(name, suffix, 8, channel_count), \
    {VK_FORMAT_##name##_SRGB##suffix, CUSEAM_FORMAT_UINT8, channel_count}
#define CUSEAM_VULKAN_16_BITS_(name, channel_count) \
    CUSEAM_VULKAN_INTEGERS_(name, , 16, channel_count), \
    {VK_FORMAT_##name##_SFLOAT, CUSEAM_FORMAT_HALF, channel_count}
#define CUSEAM_VULKAN_32_BITS_(name, channel_count) \
    {VK_FORMAT_##name##_UINT, CUSEAM_FORMAT_UINT32, channel_count}, \
    {VK_FORMAT_##name##_SINT, CUSEAM_FORMAT_SINT32, channel_count}, \
    {VK_FORMAT_##name##_SFLOAT, CUSEAM_FORMAT_FLOAT, channel_count}
    static const struct {
        VkFormat vulkan;
        cuseam_format format;
        uint32_t channel_count;
    } formats[] = {
        CUSEAM_VULKAN_8_BITS_(R8, , 1), CUSEAM_VULKAN_8_BITS_(R8G8, , 2), CUSEAM_VULKAN_8_BITS_(R8G8B8A8, , 4),
        CUSEAM_VULKAN_8_BITS_(B8G8R8A8, , 4), CUSEAM_VULKAN_8_BITS_(A8B8G8R8, _PACK32, 4),
        CUSEAM_VULKAN_16_BITS_(R16, 1), CUSEAM_VULKAN_16_BITS_(R16G16, 2), CUSEAM_VULKAN_16_BITS_(R16G16B16A16, 4),
        CUSEAM_VULKAN_32_BITS_(R32, 1), CUSEAM_VULKAN_32_BITS_(R32G32, 2), CUSEAM_VULKAN_32_BITS_(R32G32B32A32, 4),
        /* The planes of 10-bit and 12-bit video, whose samples are the high bits of 16. */
        {VK_FORMAT_R10X6_UNORM_PACK16, CUSEAM_FORMAT_UINT16, 1},
        {VK_FORMAT_R10X6G10X6_UNORM_2PACK16, CUSEAM_FORMAT_UINT16, 2},
        {VK_FORMAT_R12X4_UNORM_PACK16, CUSEAM_FORMAT_UINT16, 1},
        {VK_FORMAT_R12X4G12X4_UNORM_2PACK16, CUSEAM_FORMAT_UINT16, 2},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, CUSEAM_FORMAT_UNORM_10_10_10_2, 4},
        {VK_FORMAT_A2R10G10B10_UNORM_PACK32, CUSEAM_FORMAT_UNORM_10_10_10_2, 4}};
    /* clang-format on */
#undef CUSEAM_VULKAN_INTEGERS_
#undef CUSEAM_VULKAN_8_BITS_
#undef CUSEAM_VULKAN_16_BITS_
#undef CUSEAM_VULKAN_32_BITS_
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (format != formats[i].vulkan) continue;
        desc->format = formats[i].format;
        desc->channel_count = formats[i].channel_count;
        return CUSEAM_OK;
    }
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED,
                               "VkFormat %d is unsupported; use 1, 2 or 4 channels of 8, 16 or 32 bits, or "
                               "packed 10-bit UNORM, and for video share each plane as an image of its own",
                               (int)format);
}
/** @endcond */

/** Describes a Vulkan image as cuseam_external_memory_map_image() takes it. It must be 2D or 3D, with optimal
 * tiling and one sample. It is layered if it has several layers, as a cube has. Channels keep their order in
 * memory, so a kernel sees blue first in a BGRA image. `pNext` is not read. */
static inline cuseam_status cuseam_vulkan_image_describe(const VkImageCreateInfo *info,
                                                         cuseam_image_desc *desc) {
    CUSEAM_VULKAN_OUTPUT_(desc);
    CUSEAM_VULKAN_NOT_NULL_(info);
    const VkExtent3D size = info->extent;
    const bool is_3d = info->imageType == VK_IMAGE_TYPE_3D;
    if (!is_3d && info->imageType != VK_IMAGE_TYPE_2D)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED, "a shared image's `imageType` must be 2D or 3D");
    if (info->tiling != VK_IMAGE_TILING_OPTIMAL)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "a shared image needs optimal tiling; share linear pixels as a buffer");
    if (info->samples != VK_SAMPLE_COUNT_1_BIT)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "a shared image's `samples` must be VK_SAMPLE_COUNT_1_BIT");
    if (info->flags & (VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_PROTECTED_BIT))
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED, "sparse and protected images cannot be shared");
    if (!size.width || !size.height || !size.depth || !info->mipLevels || !info->arrayLayers || !info->usage)
        return CUSEAM_VULKAN_FAIL_(
            CUSEAM_ERROR_INVALID_ARGUMENT,
            "none of an image's `extent`, `mipLevels`, `arrayLayers` and `usage` may be 0");
    if ((is_3d ? info->arrayLayers : size.depth) != 1)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "a 2D image has a depth of 1, and a 3D image has 1 layer");
    if (info->mipLevels > 32 || !((size.width | size.height | size.depth) >> (info->mipLevels - 1)))
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT, "the image is too small for %u mip levels",
                                   (unsigned)info->mipLevels);
    CUSEAM_TRY(cuseam_vulkan_format_(info->format, desc));
    desc->struct_size = sizeof *desc;
    desc->width = size.width;
    desc->height = size.height;
    desc->depth = is_3d ? size.depth : 0;
    desc->layer_count = info->arrayLayers > 1 ? info->arrayLayers : 0;
    desc->level_count = info->mipLevels;
    if (info->usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) desc->flags = CUSEAM_IMAGE_COLOR_ATTACHMENT;
    return CUSEAM_OK;
}

/** @cond INTERNAL */
static inline void cuseam_vulkan_image_release_(const cuseam_vulkan *vulkan, cuseam_vulkan_image *image) {
    vulkan->vk_.destroy_image(vulkan->desc.device, image->image, vulkan->desc.allocator);
    vulkan->vk_.free_memory(vulkan->desc.device, image->memory, vulkan->desc.allocator);
    CUSEAM_VULKAN_ZERO_(*image);
}
/** @endcond */

/** As cuseam_vulkan_buffer_destroy(). The surfaces and textures that you made of the image go with it. */
static inline cuseam_status cuseam_vulkan_image_destroy(const cuseam_vulkan *vulkan,
                                                        cuseam_vulkan_image *image) {
    if (!image || (!image->image && CUSEAM_IS_NULL(image->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    const cuseam_status status = cuseam_external_memory_destroy(vulkan->device, image->external);
    cuseam_vulkan_image_release_(vulkan, image);
    return status;
}

/** As cuseam_vulkan_buffer_destroy_async(), with the image's surfaces and textures. */
static inline cuseam_status cuseam_vulkan_image_destroy_async(const cuseam_vulkan *vulkan,
                                                              cuseam_vulkan_image *image,
                                                              OpaqueCUstream stream) {
    if (!image || (!image->image && CUSEAM_IS_NULL(image->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    CUSEAM_TRY(cuseam_external_memory_destroy_async(vulkan->device, image->external, stream));
    cuseam_vulkan_image_release_(vulkan, image);
    return CUSEAM_OK;
}

/** @cond INTERNAL */
static inline cuseam_status cuseam_vulkan_image_finish_(const cuseam_vulkan *vulkan,
                                                        cuseam_vulkan_image *image, cuseam_status status) {
    if (status == CUSEAM_OK) return CUSEAM_OK;
    cuseam_vulkan_drop_import_(vulkan, status, &image->external);
    (void)cuseam_vulkan_image_destroy(vulkan, image);
    CUSEAM_VULKAN_ZERO_(*image);
    return status;
}

static inline cuseam_status cuseam_vulkan_image_map_(const cuseam_vulkan *vulkan,
                                                     const cuseam_vulkan_allocation *allocation,
                                                     VkDeviceSize offset, const cuseam_image_desc *desc,
                                                     cuseam_vulkan_image *image) {
    CUSEAM_TRY(cuseam_vulkan_memory_share(vulkan, allocation, &image->external));
    CUSEAM_TRY(
        cuseam_external_memory_map_image(vulkan->device, image->external, offset, desc, &image->mipmapped));
    CUSEAM_TRY(cuseam_image_level(vulkan->device, image->mipmapped, 0, &image->array));
    return cuseam_surface_create(vulkan->device, image->array, &image->surface);
}

/* vkCreateImage itself checks nothing. */
static inline cuseam_status cuseam_vulkan_image_check_(const cuseam_vulkan *vulkan,
                                                       const VkImageCreateInfo *info) {
    if (info->initialLayout != VK_IMAGE_LAYOUT_UNDEFINED)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "a shared image's `initialLayout` must be VK_IMAGE_LAYOUT_UNDEFINED");
    cuseam_vulkan_link_ links[CUSEAM_VULKAN_QUERY_LINKS_];
    const VkPhysicalDeviceExternalImageFormatInfo handle = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO,
        cuseam_vulkan_image_query_chain_(info->pNext, links), CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    const VkPhysicalDeviceImageFormatInfo2 question = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
                                                       &handle,
                                                       info->format,
                                                       info->imageType,
                                                       info->tiling,
                                                       info->usage,
                                                       info->flags};
    CUSEAM_VULKAN_STRUCT_(VkExternalImageFormatProperties, external,
                          VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES);
    CUSEAM_VULKAN_STRUCT_(VkImageFormatProperties2, answer, VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2);
    answer.pNext = &external;
    const VkResult result = vulkan->vk_.image_support(vulkan->desc.physical_device, &question, &answer);
    if (result != VK_ERROR_FORMAT_NOT_SUPPORTED)
        CUSEAM_TRY(cuseam_vulkan_status(result, "vkGetPhysicalDeviceImageFormatProperties2"));
    if (result != VK_SUCCESS || !(external.externalMemoryProperties.externalMemoryFeatures &
                                  VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT))
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED,
                                   "Vulkan's driver cannot share an image of VkFormat %d with usage 0x%x",
                                   (int)info->format, (unsigned)info->usage);
    const VkImageFormatProperties *most = &answer.imageFormatProperties;
    if (info->extent.width > most->maxExtent.width || info->extent.height > most->maxExtent.height ||
        info->extent.depth > most->maxExtent.depth || info->mipLevels > most->maxMipLevels ||
        info->arrayLayers > most->maxArrayLayers)
        CUSEAM_VULKAN_FAIL_FORMAT_(
            CUSEAM_ERROR_UNSUPPORTED,
            "the image is too large: Vulkan allows %u x %u x %u, %u levels and %u layers",
            (unsigned)most->maxExtent.width, (unsigned)most->maxExtent.height,
            (unsigned)most->maxExtent.depth, (unsigned)most->maxMipLevels, (unsigned)most->maxArrayLayers);
    return CUSEAM_OK;
}

static inline cuseam_status cuseam_vulkan_image_make_(const cuseam_vulkan *vulkan, VkImageCreateInfo info,
                                                      cuseam_vulkan_image *image) {
    cuseam_image_desc desc;
    cuseam_vulkan_needs_ needs;
    CUSEAM_TRY(cuseam_vulkan_image_describe(&info, &desc));
    CUSEAM_TRY(cuseam_vulkan_read_image_chain_(&info, &needs));
    CUSEAM_TRY(cuseam_vulkan_image_check_(vulkan, &info));
    const VkExternalMemoryImageCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                      info.pNext, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.pNext = &external;
    VkImage made = VK_NULL_HANDLE;
    CUSEAM_TRY(cuseam_vulkan_status(
        vulkan->vk_.create_image(vulkan->desc.device, &info, vulkan->desc.allocator, &made),
        "vkCreateImage"));
    image->image = made;
    cuseam_vulkan_allocation allocation;
    vulkan->vk_.image_requirements(vulkan->desc.device, made, &needs.memory);
    CUSEAM_TRY(cuseam_vulkan_allocate_exportable_(vulkan, VK_NULL_HANDLE, made, &needs, &allocation));
    image->memory = allocation.memory;
    CUSEAM_TRY(cuseam_vulkan_status(vulkan->vk_.bind_image(vulkan->desc.device, made, image->memory, 0),
                                    "vkBindImageMemory"));
    return cuseam_vulkan_image_map_(vulkan, &allocation, 0, &desc, image);
}
/** @endcond */

/** Creates the image that `info` describes, in device-local memory of its own, and maps it for the device.
 * cuseam sets `sType` and adds the external-memory struct to `pNext`. Its first layout is undefined: have
 * Vulkan change that before the device writes to it. */
static inline cuseam_status cuseam_vulkan_image_create(const cuseam_vulkan *vulkan,
                                                       const VkImageCreateInfo *info,
                                                       cuseam_vulkan_image *image) {
    CUSEAM_VULKAN_OUTPUT_(image);
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(info);
    return cuseam_vulkan_image_finish_(vulkan, image, cuseam_vulkan_image_make_(vulkan, *info, image));
}

/** Maps your own image, which you made with `info` and bound at `offset` of `allocation`. */
static inline cuseam_status cuseam_vulkan_image_share(const cuseam_vulkan *vulkan,
                                                      const cuseam_vulkan_allocation *allocation,
                                                      VkDeviceSize offset, const VkImageCreateInfo *info,
                                                      cuseam_vulkan_image *image) {
    CUSEAM_VULKAN_OUTPUT_(image);
    cuseam_image_desc desc;
    CUSEAM_TRY(cuseam_vulkan_image_describe(info, &desc));
    return cuseam_vulkan_image_finish_(vulkan, image,
                                       cuseam_vulkan_image_map_(vulkan, allocation, offset, &desc, image));
}

CUSEAM_END_C_
#endif
