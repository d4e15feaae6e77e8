/* Transfers of pageable memory through pinned memory, on several threads. All of this runs with the
   device's context current, in the relaxed capture mode. */
#ifndef PLUGIN_COPY_STAGING_H
#define PLUGIN_COPY_STAGING_H

#include "copy/copy.h"

/* Starts no thread and pins nothing. If the options turn staging off, device->staging stays null. */
cuseam_status staging_open(gpu *device);
cuseam_status staging_close(gpu *device, close_mode mode);
cuseam_status staging_trim(gpu *device);

typedef struct transfer {
    char *host;
    CUdeviceptr device;
    uint64_t size;
    bool is_upload;
    CUstream stream;
} transfer;

/* Up to this size, waking threads costs what they save, and the driver buffers an upload without waiting. */
enum { STAGING_DIRECT_SIZE = 1 << 20 };

/* Whether to find out if the host memory is pageable, and if so to call staging_transfer. */
static inline bool staging_wants(const gpu *device, const transfer *job) {
    return device->staging && (!job->is_upload || job->size > STAGING_DIRECT_SIZE);
}

/* Waits for the stream, which the core knows is not being captured, and then does the whole transfer. If
   `staged` comes back false, nothing was copied and the driver should do it. */
cuseam_status staging_transfer(gpu *device, const transfer *job, bool *staged);

#endif
