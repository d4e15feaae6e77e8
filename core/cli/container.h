/* Files that hold code for several architectures. Each vendor has its own kind. */
#ifndef SEAM_CLI_CONTAINER_H
#define SEAM_CLI_CONTAINER_H

#include "base/text.h"

#include <cuseam/compile.h>

typedef struct container_format {
    const char *name; /* in the command's output, and the default extension */
    bool (*holds)(const char *arch);
    /* Picks the architecture that is also compiled to PTX, for later GPUs. Null if the vendor has no such
       code. */
    const char *(*pick_portable)(const char *const *archs, size_t count);
    /* No two of the binaries have both the same architecture and format. */
    void (*pack)(const cuseam_binary_info *binaries, size_t count, seam_text *bytes);
} container_format;

extern const container_format fatbin_format, bundle_format;

/* The command takes the first of these that holds every architecture that was asked for. */
#define CONTAINER_FORMATS &fatbin_format, &bundle_format

#endif
