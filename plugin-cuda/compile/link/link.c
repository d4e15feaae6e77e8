/* Linking. Each source is compiled through the cache, and the link is an entry of its own, whose key covers
   the code of all its inputs. */
#include "base/list.h"
#include "compile/failure.h"
#include "compile/link/linker.h"
#include "compile/result.h"
#include "device/slots.h"
#include "module/code.h"

/* One try, with one linker. */
typedef struct link_plan {
    cuseam_backend *backend;
    const cuseam_source *const *sources;
    size_t count;
    compile_goal goal;
    const char *library; /* nvJitLink, or null for the driver's linker */
    const gpu *device;
} link_plan;

static bool is_object(const cuseam_source *source) {
    return source->flags & CUSEAM_SOURCE_OBJECT;
}

#define HAS_OPTION(source, ...) source_has_option(source, (const char *const[]){__VA_ARGS__, NULL})

/* With link-time optimisation the machine code is made later, where these options would be lost. */
static bool must_be_compiled_alone(const cuseam_source *source) {
    return HAS_OPTION(source, "-G", "--device-debug", "--maxrregcount", "-maxrregcount", "--ptxas-options",
                      "-Xptxas");
}

static bool begins_with(const link_input *input, const char *magic) {
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}

static input_kind kind_of(const link_input *input) {
    enum { MACHINE_AT = 18, MACHINE_CUDA = 190 };
    if (begins_with(input, "\177ELF"))
        return input->size > MACHINE_AT && (unsigned char)input->bytes[MACHINE_AT] != MACHINE_CUDA
                   ? INPUT_HOST_OBJECT
                   : INPUT_CUBIN;
    if (begins_with(input, "\x50\xED\x55\xBA")) return INPUT_FATBIN;
    if (begins_with(input, "\xED\x43\x4E\x7F")) return INPUT_LTO_IR;
    return begins_with(input, "!<arch>\n") ? INPUT_HOST_LIBRARY : INPUT_PTX;
}

/* The linkers trust the offsets in their inputs. */
static cuseam_status check_object(const link_input *input) {
    if (input->kind == INPUT_LTO_IR || input->kind == INPUT_HOST_LIBRARY) return CUSEAM_OK;
    code_summary summary;
    const cuseam_status status = code_inspect(input->bytes, input->size, &summary);
    code_summary_free(&summary);
    return status == CUSEAM_OK ? status : SEAM_FAIL(status, "linking %s: %s", input->name, seam_message());
}

/* The copy is aligned, and ends in a zero byte. */
static cuseam_status read_object(const cuseam_source *source, compiled *part) {
    size_t size = (size_t)source->text_size;
    if (source->path) {
        CUSEAM_TRY(seam_file_read(source->path, CUSEAM_MAX_CODE_SIZE, &part->bytes, &size));
        CUSEAM_TRY(seam_names_add(&part->files, seam_format("%s", source->path)));
    } else {
        part->bytes = calloc(size + 1, 1);
        if (!part->bytes) return SEAM_NO_MEMORY(source->name);
        memcpy(part->bytes, source->text, size);
    }
    part->entry = (cache_entry){.code = part->bytes, .code_size = size, .log = ""};
    part->info.cache = CUSEAM_CACHE_HIT;
    return CUSEAM_OK;
}

static cuseam_status make_input(const link_plan *plan, const cuseam_source *source, compiled *part,
                                link_input *input) {
    compile_goal goal = plan->goal;
    goal.product = plan->library && !must_be_compiled_alone(source) ? PRODUCT_LTO_IR : PRODUCT_RELOCATABLE;
    CUSEAM_TRY(is_object(source) ? read_object(source, part)
                                 : compile_source(plan->backend, source, &goal, part));
    *input = (link_input){.name = source->name, .bytes = part->entry.code, .size = part->entry.code_size};
    input->kind = !is_object(source) && goal.product == PRODUCT_LTO_IR ? INPUT_LTO_IR : kind_of(input);
    if (is_object(source)) CUSEAM_TRY(check_object(input));
    if (input->kind == INPUT_PTX) input->size = strlen(input->bytes) + 1;
    return CUSEAM_OK;
}

