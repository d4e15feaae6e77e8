/* What is noted of a capture while it is open, for the graph that it becomes. */
#ifndef SEAM_STREAM_CAPTURE_H
#define SEAM_STREAM_CAPTURE_H

#include "device/context.h"

/* One cuseam_launch, with what a later change of it must keep. */
typedef struct seam_captured_launch {
    uint64_t node;
    uint64_t function, function_serial;
    uint32_t flags, cluster[3];
} seam_captured_launch;

/* One cuseam_alloc_async. It is `borrowed` where the driver allocates at each replay. Otherwise it is plain
   memory, which becomes a child of the graph. */
typedef struct seam_captured_memory {
    seam_object object;
    cuseam_memory_info info;
    uint64_t size;             /* that copies may use; 0 once it is freed */
    const seam_work *freed_on; /* the stream whose later work may have the plain memory again */
} seam_captured_memory;

/* Every seam_capture is one of these. While it is open, the context's mutex guards what follows `id`. */
typedef struct seam_recording {
    seam_capture capture;
    const seam_work *origin;
    uint64_t id; /* the plugin's; 0 if its graphs cannot change */
    /* A hash of the order in which launches and events came to its streams. */
    uint64_t shape;
    const seam_work **members; /* the other streams and the events, in the order of their first use */
    size_t member_count;
    seam_captured_launch *launches;
    size_t launch_count;
    bool is_incomplete;       /* memory ran out for one of those lists */
    seam_object *allocations; /* seam_captured_memory, newest first */
} seam_recording;

static inline void seam_shape_add(uint64_t *shape, uint64_t value) {
    const uint64_t mixed = (*shape + value + 1) * UINT64_C(0x9E3779B97F4A7C15);
    *shape = mixed ^ mixed >> 29;
}

/* The capture of this device's that the stream began or has joined, or null. It lasts while the stream is in
   it. */
seam_recording *seam_recording_of(cuseam_device *device, const seam_stream *stream);

/* These do nothing unless the work went into a capture of the device's. */
void seam_recording_add_launch(cuseam_device *device, uint64_t id, const seam_stream *stream,
                               const seam_captured_launch *launch);
void seam_recording_add_event(cuseam_device *device, const seam_stream *stream, const seam_work *event,
                              bool is_wait);

/* Frees a capture that is closed, with all that no graph has taken from it. */
void seam_recording_free(seam_recording *recording);

#endif
