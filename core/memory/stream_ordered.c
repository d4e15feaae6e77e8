/* Allocation and release in the order of a stream. */
#include "device/room.h"
#include "memory/captured.h"
#include "memory/memory.h"
#include "memory/pool.h"
#include "stream/stream.h"

/* Gives the stream if it is being captured, and else null. */
static cuseam_status find_captured(cuseam_device *device, OpaqueCUstream stream,
                                   const seam_stream **captured) {
    bool capturing = false;
    const seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (seam_stream_may_be_captured(device, found))
        CUSEAM_TRY(seam_stream_capturing(device, stream, &capturing));
    *captured = capturing ? found : NULL;
    return CUSEAM_OK;
}

cuseam_status cuseam_alloc_async(cuseam_device *device, uint64_t size, OpaqueCUstream stream,
                                 OpaqueCUdeviceptr *memory) {
    const seam_stream *captured;
    seam_pool *pool;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY));
    CUSEAM_TRY(find_captured(device, stream, &captured));
    CUSEAM_TRY(seam_pool_prepare(device, &pool));
    if (captured) return seam_captured_alloc(device, size, captured, memory);
    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_STREAM_ORDERED, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    if (device->info.vendor == CUSEAM_VENDOR_HOST) seam_make_room_on_host(device);
    SEAM_CALL_WITH_ROOM(status, device, memory_create_async, &record->info, stream);
    if (status == CUSEAM_OK) seam_pool_count_allocation(pool, size);
    return seam_memory_keep(device, record, status, memory);
}

/* The driver's pool can use the memory again at once, for later work on the same stream. */
static cuseam_status free_in_order(cuseam_device *device, OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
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

static cuseam_status free_pooled(cuseam_device *device, OpaqueCUdeviceptr memory, uint64_t size,
                                 OpaqueCUstream stream) {
    if (device->table->memory_destroy_async &&
        seam_device_support(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) == CUSEAM_SUPPORT_NATIVE)
        CUSEAM_TRY(free_in_order(device, memory, stream));
    else
        CUSEAM_TRY(seam_object_destroy_async(device, &seam_memory_kind, SEAM_BITS(memory), stream,
                                             "cuseam_free_async"));
    seam_pool_count_release(device, size);
    return CUSEAM_OK;
}

static cuseam_status free_on_stream(cuseam_device *device, OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    const seam_stream *captured;
    CUSEAM_TRY(find_captured(device, stream, &captured));
    if (captured) return seam_captured_free(device, memory, captured);
    const uint64_t pooled = seam_pool_size_at(device, memory);
    if (pooled) return free_pooled(device, memory, pooled, stream);
    if (seam_memory_kind_at(device, memory, NULL) == CUSEAM_MEMORY_REGISTERED)
        return SEAM_INVALID("memory 0x%" PRIx64
                            " is registered, and so is yours again when its release returns; use cuseam_free",
                            SEAM_BITS(memory));
    return seam_object_destroy_async(device, &seam_memory_kind, SEAM_BITS(memory), stream,
                                     "cuseam_free_async");
}

/* What a capture allocated is in no registry, and goes with that capture. */
static cuseam_status free_after_loss(cuseam_device *device, OpaqueCUdeviceptr memory) {
    if (seam_any_capture(device) && !seam_memory_kind_at(device, memory, NULL))
        return seam_device_check_not_lost(device);
    return cuseam_free(device, memory);
}

cuseam_status cuseam_free_async(cuseam_device *device, OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    if (CUSEAM_IS_NULL(memory)) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (seam_forked(device)) return cuseam_free(device, memory);
    if (device->state == SEAM_DEVICE_LOST) return free_after_loss(device, memory);
    const cuseam_status status = free_on_stream(device, memory, stream);
    /* This may be the first call to meet the loss, as at exit. */
    return status == CUSEAM_ERROR_DEVICE_LOST ? free_after_loss(device, memory) : status;
}
