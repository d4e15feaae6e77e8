// CUB's block primitives, after the standard headers.
#include <math.h>
#include <stdint.h>

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

// One block of 128: sorts the values, turns them into running sums, and appends the sum of those.
extern "C" __global__ void blocks(int32_t *values) {
    using Sort = cub::BlockRadixSort<int32_t, 128, 1>;
    using Scan = cub::BlockScan<int32_t, 128>;
    using Reduce = cub::BlockReduce<int32_t, 128>;
    __shared__ Sort::TempStorage sort;
    __shared__ Scan::TempStorage scan;
    __shared__ Reduce::TempStorage reduce;
    int32_t mine[1];
    cub::LoadDirectBlocked(threadIdx.x, values, mine);
    Sort(sort).Sort(mine);
    Scan(scan).InclusiveSum(mine, mine);
    cub::StoreDirectBlocked(threadIdx.x, values, mine);
    const int32_t sum = Reduce(reduce).Sum(mine);
    if (threadIdx.x == 0) values[128] = sum;
}
