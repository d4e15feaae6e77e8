/* cuseam compile */
#include "command.h"
#include "container.h"
#include "depfile.h"

#include "base/os/file.h"
#include "base/os/program.h"

#include <inttypes.h>

static const char *const cache_words[] = {
    [CUSEAM_CACHE_OFF] = "off", [CUSEAM_CACHE_MISS] = "miss", [CUSEAM_CACHE_HIT] = "hit"};

/* What the compiles of one run have made. */
typedef struct product {
    const container_format *container; /* null for a single compile */
    cuseam_binary_info *binaries;      /* the instance owns what they point to */
    size_t count;
    cuseam_binary_info whole; /* its `arch` and `log` are not used */
    seam_text archs, log, packed;
    seam_names files;
} product;

/* Also the default output's extension. Empty where nothing was compiled. */
static const char *format_name(const product *made) {
    if (!made->whole.code) return "";
    if (made->container) return made->container->name;
    if (made->whole.format == CUSEAM_CODE_PTX) return "ptx";
    if (seam_starts_with(made->binaries->arch, "sm_")) return "cubin";
    return seam_starts_with(made->binaries->arch, "gfx") ? "hsaco" : "bin";
}

static void note_arch(product *made, const char *arch) {
    seam_text_printf(&made->archs, "%s%s", made->archs.size ? " " : "", arch);
}

/* Several targets mostly draw the same warnings. */
static void note_log(product *made, const char *log) {
    if (!strstr(seam_text_get(&made->log), log)) seam_text_printf(&made->log, "%s", log);
}

static cuseam_status keep(product *made, const cuseam_binary_info *binary) {
    bool is_new_arch = true;
    for (size_t i = 0; i < made->count; i++) {
        if (strcmp(made->binaries[i].arch, binary->arch) != 0) continue;
        if (made->binaries[i].format == binary->format) return CUSEAM_OK;
        is_new_arch = false;
    }
    if (is_new_arch) note_arch(made, binary->arch);
    note_log(made, binary->log);
    if (made->count == 0 || binary->cache < made->whole.cache) made->whole.cache = binary->cache;
    if (binary->compiler_version >= made->whole.compiler_version) {
        made->whole.compiler_version = binary->compiler_version;
        made->whole.compiler_path = binary->compiler_path;
    }
    made->binaries[made->count++] = *binary;
    for (size_t i = 0; i < binary->file_count; i++)
        if (seam_names_keep(&made->files, binary->files[i], NULL) != CUSEAM_OK)
            return FROM_BASE(CUSEAM_ERROR_OUT_OF_MEMORY);
    return CUSEAM_OK;
}

/* A named architecture gets exactly what was asked. A GPU gets PTX if it is newer than the compiler. */
static cuseam_code_format format_for(const request *wanted, const char *arch) {
    if (wanted->ptx) return CUSEAM_CODE_PTX;
    return arch && !seam_starts_with(arch, "compute_") ? CUSEAM_CODE_MACHINE : CUSEAM_CODE_BEST;
}

/* A null `arch` is the first GPU. Code that `is_portable` is for later GPUs, and so has no one's own
 * features.
 */
