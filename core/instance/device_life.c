/* Opens and closes a device. */
#include "instance/device_life.h"

#include "device/room.h"
#include "device/spoiled_work.h"
#include "device/wait.h"
#include "stream/stream.h"

/* A closed device's block is kept, so that its use is an error and no crash, until this many more close. */
enum { CLOSED_DEVICES_KEPT = 16 };

/* Gives a zeroed block that is in no list. */
static cuseam_device *take_block(cuseam_instance *instance) {
    cuseam_device **oldest = NULL, *block = NULL;
    size_t closed = 0;
    seam_mutex_lock(&instance->mutex);
    for (cuseam_device **link = &instance->devices; *link; link = &(*link)->next) {
        if (!(*link)->closed_ns) continue;
        if (closed++ == 0 || (*link)->closed_ns < (*oldest)->closed_ns) oldest = link;
    }
    if (closed > CLOSED_DEVICES_KEPT) {
        block = *oldest;
        *oldest = block->next;
    }
    seam_mutex_unlock(&instance->mutex);
    free(block);
    return calloc(1, sizeof *block);
}

/* A limit that the plugin does not know is left to its driver. */
static uint32_t launch_limit(const cuseam_device *device, cuseam_attribute key) {
    int64_t value = 0;
    const bool known = device->table->device_attribute &&
                       device->table->device_attribute(device->backend, key, &value) == CUSEAM_OK;
    return known && value > 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX - 1;
}

void seam_instance_let_go(cuseam_instance *instance) {
    if (--instance->users) return;
    while (instance->devices) {
        cuseam_device *device = instance->devices;
        instance->devices = device->next;
        free(device);
    }
    seam_plugins_free(instance);
    free((char *)instance->options.plugin_path);
    free((char *)instance->options.cache_dir);
    free(instance);
}

static void let_go(cuseam_device *device) {
    cuseam_instance *instance = device->instance;
    if (--device->users) return;
    device->closed_ns = seam_now_ns();
    seam_instance_let_go(instance);
}

static void release_parts(cuseam_device *device) {
    for (seam_part *part = device->parts, *next; part; part = next) {
        next = part->next;
        if (part->kind->release) part->kind->release(device, part);
        free(part);
    }
}

static cuseam_status close_backend(cuseam_device *device) {
    return seam_plugin_result(device->plugin,
                              device->table->device_close(device->backend, seam_forked(device)));
}

/* The last release of a device. The device may be gone when this returns, so it reports its own failure. */
static cuseam_status release_self(cuseam_device *device, seam_object *object) {
    (void)object;
    release_parts(device);
    seam_gate_forget(device);
    seam_clean_up_step(device, "the device", close_backend(device), NULL);
    device->released = true;
    let_go(device);
    return CUSEAM_OK;
}

/* A GPU's plugin unloads its kernel and frees pinned memory. */
static seam_cost cost_of_self(cuseam_device *device, const seam_object *object) {
    (void)object;
    return device->info.vendor == CUSEAM_VENDOR_HOST ? SEAM_COST_NONE : SEAM_COST_STALLS;
}

static const seam_kind device_kind = {
    .name = "device", .is_used_by_work = true, .cost_of = cost_of_self, .release = release_self};

/* Opening loads a kernel, for which the driver would hold up every thread while it waits for the GPU. */
static cuseam_status open_backend(seam_plugin *plugin, uint32_t index, const OpaqueCUcontext *context,
                                  cuseam_backend_device **backend) {
    cuseam_device *neighbour = seam_device_hold_open(plugin, index, context);
    cuseam_status status;
    seam_shortage shortage = {0};
    do {
        if (neighbour) seam_gate_close(neighbour);
        status = seam_plugin_result(
            plugin, context ? plugin->table.device_open_context(plugin->backend, index, *context, backend)
                            : plugin->table.device_open(plugin->backend, index, backend));
        if (neighbour) seam_gate_open(neighbour->context);
    } while (neighbour && status == CUSEAM_ERROR_OUT_OF_MEMORY && seam_make_room(neighbour, &shortage));
    if (!neighbour) return status;
    seam_mutex *mutex = &neighbour->context->mutex;
    seam_mutex_lock(mutex);
    seam_device_let_go(neighbour);
    seam_mutex_unlock(mutex);
    return status;
}

