/* An open device, and the steps that every public function of a device takes. */
#ifndef SEAM_DEVICE_DEVICE_H
#define SEAM_DEVICE_DEVICE_H

#include "base/arguments.h"
#include "base/bits.h"
#include "base/message.h"
#include "base/os/process.h"
#include "registry/registry.h"

#include <cuseam/plugin.h>

typedef enum seam_device_state { SEAM_DEVICE_CLOSED, SEAM_DEVICE_OPEN, SEAM_DEVICE_LOST } seam_device_state;

/* A stream or an event. */
typedef struct seam_ordered {
    seam_object object;
    /* The timeline waits that its work follows, or null. See timeline_waits.h. */
    _Atomic(struct seam_waits *) waits;
} seam_ordered;

typedef struct seam_stream {
    seam_ordered ordered;
    atomic_bool capturing; /* by cuseam_capture_begin */
} seam_stream;

struct cuseam_device {
    _Atomic(seam_device_state) state;
    uint32_t fork_count;
    cuseam_backend_device *backend;
    const cuseam_plugin_table *table; /* full length; a missing slot is null */
    uint32_t max_grid[3], max_block[3];
    seam_stream default_stream;
    seam_registry registry;

    cuseam_instance *instance;
    const cuseam_instance_options *options; /* for seam_log */
    struct seam_plugin *plugin;
    cuseam_device_info info;
    cuseam_device *next;
    atomic_bool closing;
    _Atomic uint64_t closed_ns; /* 0 until the block may be used again */

    seam_mutex mutex; /* guards what follows; never held across a plugin call */
    seam_condition changed;
    /* The two exclude each other, because a wait for idle would ruin a capture. */
    atomic_uint captures;
    unsigned idle_waits;
    seam_object *deferred, **deferred_tail; /* releases that wait for the captures to end */
    struct seam_host_call *host_calls;
    struct seam_timelines *timelines;
    char first_cause[512]; /* of the loss */
};

/* How many of the user's callbacks this thread is inside. */
extern _Thread_local int seam_callback_depth;

static inline bool seam_forked(const cuseam_device *device) {
    return device->fork_count != seam_fork_count;
}

cuseam_status seam_device_refuse(cuseam_device *device, const char *call);
/* For a call under way: another thread may have learnt of a loss since its SEAM_ENTER. */
cuseam_status seam_device_check_not_lost(const cuseam_device *device);

/* The first step of a call: fails for a null, closed, lost or forked device, and inside a callback. */
#define SEAM_ENTER(device)                                                                                   \
    do {                                                                                                     \
        if (!(device) || (device)->state != SEAM_DEVICE_OPEN || seam_forked(device) || seam_callback_depth)  \
            return seam_device_refuse(device, __func__);                                                     \
    } while (0)

/* The same for a call that works on a lost device too. */
#define SEAM_ENTER_EVEN_IF_LOST(device)                                                                      \
    do {                                                                                                     \
        if (!(device) || (device)->state == SEAM_DEVICE_CLOSED || seam_callback_depth)                       \
            return seam_device_refuse(device, __func__);                                                     \
    } while (0)

/* Takes over a failed slot's message, and notes a lost device. Returns a failure. */
cuseam_status seam_slot_failed(cuseam_device *device, cuseam_status status);
cuseam_status seam_slot_missing(const cuseam_device *device, const char *slot);

static inline cuseam_status seam_slot_result(cuseam_device *device, cuseam_status status) {
    return status == CUSEAM_OK ? CUSEAM_OK : seam_slot_failed(device, status);
}

/* Calls a slot of the device's plugin, passing the backend device first. */
#define SEAM_CALL(device, slot, ...)                                                                         \
    ((device)->table->slot ? seam_slot_result(device, (device)->table->slot((device)->backend, __VA_ARGS__)) \
                           : seam_slot_missing(device, #slot))
#define SEAM_CALL_0(device, slot)                                                                            \
    ((device)->table->slot ? seam_slot_result(device, (device)->table->slot((device)->backend))              \
                           : seam_slot_missing(device, #slot))
/* The same for seam_kind::release, which skips the plugin after a fork. */
#define SEAM_CALL_RELEASE(device, slot, ...)                                                                 \
    (seam_forked(device) ? CUSEAM_OK : SEAM_CALL(device, slot, __VA_ARGS__))

cuseam_support seam_device_support(const cuseam_device *device, cuseam_feature feature);
/* Fails with CUSEAM_ERROR_UNSUPPORTED if the feature is absent. */
cuseam_status seam_device_require(const cuseam_device *device, cuseam_feature feature);
/* Fails with CUSEAM_ERROR_WRONG_DEVICE unless `uuid` is the device's. `what` is "memory" or the like. */
cuseam_status seam_device_match(const cuseam_device *device, const cuseam_uuid *uuid, const char *what);

#endif
