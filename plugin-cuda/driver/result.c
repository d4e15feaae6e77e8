/* The driver's results as statuses and messages. */
#include "driver/driver.h"

typedef struct meaning {
    int result;
    cuseam_status status;
    const char *advice;
} meaning;

#define NO_GPU                                                                                               \
    "the driver sees no device; check " VENDOR_VISIBLE_VARIABLE                                              \
    ", the kernel module, and a container's access to the GPU"
#define KERNEL_FAULT "a kernel faulted; compute-sanitizer finds the line"

static const meaning meanings[] = {
    {CUDA_ERROR_INVALID_VALUE, CUSEAM_ERROR_INVALID_ARGUMENT, NULL},
    {CUDA_ERROR_OUT_OF_MEMORY, CUSEAM_ERROR_OUT_OF_MEMORY, NULL},
    {CUDA_ERROR_NOT_INITIALIZED, CUSEAM_ERROR_FORKED,
     "the driver was started before this process forked, and cannot be used in the child; fork first, or "
     "exec"},
    {CUDA_ERROR_DEINITIALIZED, CUSEAM_ERROR_DEVICE_LOST,
     "the driver has shut down, as it does when the process exits"},
    {CUDA_ERROR_DEVICE_UNAVAILABLE, CUSEAM_ERROR_NO_DEVICE,
     "the GPU is in exclusive use or prohibited; check its compute mode"},
    {CUDA_ERROR_NO_DEVICE, CUSEAM_ERROR_NO_DEVICE, NO_GPU},
    {CUDA_ERROR_INVALID_DEVICE, CUSEAM_ERROR_NO_DEVICE, NO_GPU},
    {CUDA_ERROR_INVALID_IMAGE, CUSEAM_ERROR_INVALID_CODE, NULL},
    {CUDA_ERROR_INVALID_SOURCE, CUSEAM_ERROR_INVALID_CODE, NULL},
    {CUDA_ERROR_INVALID_PTX, CUSEAM_ERROR_INVALID_CODE, NULL},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, CUSEAM_ERROR_INVALID_CODE, "compile the code for this GPU's architecture"},
    {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUSEAM_ERROR_INVALID_CODE,
     "the PTX is newer than the driver; compile to a cubin, or update the driver"},
    {CUDA_ERROR_JIT_COMPILER_NOT_FOUND, CUSEAM_ERROR_UNSUPPORTED,
     "the driver lacks its PTX compiler; use a cubin"},
    {CUDA_ERROR_OPERATING_SYSTEM, CUSEAM_ERROR_SYSTEM, NULL},
    {CUDA_ERROR_INVALID_HANDLE, CUSEAM_ERROR_INVALID_HANDLE, "did its owner destroy a borrowed handle?"},
    {CUDA_ERROR_NOT_FOUND, CUSEAM_ERROR_NOT_FOUND, NULL},
    {CUDA_ERROR_NOT_SUPPORTED, CUSEAM_ERROR_UNSUPPORTED, NULL},
    {CUDA_ERROR_NOT_PERMITTED, CUSEAM_ERROR_UNSUPPORTED, NULL},
    {CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, CUSEAM_ERROR_INVALID_ARGUMENT,
     "the memory is already registered"},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, CUSEAM_ERROR_INVALID_ARGUMENT, "use smaller blocks"},
    {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, CUSEAM_ERROR_INVALID_ARGUMENT,
     "cuseam_function_occupancy gives the largest cooperative grid"},
    {CUDA_ERROR_INVALID_CLUSTER_SIZE, CUSEAM_ERROR_INVALID_ARGUMENT,
     "8 blocks are the most that every GPU takes"},

    {CUDA_ERROR_ILLEGAL_STATE, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_MERGE, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_UNJOINED, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_ISOLATION, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, CUSEAM_ERROR_INVALID_STATE, NULL},
    {CUDA_ERROR_CAPTURED_EVENT, CUSEAM_ERROR_INVALID_STATE, NULL},

    /* After each of these, every call in the context fails. */
    {CUDA_ERROR_ILLEGAL_ADDRESS, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_ASSERT, CUSEAM_ERROR_DEVICE_LOST, "an assert failed in a kernel"},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_MISALIGNED_ADDRESS, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_INVALID_PC, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {CUDA_ERROR_LAUNCH_FAILED, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {NEWER_ERROR_TENSOR_MEMORY_LEAK, CUSEAM_ERROR_DEVICE_LOST, KERNEL_FAULT},
    {NEWER_ERROR_CONTAINED, CUSEAM_ERROR_DEVICE_LOST, NULL},
    {CUDA_ERROR_LAUNCH_TIMEOUT, CUSEAM_ERROR_DEVICE_LOST,
     "a kernel ran past the display's watchdog; shorten it"},
    {CUDA_ERROR_ECC_UNCORRECTABLE, CUSEAM_ERROR_DEVICE_LOST, "the GPU's memory is failing"},
    {CUDA_ERROR_NVLINK_UNCORRECTABLE, CUSEAM_ERROR_DEVICE_LOST, NULL},
    {CUDA_ERROR_MPS_CLIENT_TERMINATED, CUSEAM_ERROR_DEVICE_LOST, "the MPS server has ended this client"},
    {CUDA_ERROR_EXTERNAL_DEVICE, CUSEAM_ERROR_DEVICE_LOST, NULL},
    {CUDA_ERROR_CONTEXT_IS_DESTROYED, CUSEAM_ERROR_DEVICE_LOST, "another library reset the device"},
};

static cuseam_status mismatch(const driver *cu, CUresult result, const char *call) {
    return SEAM_FAIL(
        CUSEAM_ERROR_DRIVER_MISMATCH,
        "%s: error %d: %s does not match the kernel's driver%s. The likely cause is a container's "
        "compatibility library (cuda-compat): take it off the library path. After a driver update, reboot",
        call, (int)result, cu->path,
        result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ? "" : ", and this GPU has no forward compatibility");
}

cuseam_status driver_failed(const driver *cu, CUresult result, const char *call) {
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER_STUB,
                         "%s is the toolkit's link-time stub, not a driver; install the " VENDOR_DRIVER_TITLE
                         " or set " VENDOR_DRIVER_VARIABLE,
                         cu->path);
    if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH || result == CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)
        return mismatch(cu, result, call);

    meaning found = {.status = CUSEAM_ERROR_DRIVER};
    for (size_t i = 0; i < SEAM_LENGTH(meanings); i++)
        if (meanings[i].result == (int)result) found = meanings[i];
    /* HIP says this of a stream that is not a live one, and the device is unharmed. */
    if (VENDOR == CUSEAM_VENDOR_HIP && result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        found = (meaning){0, CUSEAM_ERROR_INVALID_HANDLE, "did its owner destroy a borrowed stream?"};

    const char *name = NULL, *text = NULL;
    if (!cu->error_name || cu->error_name(result, &name) != CUDA_SUCCESS || !name) name = "error";
    if (!cu->error_text || cu->error_text(result, &text) != CUDA_SUCCESS) text = NULL;
    return SEAM_FAIL(found.status, "%s: %s (%d)%s%s%s%s", call, name, (int)result, text ? ", " : "",
                     text ? text : "", found.advice ? "; " : "", found.advice ? found.advice : "");
}
