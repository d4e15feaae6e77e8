/* Arrays, mipmapped arrays, and the surfaces and textures that view them or plain memory. */
#include "driver.h"

enum { MAX_LEVELS = 18, FIRST_VERSION_WITH_101010_2 = 12060 };

typedef struct image {
    object object;
    pages *pages;
    bool is_borrowed, is_array; /* the second: its handle is that of its only level */
    unsigned level_count;
    level *levels[MAX_LEVELS];
} image;

/* Of a level or, if it has an address, of memory. */
typedef struct view {
    object object;
    reference level;
    uint64_t address, pitch, row_size, height;
} view;

static uint64_t texel_size(CUarray_format format, uint64_t channels) {
    if (channels != 1 && channels != 2 && channels != 4) return 0;
    switch ((int)format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * channels;
    case FORMAT_101010_2: return channels == 4 && fake_version >= FIRST_VERSION_WITH_101010_2 ? 4 : 0;
    default: return 0;
    }
}

static uint64_t shrink(uint64_t size, unsigned times) {
    return size >> times ? size >> times : 1;
}

/* Fills in all but the level's place, and gives its size. */
static uint64_t measure(level *measured, const CUDA_ARRAY3D_DESCRIPTOR *format, unsigned index) {
    measured->texel_size = texel_size(format->Format, format->NumChannels);
    measured->width = shrink(format->Width, index);
    measured->height = shrink(format->Height, index);
    measured->depth = shrink(format->Depth, format->Flags & CUDA_ARRAY3D_LAYERED ? 0 : index);
    measured->format = *format;
    measured->format.Width = measured->width;
    if (format->Height) measured->format.Height = measured->height;
    if (format->Depth) measured->format.Depth = measured->depth;
    return measured->texel_size * measured->width * measured->height * measured->depth;
}

uint64_t image_size(const CUDA_ARRAY3D_DESCRIPTOR *format, unsigned level_count) {
    if (level_count - 1 >= MAX_LEVELS || format->Width - 1 >= 131072 || format->Height > 65536 ||
        format->Depth > 16384)
        return 0;
    uint64_t size = 0;
    level unused;
    for (unsigned i = 0; i < level_count; i++) size += measure(&unused, format, i);
    return size;
}

static void drop_image(object *dropped) {
    image *whole = (image *)dropped;
    for (unsigned i = 0; i < whole->level_count; i++) object_destroy(whole->levels[i]);
    pages_release(whole->pages);
}

CUresult image_create_on(pages *held, uint64_t offset, const CUDA_ARRAY3D_DESCRIPTOR *format,
                         unsigned level_count, bool is_borrowed, CUmipmappedArray *handle) {
    if (!pages_contain(held, offset, image_size(format, level_count))) return CUDA_ERROR_INVALID_VALUE;
    image *created = object_create(KIND_image, sizeof *created, context_current(), drop_image);
    if (!created) return CUDA_ERROR_OUT_OF_MEMORY;
    held->holders++;
    created->pages = held;
    created->is_borrowed = is_borrowed;
    for (unsigned i = 0; i < level_count; i++) {
        level *added = object_create(KIND_level, sizeof *added, context_current(), NULL);
        if (!added) {
            object_destroy(created);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
        created->levels[created->level_count++] = added;
        added->image = created;
        added->bytes = held->bytes + offset;
        offset += measure(added, format, i);
    }
    *handle = (CUmipmappedArray)created;
    return CUDA_SUCCESS;
}

/* The count of levels is clamped, as documented. */
CUresult cu_image_create(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *format,
                         unsigned level_count) {
    const uint64_t sides =
        format->Width | format->Height | (format->Flags & CUDA_ARRAY3D_LAYERED ? 0 : format->Depth);
    unsigned count = 1;
    while (count < smaller(level_count, MAX_LEVELS) && sides >> count) count++;
    const uint64_t size = image_size(format, count);
    if (!size) return CUDA_ERROR_INVALID_VALUE;
    pages *held;
    TRY(pages_create_private(size, context_current()->device, &held));
    held->is_charged = device_take_memory(held->device, size);
    const CUresult result =
        held->is_charged ? image_create_on(held, 0, format, count, false, handle) : CUDA_ERROR_OUT_OF_MEMORY;
    pages_release(held);
    return result;
}

CUresult cu_image_destroy(CUmipmappedArray handle) {
    TRY(context_freeze(context_current()));
    REQUIRE(image, found, image, handle);
    if (found->is_borrowed)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the image is a graphics resource's");
    object_destroy(found);
    return CUDA_SUCCESS;
}

CUresult cu_image_level(CUarray *array, CUmipmappedArray handle, unsigned index) {
    REQUIRE(image, found, image, handle);
    if (index >= found->level_count) return CUDA_ERROR_INVALID_VALUE;
    *array = (CUarray)found->levels[index];
    return CUDA_SUCCESS;
}

CUresult cu_array_create(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *format) {
    CUmipmappedArray created;
    TRY(cu_image_create(&created, format, 1));
    ((image *)created)->is_array = true;
    return cu_image_level(handle, created, 0);
}

CUresult cu_array_destroy(CUarray handle) {
    TRY(context_freeze(context_current()));
    REQUIRE(level, found, level, handle);
    if (!found->image->is_array)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the array is a level of an image");
    object_destroy(found->image);
    return CUDA_SUCCESS;
}

CUresult cu_array_format(CUDA_ARRAY3D_DESCRIPTOR *format, CUarray handle) {
    REQUIRE(level, found, level, handle);
    *format = found->format;
    return CUDA_SUCCESS;
}

static CUresult add_view(unsigned long long *handle, view wanted) {
    view *created = object_create(KIND_view, sizeof *created, context_current(), NULL);
    if (!created) return CUDA_ERROR_OUT_OF_MEMORY;
    wanted.object = created->object;
    *created = wanted;
    *handle = (uintptr_t)created;
    return CUDA_SUCCESS;
}

static CUresult view_array(unsigned long long *handle, CUarray array, bool is_surface) {
    REQUIRE(level, found, level, array);
    if (is_surface && !(found->format.Flags & CUDA_ARRAY3D_SURFACE_LDST)) return CUDA_ERROR_INVALID_VALUE;
    const uint64_t row_size = found->width * found->texel_size;
    return add_view(handle, (view){.level = reference_to(&found->object),
                                   .pitch = row_size,
                                   .row_size = row_size,
                                   .height = found->height});
}

#define LIMIT(name) ((uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_##name))

static CUresult view_memory(unsigned long long *handle, view wanted) {
    if (!wanted.row_size || !wanted.height || wanted.address % LIMIT(TEXTURE_ALIGNMENT))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(range_check(wanted.address, (wanted.height - 1) * wanted.pitch + wanted.row_size));
    return add_view(handle, wanted);
}

static CUresult view_linear(unsigned long long *handle, const CUDA_RESOURCE_DESC *resource) {
    const uint64_t texel = texel_size(resource->res.linear.format, resource->res.linear.numChannels);
    const uint64_t size = resource->res.linear.sizeInBytes;
    if (!texel || size / texel > LIMIT(MAXIMUM_TEXTURE1D_LINEAR_WIDTH)) return CUDA_ERROR_INVALID_VALUE;
    return view_memory(handle, (view){.address = resource->res.linear.devPtr, .row_size = size, .height = 1});
}

static CUresult view_pitched(unsigned long long *handle, const CUDA_RESOURCE_DESC *resource) {
    const uint64_t width = resource->res.pitch2D.width;
    const view wanted = {
        .address = resource->res.pitch2D.devPtr,
        .pitch = resource->res.pitch2D.pitchInBytes,
        .row_size = width * texel_size(resource->res.pitch2D.format, resource->res.pitch2D.numChannels),
        .height = resource->res.pitch2D.height};
    if (width > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) ||
        wanted.height > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) ||
        wanted.pitch > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_PITCH) ||
        wanted.pitch % LIMIT(TEXTURE_PITCH_ALIGNMENT) || wanted.pitch < wanted.row_size)
        return CUDA_ERROR_INVALID_VALUE;
    return view_memory(handle, wanted);
}

