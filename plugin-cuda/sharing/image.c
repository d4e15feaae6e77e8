/* Images in external memory: their levels, surfaces, textures and copies. */
#include "sharing/sharing.h"

static CUarray_format array_format(cuseam_format format) {
    switch (format) {
    case CUSEAM_FORMAT_SINT8: return CU_AD_FORMAT_SIGNED_INT8;
    case CUSEAM_FORMAT_HALF: return CU_AD_FORMAT_HALF;
    case CUSEAM_FORMAT_FLOAT: return CU_AD_FORMAT_FLOAT;
    default: return CU_AD_FORMAT_UNSIGNED_INT8;
    }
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
        .offset = offset,
        .arrayDesc = {.Width = desc->width,
                      .Height = desc->height,
                      .Depth = desc->layer_count ? desc->layer_count : desc->depth,
                      .Format = array_format(desc->format),
                      .NumChannels = desc->channel_count,
                      .Flags = CUDA_ARRAY3D_SURFACE_LDST},
        .numLevels = levels_with_room(desc)};
    if (desc->layer_count) native.arrayDesc.Flags |= CUDA_ARRAY3D_LAYERED;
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
    CUSEAM_TRY(CU(device->cu, surface_create, &created, &resource));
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
    const CUDA_TEXTURE_DESC sampler = describe_sampler(options, level_count);
    CUtexObject created = 0;
    CUSEAM_TRY(CU(device->cu, texture_create, &created, &resource, &sampler, NULL));
    SEAM_SET_BITS(*texture, created);
    return CUSEAM_OK;
}

static cuseam_status texture_create(gpu *device, OpaqueCUmipmappedArray image, const cuseam_image_desc *desc,
                                    const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    RETURN_BESIDE_CAPTURES(device,
                           create_texture(device, SEAM_POINTER(image), desc->level_count, options, texture));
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
    table->image_destroy = image_destroy;
    table->image_level = image_level;
    table->surface_create = surface_create;
    table->surface_destroy = surface_destroy;
    table->texture_create = texture_create;
    table->texture_destroy = texture_destroy;
    table->array_copy = array_copy;
}
