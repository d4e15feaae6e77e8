#include "device/slots.h"

#include <inttypes.h>

_Static_assert(sizeof(CUdevice) == sizeof(OpaqueCUdevice), "a device's bits are passed as they are");

static cuseam_status native_device(gpu *device, OpaqueCUdevice *native, OpaqueCUcontext *context) {
    memcpy(native, &device->device, sizeof *native);
    SEAM_SET_POINTER(*context, device->context);
    return CUSEAM_OK;
}

static cuseam_status context_push(gpu *device) {
    return scope_push(device);
}

static cuseam_status context_pop(gpu *device) {
    CUcontext context = NULL;
    CUSEAM_TRY(CU(device->cu, context_current, &context));
    if (context != device->context)
        return SEAM_FAIL(
            CUSEAM_ERROR_INVALID_STATE,
            "the device's context is not current; each cuseam_context_pop needs a cuseam_context_push "
            "on the same thread");
    return CU(device->cu, context_pop, &context);
}

static cuseam_status driver_function(gpu *device, const char *name, uint32_t version,
                                     cuseam_native_function *function) {
    *function = vendor_find(&device->cu->library, name, version);
    if (*function) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                     "the driver, with API %u.%u, has no \"%.200s\" at version %" PRIu32
                     "; give the name without _v2, and the version of its PFN_ type",
                     VERSION_PARTS(device->cu->library.version), name, version);
}

static cuseam_status native_status(gpu *device, int32_t result, const char *call) {
    return driver_failed(device->cu, (CUresult)result, call);
}

void interop_slots(cuseam_plugin_table *table) {
    table->native_device = native_device;
    table->context_push = context_push;
    table->context_pop = context_pop;
    table->driver_function = driver_function;
    table->native_status = native_status;
}
