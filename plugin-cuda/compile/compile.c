#include "compile/compile.h"

#include "base/arguments.h"
#include "base/list.h"
#include "compile/failure.h"
#include "compile/result.h"
#include "compile/run.h"
#include "device/slots.h"

static cuseam_status enter(cuseam_backend *backend) {
    return seam_fork_guard_enter(&backend->compilers->callers,
                                 "the process forked while another thread was compiling with this instance; "
                                 "create a new instance in the child");
}

static cuseam_status leave(cuseam_backend *backend, cuseam_status status) {
    return seam_fork_guard_leave(&backend->compilers->callers, status);
}

cuseam_status compilers_create(cuseam_backend *backend) {
    backend->compilers = calloc(1, sizeof *backend->compilers);
    if (!backend->compilers) return SEAM_NO_MEMORY("the compilers");
    search_init(&backend->compilers->search);
    cache_init(&backend->compilers->cache, backend->options);
    return CUSEAM_OK;
}

void compilers_destroy(cuseam_backend *backend) {
    if (!backend->compilers) return;
    search_free(&backend->compilers->search);
    cache_free(&backend->compilers->cache);
    free(backend->compilers);
    backend->compilers = NULL;
}

static void drop_entry(compiled *result) {
    entry_free(&result->entry);
    free(result->bytes);
    result->bytes = NULL;
}

static void free_own(compiled *result) {
    drop_entry(result);
    seam_names_free(&result->files);
    free(result->joined_log);
}

void compiled_clear(compiled *result) {
    for (size_t i = 0; i < result->part_count; i++) free_own(&result->parts[i]);
    free(result->parts);
    free_own(result);
    *result = (compiled){0};
}

static void binary_destroy(cuseam_backend *backend, const cuseam_plugin_binary *binary) {
    (void)backend;
    compiled *result = (compiled *)binary;
    compiled_clear(result);
    free(result);
}

/* The key leaves the driver out, so that a compile for a named architecture warms the cache for a device. */
static bool fetch_from_cache(const kernel_cache *cache, const compile_goal *goal, const compiler *chosen,
                             digest key, compiled *result) {
    if (!cache_fetch(cache, key, &result->entry, &result->bytes)) return false;
    const bool accepts_earlier_arch = goal->driver_version && goal->format != CUSEAM_CODE_MACHINE;
    if (rtc_driver_takes(chosen->version, goal->driver_version, result->entry.format) &&
        (accepts_earlier_arch || strcmp(result->entry.arch, goal->arch) == 0))
        return true;
    drop_entry(result);
    return false;
}

static cuseam_status compile_anew(cuseam_backend *backend, compile_request *request, const compiler *chosen,
                                  digest key, compiled *result) {
    seam_text bytes = {0};
    const cuseam_status status = run_compiler(backend->options, request, chosen, key, &bytes);
    result->bytes = bytes.data;
    if (status != CUSEAM_OK) return status;
    /* A compiler that was replaced since it was found is not the one in the key. */
    if (!digest_equal(compiler_identify(chosen), chosen->identity)) request->cacheable = false;
    if (request->cacheable) cache_store(&backend->compilers->cache, key, bytes.data, bytes.size);
    result->info.cache = request->cacheable ? CUSEAM_CACHE_MISS : CUSEAM_CACHE_OFF;
    return entry_decode(bytes.data, bytes.size, &result->entry);
}

static cuseam_status fetch_or_compile(cuseam_backend *backend, compile_request *request, compiled *result) {
    struct compilers *state = backend->compilers;
    request->cache_folder = cache_is_usable(&state->cache) ? state->cache.folder : NULL;
    if (!request->cache_folder) request->cacheable = false;
    for (;;) {
        compiler *chosen;
        bool confirmed;
        CUSEAM_TRY(search_choose(&state->search, &request->goal, &chosen));
        result->info.compiler_path = chosen->path;
        result->info.compiler_version = chosen->version;
        const digest key = request_key(request, chosen);
        if (request->cacheable && fetch_from_cache(&state->cache, &request->goal, chosen, key, result)) {
            result->info.cache = CUSEAM_CACHE_HIT;
            return CUSEAM_OK;
        }
        CUSEAM_TRY(search_load(&state->search, &request->goal, chosen, &confirmed));
        if (confirmed) return compile_anew(backend, request, chosen, key, result);
        if (chosen->defect)
            seam_log(backend->options, CUSEAM_LOG_WARNING, "%s is skipped: %s", chosen->path, chosen->defect);
    }
}

static cuseam_status check_arch(const char *arch) {
    if (rtc_is_vendors_arch(arch)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "\"%s\" is not a target of " RTC_TITLE, arch);
}

/* Headers that were unpacked for one compile are gone by now. */
static cuseam_status list_files(const cuseam_source *source, compiled *result) {
    if (source->path) CUSEAM_TRY(seam_names_add(&result->files, seam_format("%s", source->path)));
    for (uint32_t i = 0; i < result->entry.dependency_count; i++) {
        const dependency *each = &result->entry.dependencies[i];
        if (each->kind != DEPENDS_ON_CONTENTS || (source->path && strcmp(each->path, source->path) == 0))
            continue;
        if (result->info.cache != CUSEAM_CACHE_OFF || seam_file_query(each->path).type != SEAM_FILE_NONE)
            CUSEAM_TRY(seam_names_add(&result->files, seam_format("%s", each->path)));
    }
    return CUSEAM_OK;
}

cuseam_status compile_source(cuseam_backend *backend, const cuseam_source *source, const compile_goal *goal,
                             compiled *result) {
    compile_request request;
    cuseam_status status = request_init(&request, source, goal);
    if (status == CUSEAM_OK) status = fetch_or_compile(backend, &request, result);
    request_free(&request);
    return status == CUSEAM_OK ? list_files(source, result) : status;
}

