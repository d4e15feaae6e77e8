/* Images: their levels, surfaces, textures and copies. */
#include "sharing/sharing.h"

#include <inttypes.h>

#define LIMIT(name) device_number(device->cu, device->device, CU_DEVICE_ATTRIBUTE_MAXIMUM_##name)

static const CUarray_format array_formats[] = {[CUSEAM_FORMAT_UINT8] = CU_AD_FORMAT_UNSIGNED_INT8,
                                               [CUSEAM_FORMAT_SINT8] = CU_AD_FORMAT_SIGNED_INT8,
                                               [CUSEAM_FORMAT_HALF] = CU_AD_FORMAT_HALF,
                                               [CUSEAM_FORMAT_FLOAT] = CU_AD_FORMAT_FLOAT,
                                               [CUSEAM_FORMAT_UINT16] = CU_AD_FORMAT_UNSIGNED_INT16,
                                               [CUSEAM_FORMAT_SINT16] = CU_AD_FORMAT_SIGNED_INT16,
                                               [CUSEAM_FORMAT_UINT32] = CU_AD_FORMAT_UNSIGNED_INT32,
                                               [CUSEAM_FORMAT_SINT32] = CU_AD_FORMAT_SIGNED_INT32,
                                               [CUSEAM_FORMAT_UNORM_10_10_10_2] =
                                                   (CUarray_format)NEWER_FORMAT_UNORM_101010_2};

static CUDA_ARRAY3D_DESCRIPTOR describe_image(const cuseam_image_desc *desc) {
    return (CUDA_ARRAY3D_DESCRIPTOR){.Width = desc->width,
                                     .Height = desc->height,
                                     .Depth = desc->layer_count ? desc->layer_count : desc->depth,
                                     .Format = array_formats[desc->format],
                                     .NumChannels = desc->channel_count,
                                     .Flags = CUDA_ARRAY3D_SURFACE_LDST |
                                              (desc->layer_count ? CUDA_ARRAY3D_LAYERED : 0)};
}

/* A driver that knows the packed format need not take it on every GPU and for every use. */
static cuseam_status check_packed(cuseam_format format, CUresult result, const char *call) {
    if (format != CUSEAM_FORMAT_UNORM_10_10_10_2 ||
        (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_NOT_SUPPORTED))
        return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                     "the driver refuses the packed 10-bit format for this use or size (%s gave %d); use one "
                     "CUSEAM_FORMAT_UINT32 channel, and unpack it in the kernel",
                     call, (int)result);
}

static cuseam_status create_image(const gpu *device, const cuseam_image_desc *desc,
                                  OpaqueCUmipmappedArray *image) {
    const CUDA_ARRAY3D_DESCRIPTOR native = describe_image(desc);
    CUmipmappedArray created = NULL;
    const CUresult result = device->cu->image_create(&created, &native, desc->level_count);
    CUSEAM_TRY(check_packed(desc->format, result, driver_name_image_create));
    if (result == CUDA_ERROR_INVALID_VALUE)
        return SEAM_FAIL(
            CUSEAM_ERROR_INVALID_ARGUMENT,
            "an image of %zu x %zu pixels with %zu slices or layers is past the limits of %s (%s gave %d)",
            native.Width, native.Height, native.Depth, device->info.name, driver_name_image_create,
            (int)result);
    CUSEAM_TRY(driver_check(device->cu, result, driver_name_image_create));
    SEAM_SET_POINTER(*image, created);
    return CUSEAM_OK;
}

static cuseam_status image_create(gpu *device, const cuseam_image_desc *desc, OpaqueCUmipmappedArray *image) {
    RETURN_BESIDE_CAPTURES(device, create_image(device, desc, image));
}

/* The driver's normalised formats lie in memory as the plain integers do. Each has 1, 2 and 4 channels in a
 * row. */
