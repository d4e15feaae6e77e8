/* What stands behind a timeline: a page that every process maps and that streams wait on and write.

   A stream's wait ends only when the word rises, so a lost timeline's waits are released by writing a value
   above all true ones. Before that the last true value is fixed, and whoever asks afterwards compares the
   wait's value with that one. Peers can write anything to the page: what was once read from it is kept here,
   and no loop ends only by its contents. */
#ifndef SEAM_SHARING_TIMELINE_COUNTER_H
#define SEAM_SHARING_TIMELINE_COUNTER_H

#include "base/os/lifeline.h"
#include "device/spoiled_work.h"

/* Part of the message format, version 1. */
typedef struct seam_timeline_page {
    _Atomic uint64_t word;
    uint64_t unused[15];
    _Atomic uint64_t lost_at; /* 0, then SEAM_LOST_BIT and the last true value */
} seam_timeline_page;

#define SEAM_LOST_BIT (UINT64_C(1) << 63)

/* One process that has the timeline. */
typedef struct seam_peer {
    seam_lifeline *lifeline;
    struct seam_peer *next;
} seam_peer;

typedef _Atomic(struct seam_waits *) seam_wait_list;

/* A queued signal that follows an unmet wait on the same timeline. */
typedef struct seam_later_signal {
    uint64_t awaited, value;
    struct seam_later_signal *next;
} seam_later_signal;

/* Outlives its handle while queued work may touch the page, and the page while a wait list names it. */
typedef struct seam_counter {
    struct seam_timelines *all;
    cuseam_device *device;    /* valid while it has its page */
    seam_object *page_object; /* stands for the page in its release */
    seam_timeline_page *page;
    cuseam_memory_info memory;
    _Atomic(const char *) loss; /* the cause, or null; set under the mutex */

    struct seam_counter *next, **link;
    size_t references;
    seam_peer *peers;
    uint64_t reached;  /* the highest value that is known to be true */
    uint64_t awaited;  /* the highest that a stream of this device was made to wait for */
    uint64_t promised; /* the highest that one was made to signal */
    uint64_t coming;   /* the same, without `later_signals` */
    seam_later_signal *later_signals;
    seam_wait_list waits_before_signals; /* the waits that those signals follow */
    uint64_t release_at;                 /* when its waits may be released; 0 until the loss is passed on */
    bool reported;                       /* the program has been told of a released wait */
    bool
        tells_each; /* no destroy could tell it, so each stream and event that followed the wait does, once */
    bool destroyed;
    bool abandoned; /* its destroy waits for a stream, so the program can signal it no more */
} seam_counter;

/* The timelines of all devices of a context: its seam_context::wait_state. */
typedef struct seam_timelines {
    seam_mutex mutex; /* guards every counter and wait list of the context */
    seam_condition changed;
    seam_counter *counters; /* those that are not destroyed */
    seam_counter *ended;    /* destroyed ones for which a stream may still wait */
    seam_thread watcher;
    bool watching, stopping;
} seam_timelines;

/* What a device keeps of its own. The mutex above guards it. */
typedef struct seam_device_timelines {
    seam_part part;
    size_t count;
    seam_wait_list unreported; /* waits that an `_async` destroy released, for the device's sync to report */
} seam_device_timelines;

/* timeline_counter.c. These take the mutex themselves. */

/* Maps and registers the page, and has it watched. */
cuseam_status seam_counter_create(cuseam_device *device, cuseam_os_handle page, seam_counter **counter);
/* Lets queued signals happen and then loses the counter, or with null all of the device's. Returns whether it
   gave up waiting for one. */
bool seam_counters_end(cuseam_device *device, seam_counter *only);
/* Loses the counter if it is not lost yet, and marks it destroyed. Returns the object whose release, after
   all work in the context, frees its page. */
seam_object *seam_counter_retire(seam_counter *counter);
/* Null until the device's first timeline. */
seam_device_timelines *seam_timelines_of(cuseam_device *device);
/* seam_wait_hooks::destroy. */
void seam_timelines_destroy(seam_context *context, bool forked);
/* One step of a host wait that began at `began_ns`. Now and then it asks the driver
   whether the device is lost, since a signal that was queued on a lost device never comes. */
void seam_counter_pause(cuseam_device *device, uint64_t began_ns, uint64_t *probed_ns);

/* All that follow need the mutex held. */

void seam_counter_unreference(seam_counter *counter);

/* timeline_watcher.c */

/* Brings `reached` and `loss` up to date with the page. */
void seam_counter_observe(seam_counter *counter);
void seam_counter_lose(seam_counter *counter, const char *cause);
/* Counts the later signals whose wait is met at `reached` as coming. */
void seam_counter_admit_signals(seam_counter *counter, uint64_t reached);
/* Returns whether one of the peers was still there. */
bool seam_counter_drop_peers(seam_counter *counter);
/* Looks for losses and passes them on, to the timelines that are signalled behind them and to the peers. */
void seam_counters_pass_losses_on(seam_timelines *all);
/* The watcher thread, given the seam_timelines. */
void seam_timelines_watch(void *timelines);

/* timeline_waits.c */

typedef struct seam_waits {
    seam_counter *counter; /* a list names each only once */
    uint64_t value;
    bool reported; /* by this list's stream or event */
    seam_wait_list next;
} seam_waits;

extern const seam_wait_hooks seam_timeline_wait_hooks;

/* Takes over `entry`, which is from calloc. */
void seam_wait_list_add(seam_wait_list *list, seam_waits *entry);
cuseam_status seam_wait_list_merge(seam_wait_list *to, seam_wait_list *from);
/* Drops the waits that are met, and returns one that never will be, or null. */
seam_waits *seam_wait_list_check(seam_wait_list *list);
void seam_wait_list_clear(seam_wait_list *list);
/* CUSEAM_ERROR_PEER_LOST, with the message for a wait for `value`; or the device's loss, if it is lost. */
cuseam_status seam_counter_unmet(const cuseam_device *device, const seam_counter *counter, uint64_t value);

#endif
