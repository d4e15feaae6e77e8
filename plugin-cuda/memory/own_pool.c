/* A pool of the device's own, so that the default pool's settings stay other libraries'. A pool belongs to no
   context, and outlives a reset. */
#include "memory/memory.h"

static bool can_have_pool(const gpu *device) {
    const driver *cu = device->cu;
    return has_native(device, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) && cu->pool_create && cu->pool_destroy &&
           cu->pool_attribute && cu->pool_set_attribute && cu->pool_trim && cu->pool_alloc;
}

static cuseam_status create_once(gpu *device) {
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = memory_location(device, CUSEAM_LOCATION_DEVICE)};
    CUmemoryPool made = NULL, none = NULL;
    if (device->memory->pool) return CUSEAM_OK;
    CUSEAM_TRY(CU(device->cu, pool_create, &made, &properties));
    if (atomic_compare_exchange_strong(&device->memory->pool, &none, made)) return CUSEAM_OK;
    return CU(device->cu, pool_destroy, made);
}

/* The driver's threshold counts the used memory too, and takes effect only at a sync. */
static cuseam_status set_limit(gpu *device, uint64_t used, uint64_t limit) {
    CUSEAM_TRY(create_once(device));
    CUmemoryPool pool = device->memory->pool;
    cuuint64_t threshold = used + limit;
    CUSEAM_TRY(CU(device->cu, pool_set_attribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    const bool is_lower = limit < atomic_exchange(&device->memory->pool_limit, limit);
    return is_lower ? CU(device->cu, pool_trim, pool, threshold) : CUSEAM_OK;
}

static cuseam_status pool_set_limit(gpu *device, uint64_t used, uint64_t limit) {
    if (!can_have_pool(device)) return CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, set_limit(device, used, limit));
}

static cuseam_status find_kept(const driver *cu, CUmemoryPool pool, uint64_t *size) {
    cuuint64_t reserved = 0, used = 0;
    CUSEAM_TRY(CU(cu, pool_attribute, pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
    CUSEAM_TRY(CU(cu, pool_attribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    *size = reserved > used ? reserved - used : 0;
    return CUSEAM_OK;
}

static cuseam_status pool_kept(gpu *device, uint64_t *size) {
    if (!device->memory->pool) return CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, find_kept(device->cu, device->memory->pool, size));
}

void own_pool_slots(cuseam_plugin_table *table) {
    table->pool_set_limit = pool_set_limit;
    table->pool_kept = pool_kept;
}
