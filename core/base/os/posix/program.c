#include "base/os/program.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

cuseam_status seam_program_start(char ***arguments) {
    (void)arguments;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return seam_system_failure("ignoring a signal");
    return CUSEAM_OK;
}

/* Some file systems report a full disk only at the close. */
static cuseam_status write_and_close(int file, const char *path, const char *bytes, size_t size) {
    cuseam_status status = CUSEAM_OK;
    while (size && status == CUSEAM_OK) {
        const ssize_t written = write(file, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            status = seam_system_failure(path);
        }
    }
    if (close(file) != 0 && status == CUSEAM_OK) status = seam_system_failure(path);
    return status;
}

static cuseam_status replace(const char *path, const void *bytes, size_t size) {
    /* Beside the file, since a rename stays on one file system; not after its name, which may be long. */
    char *draft = seam_format("%.*s.cuseam-%" PRIu64 "-%" PRIu64, (int)(seam_path_name(path) - path), path,
                              seam_process_id(), seam_now_ns());
    if (!draft) return SEAM_NO_MEMORY(path);
    const int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    cuseam_status status = file < 0 ? seam_system_failure(path) : write_and_close(file, path, bytes, size);
    if (status == CUSEAM_OK && rename(draft, path) != 0) status = seam_system_failure(path);
    if (status != CUSEAM_OK && file >= 0) unlink(draft);
    free(draft);
    return status;
}

cuseam_status seam_file_write(const char *path, const void *bytes, size_t size) {
    const seam_file_type type = seam_file_query(path).type;
    if (type == SEAM_FILE_NONE) return replace(path, bytes, size);
    if (type != SEAM_FILE_REGULAR) {
        const int file = open(path, O_WRONLY | O_CLOEXEC);
        return file < 0 ? seam_system_failure(path) : write_and_close(file, path, bytes, size);
    }
    char *target;
    CUSEAM_TRY(seam_path_resolve(path, &target));
    const cuseam_status status = replace(target, bytes, size);
    free(target);
    return status;
}
