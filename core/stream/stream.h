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
    return stream->work.object.borrowed || atomic_load_explicit(&device->captures, memory_order_relaxed);
}

/* Whether cuseam or another library is capturing the stream. */
cuseam_status seam_stream_capturing(cuseam_device *device, OpaqueCUstream stream, bool *capturing);

/* Looks the stream up and fails if it is being captured. `found` may be null. */
cuseam_status seam_stream_get_uncaptured(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                         seam_stream **found);

/* Ends a capture whose `capturing` flag the caller has cleared. With a null `graph` the work is dropped;
   else `made` is its handle, and `graph` takes over the captured host functions. */
cuseam_status seam_capture_end(cuseam_device *device, seam_stream *stream, const seam_object *graph,
                               OpaqueCUgraphExec *made);

/* A captured host function runs at each replay, so its record belongs to the capturing stream and then to
   the graph. A null `to` frees the records. */
void seam_host_calls_hand_over(cuseam_device *device, const seam_object *from, const seam_object *to);

/* Adds another library's stream or event, of `size` bytes, unless it is known. */
cuseam_status seam_work_borrow(cuseam_device *device, const seam_kind *kind, size_t size, uint64_t bits);

#endif