static digest key_of(const link_plan *plan, const link_job *job) {
    const char *linker = plan->library ? plan->library : plan->device->cu->path;
    const seam_file_info file = seam_file_query(linker ? linker : "");
    const uint64_t numbers[] = {CUSEAM_VERSION,
                                ENTRY_VERSION,
                                file.size,
                                file.modified_ns,
                                plan->library ? 0 : plan->goal.driver_version,
                                job->wants_line_info,
                                job->wants_debug_info};
    digest key = digest_of(numbers, sizeof numbers);
    digest_add_text(&key, linker);
    digest_add_text(&key, job->arch);
    for (size_t i = 0; i < job->count; i++) digest_add(&key, job->inputs[i].bytes, job->inputs[i].size);
    return key;
}

static cuseam_status link_anew(const link_plan *plan, link_job *job, digest key, compiled *result) {
    const cuseam_status status = plan->library
                                     ? jitlink_run(plan->library, result->info.compiler_version, job)
                                     : driver_link_run(plan->device, job);
    const char *log = seam_text_get(&job->log);
    if (status == LINK_REFUSED) {
        pass_log_to_callback(plan->backend->options, CUSEAM_LOG_ERROR, log);
        return SEAM_FAIL(CUSEAM_ERROR_COMPILE, "linking %s%s for %s failed:\n%s", job->inputs->name,
                         job->count > 1 ? " with the rest" : "", job->arch, log);
    }
    CUSEAM_TRY(status);
    const cache_entry entry = {.key = key,
                               .format = CUSEAM_CODE_MACHINE,
                               .code = seam_text_get(&job->code),
                               .code_size = job->code.size,
                               .arch = job->arch,
                               .log = log};
    seam_text bytes = {0};
    entry_encode(&entry, &bytes);
    result->bytes = bytes.data;
    if (bytes.failed || job->code.failed || job->log.failed) return SEAM_NO_MEMORY("a binary");
    if (result->info.cache != CUSEAM_CACHE_OFF) {
        cache_store(&plan->backend->compilers->cache, key, bytes.data, bytes.size);
        result->info.cache = CUSEAM_CACHE_MISS;
    }
    return entry_decode(bytes.data, bytes.size, &result->entry);
}

/* Gives the result what its parts know: their names, files and warnings, and the newest compiler. */
static cuseam_status gather(compiled *result) {
    size_t name_count = 0;
    seam_text log = {0};
    for (size_t i = 0; i < result->part_count; i++) {
        name_count += result->parts[i].entry.name_count;
        seam_text_printf(&log, "%s", result->parts[i].entry.log);
    }
    seam_text_printf(&log, "%s", result->entry.log);
    result->joined_log = log.data;
    result->entry.log = seam_text_get(&log);
    cache_entry *entry = &result->entry;
    free(entry->names);
    entry->names = calloc(name_count + 1, sizeof *entry->names);
    if (!entry->names || log.failed) return SEAM_NO_MEMORY("a binary");
    for (const compiled *part = result->parts; part < result->parts + result->part_count; part++) {
        for (uint32_t i = 0; i < part->entry.name_count; i++)
            entry->names[entry->name_count++] = part->entry.names[i];
        for (size_t i = 0; i < part->files.count; i++)
            CUSEAM_TRY(seam_names_keep(&result->files, part->files.items[i], NULL));
    }
    return CUSEAM_OK;
}

