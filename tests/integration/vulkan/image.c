/* Every pixel that one API writes is the pixel that the other reads. */
#include "fixture.h"

VULKAN_SUITE(image);

static const struct {
    VkFormat format;
    uint32_t pixel_size;
} formats[] = {
#define BYTES(name, suffix, size)                                                                            \
    {VK_FORMAT_##name##_UNORM##suffix, size}, {VK_FORMAT_##name##_SNORM##suffix, size},                      \
        {VK_FORMAT_##name##_UINT##suffix, size}, {VK_FORMAT_##name##_SINT##suffix, size}, {                  \
        VK_FORMAT_##name##_SRGB##suffix, size                                                                \
    }
    BYTES(R8, , 1),
    BYTES(R8G8, , 2),
    BYTES(R8G8B8A8, , 4),
    BYTES(B8G8R8A8, , 4),
    BYTES(A8B8G8R8, _PACK32, 4),
#define WORDS(name, size)                                                                                    \
    {VK_FORMAT_##name##_UINT, size}, {VK_FORMAT_##name##_SINT, size}, {                                      \
        VK_FORMAT_##name##_SFLOAT, size                                                                      \
    }
#define SHORTS(name, size)                                                                                   \
    {VK_FORMAT_##name##_UNORM, size}, {VK_FORMAT_##name##_SNORM, size}, WORDS(name, size)
    SHORTS(R16, 2),
    SHORTS(R16G16, 4),
    SHORTS(R16G16B16A16, 8),
    WORDS(R32, 4),
    WORDS(R32G32, 8),
    WORDS(R32G32B32A32, 16)};

static uint32_t shrunk(uint32_t side, uint32_t level) {
    return side >> level ? side >> level : 1;
}

/* Lays the levels out one after another, and returns their size. */
static size_t lay_out(const VkImageCreateInfo *info, uint32_t pixel_size, VkBufferImageCopy *levels,
                      size_t *sizes) {
    size_t total = 0;
    for (uint32_t i = 0; i < info->mipLevels; i++) {
        const VkExtent3D extent = {shrunk(info->extent.width, i), shrunk(info->extent.height, i),
                                   shrunk(info->extent.depth, i)};
        levels[i] =
            (VkBufferImageCopy){.bufferOffset = total,
                                .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, i, 0, info->arrayLayers},
                                .imageExtent = extent};
        sizes[i] = (size_t)extent.width * extent.height * extent.depth * info->arrayLayers * pixel_size;
        total += (sizes[i] + 15) / 16 * 16;
    }
    cr_assert_leq(total, STAGING_SIZE);
    return total;
}

static void copy_in_vulkan(VkImage image, const VkBufferImageCopy *levels, uint32_t count, bool to_image) {
    VkCommandBuffer commands;
    OK(engine_record(&engine, &commands));
    engine_hand_image(&engine, commands, image, ENGINE_FROM_CUDA);
    if (to_image)
        vkCmdCopyBufferToImage(commands, staging.buffer, image, VK_IMAGE_LAYOUT_GENERAL, count, levels);
    else
        vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, count, levels);
    engine_hand_image(&engine, commands, image, ENGINE_TO_CUDA);
    OK(engine_record_end(commands));
    OK(engine_run(&engine, commands));
}

