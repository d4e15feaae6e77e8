#include "copy/copy.h"

#include "copy/batch.h"
#include "copy/driver_rows.h"
#include "copy/gather.h"
#include "copy/staging.h"
#include "driver/capture_mode.h"

cuseam_status copies_open(gpu *device) {
    CUSEAM_TRY(staging_open(device));
    const relaxed_capture scope = relaxed_capture_enter(device->cu);
    const cuseam_status status = gather_open(device);
    relaxed_capture_leave(device->cu, scope);
    return status;
}

cuseam_status copies_close(gpu *device, close_mode mode) {
    seam_outcome outcome = {0};
    const relaxed_capture scope =
        mode == CLOSE_NORMALLY ? relaxed_capture_enter(device->cu) : (relaxed_capture){0};
    seam_outcome_add(&outcome, staging_close(device, mode));
    seam_outcome_add(&outcome, gather_close(device, mode));
    relaxed_capture_leave(device->cu, scope);
    return seam_outcome_end(&outcome);
}

cuseam_status copies_trim(gpu *device) {
    seam_outcome outcome = {0};
    const relaxed_capture scope = relaxed_capture_enter(device->cu);
    seam_outcome_add(&outcome, staging_trim(device));
    seam_outcome_add(&outcome, gather_trim(device));
    relaxed_capture_leave(device->cu, scope);
    return seam_outcome_end(&outcome);
}

static cuseam_status queue_rows(gpu *device, const cuseam_plugin_copy_2d *rows, CUstream stream) {
    bool staged = false;
    CUSEAM_TRY(staging_transfer(device, rows, stream, &staged));
    return staged ? CUSEAM_OK : driver_rows_queue(device, rows, stream);
}

static cuseam_status copy_2d(gpu *device, const cuseam_plugin_copy_2d *rows, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, queue_rows(device, rows, native_stream(stream)));
}

static cuseam_status upload(gpu *device, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    const OpaqueCUdeviceptr host = cuseam_ptr_from_address((uintptr_t)src);
    const cuseam_plugin_copy_2d row = {sizeof row, CUSEAM_COPY_UPLOAD, dst, size, host, size, size, 1};
    return copy_2d(device, &row, stream);
}

static cuseam_status download(gpu *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    const OpaqueCUdeviceptr host = cuseam_ptr_from_address((uintptr_t)dst);
    const cuseam_plugin_copy_2d row = {sizeof row, CUSEAM_COPY_DOWNLOAD, host, size, src, size, size, 1};
    return copy_2d(device, &row, stream);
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

static cuseam_status copy_batch(gpu *device, const cuseam_plugin_batch *batch, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, batch_queue(device, batch, native_stream(stream)));
}

void copy_slots(cuseam_plugin_table *table) {
    table->upload = upload;
    table->download = download;
    table->copy = copy;
    table->copy_2d = copy_2d;
    table->fill = fill;
    table->copy_batch = copy_batch;
}
