#include "device/context.h"

#include "device/spoiled_work.h"

/* All zero is an unlocked mutex on both systems. A forked child never gets here with it held: it can neither
   open a GPU whose driver was started, nor does its close take the lock. */
static seam_mutex list_mutex;
static seam_context *contexts;

seam_context *seam_context_new(void) {
    seam_context *context = calloc(1, sizeof *context);
    if (!context) return NULL;
    seam_mutex_init(&context->mutex);
    seam_mutex_init(&context->wait_marks_mutex);
    seam_condition_init(&context->changed);
    seam_condition_init(&context->releases.quick.called);
    seam_condition_init(&context->releases.slow.called);
    seam_registry_init(&context->works);
    return context;
}

/* Returns false if the plugin cannot name the context, which is then taken to be the device's alone. */
static bool identify(cuseam_device *device, uint32_t device_index, seam_context *context) {
    const cuseam_plugin_table *table = device->table;
    OpaqueCUdevice native;
    OpaqueCUcontext handle = {{0}};
    if (!table->native_device || table->native_device(device->backend, &native, &handle) != CUSEAM_OK)
        return false;
    context->plugin = device->plugin->identity;
    context->device_index = device_index;
    context->handle = SEAM_BITS(handle);
    context->id = table->context_id ? table->context_id(device->backend) : 0;
    return true;
}

static bool is_same(const seam_context *a, const seam_context *b) {
    return a->plugin == b->plugin && a->device_index == b->device_index && a->handle == b->handle &&
           a->id == b->id;
}

void seam_context_join(cuseam_device *device, uint32_t device_index, seam_context *fresh) {
    seam_context *context = fresh;
    if (identify(device, device_index, fresh)) {
        seam_mutex_lock(&list_mutex);
        for (context = contexts; context && !is_same(context, fresh);) context = context->next;
        if (!context) {
            fresh->next = contexts;
            context = contexts = fresh;
        }
        context->users++;
        seam_mutex_unlock(&list_mutex);
        if (context != fresh) free(fresh);
    } else {
        context->users++;
    }
    device->context = context;
    device->default_stream.work = &context->default_work;
    seam_mutex_lock(&context->mutex);
    device->default_stream.serial = ++context->last_serial;
    device->next_in_context = context->devices;
    context->devices = device;
    seam_mutex_unlock(&context->mutex);
}

void seam_context_remove(cuseam_device *device) {
    seam_context *context = device->context;
    seam_mutex_lock(&context->mutex);
    cuseam_device **link = &context->devices;
    while (*link != device) link = &(*link)->next_in_context;
    *link = device->next_in_context;
    seam_mutex_unlock(&context->mutex);
}

bool seam_context_leave(seam_context *context, bool *was_last) {
    if (context->plugin) seam_mutex_lock(&list_mutex);
    seam_mutex_lock(&context->mutex);
    const bool may_leave = context->users > 1 || (!context->releases.oldest && !context->holds);
    seam_mutex_unlock(&context->mutex);
    *was_last = may_leave && --context->users == 0;
    if (!context->plugin) return may_leave;
    if (*was_last) {
        seam_context **link = &contexts;
        while (*link != context) link = &(*link)->next;
        *link = context->next;
    }
    seam_mutex_unlock(&list_mutex);
    return may_leave;
}

void seam_context_free(seam_context *context, bool forked) {
    seam_waits_drop(context, &context->default_work, forked);
    for (seam_object *work = seam_registry_take_all(&context->works), *next; work; work = next) {
        next = work->next;
        seam_waits_drop(context, (seam_work *)work, forked);
        free(work);
    }
    seam_registry_fini(&context->works);
    const seam_wait_hooks *hooks = context->wait_hooks;
    if (hooks) hooks->destroy(context, forked);
    if (forked && context->plugin) contexts = NULL; /* none of them is of any use in the child */
    free(context);
}

void seam_device_hold(cuseam_device *device) {
    device->holds++;
    device->context->holds++;
}

void seam_device_let_go(cuseam_device *device) {
    device->holds--;
    device->context->holds--;
}

cuseam_device *seam_device_hold_open(const seam_plugin *plugin, uint32_t device_index,
                                     const OpaqueCUcontext *handle) {
    cuseam_device *device = NULL;
    if (!plugin->identity) return NULL;
    seam_mutex_lock(&list_mutex);
    for (seam_context *context = contexts; context && !device; context = context->next) {
        if (context->plugin != plugin->identity || context->device_index != device_index || context->is_lost)
            continue;
        if (handle ? context->handle != SEAM_BITS(*handle) : !context->is_primary) continue;
        seam_mutex_lock(&context->mutex);
        device = context->devices;
        if (device) seam_device_hold(device);
        seam_mutex_unlock(&context->mutex);
    }
    seam_mutex_unlock(&list_mutex);
    return device;
}
