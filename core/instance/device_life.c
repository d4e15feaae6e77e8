/* Opens and closes a device. */
#include "instance/device_life.h"

#include "stream/stream.h"
#include "stream/waits.h"

/* A closed device's block is kept, so that its use is an error and no crash, until this many more close. */
enum { CLOSED_DEVICES_KEPT = 16 };

#define CAPTURE_PATIENCE CUSEAM_MILLISECONDS(2000)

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

cuseam_status seam_device_open(cuseam_instance *instance, seam_plugin *plugin, uint32_t index,
                               cuseam_device **device) {
    cuseam_device *made = take_block(instance);
    if (!made) return SEAM_NO_MEMORY("a device");
    cuseam_status status = seam_plugin_describe(plugin, index, &made->info);
    if (status == CUSEAM_OK)
        status =
            seam_plugin_result(plugin, plugin->table.device_open(plugin->backend, index, &made->backend));
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }

    made->fork_count = seam_fork_count;
    made->table = &plugin->table;
    made->plugin = plugin;
    made->instance = instance;
    made->options = &instance->options;
    made->default_stream.work.object.kind = &seam_stream_kind;
    made->deferred_tail = &made->deferred;
    seam_registry_init(&made->registry);
    seam_mutex_init(&made->mutex);
    seam_condition_init(&made->changed);
    for (uint32_t axis = 0; axis < 3; axis++) {
        made->max_grid[axis] = launch_limit(made, CUSEAM_ATTRIBUTE_MAX_GRID_X + axis);
        made->max_block[axis] = launch_limit(made, CUSEAM_ATTRIBUTE_MAX_BLOCK_X + axis);
    }
    made->state = SEAM_DEVICE_OPEN;

    seam_mutex_lock(&instance->mutex);
    made->next = instance->devices;
    instance->devices = made;
    seam_mutex_unlock(&instance->mutex);
    seam_log(made->options, CUSEAM_LOG_INFO, "opened %s: %s", made->info.selector, made->info.name);
    *device = made;
    return CUSEAM_OK;
}

static void finish_work(cuseam_device *device, seam_outcome *outcome) {
    for (seam_object *object = device->registry.roots; object; object = object->next)
        if (object->kind->interrupt) object->kind->interrupt(device, object);
    /* A close cannot be put off, so it gives another device's capture time to end. */
    const uint64_t began = seam_now_ns();
    cuseam_status status;
    while ((status = seam_device_wait_idle(device)) == CUSEAM_ERROR_INVALID_STATE &&
           seam_now_ns() - began < CAPTURE_PATIENCE)
        seam_back_off(began);
    seam_clean_up_step(device, "queued work", status, outcome);
    for (seam_part *part = device->parts; part; part = part->next)
        if (part->kind->finish) part->kind->finish(device, part);
}

/* A fork can catch another thread halfway through a list. The child then leaves the objects to its exit. */
static bool was_changing_at_fork(cuseam_device *device) {
    for (seam_part *part = device->parts; part; part = part->next)
        if (part->kind->was_changing_at_fork && part->kind->was_changing_at_fork(part)) return true;
    return seam_mutex_is_held(&device->registry.writer) || seam_mutex_is_held(&device->mutex);
}

static void release_objects(cuseam_device *device, seam_outcome *outcome) {
    seam_objects_release(device, seam_deferred_take(device), outcome);
    seam_objects_release(device, seam_registry_take_all(&device->registry), outcome);
    seam_waits_drop(device, &device->default_stream.work);
    while (device->parts) {
        seam_part *part = device->parts;
        part->kind->release(device, part);
        device->parts = part->next;
        free(part);
    }
    seam_registry_fini(&device->registry);
}

cuseam_status cuseam_device_close(cuseam_device *device) {
    if (!device) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (atomic_exchange(&device->closing, true))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "another thread is closing the device");

    seam_outcome outcome = {0};
    const bool forked = seam_forked(device);
    if (!forked) finish_work(device, &outcome);
    if (!forked || !was_changing_at_fork(device)) release_objects(device, &outcome);
    const cuseam_status status = device->table->device_close(device->backend, forked);
    seam_clean_up_step(device, "the device", seam_plugin_result(device->plugin, status), &outcome);

    device->state = SEAM_DEVICE_CLOSED;
    device->closed_ns = seam_now_ns();
    return seam_outcome_end(&outcome);
}
