// Ordinary CUDA C++, built with nvcc. Only the last function knows of cuseam.
#include "saxpy.h"

#include <cuseam/native.h>

static __global__ void saxpy_kernel(float a, const float *x, float *y, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] += a * x[i];
}

static cudaError_t launch_saxpy(float a, const float *x, float *y, int count, cudaStream_t stream) {
    saxpy_kernel<<<(count + 255) / 256, 256, 0, stream>>>(a, x, y, count);
    return cudaGetLastError();
}

cuseam_status saxpy(cuseam_device *gpu, float a, OpaqueCUdeviceptr x, OpaqueCUdeviceptr y, int count,
                    OpaqueCUstream stream) {
    // The CUDA runtime works in the current context, so this stands in for cudaSetDevice.
    const cuseam::context_scope scope(gpu);
    CUSEAM_TRY(scope.status());
    const cudaError_t error =
        launch_saxpy(a, reinterpret_cast<const float *>(CUSEAM_TO_NATIVE(x)),
                     reinterpret_cast<float *>(CUSEAM_TO_NATIVE(y)), count, cuseam::handle(stream));
    if (error == cudaSuccess) return CUSEAM_OK;
    return cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, cudaGetErrorString(error));
}
