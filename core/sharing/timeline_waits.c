/* Lists of the timeline waits that some work follows. A list keeps only the highest wait on each timeline,
   and only until it is met, so it does not grow with the number of frames. */
#include "sharing/timeline_counter.h"

static void remove_first(seam_wait_list *list) {
    seam_waits *entry = *list;
    *list = entry->next;
    seam_counter_unreference(entry->counter);
    free(entry);
}

void seam_wait_list_clear(seam_wait_list *list) {
    while (*list) remove_first(list);
}

/* Once the program has destroyed a lost timeline, later syncs no longer report the loss. */
static seam_waits *check(seam_wait_list *list, bool destroyed_too) {
    seam_waits *failed = NULL;
    while (*list) {
        seam_waits *entry = *list;
        seam_counter_observe(entry->counter);
        if (entry->value <= entry->counter->reached || (entry->counter->destroyed && !destroyed_too)) {
            remove_first(list);
            continue;
        }
        if (entry->counter->loss) failed = entry;
        list = &entry->next;
    }
    return failed;
}

seam_waits *seam_wait_list_check(seam_wait_list *list) {
    return check(list, false);
}

static bool raise_existing(seam_wait_list *list, const seam_waits *wait) {
    for (seam_waits *entry = *list; entry; entry = entry->next) {
        if (entry->counter != wait->counter) continue;
        if (entry->value < wait->value) entry->value = wait->value;
        return true;
    }
    return false;
}

void seam_wait_list_add(seam_wait_list *list, seam_waits *entry) {
    if (raise_existing(list, entry)) {
        free(entry);
        return;
    }
    (void)seam_wait_list_check(list);
    entry->counter->references++;
    atomic_init(&entry->next, *list);
    *list = entry;
}

cuseam_status seam_wait_list_merge(seam_wait_list *to, seam_wait_list *from) {
    (void)seam_wait_list_check(from);
    for (const seam_waits *wait = *from; wait; wait = wait->next) {
        if (raise_existing(to, wait)) continue;
        seam_waits *entry = malloc(sizeof *entry);
        if (!entry) return SEAM_NO_MEMORY("the list of timeline waits");
        entry->counter = wait->counter;
        entry->value = wait->value;
        seam_wait_list_add(to, entry);
    }
    return CUSEAM_OK;
}

cuseam_status seam_counter_unmet(const seam_counter *counter, uint64_t value) {
    CUSEAM_TRY(seam_device_check_not_lost(counter->all->device));
    return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST,
                     "a wait for %" PRIu64 " was not met: the timeline was lost at %" PRIu64
                     ", because %s; discard the work that followed the wait%s",
                     value, counter->reached, counter->loss,
                     counter->destroyed ? "" : " and destroy the timeline");
}

static cuseam_status replace_waits(cuseam_device *device, seam_work *to, seam_work *from) {
    seam_timelines *all = seam_timelines_of(device);
    seam_wait_list list = NULL;
    seam_mutex_lock(&all->mutex);
    const cuseam_status status = seam_wait_list_merge(&list, &from->waits);
    if (status == CUSEAM_OK) list = atomic_exchange(&to->waits, list);
    seam_wait_list_clear(&list);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status merge_waits(cuseam_device *device, seam_work *to, seam_work *from) {
    seam_timelines *all = seam_timelines_of(device);
    seam_mutex_lock(&all->mutex);
    const cuseam_status status = seam_wait_list_merge(&to->waits, &from->waits);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status report(seam_counter *counter, uint64_t value) {
    counter->reported = true;
    return seam_counter_unmet(counter, value);
}

static cuseam_status check_device(seam_timelines *all) {
    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&all->mutex);
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        seam_counter_observe(counter);
        if (counter->loss && !counter->destroyed && counter->awaited > counter->reached)
            status = report(counter, counter->awaited);
    }
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status check_work(cuseam_device *device, seam_work *work) {
    seam_timelines *all = seam_timelines_of(device);
    if (!work) return check_device(all);
    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&all->mutex);
    (void)seam_wait_list_check(&work->waits);
    for (const seam_waits *wait = work->waits; wait; wait = wait->next)
        if (wait->counter->loss) status = report(wait->counter, wait->value);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status check_host_call(cuseam_device *device, seam_work *work) {
    seam_timelines *all = seam_timelines_of(device);
    seam_mutex_lock(&all->mutex);
    const bool failed = check(&work->waits, true) != NULL;
    seam_mutex_unlock(&all->mutex);
    return failed ? CUSEAM_ERROR_PEER_LOST : CUSEAM_OK;
}

static void drop_waits(cuseam_device *device, seam_work *work) {
    seam_timelines *locked = seam_forked(device) ? NULL : seam_timelines_of(device);
    if (locked) seam_mutex_lock(&locked->mutex);
    seam_wait_list_clear(&work->waits);
    if (locked) seam_mutex_unlock(&locked->mutex);
}

const seam_wait_hooks seam_timeline_wait_hooks = {.replace = replace_waits,
                                                  .merge = merge_waits,
                                                  .check = check_work,
                                                  .check_for_call = check_host_call,
                                                  .drop = drop_waits};
