/* The native header in C, on the fake driver or a real GPU. */
#include "support.h"

#include <cuseam/native.h>

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#else
typedef enum { NVRTC_SUCCESS } nvrtcResult;
nvrtcResult nvrtcVersion(int *major, int *minor);
#endif

TestSuite(native, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static CUcontext current_context(void) {
    PFN_cuCtxGetCurrent_v4000 get_current;
    CUcontext context;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuCtxGetCurrent, 4000, &get_current));
    OK(CUSEAM_NATIVE_STATUS(device, get_current(&context)));
    return context;
}

static CUcontext primary_context(void) {
    OpaqueCUcontext context;
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, NULL, &context));
    return CUSEAM_TO_NATIVE(context);
}

Test(native, conversions_keep_the_bits_and_evaluate_once) {
    const CUdeviceptr addresses[] = {0xFEDCBA9876543210, 1};
    const OpaqueCUdeviceptr pointers[] = {cuseam_ptr_from_address(addresses[0]), {{0}}};
    int from = 0, to = 0;
    cr_assert_eq(cuseam_ptr_address(CUSEAM_FROM_NATIVE(CUdeviceptr, addresses[from++])), addresses[0]);
    const CUdeviceptr back = CUSEAM_TO_NATIVE(pointers[to++]);
    cr_assert(back == addresses[0] && from == 1 && to == 1);
    cr_assert_eq(CUSEAM_TO_NATIVE(CUSEAM_FROM_NATIVE(CUdevice, CU_DEVICE_INVALID)), CU_DEVICE_INVALID);
    cr_assert_null(CUSEAM_TO_NATIVE(CUSEAM_DEFAULT_STREAM));
}

Test(native, the_driver_works_on_cuseams_memory_and_stream) {
    PFN_cuMemsetD32Async_v3020 set;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr memory;
    uint32_t words[4] = {0};
    cuseam_status status;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemsetD32Async, 3020, &set));
    OK(cuseam_stream_create(device, NULL, &stream));
    OK(cuseam_alloc(device, sizeof words, &memory));
    CUSEAM_CONTEXT_SCOPE(device, status) {
        status = CUSEAM_NATIVE_STATUS(device, set(CUSEAM_TO_NATIVE(memory), 42, 4, CUSEAM_TO_NATIVE(stream)));
    }
    OK(status);
    OK(cuseam_download(device, words, memory, sizeof words, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert(words[0] == 42 && words[3] == 42);
}

/* cuda.h renames cuMemAlloc, cuMemFree and cuStreamDestroy with macros, which must not reach the lookup. */
Test(native, cuseam_works_on_the_drivers_memory_and_stream) {
    PFN_cuMemAlloc_v3020 allocate;
    PFN_cuMemFree_v3020 release;
    PFN_cuStreamCreate_v2000 create;
    PFN_cuStreamDestroy_v4000 destroy;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemAlloc, 3020, &allocate));
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemFree, 3020, &release));
    OK(CUSEAM_DRIVER_FUNCTION(device, cuStreamCreate, 2000, &create));
    OK(CUSEAM_DRIVER_FUNCTION(device, cuStreamDestroy, 4000, &destroy));

    uint32_t word = 0;
    cuseam_status status;
    CUSEAM_CONTEXT_SCOPE(device, status) {
        CUdeviceptr address;
        CUstream theirs;
        OK(CUSEAM_NATIVE_STATUS(device, allocate(&address, sizeof word)));
        OK(CUSEAM_NATIVE_STATUS(device, create(&theirs, CU_STREAM_NON_BLOCKING)));
        const OpaqueCUstream stream = CUSEAM_FROM_NATIVE(CUstream, theirs);
        const OpaqueCUdeviceptr memory = CUSEAM_FROM_NATIVE(CUdeviceptr, address);
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(device, stream));
        OK(cuseam_stream_borrow(device, stream));
        OK(cuseam_fill(device, memory, 7, sizeof word, sizeof word, stream));
        OK(cuseam_download(device, &word, memory, sizeof word, stream));
        OK(cuseam_stream_sync(device, stream));
        OK(cuseam_stream_destroy(device, stream));
        OK(CUSEAM_NATIVE_STATUS(device, destroy(theirs)));
        OK(CUSEAM_NATIVE_STATUS(device, release(address)));
    }
    OK(status);
    cr_assert_eq(word, 7);
}

Test(native, scopes_nest_and_restore_the_threads_context) {
    cuseam_status status;
    int runs = 0;
    cr_assert_null(current_context());
    CUSEAM_CONTEXT_SCOPE(device, status) {
        CUSEAM_CONTEXT_SCOPE(device, status) {
            runs++;
        }
        cr_assert_eq(current_context(), primary_context());
    }
    cr_assert(status == CUSEAM_OK && runs == 1 && current_context() == NULL);
}

static cuseam_status return_from_a_scope(void) {
    cuseam_status status;
    CUSEAM_CONTEXT_SCOPE(device, status) {
        CUSEAM_TRY(cuseam_set_last_error(CUSEAM_ERROR_LIMIT, "the block's own failure"));
    }
    return status;
}

