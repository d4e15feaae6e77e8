#ifndef SEAM_STREAM_STREAM_H
#define SEAM_STREAM_STREAM_H

#include "device/context.h"
#include "device/object.h"

extern const seam_kind seam_stream_kind;

/* The stream that this thread has looked up last, and so the one that its call queues work on. A range is
   checked after it, and may lie in memory that only that stream's capture has. */
extern _Thread_local uint64_t seam_stream_of_call;

/* Inside a read section, for work that names no range. Returns null with the message for
 * CUSEAM_ERROR_INVALID_HANDLE. */
static inline seam_stream *seam_stream_look_up(cuseam_device *device, OpaqueCUstream stream) {
    if (SEAM_BITS(stream) == 0) return &device->default_stream;
    seam_object *found = seam_registry_find(&device->registry, &seam_stream_kind, SEAM_BITS(stream));
    if (!found) seam_object_unknown(&seam_stream_kind, SEAM_BITS(stream));
    return (seam_stream *)found;
}

/* The same for any work. */
static inline seam_stream *seam_stream_find(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream_of_call = SEAM_BITS(stream);
    return seam_stream_look_up(device, stream);
}

/* The same, outside a read section. */
seam_stream *seam_stream_get(cuseam_device *device, OpaqueCUstream stream);

static inline bool seam_any_capture(const cuseam_device *device) {
    return atomic_load_explicit(&device->context->capture_count, memory_order_relaxed) != 0;
}

/* False if the plugin need not be asked. A stream can join another's capture by waiting for its event. */
static inline bool seam_stream_may_be_captured(cuseam_device *device, const seam_stream *stream) {
    return stream->object.borrowed || seam_any_capture(device);
}

/* Whether cuseam or another library is capturing the stream. */
cuseam_status seam_stream_capturing(cuseam_device *device, OpaqueCUstream stream, bool *capturing);

/* Looks the stream up and fails if it is being captured. `found` may be null. */
cuseam_status seam_stream_get_uncaptured(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                         seam_stream **found);

/* See seam_recording_of. */
seam_capture *seam_capture_of(cuseam_device *device, const seam_stream *stream);

/* Ends a capture that the caller has taken from `stream->capture`. With a null `graph` the work is dropped.
   The caller then frees the capture, and has its `replays`. */
cuseam_status seam_capture_end(seam_capture *capture, const seam_stream *stream, OpaqueCUgraphExec *graph);

/* Releases them after the work that the stream with this serial number has now or, if that stream is gone or
   being captured, after all work in the context. It does not wait. */
void seam_release_after_stream(cuseam_device *device, seam_object *objects, OpaqueCUstream stream,
                               uint64_t serial);

/* All of a public `_async` destroy function. `call` is its name. */
cuseam_status seam_object_destroy_async(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                        OpaqueCUstream stream, const char *call);

#endif
