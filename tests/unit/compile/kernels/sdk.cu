// The SDK's headers that kernels use most.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <math_constants.h>
#include <mma.h>
#include <stdint.h>

namespace cg = cooperative_groups;

// One warp: gives the sum of the lanes' numbers, and an element of the product of two 16 x 16 matrices.
extern "C" __global__ void sdk(float *out) {
    using namespace nvcuda::wmma;
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const float lane = __bfloat162float(__float2bfloat16((float)warp.thread_rank()));
    out[0] = cg::reduce(warp, lane, cg::plus<float>());

    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> product;
    fill_fragment(a, __float2half(2));
    fill_fragment(b, __float2half(3));
    fill_fragment(product, 0);
    mma_sync(product, a, b, product);
    out[1] = product.x[0];
}
