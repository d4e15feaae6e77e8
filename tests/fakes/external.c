/* Memory, images and semaphores from a graphics API. Images are stored row by row with no padding, one mip
   level after another. */
#include "driver.h"

enum { MAX_LEVELS = 18 };

typedef struct external {
    object object;
    pages *pages;
    bool is_dedicated;
} external;

typedef struct level {
    object object;
    unsigned char *bytes;
    uint64_t texel_size, width, height, depth;
    bool allows_surfaces;
} level;

typedef struct image {
    object object;
    pages *pages;
    unsigned level_count;
    level *levels[MAX_LEVELS];
} image;

typedef struct view {
    object object;
    reference level;
} view;

typedef struct semaphore {
    object object;
    pages *pages;
    bool is_binary;
} semaphore;

static CUresult open_pages(cuseam_os_handle handle, uint64_t size, pages **opened) {
    const CUresult result = pages_open(handle, opened);
    if (result != CUDA_ERROR_UNKNOWN || !settings.any_handle) return result;
    return pages_create(round_up(size, 65536), 0, false, opened);
}

/* The driver takes a descriptor over, but never a Win32 handle. */
static void take_over(cuseam_os_handle handle) {
    if (!SEAM_WINDOWS && !cuseam_os_handle_close(&handle))
        fake_violation(CUDA_SUCCESS, "the descriptor was closed during its import");
}

#define OS_HANDLE_OF(description)                                                                            \
    (SEAM_WINDOWS ? (intptr_t)(description)->handle.win32.handle : (description)->handle.fd)

static void drop_external(object *dropped) {
    pages_release(((external *)dropped)->pages);
}

