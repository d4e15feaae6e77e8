#include "device/release.h"

#include "device/wait.h"

/* What is kept for reuse, at most. */
#define MOST_KEPT_SIZE (UINT64_C(64) << 20)
enum { MOST_KEPT_COUNT = 1024 };

/* Releases that stall are due once no more have come for a while, or they are old, large or many. */
#define DUE_AFTER_NEWEST CUSEAM_MILLISECONDS(250)
#define DUE_AFTER_OLDEST CUSEAM_MILLISECONDS(2000)
#define DUE_SIZE (UINT64_C(1) << 30)
enum { DUE_COUNT = 256 };

#define SHORTEST_POLL (CUSEAM_MILLISECONDS(1) / 10)
#define LONGEST_POLL CUSEAM_MILLISECONDS(10)

enum { WHOLE_CONTEXT_LANE = 0 };

/* Unless a comment says otherwise, the static functions need the context's mutex held. Those that take it off
   for a while say so. */

static void push(seam_release_list *list, seam_release *release) {
    release->next = NULL;
    *(list->first ? &list->last->next : &list->first) = release;
    list->last = release;
    list->count++;
    list->size += release->size;
}

static seam_release *pop(seam_release_list *list) {
    seam_release *release = list->first;
    if (!release) return NULL;
    list->first = release->next;
    list->count--;
    list->size -= release->size;
    return release;
}

static seam_release_list take_all(seam_release_list *list) {
    const seam_release_list taken = *list;
    *list = (seam_release_list){0};
    return taken;
}

static bool has_retired_children(const seam_object *objects) {
    while (objects && !objects->retired_children) objects = objects->next;
    return objects != NULL;
}

/* Whether a capture that was open when the release began still is: its graph may yet be made of the objects.
 */
static bool is_held_by_capture(const seam_context *context, const seam_release *release) {
    const seam_capture *capture = release->is_unmarked ? context->captures : NULL;
    while (capture && capture->serial > release->serial) capture = capture->next;
    return capture != NULL;
}

static void give_up_keeping(seam_releases *all, seam_release *release) {
    release->cost = SEAM_COST_STALLS;
    release->since_ns = seam_now_ns();
    push(&all->ready[SEAM_COST_STALLS], release);
}

/* For a release whose wait is over. */
static void make_ready(seam_releases *all, seam_release *release) {
    seam_release_list *kept = &all->ready[SEAM_COST_KEEP];
    release->is_unmarked = false;
    release->is_held_back =
        release->is_close ? release->device->holds != 0 : has_retired_children(release->objects);
    release->since_ns = seam_now_ns();
    if (release->cost == SEAM_COST_KEEP && (release->device->closing || release->size > MOST_KEPT_SIZE))
        release->cost = SEAM_COST_STALLS;
    push(release->is_held_back ? &all->held_back : &all->ready[release->cost], release);
    while (kept->size > MOST_KEPT_SIZE || kept->count > MOST_KEPT_COUNT) give_up_keeping(all, pop(kept));
}

/* Of one device, or with null of all. */
static void stop_keeping(seam_releases *all, const cuseam_device *device) {
    seam_release_list kept = take_all(&all->ready[SEAM_COST_KEEP]);
    for (seam_release *release; (release = pop(&kept)) != NULL;) {
        if (!device || release->device == device)
            give_up_keeping(all, release);
        else
            push(&all->ready[SEAM_COST_KEEP], release);
    }
}

static void add_to_lane(seam_releases *all, seam_release *release, uint64_t lane) {
    seam_release *first = all->lanes;
    while (first && first->lane != lane) first = first->next_lane;
    release->next = NULL;
    release->has_lost_mark = false;
    release->lane = lane;
    release->is_unmarked = false;
    if (first) {
        first->last_in_lane = first->last_in_lane->next = release;
        return;
    }
    release->last_in_lane = release;
    release->next_lane = all->lanes;
    all->lanes = release;
}

