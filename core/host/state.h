#ifndef SEAM_HOST_STATE_H
#define SEAM_HOST_STATE_H

#include "base/bits.h"
#include "base/message.h"
#include "base/os/thread.h"
#include "base/range_tree.h"

#include <cuseam/plugin.h>

typedef struct cuseam_backend_device host_device;

/* One step of a stream. It is the first member of a block that is freed once it has run. */
typedef struct host_work {
    void (*run)(host_device *host, struct host_work *work); /* with no lock held */
    struct host_work *next;
    uint64_t serial;
} host_work;

typedef struct host_stream {
    host_device *host;
    host_work *first, *last; /* `first` stays queued while it runs */
    seam_condition wake;
    seam_thread thread;
    bool started, destroyed;
    struct host_stream *next; /* among those that were started */
} host_stream;

struct cuseam_backend_device {
    seam_mutex mutex; /* guards all here, and in streams and events */
    bool changing;    /* tells a forked child that another thread was changing the state */
    seam_condition progress;
    uint64_t serial;
    host_stream default_stream, *started;
    seam_range *blocks;
};

static inline void host_lock(host_device *host) {
    seam_mutex_lock(&host->mutex);
    host->changing = true;
}

static inline void host_unlock(host_device *host) {
    host->changing = false;
    seam_mutex_unlock(&host->mutex);
}

static inline void host_wait(host_device *host, seam_condition *condition) {
    host->changing = false;
    seam_condition_wait(condition, &host->mutex);
    host->changing = true;
}

/* Queues a copy of the `size` bytes at `work`, with `extra` more bytes from `data` after them. */
cuseam_status seam_host_queue(host_device *host, OpaqueCUstream stream, const host_work *work, size_t size,
                              const void *data, size_t extra);
#define HOST_QUEUE(host, stream, step) seam_host_queue(host, stream, &(step).work, sizeof(step), NULL, 0)

bool seam_host_stream_idle(host_device *host, OpaqueCUstream stream);
void seam_host_streams_open(host_device *host);
void seam_host_streams_close(host_device *host);

/* Whether the address is in the device's memory, which all counts as pinned. */
bool seam_host_knows(host_device *host, const void *address);
void seam_host_memory_close(host_device *host);

void seam_host_copy_slots(cuseam_plugin_table *table);
void seam_host_event_slots(cuseam_plugin_table *table);
void seam_host_memory_slots(cuseam_plugin_table *table);
void seam_host_stream_slots(cuseam_plugin_table *table);

#endif
