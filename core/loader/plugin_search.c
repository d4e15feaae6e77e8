/* Where plugins are looked for, and the list of the files that were tried. */
#include "base/os/file.h"
#include "base/os/library.h"
#include "loader/instance.h"

#define FILE_PREFIX "cuseam-"

/* Appends a record for `path`, which it takes over; or gives null if the path has one already. */
static cuseam_status add_record(cuseam_instance *instance, char *path, seam_plugin **added) {
    *added = NULL;
    if (!path) return SEAM_NO_MEMORY("a plugin's path");
    seam_plugin **link = &instance->plugins;
    while (*link && strcmp((*link)->path, path) != 0) link = &(*link)->next;
    if (*link) {
        free(path);
        return CUSEAM_OK;
    }
    seam_plugin *plugin = calloc(1, sizeof *plugin);
    if (!plugin) {
        free(path);
        return SEAM_NO_MEMORY("a plugin's record");
    }
    plugin->path = path;
    const char *file = seam_path_name(path);
    if (seam_starts_with(file, FILE_PREFIX)) file += strlen(FILE_PREFIX);
    (void)snprintf(plugin->name, sizeof plugin->name, "%.*s", (int)strcspn(file, "."), file);
    *added = *link = plugin;
    return CUSEAM_OK;
}

static cuseam_status try_file(cuseam_instance *instance, char *path) {
    seam_plugin *plugin;
    CUSEAM_TRY(add_record(instance, path, &plugin));
    return plugin ? seam_plugin_load(instance, plugin) : CUSEAM_OK;
}

static cuseam_status skip_file(cuseam_instance *instance, char *path, const char *why) {
    seam_plugin *plugin;
    CUSEAM_TRY(add_record(instance, path, &plugin));
    if (!plugin) return CUSEAM_OK;
    return seam_plugin_reject(instance, plugin,
                              SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN, "%s %s", plugin->path, why));
}

/* Two ways may lead to one folder. */
static void note_place(cuseam_instance *instance, const char *place) {
    const size_t length = strlen(place);
    for (const char *at = seam_text_get(&instance->places); (at = strstr(at, place)) != NULL; at++)
        if (at[length] == ',' || at[length] == '\0') return;
    seam_text_printf(&instance->places, "%s%s", instance->places.size ? ", " : "", place);
}

/* Other libraries are never loaded, since that runs their code. In a folder that is only for plugins they
   are reported. */
static cuseam_status search_folder(cuseam_instance *instance, const char *path, bool only_for_plugins) {
    char *folder;
    seam_names names = {0};
    cuseam_status status = seam_path_resolve(path, &folder);
    if (status == CUSEAM_ERROR_SYSTEM) status = CUSEAM_ERROR_NOT_FOUND;
    if (status == CUSEAM_OK) status = seam_folder_list(folder, &names);
    note_place(instance, status == CUSEAM_OK ? folder : seam_message());
    if (status == CUSEAM_ERROR_NOT_FOUND) status = CUSEAM_OK;

    for (size_t i = 0; i < names.count && status == CUSEAM_OK; i++) {
        const char *name = names.items[i];
        if (!seam_ends_with(name, SEAM_LIBRARY_SUFFIX)) continue;
        if (seam_starts_with(name, FILE_PREFIX))
            status = try_file(instance, seam_format("%s/%s", folder, name));
        else if (only_for_plugins)
            status = skip_file(instance, seam_format("%s/%s", folder, name),
                               "was not loaded: a plugin is named " FILE_PREFIX "NAME" SEAM_LIBRARY_SUFFIX);
    }
    seam_names_free(&names);
    free(folder);
    return status;
}

static cuseam_status search_entry(cuseam_instance *instance, const char *entry) {
    if (!*entry) return CUSEAM_OK;
    if (!seam_path_is_absolute(entry))
        return skip_file(instance, seam_format("%s", entry),
                         "is a relative path, and the working directory is never searched; make it absolute");
    const seam_file_type type = seam_file_query(entry).type;
    if (type == SEAM_FILE_FOLDER || type == SEAM_FILE_NONE) return search_folder(instance, entry, true);
    return try_file(instance, seam_format("%s", entry));
}

static cuseam_status search_list(cuseam_instance *instance, const char *list) {
    const char separator[] = {SEAM_PATH_LIST_SEPARATOR, '\0'};
    while (*list) {
        const size_t length = strcspn(list, separator);
        char *entry = seam_format("%.*s", (int)length, list);
        const cuseam_status status = entry ? search_entry(instance, entry) : SEAM_NO_MEMORY("a plugin path");
        free(entry);
        CUSEAM_TRY(status);
        list += length + (list[length] != '\0');
    }
    return CUSEAM_OK;
}

