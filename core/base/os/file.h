/* Reading files and folders. Paths are UTF-8, and '/' separates their parts on either OS. */
#ifndef SEAM_OS_FILE_H
#define SEAM_OS_FILE_H

#include <cuseam/status.h>

typedef enum seam_file_type {
    SEAM_FILE_NONE,
    SEAM_FILE_REGULAR,
    SEAM_FILE_FOLDER,
    SEAM_FILE_OTHER
} seam_file_type;

typedef struct seam_file_info {
    seam_file_type type;
    uint64_t size;
    uint64_t modified_ns, changed_ns; /* since 1970; a program can set the first but not the second */
    uint64_t volume, index;           /* together, the file's identity */
} seam_file_info;

/* Follows links. A path that cannot be reached has the type SEAM_FILE_NONE. */
seam_file_info seam_file_query(const char *path);

/* Gives the bytes for free(), followed by a zero byte. More than `limit` is CUSEAM_ERROR_LIMIT. */
cuseam_status seam_file_read(const char *path, uint64_t limit, char **bytes, size_t *size);

typedef struct seam_names {
    char **items;
    size_t count;
} seam_names;

/* Gives the names in a folder, sorted. One that is absent or closed to us gives CUSEAM_ERROR_NOT_FOUND. */
cuseam_status seam_folder_list(const char *path, seam_names *names);
void seam_names_free(seam_names *names);

bool seam_path_is_absolute(const char *path);
/* The part after the last separator. */
const char *seam_path_name(const char *path);
/* Gives the absolute path, with links followed, for free(). */
cuseam_status seam_path_resolve(const char *path, char **resolved);

#endif