static void expect_shared(VkImage image, OpaqueCUmipmappedArray mipmapped, const VkImageCreateInfo *info,
                          uint32_t pixel_size) {
    VkBufferImageCopy levels[16];
    size_t sizes[16], from_vulkan = 0, to_vulkan = 0;
    OpaqueCUdeviceptr linear;
    void *host;
    OK(cuseam_alloc_pinned(device, lay_out(info, pixel_size, levels, sizes), &linear, &host));
    OK(engine_prepare_image(&engine, image));
    for (uint32_t i = 0; i < info->mipLevels; i++)
        test_pattern_fill((char *)staging.host + levels[i].bufferOffset, sizes[i], i);
    copy_in_vulkan(image, levels, info->mipLevels, true);
    for (uint32_t i = 0; i < info->mipLevels; i++) {
        OpaqueCUarray array;
        OK(cuseam_image_level(device, mipmapped, i, &array));
        OK(cuseam_copy_from_array(device, linear, array, NULL, stream));
        OK(cuseam_stream_sync(device, stream));
        from_vulkan += test_pattern_errors(host, sizes[i], i);
        test_pattern_fill(host, sizes[i], i + 100);
        OK(cuseam_copy_to_array(device, array, linear, NULL, stream));
        OK(cuseam_stream_sync(device, stream));
    }
    copy_in_vulkan(image, levels, info->mipLevels, false);
    for (uint32_t i = 0; i < info->mipLevels; i++)
        to_vulkan += test_pattern_errors((char *)staging.host + levels[i].bufferOffset, sizes[i], i + 100);
    cr_expect(
        from_vulkan == 0 && to_vulkan == 0,
        "format %d, type %d, %u x %u x %u, %u layers, %u levels, usage %x: %zu wrong from Vulkan, %zu to it",
        info->format, info->imageType, info->extent.width, info->extent.height, info->extent.depth,
        info->arrayLayers, info->mipLevels, info->usage, from_vulkan, to_vulkan);
    OK(cuseam_free(device, linear));
}

static void expect_created(VkImageCreateInfo info, uint32_t pixel_size) {
    cuseam_vulkan_image shared;
    const cuseam_status status = cuseam_vulkan_image_create(&vulkan, &info, &shared);
    cr_expect_eq(status, CUSEAM_OK, "format %d, %u x %u x %u, %u layers, %u levels: %s", info.format,
                 info.extent.width, info.extent.height, info.extent.depth, info.arrayLayers, info.mipLevels,
                 cuseam_last_error());
    if (status == CUSEAM_OK) expect_shared(shared.image, shared.mipmapped, &info, pixel_size);
    OK(cuseam_vulkan_image_destroy(&vulkan, &shared));
}

static VkImageCreateInfo shaped(VkFormat format, VkExtent3D extent, uint32_t layers, uint32_t levels) {
    VkImageCreateInfo info = image_info(format, extent.width, extent.height);
    info.imageType = extent.depth ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
    info.extent.depth = extent.depth ? extent.depth : 1;
    info.arrayLayers = layers;
    info.mipLevels = levels;
    return info;
}

/* Lavapipe pads no image of these sizes, so its layout is the fake driver's. */
Test(image, every_format_is_shared_as_2d_layered_and_3d_with_levels) {
    unsigned tried = 0;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const VkFormat format = formats[i].format;
        VkFormatProperties support;
        vkGetPhysicalDeviceFormatProperties(engine.vk.physical_device, format, &support);
        if (!(support.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT)) continue;
        expect_created(shaped(format, (VkExtent3D){256, 32, 0}, 1, 3), formats[i].pixel_size);
        expect_created(shaped(format, (VkExtent3D){128, 16, 0}, 3, 2), formats[i].pixel_size);
        expect_created(shaped(format, (VkExtent3D){128, 16, 4}, 1, 2), formats[i].pixel_size);
        tried++;
    }
    cr_assert_geq(tried, 34, "Vulkan requires that many of them");
}

Test(image, packed_10_bit_is_shared_where_the_driver_takes_it) {
    VkImageCreateInfo info = shaped(VK_FORMAT_A2B10G10R10_UNORM_PACK32, (VkExtent3D){256, 32, 0}, 1, 3);
    cuseam_vulkan_image shared;
    if (cuseam_vulkan_image_create(&vulkan, &info, &shared) == UNSUPPORTED && !test_fake())
        cr_skip_test("%s", cuseam_last_error());
    OK(cuseam_vulkan_image_destroy(&vulkan, &shared));
    expect_created(info, 4);
    info.format = VK_FORMAT_A2R10G10B10_UNORM_PACK32;
    expect_created(info, 4);
}

