#include "device/device.h"

static const char *vendor_name(cuseam_vendor vendor) {
    static const char *const names[] = {[CUSEAM_VENDOR_HOST] = "the host",
                                        [CUSEAM_VENDOR_CUDA] = "CUDA",
                                        [CUSEAM_VENDOR_HIP] = "HIP",
                                        [CUSEAM_VENDOR_MUSA] = "MUSA"};
    return vendor != CUSEAM_VENDOR_OTHER && vendor < SEAM_LENGTH(names) ? names[vendor] : "another vendor";
}

cuseam_status cuseam_native_device(cuseam_device *device, cuseam_vendor vendor, OpaqueCUdevice *native,
                                   OpaqueCUcontext *context) {
    OpaqueCUdevice our_native = {{0}};
    OpaqueCUcontext our_context = {{0}};
    if (native) *native = our_native;
    if (context) *context = our_context;
    SEAM_ENTER(device);
    if (vendor != device->info.vendor)
        return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE, "the handles of %s belong to %s and mean nothing to %s",
                         device->info.selector, vendor_name(device->info.vendor), vendor_name(vendor));
    CUSEAM_TRY(SEAM_CALL(device, native_device, &our_native, &our_context));
    if (native) *native = our_native;
    if (context) *context = our_context;
    return CUSEAM_OK;
}

cuseam_status cuseam_context_push(cuseam_device *device) {
    SEAM_ENTER(device);
    return SEAM_CALL_0(device, context_push);
}

/* The device may have been lost inside the scope, and the caller's context must come back all the same. */
cuseam_status cuseam_context_pop(cuseam_device *device) {
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (seam_forked(device)) return seam_device_refuse(device, __func__);
    return SEAM_CALL_0(device, context_pop);
}

cuseam_status cuseam_native_driver_function(cuseam_device *device, const char *name, uint32_t version,
                                            cuseam_native_function *function) {
    SEAM_OUTPUT(function);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(name);
    return SEAM_CALL(device, driver_function, name, version, function);
}

cuseam_status cuseam_native_compiler_function(cuseam_device *device, const char *name, uint32_t version,
                                              cuseam_native_function *function) {
    SEAM_OUTPUT(function);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(name);
    const seam_plugin *plugin = device->plugin;
    if (!plugin->table.compiler_function) return seam_slot_missing(device, "compiler_function");
    return seam_plugin_result(plugin, plugin->table.compiler_function(plugin->backend, device->info.arch,
                                                                      device->info.driver_version, name,
                                                                      version, function));
}

cuseam_status cuseam_native_library_function(cuseam_device *device, const char *library, uint32_t major,
                                             const char *name, cuseam_native_function *function) {
    enum { LONGEST_NAME = 64 };
    SEAM_OUTPUT(function);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(library);
    SEAM_NOT_NULL(name);
    const size_t length = strspn(library, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length == 0 || length > LONGEST_NAME || library[length])
        return SEAM_INVALID(
            "\"%.200s\" is not a library's name, such as \"cublas\"; give no folder, \"lib\" or ending",
            library);
    return SEAM_CALL(device, library_function, library, major, name, function);
}

cuseam_status cuseam_native_status(cuseam_device *device, int32_t result, const char *call) {
    if (result == 0) return CUSEAM_OK;
    SEAM_ENTER(device);
    return SEAM_CALL(device, native_status, result, call ? call : "a native call");
}
