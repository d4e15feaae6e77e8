#ifndef SEAM_INSTANCE_DEVICE_LIFE_H
#define SEAM_INSTANCE_DEVICE_LIFE_H

#include "device/device.h"

/* Opens the device with this index of a plugin whose driver has started. */
cuseam_status seam_device_open(cuseam_instance *instance, seam_plugin *plugin, uint32_t index,
                               cuseam_device **device);

#endif
