#include "device/release.h"

#include "device/release_threads.h"
#include "device/wait.h"

enum { WHOLE_CONTEXT_LANE = 0 };

/* Unless a comment says otherwise, the static functions need the context's mutex held. */

void seam_release_after(cuseam_device *device, seam_object *objects, uint64_t stream, OpaqueCUevent mark) {
    seam_context *context = device->context;
    seam_release *release = seam_release_describe(device, objects);
    release->mark = mark;
    seam_mutex_lock(&context->mutex);
    seam_release_enlist(context, release);
    seam_release_add_to_lane(&context->releases, release, stream);
    seam_releases_call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

static void add(seam_context *context, seam_release *release, bool is_idle) {
    seam_release_enlist(context, release);
    release->is_unmarked = true;
    release->since_ns = seam_now_ns();
    if (is_idle)
        seam_release_make_ready(&context->releases, release);
    else
        seam_list_push(&context->releases.unmarked, release);
}

/* Takes the mutex itself. */
static void leave_pending(seam_release *release, bool is_idle) {
    seam_context *context = release->device->context;
    seam_mutex_lock(&context->mutex);
    add(context, release, is_idle);
    if (!release->device->closing) seam_releases_call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

void seam_release_later(cuseam_device *device, seam_object *objects) {
    leave_pending(seam_release_describe(device, objects), false);
}

/* Takes the mutex itself. A wait for the context serves the releases that were left without one, and while
   the gate is closed anyway, those that stall can go too. */
static void finish_waited_for(seam_context *context, uint64_t horizon, bool gate_is_closed) {
    seam_releases *all = &context->releases;
    seam_mutex_lock(&context->mutex);
    const bool any_unmarked = all->unmarked.first != NULL;
    seam_releases_end_unmarked(all, horizon);
    if (any_unmarked) seam_releases_finish_ready(context);
    if (gate_is_closed) seam_releases_finish_stalling(context);
    seam_releases_call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

void seam_release_now(cuseam_device *device, seam_object *objects, bool unless_blocked,
                      seam_outcome *outcome) {
    seam_context *context = device->context;
    seam_release *release = seam_release_describe(device, objects);
    const uint64_t horizon = seam_releases_horizon(context);
    const cuseam_status status = seam_wait_for_context(device, unless_blocked);
    const bool is_idle = status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST;
    if (status != CUSEAM_ERROR_INVALID_STATE) seam_clean_up_step(device, "queued work", status, outcome);

    /* The driver's call for such memory waits for the device itself. */
    const bool must_return = objects->must_release_before_return;
    const bool stalls = release->cost != SEAM_COST_NONE;
    bool can =
        must_return || (is_idle && release->cost != SEAM_COST_KEEP && !seam_has_retired_children(objects));
    if (can && release->cost == SEAM_COST_WHEN_IDLE) can = seam_streams_are_idle(device);
    if (can && stalls && !(is_idle && seam_gate_try_close(context))) {
        can = must_return;
        if (can) seam_gate_close(device);
    }
    if (is_idle) finish_waited_for(context, horizon, can && stalls);
    if (!can) {
        release->was_put_off = !is_idle && !unless_blocked;
        leave_pending(release, is_idle);
        return;
    }
    seam_objects_release(device, objects, outcome);
    if (stalls) seam_gate_open(context);
}

void seam_capture_opened(seam_capture *capture, seam_stream *stream) {
    seam_context *context = capture->device->context;
    seam_mutex_lock(&context->mutex);
    while (context->whole_waits || stream->markers) seam_condition_wait(&context->changed, &context->mutex);
    stream->work->capture = capture->serial = ++context->last_serial;
    capture->next = context->captures;
    context->captures = capture;
    context->capture_count++;
    seam_mutex_unlock(&context->mutex);
}

/* After the last capture, the releases that were put off can have an event, and so need stall nobody. */
static void mark_unmarked(seam_context *context) {
    seam_releases *all = &context->releases;
    const uint64_t horizon = context->last_serial;
    cuseam_device *device = all->unmarked.first->device;
    OpaqueCUevent mark = {{0}};
    context->whole_waits++;
    seam_device_hold(device);
    seam_mutex_unlock(&context->mutex);
    const bool marked = seam_mark_context(device, &mark);
    seam_mutex_lock(&context->mutex);
    seam_release *first = all->unmarked.first;
    if (marked && first && first->device == device && first->serial <= horizon) {
        first->mark = mark;
        while (all->unmarked.first && all->unmarked.first->serial <= horizon)
            seam_release_add_to_lane(all, seam_list_pop(&all->unmarked), WHOLE_CONTEXT_LANE);
    } else if (marked) {
        seam_mutex_unlock(&context->mutex);
        seam_mark_destroy(device, &mark);
        seam_mutex_lock(&context->mutex);
    }
    seam_device_let_go(device);
    if (--context->whole_waits == 0) seam_condition_broadcast(&context->changed);
    seam_releases_call_threads(context);
}

void seam_capture_closed(seam_capture *capture) {
    seam_context *context = capture->device->context;
    seam_mutex_lock(&context->mutex);
    seam_capture **link = &context->captures;
    while (*link != capture) link = &(*link)->next;
    *link = capture->next;
    context->capture_count--;
    /* Only a destroy that was put off, and that would have waited, may ruin another library's capture. */
    const seam_release *put_off = context->captures ? NULL : context->releases.unmarked.first;
    while (put_off && !put_off->was_put_off) put_off = put_off->next;
    if (put_off) mark_unmarked(context);
    seam_mutex_unlock(&context->mutex);
}

static bool is_being_freed(const seam_releases *all, uint64_t address) {
    for (const seam_finishing *each = all->finishing; each; each = each->next)
        for (const seam_object *object = each->release->objects; object; object = object->next)
            if (object->kind->is_memory && !object->borrowed &&
                seam_range_holds(&((const seam_span *)object)->range, address))
                return true;
    return false;
}

/* While the driver frees memory, its answer could be about the old allocation or a new one. */
bool seam_address_is_retired(seam_context *context, uint64_t address) {
    if (!atomic_load_explicit(&context->releases.range_count, memory_order_relaxed)) return false;
    seam_mutex_lock(&context->mutex);
    while (is_being_freed(&context->releases, address))
        seam_condition_wait(&context->changed, &context->mutex);
    const bool retired = seam_range_find(context->releases.ranges, address) != NULL;
    seam_mutex_unlock(&context->mutex);
    return retired;
}

seam_object *seam_release_reuse(cuseam_device *device, const seam_kind *kind, uint64_t size) {
    seam_context *context = device->context;
    seam_releases *all = &context->releases;
    seam_object *found = NULL;
    seam_mutex_lock(&context->mutex);
    seam_release_list kept = seam_list_take_all(&all->ready[SEAM_COST_KEEP]);
    for (seam_release *release; (release = seam_list_pop(&kept)) != NULL;) {
        if (found || release->device != device || release->objects->kind != kind || release->size < size ||
            release->size / 2 > size) {
            seam_list_push(&all->ready[SEAM_COST_KEEP], release);
            continue;
        }
        found = release->objects;
        seam_releases_set_retired(all, found, false);
        seam_release_delist(all, release);
    }
    seam_mutex_unlock(&context->mutex);
    return found;
}

/* One turn of a thread that waits for releases, and does their work where it can. Takes the mutex off, and
   returns whether the context is blocked. */
static bool help(seam_context *context, uint64_t *moved_at) {
    seam_releases *all = &context->releases;
    const uint64_t finished = all->finished;
    seam_releases_take_quick_step(context);
    seam_releases_take_slow_step(context, false);
    const bool moved = all->finished != finished;
    seam_mutex_unlock(&context->mutex);
    if (moved) *moved_at = seam_now_ns();
    seam_back_off(*moved_at);
    const bool blocked = !moved && seam_context_is_blocked(context);
    seam_mutex_lock(&context->mutex);
    return blocked;
}

/* `passes_over_held` leaves out what a capture holds, and what is held back, which waits only for others. */
static bool any_up_to(const seam_context *context, uint64_t horizon, bool passes_over_held) {
    const seam_release *release = context->releases.oldest;
    while (release && passes_over_held &&
           (release->is_held_back || seam_release_is_held_by_capture(context, release)))
        release = release->newer;
    return release && release->serial <= horizon;
}

uint64_t seam_releases_horizon(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const uint64_t horizon = context->last_serial;
    seam_mutex_unlock(&context->mutex);
    return horizon;
}

uint64_t seam_releases_size(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const uint64_t size = context->releases.size;
    seam_mutex_unlock(&context->mutex);
    return size;
}

bool seam_releases_hurry(seam_context *context, seam_hurry *hurry, bool must_end) {
    seam_releases *all = &context->releases;
    uint64_t moved_at = seam_now_ns();
    seam_mutex_lock(&context->mutex);
    const uint64_t finished = all->finished;
    if (!hurry->horizon) hurry->horizon = context->last_serial;
    all->hurrying++;
    while (all->finished == finished && !hurry->gave_up) {
        seam_releases_stop_keeping(all, NULL);
        seam_releases_look_at_held_back(all);
        if (!any_up_to(context, hurry->horizon, !must_end)) break;
        if (all->oldest->serial != hurry->oldest) hurry->stuck_since_ns = 0;
        hurry->oldest = all->oldest->serial;
        const bool is_held =
            all->unmarked.first && all->unmarked.first->serial <= hurry->horizon && context->captures;
        if (!help(context, &moved_at) && !is_held) {
            if (all->finished == finished) hurry->stuck_since_ns = 0;
            continue;
        }
        seam_releases_call_threads(context);
        if (!hurry->stuck_since_ns) hurry->stuck_since_ns = seam_now_ns();
        if (must_end && seam_now_ns() - hurry->stuck_since_ns >= SEAM_PATIENCE) hurry->gave_up = true;
    }
    all->hurrying--;
    seam_releases_call_threads(context);
    const bool moved = all->finished != finished;
    seam_mutex_unlock(&context->mutex);
    return moved;
}

void seam_release_device(cuseam_device *device, seam_object *objects, uint64_t idle_horizon) {
    seam_context *context = device->context;
    seam_releases *all = &context->releases;
    seam_release *release = seam_release_describe(device, objects);
    uint64_t moved_at = seam_now_ns();
    release->is_close = true;
    seam_mutex_lock(&context->mutex);
    seam_releases_stop_keeping(all, device);
    /* No work has been queued on the device since that wait, so it serves the device's later releases too. */
    seam_release_list unmarked = seam_list_take_all(&all->unmarked);
    for (seam_release *each; (each = seam_list_pop(&unmarked)) != NULL;) {
        if (idle_horizon && (each->device == device || each->serial <= idle_horizon))
            seam_release_make_ready(all, each);
        else
            seam_list_push(&all->unmarked, each);
    }
    add(context, release, idle_horizon != 0);
    all->hurrying++;
    for (bool is_stuck = !idle_horizon; !device->released && !(is_stuck && context->users > 1);)
        is_stuck = help(context, &moved_at);
    all->hurrying--;
    seam_releases_call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

void seam_releases_leave(seam_context *context) {
    bool was_last;
    for (uint64_t moved_at = seam_now_ns(); !seam_context_leave(context, &was_last);) {
        seam_mutex_lock(&context->mutex);
        context->releases.hurrying++;
        (void)help(context, &moved_at);
        context->releases.hurrying--;
        seam_mutex_unlock(&context->mutex);
    }
    if (!was_last) return;
    seam_releases_stop_threads(context);
    seam_context_free(context, false);
}

/* The lists are left as they are, since nothing reads them in the child. Children stand before their parents.
 */
void seam_releases_drop(cuseam_device *device) {
    seam_releases *all = &device->context->releases;
    for (seam_release *release = all->oldest, *newer; release; release = newer) {
        newer = release->newer;
        if (release->device != device || release->is_finishing) continue;
        seam_release_delist(all, release);
        seam_objects_release(device, release->objects, NULL);
    }
}
