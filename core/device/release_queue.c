#include "device/release_queue.h"

#include "device/release.h"

/* What is kept for reuse, at most, and the same again until the device is idle. */
#define MOST_KEPT_SIZE (UINT64_C(64) << 20)
enum { MOST_KEPT_COUNT = 1024 };

void seam_list_push(seam_release_list *list, seam_release *release) {
    release->next = NULL;
    *(list->first ? &list->last->next : &list->first) = release;
    list->last = release;
    list->count++;
    list->size += release->size;
}

seam_release *seam_list_pop(seam_release_list *list) {
    seam_release *release = list->first;
    if (!release) return NULL;
    list->first = release->next;
    list->count--;
    list->size -= release->size;
    return release;
}

seam_release_list seam_list_take_all(seam_release_list *list) {
    const seam_release_list taken = *list;
    *list = (seam_release_list){0};
    return taken;
}

bool seam_has_retired_children(const seam_object *objects) {
    while (objects && !objects->retired_children) objects = objects->next;
    return objects != NULL;
}

bool seam_release_is_held_by_capture(const seam_context *context, const seam_release *release) {
    const seam_capture *capture = release->is_unmarked ? context->captures : NULL;
    while (capture && capture->serial > release->serial) capture = capture->next;
    return capture != NULL;
}

static void give_up_keeping(seam_releases *all, seam_release *release) {
    release->cost = SEAM_COST_STALLS;
    release->since_ns = seam_now_ns();
    seam_list_push(&all->ready[SEAM_COST_STALLS], release);
}

void seam_release_make_ready(seam_releases *all, seam_release *release) {
    release->is_unmarked = false;
    release->is_held_back =
        release->is_close ? release->device->holds != 0 : seam_has_retired_children(release->objects);
    release->since_ns = seam_now_ns();
    const bool is_kept = release->cost == SEAM_COST_KEEP || release->cost == SEAM_COST_WHEN_IDLE;
    if (is_kept && (release->device->closing || release->size > MOST_KEPT_SIZE))
        release->cost = SEAM_COST_STALLS;
    seam_list_push(release->is_held_back ? &all->held_back : &all->ready[release->cost], release);
    /* Half goes, so that the next release does not stall again. */
    seam_release_list *kept = &all->ready[release->cost];
    if (!is_kept || release->cost == SEAM_COST_STALLS ||
        (kept->size <= MOST_KEPT_SIZE && kept->count <= MOST_KEPT_COUNT))
        return;
    while (kept->size > MOST_KEPT_SIZE / 2 || kept->count > MOST_KEPT_COUNT / 2)
        give_up_keeping(all, seam_list_pop(kept));
}

static void stop_keeping(seam_releases *all, seam_release_list *list, const cuseam_device *device) {
    seam_release_list kept = seam_list_take_all(list);
    for (seam_release *release; (release = seam_list_pop(&kept)) != NULL;) {
        if (!device || release->device == device)
            give_up_keeping(all, release);
        else
            seam_list_push(list, release);
    }
}

void seam_releases_stop_keeping(seam_releases *all, const cuseam_device *device) {
    stop_keeping(all, &all->ready[SEAM_COST_KEEP], device);
    stop_keeping(all, &all->ready[SEAM_COST_WHEN_IDLE], device);
}

