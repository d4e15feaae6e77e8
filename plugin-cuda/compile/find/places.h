/* Folders from patterns. */
#ifndef COMPILE_PLACES_H
#define COMPILE_PLACES_H

#include "base/os/file.h"

/* The folders of the program and of this plugin, each found on first use. Start it as {0}, and free both. */
typedef struct own_folders {
    char *program, *plugin;
} own_folders;

/* Appends the absolute folders that a pattern stands for; they need not exist. A pattern may begin with
   $PROGRAM or $PLUGIN (their folders) or an environment variable, which may be a list like PATH. One * in a
   part matches any text, and later names come first, as newer versions do. */
cuseam_status places_expand(const char *pattern, own_folders *own, seam_names *folders);

/* Whether reading a folder failed for lack of memory or descriptors, so that it must not be taken as empty.
 */
static inline bool is_transient_failure(cuseam_status status) {
    return status != CUSEAM_OK && status != CUSEAM_ERROR_NOT_FOUND;
}

#endif
