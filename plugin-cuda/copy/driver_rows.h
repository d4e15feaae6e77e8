/* Rows by the driver's own means: its pitched copy, or a plain copy for each row. */
#ifndef PLUGIN_COPY_DRIVER_ROWS_H
#define PLUGIN_COPY_DRIVER_ROWS_H

#include "device/backend.h"

/* Runs with the device's context current. */
cuseam_status driver_rows_queue(const gpu *device, const cuseam_plugin_copy_2d *copy, CUstream stream);

#endif
