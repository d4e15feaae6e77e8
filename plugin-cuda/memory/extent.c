/* What the driver knows of an address that another library or another device allocated. */
#include "memory/memory.h"

typedef struct pointer_facts {
    unsigned type, managed, access;
    int ordinal;
    CUcontext context;
    CUdeviceptr device_address, start;
    size_t size;
} pointer_facts;

/* An unknown address gives success and a type of 0. */
static cuseam_status query(const driver *cu, CUdeviceptr address, pointer_facts *facts) {
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                  CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                  CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&facts->type,    &facts->managed,        &facts->access, &facts->ordinal,
                      &facts->context, &facts->device_address, &facts->start,  &facts->size};
    return CU(cu, pointer_attributes, SEAM_LENGTH(keys), keys, values, address);
}

/* Copies work without it, through the host. It stays on, since the context is not ours alone. */
static void try_peer_access(gpu *device, const pointer_facts *facts) {
    const driver *cu = device->cu;
    if (!cu->peer_possible || !cu->peer_enable || !facts->context || facts->ordinal < 0 ||
        facts->ordinal >= 64)
        return;
    const uint64_t bit = UINT64_C(1) << facts->ordinal;
    if (atomic_fetch_or(&device->peers_tried, bit) & bit) return;
    CUdevice peer;
    int possible = 0;
    if (cu->device_get(&peer, facts->ordinal) == CUDA_SUCCESS &&
        cu->peer_possible(&possible, device->device, peer) == CUDA_SUCCESS && possible)
        (void)cu->peer_enable(facts->context, 0);
}

static uint32_t places_of(gpu *device, CUdeviceptr address, const pointer_facts *facts) {
    if (facts->managed) return CUSEAM_PLACE_MANAGED;
    const bool on_host = facts->type == CU_MEMORYTYPE_HOST;
    const bool elsewhere = !on_host && facts->ordinal != device->ordinal;
    if (elsewhere) try_peer_access(device, facts);
    const bool reachable = !elsewhere && facts->device_address == address &&
                           facts->access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE &&
                           (on_host || !facts->context || facts->context == device->context);
    const bool read_only = !elsewhere && facts->access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
    return (on_host ? CUSEAM_PLACE_HOST : 0U) | (reachable ? 0U : CUSEAM_PLACE_PEER) |
           (read_only ? CUSEAM_PLACE_READ_ONLY : 0U);
}

static cuseam_status find_extent(gpu *device, CUdeviceptr address, cuseam_plugin_extent *extent) {
    pointer_facts facts = {0};
    CUSEAM_TRY(query(device->cu, address, &facts));
    if (facts.type == 0) return CUSEAM_OK;
    extent->places = places_of(device, address, &facts);
    extent->address = (uint64_t)facts.start;
    extent->size = facts.size;
    if (facts.context) return CUSEAM_OK;

    /* Memory with no context is a pool's or is mapped by hand. The range is then all that is reserved, which
       may have holes. */
    CUdeviceptr start = 0;
    size_t size = 0;
    const CUresult result = device->cu->address_range(&start, &size, address);
    /* For host memory the driver gives the right size and a start that is not in this address space. */
    if (result == CUDA_SUCCESS && address - start >= size && size == facts.size) start = facts.start;
    extent->reserved_end = extent->address + extent->size;
    extent->address = (uint64_t)start;
    extent->size = result == CUDA_SUCCESS ? size : 0;
    if (result == CUDA_ERROR_NOT_FOUND || result == CUDA_ERROR_INVALID_VALUE) return CUSEAM_OK;
    return driver_check(device->cu, result, driver_name_address_range);
}

static cuseam_status memory_extent(gpu *device, uint64_t address, cuseam_plugin_extent *extent) {
    RETURN_IN_CONTEXT(device, find_extent(device, (CUdeviceptr)address, extent));
}

void extent_slots(cuseam_plugin_table *table) {
    table->memory_extent = memory_extent;
}
