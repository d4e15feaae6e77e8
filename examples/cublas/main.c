/* cuBLAS multiplies two matrices in cuseam's memory, on cuseam's stream. */
#include "example.h"

#include <cublas_v2.h>
#include <cuseam/native.h>

enum { N = 256 };
static float a[N * N], b[N * N], product[N * N]; /* by columns, as cuBLAS has them */

static cuseam_status from_cublas(cublasStatus_t result) {
    if (result == CUBLAS_STATUS_SUCCESS) return CUSEAM_OK;
    return cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, cublasGetStatusString(result));
}

static float *floats(OpaqueCUdeviceptr memory) {
    return (float *)(uintptr_t)CUSEAM_TO_NATIVE(memory); /* NOLINT(performance-no-int-to-ptr) */
}

/* cuBLAS works on the GPU whose context is current. */
static cuseam_status multiply(OpaqueCUdeviceptr left, OpaqueCUdeviceptr right, OpaqueCUdeviceptr result,
                              OpaqueCUstream stream) {
    const float one = 1, zero = 0;
    cublasHandle_t cublas;
    CUSEAM_TRY(from_cublas(cublasCreate(&cublas)));
    cublasStatus_t outcome = cublasSetStream(cublas, CUSEAM_TO_NATIVE(stream));
    if (outcome == CUBLAS_STATUS_SUCCESS)
        outcome = cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, floats(left), N, floats(right),
                              N, &zero, floats(result), N);
    const cublasStatus_t destroyed = cublasDestroy(cublas);
    return from_cublas(outcome == CUBLAS_STATUS_SUCCESS ? destroyed : outcome);
}

static cuseam_status run(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    (void)instance;
    for (int i = 0; i < N * N; i++) { /* small integers, so that every sum is exact */
        a[i] = (float)(i % 7 - 2);
        b[i] = (float)(i % 11 - 4);
    }

    OpaqueCUstream stream;
    OpaqueCUdeviceptr left, right, result;
    CUSEAM_TRY(cuseam_stream_create(gpu, NULL, &stream));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof a, &left));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof b, &right));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof product, &result));
    CUSEAM_TRY(cuseam_upload(gpu, left, a, sizeof a, stream));
    CUSEAM_TRY(cuseam_upload(gpu, right, b, sizeof b, stream));
    cuseam_status status;
    CUSEAM_CONTEXT_SCOPE(gpu, status) {
        status = multiply(left, right, result, stream);
    }
    CUSEAM_TRY(status);
    CUSEAM_TRY(cuseam_download(gpu, product, result, sizeof product, stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, stream));

    for (int i = 0; i < N * N; i++) {
        float sum = 0;
        for (int k = 0; k < N; k++) sum += a[k * N + i % N] * b[i / N * N + k];
        *wrong += product[i] != sum;
    }
    printf("cublasSgemm: %d wrong of %d\n", *wrong, N * N);
    return CUSEAM_OK;
}

int main(void) {
    return example_run(run);
}
