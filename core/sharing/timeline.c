#include "sharing/timeline.h"

#include "base/os/shared_memory.h"
#include "device/release.h"
#include "device/wait.h"
#include "stream/stream.h"

struct cuseam_timeline {
    seam_object object;
    seam_counter *counter;
    cuseam_os_handle page;
    bool goes_with_device; /* the close waits for the whole context, which serves the page too */
};

static void lock(seam_counter *counter) {
    seam_mutex_lock(&counter->all->mutex);
    seam_counter_observe(counter);
}

static void unlock(seam_counter *counter) {
    seam_mutex_unlock(&counter->all->mutex);
}

static void interrupt_timeline(cuseam_device *device, seam_object *object) {
    (void)device;
    ((cuseam_timeline *)object)->goes_with_device = true;
}

/* What ending the counter cost, unless the program knows. */
static cuseam_status unfinished_work(const seam_counter *counter, bool gave_up) {
    if (counter->reported) return CUSEAM_OK;
    if (counter->awaited > counter->reached)
        return seam_counter_unmet(counter->device, counter, counter->awaited);
    if (!gave_up || counter->promised <= counter->reached) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT,
                     "the timeline was destroyed at %" PRIu64
                     ", because the stream that was to signal %" PRIu64
                     " did not get there; synchronise it first",
                     counter->reached, counter->promised);
}

/* For a close, and for an `_async` destroy whose stream has got there. Other streams may still touch the
 * page. */
static cuseam_status release_timeline(cuseam_device *device, seam_object *object) {
    cuseam_timeline *timeline = (cuseam_timeline *)object;
    seam_object *page = seam_counter_retire(timeline->counter);
    cuseam_os_handle_close(&timeline->page);
    if (timeline->goes_with_device || seam_forked(device))
        seam_objects_release(device, page, NULL);
    else
        seam_release_later(device, page);
    return CUSEAM_OK;
}

static const seam_kind timeline_kind = {.name = "timeline",
                                        .is_used_by_work = true,
                                        .interrupt = interrupt_timeline,
                                        .release = release_timeline};

/* Takes over `page`, and `peer` if there is one, on success only. */
static cuseam_status add_timeline(cuseam_device *device, cuseam_os_handle page, seam_peer *peer,
                                  cuseam_timeline **timeline) {
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_TIMELINES));
    cuseam_timeline *made = seam_object_new(&timeline_kind, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a timeline");
    const cuseam_status status = seam_counter_create(device, page, &made->counter);
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }
    lock(made->counter);
    made->counter->peers = peer;
    unlock(made->counter);
    made->page = page;
    made->object.bits = (uintptr_t)made;
    seam_registry_add(&device->registry, &made->object, NULL);
    *timeline = made;
    return CUSEAM_OK;
}

cuseam_status cuseam_timeline_create(cuseam_device *device, cuseam_timeline **timeline) {
    SEAM_OUTPUT(timeline);
    SEAM_ENTER(device);
    cuseam_os_handle page;
    CUSEAM_TRY(seam_shared_memory_create(seam_shared_memory_granularity(), &page));
    const cuseam_status status = add_timeline(device, page, NULL, timeline);
    if (status != CUSEAM_OK) cuseam_os_handle_close(&page);
    return status;
}

