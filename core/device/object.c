#include "device/object.h"

#include "device/release.h"

void *seam_object_new(const seam_kind *kind, size_t size) {
    const size_t release_at =
        (size + _Alignof(seam_release) - 1) / _Alignof(seam_release) * _Alignof(seam_release);
    seam_object *object = calloc(1, kind->is_used_by_work ? release_at + sizeof(seam_release) : size);
    if (!object) {
        seam_message_set("out of host memory for the record of a new %s", kind->name);
        return NULL;
    }
    object->kind = kind;
    if (kind->is_used_by_work) object->release = (void *)((char *)object + release_at);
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

cuseam_status seam_object_retire(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                 const char *call, seam_object **objects) {
    *objects = NULL;
    if (bits == 0) return CUSEAM_OK;
    if (!device || device->state == SEAM_DEVICE_CLOSED || seam_callback_depth)
        return seam_device_refuse(device, call);
    /* A thread that did not survive the fork may hold the registry's lock. The close releases the object. */
    if (seam_forked(device)) return CUSEAM_OK;

    bool was_lent;
    *objects = seam_registry_take_unless_lent(&device->registry, kind, bits, &was_lent);
    if (*objects || was_lent) return CUSEAM_OK;
    seam_object_unknown(kind, bits);
    return CUSEAM_ERROR_INVALID_HANDLE;
}

cuseam_status seam_object_destroy(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                  const char *call) {
    seam_object *objects;
    CUSEAM_TRY(seam_object_retire(device, kind, bits, call, &objects));
    if (!objects) return CUSEAM_OK;
    seam_outcome outcome = {0};
    if (kind->is_used_by_work && (objects->next || !objects->borrowed))
        seam_release_now(device, objects, false, &outcome);
    else
        seam_objects_release(device, objects, &outcome);
    return seam_outcome_end(&outcome);
}
