/* What a server's step costs: scratch memory from the pool, and a graph that changes between replays. */
#include "bench.h"

#define MUST CUSEAM_ASSERT_OK

enum { SCRATCH_SIZE = 32 << 20, SCRATCH_ROUNDS = 50, KERNELS = 200, CHANGED = 12 };

static const char kernel_ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                 ".visible .entry store_value(.param .u64 out, .param .u32 value) {\n"
                                 "  .reg .u64 %a; .reg .u32 %v; ld.param.u64 %a, [out];\n"
                                 "  ld.param.u32 %v, [value]; st.global.u32 [%a], %v; ret;\n}\n";

#define FUNCTIONS(X)                                                                                         \
    X(cuMemPoolCreate, 11020)                                                                                \
    X(cuMemPoolDestroy, 11020)                                                                               \
    X(cuMemPoolSetAttribute, 11020)                                                                          \
    X(cuMemAllocFromPoolAsync, 11020)                                                                        \
    X(cuMemAllocAsync, 11020)                                                                                \
    X(cuMemFreeAsync, 11020)                                                                                 \
    X(cuStreamSynchronize, 2000)                                                                             \
    X(cuLaunchKernel, 4000)                                                                                  \
    X(cuStreamBeginCapture, 10010)                                                                           \
    X(cuStreamEndCapture, 10000)                                                                             \
    X(cuGraphInstantiateWithFlags, 11040)                                                                    \
    X(cuGraphLaunch, 10000)                                                                                  \
    X(cuGraphGetNodes, 10000)                                                                                \
    X(cuGraphExecKernelNodeSetParams, 12000)                                                                 \
    X(cuGraphExecUpdate, 12000)                                                                              \
    X(cuGraphDestroy, 10000)                                                                                 \
    X(cuGraphExecDestroy, 10000)

static struct {
#define X(name, version) PFN_##name##_v##version name##_;
    FUNCTIONS(X)
#undef X
    CUstream stream;
    CUmemoryPool pool;
    CUfunction kernel;
    CUgraphExec graph;
    CUgraphNode nodes[KERNELS];
} raw;

static OpaqueCUfunction kernel;
static OpaqueCUgraphExec graph;
static OpaqueCUdeviceptr out;
static uint32_t position;

static void scratch_by_cuseam(void *user) {
    (void)user;
    for (int i = 0; i < SCRATCH_ROUNDS; i++) {
        OpaqueCUdeviceptr memory;
        MUST(cuseam_alloc_async(bench_device, SCRATCH_SIZE, bench_stream, &memory));
        MUST(cuseam_free_async(bench_device, memory, bench_stream));
        MUST(cuseam_stream_sync(bench_device, bench_stream));
    }
}

/* A null pool stands for the default one. */
static void scratch_by_driver(void *pool) {
    for (int i = 0; i < SCRATCH_ROUNDS; i++) {
        CUdeviceptr memory;
        if (pool)
            BENCH_CU(raw.cuMemAllocFromPoolAsync_(&memory, SCRATCH_SIZE, pool, raw.stream));
        else
            BENCH_CU(raw.cuMemAllocAsync_(&memory, SCRATCH_SIZE, raw.stream));
        BENCH_CU(raw.cuMemFreeAsync_(memory, raw.stream));
        BENCH_CU(raw.cuStreamSynchronize_(raw.stream));
    }
}

static void measure_scratch(void) {
    static const char name[] = "allocate, free and sync 32 MiB";
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    cuuint64_t everything = UINT64_MAX;
    if (raw.cuMemPoolCreate_(&raw.pool, &properties) != CUDA_SUCCESS) {
        bench_skip_case(name, "the GPU has no memory pools");
        return;
    }
    BENCH_CU(raw.cuMemPoolSetAttribute_(raw.pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &everything));
    bench_measure(&(bench_case){
        .name = name,
        .rounds = 41,
        .operations = SCRATCH_ROUNDS,
        .contenders = {{"cuseam", scratch_by_cuseam, NULL, BENCH_NO_GOAL, 0, false},
                       {"a pool that keeps", scratch_by_driver, raw.pool, BENCH_AT_MOST_TIMES, 1.2, false},
                       {"the default pool", scratch_by_driver, NULL, BENCH_NO_GOAL, 0, false}}});
    BENCH_CU(raw.cuMemPoolDestroy_(raw.pool));
}

static void replay_by_cuseam(void) {
    MUST(cuseam_graph_launch(bench_device, graph, bench_stream));
    MUST(cuseam_stream_sync(bench_device, bench_stream));
}

static void replay_by_driver(void *user) {
    (void)user;
    BENCH_CU(raw.cuGraphLaunch_(raw.graph, raw.stream));
    BENCH_CU(raw.cuStreamSynchronize_(raw.stream));
}

