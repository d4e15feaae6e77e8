#define DECODE_FUNCTION static __device__
#include "kernels.h"

#define KERNEL(name)                                                                                         \
    extern "C" __global__ void decode_##name(operation op) {                                                 \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                                                 \
        if (i < op.outputs) name(op, i);                                                                     \
    }

KERNEL(embed)
KERNEL(project)
KERNEL(score)
KERNEL(mix)
