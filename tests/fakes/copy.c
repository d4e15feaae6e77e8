/* Copies, fills, batches, and values that a stream writes or waits for. */
#include "driver.h"

/* The real driver takes an upload of 1 MiB from pageable memory without waiting for the stream, but not eight
   in a row. */
enum { MOST_BUFFERED = 1 << 20, BUFFER_SIZE = 4 << 20 };

typedef struct copy {
    uint64_t to, from, size;
    bool to_pageable, from_pageable;
} copy;

bool work_lost(context *owner, const char *what) {
    owner->ruin = fake_violation(CUDA_ERROR_ILLEGAL_ADDRESS, "queued work outlived its %s", what);
    return true;
}

bool copy_bytes(uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done;
        unsigned char *target = address_bytes(to + done, &piece);
        const unsigned char *source = address_bytes(from + done, &piece);
        if (!target || !source) return false;
        memmove(target, source, piece);
    }
    return true;
}

static bool run_copy(context *owner, const void *data) {
    const copy *job = data;
    const bool is_there =
        (job->to_pageable || range_find(job->to)) && (job->from_pageable || range_find(job->from));
    return (is_there && copy_bytes(job->to, job->from, job->size)) || work_lost(owner, "memory");
}

static bool run_buffered_upload(context *owner, const void *data) {
    copy job = *(const copy *)data;
    job.from = (uintptr_t)data + sizeof job;
    return run_copy(owner, &job);
}

uint64_t memory_place(uint64_t address) {
    const range *memory = range_find_any(address);
    return !memory ? 0 : memory->on_host ? 1 : 2 + (uint64_t)memory->device;
}

static uint64_t fixed_part_of_copy(const void *data) {
    const copy *job = data;
    return memory_place(job->to) << 8 | memory_place(job->from);
}

static const work_kind copy_work = {run_copy, CU_GRAPH_NODE_TYPE_MEMCPY, fixed_part_of_copy};
static const work_kind buffered_upload_work = {run_buffered_upload, CU_GRAPH_NODE_TYPE_MEMCPY, NULL};

static CUresult check_target(uint64_t address, uint64_t size) {
    return range_check_writable(address, size, context_current()->device);
}

static bool fits_in_buffer(stream *target, uint64_t size) {
    if (ticket_is_reached(target->last_buffered)) target->buffered = 0;
    return size <= MOST_BUFFERED && target->buffered + size <= BUFFER_SIZE;
}

static CUresult buffer_upload(stream *target, const copy *job) {
    copy *buffered = malloc(sizeof *job + job->size);
    if (!buffered) return CUDA_ERROR_OUT_OF_MEMORY;
    *buffered = *job;
    memcpy(buffered + 1, (const void *)(uintptr_t)job->from, job->size);
    const CUresult result = stream_submit(target, &buffered_upload_work, buffered, sizeof *job + job->size);
    free(buffered);
    target->buffered += job->size;
    target->last_buffered = queue_end(target->queue);
    return result;
}

static CUresult plan_copy(uint64_t to, uint64_t from, uint64_t size, copy *job) {
    *job = (copy){to, from, size, address_is_pageable(to), address_is_pageable(from)};
    if (!job->to_pageable) TRY(check_target(to, size));
    return job->from_pageable ? CUDA_SUCCESS : range_check(from, size);
}

static bool is_on_host(uint64_t address) {
    const range *memory = range_find_any(address);
    return !memory || memory->on_host;
}

/* The real driver copies from host to host on the processor, after waiting for the stream. */
CUresult cu_copy(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle) {
    REQUIRE_STREAM(target, handle);
    if (!size) return CUDA_SUCCESS;
    copy job;
    TRY(plan_copy(to, from, size, &job));
    const bool is_host_to_host = is_on_host(to) && is_on_host(from);
    if (target->capture || (!job.to_pageable && !job.from_pageable && !is_host_to_host))
        return stream_submit(target, &copy_work, &job, sizeof job);
    if (!job.to_pageable && !is_host_to_host && fits_in_buffer(target, size))
        return buffer_upload(target, &job);
    context *owner = target->object.owner;
    TRY(stream_wait(target));
    run_copy(owner, &job);
    return owner->ruin;
}

CUresult cu_upload(CUdeviceptr to, const void *from, size_t size, CUstream handle) {
    if (size) TRY(range_check(to, size));
    return cu_copy(to, (uintptr_t)from, size, handle);
}

CUresult cu_download(void *to, CUdeviceptr from, size_t size, CUstream handle) {
    if (size) TRY(range_check(from, size));
    return cu_copy((uintptr_t)to, from, size, handle);
}

CUresult cu_upload_now(CUdeviceptr to, const void *from, size_t size) {
    TRY(cu_upload(to, from, size, NULL));
    return cu_stream_sync(NULL);
}

CUresult cu_download_now(void *to, CUdeviceptr from, size_t size) {
    TRY(cu_download(to, from, size, NULL));
    return cu_stream_sync(NULL);
}

