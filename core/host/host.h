/* The host device: the plugin table on the CPU, with a thread for each stream that has been used. */
#ifndef SEAM_HOST_HOST_H
#define SEAM_HOST_HOST_H

#include <cuseam/plugin.h>

/* Fills in a zeroed table. It needs no backend. */
void seam_host_slots(cuseam_plugin_table *table);

#endif
