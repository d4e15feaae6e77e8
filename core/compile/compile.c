/* Compiling and linking: which plugin does it and for what, and the binaries that result. */
#include "compile/binary.h"
#include "device/object.h"
#include "loader/profile.h"

static const seam_kind binary_kind = {.name = "binary"};

typedef struct compile_job {
    const seam_plugin *plugin;
    const char *arch;
    uint32_t driver_version;
    cuseam_device_info first_gpu; /* where `arch` may point */
} compile_job;

static cuseam_status plan_for_device(const cuseam_instance *instance, cuseam_device *device,
                                     compile_job *job) {
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (device->instance != instance)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the target's device belongs to another instance");
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    job->plugin = device->plugin;
    if (!job->arch) job->arch = device->info.arch;
    job->driver_version = device->info.driver_version;
    return CUSEAM_OK;
}

static cuseam_status plan_for_arch(cuseam_instance *instance, compile_job *job) {
    CUSEAM_TRY(seam_plugins_find(instance));
    for (const seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        if (!plugin->loaded || !plugin->table.compiles_for) continue;
        job->plugin = plugin;
        if (plugin->table.compiles_for(job->arch)) return CUSEAM_OK;
    }
    if (!job->plugin) return seam_plugins_missing(instance, "compiling");
    return SEAM_INVALID(
        "no loaded plugin knows the architecture \"%.64s\"; CUDA's are spelled like sm_90, and "
        "HIP's like gfx90a",
        job->arch);
}

static cuseam_status plan_for_first_gpu(cuseam_instance *instance, compile_job *job) {
    const seam_plugin *unusable = NULL;
    CUSEAM_TRY(seam_plugins_find(instance));
    for (seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        if (!plugin->loaded || !plugin->table.compile) continue;
        CUSEAM_TRY(seam_plugin_start(instance, plugin));
        if (plugin->status != CUSEAM_OK) {
            if (!unusable) unusable = plugin;
            continue;
        }
        job->plugin = plugin;
        job->arch = job->first_gpu.arch;
        job->driver_version = plugin->driver.version;
        return seam_plugin_describe(plugin, 0, &job->first_gpu);
    }
    if (!unusable) return seam_plugins_missing(instance, "compiling");
    return SEAM_FAIL(unusable->status,
                     "there is no GPU to compile for, so name an architecture such as sm_90: %s",
                     unusable->reason);
}

/* Checked sources, with their defaults filled in. */
typedef struct source_list {
    const cuseam_source *const *items;
    size_t count;
    bool is_link;
} source_list;

static cuseam_status check_plugin_can(const seam_plugin *plugin, const source_list *sources) {
    if (sources->is_link && !plugin->table.link)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "plugin \"%s\" cannot link; CUDA's can from release 1.1",
                         plugin->name);
    for (size_t i = 0; i < sources->count; i++) {
        const uint64_t unknown = sources->items[i]->flags & ~plugin->table.source_flags;
        if (unknown)
            return SEAM_FAIL(
                CUSEAM_ERROR_UNSUPPORTED, "plugin \"%s\" does not know %s; update it", plugin->name,
                unknown & CUSEAM_SOURCE_OBJECT ? "CUSEAM_SOURCE_OBJECT" : "CUSEAM_SOURCE_ARCH_SPECIFIC");
    }
    return CUSEAM_OK;
}

static cuseam_status run(cuseam_instance *instance, const source_list *sources, const cuseam_target *target,
                         cuseam_binary *binary) {
    compile_job job = {.arch = target->arch};
    if (target->device)
        CUSEAM_TRY(plan_for_device(instance, target->device, &job));
    else
        CUSEAM_TRY(job.arch ? plan_for_arch(instance, &job) : plan_for_first_gpu(instance, &job));

    const seam_plugin *plugin = binary->plugin = job.plugin;
    if (!plugin || !plugin->table.compile)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the target's plugin cannot compile");
    CUSEAM_TRY(check_plugin_can(plugin, sources));
    const cuseam_plugin_table *table = &plugin->table;
    seam_profile_begin(table, sources->is_link ? "link" : "compile", sources->items[0]->name);
    const cuseam_status status =
        sources->is_link
            ? table->link(plugin->backend, target->device ? target->device->backend : NULL, sources->items,
                          sources->count, job.arch, job.driver_version, &binary->result)
            : table->compile(plugin->backend, sources->items[0], job.arch, job.driver_version, target->format,
                             &binary->result);
    return seam_plugin_result(plugin, seam_profile_end(table, status));
}

static cuseam_status make_binary(cuseam_instance *instance, const source_list *sources,
                                 const cuseam_target *target, cuseam_binary **binary) {
    cuseam_binary *made = seam_object_new(&binary_kind, sizeof *made);
    const cuseam_status status = made ? run(instance, sources, target, made) : CUSEAM_ERROR_OUT_OF_MEMORY;
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }
    made->object.bits = (uintptr_t)made;
    seam_registry_add(&instance->binaries, &made->object, NULL);
    *binary = made;
    return CUSEAM_OK;
}

static cuseam_status read_target(const cuseam_target *theirs, cuseam_target *ours) {
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_target, format, ours, theirs));
    if (ours->format > CUSEAM_CODE_PTX)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_code_format", ours->format);
    return CUSEAM_OK;
}

