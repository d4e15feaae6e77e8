/* What the plain and the pitched copies share. */
#ifndef SEAM_WORK_COPY_H
#define SEAM_WORK_COPY_H

#include "device/device.h"

/* Checks the stream and both ends of an upload or a download, and gives the CUSEAM_PLACE_ bits of the
   device's end. With a `size` of 0 it checks only the stream. */
cuseam_status seam_transfer_check(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                  bool is_upload, const void *host, uint64_t host_size, OpaqueCUstream stream,
                                  uint32_t *places);

/* Whether the host's range is pinned memory that the device knows by the same addresses. */
cuseam_status seam_transfer_is_pinned(cuseam_device *device, const void *host, uint64_t size,
                                      bool *is_pinned);

/* A driver makes a plain copy from host to host on the processor, after waiting for the stream. A batch tells
   the plugin where its memory is, so that it can choose a way that does not wait. */
static inline bool seam_copy_needs_batch(const cuseam_device *device, uint32_t places_of_both_ends) {
    return (places_of_both_ends & CUSEAM_PLACE_HOST) && device->table->copy_batch;
}

#endif
