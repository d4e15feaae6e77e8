/* Ranges of a thread's time, for the profiler that a plugin may know. */
#ifndef SEAM_LOADER_PROFILE_H
#define SEAM_LOADER_PROFILE_H

#include <cuseam/plugin.h>

/* `subject` may be null. */
static inline void seam_profile_begin(const cuseam_plugin_table *table, const char *name,
                                      const char *subject) {
    if (table->profile_begin) table->profile_begin(name, subject);
}

/* Returns `status`. */
static inline cuseam_status seam_profile_end(const cuseam_plugin_table *table, cuseam_status status) {
    if (table->profile_begin) table->profile_end();
    return status;
}

#endif
