/* Labels and ranges for a profiler, through NVTX. They do nothing if none is attached, or if the SDK that
   built the plugin has no NVTX. */
#ifndef PLUGIN_DRIVER_PROFILE_H
#define PLUGIN_DRIVER_PROFILE_H

#include <cuseam/plugin.h>

void profile_begin(const char *name, const char *subject);
void profile_end(void);
void profile_slots(cuseam_plugin_table *table);

#endif
