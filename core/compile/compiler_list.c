/* The compilers of all plugins as one list, and the cache that they share. */
#include "loader/instance.h"

/* Walks the list up to `wanted` and describes that one. Past the end it gives CUSEAM_ERROR_NOT_FOUND. */
static cuseam_status walk(cuseam_instance *instance, size_t wanted, size_t *passed,
                          cuseam_compiler_info *info) {
    *passed = 0;
    CUSEAM_TRY(seam_plugins_find(instance));
    for (seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        if (!plugin->loaded || !plugin->table.compiler_describe) continue;
        cuseam_device_info gpu = {0};
        seam_plugin *chosen = plugin;
        CUSEAM_TRY(seam_plugin_choose_build(instance, &chosen));
        if (chosen != plugin) continue;
        const bool has_gpu = plugin->status == CUSEAM_OK;
        if (has_gpu) CUSEAM_TRY(seam_plugin_describe(plugin, 0, &gpu));

        for (size_t index = 0;; index++, ++*passed) {
            *info = (cuseam_compiler_info){.struct_size = sizeof *info};
            const cuseam_status status = plugin->table.compiler_describe(
                plugin->backend, has_gpu ? gpu.arch : NULL, gpu.driver_version, index, info);
            if (status == CUSEAM_ERROR_NOT_FOUND) break;
            info->plugin = plugin->name;
            if (status != CUSEAM_OK || *passed == wanted) return seam_plugin_result(plugin, status);
        }
    }
    return CUSEAM_ERROR_NOT_FOUND;
}

cuseam_status cuseam_instance_compiler_count(cuseam_instance *instance, size_t *count) {
    cuseam_compiler_info unused;
    size_t passed;
    SEAM_OUTPUT(count);
    SEAM_ENTER_INSTANCE(instance);
    const cuseam_status status = walk(instance, SIZE_MAX, &passed, &unused);
    if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    *count = passed;
    return CUSEAM_OK;
}

cuseam_status cuseam_instance_compiler_info(cuseam_instance *instance, size_t index,
                                            cuseam_compiler_info *info) {
    cuseam_compiler_info ours;
    size_t passed;
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_compiler_info, version, info));
    const cuseam_status status = walk(instance, index, &passed, &ours);
    if (status == CUSEAM_ERROR_NOT_FOUND)
        return SEAM_INVALID("compiler index %zu is out of range: there are %zu", index, passed);
    if (status == CUSEAM_OK) SEAM_STRUCT_WRITE(info, &ours);
    return status;
}

static cuseam_status find_cache(cuseam_instance *instance, const seam_plugin **found) {
    CUSEAM_TRY(seam_plugins_find(instance));
    for (*found = instance->plugins; *found; *found = (*found)->next)
        if ((*found)->table.cache_describe && (*found)->table.cache_clear) return CUSEAM_OK;
    seam_plugins_missing(instance, "the kernel cache");
    return CUSEAM_ERROR_NO_PLUGIN;
}

cuseam_status cuseam_cache_get_info(cuseam_instance *instance, cuseam_cache_info *info) {
    const seam_plugin *plugin;
    cuseam_cache_info ours = {.struct_size = sizeof ours};
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_cache_info, enabled, info));
    CUSEAM_TRY(find_cache(instance, &plugin));
    CUSEAM_TRY(seam_plugin_result(plugin, plugin->table.cache_describe(plugin->backend, &ours)));
    SEAM_STRUCT_WRITE(info, &ours);
    return CUSEAM_OK;
}

cuseam_status cuseam_cache_clear(cuseam_instance *instance) {
    const seam_plugin *plugin;
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(find_cache(instance, &plugin));
    return seam_plugin_result(plugin, plugin->table.cache_clear(plugin->backend));
}
