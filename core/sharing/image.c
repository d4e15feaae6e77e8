/* Images in external memory. Levels and textures are children of their image, and surfaces of their level. */
#include "sharing/external.h"

#include "device/room.h"
#include "memory/memory.h"
#include "stream/stream.h"

typedef struct image_record {
    seam_object object;
    cuseam_image_desc desc;
} image_record;

typedef struct level_record {
    seam_object object;
    uint32_t extent[3];
    uint32_t pixel_size;
} level_record;

/* Beyond any GPU's limits, and small enough that an image's size cannot overflow. */
enum { MAX_SIDE = 1 << 19 };

SEAM_DEFINE_RELEASE(release_image, OpaqueCUmipmappedArray, image_destroy)
SEAM_DEFINE_RELEASE(release_surface, OpaqueCUsurfObject, surface_destroy)
SEAM_DEFINE_RELEASE(release_texture, OpaqueCUtexObject, texture_destroy)

static const seam_kind image_kind = {
    .name = "image", .is_used_by_work = true, .cost = SEAM_COST_STALLS, .release = release_image};
static const seam_kind level_kind = {.name = "array", .hint = "get it from cuseam_image_level"};
static const seam_kind surface_kind = {
    .name = "surface", .is_used_by_work = true, .release = release_surface};
static const seam_kind texture_kind = {
    .name = "texture", .is_used_by_work = true, .release = release_texture};

static uint32_t pixel_size(const cuseam_image_desc *desc) {
    if (desc->format == CUSEAM_FORMAT_FLOAT) return desc->channel_count * 4;
    return desc->format == CUSEAM_FORMAT_HALF ? desc->channel_count * 2 : desc->channel_count;
}

static uint32_t side_at(uint32_t side, uint32_t level) {
    return side >> level ? side >> level : 1;
}

/* Slices shrink with the level, and layers do not. */
static void level_extent(const cuseam_image_desc *desc, uint32_t level, uint32_t extent[3]) {
    extent[0] = side_at(desc->width, level);
    extent[1] = side_at(desc->height, level);
    extent[2] = desc->layer_count ? desc->layer_count : side_at(desc->depth, level);
}

/* Tiling only adds to this. The driver checks the tiled size, but does not say what is wrong. */
static uint64_t packed_size(const cuseam_image_desc *desc) {
    uint64_t size = 0;
    for (uint32_t level = 0; level < desc->level_count; level++) {
        uint32_t extent[3];
        level_extent(desc, level, extent);
        size += (uint64_t)extent[0] * extent[1] * extent[2] * pixel_size(desc);
    }
    return size;
}

static cuseam_status check_shape(const cuseam_image_desc *desc) {
    if (desc->depth && desc->layer_count)
        return SEAM_INVALID("an image is 3D or layered, not both; leave `depth` or `layer_count` 0");
    const uint32_t all_sides = desc->width | desc->height | desc->depth;
    if (desc->width == 0 || desc->height == 0 || (all_sides | desc->layer_count) >= MAX_SIDE)
        return SEAM_INVALID("an image cannot be %" PRIu32 " x %" PRIu32 " pixels with %" PRIu32
                            " slices or layers; each side must be from 1 to the GPU's limit",
                            desc->width, desc->height, desc->depth | desc->layer_count);
    uint32_t most_levels = 1;
    while (all_sides >> most_levels) most_levels++;
    if (desc->level_count > most_levels)
        return SEAM_INVALID("an image of this size has at most %" PRIu32 " mip levels, not %" PRIu32,
                            most_levels, desc->level_count);
    return CUSEAM_OK;
}

