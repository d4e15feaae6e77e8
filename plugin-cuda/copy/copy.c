/* The slots that copy and fill, and the choice among the ways to do each. bench-batch and bench-transfer
   have cases on both sides of each limit here. */
#include "copy/copy.h"

#include "copy/driver_batch.h"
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

static cuseam_status is_pageable(const driver *cu, const void *host, bool *pageable) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    CUSEAM_TRY(CU(cu, pointer_attributes, 1, &key, &value, (CUdeviceptr)(uintptr_t)host));
    *pageable = type == 0;
    return CUSEAM_OK;
}

static cuseam_status queue_transfer(gpu *device, const transfer *job) {
    const driver *cu = device->cu;
    bool pageable = false, staged = false;
    if (staging_wants(device, job)) CUSEAM_TRY(is_pageable(cu, job->host, &pageable));
    if (pageable) CUSEAM_TRY(staging_transfer(device, job, &staged));
    if (staged) return CUSEAM_OK;
    return job->is_upload ? CU(cu, upload, job->device, job->host, job->size, job->stream)
                          : CU(cu, download, job->host, job->device, job->size, job->stream);
}

static cuseam_status upload(gpu *device, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    const transfer job = {(char *)src, native_pointer(dst), size, true, native_stream(stream)};
    RETURN_IN_CONTEXT(device, queue_transfer(device, &job));
}

static cuseam_status download(gpu *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    const transfer job = {dst, native_pointer(src), size, false, native_stream(stream)};
    RETURN_IN_CONTEXT(device, queue_transfer(device, &job));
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

/* The kernel starts a few microseconds later than a copy engine and is a little slower on the bus, but
   costs next to nothing for each further copy. On the device it is as fast at any size. */
enum {
    BUS_SIZE_LIMIT = 256 << 10,
    HOST_TO_HOST_SIZE_LIMIT = 16 << 10,
    BUS_LEAST_COUNT = 16, /* twice that if the driver is needed as well */
    /* The driver makes single copies from host to host on the processor, which is quickest for so little. */
    PROCESSOR_MOST_COUNT = 4,
    PROCESSOR_SIZE_LIMIT = 32 << 10, /* for one copy; it falls with the square of the count */
    SKEWED_LEAST_SIZE = 1 << 20      /* the driver is slower where the two ends are not aligned alike */
};

static bool is_host_to_host(const cuseam_plugin_batch *batch) {
    return batch->dst_places & batch->src_places & CUSEAM_PLACE_HOST;
}

static bool suits_single_copies(const cuseam_plugin_batch *batch) {
    const cuseam_copy_range *only = batch->ranges;
    if (is_host_to_host(batch) && batch->count <= PROCESSOR_MOST_COUNT)
        return batch->total_size * batch->count * batch->count < PROCESSOR_SIZE_LIMIT;
    if (batch->count > 1) return false;
    const bool skewed = (SEAM_BITS(only->dst) ^ SEAM_BITS(only->src)) % 16 != 0;
    return batch->dst_places || batch->src_places || !skewed || only->size < SKEWED_LEAST_SIZE;
}

static gather_share share_below(const cuseam_plugin_batch *batch, uint64_t size_limit) {
    gather_share share = {size_limit, batch->count, batch->total_size};
    for (size_t i = 0; batch->max_size >= size_limit && i < batch->count; i++) {
        if (batch->ranges[i].size < size_limit) continue;
        share.count--;
        share.total_size -= batch->ranges[i].size;
    }
    return share;
}

/* What the kernel copies. The driver gets the rest. */
static gather_share kernel_share(const gpu *device, const cuseam_plugin_batch *batch, bool has_batch_call) {
    const gather_share nothing = {.size_limit = 1};
    const uint32_t places = batch->dst_places | batch->src_places;
    if (!device->gather || (places & CUSEAM_PLACE_PEER)) return nothing;
    /* Single copies from host to host would be slow, and would wait for the stream. */
    const bool both_host = is_host_to_host(batch);
    if (!places || (both_host && !has_batch_call)) return share_below(batch, UINT64_MAX);

    const gather_share share = share_below(batch, both_host ? HOST_TO_HOST_SIZE_LIMIT : BUS_SIZE_LIMIT);
    const uint64_t least = share.count < batch->count ? 2 * BUS_LEAST_COUNT : BUS_LEAST_COUNT;
    return share.count >= least ? share : nothing;
}

static cuseam_status queue_batch(gpu *device, const cuseam_plugin_batch *batch, CUstream stream) {
    const driver *cu = device->cu;
    if (suits_single_copies(batch))
        return driver_batch_queue(cu, batch->ranges, batch->count, 1, stream, false);

    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && cu->capture_query) CUSEAM_TRY(CU(cu, capture_query, stream, &capture));
    const bool capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    const bool has_batch_call = driver_batch_call_serves(cu, stream, capturing);
    const gather_share share = kernel_share(device, batch, has_batch_call);
    if (share.total_size) CUSEAM_TRY(gather_queue(device, batch, share, stream, capturing));
    if (share.total_size == batch->total_size) return CUSEAM_OK;
    return driver_batch_queue(cu, batch->ranges, batch->count, share.size_limit, stream, has_batch_call);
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
