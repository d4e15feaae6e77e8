/* The plugin's state for an instance and for a device, and the context scope around each driver call. */
#ifndef PLUGIN_DEVICE_BACKEND_H
#define PLUGIN_DEVICE_BACKEND_H

#include "base/bits.h"
#include "driver/capture_mode.h"
#include "driver/driver.h"

#include <cuseam/plugin.h>
#include <stdatomic.h>

/* For what has been seen only of NVIDIA's driver. */
enum { IS_CUDA = (int)VENDOR == (int)CUSEAM_VENDOR_CUDA }; /* NOLINT(misc-redundant-expression) */

struct cuseam_backend {
    const cuseam_instance_options *options;
    driver cu;
    struct compilers *compilers; /* see compile/compile.h */
};

typedef struct cuseam_backend_device {
    const driver *cu;
    CUcontext context;
    unsigned long long context_id; /* a reset keeps the handle, but changes this; 0 if the driver has none */
    bool is_borrowed;              /* the context is another library's */
    CUdevice device;
    int ordinal;
    const cuseam_instance_options *options;
    cuseam_device_info info;
    _Atomic uint64_t peers_tried;                   /* a bit for each ordinal */
    struct memory_state *memory;                    /* see memory/memory.h */
    struct gather *gather;                          /* see copy/copy.h */
    struct staging *staging;                        /* likewise */
    _Atomic(struct kept_resource *) kept_resources; /* see sharing/opengl.c */
} gpu;

/* 0 if the driver does not know the attribute. */
int device_number(const driver *cu, CUdevice device, CUdevice_attribute attribute);

static inline bool has_native(const gpu *device, cuseam_feature feature) {
    return (device->info.native_features >> feature) & 1;
}

/* Whether another library has reset the context, so that the driver must be given none of its handles. */
bool context_was_reset(const gpu *device);
cuseam_status scope_push(const gpu *device);

/* Makes the device's context current, unless it is already. After a reset it gives CUSEAM_ERROR_DEVICE_LOST.
 */
static inline cuseam_status scope_enter(const gpu *device, bool *pushed) {
    CUcontext current = NULL;
    unsigned long long id = 0;
    /* Asking for the id first would be one call, but one that takes a microsecond where no context is
     * current. */
    *pushed = device->cu->context_current(&current) != CUDA_SUCCESS || current != device->context ||
              (device->context_id &&
               (device->cu->context_id(current, &id) != CUDA_SUCCESS || id != device->context_id));
    return *pushed ? scope_push(device) : CUSEAM_OK;
}

void scope_pop(const gpu *device);

/* Restores the caller's context and returns `status`. */
static inline cuseam_status scope_leave(const gpu *device, bool pushed, cuseam_status status) {
    if (pushed) scope_pop(device);
    return status;
}

/* Returns the status of `work`, which runs with the device's context current. */
#define RETURN_IN_CONTEXT(device, work)                                                                      \
    do {                                                                                                     \
        bool pushed_;                                                                                        \
        CUSEAM_TRY(scope_enter(device, &pushed_));                                                           \
        return scope_leave(device, pushed_, work);                                                           \
    } while (0)

/* The same for all but the calls that only queue work. Many of those would otherwise ruin a capture that
   another library makes in the global mode. */
#define RETURN_BESIDE_CAPTURES(device, work)                                                                 \
    do {                                                                                                     \
        bool pushed_;                                                                                        \
        CUSEAM_TRY(scope_enter(device, &pushed_));                                                           \
        const relaxed_capture relaxed_ = relaxed_capture_enter((device)->cu);                                \
        const cuseam_status status_ = work;                                                                  \
        relaxed_capture_leave((device)->cu, relaxed_);                                                       \
        return scope_leave(device, pushed_, status_);                                                        \
    } while (0)

/* Handles as the driver takes them. */
static inline CUdeviceptr native_pointer(OpaqueCUdeviceptr pointer) {
    return (CUdeviceptr)SEAM_BITS(pointer);
}

static inline CUstream native_stream(OpaqueCUstream stream) {
    return SEAM_POINTER(stream);
}

#endif
