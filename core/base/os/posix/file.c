#include "base/os/file.h"

#include "base/os/process.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t to_ns(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

seam_file_info seam_file_query(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (seam_file_info){.type = SEAM_FILE_NONE};
    seam_file_info info = {.type = SEAM_FILE_OTHER,
                           .size = (uint64_t)status.st_size,
                           .modified_ns = to_ns(status.st_mtim),
                           .changed_ns = to_ns(status.st_ctim),
                           .volume = status.st_dev,
                           .index = status.st_ino};
    if (S_ISREG(status.st_mode)) info.type = SEAM_FILE_REGULAR;
    if (S_ISDIR(status.st_mode)) info.type = SEAM_FILE_FOLDER;
    return info;
}

static cuseam_status too_large(const char *path, uint64_t limit) {
    return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s is larger than the limit of %" PRIu64 " bytes", path, limit);
}

/* Reads to the end whatever the size said, since a pipe has none and a file may grow. */
static cuseam_status read_all(int file, const char *path, uint64_t limit, seam_text *text) {
    struct stat status;
    if (fstat(file, &status) != 0) return seam_system_failure(path);
    if ((uint64_t)status.st_size > limit) return too_large(path, limit);
    for (;;) {
        char chunk[16384];
        const ssize_t got = read(file, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return seam_system_failure(path);
        seam_text_append(text, chunk, (size_t)got);
        if (text->failed) return SEAM_NO_MEMORY(path);
        if (text->size > limit) return too_large(path, limit);
        if (got == 0) return CUSEAM_OK;
    }
}

cuseam_status seam_file_read(const char *path, uint64_t limit, char **bytes, size_t *size) {
    *bytes = NULL;
    *size = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return seam_system_failure(path);
    seam_text text = {0};
    const cuseam_status status = read_all(file, path, limit, &text);
    close(file);
    if (status != CUSEAM_OK) {
        free(text.data);
        return status;
    }
    *bytes = text.data;
    *size = text.size;
    return CUSEAM_OK;
}

static int is_named(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

cuseam_status seam_folder_list(const char *path, seam_names *names) {
    struct dirent **entries = NULL;
    *names = (seam_names){0};
    const int count = scandir(path, &entries, is_named, by_bytes);
    if (count < 0) {
        const bool is_passing_shortage = seam_is_shortage(errno);
        const cuseam_status status = seam_system_failure(path);
        return is_passing_shortage ? status : CUSEAM_ERROR_NOT_FOUND;
    }
    names->items = calloc((size_t)count + 1, sizeof *names->items);
    for (int i = 0; i < count; i++) {
        char *name = names->items ? seam_format("%s", entries[i]->d_name) : NULL;
        if (name) names->items[names->count++] = name;
        free(entries[i]);
    }
    free(entries);
    if (names->items && names->count == (size_t)count) return CUSEAM_OK;
    seam_names_free(names);
    return SEAM_NO_MEMORY(path);
}

void seam_names_free(seam_names *names) {
    for (size_t i = 0; names->items && i < names->count; i++) free(names->items[i]);
    free(names->items);
    *names = (seam_names){0};
}

bool seam_path_is_absolute(const char *path) {
    return path[0] == '/';
}

const char *seam_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

cuseam_status seam_path_resolve(const char *path, char **resolved) {
    char buffer[PATH_MAX];
    *resolved = NULL;
    if (!realpath(path, buffer)) return seam_system_failure(path);
    *resolved = seam_format("%s", buffer);
    return *resolved ? CUSEAM_OK : SEAM_NO_MEMORY("a path");
}