static cuseam_status compile_one(invocation *run, const char *arch, bool is_portable, product *made) {
    const request *wanted = &run->request;
    const cuseam_source source = {.struct_size = sizeof source,
                                  .flags =
                                      wanted->arch_specific && !is_portable ? CUSEAM_SOURCE_ARCH_SPECIFIC : 0,
                                  .path = wanted->operand,
                                  .include_dirs = wanted->include_dirs.items,
                                  .include_dir_count = wanted->include_dirs.count,
                                  .defines = wanted->defines.items,
                                  .define_count = wanted->defines.count,
                                  .options = wanted->options.items,
                                  .option_count = wanted->options.count};
    const cuseam_target target = {.struct_size = sizeof target,
                                  .format = is_portable ? CUSEAM_CODE_PTX : format_for(wanted, arch),
                                  .arch = arch};
    cuseam_binary *binary;
    cuseam_binary_info info = {.struct_size = sizeof info};
    const cuseam_status status = cuseam_compile(run->instance, &source, &target, &binary);
    if (status == CUSEAM_OK) {
        CUSEAM_TRY(cuseam_binary_get_info(run->instance, binary, &info));
        return keep(made, &info);
    }
    if (arch) note_arch(made, arch);
    if (status != CUSEAM_ERROR_COMPILE || !run->errors.size) return status;

    /* The message has only the start of the log, which is shown whole. */
    cuseam_cache_info cache = {.struct_size = sizeof cache};
    if (wanted->json && cuseam_cache_get_info(run->instance, &cache) == CUSEAM_OK && cache.enabled)
        made->whole.cache = CUSEAM_CACHE_MISS;
    note_log(made, run->errors.data);
    return FAIL(status, "%s does not compile%s%s", source.path, made->container ? " for " : "",
                made->container ? arch : "");
}

static cuseam_status choose_container(const text_list *archs, product *made) {
    static const container_format *const formats[] = {CONTAINER_FORMATS};
    size_t most_held = 0;
    for (size_t i = 0; i < SEAM_LENGTH(formats); i++) {
        size_t held = 0;
        while (held < archs->count && formats[i]->holds(archs->items[held])) held++;
        if (held == archs->count) {
            made->container = formats[i];
            return CUSEAM_OK;
        }
        if (held > most_held) most_held = held;
    }
    return FAIL(
        CUSEAM_ERROR_INVALID_ARGUMENT,
        "a fatbin cannot hold code for \"%s\"%s%s; give architectures of one vendor, such as sm_80 and "
        "sm_90",
        archs->items[most_held], most_held ? " beside " : "", most_held ? archs->items[0] : "");
}

static cuseam_status compile_and_pack(invocation *run, product *made) {
    const text_list *archs = &run->request.archs;
    CUSEAM_TRY(choose_container(archs, made));
    const container_format *container = made->container;
    for (size_t i = 0; i < archs->count; i++) CUSEAM_TRY(compile_one(run, archs->items[i], false, made));
    if (container->pick_portable)
        CUSEAM_TRY(compile_one(run, container->pick_portable(archs->items, archs->count), true, made));
    container->pack(made->binaries, made->count, &made->packed);
    if (made->packed.failed) return FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for the output");
    made->whole.code = made->packed.data;
    made->whole.code_size = made->packed.size;
    return CUSEAM_OK;
}

static cuseam_status compile(invocation *run, product *made) {
    text_list *archs = &run->request.archs;
    size_t device_count = 0;
    if (archs->count == 0) CUSEAM_TRY(cuseam_instance_device_count(run->instance, &device_count));
    if (device_count == 1) {
        archs->items[archs->count++] = DEFAULT_ARCH;
        (void)fputs("cuseam: no GPU was found, so the target is " DEFAULT_ARCH "; --arch sets another\n",
                    stderr);
    }
    made->binaries = calloc(archs->count + 1, sizeof *made->binaries);
    if (!made->binaries) return FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for the binaries");
    if (archs->count > 1 || run->request.fatbin) return compile_and_pack(run, made);
    CUSEAM_TRY(compile_one(run, archs->items[0], false, made));
    made->whole = made->binaries[0];
    return CUSEAM_OK;
}

static char *output_path(const request *wanted, const product *made) {
    if (wanted->output_path) return seam_format("%s", wanted->output_path);
    const char *name = seam_path_name(wanted->operand), *dot = strrchr(name, '.');
    const size_t stem = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    return seam_format("%.*s.%s", (int)stem, name, format_name(made));
}

static bool is_same_file(const char *one, const char *other) {
    const seam_file_info a = seam_file_query(one), b = seam_file_query(other);
    return a.type == SEAM_FILE_REGULAR && b.type == a.type && a.volume == b.volume && a.index == b.index;
}

