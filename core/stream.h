#ifndef SEAM_STREAM_H
#define SEAM_STREAM_H

#include "object.h"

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

/* Whether cuseam or another library is capturing the stream. */
cuseam_status seam_stream_capturing(cuseam_device *device, OpaqueCUstream stream, bool *capturing);

/* Looks the stream up and fails if it is being captured. `found` may be null. */
cuseam_status seam_stream_get_uncaptured(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                         seam_stream **found);

#endif
