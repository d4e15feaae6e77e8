/* The life of a counter: its page, its last signals, and the release once no queued work can touch it. */
#include "sharing/timeline_counter.h"

#include "base/os/shared_memory.h"
#include "device/object.h"

/* How long the end of a timeline polls for a queued signal while no value moves. One that follows an unmet
   wait may never come. */
#define PATIENCE_AFTER_UNMET_WAIT CUSEAM_MILLISECONDS(1000)
#define PATIENCE CUSEAM_MILLISECONDS(10000)

static void init_timelines(cuseam_device *device, seam_part *part) {
    seam_timelines *all = (seam_timelines *)part;
    all->device = device;
    seam_mutex_init(&all->mutex);
    seam_condition_init(&all->changed);
}

static bool was_changing_at_fork(seam_part *part) {
    return seam_mutex_is_held(&((seam_timelines *)part)->mutex);
}

static void release_timelines(cuseam_device *device, seam_part *part);

static const seam_part_kind timelines_kind = {.size = sizeof(seam_timelines),
                                              .is_released_last = true,
                                              .init = init_timelines,
                                              .was_changing_at_fork = was_changing_at_fork,
                                              .release = release_timelines};

seam_timelines *seam_timelines_of(cuseam_device *device) {
    return seam_part_find(device, &timelines_kind);
}

/* The watcher and each destroy look at all of a device's timelines, and so their number is limited. */
static cuseam_status admit(cuseam_device *device, seam_timelines **timelines) {
    seam_timelines *all = seam_part_get(device, &timelines_kind);
    if (!all) return SEAM_NO_MEMORY("the device's timelines");
    device->wait_hooks = &seam_timeline_wait_hooks;

    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&all->mutex);
    if (!all->watching)
        status = seam_thread_start_named(&all->watcher, "cuseam-timeline", seam_timelines_watch, all);
    all->watching = status == CUSEAM_OK;
    if (all->handle_count == CUSEAM_MAX_TIMELINE_COUNT)
        status = SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                           "the device has %d timelines, which is CUSEAM_MAX_TIMELINE_COUNT; destroy some",
                           CUSEAM_MAX_TIMELINE_COUNT);
    if (status == CUSEAM_OK) all->handle_count++;
    seam_mutex_unlock(&all->mutex);
    *timelines = all;
    return status;
}

cuseam_status seam_counter_create(cuseam_device *device, cuseam_os_handle page, seam_counter **counter) {
    const uint64_t size = seam_shared_memory_granularity();
    seam_timelines *all;
    void *address;
    cuseam_status status;
    CUSEAM_TRY(admit(device, &all));
    seam_counter *made = calloc(1, sizeof *made);
    status = made ? seam_shared_memory_map(page, size, &address) : SEAM_NO_MEMORY("a timeline");
    if (status != CUSEAM_OK) goto free_counter;
    made->memory = (cuseam_memory_info){.struct_size = sizeof made->memory,
                                        .kind = CUSEAM_MEMORY_REGISTERED,
                                        .size = size,
                                        .allocation_size = size,
                                        .host = address,
                                        .location = CUSEAM_LOCATION_HOST};
    if ((status = SEAM_CALL(device, memory_create, &made->memory)) != CUSEAM_OK) goto unmap;
    made->all = all;
    made->page = address;
    made->references = 1;

    seam_mutex_lock(&all->mutex);
    made->next = all->counters;
    made->link = &all->counters;
    if (made->next) made->next->link = &made->next;
    all->counters = made;
    seam_condition_broadcast(&all->changed);
    seam_mutex_unlock(&all->mutex);
    *counter = made;
    return CUSEAM_OK;

unmap:
    seam_shared_memory_unmap(address, size);
free_counter:
    free(made);
    seam_mutex_lock(&all->mutex);
    all->handle_count--;
    seam_mutex_unlock(&all->mutex);
    return status;
}

void seam_counter_unreference(seam_counter *counter) {
    if (--counter->references == 0) free(counter);
}

void seam_counter_pause(cuseam_device *device, uint64_t began_ns, uint64_t *probed_ns) {
    seam_back_off(began_ns);
    if (seam_now_ns() - *probed_ns < CUSEAM_MILLISECONDS(100)) return;
    int64_t bytes;
    if (device->table->device_attribute)
        (void)SEAM_CALL(device, device_attribute, CUSEAM_ATTRIBUTE_FREE_MEMORY, &bytes);
    *probed_ns = seam_now_ns();
}

/* Whether a stream may be waiting for something that only the program or a peer can bring about. */
static bool may_be_blocked(const seam_timelines *all) {
    for (const seam_counter *counter = all->counters; counter; counter = counter->next)
        if (!counter->loss && counter->awaited > counter->reached) return true;
    return false;
}

typedef struct signals_left {
    uint64_t patience; /* 0 if there are none */
    uint64_t progress; /* changes when one of the values does */
    bool blocked;
} signals_left;

