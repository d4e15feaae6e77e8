/* Whether a range of addresses is memory that the device may use. */
#include "device/label.h"
#include "device/release.h"
#include "memory/captured.h"
#include "memory/memory.h"
#include "stream/stream.h"

static bool find_own(cuseam_device *device, uint64_t address, cuseam_plugin_extent *extent) {
    seam_reader *reader = seam_registry_read(&device->registry);
    const bool found = seam_memory_find_own(device, address, extent);
    seam_registry_read_end(reader);
    return found;
}

/* Gives the call's stream if it may be in a capture, and else null. */
static const seam_stream *stream_of_call(cuseam_device *device) {
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_stream *stream =
        (seam_stream *)seam_registry_find(&device->registry, &seam_stream_kind, seam_stream_of_call);
    if (stream && !seam_stream_may_be_captured(device, stream)) stream = NULL;
    seam_registry_read_end(reader);
    return stream;
}

static cuseam_status ask_about(cuseam_device *device, uint64_t address, cuseam_plugin_extent *extent) {
    const seam_stream *captured = stream_of_call(device);
    if (captured && seam_captured_find_own(device, captured, address, extent)) return CUSEAM_OK;
    if (device->table->memory_extent && !seam_address_is_retired(device->context, address))
        CUSEAM_TRY(SEAM_CALL(device, memory_extent, address, extent));
    if (!captured || address - extent->address < extent->size) return CUSEAM_OK;
    return seam_captured_find_foreign(device, captured, address, extent);
}

/* Gives an extent of size 0 for an address in no allocation. */
static cuseam_status find_foreign(cuseam_device *device, uint64_t address, seam_extent_cache *cache,
                                  cuseam_plugin_extent *extent) {
    for (size_t i = 0; cache && i < SEAM_LENGTH(cache->extents); i++) {
        *extent = cache->extents[i];
        if (address - extent->address < extent->size) return CUSEAM_OK;
    }
    *extent = (cuseam_plugin_extent){.struct_size = sizeof *extent};
    if (address) CUSEAM_TRY(ask_about(device, address, extent));
    if (address - extent->address >= extent->size) extent->size = 0;
    if (cache) cache->extents[cache->stored++ % SEAM_LENGTH(cache->extents)] = *extent;
    return CUSEAM_OK;
}

cuseam_status seam_memory_locate(cuseam_device *device, uint64_t address, uint64_t size, const char *what,
                                 seam_extent_cache *cache, cuseam_plugin_extent *extent) {
    if (!find_own(device, address, extent)) CUSEAM_TRY(find_foreign(device, address, cache, extent));
    if (extent->size == 0)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE,
                         "the %s 0x%" PRIx64
                         " is in no allocation that %s can use: it is null, freed, unmapped, past an "
                         "allocation's end, or host memory that is not registered",
                         what, address, device->info.selector);

    for (;;) {
        const uint64_t end = extent->address + extent->size;
        if (size <= end - address) return CUSEAM_OK;
        cuseam_plugin_extent next = {0};
        if (end < extent->reserved_end) CUSEAM_TRY(find_foreign(device, end, NULL, &next));
        if (next.size == 0)
            return seam_label_memory_failure(
                device, address,
                SEAM_INVALID("the %s runs past the end of its allocation: %" PRIu64
                             " bytes at offset %" PRIu64 " of %" PRIu64,
                             what, size, address - extent->address, extent->size));
        extent->size = next.address + next.size - extent->address;
        extent->places |= next.places;
    }
}

cuseam_status seam_memory_check(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                const char *what, uint32_t *places) {
    cuseam_plugin_extent extent;
    CUSEAM_TRY(seam_memory_locate(device, SEAM_BITS(pointer), size, what, NULL, &extent));
    if (places) *places = extent.places;
    return CUSEAM_OK;
}

cuseam_status seam_refuse_overlap(uint64_t dst, uint64_t src, uint64_t size) {
    return SEAM_INVALID("the %" PRIu64 " bytes at destination 0x%" PRIx64 " and source 0x%" PRIx64
                        " overlap; copy through another buffer",
                        size, dst, src);
}
