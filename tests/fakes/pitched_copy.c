/* Copies of rows and boxes, between memory and arrays. */
#include "driver.h"

/* One end of a 3D copy. */
typedef struct box {
    CUmemorytype type;
    uint64_t address;
    CUarray array;
    uint64_t x, y, z, pitch, rows;
} box;

/* Moves the address to the first byte, and for an array fills in the pitch and rows. */
static CUresult locate(box *end, const CUDA_MEMCPY3D *job) {
    if (end->type == CU_MEMORYTYPE_ARRAY) {
        REQUIRE(level, found, level, end->array);
        end->address = (uintptr_t)found->bytes;
        end->pitch = found->width * found->texel_size;
        end->rows = found->height;
        if (end->x % found->texel_size || job->WidthInBytes % found->texel_size ||
            end->y + job->Height > found->height || end->z + job->Depth > found->depth)
            return fake_violation(CUDA_ERROR_INVALID_VALUE, "the box is not whole texels of the array");
    }
    if (!end->pitch) end->pitch = job->WidthInBytes;
    if (!end->rows) end->rows = job->Height;
    if (end->x + job->WidthInBytes > end->pitch) return CUDA_ERROR_INVALID_VALUE;
    end->address += (end->z * end->rows + end->y) * end->pitch + end->x;
    return CUDA_SUCCESS;
}

static bool is_in_allocation(const box *end) {
    return end->type == CU_MEMORYTYPE_DEVICE || !address_is_pageable(end->address);
}

static uint64_t span(const box *end, const CUDA_MEMCPY3D *job) {
    return ((job->Depth - 1) * end->rows + job->Height - 1) * end->pitch + job->WidthInBytes;
}

static box source_of(const CUDA_MEMCPY3D *job) {
    return (box){job->srcMemoryType,
                 job->srcMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)job->srcHost : job->srcDevice,
                 job->srcArray,
                 job->srcXInBytes,
                 job->srcY,
                 job->srcZ,
                 job->srcPitch,
                 job->srcHeight};
}

static box target_of(const CUDA_MEMCPY3D *job) {
    return (box){job->dstMemoryType,
                 job->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)job->dstHost : job->dstDevice,
                 job->dstArray,
                 job->dstXInBytes,
                 job->dstY,
                 job->dstZ,
                 job->dstPitch,
                 job->dstHeight};
}

static CUresult copy_rows(const CUDA_MEMCPY3D *job, CUdevice device, bool only_checks) {
    box from = source_of(job), to = target_of(job);
    TRY(locate(&from, job));
    TRY(locate(&to, job));
    if (is_in_allocation(&from)) TRY(range_check(from.address, span(&from, job)));
    if (is_in_allocation(&to)) TRY(range_check_writable(to.address, span(&to, job), device));
    for (uint64_t z = 0; !only_checks && z < job->Depth; z++)
        for (uint64_t y = 0; y < job->Height; y++)
            if (!copy_bytes(to.address + (z * to.rows + y) * to.pitch,
                            from.address + (z * from.rows + y) * from.pitch, job->WidthInBytes))
                return CUDA_ERROR_ILLEGAL_ADDRESS;
    return CUDA_SUCCESS;
}

static bool run_copy_3d(context *owner, const void *data) {
    return copy_rows(data, owner->device, false) == CUDA_SUCCESS || work_lost(owner, "image or memory");
}

static bool is_pageable(box end) {
    return end.type != CU_MEMORYTYPE_ARRAY && address_is_pageable(end.address);
}

static uint64_t place_of(box end) {
    return end.type == CU_MEMORYTYPE_ARRAY ? UINT8_MAX : memory_place(end.address);
}

static uint64_t fixed_part_of_copy(const void *job) {
    return place_of(target_of(job)) << 8 | place_of(source_of(job));
}

CUresult cu_copy_3d(const CUDA_MEMCPY3D *job, CUstream handle) {
    static const work_kind copy_work = {run_copy_3d, CU_GRAPH_NODE_TYPE_MEMCPY, fixed_part_of_copy};
    REQUIRE_STREAM(target, handle);
    if (!job->WidthInBytes || !job->Height || !job->Depth) return CUDA_SUCCESS;
    TRY(copy_rows(job, target->object.owner->device, true));
    TRY(stream_submit(target, &copy_work, job, sizeof *job));
    const bool waits = !target->capture && (is_pageable(source_of(job)) || is_pageable(target_of(job)));
    return waits ? stream_wait(target) : CUDA_SUCCESS;
}

CUresult cu_copy_2d(const CUDA_MEMCPY2D *rows, CUstream handle) {
    const uint64_t most = (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    if (rows->srcPitch > most || rows->dstPitch > most) return CUDA_ERROR_INVALID_VALUE;
    const CUDA_MEMCPY3D job = {.srcXInBytes = rows->srcXInBytes,
                               .srcY = rows->srcY,
                               .srcMemoryType = rows->srcMemoryType,
                               .srcHost = rows->srcHost,
                               .srcDevice = rows->srcDevice,
                               .srcArray = rows->srcArray,
                               .srcPitch = rows->srcPitch,
                               .dstXInBytes = rows->dstXInBytes,
                               .dstY = rows->dstY,
                               .dstMemoryType = rows->dstMemoryType,
                               .dstHost = rows->dstHost,
                               .dstDevice = rows->dstDevice,
                               .dstArray = rows->dstArray,
                               .dstPitch = rows->dstPitch,
                               .WidthInBytes = rows->WidthInBytes,
                               .Height = rows->Height,
                               .Depth = 1};
    return cu_copy_3d(&job, handle);
}
