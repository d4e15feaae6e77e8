/* What external memory, images and semaphores share. */
#ifndef SEAM_SHARING_EXTERNAL_H
#define SEAM_SHARING_EXTERNAL_H

#include "device/object.h"

/* The checks of any import. `what` is "memory" or "semaphore", and `uuid` may be null. */
cuseam_status seam_external_check_import(cuseam_device *device, cuseam_feature feature, bool direct3d,
                                         cuseam_os_handle handle, const cuseam_uuid *uuid, const char *what);

/* Ends the making of an object: registers it under `handle` if the slot gave success as `status`, and else
   frees it and nulls the handle. Returns `status`. */
cuseam_status seam_external_keep(cuseam_device *device, cuseam_status status, seam_object *object,
                                 unsigned char handle[8], seam_object *parent);

/* Finds external memory and checks that a "buffer" or an "image" of `size` bytes can be at `offset`. */
cuseam_status seam_external_check_mapping(cuseam_device *device, OpaqueCUexternalMemory memory,
                                          uint64_t offset, uint64_t alignment, uint64_t size,
                                          const char *what, seam_object **found);

#endif