Test(image, a_format_is_described_by_the_type_and_number_of_its_channels) {
    const uint32_t cases[][3] = {{VK_FORMAT_B8G8R8A8_SRGB, CUSEAM_FORMAT_UINT8, 4},
                                 {VK_FORMAT_R8G8_SNORM, CUSEAM_FORMAT_SINT8, 2},
                                 {VK_FORMAT_R16_UNORM, CUSEAM_FORMAT_UINT16, 1},
                                 {VK_FORMAT_R16G16_UINT, CUSEAM_FORMAT_UINT16, 2},
                                 {VK_FORMAT_R16G16B16A16_SNORM, CUSEAM_FORMAT_SINT16, 4},
                                 {VK_FORMAT_R16_SINT, CUSEAM_FORMAT_SINT16, 1},
                                 {VK_FORMAT_R16G16_SFLOAT, CUSEAM_FORMAT_HALF, 2},
                                 {VK_FORMAT_R32_UINT, CUSEAM_FORMAT_UINT32, 1},
                                 {VK_FORMAT_R32G32B32A32_SINT, CUSEAM_FORMAT_SINT32, 4},
                                 {VK_FORMAT_R32G32_SFLOAT, CUSEAM_FORMAT_FLOAT, 2},
                                 {VK_FORMAT_R10X6_UNORM_PACK16, CUSEAM_FORMAT_UINT16, 1},
                                 {VK_FORMAT_R10X6G10X6_UNORM_2PACK16, CUSEAM_FORMAT_UINT16, 2},
                                 {VK_FORMAT_R12X4_UNORM_PACK16, CUSEAM_FORMAT_UINT16, 1},
                                 {VK_FORMAT_R12X4G12X4_UNORM_2PACK16, CUSEAM_FORMAT_UINT16, 2},
                                 {VK_FORMAT_A2B10G10R10_UNORM_PACK32, CUSEAM_FORMAT_UNORM_10_10_10_2, 4}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const VkImageCreateInfo info = image_info((VkFormat)cases[i][0], 8, 8);
        cuseam_image_desc desc;
        OK(cuseam_vulkan_image_describe(&info, &desc));
        cr_expect(desc.format == cases[i][1] && desc.channel_count == cases[i][2], "VkFormat %d",
                  info.format);
    }
}

Test(image, odd_sizes_and_whole_mip_chains_are_shared) {
    require_gpu("lavapipe pads them, and the fake driver does not");
    const uint32_t shapes[][5] = {
        {1, 1, 0, 1, 1},      {300, 1, 0, 1, 9},  {1, 300, 0, 1, 9},   {100, 37, 0, 1, 7},
        {513, 257, 0, 1, 10}, {100, 37, 0, 5, 7}, {129, 130, 0, 2, 3}, {33, 17, 9, 1, 1},
        {33, 17, 9, 1, 6},    {16, 16, 1, 1, 1},  {8, 8, 70, 1, 7},    {64, 64, 64, 1, 7},
        {20, 300, 3, 1, 2},   {64, 9, 0, 1, 1},   {64, 65, 0, 3, 1},   {64, 96, 0, 1, 1}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const VkExtent3D extent = {shapes[i][0], shapes[i][1], shapes[i][2]};
        expect_created(shaped(VK_FORMAT_R8_UNORM, extent, shapes[i][3], shapes[i][4]), 1);
        expect_created(shaped(VK_FORMAT_R8G8B8A8_UNORM, extent, shapes[i][3], shapes[i][4]), 4);
        expect_created(shaped(VK_FORMAT_R32G32B32A32_SFLOAT, extent, shapes[i][3], shapes[i][4]), 16);
    }
}

Test(image, layers_are_found_with_any_number_of_levels) {
    require_gpu("only a real driver spaces layers in its own way");
    const VkExtent3D extents[] = {{128, 16, 0}, {100, 37, 0}, {17, 260, 0}, {300, 300, 0}};
    for (size_t i = 0; i < sizeof extents / sizeof *extents; i++)
        for (uint32_t levels = 1; (extents[i].width | extents[i].height) >> (levels - 1); levels++) {
            VkImageCreateInfo info = shaped(VK_FORMAT_R16G16B16A16_SFLOAT, extents[i], 3, levels);
            if (levels % 2) info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
            expect_created(info, 8);
            expect_created(shaped(VK_FORMAT_R8_UNORM, extents[i], 4, levels), 1);
        }
}

Test(image, render_targets_storage_images_and_cubes_are_shared) {
    VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, 1024, 1024);
    info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    expect_created(info, 4);
    info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    expect_created(info, 4);
    info = shaped(VK_FORMAT_R16G16B16A16_SFLOAT, (VkExtent3D){64, 64, 0}, 6, 2);
    info.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    expect_created(info, 8);
}

