/* Host memory that can be passed to another process as an OS handle. */
#ifndef SEAM_OS_SHARED_MEMORY_H
#define SEAM_OS_SHARED_MEMORY_H

#include <cuseam/os_handle.h>
#include <cuseam/status.h>

/* What sizes of shared memory are multiples of. */
uint64_t seam_shared_memory_granularity(void);

/* Creates zeroed memory whose size nobody can change. */
cuseam_status seam_shared_memory_create(uint64_t size, cuseam_os_handle *handle);

/* Gives CUSEAM_ERROR_INVALID_ARGUMENT unless `handle` is such memory of at least `size` bytes, so a peer
   cannot make us touch pages that are not there. The mapping outlives the handle. */
cuseam_status seam_shared_memory_map(cuseam_os_handle handle, uint64_t size, void **address);
void seam_shared_memory_unmap(void *address, uint64_t size);

bool seam_handle_is_open(cuseam_os_handle handle);

#endif
