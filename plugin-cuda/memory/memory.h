/* What memory.c takes from the other files of its topic. All run with the device's context current. */
#ifndef PLUGIN_MEMORY_MEMORY_H
#define PLUGIN_MEMORY_MEMORY_H

#include "device/backend.h"

/* The driver's name for a location. The host is its NUMA node nearest to the device. */
CUmemLocation memory_location(const gpu *device, cuseam_location location);

cuseam_status exportable_create(const gpu *device, cuseam_memory_info *memory);
/* For imported memory too. */
cuseam_status exportable_destroy(const gpu *device, const cuseam_memory_info *memory);

void exportable_slots(cuseam_plugin_table *table);
void extent_slots(cuseam_plugin_table *table);
void hint_slots(cuseam_plugin_table *table);

#endif
