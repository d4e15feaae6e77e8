/** @file
 * Labels: your own names for streams and memory, in cuseam's messages and in a profiler.
 *
 * A label is copied, and replaces the one before; null or empty text removes it.
 */
#ifndef CUSEAM_LABEL_H
#define CUSEAM_LABEL_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** The most bytes in a label, without its zero byte. A longer one gives `CUSEAM_ERROR_LIMIT`. */
#define CUSEAM_MAX_LABEL_SIZE 63

/** Labels a stream, which may be borrowed or the default stream. */
CUSEAM_API cuseam_status cuseam_stream_set_label(cuseam_device *device, OpaqueCUstream stream,
                                                 const char *label);

/** Labels the allocation of this device that begins at `memory`. */
CUSEAM_API cuseam_status cuseam_memory_set_label(cuseam_device *device, OpaqueCUdeviceptr memory,
                                                 const char *label);

CUSEAM_END_C_
#endif
