#include "base/os/posix/write.h"

#include "base/message.h"
#include "base/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static cuseam_status write_all(int file, const char *path, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(file, bytes + done, size - done);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return seam_system_failure(path);
        done += (size_t)written;
    }
    return CUSEAM_OK;
}

/* Some file systems report a full disk only at the close. */
cuseam_status seam_write_and_close(int file, const char *path, const void *bytes, size_t size) {
    const cuseam_status status = write_all(file, path, bytes, size);
    return close(file) != 0 && status == CUSEAM_OK ? seam_system_failure(path) : status;
}

cuseam_status seam_write_and_rename(const char *path, const char *partial, mode_t mode, const void *bytes,
                                    size_t size) {
    /* A write past this limit would not fail but kill the process, by SIGXFSZ. */
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && size > largest.rlim_cur)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s would be larger than `ulimit -f` allows", path);
    const int file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) return seam_system_failure(path);
    cuseam_status status = seam_write_and_close(file, path, bytes, size);
    if (status == CUSEAM_OK && rename(partial, path) != 0) status = seam_system_failure(path);
    if (status != CUSEAM_OK) unlink(partial);
    return status;
}
