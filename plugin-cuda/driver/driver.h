/* The driver: its function table, its loading, and its results as statuses. */
#ifndef PLUGIN_DRIVER_DRIVER_H
#define PLUGIN_DRIVER_DRIVER_H

#include "vendor/vendor.h"

typedef struct driver {
#define X(member, name, version, need, parameters) CUresult(*member) parameters;
    DRIVER_FUNCTIONS(X)
#undef X
    vendor_library library;
    char *path;
} driver;

/* Loads and initialises it. `cap` may be 0. The caller frees `path`, also after a failure. */
cuseam_status driver_load(driver *cu, uint32_t cap);

/* Sets the message for a failed call and returns its status. `call` is the function's name. */
cuseam_status driver_failed(const driver *cu, CUresult result, const char *call);

static inline cuseam_status driver_check(const driver *cu, CUresult result, const char *call) {
    return result == CUDA_SUCCESS ? CUSEAM_OK : driver_failed(cu, result, call);
}

/* The same for a query, where "not ready" is an answer. */
static inline cuseam_status driver_check_done(const driver *cu, CUresult result, const char *call,
                                              bool *done) {
    *done = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? CUSEAM_OK : driver_check(cu, result, call);
}

/* Calls a driver function and yields a status. */
#define CU(cu, member, ...) driver_check(cu, (cu)->member(__VA_ARGS__), driver_name_##member)

#endif
