/* Stands in, for HIP and MUSA, for the files that only the CUDA plugin is built with. */
#include "device/slots.h"
#include "sharing/sharing.h"
#include "work/graph.h"

void link_slots(cuseam_plugin_table *table) {
    (void)table;
}

void sharing_slots(cuseam_plugin_table *table) {
    (void)table;
}

void opengl_unregister_kept(gpu *device) {
    (void)device;
}

void opengl_close(gpu *device, bool may_call_driver) {
    (void)device;
    (void)may_call_driver;
}

void graph_update_slots(cuseam_plugin_table *table) {
    (void)table;
}

cuseam_status launch_extended(const driver *cu, CUfunction kernel, const cuseam_launch_config *config,
                              CUstream stream, void **arguments) {
    (void)cu;
    (void)kernel;
    (void)config;
    (void)stream;
    (void)arguments;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "cooperative and cluster launches need a CUDA device");
}