cuseam_status cuseam_compile(cuseam_instance *instance, const cuseam_source *source,
                             const cuseam_target *target, cuseam_binary **binary) {
    cuseam_source our_source;
    cuseam_target our_target;
    SEAM_OUTPUT(binary);
    SEAM_ENTER_INSTANCE(instance);
    SEAM_NOT_NULL(source);
    CUSEAM_TRY(read_target(target, &our_target));
    CUSEAM_TRY(seam_source_read(source, &our_source));
    const cuseam_source *const only = &our_source;
    const cuseam_status status =
        our_source.flags & CUSEAM_SOURCE_OBJECT
            ? SEAM_INVALID("%s is an object, which only cuseam_link takes", our_source.name)
            : make_binary(instance, &(source_list){&only, 1, false}, &our_target, binary);
    free((cuseam_header *)our_source.headers);
    return status;
}

cuseam_status cuseam_link(cuseam_instance *instance, const cuseam_source *const *sources, size_t count,
                          const cuseam_target *target, cuseam_binary **binary) {
    cuseam_target our_target;
    SEAM_OUTPUT(binary);
    SEAM_ENTER_INSTANCE(instance);
    SEAM_NOT_NULL(sources);
    if (count == 0) return SEAM_INVALID("%s: the count of sources is 0", __func__);
    if (count > CUSEAM_MAX_SOURCE_LIST)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "a link of %zu sources is past the limit of %d", count,
                         CUSEAM_MAX_SOURCE_LIST);
    CUSEAM_TRY(read_target(target, &our_target));
    if (our_target.format == CUSEAM_CODE_PTX) return SEAM_INVALID("a link gives machine code, not PTX");
    cuseam_source *ours = calloc(count, sizeof *ours);
    const cuseam_source **items = calloc(count, sizeof(const cuseam_source *));
    if (!ours || !items) {
        free(ours);
        free(items);
        return SEAM_NO_MEMORY("a link's sources");
    }

    cuseam_status status = CUSEAM_OK;
    size_t read = 0;
    for (; read < count; read++) {
        items[read] = &ours[read];
        status = sources[read] ? seam_source_read(sources[read], &ours[read]) : SEAM_INVALID("it is null");
        if (status != CUSEAM_OK) break;
    }
    status = status == CUSEAM_OK
                 ? make_binary(instance, &(source_list){items, count, true}, &our_target, binary)
                 : SEAM_FAIL(status, "%s: sources[%zu]: %s", __func__, read, seam_message());
    while (read > 0) free((cuseam_header *)ours[--read].headers);
    free(items);
    free(ours);
    return status;
}

cuseam_binary *seam_binary_get(cuseam_instance *instance, const cuseam_binary *binary) {
    seam_object *object = seam_registry_get(&instance->binaries, &binary_kind, (uintptr_t)binary);
    if (!object) seam_object_unknown(&binary_kind, (uintptr_t)binary);
    return (cuseam_binary *)object;
}

cuseam_status cuseam_binary_get_info(cuseam_instance *instance, cuseam_binary *binary,
                                     cuseam_binary_info *info) {
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_binary_info, format, info));
    if (!seam_binary_get(instance, binary)) return CUSEAM_ERROR_INVALID_HANDLE;
    static const char *const no_files[] = {NULL};
    cuseam_binary_info ours = {.struct_size = sizeof ours};
    seam_struct_write(&ours, binary->result->info, binary->result->info->struct_size);
    if (!ours.files) ours.files = no_files;
    SEAM_STRUCT_WRITE(info, &ours);
    return CUSEAM_OK;
}

const char *seam_lowered_name(const cuseam_plugin_name *names, size_t count, const char *expression) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i].expression, expression) == 0) return names[i].lowered;
    return NULL;
}

cuseam_status cuseam_binary_lowered_name(cuseam_instance *instance, cuseam_binary *binary,
                                         const char *expression, const char **lowered) {
    SEAM_OUTPUT(lowered);
    SEAM_ENTER_INSTANCE(instance);
    SEAM_NOT_NULL(expression);
    if (!seam_binary_get(instance, binary)) return CUSEAM_ERROR_INVALID_HANDLE;
    *lowered = seam_lowered_name(binary->result->names, binary->result->name_count, expression);
    if (*lowered) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                     "\"%s\" is not among the source's name_expressions; spell it as there", expression);
}

void seam_binaries_free(seam_object *list) {
    while (list) {
        cuseam_binary *binary = (cuseam_binary *)list;
        list = list->next;
        binary->plugin->table.binary_destroy(binary->plugin->backend, binary->result);
        free(binary);
    }
}

cuseam_status cuseam_binary_destroy(cuseam_instance *instance, cuseam_binary *binary) {
    if (!binary) return CUSEAM_OK;
    SEAM_ENTER_INSTANCE(instance);
    seam_object *taken = seam_registry_take(&instance->binaries, &binary_kind, (uintptr_t)binary);
    if (!taken) {
        seam_object_unknown(&binary_kind, (uintptr_t)binary);
        return CUSEAM_ERROR_INVALID_HANDLE;
    }
    seam_binaries_free(taken);
    return CUSEAM_OK;
}
