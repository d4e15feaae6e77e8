/* A C program with no CUDA SDK compiles a C++ template that uses CUB, and finds two of its instances by
   their C++ names. */
#include "example.h"

#include <inttypes.h>

enum { COUNT = 1000003, BLOCK = 256 };
static uint32_t values[COUNT];

static const char text[] =
    "#include <cub/block/block_reduce.cuh>\n"
    "\n"
    "namespace example {\n"
    "struct Sum {\n"
    "    template <class T> __device__ T operator()(T a, T b) const { return a + b; }\n"
    "    template <class T> __device__ static void publish(T *to, T value) { atomicAdd(to, value); }\n"
    "};\n"
    "struct Max {\n"
    "    template <class T> __device__ T operator()(T a, T b) const { return a < b ? b : a; }\n"
    "    template <class T> __device__ static void publish(T *to, T value) { atomicMax(to, value); }\n"
    "};\n"
    "\n"
    "template <class Op, class T>\n"
    "__global__ void reduce(const unsigned *values, int count, T *result) {\n"
    "    using Block = cub::BlockReduce<T, EXAMPLE_BLOCK>;\n"
    "    __shared__ typename Block::TempStorage scratch;\n"
    "    T part = 0;\n"
    "    for (int i = blockIdx.x * EXAMPLE_BLOCK + threadIdx.x; i < count; i += gridDim.x * EXAMPLE_BLOCK)\n"
    "        part = Op()(part, T(values[i]));\n"
    "    part = Block(scratch).Reduce(part, Op());\n"
    "    if (threadIdx.x == 0) Op::publish(result, part);\n"
    "}\n"
    "}\n";

static const char *const kernels[] = {"example::reduce<example::Sum, unsigned long long>",
                                      "example::reduce<example::Max, unsigned long long>"};

static cuseam_status reduce(cuseam_device *gpu, OpaqueCUmodule module, const char *name,
                            OpaqueCUdeviceptr input, uint64_t *result) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const int count = COUNT;
    cuseam_occupancy fit = {.struct_size = sizeof fit};
    OpaqueCUfunction kernel;
    OpaqueCUdeviceptr output;

    CUSEAM_TRY(cuseam_module_function(gpu, module, name, &kernel));
    CUSEAM_TRY(cuseam_function_occupancy(gpu, kernel, BLOCK, 0, &fit));
    const cuseam_launch_config whole_gpu = cuseam_grid_1d((uint64_t)fit.grid_size * BLOCK, BLOCK);
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof *result, &output));
    CUSEAM_TRY(cuseam_fill(gpu, output, 0, 1, sizeof *result, stream));
    CUSEAM_TRY(CUSEAM_LAUNCH(gpu, kernel, whole_gpu, stream, input, count, output));
    CUSEAM_TRY(cuseam_download(gpu, result, output, sizeof *result, stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, stream));
    return cuseam_free(gpu, output);
}

static cuseam_status run(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    (void)instance;
    uint64_t expected[2] = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        values[i] = i * 2654435761U;
        expected[0] += values[i];
        if (values[i] > expected[1]) expected[1] = values[i];
    }

    char block[32];
    (void)snprintf(block, sizeof block, "EXAMPLE_BLOCK=%d", BLOCK);
    const cuseam_source source = {.struct_size = sizeof source,
                                  .name = "reduce.cu",
                                  .text = text,
                                  .defines = (const char *[]){block},
                                  .define_count = 1,
                                  .name_expressions = kernels,
                                  .name_expression_count = 2};
    OpaqueCUmodule module;
    OpaqueCUdeviceptr input;
    CUSEAM_TRY(cuseam_module_compile(gpu, &source, &module));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof values, &input));
    CUSEAM_TRY(cuseam_upload(gpu, input, values, sizeof values, CUSEAM_DEFAULT_STREAM));

    for (int i = 0; i < 2; i++) {
        uint64_t result;
        CUSEAM_TRY(reduce(gpu, module, kernels[i], input, &result));
        printf("%s gave %" PRIu64 ", and the CPU %" PRIu64 "\n", kernels[i], result, expected[i]);
        *wrong += result != expected[i];
    }
    return CUSEAM_OK;
}

int main(void) {
    return example_run(run);
}
