/* Large pinned memory as a mapped block of the host's. cuMemFreeHost holds up every thread until the GPU is
   idle, and unmapping holds up nobody. */
#include "memory/memory.h"

/* The granularity. A smaller block would waste most of itself, and the core keeps those for reuse instead. */
enum { LEAST_SIZE = 2 << 20 };

/* Pinned memory serves every GPU. One that cannot map it copies from it as from pageable memory. */
static void allow_other_devices(const gpu *device, CUdeviceptr address, size_t size) {
    int count = 0;
    if (device->cu->device_count(&count) != CUDA_SUCCESS) return;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        const CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
                                        .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        if (ordinal != device->ordinal) (void)device->cu->range_allow(address, size, &access, 1);
    }
}

bool mapped_pinned_create(gpu *device, cuseam_memory_info *memory) {
    const driver *cu = device->cu;
    if (memory->size < LEAST_SIZE || !has_native(device, CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY)) return false;
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = memory_location(device, CUSEAM_LOCATION_HOST)};
    cuseam_memory_info mapped = {.struct_size = sizeof mapped, .location = memory->location};
    CUmemGenericAllocationHandle block;
    size_t unit = 0;
    seam_range *range = calloc(1, sizeof *range);
    if (!range || cu->granularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS ||
        !cuseam_round_up(memory->size, unit, &mapped.allocation_size) ||
        cu->block_create(&block, mapped.allocation_size, &properties, 0) != CUDA_SUCCESS ||
        map_block(device, block, &mapped) != CUSEAM_OK) {
        free(range);
        return false;
    }
    /* The mapping keeps it. */
    if (CU(cu, block_release, block) != CUSEAM_OK)
        seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of pinned memory: %s", seam_message());
    allow_other_devices(device, native_pointer(mapped.base), mapped.allocation_size);
    memory->base = mapped.base;
    memory->host = mapped.host;
    range->address = SEAM_BITS(mapped.base);
    range->size = mapped.allocation_size;
    seam_mutex_lock(&device->memory->mutex);
    seam_range_insert(&device->memory->mapped_pinned, range);
    seam_mutex_unlock(&device->memory->mutex);
    return true;
}

seam_range *mapped_pinned_find(gpu *device, const cuseam_memory_info *memory) {
    if (memory->kind != CUSEAM_MEMORY_PINNED) return NULL;
    seam_mutex_lock(&device->memory->mutex);
    seam_range *range = seam_range_find(device->memory->mapped_pinned, SEAM_BITS(memory->base));
    seam_mutex_unlock(&device->memory->mutex);
    return range;
}

cuseam_status mapped_pinned_destroy(gpu *device, seam_range *range) {
    seam_outcome outcome = {0};
    seam_mutex_lock(&device->memory->mutex);
    seam_range_remove(&device->memory->mapped_pinned, range);
    seam_mutex_unlock(&device->memory->mutex);
    seam_outcome_add(&outcome, CU(device->cu, range_unmap, (CUdeviceptr)range->address, range->size));
    seam_outcome_add(&outcome, CU(device->cu, range_free, (CUdeviceptr)range->address, range->size));
    free(range);
    return seam_outcome_end(&outcome);
}
