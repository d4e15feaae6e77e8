/* Pitched copies of a 4K RGBA frame against the driver's. Each is timed until the stream is done. */
#include "bench.h"

#include <stdlib.h>

enum { ROW_SIZE = 3840 * 4, ROWS = 2160, HOST_PITCH = ROW_SIZE + 256, DEVICE_PITCH = 16384, SPOILT = 0xA5 };
enum { FRAME_SIZE = ROWS * DEVICE_PITCH };

typedef struct frame {
    uint64_t address, pitch;
    bool is_on_host;
} frame;

static PFN_cuMemcpy2DAsync_v3020 driver_copy;
static PFN_cuStreamSynchronize_v2000 driver_sync;
static frame from, to;
static unsigned char *reference, *result;

static void *host_of(frame end) {
    return (void *)(uintptr_t)end.address;
}

static void finish(void) {
    BENCH_CU(driver_sync(bench_native_stream(bench_stream)));
}

static void run_cuseam(void *user) {
    const OpaqueCUdeviceptr dst = cuseam_ptr_from_address(to.address),
                            src = cuseam_ptr_from_address(from.address);
    (void)user;
    if (from.is_on_host)
        CUSEAM_ASSERT_OK(cuseam_upload_2d(bench_device, dst, to.pitch, host_of(from), from.pitch, ROW_SIZE,
                                          ROWS, bench_stream));
    else if (to.is_on_host)
        CUSEAM_ASSERT_OK(cuseam_download_2d(bench_device, host_of(to), to.pitch, src, from.pitch, ROW_SIZE,
                                            ROWS, bench_stream));
    else
        CUSEAM_ASSERT_OK(
            cuseam_copy_2d(bench_device, dst, to.pitch, src, from.pitch, ROW_SIZE, ROWS, bench_stream));
    finish();
}

static void run_driver(void *user) {
    const CUDA_MEMCPY2D rows = {.srcMemoryType = from.is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .srcHost = host_of(from),
                                .srcDevice = from.address,
                                .srcPitch = from.pitch,
                                .dstMemoryType = to.is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .dstHost = host_of(to),
                                .dstDevice = to.address,
                                .dstPitch = to.pitch,
                                .WidthInBytes = ROW_SIZE,
                                .Height = ROWS};
    (void)user;
    BENCH_CU(driver_copy(&rows, bench_native_stream(bench_stream)));
    finish();
}

static void write_frame(frame end, const unsigned char *bytes) {
    if (end.is_on_host)
        memcpy(host_of(end), bytes, FRAME_SIZE);
    else
        CUSEAM_ASSERT_OK(cuseam_upload(bench_device, cuseam_ptr_from_address(end.address), bytes, FRAME_SIZE,
                                       bench_stream));
    finish();
}

static void spoil(void *user) {
    (void)user;
    memset(result, SPOILT, FRAME_SIZE);
    write_frame(to, result);
}

static bool check(void *user) {
    (void)user;
    if (!to.is_on_host)
        CUSEAM_ASSERT_OK(cuseam_download(bench_device, result, cuseam_ptr_from_address(to.address),
                                         FRAME_SIZE, bench_stream));
    finish();
    const unsigned char *got = to.is_on_host ? host_of(to) : result;
    for (size_t row = 0; row < ROWS; row++)
        if (memcmp(got + row * to.pitch, reference + row * from.pitch, ROW_SIZE) != 0 ||
            got[row * to.pitch + ROW_SIZE] != SPOILT)
            return false;
    return true;
}

static void measure(const char *name, frame dst, frame src, bench_goal goal, double target) {
    if (!bench_wanted(name)) return;
    to = dst;
    from = src;
    write_frame(from, reference);
    bench_measure(
        &(bench_case){.name = name,
                      .rounds = goal == BENCH_TIMES_FASTER ? 21 : 101,
                      .bytes = (uint64_t)ROW_SIZE * ROWS,
                      .spoil = spoil,
                      .check = check,
                      .contenders = {{.name = "cuseam", .run = run_cuseam},
                                     {.name = "driver", .run = run_driver, .goal = goal, .target = target}}});
}

static frame new_device_frame(void) {
    OpaqueCUdeviceptr memory;
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, FRAME_SIZE, &memory));
    return (frame){cuseam_ptr_address(memory), DEVICE_PITCH, false};
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
    bench_open(NULL);
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
    driver_copy = BENCH_DRIVER(cuMemcpy2DAsync, 3020);
    driver_sync = BENCH_DRIVER(cuStreamSynchronize, 2000);
    reference = bench_alloc(FRAME_SIZE);
    result = bench_alloc(FRAME_SIZE);
    bench_fill_random(reference, FRAME_SIZE, 1);

    OpaqueCUdeviceptr pinned_memory;
    void *pinned_bytes = NULL, *pageable_bytes = bench_alloc(FRAME_SIZE);
    CUSEAM_ASSERT_OK(cuseam_alloc_pinned(bench_device, FRAME_SIZE, &pinned_memory, &pinned_bytes));
    const frame pinned = {(uintptr_t)pinned_bytes, HOST_PITCH, true},
                pageable = {(uintptr_t)pageable_bytes, HOST_PITCH, true};
    const frame on_device = new_device_frame();

    measure("pitched 4K frame, pageable upload", on_device, pageable, BENCH_TIMES_FASTER, 3);
    measure("pitched 4K frame, pageable download", pageable, on_device, BENCH_TIMES_FASTER, 3);
    measure("pitched 4K frame, pinned upload", on_device, pinned, BENCH_AT_MOST_TIMES, 1.03);
    measure("pitched 4K frame, pinned download", pinned, on_device, BENCH_AT_MOST_TIMES, 1.03);
    measure("pitched 4K frame on the device", new_device_frame(), on_device, BENCH_AT_MOST_TIMES, 1.03);
    free(pageable_bytes);
    free(reference);
    free(result);
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    return bench_end();
}
