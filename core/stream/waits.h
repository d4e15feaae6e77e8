/* Which work follows which timeline waits, so that a released wait never looks like success. Streams,
   events and host functions call these; while nothing follows a wait they cost one load. */
#ifndef SEAM_STREAM_WAITS_H
#define SEAM_STREAM_WAITS_H

#include "device/device.h"

static inline bool seam_waits_any(seam_ordered *ordered) {
    return atomic_load_explicit(&ordered->waits, memory_order_acquire) != NULL;
}

/* From now on `to` follows what `from` follows: in place of its own waits (an event's record, a host
   function) or beside them (a stream that waits for an event). Called before the work is queued. */
cuseam_status seam_waits_replace(cuseam_device *device, seam_ordered *to, seam_ordered *from);
cuseam_status seam_waits_merge(cuseam_device *device, seam_ordered *to, seam_ordered *from);

/* After the work is done: CUSEAM_ERROR_PEER_LOST if it followed a wait that was released and not met.
   Null asks about all of the device's work. */
cuseam_status seam_waits_verdict(cuseam_device *device, seam_ordered *ordered);
/* The same for a host function, which is told even if the timeline has been destroyed. Calls no plugin. */
cuseam_status seam_waits_verdict_for_call(cuseam_device *device, seam_ordered *ordered);

/* Frees the object's list. Calls no plugin, and is safe after a fork. */
void seam_waits_drop(cuseam_device *device, seam_ordered *ordered);

/* In a forked child: whether another thread was changing the timelines or a wait list at the fork. */
bool seam_timelines_are_torn(cuseam_device *device);

/* The last step of a close before the plugin's: frees cuseam_device::timelines. */
void seam_timelines_fini(cuseam_device *device);

#endif
