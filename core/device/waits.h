/* Work can be spoiled: it followed a wait that was given up, and so ran on data that never came. Streams,
   events and host functions pass on which waits their work follows, so that this never looks like success.
   The layer that queues such waits keeps the lists, through these hooks. Work that follows none costs one
   load. */
#ifndef SEAM_STREAM_WAITS_H
#define SEAM_STREAM_WAITS_H

#include "device/device.h"

typedef struct seam_wait_hooks {
    /* From now on `to` follows what `from` follows: in place of its own waits (an event's record, a host
       function) or beside them (a stream that waits for an event). Called before the work is queued. */
    cuseam_status (*replace)(cuseam_device *device, seam_work *to, seam_work *from);
    cuseam_status (*merge)(cuseam_device *device, seam_work *to, seam_work *from);
    /* After the work is done: CUSEAM_ERROR_PEER_LOST if it is spoiled. Null asks about all of the device's.
     */
    cuseam_status (*check)(cuseam_device *device, seam_work *work);
    /* The same for a host function, which also hears of a loss that the program has dealt with since it was
       queued. Calls no plugin. */
    cuseam_status (*check_for_call)(cuseam_device *device, seam_work *work);
    /* Frees the work's list. Calls no plugin, and is safe after a fork. */
    void (*drop)(cuseam_device *device, seam_work *work);
} seam_wait_hooks;

static inline bool seam_waits_any(seam_work *work) {
    return atomic_load_explicit(&work->waits, memory_order_acquire) != NULL;
}

static inline const seam_wait_hooks *seam_wait_hooks_of(cuseam_device *device) {
    return device->wait_hooks;
}

static inline cuseam_status seam_waits_replace(cuseam_device *device, seam_work *to, seam_work *from) {
    if (!seam_waits_any(to) && !seam_waits_any(from)) return CUSEAM_OK;
    return seam_wait_hooks_of(device)->replace(device, to, from);
}

static inline cuseam_status seam_waits_merge(cuseam_device *device, seam_work *to, seam_work *from) {
    return seam_waits_any(from) ? seam_wait_hooks_of(device)->merge(device, to, from) : CUSEAM_OK;
}

static inline cuseam_status seam_waits_check(cuseam_device *device, seam_work *work) {
    const bool may_be_spoiled = work ? seam_waits_any(work) : seam_wait_hooks_of(device) != NULL;
    return may_be_spoiled ? seam_wait_hooks_of(device)->check(device, work) : CUSEAM_OK;
}

static inline cuseam_status seam_waits_check_for_call(cuseam_device *device, seam_work *work) {
    return seam_waits_any(work) ? seam_wait_hooks_of(device)->check_for_call(device, work) : CUSEAM_OK;
}

static inline void seam_waits_drop(cuseam_device *device, seam_work *work) {
    if (seam_waits_any(work)) seam_wait_hooks_of(device)->drop(device, work);
}

#endif
