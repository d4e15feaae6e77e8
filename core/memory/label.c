/* The calls that set labels. */
#include "memory/memory.h"
#include "stream/stream.h"

static cuseam_status set_label(cuseam_device *device, seam_label *label, const char *text) {
    const size_t size = strlen(text);
    if (size > CUSEAM_MAX_LABEL_SIZE)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "the label has %zu bytes, but CUSEAM_MAX_LABEL_SIZE is %d", size,
                         CUSEAM_MAX_LABEL_SIZE);
    seam_mutex_lock(&device->mutex);
    memcpy(label->text, text, size + 1);
    seam_mutex_unlock(&device->mutex);
    return CUSEAM_OK;
}

cuseam_status cuseam_stream_set_label(cuseam_device *device, OpaqueCUstream stream, const char *label) {
    SEAM_ENTER(device);
    seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (!label) label = "";
    CUSEAM_TRY(set_label(device, &found->label, label));
    if (device->table->profile_stream) device->table->profile_stream(device->backend, stream, label);
    return CUSEAM_OK;
}

cuseam_status cuseam_memory_set_label(cuseam_device *device, OpaqueCUdeviceptr memory, const char *label) {
    SEAM_ENTER(device);
    seam_memory *found = seam_object_get(device, &seam_memory_kind, SEAM_BITS(memory));
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (!label) label = "";
    CUSEAM_TRY(set_label(device, &found->span.label, label));
    if (device->table->profile_memory)
        device->table->profile_memory(device->backend, memory, found->info.allocation_size, label);
    return CUSEAM_OK;
}
