/* The life of a device's objects. */
#ifndef SEAM_DEVICE_OBJECT_H
#define SEAM_DEVICE_OBJECT_H

#include "device/device.h"

/* Gives a zeroed block of `size` bytes that begins with a seam_object. Allocate it before the plugin makes
   the real thing, so that nothing can fail afterwards; then set `bits` and call seam_registry_add. */
void *seam_object_new(const seam_kind *kind, size_t size);

/* Ends a creation whose slot gave `status` and the handle `made`: adds the object and copies the handle to
   the caller's `output`, or frees the object. */
cuseam_status seam_object_keep(cuseam_device *device, seam_object *object, cuseam_status status,
                               const unsigned char made[8], unsigned char output[8]);

/* Sets the message for a handle that the device does not know. */
void seam_object_unknown(const seam_kind *kind, uint64_t bits);

/* Returns the object, or null with the message for CUSEAM_ERROR_INVALID_HANDLE. */
void *seam_object_get(cuseam_device *device, const seam_kind *kind, uint64_t bits);

/* The checks of a public destroy function, which then takes the object and its descendants out of the
   registry. `objects` stays null where there is nothing to release: for null, in a forked child, or if a loan
   was ended. */
cuseam_status seam_object_retire(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                 const char *call, seam_object **objects);

/* All of a public destroy function. Null does nothing, and a lost or forked device is no error. */
cuseam_status seam_object_destroy(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                  const char *call);

#endif