CUresult cu_copy_batch(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                       fake_copy_attributes *attributes, size_t *firsts, size_t attribute_count,
                       CUstream handle) {
    if (!handle || handle == CU_STREAM_LEGACY) return CUDA_ERROR_INVALID_VALUE;
    REQUIRE_STREAM(target, handle);
    if (target->capture) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!count || !attribute_count || attribute_count > count || firsts[0] != 0)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < attribute_count; i++)
        if (attributes[i].source_order < 1 || attributes[i].source_order > 3) return CUDA_ERROR_INVALID_VALUE;
    copy job;
    for (size_t i = 0; i < count; i++)
        TRY(sizes[i] ? plan_copy(to[i], from[i], sizes[i], &job) : CUDA_ERROR_INVALID_VALUE);
    for (size_t i = count; i-- > 0;) {
        TRY(plan_copy(to[i], from[i], sizes[i], &job));
        TRY(stream_submit(target, &copy_work, &job, sizeof job));
    }
    return CUDA_SUCCESS;
}

CUresult cu_copy_batch_indexed(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                               fake_copy_attributes *attributes, size_t *firsts, size_t attribute_count,
                               size_t *failed_index, CUstream handle) {
    if (object_find(KIND_stream, failed_index))
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "a stream in place of failIdx: the newer signature?");
    if (failed_index) *failed_index = SIZE_MAX;
    return cu_copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, handle);
}

typedef struct fill {
    uint64_t to, size;
    uint32_t value, width;
} fill;

static bool run_fill(context *owner, const void *data) {
    const fill *job = data;
    for (uint64_t done = 0, piece; done < job->size; done += piece) {
        piece = job->size - done;
        if (!range_find(job->to + done)) return work_lost(owner, "memory");
        unsigned char *bytes = address_bytes(job->to + done, &piece);
        memcpy(bytes, &job->value, job->width);
        for (uint64_t have = job->width; have < piece; have *= 2)
            memcpy(bytes + have, bytes, smaller(have, piece - have));
    }
    return true;
}

static CUresult submit_fill(uint64_t to, uint32_t value, uint32_t width, uint64_t count, CUstream handle) {
    static const work_kind fill_work = {run_fill, CU_GRAPH_NODE_TYPE_MEMSET, NULL};
    REQUIRE_STREAM(target, handle);
    if (!count) return CUDA_SUCCESS;
    if (to % width || count > UINT64_MAX / width) return CUDA_ERROR_INVALID_VALUE;
    const fill job = {to, count * width, value, width};
    TRY(check_target(to, job.size));
    return stream_submit(target, &fill_work, &job, sizeof job);
}

CUresult cu_fill_8(CUdeviceptr to, unsigned char value, size_t count, CUstream handle) {
    return submit_fill(to, value, sizeof value, count, handle);
}

CUresult cu_fill_16(CUdeviceptr to, unsigned short value, size_t count, CUstream handle) {
    return submit_fill(to, value, sizeof value, count, handle);
}

CUresult cu_fill_32(CUdeviceptr to, unsigned value, size_t count, CUstream handle) {
    return submit_fill(to, value, sizeof value, count, handle);
}

CUresult cu_fill_32_default(CUdeviceptr to, unsigned value, size_t count) {
    return cu_fill_32(to, value, count, NULL);
}

typedef struct value_job {
    uint64_t address, value;
    unsigned flags;
} value_job;

static _Atomic uint64_t *value_at(uint64_t address) {
    uint64_t size = sizeof(uint64_t);
    return range_find(address) ? (_Atomic uint64_t *)address_bytes(address, &size) : NULL;
}

static bool run_write_value(context *owner, const void *data) {
    const value_job *job = data;
    _Atomic uint64_t *value = value_at(job->address);
    if (!value) return work_lost(owner, "memory");
    *value = job->value;
    return true;
}

static bool run_wait_value(context *owner, const void *data) {
    const value_job *job = data;
    const _Atomic uint64_t *value = value_at(job->address);
    if (!value) return work_lost(owner, "memory");
    switch (job->flags & 3) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int64_t)(*value - job->value) >= 0; /* cyclic, as documented */
    case CU_STREAM_WAIT_VALUE_EQ: return *value == job->value;
    case CU_STREAM_WAIT_VALUE_AND: return (*value & job->value) != 0;
    default: return ~(*value | job->value) != 0;
    }
}

static const work_kind write_value_work = {run_write_value, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, NULL};
static const work_kind wait_value_work = {run_wait_value, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, NULL};

static CUresult submit_value(CUstream handle, const work_kind *kind, value_job job) {
    REQUIRE_STREAM(target, handle);
    if (job.address % sizeof job.value) return CUDA_ERROR_INVALID_VALUE;
    TRY((kind == &write_value_work ? check_target : range_check)(job.address, sizeof job.value));
    return stream_submit(target, kind, &job, sizeof job);
}

CUresult cu_stream_write_value(CUstream handle, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return submit_value(handle, &write_value_work, (value_job){address, value, flags});
}

CUresult cu_stream_wait_value(CUstream handle, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return submit_value(handle, &wait_value_work, (value_job){address, value, flags});
}
