/* Pools, and allocating and freeing in stream order. A pool only keeps accounts: it takes device memory in
   steps, and each of its allocations has bytes of its own. */
#include "driver.h"

typedef struct pool {
    object object;
    struct pool *next;
    CUdevice device;
    unsigned peers; /* a bit for each device */
    uint64_t threshold, used, most_used, reserved, most_reserved;
    uint64_t unseen; /* freed, where no caller has yet seen the stream get there */
    int follows_events, reuses_finished, adds_waits;
    bool is_destroyed;
} pool;

/* What cuMemFreeAsync was given, until a caller has seen the stream get there. */
typedef struct freed_memory {
    struct freed_memory *next;
    const context *owner;
    ticket position;
    pool *pool; /* null for cuMemAlloc's */
    uint64_t size;
    CUdevice device;
} freed_memory;

static pool *pools, *default_pools[MAX_GPUS];
static freed_memory *unseen_frees;

#define REQUIRE_POOL(name, handle)                                                                           \
    REQUIRE(pool, name, pool, handle);                                                                       \
    if ((name)->is_destroyed) return fake_violation(CUDA_ERROR_INVALID_VALUE, "the pool is destroyed")

bool pool_is_reached(const pool *of, CUdevice device) {
    return of->peers >> device & 1;
}

static void trim(pool *trimmed, uint64_t least) {
    const uint64_t taken = trimmed->used + trimmed->unseen;
    const uint64_t kept = round_up(smaller(taken > least ? taken : least, trimmed->reserved), GRANULARITY);
    device_return_memory(trimmed->device, trimmed->reserved - kept);
    trimmed->reserved = kept;
}

/* A destroyed pool goes with its last allocation, so this may free it. */
static void trim_to_threshold(pool *trimmed) {
    trim(trimmed, trimmed->threshold);
    if (!trimmed->is_destroyed || trimmed->reserved) return;
    pool **link = &pools;
    while (*link != trimmed) link = &(*link)->next;
    *link = trimmed->next;
    fake_live_counts[KIND_pool]++;
    object_destroy(trimmed);
}

void memory_give_back(const context *owner, uint64_t queue, bool is_sync) {
    for (freed_memory **link = &unseen_frees, *each; (each = *link);) {
        if (each->owner != owner || (queue && each->position.queue != queue) || !(is_sync || each->pool) ||
            !ticket_is_reached(each->position)) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        if (each->pool)
            each->pool->unseen -= each->size;
        else
            device_return_memory(each->device, each->size);
        free(each);
    }
    for (pool *each = pools, *next; each; each = next) {
        next = each->next;
        if (each->device == owner->device && (is_sync || each->is_destroyed)) trim_to_threshold(each);
    }
}

static CUresult create(CUdevice device, pool **created) {
    if (settings.no_pools) return CUDA_ERROR_NOT_SUPPORTED;
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    pool *added = object_create(KIND_pool, sizeof *added, NULL, NULL);
    if (!added) return CUDA_ERROR_OUT_OF_MEMORY;
    added->device = device;
    added->follows_events = added->reuses_finished = added->adds_waits = 1;
    added->next = pools;
    *created = pools = added;
    return CUDA_SUCCESS;
}

CUresult cu_pool_create(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        (int)properties->location.type != LOCATION_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    pool *created;
    TRY(create(properties->location.id, &created));
    *handle = (CUmemoryPool)created;
    return CUDA_SUCCESS;
}

CUresult cu_pool_default(CUmemoryPool *handle, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!default_pools[device]) {
        TRY(create(device, &default_pools[device]));
        fake_live_counts[KIND_pool]--;
    }
    *handle = (CUmemoryPool)default_pools[device];
    return CUDA_SUCCESS;
}

CUresult cu_pool_destroy(CUmemoryPool handle) {
    REQUIRE_POOL(found, handle);
    if (found == default_pools[found->device]) return CUDA_ERROR_INVALID_VALUE;
    found->is_destroyed = true;
    found->threshold = 0;
    fake_live_counts[KIND_pool]--;
    trim_to_threshold(found);
    return CUDA_SUCCESS;
}

CUresult cu_pool_trim(CUmemoryPool handle, size_t least) {
    REQUIRE_POOL(found, handle);
    trim(found, least);
    return CUDA_SUCCESS;
}

static int *switch_of(pool *of, CUmemPool_attribute attribute) {
    switch (attribute) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES: return &of->follows_events;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC: return &of->reuses_finished;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES: return &of->adds_waits;
    default: return NULL;
    }
}

CUresult cu_pool_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    REQUIRE_POOL(found, handle);
    const int *setting = switch_of(found, attribute);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: *(cuuint64_t *)value = found->threshold; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: *(cuuint64_t *)value = found->reserved; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: *(cuuint64_t *)value = found->most_reserved; break;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: *(cuuint64_t *)value = found->used; break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: *(cuuint64_t *)value = found->most_used; break;
    default:
        if (!setting) return CUDA_ERROR_INVALID_VALUE;
        *(int *)value = *setting;
    }
    return CUDA_SUCCESS;
}

CUresult cu_pool_set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    REQUIRE_POOL(found, handle);
    int *setting = switch_of(found, attribute);
    if (setting)
        *setting = *(const int *)value != 0;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        found->threshold = *(const cuuint64_t *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && !*(const cuuint64_t *)value)
        found->most_reserved = found->reserved;
    else if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH && !*(const cuuint64_t *)value)
        found->most_used = found->used;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cu_pool_allow(CUmemoryPool handle, const CUmemAccessDesc *accesses, size_t count) {
    REQUIRE_POOL(found, handle);
    for (const CUmemAccessDesc *each = accesses; each < accesses + count; each++) {
        const CUdevice device = each->location.id;
        if ((int)each->location.type != LOCATION_DEVICE || !device_exists(device))
            return CUDA_ERROR_INVALID_VALUE;
        if (device != found->device && !devices_are_peers(device, found->device))
            return CUDA_ERROR_INVALID_DEVICE;
        found->peers = each->flags ? found->peers | 1U << device : found->peers & ~(1U << device);
    }
    return CUDA_SUCCESS;
}

