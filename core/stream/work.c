#include "stream/work.h"

#include "device/spoiled_work.h"

seam_work *seam_work_new(void) {
    seam_work *work = calloc(1, sizeof *work);
    if (!work) seam_message_set("out of host memory for the record of a stream or an event");
    return work;
}

/* With the context's mutex held. Frees those that nobody uses and that follow no wait. */
static void sweep_unused(seam_context *context) {
    for (seam_work **link = &context->unused_works; *link;) {
        seam_work *work = *link;
        if (!work->users && seam_waits_any(work)) seam_wait_hooks_of(context)->prune(context, work);
        if (!work->users && seam_waits_any(work)) {
            link = &work->next_unused;
            continue;
        }
        *link = work->next_unused;
        if (!work->users) free(seam_registry_take(&context->works, work->object.kind, work->object.bits));
    }
}

bool seam_work_add(cuseam_device *device, seam_object *object, seam_work **work) {
    seam_context *context = device->context;
    seam_work *fresh = *work;
    fresh->object.kind = object->kind;
    fresh->object.bits = object->bits;
    seam_mutex_lock(&context->mutex);
    *work = (seam_work *)seam_registry_add_once(&context->works, &fresh->object, NULL);
    if ((*work)->users++ == 0 && *work != fresh) sweep_unused(context);
    seam_mutex_unlock(&context->mutex);
    if (*work != fresh) free(fresh);

    if (!object->borrowed) {
        seam_waits_drop(context, *work, false); /* of an earlier handle with the same bits */
        seam_registry_add(&device->registry, object, NULL);
    } else if (seam_registry_add_once(&device->registry, object, NULL) != object) {
        seam_work_let_go(device, object, *work);
        free(object);
        return false;
    }
    return true;
}

void seam_work_let_go(cuseam_device *device, const seam_object *object, seam_work *work) {
    seam_context *context = device->context;
    if (seam_forked(device)) return;
    seam_mutex_lock(&context->mutex);
    if (--work->users == 0) {
        if (!object->borrowed) seam_waits_drop(context, work, false);
        work->next_unused = context->unused_works;
        context->unused_works = work;
        sweep_unused(context);
    }
    seam_mutex_unlock(&context->mutex);
}
