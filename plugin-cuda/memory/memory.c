#include "memory/memory.h"

#include "device/slots.h"

CUmemLocation memory_location(const gpu *device, cuseam_location location) {
    if (location == CUSEAM_LOCATION_DEVICE)
        return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->ordinal};
    const int node =
        location == CUSEAM_LOCATION_HOST
            ? device_number(device->cu, device->device, (CUdevice_attribute)NEWER_ATTRIBUTE_HOST_NUMA_ID)
            : (int)(location - CUSEAM_LOCATION_HOST_NUMA_BASE);
    /* A machine without NUMA gives -1, and takes 0. */
    return (CUmemLocation){.type = (CUmemLocationType)NEWER_LOCATION_HOST_NUMA, .id = node < 0 ? 0 : node};
}

static cuseam_status create_pinned(const driver *cu, cuseam_memory_info *memory, CUdeviceptr *address) {
    CUSEAM_TRY(CU(cu, alloc_pinned, &memory->host, memory->size,
                  CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    const cuseam_status status = CU(cu, pinned_address, address, memory->host, 0);
    if (status != CUSEAM_OK) (void)cu->free_pinned(memory->host);
    return status;
}

static cuseam_status create_registered(const driver *cu, const cuseam_memory_info *memory,
                                       CUdeviceptr *address) {
    const unsigned access = is_read_only(memory) ? CU_MEMHOSTREGISTER_READ_ONLY : 0;
    CUSEAM_TRY(CU(cu, host_register, memory->host, memory->size,
                  CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | access));
    const cuseam_status status = CU(cu, pinned_address, address, memory->host, 0);
    if (status != CUSEAM_OK) (void)cu->host_unregister(memory->host);
    return status;
}

static cuseam_status create(gpu *device, cuseam_memory_info *memory) {
    const driver *cu = device->cu;
    CUdeviceptr address = 0;
    switch (memory->kind) {
    case CUSEAM_MEMORY_EXPORTABLE: return exportable_create(device, memory);
    case CUSEAM_MEMORY_PINNED:
        if (mapped_pinned_create(device, memory)) return CUSEAM_OK;
        CUSEAM_TRY(create_pinned(cu, memory, &address));
        break;
    case CUSEAM_MEMORY_REGISTERED: CUSEAM_TRY(create_registered(cu, memory, &address)); break;
    case CUSEAM_MEMORY_MANAGED:
        CUSEAM_TRY(CU(cu, alloc_managed, &address, memory->size, CU_MEM_ATTACH_GLOBAL));
        memory->host = (void *)(uintptr_t)address;
        break;
    case CUSEAM_MEMORY_DEVICE: CUSEAM_TRY(CU(cu, alloc, &address, memory->size)); break;
    default:
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "this plugin is too old for that kind of memory; update it");
    }
    SEAM_SET_BITS(memory->base, address);
    return CUSEAM_OK;
}

static cuseam_status memory_create(gpu *device, cuseam_memory_info *memory) {
    RETURN_BESIDE_CAPTURES(device, create(device, memory));
}

static bool is_freed_in_order(const gpu *device, const cuseam_memory_info *memory) {
    return device->memory->free_stream &&
           (memory->kind == CUSEAM_MEMORY_DEVICE || memory->kind == CUSEAM_MEMORY_STREAM_ORDERED);
}

static bool is_always_mapped(const cuseam_memory_info *memory) {
    return memory->kind == CUSEAM_MEMORY_EXPORTABLE || memory->kind == CUSEAM_MEMORY_IMPORTED ||
           memory->kind == CUSEAM_MEMORY_GROWABLE;
}

static bool memory_destroy_stalls(gpu *device, const cuseam_memory_info *memory) {
    return !is_freed_in_order(device, memory) && !is_always_mapped(memory) &&
           !mapped_pinned_find(device, memory);
}

/* cuMemFree would hold up every thread until the GPU is idle. cuMemFreeAsync takes cuMemAlloc's memory too,
   and gives it back at the stream's next sync. */
static cuseam_status free_in_order(const gpu *device, CUdeviceptr address) {
    CUSEAM_TRY(CU(device->cu, free_async, address, device->memory->free_stream));
    return CU(device->cu, stream_sync, device->memory->free_stream);
}

static cuseam_status destroy(const gpu *device, const cuseam_memory_info *memory) {
    if (is_freed_in_order(device, memory)) return free_in_order(device, native_pointer(memory->base));
    if (memory->kind == CUSEAM_MEMORY_PINNED) return CU(device->cu, free_pinned, memory->host);
    if (memory->kind == CUSEAM_MEMORY_REGISTERED) return CU(device->cu, host_unregister, memory->host);
    return CU(device->cu, free, native_pointer(memory->base));
}

/* A pool's memory outlives a reset, and is freed in the GPU's primary context, which is made anew if need be.
 */
static void free_after_reset(const gpu *device, const cuseam_memory_info *memory) {
    const driver *cu = device->cu;
    CUcontext primary;
    const relaxed_capture relaxed = relaxed_capture_enter(cu);
    if (cu->context_retain(&primary, device->device) == CUDA_SUCCESS) {
        if (cu->context_push(primary) == CUDA_SUCCESS) {
            (void)cu->free(native_pointer(memory->base));
            scope_pop(device);
        }
        (void)cu->context_release(device->device);
    }
    relaxed_capture_leave(cu, relaxed);
}

static cuseam_status destroy_mapped(gpu *device, const cuseam_memory_info *memory, seam_range *pinned) {
    const relaxed_capture relaxed = relaxed_capture_enter(device->cu);
    const cuseam_status status = pinned ? mapped_pinned_destroy(device, pinned)
                                 : memory->kind == CUSEAM_MEMORY_GROWABLE
                                     ? growable_destroy(device, memory)
                                     : exportable_destroy(device, memory);
    relaxed_capture_leave(device->cu, relaxed);
    return status;
}

/* Mapped blocks belong to no context, so they are released after a reset too. */
static cuseam_status memory_destroy(gpu *device, const cuseam_memory_info *memory) {
    seam_range *pinned = mapped_pinned_find(device, memory);
    if (pinned || is_always_mapped(memory)) return destroy_mapped(device, memory, pinned);
    if (memory->kind == CUSEAM_MEMORY_STREAM_ORDERED && device->memory->free_stream &&
        context_was_reset(device))
        free_after_reset(device, memory);
    RETURN_BESIDE_CAPTURES(device, destroy(device, memory));
}

cuseam_status memory_open(gpu *device) {
    device->memory = calloc(1, sizeof *device->memory);
    if (!device->memory) return SEAM_NO_MEMORY("a device");
    seam_mutex_init(&device->memory->mutex);
    if (!IS_CUDA || !has_native(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY)) return CUSEAM_OK;
    return CU(device->cu, stream_create, &device->memory->free_stream, CU_STREAM_NON_BLOCKING, 0);
}

cuseam_status memory_close(gpu *device, bool may_call_driver) {
    struct memory_state *state = device->memory;
    if (!state) return CUSEAM_OK;
    const cuseam_status status = may_call_driver && state->free_stream
                                     ? CU(device->cu, stream_destroy, state->free_stream)
                                     : CUSEAM_OK;
    /* Only a forked child has any left. */
    while (state->mapped_pinned && !seam_mutex_is_held(&state->mutex)) {
        seam_range *range = state->mapped_pinned;
        seam_range_remove(&state->mapped_pinned, range);
        free(range);
    }
    free(state);
    return status;
}

void memory_slots(cuseam_plugin_table *table) {
    table->memory_create = memory_create;
    table->memory_destroy = memory_destroy;
    table->memory_destroy_stalls = memory_destroy_stalls;
    pool_slots(table);
    exportable_slots(table);
    extent_slots(table);
    growable_slots(table);
    hint_slots(table);
}
