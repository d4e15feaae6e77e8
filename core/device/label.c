#include "device/label.h"

static cuseam_status add_label(cuseam_device *device, const char *what, const seam_label *label,
                               cuseam_status status) {
    if (status == CUSEAM_OK) return status;
    seam_mutex_lock(&device->mutex);
    if (*label->text) seam_message_set("%s (%s \"%s\")", seam_message(), what, label->text);
    seam_mutex_unlock(&device->mutex);
    return status;
}

cuseam_status seam_label_stream_failure(cuseam_device *device, const seam_stream *stream,
                                        cuseam_status status) {
    return add_label(device, "stream", &stream->label, status);
}

cuseam_status seam_label_memory_failure(cuseam_device *device, uint64_t address, cuseam_status status) {
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_span *span = seam_registry_find_span(&device->registry, address);
    if (span) (void)add_label(device, "memory", &span->label, status);
    seam_registry_read_end(reader);
    return status;
}
