#include "memory/memory.h"
#include "stream/stream.h"

/* Checks the stream and one range, and `host` too if it is in memory that the device pinned. The device's own
 * memory takes one read section and no plugin call. */
static inline cuseam_status check_range(cuseam_device *device, OpaqueCUdeviceptr pointer, const void *host,
                                        uint64_t size, const char *what, OpaqueCUstream stream,
                                        seam_stream **found) {
    const OpaqueCUdeviceptr other_end = cuseam_ptr_from_address((uintptr_t)host);
    seam_reader *reader = seam_registry_read(&device->registry);
    *found = seam_stream_find(device, stream);
    const bool fine = seam_memory_owned(device, pointer, size);
    const seam_span *pinned = host ? seam_registry_find_span(&device->registry, SEAM_BITS(other_end)) : NULL;
    const bool host_is_fine = !pinned || seam_span_reaches(pinned, other_end, size);
    seam_registry_read_end(reader);
    if (!*found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (size == 0) return CUSEAM_OK;
    if (!fine) CUSEAM_TRY(seam_memory_check(device, pointer, size, what, NULL));
    return host_is_fine ? CUSEAM_OK : seam_memory_check(device, other_end, size, "host memory", NULL);
}

/* A graph would use the host pointer at each replay, long after the caller has it back. */
static cuseam_status check_captured_host(cuseam_device *device, const void *host, uint64_t size,
                                         OpaqueCUstream stream) {
    bool capturing;
    CUSEAM_TRY(seam_stream_capturing(device, stream, &capturing));
    if (!capturing) return CUSEAM_OK;
    const cuseam_status status =
        seam_memory_check(device, cuseam_ptr_from_address((uintptr_t)host), size, "host memory", NULL);
    if (status != CUSEAM_ERROR_INVALID_HANDLE) return status;
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                     "a transfer with pageable host memory cannot be captured; use "
                     "cuseam_alloc_pinned or cuseam_memory_register");
}

static inline cuseam_status check_transfer(cuseam_device *device, OpaqueCUdeviceptr pointer, const void *host,
                                           uint64_t size, const char *what, OpaqueCUstream stream) {
    seam_stream *found;
    CUSEAM_TRY(check_range(device, pointer, host, size, what, stream, &found));
    if (size == 0) return CUSEAM_OK;
    if (!host) return SEAM_INVALID("the host pointer of a transfer of %" PRIu64 " bytes is null", size);
    return seam_stream_may_be_captured(device, found) ? check_captured_host(device, host, size, stream)
                                                      : CUSEAM_OK;
}

cuseam_status cuseam_upload(cuseam_device *device, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    SEAM_ENTER(device);
    CUSEAM_TRY(check_transfer(device, dst, src, size, "destination", stream));
    return size ? SEAM_CALL(device, upload, dst, src, size, stream) : CUSEAM_OK;
}

cuseam_status cuseam_download(cuseam_device *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    SEAM_ENTER(device);
    CUSEAM_TRY(check_transfer(device, src, dst, size, "source", stream));
    return size ? SEAM_CALL(device, download, dst, src, size, stream) : CUSEAM_OK;
}

cuseam_status cuseam_copy(cuseam_device *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src, uint64_t size,
                          OpaqueCUstream stream) {
    SEAM_ENTER(device);
    seam_reader *reader = seam_registry_read(&device->registry);
    const bool stream_known = seam_stream_find(device, stream) != NULL;
    const bool owned = seam_memory_owned(device, dst, size) && seam_memory_owned(device, src, size);
    seam_registry_read_end(reader);
    if (!stream_known) return CUSEAM_ERROR_INVALID_HANDLE;
    if (size == 0) return CUSEAM_OK;
    if (!owned) {
        CUSEAM_TRY(seam_memory_check(device, dst, size, "destination", NULL));
        CUSEAM_TRY(seam_memory_check(device, src, size, "source", NULL));
    }
    if (seam_overlaps(SEAM_BITS(dst), SEAM_BITS(src), size))
        return seam_refuse_overlap(SEAM_BITS(dst), SEAM_BITS(src), size);
    return SEAM_CALL(device, copy, dst, src, size, stream);
}

cuseam_status cuseam_fill(cuseam_device *device, OpaqueCUdeviceptr dst, uint32_t value, uint32_t value_size,
                          uint64_t size, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    if (value_size != 1 && value_size != 2 && value_size != 4)
        return SEAM_INVALID("cuseam_fill: value_size is %" PRIu32 ", but must be 1, 2 or 4", value_size);
    if ((uint64_t)value >> (8 * value_size))
        return SEAM_INVALID("cuseam_fill: the value 0x%" PRIx32 " does not fit in value_size %" PRIu32, value,
                            value_size);
    CUSEAM_TRY(check_range(device, dst, NULL, size, "destination", stream, &found));
    if ((SEAM_BITS(dst) | size) % value_size != 0)
        return SEAM_INVALID("cuseam_fill: the address 0x%" PRIx64 " and the size %" PRIu64
                            " must be multiples of value_size %" PRIu32,
                            SEAM_BITS(dst), size, value_size);
    return size ? SEAM_CALL(device, fill, dst, value, value_size, size, stream) : CUSEAM_OK;
}
