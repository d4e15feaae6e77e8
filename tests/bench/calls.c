/* What a checked launch, an event record and a small copy cost over the driver's own calls. Only the
   queueing is timed. Built a second time for the fake driver, whose calls are short enough to show the
   difference in nanoseconds. */
#include "peers.h"

#ifdef ON_FAKE_DRIVER
static const bool on_fake = true;
#else
static const bool on_fake = false;
#endif

enum { CALLS = 100, COPY_SIZE = 256, LIVE_HANDLES = 100000 };

static const char kernel_ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry nothing(.param .u64 pointer, .param .u32 number) { ret; }\n";

static PFN_cuLaunchKernel_v4000 driver_launch;
static PFN_cuEventRecord_v2000 driver_record;
static PFN_cuMemcpyAsync_v4000 driver_copy;
static PFN_cuCtxPushCurrent_v4000 driver_push;
static PFN_cuCtxPopCurrent_v4000 driver_pop;
static const bench_peers *peers;

static OpaqueCUfunction kernel;
static OpaqueCUevent event;
static OpaqueCUdeviceptr src, dst;
static uint32_t number = 1;
static unsigned char source_bytes[COPY_SIZE];

static struct {
    CUcontext context;
    CUstream stream;
    CUfunction kernel;
    CUevent event;
    CUdeviceptr src, dst;
} native;

typedef enum operation { LAUNCH, RECORD, COPY, OPERATIONS } operation;
static operation timed;

static void run_cuseam(void *user) {
    (void)user;
    for (int i = 0; i < CALLS; i++) {
        if (timed == LAUNCH)
            CUSEAM_ASSERT_OK(
                CUSEAM_LAUNCH(bench_device, kernel, cuseam_grid_1d(32, 32), bench_stream, dst, number));
        else if (timed == RECORD)
            CUSEAM_ASSERT_OK(cuseam_event_record(bench_device, event, bench_stream));
        else
            CUSEAM_ASSERT_OK(cuseam_copy(bench_device, dst, src, COPY_SIZE, bench_stream));
    }
}

static inline CUresult call_driver(void) {
    void *arguments[] = {&native.dst, &number};
    if (timed == LAUNCH)
        return driver_launch(native.kernel, 1, 1, 1, 32, 1, 1, 0, native.stream, arguments, NULL);
    if (timed == RECORD) return driver_record(native.event, native.stream);
    return driver_copy(native.dst, native.src, COPY_SIZE, native.stream);
}

static void run_driver(void *user) {
    (void)user;
    for (int i = 0; i < CALLS; i++) BENCH_CU(call_driver());
}

/* What a library has to do that may not change its caller's context. */
static void run_driver_in_scope(void *user) {
    (void)user;
    CUcontext popped = NULL;
    for (int i = 0; i < CALLS; i++) {
        BENCH_CU(driver_push(native.context));
        BENCH_CU(call_driver());
        BENCH_CU(driver_pop(&popped));
    }
}

static void run_driver_in_one_scope(void *user) {
    CUcontext popped = NULL;
    BENCH_CU(driver_push(native.context));
    run_driver(user);
    BENCH_CU(driver_pop(&popped));
}

static void run_runtime(void *user) {
    (void)user;
    if (timed == LAUNCH) BENCH_CU((CUresult)peers->launch(native.stream, native.dst, number, CALLS));
    if (timed == RECORD) BENCH_CU((CUresult)peers->record(native.event, native.stream, CALLS));
    if (timed == COPY)
        BENCH_CU((CUresult)peers->copy(native.dst, native.src, COPY_SIZE, native.stream, CALLS));
}

static void finish(void *user) {
    (void)user;
    CUSEAM_ASSERT_OK(cuseam_stream_sync(bench_device, bench_stream));
}

static void spoil(void *user) {
    CUSEAM_ASSERT_OK(cuseam_fill(bench_device, dst, 0xA5, 1, COPY_SIZE, bench_stream));
    finish(user);
}

static bool check(void *user) {
    unsigned char result[COPY_SIZE];
    CUSEAM_ASSERT_OK(cuseam_download(bench_device, result, dst, COPY_SIZE, bench_stream));
    finish(user);
    return memcmp(result, source_bytes, COPY_SIZE) == 0;
}

