/* The calling thread moves chunks between a pinned ring and the device, while the copy threads move them
   between the ring and the pageable memory.

   A transfer takes its ring only once its stream has drained, and one that gets none in good time goes to
   the driver. So none waits for another's stream, however long that is blocked. */
#include "copy/staging.h"

#include "copy/copy_threads.h"
#include "copy/driver_rows.h"
#include "driver/profile.h"

enum {
    /* Up to this size, waking threads costs what they save, and the driver buffers an upload without waiting.
     */
    DIRECT_SIZE = 1 << 20,
    CHUNKS_PER_THREAD = 2,
    MOST_DEVICE_COPIES = 8,
    /* The calling thread sees a copy's end only between two chunks of its own. So that the device does not
       idle meanwhile, a short copy of at least SHORT_COPY_CHUNKS may follow a running one. */
    COPIES_AHEAD = 2,
    SHORT_COPY_CHUNKS = 4,
    LONGEST_COPY_CHUNKS = 32,
    THREADS_THAT_FILL_THE_BUS = 8,
    LONG_UPLOAD_SIZE = 256 << 20,
    DRIVER_BYTES_PER_NS = 8
};

/* Rows lie in the ring without their padding, and sizes and offsets count no padding. */
typedef struct transfer {
    host_rows host;
    CUdeviceptr device;
    uint64_t device_pitch;
    CUstream stream;
} transfer;

/* A ring's side toward the device. */
typedef struct lane {
    atomic_bool taken; /* its taker owns the rest, and the ring of the same index */
    CUevent done[MOST_DEVICE_COPIES];
} lane;

struct staging {
    uint32_t threads; /* with the caller */
    size_t lane_count;
    lane lanes[MOST_RINGS];
    copy_threads copy_threads;
};

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t chunk_count(const transfer *job) {
    return (job->host.size - 1) / job->host.chunk_size + 1;
}

cuseam_status staging_open(gpu *device) {
    const cuseam_instance_options *options = device->options;
    const uint64_t chunks = options->staging_size / CHUNK_SIZE / RING_SEGMENTS * RING_SEGMENTS;
    if ((options->flags & CUSEAM_INSTANCE_NO_STAGING) || chunks == 0) return CUSEAM_OK;
    struct staging *staging = calloc(1, sizeof *staging);
    if (!staging) return SEAM_NO_MEMORY("the staging pool's state");
    /* Few long rings beat many short ones: the device is slow to use lines that a core still has cached. */
    const uint64_t length = smaller(chunks, RING_MOST_CHUNKS);
    staging->lane_count = smaller(chunks / length, MOST_RINGS);
    for (size_t i = 0; i < staging->lane_count; i++) staging->copy_threads.rings[i].length = length;
    staging->threads = options->staging_threads;
    /* One thread alone does no better than the driver. */
    if (staging->threads == 1) staging->lane_count = 0;
    copy_threads_init(&staging->copy_threads, staging->threads - 1);
    device->staging = staging;
    return CUSEAM_OK;
}

static cuseam_status free_segments(const driver *cu, char *const *segments) {
    seam_outcome outcome = {0};
    for (size_t i = 0; i < RING_SEGMENTS && segments[i]; i++)
        seam_outcome_add(&outcome, CU(cu, free_pinned, segments[i]));
    return seam_outcome_end(&outcome);
}

cuseam_status staging_close(gpu *device, close_mode mode) {
    struct staging *staging = device->staging;
    seam_outcome outcome = {0};
    if (staging && mode != CLOSE_AFTER_FORK) copy_threads_stop(&staging->copy_threads);
    if (staging && mode == CLOSE_NORMALLY) {
        for (size_t i = 0; i < staging->lane_count; i++) {
            const CUevent *done = staging->lanes[i].done;
            for (size_t k = 0; k < MOST_DEVICE_COPIES && done[k]; k++)
                seam_outcome_add(&outcome, CU(device->cu, event_destroy, done[k]));
            seam_outcome_add(&outcome, free_segments(device->cu, staging->copy_threads.rings[i].segments));
        }
    }
    free(staging);
    device->staging = NULL;
    return seam_outcome_end(&outcome);
}

cuseam_status staging_trim(gpu *device) {
    struct staging *staging = device->staging;
    for (size_t i = 0; staging && i < staging->lane_count; i++) {
        if (atomic_exchange(&staging->lanes[i].taken, true)) continue;
        ring *chunks = &staging->copy_threads.rings[i];
        char *segments[RING_SEGMENTS];
        memcpy(segments, chunks->segments, sizeof segments);
        memset(chunks->segments, 0, sizeof segments);
        atomic_store(&staging->lanes[i].taken, false);
        CUSEAM_TRY(free_segments(device->cu, segments));
    }
    return CUSEAM_OK;
}

