/* Memory that leaves and enters the process as an OS handle. */
#include "device/room.h"
#include "memory/memory.h"

static cuseam_status granularity_at(cuseam_device *device, cuseam_location location, uint64_t *granularity) {
    CUSEAM_TRY(seam_check_location(location));
    CUSEAM_TRY(seam_device_require(device, location == CUSEAM_LOCATION_DEVICE
                                               ? CUSEAM_FEATURE_EXPORTABLE_MEMORY
                                               : CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY));
    CUSEAM_TRY(SEAM_CALL(device, memory_granularity, location, granularity));
    if (*granularity == 0) return SEAM_FAIL(CUSEAM_ERROR_DRIVER, "the driver gave a granularity of 0");
    return CUSEAM_OK;
}

cuseam_status cuseam_memory_granularity(cuseam_device *device, cuseam_location location,
                                        uint64_t *granularity) {
    SEAM_OUTPUT(granularity);
    SEAM_ENTER(device);
    return granularity_at(device, location, granularity);
}

cuseam_status cuseam_alloc_exportable(cuseam_device *device, uint64_t size, cuseam_location location,
                                      OpaqueCUdeviceptr *memory) {
    uint64_t granularity = 0;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(granularity_at(device, location, &granularity));

    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_EXPORTABLE, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->info.location = location;
    cuseam_round_up(size, granularity, &record->info.allocation_size);
    return seam_memory_keep(device, record, seam_memory_create(device, &record->info), memory);
}

cuseam_status cuseam_memory_export(cuseam_device *device, OpaqueCUdeviceptr memory,
                                   cuseam_exported_memory *exported) {
    cuseam_exported_memory ours = {.handle = CUSEAM_OS_HANDLE_NONE};
    seam_memory *record;
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_exported_memory, device_uuid, exported));
    SEAM_STRUCT_WRITE(exported, &ours);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_memory_get(device, memory, CUSEAM_MEMORY_EXPORTABLE, "cuseam_alloc_exportable", &record));
    CUSEAM_TRY(SEAM_CALL(device, memory_export, &record->info, &ours.handle));
    ours.location = record->info.location;
    ours.size = record->info.size;
    ours.allocation_size = record->info.allocation_size;
    ours.device_uuid = device->info.uuid;
    SEAM_STRUCT_WRITE(exported, &ours);
    return CUSEAM_OK;
}

cuseam_status cuseam_memory_import(cuseam_device *device, const cuseam_exported_memory *exported,
                                   OpaqueCUdeviceptr *memory) {
    cuseam_exported_memory ours;
    uint64_t granularity = 0;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(exported);
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_exported_memory, device_uuid, &ours, exported));
    CUSEAM_TRY(seam_check_flags(ours.flags, CUSEAM_MEMORY_FLAG_READ_ONLY, "cuseam_exported_memory.flags"));
    CUSEAM_TRY(seam_check_flags(ours.reserved, 0, "cuseam_exported_memory.reserved"));
    CUSEAM_TRY(seam_check_os_handle(ours.handle));
    CUSEAM_TRY(seam_check_size(ours.size, __func__));
    CUSEAM_TRY(seam_check_size(ours.allocation_size, __func__));
    CUSEAM_TRY(seam_device_match(device, &ours.device_uuid, "memory"));
    CUSEAM_TRY(granularity_at(device, ours.location, &granularity));
    if (ours.flags & CUSEAM_MEMORY_FLAG_READ_ONLY)
        CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_READ_ONLY_IMPORT));
    if (ours.size > ours.allocation_size || ours.allocation_size % granularity != 0)
        return SEAM_INVALID("allocation_size %" PRIu64 " must be a multiple of %" PRIu64
                            " that holds size %" PRIu64 "; pass both as cuseam_memory_export gave them",
                            ours.allocation_size, granularity, ours.size);

    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_IMPORTED, ours.size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->info.location = ours.location;
    record->info.allocation_size = ours.allocation_size;
    record->info.flags = ours.flags;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, memory_import, ours.handle, &record->info);
    return seam_memory_keep(device, record, status, memory);
}
