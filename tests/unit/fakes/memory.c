/* Pools, mappings in pieces, and memory for reading only. */
#include "fixture.h"

TestSuite(memory, .init = open_driver, .fini = close_driver, .timeout = TEST_TIMEOUT);

static CUmemoryPool pool;

static void create_pool(cuuint64_t threshold) {
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CU(cu.pool_create(&pool, &properties));
    CU(cu.pool_set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
}

static cuuint64_t figure(CUmemPool_attribute attribute) {
    cuuint64_t value;
    CU(cu.pool_attribute(pool, attribute, &value));
    return value;
}

Test(memory, a_pool_keeps_up_to_its_threshold_until_a_trim) {
    CUdeviceptr memory;
    cuuint64_t zero = 0;
    const size_t before = free_memory();
    create_pool(MIB(4));
    CU(cu.pool_alloc(&memory, MIB(10), pool, idle));
    cr_assert_eq(figure(CU_MEMPOOL_ATTR_USED_MEM_CURRENT), MIB(10));
    CU(cu.free_async(memory, idle));
    CU(cu.pool_trim(pool, 0));
    cr_assert_eq(figure(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), MIB(10), "nobody has seen the free happen");
    CU(cu.stream_sync(idle));
    cr_assert(figure(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 0 && free_memory() == before - MIB(4));
    CU(cu.pool_trim(pool, 0));
    cr_assert_eq(free_memory(), before);
    cr_assert(figure(CU_MEMPOOL_ATTR_USED_MEM_HIGH) == MIB(10) &&
              figure(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH) == MIB(10));
    CU(cu.pool_set_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero));
    cr_assert_eq(figure(CU_MEMPOOL_ATTR_USED_MEM_HIGH), 0);
}

Test(memory, a_pool_reuses_what_a_blocked_stream_has_yet_to_free) {
    CUdeviceptr memory;
    int no = 0, yes = 1;
    fake->set_memory(MIB(4));
    create_pool(0);
    block();
    for (int i = 0; i < 3; i++) {
        CU(cu.pool_alloc(&memory, MIB(4), pool, busy));
        CU(cu.free_async(memory, busy));
    }
    CU(cu.pool_set_attribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &no));
    GIVES(OUT_OF_MEMORY, cu.pool_alloc(&memory, MIB(4), pool, idle));
    CU(cu.pool_set_attribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &yes));
    CU(cu.pool_alloc(&memory, MIB(4), pool, idle));
    GIVES(NOT_READY, cu.stream_query(idle));
}

Test(memory, a_destroyed_pool_lasts_as_long_as_its_allocations) {
    CUdeviceptr memory;
    const size_t before = free_memory();
    create_pool(UINT64_MAX);
    CU(cu.pool_alloc(&memory, 4, pool, idle));
    CU(cu.pool_destroy(pool));
    CU(cu.fill_32(memory, 7, 1, idle));
    cr_assert_eq(read_word(memory), 7);
    CU(cu.free_async(memory, idle));
    CU(cu.stream_sync(idle));
    CU(cu.pool_default(&pool, 0));
    GIVES(INVALID_VALUE, cu.pool_destroy(pool));
    cr_assert(free_memory() == before && fake->live("pool") == 0);
}

Test(memory, a_range_is_mapped_and_unmapped_in_whole_pieces) {
    CUdeviceptr start;
    const size_t before = free_memory();
    CU(cu.range_reserve(&start, MIB(64), 0, 0, 0));
    map_new_block(start, MIB(2), LOCATION_DEVICE);
    map_new_block(start + MIB(2), MIB(4), LOCATION_DEVICE);
    CU(cu.fill_32(start + MIB(2) - 4, 7, 2, idle));
    cr_assert_eq(read_word(start + MIB(2)), 7);
    GIVES(INVALID_VALUE, cu.range_unmap(start + MIB(4), MIB(2)));
    expect_violation("whole mappings");
    CU(cu.range_unmap(start + MIB(2), MIB(4)));
    cr_assert(read_word(start + MIB(2) - 4) == 7 && free_memory() == before - MIB(2));
}

Test(memory, what_is_mapped_or_registered_for_reading_cannot_be_written) {
    static const uint32_t constant = 7;
    const CUmemAccessDesc access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                    .flags = CU_MEM_ACCESS_FLAGS_PROT_READ};
    CUdeviceptr mapped;
    GIVES(INVALID_VALUE, cu.host_register((void *)&constant, 4, 0));
    CU(cu.host_register((void *)&constant, 4, CU_MEMHOSTREGISTER_READ_ONLY));
    CU(cu.range_reserve(&mapped, MIB(2), 0, 0, 0));
    map_new_block(mapped, MIB(2), LOCATION_DEVICE);
    CU(cu.upload(mapped, &constant, 4, idle));
    GIVES(INVALID_VALUE, cu.download((void *)&constant, mapped, 4, idle));
    expect_violation("read-only");
    CU(cu.range_allow(mapped, MIB(2), &access, 1));
    GIVES(INVALID_VALUE, cu.fill_32(mapped, 0, 1, idle));
    expect_violation("read-only");
    cr_assert_eq(read_word(mapped), 7);
}
