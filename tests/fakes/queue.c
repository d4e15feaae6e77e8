/* Runs each stream's work in order. Work runs in the call that queues it when it can, else in a thread that
   waits for it or on the engine thread. As on a real driver, one more thread runs all host functions. */
#include "driver.h"

enum { DEFERRED_NS = 2000000, LONGEST_POLL_NS = 1000000, SHORTEST_POLL_NS = 20000, SLOTS = 1020 };

typedef struct work {
    struct work *next;
    work_function run;
    uint64_t queued_ns;
    size_t size;
    bool takes_slot; /* of the launch queue */
    max_align_t data[];
} work;

typedef struct work_list {
    work *first, *last;
} work_list;

typedef struct queue {
    struct queue *next_busy;
    context *owner;
    work_list work;
    uint64_t id, submitted, finished, slots_taken;
    uint64_t ends_ns; /* not 0 if the first work has run, and takes until then */
    bool is_default, is_blocking, is_abandoned, is_calling;
} queue;

typedef struct threads {
    seam_thread engine, caller;
    bool must_stop;
} threads;

static queue *busy; /* those with work */
static threads *helpers;
static seam_condition changed;
static uint64_t last_id, last_progress_ns, time_taken_ns;
static _Thread_local uint64_t wait_count, overfilled_queue;

void queues_start(void) {
    seam_condition_init(&changed);
}

static bool work_append(work_list *list, work_function run, const void *data, size_t size) {
    work *added = malloc(sizeof *added + size);
    if (!added) return false;
    *added = (work){NULL, run, settings.defer ? seam_now_ns() : 0, size, false};
    memcpy(added->data, data, size);
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
    return true;
}

static void remove_first(work_list *list) {
    work *removed = list->first;
    list->first = removed->next;
    free(removed);
}

queue *queue_create(context *owner, bool is_default, bool is_blocking) {
    queue *created = malloc(sizeof *created);
    if (created)
        *created =
            (queue){.owner = owner, .id = ++last_id, .is_default = is_default, .is_blocking = is_blocking};
    return created;
}

void queue_abandon(queue *abandoned) {
    abandoned->is_abandoned = true;
    if (!abandoned->work.first) free(abandoned);
}

ticket queue_end(const queue *of) {
    return (ticket){of->id, of->submitted};
}

static const queue *find_busy(uint64_t id) {
    const queue *found = busy;
    while (found && found->id != id) found = found->next_busy;
    return found;
}

bool context_has_work(const context *owner) {
    const queue *found = busy;
    while (found && found->owner != owner) found = found->next_busy;
    return found != NULL;
}

bool ticket_is_reached(ticket wanted) {
    const queue *found = find_busy(wanted.queue);
    return !found || found->finished >= wanted.position;
}

bool run_ticket_wait(context *owner, const void *data) {
    (void)owner;
    return ticket_is_reached(*(const ticket *)data);
}

/* Only the caller thread gets past one. */
bool run_host_call(context *owner, const void *data) {
    (void)owner;
    (void)data;
    return false;
}

static void note_progress(void) {
    last_progress_ns = seam_now_ns();
    seam_condition_broadcast(&changed);
}

/* May free the queue. */
static void finish_first(queue *of) {
    of->slots_taken -= of->work.first->takes_slot;
    of->ends_ns = 0;
    remove_first(&of->work);
    of->finished++;
    if (of->work.first) return;
    queue **link = &busy;
    while (*link != of) link = &(*link)->next_busy;
    *link = of->next_busy;
    if (of->is_abandoned) free(of);
}

static bool is_halted;

void queues_halt(void) {
    seam_mutex_lock(&fake_lock);
    is_halted = true;
    seam_mutex_unlock(&fake_lock);
}

void queue_take_time(uint64_t nanoseconds) {
    time_taken_ns = nanoseconds;
}

/* False if the work has yet to end. */
static bool attempt(queue *of, work_function run, const void *data) {
    if (of->ends_ns) return seam_now_ns() >= of->ends_ns;
    time_taken_ns = 0;
    if (!run(of->owner, data)) return false;
    if (time_taken_ns) of->ends_ns = seam_now_ns() + time_taken_ns;
    return !time_taken_ns;
}

/* A ruined context drops its work, as does a driver that has shut down. */
static bool advance(queue *of, uint64_t queued_before_ns) {
    bool has_moved = false;
    for (const work *first = of->work.first, *next; first && !of->is_calling; first = next) {
        if (first->queued_ns > queued_before_ns) break;
        if (of->owner->ruin == CUDA_SUCCESS && !is_halted && !attempt(of, first->run, first->data)) break;
        next = first->next;
        finish_first(of);
        has_moved = true;
    }
    return has_moved;
}

static void run_all(uint64_t queued_before_ns) {
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (queue *each = busy, *next; each; each = next) {
            next = each->next_busy;
            has_moved |= advance(each, queued_before_ns);
        }
        if (has_moved) note_progress();
    }
}

void queues_drop_work(void) {
    const bool was_halted = is_halted;
    is_halted = true;
    run_all(UINT64_MAX);
    is_halted = was_halted;
}

/* Nothing tells of a write to memory by the host or another process, so blocked work is polled. */
static void pause_for_change(void) {
    const uint64_t now = seam_now_ns();
    const uint64_t pause = smaller(SHORTEST_POLL_NS + (now - last_progress_ns) / 8, LONGEST_POLL_NS);
    seam_condition_wait_until(&changed, &fake_lock, now + pause);
}

void queues_pause_call(void) {
    wait_count++;
    fake_count_waiting(1);
    pause_for_change();
    fake_count_waiting(-1);
}