cuseam_status seam_device_open(cuseam_instance *instance, seam_plugin *plugin, uint32_t index,
                               const OpaqueCUcontext *native_context, cuseam_device **device) {
    cuseam_device *made = take_block(instance);
    seam_object *self = seam_object_new(&device_kind, sizeof *self);
    seam_context *context = seam_context_new();
    cuseam_status status = made && self && context ? seam_plugin_describe(plugin, index, &made->info)
                                                   : SEAM_NO_MEMORY("a device");
    if (status == CUSEAM_OK) status = open_backend(plugin, index, native_context, &made->backend);
    if (status != CUSEAM_OK) {
        free(context);
        free(self);
        free(made);
        return status;
    }

    made->fork_count = seam_fork_count;
    made->table = &plugin->table;
    made->plugin = plugin;
    made->instance = instance;
    made->options = &instance->options;
    made->self = self;
    made->users = 2;
    made->default_stream.object.kind = &seam_stream_kind;
    made->default_stream.device = made;
    seam_registry_init(&made->registry);
    seam_mutex_init(&made->mutex);
    for (uint32_t axis = 0; axis < 3; axis++) {
        made->max_grid[axis] = launch_limit(made, CUSEAM_ATTRIBUTE_MAX_GRID_X + axis);
        made->max_block[axis] = launch_limit(made, CUSEAM_ATTRIBUTE_MAX_BLOCK_X + axis);
    }
    made->state = SEAM_DEVICE_OPEN;
    seam_context_join(made, index, context);
    if (!native_context) made->context->is_primary = true;
    /* Starting the thread takes longer than a release may. If it fails, the first release tries again. */
    if (made->context->plugin) (void)seam_releases_prepare(made->context);

    instance->users++;
    seam_mutex_lock(&instance->mutex);
    made->next = instance->devices;
    instance->devices = made;
    seam_mutex_unlock(&instance->mutex);
    seam_log(made->options, CUSEAM_LOG_INFO, "opened %s: %s", made->info.selector, made->info.name);
    *device = made;
    return CUSEAM_OK;
}

bool seam_device_interrupt(cuseam_device *device) {
    if (atomic_exchange(&device->closing, true)) return false;
    if (seam_forked(device)) return true;
    for (seam_object *object = device->registry.roots; object; object = object->next)
        if (object->kind->interrupt) object->kind->interrupt(device, object);
    for (seam_part *part = device->parts; part; part = part->next)
        if (part->kind->interrupt) part->kind->interrupt(device, part);
    return true;
}

/* Returns whether the whole context was waited for. Only another device can block it or be capturing now. */
static bool wait_for_work(cuseam_device *device) {
    seam_context *context = device->context;
    const uint64_t began = seam_now_ns();
    cuseam_status status;
    while ((status = seam_wait_for_context(device, context->users > 1)) == CUSEAM_ERROR_INVALID_STATE &&
           !seam_context_is_blocked(context) && seam_now_ns() - began < SEAM_PATIENCE)
        seam_back_off(began);
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return true;
    if (status != CUSEAM_ERROR_INVALID_STATE) seam_clean_up_step(device, "queued work", status, NULL);
    (void)seam_wait_for_streams(device, true, SEAM_PATIENCE);
    return context->users == 1;
}

/* Releases what no work uses, and returns the other objects, with the device's own as the last. */
static seam_object *release_unused_objects(cuseam_device *device) {
    seam_object *used = NULL, **tail = &used;
    for (seam_object *object = seam_registry_take_all(&device->registry), *next; object; object = next) {
        next = object->next;
        object->next = NULL;
        if (object->kind->is_used_by_work || object->parent) {
            *tail = object;
            tail = &object->next;
        } else {
            seam_objects_release(device, object, NULL);
        }
    }
    seam_registry_fini(&device->registry);
    *tail = device->self;
    return used;
}

/* A fork can catch another thread halfway through a list. The child then leaves the objects to its exit. */
static bool was_changing_at_fork(cuseam_device *device) {
    seam_context *context = device->context;
    const seam_wait_hooks *hooks = context->wait_hooks;
    return seam_mutex_is_held(&device->registry.writer) || seam_mutex_is_held(&device->mutex) ||
           seam_mutex_is_held(&context->mutex) || seam_mutex_is_held(&context->wait_marks_mutex) ||
           (hooks && hooks->was_changing_at_fork(context));
}

static cuseam_status close_after_fork(cuseam_device *device) {
    seam_context *context = device->context;
    if (!was_changing_at_fork(device)) {
        seam_releases_drop(device);
        seam_objects_release(device, seam_registry_take_all(&device->registry), NULL);
        seam_registry_fini(&device->registry);
        release_parts(device);
        seam_gate_forget(device);
        if (--context->users == 0) seam_context_free(context, true);
    }
    free(device->self);
    device->users--;
    return close_backend(device);
}

static cuseam_status close_live(cuseam_device *device) {
    seam_context *context = device->context;
    const uint64_t horizon = seam_releases_horizon(context);
    const bool is_idle = wait_for_work(device);
    for (seam_part *part = device->parts; part; part = part->next)
        if (part->kind->finish) part->kind->finish(device, part, is_idle);
    seam_context_remove(device);
    seam_release_device(device, release_unused_objects(device), is_idle ? horizon : 0);
    seam_releases_leave(context);

    seam_mutex_lock(&device->mutex);
    const cuseam_status status = seam_outcome_end(&device->close_outcome);
    seam_mutex_unlock(&device->mutex);
    return status;
}

cuseam_status seam_device_finish_close(cuseam_device *device) {
    const cuseam_status status = seam_forked(device) ? close_after_fork(device) : close_live(device);
    device->state = SEAM_DEVICE_CLOSED;
    let_go(device);
    return status;
}

cuseam_status cuseam_device_close(cuseam_device *device) {
    if (!device) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (!seam_device_interrupt(device))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "another thread is closing the device");
    return seam_device_finish_close(device);
}
