#include "memory/captured.h"

#include "memory/memory.h"
#include "stream/capture.h"
#include "stream/stream.h"

static cuseam_status release_plain(cuseam_device *device, seam_object *object) {
    return SEAM_CALL_RELEASE(device, object, memory_destroy, &((seam_captured_memory *)object)->info);
}

static seam_cost cost_of_plain(cuseam_device *device, const seam_object *object) {
    return seam_memory_cost(device, &((const seam_captured_memory *)object)->info);
}

static const seam_kind captured_kind = {
    .name = "graph's memory", .is_used_by_work = true, .cost_of = cost_of_plain, .release = release_plain};

static OpaqueCUstream handle_of(const seam_stream *stream) {
    OpaqueCUstream handle;
    SEAM_SET_BITS(handle, stream->object.bits);
    return handle;
}

static bool replays_can_allocate(const cuseam_device *device) {
    return device->table->capture_extent && device->table->memory_destroy_async &&
           seam_device_support(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) == CUSEAM_SUPPORT_NATIVE;
}

/* With the context's mutex held. The driver may give a freed address out again, so the newest counts. */
static seam_captured_memory *find(const seam_recording *recording, uint64_t address) {
    for (seam_object *each = recording->allocations; each; each = each->next) {
        seam_captured_memory *memory = (seam_captured_memory *)each;
        if (address - each->bits < memory->info.size && (memory->size || !each->borrowed)) return memory;
    }
    return NULL;
}

static bool reuse_plain(seam_recording *recording, uint64_t size, const seam_stream *stream,
                        OpaqueCUdeviceptr *memory) {
    seam_context *context = recording->capture.device->context;
    seam_captured_memory *best = NULL;
    seam_mutex_lock(&context->mutex);
    for (seam_object *each = recording->allocations; each; each = each->next) {
        seam_captured_memory *freed = (seam_captured_memory *)each;
        if (!freed->size && freed->freed_on == stream->work && freed->info.size >= size &&
            (!best || freed->info.size < best->info.size))
            best = freed;
    }
    if (best) {
        best->size = size;
        *memory = best->info.base;
    }
    seam_mutex_unlock(&context->mutex);
    return best != NULL;
}

cuseam_status seam_captured_alloc(cuseam_device *device, uint64_t size, const seam_stream *stream,
                                  OpaqueCUdeviceptr *memory) {
    seam_recording *recording = seam_recording_of(device, stream);
    const bool at_replay = replays_can_allocate(device);
    if (!at_replay && !recording)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "%s cannot allocate in another library's capture; allocate before it begins",
                         device->info.selector);
    if (size > device->info.memory_size)
        return SEAM_FAIL(CUSEAM_ERROR_OUT_OF_MEMORY,
                         "%s has no room for %" PRIu64 " bytes: it has %" PRIu64 " in all",
                         device->info.selector, size, device->info.memory_size);
    if (!at_replay && reuse_plain(recording, size, stream, memory)) return CUSEAM_OK;

    seam_captured_memory *made = seam_object_new(&captured_kind, sizeof *made);
    if (!made) return CUSEAM_ERROR_OUT_OF_MEMORY;
    made->info = (cuseam_memory_info){.struct_size = sizeof made->info,
                                      .kind = at_replay ? CUSEAM_MEMORY_STREAM_ORDERED : CUSEAM_MEMORY_DEVICE,
                                      .size = size,
                                      .allocation_size = size};
    const cuseam_status status = at_replay
                                     ? SEAM_CALL(device, memory_create_async, &made->info, handle_of(stream))
                                     : seam_memory_create(device, &made->info);
    if (status == CUSEAM_OK) *memory = made->info.base;
    /* The end of another library's capture goes unseen, so a record would outlive the memory. */
    if (status != CUSEAM_OK || !recording) {
        free(made);
        return status;
    }
    made->object.bits = SEAM_BITS(*memory);
    made->object.borrowed = at_replay;
    made->size = size;
    seam_mutex_lock(&device->context->mutex);
    made->object.next = recording->allocations;
    recording->allocations = &made->object;
    seam_mutex_unlock(&device->context->mutex);
    return CUSEAM_OK;
}

cuseam_status seam_captured_free(cuseam_device *device, OpaqueCUdeviceptr memory, const seam_stream *stream) {
    const uint64_t address = SEAM_BITS(memory);
    if (seam_memory_kind_at(device, memory, NULL))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "memory 0x%" PRIx64 " was not allocated in this capture, and each replay would free "
                         "it again; free it after the capture",
                         address);
    seam_recording *recording = seam_recording_of(device, stream);
    seam_mutex_lock(&device->context->mutex);
    seam_captured_memory *own = recording ? find(recording, address) : NULL;
    cuseam_plugin_extent extent = {.address = own ? own->object.bits : 0, .size = own ? own->size : 0};
    seam_mutex_unlock(&device->context->mutex);
    if (!own) CUSEAM_TRY(seam_captured_find_foreign(device, stream, address, &extent));
    if (!extent.size || extent.address != address)
        return SEAM_FAIL(
            CUSEAM_ERROR_INVALID_HANDLE,
            "memory 0x%" PRIx64
            " is unknown here: pass the first byte of what this capture allocated, and free it only once",
            address);

    const cuseam_memory_info info = {.struct_size = sizeof info,
                                     .kind = CUSEAM_MEMORY_STREAM_ORDERED,
                                     .base = memory,
                                     .size = extent.size,
                                     .allocation_size = extent.size};
    if (!own || own->object.borrowed)
        CUSEAM_TRY(SEAM_CALL(device, memory_destroy_async, &info, handle_of(stream)));
    if (!own) return CUSEAM_OK;
    seam_mutex_lock(&device->context->mutex);
    own->size = 0;
    own->freed_on = stream->work;
    seam_mutex_unlock(&device->context->mutex);
    return CUSEAM_OK;
}

bool seam_captured_find_own(cuseam_device *device, const seam_stream *stream, uint64_t address,
                            cuseam_plugin_extent *extent) {
    const seam_recording *recording = seam_recording_of(device, stream);
    if (!recording) return false;
    seam_mutex_lock(&device->context->mutex);
    const seam_captured_memory *own = find(recording, address);
    if (own) *extent = (cuseam_plugin_extent){.address = own->object.bits, .size = own->size};
    seam_mutex_unlock(&device->context->mutex);
    return own != NULL;
}

cuseam_status seam_captured_find_foreign(cuseam_device *device, const seam_stream *stream, uint64_t address,
                                         cuseam_plugin_extent *extent) {
    *extent = (cuseam_plugin_extent){.struct_size = sizeof *extent};
    if (!stream->object.bits || !replays_can_allocate(device)) return CUSEAM_OK;
    return SEAM_CALL(device, capture_extent, handle_of(stream), address, extent);
}
