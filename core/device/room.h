/* Memory that the program has given back is not missed by its next allocation. */
#ifndef SEAM_DEVICE_ROOM_H
#define SEAM_DEVICE_ROOM_H

#include "device/release.h"

/* One call's search for room. Start it as {0}. */
typedef struct seam_shortage {
    seam_hurry hurry;
    unsigned rounds;
} seam_shortage;

/* After CUSEAM_ERROR_OUT_OF_MEMORY: waits for a pending release, or has kept memory given back. Returns
   whether to try again. It leaves the message alone. */
bool seam_make_room(cuseam_device *device, seam_shortage *shortage);

/* Sets `status` to that of SEAM_CALL, for a slot that takes memory of the device's. */
#define SEAM_CALL_WITH_ROOM(status, device, slot, ...)                                                       \
    for (seam_shortage shortage_ = {0};                                                                      \
         ((status) = SEAM_CALL(device, slot, __VA_ARGS__)) == CUSEAM_ERROR_OUT_OF_MEMORY &&                  \
         seam_make_room(device, &shortage_);)                                                                \
    continue

/* Before an allocation of the host's memory, which the OS seldom refuses, but may end the process for. */
void seam_make_room_on_host(cuseam_device *device);

#endif