static signals_left find_signals_left(seam_timelines *all, const seam_counter *only) {
    signals_left left = {0};
    seam_mutex_lock(&all->mutex);
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        seam_counter_observe(counter);
        if ((only && counter != only) || counter->loss || counter->promised <= counter->reached) continue;
        (void)seam_wait_list_check(&counter->waits_before_signals);
        if (left.patience != PATIENCE)
            left.patience = counter->waits_before_signals ? PATIENCE_AFTER_UNMET_WAIT : PATIENCE;
        left.progress += counter->reached;
    }
    left.blocked = may_be_blocked(all);
    seam_mutex_unlock(&all->mutex);
    return left;
}

/* Returns false if it gave up. Waiting for the device is the last resort, because another device that was
   opened on this GPU may have a stream that waits for this very timeline. */
static bool await_signals(seam_timelines *all, const seam_counter *only) {
    uint64_t moved_at = seam_now_ns(), probed_at = moved_at;
    signals_left before = {0};
    while (all->device->state != SEAM_DEVICE_LOST) {
        const signals_left left = find_signals_left(all, only);
        if (!left.patience) break;
        if (left.progress != before.progress || left.patience != before.patience) moved_at = seam_now_ns();
        if (seam_now_ns() - moved_at > left.patience)
            return !left.blocked && seam_device_wait_idle(all->device) != CUSEAM_ERROR_INVALID_STATE;
        before = left;
        seam_counter_pause(all->device, moved_at, &probed_at);
    }
    return true;
}

bool seam_counters_end(seam_timelines *all, seam_counter *only) {
    const bool gave_up = !await_signals(all, only);
    seam_mutex_lock(&all->mutex);
    for (seam_counter *counter = all->counters; counter; counter = counter->next)
        if (!only || counter == only)
            seam_counter_lose(counter, only ? "it was destroyed" : "the device was closed");
    seam_counters_pass_losses_on(all);
    seam_mutex_unlock(&all->mutex);
    return gave_up;
}

/* The counter is off the device's list, and lost unless the process forked, so nothing reads its page. */
static cuseam_status release_page(cuseam_device *device, seam_counter *counter) {
    const cuseam_status status = SEAM_CALL_RELEASE(device, memory_destroy, &counter->memory);
    /* While the driver has the address registered, it would refuse the next page that is mapped there. */
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST)
        seam_shared_memory_unmap(counter->page, counter->memory.size);
    return status;
}

/* A close can get here before the watcher has passed a loss on, and so has left both lists as they were. */
static void retire(seam_counter *counter) {
    (void)seam_counter_drop_peers(counter);
    seam_wait_list_clear(&counter->waits_before_signals);
    seam_counter_unreference(counter);
}

/* Unmarks the counters that `reclaimer` marked. With `take`, returns them as a list of their own. */
static seam_counter *end_reclaim(seam_timelines *all, const void *reclaimer, bool take) {
    seam_counter *taken = NULL;
    seam_mutex_lock(&all->mutex);
    for (seam_counter *counter = all->counters, *next; counter; counter = next) {
        next = counter->next;
        if (counter->reclaimer != reclaimer) continue;
        counter->reclaimer = NULL;
        if (!take) continue;
        *counter->link = next;
        if (next) next->link = counter->link;
        counter->next = taken;
        taken = counter;
    }
    seam_mutex_unlock(&all->mutex);
    return taken;
}

/* Streams may have been destroyed or given back, so only the whole device can say that none will touch a
   page again; and cuMemHostUnregister waits for every stream anyway. The counters stay on the list until
   then, for the watcher to release their waits. */
cuseam_status seam_counters_reclaim(seam_timelines *all) {
    seam_outcome outcome = {0};
    seam_mutex_lock(&all->mutex);
    const bool blocked = may_be_blocked(all);
    for (seam_counter *counter = all->counters; counter && !blocked; counter = counter->next)
        if (counter->destroyed && !counter->reclaimer) counter->reclaimer = &outcome;
    seam_mutex_unlock(&all->mutex);
    if (blocked) return CUSEAM_OK;

    const cuseam_status idle = seam_device_wait_idle(all->device);
    if (idle != CUSEAM_ERROR_INVALID_STATE) seam_outcome_add(&outcome, idle);
    seam_counter *counter = end_reclaim(all, &outcome, idle == CUSEAM_OK || idle == CUSEAM_ERROR_DEVICE_LOST);
    for (seam_counter *next; counter; counter = next) {
        next = counter->next;
        seam_outcome_add(&outcome, release_page(all->device, counter));
        seam_mutex_lock(&all->mutex);
        retire(counter);
        seam_mutex_unlock(&all->mutex);
    }
    return seam_outcome_end(&outcome);
}

static void release_timelines(cuseam_device *device, seam_part *part) {
    seam_timelines *all = (seam_timelines *)part;
    if (all->watching && !seam_forked(device)) {
        seam_mutex_lock(&all->mutex);
        all->stopping = true;
        seam_condition_broadcast(&all->changed);
        seam_mutex_unlock(&all->mutex);
        seam_thread_join(&all->watcher);
    }
    for (seam_counter *counter = all->counters, *next; counter; counter = next) {
        next = counter->next;
        if (release_page(device, counter) != CUSEAM_OK && device->state != SEAM_DEVICE_LOST)
            seam_log(device->options, CUSEAM_LOG_ERROR, "cannot release a timeline: %s", seam_message());
        retire(counter);
    }
}