static cuseam_format format_of(CUarray_format native) {
    if (native >= CU_AD_FORMAT_UNORM_INT8X1 && native <= CU_AD_FORMAT_UNORM_INT8X4)
        return CUSEAM_FORMAT_UINT8;
    if (native >= CU_AD_FORMAT_SNORM_INT8X1 && native <= CU_AD_FORMAT_SNORM_INT8X4)
        return CUSEAM_FORMAT_SINT8;
    if (native >= CU_AD_FORMAT_UNORM_INT16X1 && native <= CU_AD_FORMAT_UNORM_INT16X4)
        return CUSEAM_FORMAT_UINT16;
    if (native >= CU_AD_FORMAT_SNORM_INT16X1 && native <= CU_AD_FORMAT_SNORM_INT16X4)
        return CUSEAM_FORMAT_SINT16;
    for (cuseam_format format = CUSEAM_FORMAT_UINT8; format < SEAM_LENGTH(array_formats); format++)
        if (array_formats[format] == native) return format;
    return 0;
}

static cuseam_status describe_array(const gpu *device, CUarray array, cuseam_image_desc *desc) {
    CUDA_ARRAY3D_DESCRIPTOR native;
    CUSEAM_TRY(CU(device->cu, array_describe, &native, array));
    desc->format = format_of(native.Format);
    if (!desc->format)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "the array's format 0x%x is compressed, planar or otherwise no cuseam_format; "
                         "borrow each plane of a planar one",
                         (unsigned)native.Format);
    desc->channel_count = native.NumChannels;
    desc->width = (uint32_t)native.Width;
    desc->height = native.Height ? (uint32_t)native.Height : 1;
    *(native.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP) ? &desc->layer_count : &desc->depth) =
        (uint32_t)native.Depth;
    return CUSEAM_OK;
}

static cuseam_status array_describe(gpu *device, OpaqueCUarray array, cuseam_image_desc *desc) {
    RETURN_BESIDE_CAPTURES(device, describe_array(device, SEAM_POINTER(array), desc));
}

/* NVIDIA's Vulkan gives each layer of a mipmapped image room for every level down to 1 x 1, however few it
   has. CUDA spaces layers by the levels that it is told of, and would silently miss all layers but the first.
 */
static unsigned levels_with_room(const cuseam_image_desc *desc) {
    if (desc->layer_count < 2 || desc->level_count < 2) return desc->level_count;
    unsigned count = desc->level_count;
    while ((desc->width | desc->height) >> count) count++;
    return count;
}

static cuseam_status map_image(const gpu *device, CUexternalMemory memory, uint64_t offset,
                               const cuseam_image_desc *desc, OpaqueCUmipmappedArray *image) {
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC native = {
        .offset = offset, .arrayDesc = describe_image(desc), .numLevels = levels_with_room(desc)};
    if (desc->flags & CUSEAM_IMAGE_COLOR_ATTACHMENT) native.arrayDesc.Flags |= CUDA_ARRAY3D_COLOR_ATTACHMENT;
    CUmipmappedArray mapped = NULL;
    CUresult result = device->cu->external_map_image(&mapped, memory, &native);
    if (result == CUDA_ERROR_INVALID_VALUE && native.numLevels != desc->level_count) {
        native.numLevels = desc->level_count; /* with no space for that room, the exporter left none */
        result = device->cu->external_map_image(&mapped, memory, &native);
    }
    CUSEAM_TRY(mapping_status(device, result, driver_name_external_map_image, "image"));
    SEAM_SET_POINTER(*image, mapped);
    return CUSEAM_OK;
}

static cuseam_status external_memory_map_image(gpu *device, OpaqueCUexternalMemory memory, uint64_t offset,
                                               const cuseam_image_desc *desc, OpaqueCUmipmappedArray *image) {
    RETURN_BESIDE_CAPTURES(device, map_image(device, SEAM_POINTER(memory), offset, desc, image));
}

static cuseam_status image_destroy(gpu *device, OpaqueCUmipmappedArray image) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, image_destroy, SEAM_POINTER(image)));
}

static cuseam_status find_level(const gpu *device, CUmipmappedArray image, uint32_t level,
                                OpaqueCUarray *array) {
    CUarray found = NULL;
    CUSEAM_TRY(CU(device->cu, image_level, &found, image, level));
    SEAM_SET_POINTER(*array, found);
    return CUSEAM_OK;
}

static cuseam_status image_level(gpu *device, OpaqueCUmipmappedArray image, uint32_t level,
                                 OpaqueCUarray *array) {
    RETURN_BESIDE_CAPTURES(device, find_level(device, SEAM_POINTER(image), level, array));
}

