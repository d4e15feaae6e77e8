/* Memory that a graphics API allocated, and the buffers in it. */
#include "sharing/external.h"

#include "device/room.h"
#include "memory/memory.h"
#include "stream/stream.h"

typedef struct external_memory {
    seam_object object;
    uint64_t allocation_size;
    bool dedicated;
} external_memory;

/* More than any address space holds, and far enough from 2^64 that a driver's rounding cannot wrap. */
#define MAX_ALLOCATION_SIZE (UINT64_C(1) << 57)

SEAM_DEFINE_RELEASE(release_memory, OpaqueCUexternalMemory, external_memory_destroy)

static const seam_kind external_kind = {
    .name = "external memory", .is_used_by_work = true, .release = release_memory};

cuseam_status seam_external_check_import(cuseam_device *device, cuseam_feature feature, bool direct3d,
                                         cuseam_os_handle handle, const cuseam_uuid *uuid, const char *what) {
    CUSEAM_TRY(seam_check_os_handle(handle));
    if (uuid) CUSEAM_TRY(seam_device_match(device, uuid, what));
    if (direct3d && !SEAM_WINDOWS)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "the %s has a Direct3D 12 type, which exists only on Windows", what);
    return seam_device_require(device, feature);
}

cuseam_status cuseam_external_memory_import(cuseam_device *device, const cuseam_external_memory_desc *desc,
                                            OpaqueCUexternalMemory *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(desc);
    cuseam_external_memory_desc ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_external_memory_desc, allocation_size, &ours, desc));
    CUSEAM_TRY(seam_check_flags(ours.flags, CUSEAM_EXTERNAL_DEDICATED, "cuseam_external_memory_desc.flags"));
    CUSEAM_TRY(seam_check_flags(ours.reserved, 0, "cuseam_external_memory_desc.reserved"));
    if (ours.type > CUSEAM_EXTERNAL_MEMORY_D3D12_RESOURCE)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_external_memory_type", ours.type);
    if (ours.allocation_size == 0 || ours.allocation_size > MAX_ALLOCATION_SIZE)
        return SEAM_INVALID("external memory cannot have an `allocation_size` of %" PRIu64
                            "; give the size with which it was allocated",
                            ours.allocation_size);
    CUSEAM_TRY(seam_external_check_import(device, CUSEAM_FEATURE_EXTERNAL_MEMORY,
                                          ours.type != CUSEAM_EXTERNAL_MEMORY_OPAQUE, ours.handle,
                                          ours.device_uuid, "memory"));
    if (ours.type == CUSEAM_EXTERNAL_MEMORY_D3D12_RESOURCE) ours.flags |= CUSEAM_EXTERNAL_DEDICATED;

    external_memory *record = seam_object_new(&external_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, external_memory_import, &ours, memory);
    record->allocation_size = ours.allocation_size;
    record->dedicated = ours.flags & CUSEAM_EXTERNAL_DEDICATED;
    return seam_external_keep(device, status, &record->object, memory->bytes, NULL);
}

cuseam_status seam_external_keep(cuseam_device *device, cuseam_status status, seam_object *object,
                                 unsigned char handle[8], seam_object *parent) {
    if (status != CUSEAM_OK) {
        free(object);
        seam_bits_store(handle, 0);
        return status;
    }
    object->bits = seam_bits_load(handle);
    seam_registry_add(&device->registry, object, parent);
    return CUSEAM_OK;
}

cuseam_status seam_external_check_mapping(cuseam_device *device, OpaqueCUexternalMemory memory,
                                          uint64_t offset, uint64_t alignment, uint64_t size,
                                          const char *what, seam_object **found) {
    external_memory *record = seam_object_get(device, &external_kind, SEAM_BITS(memory));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    if (record->dedicated && offset != 0)
        return SEAM_INVALID("dedicated memory has its one %s at offset 0, not %" PRIu64
                            "; if it holds several, import it without CUSEAM_EXTERNAL_DEDICATED",
                            what, offset);
    if (offset % alignment != 0)
        return SEAM_INVALID("the %s's offset %" PRIu64 " is misaligned; bind it at a multiple of %" PRIu64,
                            what, offset, alignment);
    if (offset > record->allocation_size || size > record->allocation_size - offset)
        return SEAM_INVALID("the %s's %" PRIu64 " bytes at offset %" PRIu64
                            " reach past the end of external memory of %" PRIu64 " bytes",
                            what, size, offset, record->allocation_size);
    *found = &record->object;
    return CUSEAM_OK;
}

cuseam_status cuseam_external_memory_map_buffer(cuseam_device *device, OpaqueCUexternalMemory memory,
                                                uint64_t offset, uint64_t size, OpaqueCUdeviceptr *buffer) {
    SEAM_OUTPUT(buffer);
    SEAM_ENTER(device);
    seam_object *parent = NULL;
    CUSEAM_TRY(seam_external_check_mapping(device, memory, offset, CUSEAM_EXTERNAL_OFFSET_ALIGNMENT, size,
                                           "buffer", &parent));
    if (size == 0) return SEAM_INVALID("cannot map a buffer of size 0");
    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_EXTERNAL, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, external_memory_map_buffer, memory, offset, size, &record->info.base);
    if (status != CUSEAM_OK) {
        free(record);
        return status;
    }
    *buffer = seam_memory_add(device, record, parent);
    return CUSEAM_OK;
}

cuseam_status cuseam_external_memory_destroy(cuseam_device *device, OpaqueCUexternalMemory memory) {
    return seam_object_destroy(device, &external_kind, SEAM_BITS(memory), __func__);
}

cuseam_status cuseam_external_memory_destroy_async(cuseam_device *device, OpaqueCUexternalMemory memory,
                                                   OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &external_kind, SEAM_BITS(memory), stream, __func__);
}
