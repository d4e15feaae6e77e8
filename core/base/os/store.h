/* Files that only this user can have written, in a folder of their own. Paths are UTF-8. */
#ifndef SEAM_OS_STORE_H
#define SEAM_OS_STORE_H

#include <cuseam/status.h>

/* Gives the user's folder for caches, for free(), or CUSEAM_ERROR_NOT_FOUND. It need not exist. */
cuseam_status seam_store_user_folder(char **path);

/* Creates the folder and its parents, private to this user, where they are absent. Fails if another user
   can write to it. */
cuseam_status seam_store_prepare(const char *folder);

/* Gives a file's bytes for free(), and sets its time of modification to now where it can. Fails for one that
   is not a regular file, is larger than `limit`, or could have been written by another user. */
cuseam_status seam_store_read(const char *path, uint64_t limit, char **bytes, size_t *size);

/* Writes the new file `partial` and renames it over `path`, so that no reader sees part of it. A failure
   leaves no file. */
cuseam_status seam_store_publish(const char *path, const char *partial, const void *bytes, size_t size);

/* A file that is already gone is no failure. */
cuseam_status seam_store_remove(const char *path);

#endif
