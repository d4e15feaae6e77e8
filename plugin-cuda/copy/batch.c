/* bench-batch has cases on both sides of each limit on sizes and counts here. */
#include "copy/batch.h"

#include "copy/driver_batch.h"
#include "copy/gather.h"

/* The kernel starts a few microseconds later than a copy engine and is a little slower on the bus, but
   costs next to nothing for each further copy. On the device it is as fast at any size. */
enum {
    BUS_SIZE_LIMIT = 256 << 10,
    HOST_TO_HOST_SIZE_LIMIT = 16 << 10,
    BUS_LEAST_COUNT = 16, /* twice that if the driver is needed as well */
    /* The driver makes single copies from host to host on the processor, which is quickest for so little. */
    PROCESSOR_MOST_COUNT = 4,
    PROCESSOR_SIZE_LIMIT = 32 << 10, /* for one copy; it falls with the square of the count */
    SKEWED_LEAST_SIZE = 1 << 20,     /* the driver is slower where the two ends are not aligned alike */
    /* Each of the driver's copies takes a place in the stream's queue, and a call waits once that is full. */
    BUSY_DRIVER_MOST_COUNT = 64
};

static bool is_host_to_host(const cuseam_plugin_batch *batch) {
    return batch->dst_places & batch->src_places & CUSEAM_PLACE_HOST;
}

static bool suits_processor(const cuseam_plugin_batch *batch) {
    return batch->count <= PROCESSOR_MOST_COUNT &&
           batch->total_size * batch->count * batch->count < PROCESSOR_SIZE_LIMIT;
}

static bool suits_one_copy(const cuseam_plugin_batch *batch) {
    const cuseam_copy_range *only = batch->ranges;
    if (batch->count > 1 || is_host_to_host(batch)) return false;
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

static bool kernel_reaches(const gpu *device, const cuseam_plugin_batch *batch) {
    return device->gather && !((batch->dst_places | batch->src_places) & CUSEAM_PLACE_PEER);
}

/* What the kernel is quicker at. The driver gets the rest. */
static gather_share quickest_share(const gpu *device, const cuseam_plugin_batch *batch, bool has_batch_call) {
    const gather_share nothing = {.size_limit = 1};
    if (!kernel_reaches(device, batch)) return nothing;
    /* Single copies from host to host would be slow, and would wait for the stream. */
    const bool both_host = is_host_to_host(batch);
    if (!(batch->dst_places | batch->src_places) || (both_host && !has_batch_call))
        return share_below(batch, UINT64_MAX);

    const gather_share share = share_below(batch, both_host ? HOST_TO_HOST_SIZE_LIMIT : BUS_SIZE_LIMIT);
    const uint64_t least = share.count < batch->count ? 2 * BUS_LEAST_COUNT : BUS_LEAST_COUNT;
    return share.count >= least ? share : nothing;
}

static cuseam_status queue_singly(const driver *cu, const cuseam_plugin_batch *batch, CUstream stream) {
    return driver_batch_queue(cu, batch->ranges, batch->count, 1, stream, false);
}

cuseam_status batch_queue(gpu *device, const cuseam_plugin_batch *batch, CUstream stream) {
    const driver *cu = device->cu;
    if (suits_one_copy(batch)) return queue_singly(cu, batch, stream);

    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && cu->capture_query) CUSEAM_TRY(CU(cu, capture_query, stream, &capture));
    const bool capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    /* A captured copy waits for nothing, and its graph does not depend on the kernel's module. */
    if (capturing && batch->count == 1 && is_host_to_host(batch)) return queue_singly(cu, batch, stream);

    const bool is_tiny = is_host_to_host(batch) && suits_processor(batch);
    const bool has_batch_call = driver_batch_call_serves(cu, stream, capturing);
    gather_share share = quickest_share(device, batch, has_batch_call);
    const bool driver_may_wait = is_tiny || batch->count - share.count > BUSY_DRIVER_MOST_COUNT;
    bool is_idle = true;
    if (driver_may_wait && !capturing) CUSEAM_TRY(stream_is_idle(cu, stream, &is_idle));
    if (is_tiny && is_idle) return queue_singly(cu, batch, stream);
    if (!is_idle && kernel_reaches(device, batch)) share = share_below(batch, UINT64_MAX);

    if (share.total_size) CUSEAM_TRY(gather_queue(device, batch, share, stream, capturing));
    if (share.total_size == batch->total_size) return CUSEAM_OK;
    return driver_batch_queue(cu, batch->ranges, batch->count, share.size_limit, stream, has_batch_call);
}
