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

/* Once the program has destroyed a lost timeline and has heard of the loss, later work is good again. */
static bool is_dealt_with(const seam_counter *counter) {
    return counter->destroyed && counter->reported;
}

static seam_waits *check(seam_wait_list *list, bool destroyed_too) {
    seam_waits *failed = NULL;
    while (*list) {
        seam_waits *entry = *list;
        seam_counter_observe(entry->counter);
        const bool must_tell = destroyed_too || (entry->counter->tells_each && !entry->reported);
        if (entry->value <= entry->counter->reached || (is_dealt_with(entry->counter) && !must_tell)) {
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
        if (is_dealt_with(wait->counter) || raise_existing(to, wait)) continue;
        seam_waits *entry = calloc(1, sizeof *entry);
        if (!entry) return SEAM_NO_MEMORY("the list of timeline waits");
        entry->counter = wait->counter;
        entry->value = wait->value;
        seam_wait_list_add(to, entry);
    }
    return CUSEAM_OK;
}

cuseam_status seam_counter_unmet(const cuseam_device *device, const seam_counter *counter, uint64_t value) {
    CUSEAM_TRY(seam_device_check_not_lost(device));
    return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST,
                     "a wait for %" PRIu64 " was not met: the timeline was lost at %" PRIu64
                     ", because %s; discard the work that followed the wait%s",
                     value, counter->reached, counter->loss,
                     counter->destroyed ? "" : " and destroy the timeline");
}

static bool any_counter_unmet(seam_timelines *all) {
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        if (counter->loss || counter->awaited <= counter->reached) continue;
        seam_counter_observe(counter);
        if (!counter->loss && counter->awaited > counter->reached) return true;
    }
    return false;
}

static seam_timelines *lock(const seam_context *context) {
    seam_timelines *all = context->wait_state;
    seam_mutex_lock(&all->mutex);
    return all;
}

static cuseam_status replace_waits(seam_context *context, seam_work *to, seam_work *from) {
    seam_wait_list list = NULL;
    seam_timelines *all = lock(context);
    const cuseam_status status = seam_wait_list_merge(&list, &from->waits);
    if (status == CUSEAM_OK) list = atomic_exchange(&to->waits, list);
    seam_wait_list_clear(&list);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status merge_waits(seam_context *context, seam_work *to, seam_work *from) {
    seam_timelines *all = lock(context);
    const cuseam_status status = seam_wait_list_merge(&to->waits, &from->waits);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status report(const cuseam_device *device, seam_counter *counter, uint64_t value) {
    counter->reported = true;
    return seam_counter_unmet(device, counter, value);
}

static cuseam_status report_list(const cuseam_device *device, seam_wait_list *list) {
    cuseam_status status = CUSEAM_OK;
    (void)seam_wait_list_check(list);
    for (seam_waits *wait = *list; wait; wait = wait->next) {
        if (!wait->counter->loss) continue;
        wait->reported = true;
        status = report(device, wait->counter, wait->value);
    }
    return status;
}

static cuseam_status check_device(cuseam_device *device) {
    seam_device_timelines *own = seam_timelines_of(device);
    if (!own) return CUSEAM_OK;
    seam_timelines *all = lock(device->context);
    cuseam_status status = report_list(device, &own->unreported);
    /* This report is about all streams. */
    for (const seam_waits *wait = own->unreported; wait; wait = wait->next) wait->counter->tells_each = false;
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        if (counter->device != device) continue;
        seam_counter_observe(counter);
        if (!counter->loss || counter->awaited <= counter->reached) continue;
        status = report(device, counter, counter->awaited);
        counter->tells_each = false;
    }
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status check_work(cuseam_device *device, seam_work *work) {
    if (!work) return check_device(device);
    seam_timelines *all = lock(device->context);
    const cuseam_status status = report_list(device, &work->waits);
    seam_mutex_unlock(&all->mutex);
    return status;
}

static cuseam_status check_host_call(seam_context *context, seam_work *work) {
    seam_timelines *all = lock(context);
    const bool failed = check(&work->waits, true) != NULL;
    seam_mutex_unlock(&all->mutex);
    return failed ? CUSEAM_ERROR_PEER_LOST : CUSEAM_OK;
}

static void prune_waits(seam_context *context, seam_work *work) {
    seam_timelines *all = lock(context);
    (void)seam_wait_list_check(&work->waits);
    seam_mutex_unlock(&all->mutex);
}

static void drop_waits(seam_context *context, seam_work *work, bool forked) {
    seam_timelines *locked = forked ? NULL : lock(context);
    seam_wait_list_clear(&work->waits);
    if (locked) seam_mutex_unlock(&locked->mutex);
}

static bool any_unmet(seam_context *context) {
    seam_timelines *all = lock(context);
    const bool found = any_counter_unmet(all);
    seam_mutex_unlock(&all->mutex);
    return found;
}

static bool was_changing_at_fork(seam_context *context) {
    return seam_mutex_is_held(&((seam_timelines *)context->wait_state)->mutex);
}

const seam_wait_hooks seam_timeline_wait_hooks = {.replace = replace_waits,
                                                  .merge = merge_waits,
                                                  .check = check_work,
                                                  .check_for_call = check_host_call,
                                                  .prune = prune_waits,
                                                  .drop = drop_waits,
                                                  .any_unmet = any_unmet,
                                                  .was_changing_at_fork = was_changing_at_fork,
                                                  .destroy = seam_timelines_destroy};