static cuseam_status create_surface(const gpu *device, CUarray array, OpaqueCUsurfObject *surface) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource); /* an initialiser would zero only one member of its union */
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array;
    CUsurfObject created = 0;
    const CUresult result = device->cu->surface_create(&created, &resource);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "the array takes no surface (%s gave %d); a borrowed one must be made with "
                         "CUDA_ARRAY3D_SURFACE_LDST",
                         driver_name_surface_create, (int)result);
    CUSEAM_TRY(driver_check(device->cu, result, driver_name_surface_create));
    SEAM_SET_BITS(*surface, created);
    return CUSEAM_OK;
}

static cuseam_status surface_create(gpu *device, OpaqueCUarray array, OpaqueCUsurfObject *surface) {
    RETURN_BESIDE_CAPTURES(device, create_surface(device, SEAM_POINTER(array), surface));
}

static cuseam_status surface_destroy(gpu *device, OpaqueCUsurfObject surface) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, surface_destroy, (CUsurfObject)SEAM_BITS(surface)));
}

static CUaddress_mode address_mode(cuseam_address_mode mode) {
    switch (mode) {
    case CUSEAM_ADDRESS_BORDER: return CU_TR_ADDRESS_MODE_BORDER;
    case CUSEAM_ADDRESS_WRAP: return CU_TR_ADDRESS_MODE_WRAP;
    case CUSEAM_ADDRESS_MIRROR: return CU_TR_ADDRESS_MODE_MIRROR;
    default: return CU_TR_ADDRESS_MODE_CLAMP;
    }
}

static CUDA_TEXTURE_DESC describe_sampler(const cuseam_texture_options *options, uint32_t level_count) {
    const CUaddress_mode mode = address_mode(options->address_mode);
    const CUfilter_mode filter =
        options->flags & CUSEAM_TEXTURE_LINEAR ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    CUDA_TEXTURE_DESC sampler = {.addressMode = {mode, mode, mode},
                                 .filterMode = filter,
                                 .mipmapFilterMode = filter,
                                 .maxMipmapLevelClamp = (float)(level_count - 1)};
    if (options->flags & CUSEAM_TEXTURE_NORMALIZED) sampler.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if (options->flags & CUSEAM_TEXTURE_READ_AS_INTEGER) sampler.flags |= CU_TRSF_READ_AS_INTEGER;
    if (options->flags & CUSEAM_TEXTURE_SRGB) sampler.flags |= CU_TRSF_SRGB;
    return sampler;
}

static CUresult sample(const gpu *device, const CUDA_RESOURCE_DESC *resource,
                       const cuseam_texture_options *options, uint32_t level_count,
                       OpaqueCUtexObject *texture) {
    const CUDA_TEXTURE_DESC sampler = describe_sampler(options, level_count);
    CUtexObject created = 0;
    const CUresult result = device->cu->texture_create(&created, resource, &sampler, NULL);
    SEAM_SET_BITS(*texture, created);
    return result;
}

static cuseam_status create_texture(const gpu *device, CUmipmappedArray image, uint32_t level_count,
                                    const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (level_count > 1) {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        resource.res.mipmap.hMipmappedArray = image;
    } else { /* a mipmapped resource would force normalised coordinates */
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        CUSEAM_TRY(CU(device->cu, image_level, &resource.res.array.hArray, image, 0));
    }
    return driver_check(device->cu, sample(device, &resource, options, level_count, texture),
                        driver_name_texture_create);
}

static cuseam_status texture_create(gpu *device, OpaqueCUmipmappedArray image, const cuseam_image_desc *desc,
                                    const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    RETURN_BESIDE_CAPTURES(device,
                           create_texture(device, SEAM_POINTER(image), desc->level_count, options, texture));
}

static cuseam_status sample_array(const gpu *device, CUarray array, const cuseam_texture_options *options,
                                  OpaqueCUtexObject *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array;
    return driver_check(device->cu, sample(device, &resource, options, 1, texture),
                        driver_name_texture_create);
}

static cuseam_status texture_create_from_array(gpu *device, OpaqueCUarray array,
                                               const cuseam_texture_options *options,
                                               OpaqueCUtexObject *texture) {
    RETURN_BESIDE_CAPTURES(device, sample_array(device, SEAM_POINTER(array), options, texture));
}