static cuseam_status search_near_core(cuseam_instance *instance) {
    static const char *const places[] = {"cuseam", "", "../lib/cuseam"};
    char *core;
    cuseam_status status = seam_own_path(&core);
    if (status != CUSEAM_OK && status != CUSEAM_ERROR_OUT_OF_MEMORY) {
        seam_text_printf(&instance->places, "nowhere, as the core cannot find its own file (%s)",
                         seam_message());
        return CUSEAM_OK;
    }
    for (size_t i = 0; i < SEAM_LENGTH(places) && status == CUSEAM_OK; i++) {
        char *folder = seam_format("%.*s%s", (int)(seam_path_name(core) - core), core, places[i]);
        status =
            folder ? search_folder(instance, folder, *places[i] != '\0') : SEAM_NO_MEMORY("a plugin path");
        free(folder);
    }
    free(core);
    return status;
}

static cuseam_status search(cuseam_instance *instance, seam_plugin *unused) {
    (void)unused;
    char *variable = NULL;
    if (!instance->options.plugin_path) CUSEAM_TRY(seam_environment("CUSEAM_PLUGIN_PATH", &variable));
    const char *list = variable ? variable : instance->options.plugin_path;
    cuseam_status status = list ? search_list(instance, list) : search_near_core(instance);
    if (list)
        seam_text_printf(&instance->places, "%s(only what %s names)", instance->places.size ? " " : "",
                         variable ? "CUSEAM_PLUGIN_PATH" : "the option plugin_path");
    free(variable);

    if (status == CUSEAM_OK && instance->places.failed) status = SEAM_NO_MEMORY("the plugin search");
    if (status != CUSEAM_OK) seam_plugins_free(instance);
    return status;
}

cuseam_status seam_plugins_find(cuseam_instance *instance) {
    return seam_instance_once(instance, &instance->searched, search, NULL);
}

void seam_plugins_free(cuseam_instance *instance) {
    while (instance->plugins) {
        seam_plugin *plugin = instance->plugins;
        instance->plugins = plugin->next;
        if (plugin->loaded) plugin->table.backend_destroy(plugin->backend);
        free(plugin->reason);
        free(plugin->path);
        free(plugin);
    }
    free(instance->places.data);
    instance->places = (seam_text){0};
}

cuseam_status seam_plugins_missing(const cuseam_instance *instance, const char *wanted) {
    seam_message_set("no plugin for %s was found. Looked in: %s", wanted, seam_text_get(&instance->places));
    for (const seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next)
        if (!plugin->loaded) seam_message_set("%s. Skipped: %s", seam_message(), plugin->reason);
    return SEAM_FAIL(CUSEAM_ERROR_NO_PLUGIN,
                     "%s. Install the plugin (" FILE_PREFIX "NAME" SEAM_LIBRARY_SUFFIX
                     ") there, or set CUSEAM_PLUGIN_PATH to its folder",
                     seam_message());
}

cuseam_status cuseam_instance_plugin_count(cuseam_instance *instance, size_t *count) {
    SEAM_OUTPUT(count);
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(seam_plugins_find(instance));
    for (const seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) ++*count;
    return CUSEAM_OK;
}

cuseam_status cuseam_instance_plugin_info(cuseam_instance *instance, size_t index, cuseam_plugin_info *info) {
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_plugin_info, status, info));
    CUSEAM_TRY(seam_plugins_find(instance));
    seam_plugin *plugin = instance->plugins;
    size_t passed = 0;
    for (; plugin && passed < index; passed++) plugin = plugin->next;
    if (!plugin) return SEAM_INVALID("plugin index %zu is out of range: there are %zu", index, passed);

    CUSEAM_TRY(seam_plugin_start(instance, plugin));
    const cuseam_plugin_info ours = {.status = plugin->status,
                                     .name = plugin->name,
                                     .path = plugin->path,
                                     .reason = plugin->reason ? plugin->reason : "",
                                     .driver_path = plugin->driver.path ? plugin->driver.path : "",
                                     .vendor = plugin->table.vendor,
                                     .sdk_version = plugin->table.sdk_version,
                                     .driver_version = plugin->driver.version,
                                     .device_count = plugin->driver.device_count};
    SEAM_STRUCT_WRITE(info, &ours);
    return CUSEAM_OK;
}
