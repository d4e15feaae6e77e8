/* The names and texts of results, as the real driver words them. */
#include "driver.h"

#define ERROR_ROW(name, text)                                                                                \
    { CUDA_ERROR_##name, "CUDA_ERROR_" #name, text }

static const struct error {
    CUresult code;
    const char *name, *text;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR_ROW(INVALID_VALUE, "invalid argument"),
    ERROR_ROW(OUT_OF_MEMORY, "out of memory"),
    ERROR_ROW(NOT_INITIALIZED, "initialization error"),
    ERROR_ROW(DEINITIALIZED, "driver shutting down"),
    ERROR_ROW(STUB_LIBRARY, "CUDA driver is a stub library"),
    ERROR_ROW(DEVICE_UNAVAILABLE, "CUDA-capable device(s) is/are busy or unavailable"),
    ERROR_ROW(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR_ROW(INVALID_DEVICE, "invalid device ordinal"),
    ERROR_ROW(INVALID_IMAGE, "device kernel image is invalid"),
    ERROR_ROW(INVALID_CONTEXT, "invalid device context"),
    ERROR_ROW(ALREADY_MAPPED, "resource already mapped"),
    ERROR_ROW(NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR_ROW(NOT_MAPPED, "resource not mapped"),
    ERROR_ROW(NOT_MAPPED_AS_ARRAY, "resource not mapped as array"),
    ERROR_ROW(NOT_MAPPED_AS_POINTER, "resource not mapped as pointer"),
    ERROR_ROW(ECC_UNCORRECTABLE, "uncorrectable ECC error encountered"),
    ERROR_ROW(UNSUPPORTED_LIMIT, "limit is not supported on this architecture"),
    ERROR_ROW(PEER_ACCESS_UNSUPPORTED, "peer access is not supported between these two devices"),
    ERROR_ROW(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR_ROW(INVALID_GRAPHICS_CONTEXT, "invalid OpenGL or DirectX context"),
    ERROR_ROW(UNSUPPORTED_PTX_VERSION, "the provided PTX was compiled with an unsupported toolchain."),
    ERROR_ROW(OPERATING_SYSTEM, "OS call failed or operation not supported on this OS"),
    ERROR_ROW(INVALID_HANDLE, "invalid resource handle"),
    ERROR_ROW(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR_ROW(NOT_FOUND, "named symbol not found"),
    ERROR_ROW(NOT_READY, "device not ready"),
    ERROR_ROW(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR_ROW(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR_ROW(LAUNCH_TIMEOUT, "the launch timed out and was terminated"),
    ERROR_ROW(PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
    ERROR_ROW(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR_ROW(ASSERT, "device-side assert triggered"),
    ERROR_ROW(HOST_MEMORY_ALREADY_REGISTERED, "part or all of the requested memory range is already mapped"),
    ERROR_ROW(HOST_MEMORY_NOT_REGISTERED, "pointer does not correspond to a registered memory region"),
    ERROR_ROW(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR_ROW(COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    ERROR_ROW(NOT_PERMITTED, "operation not permitted"),
    ERROR_ROW(NOT_SUPPORTED, "operation not supported"),
    ERROR_ROW(SYSTEM_NOT_READY, "system not yet initialized"),
    ERROR_ROW(SYSTEM_DRIVER_MISMATCH, "system has unsupported display driver / cuda driver combination"),
    ERROR_ROW(COMPAT_NOT_SUPPORTED_ON_DEVICE, "forward compatibility was attempted on non supported HW"),
    ERROR_ROW(MPS_CLIENT_TERMINATED, "the MPS client has been terminated by the server"),
    ERROR_ROW(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR_ROW(STREAM_CAPTURE_INVALIDATED, "operation failed due to a previous error during capture"),
    ERROR_ROW(STREAM_CAPTURE_MERGE, "operation would result in a merge of separate capture sequences"),
    ERROR_ROW(STREAM_CAPTURE_UNMATCHED, "capture was not ended in the same stream as it began"),
    ERROR_ROW(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    ERROR_ROW(STREAM_CAPTURE_ISOLATION, "dependency created on uncaptured work in another stream"),
    ERROR_ROW(STREAM_CAPTURE_IMPLICIT,
              "operation would make the legacy stream depend on a capturing blocking stream"),
    ERROR_ROW(CAPTURED_EVENT, "operation not permitted on an event last recorded in a capturing stream"),
    ERROR_ROW(STREAM_CAPTURE_WRONG_THREAD, "attempt to terminate a capture sequence from another thread"),
    ERROR_ROW(GRAPH_EXEC_UPDATE_FAILURE, "the graph update was not performed"),
    ERROR_ROW(INVALID_CLUSTER_SIZE, "a kernel launch error has occurred due to cluster misconfiguration"),
    ERROR_ROW(UNKNOWN, "unknown error"),
};

static const struct error *find(CUresult code) {
    for (size_t i = 0; i < SEAM_LENGTH(errors); i++)
        if (errors[i].code == code) return &errors[i];
    return NULL;
}

CUresult cu_error_name(CUresult code, const char **name) {
    const struct error *error = find(code);
    *name = error ? error->name : NULL;
    return error ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_error_text(CUresult code, const char **text) {
    const struct error *error = find(code);
    *text = error ? error->text : NULL;
    return error ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