static bool needs_wait(const freed_memory *freed, const stream *user) {
    return freed->position.queue != queue_end(user->queue).queue && !ticket_is_reached(freed->position);
}

static bool is_reusable(const freed_memory *freed, const pool *from, const stream *user, bool may_wait) {
    if (freed->pool != from) return false;
    if (may_wait || freed->position.queue == queue_end(user->queue).queue) return true;
    return from->reuses_finished && ticket_is_reached(freed->position);
}

/* Finds room for `size` in what streams have freed, in what the pool keeps, and then on the device. */
static CUresult make_room(pool *from, uint64_t size, stream *user, bool may_wait) {
    uint64_t reused = 0;
    for (const freed_memory *each = unseen_frees; each && reused < size; each = each->next)
        if (is_reusable(each, from, user, may_wait)) reused += smaller(each->size, size - reused);
    const uint64_t needed = round_up(from->used + from->unseen + size - reused, GRANULARITY);
    if (needed > from->reserved) {
        if (!device_take_memory(from->device, needed - from->reserved)) return CUDA_ERROR_OUT_OF_MEMORY;
        from->reserved = needed;
    }
    for (freed_memory **link = &unseen_frees, *each; reused && (each = *link);) {
        const uint64_t part = is_reusable(each, from, user, may_wait) ? smaller(each->size, reused) : 0;
        if (part && needs_wait(each, user)) TRY(stream_submit_wait(user, each->position));
        reused -= part;
        from->unseen -= part;
        each->size -= part;
        if (each->size) {
            link = &each->next;
        } else {
            *link = each->next;
            free(each);
        }
    }
    return CUDA_SUCCESS;
}

static void drop_pool_memory(object *dropped) {
    range *memory = (range *)dropped;
    memory_remove(memory);
    if (memory->is_freed) return;
    memory->pool->used -= memory->size;
    trim_to_threshold(memory->pool);
}

CUresult cu_pool_alloc(CUdeviceptr *address, size_t size, CUmemoryPool handle, CUstream stream_handle) {
    REQUIRE_POOL(from, handle);
    REQUIRE_STREAM(user, stream_handle);
    *address = 0;
    if (!user->capture) TRY(captures_allow_unsafe_call());
    if (!size) return CUDA_SUCCESS;
    if (size > settings.memory) return CUDA_ERROR_OUT_OF_MEMORY;
    if (user->capture) return graph_memory_capture_alloc(user, size, address);
    /* Short of memory, the driver makes this stream wait for another's free. */
    if (make_room(from, size, user, false) != CUDA_SUCCESS)
        TRY(from->adds_waits ? make_room(from, size, user, true) : CUDA_ERROR_OUT_OF_MEMORY);
    range *memory = memory_create_uncharged(RANGE_POOL, size, drop_pool_memory);
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    memory->pool = from;
    memory->device = from->device;
    from->used += size;
    if (from->used > from->most_used) from->most_used = from->used;
    if (from->reserved > from->most_reserved) from->most_reserved = from->reserved;
    *address = memory->base;
    return CUDA_SUCCESS;
}

CUresult cu_alloc_async(CUdeviceptr *address, size_t size, CUstream handle) {
    REQUIRE_STREAM(user, handle);
    CUmemoryPool from;
    TRY(cu_pool_default(&from, user->object.owner->device));
    return cu_pool_alloc(address, size, from, handle);
}

static bool run_free(context *owner, const void *data) {
    (void)owner;
    range *memory = object_follow(KIND_memory, *(const reference *)data);
    if (memory) object_destroy(memory);
    return true;
}

static CUresult submit_free(range *memory, stream *target) {
    static const work_kind free_work = {run_free, CU_GRAPH_NODE_TYPE_MEM_FREE, NULL};
    freed_memory *freed = malloc(sizeof *freed);
    if (!freed) return CUDA_ERROR_OUT_OF_MEMORY;
    *freed = (freed_memory){.next = unseen_frees,
                            .owner = target->object.owner,
                            .pool = memory->pool,
                            .size = memory->size,
                            .device = memory->device};
    const reference job = reference_to(&memory->object);
    memory->is_freed = true;
    const CUresult result = stream_submit(target, &free_work, &job, sizeof job);
    if (result != CUDA_SUCCESS) {
        memory->is_freed = false;
        free(freed);
        return result;
    }
    freed->position = queue_end(target->queue);
    unseen_frees = freed;
    if (!freed->pool) return CUDA_SUCCESS;
    freed->pool->used -= freed->size;
    freed->pool->unseen += freed->size;
    return CUDA_SUCCESS;
}

CUresult cu_free_async(CUdeviceptr address, CUstream handle) {
    REQUIRE_STREAM(target, handle);
    if (settings.no_pools) return CUDA_ERROR_NOT_SUPPORTED;
    if (target->capture) return graph_memory_capture_free(target, address);
    TRY(captures_allow_unsafe_call());
    range *memory = range_find(address);
    if (memory &&
        (memory->kind == RANGE_MANAGED || memory->kind == RANGE_EXTERNAL || memory->kind == RANGE_PINNED))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(memory_find_to_free(address, &memory));
    return memory->graph ? graph_memory_free(memory, target) : submit_free(memory, target);
}
