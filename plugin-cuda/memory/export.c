/* Exportable and imported memory: a physical block, mapped into a reserved range. */
#include "base/os/export_access.h"
#include "base/os/process.h"
#include "memory/memory.h"

#include <inttypes.h>

#define HANDLE_TYPE (SEAM_WINDOWS ? CU_MEM_HANDLE_TYPE_WIN32 : CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)

static cuseam_status properties_at(const gpu *device, cuseam_location location,
                                   CUmemAllocationProp *properties) {
    *properties = (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .requestedHandleTypes = HANDLE_TYPE,
                                        .location = memory_location(device, location)};
    return seam_export_access(&properties->win32HandleMetaData);
}

/* The device's attributes and the granularity query may both promise what the allocation then refuses. */
static cuseam_status explain_refusal(const gpu *device, cuseam_location location, cuseam_status status) {
    if (status != CUSEAM_ERROR_UNSUPPORTED && status != CUSEAM_ERROR_INVALID_ARGUMENT &&
        status != CUSEAM_ERROR_NO_DEVICE)
        return status;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                     "%s claims exportable %s memory, but its driver refused it%s: %s", device->info.name,
                     location == CUSEAM_LOCATION_DEVICE ? "device" : "host",
                     location > CUSEAM_LOCATION_HOST ? " (is there such a NUMA node?)" : "", seam_message());
}

static cuseam_status query_granularity(const gpu *device, cuseam_location location, uint64_t *granularity) {
    CUmemAllocationProp properties;
    CUSEAM_TRY(properties_at(device, location, &properties));
    size_t unit = 0;
    const cuseam_status status =
        CU(device->cu, granularity, &unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    *granularity = unit;
    return explain_refusal(device, location, status);
}

static cuseam_status memory_granularity(gpu *device, cuseam_location location, uint64_t *granularity) {
    RETURN_BESIDE_CAPTURES(device, query_granularity(device, location, granularity));
}

static CUmemAccessDesc access_from(const gpu *device, cuseam_location location,
                                   const cuseam_memory_info *memory) {
    return (CUmemAccessDesc){.location = memory_location(device, location),
                             .flags = is_read_only(memory) ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                           : CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

cuseam_status map_block(const gpu *device, CUmemGenericAllocationHandle block, cuseam_memory_info *memory) {
    const driver *cu = device->cu;
    const size_t size = memory->allocation_size;
    const bool on_host = memory->location != CUSEAM_LOCATION_DEVICE;
    const CUmemAccessDesc access[] = {access_from(device, CUSEAM_LOCATION_DEVICE, memory),
                                      access_from(device, memory->location, memory)};
    CUdeviceptr address = 0;

    cuseam_status status = CU(cu, range_reserve, &address, size, 0, 0, 0);
    if (status != CUSEAM_OK) goto release_block;
    if ((status = CU(cu, range_map, address, size, 0, block, 0)) != CUSEAM_OK) goto free_range;
    if ((status = CU(cu, range_allow, address, size, access, on_host ? 2 : 1)) != CUSEAM_OK) goto unmap;
    SEAM_SET_BITS(memory->base, address);
    SEAM_SET_BITS(memory->allocation, block);
    if (on_host) memory->host = (void *)(uintptr_t)address;
    return CUSEAM_OK;

unmap:
    (void)cu->range_unmap(address, size);
free_range:
    (void)cu->range_free(address, size);
release_block:
    (void)cu->block_release(block);
    return status;
}

cuseam_status exportable_create(const gpu *device, cuseam_memory_info *memory) {
    CUmemAllocationProp properties;
    CUSEAM_TRY(properties_at(device, memory->location, &properties));
    CUmemGenericAllocationHandle block;
    const cuseam_status status =
        CU(device->cu, block_create, &block, memory->allocation_size, &properties, 0);
    return status == CUSEAM_OK ? map_block(device, block, memory)
                               : explain_refusal(device, memory->location, status);
}

static CUmemGenericAllocationHandle block_of(const cuseam_memory_info *memory) {
    return (CUmemGenericAllocationHandle)SEAM_BITS(memory->allocation);
}

cuseam_status exportable_destroy(const gpu *device, const cuseam_memory_info *memory) {
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome,
                     CU(device->cu, range_unmap, native_pointer(memory->base), memory->allocation_size));
    seam_outcome_add(&outcome,
                     CU(device->cu, range_free, native_pointer(memory->base), memory->allocation_size));
    seam_outcome_add(&outcome, CU(device->cu, block_release, block_of(memory)));
    return seam_outcome_end(&outcome);
}

static cuseam_status export_block(const gpu *device, const cuseam_memory_info *memory,
                                  cuseam_os_handle *handle) {
    union {
        int descriptor;
        intptr_t win32;
    } exported = {.win32 = -1};
    const cuseam_status status = CU(device->cu, block_export, &exported, block_of(memory), HANDLE_TYPE, 0);
    if (status == CUSEAM_OK) *handle = SEAM_WINDOWS ? exported.win32 : exported.descriptor;
    return status == CUSEAM_ERROR_UNSUPPORTED ? explain_refusal(device, memory->location, status) : status;
}

static cuseam_status memory_export(gpu *device, const cuseam_memory_info *memory, cuseam_os_handle *handle) {
    RETURN_BESIDE_CAPTURES(device, export_block(device, memory, handle));
}

static bool blames_input(cuseam_status status) {
    return status != CUSEAM_OK && status != CUSEAM_ERROR_OUT_OF_MEMORY && status != CUSEAM_ERROR_DEVICE_LOST;
}

/* The driver may refuse a good handle as it does a wrong one, when it has no room for a copy of it. */
static cuseam_status explain_refused_import(cuseam_os_handle handle) {
    cuseam_os_handle copy = cuseam_os_handle_duplicate(handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return seam_system_failure("importing memory");
    cuseam_os_handle_close(&copy);
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                     "OS handle %" PRId64 " is not memory that this GPU exported: %s", handle,
                     seam_message());
}

/* This import never closes the descriptor, so it needs no duplicate. */
static cuseam_status import_block(const gpu *device, cuseam_os_handle handle, cuseam_memory_info *memory) {
    CUmemGenericAllocationHandle block;
    cuseam_status status = CU(device->cu, block_import, &block, (void *)(intptr_t)handle, HANDLE_TYPE);
    if (blames_input(status)) return explain_refused_import(handle);
    CUSEAM_TRY(status);
    status = map_block(device, block, memory);
    if (blames_input(status))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "the memory does not have the allocation_size of %" PRIu64
                         " bytes, or the location, that was claimed: %s",
                         memory->allocation_size, seam_message());
    return status;
}

static cuseam_status memory_import(gpu *device, cuseam_os_handle handle, cuseam_memory_info *memory) {
    RETURN_BESIDE_CAPTURES(device, import_block(device, handle, memory));
}

void exportable_slots(cuseam_plugin_table *table) {
    table->memory_granularity = memory_granularity;
    table->memory_export = memory_export;
    table->memory_import = memory_import;
}
