/* A C file with no CUDA header gives cuseam's handles to a file that nvcc built. */
#include "example.h"
#include "saxpy.h"

enum { COUNT = 100000 };
static float values[COUNT];

static cuseam_status run(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    (void)instance;
    for (int i = 0; i < COUNT; i++) values[i] = (float)i;

    OpaqueCUstream stream;
    OpaqueCUdeviceptr x, y;
    CUSEAM_TRY(cuseam_stream_create(gpu, NULL, &stream));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof values, &x));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof values, &y));
    CUSEAM_TRY(cuseam_upload(gpu, x, values, sizeof values, stream));
    CUSEAM_TRY(cuseam_copy(gpu, y, x, sizeof values, stream));
    CUSEAM_TRY(saxpy(gpu, 2, x, y, COUNT, stream));
    CUSEAM_TRY(cuseam_download(gpu, values, y, sizeof values, stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, stream));

    for (int i = 0; i < COUNT; i++) *wrong += values[i] != 3 * (float)i;
    printf("saxpy: %d wrong of %d\n", *wrong, COUNT);
    return CUSEAM_OK;
}

int main(void) {
    return example_run(run);
}
