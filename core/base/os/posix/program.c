#include "base/os/program.h"

#include "base/os/file.h"
#include "base/os/posix/write.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

cuseam_status seam_program_start(char ***arguments) {
    (void)arguments;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return seam_system_failure("ignoring a signal");
    return CUSEAM_OK;
}

static cuseam_status replace(const char *path, const void *bytes, size_t size) {
    /* Beside the file, since a rename stays on one file system; not after its name, which may be long. */
    char *draft = seam_format("%.*s.cuseam-%" PRIu64 "-%" PRIu64, (int)(seam_path_name(path) - path), path,
                              seam_process_id(), seam_now_ns());
    if (!draft) return SEAM_NO_MEMORY(path);
    const cuseam_status status = seam_write_and_rename(path, draft, 0666, bytes, size);
    free(draft);
    return status;
}

cuseam_status seam_file_write(const char *path, const void *bytes, size_t size) {
    const seam_file_type type = seam_file_query(path).type;
    if (type == SEAM_FILE_NONE) return replace(path, bytes, size);
    if (type != SEAM_FILE_REGULAR) {
        const int file = open(path, O_WRONLY | O_CLOEXEC);
        return file < 0 ? seam_system_failure(path) : seam_write_and_close(file, path, bytes, size);
    }
    char *target;
    CUSEAM_TRY(seam_path_resolve(path, &target));
    const cuseam_status status = replace(target, bytes, size);
    free(target);
    return status;
}
