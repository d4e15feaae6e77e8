#include "host/state.h"

#include <stdatomic.h>

static host_stream *stream_of(host_device *host, OpaqueCUstream stream) {
    return CUSEAM_IS_NULL(stream) ? &host->default_stream : SEAM_POINTER(stream);
}

static void init_stream(host_device *host, host_stream *stream) {
    stream->host = host;
    seam_condition_init(&stream->wake);
}

static void serve(void *argument) {
    host_stream *stream = argument;
    host_device *host = stream->host;
    host_lock(host);
    for (;;) {
        while (!stream->first && !stream->destroyed) host_wait(host, &stream->wake);
        host_work *work = stream->first;
        if (!work) break;
        host_unlock(host);
        work->run(host, work);
        host_lock(host);
        stream->first = work->next;
        free(work);
        seam_condition_broadcast(&host->progress);
    }
    host_unlock(host);
}

static cuseam_status start(host_device *host, host_stream *stream) {
    CUSEAM_TRY(seam_thread_start_named(&stream->thread, "cuseam-stream", serve, stream));
    stream->started = true;
    stream->next = host->started;
    host->started = stream;
    return CUSEAM_OK;
}

cuseam_status seam_host_queue(host_device *host, OpaqueCUstream stream, const host_work *work, size_t size,
                              const void *data, size_t extra) {
    host_work *copy = malloc(size + extra);
    if (!copy) return SEAM_NO_MEMORY("queued work");
    memcpy(copy, work, size);
    if (extra) memcpy((char *)copy + size, data, extra);

    host_stream *queue = stream_of(host, stream);
    host_lock(host);
    const cuseam_status status = queue->started ? CUSEAM_OK : start(host, queue);
    if (status == CUSEAM_OK) {
        copy->serial = ++host->serial;
        *(queue->first ? &queue->last->next : &queue->first) = copy;
        queue->last = copy;
        seam_condition_broadcast(&queue->wake);
    } else {
        free(copy);
    }
    host_unlock(host);
    return status;
}

bool seam_host_stream_idle(host_device *host, OpaqueCUstream stream) {
    host_lock(host);
    const bool idle = !stream_of(host, stream)->first;
    host_unlock(host);
    return idle;
}

/* Joins the destroyed streams that have no work left, or all of them. */
static void collect(host_device *host, bool all) {
    host_stream *finished = NULL;
    host_lock(host);
    for (host_stream **link = &host->started; *link;) {
        host_stream *stream = *link;
        if (all || (stream->destroyed && !stream->first)) {
            *link = stream->next;
            stream->next = finished;
            finished = stream;
            stream->destroyed = true;
            seam_condition_broadcast(&stream->wake);
        } else {
            link = &stream->next;
        }
    }
    host_unlock(host);

    while (finished) {
        host_stream *stream = finished;
        finished = stream->next;
        seam_thread_join(&stream->thread);
        if (stream != &host->default_stream) free(stream);
    }
}

void seam_host_streams_open(host_device *host) {
    init_stream(host, &host->default_stream);
}

void seam_host_streams_close(host_device *host) {
    collect(host, true);
}

static cuseam_status stream_create(host_device *host, const cuseam_stream_options *options,
                                   OpaqueCUstream *stream) {
    (void)options;
    host_stream *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a stream");
    init_stream(host, made);
    SEAM_SET_POINTER(*stream, made);
    return CUSEAM_OK;
}

static cuseam_status stream_destroy(host_device *host, OpaqueCUstream stream) {
    host_stream *queue = SEAM_POINTER(stream);
    host_lock(host);
    const bool started = queue->started;
    queue->destroyed = true;
    host_unlock(host);
    if (started)
        collect(host, false);
    else
        free(queue);
    return CUSEAM_OK;
}

static bool has_work_through(const host_stream *stream, uint64_t serial) {
    return stream->first && stream->first->serial <= serial;
}

static cuseam_status stream_sync(host_device *host, OpaqueCUstream stream) {
    host_lock(host);
    const uint64_t serial = host->serial;
    while (has_work_through(stream_of(host, stream), serial)) host_wait(host, &host->progress);
    host_unlock(host);
    return CUSEAM_OK;
}

static cuseam_status device_sync(host_device *host) {
    host_lock(host);
    const uint64_t serial = host->serial;
    for (const host_stream *stream = host->started; stream;) {
        if (has_work_through(stream, serial)) {
            host_wait(host, &host->progress);
            stream = host->started;
        } else {
            stream = stream->next;
        }
    }
    host_unlock(host);
    return CUSEAM_OK;
}

static cuseam_status stream_query(host_device *host, OpaqueCUstream stream, bool *done) {
    *done = seam_host_stream_idle(host, stream);
    return CUSEAM_OK;
}

typedef struct call_step {
    host_work work;
    void (*function)(void *);
    void *user;
} call_step;

static void run_call(host_device *host, host_work *work) {
    const call_step *step = (call_step *)work;
    (void)host;
    step->function(step->user);
}

static cuseam_status stream_call(host_device *host, void (*function)(void *), void *user,
                                 OpaqueCUstream stream) {
    const call_step step = {{.run = run_call}, function, user};
    return HOST_QUEUE(host, stream, step);
}

typedef struct word_step {
    host_work work;
    _Atomic uint64_t *word;
    uint64_t value;
} word_step;

static void run_write(host_device *host, host_work *work) {
    const word_step *step = (word_step *)work;
    (void)host;
    atomic_store(step->word, step->value);
}

static void run_wait(host_device *host, host_work *work) {
    const word_step *step = (word_step *)work;
    const uint64_t began = seam_now_ns();
    (void)host;
    while (atomic_load(step->word) < step->value) seam_back_off(began);
}

static cuseam_status stream_write_value(host_device *host, OpaqueCUdeviceptr word, uint64_t value,
                                        OpaqueCUstream stream) {
    const word_step step = {{.run = run_write}, SEAM_POINTER(word), value};
    return HOST_QUEUE(host, stream, step);
}

static cuseam_status stream_wait_value(host_device *host, OpaqueCUdeviceptr word, uint64_t value,
                                       OpaqueCUstream stream) {
    const word_step step = {{.run = run_wait}, SEAM_POINTER(word), value};
    return HOST_QUEUE(host, stream, step);
}

void seam_host_stream_slots(cuseam_plugin_table *table) {
    table->device_sync = device_sync;
    table->stream_create = stream_create;
    table->stream_destroy = stream_destroy;
    table->stream_sync = stream_sync;
    table->stream_query = stream_query;
    table->stream_call = stream_call;
    table->stream_write_value = stream_write_value;
    table->stream_wait_value = stream_wait_value;
}
