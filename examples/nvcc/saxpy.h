/* The CUDA file's interface, which names nothing of CUDA's. */
#ifndef SAXPY_H
#define SAXPY_H

#include <cuseam/cuseam.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Queues y = a * x + y. */
cuseam_status saxpy(cuseam_device *gpu, float a, OpaqueCUdeviceptr x, OpaqueCUdeviceptr y, int count,
                    OpaqueCUstream stream);

#ifdef __cplusplus
}
#endif
#endif
