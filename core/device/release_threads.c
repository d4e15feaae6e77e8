#include "device/release_threads.h"

#include "device/release.h"
#include "device/wait.h"

/* Releases that stall are due once no more have come for a while, or they are old, large or many. */
#define DUE_AFTER_NEWEST CUSEAM_MILLISECONDS(250)
#define DUE_AFTER_OLDEST CUSEAM_MILLISECONDS(2000)
#define DUE_SIZE (UINT64_C(1) << 30)
enum { DUE_COUNT = 256 };

#define SHORTEST_POLL (CUSEAM_MILLISECONDS(1) / 10)
#define LONGEST_POLL CUSEAM_MILLISECONDS(10)

/* Takes the mutex off. Only the polling thread takes releases out of lanes. */
static void poll_lanes(seam_context *context) {
    seam_releases *all = &context->releases;
    if (all->is_polling) return;
    all->is_polling = true;
    for (seam_release *first = all->lanes; first;) {
        seam_mutex_unlock(&context->mutex);
        const seam_mark_state state = seam_mark_query(first->device, first->mark);
        if (state != SEAM_MARK_AHEAD) seam_mark_destroy(first->device, &first->mark);
        seam_mutex_lock(&context->mutex);
        seam_release *next =
            state == SEAM_MARK_AHEAD ? first->next_lane : seam_release_leave_lane(all, first);
        if (state == SEAM_MARK_REACHED && !first->has_lost_mark) {
            seam_release_make_ready(all, first);
        } else if (state != SEAM_MARK_AHEAD) {
            if (first->next && CUSEAM_IS_NULL(first->next->mark)) first->next->has_lost_mark = true;
            first->is_unmarked = true;
            seam_list_push(&all->unmarked, first);
        }
        first = next;
    }
    all->is_polling = false;
}

void seam_releases_take_quick_step(seam_context *context) {
    seam_releases *all = &context->releases;
    poll_lanes(context);
    seam_releases_look_at_held_back(all);
    seam_releases_finish_ready(context);
}

static bool is_due(const seam_releases *all, const seam_release_list *list) {
    if (!list->first) return false;
    const uint64_t now = seam_now_ns();
    if (all->hurrying) return true;
    if (now < all->next_stall_ns) return false;
    return list->size >= DUE_SIZE || list->count >= DUE_COUNT ||
           now - list->last->since_ns >= DUE_AFTER_NEWEST || now - list->first->since_ns >= DUE_AFTER_OLDEST;
}

/* The serial number up to which a wait for the context that begins now serves the unmarked releases. */
static uint64_t unmarked_horizon(const seam_context *context) {
    uint64_t horizon = context->last_serial;
    for (const seam_capture *capture = context->captures; capture; capture = capture->next)
        horizon = capture->serial;
    return horizon;
}

/* CUDA waits for all work when it frees a little pinned memory, as a sync does, but ruins no capture. */
static cuseam_status free_something(cuseam_device *device) {
    cuseam_memory_info byte = {.struct_size = sizeof byte,
                               .kind = CUSEAM_MEMORY_PINNED,
                               .size = 1,
                               .allocation_size = 1,
                               .location = CUSEAM_LOCATION_HOST};
    CUSEAM_TRY(SEAM_CALL(device, memory_create, &byte));
    return SEAM_CALL(device, memory_destroy, &byte);
}

/* With the gate closed, and no mutex. Returns whether the wait is over; one that fails cannot be made better.
   The gate opens for a plain sync, which stalls nobody. */
static bool wait_beside_captures(cuseam_device *device, bool *gate_is_closed) {
    if (device->info.vendor == CUSEAM_VENDOR_CUDA) {
        const cuseam_status status = free_something(device);
        if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return true;
        seam_log(device->options, CUSEAM_LOG_ERROR, "waiting for the device before a release: %s",
                 seam_message());
    }
    seam_gate_open(device->context);
    const cuseam_status status = seam_wait_for_context(device, true);
    *gate_is_closed = seam_gate_try_close(device->context);
    if (status != CUSEAM_ERROR_INVALID_STATE) seam_clean_up_step(device, "queued work", status, NULL);
    return status != CUSEAM_ERROR_INVALID_STATE;
}

/* Takes the mutex off. Without `may_wait` it does nothing while the context is blocked. */
static void take_stalling_step(seam_context *context, bool may_wait) {
    seam_releases *all = &context->releases;
    seam_release_list *stalling = &all->ready[SEAM_COST_STALLS];
    const bool needs_wait =
        is_due(all, &all->unmarked) && !seam_release_is_held_by_capture(context, all->unmarked.first);
    if (!needs_wait && !is_due(all, stalling)) return;
    seam_release *first = needs_wait ? all->unmarked.first : stalling->first;
    cuseam_device *device = first->device;
    /* A close that is ready has no holders to wait for, so it is taken out instead. */
    seam_release *close = first->is_close && !needs_wait ? seam_list_pop(stalling) : NULL;
    if (!close) seam_device_hold(device);
    const uint64_t horizon = unmarked_horizon(context);
    seam_mutex_unlock(&context->mutex);

    if (may_wait) seam_gate_close(device);
    bool gate_is_closed = may_wait || seam_gate_try_close(context);
    const bool is_idle = gate_is_closed && needs_wait && wait_beside_captures(device, &gate_is_closed);

    seam_mutex_lock(&context->mutex);
    if (close)
        seam_list_push(stalling, close);
    else
        seam_device_let_go(device);
    if (is_idle) seam_releases_end_unmarked(all, horizon);
    if (!gate_is_closed) return;
    seam_releases_finish_stalling(context);
    seam_mutex_unlock(&context->mutex);
    seam_gate_open(context);
    seam_mutex_lock(&context->mutex);
}

