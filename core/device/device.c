#include "loader/instance.h"
#include "loader/selector.h"
#include "stream/stream.h"
#include "stream/waits.h"

/* A closed device's block is kept, so that its use is an error and no crash, until this many more close. */
enum { CLOSED_DEVICES_KEPT = 16 };

#define CAPTURE_PATIENCE CUSEAM_MILLISECONDS(2000)

static cuseam_status report_loss(const cuseam_device *device) {
    return SEAM_FAIL(CUSEAM_ERROR_DEVICE_LOST,
                     "device %s is lost: close it and restart the process. First cause: %s",
                     device->info.selector, device->first_cause);
}

cuseam_status seam_device_check_not_lost(const cuseam_device *device) {
    return device->state == SEAM_DEVICE_LOST ? report_loss(device) : CUSEAM_OK;
}

cuseam_status seam_device_refuse(cuseam_device *device, const char *call) {
    if (!device) return SEAM_INVALID("%s: `device` is null", call);
    if (device->state == SEAM_DEVICE_CLOSED)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "%s: the device was closed", call);
    if (seam_callback_depth) return seam_instance_refuse(call);
    if (seam_forked(device))
        return SEAM_FAIL(
            CUSEAM_ERROR_FORKED,
            "%s: device %s was opened before this process forked, and the child can only close it; "
            "fork before you open devices, or exec",
            call, device->info.selector);
    return report_loss(device);
}

cuseam_status seam_slot_failed(cuseam_device *device, cuseam_status status) {
    seam_plugin_result(device->plugin, status);
    if (status != CUSEAM_ERROR_DEVICE_LOST) return status;

    seam_mutex_lock(&device->mutex);
    const bool is_first = device->state == SEAM_DEVICE_OPEN;
    if (is_first) {
        (void)snprintf(device->first_cause, sizeof device->first_cause, "%s", seam_message());
        device->state = SEAM_DEVICE_LOST;
    }
    seam_mutex_unlock(&device->mutex);
    report_loss(device);
    /* At exit the driver may have shut down before the close, and that is no news. */
    if (is_first && !device->closing) seam_log(device->options, CUSEAM_LOG_ERROR, "%s", seam_message());
    return status;
}

cuseam_status seam_slot_missing(const cuseam_device *device, const char *slot) {
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "device %s does not support %s: its plugin has no such slot",
                     device->info.selector, slot);
}

cuseam_support seam_device_support(const cuseam_device *device, cuseam_feature feature) {
    const uint64_t bit = feature < 64 ? UINT64_C(1) << feature : 0;
    if (device->info.native_features & bit) return CUSEAM_SUPPORT_NATIVE;
    return device->info.emulated_features & bit ? CUSEAM_SUPPORT_EMULATED : CUSEAM_SUPPORT_ABSENT;
}

cuseam_status seam_device_require(const cuseam_device *device, cuseam_feature feature) {
#define X(name, value, key) [value] = (key),
    static const char *const keys[] = {CUSEAM_FEATURE_LIST(X)};
#undef X
    if (seam_device_support(device, feature) != CUSEAM_SUPPORT_ABSENT) return CUSEAM_OK;
    if (device->info.vendor == CUSEAM_VENDOR_HOST)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the host device has no %s; open a GPU for that",
                         keys[feature]);
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                     "%s (%s) with driver API %" PRIu32 " has no %s; ask cuseam_device_feature first",
                     device->info.selector, device->info.name, device->info.driver_version, keys[feature]);
}

cuseam_status seam_device_match(const cuseam_device *device, const cuseam_uuid *uuid, const char *what) {
    if (seam_uuid_matches(uuid, &device->info.uuid)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                     "the %s belongs to the device with UUID %s, but %s has %s; open the device by that UUID "
                     "(all zero matches none)",
                     what, cuseam_uuid_format(*uuid).text, device->info.selector,
                     cuseam_uuid_format(device->info.uuid).text);
}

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
    made->default_stream.ordered.object.kind = &seam_stream_kind;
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
    seam_host_calls_wait(device);
}

/* A fork can catch another thread halfway through a list. The child then leaves the objects to its exit. */
static bool is_torn(cuseam_device *device) {
    return seam_mutex_is_held(&device->registry.writer) || seam_mutex_is_held(&device->mutex) ||
           seam_timelines_are_torn(device);
}

static void release_objects(cuseam_device *device, seam_outcome *outcome) {
    seam_objects_release(device, seam_deferred_take(device), outcome);
    seam_objects_release(device, seam_registry_take_all(&device->registry), outcome);
    seam_waits_drop(device, &device->default_stream.ordered);
    seam_host_calls_fini(device);
    seam_timelines_fini(device);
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
    if (!forked || !is_torn(device)) release_objects(device, &outcome);
    const cuseam_status status = device->table->device_close(device->backend, forked);
    seam_clean_up_step(device, "the device", seam_plugin_result(device->plugin, status), &outcome);

    device->state = SEAM_DEVICE_CLOSED;
    device->closed_ns = seam_now_ns();
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_device_get_info(cuseam_device *device, cuseam_device_info *info) {
    SEAM_ENTER_EVEN_IF_LOST(device);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_device_info, vendor, info));
    SEAM_STRUCT_WRITE(info, &device->info);
    return CUSEAM_OK;
}

cuseam_status cuseam_device_feature(cuseam_device *device, cuseam_feature feature, cuseam_support *support) {
    SEAM_OUTPUT(support);
    SEAM_ENTER_EVEN_IF_LOST(device);
    *support = seam_device_support(device, feature);
    return CUSEAM_OK;
}

cuseam_status cuseam_device_attribute(cuseam_device *device, cuseam_attribute key, int64_t *value) {
    SEAM_OUTPUT(value);
    SEAM_ENTER(device);
    return SEAM_CALL(device, device_attribute, key, value);
}

cuseam_status cuseam_device_sync(cuseam_device *device) {
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_wait_idle(device));
    return seam_waits_verdict(device, NULL);
}
