#include "compile/find/compiler.h"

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

static cuseam_status find_marker(compiler *self, const char *folder, const char *marker) {
    static const char *const candidates[] = {RTC_HEADER_FOLDERS};
    for (size_t i = 0; i < SEAM_LENGTH(candidates); i++) {
        char *path = seam_format("%s/%s/%s", folder, candidates[i], marker), *resolved = NULL;
        if (!path) return SEAM_NO_MEMORY("a path");
        const bool found = seam_file_query(path).type == SEAM_FILE_REGULAR;
        path[strlen(path) - strlen(marker)] = '\0';
        cuseam_status status = found ? seam_path_resolve(path, &resolved) : CUSEAM_ERROR_NOT_FOUND;
        if (status == CUSEAM_OK) status = seam_names_keep(&self->include_dirs, resolved, NULL);
        free(resolved);
        free(path);
        if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    }
    if (!self->missing_header) self->missing_header = marker;
    return CUSEAM_OK;
}

static cuseam_status describe(compiler *self, const char *folder, const seam_names *siblings) {
    static const char *const markers[] = {RTC_HEADER_MARKERS};
    CUSEAM_TRY(find_builtins(self, folder, siblings));
    for (size_t i = 0; i < SEAM_LENGTH(markers); i++) CUSEAM_TRY(find_marker(self, folder, markers[i]));
    self->identity = compiler_identify(self);
    return self->version ? CUSEAM_OK : compiler_load(self);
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

/* The compiler asks the loader for its builtins by bare name, and a pip wheel's are not on the loader's path.
   Once they are loaded, the name finds them. */
static cuseam_status open_libraries(compiler *self) {
    seam_library *builtins = NULL, *library = NULL;
    if (self->builtins_path) CUSEAM_TRY(seam_library_open(self->builtins_path, &builtins));
    cuseam_status status = seam_library_open(self->path, &library);
    if (status == CUSEAM_OK) status = bind_functions(self, library);
    if (status == CUSEAM_OK) {
        self->library = library;
        return CUSEAM_OK;
    }
    if (library) seam_library_close(library);
    if (builtins) seam_library_close(builtins);
    return status;
}

cuseam_status compiler_load(compiler *self) {
    if (self->library || self->defect) return CUSEAM_OK;
    const cuseam_status status = open_libraries(self);
    if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    self->defect = seam_format("%s", seam_message());
    return self->defect ? CUSEAM_OK : SEAM_NO_MEMORY("a message");
}
