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
    CUSEAM_TRY(CU(cu, host_register, memory->host, memory->size,
                  CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    const cuseam_status status = CU(cu, pinned_address, address, memory->host, 0);
    if (status != CUSEAM_OK) (void)cu->host_unregister(memory->host);
    return status;
}

static cuseam_status create(const gpu *device, cuseam_memory_info *memory) {
    const driver *cu = device->cu;
    CUdeviceptr address = 0;
    switch (memory->kind) {
    case CUSEAM_MEMORY_EXPORTABLE: return exportable_create(device, memory);
    case CUSEAM_MEMORY_PINNED: CUSEAM_TRY(create_pinned(cu, memory, &address)); break;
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

static cuseam_status destroy(const gpu *device, const cuseam_memory_info *memory) {
    switch (memory->kind) {
    case CUSEAM_MEMORY_EXPORTABLE:
    case CUSEAM_MEMORY_IMPORTED: return exportable_destroy(device, memory);
    case CUSEAM_MEMORY_PINNED: return CU(device->cu, free_pinned, memory->host);
    case CUSEAM_MEMORY_REGISTERED: return CU(device->cu, host_unregister, memory->host);
    default: return CU(device->cu, free, native_pointer(memory->base));
    }
}

static cuseam_status memory_destroy(gpu *device, const cuseam_memory_info *memory) {
    RETURN_IN_CONTEXT(device, destroy(device, memory));
}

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
    RETURN_IN_CONTEXT(device,
                      CU(device->cu, free_async, native_pointer(memory->base), native_stream(stream)));
}

void memory_slots(cuseam_plugin_table *table) {
    table->memory_create = memory_create;
    table->memory_destroy = memory_destroy;
    table->memory_create_async = memory_create_async;
    table->memory_destroy_async = memory_destroy_async;
    exportable_slots(table);
    extent_slots(table);
    hint_slots(table);
}
