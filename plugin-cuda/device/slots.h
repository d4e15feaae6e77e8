/* Each topic fills in its own slots of the plugin's table. */
#ifndef PLUGIN_DEVICE_SLOTS_H
#define PLUGIN_DEVICE_SLOTS_H

#include "device/backend.h"

void device_slots(cuseam_plugin_table *table);
void event_slots(cuseam_plugin_table *table);
void graph_slots(cuseam_plugin_table *table);
void interop_slots(cuseam_plugin_table *table);
void launch_slots(cuseam_plugin_table *table);
void link_slots(cuseam_plugin_table *table);
void memory_slots(cuseam_plugin_table *table);
void module_slots(cuseam_plugin_table *table);
void open_slots(cuseam_plugin_table *table);
void stack_slots(cuseam_plugin_table *table);
void stream_slots(cuseam_plugin_table *table);

/* A cooperative or cluster launch, with the context current. */
cuseam_status launch_extended(const driver *cu, CUfunction kernel, const cuseam_launch_config *config,
                              CUstream stream, void **arguments);

/* Fills in all that the plugin tells of a device. */
cuseam_status device_read_info(const driver *cu, CUdevice device, cuseam_device_info *info);

/* Decides each feature from the driver's functions and the device's attributes. */
void features_decide(const driver *cu, CUdevice device, cuseam_device_info *info);

#endif