static cuseam_status make_for_best_arch(const binary_order *order, compiled *result) {
    const char *suffix = order->is_arch_specific ? rtc_specific_suffix(order->goal.arch) : "";
    if (*suffix) {
        char arch[64];
        compile_goal specific = order->goal;
        (void)snprintf(arch, sizeof arch, "%s%s", order->goal.arch, suffix);
        specific.arch = arch;
        const cuseam_status status = order->make(order->argument, &specific, result);
        if (status != CUSEAM_ERROR_NO_COMPILER) return status;
        compiled_clear(result);
    }
    return order->make(order->argument, &order->goal, result);
}

cuseam_status make_binary(cuseam_backend *backend, const binary_order *order,
                          const cuseam_plugin_binary **binary) {
    CUSEAM_TRY(check_arch(order->goal.arch));
    compiled *result = calloc(1, sizeof *result);
    if (!result) return SEAM_NO_MEMORY("a binary");
    cuseam_status status = enter(backend);
    if (status == CUSEAM_OK) status = leave(backend, make_for_best_arch(order, result));
    if (status != CUSEAM_OK) {
        binary_destroy(backend, &result->binary);
        return status;
    }
    const cache_entry *entry = &result->entry;
    cuseam_binary_info *info = &result->info;
    info->struct_size = sizeof *info;
    info->format = entry->format;
    info->code = entry->code;
    info->code_size = entry->code_size;
    info->log = entry->log;
    info->arch = entry->arch;
    info->files = (const char *const *)result->files.items;
    info->file_count = result->files.count;
    result->binary = (cuseam_plugin_binary){sizeof result->binary, entry->name_count, entry->names, info};
    seam_log(backend->options, CUSEAM_LOG_INFO, "%s for %s: %s %s", order->name, info->arch,
             info->cache == CUSEAM_CACHE_HIT ? "cached from" : "compiled by", info->compiler_path);
    pass_log_to_callback(backend->options, CUSEAM_LOG_WARNING, info->log);
    *binary = &result->binary;
    return CUSEAM_OK;
}

typedef struct one_source {
    cuseam_backend *backend;
    const cuseam_source *source;
} one_source;

static cuseam_status compile_one(const void *argument, const compile_goal *goal, compiled *result) {
    const one_source *given = argument;
    return compile_source(given->backend, given->source, goal, result);
}

static cuseam_status compile(cuseam_backend *backend, const cuseam_source *source, const char *arch,
                             uint32_t driver_version, cuseam_code_format format,
                             const cuseam_plugin_binary **binary) {
    const uint32_t flags = SEAM_FIELD_OR_ZERO(cuseam_source, source, flags);
    const binary_order order = {.name = source->name,
                                .goal = {arch, driver_version, format, PRODUCT_LOADABLE},
                                .is_arch_specific = flags & CUSEAM_SOURCE_ARCH_SPECIFIC,
                                .make = compile_one,
                                .argument = &(one_source){backend, source}};
    return make_binary(backend, &order, binary);
}

static cuseam_status compiler_describe(cuseam_backend *backend, const char *arch, uint32_t driver_version,
                                       size_t index, cuseam_compiler_info *info) {
    const compile_goal goal = {.arch = arch, .driver_version = driver_version};
    CUSEAM_TRY(enter(backend));
    return leave(backend, search_describe(&backend->compilers->search, &goal, index, info));
}

static cuseam_status load_best(compiler_search *search, const compile_goal *goal, compiler **chosen) {
    for (bool confirmed = false; !confirmed;) {
        CUSEAM_TRY(search_choose(search, goal, chosen));
        CUSEAM_TRY(search_load(search, goal, *chosen, &confirmed));
    }
    return CUSEAM_OK;
}

static cuseam_status compiler_function(cuseam_backend *backend, const char *arch, uint32_t driver_version,
                                       const char *name, uint32_t version, cuseam_native_function *function) {
    const compile_goal goal = {.arch = arch, .driver_version = driver_version};
    compiler *chosen = NULL;
    CUSEAM_TRY(enter(backend));
    CUSEAM_TRY(leave(backend, load_best(&backend->compilers->search, &goal, &chosen)));
    if (chosen->version < version)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s is wanted from " RTC_TITLE " %u.%u, but %s is %u.%u",
                         name, VERSION_PARTS(version), chosen->path, VERSION_PARTS(chosen->version));
    /* The loader would also find the functions of the libraries that this one uses. */
    *function = seam_starts_with(name, RTC_PREFIX) ? seam_library_function(chosen->library, name) : NULL;
    if (*function) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, RTC_TITLE " %u.%u (%s) has no function %s",
                     VERSION_PARTS(chosen->version), chosen->path, name);
}

static cuseam_status cache_describe(cuseam_backend *backend, cuseam_cache_info *info) {
    CUSEAM_TRY(enter(backend));
    return leave(backend, cache_get_info(&backend->compilers->cache, info));
}

static cuseam_status cache_clear(cuseam_backend *backend) {
    CUSEAM_TRY(enter(backend));
    return leave(backend, cache_remove_entries(&backend->compilers->cache));
}

void compile_slots(cuseam_plugin_table *table) {
    table->compiles_for = rtc_is_vendors_arch;
    table->compile = compile;
    table->binary_destroy = binary_destroy;
    table->compiler_describe = compiler_describe;
    table->compiler_function = compiler_function;
    table->cache_describe = cache_describe;
    table->cache_clear = cache_clear;
    table->source_flags = CUSEAM_SOURCE_ARCH_SPECIFIC;
    link_slots(table);
}
