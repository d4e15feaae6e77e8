/* Prints what the embedded kernels were compiled with, and why a wrong launch is refused. */
#include "sums.h"

#include <cuseam/cuseam.h>

static void read_global(cuseam_device *gpu, OpaqueCUmodule module, const char *name, void *bytes) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    OpaqueCUdeviceptr global;
    uint64_t size;
    CUSEAM_ASSERT_OK(cuseam_module_global(gpu, module, name, &global, &size));
    CUSEAM_ASSERT_OK(cuseam_download(gpu, bytes, global, size, stream));
    CUSEAM_ASSERT_OK(cuseam_stream_sync(gpu, stream));
}

int main(void) {
    const cuseam_instance_options options = {.struct_size = sizeof options, .max_driver_version = 12000};
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    cuseam_instance *instance;
    cuseam_device *gpu;
    OpaqueCUmodule module;
    OpaqueCUfunction sum;
    OpaqueCUdeviceptr total;
    char text[256];
    int value;
    CUSEAM_ASSERT_OK(cuseam_instance_create(&options, &instance));
    CUSEAM_ASSERT_OK(cuseam_device_open(instance, "cuda", &gpu));
    CUSEAM_ASSERT_OK(cuseam_module_load(gpu, sums_code, sums_code_size, &module));
    read_global(gpu, module, "text", text);
    read_global(gpu, module, "value", &value);
    printf("text: %s\nvalue: %d\n", text, value);

    CUSEAM_ASSERT_OK(cuseam_module_function(gpu, module, "maths::sum", &sum));
    CUSEAM_ASSERT_OK(cuseam_alloc(gpu, sizeof value, &total));
    if (CUSEAM_LAUNCH(gpu, sum, cuseam_grid_1d(1, 1), stream, total, value) != CUSEAM_OK)
        printf("refused: %s\n", cuseam_last_error());
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    return 0;
}
