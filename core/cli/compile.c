/* cuseam compile */
#include "command.h"

#include "base/os/file.h"
#include "base/os/program.h"

#include <inttypes.h>

static const char *const cache_words[] = {
    [CUSEAM_CACHE_OFF] = "off", [CUSEAM_CACHE_MISS] = "miss", [CUSEAM_CACHE_HIT] = "hit"};

/* Also the default output's extension. Empty where nothing was compiled. */
static const char *format_name(const cuseam_binary_info *binary) {
    if (binary->format == CUSEAM_CODE_PTX) return "ptx";
    if (binary->format != CUSEAM_CODE_MACHINE) return "";
    if (seam_starts_with(binary->arch, "sm_")) return "cubin";
    return seam_starts_with(binary->arch, "gfx") ? "hsaco" : "bin";
}

/* A named architecture gets exactly what was asked. A GPU gets PTX if it is newer than the compiler. */
static cuseam_status choose_target(invocation *run, cuseam_target *target) {
    size_t device_count = 0;
    target->arch = run->request.arch;
    if (!target->arch) {
        CUSEAM_TRY(cuseam_instance_device_count(run->instance, &device_count));
        if (device_count == 1) {
            target->arch = DEFAULT_ARCH;
            (void)fputs("cuseam: no GPU was found, so the target is " DEFAULT_ARCH "; --arch sets another\n",
                        stderr);
        }
    }
    const bool machine_code = target->arch && !seam_starts_with(target->arch, "compute_");
    target->format = machine_code ? CUSEAM_CODE_MACHINE : CUSEAM_CODE_BEST;
    if (run->request.ptx) target->format = CUSEAM_CODE_PTX;
    return CUSEAM_OK;
}

/* The instance owns the binary that `info` points into. */
static cuseam_status compile(invocation *run, cuseam_binary_info *info) {
    const request *wanted = &run->request;
    const cuseam_source source = {.struct_size = sizeof source,
                                  .path = wanted->operand,
                                  .include_dirs = wanted->include_dirs.items,
                                  .include_dir_count = wanted->include_dirs.count,
                                  .defines = wanted->defines.items,
                                  .define_count = wanted->defines.count};
    cuseam_target target = {.struct_size = sizeof target};
    cuseam_binary *binary;
    CUSEAM_TRY(choose_target(run, &target));
    if (target.arch) info->arch = target.arch;
    const cuseam_status status = cuseam_compile(run->instance, &source, &target, &binary);
    if (status == CUSEAM_OK) return cuseam_binary_get_info(run->instance, binary, info);
    if (status != CUSEAM_ERROR_COMPILE || !run->errors.size) return status;

    /* The message has only the start of the log, which is shown whole. */
    cuseam_cache_info cache = {.struct_size = sizeof cache};
    if (run->request.json && cuseam_cache_get_info(run->instance, &cache) == CUSEAM_OK && cache.enabled)
        info->cache = CUSEAM_CACHE_MISS;
    info->log = run->errors.data;
    return FAIL(status, "%s does not compile", source.path);
}

static char *output_path(const request *wanted, const cuseam_binary_info *binary) {
    if (wanted->output_path) return seam_format("%s", wanted->output_path);
    const char *name = seam_path_name(wanted->operand), *dot = strrchr(name, '.');
    const size_t stem = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    return seam_format("%.*s.%s", (int)stem, name, format_name(binary));
}

static cuseam_status save(invocation *run, const cuseam_binary_info *binary, const char *path) {
    if (!path) return FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for the output's name");
    if (strcmp(path, "-") == 0) {
        seam_text_append(&run->out.text, binary->code, binary->code_size);
        return CUSEAM_OK;
    }
    const seam_file_info from = seam_file_query(run->request.operand), to = seam_file_query(path);
    if (to.type == SEAM_FILE_REGULAR && to.volume == from.volume && to.index == from.index)
        return FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the output %s is the source itself; name another with -o",
                    path);
    const cuseam_status status = seam_file_write(path, binary->code, binary->code_size);
    return status == CUSEAM_OK ? status : FAIL(status, "cannot write %s", seam_message());
}

/* `path` is empty unless the code was saved. */
static void report(invocation *run, const cuseam_binary_info *binary, const char *path) {
    output *out = &run->out;
    const short_text version = format_sdk_version(binary->compiler_version);
    if (run->request.json) {
        json_text(out, "source", run->request.operand);
        json_text(out, "output", path);
        json_text(out, "arch", binary->arch);
        json_text(out, "format", format_name(binary));
        json_number(out, "size", binary->code_size);
        json_text(out, "cache", cache_words[binary->cache]);
        json_text(out, "compiler_path", binary->compiler_path);
        json_text(out, "compiler_version", version.text);
        json_text(out, "log", binary->log);
        return;
    }
    if (*binary->log)
        (void)fprintf(stderr, "%s%s", binary->log, seam_ends_with(binary->log, "\n") ? "" : "\n");
    /* A device or a pipe may be standard output under another name, and a summary would spoil the code. */
    if (strcmp(path, "-") != 0 && seam_file_query(path).type == SEAM_FILE_REGULAR)
        PRINT(out, "%s: %s for %s, %" PRIu64 " bytes (compiler %s, cache %s)\n", path, format_name(binary),
              binary->arch, binary->code_size, version.text, cache_words[binary->cache]);
}

cuseam_status run_compile(invocation *run) {
    cuseam_binary_info binary = {.struct_size = sizeof binary, .log = "", .arch = "", .compiler_path = ""};
    char *path = NULL;
    cuseam_status status = compile(run, &binary);
    if (status == CUSEAM_OK) {
        path = output_path(&run->request, &binary);
        status = save(run, &binary, path);
    }
    report(run, &binary, status == CUSEAM_OK ? path : "");
    free(path);
    return status;
}