/* Returns the next of its lane, or else the first of the next lane. */
static seam_release *remove_first_of_lane(seam_releases *all, const seam_release *first) {
    seam_release **link = &all->lanes, *second = first->next;
    while (*link != first) link = &(*link)->next_lane;
    if (second) {
        second->last_in_lane = first->last_in_lane;
        second->next_lane = first->next_lane;
    }
    return *link = second ? second : first->next_lane;
}

static void set_retired(seam_releases *all, seam_object *objects, bool retired) {
    for (seam_object *object = objects; object; object = object->next) {
        if (!object->kind->is_memory || object->borrowed) continue;
        if (retired)
            seam_range_insert(&all->ranges, &((seam_span *)object)->range);
        else
            seam_range_remove(&all->ranges, &((seam_span *)object)->range);
        all->range_count += retired ? 1 : SIZE_MAX;
    }
}

/* Needs no mutex. */
static seam_release *describe(cuseam_device *device, seam_object *objects) {
    seam_release made = {.device = device, .objects = objects};
    seam_object *object = objects;
    for (;; object = object->next) {
        const seam_kind *kind = object->kind;
        const seam_cost cost = object->borrowed ? SEAM_COST_NONE
                               : kind->cost_of  ? kind->cost_of(device, object)
                                                : kind->cost;
        if (cost > made.cost) made.cost = cost;
        if (kind->is_memory && !object->borrowed) made.size += ((seam_span *)object)->capacity;
        if (!object->next) break;
    }
    if (made.cost == SEAM_COST_KEEP && objects->next) made.cost = SEAM_COST_STALLS;
    *object->release = made;
    return object->release;
}

static void enlist(seam_context *context, seam_release *release) {
    seam_releases *all = &context->releases;
    release->serial = ++context->last_serial;
    release->older = all->newest;
    *(all->newest ? &all->newest->newer : &all->oldest) = release;
    all->newest = release;
    all->size += release->size;
    set_retired(all, release->objects, true);
    if (!release->is_close) seam_device_hold(release->device);
}

/* The device of a close may be gone by now. */
static void delist(seam_releases *all, const seam_release *release) {
    *(release->older ? &release->older->newer : &all->oldest) = release->newer;
    *(release->newer ? &release->newer->older : &all->newest) = release->older;
    all->size -= release->size;
    all->finished++;
    if (!release->is_close) seam_device_let_go(release->device);
}

/* Needs no mutex. */
static void reclaim(cuseam_device *device, seam_object *objects, seam_outcome *outcome) {
    for (seam_object *object = objects; object; object = object->next) {
        if (object->kind->release)
            seam_clean_up_step(device, object->kind->name, object->kind->release(device, object), outcome);
        if (object->is_retired_child) object->parent->retired_children--;
    }
}

static void free_objects(seam_object *objects) {
    for (seam_object *next; objects; objects = next) {
        next = objects->next;
        free(objects);
    }
}

void seam_objects_release(cuseam_device *device, seam_object *objects, seam_outcome *outcome) {
    reclaim(device, objects, outcome);
    free_objects(objects);
}

/* Takes the mutex off. The addresses are forgotten first, since the driver may give them out again at once.
 */
static void finish(seam_context *context, seam_release *release) {
    set_retired(&context->releases, release->objects, false);
    release->is_finishing = true;
    seam_mutex_unlock(&context->mutex);
    reclaim(release->device, release->objects, NULL);
    seam_mutex_lock(&context->mutex);
    delist(&context->releases, release);
    free_objects(release->objects);
}

/* Takes the mutex off. */
static void finish_ready(seam_context *context, seam_cost cost) {
    seam_release_list *ready = &context->releases.ready[cost];
    for (uint64_t left = ready->count; left && ready->first; left--) finish(context, pop(ready));
}

static void look_at_held_back(seam_releases *all) {
    seam_release_list held = take_all(&all->held_back);
    for (seam_release *release; (release = pop(&held)) != NULL;) make_ready(all, release);
}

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
        seam_release *next = state == SEAM_MARK_AHEAD ? first->next_lane : remove_first_of_lane(all, first);
        if (state == SEAM_MARK_REACHED && !first->has_lost_mark) {
            make_ready(all, first);
        } else if (state != SEAM_MARK_AHEAD) {
            if (first->next && CUSEAM_IS_NULL(first->next->mark)) first->next->has_lost_mark = true;
            first->is_unmarked = true;
            push(&all->unmarked, first);
        }
        first = next;
    }
    all->is_polling = false;
}

