/* Batches: every range is checked before any is copied. */
#include "memory/memory.h"
#include "stream/stream.h"

static inline bool covers(const cuseam_plugin_extent *extent, uint64_t address, uint64_t size) {
    const uint64_t offset = address - extent->address;
    return offset < extent->size && size <= extent->size - offset;
}

/* One side of a batch: the extent of its last range, and the places of all so far. */
typedef struct batch_side {
    cuseam_plugin_extent extent;
    uint32_t places;
} batch_side;

/* Inside a read section. */
static bool reach_own(cuseam_device *device, batch_side *side, uint64_t address, uint64_t size) {
    if (covers(&side->extent, address, size)) return true;
    if (!seam_memory_find_own(device, address, &side->extent)) return false;
    side->places |= side->extent.places;
    return covers(&side->extent, address, size);
}

static cuseam_status reach(cuseam_device *device, batch_side *side, uint64_t address, uint64_t size,
                           const char *what, seam_extent_cache *cache) {
    if (covers(&side->extent, address, size)) return CUSEAM_OK;
    CUSEAM_TRY(seam_memory_locate(device, address, size, what, cache, &side->extent));
    side->places |= side->extent.places;
    return CUSEAM_OK;
}

/* Passes good ranges from `at` on, up to one that needs the plugin or is bad, and returns where it stopped.
   Within one read section the lookups' cache misses overlap; its length is bounded for the writers' sake. */
static size_t pass_ranges(cuseam_device *device, cuseam_plugin_batch *batch, size_t at, size_t end,
                          batch_side *to, batch_side *from) {
    const cuseam_copy_range *ranges = batch->ranges;
    uint64_t total_size = batch->total_size, max_size = batch->max_size;
    /* Most ranges lie in the same allocations as the one before, which these copies keep in registers. */
    cuseam_plugin_extent last_to = to->extent, last_from = from->extent;
    seam_reader *reader = seam_registry_read(&device->registry);
    for (; at < end; at++) {
        const uint64_t dst = SEAM_BITS(ranges[at].dst), src = SEAM_BITS(ranges[at].src),
                       size = ranges[at].size;
        if (size == 0) continue;
        if (!covers(&last_to, dst, size) || !covers(&last_from, src, size)) {
            if (!reach_own(device, to, dst, size) || !reach_own(device, from, src, size) ||
                (to->places & CUSEAM_PLACE_READ_ONLY))
                break;
            last_to = to->extent;
            last_from = from->extent;
        }
        if (seam_overlaps(dst, src, size)) break;
        total_size += size;
        if (size > max_size) max_size = size;
    }
    seam_registry_read_end(reader);
    batch->total_size = total_size;
    batch->max_size = max_size;
    return at;
}

/* On failure `index` is the bad range's. */
static cuseam_status check_batch(cuseam_device *device, cuseam_plugin_batch *batch, size_t *index) {
    enum { RANGES_PER_SECTION = 256 };
    seam_extent_cache cache = {0};
    batch_side to = {0}, from = {0};
    for (*index = 0; *index < batch->count;) {
        const size_t end =
            batch->count - *index < RANGES_PER_SECTION ? batch->count : *index + RANGES_PER_SECTION;
        *index = pass_ranges(device, batch, *index, end, &to, &from);
        if (*index == end) continue;

        /* Once both sides reach this range, the next section passes it. */
        const cuseam_copy_range *range = &batch->ranges[*index];
        const uint64_t dst = SEAM_BITS(range->dst), src = SEAM_BITS(range->src);
        CUSEAM_TRY(reach(device, &to, dst, range->size, "destination", &cache));
        if (to.places & CUSEAM_PLACE_READ_ONLY) return seam_refuse_read_only(device, "destination", dst);
        CUSEAM_TRY(reach(device, &from, src, range->size, "source", &cache));
        if (seam_overlaps(dst, src, range->size)) return seam_refuse_overlap(dst, src, range->size);
    }
    batch->dst_places = to.places;
    batch->src_places = from.places & ~(uint32_t)CUSEAM_PLACE_READ_ONLY;
    return CUSEAM_OK;
}

cuseam_status cuseam_copy_batch(cuseam_device *device, const cuseam_copy_range *ranges, size_t count,
                                OpaqueCUstream stream) {
    SEAM_ENTER(device);
    if (!seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    if (count == 0) return CUSEAM_OK;
    SEAM_NOT_NULL(ranges);
    if (count > CUSEAM_MAX_BATCH_COUNT)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "a batch of %zu copies is past the limit of %d; split it", count,
                         CUSEAM_MAX_BATCH_COUNT);

    cuseam_plugin_batch batch = {.struct_size = sizeof batch, .ranges = ranges, .count = count};
    size_t index = 0;
    const cuseam_status status = check_batch(device, &batch, &index);
    if (status != CUSEAM_OK)
        return SEAM_FAIL(status, "batch range at index %zu: %s; nothing was copied", index, seam_message());
    if (batch.max_size == 0) return CUSEAM_OK;
    if (device->table->copy_batch) return SEAM_CALL(device, copy_batch, &batch, stream);

    for (const cuseam_copy_range *range = ranges; range < ranges + count; range++)
        if (range->size) CUSEAM_TRY(SEAM_CALL(device, copy, range->dst, range->src, range->size, stream));
    return CUSEAM_OK;
}
