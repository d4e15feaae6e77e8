#ifndef SEAM_INSTANCE_DEVICE_LIFE_H
#define SEAM_INSTANCE_DEVICE_LIFE_H

#include "device/device.h"

/* Opens the device with this index of a plugin whose driver has started: on another library's
   `context`, or if that is null on the primary one. */
cuseam_status seam_device_open(cuseam_instance *instance, seam_plugin *plugin, uint32_t index,
                               const OpaqueCUcontext *context, cuseam_device **device);

/* The first step of a close: ends the waits and captures that could keep any device's close from ending.
   Returns false if the close has begun already. */
bool seam_device_interrupt(cuseam_device *device);
/* The rest of it. */
cuseam_status seam_device_finish_close(cuseam_device *device);

/* Ends one use of an instance, and frees it with the last. */
void seam_instance_let_go(cuseam_instance *instance);

#endif
