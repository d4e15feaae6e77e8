/* Pitched copies. Each end is checked as one range, from its first row's start to its last row's end. */
#include "memory/memory.h"
#include "stream/stream.h"
#include "work/copy.h"

enum { ROWS_PER_BATCH = 1 << 16 };

/* One end of a copy. */
typedef struct copy_end {
    uint64_t address, pitch;
    uint64_t extent; /* 0 for an empty copy */
} copy_end;

static cuseam_status measure(const cuseam_plugin_copy_2d *copy, const char *what, copy_end *end) {
    if (copy->row_size == 0 || copy->rows == 0) return CUSEAM_OK;
    if (end->pitch < copy->row_size)
        return SEAM_INVALID("the %s's pitch of %" PRIu64 " bytes is below the row size of %" PRIu64
                            "; both are in bytes",
                            what, end->pitch, copy->row_size);
    const uint64_t room = UINT64_MAX - end->address;
    if (copy->row_size > room || copy->rows - 1 > (room - copy->row_size) / end->pitch)
        return SEAM_INVALID("the %s's %" PRIu64 " rows at a pitch of %" PRIu64
                            " bytes overflow: they run past the end of the address space",
                            what, copy->rows, end->pitch);
    end->extent = (copy->rows - 1) * end->pitch + copy->row_size;
    return CUSEAM_OK;
}

/* Walks the rows of `wide`, which has the larger pitch, until their places within the pitch of `narrow`
   repeat. That takes no more steps than the square root of the extent. */
static bool share_a_byte(copy_end wide, copy_end narrow, uint64_t row_size) {
    const uint64_t first_end = wide.address + row_size, narrow_end = narrow.address + narrow.extent;
    const uint64_t count = (wide.extent - row_size) / wide.pitch + 1;
    const uint64_t first = first_end > narrow.address ? 0 : (narrow.address - first_end) / wide.pitch + 1;
    uint64_t first_place = 0;
    for (uint64_t row = first; row < count; row++) {
        const uint64_t start = wide.address + row * wide.pitch;
        if (start >= narrow_end) break;
        if (start <= narrow.address) return true;
        const uint64_t place = (start - narrow.address) % narrow.pitch;
        if (place < row_size || narrow.pitch - place < row_size) return true;
        if (place == first_place) break;
        if (row == first) first_place = place;
    }
    return false;
}

static cuseam_status check_overlap(copy_end to, copy_end from, uint64_t row_size) {
    if (!(to.pitch > from.pitch ? share_a_byte(to, from, row_size) : share_a_byte(from, to, row_size)))
        return CUSEAM_OK;
    return SEAM_INVALID("the rows at destination 0x%" PRIx64 " and source 0x%" PRIx64
                        " overlap; copy through another buffer",
                        to.address, from.address);
}

static cuseam_copy_range row_at(const cuseam_plugin_copy_2d *copy, uint64_t row) {
    return (cuseam_copy_range){cuseam_ptr_from_address(SEAM_BITS(copy->dst) + row * copy->dst_pitch),
                               cuseam_ptr_from_address(SEAM_BITS(copy->src) + row * copy->src_pitch),
                               copy->row_size};
}

static cuseam_status queue_as_batches(cuseam_device *device, const cuseam_plugin_copy_2d *copy,
                                      OpaqueCUstream stream) {
    const size_t length = copy->rows < ROWS_PER_BATCH ? copy->rows : ROWS_PER_BATCH;
    cuseam_copy_range *ranges = malloc(length * sizeof *ranges);
    if (!ranges) return SEAM_NO_MEMORY("the rows of a pitched copy");
    cuseam_status status = CUSEAM_OK;
    for (uint64_t row = 0; row < copy->rows && status == CUSEAM_OK;) {
        size_t count = 0;
        while (count < length && row < copy->rows) ranges[count++] = row_at(copy, row++);
        status = cuseam_copy_batch(device, ranges, count, stream);
    }
    free(ranges);
    return status;
}

static cuseam_status queue_plain(cuseam_device *device, uint32_t direction, cuseam_copy_range range,
                                 OpaqueCUstream stream) {
    if (direction == CUSEAM_COPY_UPLOAD)
        return cuseam_upload(device, range.dst, SEAM_POINTER(range.src), range.size, stream);
    if (direction == CUSEAM_COPY_DOWNLOAD)
        return cuseam_download(device, SEAM_POINTER(range.dst), range.src, range.size, stream);
    return cuseam_copy(device, range.dst, range.src, range.size, stream);
}

/* Single rows would soon fill the stream's queue. */
static bool prefers_batch(const cuseam_device *device, uint32_t places_of_both_ends) {
    return device->table->copy_2d ? seam_copy_needs_batch(device, places_of_both_ends)
                                  : device->table->copy_batch != NULL;
}