/* Makes what the lane lacks for this job. A failure is no error, since the driver serves without it. */
static bool lane_complete(const driver *cu, lane *candidate, ring *chunks, const transfer *job) {
    for (size_t i = 0; i < MOST_DEVICE_COPIES; i++) {
        CUevent event = candidate->done[i];
        if (!event && cu->event_create(&event, CU_EVENT_DISABLE_TIMING)) return false;
        candidate->done[i] = event;
    }
    const uint64_t segment_length = chunks->length / RING_SEGMENTS;
    for (size_t i = 0; i < RING_SEGMENTS && i * segment_length < chunk_count(job); i++) {
        void *pinned = chunks->segments[i];
        if (!pinned && cu->alloc_pinned(&pinned, segment_length * CHUNK_SIZE, 0)) return false;
        chunks->segments[i] = pinned;
    }
    return true;
}

/* One transfer. Each copy by the device moves chunks that lie together in a segment. */
typedef struct pipeline {
    const gpu *device;
    const transfer *job;
    const lane *lane;
    ring *ring;
    uint64_t total, step;                /* chunks in all, and in a full copy by the device */
    uint64_t copied, sent, done;         /* chunks that the host has copied, and the device begun and ended */
    uint64_t copies_begun, copies_ended; /* by the device */
    uint64_t copy_end[MOST_DEVICE_COPIES]; /* what `done` becomes */
} pipeline;

/* Queues whole rows in one copy, and a part of a row at either end in another. */
static cuseam_status queue_device_rows(const pipeline *self, const char *pinned, uint64_t at, uint64_t size) {
    const transfer *job = self->job;
    const bool is_packed = job->device_pitch == job->host.row_size;
    const uint64_t row_size = is_packed ? job->host.size : job->host.row_size;
    while (size) {
        const uint64_t column = at % row_size, width = smaller(row_size - column, size),
                       rows = column ? 1 : size / width;
        const OpaqueCUdeviceptr in_ring = cuseam_ptr_from_address((uintptr_t)pinned),
                                on_device = cuseam_ptr_from_address(
                                    job->device + at / row_size * job->device_pitch + column);
        const cuseam_plugin_copy_2d up = {sizeof up, CUSEAM_COPY_UPLOAD,
                                          on_device, job->device_pitch,
                                          in_ring,   width,
                                          width,     rows},
                                    down = {sizeof down, CUSEAM_COPY_DOWNLOAD, in_ring, width,
                                            on_device,   job->device_pitch,    width,   rows};
        CUSEAM_TRY(driver_rows_queue(self->device, job->host.is_upload ? &up : &down, job->stream));
        pinned += rows * width;
        at += rows * width;
        size -= rows * width;
    }
    return CUSEAM_OK;
}

/* Begins a copy of full size, or a shorter one if the device is about to run out of work. */
static cuseam_status begin_device_copy(pipeline *self) {
    const transfer *job = self->job;
    const uint64_t length = self->ring->length, segment_length = length / RING_SEGMENTS;
    const uint64_t ready = job->host.is_upload ? self->copied : self->copied + length;
    const uint64_t full =
        smaller(smaller(self->step, segment_length - self->sent % segment_length), self->total - self->sent);
    const uint64_t chunks = smaller(full, ready - self->sent),
                   running = self->copies_begun - self->copies_ended;
    const bool is_worth_it =
        chunks == full || running == 0 || (running < COPIES_AHEAD && chunks >= SHORT_COPY_CHUNKS);
    if (chunks == 0 || running == MOST_DEVICE_COPIES || !is_worth_it) return CUSEAM_OK;

    const uint64_t at = self->sent * job->host.chunk_size,
                   size = smaller(chunks * job->host.chunk_size, job->host.size - at);
    CUSEAM_TRY(queue_device_rows(self, ring_place(self->ring, self->sent), at, size));
    const size_t slot = self->copies_begun++ % MOST_DEVICE_COPIES;
    self->sent += chunks;
    self->copy_end[slot] = self->sent;
    return CU(self->device->cu, event_record, self->lane->done[slot], job->stream);
}

static cuseam_status poll_device_copy(pipeline *self) {
    if (self->copies_ended == self->copies_begun) return CUSEAM_OK;
    const size_t slot = self->copies_ended % MOST_DEVICE_COPIES;
    const CUresult result = self->device->cu->event_query(self->lane->done[slot]);
    if (result == CUDA_ERROR_NOT_READY) return CUSEAM_OK;
    CUSEAM_TRY(driver_check(self->device->cu, result, driver_name_event_query));
    self->done = self->copy_end[slot];
    self->copies_ended++;
    return CUSEAM_OK;
}

static void open_chunks(pipeline *self) {
    ring *chunks = self->ring;
    const uint64_t opened = self->job->host.is_upload ? self->done + chunks->length : self->done;
    atomic_store(&chunks->opened, chunks->first + smaller(opened, self->total));
}

static cuseam_status pump(pipeline *self) {
    ring *chunks = self->ring;
    uint64_t idle_since = seam_now_ns();
    while (self->copied < self->total || self->done < self->total) {
        const uint64_t steps = self->copies_begun + self->copies_ended;
        CUSEAM_TRY(poll_device_copy(self));
        open_chunks(self);
        self->copied = ring_copied_chunks(chunks, self->copied);
        CUSEAM_TRY(begin_device_copy(self));
        if (self->copies_begun + self->copies_ended != steps || ring_copy_chunk(chunks))
            idle_since = seam_now_ns();
        else
            seam_back_off(idle_since);
    }
    return CUSEAM_OK;
}

