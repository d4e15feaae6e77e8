/* Growing memory in place against the driver's calls, beside a stream that always has work. */
#include "bench.h"

#include "base/os/thread.h"

#include <stdatomic.h>

#define MUST CUSEAM_ASSERT_OK

enum { STEP = 2 << 20, STEPS = 8, ROUNDS = 21, MOST_STEPS = STEPS * (ROUNDS + 1), SPIN_MS = 20 };
#define MAX_SIZE ((uint64_t)MOST_STEPS * STEP)

static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry empty() { ret; }\n"
                          ".visible .entry spin(.param .u32 milliseconds) {\n"
                          "    .reg .b64 %now, %end; .reg .b32 %length; .reg .pred %early;\n"
                          "    ld.param.u32 %length, [milliseconds];\n"
                          "    mov.u64 %now, %globaltimer;\n"
                          "    mad.wide.u32 %end, %length, 1000000, %now;\n"
                          "AGAIN:\n"
                          "    mov.u64 %now, %globaltimer;\n"
                          "    setp.lt.u64 %early, %now, %end;\n"
                          "    @%early bra AGAIN;\n"
                          "    ret;\n"
                          "}\n";

static OpaqueCUfunction spin, empty;
static OpaqueCUstream busy_stream, bystanders_stream;
static atomic_bool should_stop;

static OpaqueCUdeviceptr memory;
static uint64_t size;

static struct {
    PFN_cuMemCreate_v10020 create;
    PFN_cuMemMap_v10020 map;
    PFN_cuMemSetAccess_v10020 allow;
    CUmemAllocationProp properties;
    CUmemGenericAllocationHandle blocks[MOST_STEPS];
    size_t count;
    CUdeviceptr base;
} raw;

static void grow_by_cuseam(void *user) {
    (void)user;
    for (int i = 0; i < STEPS; i++)
        MUST(cuseam_memory_resize(bench_device, memory, size += STEP, bench_stream));
}

static void grow_by_driver(void *user) {
    const CUmemAccessDesc access = {raw.properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    (void)user;
    for (int i = 0; i < STEPS; i++, raw.count++) {
        const CUdeviceptr at = raw.base + raw.count * STEP;
        BENCH_CU(raw.create(&raw.blocks[raw.count], STEP, &raw.properties, 0));
        BENCH_CU(raw.map(at, STEP, 0, raw.blocks[raw.count], 0));
        BENCH_CU(raw.allow(at, STEP, &access, 1));
    }
}

static void launch_spin(void) {
    const uint32_t milliseconds = SPIN_MS;
    MUST(CUSEAM_LAUNCH(bench_device, spin, cuseam_grid_1d(1, 1), busy_stream, milliseconds));
}

/* It queues a little more than the GPU gets done, so the stream never runs dry. */
static void feed(void *unused) {
    (void)unused;
    for (; !should_stop; seam_sleep_ns(CUSEAM_MILLISECONDS(SPIN_MS) * 3 / 4)) launch_spin();
}

static void measure_caller(void) {
    OpaqueCUdevice native;
    MUST(cuseam_native_device(bench_device, CUSEAM_VENDOR_CUDA, &native, NULL));
    raw.properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    raw.properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    memcpy(&raw.properties.location.id, &native, sizeof native);
    raw.create = BENCH_DRIVER(cuMemCreate, 10020);
    raw.map = BENCH_DRIVER(cuMemMap, 10020);
    raw.allow = BENCH_DRIVER(cuMemSetAccess, 10020);
    BENCH_CU(BENCH_DRIVER(cuMemAddressReserve, 10020)(&raw.base, MAX_SIZE, 0, 0, 0));
    bench_measure(&(bench_case){
        .name = "growing by 2 MiB beside a busy stream",
        .rounds = ROUNDS,
        .operations = STEPS,
        .contenders = {
            {.name = "cuseam", .run = grow_by_cuseam},
            {.name = "driver", .run = grow_by_driver, .goal = BENCH_AT_MOST_TIMES, .target = 1.1}}});
    if (raw.count) BENCH_CU(BENCH_DRIVER(cuMemUnmap, 10020)(raw.base, raw.count * STEP));
    while (raw.count) BENCH_CU(BENCH_DRIVER(cuMemRelease, 10020)(raw.blocks[--raw.count]));
    BENCH_CU(BENCH_DRIVER(cuMemAddressFree, 10020)(raw.base, MAX_SIZE));
}

static atomic_bool is_growing;

static void grow_once(void *unused) {
    grow_by_cuseam(unused);
    is_growing = false;
}

/* A thread that is held up would wait for a spinning kernel's end. */
static void measure_bystander(void) {
    const bench_case test = {.name = "growing by 2 MiB: another thread's slowest launch",
                             .rounds = bench_is_quick() ? 1 : ROUNDS,
                             .contenders = {{.name = "cuseam", .goal = BENCH_UNDER_NS, .target = 1e6}}};
    if (!bench_wanted(test.name)) return;
    double slowest[ROUNDS] = {0};
    MUST(cuseam_alloc_growable(bench_device, MAX_SIZE, &memory));
    size = 0;
    for (uint32_t round = 0; round < test.rounds; round++) {
        seam_thread grower;
        is_growing = true;
        MUST(seam_thread_start(&grower, grow_once, NULL));
        do {
            const uint64_t began = bench_now_ns();
            MUST(CUSEAM_LAUNCH(bench_device, empty, cuseam_grid_1d(1, 1), bystanders_stream));
            MUST(cuseam_stream_sync(bench_device, bystanders_stream));
            const double taken = (double)(bench_now_ns() - began);
            if (taken > slowest[round]) slowest[round] = taken;
        } while (is_growing);
        seam_thread_join(&grower);
    }
    bench_report(&test, slowest);
}

int main(int argc, char **argv) {
    OpaqueCUmodule module;
    seam_thread feeder;
    bench_begin(argc, argv);
    bench_open(NULL);
    if (cuseam_alloc_growable(bench_device, MAX_SIZE, &memory) != CUSEAM_OK) bench_skip(cuseam_last_error());
    MUST(cuseam_stream_create(bench_device, NULL, &busy_stream));
    MUST(cuseam_stream_create(bench_device, NULL, &bystanders_stream));
    MUST(cuseam_module_load(bench_device, ptx, strlen(ptx), &module));
    MUST(cuseam_module_function(bench_device, module, "spin", &spin));
    MUST(cuseam_module_function(bench_device, module, "empty", &empty));
    MUST(cuseam_context_push(bench_device));
    launch_spin();
    MUST(seam_thread_start(&feeder, feed, NULL));
    measure_caller();
    measure_bystander();
    should_stop = true;
    seam_thread_join(&feeder);
    MUST(cuseam_context_pop(bench_device));
    return bench_end();
}
