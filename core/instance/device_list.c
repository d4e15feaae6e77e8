/* The devices of all plugins as one list, and the choice among them. */
#include "instance/device_life.h"
#include "loader/selector.h"

/* Walks the plugins, and then the host. */
static seam_plugin *next_plugin(cuseam_instance *instance, const seam_plugin *plugin) {
    if (plugin == &instance->host) return NULL;
    seam_plugin *next = plugin ? plugin->next : instance->plugins;
    return next ? next : &instance->host;
}

cuseam_status cuseam_instance_device_count(cuseam_instance *instance, size_t *count) {
    SEAM_OUTPUT(count);
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(seam_plugins_find(instance));
    size_t total = 0;
    for (seam_plugin *plugin = NULL; (plugin = next_plugin(instance, plugin)) != NULL;) {
        CUSEAM_TRY(seam_plugin_start(instance, plugin));
        total += plugin->driver.device_count;
    }
    *count = total;
    return CUSEAM_OK;
}

cuseam_status cuseam_instance_device_info(cuseam_instance *instance, size_t index, cuseam_device_info *info) {
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_device_info, vendor, info));
    CUSEAM_TRY(seam_plugins_find(instance));
    size_t passed = 0;
    for (seam_plugin *plugin = NULL; (plugin = next_plugin(instance, plugin)) != NULL;) {
        CUSEAM_TRY(seam_plugin_start(instance, plugin));
        if (index - passed < plugin->driver.device_count) {
            cuseam_device_info ours;
            CUSEAM_TRY(seam_plugin_describe(plugin, (uint32_t)(index - passed), &ours));
            SEAM_STRUCT_WRITE(info, &ours);
            return CUSEAM_OK;
        }
        passed += plugin->driver.device_count;
    }
    return SEAM_INVALID("device index %zu is out of range: there are %zu", index, passed);
}

static cuseam_status open_index(cuseam_instance *instance, seam_plugin *plugin, uint32_t index,
                                cuseam_device **device) {
    if (plugin != &instance->host) CUSEAM_TRY(seam_plugin_choose_build(instance, &plugin));
    CUSEAM_TRY(seam_plugin_ready(instance, plugin));
    if (index >= plugin->driver.device_count)
        return SEAM_FAIL(CUSEAM_ERROR_NO_DEVICE,
                         "there is no %s:%" PRIu32 ": the count of \"%s\" devices is %" PRIu32
                         ", numbered from 0 (`cuseam info` lists them)",
                         plugin->name, index, plugin->name, plugin->driver.device_count);
    return seam_device_open(instance, plugin, index, NULL, device);
}

static cuseam_status open_named(cuseam_instance *instance, const char *text, const seam_selector *selector,
                                cuseam_device **device) {
    const char *name = selector->plugin;
    if (strcmp(name, instance->host.name) == 0)
        return open_index(instance, &instance->host, selector->index, device);

    CUSEAM_TRY(seam_plugins_find(instance));
    bool expected = strcmp(name, "cuda") == 0 || strcmp(name, "hip") == 0 || strcmp(name, "musa") == 0;
    for (seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        if (strcmp(name, plugin->name) != 0) continue;
        if (plugin->loaded) return open_index(instance, plugin, selector->index, device);
        expected = true;
    }
    return expected ? seam_plugins_missing(instance, name) : seam_selector_refuse(text);
}

/* Where no GPU could be listed at all, the cause of that is the news. */
static cuseam_status refuse_uuid(const cuseam_instance *instance, const cuseam_uuid *uuid) {
    const seam_plugin *unusable = NULL;
    bool has_gpu = false;
    for (const seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        has_gpu |= plugin->status == CUSEAM_OK;
        if (plugin->loaded && plugin->status != CUSEAM_OK && !unusable) unusable = plugin;
    }
    if (!has_gpu && !unusable) return seam_plugins_missing(instance, "GPUs");
    return SEAM_FAIL(has_gpu ? CUSEAM_ERROR_NO_DEVICE : unusable->status, "no device has the UUID %s; %s",
                     cuseam_uuid_format(*uuid).text,
                     unusable ? unusable->reason : "`cuseam info` lists the devices");
}

static cuseam_status open_uuid(cuseam_instance *instance, const cuseam_uuid *uuid, cuseam_device **device) {
    CUSEAM_TRY(seam_plugins_find(instance));
    seam_outcome silent = {0}; /* a GPU that does not answer hides no other */
    for (seam_plugin *plugin = NULL; (plugin = next_plugin(instance, plugin)) != NULL;) {
        CUSEAM_TRY(seam_plugin_start(instance, plugin));
        for (uint32_t index = 0; index < plugin->driver.device_count; index++) {
            cuseam_device_info info;
            const cuseam_status status = seam_plugin_describe(plugin, index, &info);
            seam_outcome_add(&silent, status);
            if (status == CUSEAM_OK && seam_uuid_matches(uuid, &info.uuid))
                return seam_device_open(instance, plugin, index, NULL, device);
        }
    }
    CUSEAM_TRY(seam_outcome_end(&silent));
    return refuse_uuid(instance, uuid);
}

static cuseam_status open_any(cuseam_instance *instance, cuseam_device **device) {
    CUSEAM_TRY(seam_plugins_find(instance));
    for (seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        CUSEAM_TRY(seam_plugin_start(instance, plugin));
        for (uint32_t index = 0; index < plugin->driver.device_count; index++) {
            if (seam_device_open(instance, plugin, index, NULL, device) == CUSEAM_OK) return CUSEAM_OK;
            seam_log(&instance->options, CUSEAM_LOG_WARNING, "%s:%" PRIu32 " does not open: %s", plugin->name,
                     index, seam_message());
        }
    }
    return open_index(instance, &instance->host, 0, device);
}

cuseam_status cuseam_device_open(cuseam_instance *instance, const char *selector, cuseam_device **device) {
    seam_selector parsed;
    SEAM_OUTPUT(device);
    SEAM_ENTER_INSTANCE(instance);
    SEAM_NOT_NULL(selector);
    CUSEAM_TRY(seam_selector_parse(selector, &parsed));
    if (parsed.form == SEAM_SELECT_ANY) return open_any(instance, device);
    if (parsed.form == SEAM_SELECT_UUID) return open_uuid(instance, &parsed.uuid, device);
    return open_named(instance, selector, &parsed, device);
}

cuseam_status cuseam_device_open_context(cuseam_instance *instance, cuseam_vendor vendor,
                                         OpaqueCUcontext context, cuseam_device **device) {
    SEAM_OUTPUT(device);
    SEAM_ENTER_INSTANCE(instance);
    if (CUSEAM_IS_NULL(context))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the context to open a device on is null");
    if (vendor == CUSEAM_VENDOR_HOST || vendor > CUSEAM_VENDOR_MUSA)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_vendor that has contexts", vendor);
    CUSEAM_TRY(seam_plugins_find(instance));
    seam_plugin *plugin = instance->plugins;
    while (plugin && !(plugin->loaded && plugin->table.vendor == vendor)) plugin = plugin->next;
    if (!plugin) return seam_plugins_missing(instance, "that vendor");
    CUSEAM_TRY(seam_plugin_choose_build(instance, &plugin));
    CUSEAM_TRY(seam_plugin_ready(instance, plugin));
    if (!plugin->table.context_device || !plugin->table.device_open_context)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "plugin \"%s\" cannot open a device on another library's context", plugin->name);
    uint32_t index = 0;
    CUSEAM_TRY(seam_plugin_result(plugin, plugin->table.context_device(plugin->backend, context, &index)));
    return seam_device_open(instance, plugin, index, &context, device);
}
