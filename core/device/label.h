/* The labels of streams and memory. The device's mutex guards their text. */
#ifndef SEAM_DEVICE_LABEL_H
#define SEAM_DEVICE_LABEL_H

#include "device/device.h"

/* If `status` is a failure, adds the label, if there is one, to its message. Returns `status`. */
cuseam_status seam_label_stream_failure(cuseam_device *device, const seam_stream *stream,
                                        cuseam_status status);
/* The same for the device's own allocation that holds `address`. Not inside a read section. */
cuseam_status seam_label_memory_failure(cuseam_device *device, uint64_t address, cuseam_status status);

#endif
