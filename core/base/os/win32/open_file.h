/* Reading and writing through handles. `path` is for the message where there is a handle. */
#ifndef SEAM_OS_WIN32_OPEN_FILE_H
#define SEAM_OS_WIN32_OPEN_FILE_H

#include "base/os/win32/system.h"

/* Opens what exists, a folder too, and lets others write, rename and delete it meanwhile. After a failure
   GetLastError() has the cause. */
cuseam_status seam_open_existing(const char *path, DWORD access, DWORD flags, HANDLE *file);

/* As seam_file_read. */
cuseam_status seam_read_to_end(HANDLE file, const char *path, uint64_t limit, char **bytes, size_t *size);

/* Closes `file` whatever happens. */
cuseam_status seam_write_and_close(HANDLE file, const char *path, const void *bytes, size_t size);

/* Writes the new file `partial` and renames it over `path`. A failure leaves no file. With null `access` the
   file inherits its folder's. */
cuseam_status seam_write_and_rename(const char *path, const char *partial, SECURITY_ATTRIBUTES *access,
                                    const void *bytes, size_t size);

#endif
