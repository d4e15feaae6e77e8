/* The one record of a GPU's context, which all devices on it share, whatever their instance. A host device
   has a record of its own. */
#ifndef SEAM_DEVICE_CONTEXT_H
#define SEAM_DEVICE_CONTEXT_H

#include "device/device.h"

/* A capture that cuseam_capture_begin opened. */
typedef struct seam_capture {
    uint64_t serial;
    cuseam_device *device;
    struct seam_replays *replays; /* of its host functions, or null; the device's mutex guards it */
    atomic_bool has_waits;        /* it holds a wait for something outside the context */
    struct seam_capture *next;    /* an older one */
} seam_capture;

/* Objects on their way from the registry to the driver. See release.h. */
typedef struct seam_release {
    cuseam_device *device;
    seam_object *objects;
    seam_cost cost;
    uint64_t size; /* of the memory among them */
    uint64_t serial, since_ns;
    OpaqueCUevent mark; /* that it waits for; if null, the one of the release before it in its lane */
    bool is_close, is_held_back, is_unmarked, is_finishing;
    bool has_lost_mark;        /* the driver would not say whether the mark that it shares is reached */
    bool was_put_off;          /* by a capture, in a call that would have waited */
    struct seam_release *next; /* in its list or lane */
    struct seam_release *older, *newer; /* among all */
    /* A lane is the releases that wait for one stream, in order. Only its first has these. */
    uint64_t lane;
    struct seam_release *last_in_lane, *next_lane;
} seam_release;

typedef struct seam_release_list {
    seam_release *first, *last;
    uint64_t count, size;
} seam_release_list;

typedef struct seam_release_thread {
    seam_thread thread;
    seam_condition called;
    bool is_started, is_idle;
} seam_release_thread;

/* A release that a thread has taken to the driver. */
typedef struct seam_finishing {
    const seam_release *release;
    struct seam_finishing *next;
} seam_finishing;

typedef struct seam_releases {
    seam_release *oldest, *newest;
    uint64_t size, finished;     /* the memory in all of them; how many have been finished */
    seam_release *lanes;         /* waiting for an event */
    seam_release_list unmarked;  /* waiting for the whole context, where no event could be recorded */
    seam_release_list held_back; /* waiting for the release of their children */
    seam_release_list ready[SEAM_COST_KEEP + 1];
    seam_range *ranges; /* the memory's addresses */
    seam_finishing *finishing;
    atomic_size_t range_count; /* with one more for each of `finishing` */
    uint64_t next_idle_look_ns, next_stall_ns;
    unsigned hurrying; /* threads that wait for releases */
    bool is_polling, stopping;
    seam_release_thread quick, slow;
} seam_releases;

typedef struct seam_context {
    atomic_uint capture_count;
    atomic_uint launch_holders; /* see seam_releases_finish_stalling */
    atomic_bool is_lost;
    atomic_bool has_freed_in_order; /* the driver may hold memory until a stream gets to its release */
    /* Of the layer that queues waits which can be given up. Set once, `wait_state` first. */
    _Atomic(const struct seam_wait_hooks *) wait_hooks;
    void *wait_state;

    /* Its identity. The mutex of the process's list guards `next` and changes of `users`. */
    const void *plugin; /* null if it is in no list */
    uint32_t device_index;
    uint64_t handle, id;
    atomic_bool is_primary;
    atomic_size_t users; /* devices whose close has not returned */
    struct seam_context *next;

    seam_mutex mutex; /* guards all but the last two; never held across a plugin call */
    seam_condition changed;
    uint64_t last_serial; /* of streams, captures and releases */
    cuseam_device *devices;
    size_t holds;         /* the sum of the devices' */
    seam_stream *streams; /* that the devices made */
    seam_registry works;  /* the seam_work of each stream and event */
    seam_work default_work, *unused_works;
    /* These two exclude each other, because a wait for the whole context would ruin a capture. */
    seam_capture *captures;
    unsigned whole_waits;
    /* So do these. See the gate in wait.h. */
    unsigned gate_holders, waits_entering;
    uint64_t waits_queued;
    seam_releases releases;

    seam_mutex wait_marks_mutex; /* held across calls that do not wait */
    struct seam_wait_mark *wait_marks;
} seam_context;

/* A record for a device that is about to open; free() it if that fails. Null if memory has run out. */
seam_context *seam_context_new(void);
/* Sets `device->context` to the record that its context has already, and frees `fresh`, or else to `fresh`.
 */
void seam_context_join(cuseam_device *device, uint32_t device_index, seam_context *fresh);
/* Takes a closing device off the context's list, so that no more threads come to hold it. */
void seam_context_remove(cuseam_device *device);
/* Ends one use. For the last it returns false while a release is pending, and else sets `was_last`; the
   caller then stops the threads and calls seam_context_free. */
bool seam_context_leave(seam_context *context, bool *was_last);
void seam_context_free(seam_context *context, bool forked);

/* With the context's mutex held: the open capture with this serial number, or null. */
static inline seam_capture *seam_capture_find(const seam_context *context, uint64_t serial) {
    seam_capture *capture = context->captures;
    while (capture && capture->serial != serial) capture = capture->next;
    return capture;
}

/* Returns an open device on this context of the plugin's, or with null on the primary one; else null. It is
   held: its backend stays until seam_device_let_go. */
cuseam_device *seam_device_hold_open(const seam_plugin *plugin, uint32_t device_index,
                                     const OpaqueCUcontext *handle);
/* These two need the context's mutex held. */
void seam_device_hold(cuseam_device *device);
void seam_device_let_go(cuseam_device *device);

#endif