CUresult cu_surface_create(CUsurfObject *handle, const CUDA_RESOURCE_DESC *resource) {
    if (resource->resType != CU_RESOURCE_TYPE_ARRAY) return CUDA_ERROR_INVALID_VALUE;
    return view_array(handle, resource->res.array.hArray, true);
}

CUresult cu_texture_create(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *part) {
    if (!sampling) return CUDA_ERROR_INVALID_VALUE;
    CUarray first_level;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY: return view_array(handle, resource->res.array.hArray, false);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        TRY(cu_image_level(&first_level, resource->res.mipmap.hMipmappedArray, 0));
        return view_array(handle, first_level, false);
    case CU_RESOURCE_TYPE_LINEAR: return part ? CUDA_ERROR_INVALID_VALUE : view_linear(handle, resource);
    case CU_RESOURCE_TYPE_PITCH2D: return part ? CUDA_ERROR_INVALID_VALUE : view_pitched(handle, resource);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cu_surface_destroy(CUsurfObject handle) {
    return object_destroy_handle(KIND_view, (void *)(uintptr_t)handle);
}

CUresult cu_texture_destroy(CUtexObject handle) {
    return cu_surface_destroy(handle);
}

static void *texel(const fake_launch *launch, uint64_t handle, uint64_t x_bytes, uint64_t y, size_t size) {
    const view *seen = object_find(KIND_view, (void *)(uintptr_t)handle);
    if (seen && y < seen->height && x_bytes + size <= seen->row_size) {
        const uint64_t offset = y * seen->pitch + x_bytes;
        if (seen->address) return fake_memory(launch, seen->address + offset, size);
        const level *found = object_follow(KIND_level, seen->level);
        if (found) return found->bytes + offset;
    }
    fake_illegal_access(launch);
    return NULL;
}

bool fake_surface_read(const fake_launch *launch, uint64_t surface, uint32_t x, uint32_t y, void *value,
                       size_t size) {
    const void *bytes = texel(launch, surface, x, y, size);
    if (bytes) memcpy(value, bytes, size);
    return bytes != NULL;
}

bool fake_surface_write(const fake_launch *launch, uint64_t surface, uint32_t x, uint32_t y,
                        const void *value, size_t size) {
    void *bytes = texel(launch, surface, x, y, size);
    if (bytes) memcpy(bytes, value, size);
    return bytes != NULL;
}

bool fake_texture_read(const fake_launch *launch, uint64_t texture, uint32_t x, uint32_t y, void *value,
                       size_t size) {
    return fake_surface_read(launch, texture, x * (uint32_t)size, y, value, size);
}
