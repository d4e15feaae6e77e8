/* CUDA draws 4K frames into an image that it shares with Vulkan. Vulkan copies each into a shared buffer,
   where CUDA checks every word. One timeline semaphore orders it all, and the CPU waits only at the end. */
#include "../frame_count.h"
#include "engine.h"
#include "pattern.h"
#include "picture.h"
#include "system.h"

#include <inttypes.h>

enum { WIDTH = 3840, HEIGHT = 2160, FRAME_SIZE = WIDTH * HEIGHT * 4 };
enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char kernels[] =
    "#include \"pattern.h\"\n"
    "extern \"C\" __global__ void draw_frame(cudaSurfaceObject_t image, unsigned frame) {\n"
    "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    surf2Dwrite(pattern(x, y, frame), image, x * 4, y);\n"
    "}\n"
    "extern \"C\" __global__ void check_frame(const unsigned *words, unsigned frame,\n"
    "                                       unsigned long long *wrong) {\n"
    "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    if (words[y * gridDim.x * blockDim.x + x] != pattern(x, y, frame)) atomicAdd(wrong, 1ull);\n"
    "}\n";

typedef struct scene {
    vulkan_engine engine;
    cuseam_vulkan vulkan;
    cuseam_vulkan_image image;
    cuseam_vulkan_buffer buffer;
    cuseam_vulkan_semaphore timeline;
    engine_buffer picture;
    OpaqueCUstream stream;
    OpaqueCUfunction draw, check;
    OpaqueCUdeviceptr wrong;
} scene;

static cuseam_status share(scene *s) {
    const VkImageCreateInfo image = {.imageType = VK_IMAGE_TYPE_2D,
                                     .format = VK_FORMAT_R8G8B8A8_UNORM,
                                     .extent = {WIDTH, HEIGHT, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_STORAGE_BIT};
    const VkBufferCreateInfo buffer = {.size = FRAME_SIZE, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CUSEAM_TRY(cuseam_vulkan_image_create(&s->vulkan, &image, &s->image));
    CUSEAM_TRY(cuseam_vulkan_buffer_create(&s->vulkan, &buffer, &s->buffer));
    if (s->engine.shares_semaphores)
        CUSEAM_TRY(cuseam_vulkan_semaphore_create(&s->vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &s->timeline));
    return engine_prepare_image(&s->engine, s->image.image);
}

static cuseam_status prepare_kernels(scene *s) {
    cuseam_device *gpu = s->vulkan.device;
    const cuseam_header header = {.name = "pattern.h", .text = pattern_source};
    const cuseam_source source = {.struct_size = sizeof source,
                                  .name = "frames.cu",
                                  .text = kernels,
                                  .headers = &header,
                                  .header_count = 1};
    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_compile(gpu, &source, &module));
    CUSEAM_TRY(cuseam_module_function(gpu, module, "draw_frame", &s->draw));
    CUSEAM_TRY(cuseam_module_function(gpu, module, "check_frame", &s->check));
    CUSEAM_TRY(cuseam_stream_create(gpu, NULL, &s->stream));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof(uint64_t), &s->wrong));
    return cuseam_fill(gpu, s->wrong, 0, 1, sizeof(uint64_t), s->stream);
}

/* Vulkan's part: it takes the image, copies it to `target`, and gives back what is shared. */
static cuseam_status record_copy(const scene *s, VkBuffer target, VkCommandBuffer *commands) {
    const VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = {WIDTH, HEIGHT, 1}};
    const bool shared = target == s->buffer.buffer;
    CUSEAM_TRY(engine_record(&s->engine, commands));
    engine_hand_image(&s->engine, *commands, s->image.image, ENGINE_FROM_CUDA);
    if (shared) engine_hand_buffer(&s->engine, *commands, target, ENGINE_FROM_CUDA);
    vkCmdCopyImageToBuffer(*commands, s->image.image, VK_IMAGE_LAYOUT_GENERAL, target, 1, &all);
    if (shared) engine_hand_buffer(&s->engine, *commands, target, ENGINE_TO_CUDA);
    engine_hand_image(&s->engine, *commands, s->image.image, ENGINE_TO_CUDA);
    return engine_record_end(*commands);
}

/* Runs Vulkan's commands between the stream's earlier and later work. */
static cuseam_status run_in_order(const scene *s, VkCommandBuffer commands, uint64_t frame) {
    if (!s->engine.shares_semaphores) {
        CUSEAM_TRY(cuseam_stream_sync(s->vulkan.device, s->stream));
        return engine_run(&s->engine, commands);
    }
    CUSEAM_TRY(cuseam_vulkan_signal_async(&s->vulkan, &s->timeline, 2 * frame + 1, s->stream));
    CUSEAM_TRY(engine_submit(&s->engine, commands, s->timeline.semaphore, 2 * frame + 1));
    return cuseam_vulkan_wait_async(&s->vulkan, &s->timeline, 2 * frame + 2, s->stream);
}

