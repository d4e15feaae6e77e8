/* NVIDIA's nvJitLink library. */
#include "base/list.h"
#include "base/os/process.h"
#include "compile/link/linker.h"

#define VARIABLE "CUSEAM_NVJITLINK"

typedef struct jitlink_state jitlink_state;

/* X(field, name after "nvJitLink", parameters). Each gives 0 on success. Packages of SDK headers lack
   nvJitLink.h. */
#define JITLINK_FUNCTIONS(X)                                                                                 \
    X(create, "Create", (jitlink_state **, uint32_t count, const char *const *options))                      \
    X(destroy, "Destroy", (jitlink_state **))                                                                \
    X(add, "AddData", (jitlink_state *, int kind, const void *bytes, size_t size, const char *name))         \
    X(complete, "Complete", (jitlink_state *))                                                               \
    X(code_size, "GetLinkedCubinSize", (jitlink_state *, size_t *))                                          \
    X(code, "GetLinkedCubin", (jitlink_state *, char *))                                                     \
    X(log_size, "GetErrorLogSize", (jitlink_state *, size_t *))                                              \
    X(log, "GetErrorLog", (jitlink_state *, char *))

typedef struct jitlink {
    const char *path;
    uint32_t compiler_version, version;
    link_job *job;
    jitlink_state *state;
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define X(field, name, parameters) int(*field) parameters;
    JITLINK_FUNCTIONS(X)
#undef X
} jitlink;

cuseam_status jitlink_find(const compiler *beside, char **path) {
    /* pip's wheels for CUDA 12 each have a folder of their own. */
    static const char *const folders[] = {".", SEAM_WINDOWS ? "../../nvjitlink/bin" : "../../nvjitlink/lib"};
    CUSEAM_TRY(seam_environment(VARIABLE, path));
    for (size_t i = 0; !*path && beside && i < SEAM_LENGTH(folders); i++) {
        const int length = (int)(seam_path_name(beside->path) - beside->path);
        const unsigned major = beside->version / 1000;
        char *file = seam_format(SEAM_WINDOWS ? "%.*s%s/nvJitLink_%u0_0.dll" : "%.*s%s/libnvJitLink.so.%u",
                                 length, beside->path, folders[i], major);
        if (!file) return SEAM_NO_MEMORY("a path");
        const bool exists = seam_file_query(file).type == SEAM_FILE_REGULAR;
        const cuseam_status status = exists ? seam_path_resolve(file, path) : CUSEAM_OK;
        free(file);
        CUSEAM_TRY(status);
    }
    return CUSEAM_OK;
}

/* Before 12.3 each name has a release in it. Later ones keep those names too. */
static cuseam_native_function find_function(seam_library *library, const char *name, unsigned minor) {
    char spelled[64];
    (void)snprintf(spelled, sizeof spelled, "__nvJitLink%s_12_%u", name, minor);
    const cuseam_native_function old = seam_library_function(library, spelled);
    (void)snprintf(spelled, sizeof spelled, "nvJitLink%s", name);
    return old ? old : seam_library_function(library, spelled);
}

static uint32_t version_of(seam_library *library) {
    typedef int (*version_function)(unsigned *major, unsigned *minor);
    const version_function tell = (version_function)seam_library_function(library, "nvJitLinkVersion");
    unsigned major = 12, minor = 0;
    if (tell && tell(&major, &minor) == 0) return major * 1000 + minor * 10;
    while (minor < 2 && find_function(library, "Create", minor + 1)) minor++;
    return major * 1000 + minor * 10;
}

static cuseam_status bind_functions(jitlink *self, seam_library *library) {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define X(field, name, parameters) {name, offsetof(jitlink, field)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {JITLINK_FUNCTIONS(X)};
#undef X
    for (size_t i = 0; i < SEAM_LENGTH(functions); i++) {
        const cuseam_native_function function = find_function(library, functions[i].name, 0);
        if (!function)
            return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER, "%s has no function nvJitLink%s", self->path,
                             functions[i].name);
        memcpy((char *)self + functions[i].offset, &function, sizeof function);
    }
    const uint32_t version = self->version = version_of(library), needed = self->compiler_version;
    if (!needed || (version >= needed && version / 1000 == needed / 1000)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER,
                     "%s is version %u.%u, and cannot read the code of " RTC_TITLE " %u.%u", self->path,
                     VERSION_PARTS(version), VERSION_PARTS(needed));
}

