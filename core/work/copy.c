#include "work/copy.h"

#include "memory/memory.h"
#include "stream/stream.h"

/* Inside a read section: whether the range lies in one of the device's own allocations, which allows what is
   done to it. That takes no plugin call. It gives the range's CUSEAM_PLACE_ bits. */
static inline bool is_own(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size, bool is_written,
                          uint32_t *places) {
    const seam_span *span = seam_registry_find_span(&device->registry, SEAM_BITS(pointer));
    *places = span ? span->places : 0;
    return span && seam_span_reaches(span, pointer, size) &&
           !(is_written && (*places & CUSEAM_PLACE_READ_ONLY));
}

/* For a range that is_own does not pass. */
static cuseam_status check_other(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                 bool is_written, const char *what, uint32_t *places) {
    return is_written ? seam_memory_check_writable(device, pointer, size, what, places)
                      : seam_memory_check(device, pointer, size, what, places);
}

static inline cuseam_status check_fill(cuseam_device *device, OpaqueCUdeviceptr dst, uint64_t size,
                                       OpaqueCUstream stream) {
    uint32_t places;
    seam_reader *reader = seam_registry_read(&device->registry);
    const bool stream_known = seam_stream_find(device, stream) != NULL;
    const bool owned = is_own(device, dst, size, true, &places);
    seam_registry_read_end(reader);
    if (!stream_known) return CUSEAM_ERROR_INVALID_HANDLE;
    return size == 0 || owned ? CUSEAM_OK
                              : seam_memory_check_writable(device, dst, size, "destination", NULL);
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

cuseam_status seam_transfer_check(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                  bool is_upload, const void *host, uint64_t host_size, OpaqueCUstream stream,
                                  uint32_t *places) {
    const OpaqueCUdeviceptr other_end = cuseam_ptr_from_address((uintptr_t)host);
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_stream *found = seam_stream_find(device, stream);
    const bool owned = is_own(device, pointer, size, is_upload, places);
    const seam_span *pinned = host ? seam_registry_find_span(&device->registry, SEAM_BITS(other_end)) : NULL;
    const bool host_is_fine = !pinned || (seam_span_reaches(pinned, other_end, host_size) &&
                                          (is_upload || !(pinned->places & CUSEAM_PLACE_READ_ONLY)));
    seam_registry_read_end(reader);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (size == 0) return CUSEAM_OK;
    if (!owned)
        CUSEAM_TRY(
            check_other(device, pointer, size, is_upload, is_upload ? "destination" : "source", places));
    if (!host_is_fine) CUSEAM_TRY(check_other(device, other_end, host_size, !is_upload, "host memory", NULL));
    if (!host) return SEAM_INVALID("the host pointer of a transfer of %" PRIu64 " bytes is null", host_size);
    return seam_stream_may_be_captured(device, found) ? check_captured_host(device, host, host_size, stream)
                                                      : CUSEAM_OK;
}

cuseam_status seam_transfer_is_pinned(cuseam_device *device, const void *host, uint64_t size,
                                      bool *is_pinned) {
    const uint64_t address = (uintptr_t)host;
    cuseam_plugin_extent extent = {.struct_size = sizeof extent};
    seam_reader *reader = seam_registry_read(&device->registry);
    const bool owned = seam_memory_find_own(device, address, &extent);
    seam_registry_read_end(reader);
    if (!owned && device->table->memory_extent)
        CUSEAM_TRY(SEAM_CALL(device, memory_extent, address, &extent));
    const uint64_t offset = address - extent.address;
    *is_pinned = (extent.places & ~(uint32_t)CUSEAM_PLACE_READ_ONLY) == CUSEAM_PLACE_HOST &&
                 offset < extent.size && size <= extent.size - offset;
    return CUSEAM_OK;
}

static cuseam_status transfer(cuseam_device *device, OpaqueCUdeviceptr pointer, void *host, uint64_t size,
                              bool is_upload, OpaqueCUstream stream) {
    uint32_t places;
    CUSEAM_TRY(seam_transfer_check(device, pointer, size, is_upload, host, size, stream, &places));
    if (size == 0) return CUSEAM_OK;
    bool as_batch = false;
    if (seam_copy_needs_batch(device, places) && !seam_overlaps(SEAM_BITS(pointer), (uintptr_t)host, size))
        CUSEAM_TRY(seam_transfer_is_pinned(device, host, size, &as_batch));
    if (as_batch) {
        const OpaqueCUdeviceptr pinned = cuseam_ptr_from_address((uintptr_t)host);
        const cuseam_copy_range range = {is_upload ? pointer : pinned, is_upload ? pinned : pointer, size};
        return cuseam_copy_batch(device, &range, 1, stream);
    }
    return is_upload ? SEAM_CALL(device, upload, pointer, host, size, stream)
                     : SEAM_CALL(device, download, host, pointer, size, stream);
}

cuseam_status cuseam_upload(cuseam_device *device, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    SEAM_ENTER(device);
    return transfer(device, dst, (void *)src, size, true, stream);
}

cuseam_status cuseam_download(cuseam_device *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    SEAM_ENTER(device);
    return transfer(device, src, dst, size, false, stream);
}

cuseam_status cuseam_copy(cuseam_device *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src, uint64_t size,
                          OpaqueCUstream stream) {
    uint32_t dst_places = 0, src_places = 0;
    SEAM_ENTER(device);
    seam_reader *reader = seam_registry_read(&device->registry);
    const bool stream_known = seam_stream_find(device, stream) != NULL;
    const bool owned =
        is_own(device, dst, size, true, &dst_places) && is_own(device, src, size, false, &src_places);
    seam_registry_read_end(reader);
    if (!stream_known) return CUSEAM_ERROR_INVALID_HANDLE;
    if (size == 0) return CUSEAM_OK;
    if (!owned) {
        CUSEAM_TRY(seam_memory_check_writable(device, dst, size, "destination", &dst_places));
        CUSEAM_TRY(seam_memory_check(device, src, size, "source", &src_places));
    }
    if (seam_overlaps(SEAM_BITS(dst), SEAM_BITS(src), size))
        return seam_refuse_overlap(SEAM_BITS(dst), SEAM_BITS(src), size);
    if (seam_copy_needs_batch(device, dst_places & src_places))
        return cuseam_copy_batch(device, &(cuseam_copy_range){dst, src, size}, 1, stream);
    return SEAM_CALL(device, copy, dst, src, size, stream);
}

cuseam_status cuseam_fill(cuseam_device *device, OpaqueCUdeviceptr dst, uint32_t value, uint32_t value_size,
                          uint64_t size, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    if (value_size != 1 && value_size != 2 && value_size != 4)
        return SEAM_INVALID("cuseam_fill: value_size is %" PRIu32 ", but must be 1, 2 or 4", value_size);
    if ((uint64_t)value >> (8 * value_size))
        return SEAM_INVALID("cuseam_fill: the value 0x%" PRIx32 " does not fit in value_size %" PRIu32, value,
                            value_size);
    CUSEAM_TRY(check_fill(device, dst, size, stream));
    if ((SEAM_BITS(dst) | size) % value_size != 0)
        return SEAM_INVALID("cuseam_fill: the address 0x%" PRIx64 " and the size %" PRIu64
                            " must be multiples of value_size %" PRIu32,
                            SEAM_BITS(dst), size, value_size);
    return size ? SEAM_CALL(device, fill, dst, value, value_size, size, stream) : CUSEAM_OK;
}