static cuseam_status run_frames(const scene *s, uint32_t frames, uint64_t *wrong) {
    cuseam_device *gpu = s->vulkan.device;
    const cuseam_launch_config grid = cuseam_grid_2d(WIDTH, HEIGHT, 32, 8);
    VkCommandBuffer consume;
    CUSEAM_TRY(record_copy(s, s->buffer.buffer, &consume));
    const double start = example_milliseconds();
    for (uint32_t frame = 0; frame < frames; frame++) {
        CUSEAM_TRY(CUSEAM_LAUNCH(gpu, s->draw, grid, s->stream, s->image.surface, frame));
        CUSEAM_TRY(run_in_order(s, consume, frame));
        CUSEAM_TRY(CUSEAM_LAUNCH(gpu, s->check, grid, s->stream, s->buffer.pointer, frame, s->wrong));
    }
    CUSEAM_TRY(cuseam_download(gpu, wrong, s->wrong, sizeof *wrong, s->stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, s->stream));
    printf("%" PRIu32 " frames of %d x %d went to Vulkan and back in %.3f ms each, ordered by %s\n", frames,
           WIDTH, HEIGHT, (example_milliseconds() - start) / frames,
           s->engine.shares_semaphores ? "a timeline" : "the host (this Vulkan shares no semaphores)");
    return CUSEAM_OK;
}

/* Reads the last frame through Vulkan alone, and checks it with no help from CUDA. */
static cuseam_status read_back(scene *s, uint32_t frame, uint64_t *wrong) {
    VkCommandBuffer commands;
    CUSEAM_TRY(engine_buffer_create(&s->engine, FRAME_SIZE, true, &s->picture));
    CUSEAM_TRY(record_copy(s, s->picture.buffer, &commands));
    CUSEAM_TRY(engine_run(&s->engine, commands));
    const uint32_t *word = s->picture.host;
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++) *wrong += *word++ != pattern(x, y, frame);
    return CUSEAM_OK;
}

static int fail(const char *what, cuseam_status status, int exit_code) {
    fprintf(stderr, "%s: %s: %s\n", what, cuseam_status_name(status), cuseam_last_error());
    return exit_code;
}

static int play(scene *s, uint32_t frames) {
    uint64_t wrong = 0;
    cuseam_status status = share(s);
    if (status == CUSEAM_OK) status = prepare_kernels(s);
    if (status == CUSEAM_OK) status = run_frames(s, frames, &wrong);
    if (status == CUSEAM_OK) status = read_back(s, frames - 1, &wrong);
    if (status != CUSEAM_OK) return fail("failed", status, EXIT_FAILURE);
    printf("%" PRIu64 " wrong words\n", wrong);
    const bool saved = example_save_png("vulkan-frames.png", s->picture.host, WIDTH, HEIGHT);
    return saved && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void release(scene *s) {
    (void)vkDeviceWaitIdle(s->engine.vk.device);
    (void)cuseam_vulkan_semaphore_destroy(&s->vulkan, &s->timeline);
    (void)cuseam_vulkan_buffer_destroy(&s->vulkan, &s->buffer);
    (void)cuseam_vulkan_image_destroy(&s->vulkan, &s->image);
    engine_buffer_destroy(&s->engine, &s->picture);
}

int main(int argc, char **argv) {
    const uint32_t frames = frames_asked(argc, argv);
    if (frames == 0) {
        fprintf(stderr, "usage: vulkan-frames [--frames N], with N from 1 to %d\n", MAX_FRAMES);
        return EXIT_USAGE;
    }
    cuseam_instance *instance;
    cuseam_status status = cuseam_instance_create(NULL, &instance);
    if (status != CUSEAM_OK) return fail("failed", status, EXIT_FAILURE);

    static scene s;
    status = engine_start(&s.engine, NULL);
    if (status == CUSEAM_OK) status = engine_open(&s.engine, instance, &s.vulkan);
    const int exit_code = status == CUSEAM_OK
                              ? play(&s, frames)
                              : fail("skipped, as no GPU serves both Vulkan and CUDA", status, EXIT_SKIPPED);
    if (status == CUSEAM_OK) release(&s);
    (void)cuseam_instance_destroy(instance);
    engine_stop(&s.engine);
    return exit_code;
}
