/* What kernels see of Vulkan's images through surfaces and textures. */
#include "fixture.h"

#include <math.h>

VULKAN_SUITE(kernels);

enum { SIDE = 16, DEPTH = 4 };

static const char text[] = "extern \"C\" __global__ void number(cudaSurfaceObject_t image, int layered) {\n"
                           "    int x = threadIdx.x, y = threadIdx.y, z = blockIdx.x;\n"
                           "    float value = (z * blockDim.y + y) * blockDim.x + x;\n"
                           "    if (layered) surf2DLayeredwrite(value, image, x * 4, y, z);\n"
                           "    else surf3Dwrite(value, image, x * 4, y, z);\n"
                           "}\n"
                           "extern \"C\" __global__ void sample(cudaTextureObject_t image, int how, float x, "
                           "float z, float *out) {\n"
                           "    if (how == 0) *out = tex2DLod<float4>(image, x, 0.5f, z).x;\n"
                           "    if (how == 1) *out = tex2D<int4>(image, x, 0.5f).x;\n"
                           "    if (how == 2) *out = tex2DLayered<float>(image, x, 0.5f, (int)z);\n"
                           "    if (how == 3) *out = tex3D<float>(image, x, 0.5f, z);\n"
                           "}\n";

enum { AT_LEVEL, AS_INTEGER, IN_LAYER, IN_VOLUME };

static float sample(const cuseam_vulkan_image *image, uint32_t flags, cuseam_address_mode mode, int how,
                    float x, float z) {
    static OpaqueCUfunction kernel;
    if (CUSEAM_IS_NULL(kernel)) kernel = compile_kernel(text, "sample");
    const cuseam_texture_options options = {sizeof options, flags, mode, 0};
    OpaqueCUtexObject texture;
    OpaqueCUdeviceptr out;
    float value = NAN;
    OK(cuseam_alloc(device, sizeof value, &out));
    OK(cuseam_texture_create(device, image->mipmapped, &options, &texture));
    OK(CUSEAM_LAUNCH(device, kernel, cuseam_grid_1d(1, 1), stream, texture, how, x, z, out));
    OK(cuseam_download(device, &value, out, sizeof value, stream));
    OK(cuseam_stream_sync(device, stream));
    return value;
}

#define EXPECT_NEAR(value, wanted)                                                                           \
    do {                                                                                                     \
        const float got = (value);                                                                           \
        cr_expect_float_eq(got, wanted, 0.005, "%s is %g", #value, got);                                     \
    } while (0)

Test(kernels, write_and_sample_layers_and_volumes) {
    require_gpu("the fake driver's kernels know only 2D images");
    const OpaqueCUfunction number = compile_kernel(text, "number");
    for (int layered = 0; layered < 2; layered++) {
        VkImageCreateInfo info = image_info(VK_FORMAT_R32_SFLOAT, SIDE, SIDE);
        info.imageType = layered ? VK_IMAGE_TYPE_2D : VK_IMAGE_TYPE_3D;
        *(layered ? &info.arrayLayers : &info.extent.depth) = DEPTH;
        const VkBufferImageCopy all = {
            .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, info.arrayLayers},
            .imageExtent = info.extent};
        cuseam_vulkan_image image;
        OK(cuseam_vulkan_image_create(&vulkan, &info, &image));
        OK(engine_prepare_image(&engine, image.image));
        OK(CUSEAM_LAUNCH(device, number, cuseam_grid_2d(SIDE * DEPTH, SIDE, SIDE, SIDE), stream,
                         image.surface, layered));
        EXPECT_NEAR(sample(&image, 0, 0, layered ? IN_LAYER : IN_VOLUME, 3.5F, 2.5F), 2 * SIDE * SIDE + 3);
        EXPECT_NEAR(sample(&image, CUSEAM_TEXTURE_LINEAR, 0, layered ? IN_LAYER : IN_VOLUME, 4, 0.5F), 3.5);

        VkCommandBuffer commands;
        OK(engine_record(&engine, &commands));
        engine_hand_image(&engine, commands, image.image, ENGINE_FROM_CUDA);
        vkCmdCopyImageToBuffer(commands, image.image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &all);
        OK(engine_record_end(commands));
        OK(engine_run(&engine, commands));
        unsigned wrong = 0;
        for (int i = 0; i < SIDE * SIDE * DEPTH; i++) wrong += ((float *)staging.host)[i] != (float)i;
        cr_expect_eq(wrong, 0);
        OK(cuseam_vulkan_image_destroy(&vulkan, &image));
    }
}

/* Vulkan clears level n to `first` times n + 1. */
static cuseam_vulkan_image cleared(VkFormat format, uint32_t side, uint32_t levels, float first) {
    VkImageCreateInfo info = image_info(format, side, side);
    info.mipLevels = levels;
    info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    cuseam_vulkan_image image;
    VkCommandBuffer commands;
    OK(cuseam_vulkan_image_create(&vulkan, &info, &image));
    OK(engine_prepare_image(&engine, image.image));
    OK(engine_record(&engine, &commands));
    engine_hand_image(&engine, commands, image.image, ENGINE_FROM_CUDA);
    for (uint32_t i = 0; i < levels; i++) {
        const VkClearColorValue color = {.float32 = {first * (float)(i + 1), 0, 0, 1}};
        const VkImageSubresourceRange level = {VK_IMAGE_ASPECT_COLOR_BIT, i, 1, 0, 1};
        vkCmdClearColorImage(commands, image.image, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &level);
    }
    engine_hand_image(&engine, commands, image.image, ENGINE_TO_CUDA);
    OK(engine_record_end(commands));
    OK(engine_run(&engine, commands));
    return image;
}

