/* Writing whole files. */
#ifndef SEAM_OS_POSIX_WRITE_H
#define SEAM_OS_POSIX_WRITE_H

#include <cuseam/status.h>
#include <sys/types.h>

/* Closes `file` whatever happens. `path` is for the message. */
cuseam_status seam_write_and_close(int file, const char *path, const void *bytes, size_t size);

/* Writes the new file `partial` and renames it over `path`. A failure leaves no file. */
cuseam_status seam_write_and_rename(const char *path, const char *partial, mode_t mode, const void *bytes,
                                    size_t size);

#endif