cuseam_status cuseam_timeline_destroy(cuseam_device *device, cuseam_timeline *timeline) {
    seam_object *retired;
    CUSEAM_TRY(seam_object_retire(device, &timeline_kind, (uintptr_t)timeline, __func__, &retired));
    if (!retired) return CUSEAM_OK;
    seam_counter *counter = timeline->counter;
    cuseam_os_handle_close(&timeline->page);
    free(timeline);

    seam_outcome outcome = {0};
    const bool gave_up = seam_counters_end(device, counter);
    lock(counter);
    if (device->state != SEAM_DEVICE_LOST) seam_outcome_add(&outcome, unfinished_work(counter, gave_up));
    counter->reported = true;
    unlock(counter);
    seam_release_now(device, seam_counter_retire(counter), true, &outcome);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_timeline_destroy_async(cuseam_device *device, cuseam_timeline *timeline,
                                            OpaqueCUstream stream) {
    if (!timeline) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (device->state == SEAM_DEVICE_LOST || seam_forked(device))
        return cuseam_timeline_destroy(device, timeline);
    if (!seam_object_get(device, &timeline_kind, (uintptr_t)timeline)) return CUSEAM_ERROR_INVALID_HANDLE;
    seam_counter *counter = timeline->counter;
    seam_timelines *all = counter->all;
    lock(counter);
    counter->references++;
    unlock(counter);
    const cuseam_status status =
        seam_object_destroy_async(device, &timeline_kind, (uintptr_t)timeline, stream, __func__);
    seam_mutex_lock(&all->mutex);
    counter->abandoned = status == CUSEAM_OK;
    counter->tells_each = counter->abandoned && !counter->reported;
    seam_counter_unreference(counter);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static void free_peer(seam_peer *peer) {
    seam_lifeline_close(peer->lifeline);
    free(peer);
}

cuseam_status seam_timeline_import(cuseam_device *device, cuseam_os_handle page, cuseam_os_handle lifeline,
                                   cuseam_timeline **timeline) {
    seam_peer *peer = calloc(1, sizeof *peer);
    if (!peer) return SEAM_NO_MEMORY("a timeline");
    cuseam_os_handle copy = cuseam_os_handle_duplicate(page);
    cuseam_status status = copy == CUSEAM_OS_HANDLE_NONE
                               ? seam_system_failure("cannot keep a timeline's page")
                               : seam_lifeline_adopt(lifeline, &peer->lifeline);
    if (status == CUSEAM_OK) status = add_timeline(device, copy, peer, timeline);
    if (status == CUSEAM_OK) return CUSEAM_OK;
    cuseam_os_handle_close(&copy);
    free_peer(peer);
    return status;
}

void seam_timeline_discard(cuseam_device *device, cuseam_timeline *timeline) {
    seam_object *retired;
    (void)seam_object_retire(device, &timeline_kind, (uintptr_t)timeline, __func__, &retired);
    seam_objects_release(device, retired, NULL);
}

static cuseam_status find_counter(cuseam_device *device, const cuseam_timeline *timeline, uint64_t value,
                                  seam_counter **counter) {
    if (!seam_object_get(device, &timeline_kind, (uintptr_t)timeline)) return CUSEAM_ERROR_INVALID_HANDLE;
    *counter = timeline->counter;
    if (value <= CUSEAM_MAX_TIMELINE_VALUE) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "the value %" PRIu64 " is above CUSEAM_MAX_TIMELINE_VALUE, 2^62",
                     value);
}

static cuseam_status check_not_lost(const seam_counter *counter) {
    if (!counter->loss) return CUSEAM_OK;
    CUSEAM_TRY(seam_device_check_not_lost(counter->device));
    return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST, "the timeline was lost at %" PRIu64 ", because %s; destroy it",
                     counter->reached, counter->loss);
}

cuseam_status seam_timeline_offer_begin(cuseam_device *device, cuseam_timeline *timeline,
                                        seam_timeline_offer *offer) {
    CUSEAM_TRY(find_counter(device, timeline, 0, &offer->counter));
    lock(offer->counter);
    cuseam_status status = check_not_lost(offer->counter);
    unlock(offer->counter);
    CUSEAM_TRY(status);
    offer->page = timeline->page;
    offer->peer = calloc(1, sizeof *offer->peer);
    if (!offer->peer) return SEAM_NO_MEMORY("sharing a timeline");
    status = seam_lifeline_create(&offer->peer->lifeline, &offer->lifeline);
    if (status != CUSEAM_OK) free(offer->peer);
    return status;
}

void seam_timeline_offer_end(seam_timeline_offer *offer, bool sent) {
    cuseam_os_handle_close(&offer->lifeline);
    if (!sent) {
        free_peer(offer->peer);
        return;
    }
    lock(offer->counter);
    offer->peer->next = offer->counter->peers;
    offer->counter->peers = offer->peer;
    unlock(offer->counter);
}

/* SEAM_ENTER for the calls that reach no driver, and so may run inside a callback. */
static cuseam_status enter_anywhere(cuseam_device *device, const char *call) {
    if (device && device->state == SEAM_DEVICE_OPEN && !seam_forked(device)) return CUSEAM_OK;
    return seam_device_refuse(device, call);
}

cuseam_status cuseam_timeline_value(cuseam_device *device, cuseam_timeline *timeline, uint64_t *value) {
    seam_counter *counter;
    SEAM_OUTPUT(value);
    CUSEAM_TRY(enter_anywhere(device, __func__));
    CUSEAM_TRY(find_counter(device, timeline, 0, &counter));
    lock(counter);
    *value = counter->reached;
    const cuseam_status status = check_not_lost(counter);
    unlock(counter);
    return status;
}

static cuseam_status check_signal(const seam_counter *counter, uint64_t value) {
    CUSEAM_TRY(check_not_lost(counter));
    if (value >= counter->reached) return CUSEAM_OK;
    return SEAM_INVALID("cannot signal %" PRIu64 ": the timeline is at %" PRIu64 " and only rises", value,
                        counter->reached);
}

cuseam_status cuseam_timeline_signal(cuseam_device *device, cuseam_timeline *timeline, uint64_t value) {
    seam_counter *counter;
    cuseam_status status;
    CUSEAM_TRY(enter_anywhere(device, __func__));
    CUSEAM_TRY(find_counter(device, timeline, value, &counter));
    for (bool stored = false; !stored;) {
        lock(counter);
        uint64_t expected = counter->reached;
        status = check_signal(counter, value);
        stored =
            status != CUSEAM_OK || atomic_compare_exchange_strong(&counter->page->word, &expected, value);
        if (stored && status == CUSEAM_OK) counter->reached = value;
        unlock(counter);
    }
    return status;
}

