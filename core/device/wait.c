#include "device/wait.h"

#include "device/spoiled_work.h"
#include "loader/profile.h"

/* The end of the latest wait on one stream. */
typedef struct seam_wait_mark {
    cuseam_device *device;
    uint64_t stream;
    OpaqueCUevent mark;
    struct seam_wait_mark *next;
} seam_wait_mark;

static const cuseam_event_options mark_options = {.struct_size = sizeof mark_options,
                                                  .flags = CUSEAM_EVENT_NO_TIMING};

static OpaqueCUstream handle_of(const seam_stream *stream) {
    OpaqueCUstream handle;
    SEAM_SET_BITS(handle, stream->object.bits);
    return handle;
}

/* Only a loss is news: without its mark, a wait is made in another way. */
static bool succeeds(cuseam_device *device, cuseam_status status) {
    if (status == CUSEAM_ERROR_DEVICE_LOST) (void)seam_slot_failed(device, status);
    return status == CUSEAM_OK;
}

void seam_mark_destroy(cuseam_device *device, OpaqueCUevent *mark) {
    const cuseam_status status = CUSEAM_IS_NULL(*mark) || seam_forked(device)
                                     ? CUSEAM_OK
                                     : device->table->event_destroy(device->backend, *mark);
    SEAM_SET_BITS(*mark, 0);
    if (status != CUSEAM_OK && status != CUSEAM_ERROR_DEVICE_LOST)
        seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of an event: %s", device->table->last_error());
}

cuseam_status seam_mark_stream(cuseam_device *device, OpaqueCUstream stream, OpaqueCUevent *mark) {
    OpaqueCUevent made = {{0}};
    CUSEAM_TRY(SEAM_CALL(device, event_create, &mark_options, &made));
    const cuseam_status status = SEAM_CALL(device, event_record, made, stream);
    if (status != CUSEAM_OK) seam_mark_destroy(device, &made);
    *mark = made;
    return status;
}

bool seam_mark_context(cuseam_device *device, OpaqueCUevent *mark) {
    const cuseam_plugin_table *table = device->table;
    OpaqueCUevent made = {{0}};
    if (!table->context_record || !table->event_create ||
        !succeeds(device, table->event_create(device->backend, &mark_options, &made)))
        return false;
    if (!succeeds(device, table->context_record(device->backend, made))) seam_mark_destroy(device, &made);
    *mark = made;
    return !CUSEAM_IS_NULL(made);
}

seam_mark_state seam_mark_query(cuseam_device *device, OpaqueCUevent mark) {
    bool reached = true;
    const cuseam_status status =
        CUSEAM_IS_NULL(mark) ? CUSEAM_OK : device->table->event_query(device->backend, mark, &reached);
    if (succeeds(device, status)) return reached ? SEAM_MARK_REACHED : SEAM_MARK_AHEAD;
    return status == CUSEAM_ERROR_DEVICE_LOST ? SEAM_MARK_REACHED : SEAM_MARK_UNKNOWN;
}

/* Drops the marks that are reached, and those of `closing`. Returns whether any is left. */
static bool prune_wait_marks(seam_context *context, const cuseam_device *closing) {
    for (seam_wait_mark **link = &context->wait_marks; *link;) {
        seam_wait_mark *entry = *link;
        if (closing ? entry->device != closing
                    : seam_mark_query(entry->device, entry->mark) == SEAM_MARK_AHEAD) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        seam_mark_destroy(entry->device, &entry->mark);
        free(entry);
    }
    return context->wait_marks != NULL;
}

bool seam_context_is_blocked(seam_context *context) {
    const seam_wait_hooks *hooks = context->wait_hooks;
    if (context->is_lost) return false;
    if (hooks && hooks->any_unmet(context)) return true;
    seam_mutex_lock(&context->wait_marks_mutex);
    const bool blocked = prune_wait_marks(context, NULL);
    seam_mutex_unlock(&context->wait_marks_mutex);
    return blocked;
}

/* Gives null if that fails, or if another library's capture is in the way: it has the stream, or, for the
   default stream, one that is ordered with it. */
static OpaqueCUevent try_mark(cuseam_device *device, OpaqueCUstream stream) {
    const cuseam_plugin_table *table = device->table;
    OpaqueCUevent mark = {{0}};
    bool captured = false;
    if (table->capture_query &&
        (!succeeds(device, table->capture_query(device->backend, stream, &captured)) || captured))
        return mark;
    if (succeeds(device, table->event_create(device->backend, &mark_options, &mark)) &&
        !succeeds(device, table->event_record(device->backend, mark, stream)))
        seam_mark_destroy(device, &mark);
    return mark;
}

