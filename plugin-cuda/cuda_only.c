/* Stands in, for HIP and MUSA, for the files that only the CUDA plugin is built with. */
#include "device/slots.h"
#include "memory/memory.h"
#include "sharing/sharing.h"
#include "work/graph.h"

void link_slots(cuseam_plugin_table *table) {
    (void)table;
}

#ifndef VENDOR_HAS_EXTERNAL_MEMORY
void sharing_slots(cuseam_plugin_table *table) {
    (void)table;
}
#endif

void opengl_unregister_kept(gpu *device) {
    (void)device;
}

void opengl_close(gpu *device, bool may_call_driver) {
    (void)device;
    (void)may_call_driver;
}

#ifndef VENDOR_HAS_OWN_POOL
void own_pool_slots(cuseam_plugin_table *table) {
    (void)table;
}
#endif

#ifndef VENDOR_HAS_GRAPH_UPDATES
void graph_update_slots(cuseam_plugin_table *table) {
    (void)table;
}
#endif

void image_slots(cuseam_plugin_table *table) {
    (void)table;
}

void opengl_slots(cuseam_plugin_table *table) {
    (void)table;
}

void semaphore_slots(cuseam_plugin_table *table) {
    (void)table;
}

/* The core has refused a cluster, and a cooperative launch where the device lacks it. */
cuseam_status launch_extended(const driver *cu, CUfunction kernel, const cuseam_launch_config *config,
                              CUstream stream, void **arguments) {
    const CUlaunchConfig native = {config->grid, config->block, config->shared_size, stream};
    return CU(cu, launch_extended, &native, kernel, arguments, NULL);
}
