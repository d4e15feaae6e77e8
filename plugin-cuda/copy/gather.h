/* Many copies by one kernel. All of this runs with the device's context current. */
#ifndef PLUGIN_COPY_GATHER_H
#define PLUGIN_COPY_GATHER_H

#include "copy/copy.h"

/* Loads the kernel fully, so that no launch has to. If the driver refuses it, device->gather stays null. */
cuseam_status gather_open(gpu *device);
cuseam_status gather_close(gpu *device, close_mode mode);
cuseam_status gather_trim(gpu *device);

/* Launches the kernel, if there is one, with nothing to copy. */
cuseam_status gather_launch_empty(const gpu *device, CUstream stream);

/* The copies of a batch that have under `size_limit` bytes. */
typedef struct gather_share {
    uint64_t size_limit, count, total_size;
} gather_share;

/* Not for a stream that is being captured. */
static inline cuseam_status stream_is_idle(const driver *cu, CUstream stream, bool *is_idle) {
    return driver_check_done(cu, cu->stream_query(stream), driver_name_stream_query, is_idle);
}

/* Queues a share that is not empty, in the relaxed capture mode. */
cuseam_status gather_queue(gpu *device, const cuseam_plugin_batch *batch, gather_share share, CUstream stream,
                           bool capturing);

#endif