/* Returns `count` marks, for free(). While a stream has markers, no capture of cuseam's takes it in. */
static OpaqueCUevent *mark_streams(cuseam_device *device, bool only_its_own, size_t *count) {
    seam_context *context = device->context;
    size_t room = 1;
    *count = 0;
    if (!seam_can_mark(device)) return NULL;
    seam_mutex_lock(&context->mutex);
    for (const seam_stream *stream = context->streams; stream; stream = stream->next) room++;
    OpaqueCUevent *marks = calloc(room, sizeof *marks);
    *count = marks ? 1 : 0;
    /* New streams go to the front of the list, so no more are met than were counted. */
    for (seam_stream *stream = marks ? context->streams : NULL; stream; stream = stream->next) {
        if ((only_its_own && stream->device != device) || seam_capture_find(context, stream->work->capture))
            continue;
        stream->markers++;
        seam_mutex_unlock(&context->mutex);
        marks[(*count)++] = try_mark(device, handle_of(stream));
        seam_mutex_lock(&context->mutex);
        stream->markers--;
        seam_condition_broadcast(&context->changed);
    }
    seam_mutex_unlock(&context->mutex);
    if (marks) marks[0] = try_mark(device, CUSEAM_DEFAULT_STREAM);
    return marks;
}

bool seam_wait_for_streams(cuseam_device *device, bool only_its_own, uint64_t patience_ns) {
    const cuseam_plugin_table *table = device->table;
    size_t count;
    OpaqueCUevent *marks = mark_streams(device, only_its_own, &count);
    const uint64_t began = seam_now_ns();
    uint64_t free_at = began; /* when the context was last seen not to be blocked */
    bool is_patient = true;
    for (size_t i = 0; i < count; i++) {
        while (is_patient && seam_mark_query(device, marks[i]) == SEAM_MARK_AHEAD) {
            seam_back_off(began);
            if (patience_ns == CUSEAM_FOREVER || !seam_context_is_blocked(device->context))
                free_at = seam_now_ns();
            else
                is_patient = seam_now_ns() - free_at < patience_ns;
        }
        /* The driver gives back what was freed in stream order at a sync, and not at a query. */
        if (is_patient && !CUSEAM_IS_NULL(marks[i]) && table->event_sync)
            (void)table->event_sync(device->backend, marks[i]);
        seam_mark_destroy(device, &marks[i]);
    }
    free(marks);
    return is_patient;
}

bool seam_streams_are_idle(cuseam_device *device) {
    const uint64_t time_for_a_mark = CUSEAM_MILLISECONDS(1);
    size_t count;
    OpaqueCUevent *marks = mark_streams(device, false, &count);
    const uint64_t began = seam_now_ns();
    bool is_idle = true;
    for (size_t i = 0; i < count; i++) {
        for (; is_idle && seam_mark_query(device, marks[i]) == SEAM_MARK_AHEAD; seam_back_off(began))
            is_idle = seam_now_ns() - began < time_for_a_mark ||
                      seam_mark_query(device, marks[i]) != SEAM_MARK_AHEAD;
        seam_mark_destroy(device, &marks[i]);
    }
    free(marks);
    return is_idle;
}

static cuseam_status begin_whole_wait(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const bool allowed = !context->captures;
    if (allowed) context->whole_waits++;
    seam_mutex_unlock(&context->mutex);
    return allowed ? CUSEAM_OK : CUSEAM_ERROR_INVALID_STATE;
}

static void end_whole_wait(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    if (--context->whole_waits == 0) seam_condition_broadcast(&context->changed);
    seam_mutex_unlock(&context->mutex);
}

/* No capture can begin during this sync, so the streams are waited for first, when one can. */
static cuseam_status wait_by_sync(cuseam_device *device, bool unless_blocked) {
    const bool can_capture = seam_device_support(device, CUSEAM_FEATURE_GRAPHS) != CUSEAM_SUPPORT_ABSENT;
    if (!device->table->device_sync) return CUSEAM_OK;
    if (can_capture) (void)seam_wait_for_streams(device, false, unless_blocked ? 0 : CUSEAM_FOREVER);
    if (unless_blocked && seam_context_is_blocked(device->context)) return CUSEAM_ERROR_INVALID_STATE;
    CUSEAM_TRY(begin_whole_wait(device->context));
    const cuseam_status status = device->table->device_sync(device->backend);
    end_whole_wait(device->context);
    return status == CUSEAM_ERROR_INVALID_STATE ? status : seam_slot_result(device, status);
}

static cuseam_status wait_for_context(cuseam_device *device, bool unless_blocked) {
    seam_context *context = device->context;
    OpaqueCUevent mark = {{0}};
    if (unless_blocked && seam_context_is_blocked(context)) return CUSEAM_ERROR_INVALID_STATE;
    CUSEAM_TRY(begin_whole_wait(context));
    const bool marked = seam_mark_context(device, &mark);
    end_whole_wait(context);
    if (!marked) return wait_by_sync(device, unless_blocked);

    /* A wait may have been queued since the first look. */
    const cuseam_status status = unless_blocked && seam_context_is_blocked(context)
                                     ? CUSEAM_ERROR_INVALID_STATE
                                     : SEAM_CALL(device, event_sync, mark);
    seam_mark_destroy(device, &mark);
    return status;
}

