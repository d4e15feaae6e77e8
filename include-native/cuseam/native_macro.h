/** @file
 * The machinery behind `cuseam/native.h`. Nothing here is for direct use.
 */
#ifndef CUSEAM_NATIVE_MACRO_H
#define CUSEAM_NATIVE_MACRO_H

#include <cuda.h>
#include <cuseam/interop.h>

#if CUDA_VERSION < 12000
#error "cuseam/native.h needs the headers of CUDA 12.0 or later"
#endif

#include <cudaTypedefs.h>

/** @cond INTERNAL */
#define CUSEAM_NATIVE_TYPES_(X)                                                                              \
    X(CUdevice)                                                                                              \
    X(CUcontext)                                                                                             \
    X(CUdeviceptr)                                                                                           \
    X(CUmemGenericAllocationHandle)                                                                          \
    X(CUstream)                                                                                              \
    X(CUevent)                                                                                               \
    X(CUmodule)                                                                                              \
    X(CUfunction)                                                                                            \
    X(CUgraphExec)                                                                                           \
    X(CUexternalMemory)                                                                                      \
    X(CUexternalSemaphore)                                                                                   \
    X(CUgraphicsResource)                                                                                    \
    X(CUmipmappedArray)                                                                                      \
    X(CUarray)                                                                                               \
    X(CUsurfObject)                                                                                          \
    X(CUtexObject)

/* A plain parameter would not do for CUSEAM_EXACTLY_: C takes a pointer of the wrong type with a warning,
   and both languages take any integer. */
#ifdef __cplusplus
#include <type_traits>

template <typename Wanted, typename Given> constexpr Wanted cuseam_exactly_(Given value) noexcept {
    static_assert(std::is_same_v<Wanted, Given>, "cuseam: the argument is of the wrong kind");
    return value;
}

/* Not static, since the classes of native.h must mean the same functions in every file. */
#define CUSEAM_INLINE_ inline
#define CUSEAM_NULL_ nullptr
#define CUSEAM_STATIC_ASSERT_ static_assert
#define CUSEAM_ALIGNOF_ alignof
#define CUSEAM_EXACTLY_(type, value) cuseam_exactly_<type>(value)
#define CUSEAM_POINTS_TO_(name, function) CUSEAM_EXACTLY_(decltype(name) **, function)
#define CUSEAM_TO_NAME_(type) cuseam_to_native_
#define CUSEAM_TO_NATIVE_(handle) cuseam_to_native_(handle)
#else
#define CUSEAM_INLINE_ static inline
#define CUSEAM_NULL_ NULL
#define CUSEAM_STATIC_ASSERT_ _Static_assert
#define CUSEAM_ALIGNOF_ _Alignof
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none */
#define CUSEAM_EXACTLY_(type, value) _Generic((value), type : (value))
#if defined(__GNUC__) || defined(__clang__)
#define CUSEAM_POINTS_TO_(name, function) CUSEAM_EXACTLY_(__typeof__(name) **, function)
#else
/* C11 cannot name a function's type, but it must diagnose this comparison if the types differ. */
#define CUSEAM_POINTS_TO_(name, function) ((void)sizeof(*(function) == (name)), (function))
#endif
#define CUSEAM_TO_NAME_(type) cuseam_to_##type##_
#define CUSEAM_TO_CASE_(type) , Opaque##type : CUSEAM_TO_NAME_(type)
#define CUSEAM_TO_NATIVE_(handle) _Generic((handle)CUSEAM_NATIVE_TYPES_(CUSEAM_TO_CASE_))(handle)
#endif

