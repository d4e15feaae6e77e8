/* The slots for what a graphics API made: external memory, images, semaphores and OpenGL's objects. */
#ifndef PLUGIN_SHARING_SHARING_H
#define PLUGIN_SHARING_SHARING_H

#include "device/backend.h"

/* Fills in all of them. */
void sharing_slots(cuseam_plugin_table *table);

/* Its parts. */
void image_slots(cuseam_plugin_table *table);
void opengl_slots(cuseam_plugin_table *table);
void semaphore_slots(cuseam_plugin_table *table);

/* With the context current: unregisters what a thread without an OpenGL context could not, if this one can.
   The driver waits for all queued work. */
void opengl_unregister_kept(gpu *device);
/* The last such try. */
void opengl_close(gpu *device, bool may_call_driver);

/* The status of an import of `what`, such as "memory". */
cuseam_status import_status(const gpu *device, CUresult result, const char *call, const char *what,
                            cuseam_os_handle handle);

/* The status of a mapping of `what`, such as "buffer". */
cuseam_status mapping_status(const gpu *device, CUresult result, const char *call, const char *what);

/* Sets the `handle` union of either kind of import. */
#define SET_IMPORT_HANDLE(native, os_handle)                                                                 \
    (SEAM_WINDOWS ? (void)((native).handle.win32.handle = (void *)(intptr_t)(os_handle),                     \
                           (native).handle.win32.name = NULL)                                                \
                  : (void)((native).handle.fd = (int)(os_handle)))

#endif
