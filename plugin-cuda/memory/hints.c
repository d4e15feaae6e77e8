/* Hints about managed memory: by location from 12.2, and by device number before. */
#include "memory/memory.h"

_Static_assert((int)CUSEAM_ADVICE_SET_READ_MOSTLY == (int)CU_MEM_ADVISE_SET_READ_MOSTLY &&
                   (int)CUSEAM_ADVICE_SET_PREFERRED_LOCATION == (int)CU_MEM_ADVISE_SET_PREFERRED_LOCATION &&
                   (int)CUSEAM_ADVICE_UNSET_ACCESSED_BY == (int)CU_MEM_ADVISE_UNSET_ACCESSED_BY,
               "advice is passed to the driver as it is");

static CUdevice ordinal_of(const gpu *device, cuseam_location location) {
    return location == CUSEAM_LOCATION_DEVICE ? device->device : CU_DEVICE_CPU;
}

static CUmemLocation location_of(const gpu *device, cuseam_location location) {
    if (location == CUSEAM_LOCATION_HOST)
        return (CUmemLocation){.type = (CUmemLocationType)NEWER_LOCATION_HOST, .id = 0};
    return memory_location(device, location);
}

static cuseam_status memory_advise(gpu *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                   cuseam_advice advice, cuseam_location location) {
    const driver *cu = device->cu;
    /* Only a preferred location may be a NUMA node. */
    if (location > CUSEAM_LOCATION_HOST && advice != CUSEAM_ADVICE_SET_PREFERRED_LOCATION)
        location = CUSEAM_LOCATION_HOST;
    if (cu->advise)
        RETURN_BESIDE_CAPTURES(device, CU(cu, advise, native_pointer(pointer), size, (CUmem_advise)advice,
                                          location_of(device, location)));
    RETURN_BESIDE_CAPTURES(device, CU(cu, advise_ordinal, native_pointer(pointer), size, (CUmem_advise)advice,
                                      ordinal_of(device, location)));
}

static cuseam_status memory_prefetch(gpu *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                     cuseam_location location, OpaqueCUstream stream) {
    const driver *cu = device->cu;
    if (cu->prefetch)
        RETURN_BESIDE_CAPTURES(device, CU(cu, prefetch, native_pointer(pointer), size,
                                          location_of(device, location), 0, native_stream(stream)));
    RETURN_BESIDE_CAPTURES(device, CU(cu, prefetch_ordinal, native_pointer(pointer), size,
                                      ordinal_of(device, location), native_stream(stream)));
}

void hint_slots(cuseam_plugin_table *table) {
    table->memory_advise = memory_advise;
    table->memory_prefetch = memory_prefetch;
}
