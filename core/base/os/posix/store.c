#include "base/os/store.h"

#include "base/os/posix/write.h"
#include "base/os/process.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

cuseam_status seam_store_user_folder(char **path) {
    CUSEAM_TRY(seam_environment("XDG_CACHE_HOME", path));
    if (*path && **path == '/') return CUSEAM_OK;
    free(*path);
    *path = NULL;
    char *home;
    CUSEAM_TRY(seam_environment("HOME", &home));
    const bool has_home = home && *home == '/';
    if (has_home) *path = seam_format("%s/.cache", home);
    free(home);
    if (!has_home) return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "there is no home folder; set CUSEAM_CACHE_DIR");
    return *path ? CUSEAM_OK : SEAM_NO_MEMORY("a path");
}

/* What root wrote is trusted too: an image may come with its cache filled. */
static cuseam_status check_trusted(const char *path, const struct stat *status) {
    if (status->st_uid != geteuid() && status->st_uid != 0)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM,
                         "%s belongs to another user; set CUSEAM_CACHE_DIR to a folder of your own", path);
    if (status->st_mode & (S_IWGRP | S_IWOTH))
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM,
                         "others can write to %s, so it is not trusted; run `chmod go-w` on it", path);
    return CUSEAM_OK;
}

static cuseam_status create_folders(const char *folder) {
    char *path = seam_format("%s/", folder);
    if (!path) return SEAM_NO_MEMORY("a path");
    cuseam_status status = CUSEAM_OK;
    for (char *slash = strchr(path + 1, '/'); slash && status == CUSEAM_OK; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST) status = seam_system_failure(path);
        *slash = '/';
    }
    free(path);
    return status;
}

cuseam_status seam_store_prepare(const char *folder) {
    struct stat status;
    if (stat(folder, &status) != 0) {
        CUSEAM_TRY(create_folders(folder));
        if (stat(folder, &status) != 0) return seam_system_failure(folder);
    }
    if (!S_ISDIR(status.st_mode)) return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s is not a folder", folder);
    return check_trusted(folder, &status);
}

/* The open file is checked, since whoever can write to a parent could swap the folder after its check. */
static cuseam_status read_trusted(int file, const char *path, uint64_t limit, char **bytes, size_t *size) {
    struct stat status;
    if (fstat(file, &status) != 0) return seam_system_failure(path);
    CUSEAM_TRY(check_trusted(path, &status));
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > limit)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s is not a file of a usable size", path);
    *bytes = malloc((size_t)status.st_size + 1);
    if (!*bytes) return SEAM_NO_MEMORY(path);
    while (*size < (size_t)status.st_size) {
        const ssize_t got = read(file, *bytes + *size, (size_t)status.st_size - *size);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return seam_system_failure(path);
        if (got > 0) *size += (size_t)got;
    }
    (void)futimens(file, NULL);
    return CUSEAM_OK;
}

cuseam_status seam_store_read(const char *path, uint64_t limit, char **bytes, size_t *size) {
    *bytes = NULL;
    *size = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return seam_system_failure(path);
    const cuseam_status status = read_trusted(file, path, limit, bytes, size);
    close(file);
    if (status != CUSEAM_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

/* There is no fsync: after a power cut the reader's checksum finds a torn file. */
cuseam_status seam_store_publish(const char *path, const char *partial, const void *bytes, size_t size) {
    return seam_write_and_rename(path, partial, S_IRUSR | S_IWUSR, bytes, size);
}

cuseam_status seam_store_remove(const char *path) {
    return unlink(path) == 0 || errno == ENOENT ? CUSEAM_OK : seam_system_failure(path);
}
