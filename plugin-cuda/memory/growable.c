/* Reserved addresses, and blocks that are mapped into them one by one. */
#include "memory/memory.h"

static CUmemAllocationProp block_properties(const gpu *device) {
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = memory_location(device, CUSEAM_LOCATION_DEVICE)};
}

static cuseam_status reserve(const gpu *device, cuseam_memory_info *memory, uint64_t *granularity) {
    const CUmemAllocationProp properties = block_properties(device);
    size_t unit = 0;
    CUdeviceptr address = 0;
    CUSEAM_TRY(CU(device->cu, granularity, &unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    if (!cuseam_round_up(memory->allocation_size, unit, &memory->allocation_size))
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER, "the driver gave a granularity of 0");
    CUSEAM_TRY(CU(device->cu, range_reserve, &address, memory->allocation_size, 0, 0, 0));
    SEAM_SET_BITS(memory->base, address);
    *granularity = unit;
    return CUSEAM_OK;
}

static cuseam_status memory_reserve(gpu *device, cuseam_memory_info *memory, uint64_t *granularity) {
    RETURN_BESIDE_CAPTURES(device, reserve(device, memory, granularity));
}

static cuseam_status commit(const gpu *device, CUdeviceptr address, size_t size,
                            OpaqueCUmemGenericAllocationHandle *made) {
    const driver *cu = device->cu;
    const CUmemAllocationProp properties = block_properties(device);
    const CUmemAccessDesc access = {.location = properties.location,
                                    .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle block;
    CUSEAM_TRY(CU(cu, block_create, &block, size, &properties, 0));
    cuseam_status status = CU(cu, range_map, address, size, 0, block, 0);
    if (status != CUSEAM_OK) goto release_block;
    if ((status = CU(cu, range_allow, address, size, &access, 1)) != CUSEAM_OK) goto unmap;
    SEAM_SET_BITS(*made, block);
    return CUSEAM_OK;

unmap:
    (void)cu->range_unmap(address, size);
release_block:
    (void)cu->block_release(block);
    return status;
}

static cuseam_status memory_commit(gpu *device, OpaqueCUdeviceptr address, uint64_t size,
                                   OpaqueCUmemGenericAllocationHandle *block) {
    RETURN_BESIDE_CAPTURES(device, commit(device, native_pointer(address), size, block));
}

/* Mapped blocks belong to no context, so they are released after a reset too. */
static cuseam_status memory_decommit(gpu *device, OpaqueCUdeviceptr address, uint64_t size,
                                     OpaqueCUmemGenericAllocationHandle block) {
    const driver *cu = device->cu;
    const relaxed_capture relaxed = relaxed_capture_enter(cu);
    const cuseam_status status = CU(cu, range_unmap, native_pointer(address), size);
    if (status == CUSEAM_OK &&
        CU(cu, block_release, (CUmemGenericAllocationHandle)SEAM_BITS(block)) != CUSEAM_OK)
        seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of growable memory: %s", seam_message());
    relaxed_capture_leave(cu, relaxed);
    return status;
}

cuseam_status growable_destroy(const gpu *device, const cuseam_memory_info *memory) {
    return CU(device->cu, range_free, native_pointer(memory->base), memory->allocation_size);
}

void growable_slots(cuseam_plugin_table *table) {
    table->memory_reserve = memory_reserve;
    table->memory_commit = memory_commit;
    table->memory_decommit = memory_decommit;
}
