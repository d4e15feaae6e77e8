/* An open device, and the steps that every public function of a device takes. */
#ifndef SEAM_DEVICE_DEVICE_H
#define SEAM_DEVICE_DEVICE_H

#include "base/bits.h"
#include "loader/instance.h"

typedef enum seam_device_state { SEAM_DEVICE_CLOSED, SEAM_DEVICE_OPEN, SEAM_DEVICE_LOST } seam_device_state;

/* What stands for a point in queued work: a stream, an event or a host function. */
typedef struct seam_work {
    seam_object object;
    /* The waits that the work follows and that may never be met, or null. See stream/waits.h. */
    _Atomic(struct seam_waits *) waits;
} seam_work;

typedef struct seam_stream {
    seam_work work;
    atomic_bool capturing; /* by cuseam_capture_begin */
} seam_stream;

/* State that a higher layer keeps once for each device. It is the first member of that state. */
typedef struct seam_part {
    const struct seam_part_kind *kind;
    struct seam_part *next;
} seam_part;

typedef struct seam_part_kind {
    size_t size;
    bool is_released_last; /* other parts use it while they are released */
    /* Optional. Fills in a new part, which is zeroed. */
    void (*init)(cuseam_device *device, seam_part *part);
    /* Optional, at close: waits for what may outlast the wait for the device. */
    void (*finish)(cuseam_device *device, seam_part *part);
    /* Optional, in a forked child: whether another thread was changing the part at the fork. */
    bool (*was_changing_at_fork)(seam_part *part);
    /* At close, after all objects are released: releases what the part holds, but not its block. */
    void (*release)(cuseam_device *device, seam_part *part);
} seam_part_kind;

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
    seam_part *parts;
    _Atomic(const struct seam_wait_hooks *) wait_hooks; /* set before any work has `waits` */
    char first_cause[512];                              /* of the loss */
};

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

/* Returns the device's part of this kind, or null if it has none yet. */
void *seam_part_find(cuseam_device *device, const seam_part_kind *kind);
/* The same, but makes it if need be. Null means that memory ran out. */
void *seam_part_get(cuseam_device *device, const seam_part_kind *kind);

cuseam_support seam_device_support(const cuseam_device *device, cuseam_feature feature);
/* Fails with CUSEAM_ERROR_UNSUPPORTED if the feature is absent. */
cuseam_status seam_device_require(const cuseam_device *device, cuseam_feature feature);
/* Fails with CUSEAM_ERROR_WRONG_DEVICE unless `uuid` is the device's. `what` is "memory" or the like. */
cuseam_status seam_device_match(const cuseam_device *device, const cuseam_uuid *uuid, const char *what);

#endif
