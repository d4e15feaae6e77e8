/** @file
 * Raw CUDA on cuseam's handles, for C11 and C++17, against your own SDK of any version from 12.0 on.
 *
 * All of it is inline and needs no CUDA library at link time. No SDK struct crosses into cuseam, so your
 * SDK need not be the one that built the plugin.
 */
#ifndef CUSEAM_NATIVE_H
#define CUSEAM_NATIVE_H

#include <cuseam/cuseam.h>
#include <cuseam/native_macro.h>

/** Gives the native handle with the same bits: a `CUstream` for an `OpaqueCUstream`, and so on. It costs no
 * instruction and checks no vendor; cuseam_native_check() does that, once for a device. */
#define CUSEAM_TO_NATIVE(handle) CUSEAM_TO_NATIVE_(handle)

/** Gives the `Opaque` handle for `value`, which must have exactly the driver API's `type`:
 * `CUSEAM_FROM_NATIVE(CUstream, theirs)`. The type is named because `CUdeviceptr`, `CUsurfObject`,
 * `CUtexObject` and `CUmemGenericAllocationHandle` are one integer type. Borrow another library's stream,
 * event or kernel before you give it to a device. */
#define CUSEAM_FROM_NATIVE(type, value) cuseam_from_##type##_(CUSEAM_EXACTLY_(type, value))

/** Fails with `CUSEAM_ERROR_WRONG_DEVICE` unless the device, and so each of its handles, is CUDA's. The
 * handles of the host device and of other vendors convert too, but mean nothing to CUDA. */
static inline cuseam_status cuseam_native_check(cuseam_device *device) {
    return cuseam_check_cuda_(device);
}

/** Gives the SDK that built the device's plugin and the one that compiles this call: 12080 is 12.8. They
 * need not match. Either output may be null. Fails as cuseam_native_check() does. */
static inline cuseam_status cuseam_native_sdk_versions(cuseam_device *device, uint32_t *plugin,
                                                       uint32_t *own) {
    cuseam_device_info info;
    memset(&info, 0, sizeof info);
    info.struct_size = sizeof info;
    cuseam_status status = cuseam_native_check(device);
    if (status == CUSEAM_OK) status = cuseam_device_get_info(device, &info);
    if (plugin) *plugin = info.sdk_version;
    if (own) *own = CUDA_VERSION;
    return status;
}

/** Finds a driver function and gives a #cuseam_status. `function` points to a `PFN_<name>_v<version>` of
 * `cudaTypedefs.h`, and any other type does not compile:
 *
 *     PFN_cuMemGetInfo_v3020 get_info;
 *     CUSEAM_TRY(CUSEAM_DRIVER_FUNCTION(gpu, cuMemGetInfo, 3020, &get_info));
 *
 * Write `name` with no `_v2`, and `version` as the literal in the type's name. To the function, the null
 * stream is the legacy default stream. Fails as cuseam_native_check() and cuseam_native_driver_function()
 * do, and then stores null. In a macro of your own, use #CUSEAM_DRIVER_FUNCTION_BY_TYPE. */
