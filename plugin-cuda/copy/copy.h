/* The slots that copy and fill. */
#ifndef PLUGIN_COPY_COPY_H
#define PLUGIN_COPY_COPY_H

#include "device/backend.h"

typedef enum close_mode {
    CLOSE_NORMALLY,
    CLOSE_AFTER_RESET, /* the driver's handles are stale, so it is not called */
    CLOSE_AFTER_FORK   /* nor are the parent's threads here to be stopped */
} close_mode;

/* Both run with the device's context current: the first at the end of an open, and the second at a close,
   after the device is synchronised, or after a failed open. Only CLOSE_NORMALLY needs the context. */
cuseam_status copies_open(gpu *device);
cuseam_status copies_close(gpu *device, close_mode mode);

/* With the context current, gives back the pinned memory that no copy is using. Other threads may be copying.
   The driver waits for the whole context, and holds up those threads meanwhile. */
cuseam_status copies_trim(gpu *device);

/* Fills in `upload`, `download`, `copy`, `copy_2d`, `fill` and `copy_batch`. */
void copy_slots(cuseam_plugin_table *table);

#endif