/* Does all that needs no wait. Takes the mutex off. */
static void take_quick_step(seam_context *context) {
    seam_releases *all = &context->releases;
    poll_lanes(context);
    look_at_held_back(all);
    finish_ready(context, SEAM_COST_NONE);
}

static bool is_due(const seam_releases *all, const seam_release_list *list) {
    if (!list->first) return false;
    const uint64_t now = seam_now_ns();
    return all->hurrying || list->size >= DUE_SIZE || list->count >= DUE_COUNT ||
           now - list->last->since_ns >= DUE_AFTER_NEWEST || now - list->first->since_ns >= DUE_AFTER_OLDEST;
}

/* The serial number up to which a wait for the context that begins now serves the unmarked releases. */
static uint64_t unmarked_horizon(const seam_context *context) {
    uint64_t horizon = context->last_serial;
    for (const seam_capture *capture = context->captures; capture; capture = capture->next)
        horizon = capture->serial;
    return horizon;
}

static void end_unmarked(seam_releases *all, uint64_t horizon) {
    while (all->unmarked.first && all->unmarked.first->serial <= horizon)
        make_ready(all, pop(&all->unmarked));
}

/* With the gate closed, and no mutex. Returns whether the wait is over; one that fails cannot be made better.
   The gate opens for a plain sync, which stalls nobody. */
static bool wait_beside_captures(cuseam_device *device, bool *gate_is_closed) {
    if (device->table->device_sync_beside_captures &&
        SEAM_CALL_0(device, device_sync_beside_captures) == CUSEAM_OK)
        return true;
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
    const bool needs_wait = is_due(all, &all->unmarked) && !is_held_by_capture(context, all->unmarked.first);
    if (!needs_wait && !is_due(all, stalling)) return;
    seam_release *first = needs_wait ? all->unmarked.first : stalling->first;
    cuseam_device *device = first->device;
    /* A close that is ready has no holders to wait for, so it is taken out instead. */
    seam_release *close = first->is_close && !needs_wait ? pop(stalling) : NULL;
    if (!close) seam_device_hold(device);
    const uint64_t horizon = unmarked_horizon(context);
    seam_mutex_unlock(&context->mutex);

    if (may_wait) seam_gate_close(device);
    bool gate_is_closed = may_wait || seam_gate_try_close(context);
    const bool is_idle = gate_is_closed && needs_wait && wait_beside_captures(device, &gate_is_closed);

    seam_mutex_lock(&context->mutex);
    if (close)
        push(stalling, close);
    else
        seam_device_let_go(device);
    if (is_idle) end_unmarked(all, horizon);
    if (!gate_is_closed) return;
    finish_ready(context, SEAM_COST_STALLS);
    seam_mutex_unlock(&context->mutex);
    seam_gate_open(context);
    seam_mutex_lock(&context->mutex);
}

/* Takes the mutex off. */
static void take_slow_step(seam_context *context, bool may_wait) {
    seam_release_list *waiting = &context->releases.ready[SEAM_COST_WAITS];
    if (waiting->first) {
        seam_mutex_unlock(&context->mutex);
        const bool may_begin = may_wait || !seam_context_is_blocked(context);
        seam_mutex_lock(&context->mutex);
        if (may_begin && waiting->first) finish(context, pop(waiting));
    }
    take_stalling_step(context, may_wait);
}

static bool has_quick_work(const seam_releases *all) {
    return all->lanes || all->held_back.first || all->ready[SEAM_COST_NONE].first;
}

static bool has_slow_work(const seam_releases *all) {
    return all->unmarked.first || all->ready[SEAM_COST_WAITS].first || all->ready[SEAM_COST_STALLS].first;
}

static void call_threads(seam_context *context);

