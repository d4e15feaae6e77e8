/* Threads that copy chunks between pageable memory and rings of pinned memory. They never call the driver,
   so they need no context, and nothing that a stream waits for can hold them up. */
#ifndef PLUGIN_COPY_COPY_THREADS_H
#define PLUGIN_COPY_COPY_THREADS_H

#include "base/os/thread.h"

#include <stdatomic.h>

enum {
    CHUNK_SIZE = 128 << 10,
    RING_SEGMENTS = 4,
    RING_MOST_CHUNKS = 256,
    MOST_RINGS = 8,
    MOST_COPY_THREADS = 64
};

/* The pageable end of a transfer. A plain transfer is one row. */
typedef struct host_rows {
    char *start;
    uint64_t pitch, row_size;
    uint64_t size;       /* of all rows, without padding */
    uint64_t chunk_size; /* up to CHUNK_SIZE, and whole rows if one fits */
    bool is_upload;
} host_rows;

/* Chunks are numbered on from one transfer to the next, so a thread that is late cannot claim an old one.
   The ring's owner may change the plain fields whenever all open chunks are copied. */
typedef struct ring {
    char *segments[RING_SEGMENTS]; /* pinned, each when a transfer first reaches it */
    uint64_t length;               /* in chunks, a multiple of RING_SEGMENTS */
    host_rows host;
    bool bypass_cache;
    uint64_t first;           /* the number of this transfer's first chunk, which is at the ring's start */
    _Atomic uint64_t opened;  /* chunks below this may be copied */
    _Atomic uint64_t claimed; /* those below this have a thread */
    _Atomic uint64_t copied[RING_MOST_CHUNKS]; /* for each place, 1 + the number of its last copied chunk */
} ring;

typedef struct copy_threads {
    ring rings[MOST_RINGS];
    _Atomic uint32_t round; /* rises when the last transfer ends, which sends the threads back to sleep */
    seam_mutex mutex;       /* for all below */
    bool closing;
    uint32_t transfers, most_threads, started, wanted;
    struct copy_thread {
        struct copy_threads *all;
        seam_thread thread;
        seam_condition called;
    } each[MOST_COPY_THREADS];
} copy_threads;

/* `self` is zeroed. */
void copy_threads_init(copy_threads *self, uint32_t most_threads);
void copy_threads_stop(copy_threads *self);

/* Between these, up to `threads` threads look for open chunks. The caller copies too, so it does no harm if
   none can be started. */
void copy_threads_begin_transfer(copy_threads *self, uint64_t threads);
void copy_threads_end_transfer(copy_threads *self);

/* Where a chunk of the transfer, counted from 0, lies in the ring. */
static inline char *ring_place(const ring *self, uint64_t chunk) {
    const uint64_t segment_length = self->length / RING_SEGMENTS;
    return self->segments[chunk / segment_length % RING_SEGMENTS] +
           chunk % segment_length * self->host.chunk_size;
}

/* Copies one open chunk, or returns false. */
bool ring_copy_chunk(ring *self);
/* Given that the transfer's first `known` chunks are copied, returns how many are. */
uint64_t ring_copied_chunks(ring *self, uint64_t known);

#endif
