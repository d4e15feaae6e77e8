/* The seam_work of a stream or an event. It is the context's, so that a wait which was given up is also known
   to another device that borrows the handle, and to a device that gives it back and borrows it again. */
#ifndef SEAM_STREAM_WORK_H
#define SEAM_STREAM_WORK_H

#include "device/object.h"

/* Adds the object, which is new or borrowed, to the device, and sets `*work`, which lies in it. `*work` comes
   from seam_work_new, and is freed if the context knows the handle already. Returns false, and frees the
   object, if it is borrowed and the device knows it. */
bool seam_work_add(cuseam_device *device, seam_object *object, seam_work **work);
/* Null, with a message, if memory has run out. */
seam_work *seam_work_new(void);
/* For the object's release. */
void seam_work_let_go(cuseam_device *device, const seam_object *object, seam_work *work);

#endif
