/* The slots that copy and fill, and the choice among the ways to do each. */
#include "copy/copy.h"

#include "copy/driver_batch.h"

cuseam_status copies_open(gpu *device) {
    (void)device;
    return CUSEAM_OK;
}

cuseam_status copies_close(gpu *device, bool forked) {
    (void)device, (void)forked;
    return CUSEAM_OK;
}

static cuseam_status upload(gpu *device, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, CU(device->cu, upload, native_pointer(dst), src, size, native_stream(stream)));
}

static cuseam_status download(gpu *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device,
                      CU(device->cu, download, dst, native_pointer(src), size, native_stream(stream)));
}

static cuseam_status copy(gpu *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src, uint64_t size,
                          OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(
        device, CU(device->cu, copy, native_pointer(dst), native_pointer(src), size, native_stream(stream)));
}

static cuseam_status fill_values(const driver *cu, CUdeviceptr dst, uint32_t value, uint32_t value_size,
                                 uint64_t size, CUstream stream) {
    if (value_size == 1) return CU(cu, fill_8, dst, (unsigned char)value, size, stream);
    if (value_size == 2) return CU(cu, fill_16, dst, (unsigned short)value, size / 2, stream);
    return CU(cu, fill_32, dst, value, size / 4, stream);
}

static cuseam_status fill(gpu *device, OpaqueCUdeviceptr dst, uint32_t value, uint32_t value_size,
                          uint64_t size, OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(
        device, fill_values(device->cu, native_pointer(dst), value, value_size, size, native_stream(stream)));
}

static cuseam_status queue_batch(gpu *device, const cuseam_plugin_batch *batch, CUstream stream) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && device->cu->capture_query) CUSEAM_TRY(CU(device->cu, capture_query, stream, &capture));
    return driver_batch_queue(device->cu, batch->ranges, batch->count, 1, stream,
                              capture != CU_STREAM_CAPTURE_STATUS_NONE);
}

static cuseam_status copy_batch(gpu *device, const cuseam_plugin_batch *batch, OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, queue_batch(device, batch, native_stream(stream)));
}

void copy_slots(cuseam_plugin_table *table) {
    table->upload = upload;
    table->download = download;
    table->copy = copy;
    table->fill = fill;
    table->copy_batch = copy_batch;
}
