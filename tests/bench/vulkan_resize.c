/* Replacing a 4K Vulkan buffer, image and semaphore once a frame, as dragging a window's edge does: beside a
   stream that always has work, and on an idle GPU. The resizes release several GiB, so the driver's calls
   that cuseam puts off fall among them, and show in the worst time. */
#include "base/os/thread.h"
#include "bench.h"
#include "vulkan-frames/engine.h"

#include <stdatomic.h>

enum { WIDTH = 3840, HEIGHT = 2160, MOST_RESIZES = 48, KERNEL_MS = 50, FRAME_MS = 16, LONGEST_RUN_MS = 1200 };

static const char kernel[] = "extern \"C\" __global__ void spin(int milliseconds) {\n"
                             "    unsigned long long began, now;\n"
                             "    asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(began));\n"
                             "    do asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now));\n"
                             "    while (now - began < milliseconds * 1000000ull);\n"
                             "}\n";

static vulkan_engine engine;
static cuseam_vulkan vulkan;
static OpaqueCUstream stream, busy_stream;
static OpaqueCUfunction spin;
static atomic_bool keep_busy;
static atomic_uint kernels_queued;

static cuseam_vulkan_buffer buffer;
static cuseam_vulkan_image image;
static cuseam_vulkan_semaphore timeline;

/* Always has two kernels queued. */
static void feed_busy_stream(void *unused) {
    (void)unused;
    const int milliseconds = KERNEL_MS;
    OpaqueCUevent done[2];
    for (int i = 0; i < 2; i++) CUSEAM_ASSERT_OK(cuseam_event_create(vulkan.device, NULL, &done[i]));
    for (int i = 0; keep_busy; i ^= 1, kernels_queued++) {
        CUSEAM_ASSERT_OK(cuseam_event_sync(vulkan.device, done[i]));
        CUSEAM_ASSERT_OK(CUSEAM_LAUNCH(vulkan.device, spin, cuseam_grid_1d(1, 1), busy_stream, milliseconds));
        CUSEAM_ASSERT_OK(cuseam_event_record(vulkan.device, done[i], busy_stream));
    }
}

static void release_frame(void) {
    CUSEAM_ASSERT_OK(cuseam_vulkan_buffer_destroy_async(&vulkan, &buffer, stream));
    CUSEAM_ASSERT_OK(cuseam_vulkan_image_destroy_async(&vulkan, &image, stream));
    CUSEAM_ASSERT_OK(cuseam_vulkan_semaphore_destroy_async(&vulkan, &timeline, stream));
}

/* Queuing the new frame's first work is part of it, since that is what a frozen driver holds up. */
static void resize(uint32_t number) {
    const uint32_t height = HEIGHT - number;
    const VkBufferCreateInfo buffer_info = {.size = (VkDeviceSize)WIDTH * height * 4,
                                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const VkImageCreateInfo image_info = {.imageType = VK_IMAGE_TYPE_2D,
                                          .format = VK_FORMAT_R8G8B8A8_UNORM,
                                          .extent = {WIDTH, height, 1},
                                          .mipLevels = 1,
                                          .arrayLayers = 1,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
    release_frame();
    CUSEAM_ASSERT_OK(cuseam_vulkan_buffer_create(&vulkan, &buffer_info, &buffer));
    CUSEAM_ASSERT_OK(cuseam_vulkan_image_create(&vulkan, &image_info, &image));
    CUSEAM_ASSERT_OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &timeline));
    CUSEAM_ASSERT_OK(cuseam_fill(vulkan.device, buffer.pointer, number, 4, buffer.size, stream));
    CUSEAM_ASSERT_OK(cuseam_vulkan_signal_async(&vulkan, &timeline, 1, stream));
}

/* Returns how many resizes it timed before the deadline. */
static uint32_t time_resizes(uint32_t most, uint64_t timeout_ns, double *times, double *worst) {
    const uint64_t deadline_ns = seam_deadline(timeout_ns);
    uint32_t count = 0;
    *worst = 0;
    do {
        seam_sleep_ns(CUSEAM_MILLISECONDS(FRAME_MS));
        const uint64_t began = bench_now_ns();
        resize(count + 1);
        times[count] = (double)(bench_now_ns() - began);
        if (times[count] > *worst) *worst = times[count];
    } while (++count < most && bench_now_ns() < deadline_ns);

    uint32_t last = 0;
    CUSEAM_ASSERT_OK(
        cuseam_download(vulkan.device, &last, cuseam_ptr_add(buffer.pointer, buffer.size - 4), 4, stream));
    CUSEAM_ASSERT_OK(cuseam_stream_sync(vulkan.device, stream));
    if (last != count)
        CUSEAM_ASSERT_OK(cuseam_set_last_error(CUSEAM_ERROR_DRIVER, "the last frame is wrong"));
    return count;
}

static uint32_t time_beside_busy_stream(uint32_t most, double *times, double *worst) {
    seam_thread feeder;
    keep_busy = true;
    CUSEAM_ASSERT_OK(seam_thread_start(&feeder, feed_busy_stream, NULL));
    while (kernels_queued < 2) seam_sleep_ns(CUSEAM_MILLISECONDS(1));
    const uint32_t count = time_resizes(most, CUSEAM_MILLISECONDS(LONGEST_RUN_MS), times, worst);
    keep_busy = false;
    seam_thread_join(&feeder);
    return count;
}

static void set_up(void) {
    const cuseam_source source = {.struct_size = sizeof source, .text = kernel};
    OpaqueCUmodule module;
    CUSEAM_ASSERT_OK(cuseam_module_compile(vulkan.device, &source, &module));
    CUSEAM_ASSERT_OK(cuseam_module_function(vulkan.device, module, "spin", &spin));
    CUSEAM_ASSERT_OK(cuseam_stream_create(vulkan.device, NULL, &stream));
    CUSEAM_ASSERT_OK(cuseam_stream_create(vulkan.device, NULL, &busy_stream));
    for (int i = 0; i < 2; i++) resize(0);
    CUSEAM_ASSERT_OK(cuseam_device_trim(vulkan.device));
}

int main(int argc, char **argv) {
    const char *const name = "4K Vulkan resize", *const worst_name = "4K Vulkan resize, at worst";
    double times[2 * MOST_RESIZES], worst[2];
    bench_begin(argc, argv);
    if (!bench_wanted(worst_name)) return bench_end();
    bench_open(NULL);
    if (engine_start(&engine, NULL) != CUSEAM_OK ||
        engine_open(&engine, bench_instance, &vulkan) != CUSEAM_OK)
        bench_skip(cuseam_last_error());
    if (!engine.shares_semaphores) bench_skip("this Vulkan driver shares no semaphores");
    set_up();

    const uint32_t count = time_beside_busy_stream(bench_is_quick() ? 1 : MOST_RESIZES, times, &worst[0]);
    CUSEAM_ASSERT_OK(cuseam_device_sync(vulkan.device));
    CUSEAM_ASSERT_OK(cuseam_device_trim(vulkan.device));
    time_resizes(count, CUSEAM_FOREVER, times + count, &worst[1]);
    bench_case report = {.name = name,
                         .rounds = count,
                         .contenders = {{.name = "beside a busy stream"},
                                        {.name = "idle GPU", .goal = BENCH_AT_MOST_TIMES, .target = 2}}};
    bench_report(&report, times);
    report.name = worst_name;
    report.rounds = 1;
    bench_report(&report, worst);

    release_frame();
    CUSEAM_ASSERT_OK(cuseam_device_close(vulkan.device));
    engine_stop(&engine);
    return bench_end();
}