/* Without the lock: whether a look under it could end a wait for `value`. */
static bool may_have_ended(seam_counter *counter, uint64_t value) {
    return atomic_load(&counter->page->word) >= value || atomic_load(&counter->page->lost_at) ||
           counter->loss;
}

cuseam_status cuseam_timeline_wait(cuseam_device *device, cuseam_timeline *timeline, uint64_t value,
                                   uint64_t timeout_ns) {
    seam_counter *counter;
    SEAM_ENTER(device);
    CUSEAM_TRY(find_counter(device, timeline, value, &counter));
    const uint64_t began = seam_now_ns();
    uint64_t probed_at = began;
    for (bool late = timeout_ns == 0;;) {
        lock(counter);
        const uint64_t reached = counter->reached;
        const cuseam_status status = reached < value && counter->loss
                                         ? seam_counter_unmet(counter->device, counter, value)
                                         : CUSEAM_OK;
        unlock(counter);
        if (reached >= value) return CUSEAM_OK;
        SEAM_ENTER(device);
        CUSEAM_TRY(status);
        if (late)
            return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT,
                             "the timeline is at %" PRIu64 " and did not reach %" PRIu64
                             " within the time limit",
                             reached, value);
        do {
            seam_counter_pause(device, began, &probed_at);
            late = seam_now_ns() - began >= timeout_ns;
        } while (!late && !may_have_ended(counter, value));
    }
}

/* A signal that follows a wait is only as true as that wait. */
static cuseam_status prepare_signal(seam_counter *counter, uint64_t value, seam_wait_list *waits) {
    CUSEAM_TRY(check_signal(counter, value));
    if (value == counter->reached) return CUSEAM_OK;
    CUSEAM_TRY(seam_wait_list_merge(&counter->waits_before_signals, waits));
    if (seam_wait_list_check(&counter->waits_before_signals)) seam_counters_pass_losses_on(counter->all);
    return check_not_lost(counter);
}

/* Without memory for its record, a signal counts as one that will come. */
static void note_signal(seam_counter *counter, uint64_t value, const seam_waits *wait) {
    while (wait && wait->counter != counter) wait = wait->next;
    seam_later_signal *later = wait ? malloc(sizeof *later) : NULL;
    if (value > counter->promised) counter->promised = value;
    if (later) {
        *later = (seam_later_signal){.awaited = wait->value, .value = value, .next = counter->later_signals};
        counter->later_signals = later;
    } else if (value > counter->coming) {
        counter->coming = value;
    }
}

cuseam_status cuseam_timeline_signal_async(cuseam_device *device, cuseam_timeline *timeline, uint64_t value,
                                           OpaqueCUstream stream) {
    seam_counter *counter;
    seam_stream *queue;
    SEAM_ENTER(device);
    CUSEAM_TRY(find_counter(device, timeline, value, &counter));
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &queue));
    lock(counter);
    const bool rises = value > counter->reached;
    const cuseam_status status = prepare_signal(counter, value, &queue->work->waits);
    unlock(counter);
    if (status != CUSEAM_OK || !rises) return status;

    CUSEAM_TRY(SEAM_CALL(device, stream_write_value, counter->memory.base, value, stream));
    lock(counter);
    note_signal(counter, value, queue->work->waits);
    unlock(counter);
    return CUSEAM_OK;
}

cuseam_status cuseam_timeline_wait_async(cuseam_device *device, cuseam_timeline *timeline, uint64_t value,
                                         OpaqueCUstream stream) {
    seam_counter *counter;
    seam_stream *queue;
    SEAM_ENTER(device);
    CUSEAM_TRY(find_counter(device, timeline, value, &counter));
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &queue));
    lock(counter);
    const bool met = value <= counter->reached;
    cuseam_status status =
        !met && counter->loss ? seam_counter_unmet(counter->device, counter, value) : CUSEAM_OK;
    unlock(counter);
    if (met || status != CUSEAM_OK) return status;

    seam_waits *entry = calloc(1, sizeof *entry);
    seam_gate_enter(device->context);
    status = entry ? SEAM_CALL(device, stream_wait_value, counter->memory.base, value, stream)
                   : SEAM_NO_MEMORY("a timeline wait");
    lock(counter);
    if (status == CUSEAM_OK) {
        if (value > counter->awaited) counter->awaited = value;
        entry->counter = counter;
        entry->value = value;
        seam_wait_list_add(&queue->work->waits, entry);
    } else {
        free(entry);
    }
    unlock(counter);
    seam_gate_leave(device, NULL);
    return status;
}
