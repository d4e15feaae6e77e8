#include "compile/find/compiler.h"

#include "base/fork_guard.h"
#include "base/list.h"

uint32_t compiler_version_of(const char *name, const char *stem) {
    return seam_starts_with(name, stem) ? rtc_version_in_name(name + strlen(stem)) : 0;
}

digest compiler_identify(const compiler *self) {
    const char *const files[] = {self->path, self->builtins_path};
    digest identity = {{0}};
    for (size_t i = 0; i < SEAM_LENGTH(files) && files[i]; i++) {
        /* Not the inode or the change time: those differ between containers of one image. */
        const seam_file_info info = seam_file_query(files[i]);
        const uint64_t fields[] = {info.size, info.modified_ns};
        digest_add_text(&identity, files[i]);
        digest_add(&identity, fields, sizeof fields);
    }
    return identity;
}

/* The library's name may hold only the major version; that of its builtins has the minor one too. */
static cuseam_status find_builtins(compiler *self, const char *folder, const seam_names *siblings) {
    const uint32_t named = compiler_version_of(seam_path_name(self->path), RTC_LIBRARY_STEM);
    const char *best = NULL;
    for (size_t i = 0; i < siblings->count; i++) {
        const uint32_t version = compiler_version_of(siblings->items[i], RTC_BUILTINS_STEM);
        const bool suits = named % 1000 ? version == named : !named || version / 1000 == named / 1000;
        if (!suits || version <= self->version) continue;
        best = siblings->items[i];
        self->version = version;
    }
    if (!named) self->version = 0;
    if (best && !(self->builtins_path = seam_format("%s/%s", folder, best))) return SEAM_NO_MEMORY("a path");
    return CUSEAM_OK;
}

static const char *const header_folders[] = {RTC_HEADER_FOLDERS};

/* `taken` tells which of the header_folders are among the compiler's already. */
static cuseam_status find_marker(compiler *self, const char *folder, const char *marker, bool *taken) {
    for (size_t i = 0; i < SEAM_LENGTH(header_folders); i++) {
        char *path = seam_format("%s/%s/%s", folder, header_folders[i], marker), *resolved = NULL;
        if (!path) return SEAM_NO_MEMORY("a path");
        cuseam_status status =
            seam_file_query(path).type == SEAM_FILE_REGULAR ? CUSEAM_OK : CUSEAM_ERROR_NOT_FOUND;
        path[strlen(path) - strlen(marker) - 1] = '\0';
        if (status == CUSEAM_OK && !taken[i]) status = seam_path_resolve(path, &resolved);
        if (resolved) status = seam_names_keep(&self->include_dirs, resolved, NULL);
        if (status == CUSEAM_OK) taken[i] = true;
        free(resolved);
        free(path);
        if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    }
    if (!self->missing_header) self->missing_header = marker;
    return CUSEAM_OK;
}

static cuseam_status describe(compiler *self, const char *folder, const seam_names *siblings) {
    static const char *const markers[] = {RTC_HEADER_MARKERS};
    bool taken[SEAM_LENGTH(header_folders)] = {false};
    CUSEAM_TRY(find_builtins(self, folder, siblings));
    for (size_t i = 0; i < SEAM_LENGTH(markers); i++)
        CUSEAM_TRY(find_marker(self, folder, markers[i], taken));
    self->identity = compiler_identify(self);
    if (!self->version) CUSEAM_TRY(compiler_load(self));
    self->uses_bundled_headers = self->missing_header && rtc_bundles_headers(self->version);
    if (self->uses_bundled_headers) self->missing_header = NULL;
    return CUSEAM_OK;
}

cuseam_status compiler_create(const char *path, const seam_names *siblings, compiler **made) {
    compiler *self = calloc(1, sizeof *self);
    if (!self) return SEAM_NO_MEMORY("a compiler");
    self->path = seam_format("%s", path);
    char *folder = seam_path_folder(path);
    const cuseam_status status =
        self->path && folder ? describe(self, folder, siblings) : SEAM_NO_MEMORY("a compiler");
    free(folder);
    if (status == CUSEAM_OK)
        *made = self;
    else
        compiler_destroy(self);
    return status;
}

void compiler_destroy(compiler *self) {
    seam_names_free(&self->include_dirs);
    seam_names_free(&self->targets);
    free(self->defect);
    free(self->builtins_path);
    free(self->path);
    free(self);
}

static cuseam_status bind_functions(compiler *self, seam_library *library) {
    static const struct {
        const char *name;
        size_t offset;
        bool required;
    } functions[] = {
#define X(field, name, required, result, parameters)                                                         \
    {RTC_PREFIX name, offsetof(rtc_functions, field), required},
        RTC_FUNCTIONS(X)
#undef X
    };
    for (size_t i = 0; i < SEAM_LENGTH(functions); i++) {
        const cuseam_native_function function = seam_library_function(library, functions[i].name);
        if (!function && functions[i].required)
            return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "it has no function %s", functions[i].name);
        memcpy((char *)&self->rtc + functions[i].offset, &function, sizeof function);
    }
    int major = 0, minor = 0;
    if (self->rtc.version(&major, &minor) != RTC_SUCCESS || major <= 0)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                         "it does not tell its version, as a link-time stub would not");
    const uint32_t version = (uint32_t)major * 1000 + (uint32_t)minor * 10;
    if (self->version == 0) self->version = version;
    if (self->version == version || !RTC_VERSION_MATCHES_FILE_NAME) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                     "it is version %u.%u, but its builtins are %u.%u; install it again",
                     VERSION_PARTS(version), VERSION_PARTS(self->version));
}

