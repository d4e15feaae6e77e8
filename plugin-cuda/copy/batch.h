/* Shares a batch out between the gather kernel and the driver. */
#ifndef PLUGIN_COPY_BATCH_H
#define PLUGIN_COPY_BATCH_H

#include "device/backend.h"

/* Runs with the device's context current, in the relaxed capture mode. */
cuseam_status batch_queue(gpu *device, const cuseam_plugin_batch *batch, CUstream stream);

#endif
