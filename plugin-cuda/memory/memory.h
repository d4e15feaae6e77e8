/* What the files of this folder share. Unless it says otherwise, a function needs the device's context
 * current. */
#ifndef PLUGIN_MEMORY_MEMORY_H
#define PLUGIN_MEMORY_MEMORY_H

#include "base/arguments.h"
#include "base/os/thread.h"
#include "base/range_tree.h"
#include "device/backend.h"

struct memory_state {
    CUstream free_stream;       /* never has work; null if the driver cannot free in stream order */
    _Atomic(CUmemoryPool) pool; /* made when it first gets a limit; until then the default pool serves */
    _Atomic uint64_t pool_limit;
    seam_mutex mutex;
    seam_range *mapped_pinned; /* the pinned memory that is a mapped block */
};

cuseam_status memory_open(gpu *device);
/* Without `may_call_driver` it only frees host memory, and needs no context. */
cuseam_status memory_close(gpu *device, bool may_call_driver);

/* Gives back what the pool of stream-ordered memory keeps. */
cuseam_status pool_trim(gpu *device);
/* The same for what graphs have allocated and freed. */
cuseam_status graph_memory_trim(gpu *device);
/* After a reset it needs no context. */
cuseam_status pool_close(gpu *device, bool was_reset);

/* Pinned memory that can be released beside a busy GPU, where the driver has such. Returns false if not. */
bool mapped_pinned_create(gpu *device, cuseam_memory_info *memory);
/* Null unless the memory came from there. These two need no context. */
seam_range *mapped_pinned_find(gpu *device, const cuseam_memory_info *memory);
cuseam_status mapped_pinned_destroy(gpu *device, seam_range *range);

static inline bool is_read_only(const cuseam_memory_info *memory) {
    return SEAM_FIELD_OR_ZERO(cuseam_memory_info, memory, flags) & CUSEAM_MEMORY_FLAG_READ_ONLY;
}

/* The driver's name for a location. The host is its NUMA node nearest to the device. */
CUmemLocation memory_location(const gpu *device, cuseam_location location);

/* Maps a block of `memory->allocation_size` bytes at a new address. Takes the block over, also on failure. */
cuseam_status map_block(const gpu *device, CUmemGenericAllocationHandle block, cuseam_memory_info *memory);

cuseam_status exportable_create(const gpu *device, cuseam_memory_info *memory);
/* For imported memory too. It needs no context. */
cuseam_status exportable_destroy(const gpu *device, const cuseam_memory_info *memory);

/* Frees the reserved addresses. It needs no context. */
cuseam_status growable_destroy(const gpu *device, const cuseam_memory_info *memory);

void exportable_slots(cuseam_plugin_table *table);
void extent_slots(cuseam_plugin_table *table);
void growable_slots(cuseam_plugin_table *table);
void hint_slots(cuseam_plugin_table *table);
void own_pool_slots(cuseam_plugin_table *table);
void pool_slots(cuseam_plugin_table *table);

#endif