void queues_wake_calls(void) {
    seam_condition_broadcast(&changed);
}

uint64_t fake_thread_waits(void) {
    return wait_count;
}

static void run_engine(void *argument) {
    const threads *own = argument;
    seam_mutex_lock(&fake_lock);
    while (!own->must_stop) {
        run_all(settings.defer ? seam_now_ns() - DEFERRED_NS : UINT64_MAX);
        if (busy)
            pause_for_change();
        else
            seam_condition_wait(&changed, &fake_lock);
    }
    seam_mutex_unlock(&fake_lock);
}

static bool wants_call(const queue *of) {
    return of->work.first->run == run_host_call && !of->is_calling && of->owner->ruin == CUDA_SUCCESS &&
           !is_halted;
}

static void run_caller(void *argument) {
    const threads *own = argument;
    fake_in_host_function = true;
    seam_mutex_lock(&fake_lock);
    while (!own->must_stop) {
        queue *found = busy;
        while (found && !wants_call(found)) found = found->next_busy;
        if (!found) {
            seam_condition_wait(&changed, &fake_lock);
            continue;
        }
        const host_call *call = (const host_call *)found->work.first->data;
        found->is_calling = true;
        seam_mutex_unlock(&fake_lock);
        call->function(call->argument);
        seam_mutex_lock(&fake_lock);
        found->is_calling = false;
        finish_first(found);
        note_progress();
    }
    seam_mutex_unlock(&fake_lock);
}

static void stop(threads *stopped, bool has_caller) {
    stopped->must_stop = true;
    seam_condition_broadcast(&changed);
    seam_mutex_unlock(&fake_lock);
    seam_thread_join(&stopped->engine);
    if (has_caller) seam_thread_join(&stopped->caller);
    free(stopped);
    seam_mutex_lock(&fake_lock);
}

static CUresult start_threads(void) {
    threads *started = calloc(1, sizeof *started);
    if (!started || seam_thread_start(&started->engine, run_engine, started) != CUSEAM_OK) {
        free(started);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (seam_thread_start(&started->caller, run_caller, started) != CUSEAM_OK) {
        stop(started, false);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    helpers = started;
    return CUDA_SUCCESS;
}

void queues_stop_threads(void) {
    threads *stopped = helpers;
    helpers = NULL;
    if (stopped) stop(stopped, true);
}

static CUresult append(queue *to, work_function run, const void *data, size_t size) {
    if (!helpers) TRY(start_threads());
    const bool was_idle = !to->work.first;
    if (!work_append(&to->work, run, data, size)) return CUDA_ERROR_OUT_OF_MEMORY;
    to->submitted++;
    if (!was_idle) return CUDA_SUCCESS;
    to->next_busy = busy;
    busy = to;
    note_progress();
    return CUDA_SUCCESS;
}

/* The default stream and the streams that were made without NON_BLOCKING wait for each other. */
static CUresult order_with_default_stream(queue *to) {
    for (const queue *other = busy; other; other = other->next_busy) {
        if (other->owner != to->owner || !(to->is_default ? other->is_blocking : other->is_default)) continue;
        const ticket end = queue_end(other);
        TRY(append(to, run_ticket_wait, &end, sizeof end));
    }
    return CUDA_SUCCESS;
}

CUresult queue_follow_context(queue *follower) {
    for (const queue *other = busy; other; other = other->next_busy) {
        if (other->owner != follower->owner || other == follower) continue;
        const ticket end = queue_end(other);
        TRY(append(follower, run_ticket_wait, &end, sizeof end));
    }
    return CUDA_SUCCESS;
}

CUresult queue_submit(queue *to, work_function run, const void *data, size_t size, bool takes_slot) {
    const ticket barrier = to->owner->barrier;
    if (barrier.queue && !ticket_is_reached(barrier))
        TRY(append(to, run_ticket_wait, &barrier, sizeof barrier));
    if (to->is_default || to->is_blocking) TRY(order_with_default_stream(to));
    /* An event on an idle stream is reached at once, or the GPU would never seem idle. */
    const bool is_deferred = settings.defer && run != run_record;
    if (!to->work.first && !is_deferred && (to->owner->ruin != CUDA_SUCCESS || attempt(to, run, data)))
        return CUDA_SUCCESS;
    TRY(append(to, run, data, size));
    to->work.last->takes_slot = takes_slot;
    if (takes_slot && ++to->slots_taken > SLOTS) overfilled_queue = to->id;
    return CUDA_SUCCESS;
}

CUresult ticket_wait(const context *owner, ticket wanted) {
    while (!ticket_is_reached(wanted)) {
        wait_count++;
        run_all(UINT64_MAX);
        if (!ticket_is_reached(wanted)) queues_pause_call();
    }
    return owner->ruin;
}

void queues_wait_for_room(void) {
    for (const queue *full;
         overfilled_queue && (full = find_busy(overfilled_queue)) && full->slots_taken > SLOTS;)
        ticket_wait(full->owner, (ticket){full->id, full->finished + 1});
    overfilled_queue = 0;
}

/* Work that other threads add meanwhile is not waited for. */
CUresult context_wait(const context *owner) {
    ticket ends[64];
    size_t count;
    do {
        count = 0;
        for (const queue *each = busy; each && count < SEAM_LENGTH(ends); each = each->next_busy)
            if (each->owner == owner) ends[count++] = queue_end(each);
        for (size_t i = 0; i < count; i++) ticket_wait(owner, ends[i]);
    } while (count == SEAM_LENGTH(ends));
    return owner->ruin;
}
