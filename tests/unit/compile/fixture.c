#include "fixture.h"

#include <ftw.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

cuseam_instance_options options;
cuseam_target target;
cuseam_binary_info compiled;
seam_text logged;

static char *folder;
static char *kept[512];
static size_t kept_count;

static void keep_log(cuseam_log_level level, const char *message, void *user) {
    (void)user;
    seam_text_printf(&logged, "%u:%s\n", level, message);
}

const char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cr_assert(kept_count < SEAM_LENGTH(kept) && vasprintf(&kept[kept_count], format, arguments) >= 0);
    va_end(arguments);
    return kept[kept_count++];
}

const char *absolute(const char *relative) {
    return text_of("%s/%s", folder, relative);
}

void restart(void) {
    OK(cuseam_instance_destroy(instance));
    OK(cuseam_instance_create(&options, &instance));
}

void enter_folder(void) {
    char pattern[] = "/tmp/cuseam-compile-XXXXXX";
    cr_assert(mkdtemp(pattern) && chdir(pattern) == 0);
    OK(seam_path_resolve(".", &folder));
    umask(022);
    options = (cuseam_instance_options){
        .struct_size = sizeof options, .log = keep_log, .cache_dir = absolute("cache")};
    target = (cuseam_target){.struct_size = sizeof target, .format = CUSEAM_CODE_PTX, .arch = "sm_80"};
    seam_text_append(&logged, "", 0);
    restart();
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

void leave_folder(void) {
    cuseam_instance_destroy(instance);
    instance = NULL;
    if (folder) nftw(folder, remove_file, 16, FTW_DEPTH | FTW_PHYS);
    free(folder);
    folder = NULL;
}

/* An architecture that no compiler has makes the search list what it found. */
void enter_with_compiler(void) {
    enter_folder();
    target.arch = "sm_10";
    FAILS(CUSEAM_ERROR_NO_COMPILER, "", compile(SOURCE(.text = SIMPLE)));
    target.arch = "sm_80";
    if (strstr(cuseam_last_error(), "older than sm_")) return;
    leave_folder();
    cr_skip_test("no NVRTC is installed");
}

cuseam_status compile(const cuseam_source *source) {
    cuseam_binary *binary;
    compiled = (cuseam_binary_info){.struct_size = sizeof compiled};
    CUSEAM_TRY(cuseam_compile(instance, source, &target, &binary));
    return cuseam_binary_get_info(instance, binary, &compiled);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *parent = seam_format("%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
        free(parent);
    }
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s", path);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

bool is_loaded(const char *part) {
    char *maps;
    size_t size;
    OK(seam_file_read("/proc/self/maps", UINT32_MAX, &maps, &size));
    const bool found = strstr(maps, part) != NULL;
    free(maps);
    return found;
}

cuseam_cache_info cache_info(void) {
    cuseam_cache_info info = {.struct_size = sizeof info};
    OK(cuseam_cache_get_info(instance, &info));
    return info;
}