static cuseam_status fetch_or_link(const link_plan *plan, link_input *inputs, link_job *job,
                                   compiled *result) {
    kernel_cache *cache = &plan->backend->compilers->cache;
    cuseam_binary_info *info = &result->info;
    info->cache = cache_is_usable(cache) ? CUSEAM_CACHE_HIT : CUSEAM_CACHE_OFF;
    info->compiler_path = "";
    for (size_t i = 0; i < plan->count; i++) {
        const cuseam_source *source = plan->sources[i];
        const cuseam_binary_info *part = &result->parts[i].info;
        CUSEAM_TRY(make_input(plan, source, &result->parts[i], &inputs[i]));
        job->wants_line_info |= HAS_OPTION(source, "-lineinfo", "--generate-line-info");
        job->wants_debug_info |= HAS_OPTION(source, "-G", "--device-debug");
        if (part->cache < info->cache) info->cache = part->cache;
        if (part->compiler_version <= info->compiler_version) continue;
        info->compiler_version = part->compiler_version;
        info->compiler_path = part->compiler_path;
    }
    const digest key = key_of(plan, job);
    if (info->cache == CUSEAM_CACHE_OFF || !cache_fetch(cache, key, &result->entry, &result->bytes))
        CUSEAM_TRY(link_anew(plan, job, key, result));
    return gather(result);
}

/* After a failure the result is empty again. */
static cuseam_status try_plan(const link_plan *plan, compiled *result) {
    link_input *inputs = calloc(plan->count, sizeof *inputs);
    link_job job = {.inputs = inputs, .count = plan->count, .arch = plan->goal.arch};
    result->parts = calloc(plan->count, sizeof *result->parts);
    result->part_count = result->parts ? plan->count : 0;
    const cuseam_status status =
        inputs && result->parts ? fetch_or_link(plan, inputs, &job, result) : SEAM_NO_MEMORY("a link");
    free(job.code.data);
    free(job.log.data);
    free(inputs);
    if (status != CUSEAM_OK) compiled_clear(result);
    return status;
}

/* nvJitLink gives only machine code, so it serves only where the compiler beside it knows the GPU. */
static cuseam_status link_with_library(link_plan plan, compiled *result) {
    compiler *chosen = NULL;
    char *path;
    plan.goal.format = CUSEAM_CODE_MACHINE;
    cuseam_status status = search_choose(&plan.backend->compilers->search, &plan.goal, &chosen);
    if (status != CUSEAM_OK && status != CUSEAM_ERROR_NO_COMPILER) return status;
    CUSEAM_TRY(jitlink_find(chosen, &path));
    if (!path && !chosen) return status;
    if (!path) return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER, "no nvJitLink is installed with %s", chosen->path);
    plan.library = path;
    status = try_plan(&plan, result);
    free(path);
    return status;
}

static cuseam_status link_with_either(const void *argument, const compile_goal *goal, compiled *result) {
    link_plan plan = *(const link_plan *)argument;
    plan.goal = *goal;
    const cuseam_status status = link_with_library(plan, result);
    if (status != CUSEAM_ERROR_NO_COMPILER) return status;
    /* The driver links for its own GPU alone: sm_90a is that of sm_90. */
    if (!plan.device || rtc_arch_number(goal->arch) != rtc_arch_number(plan.device->info.arch))
        return SEAM_FAIL(
            status,
            "linking needs nvJitLink (conda's libnvjitlink, or pip's nvidia-nvjitlink), or as its "
            "target a device, whose driver can link: %s",
            seam_message());
    seam_log(plan.backend->options, CUSEAM_LOG_INFO, "the driver links, with no link-time optimisation: %s",
             seam_message());
    return try_plan(&plan, result);
}

static cuseam_status link_sources(cuseam_backend *backend, gpu *device, const cuseam_source *const *sources,
                                  size_t count, const char *arch, uint32_t driver_version,
                                  const cuseam_plugin_binary **binary) {
    if (seam_starts_with(arch, "compute_"))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "a link gives machine code, so its target is spelled like sm_90, not %s", arch);
    link_plan plan = {.backend = backend, .sources = sources, .count = count, .device = device};
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) flags |= sources[i]->flags;
    const binary_order order = {.name = sources[0]->name,
                                .goal = {.arch = arch, .driver_version = driver_version},
                                .is_arch_specific = flags & CUSEAM_SOURCE_ARCH_SPECIFIC,
                                .make = link_with_either,
                                .argument = &plan};
    return make_binary(backend, &order, binary);
}

void link_slots(cuseam_plugin_table *table) {
    table->link = link_sources;
    table->source_flags |= CUSEAM_SOURCE_OBJECT;
}