Test(kernels, textures_convert_filter_and_address_as_asked) {
    require_gpu("the fake driver neither filters nor converts");
    enum { UNIT = CUSEAM_TEXTURE_NORMALIZED };
    cuseam_vulkan_image halves = cleared(VK_FORMAT_R16G16B16A16_SFLOAT, 1024, 4, 1);
    EXPECT_NEAR(sample(&halves, UNIT, 0, AT_LEVEL, 0.5F, 3), 4);
    EXPECT_NEAR(sample(&halves, UNIT | CUSEAM_TEXTURE_LINEAR, 0, AT_LEVEL, 0.5F, 1.5F), 2.5);
    EXPECT_NEAR(sample(&halves, UNIT, CUSEAM_ADDRESS_BORDER, AT_LEVEL, 1.5F, 0), 0);
    EXPECT_NEAR(sample(&halves, UNIT, CUSEAM_ADDRESS_WRAP, AT_LEVEL, 1.5F, 0), 1);
    OK(cuseam_vulkan_image_destroy(&vulkan, &halves));

    cuseam_vulkan_image srgb = cleared(VK_FORMAT_R8G8B8A8_SRGB, SIDE, 1, 0.5F);
    EXPECT_NEAR(sample(&srgb, CUSEAM_TEXTURE_SRGB, 0, AT_LEVEL, 3, 0), 0.5);
    EXPECT_NEAR(sample(&srgb, 0, 0, AT_LEVEL, 3, 0), 0.735);
    OK(cuseam_vulkan_image_destroy(&vulkan, &srgb));

    cuseam_vulkan_image snorm = cleared(VK_FORMAT_R8G8B8A8_SNORM, SIDE, 1, -1);
    EXPECT_NEAR(sample(&snorm, 0, 0, AT_LEVEL, 3, 0), -1);
    EXPECT_NEAR(sample(&snorm, CUSEAM_TEXTURE_READ_AS_INTEGER, 0, AS_INTEGER, 3, 0), -127);
    OK(cuseam_vulkan_image_destroy(&vulkan, &snorm));
}

/* The other direction is examples/vulkan-frames. */
Test(kernels, see_1000_4k_frames_that_vulkan_writes) {
    enum { WIDTH = 3840, HEIGHT = 2160, FRAMES = 1000 };
    static const char check_text[] =
        "extern \"C\" __global__ void check(cudaSurfaceObject_t image, unsigned frame, unsigned *right) {\n"
        "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
        "    unsigned word = surf2Dread<unsigned>(image, x * 4, y);\n"
        "    surf2Dwrite(~0u, image, x * 4, y);\n"
        "    if (__syncthreads_and(word == frame * 3 + y / 720) && threadIdx.x + threadIdx.y == 0)\n"
        "        atomicAdd(right, 1);\n"
        "}\n";
    require_semaphores();
    const OpaqueCUfunction check = compile_kernel(check_text, "check");
    const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT);
    const VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = info.extent};
    const VkMemoryBarrier filled = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_ACCESS_TRANSFER_READ_BIT};
    const VkDeviceSize band = WIDTH * 720 * 4;
    cuseam_vulkan_image image;
    cuseam_vulkan_semaphore timeline;
    engine_buffer canvas;
    OpaqueCUdeviceptr right;
    OK(cuseam_vulkan_image_create(&vulkan, &info, &image));
    OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &timeline));
    OK(engine_prepare_image(&engine, image.image));
    OK(engine_buffer_create(&engine, 3 * band, false, &canvas));
    OK(cuseam_alloc(device, 4, &right));
    OK(cuseam_fill(device, right, 0, 4, 4, stream));
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        VkCommandBuffer commands;
        OK(engine_record(&engine, &commands));
        for (uint32_t i = 0; i < 3; i++)
            vkCmdFillBuffer(commands, canvas.buffer, i * band, band, frame * 3 + i);
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,
                             &filled, 0, NULL, 0, NULL);
        engine_hand_image(&engine, commands, image.image, ENGINE_FROM_CUDA);
        vkCmdCopyBufferToImage(commands, canvas.buffer, image.image, VK_IMAGE_LAYOUT_GENERAL, 1, &all);
        engine_hand_image(&engine, commands, image.image, ENGINE_TO_CUDA);
        OK(engine_record_end(commands));
        OK(engine_submit(&engine, commands, timeline.semaphore, 2 * frame));
        OK(cuseam_vulkan_wait_async(&vulkan, &timeline, 2 * frame + 1, stream));
        OK(CUSEAM_LAUNCH(device, check, cuseam_grid_2d(WIDTH, HEIGHT, 32, 8), stream, image.surface, frame,
                         right));
        OK(cuseam_vulkan_signal_async(&vulkan, &timeline, 2 * frame + 2, stream));
    }
    uint32_t right_blocks = 0;
    OK(cuseam_download(device, &right_blocks, right, 4, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_expect_eq(right_blocks, FRAMES * (WIDTH / 32) * (HEIGHT / 8));
    VK_OK(vkQueueWaitIdle(engine.queue));
    engine_buffer_destroy(&engine, &canvas);
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &timeline));
    OK(cuseam_vulkan_image_destroy(&vulkan, &image));
}
