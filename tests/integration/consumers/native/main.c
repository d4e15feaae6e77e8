/* Raw driver calls on cuseam's memory and stream, and cuseam's calls on the driver's, with no CUDA library
   linked. Prints the SDKs of both sides. */
#include <cuseam/native.h>

#include <cudaTypedefs.h>

static cuseam_status fill_natively(cuseam_device *gpu, unsigned char *result, size_t size) {
    PFN_cuMemsetD8Async_v3020 fill;
    PFN_cuStreamCreate_v2000 create_stream;
    PFN_cuStreamDestroy_v4000 destroy_stream;
    CUSEAM_TRY(CUSEAM_DRIVER_FUNCTION(gpu, cuMemsetD8Async, 3020, &fill));
    CUSEAM_TRY(CUSEAM_DRIVER_FUNCTION(gpu, cuStreamCreate, 2000, &create_stream));
    CUSEAM_TRY(CUSEAM_DRIVER_FUNCTION(gpu, cuStreamDestroy, 4000, &destroy_stream));

    OpaqueCUdeviceptr memory;
    CUstream theirs = NULL;
    CUSEAM_TRY(cuseam_alloc(gpu, size, &memory));
    CUSEAM_TRY(cuseam_context_push(gpu));
    CUSEAM_TRY(CUSEAM_NATIVE_STATUS(gpu, create_stream(&theirs, CU_STREAM_NON_BLOCKING)));
    CUSEAM_TRY(CUSEAM_NATIVE_STATUS(gpu, fill(CUSEAM_TO_NATIVE(memory), 42, size, theirs)));

    const OpaqueCUstream stream = CUSEAM_FROM_NATIVE(CUstream, theirs);
    CUSEAM_TRY(cuseam_stream_borrow(gpu, stream));
    CUSEAM_TRY(cuseam_download(gpu, result, memory, size, stream));
    CUSEAM_TRY(cuseam_stream_sync(gpu, stream));
    CUSEAM_TRY(cuseam_stream_destroy(gpu, stream));
    CUSEAM_TRY(CUSEAM_NATIVE_STATUS(gpu, destroy_stream(theirs)));
    return cuseam_context_pop(gpu);
}

int main(void) {
    cuseam_instance *instance;
    cuseam_device *gpu;
    unsigned char result[64] = {0};
    uint32_t plugin, own;
    CUSEAM_ASSERT_OK(cuseam_instance_create(NULL, &instance));
    CUSEAM_ASSERT_OK(cuseam_device_open(instance, "cuda", &gpu));
    CUSEAM_ASSERT_OK(cuseam_native_sdk_versions(gpu, &plugin, &own));
    CUSEAM_ASSERT_OK(fill_natively(gpu, result, sizeof result));
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    printf("consumer SDK %u on plugin SDK %u\n", (unsigned)own, (unsigned)plugin);
    return result[0] == 42 && result[sizeof result - 1] == 42 ? 0 : 1;
}
