#ifndef SEAM_MEMORY_H
#define SEAM_MEMORY_H

#include "object.h"

typedef struct seam_memory {
    seam_span span;
    cuseam_memory_info info;
} seam_memory;

extern const seam_kind seam_memory_kind;

/* Returns a record for the plugin to fill in, or null with a message. free() it if that fails. */
seam_memory *seam_memory_new(cuseam_memory_kind kind, uint64_t size);
/* Registers it once `info.base` is set, and returns that. `parent` may be null. */
OpaqueCUdeviceptr seam_memory_add(cuseam_device *device, seam_memory *memory, seam_object *parent);

/* Checks that a range lies in memory that the device can use, cuseam's or not, and gives its
   CUSEAM_PLACE_ bits. `what` is "destination" or the like. `size` is not 0. */
cuseam_status seam_memory_check(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                const char *what, uint32_t *places);

#endif
