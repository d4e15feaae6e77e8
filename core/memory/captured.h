/* Memory that is allocated and freed under capture. It exists only inside replays, so it is in no registry,
   and only work in that capture can name it. */
#ifndef SEAM_MEMORY_CAPTURED_H
#define SEAM_MEMORY_CAPTURED_H

#include "device/device.h"

/* The stream is being captured, by anyone. */
cuseam_status seam_captured_alloc(cuseam_device *device, uint64_t size, const seam_stream *stream,
                                  OpaqueCUdeviceptr *memory);
cuseam_status seam_captured_free(cuseam_device *device, OpaqueCUdeviceptr memory, const seam_stream *stream);

/* Whether cuseam has allocated the address in its capture of this stream. The extent's size is 0 once it is
 * freed. */
bool seam_captured_find_own(cuseam_device *device, const seam_stream *stream, uint64_t address,
                            cuseam_plugin_extent *extent);
/* Asks the plugin about all else that the stream's capture has allocated. */
cuseam_status seam_captured_find_foreign(cuseam_device *device, const seam_stream *stream, uint64_t address,
                                         cuseam_plugin_extent *extent);

#endif
