/* Uploads and downloads of pageable memory against the driver and the runtime, with the rate of pinned
   memory as the ceiling. Each is timed until the stream is done. */
#include "peers.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define MOST_SIZE (512 * MIB)

static PFN_cuMemcpyHtoDAsync_v3020 driver_upload;
static PFN_cuMemcpyDtoHAsync_v3020 driver_download;
static PFN_cuStreamSynchronize_v2000 driver_sync;
static const bench_peers *peers;
static CUstream stream;

static OpaqueCUdeviceptr on_device;
static char *pageable, *pinned, *reference;
static char *last_host; /* the memory that the latest run used */
static uint64_t size;
static bool is_upload;

static void finish(void) {
    BENCH_CU(driver_sync(stream));
}

static void run_cuseam(void *host) {
    last_host = host;
    CUSEAM_ASSERT_OK(is_upload ? cuseam_upload(bench_device, on_device, host, size, bench_stream)
                               : cuseam_download(bench_device, host, on_device, size, bench_stream));
    finish();
}

static void copy_by_driver(bool upload, void *host) {
    const CUdeviceptr address = cuseam_ptr_address(on_device);
    BENCH_CU(upload ? driver_upload(address, host, size, stream)
                    : driver_download(host, address, size, stream));
    finish();
}

static void run_driver(void *host) {
    last_host = host;
    copy_by_driver(is_upload, host);
}

static void run_runtime(void *host) {
    last_host = host;
    const uint64_t ends[] = {(uintptr_t)host, cuseam_ptr_address(on_device)};
    BENCH_CU((CUresult)peers->copy(ends[is_upload], ends[!is_upload], size, stream, 1));
    finish();
}

static void spoil(void *user) {
    (void)user;
    if (is_upload) {
        CUSEAM_ASSERT_OK(cuseam_fill(bench_device, on_device, 0xA5, 1, size, bench_stream));
        finish();
    } else {
        memset(pageable, 0xA5, size);
        memset(pinned, 0xA5, size);
    }
}

static bool check(void *user) {
    (void)user;
    if (is_upload) copy_by_driver(false, pinned);
    return memcmp(is_upload ? pinned : last_host, reference, size) == 0;
}

/* The share of the pinned rate that the transfer should reach, or 0. */
static double wanted_share(void) {
    if (!is_upload) return 0;
    if (size == 16 * MIB) return 0.75;
    if (size == 64 * MIB) return 0.85;
    return size == MOST_SIZE ? 0.95 : 0;
}

static void measure(uint64_t bytes) {
    char name[64];
    size = bytes;
    const bool whole_mib = size % MIB == 0, headline = size == MOST_SIZE;
    (void)snprintf(name, sizeof name, "pageable %s of %u %s", is_upload ? "upload" : "download",
                   (unsigned)(size / (whole_mib ? MIB : KIB)), whole_mib ? "MiB" : "KiB");
    if (!bench_wanted(name)) return;
    memcpy(pageable, reference, size);
    memcpy(pinned, reference, size);
    copy_by_driver(true, pinned);
    const bench_goal goal = headline ? BENCH_TIMES_FASTER : BENCH_AT_MOST_TIMES;
    const double times_faster = is_upload ? 6 : 3, share = wanted_share();
    bench_measure(
        &(bench_case){.name = name,
                      .rounds = size > 16 * MIB ? 9 : 101,
                      .bytes = size,
                      .spoil = spoil,
                      .check = check,
                      .contenders = {
                          {"cuseam", run_cuseam, pageable, BENCH_NO_GOAL, 0, false},
                          {"driver", run_driver, pageable, goal, headline ? times_faster : 1.1, false},
                          {"runtime", run_runtime, pageable, BENCH_NO_GOAL, 0, !peers},
                          {"driver, pinned", run_driver, pinned,
                           share > 0 ? BENCH_AT_MOST_TIMES : BENCH_NO_GOAL, share > 0 ? 1 / share : 0, false},
                      }});
}

int main(int argc, char **argv) {
    static const uint64_t sizes[] = {4 * KIB, 64 * KIB, 256 * KIB, MIB,      MIB + KIB,
                                     2 * MIB, 4 * MIB,  16 * MIB,  64 * MIB, MOST_SIZE};
    bench_begin(argc, argv);
    bench_open(NULL);
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
    driver_upload = BENCH_DRIVER(cuMemcpyHtoDAsync, 3020);
    driver_download = BENCH_DRIVER(cuMemcpyDtoHAsync, 3020);
    driver_sync = BENCH_DRIVER(cuStreamSynchronize, 2000);
    peers = bench_load_peers();
    stream = bench_native_stream(bench_stream);

    OpaqueCUdeviceptr pinned_memory;
    void *host = NULL;
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, MOST_SIZE, &on_device));
    CUSEAM_ASSERT_OK(cuseam_alloc_pinned(bench_device, MOST_SIZE, &pinned_memory, &host));
    pinned = host;
    pageable = bench_alloc(MOST_SIZE);
    reference = bench_alloc(MOST_SIZE);
    bench_fill_random(reference, MOST_SIZE, 1);

    for (int direction = 0; direction < 2; direction++) {
        is_upload = direction == 0;
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) measure(sizes[i]);
    }
    free(pageable);
    free(reference);
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    return bench_end();
}