static cuseam_status read_image_desc(cuseam_image_desc *ours, const cuseam_image_desc *theirs) {
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_image_desc, height, ours, theirs));
    CUSEAM_TRY(seam_check_flags(ours->flags, CUSEAM_IMAGE_COLOR_ATTACHMENT, "cuseam_image_desc.flags"));
    CUSEAM_TRY(seam_check_flags(ours->reserved, 0, "cuseam_image_desc.reserved"));
    if (ours->format < CUSEAM_FORMAT_UINT8 || ours->format > CUSEAM_FORMAT_FLOAT)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "image format %" PRIu32 " is unsupported; channels are 8-bit, half or float",
                         ours->format);
    if (ours->channel_count != 1 && ours->channel_count != 2 && ours->channel_count != 4)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "a format of %" PRIu32 " channels is unsupported; use 1, 2 or 4",
                         ours->channel_count);
    if (ours->level_count == 0) ours->level_count = 1;
    return check_shape(ours);
}

cuseam_status cuseam_external_memory_map_image(cuseam_device *device, OpaqueCUexternalMemory memory,
                                               uint64_t offset, const cuseam_image_desc *desc,
                                               OpaqueCUmipmappedArray *image) {
    SEAM_OUTPUT(image);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(desc);
    cuseam_image_desc ours;
    CUSEAM_TRY(read_image_desc(&ours, desc));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_EXTERNAL_IMAGES));
    seam_object *parent = NULL;
    CUSEAM_TRY(seam_external_check_mapping(device, memory, offset, CUSEAM_IMAGE_OFFSET_ALIGNMENT,
                                           packed_size(&ours), "image", &parent));
    image_record *record = seam_object_new(&image_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->desc = ours;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, external_memory_map_image, memory, offset, &ours, image);
    return seam_external_keep(device, status, &record->object, image->bytes, parent);
}

cuseam_status cuseam_image_destroy(cuseam_device *device, OpaqueCUmipmappedArray image) {
    return seam_object_destroy(device, &image_kind, SEAM_BITS(image), __func__);
}

cuseam_status cuseam_image_destroy_async(cuseam_device *device, OpaqueCUmipmappedArray image,
                                         OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &image_kind, SEAM_BITS(image), stream, __func__);
}

cuseam_status cuseam_image_level(cuseam_device *device, OpaqueCUmipmappedArray image, uint32_t level,
                                 OpaqueCUarray *array) {
    SEAM_OUTPUT(array);
    SEAM_ENTER(device);
    image_record *parent = seam_object_get(device, &image_kind, SEAM_BITS(image));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    if (level >= parent->desc.level_count)
        return SEAM_INVALID("the image has no level %" PRIu32 "; its last is %" PRIu32, level,
                            parent->desc.level_count - 1);
    OpaqueCUarray found = {{0}};
    CUSEAM_TRY(SEAM_CALL(device, image_level, image, level, &found));
    level_record *record = seam_object_new(&level_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->object.bits = SEAM_BITS(found);
    record->pixel_size = pixel_size(&parent->desc);
    level_extent(&parent->desc, level, record->extent);
    if (seam_registry_add_once(&device->registry, &record->object, &parent->object) != &record->object)
        free(record);
    *array = found;
    return CUSEAM_OK;
}

cuseam_status cuseam_surface_create(cuseam_device *device, OpaqueCUarray array, OpaqueCUsurfObject *surface) {
    SEAM_OUTPUT(surface);
    SEAM_ENTER(device);
    seam_object *parent = seam_object_get(device, &level_kind, SEAM_BITS(array));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    seam_object *record = seam_object_new(&surface_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, surface_create, array, surface);
    return seam_external_keep(device, status, record, surface->bytes, parent);
}

cuseam_status cuseam_surface_destroy(cuseam_device *device, OpaqueCUsurfObject surface) {
    return seam_object_destroy(device, &surface_kind, SEAM_BITS(surface), __func__);
}

cuseam_status cuseam_surface_destroy_async(cuseam_device *device, OpaqueCUsurfObject surface,
                                           OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &surface_kind, SEAM_BITS(surface), stream, __func__);
}