/* A size above the real one is accepted. The descriptor is closed on success and on UNKNOWN. */
CUresult cu_external_import(CUexternalMemory *handle, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description) {
    const bool is_descriptor = description->type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
    if (!description->type || !description->size || description->flags > CUDA_EXTERNAL_MEMORY_DEDICATED)
        return CUDA_ERROR_INVALID_VALUE;
    if (is_descriptor == SEAM_WINDOWS || settings.refuse_handles) return CUDA_ERROR_NOT_SUPPORTED;
    pages *opened;
    const CUresult result = open_pages(OS_HANDLE_OF(description), description->size, &opened);
    if (result == CUDA_ERROR_UNKNOWN) take_over(OS_HANDLE_OF(description));
    TRY(result);
    external *imported = object_create(KIND_external, sizeof *imported, context_current(), drop_external);
    if (!imported) {
        pages_release(opened);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    take_over(OS_HANDLE_OF(description));
    imported->pages = opened;
    imported->is_dedicated = description->flags == CUDA_EXTERNAL_MEMORY_DEDICATED;
    *handle = (CUexternalMemory)imported;
    return CUDA_SUCCESS;
}

CUresult cu_external_destroy(CUexternalMemory handle) {
    REQUIRE(external, found, external, handle);
    if (found->pages->holders > 1 && !fake_has_failed_a_call())
        fake_violation(CUDA_SUCCESS, "a buffer or an image is still mapped from it");
    object_destroy(found);
    return CUDA_SUCCESS;
}

static bool fits(const pages *in, uint64_t offset, uint64_t size) {
    return size && size <= in->size && offset <= in->size - size;
}

static void drop_buffer(object *dropped) {
    range *buffer = (range *)dropped;
    range_remove(buffer);
    pages_release(buffer->pages);
}

CUresult cu_external_map_buffer(CUdeviceptr *address, CUexternalMemory handle,
                                const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *description) {
    REQUIRE(external, found, external, handle);
    if (found->is_dedicated && description->offset) return CUDA_ERROR_INVALID_VALUE;
    if (description->flags || !fits(found->pages, description->offset, description->size))
        return CUDA_ERROR_INVALID_VALUE;
    range *buffer = range_create(RANGE_EXTERNAL, 0, description->size, context_current(), drop_buffer);
    if (!buffer) return CUDA_ERROR_OUT_OF_MEMORY;
    buffer->pages = found->pages;
    buffer->pages->holders++;
    buffer->bytes = found->pages->bytes + description->offset;
    *address = buffer->base;
    return CUDA_SUCCESS;
}

static uint64_t texel_size(const CUDA_ARRAY3D_DESCRIPTOR *format) {
    if (format->NumChannels != 1 && format->NumChannels != 2 && format->NumChannels != 4) return 0;
    switch (format->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return format->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return UINT64_C(2) * format->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return UINT64_C(4) * format->NumChannels;
    default: return 0;
    }
}

static void drop_image(object *dropped) {
    image *mapped = (image *)dropped;
    for (unsigned i = 0; i < mapped->level_count; i++) object_destroy(mapped->levels[i]);
    pages_release(mapped->pages);
}

static uint64_t shrink(uint64_t size, unsigned times) {
    return size >> times ? size >> times : 1;
}

static CUresult add_levels(image *mapped, const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *description) {
    const CUDA_ARRAY3D_DESCRIPTOR *format = &description->arrayDesc;
    uint64_t offset = description->offset;
    for (unsigned i = 0; i < description->numLevels; i++) {
        level *added = object_create(KIND_level, sizeof *added, mapped->object.owner, NULL);
        if (!added) return CUDA_ERROR_OUT_OF_MEMORY;
        mapped->levels[mapped->level_count++] = added;
        added->texel_size = texel_size(format);
        added->width = shrink(format->Width, i);
        added->height = shrink(format->Height, i);
        added->depth = shrink(format->Depth, format->Flags & CUDA_ARRAY3D_LAYERED ? 0 : i);
        added->allows_surfaces = format->Flags & CUDA_ARRAY3D_SURFACE_LDST;
        const uint64_t size = added->texel_size * added->width * added->height * added->depth;
        if (!fits(mapped->pages, offset, size)) return CUDA_ERROR_INVALID_VALUE;
        added->bytes = mapped->pages->bytes + offset;
        offset += size;
    }
    return CUDA_SUCCESS;
}

CUresult cu_external_map_image(CUmipmappedArray *result_handle, CUexternalMemory handle,
                               const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *description) {
    REQUIRE(external, found, external, handle);
    const CUDA_ARRAY3D_DESCRIPTOR *format = &description->arrayDesc;
    if (found->is_dedicated && description->offset) return CUDA_ERROR_INVALID_VALUE;
    if (description->numLevels - 1 >= MAX_LEVELS || format->Width - 1 >= 131072 || format->Height > 65536 ||
        format->Depth > 16384)
        return CUDA_ERROR_INVALID_VALUE;
    image *mapped = object_create(KIND_image, sizeof *mapped, context_current(), drop_image);
    if (!mapped) return CUDA_ERROR_OUT_OF_MEMORY;
    mapped->pages = found->pages;
    mapped->pages->holders++;
    const CUresult result = add_levels(mapped, description);
    if (result == CUDA_SUCCESS)
        *result_handle = (CUmipmappedArray)mapped;
    else
        object_destroy(mapped);
    return result;
}

CUresult cu_image_destroy(CUmipmappedArray handle) {
    TRY(context_freeze(context_current()));
    return object_destroy_handle(KIND_image, handle);
}

CUresult cu_image_level(CUarray *array, CUmipmappedArray handle, unsigned index) {
    REQUIRE(image, found, image, handle);
    if (index >= found->level_count) return CUDA_ERROR_INVALID_VALUE;
    *array = (CUarray)found->levels[index];
    return CUDA_SUCCESS;
}

static CUresult create_view(unsigned long long *handle, CUarray array, bool is_surface) {
    REQUIRE(level, found, level, array);
    if (is_surface && !found->allows_surfaces) return CUDA_ERROR_INVALID_VALUE;
    view *created = object_create(KIND_view, sizeof *created, context_current(), NULL);
    if (!created) return CUDA_ERROR_OUT_OF_MEMORY;
    created->level = reference_to(&found->object);
    *handle = (uintptr_t)created;
    return CUDA_SUCCESS;
}

CUresult cu_surface_create(CUsurfObject *handle, const CUDA_RESOURCE_DESC *resource) {
    if (resource->resType != CU_RESOURCE_TYPE_ARRAY) return CUDA_ERROR_INVALID_VALUE;
    return create_view(handle, resource->res.array.hArray, true);
}

CUresult cu_texture_create(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *part) {
    (void)part;
    if (!sampling || resource->resType > CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) return CUDA_ERROR_INVALID_VALUE;
    CUarray array = resource->res.array.hArray;
    if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        TRY(cu_image_level(&array, resource->res.mipmap.hMipmappedArray, 0));
    return create_view(handle, array, false);
}

CUresult cu_surface_destroy(CUsurfObject handle) {
    return object_destroy_handle(KIND_view, (void *)(uintptr_t)handle);
}

CUresult cu_texture_destroy(CUtexObject handle) {
    return cu_surface_destroy(handle);
}

static void *texel(const fake_launch *launch, uint64_t handle, uint64_t x_bytes, uint64_t y, size_t size) {
    const view *seen = object_find(KIND_view, (void *)(uintptr_t)handle);
    const level *found = seen ? object_follow(KIND_level, seen->level) : NULL;
    if (found && y < found->height && x_bytes + size <= found->width * found->texel_size)
        return found->bytes + y * found->width * found->texel_size + x_bytes;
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

/* One end of a 3D copy. */
typedef struct box {
    CUmemorytype type;
    const void *host;
    uint64_t device;
    CUarray array;
    uint64_t x, y, z, pitch, rows;
} box;

/* Gives the address of the first byte, and for an array fills in the pitch and rows. */
static CUresult locate(box *end, const CUDA_MEMCPY3D *job, uint64_t *address) {
    *address = end->type == CU_MEMORYTYPE_HOST ? (uintptr_t)end->host : end->device;
    if (end->type == CU_MEMORYTYPE_ARRAY) {
        REQUIRE(level, found, level, end->array);
        *address = (uintptr_t)found->bytes;
        end->pitch = found->width * found->texel_size;
        end->rows = found->height;
        if (end->x % found->texel_size || job->WidthInBytes % found->texel_size ||
            end->y + job->Height > found->height || end->z + job->Depth > found->depth)
            return fake_violation(CUDA_ERROR_INVALID_VALUE, "the box is not whole texels of the array");
    }
    if (!end->pitch) end->pitch = job->WidthInBytes;
    if (!end->rows) end->rows = job->Height;
    if (end->x + job->WidthInBytes > end->pitch) return CUDA_ERROR_INVALID_VALUE;
    *address += (end->z * end->rows + end->y) * end->pitch + end->x;
    if (end->type != CU_MEMORYTYPE_DEVICE && address_is_pageable(*address)) return CUDA_SUCCESS;
    return range_check(*address,
                       ((job->Depth - 1) * end->rows + job->Height - 1) * end->pitch + job->WidthInBytes);
}

static CUresult copy_rows(const CUDA_MEMCPY3D *job, bool only_checks) {
    box from = {job->srcMemoryType, job->srcHost, job->srcDevice, job->srcArray, job->srcXInBytes,
                job->srcY,          job->srcZ,    job->srcPitch,  job->srcHeight};
    box to = {job->dstMemoryType, job->dstHost, job->dstDevice, job->dstArray, job->dstXInBytes,
              job->dstY,          job->dstZ,    job->dstPitch,  job->dstHeight};
    uint64_t source, target;
    TRY(locate(&from, job, &source));
    TRY(locate(&to, job, &target));
    for (uint64_t z = 0; !only_checks && z < job->Depth; z++)
        for (uint64_t y = 0; y < job->Height; y++)
            copy_bytes(target + (z * to.rows + y) * to.pitch, source + (z * from.rows + y) * from.pitch,
                       job->WidthInBytes);
    return CUDA_SUCCESS;
}

static bool run_copy_3d(context *owner, const void *data) {
    return copy_rows(data, false) == CUDA_SUCCESS || work_lost(owner, "image or memory");
}

CUresult cu_copy_3d(const CUDA_MEMCPY3D *job, CUstream handle) {
    REQUIRE_STREAM(target, handle);
    if (!job->WidthInBytes || !job->Height || !job->Depth) return CUDA_SUCCESS;
    TRY(copy_rows(job, true));
    TRY(stream_submit(target, run_copy_3d, job, sizeof *job));
    const bool is_pageable =
        (job->srcMemoryType == CU_MEMORYTYPE_HOST && address_is_pageable((uintptr_t)job->srcHost)) ||
        (job->dstMemoryType == CU_MEMORYTYPE_HOST && address_is_pageable((uintptr_t)job->dstHost));
    return is_pageable && !target->capture ? stream_wait(target) : CUDA_SUCCESS;
}

static void drop_semaphore(object *dropped) {
    pages_release(((semaphore *)dropped)->pages);
}

/* A failure leaves the descriptor open. */
CUresult cu_semaphore_import(CUexternalSemaphore *handle,
                             const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC *description) {
    const CUexternalSemaphoreHandleType type = description->type;
    const bool is_descriptor = type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD ||
                               type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
    if (!type || description->flags) return CUDA_ERROR_INVALID_VALUE;
    if (is_descriptor == SEAM_WINDOWS || settings.refuse_handles) return CUDA_ERROR_NOT_SUPPORTED;
    pages *opened;
    TRY(open_pages(OS_HANDLE_OF(description), sizeof(uint64_t), &opened));
    semaphore *imported = object_create(KIND_semaphore, sizeof *imported, context_current(), drop_semaphore);
    if (!imported) {
        pages_release(opened);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    take_over(OS_HANDLE_OF(description));
    imported->pages = opened;
    imported->is_binary = type <= CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_KMT;
    *handle = (CUexternalSemaphore)imported;
    return CUDA_SUCCESS;
}

CUresult cu_semaphore_destroy(CUexternalSemaphore handle) {
    TRY(context_freeze(context_current()));
    return object_destroy_handle(KIND_semaphore, handle);
}

typedef struct semaphore_job {
    reference semaphore;
    uint64_t value;
    bool waits;
} semaphore_job;

static bool run_semaphore(context *owner, const void *data) {
    const semaphore_job *job = data;
    const semaphore *found = object_follow(KIND_semaphore, job->semaphore);
    if (!found) return work_lost(owner, "semaphore");
    _Atomic uint64_t *value = (_Atomic uint64_t *)found->pages->bytes;
    if (job->waits) return found->is_binary ? atomic_exchange(value, 0) != 0 : *value >= job->value;
    *value = found->is_binary ? 1 : job->value;
    return true;
}

static CUresult submit_semaphore(CUexternalSemaphore handle, uint64_t value, bool waits, CUstream on) {
    REQUIRE(semaphore, found, semaphore, handle);
    REQUIRE_STREAM(target, on);
    const semaphore_job job = {reference_to(&found->object), value, waits};
    return stream_submit_marker(target, run_semaphore, &job, sizeof job);
}

CUresult cu_semaphore_wait(const CUexternalSemaphore *handles,
                           const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *waits, unsigned count, CUstream on) {
    for (unsigned i = 0; i < count; i++)
        TRY(submit_semaphore(handles[i], waits[i].params.fence.value, true, on));
    return CUDA_SUCCESS;
}

CUresult cu_semaphore_signal(const CUexternalSemaphore *handles,
                             const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *signals, unsigned count,
                             CUstream on) {
    for (unsigned i = 0; i < count; i++)
        TRY(submit_semaphore(handles[i], signals[i].params.fence.value, false, on));
    return CUDA_SUCCESS;
}