static cuseam_status check_is_no_input(const invocation *run, const product *made, const char *path,
                                       const char *option) {
    if (is_same_file(path, run->request.operand))
        return FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the output %s is the source itself; name another with %s",
                    path, option);
    for (size_t i = 0; i < made->files.count; i++)
        if (is_same_file(path, made->files.items[i]))
            return FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                        "the output %s is a header of the source; name another with %s", path, option);
    return CUSEAM_OK;
}

static cuseam_status write_file(const char *path, const void *bytes, size_t size) {
    const cuseam_status status = seam_file_write(path, bytes, size);
    return status == CUSEAM_OK ? status : FAIL(status, "cannot write %s", seam_message());
}

static cuseam_status save_depfile(const invocation *run, const product *made, const char *code_path) {
    const char *path = run->request.depfile_path;
    if (made->files.count == 0)
        return FAIL(CUSEAM_ERROR_UNSUPPORTED, "--depfile needs a plugin of release 1.1 or later");
    if (strcmp(path, code_path) == 0 || is_same_file(path, code_path))
        return FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "%s is both the output and the dependency file", path);
    CUSEAM_TRY(check_is_no_input(run, made, path, "--depfile"));
    seam_text rules = {0};
    cuseam_status status = depfile_format(code_path, &made->files, &rules);
    status = status == CUSEAM_OK ? write_file(path, rules.data, rules.size) : FROM_BASE(status);
    free(rules.data);
    return status;
}

/* The code comes last, so that a build tool never finds it new beside an old list of files. */
static cuseam_status save(invocation *run, const product *made, const char *path) {
    if (!path || made->archs.failed || made->log.failed)
        return FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for the output");
    if (strcmp(path, "-") == 0) {
        seam_text_append(&run->out.text, made->whole.code, made->whole.code_size);
        return CUSEAM_OK;
    }
    CUSEAM_TRY(check_is_no_input(run, made, path, "-o"));
    if (run->request.depfile_path) CUSEAM_TRY(save_depfile(run, made, path));
    return write_file(path, made->whole.code, made->whole.code_size);
}

/* `path` is empty unless the code was saved. */
static void report(invocation *run, const product *made, const char *path) {
    output *out = &run->out;
    const cuseam_binary_info *whole = &made->whole;
    const char *archs = seam_text_get(&made->archs), *log = seam_text_get(&made->log);
    const short_text version = format_sdk_version(whole->compiler_version);
    if (run->request.json) {
        json_text(out, "source", run->request.operand);
        json_text(out, "output", path);
        json_text(out, "arch", archs);
        json_text(out, "format", format_name(made));
        json_number(out, "size", whole->code_size);
        json_text(out, "cache", cache_words[whole->cache]);
        json_text(out, "compiler_path", whole->compiler_path);
        json_text(out, "compiler_version", version.text);
        json_text(out, "log", log);
        json_open(out, "files", '[');
        for (size_t i = 0; i < made->files.count; i++) json_text(out, NULL, made->files.items[i]);
        json_close(out, ']');
        return;
    }
    if (*log) (void)fprintf(stderr, "%s%s", log, seam_ends_with(log, "\n") ? "" : "\n");
    /* A device or a pipe may be standard output under another name, and a summary would spoil the code. */
    if (strcmp(path, "-") != 0 && seam_file_query(path).type == SEAM_FILE_REGULAR)
        PRINT(out, "%s: %s for %s, %" PRIu64 " bytes (compiler %s, cache %s)\n", path, format_name(made),
              archs, whole->code_size, version.text, cache_words[whole->cache]);
}

cuseam_status run_compile(invocation *run) {
    product made = {.whole.compiler_path = ""};
    char *path = NULL;
    cuseam_status status = compile(run, &made);
    if (status == CUSEAM_OK) {
        path = output_path(&run->request, &made);
        status = save(run, &made, path);
    }
    report(run, &made, status == CUSEAM_OK ? path : "");
    free(path);
    free(made.binaries);
    free(made.archs.data);
    free(made.log.data);
    free(made.packed.data);
    seam_names_free(&made.files);
    return status;
}