Test(native, a_scope_restores_however_it_is_left) {
    cuseam_status status;
    CUSEAM_CONTEXT_SCOPE(device, status) {
        status = CUSEAM_ERROR_LIMIT;
        break;
    }
    cr_assert(status == CUSEAM_ERROR_LIMIT && current_context() == NULL);
    FAILS(CUSEAM_ERROR_LIMIT, "the block's own failure", return_from_a_scope());
    cr_assert_null(current_context());
}

Test(native, a_failed_call_gives_a_status_and_is_quoted) {
    PFN_cuMemAlloc_v3020 allocate;
    CUdeviceptr address;
    cuseam_status status;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemAlloc, 3020, &allocate));
    CUSEAM_CONTEXT_SCOPE(device, status) {
        status = CUSEAM_NATIVE_STATUS(device, allocate(&address, (size_t)1 << 46));
    }
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "allocate(&address, (size_t)1 << 46)", status);
    OK(cuseam_device_sync(device));
}

Test(native, a_fatal_result_loses_the_device_and_the_scope_still_restores) {
    PFN_cuCtxGetCurrent_v4000 get_current;
    CUcontext context;
    cuseam_status status;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuCtxGetCurrent, 4000, &get_current));
    CUSEAM_CONTEXT_SCOPE(device, status) {
        status = CUSEAM_NATIVE_STATUS(device, CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "ILLEGAL_ADDRESS", status);
    cr_assert(get_current(&context) == CUDA_SUCCESS && context == NULL);
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "ILLEGAL_ADDRESS", cuseam_device_sync(device));
}

typedef CUresult (*PFN_cuNoSuchCall_v2000)(void);
typedef CUresult (*PFN_cuInit_v99000)(unsigned);

Test(native, a_function_that_the_driver_lacks_is_not_found) {
    PFN_cuNoSuchCall_v2000 absent;
    PFN_cuInit_v99000 too_new;
    memset(&absent, 0xFF, sizeof absent);
    FAILS(CUSEAM_ERROR_NOT_FOUND, "cuNoSuchCall",
          CUSEAM_DRIVER_FUNCTION(device, cuNoSuchCall, 2000, &absent));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "cuInit", CUSEAM_DRIVER_FUNCTION(device, cuInit, 99000, &too_new));
    cr_assert(!absent && !too_new);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "",
          CUSEAM_DRIVER_FUNCTION(device, cuInit, 2000, (PFN_cuInit_v2000 *)NULL));
}

/* cuda.h redefines both names that these are given. */
#define FIND_TYPE(type, out) CUSEAM_DRIVER_FUNCTION_BY_TYPE(device, type, out)
#define FIND(name, version, out) FIND_TYPE(PFN_##name##_v##version, out)

Test(native, a_users_macro_finds_a_function_by_its_type) {
    typedef PFN_cuMemAlloc_v3020 alias;
    PFN_cuMemAlloc_v3020 allocate, expected;
    PFN_cuMemsetD32Async_v3020 set;
    PFN_cuMemcpy_v7000_ptds per_thread;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemAlloc, 3020, &expected));
    OK(FIND(cuMemAlloc, 3020, &allocate));
    OK(FIND(cuMemsetD32Async, 3020, &set));
    cr_assert(allocate == expected && set);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not as alias", FIND_TYPE(alias, &allocate));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "v7000_ptds", FIND_TYPE(PFN_cuMemcpy_v7000_ptds, &per_thread));
    cr_assert(!allocate && !per_thread);
}

Test(native, finds_a_function_of_nvrtc) {
    nvrtcResult (*version)(int *, int *);
    int major = 0, minor = 0;
    const cuseam_status status = CUSEAM_NVRTC_FUNCTION(device, nvrtcVersion, 12000, &version);
    if (status == CUSEAM_ERROR_NO_COMPILER) cr_skip_test("%s", cuseam_last_error());
    OK(status);
    cr_assert(version(&major, &minor) == NVRTC_SUCCESS && major >= 12);
    FAILS(CUSEAM_ERROR_NOT_FOUND, "nvrtcVersion",
          CUSEAM_NVRTC_FUNCTION(device, nvrtcVersion, 99000, &version));
}

Test(native, gives_both_sdk_versions) {
    uint32_t plugin = 0, own = 0;
    OK(cuseam_native_sdk_versions(device, &plugin, &own));
    cr_assert(own == CUDA_VERSION && plugin == CUDA_VERSION, "one build makes both, but got %u and %u", own,
              plugin);
    OK(cuseam_native_sdk_versions(device, NULL, NULL));
}

Test(native, refuses_another_vendors_device) {
    cuseam_device *host;
    PFN_cuInit_v2000 init;
    cuseam_status status;
    OK(cuseam_native_check(device));
    OK(cuseam_device_open(instance, "host", &host));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "host", cuseam_native_check(host));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "host", cuseam_native_sdk_versions(host, NULL, NULL));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "host", CUSEAM_DRIVER_FUNCTION(host, cuInit, 2000, &init));
    CUSEAM_CONTEXT_SCOPE(host, status) {
        cr_assert_fail("the block ran");
    }
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "host", status);
}