static VkImage own_image(VkImageCreateInfo info, VkMemoryRequirements *needs) {
    const VkExternalMemoryImageCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                      NULL, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    VkImage image;
    info.pNext = &external;
    VK_OK(vkCreateImage(engine.vk.device, &info, NULL, &image));
    vkGetImageMemoryRequirements(engine.vk.device, image, needs);
    return image;
}

Test(image, the_apps_own_may_end_an_allocation_at_any_offset_that_vulkan_allows) {
    for (uint32_t side = 16; side <= 1024; side *= 8)
        for (uint32_t steps = 0; steps < 6; steps++) {
            const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, side, side);
            VkMemoryRequirements needs;
            VkImage image = own_image(info, &needs);
            const VkDeviceSize least = test_fake() ? CUSEAM_IMAGE_OFFSET_ALIGNMENT : needs.alignment;
            const VkDeviceSize offset = least * steps * steps * steps;
            needs.size += offset;
            const cuseam_vulkan_allocation allocation = allocate_exportable(needs, NULL);
            cuseam_vulkan_image shared;
            VK_OK(vkBindImageMemory(engine.vk.device, image, allocation.memory, offset));
            FAILS(INVALID, "past the end",
                  cuseam_vulkan_image_share(&vulkan, &allocation, offset + 4096, &info, &shared));
            OK(cuseam_vulkan_image_share(&vulkan, &allocation, offset, &info, &shared));
            expect_shared(image, shared.mipmapped, &info, 4);
            OK(cuseam_vulkan_image_destroy(&vulkan, &shared));
            vkDestroyImage(engine.vk.device, image, NULL);
            vkFreeMemory(engine.vk.device, allocation.memory, NULL);
        }
}

Test(image, its_padding_cannot_reach_past_the_allocation) {
    require_gpu("the fake driver does not tile");
    const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, 1025, 1025);
    VkMemoryRequirements needs;
    vkDestroyImage(engine.vk.device, own_image(info, &needs), NULL);
    const cuseam_vulkan_allocation allocation = allocate_exportable(needs, NULL);
    const VkDeviceSize last_that_fits_packed =
        (needs.size - 1025 * 1025 * 4) / needs.alignment * needs.alignment;
    cuseam_vulkan_image shared;
    cr_assert_gt(last_that_fits_packed, 65536);
    FAILS(INVALID, "image",
          cuseam_vulkan_image_share(&vulkan, &allocation, last_that_fits_packed, &info, &shared));
    vkFreeMemory(engine.vk.device, allocation.memory, NULL);
}

Test(image, a_bad_description_never_reaches_vulkan) {
    cuseam_vulkan_image shared;
    VkImageCreateInfo info;
#define REFUSES(status, text, change)                                                                        \
    info = image_info(VK_FORMAT_R8G8B8A8_UNORM, 64, 64), (change);                                           \
    FAILS(status, text, cuseam_vulkan_image_create(&vulkan, &info, &shared))
    REFUSES(UNSUPPORTED, "VkFormat", info.format = VK_FORMAT_R8G8B8_UNORM);
    REFUSES(UNSUPPORTED, "VkFormat", info.format = VK_FORMAT_D32_SFLOAT);
    REFUSES(UNSUPPORTED, "tiling", info.tiling = VK_IMAGE_TILING_LINEAR);
    REFUSES(UNSUPPORTED, "samples", info.samples = VK_SAMPLE_COUNT_4_BIT);
    REFUSES(UNSUPPORTED, "imageType", info.imageType = VK_IMAGE_TYPE_1D);
    REFUSES(UNSUPPORTED, "sparse", info.flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT);
    REFUSES(UNSUPPORTED, "too large", info.extent.width = 1 << 20);
    REFUSES(UNSUPPORTED, "usage", info.usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    REFUSES(INVALID, "extent", info.extent.height = 0);
    REFUSES(INVALID, "depth", info.extent.depth = 2);
    REFUSES(INVALID, "initialLayout", info.initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED);
    REFUSES(INVALID, "8 mip levels", info.mipLevels = 8);
#undef REFUSES
}
