#include "device/slots.h"

static cuseam_status create(const gpu *device, uint32_t flags, OpaqueCUevent *event) {
    CUevent made = NULL;
    const unsigned native_flags = (flags & CUSEAM_EVENT_NO_TIMING ? CU_EVENT_DISABLE_TIMING : 0U) |
                                  (flags & CUSEAM_EVENT_BLOCKING ? CU_EVENT_BLOCKING_SYNC : 0U);
    CUSEAM_TRY(CU(device->cu, event_create, &made, native_flags));
    SEAM_SET_POINTER(*event, made);
    return CUSEAM_OK;
}

static cuseam_status event_create(gpu *device, const cuseam_event_options *options, OpaqueCUevent *event) {
    RETURN_BESIDE_CAPTURES(device, create(device, options->flags, event));
}

static cuseam_status event_destroy(gpu *device, OpaqueCUevent event) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, event_destroy, SEAM_POINTER(event)));
}

/* A stream may wait for any context's event, and a query could ruin a capture, so nothing is checked. */
static cuseam_status event_borrow(gpu *device, OpaqueCUevent event) {
    (void)device;
    (void)event;
    return CUSEAM_OK;
}

static cuseam_status event_record(gpu *device, OpaqueCUevent event, OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, CU(device->cu, event_record, SEAM_POINTER(event), native_stream(stream)));
}

static cuseam_status event_wait_async(gpu *device, OpaqueCUevent event, OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device,
                      CU(device->cu, stream_wait_event, native_stream(stream), SEAM_POINTER(event), 0));
}

static cuseam_status event_sync(gpu *device, OpaqueCUevent event) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, event_sync, SEAM_POINTER(event)));
}

static cuseam_status event_query(gpu *device, OpaqueCUevent event, bool *done) {
    const driver *cu = device->cu;
    RETURN_BESIDE_CAPTURES(
        device, driver_check_done(cu, cu->event_query(SEAM_POINTER(event)), driver_name_event_query, done));
}

/* The driver calls an event that was never recorded, or has no timing, an invalid handle. */
static cuseam_status measure(const driver *cu, CUevent start, CUevent end, double *milliseconds) {
    float elapsed = 0;
    const CUresult result = cu->event_elapsed(&elapsed, start, end);
    *milliseconds = elapsed;
    if (result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_NOT_READY)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE, "%s gave error %d", driver_name_event_elapsed,
                         (int)result);
    return driver_check(cu, result, driver_name_event_elapsed);
}

static cuseam_status event_elapsed(gpu *device, OpaqueCUevent start, OpaqueCUevent end,
                                   double *milliseconds) {
    RETURN_BESIDE_CAPTURES(device, measure(device->cu, SEAM_POINTER(start), SEAM_POINTER(end), milliseconds));
}

void event_slots(cuseam_plugin_table *table) {
    table->event_create = event_create;
    table->event_destroy = event_destroy;
    table->event_borrow = event_borrow;
    table->event_record = event_record;
    table->event_wait_async = event_wait_async;
    table->event_sync = event_sync;
    table->event_query = event_query;
    table->event_elapsed = event_elapsed;
}
