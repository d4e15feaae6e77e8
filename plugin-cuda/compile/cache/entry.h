/* A compile's result as bytes: the cache's file format, which docs/compiling.md describes. */
#ifndef COMPILE_ENTRY_H
#define COMPILE_ENTRY_H

#include "base/text.h"
#include "compile/cache/hash.h"

#include <cuseam/plugin.h>

enum { ENTRY_VERSION = 1 };

typedef enum dependency_kind {
    DEPENDS_ON_ABSENCE = 0,  /* a header was looked for here, and a new one would be found first */
    DEPENDS_ON_PRESENCE = 1, /* only asked about */
    DEPENDS_ON_CONTENTS = 2,
    DEPENDS_ON_NO_ACCESS = 3 /* it is there, but could not be read */
} dependency_kind;

/* A pipe or a device hides later headers of its name as a file does, and is refused if it is included. */
static inline bool counts_as_header(seam_file_type type) {
    return type == SEAM_FILE_REGULAR || type == SEAM_FILE_OTHER;
}

typedef struct dependency {
    dependency_kind kind;
    uint64_t stamp; /* while the file has this stamp, it need not be read; 0 if it always must be */
    digest contents;
    const char *path;
} dependency;

typedef struct cache_entry {
    digest key;
    cuseam_code_format format;
    const char *code, *arch, *log;
    size_t code_size;
    cuseam_plugin_name *names;
    dependency *dependencies;
    uint32_t name_count, dependency_count;
} cache_entry;

void entry_encode(const cache_entry *entry, seam_text *bytes);

/* The entry points into `bytes`. Gives CUSEAM_ERROR_INVALID_CODE for a damaged one or another version. */
cuseam_status entry_decode(const char *bytes, size_t size, cache_entry *entry);
/* For a decoded entry. */
void entry_free(cache_entry *entry);

#endif
