#include "device/slots.h"

static cuseam_status create(const gpu *device, int priority, OpaqueCUstream *stream) {
    CUstream made = NULL;
    CUSEAM_TRY(CU(device->cu, stream_create, &made, CU_STREAM_NON_BLOCKING, priority));
    SEAM_SET_POINTER(*stream, made);
    return CUSEAM_OK;
}

static cuseam_status stream_create(gpu *device, const cuseam_stream_options *options,
                                   OpaqueCUstream *stream) {
    RETURN_BESIDE_CAPTURES(device, create(device, options->priority, stream));
}

static cuseam_status stream_destroy(gpu *device, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, stream_destroy, native_stream(stream)));
}

static cuseam_status check_context(const gpu *device, CUstream stream) {
    CUcontext context = NULL;
    CUSEAM_TRY(CU(device->cu, stream_context, stream, &context));
    if (context == device->context) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                     "stream %p is not in the context of %s; borrow it on the device that it was made for",
                     (void *)stream, device->info.name);
}

static cuseam_status stream_borrow(gpu *device, OpaqueCUstream stream) {
    if (!device->cu->stream_context) return CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, check_context(device, native_stream(stream)));
}

static cuseam_status stream_sync(gpu *device, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, stream_sync, native_stream(stream)));
}

static cuseam_status stream_query(gpu *device, OpaqueCUstream stream, bool *done) {
    const driver *cu = device->cu;
    RETURN_BESIDE_CAPTURES(device, driver_check_done(cu, cu->stream_query(native_stream(stream)),
                                                     driver_name_stream_query, done));
}

static cuseam_status stream_call(gpu *device, void (*function)(void *), void *user, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, stream_call, native_stream(stream), function, user));
}

/* The default write is preceded by a fence over the whole system. */
static cuseam_status stream_write_value(gpu *device, OpaqueCUdeviceptr word, uint64_t value,
                                        OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, CU(device->cu, stream_write_value, native_stream(stream), native_pointer(word),
                                 value, CU_STREAM_WRITE_VALUE_DEFAULT));
}

static cuseam_status stream_wait_value(gpu *device, OpaqueCUdeviceptr word, uint64_t value,
                                       OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, CU(device->cu, stream_wait_value, native_stream(stream), native_pointer(word),
                                 value, CU_STREAM_WAIT_VALUE_GEQ));
}

void stream_slots(cuseam_plugin_table *table) {
    table->stream_create = stream_create;
    table->stream_destroy = stream_destroy;
    table->stream_borrow = stream_borrow;
    table->stream_sync = stream_sync;
    table->stream_query = stream_query;
    table->stream_call = stream_call;
    table->stream_write_value = stream_write_value;
    table->stream_wait_value = stream_wait_value;
}
