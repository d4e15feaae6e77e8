#ifndef SEAM_MEMORY_MEMORY_H
#define SEAM_MEMORY_MEMORY_H

#include "device/object.h"

typedef struct seam_memory {
    seam_span span;
    /* Where copies must end. For growable memory that changes, and the span covers all reserved addresses. */
    _Atomic uint64_t usable_end;
    cuseam_memory_info info;
} seam_memory;

extern const seam_kind seam_memory_kind;

/* The present size. `info.size` is the size that it was made with. */
static inline uint64_t seam_memory_size(const seam_memory *memory) {
    return memory->usable_end - memory->span.range.address;
}

/* The seam_kind::release of growable memory. */
cuseam_status seam_growable_release(cuseam_device *device, seam_memory *memory);

/* What the release of such memory does beside a busy device. */
seam_cost seam_memory_cost(cuseam_device *device, const cuseam_memory_info *info);

/* Has the plugin make the memory that `info` describes, waiting for pending releases if there is no room. */
cuseam_status seam_memory_create(cuseam_device *device, cuseam_memory_info *info);

/* Returns a record for the plugin to fill in, or null with a message. free() it if that fails. */
seam_memory *seam_memory_new(cuseam_memory_kind kind, uint64_t size);
/* Registers it once `info.base` is set, and returns that. `parent` may be null. */
OpaqueCUdeviceptr seam_memory_add(cuseam_device *device, seam_memory *memory, seam_object *parent);

/* Its first half, for a record that is added in another way. */
void seam_memory_set_span(seam_memory *memory);
/* Ends an allocation whose slot gave `status`: adds the record or frees it. */
cuseam_status seam_memory_keep(cuseam_device *device, seam_memory *record, cuseam_status status,
                               OpaqueCUdeviceptr *memory);

/* Checks that a range lies in memory that the device can use, cuseam's or not, and gives its
   CUSEAM_PLACE_ bits. `what` is "destination" or the like. `size` is not 0. */
cuseam_status seam_memory_check(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                const char *what, uint32_t *places);

/* The same for a range that a copy or a fill writes to, be it from linear memory or from an array: it also
   refuses read-only memory. Check every destination with this one. */
cuseam_status seam_memory_check_writable(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                         const char *what, uint32_t *places);
cuseam_status seam_refuse_read_only(cuseam_device *device, const char *what, uint64_t address);

/* `pointer` is in the span. */
static inline bool seam_span_reaches(const seam_span *span, OpaqueCUdeviceptr pointer, uint64_t size) {
    const uint64_t end = ((const seam_memory *)span)->usable_end;
    return SEAM_BITS(pointer) < end && size <= end - SEAM_BITS(pointer);
}

/* Inside a read section: gives the device's own allocation that holds `address`, if there is one. A batch
   over many allocations mostly names their first bytes, which the hash finds far sooner than the tree.
   Past the present size of growable memory the extent is empty. */
static inline bool seam_memory_find_own(cuseam_device *device, uint64_t address,
                                        cuseam_plugin_extent *extent) {
    const seam_span *span = (seam_span *)seam_registry_find(&device->registry, &seam_memory_kind, address);
    if (!span) span = seam_registry_find_span(&device->registry, address);
    if (!span) return false;
    const uint64_t first = span->range.address, end = ((const seam_memory *)span)->usable_end;
    *extent = (cuseam_plugin_extent){
        .places = span->places, .address = first, .size = address < end ? end - first : 0};
    return true;
}

static inline bool seam_overlaps(uint64_t dst, uint64_t src, uint64_t size) {
    return dst - src < size || src - dst < size;
}

cuseam_status seam_refuse_overlap(uint64_t dst, uint64_t src, uint64_t size);

/* Answers about other libraries' memory, kept for one call only: it may be freed at any time. Start it
   as {0}. */
typedef struct seam_extent_cache {
    cuseam_plugin_extent extents[8];
    unsigned stored;
} seam_extent_cache;

/* As seam_memory_check, but gives an extent that covers the range. `cache` may be null. */
cuseam_status seam_memory_locate(cuseam_device *device, uint64_t address, uint64_t size, const char *what,
                                 seam_extent_cache *cache, cuseam_plugin_extent *extent);

cuseam_status seam_check_size(uint64_t size, const char *call);
cuseam_status seam_check_location(cuseam_location location);

/* Gives 0 unless an allocation begins at `pointer`. `found` may be null. */
cuseam_memory_kind seam_memory_kind_at(cuseam_device *device, OpaqueCUdeviceptr pointer, seam_memory **found);

/* Gives the allocation that begins at `pointer` and is of this kind, which `maker` makes. */
cuseam_status seam_memory_get(cuseam_device *device, OpaqueCUdeviceptr pointer, cuseam_memory_kind kind,
                              const char *maker, seam_memory **memory);

#endif
