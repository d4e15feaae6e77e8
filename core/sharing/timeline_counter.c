/* The life of a counter: its page, its last signals, and the release once no queued work can touch it. */
#include "sharing/timeline_counter.h"

#include "base/os/shared_memory.h"
#include "device/object.h"
#include "device/wait.h"
#include "memory/memory.h"

/* How long the end of a timeline polls for a queued signal while no value moves. One that follows an unmet
   wait may never come. */
#define PATIENCE_AFTER_UNMET_WAIT CUSEAM_MILLISECONDS(1000)
#define PATIENCE CUSEAM_MILLISECONDS(10000)

typedef struct page_record {
    seam_object object;
    seam_counter *counter;
} page_record;

/* Ending the waits is what a close was asked to do, so it is no failure. */
static void interrupt_timelines(cuseam_device *device, seam_part *part) {
    (void)part;
    (void)seam_counters_end(device, NULL);
}

static void release_timelines(cuseam_device *device, seam_part *part) {
    seam_timelines *all = device->context->wait_state;
    if (!seam_forked(device)) seam_mutex_lock(&all->mutex);
    seam_wait_list_clear(&((seam_device_timelines *)part)->unreported);
    if (!seam_forked(device)) seam_mutex_unlock(&all->mutex);
}

static const seam_part_kind timelines_kind = {
    .size = sizeof(seam_device_timelines), .interrupt = interrupt_timelines, .release = release_timelines};

seam_device_timelines *seam_timelines_of(cuseam_device *device) {
    return seam_part_find(device, &timelines_kind);
}

static seam_timelines *get_timelines(seam_context *context) {
    seam_mutex_lock(&context->mutex);
    seam_timelines *all = context->wait_state;
    if (!all && (all = calloc(1, sizeof *all)) != NULL) {
        seam_mutex_init(&all->mutex);
        seam_condition_init(&all->changed);
        context->wait_state = all;
        context->wait_hooks = &seam_timeline_wait_hooks;
    }
    seam_mutex_unlock(&context->mutex);
    return all;
}

/* The watcher and each destroy look at all timelines, and so their number is limited. */
static cuseam_status admit(seam_timelines *all, seam_device_timelines *own) {
    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&all->mutex);
    if (!all->watching)
        status = seam_thread_start_named(&all->watcher, "cuseam-timeline", seam_timelines_watch, all);
    all->watching = status == CUSEAM_OK;
    if (own->count == CUSEAM_MAX_TIMELINE_COUNT)
        status = SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                           "the device has %d timelines, which is CUSEAM_MAX_TIMELINE_COUNT; destroy some",
                           CUSEAM_MAX_TIMELINE_COUNT);
    if (status == CUSEAM_OK) own->count++;
    seam_mutex_unlock(&all->mutex);
    return status;
}

static void enlist(seam_counter **list, seam_counter *counter) {
    counter->next = *list;
    counter->link = list;
    if (counter->next) counter->next->link = &counter->next;
    *list = counter;
}

static void unlist(seam_counter *counter) {
    if (!counter->link) return;
    *counter->link = counter->next;
    if (counter->next) counter->next->link = counter->link;
    counter->link = NULL;
}

/* The watcher keeps the counter until the driver has let go of the page, since that call waits for every
   stream, and a stream may wait for the page. */
static cuseam_status release_page(cuseam_device *device, seam_object *object) {
    seam_counter *counter = ((page_record *)object)->counter;
    seam_timelines *all = counter->all;
    const cuseam_status status = SEAM_CALL_RELEASE(device, object, memory_destroy, &counter->memory);
    if (!seam_forked(device)) seam_mutex_lock(&all->mutex);
    unlist(counter);
    /* While the driver has the address registered, it would refuse the next page that is mapped there. */
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST)
        seam_shared_memory_unmap(counter->page, counter->memory.size);
    (void)seam_counter_drop_peers(counter);
    seam_counter_admit_signals(counter, UINT64_MAX);
    seam_wait_list_clear(&counter->waits_before_signals);
    seam_counter_unreference(counter);
    if (!seam_forked(device)) seam_mutex_unlock(&all->mutex);
    return status;
}

static seam_cost cost_of_page(cuseam_device *device, const seam_object *object) {
    return seam_memory_cost(device, &((const page_record *)object)->counter->memory);
}

static const seam_kind page_kind = {
    .name = "timeline", .is_used_by_work = true, .cost_of = cost_of_page, .release = release_page};

