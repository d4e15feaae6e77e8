/* The slots that copy and fill. */
#ifndef PLUGIN_COPY_COPY_H
#define PLUGIN_COPY_COPY_H

#include "device/backend.h"

/* Both run with the device's context current: the first at the end of an open, and the second at a close,
   after the device is synchronised, or after a failed open. With `forked` it only frees host memory. */
cuseam_status copies_open(gpu *device);
cuseam_status copies_close(gpu *device, bool forked);

/* Fills in `upload`, `download`, `copy`, `fill` and `copy_batch`. */
void copy_slots(cuseam_plugin_table *table);

#endif
