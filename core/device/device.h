/* An open device, and the steps that every public function of a device takes. */
#ifndef SEAM_DEVICE_DEVICE_H
#define SEAM_DEVICE_DEVICE_H

#include "base/bits.h"
#include "loader/instance.h"

typedef enum seam_device_state { SEAM_DEVICE_CLOSED, SEAM_DEVICE_OPEN, SEAM_DEVICE_LOST } seam_device_state;

/* What the work of a stream, an event or a host function follows. All devices of a context that know a stream
   or an event share this. */
typedef struct seam_work {
    seam_object object;
    _Atomic(struct seam_waits *) waits; /* those that may never be met, or null; see spoiled_work.h */
    _Atomic uint64_t capture;           /* the serial number of the last capture that it was part of */
    size_t users;
    struct seam_work *next_unused;
} seam_work;

typedef struct seam_stream {
    seam_object object;
    seam_work *work;
    bool sync_sleeps;
    cuseam_device *device;
    uint64_t serial;
    _Atomic(struct seam_capture *) capture; /* that cuseam_capture_begin opened on it */
    /* The context's mutex guards these. Borrowed streams are in no list. */
    struct seam_stream *next, **link;
    unsigned markers; /* threads that are recording an event on it, for a wait of their own */
    seam_label label;
} seam_stream;

/* State that a higher layer keeps once for each device. It is the first member of that state. */
typedef struct seam_part {
    const struct seam_part_kind *kind;
    struct seam_part *next;
} seam_part;

typedef struct seam_part_kind {
    size_t size;
    /* Optional, at close and before the wait for the device: ends whatever could block that. */
    void (*interrupt)(cuseam_device *device, seam_part *part);
    /* Optional, after that wait, which `is_idle` says was complete: the program is called no more. */
    void (*finish)(cuseam_device *device, seam_part *part, bool is_idle);
    /* Optional, after all objects are released: releases what the part holds, but not its block. */
    void (*release)(cuseam_device *device, seam_part *part);
} seam_part_kind;

struct cuseam_device {
    _Atomic(seam_device_state) state;
    uint32_t fork_count;
    cuseam_backend_device *backend;
    const cuseam_plugin_table *table; /* full length; a missing slot is null */
    uint32_t max_grid[3], max_block[3];
    struct seam_context *context;
    seam_stream default_stream;
    seam_registry registry;

    cuseam_instance *instance;
    const cuseam_instance_options *options; /* for seam_log */
    struct seam_plugin *plugin;
    cuseam_device_info info;
    cuseam_device *next;
    atomic_bool closing, released, loss_is_logged;
    atomic_uint users;          /* the close, and the release that it may leave pending */
    _Atomic uint64_t closed_ns; /* 0 until the block may be used again */
    seam_object *self;          /* stands for the device in that release */

    /* The context's mutex guards these two. */
    cuseam_device *next_in_context;
    size_t holds; /* pending releases, and threads that use the backend for another device's sake */

    seam_mutex mutex; /* guards what follows; never held across a plugin call */
    seam_part *parts;
    seam_outcome close_outcome;
    char first_cause[512]; /* of the loss */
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

extern _Thread_local bool seam_is_release_thread;

/* Calls a slot of the device's plugin, passing the backend device first. */
#define SEAM_CALL(device, slot, ...)                                                                         \
    ((device)->table->slot ? seam_slot_result(device, (device)->table->slot((device)->backend, __VA_ARGS__)) \
                           : seam_slot_missing(device, #slot))
#define SEAM_CALL_0(device, slot)                                                                            \
    ((device)->table->slot ? seam_slot_result(device, (device)->table->slot((device)->backend))              \
                           : seam_slot_missing(device, #slot))
/* The same for seam_kind::release. It skips the plugin after a fork, and for what is not ours or is stale. */
#define SEAM_CALL_RELEASE(device, object, slot, ...)                                                         \
    (seam_forked(device) || (object)->borrowed ? CUSEAM_OK : SEAM_CALL(device, slot, __VA_ARGS__))
/* Defines `function` as the seam_kind::release of a handle that one slot destroys. */
#define SEAM_DEFINE_RELEASE(function, handle_type, slot)                                                     \
    static cuseam_status function(cuseam_device *device, seam_object *object) {                              \
        handle_type handle;                                                                                  \
        SEAM_SET_BITS(handle, object->bits);                                                                 \
        return SEAM_CALL_RELEASE(device, object, slot, handle);                                              \
    }

/* Logs a failed step of a clean-up, and keeps the first in `outcome`, which may be null, and for a close. */
void seam_clean_up_step(cuseam_device *device, const char *what, cuseam_status status, seam_outcome *outcome);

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