/* The driver ignores most of these combinations, and the kernel then reads something else than was asked. */
static cuseam_status check_texture(const cuseam_texture_options *options, const cuseam_image_desc *image) {
    const uint32_t flags = options->flags;
    CUSEAM_TRY(seam_check_flags(flags,
                                CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_NORMALIZED |
                                    CUSEAM_TEXTURE_READ_AS_INTEGER | CUSEAM_TEXTURE_SRGB,
                                "cuseam_texture_options.flags"));
    CUSEAM_TRY(seam_check_flags(options->reserved, 0, "cuseam_texture_options.reserved"));
    if (options->address_mode > CUSEAM_ADDRESS_MIRROR)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_address_mode", options->address_mode);
    if (!(flags & CUSEAM_TEXTURE_NORMALIZED) && options->address_mode >= CUSEAM_ADDRESS_WRAP)
        return SEAM_INVALID("a texture that wraps or mirrors needs CUSEAM_TEXTURE_NORMALIZED");
    if (!(flags & CUSEAM_TEXTURE_NORMALIZED) && image->level_count > 1)
        return SEAM_INVALID("a texture of several mip levels needs CUSEAM_TEXTURE_NORMALIZED");
    if (flags & CUSEAM_TEXTURE_SRGB && image->format != CUSEAM_FORMAT_UINT8)
        return SEAM_INVALID("CUSEAM_TEXTURE_SRGB needs unsigned 8-bit channels");
    if (!(flags & CUSEAM_TEXTURE_READ_AS_INTEGER)) return CUSEAM_OK;
    if (image->format != CUSEAM_FORMAT_UINT8 && image->format != CUSEAM_FORMAT_SINT8)
        return SEAM_INVALID("CUSEAM_TEXTURE_READ_AS_INTEGER needs 8-bit channels");
    if (flags & (CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_SRGB))
        return SEAM_INVALID(
            "integers can be neither filtered nor converted; drop CUSEAM_TEXTURE_READ_AS_INTEGER");
    return CUSEAM_OK;
}

cuseam_status cuseam_texture_create(cuseam_device *device, OpaqueCUmipmappedArray image,
                                    const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    SEAM_OUTPUT(texture);
    SEAM_ENTER(device);
    cuseam_texture_options ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_texture_options, struct_size, &ours, options));
    image_record *parent = seam_object_get(device, &image_kind, SEAM_BITS(image));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(check_texture(&ours, &parent->desc));
    seam_object *record = seam_object_new(&texture_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, texture_create, image, &parent->desc, &ours, texture);
    return seam_external_keep(device, status, record, texture->bytes, &parent->object);
}

cuseam_status cuseam_texture_destroy(cuseam_device *device, OpaqueCUtexObject texture) {
    return seam_object_destroy(device, &texture_kind, SEAM_BITS(texture), __func__);
}

cuseam_status cuseam_texture_destroy_async(cuseam_device *device, OpaqueCUtexObject texture,
                                           OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &texture_kind, SEAM_BITS(texture), stream, __func__);
}

/* Fills in the region's defaults, and gives the bytes from its first to its last in linear memory. */
static cuseam_status resolve_region(cuseam_array_region *region, const level_record *level, uint64_t *span) {
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t side = level->extent[axis], offset = region->offset[axis];
        if (offset >= side || region->extent[axis] > side - offset)
            return SEAM_INVALID("the region reaches past the array's edge: in %c it has offset %" PRIu32
                                " and extent %" PRIu32 ", and the array has %" PRIu32,
                                "xyz"[axis], offset, region -> extent[axis], side);
        if (region->extent[axis] == 0) region->extent[axis] = side - offset;
    }
    const uint64_t row_size = (uint64_t)region->extent[0] * level->pixel_size;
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
    const level_record *level = seam_object_get(device, &level_kind, SEAM_BITS(array));
    if (!level || !seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    uint64_t span = 0;
    CUSEAM_TRY(resolve_region(&ours, level, &span));
    cuseam_plugin_array_copy copy = {.struct_size = sizeof copy,
                                     .pixel_size = level->pixel_size,
                                     .array = array,
                                     .linear = linear,
                                     .region = &ours,
                                     .to_array = to_array};
    CUSEAM_TRY(
        seam_memory_check(device, linear, span, to_array ? "source" : "destination", &copy.linear_places));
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
