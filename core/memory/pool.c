#include "memory/pool.h"

#include "memory/memory.h"

/* Other libraries cannot have cuseam trim its pool, so by default it keeps little of the device. */
#define LARGEST_DEFAULT_LIMIT (UINT64_C(1) << 30)
enum { DEVICE_BYTES_PER_KEPT_BYTE = 32 };

struct seam_pool {
    seam_part part;
    _Atomic uint64_t used, peak, limit;
    _Atomic uint64_t told_used; /* what the plugin last heard */
    atomic_bool has_limit, was_told;
};

static const seam_part_kind pool_kind = {.size = sizeof(seam_pool)};

static uint64_t limit_of(const cuseam_device *device, const seam_pool *pool) {
    const uint64_t share = device->info.memory_size / DEVICE_BYTES_PER_KEPT_BYTE;
    if (pool && pool->has_limit) return pool->limit;
    return share < LARGEST_DEFAULT_LIMIT ? share : LARGEST_DEFAULT_LIMIT;
}

/* Threads may overtake each other, so each goes on until what it told still holds. */
static cuseam_status tell_plugin(cuseam_device *device, seam_pool *pool) {
    uint64_t used, limit;
    do {
        used = pool->used;
        limit = limit_of(device, pool);
        if (device->table->pool_set_limit) CUSEAM_TRY(SEAM_CALL(device, pool_set_limit, used, limit));
        pool->told_used = used;
    } while (pool->used != used || limit_of(device, pool) != limit);
    pool->was_told = true;
    return CUSEAM_OK;
}

cuseam_status seam_pool_prepare(cuseam_device *device, seam_pool **pool) {
    *pool = seam_part_get(device, &pool_kind);
    if (!*pool) return SEAM_NO_MEMORY("the record of a pool");
    return (*pool)->was_told ? CUSEAM_OK : tell_plugin(device, *pool);
}

void seam_pool_count_allocation(seam_pool *pool, uint64_t size) {
    const uint64_t used = atomic_fetch_add(&pool->used, size) + size;
    for (uint64_t peak = pool->peak; peak < used && !atomic_compare_exchange_weak(&pool->peak, &peak, used);)
        continue;
}

uint64_t seam_pool_size_at(cuseam_device *device, OpaqueCUdeviceptr pointer) {
    if (!device || device->state != SEAM_DEVICE_OPEN || seam_forked(device) || seam_callback_depth) return 0;
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_memory *memory =
        (seam_memory *)seam_registry_find(&device->registry, &seam_memory_kind, SEAM_BITS(pointer));
    const uint64_t size = memory && memory->info.kind == CUSEAM_MEMORY_STREAM_ORDERED ? memory->info.size : 0;
    seam_registry_read_end(reader);
    return size;
}

/* Only a release adds to what is kept. A loop that frees all that it allocates makes no call here. */
void seam_pool_count_release(cuseam_device *device, uint64_t size) {
    seam_pool *pool = seam_part_find(device, &pool_kind);
    const uint64_t used = atomic_fetch_sub(&pool->used, size) - size;
    if (used != pool->told_used && device->state == SEAM_DEVICE_OPEN)
        seam_clean_up_step(device, "the pool", tell_plugin(device, pool), NULL);
}

cuseam_status cuseam_pool_set_limit(cuseam_device *device, uint64_t size) {
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY));
    seam_pool *pool = seam_part_get(device, &pool_kind);
    if (!pool) return SEAM_NO_MEMORY("the record of a pool");
    const uint64_t before = limit_of(device, pool);
    pool->limit = size < INT64_MAX ? size : INT64_MAX;
    pool->has_limit = true;
    const cuseam_status status = tell_plugin(device, pool);
    if (status != CUSEAM_OK) {
        pool->limit = before;
        pool->was_told = false;
    }
    return status;
}

/* The core answers for the pool, and the plugin for all else. */
cuseam_status cuseam_device_attribute(cuseam_device *device, cuseam_attribute key, int64_t *value) {
    SEAM_OUTPUT(value);
    SEAM_ENTER(device);
    if (key < CUSEAM_ATTRIBUTE_POOL_USED || key > CUSEAM_ATTRIBUTE_POOL_LIMIT)
        return SEAM_CALL(device, device_attribute, key, value);
    const seam_pool *pool = seam_part_find(device, &pool_kind);
    uint64_t size = 0;
    if (key == CUSEAM_ATTRIBUTE_POOL_USED && pool) size = pool->used;
    if (key == CUSEAM_ATTRIBUTE_POOL_PEAK && pool) size = pool->peak;
    if (key == CUSEAM_ATTRIBUTE_POOL_LIMIT) size = limit_of(device, pool);
    if (key == CUSEAM_ATTRIBUTE_POOL_KEPT && device->table->pool_kept)
        CUSEAM_TRY(SEAM_CALL(device, pool_kept, &size));
    *value = (int64_t)size;
    return CUSEAM_OK;
}