cuseam_status seam_counter_create(cuseam_device *device, cuseam_os_handle page, seam_counter **counter) {
    const uint64_t size = seam_shared_memory_granularity();
    void *address;
    cuseam_status status;
    seam_timelines *all = get_timelines(device->context);
    seam_device_timelines *own = all ? seam_part_get(device, &timelines_kind) : NULL;
    if (!own) return SEAM_NO_MEMORY("the device's timelines");
    CUSEAM_TRY(admit(all, own));
    seam_counter *made = calloc(1, sizeof *made);
    page_record *record = seam_object_new(&page_kind, sizeof *record);
    status = made && record ? seam_shared_memory_map(page, size, &address) : SEAM_NO_MEMORY("a timeline");
    if (status != CUSEAM_OK) goto free_counter;
    made->memory = (cuseam_memory_info){.struct_size = sizeof made->memory,
                                        .kind = CUSEAM_MEMORY_REGISTERED,
                                        .size = size,
                                        .allocation_size = size,
                                        .host = address,
                                        .location = CUSEAM_LOCATION_HOST};
    if ((status = seam_memory_create(device, &made->memory)) != CUSEAM_OK) goto unmap;
    record->counter = made;
    made->all = all;
    made->device = device;
    made->page_object = &record->object;
    made->page = address;
    made->references = 1;

    seam_mutex_lock(&all->mutex);
    enlist(&all->counters, made);
    seam_condition_broadcast(&all->changed);
    seam_mutex_unlock(&all->mutex);
    *counter = made;
    return CUSEAM_OK;

unmap:
    seam_shared_memory_unmap(address, size);
free_counter:
    free(record);
    free(made);
    seam_mutex_lock(&all->mutex);
    own->count--;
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

typedef struct signals_left {
    uint64_t patience; /* 0 if there are none */
    uint64_t progress; /* changes when one of the values does */
} signals_left;

static signals_left find_signals_left(const cuseam_device *device, const seam_counter *only) {
    seam_timelines *all = device->context->wait_state;
    signals_left left = {0};
    seam_mutex_lock(&all->mutex);
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        if (counter->device != device || (only && counter != only)) continue;
        seam_counter_observe(counter);
        if (counter->loss || counter->promised <= counter->reached) continue;
        (void)seam_wait_list_check(&counter->waits_before_signals);
        if (left.patience != PATIENCE)
            left.patience = counter->waits_before_signals ? PATIENCE_AFTER_UNMET_WAIT : PATIENCE;
        left.progress += counter->reached;
    }
    seam_mutex_unlock(&all->mutex);
    return left;
}

/* Returns false if it gave up. Waiting for the device is the last resort, because another device that was
   opened on this GPU may have a stream that waits for this very timeline. */
static bool await_signals(cuseam_device *device, const seam_counter *only) {
    uint64_t moved_at = seam_now_ns(), probed_at = moved_at;
    signals_left before = {0};
    while (device->state != SEAM_DEVICE_LOST) {
        const signals_left left = find_signals_left(device, only);
        if (!left.patience) break;
        if (left.progress != before.progress || left.patience != before.patience) moved_at = seam_now_ns();
        if (seam_now_ns() - moved_at > left.patience)
            return seam_wait_for_context(device, true) != CUSEAM_ERROR_INVALID_STATE;
        before = left;
        seam_counter_pause(device, moved_at, &probed_at);
    }
    return true;
}

bool seam_counters_end(cuseam_device *device, seam_counter *only) {
    seam_timelines *all = device->context->wait_state;
    const bool gave_up = !await_signals(device, only);
    seam_mutex_lock(&all->mutex);
    if (only) seam_counter_lose(only, "it was destroyed");
    for (seam_counter *counter = only ? NULL : all->counters; counter; counter = counter->next) {
        if (counter->device != device) continue;
        seam_counter_lose(counter, "the device was closed");
        counter->reported = true;
    }
    seam_counters_pass_losses_on(all);
    seam_mutex_unlock(&all->mutex);
    return gave_up;
}

seam_object *seam_counter_retire(seam_counter *counter) {
    seam_timelines *all = counter->all;
    if (seam_forked(counter->device)) return counter->page_object;
    seam_device_timelines *own = seam_timelines_of(counter->device);
    seam_mutex_lock(&all->mutex);
    if (!counter->release_at) {
        seam_counter_lose(counter, "it was destroyed");
        seam_counters_pass_losses_on(all);
    }
    counter->destroyed = true;
    own->count--;
    unlist(counter);
    if (counter->awaited) enlist(&all->ended, counter);
    seam_waits *unmet =
        counter->awaited > counter->reached && !counter->reported ? calloc(1, sizeof *unmet) : NULL;
    if (unmet) {
        unmet->counter = counter;
        unmet->value = counter->awaited;
        unmet->reported = true; /* the device's sync is silent once any stream has told */
        seam_wait_list_add(&own->unreported, unmet);
    }
    seam_mutex_unlock(&all->mutex);
    return counter->page_object;
}

void seam_timelines_destroy(seam_context *context, bool forked) {
    seam_timelines *all = context->wait_state;
    if (all->watching && !forked) {
        seam_mutex_lock(&all->mutex);
        all->stopping = true;
        seam_condition_broadcast(&all->changed);
        seam_mutex_unlock(&all->mutex);
        seam_thread_join(&all->watcher);
    }
    free(all);
}