static cuseam_status read_output(const jitlink *self, int (*get_size)(jitlink_state *, size_t *),
                                 int (*get)(jitlink_state *, char *), seam_text *output) {
    size_t size = 0;
    if (get_size(self->state, &size) != 0 || size == 0) return CUSEAM_OK;
    char *bytes = calloc(size + 1, 1);
    if (!bytes) return SEAM_NO_MEMORY("the linker's output");
    if (get(self->state, bytes) == 0) seam_text_append(output, bytes, size);
    free(bytes);
    return CUSEAM_OK;
}

static int create(jitlink *self, bool optimises) {
    const link_job *job = self->job;
    char arch[96];
    (void)snprintf(arch, sizeof arch, "-arch=%s", job->arch);
    const char *options[5] = {arch};
    uint32_t count = 1;
    if (optimises) options[count++] = "-lto";
    if (job->wants_line_info) options[count++] = "-lineinfo";
    if (job->wants_debug_info) options[count++] = "-g";
    /* For a cache of its own it would start the driver. */
    if (self->version >= 12080) options[count++] = "-no-cache";
    return self->create(&self->state, count, options);
}

static cuseam_status link_once(jitlink *self, bool optimises) {
    link_job *job = self->job;
    const char *step = "the target";
    int result = create(self, optimises);
    for (const link_input *input = job->inputs; result == 0 && input < job->inputs + job->count; input++) {
        step = input->name;
        result = self->add(self->state, (int)input->kind, input->bytes, input->size, input->name);
    }
    if (result == 0) {
        step = "the inputs together";
        result = self->complete(self->state);
    }
    cuseam_status status = self->state ? read_output(self, self->log_size, self->log, &job->log) : CUSEAM_OK;
    job->log.size = strlen(seam_text_get(&job->log));
    if (status == CUSEAM_OK && result == 0)
        status = read_output(self, self->code_size, self->code, &job->code);
    if (self->state) (void)self->destroy(&self->state);
    self->state = NULL;
    if (status != CUSEAM_OK || job->code.failed) return status;
    /* Some releases report an unresolved symbol only in the log. */
    if (job->code.size && !strstr(seam_text_get(&job->log), "error")) return CUSEAM_OK;
    seam_text_printf(&job->log, "nvJitLink %u.%u refuses %s (%d)\n", VERSION_PARTS(self->version), step,
                     result);
    return LINK_REFUSED;
}

/* nvJitLink refuses LTO-IR without -lto, and -lto without LTO-IR. Only it can tell whether a container has
 * some.
 */
static cuseam_status link_inputs(void *argument) {
    jitlink *self = argument;
    link_job *job = self->job;
    bool may_have_ir = false;
    for (size_t i = 0; i < job->count; i++)
        may_have_ir |= job->inputs[i].kind != INPUT_CUBIN && job->inputs[i].kind != INPUT_PTX;
    const cuseam_status status = link_once(self, may_have_ir);
    if (status != LINK_REFUSED || !strstr(seam_text_get(&job->log), "NO_MODULE_IN_PROGRAM")) return status;
    free(job->log.data);
    job->log = (seam_text){0};
    job->code.size = 0;
    return link_once(self, false);
}

/* The library stays loaded, as a compiler does. */
static cuseam_status load_and_link(void *argument) {
    jitlink *self = argument;
    seam_library *library;
    cuseam_status status = seam_library_open(self->path, &library);
    if (status != CUSEAM_OK) return status == CUSEAM_ERROR_NOT_FOUND ? CUSEAM_ERROR_NO_COMPILER : status;
    CUSEAM_TRY(bind_functions(self, library));
    return seam_run_keeping_signal_flags(link_inputs, self);
}

cuseam_status jitlink_run(const char *path, uint32_t compiler_version, link_job *job) {
    jitlink self = {.path = path, .compiler_version = compiler_version, .job = job};
    return compiler_run_task(load_and_link, &self);
}
