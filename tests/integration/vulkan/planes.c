/* NV12 and P010 travel as two shared images: luma, and chroma of half the width and height. */
#include "fixture.h"

VULKAN_SUITE(planes);

/* As a decoder lays a frame out: one pitch for both planes, and chroma behind the padded luma. */
enum {
    WIDTH = 384,
    HEIGHT = 96,
    PITCH = 1024,
    CHROMA_AT = PITCH * 128,
    SIZE = CHROMA_AT + PITCH * HEIGHT / 2
};

typedef struct video_format {
    VkFormat whole, planes[2];
    uint32_t sample_size;
} video_format;

static const video_format nv12 = {
    VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM}, 1};
static const video_format p010 = {
    VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM}, 2};

static const cuseam_array_region pitched = {.struct_size = sizeof pitched, .row_pitch = PITCH};
static cuseam_vulkan_image planes[2];
static OpaqueCUdeviceptr frame;
static uint8_t *frame_bytes;

static VkExtent3D extent_of(uint32_t plane) {
    return (VkExtent3D){WIDTH >> plane, HEIGHT >> plane, 1};
}

static void create_planes(const video_format *format) {
    void *host;
    OK(cuseam_alloc_pinned(device, SIZE, &frame, &host));
    frame_bytes = host;
    for (uint32_t i = 0; i < 2; i++) {
        const VkImageCreateInfo info = image_info(format->planes[i], WIDTH >> i, HEIGHT >> i);
        OK(cuseam_vulkan_image_create(&vulkan, &info, &planes[i]));
        OK(engine_prepare_image(&engine, planes[i].image));
    }
}

/* Where a plane lies in `staging`, which is laid out as the frame. */
static VkBufferImageCopy in_staging(const video_format *format, uint32_t plane, VkImageAspectFlags aspect) {
    return (VkBufferImageCopy){.bufferOffset = plane * CHROMA_AT,
                               .bufferRowLength = PITCH / format->sample_size >> plane,
                               .imageSubresource = {aspect, 0, 0, 1},
                               .imageExtent = extent_of(plane)};
}

static void expect_same_rows_and_destroy_planes(const video_format *format) {
    size_t wrong_rows = 0;
    for (uint32_t i = 0; i < 2; i++) {
        for (size_t row = 0, at = i * CHROMA_AT; row < extent_of(i).height; row++, at += PITCH)
            wrong_rows +=
                memcmp(frame_bytes + at, (char *)staging.host + at, WIDTH * format->sample_size) != 0;
        OK(cuseam_vulkan_image_destroy(&vulkan, &planes[i]));
    }
    cr_expect_eq(wrong_rows, 0, "VkFormat %d", format->whole);
}

static void to_vulkan(const video_format *format) {
    create_planes(format);
    test_pattern_fill(frame_bytes, SIZE, format->sample_size);
    OK(cuseam_copy_to_array(device, planes[0].array, frame, &pitched, stream));
    OK(cuseam_copy_to_array(device, planes[1].array, cuseam_ptr_add(frame, CHROMA_AT), &pitched, stream));
    OK(cuseam_stream_sync(device, stream));

    VkCommandBuffer commands;
    OK(engine_record(&engine, &commands));
    for (uint32_t i = 0; i < 2; i++) {
        const VkBufferImageCopy copy = in_staging(format, i, VK_IMAGE_ASPECT_COLOR_BIT);
        engine_hand_image(&engine, commands, planes[i].image, ENGINE_FROM_CUDA);
        vkCmdCopyImageToBuffer(commands, planes[i].image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &copy);
    }
    OK(engine_record_end(commands));
    OK(engine_run(&engine, commands));
    expect_same_rows_and_destroy_planes(format);
}

Test(planes, of_a_decoders_pitched_frame_reach_vulkan) {
    to_vulkan(&nv12);
    to_vulkan(&p010);
}

static void record_barrier(VkCommandBuffer commands, VkImage image, VkImageLayout from) {
    const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                          .dstAccessMask =
                                              VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                          .oldLayout = from,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
}

/* Fills `whole` from `staging`, and copies each of its planes to a shared image. */
static void split_in_vulkan(const video_format *format, VkImage whole) {
    VkCommandBuffer commands;
    OK(engine_record(&engine, &commands));
    record_barrier(commands, whole, VK_IMAGE_LAYOUT_UNDEFINED);
    for (uint32_t i = 0; i < 2; i++) {
        const VkBufferImageCopy fill = in_staging(format, i, VK_IMAGE_ASPECT_PLANE_0_BIT << i);
        const VkImageCopy split = {.srcSubresource = fill.imageSubresource,
                                   .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .extent = extent_of(i)};
        vkCmdCopyBufferToImage(commands, staging.buffer, whole, VK_IMAGE_LAYOUT_GENERAL, 1, &fill);
        record_barrier(commands, whole, VK_IMAGE_LAYOUT_GENERAL);
        engine_hand_image(&engine, commands, planes[i].image, ENGINE_FROM_CUDA);
        vkCmdCopyImage(commands, whole, VK_IMAGE_LAYOUT_GENERAL, planes[i].image, VK_IMAGE_LAYOUT_GENERAL, 1,
                       &split);
        engine_hand_image(&engine, commands, planes[i].image, ENGINE_TO_CUDA);
    }
    OK(engine_record_end(commands));
    OK(engine_run(&engine, commands));
}

static void from_vulkan(const video_format *format) {
    const VkImageCreateInfo info = image_info(format->whole, WIDTH, HEIGHT);
    FAILS(UNSUPPORTED, "each plane", cuseam_vulkan_image_create(&vulkan, &info, &planes[0]));
    VkFormatProperties support;
    vkGetPhysicalDeviceFormatProperties(engine.vk.physical_device, format->whole, &support);
    if (!(support.optimalTilingFeatures & VK_FORMAT_FEATURE_TRANSFER_SRC_BIT))
        cr_skip_test("this Vulkan driver has no multi-planar VkFormat %d", format->whole);

    VkImage whole;
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    VK_OK(vkCreateImage(engine.vk.device, &info, NULL, &whole));
    vkGetImageMemoryRequirements(engine.vk.device, whole, &needs);
    OK(engine_allocate(&engine, &needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, NULL, &memory));
    VK_OK(vkBindImageMemory(engine.vk.device, whole, memory, 0));
    create_planes(format);
    test_pattern_fill(staging.host, SIZE, 5);
    split_in_vulkan(format, whole);
    vkDestroyImage(engine.vk.device, whole, NULL);
    vkFreeMemory(engine.vk.device, memory, NULL);

    OK(cuseam_copy_from_array(device, frame, planes[0].array, &pitched, stream));
    OK(cuseam_copy_from_array(device, cuseam_ptr_add(frame, CHROMA_AT), planes[1].array, &pitched, stream));
    OK(cuseam_stream_sync(device, stream));
    expect_same_rows_and_destroy_planes(format);
}

Test(planes, of_vulkans_nv12_image_reach_a_pitched_frame) {
    from_vulkan(&nv12);
}

Test(planes, of_vulkans_p010_image_reach_a_pitched_frame) {
    from_vulkan(&p010);
}