static void list_archs(compiler *self) {
    const rtc_functions *rtc = &self->rtc;
    int count = 0;
    if (rtc->arch_count && rtc->archs && rtc->arch_count(&count) == RTC_SUCCESS && count > 0 &&
        (size_t)count <= SEAM_LENGTH(self->known_archs) && rtc->archs(self->known_archs) == RTC_SUCCESS)
        self->known_arch_count = (size_t)count;
}

/* NVRTC holds the program's signal handlers during the first compile of a process, so that is one which ends
   at once, on a bad option. By then it has looked for its builtins. */
static cuseam_status compile_nothing(void *argument) {
    const compiler *self = argument;
    const char *const *options = rtc_first_compile_options(self->version);
    int count = 0;
    while (options[count]) count++;
    if (count == 0) return CUSEAM_OK;
    rtc_program *program;
    int result = self->rtc.create(&program, "", "nothing.cu", 0, NULL, NULL);
    if (result == RTC_SUCCESS) {
        result = self->rtc.compile(program, count, options);
        self->rtc.destroy(&program);
    }
    if (result == RTC_OUT_OF_MEMORY) return SEAM_NO_MEMORY(RTC_TITLE);
    if (result != RTC_BUILTINS_FAILED) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                     "its builtins (" RTC_BUILTINS_STEM "*) are missing; install it again");
}

/* The compiler asks the loader for its builtins by bare name, and a pip wheel's are not on the loader's path.
   Once they are loaded, the name finds them. */
static cuseam_status open_libraries(void *argument) {
    compiler *self = argument;
    seam_library *builtins = NULL, *library = NULL;
    if (self->builtins_path) CUSEAM_TRY(seam_library_open(self->builtins_path, &builtins));
    cuseam_status status = seam_library_open(self->path, &library);
    if (status == CUSEAM_OK) status = bind_functions(self, library);
    if (status == CUSEAM_OK) status = seam_run_keeping_signal_flags(compile_nothing, self);
#ifdef RTC_LISTS_TARGETS
    if (status == CUSEAM_OK) status = rtc_list_targets(self->path, self->version, &self->targets);
#endif
    if (status == CUSEAM_OK) {
        list_archs(self);
        self->library = library;
        return CUSEAM_OK;
    }
    if (library) seam_library_close(library);
    if (builtins) seam_library_close(builtins);
    return status;
}

typedef struct compiler_task {
    seam_task run;
    void *argument;
} compiler_task;

static cuseam_status run_keeping_settings(void *argument) {
    const compiler_task *task = argument;
    return seam_run_keeping_settings(task->run, task->argument);
}

cuseam_status compiler_run_task(seam_task task, void *argument) {
    static seam_fork_guard inside_a_compiler;
    CUSEAM_TRY(seam_fork_guard_enter(&inside_a_compiler,
                                     "the process forked while another thread was in " RTC_TITLE
                                     ", so it cannot compile; fork between compiles, or exec in the child"));
    compiler_task call = {task, argument};
    return seam_fork_guard_leave(&inside_a_compiler, seam_run_on_large_stack(run_keeping_settings, &call));
}

cuseam_status compiler_load(compiler *self) {
    if (self->library || self->defect) return CUSEAM_OK;
    const cuseam_status status = compiler_run_task(open_libraries, self);
    if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    self->defect = seam_format("%s", seam_message());
    return self->defect ? CUSEAM_OK : SEAM_NO_MEMORY("a message");
}

bool compiler_plan(const compiler *self, const compile_goal *goal, compile_plan *plan, seam_text *why) {
    if ((!self->targets.count || seam_names_find(&self->targets, goal->arch)) &&
        rtc_plan(goal, self->known_archs, self->known_arch_count, plan) &&
        rtc_driver_takes(self->version, goal->driver_version, plan->format))
        return true;
    seam_text_printf(why, RTC_TITLE " %u.%u cannot compile for %s; it knows", VERSION_PARTS(self->version),
                     goal->arch);
    for (size_t i = 0; i < self->known_arch_count; i++) seam_text_printf(why, " %d", self->known_archs[i]);
    /* Of the spellings with features, only those of the wanted processor are of interest. */
    for (size_t i = 0; i < self->targets.count; i++) {
        const char *target = self->targets.items[i];
        if (!strchr(target, ':') || strncmp(target, goal->arch, strcspn(target, ":") + 1) == 0)
            seam_text_printf(why, " %s", target);
    }
    return false;
}
