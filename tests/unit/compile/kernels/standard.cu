// Every standard header, used. With CUDA_STD_FIRST or CUDA_STD_LAST, beside cuda/std's own definitions.
#ifdef CUDA_STD_FIRST
#include "cuda_std.cuh"
#endif
#include <assert.h>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <float.h>
#include <initializer_list>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#ifdef CUDA_STD_LAST
#include "cuda_std.cuh"
#else
#ifndef CUDA_STD_FIRST
#if __CUDACC_VER_MAJOR__ > 12
static_assert(INFINITY > FLT_MAX, "");
#endif
static_assert(offsetof(int2, y) == 4, "");
#if UINT64_C(1) << 40 != 0x10000000000 || SIZE_MAX != UINT64_MAX
#error the limits must work in the preprocessor
#endif
#endif
#endif

static_assert(sizeof(std::int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(std::uint_least32_t) == 4, "");
static_assert(sizeof(int64_t) == 8 && sizeof(uintptr_t) == sizeof(void *) && sizeof(std::size_t) == 8, "");
static_assert(INT8_MIN == -128 && UINT16_MAX == 65535 && INT32_MIN == -2147483647 - 1, "");
static_assert(INT64_MAX == 9223372036854775807 && UINT64_MAX == ~0ULL && ULONG_MAX == ~0UL, "");
static_assert(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == 0x1p-23f, "");
static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52, "");

// Sets one bit of *failures for each check that fails.
extern "C" __global__ void standard(uint32_t *failures, float four) {
    assert(failures != NULL);
    uint32_t bits;
    std::memcpy(&bits, &four, sizeof bits);
    const bool checks[] = {bits == UINT32_C(0x40800000),
                           std::sqrt(four) == 2 && std::sqrt(9) == 3 && sizeof std::sqrt(four) == 4,
                           std::pow(four, 0.5) == 2 && std::fmax(four, 5) == 5 && std::abs(-four) == 4,
                           std::isinf(INFINITY) && isnan(NAN) && four < HUGE_VAL,
                           fabs(cos(M_PI) + 1) < 1e-15};
    *failures = 0;
    for (int i : {0, 1, 2, 3, 4}) *failures |= !checks[i] << i;
    if (*failures) std::printf("failed: %" PRIx32 "\n", *failures);
}
