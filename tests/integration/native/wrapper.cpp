// The native header's C++ part, on the fake driver or a real GPU.
#include <criterion/criterion.h>
#include <cuseam/native.h>

extern "C" {
#include "support.h"
}

#include <stdexcept>

using pointer = cuseam::handle<OpaqueCUdeviceptr>;
using stream = cuseam::handle<OpaqueCUstream>;

static_assert(sizeof(pointer) == sizeof(CUdeviceptr) && std::is_trivially_copyable_v<pointer>);
static_assert(std::is_standard_layout_v<pointer>);
static_assert(std::is_convertible_v<CUstream, stream> && std::is_convertible_v<stream, CUstream>);
static_assert(!std::is_convertible_v<stream, CUevent> && !std::is_convertible_v<stream, OpaqueCUevent>);
static_assert(!std::is_convertible_v<pointer, cuseam::handle<OpaqueCUtexObject>>);

TestSuite(wrapper, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static const char store_ptx[] = R"(.version 7.0
.target sm_50
.address_size 64
.visible .entry native_store(.param .u64 where, .param .u32 value)
{
    .reg .b32 %value;
    .reg .b64 %where;
    ld.param.u64 %where, [where];
    ld.param.u32 %value, [value];
    st.u32 [%where], %value;
    ret;
}
)";

Test(wrapper, one_handle_serves_cuseam_the_driver_and_a_launch) {
    PFN_cuMemsetD32Async_v3020 set;
    cuseam::handle<OpaqueCUmodule> module;
    cuseam::handle<OpaqueCUfunction> store;
    stream queue;
    pointer memory;
    uint32_t words[2] = {};
    cr_assert(CUSEAM_IS_NULL(memory));
    OK(CUSEAM_DRIVER_FUNCTION(device, cuMemsetD32Async, 3020, &set));
    OK(cuseam_module_load(device, store_ptx, sizeof store_ptx - 1, &module));
    OK(cuseam_module_function(device, module, "native_store", &store));
    OK(cuseam_stream_create(device, nullptr, &queue));
    OK(cuseam_alloc(device, sizeof words, &memory));
    {
        const cuseam::context_scope scope(device);
        OK(scope.status());
        OK(CUSEAM_NATIVE_STATUS(device, set(memory, 1, 2, queue)));
    }
    const CUdeviceptr address = memory;
    const pointer second = address + sizeof words[0];
    OK(CUSEAM_LAUNCH(device, store, cuseam_grid_1d(1, 1), queue, second, 2U));
    OK(cuseam_download(device, words, memory, sizeof words, queue));
    OK(cuseam_stream_sync(device, queue));
    cr_assert(words[0] == 1 && words[1] == 2);
}

Test(wrapper, an_exception_restores_the_context) {
    PFN_cuCtxGetCurrent_v4000 get_current;
    CUcontext context = nullptr;
    OK(CUSEAM_DRIVER_FUNCTION(device, cuCtxGetCurrent, 4000, &get_current));
    try {
        const cuseam::context_scope scope(device);
        cr_assert(get_current(&context) == CUDA_SUCCESS && context != nullptr);
        throw std::runtime_error("leaving");
    } catch (const std::runtime_error &) {
        OK(CUSEAM_NATIVE_STATUS(device, get_current(&context)));
    }
    cr_assert(context == nullptr);
}

Test(wrapper, a_scope_reports_another_vendors_device) {
    cuseam_device *host;
    OK(cuseam_device_open(instance, "host", &host));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "host", cuseam::context_scope(host).status());
}
