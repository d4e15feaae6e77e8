/* Memory and semaphores from a graphics API. */
#include "driver.h"

typedef struct external {
    object object;
    pages *pages;
    bool is_dedicated;
} external;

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

static void drop_buffer(object *dropped) {
    range *buffer = (range *)dropped;
    range_remove(buffer);
    pages_release(buffer->pages);
}

range *buffer_create_on(pages *held, uint64_t offset, uint64_t size, range_kind kind) {
    range *buffer = range_create(kind, 0, size, context_current(), drop_buffer);
    if (!buffer) return NULL;
    held->holders++;
    buffer->pages = held;
    buffer->bytes = held->bytes + offset;
    return buffer;
}

CUresult cu_external_map_buffer(CUdeviceptr *address, CUexternalMemory handle,
                                const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *description) {
    REQUIRE(external, found, external, handle);
    if (found->is_dedicated && description->offset) return CUDA_ERROR_INVALID_VALUE;
    if (description->flags || !pages_contain(found->pages, description->offset, description->size))
        return CUDA_ERROR_INVALID_VALUE;
    const range *buffer =
        buffer_create_on(found->pages, description->offset, description->size, RANGE_EXTERNAL);
    if (!buffer) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = buffer->base;
    return CUDA_SUCCESS;
}

CUresult cu_external_map_image(CUmipmappedArray *mapped, CUexternalMemory handle,
                               const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *description) {
    REQUIRE(external, found, external, handle);
    if (found->is_dedicated && description->offset) return CUDA_ERROR_INVALID_VALUE;
    return image_create_on(found->pages, description->offset, &description->arrayDesc, description->numLevels,
                           false, mapped);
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
    static const work_kind wait_work = {run_semaphore, CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, NULL};
    static const work_kind signal_work = {run_semaphore, CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, NULL};
    REQUIRE(semaphore, found, semaphore, handle);
    REQUIRE_STREAM(target, on);
    const semaphore_job job = {reference_to(&found->object), value, waits};
    return stream_submit(target, waits ? &wait_work : &signal_work, &job, sizeof job);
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
