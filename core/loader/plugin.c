/* One plugin: its table, its backend and its driver. */
#include "base/os/library.h"
#include "loader/instance.h"
#include "loader/selector.h"

cuseam_status seam_plugin_result(const seam_plugin *plugin, cuseam_status status) {
    if (status == CUSEAM_OK) return CUSEAM_OK;
    const char *message = plugin->table.last_error();
    if (message && *message) return SEAM_FAIL(status, "%s", message);
    return SEAM_FAIL(status, "plugin \"%s\" failed with %s", plugin->name, cuseam_status_name(status));
}

/* A lack of memory or descriptors says nothing about the plugin, so the next call tries it again. */
static bool is_passing_shortage(cuseam_status status) {
    return status == CUSEAM_ERROR_OUT_OF_MEMORY || status == CUSEAM_ERROR_SYSTEM;
}

cuseam_status seam_plugin_reject(cuseam_instance *instance, seam_plugin *plugin, cuseam_status status) {
    if (is_passing_shortage(status)) return status;
    plugin->reason = seam_format("%s", seam_message());
    if (!plugin->reason) return SEAM_NO_MEMORY("a plugin's record");
    plugin->status = status;
    seam_log(&instance->options, plugin->loaded ? CUSEAM_LOG_INFO : CUSEAM_LOG_WARNING,
             "plugin \"%s\" is not used: %s", plugin->name, plugin->reason);
    return CUSEAM_OK;
}

/* What cannot be destroyed is never made. */
static void drop_unpaired_slots(cuseam_plugin_table *table) {
#define NEEDS(maker, destroyer)                                                                              \
    if (!table->destroyer) table->maker = NULL
    NEEDS(memory_create, memory_destroy);
    NEEDS(memory_create_async, memory_destroy);
    NEEDS(memory_reserve, memory_destroy);
    NEEDS(memory_commit, memory_decommit);
    NEEDS(memory_import, memory_destroy);
    NEEDS(external_memory_map_buffer, memory_destroy);
    NEEDS(stream_create, stream_destroy);
    NEEDS(event_create, event_destroy);
    NEEDS(capture_end, graph_destroy);
    NEEDS(capture_begin, capture_end);
    NEEDS(compile, binary_destroy);
    NEEDS(link, binary_destroy);
    NEEDS(module_load, module_destroy);
    NEEDS(external_memory_import, external_memory_destroy);
    NEEDS(external_memory_map_image, image_destroy);
    NEEDS(surface_create, surface_destroy);
    NEEDS(texture_create, texture_destroy);
    NEEDS(image_create, image_destroy);
    NEEDS(texture_create_from_array, texture_destroy);
    NEEDS(texture_create_from_memory, texture_destroy);
    NEEDS(opengl_register, opengl_unregister);
    NEEDS(semaphore_import, semaphore_destroy);
    NEEDS(template_create, capture_end);
    NEEDS(template_create, capture_id);
    NEEDS(template_create, launch_captured);
    NEEDS(template_create, template_destroy);
    NEEDS(template_create, template_nodes);
    NEEDS(template_create, graph_create);
    NEEDS(template_create, graph_update);
    NEEDS(template_create, graph_set_launch);
    NEEDS(capture_id, template_create);
    NEEDS(profile_begin, profile_end);
#undef NEEDS
}

/* A HIP plugin serves one major version, and only starting it tells whether that is the machine's. */
static bool serve_different_machines(const cuseam_plugin_table *one, const cuseam_plugin_table *other) {
    return one->vendor == CUSEAM_VENDOR_HIP && other->vendor == CUSEAM_VENDOR_HIP &&
           one->sdk_version / 1000 != other->sdk_version / 1000;
}

static bool is_loaded_as(const seam_plugin *plugin, const char *name) {
    return plugin->loaded && strcmp(plugin->name, name) == 0;
}

static cuseam_status refuse_second(const seam_plugin *second, const seam_plugin *first) {
    return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s is a second plugin named \"%s\"; %s came first",
                     second->path, second->name, first->path);
}

static cuseam_status read_table(const cuseam_instance *instance, seam_plugin *plugin, seam_library *library) {
    typedef const cuseam_plugin_table *(*entry_function)(void);
    const entry_function entry = (entry_function)seam_library_function(library, "cuseam_plugin_entry");
    if (!entry)
        return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s is not a plugin: it does not export cuseam_plugin_entry",
                         plugin->path);
    const cuseam_plugin_table *theirs = entry();
    if (!theirs || theirs->struct_size < SEAM_SIZE_THROUGH(cuseam_plugin_table, device_close))
        return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s gave no table, or one too short for the required slots",
                         plugin->path);

    cuseam_plugin_table *table = &plugin->table;
    const size_t whole_slots = theirs->struct_size - theirs->struct_size % sizeof table->device_close;
    memcpy(table, theirs, whole_slots < sizeof *table ? whole_slots : sizeof *table);
    plugin->identity = theirs;
    drop_unpaired_slots(table);
    if (!table->last_error || !table->backend_create || !table->backend_destroy || !table->driver_start ||
        !table->device_describe || !table->device_open || !table->device_close)
        return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s lacks a required slot", plugin->path);
    if (!table->name || !seam_is_plugin_name(table->name))
        return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s has no name that a selector could spell", plugin->path);

    (void)snprintf(plugin->name, sizeof plugin->name, "%s", table->name);
    for (const seam_plugin *other = instance->plugins; other; other = other->next)
        if (is_loaded_as(other, plugin->name) && !serve_different_machines(&other->table, table))
            return refuse_second(plugin, other);
    return CUSEAM_OK;
}

