/* Stream-ordered memory. */
#include "memory/memory.h"

/* Without pools it is plain device memory, which is there at once. */
static cuseam_status create_async(const gpu *device, cuseam_memory_info *memory, CUstream stream) {
    CUdeviceptr address = 0;
    CUSEAM_TRY(has_native(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY)
                   ? CU(device->cu, alloc_async, &address, memory->size, stream)
                   : CU(device->cu, alloc, &address, memory->size));
    SEAM_SET_BITS(memory->base, address);
    return CUSEAM_OK;
}

static cuseam_status memory_create_async(gpu *device, cuseam_memory_info *memory, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device, create_async(device, memory, native_stream(stream)));
}

static cuseam_status memory_destroy_async(gpu *device, const cuseam_memory_info *memory,
                                          OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(device,
                           CU(device->cu, free_async, native_pointer(memory->base), native_stream(stream)));
}

/* The driver gives a pool's unused memory back at a sync. */
cuseam_status pool_trim(gpu *device) {
    return device->memory->free_stream ? CU(device->cu, stream_sync, device->memory->free_stream) : CUSEAM_OK;
}

void pool_slots(cuseam_plugin_table *table) {
    table->memory_create_async = memory_create_async;
    table->memory_destroy_async = memory_destroy_async;
}