/* Checks the stream and both ends. `as_batch` tells whether the plugin should get the rows as a batch. */
static cuseam_status check_on_device(cuseam_device *device, const cuseam_plugin_copy_2d *copy, copy_end to,
                                     copy_end from, OpaqueCUstream stream, bool *as_batch) {
    uint32_t dst_places, src_places;
    if (!seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    if (to.extent == 0) return CUSEAM_OK;
    CUSEAM_TRY(seam_memory_check_writable(device, copy->dst, to.extent, "destination", &dst_places));
    CUSEAM_TRY(seam_memory_check(device, copy->src, from.extent, "source", &src_places));
    *as_batch = prefers_batch(device, dst_places & src_places);
    return CUSEAM_OK;
}

/* The same for an upload or a download. */
static cuseam_status check_transfer(cuseam_device *device, copy_end on_device, bool is_upload,
                                    copy_end on_host, OpaqueCUstream stream, bool *as_batch) {
    const void *host = (const void *)(uintptr_t)on_host.address;
    uint32_t places;
    CUSEAM_TRY(seam_transfer_check(device, cuseam_ptr_from_address(on_device.address), on_device.extent,
                                   is_upload, host, on_host.extent, stream, &places));
    if (on_device.extent == 0 || !prefers_batch(device, places)) return CUSEAM_OK;
    return seam_transfer_is_pinned(device, host, on_host.extent, as_batch);
}

static cuseam_status copy_rows(cuseam_device *device, const cuseam_plugin_copy_2d *copy,
                               OpaqueCUstream stream) {
    copy_end to = {SEAM_BITS(copy->dst), copy->dst_pitch, 0},
             from = {SEAM_BITS(copy->src), copy->src_pitch, 0};
    CUSEAM_TRY(measure(copy, "destination", &to));
    CUSEAM_TRY(measure(copy, "source", &from));
    bool as_batch = false;
    switch (copy->direction) {
    case CUSEAM_COPY_UPLOAD: CUSEAM_TRY(check_transfer(device, to, true, from, stream, &as_batch)); break;
    case CUSEAM_COPY_DOWNLOAD: CUSEAM_TRY(check_transfer(device, from, false, to, stream, &as_batch)); break;
    default: CUSEAM_TRY(check_on_device(device, copy, to, from, stream, &as_batch));
    }
    if (to.extent == 0) return CUSEAM_OK;
    CUSEAM_TRY(check_overlap(to, from, copy->row_size));

    const uint64_t size = copy->rows * copy->row_size;
    if (to.extent == size && from.extent == size)
        return queue_plain(device, copy->direction, (cuseam_copy_range){copy->dst, copy->src, size}, stream);
    if (as_batch) return queue_as_batches(device, copy, stream);
    if (device->table->copy_2d) return SEAM_CALL(device, copy_2d, copy, stream);
    for (uint64_t row = 0; row < copy->rows; row++)
        CUSEAM_TRY(queue_plain(device, copy->direction, row_at(copy, row), stream));
    return CUSEAM_OK;
}

cuseam_status cuseam_upload_2d(cuseam_device *device, OpaqueCUdeviceptr dst, uint64_t dst_pitch,
                               const void *src, uint64_t src_pitch, uint64_t row_size, uint64_t rows,
                               OpaqueCUstream stream) {
    SEAM_ENTER(device);
    const OpaqueCUdeviceptr host = cuseam_ptr_from_address((uintptr_t)src);
    const cuseam_plugin_copy_2d copy = {sizeof copy, CUSEAM_COPY_UPLOAD, dst,      dst_pitch,
                                        host,        src_pitch,          row_size, rows};
    return copy_rows(device, &copy, stream);
}

cuseam_status cuseam_download_2d(cuseam_device *device, void *dst, uint64_t dst_pitch, OpaqueCUdeviceptr src,
                                 uint64_t src_pitch, uint64_t row_size, uint64_t rows,
                                 OpaqueCUstream stream) {
    SEAM_ENTER(device);
    const OpaqueCUdeviceptr host = cuseam_ptr_from_address((uintptr_t)dst);
    const cuseam_plugin_copy_2d copy = {
        sizeof copy, CUSEAM_COPY_DOWNLOAD, host, dst_pitch, src, src_pitch, row_size, rows};
    return copy_rows(device, &copy, stream);
}

cuseam_status cuseam_copy_2d(cuseam_device *device, OpaqueCUdeviceptr dst, uint64_t dst_pitch,
                             OpaqueCUdeviceptr src, uint64_t src_pitch, uint64_t row_size, uint64_t rows,
                             OpaqueCUstream stream) {
    SEAM_ENTER(device);
    const cuseam_plugin_copy_2d copy = {
        sizeof copy, CUSEAM_COPY_ON_DEVICE, dst, dst_pitch, src, src_pitch, row_size, rows};
    return copy_rows(device, &copy, stream);
}