cuseam_status seam_wait_for_context(cuseam_device *device, bool unless_blocked) {
    seam_profile_begin(device->table, "wait for the GPU", NULL);
    return seam_profile_end(device->table, wait_for_context(device, unless_blocked));
}

void seam_gate_open(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    if (--context->gate_holders == 0) seam_condition_broadcast(&context->changed);
    seam_mutex_unlock(&context->mutex);
}

static bool is_clear(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const bool is_entered = context->waits_entering != 0;
    seam_mutex_unlock(&context->mutex);
    return !is_entered && !seam_context_is_blocked(context);
}

/* Keeps new waits out for up to `limit_ns`, for the unmet ones to be met. */
static bool close_within(seam_context *context, uint64_t limit_ns) {
    seam_mutex_lock(&context->mutex);
    context->gate_holders++;
    seam_mutex_unlock(&context->mutex);
    for (const uint64_t began = seam_now_ns(); !is_clear(context); seam_back_off(began)) {
        if (seam_now_ns() - began < limit_ns) continue;
        seam_gate_open(context);
        return false;
    }
    return true;
}

bool seam_gate_try_close(seam_context *context) {
    return close_within(context, 0);
}

static uint64_t waits_queued(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const uint64_t count = context->waits_queued;
    seam_mutex_unlock(&context->mutex);
    return count;
}

/* A program that queues its frames ahead always has an unmet wait, so the gate must close before the last is
   met. If its streams move and it goes on queueing waits, the gate is held for about as long as the streams
   took. If that does not help, it is tried ever more rarely. */
static void close_when_clear(cuseam_device *device) {
    const uint64_t least_limit = CUSEAM_MILLISECONDS(50), most_limit = CUSEAM_MILLISECONDS(1000);
    seam_context *context = device->context;
    uint64_t seen = waits_queued(context);
    for (uint64_t pause = least_limit;; pause += pause < 8 * most_limit ? pause : 0) {
        const uint64_t began = seam_now_ns();
        (void)seam_wait_for_streams(device, false, CUSEAM_FOREVER);
        const uint64_t limit = least_limit + 2 * (seam_now_ns() - began), queued = waits_queued(context);
        if (close_within(context, queued == seen ? 0 : limit < most_limit ? limit : most_limit)) return;
        seen = waits_queued(context);
        for (const uint64_t paused = seam_now_ns(); seam_now_ns() - paused < pause && !is_clear(context);)
            seam_back_off(paused);
    }
}

void seam_gate_close(cuseam_device *device) {
    seam_profile_begin(device->table, "wait for the streams", NULL);
    close_when_clear(device);
    (void)seam_profile_end(device->table, CUSEAM_OK);
}

void seam_gate_await_launches(seam_context *context) {
    const uint64_t deadline = seam_deadline(CUSEAM_MILLISECONDS(1000));
    seam_mutex_lock(&context->mutex);
    while (context->launch_holders && seam_now_ns() < deadline)
        seam_condition_wait_until(&context->changed, &context->mutex, deadline);
    seam_mutex_unlock(&context->mutex);
}

void seam_gate_enter(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    while (context->gate_holders) seam_condition_wait(&context->changed, &context->mutex);
    context->waits_entering++;
    seam_mutex_unlock(&context->mutex);
}

/* The wait is queued whatever happens here. Without its mark, the gate only does not know of it. */
static void mark_wait(cuseam_device *device, const seam_stream *stream) {
    seam_context *context = device->context;
    seam_wait_mark *entry = seam_can_mark(device) ? calloc(1, sizeof *entry) : NULL;
    if (!entry) return;
    *entry = (seam_wait_mark){
        .device = device, .stream = stream->serial, .mark = try_mark(device, handle_of(stream))};
    if (CUSEAM_IS_NULL(entry->mark)) {
        free(entry);
        return;
    }
    seam_mutex_lock(&context->wait_marks_mutex);
    seam_wait_mark *earlier = context->wait_marks;
    while (earlier && earlier->stream != entry->stream) earlier = earlier->next;
    if (earlier) {
        seam_mark_destroy(device, &earlier->mark);
        earlier->mark = entry->mark;
        free(entry);
    } else {
        (void)prune_wait_marks(context, NULL);
        entry->next = context->wait_marks;
        context->wait_marks = entry;
    }
    seam_mutex_unlock(&context->wait_marks_mutex);
}

void seam_gate_leave(cuseam_device *device, const seam_stream *stream_to_mark) {
    seam_context *context = device->context;
    if (stream_to_mark) mark_wait(device, stream_to_mark);
    seam_mutex_lock(&context->mutex);
    context->waits_entering--;
    context->waits_queued++;
    seam_mutex_unlock(&context->mutex);
}

void seam_gate_forget(cuseam_device *device) {
    seam_context *context = device->context;
    seam_mutex_lock(&context->wait_marks_mutex);
    (void)prune_wait_marks(context, device);
    seam_mutex_unlock(&context->wait_marks_mutex);
}