static void set_by_cuseam(void *user) {
    const cuseam_launch_config config = cuseam_grid_1d(32, 32);
    (void)user;
    position++;
    for (size_t i = KERNELS - CHANGED; i < KERNELS; i++)
        MUST(cuseam_graph_set_launch(bench_device, graph, i, &config, (const void *[]){&out, &position},
                                     (size_t[]){sizeof out, sizeof position}, 2));
    replay_by_cuseam();
}

static void set_by_driver(void *user) {
    void *arguments[] = {&out, &position};
    const CUDA_KERNEL_NODE_PARAMS parameters = {.func = raw.kernel,
                                                .gridDimX = 1,
                                                .gridDimY = 1,
                                                .gridDimZ = 1,
                                                .blockDimX = 32,
                                                .blockDimY = 1,
                                                .blockDimZ = 1,
                                                .kernelParams = arguments};
    position++;
    for (size_t i = KERNELS - CHANGED; i < KERNELS; i++)
        BENCH_CU(raw.cuGraphExecKernelNodeSetParams_(raw.graph, raw.nodes[i], &parameters));
    replay_by_driver(user);
}

static void update_by_cuseam(void *user) {
    (void)user;
    position++;
    const cuseam_launch_config config = cuseam_grid_1d(32 * (uint64_t)(1 + position % 3), 32);
    MUST(cuseam_capture_begin(bench_device, bench_stream));
    for (int i = 0; i < KERNELS; i++)
        MUST(CUSEAM_LAUNCH(bench_device, kernel, config, bench_stream, out, position));
    MUST(cuseam_capture_end_update(bench_device, bench_stream, &graph));
    replay_by_cuseam();
}

static CUgraph capture_by_driver(void) {
    void *arguments[] = {&out, &position};
    CUgraph work;
    position++;
    BENCH_CU(raw.cuStreamBeginCapture_(raw.stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (int i = 0; i < KERNELS; i++)
        BENCH_CU(raw.cuLaunchKernel_(raw.kernel, 1 + position % 3, 1, 1, 32, 1, 1, 0, raw.stream, arguments,
                                     NULL));
    BENCH_CU(raw.cuStreamEndCapture_(raw.stream, &work));
    return work;
}

static void update_by_driver(void *user) {
    CUgraphExecUpdateResultInfo result;
    CUgraph work = capture_by_driver();
    BENCH_CU(raw.cuGraphExecUpdate_(raw.graph, work, &result));
    replay_by_driver(user);
    BENCH_CU(raw.cuGraphDestroy_(work));
}

static bool has_stored_the_position(void *user) {
    uint32_t stored = 0;
    (void)user;
    MUST(cuseam_download(bench_device, &stored, out, sizeof stored, bench_stream));
    MUST(cuseam_stream_sync(bench_device, bench_stream));
    return stored == position;
}

static void measure_steps(void) {
    OpaqueCUmodule module;
    size_t count = KERNELS;
    MUST(cuseam_module_load(bench_device, kernel_ptx, sizeof kernel_ptx - 1, &module));
    MUST(cuseam_module_function(bench_device, module, "store_value", &kernel));
    MUST(cuseam_alloc(bench_device, sizeof position, &out));
    memcpy(&raw.kernel, &kernel, sizeof kernel);
    CUgraph first = capture_by_driver();
    BENCH_CU(raw.cuGraphInstantiateWithFlags_(&raw.graph, first, 0));
    BENCH_CU(raw.cuGraphGetNodes_(first, raw.nodes, &count));
    update_by_cuseam(NULL);

    bench_measure(&(bench_case){
        .name = "a step of 200 kernels, 12 of them changed",
        .rounds = 301,
        .contenders = {{"cuseam", set_by_cuseam, NULL, BENCH_NO_GOAL, 0, false},
                       {"a plain replay", replay_by_driver, NULL, BENCH_AT_MOST_TIMES, 1.15, false},
                       {"driver", set_by_driver, NULL, BENCH_NO_GOAL, 0, false}}});
    bench_measure(
        &(bench_case){.name = "the same step captured again and updated",
                      .rounds = 301,
                      .check = has_stored_the_position,
                      .contenders = {{"cuseam", update_by_cuseam, NULL, BENCH_NO_GOAL, 0, false},
                                     {"driver", update_by_driver, NULL, BENCH_AT_MOST_TIMES, 1.05, false}}});
    BENCH_CU(raw.cuGraphExecDestroy_(raw.graph));
    BENCH_CU(raw.cuGraphDestroy_(first));
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
    bench_open(NULL);
#define X(name, version) raw.name##_ = (PFN_##name##_v##version)bench_driver_function(#name, version);
    FUNCTIONS(X)
#undef X
    raw.stream = bench_native_stream(bench_stream);
    MUST(cuseam_context_push(bench_device));
    measure_scratch();
    measure_steps();
    MUST(cuseam_context_pop(bench_device));
    return bench_end();
}
