/* What launches, captures and graph updates share. */
#ifndef PLUGIN_WORK_GRAPH_H
#define PLUGIN_WORK_GRAPH_H

#include "device/slots.h"

/* Needs the context current. */
static inline cuseam_status launch_kernel(const driver *cu, CUfunction kernel,
                                          const cuseam_launch_config *config, CUstream stream,
                                          void **arguments) {
    if (config->flags | config->cluster[0]) return launch_extended(cu, kernel, config, stream, arguments);
    return CU(cu, launch, kernel, config->grid[0], config->grid[1], config->grid[2], config->block[0],
              config->block[1], config->block[2], config->shared_size, stream, arguments, NULL);
}

/* Ends a capture, also on failure. A null `recorded` drops its work. */
cuseam_status capture_finish(gpu *device, OpaqueCUstream stream, CUgraph *recorded);
cuseam_status graph_instantiate(gpu *device, CUgraph recorded, OpaqueCUgraphExec *graph);

void graph_update_slots(cuseam_plugin_table *table);

#endif
