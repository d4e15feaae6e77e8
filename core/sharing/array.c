/* Arrays: their loans, and the copies to and from them. */
#include "sharing/image.h"

#include "memory/memory.h"
#include "stream/stream.h"

const seam_kind seam_array_kind = {
    .name = "array",
    .hint = "get it from cuseam_image_level or borrow it; one of OpenGL's lasts only until it is unmapped",
    .is_used_by_work = true};

cuseam_status seam_array_describe(cuseam_device *device, OpaqueCUarray array, cuseam_image_desc *desc) {
    *desc = (cuseam_image_desc){.struct_size = sizeof *desc, .level_count = 1};
    return SEAM_CALL(device, array_describe, array, desc);
}

cuseam_status seam_array_add(cuseam_device *device, OpaqueCUarray array, const seam_array *record,
                             seam_object *parent) {
    seam_array *added = seam_object_new(&seam_array_kind, sizeof *added);
    if (!added) return CUSEAM_ERROR_OUT_OF_MEMORY;
    added->object.bits = SEAM_BITS(array);
    added->object.borrowed = !parent;
    added->desc = record->desc;
    added->is_read_only = record->is_read_only;
    added->refuses_surfaces = record->refuses_surfaces;
    if (seam_registry_add_once(&device->registry, &added->object, parent) != &added->object) free(added);
    return CUSEAM_OK;
}

cuseam_status cuseam_array_borrow(cuseam_device *device, OpaqueCUarray array) {
    SEAM_ENTER(device);
    if (CUSEAM_IS_NULL(array)) return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the array to borrow is null");
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_IMAGES));
    if (seam_registry_lend(&device->registry, &seam_array_kind, SEAM_BITS(array))) return CUSEAM_OK;
    seam_array record = {0};
    CUSEAM_TRY(seam_array_describe(device, array, &record.desc));
    return seam_array_add(device, array, &record, NULL);
}

/* What else is wrong with the call, its destroy reports. */
static cuseam_status check_is_lent(cuseam_device *device, OpaqueCUarray array) {
    if (!device || device->state == SEAM_DEVICE_CLOSED || seam_forked(device)) return CUSEAM_OK;
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_object *found = seam_registry_find(&device->registry, &seam_array_kind, SEAM_BITS(array));
    const bool is_own = found && !found->borrowed && !found->loans;
    seam_registry_read_end(reader);
    return is_own ? SEAM_INVALID("the array is not borrowed; it goes with its image or its unmap")
                  : CUSEAM_OK;
}

cuseam_status cuseam_array_forget(cuseam_device *device, OpaqueCUarray array) {
    CUSEAM_TRY(check_is_lent(device, array));
    return seam_object_destroy(device, &seam_array_kind, SEAM_BITS(array), __func__);
}

cuseam_status cuseam_array_forget_async(cuseam_device *device, OpaqueCUarray array, OpaqueCUstream stream) {
    CUSEAM_TRY(check_is_lent(device, array));
    return seam_object_destroy_async(device, &seam_array_kind, SEAM_BITS(array), stream, __func__);
}

cuseam_status cuseam_array_get_desc(cuseam_device *device, OpaqueCUarray array, cuseam_image_desc *desc) {
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_image_desc, height, desc));
    const seam_array *record = seam_object_get(device, &seam_array_kind, SEAM_BITS(array));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    SEAM_STRUCT_WRITE(desc, &record->desc);
    return CUSEAM_OK;
}

/* Fills in the region's defaults, and gives the bytes from its first to its last in linear memory. */
static cuseam_status resolve_region(cuseam_array_region *region, const cuseam_image_desc *desc,
                                    uint64_t *span) {
    const uint32_t sides[3] = {desc->width, desc->height, seam_slice_count(desc)};
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t side = sides[axis], offset = region->offset[axis];
        if (offset >= side || region->extent[axis] > side - offset)
            return SEAM_INVALID("the region reaches past the array's edge: in %c it has offset %" PRIu32
                                " and extent %" PRIu32 ", and the array has %" PRIu32,
                                "xyz"[axis], offset, region -> extent[axis], side);
        if (region->extent[axis] == 0) region->extent[axis] = side - offset;
    }
    const uint64_t row_size =
        (uint64_t)region->extent[0] * seam_pixel_size(desc->format, desc->channel_count);
    if (region->row_pitch == 0) region->row_pitch = row_size;
    if (region->slice_rows == 0) region->slice_rows = region->extent[1];
    if (region->row_pitch < row_size)
        return SEAM_INVALID("a `row_pitch` of %" PRIu64 " is less than the %" PRIu64 " bytes of a row",
                            region->row_pitch, row_size);
    if (region->slice_rows < region->extent[1])
        return SEAM_INVALID("`slice_rows` of %" PRIu32 " is less than the %" PRIu32 " rows of a slice",
                            region->slice_rows, region->extent[1]);
    const uint64_t last_row = (uint64_t)(region->extent[2] - 1) * region->slice_rows + region->extent[1] - 1;
    if (last_row != 0 && region->row_pitch > (UINT64_MAX - row_size) / last_row)
        return SEAM_INVALID("a `row_pitch` of %" PRIu64 " overflows the address space", region->row_pitch);
    *span = last_row * region->row_pitch + row_size;
    return CUSEAM_OK;
}

static cuseam_status copy_array(cuseam_device *device, OpaqueCUarray array, OpaqueCUdeviceptr linear,
                                bool to_array, const cuseam_array_region *region, OpaqueCUstream stream) {
    cuseam_array_region ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_array_region, struct_size, &ours, region));
    const seam_array *level = seam_object_get(device, &seam_array_kind, SEAM_BITS(array));
    if (!level || !seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    if (to_array && level->is_read_only)
        return SEAM_INVALID("the destination array was registered with CUSEAM_OPENGL_READ_ONLY");
    uint64_t span = 0;
    CUSEAM_TRY(resolve_region(&ours, &level->desc, &span));
    cuseam_plugin_array_copy copy = {.struct_size = sizeof copy,
                                     .pixel_size =
                                         seam_pixel_size(level->desc.format, level->desc.channel_count),
                                     .array = array,
                                     .linear = linear,
                                     .region = &ours,
                                     .to_array = to_array};
    CUSEAM_TRY(to_array
                   ? seam_memory_check(device, linear, span, "source", &copy.linear_places)
                   : seam_memory_check_writable(device, linear, span, "destination", &copy.linear_places));
    return SEAM_CALL(device, array_copy, &copy, stream);
}

cuseam_status cuseam_copy_to_array(cuseam_device *device, OpaqueCUarray dst, OpaqueCUdeviceptr src,
                                   const cuseam_array_region *region, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    return copy_array(device, dst, src, true, region, stream);
}

cuseam_status cuseam_copy_from_array(cuseam_device *device, OpaqueCUdeviceptr dst, OpaqueCUarray src,
                                     const cuseam_array_region *region, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    return copy_array(device, src, dst, false, region, stream);
}
