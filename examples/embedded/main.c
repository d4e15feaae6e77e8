/* Kernels that were compiled with the program and are inside it. Its users need a driver, and no NVRTC. */
#include "example.h"
#include "sums.h"

enum { COUNT = 1000 };

static cuseam_status sum_on(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    (void)instance;
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    OpaqueCUmodule module;
    OpaqueCUfunction sum;
    CUSEAM_TRY(cuseam_module_load(gpu, sums_code, sums_code_size, &module));
    CUSEAM_TRY(cuseam_module_function(gpu, module, "maths::sum", &sum));

    const unsigned count = COUNT;
    int numbers[COUNT], result = 0;
    for (int i = 0; i < COUNT; i++) numbers[i] = i + 1;
    OpaqueCUdeviceptr values, total;
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof numbers, &values));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof result, &total));
    CUSEAM_TRY(cuseam_upload(gpu, values, numbers, sizeof numbers, stream));
    CUSEAM_TRY(cuseam_upload(gpu, total, &result, sizeof result, stream));
    CUSEAM_TRY(CUSEAM_LAUNCH(gpu, sum, cuseam_grid_1d(count, 256), stream, values, count, total));
    CUSEAM_TRY(cuseam_download(gpu, &result, total, sizeof result, stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, stream));

    printf("the sum of 1 to %d is %d, by %zu bytes of embedded code\n", COUNT, result, sums_code_size);
    *wrong = result != COUNT * (COUNT + 1) / 2;
    return CUSEAM_OK;
}

int main(void) {
    return example_run(sum_on);
}
