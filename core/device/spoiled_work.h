/* Work can be spoiled: it followed a wait that was given up, and so ran on data that never came. Streams,
   events and host functions pass on which waits their work follows, so that this never looks like success.
   The layer that queues such waits keeps the lists, through these hooks. Work that follows none costs one
   load. No hook calls a plugin. */
#ifndef SEAM_DEVICE_SPOILED_WORK_H
#define SEAM_DEVICE_SPOILED_WORK_H

#include "device/context.h"

typedef struct seam_wait_hooks {
    /* From now on `to` follows what `from` follows: in place of its own waits (an event's record, a host
       function) or beside them (a stream that waits for an event). Called before the work is queued. */
    cuseam_status (*replace)(seam_context *context, seam_work *to, seam_work *from);
    cuseam_status (*merge)(seam_context *context, seam_work *to, seam_work *from);
    /* After the work is done: CUSEAM_ERROR_PEER_LOST if it is spoiled. Null asks about all of the device's.
     */
    cuseam_status (*check)(cuseam_device *device, seam_work *work);
    /* The same for a host function, which also hears of a loss that the program has dealt with since it was
       queued. */
    cuseam_status (*check_for_call)(seam_context *context, seam_work *work);
    /* Drops the waits that can no longer spoil the work. */
    void (*prune)(seam_context *context, seam_work *work);
    /* Drops them all. */
    void (*drop)(seam_context *context, seam_work *work, bool forked);
    /* Whether a stream may be waiting for something that only the program or a peer can bring about. */
    bool (*any_unmet)(seam_context *context);
    /* In a forked child: whether another thread was changing the state at the fork. */
    bool (*was_changing_at_fork)(seam_context *context);
    /* Frees seam_context::wait_state, once no list is left. */
    void (*destroy)(seam_context *context, bool forked);
} seam_wait_hooks;

static inline bool seam_waits_any(seam_work *work) {
    return atomic_load_explicit(&work->waits, memory_order_acquire) != NULL;
}

static inline const seam_wait_hooks *seam_wait_hooks_of(seam_context *context) {
    return context->wait_hooks;
}

static inline cuseam_status seam_waits_replace(seam_context *context, seam_work *to, seam_work *from) {
    if (!seam_waits_any(to) && !seam_waits_any(from)) return CUSEAM_OK;
    return seam_wait_hooks_of(context)->replace(context, to, from);
}

static inline cuseam_status seam_waits_merge(seam_context *context, seam_work *to, seam_work *from) {
    return seam_waits_any(from) ? seam_wait_hooks_of(context)->merge(context, to, from) : CUSEAM_OK;
}

static inline cuseam_status seam_waits_check(cuseam_device *device, seam_work *work) {
    const bool may_be_spoiled = work ? seam_waits_any(work) : seam_wait_hooks_of(device->context) != NULL;
    return may_be_spoiled ? seam_wait_hooks_of(device->context)->check(device, work) : CUSEAM_OK;
}

static inline cuseam_status seam_waits_check_for_call(seam_context *context, seam_work *work) {
    return seam_waits_any(work) ? seam_wait_hooks_of(context)->check_for_call(context, work) : CUSEAM_OK;
}

static inline void seam_waits_drop(seam_context *context, seam_work *work, bool forked) {
    if (seam_waits_any(work)) seam_wait_hooks_of(context)->drop(context, work, forked);
}

#endif
