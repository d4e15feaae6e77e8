/* A compile's result. */
#ifndef SEAM_COMPILE_BINARY_H
#define SEAM_COMPILE_BINARY_H

#include "loader/instance.h"

struct cuseam_binary {
    seam_object object;
    const seam_plugin *plugin;
    const cuseam_plugin_binary *result;
};

/* Returns the binary if it is the instance's, else null with the message for CUSEAM_ERROR_INVALID_HANDLE. */
cuseam_binary *seam_binary_get(cuseam_instance *instance, const cuseam_binary *binary);
/* Frees a list from seam_registry_take. */
void seam_binaries_free(seam_object *list);

/* Null if `expression` is not among the names. */
const char *seam_lowered_name(const cuseam_plugin_name *names, size_t count, const char *expression);

/* Checks the caller's source and fills in its defaults. The caller frees `ours->headers` on success. */
cuseam_status seam_source_read(const cuseam_source *theirs, cuseam_source *ours);

#endif
