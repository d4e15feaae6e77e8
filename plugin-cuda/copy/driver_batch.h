/* A batch by the driver's own means: its batch call in either signature, or single copies. */
#ifndef PLUGIN_COPY_DRIVER_BATCH_H
#define PLUGIN_COPY_DRIVER_BATCH_H

#include "device/backend.h"

bool driver_batch_call_serves(const driver *cu, CUstream stream, bool capturing);

/* Queues those of the ranges that have at least `least_size` bytes, which is not 0: `grouped` by the batch
 * call, else one by one. */
cuseam_status driver_batch_queue(const driver *cu, const cuseam_copy_range *ranges, size_t count,
                                 uint64_t least_size, CUstream stream, bool grouped);

#endif
