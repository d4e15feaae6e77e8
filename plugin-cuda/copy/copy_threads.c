#include "copy/copy_threads.h"

#include "copy/past_cache.h"

/* Waking a thread costs as much as copying a chunk, so the caller wakes only this many, and each of them as
   many more. */
enum { WAKE_FAN_OUT = 3 };

static void copy_chunk(const ring *self, uint64_t chunk) {
    const host_rows host = self->host;
    const uint64_t at = chunk * host.chunk_size;
    char *pinned = ring_place(self, chunk);
    uint64_t left = host.size - at < host.chunk_size ? host.size - at : host.chunk_size;
    for (uint64_t row = at / host.row_size, column = at % host.row_size; left; row++, column = 0) {
        const size_t size = host.row_size - column < left ? host.row_size - column : left;
        char *pageable = host.start + row * host.pitch + column;
        char *to = host.is_upload ? pinned : pageable;
        const char *from = host.is_upload ? pageable : pinned;
        if (self->bypass_cache)
            copy_past_cache(to, from, size);
        else
            memcpy(to, from, size);
        pinned += size;
        left -= size;
    }
    if (self->bypass_cache) past_cache_fence();
}

bool ring_copy_chunk(ring *self) {
    uint64_t number = atomic_load(&self->claimed);
    do {
        if (number >= atomic_load(&self->opened)) return false;
    } while (!atomic_compare_exchange_weak(&self->claimed, &number, number + 1));

    const uint64_t chunk = number - self->first;
    copy_chunk(self, chunk);
    atomic_store(&self->copied[chunk % self->length], number + 1);
    return true;
}

uint64_t ring_copied_chunks(ring *self, uint64_t known) {
    while (atomic_load(&self->copied[known % self->length]) == self->first + known + 1) known++;
    return known;
}

static void help(copy_threads *self, uint32_t round) {
    uint64_t idle_since = seam_now_ns();
    while (atomic_load(&self->round) == round) {
        bool worked = false;
        for (size_t i = 0; i < MOST_RINGS; i++) worked |= ring_copy_chunk(&self->rings[i]);
        if (worked)
            idle_since = seam_now_ns();
        else
            seam_back_off(idle_since);
    }
}

static void serve(void *argument) {
    struct copy_thread *helper = argument;
    copy_threads *self = helper->all;
    const uint32_t rank = (uint32_t)(helper - self->each);
    seam_mutex_lock(&self->mutex);
    while (!self->closing) {
        if (rank >= self->wanted) {
            seam_condition_wait(&helper->called, &self->mutex);
            continue;
        }
        const uint32_t awake = self->wanted, round = atomic_load(&self->round);
        seam_mutex_unlock(&self->mutex);
        for (uint32_t next = WAKE_FAN_OUT * (rank + 1); next < WAKE_FAN_OUT * (rank + 2) && next < awake;
             next++)
            seam_condition_broadcast(&self->each[next].called);
        help(self, round);
        seam_mutex_lock(&self->mutex);
    }
    seam_mutex_unlock(&self->mutex);
}

void copy_threads_init(copy_threads *self, uint32_t most_threads) {
    seam_mutex_init(&self->mutex);
    self->most_threads = most_threads < MOST_COPY_THREADS ? most_threads : MOST_COPY_THREADS;
    for (uint32_t i = 0; i < self->most_threads; i++) {
        self->each[i].all = self;
        seam_condition_init(&self->each[i].called);
    }
}

void copy_threads_stop(copy_threads *self) {
    seam_mutex_lock(&self->mutex);
    self->closing = true;
    seam_mutex_unlock(&self->mutex);
    for (uint32_t i = 0; i < self->started; i++) {
        seam_condition_broadcast(&self->each[i].called);
        seam_thread_join(&self->each[i].thread);
    }
}

void copy_threads_begin_transfer(copy_threads *self, uint64_t threads) {
    seam_mutex_lock(&self->mutex);
    self->transfers++;
    const uint32_t before = self->wanted;
    const uint32_t wanted =
        threads < self->most_threads - before ? before + (uint32_t)threads : self->most_threads;
    self->wanted = wanted;
    for (; self->started < wanted; self->started++) {
        struct copy_thread *helper = &self->each[self->started];
        if (seam_thread_start_named(&helper->thread, "cuseam-copy", serve, helper) != CUSEAM_OK) break;
    }
    seam_mutex_unlock(&self->mutex);
    /* Those that are awake already wake nobody, so wake each whose waker is among them. */
    for (uint32_t i = before; i < wanted && i < WAKE_FAN_OUT * (before + 1); i++)
        seam_condition_broadcast(&self->each[i].called);
}

void copy_threads_end_transfer(copy_threads *self) {
    seam_mutex_lock(&self->mutex);
    if (--self->transfers == 0) {
        self->wanted = 0;
        atomic_fetch_add(&self->round, 1);
    }
    seam_mutex_unlock(&self->mutex);
}