static cuseam_status sample_memory(const gpu *device, const cuseam_texture_memory_desc *memory,
                                   const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (memory->height) {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D.devPtr = native_pointer(memory->pixels);
        resource.res.pitch2D.format = array_formats[memory->format];
        resource.res.pitch2D.numChannels = memory->channel_count;
        resource.res.pitch2D.width = memory->width;
        resource.res.pitch2D.height = memory->height;
        resource.res.pitch2D.pitchInBytes = memory->row_pitch;
    } else {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear.devPtr = native_pointer(memory->pixels);
        resource.res.linear.format = array_formats[memory->format];
        resource.res.linear.numChannels = memory->channel_count;
        resource.res.linear.sizeInBytes = memory->row_pitch;
    }
    const CUresult result = sample(device, &resource, options, 1, texture);
    CUSEAM_TRY(check_packed(memory->format, result, driver_name_texture_create));
    if (result != CUDA_ERROR_INVALID_VALUE)
        return driver_check(device->cu, result, driver_name_texture_create);
    return SEAM_FAIL(
        CUSEAM_ERROR_INVALID_ARGUMENT,
        "the driver refuses a texture of %" PRIu32 " x %" PRIu32
        " pixels; its limits are %d pixels of linear memory, or %d x %d with a pitch of %d bytes",
        memory->width, memory->height, LIMIT(TEXTURE1D_LINEAR_WIDTH), LIMIT(TEXTURE2D_LINEAR_WIDTH),
        LIMIT(TEXTURE2D_LINEAR_HEIGHT), LIMIT(TEXTURE2D_LINEAR_PITCH));
}

static cuseam_status texture_create_from_memory(gpu *device, const cuseam_texture_memory_desc *memory,
                                                const cuseam_texture_options *options,
                                                OpaqueCUtexObject *texture) {
    RETURN_BESIDE_CAPTURES(device, sample_memory(device, memory, options, texture));
}

static cuseam_status texture_destroy(gpu *device, OpaqueCUtexObject texture) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, texture_destroy, (CUtexObject)SEAM_BITS(texture)));
}

/* The linear side is "unified": the driver tells device, pinned and managed memory apart by address. */
static cuseam_status array_copy(gpu *device, const cuseam_plugin_array_copy *copy, OpaqueCUstream stream) {
    const cuseam_array_region *region = copy->region;
    CUDA_MEMCPY3D native = {.WidthInBytes = (size_t)region->extent[0] * copy->pixel_size,
                            .Height = region->extent[1],
                            .Depth = region->extent[2]};
    if (copy->to_array) {
        native.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
        native.srcDevice = native_pointer(copy->linear);
        native.srcPitch = region->row_pitch;
        native.srcHeight = region->slice_rows;
        native.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        native.dstArray = SEAM_POINTER(copy->array);
        native.dstXInBytes = (size_t)region->offset[0] * copy->pixel_size;
        native.dstY = region->offset[1];
        native.dstZ = region->offset[2];
    } else {
        native.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
        native.dstDevice = native_pointer(copy->linear);
        native.dstPitch = region->row_pitch;
        native.dstHeight = region->slice_rows;
        native.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        native.srcArray = SEAM_POINTER(copy->array);
        native.srcXInBytes = (size_t)region->offset[0] * copy->pixel_size;
        native.srcY = region->offset[1];
        native.srcZ = region->offset[2];
    }
    RETURN_IN_CONTEXT(device, CU(device->cu, copy_3d, &native, native_stream(stream)));
}

void image_slots(cuseam_plugin_table *table) {
    table->external_memory_map_image = external_memory_map_image;
    table->image_create = image_create;
    table->array_describe = array_describe;
    table->texture_create_from_array = texture_create_from_array;
    table->texture_create_from_memory = texture_create_from_memory;
    table->image_destroy = image_destroy;
    table->image_level = image_level;
    table->surface_create = surface_create;
    table->surface_destroy = surface_destroy;
    table->texture_create = texture_create;
    table->texture_destroy = texture_destroy;
    table->array_copy = array_copy;
}