/* A good plugin stays loaded for the life of the process, as its driver does. */
cuseam_status seam_plugin_load(cuseam_instance *instance, seam_plugin *plugin) {
    seam_library *library;
    cuseam_status status = seam_library_open(plugin->path, &library);
    if (status != CUSEAM_OK)
        return seam_plugin_reject(instance, plugin,
                                  is_passing_shortage(status) ? status : CUSEAM_ERROR_NO_PLUGIN);

    status = read_table(instance, plugin, library);
    const seam_cpus cpus = seam_process_cpus();
    if (status == CUSEAM_OK && plugin->table.set_thread_cpus)
        plugin->table.set_thread_cpus(cpus.words, SEAM_LENGTH(cpus.words));
    if (status == CUSEAM_OK)
        status =
            seam_plugin_result(plugin, plugin->table.backend_create(&instance->options, &plugin->backend));
    if (status != CUSEAM_OK) {
        memset(&plugin->table, 0, sizeof plugin->table);
        seam_library_close(library);
        return seam_plugin_reject(instance, plugin, status);
    }
    plugin->loaded = true;
    seam_log(&instance->options, CUSEAM_LOG_INFO, "loaded plugin \"%s\" from %s", plugin->name, plugin->path);
    return CUSEAM_OK;
}

static cuseam_status start(cuseam_instance *instance, seam_plugin *plugin) {
    plugin->driver = (cuseam_plugin_driver){.struct_size = sizeof plugin->driver};
    plugin->fork_count = seam_fork_count;
    seam_plugin *first = plugin == &instance->host ? plugin : instance->plugins;
    for (seam_plugin *other = first; other != plugin; other = other->next) {
        if (!is_loaded_as(other, plugin->name)) continue;
        CUSEAM_TRY(seam_plugin_start(instance, other));
        if (other->status == CUSEAM_OK)
            return seam_plugin_reject(instance, plugin, refuse_second(plugin, other));
    }
    const cuseam_status status =
        seam_plugin_result(plugin, plugin->table.driver_start(plugin->backend, &plugin->driver));
    if (status == CUSEAM_OK) return CUSEAM_OK;
    plugin->driver.device_count = 0;
    return seam_plugin_reject(instance, plugin, status);
}

cuseam_status seam_plugin_start(cuseam_instance *instance, seam_plugin *plugin) {
    return plugin->loaded ? seam_instance_once(instance, &plugin->started, start, plugin) : CUSEAM_OK;
}

/* Of builds that fail, the one that met its own runtime has the most to say. */
static int rank_of_build(const seam_plugin *plugin) {
    if (plugin->status == CUSEAM_OK) return 2;
    return plugin->status != CUSEAM_ERROR_DRIVER_MISMATCH && plugin->status != CUSEAM_ERROR_NO_DRIVER;
}

cuseam_status seam_plugin_choose_build(cuseam_instance *instance, seam_plugin **plugin) {
    int best_rank = -1;
    for (seam_plugin *build = instance->plugins; build; build = build->next) {
        if (!is_loaded_as(build, (*plugin)->name)) continue;
        CUSEAM_TRY(seam_plugin_start(instance, build));
        if (rank_of_build(build) <= best_rank) continue;
        best_rank = rank_of_build(build);
        *plugin = build;
    }
    return CUSEAM_OK;
}

cuseam_status seam_plugin_ready(cuseam_instance *instance, seam_plugin *plugin) {
    CUSEAM_TRY(seam_plugin_start(instance, plugin));
    return plugin->status == CUSEAM_OK ? CUSEAM_OK : SEAM_FAIL(plugin->status, "%s", plugin->reason);
}

cuseam_status seam_plugin_describe(const seam_plugin *plugin, uint32_t index, cuseam_device_info *info) {
    const bool is_host = plugin->table.vendor == CUSEAM_VENDOR_HOST;
    if (!is_host && plugin->fork_count != seam_fork_count)
        return SEAM_FAIL(
            CUSEAM_ERROR_FORKED,
            "the %s driver was started before this process forked and cannot be used in the child; "
            "fork before you list or open devices, or exec",
            plugin->name);
    *info = (cuseam_device_info){.struct_size = sizeof *info};
    CUSEAM_TRY(seam_plugin_result(plugin, plugin->table.device_describe(plugin->backend, index, info)));
    info->vendor = plugin->table.vendor;
    info->driver_version = plugin->driver.version;
    info->sdk_version = plugin->table.sdk_version;
    if (is_host)
        (void)snprintf(info->selector, sizeof info->selector, "%s", plugin->name);
    else
        (void)snprintf(info->selector, sizeof info->selector, "%s:%" PRIu32, plugin->name, index);
    return CUSEAM_OK;
}
