/* Stream-ordered memory. */
#include "memory/memory.h"

/* Without pools it is plain device memory, which is there at once. */
static cuseam_status create_async(const gpu *device, cuseam_memory_info *memory, CUstream stream) {
    CUdeviceptr address = 0;
    CUmemoryPool pool = device->memory->pool;
    if (pool)
        CUSEAM_TRY(CU(device->cu, pool_alloc, &address, memory->size, pool, stream));
    else if (has_native(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY))
        CUSEAM_TRY(CU(device->cu, alloc_async, &address, memory->size, stream));
    else
        CUSEAM_TRY(CU(device->cu, alloc, &address, memory->size));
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

/* The default pool gives its unused memory back at a sync. */
cuseam_status pool_trim(gpu *device) {
    const struct memory_state *state = device->memory;
    if (state->free_stream) CUSEAM_TRY(CU(device->cu, stream_sync, state->free_stream));
    return state->pool ? CU(device->cu, pool_trim, state->pool, 0) : CUSEAM_OK;
}

/* The driver keeps what replays have allocated, for all graphs of the GPU together. */
cuseam_status graph_memory_trim(gpu *device) {
    if (!device->memory->pool || !device->cu->graph_memory_trim) return CUSEAM_OK;
    return CU(device->cu, graph_memory_trim, device->device);
}

cuseam_status pool_close(gpu *device, bool was_reset) {
    seam_outcome outcome = {0};
    if (!device->memory || !device->memory->pool) return CUSEAM_OK;
    if (!was_reset) seam_outcome_add(&outcome, graph_memory_trim(device));
    seam_outcome_add(&outcome, CU(device->cu, pool_destroy, device->memory->pool));
    return seam_outcome_end(&outcome);
}

void pool_slots(cuseam_plugin_table *table) {
    table->memory_create_async = memory_create_async;
    table->memory_destroy_async = memory_destroy_async;
    own_pool_slots(table);
}
