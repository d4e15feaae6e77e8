#ifndef SEAM_STREAM_STREAM_H
#define SEAM_STREAM_STREAM_H

#include "device/object.h"

extern const seam_kind seam_stream_kind;

/* Inside a read section. Returns null with the message for CUSEAM_ERROR_INVALID_HANDLE. */
static inline seam_stream *seam_stream_find(cuseam_device *device, OpaqueCUstream stream) {
    if (SEAM_BITS(stream) == 0) return &device->default_stream;
    seam_object *found = seam_registry_find(&device->registry, &seam_stream_kind, SEAM_BITS(stream));
    if (!found) seam_object_unknown(&seam_stream_kind, SEAM_BITS(stream));
    return (seam_stream *)found;
}

/* The same, outside one. */
seam_stream *seam_stream_get(cuseam_device *device, OpaqueCUstream stream);

/* False if the plugin need not be asked. A stream can join another's capture by waiting for its event. */
static inline bool seam_stream_may_be_captured(cuseam_device *device, const seam_stream *stream) {
    return stream->ordered.object.borrowed || atomic_load_explicit(&device->captures, memory_order_relaxed);
}

/* Whether cuseam or another library is capturing the stream. */
cuseam_status seam_stream_capturing(cuseam_device *device, OpaqueCUstream stream, bool *capturing);

/* Looks the stream up and fails if it is being captured. `found` may be null. */
cuseam_status seam_stream_get_uncaptured(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                         seam_stream **found);

/* Ends the stream's capture, if there is one, and drops what it recorded. */
cuseam_status seam_capture_abandon(cuseam_device *device, seam_stream *stream);

/* A captured host function runs at each replay, so its record belongs to the capturing stream and then to
   the graph. A null `to` frees the records. */
void seam_host_calls_pass(cuseam_device *device, const seam_object *from, const seam_object *to);
/* At close, since the wait for the device may have failed: waits for those that run or may yet run. */
void seam_host_calls_wait(cuseam_device *device);
/* At close: frees the records that are left. */
void seam_host_calls_fini(cuseam_device *device);

/* Adds another library's stream or event, of `size` bytes, unless it is known. */
cuseam_status seam_ordered_borrow(cuseam_device *device, const seam_kind *kind, size_t size, uint64_t bits);

#endif
