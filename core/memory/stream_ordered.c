/* Allocation and release in the order of a stream. */
#include "device/room.h"
#include "memory/memory.h"
#include "stream/stream.h"

cuseam_status cuseam_alloc_async(cuseam_device *device, uint64_t size, OpaqueCUstream stream,
                                 OpaqueCUdeviceptr *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY));
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, NULL));
    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_STREAM_ORDERED, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    if (device->info.vendor == CUSEAM_VENDOR_HOST) seam_make_room_on_host(device);
    SEAM_CALL_WITH_ROOM(status, device, memory_create_async, &record->info, stream);
    return seam_memory_keep(device, record, status, memory);
}

/* The driver's pool can use the memory again at once, for later work on the same stream. */
static cuseam_status free_in_order(cuseam_device *device, OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, "cuseam_free_async", NULL));
    if (!device->context->has_freed_in_order) device->context->has_freed_in_order = true;
    /* It leaves the registry first, because the pool may hand the address to another thread at once. */
    seam_object *taken = seam_registry_take(&device->registry, &seam_memory_kind, SEAM_BITS(memory));
    if (!taken) return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "another thread has freed the memory");
    const cuseam_status status =
        SEAM_CALL(device, memory_destroy_async, &((seam_memory *)taken)->info, stream);
    if (status == CUSEAM_OK)
        free(taken);
    else
        seam_registry_add(&device->registry, taken, NULL);
    return status;
}

cuseam_status cuseam_free_async(cuseam_device *device, OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    if (CUSEAM_IS_NULL(memory)) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (device->state == SEAM_DEVICE_LOST || seam_forked(device)) return cuseam_free(device, memory);
    const cuseam_memory_kind kind = seam_memory_kind_at(device, memory, NULL);
    if (kind == CUSEAM_MEMORY_REGISTERED)
        return SEAM_INVALID("memory 0x%" PRIx64
                            " is registered, and so is yours again when its release returns; use cuseam_free",
                            SEAM_BITS(memory));
    if (kind != CUSEAM_MEMORY_STREAM_ORDERED || !device->table->memory_destroy_async ||
        seam_device_support(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) != CUSEAM_SUPPORT_NATIVE)
        return seam_object_destroy_async(device, &seam_memory_kind, SEAM_BITS(memory), stream, __func__);
    const cuseam_status status = free_in_order(device, memory, stream);
    /* This may be the first call to meet the loss, as at exit. */
    return status == CUSEAM_ERROR_DEVICE_LOST ? cuseam_free(device, memory) : status;
}
