/* cuBLAS multiplies two matrices in cuseam's memory, on cuseam's stream. It is found at run time, not linked.
 */
#include "example.h"

#include <cublas_v2.h>
#include <cuseam/native.h>

enum { N = 256 };
static float a[N * N], b[N * N], product[N * N]; /* by columns, as cuBLAS has them */

static struct {
    __typeof__(cublasCreate) *create;
    __typeof__(cublasSetStream) *set_stream;
    __typeof__(cublasSgemm) *sgemm;
    __typeof__(cublasDestroy) *destroy;
    __typeof__(cublasGetStatusString) *status_string;
} cublas;

static cuseam_status find_cublas(cuseam_device *gpu) {
#define FIND(name, member) CUSEAM_LIBRARY_FUNCTION(gpu, "cublas", CUBLAS_VER_MAJOR, name, &cublas.member)
    CUSEAM_TRY(example_needs(FIND(cublasCreate, create)));
    CUSEAM_TRY(FIND(cublasSetStream, set_stream));
    CUSEAM_TRY(FIND(cublasSgemm, sgemm));
    CUSEAM_TRY(FIND(cublasDestroy, destroy));
    return FIND(cublasGetStatusString, status_string);
}

static cuseam_status from_cublas(cublasStatus_t result) {
    if (result == CUBLAS_STATUS_SUCCESS) return CUSEAM_OK;
    return cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, cublas.status_string(result));
}

static float *floats(OpaqueCUdeviceptr memory) {
    return (float *)(uintptr_t)CUSEAM_TO_NATIVE(memory); /* NOLINT(performance-no-int-to-ptr) */
}

/* cuBLAS works on the GPU whose context is current. */
static cuseam_status multiply(OpaqueCUdeviceptr left, OpaqueCUdeviceptr right, OpaqueCUdeviceptr result,
                              OpaqueCUstream stream) {
    const float one = 1, zero = 0;
    cublasHandle_t handle;
    CUSEAM_TRY(from_cublas(cublas.create(&handle)));
    cublasStatus_t outcome = cublas.set_stream(handle, CUSEAM_TO_NATIVE(stream));
    if (outcome == CUBLAS_STATUS_SUCCESS)
        outcome = cublas.sgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, floats(left), N,
                               floats(right), N, &zero, floats(result), N);
    const cublasStatus_t destroyed = cublas.destroy(handle);
    return from_cublas(outcome == CUBLAS_STATUS_SUCCESS ? destroyed : outcome);
}

static cuseam_status run(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    (void)instance;
    CUSEAM_TRY(find_cublas(gpu));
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
