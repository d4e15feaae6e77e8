/* The accounts of a device's stream-ordered memory. The plugin has the pool itself. */
#ifndef SEAM_MEMORY_POOL_H
#define SEAM_MEMORY_POOL_H

#include "device/device.h"

typedef struct seam_pool seam_pool;

/* Before an allocation, so that nothing can fail after it. */
cuseam_status seam_pool_prepare(cuseam_device *device, seam_pool **pool);
void seam_pool_count_allocation(seam_pool *pool, uint64_t size);
/* The size of the stream-ordered memory that begins here, or 0. It takes any device, null too. */
uint64_t seam_pool_size_at(cuseam_device *device, OpaqueCUdeviceptr pointer);
/* Once the program has given the memory back. */
void seam_pool_count_release(cuseam_device *device, uint64_t size);

#endif