void seam_release_add_to_lane(seam_releases *all, seam_release *release, uint64_t lane) {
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

seam_release *seam_release_leave_lane(seam_releases *all, const seam_release *first) {
    seam_release **link = &all->lanes, *second = first->next;
    while (*link != first) link = &(*link)->next_lane;
    if (second) {
        second->last_in_lane = first->last_in_lane;
        second->next_lane = first->next_lane;
    }
    return *link = second ? second : first->next_lane;
}

void seam_releases_set_retired(seam_releases *all, seam_object *objects, bool retired) {
    for (seam_object *object = objects; object; object = object->next) {
        if (!object->kind->is_memory || object->borrowed) continue;
        if (retired)
            seam_range_insert(&all->ranges, &((seam_span *)object)->range);
        else
            seam_range_remove(&all->ranges, &((seam_span *)object)->range);
        all->range_count += retired ? 1 : SIZE_MAX;
    }
}

seam_release *seam_release_describe(cuseam_device *device, seam_object *objects) {
    seam_release made = {.device = device, .objects = objects};
    seam_object *object = objects;
    for (;; object = object->next) {
        const seam_kind *kind = object->kind;
        const seam_cost cost = object->borrowed ? SEAM_COST_NONE
                               : kind->cost_of  ? kind->cost_of(device, object)
                                                : kind->cost;
        if (cost > made.cost) made.cost = cost;
        if (kind->is_memory && !object->borrowed) made.size += ((seam_span *)object)->capacity;
        if (kind->size_of) made.size += kind->size_of(object);
        if (!object->next) break;
    }
    if (made.cost == SEAM_COST_KEEP && objects->next) made.cost = SEAM_COST_STALLS;
    *object->release = made;
    return object->release;
}

void seam_release_enlist(seam_context *context, seam_release *release) {
    seam_releases *all = &context->releases;
    release->serial = ++context->last_serial;
    release->older = all->newest;
    *(all->newest ? &all->newest->newer : &all->oldest) = release;
    all->newest = release;
    all->size += release->size;
    seam_releases_set_retired(all, release->objects, true);
    if (!release->is_close) seam_device_hold(release->device);
}

void seam_release_delist(seam_releases *all, const seam_release *release) {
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

/* The addresses are forgotten first, since the driver may give them out again at once. */
void seam_release_finish(seam_context *context, seam_release *release) {
    seam_releases *all = &context->releases;
    seam_finishing self = {release, all->finishing}, **link = &all->finishing;
    all->finishing = &self;
    all->range_count++;
    seam_releases_set_retired(all, release->objects, false);
    release->is_finishing = true;
    seam_mutex_unlock(&context->mutex);
    reclaim(release->device, release->objects, NULL);
    seam_mutex_lock(&context->mutex);
    while (*link != &self) link = &(*link)->next;
    *link = self.next;
    all->range_count--;
    seam_condition_broadcast(&context->changed);
    seam_release_delist(all, release);
    free_objects(release->objects);
}

void seam_releases_finish_ready(seam_context *context) {
    seam_release_list *ready = &context->releases.ready[SEAM_COST_NONE];
    for (uint64_t left = ready->count; left && ready->first; left--)
        seam_release_finish(context, seam_list_pop(ready));
}

void seam_releases_finish_stalling(seam_context *context) {
    enum { MOST_SLOW = 4 };
    const uint64_t slow_ns = CUSEAM_MILLISECONDS(5), began = seam_now_ns();
    seam_releases *all = &context->releases;
    seam_release_list *ready = &all->ready[SEAM_COST_STALLS];
    unsigned slow = 0;
    for (uint64_t left = ready->count; left && ready->first && slow < MOST_SLOW; left--) {
        const uint64_t called = seam_now_ns();
        seam_release_finish(context, seam_list_pop(ready));
        if (seam_now_ns() - called >= slow_ns && slow++ == 0) context->launch_holders++;
    }
    if (slow == MOST_SLOW) all->next_stall_ns = 2 * seam_now_ns() - began;
    if (slow && --context->launch_holders == 0) seam_condition_broadcast(&context->changed);
}

void seam_releases_look_at_held_back(seam_releases *all) {
    seam_release_list held = seam_list_take_all(&all->held_back);
    for (seam_release *release; (release = seam_list_pop(&held)) != NULL;)
        seam_release_make_ready(all, release);
}

void seam_releases_end_unmarked(seam_releases *all, uint64_t horizon) {
    while (all->unmarked.first && all->unmarked.first->serial <= horizon)
        seam_release_make_ready(all, seam_list_pop(&all->unmarked));
}
