#include "host/state.h"

/* One record of an event. Work that waits for it keeps it, also when the event is recorded again. */
typedef struct mark {
    unsigned holders;
    bool reached;
    uint64_t time_ns;
} mark;

typedef struct host_event {
    mark *latest;
    bool has_timing;
} host_event;

typedef struct mark_step {
    host_work work;
    mark *point;
} mark_step;

/* Returns the event's latest record, or null, for let_go(). */
static mark *hold(host_device *host, OpaqueCUevent event) {
    host_lock(host);
    mark *point = ((host_event *)SEAM_POINTER(event))->latest;
    if (point) point->holders++;
    host_unlock(host);
    return point;
}

static void let_go(host_device *host, mark *point) {
    host_lock(host);
    if (point && --point->holders == 0) free(point);
    host_unlock(host);
}

static void await(host_device *host, mark *point) {
    host_lock(host);
    while (point && !point->reached) host_wait(host, &host->progress);
    host_unlock(host);
    let_go(host, point);
}

static cuseam_status event_create(host_device *host, const cuseam_event_options *options,
                                  OpaqueCUevent *event) {
    (void)host;
    host_event *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("an event");
    made->has_timing = !(options->flags & CUSEAM_EVENT_NO_TIMING);
    SEAM_SET_POINTER(*event, made);
    return CUSEAM_OK;
}

static cuseam_status event_destroy(host_device *host, OpaqueCUevent event) {
    host_event *record = SEAM_POINTER(event);
    let_go(host, record->latest);
    free(record);
    return CUSEAM_OK;
}

static void run_record(host_device *host, host_work *work) {
    mark *point = ((mark_step *)work)->point;
    host_lock(host);
    point->reached = true;
    point->time_ns = seam_now_ns();
    host_unlock(host);
    let_go(host, point);
}

static cuseam_status event_record(host_device *host, OpaqueCUevent event, OpaqueCUstream stream) {
    mark *point = calloc(1, sizeof *point);
    if (!point) return SEAM_NO_MEMORY("an event's record");
    point->holders = 2; /* the event and the step */
    const mark_step step = {{.run = run_record}, point};
    const cuseam_status status = HOST_QUEUE(host, stream, step);
    if (status != CUSEAM_OK) {
        free(point);
        return status;
    }
    host_event *record = SEAM_POINTER(event);
    host_lock(host);
    mark *before = record->latest;
    record->latest = point;
    host_unlock(host);
    let_go(host, before);
    return CUSEAM_OK;
}

static void run_wait(host_device *host, host_work *work) {
    await(host, ((mark_step *)work)->point);
}

static cuseam_status event_wait_async(host_device *host, OpaqueCUevent event, OpaqueCUstream stream) {
    const mark_step step = {{.run = run_wait}, hold(host, event)};
    const cuseam_status status = HOST_QUEUE(host, stream, step);
    if (status != CUSEAM_OK) let_go(host, step.point);
    return status;
}

static cuseam_status event_sync(host_device *host, OpaqueCUevent event) {
    await(host, hold(host, event));
    return CUSEAM_OK;
}

static cuseam_status event_query(host_device *host, OpaqueCUevent event, bool *done) {
    const host_event *record = SEAM_POINTER(event);
    host_lock(host);
    *done = !record->latest || record->latest->reached;
    host_unlock(host);
    return CUSEAM_OK;
}

static bool is_timed(const host_event *event) {
    return event->has_timing && event->latest && event->latest->reached;
}

static cuseam_status event_elapsed(host_device *host, OpaqueCUevent start, OpaqueCUevent end,
                                   double *milliseconds) {
    const host_event *first = SEAM_POINTER(start), *last = SEAM_POINTER(end);
    host_lock(host);
    const bool timed = is_timed(first) && is_timed(last);
    if (timed) *milliseconds = (double)(int64_t)(last->latest->time_ns - first->latest->time_ns) / 1e6;
    host_unlock(host);
    return timed ? CUSEAM_OK : SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE, "an event has no time");
}

void seam_host_event_slots(cuseam_plugin_table *table) {
    table->event_create = event_create;
    table->event_destroy = event_destroy;
    table->event_record = event_record;
    table->event_wait_async = event_wait_async;
    table->event_sync = event_sync;
    table->event_query = event_query;
    table->event_elapsed = event_elapsed;
}
