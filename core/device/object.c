#include "device/object.h"

void *seam_object_new(const seam_kind *kind, size_t size) {
    seam_object *object = calloc(1, size);
    if (object)
        object->kind = kind;
    else
        seam_message_set("out of host memory for the record of a new %s", kind->name);
    return object;
}

cuseam_status seam_object_keep(cuseam_device *device, seam_object *object, cuseam_status status,
                               const unsigned char made[8], unsigned char output[8]) {
    if (status != CUSEAM_OK) {
        free(object);
        return status;
    }
    object->bits = seam_bits_load(made);
    seam_bits_store(output, object->bits);
    seam_registry_add(&device->registry, object, NULL);
    return CUSEAM_OK;
}

void seam_object_unknown(const seam_kind *kind, uint64_t bits) {
    if (bits == 0)
        seam_message_set("the %s is null; did the call that makes it fail?", kind->name);
    else
        seam_message_set("%s 0x%" PRIx64 " is unknown here: it was destroyed, or made elsewhere%s%s",
                         kind->name, bits, kind->hint ? "; " : "", kind->hint ? kind->hint : "");
}

void *seam_object_get(cuseam_device *device, const seam_kind *kind, uint64_t bits) {
    seam_object *object = seam_registry_get(&device->registry, kind, bits);
    if (!object) seam_object_unknown(kind, bits);
    return object;
}

void seam_clean_up_step(const cuseam_device *device, const char *what, cuseam_status status,
                        seam_outcome *outcome) {
    /* What a lost device held goes with its context. */
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return;
    seam_outcome_add(outcome, status);
    seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of %s: %s", what, seam_message());
}

void seam_objects_release(cuseam_device *device, seam_object *list, seam_outcome *outcome) {
    while (list) {
        seam_object *object = list;
        list = object->next;
        if (object->kind->release)
            seam_clean_up_step(device, object->kind->name, object->kind->release(device, object), outcome);
        free(object);
    }
}

/* With the device's mutex held. */
static void put_off(cuseam_device *device, seam_object *releases) {
    *device->deferred_tail = releases;
    while (*device->deferred_tail) device->deferred_tail = &(*device->deferred_tail)->next;
}

/* During a capture it returns false, and keeps `releases` for later. Otherwise it adds those that were kept.
 */
static bool idle_wait_begin(cuseam_device *device, seam_object **releases) {
    seam_mutex_lock(&device->mutex);
    const bool allowed = device->captures == 0;
    if (allowed) device->idle_waits++;
    if (releases) put_off(device, *releases);
    if (releases && allowed) *releases = seam_deferred_take(device);
    seam_mutex_unlock(&device->mutex);
    return allowed;
}

static void idle_wait_end(cuseam_device *device) {
    seam_mutex_lock(&device->mutex);
    if (--device->idle_waits == 0) seam_condition_broadcast(&device->changed);
    seam_mutex_unlock(&device->mutex);
}

cuseam_status seam_device_wait_idle(cuseam_device *device) {
    if (!idle_wait_begin(device, NULL))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "cannot wait for the device while a stream is captured; end the capture first");
    const cuseam_status status = device->table->device_sync ? SEAM_CALL_0(device, device_sync) : CUSEAM_OK;
    idle_wait_end(device);
    return status;
}

/* Returns false, and leaves the thread's message alone, if another device's capture is in the way. */
static bool try_sync(cuseam_device *device, seam_outcome *outcome) {
    const cuseam_status status =
        device->table->device_sync ? device->table->device_sync(device->backend) : CUSEAM_OK;
    if (status == CUSEAM_ERROR_INVALID_STATE) return false;
    seam_clean_up_step(device, "queued work", seam_slot_result(device, status), outcome);
    return true;
}

static void release_when_idle(cuseam_device *device, seam_object *list, seam_outcome *outcome) {
    if (!idle_wait_begin(device, &list)) return;
    if (try_sync(device, outcome)) {
        seam_objects_release(device, list, outcome);
    } else {
        seam_mutex_lock(&device->mutex);
        put_off(device, list);
        seam_mutex_unlock(&device->mutex);
    }
    idle_wait_end(device);
}

/* During a capture it is left to cuMemHostUnregister to wait for the streams. */
static void release_at_once(cuseam_device *device, seam_object *object, seam_outcome *outcome) {
    if (idle_wait_begin(device, NULL)) {
        (void)try_sync(device, outcome);
        idle_wait_end(device);
    }
    seam_objects_release(device, object, outcome);
}

cuseam_status seam_object_destroy(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                  const char *call) {
    if (bits == 0) return CUSEAM_OK;
    if (!device || device->state == SEAM_DEVICE_CLOSED || seam_callback_depth)
        return seam_device_refuse(device, call);
    /* A thread that did not survive the fork may hold the registry's lock. The close releases the object. */
    if (seam_forked(device)) return CUSEAM_OK;

    bool was_lent;
    seam_object *list = seam_registry_take_unless_lent(&device->registry, kind, bits, &was_lent);
    if (was_lent) return CUSEAM_OK;
    if (!list) {
        seam_object_unknown(kind, bits);
        return CUSEAM_ERROR_INVALID_HANDLE;
    }
    seam_outcome outcome = {0};
    if (list->must_release_before_return)
        release_at_once(device, list, &outcome);
    else if (kind->is_used_by_work)
        release_when_idle(device, list, &outcome);
    else
        seam_objects_release(device, list, &outcome);
    return seam_outcome_end(&outcome);
}

void seam_capture_opened(cuseam_device *device) {
    seam_mutex_lock(&device->mutex);
    while (device->idle_waits) seam_condition_wait(&device->changed, &device->mutex);
    device->captures++;
    seam_mutex_unlock(&device->mutex);
}

seam_object *seam_deferred_take(cuseam_device *device) {
    seam_object *list = device->deferred;
    device->deferred = NULL;
    device->deferred_tail = &device->deferred;
    return list;
}

void seam_capture_closed(cuseam_device *device, seam_outcome *outcome) {
    seam_mutex_lock(&device->mutex);
    /* cuseam_device_close runs the deferred releases itself, after it has ended all waits. */
    seam_object *list = --device->captures == 0 && !device->closing ? seam_deferred_take(device) : NULL;
    seam_mutex_unlock(&device->mutex);
    if (list) release_when_idle(device, list, outcome);
}
