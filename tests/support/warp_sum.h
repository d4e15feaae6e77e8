/* One reduction for every vendor, and a check of it on any device. */
#ifndef TEST_WARP_SUM_H
#define TEST_WARP_SUM_H

#include "support.h"

static const cuseam_source warp_sum_source = {
    .struct_size = sizeof(cuseam_source),
    .name = "warp_sum.cu",
    .text = "#include <cuseam/warp.h>\n"
            "extern \"C\" __global__ void warp_sum(const unsigned *values, unsigned count,\n"
            "                                    unsigned long long *total) {\n"
            "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    unsigned long long sum = i < count ? values[i] : 0;\n"
            "    for (int mask = cuseam::warp_size / 2; mask > 0; mask /= 2)\n"
            "        sum += cuseam::shuffle_xor(sum, mask);\n"
            "    sum = cuseam::shuffle(threadIdx.x % cuseam::warp_size == 5 ? sum : 0, 5);\n"
            "    if (threadIdx.x % cuseam::warp_size == 0) atomicAdd(total, sum);\n"
            "}\n"};

static inline void check_warp_sum(cuseam_device *on) {
    const uint32_t count = 100003;
    const cuseam_launch_config shape = cuseam_grid_1d(count, 256);
    OpaqueCUmodule module;
    OpaqueCUfunction kernel;
    OpaqueCUdeviceptr values, total;
    void *host_values, *host_total;
    uint64_t expected = 0;
    OK(cuseam_module_compile(on, &warp_sum_source, &module));
    OK(cuseam_module_function(on, module, "warp_sum", &kernel));
    OK(cuseam_alloc_pinned(on, count * sizeof(uint32_t), &values, &host_values));
    OK(cuseam_alloc_pinned(on, sizeof expected, &total, &host_total));
    for (uint32_t i = 0; i < count; i++) expected += ((uint32_t *)host_values)[i] = i * 2654435761U;
    *(uint64_t *)host_total = 0;
    OK(CUSEAM_LAUNCH(on, kernel, shape, CUSEAM_DEFAULT_STREAM, values, count, total));
    OK(cuseam_device_sync(on));
    cr_assert_eq(*(uint64_t *)host_total, expected);
}

#endif
