/* Transfers of pageable memory through pinned memory, on several threads. All of this runs with the
   device's context current, in the relaxed capture mode. */
#ifndef PLUGIN_COPY_STAGING_H
#define PLUGIN_COPY_STAGING_H

#include "copy/copy.h"

/* Starts no thread and pins nothing. If the options turn staging off, device->staging stays null. */
cuseam_status staging_open(gpu *device);
cuseam_status staging_close(gpu *device, close_mode mode);
cuseam_status staging_trim(gpu *device);

/* Does the whole of an upload or a download of pageable memory, after waiting for the stream, which the core
   knows is not being captured. If `staged` comes back false, nothing was copied and the driver should do it.
 */
cuseam_status staging_transfer(gpu *device, const cuseam_plugin_copy_2d *rows, CUstream stream, bool *staged);

#endif