/* Looks less often the longer nothing has moved. A thread that polls is not woken, which saves the program's
   thread a system call. */
static void serve(seam_context *context, bool is_quick) {
    seam_releases *all = &context->releases;
    seam_release_thread *self = is_quick ? &all->quick : &all->slow;
    uint64_t moved_at = seam_now_ns();
    seam_mutex_lock(&context->mutex);
    while (!all->stopping) {
        const uint64_t finished = all->finished;
        if (is_quick)
            take_quick_step(context);
        else
            take_slow_step(context, true);
        call_threads(context);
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

static void call_threads(seam_context *context) {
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

void seam_release_after(cuseam_device *device, seam_object *objects, uint64_t stream, OpaqueCUevent mark) {
    seam_context *context = device->context;
    seam_release *release = describe(device, objects);
    release->mark = mark;
    seam_mutex_lock(&context->mutex);
    enlist(context, release);
    add_to_lane(&context->releases, release, stream);
    call_thread(context, &context->releases.quick);
    seam_mutex_unlock(&context->mutex);
}

static void add(seam_context *context, seam_release *release, bool is_idle) {
    enlist(context, release);
    release->is_unmarked = true;
    release->since_ns = seam_now_ns();
    if (is_idle)
        make_ready(&context->releases, release);
    else
        push(&context->releases.unmarked, release);
}

/* Takes the mutex itself. */
static void leave_pending(seam_release *release, bool is_idle) {
    seam_context *context = release->device->context;
    seam_mutex_lock(&context->mutex);
    add(context, release, is_idle);
    if (!release->device->closing) call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

void seam_release_later(cuseam_device *device, seam_object *objects) {
    leave_pending(describe(device, objects), false);
}

/* Takes the mutex itself. A wait for the context serves the releases that were left without one, and while
   the gate is closed anyway, those that stall can go too. */
static void finish_waited_for(seam_context *context, uint64_t horizon, bool gate_is_closed) {
    seam_releases *all = &context->releases;
    seam_mutex_lock(&context->mutex);
    const bool any_unmarked = all->unmarked.first != NULL;
    end_unmarked(all, horizon);
    if (any_unmarked) finish_ready(context, SEAM_COST_NONE);
    if (gate_is_closed) finish_ready(context, SEAM_COST_STALLS);
    call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

void seam_release_now(cuseam_device *device, seam_object *objects, bool unless_blocked,
                      seam_outcome *outcome) {
    seam_context *context = device->context;
    seam_release *release = describe(device, objects);
    const uint64_t horizon = seam_releases_horizon(context);
    const cuseam_status status = seam_wait_for_context(device, unless_blocked);
    const bool is_idle = status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST;
    if (status != CUSEAM_ERROR_INVALID_STATE) seam_clean_up_step(device, "queued work", status, outcome);

    /* The driver's call for such memory waits for the device itself. */
    const bool must_return = objects->must_release_before_return;
    const bool stalls = release->cost >= SEAM_COST_STALLS;
    bool can = must_return || (is_idle && release->cost != SEAM_COST_KEEP && !has_retired_children(objects));
    if (can && release->cost == SEAM_COST_WAITS) can = !seam_context_is_blocked(context);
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
            add_to_lane(all, pop(&all->unmarked), WHOLE_CONTEXT_LANE);
    } else if (marked) {
        seam_mutex_unlock(&context->mutex);
        seam_mark_destroy(device, &mark);
        seam_mutex_lock(&context->mutex);
    }
    seam_device_let_go(device);
    if (--context->whole_waits == 0) seam_condition_broadcast(&context->changed);
    call_threads(context);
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

bool seam_address_is_retired(seam_context *context, uint64_t address) {
    if (!atomic_load_explicit(&context->releases.range_count, memory_order_relaxed)) return false;
    seam_mutex_lock(&context->mutex);
    const bool retired = seam_range_find(context->releases.ranges, address) != NULL;
    seam_mutex_unlock(&context->mutex);
    return retired;
}

seam_object *seam_release_reuse(cuseam_device *device, const seam_kind *kind, uint64_t size) {
    seam_context *context = device->context;
    seam_releases *all = &context->releases;
    seam_object *found = NULL;
    seam_mutex_lock(&context->mutex);
    seam_release_list kept = take_all(&all->ready[SEAM_COST_KEEP]);
    for (seam_release *release; (release = pop(&kept)) != NULL;) {
        if (found || release->device != device || release->objects->kind != kind || release->size < size ||
            release->size / 2 > size) {
            push(&all->ready[SEAM_COST_KEEP], release);
            continue;
        }
        found = release->objects;
        set_retired(all, found, false);
        delist(all, release);
    }
    seam_mutex_unlock(&context->mutex);
    return found;
}

/* One turn of a thread that waits for releases, and does their work where it can. Takes the mutex off, and
   returns whether the context is blocked. */
static bool help(seam_context *context, uint64_t *moved_at) {
    seam_releases *all = &context->releases;
    const uint64_t finished = all->finished;
    take_quick_step(context);
    take_slow_step(context, false);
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
    while (release && passes_over_held && (release->is_held_back || is_held_by_capture(context, release)))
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
        stop_keeping(all, NULL);
        look_at_held_back(all);
        if (!any_up_to(context, hurry->horizon, !must_end)) break;
        if (all->oldest->serial != hurry->oldest) hurry->stuck_since_ns = 0;
        hurry->oldest = all->oldest->serial;
        const bool is_held =
            all->unmarked.first && all->unmarked.first->serial <= hurry->horizon && context->captures;
        if (!help(context, &moved_at) && !is_held) {
            if (all->finished == finished) hurry->stuck_since_ns = 0;
            continue;
        }
        call_threads(context);
        if (!hurry->stuck_since_ns) hurry->stuck_since_ns = seam_now_ns();
        if (must_end && seam_now_ns() - hurry->stuck_since_ns >= SEAM_PATIENCE) hurry->gave_up = true;
    }
    all->hurrying--;
    call_threads(context);
    const bool moved = all->finished != finished;
    seam_mutex_unlock(&context->mutex);
    return moved;
}

void seam_release_device(cuseam_device *device, seam_object *objects, uint64_t idle_horizon) {
    seam_context *context = device->context;
    seam_releases *all = &context->releases;
    seam_release *release = describe(device, objects);
    uint64_t moved_at = seam_now_ns();
    release->is_close = true;
    seam_mutex_lock(&context->mutex);
    stop_keeping(all, device);
    /* No work has been queued on the device since that wait, so it serves the device's later releases too. */
    seam_release_list unmarked = take_all(&all->unmarked);
    for (seam_release *each; (each = pop(&unmarked)) != NULL;) {
        if (idle_horizon && (each->device == device || each->serial <= idle_horizon))
            make_ready(all, each);
        else
            push(&all->unmarked, each);
    }
    add(context, release, idle_horizon != 0);
    all->hurrying++;
    for (bool is_stuck = !idle_horizon; !device->released && !(is_stuck && context->users > 1);)
        is_stuck = help(context, &moved_at);
    all->hurrying--;
    call_threads(context);
    seam_mutex_unlock(&context->mutex);
}

static void stop(seam_context *context, seam_release_thread *self) {
    seam_mutex_lock(&context->mutex);
    context->releases.stopping = true;
    seam_condition_broadcast(&self->called);
    const bool is_started = self->is_started;
    seam_mutex_unlock(&context->mutex);
    if (is_started) seam_thread_join(&self->thread);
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
    stop(context, &context->releases.quick);
    stop(context, &context->releases.slow);
    seam_context_free(context, false);
}

/* The lists are left as they are, since nothing reads them in the child. Children stand before their parents.
 */
void seam_releases_drop(cuseam_device *device) {
    seam_releases *all = &device->context->releases;
    for (seam_release *release = all->oldest, *newer; release; release = newer) {
        newer = release->newer;
        if (release->device != device || release->is_finishing) continue;
        delist(all, release);
        seam_objects_release(device, release->objects, NULL);
    }
}