/* Takes the mutex off. */
static void look_for_idle_device(seam_context *context) {
    seam_releases *all = &context->releases;
    seam_release_list *waiting = &all->ready[SEAM_COST_WHEN_IDLE];
    bool may_go = all->hurrying != 0;
    if (waiting->first && !may_go && seam_now_ns() >= all->next_idle_look_ns) {
        cuseam_device *device = waiting->first->device;
        seam_device_hold(device);
        seam_mutex_unlock(&context->mutex);
        may_go = seam_streams_are_idle(device);
        seam_mutex_lock(&context->mutex);
        seam_device_let_go(device);
        all->next_idle_look_ns = may_go ? 0 : seam_now_ns() + DUE_AFTER_NEWEST;
    }
    while (may_go && waiting->first) {
        waiting->first->since_ns = 0; /* due at once */
        seam_list_push(&all->ready[SEAM_COST_STALLS], seam_list_pop(waiting));
    }
}

void seam_releases_take_slow_step(seam_context *context, bool may_wait) {
    look_for_idle_device(context);
    take_stalling_step(context, may_wait);
}

static bool has_quick_work(const seam_releases *all) {
    return all->lanes || all->held_back.first || all->ready[SEAM_COST_NONE].first;
}

static bool has_slow_work(const seam_releases *all) {
    return all->unmarked.first || all->ready[SEAM_COST_WHEN_IDLE].first || all->ready[SEAM_COST_STALLS].first;
}

/* Looks less often the longer nothing has moved. A thread that polls is not woken, which saves the program's
   thread a system call. */
static void serve(seam_context *context, bool is_quick) {
    seam_releases *all = &context->releases;
    seam_release_thread *self = is_quick ? &all->quick : &all->slow;
    uint64_t moved_at = seam_now_ns();
    seam_is_release_thread = true;
    seam_mutex_lock(&context->mutex);
    while (!all->stopping) {
        const uint64_t finished = all->finished;
        if (is_quick)
            seam_releases_take_quick_step(context);
        else
            seam_releases_take_slow_step(context, true);
        seam_releases_call_threads(context);
        const uint64_t now = seam_now_ns();
        if (all->finished != finished) moved_at = now;
        const uint64_t pause = SHORTEST_POLL + (now - moved_at) / 8;
        self->is_idle = !(is_quick ? has_quick_work(all) : has_slow_work(all));
        if (all->stopping) break;
        if (self->is_idle) {
            seam_condition_wait(&self->called, &context->mutex);
            moved_at = seam_now_ns();
        } else {
            seam_condition_wait_until(&self->called, &context->mutex,
                                      now + (pause < LONGEST_POLL ? pause : LONGEST_POLL));
        }
    }
    seam_mutex_unlock(&context->mutex);
}

static void serve_quickly(void *context) {
    serve(context, true);
}

static void serve_slowly(void *context) {
    serve(context, false);
}

static cuseam_status start(seam_context *context, seam_release_thread *self) {
    const bool is_quick = self == &context->releases.quick;
    if (!self->is_started)
        CUSEAM_TRY(seam_thread_start_named(&self->thread, is_quick ? "cuseam-release" : "cuseam-reclaim",
                                           is_quick ? serve_quickly : serve_slowly, context));
    self->is_started = true;
    return CUSEAM_OK;
}

/* What a thread that cannot be started would have done is left to a later call, a trim or the close. */
static void call_thread(seam_context *context, seam_release_thread *self) {
    if (start(context, self) != CUSEAM_OK || !self->is_idle) return;
    self->is_idle = false;
    seam_condition_broadcast(&self->called);
}

void seam_releases_call_threads(seam_context *context) {
    seam_releases *all = &context->releases;
    if (all->stopping) return;
    if (has_quick_work(all)) call_thread(context, &all->quick);
    if (has_slow_work(all)) call_thread(context, &all->slow);
}

cuseam_status seam_releases_prepare(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    const cuseam_status status = start(context, &context->releases.quick);
    seam_mutex_unlock(&context->mutex);
    return status;
}

static void stop(seam_context *context, seam_release_thread *self) {
    seam_mutex_lock(&context->mutex);
    context->releases.stopping = true;
    seam_condition_broadcast(&self->called);
    const bool is_started = self->is_started;
    seam_mutex_unlock(&context->mutex);
    if (is_started) seam_thread_join(&self->thread);
}

void seam_releases_stop_threads(seam_context *context) {
    stop(context, &context->releases.quick);
    stop(context, &context->releases.slow);
}