static void measure(const char *situation, bool is_current) {
    static const char *const names[] = {"launch", "event record", "copy of 256 B"};
    const bench_goal goal = on_fake ? BENCH_AT_MOST_NS_OVER : BENCH_AT_MOST_TIMES;
    for (timed = LAUNCH; timed < OPERATIONS; timed++) {
        const double target = on_fake ? 50 : timed == LAUNCH ? 1.02 : 1.03;
        char name[64];
        (void)snprintf(name, sizeof name, "%s%s", names[timed], situation);
        bench_measure(&(bench_case){
            .name = name,
            .rounds = on_fake ? 4001 : 601,
            .operations = CALLS,
            .after = finish,
            .spoil = spoil,
            .check = timed == COPY ? check : NULL,
            .contenders = {
                {"cuseam", run_cuseam, NULL, BENCH_NO_GOAL, 0, false},
                {"driver", run_driver, NULL, goal, target, !is_current},
                {"runtime", run_runtime, NULL, BENCH_NO_GOAL, 0, !is_current || !peers},
                {"driver, push and pop", run_driver_in_scope, NULL, goal, target, is_current},
                {"driver, current", run_driver_in_one_scope, NULL, BENCH_NO_GOAL, 0, is_current},
            }});
    }
}

static void make_objects(void) {
    CUSEAM_ASSERT_OK(cuseam_event_create(bench_device, NULL, &event));
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, COPY_SIZE, &src));
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, COPY_SIZE, &dst));
    CUSEAM_ASSERT_OK(cuseam_upload(bench_device, src, source_bytes, COPY_SIZE, bench_stream));
    memcpy(&native.event, &event, sizeof event);
    native.src = cuseam_ptr_address(src);
    native.dst = cuseam_ptr_address(dst);
}

/* The objects in use are made in the middle, so that they are neither the oldest nor the newest. */
static void make_many_handles(void) {
    for (int i = 0; i < LIVE_HANDLES / 2; i++) {
        OpaqueCUevent idle_event;
        OpaqueCUdeviceptr idle_memory;
        CUSEAM_ASSERT_OK(cuseam_event_create(bench_device, NULL, &idle_event));
        CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, COPY_SIZE, &idle_memory));
        if (i == LIVE_HANDLES / 4) make_objects();
    }
}

static void prepare(void) {
    OpaqueCUmodule module;
    OpaqueCUcontext context;
    driver_launch = BENCH_DRIVER(cuLaunchKernel, 4000);
    driver_record = BENCH_DRIVER(cuEventRecord, 2000);
    driver_copy = BENCH_DRIVER(cuMemcpyAsync, 4000);
    driver_push = BENCH_DRIVER(cuCtxPushCurrent, 4000);
    driver_pop = BENCH_DRIVER(cuCtxPopCurrent, 4000);
    CUSEAM_ASSERT_OK(cuseam_module_load(bench_device, kernel_ptx, sizeof kernel_ptx - 1, &module));
    CUSEAM_ASSERT_OK(cuseam_module_function(bench_device, module, "nothing", &kernel));
    CUSEAM_ASSERT_OK(cuseam_native_device(bench_device, CUSEAM_VENDOR_CUDA, NULL, &context));
    memcpy(&native.context, &context, sizeof context);
    memcpy(&native.kernel, &kernel, sizeof kernel);
    native.stream = bench_native_stream(bench_stream);
    bench_fill_random(source_bytes, sizeof source_bytes, 1);
    make_objects();
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
#ifdef ON_FAKE_DRIVER
    char *fake = bench_build_path("lib/fake/cuda-13.0/libcuda.so.1");
    if (setenv("CUSEAM_DRIVER", fake, 1) != 0) abort();
    free(fake);
#endif
    bench_open(NULL);
    prepare();
    measure(", context not current", false);
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
    if (!on_fake) peers = bench_load_peers();
    measure("", true);
    if (on_fake) {
        make_many_handles();
        measure(", 100,000 handles", true);
    }
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    return bench_end();
}
