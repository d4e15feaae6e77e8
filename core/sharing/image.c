/* Images and their formats. Levels and textures are children of their image, and surfaces of their level. */
#include "sharing/image.h"

#include "device/room.h"
#include "sharing/external.h"
#include "stream/stream.h"

/* Beyond any GPU's limits, and small enough that an image's size cannot overflow. */
enum { MAX_SIDE = 1 << 19 };

SEAM_DEFINE_RELEASE(release_image, OpaqueCUmipmappedArray, image_destroy)

const seam_kind seam_image_kind = {
    .name = "image", .is_used_by_work = true, .cost = SEAM_COST_STALLS, .release = release_image};

uint32_t seam_pixel_size(cuseam_format format, uint32_t channel_count) {
    switch (format) {
    case CUSEAM_FORMAT_HALF:
    case CUSEAM_FORMAT_UINT16:
    case CUSEAM_FORMAT_SINT16: return 2 * channel_count;
    case CUSEAM_FORMAT_FLOAT:
    case CUSEAM_FORMAT_UINT32:
    case CUSEAM_FORMAT_SINT32: return 4 * channel_count;
    default: return channel_count; /* the packed format's four channels take four bytes too */
    }
}

cuseam_status seam_check_format(const cuseam_device *device, cuseam_format format, uint32_t channel_count) {
    if (format < CUSEAM_FORMAT_UINT8 || format > CUSEAM_FORMAT_UNORM_10_10_10_2)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "image format %" PRIu32 " is unsupported; use a cuseam_format", format);
    if (channel_count != 1 && channel_count != 2 && channel_count != 4)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "a format of %" PRIu32 " channels is unsupported; use 1, 2 or 4", channel_count);
    if (format <= CUSEAM_FORMAT_FLOAT) return CUSEAM_OK;
    const bool is_packed = format == CUSEAM_FORMAT_UNORM_10_10_10_2;
    if (is_packed && channel_count != 4)
        return SEAM_INVALID("the packed 10-bit format has 4 channels, not %" PRIu32, channel_count);
    /* A plugin without the feature would take the format for another. */
    if (seam_device_require(device, is_packed ? CUSEAM_FEATURE_PACKED_10_BIT : CUSEAM_FEATURE_IMAGES) ==
        CUSEAM_OK)
        return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the %s format needs a newer driver or plugin: %s",
                     is_packed ? "packed 10-bit" : "16-bit or 32-bit integer", seam_message());
}

static uint32_t side_at(uint32_t side, uint32_t level) {
    return side >> level ? side >> level : 1;
}

/* Slices shrink with the level, and layers do not. */
static cuseam_image_desc level_desc(cuseam_image_desc desc, uint32_t level) {
    desc.width = side_at(desc.width, level);
    desc.height = side_at(desc.height, level);
    if (desc.depth) desc.depth = side_at(desc.depth, level);
    desc.level_count = 1;
    return desc;
}

/* Tiling only adds to this. The driver checks the tiled size, but does not say what is wrong. */
static uint64_t packed_size(const cuseam_image_desc *desc) {
    uint64_t size = 0;
    for (uint32_t level = 0; level < desc->level_count; level++) {
        const cuseam_image_desc each = level_desc(*desc, level);
        size += (uint64_t)each.width * each.height * seam_slice_count(&each) *
                seam_pixel_size(each.format, each.channel_count);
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

static cuseam_status read_image_desc(const cuseam_device *device, cuseam_image_desc *ours,
                                     const cuseam_image_desc *theirs) {
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_image_desc, height, ours, theirs));
    CUSEAM_TRY(seam_check_flags(ours->flags, CUSEAM_IMAGE_COLOR_ATTACHMENT, "cuseam_image_desc.flags"));
    CUSEAM_TRY(seam_check_flags(ours->reserved, 0, "cuseam_image_desc.reserved"));
    CUSEAM_TRY(seam_check_format(device, ours->format, ours->channel_count));
    if (ours->level_count == 0) ours->level_count = 1;
    return check_shape(ours);
}

cuseam_status cuseam_image_create(cuseam_device *device, const cuseam_image_desc *desc,
                                  OpaqueCUmipmappedArray *image) {
    SEAM_OUTPUT(image);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(desc);
    cuseam_image_desc ours;
    CUSEAM_TRY(read_image_desc(device, &ours, desc));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_IMAGES));
    if (packed_size(&ours) > device->info.memory_size)
        return SEAM_FAIL(CUSEAM_ERROR_OUT_OF_MEMORY,
                         "an image of %" PRIu64 " bytes is larger than all memory of %s", packed_size(&ours),
                         device->info.selector);
    seam_image *record = seam_object_new(&seam_image_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->desc = ours;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, image_create, &ours, image);
    return seam_external_keep(device, status, &record->object, image->bytes, NULL);
}

cuseam_status cuseam_external_memory_map_image(cuseam_device *device, OpaqueCUexternalMemory memory,
                                               uint64_t offset, const cuseam_image_desc *desc,
                                               OpaqueCUmipmappedArray *image) {
    SEAM_OUTPUT(image);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(desc);
    cuseam_image_desc ours;
    CUSEAM_TRY(read_image_desc(device, &ours, desc));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_EXTERNAL_IMAGES));
    seam_object *parent = NULL;
    CUSEAM_TRY(seam_external_check_mapping(device, memory, offset, CUSEAM_IMAGE_OFFSET_ALIGNMENT,
                                           packed_size(&ours), "image", &parent));
    seam_image *record = seam_object_new(&seam_image_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->desc = ours;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, external_memory_map_image, memory, offset, &ours, image);
    return seam_external_keep(device, status, &record->object, image->bytes, parent);
}

cuseam_status cuseam_image_destroy(cuseam_device *device, OpaqueCUmipmappedArray image) {
    return seam_object_destroy(device, &seam_image_kind, SEAM_BITS(image), __func__);
}

cuseam_status cuseam_image_destroy_async(cuseam_device *device, OpaqueCUmipmappedArray image,
                                         OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &seam_image_kind, SEAM_BITS(image), stream, __func__);
}

cuseam_status cuseam_image_level(cuseam_device *device, OpaqueCUmipmappedArray image, uint32_t level,
                                 OpaqueCUarray *array) {
    SEAM_OUTPUT(array);
    SEAM_ENTER(device);
    seam_image *parent = seam_object_get(device, &seam_image_kind, SEAM_BITS(image));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    if (level >= parent->desc.level_count)
        return SEAM_INVALID("the image has no level %" PRIu32 "; its last is %" PRIu32, level,
                            parent->desc.level_count - 1);
    OpaqueCUarray found = {{0}};
    CUSEAM_TRY(SEAM_CALL(device, image_level, image, level, &found));
    const seam_array record = {.desc = level_desc(parent->desc, level)};
    CUSEAM_TRY(seam_array_add(device, found, &record, &parent->object));
    *array = found;
    return CUSEAM_OK;
}