#define CUSEAM_DRIVER_FUNCTION(device, name, version, function)                                              \
    cuseam_find_(cuseam_native_driver_function, device, #name, version,                                      \
                 CUSEAM_EXACTLY_(PFN_##name##_v##version *, function))

/** The same, given only the function's type, from whose name it reads the function and the version. This
 * works inside your own macros, which turn a name such as `cuMemAlloc` into `cuMemAlloc_v2` as they pass it
 * on, but leave a type alone:
 *
 *     #define FIND(name, version, out) CUSEAM_DRIVER_FUNCTION_BY_TYPE(gpu, PFN_##name##_v##version, out)
 *
 * A type that is not spelt `PFN_<name>_v<version>`, such as a `_ptsz` one or an alias of your own, gives
 * `CUSEAM_ERROR_INVALID_ARGUMENT`. */
#define CUSEAM_DRIVER_FUNCTION_BY_TYPE(device, type, function)                                               \
    cuseam_find_by_type_(device, CUSEAM_SYMBOL_(type), CUSEAM_EXACTLY_(type *, function))

/** Finds a function of the NVRTC that suits the device and gives a #cuseam_status. Include `nvrtc.h`
 * yourself: `function` points to a pointer of the type that it declares for `name`. `version` is the oldest
 * NVRTC that will do, or 0. Fails as cuseam_native_check() and cuseam_native_compiler_function() do, and
 * then stores null. */
#define CUSEAM_NVRTC_FUNCTION(device, name, version, function)                                               \
    cuseam_find_(cuseam_native_compiler_function, device, #name, version, CUSEAM_POINTS_TO_(name, function))

/** Finds a function of cuBLAS, cuFFT, NCCL or their kin, which you then need not link, and gives a
 * #cuseam_status. Include the library's header yourself: `function` points to a pointer of the type that it
 * declares for `name`. A name that the header redefines gives what a plain call would reach:
 *
 *     cublasStatus_t (*create)(cublasHandle_t *);
 *     CUSEAM_TRY(CUSEAM_LIBRARY_FUNCTION(gpu, "cublas", CUBLAS_VER_MAJOR, cublasCreate, &create));
 *
 * Fails as cuseam_native_check() and cuseam_native_library_function() do, and then stores null. */
#define CUSEAM_LIBRARY_FUNCTION(device, library, major, name, function)                                      \
    cuseam_find_in_library_(device, library, major, CUSEAM_SYMBOL_(name), CUSEAM_POINTS_TO_(name, function))

/** Runs `call`, which gives a `CUresult`, and gives a #cuseam_status. A failure's message quotes the call.
 * A result that ruins the context marks the device as lost. */
#define CUSEAM_NATIVE_STATUS(device, call) cuseam_result_status_(device, call, #call)

/** Runs the block that follows with the device's context current, and then restores the thread's own:
 *
 *     cuseam_status status;
 *     CUSEAM_CONTEXT_SCOPE(gpu, status) {
 *         status = CUSEAM_NATIVE_STATUS(gpu, get_info(&free_size, &total_size));
 *     }
 *
 * `status` is `CUSEAM_OK` as the block starts. If the device is not CUDA's or its context cannot be made
 * current, `status` says so and the block is skipped. A failure to restore is stored there too.
 *
 * `break` and `continue` leave the block, not a loop around it. With GCC and Clang, `return` and `goto`
 * restore the context too; with MSVC they do not. */
#define CUSEAM_CONTEXT_SCOPE(device, status) CUSEAM_SCOPE_(CUSEAM_SCOPE_NAME_(__LINE__), device, status)

#ifdef __cplusplus
/** The C++ part of the native header. */
namespace cuseam {

/** An `Opaque` handle that converts implicitly to and from its native type, and to no other. It owns
 * nothing. It is an `Opaque` in size and in kind, so its address serves as a call's output and
 * #CUSEAM_LAUNCH takes it. */
template <typename Opaque> struct handle : Opaque {
    /** The driver API's type, such as `CUstream`. */
    using native_type = decltype(cuseam_to_native_(Opaque{}));

    /** The null handle. */
    handle() noexcept : Opaque{} {}

    /** From cuseam's handle. */
    handle(Opaque opaque) noexcept : Opaque(opaque) {}

    /** From the native handle. A template, so that no other integer is taken for one. */
    template <typename Native, std::enable_if_t<std::is_same_v<Native, native_type>, int> = 0>
    handle(Native native) noexcept : Opaque{} {
        memcpy(this->bytes, &native, sizeof this->bytes);
    }

    /** To the native handle. */
    template <typename Native, std::enable_if_t<std::is_same_v<Native, native_type>, int> = 0>
    operator Native() const noexcept {
        return cuseam_to_native_(*this);
    }
};

/** Keeps the device's context current on this thread while it lives, and then restores the thread's own. */
class [[nodiscard]] context_scope {
  public:
    /** Makes the context current. Check status() before you rely on it. */
    explicit context_scope(cuseam_device *device) noexcept : scope_(cuseam_scope_begin_(device, &status_)) {}

    /** Restores the context. A failure is left in cuseam_last_error(). */
    ~context_scope() {
        cuseam_scope_end_(&scope_);
    }

    context_scope(const context_scope &) = delete;            /**< It stays in its scope. */
    context_scope &operator=(const context_scope &) = delete; /**< Likewise. */

    /** `CUSEAM_OK` if the context is current; `CUSEAM_ERROR_WRONG_DEVICE` if the device is not CUDA's. */
    [[nodiscard]] cuseam_status status() const noexcept {
        return status_;
    }

  private:
    cuseam_status status_ = CUSEAM_OK;
    cuseam_scope_ scope_;
};

} // namespace cuseam
#endif

#endif