#define CUSEAM_CONVERSIONS_(type)                                                                            \
    CUSEAM_STATIC_ASSERT_(sizeof(Opaque##type) == sizeof(type), "this SDK's " #type " has another size");    \
    CUSEAM_STATIC_ASSERT_(CUSEAM_ALIGNOF_(Opaque##type) == CUSEAM_ALIGNOF_(type),                            \
                          "this SDK's " #type " has another alignment");                                     \
    CUSEAM_INLINE_ type CUSEAM_TO_NAME_(type)(Opaque##type opaque) {                                         \
        type native;                                                                                         \
        memcpy(&native, opaque.bytes, sizeof opaque.bytes);                                                  \
        return native;                                                                                       \
    }                                                                                                        \
    CUSEAM_INLINE_ Opaque##type cuseam_from_##type##_(type native) {                                         \
        Opaque##type opaque;                                                                                 \
        memcpy(opaque.bytes, &native, sizeof opaque.bytes);                                                  \
        return opaque;                                                                                       \
    }
CUSEAM_NATIVE_TYPES_(CUSEAM_CONVERSIONS_)

CUSEAM_INLINE_ cuseam_status cuseam_check_cuda_(cuseam_device *device) {
    return cuseam_native_device(device, CUSEAM_VENDOR_CUDA, CUSEAM_NULL_, CUSEAM_NULL_);
}

CUSEAM_INLINE_ cuseam_status cuseam_result_status_(cuseam_device *device, CUresult result, const char *call) {
    return cuseam_native_status(device, (int32_t)result, call);
}

typedef cuseam_status (*cuseam_finder_)(cuseam_device *, const char *, uint32_t, cuseam_native_function *);

/* `function` points to a function pointer of any type, so the result is copied, not stored through a cast. */
CUSEAM_INLINE_ cuseam_status cuseam_find_(cuseam_finder_ find, cuseam_device *device, const char *name,
                                          uint32_t version, void *function) {
    if (!function) return find(device, name, version, CUSEAM_NULL_);
    cuseam_native_function found = CUSEAM_NULL_;
    cuseam_status status = cuseam_check_cuda_(device);
    if (status == CUSEAM_OK) status = find(device, name, version, &found);
    memcpy(function, &found, sizeof found);
    return status;
}

CUSEAM_INLINE_ cuseam_status cuseam_find_by_type_(cuseam_device *device, const char *type, void *function) {
    char name[128];
    char *suffix = CUSEAM_NULL_;
    if (strncmp(type, "PFN_", 4) == 0 && (size_t)snprintf(name, sizeof name, "%s", type + 4) < sizeof name)
        suffix = strrchr(name, '_');
    if (suffix && suffix[1] == 'v' && suffix[2] && !suffix[2 + strspn(suffix + 2, "0123456789")]) {
        *suffix = 0;
        const uint32_t version = (uint32_t)strtoul(suffix + 2, CUSEAM_NULL_, 10);
        return cuseam_find_(cuseam_native_driver_function, device, name, version, function);
    }
    char message[256];
    (void)snprintf(message, sizeof message,
                   "CUSEAM_DRIVER_FUNCTION_BY_TYPE: write the type as PFN_<name>_v<version>, not as %.128s",
                   type);
    if (function) memset(function, 0, sizeof(cuseam_native_function));
    return cuseam_set_last_error(CUSEAM_ERROR_INVALID_ARGUMENT, message);
}

/* Its argument has passed through another macro, and so has been expanded. */
#define CUSEAM_SYMBOL_(name) #name

CUSEAM_INLINE_ cuseam_status cuseam_find_in_library_(cuseam_device *device, const char *library,
                                                     uint32_t major, const char *name, void *function) {
    if (!function) return cuseam_native_library_function(device, library, major, name, CUSEAM_NULL_);
    cuseam_native_function found = CUSEAM_NULL_;
    cuseam_status status = cuseam_check_cuda_(device);
    if (status == CUSEAM_OK) status = cuseam_native_library_function(device, library, major, name, &found);
    memcpy(function, &found, sizeof found);
    return status;
}

typedef struct cuseam_scope_ {
    cuseam_device *device; /* null unless its context is pushed */
    cuseam_status *status;
} cuseam_scope_;

CUSEAM_INLINE_ cuseam_scope_ cuseam_scope_begin_(cuseam_device *device, cuseam_status *status) {
    *status = cuseam_check_cuda_(device);
    if (*status == CUSEAM_OK) *status = cuseam_context_push(device);
    const cuseam_scope_ scope = {*status == CUSEAM_OK ? device : CUSEAM_NULL_, status};
    return scope;
}

CUSEAM_INLINE_ void cuseam_scope_end_(cuseam_scope_ *scope) {
    if (!scope->device) return;
    const cuseam_status status = cuseam_context_pop(scope->device);
    if (status != CUSEAM_OK) *scope->status = status;
    scope->device = CUSEAM_NULL_;
}

#if defined(__GNUC__) || defined(__clang__)
#define CUSEAM_SCOPE_GUARD_ __attribute__((cleanup(cuseam_scope_end_)))
#else
#define CUSEAM_SCOPE_GUARD_
#endif

/* The line in the name lets scopes nest without shadowing. The switch catches the block's `break`. */
#define CUSEAM_SCOPE_PASTE_(line) cuseam_scope_##line##_
#define CUSEAM_SCOPE_NAME_(line) CUSEAM_SCOPE_PASTE_(line)
#define CUSEAM_SCOPE_(scope, gpu, status)                                                                    \
    for (CUSEAM_SCOPE_GUARD_ cuseam_scope_ scope = cuseam_scope_begin_(gpu, &(status)); (scope).device;      \
         cuseam_scope_end_(&(scope)))                                                                        \
        switch (0)                                                                                           \
        default:
/** @endcond */

#endif
