/* The slots for what a graphics API made: external memory, images and semaphores. */
#ifndef PLUGIN_SHARING_SHARING_H
#define PLUGIN_SHARING_SHARING_H

#include "device/backend.h"

/* Fills in `external_memory_import` to `semaphore_signal_async`. */
void sharing_slots(cuseam_plugin_table *table);

/* Its parts. */
void image_slots(cuseam_plugin_table *table);
void semaphore_slots(cuseam_plugin_table *table);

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