/* After a failure, neither the copy threads nor the device may be left using the caller's memory or the ring.
 */
static void abandon(pipeline *self) {
    ring *chunks = self->ring;
    const uint64_t opened = atomic_load(&chunks->opened) - chunks->first, began = seam_now_ns();
    while (ring_copied_chunks(chunks, self->copied) < opened)
        if (!ring_copy_chunk(chunks)) seam_back_off(began);
    (void)self->device->cu->stream_sync(self->job->stream);
}

static cuseam_status run(gpu *device, size_t index, const transfer *job) {
    copy_threads *helpers = &device->staging->copy_threads;
    ring *chunks = &helpers->rings[index];
    chunks->host = job->host;
    /* With enough threads on a long transfer, plain stores do a little better. A download's reader is glad
       of them too. */
    chunks->bypass_cache = device->staging->threads < THREADS_THAT_FILL_THE_BUS ||
                           (job->host.is_upload && job->host.size < LONG_UPLOAD_SIZE);
    chunks->first = atomic_load(&chunks->opened);

    pipeline self = {.device = device, .job = job, .lane = &device->staging->lanes[index], .ring = chunks};
    self.total = chunk_count(job);
    self.step = smaller(self.total / MOST_DEVICE_COPIES + 1, LONGEST_COPY_CHUNKS);
    /* Waking the threads takes long, so the first of them and the device get their work before. */
    open_chunks(&self);
    cuseam_status status = begin_device_copy(&self);
    copy_threads_begin_transfer(helpers, (self.total - 1) / CHUNKS_PER_THREAD);
    if (status == CUSEAM_OK) status = pump(&self);
    if (status != CUSEAM_OK) abandon(&self);
    copy_threads_end_transfer(helpers);
    return status;
}

/* Waits for one no longer than the driver would need for the whole job. */
static bool lane_take(struct staging *staging, const transfer *job, size_t *index) {
    const uint64_t began = seam_now_ns();
    do {
        for (*index = 0; *index < staging->lane_count; ++*index)
            if (!atomic_exchange(&staging->lanes[*index].taken, true)) return true;
        seam_back_off(began);
    } while (staging->lane_count && seam_now_ns() - began < job->host.size / DRIVER_BYTES_PER_NS);
    return false;
}

/* The wait is also for the driver's sake. It has one path for pageable memory, and a transfer that waits in
   there for its stream holds up those of all other threads. */
static cuseam_status wait_and_run(gpu *device, const transfer *job, bool *staged) {
    struct staging *staging = device->staging;
    size_t index = 0;
    CUSEAM_TRY(CU(device->cu, stream_sync, job->stream));
    if (job->host.size <= DIRECT_SIZE || !lane_take(staging, job, &index)) return CUSEAM_OK;
    *staged = lane_complete(device->cu, &staging->lanes[index], &staging->copy_threads.rings[index], job);
    const cuseam_status status = *staged ? run(device, index, job) : CUSEAM_OK;
    atomic_store(&staging->lanes[index].taken, false);
    return status;
}

static cuseam_status is_pageable(const driver *cu, CUdeviceptr address, bool *pageable) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    CUSEAM_TRY(CU(cu, pointer_attributes, 1, &key, &value, address));
    *pageable = type == 0;
    return CUSEAM_OK;
}

cuseam_status staging_transfer(gpu *device, const cuseam_plugin_copy_2d *rows, CUstream stream,
                               bool *staged) {
    const bool is_upload = rows->direction == CUSEAM_COPY_UPLOAD;
    const uint64_t row_size = rows->row_size, size = rows->rows * row_size;
    *staged = false;
    if (!device->staging || rows->direction == CUSEAM_COPY_ON_DEVICE || (is_upload && size <= DIRECT_SIZE))
        return CUSEAM_OK;
    const OpaqueCUdeviceptr host = is_upload ? rows->src : rows->dst;
    bool pageable = false;
    CUSEAM_TRY(is_pageable(device->cu, native_pointer(host), &pageable));
    if (!pageable) return CUSEAM_OK;

    const transfer job = {
        .host = {.start = SEAM_POINTER(host),
                 .pitch = is_upload ? rows->src_pitch : rows->dst_pitch,
                 .row_size = row_size,
                 .size = size,
                 .chunk_size = row_size < CHUNK_SIZE ? CHUNK_SIZE / row_size * row_size : CHUNK_SIZE,
                 .is_upload = is_upload},
        .device = native_pointer(is_upload ? rows->dst : rows->src),
        .device_pitch = is_upload ? rows->dst_pitch : rows->src_pitch,
        .stream = stream};
    profile_begin(is_upload ? "pageable upload" : "pageable download", NULL);
    const cuseam_status status = wait_and_run(device, &job, staged);
    profile_end();
    return status;
}
