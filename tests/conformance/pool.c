/* The pool of stream-ordered memory, and allocation under capture. */
#include "concurrency.h"
#include "work.h"

/* A real pool grows in steps of 32 MiB. */
enum { STEP = 32 << 20 };

static OpaqueCUstream stream;

static void open_with_stream(void) {
    test_open();
    stream = test_new_stream();
}

TestSuite(pool, .init = open_with_stream, .fini = test_close, .timeout = TEST_TIMEOUT);

static bool has_pool(void) {
    const cuseam_vendor vendor = test_device_info().vendor;
    return (vendor == CUSEAM_VENDOR_CUDA || vendor == CUSEAM_VENDOR_HIP) &&
           !getenv("CUSEAM_TEST_PLUGIN_RELEASE") &&
           test_support(CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) == CUSEAM_SUPPORT_NATIVE;
}

static OpaqueCUdeviceptr allocate(uint64_t size) {
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc_async(device, size, stream, &memory));
    return memory;
}

static void free_and_sync(OpaqueCUdeviceptr memory) {
    OK(cuseam_free_async(device, memory, stream));
    OK(cuseam_stream_sync(device, stream));
}

static void expect_sizes(int64_t used, int64_t kept) {
    const int64_t is_used = test_attribute(CUSEAM_ATTRIBUTE_POOL_USED),
                  is_kept = test_attribute(CUSEAM_ATTRIBUTE_POOL_KEPT);
    cr_assert(is_used == used && is_kept == (has_pool() ? kept : 0),
              "%lld bytes are used and %lld kept, not %lld and %lld", (long long)is_used, (long long)is_kept,
              (long long)used, (long long)kept);
}

Test(pool, keeps_up_to_its_limit_beside_what_is_used) {
    expect_sizes(0, 0);
    cr_assert_gt(test_attribute(CUSEAM_ATTRIBUTE_POOL_LIMIT), 0);
    OK(cuseam_pool_set_limit(device, STEP));
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_POOL_LIMIT), STEP);
    const OpaqueCUdeviceptr held = allocate(UINT64_C(2) * STEP), first = allocate(STEP),
                            second = allocate(STEP);
    free_and_sync(second);
    expect_sizes(INT64_C(3) * STEP, STEP);
    free_and_sync(first);
    expect_sizes(INT64_C(2) * STEP, STEP);
    OK(cuseam_pool_set_limit(device, 0));
    expect_sizes(INT64_C(2) * STEP, 0);
    OK(cuseam_free(device, held));
    expect_sizes(0, 0);

    OK(cuseam_pool_set_limit(device, UINT64_MAX));
    OK(cuseam_free_async(device, allocate(STEP), stream));
    OK(cuseam_device_trim(device));
    expect_sizes(0, 0);
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_POOL_PEAK), INT64_C(4) * STEP);
}

Test(pool, gives_way_when_memory_runs_out_and_leaves_the_default_pool_alone) {
    enum { RELEASE_THRESHOLD = 4 };
    if (!has_pool()) cr_skip_test("the device has no pool");
    OpaqueCUdevice native;
    void *default_pool;
    uint64_t threshold = 1;
    int ordinal;
    free_and_sync(allocate(STEP));
    expect_sizes(0, STEP);
    if (test_device_info().vendor != CUSEAM_VENDOR_CUDA)
        cr_skip_test("the test asks CUDA's driver about its default pool");
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, NULL));
    memcpy(&ordinal, &native, sizeof ordinal);
    TEST_DRIVER("cuDeviceGetDefaultMemPool", 11020, (void **, int), &default_pool, ordinal);
    TEST_DRIVER("cuMemPoolGetAttribute", 11020, (void *, int, void *), default_pool, RELEASE_THRESHOLD,
                &threshold);
    cr_assert_eq(threshold, 0);
    if (!test_fake()) return;
    (void)test_alloc((uint64_t)test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY) + STEP / 2);
    expect_sizes(0, 0);
}

static cuseam_status allocate_and_free(int number) {
    for (int i = 0; i < 20; i++) {
        OpaqueCUdeviceptr memory;
        CUSEAM_TRY(cuseam_alloc_async(device, 256 + (uint64_t)number, stream, &memory));
        CUSEAM_TRY(cuseam_free_async(device, memory, stream));
    }
    return cuseam_pool_set_limit(device, STEP);
}

Test(pool, counts_right_for_threads_on_a_blocked_stream) {
    test_block_stream(stream);
    test_run_threads(3, allocate_and_free);
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_POOL_USED), 0);
    test_unblock_stream();
}

static void pass_through(OpaqueCUdeviceptr scratch, uint32_t value, OpaqueCUdeviceptr out) {
    test_write_word(cuseam_ptr_add(scratch, 60), value, stream);
    OK(cuseam_copy(device, out, cuseam_ptr_add(scratch, 60), 4, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end", cuseam_fill(device, scratch, 0, 1, 1 << 24, stream));
}

Test(pool, allocates_for_each_replay_of_a_capture) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUdeviceptr out = test_alloc(4);
    OpaqueCUgraphExec graph = {{0}};
    for (uint32_t round = 1; round <= 2; round++) {
        OK(cuseam_capture_begin(device, stream));
        OK(cuseam_free_async(device, allocate(128), stream));
        const OpaqueCUdeviceptr scratch = allocate(64);
        pass_through(scratch, round, out);
        OK(cuseam_free_async(device, scratch, stream));
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "only once", cuseam_free_async(device, scratch, stream));
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation", cuseam_fill(device, scratch, 0, 1, 4, stream));
        OK(cuseam_capture_end_update(device, stream, &graph));
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "unknown", cuseam_free(device, scratch));
        for (int i = 0; i < 2; i++) OK(cuseam_graph_launch(device, graph, stream));
        cr_assert_eq(test_read_word(out, stream), round);
    }
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_POOL_USED), 0);
}

Test(pool, refuses_a_capture_that_frees_what_it_did_not_allocate_or_keeps_what_it_did) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUdeviceptr earlier = allocate(64);
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "not allocated in this capture",
          cuseam_free_async(device, earlier, stream));
    const OpaqueCUdeviceptr kept = allocate(64);
    /* HIP 5's graphs cannot allocate, so the memory is there already. */
    if (has_pool() && test_device_info().driver_version >= 6000)
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation",
              cuseam_fill(device, kept, 0, 1, 4, CUSEAM_DEFAULT_STREAM));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "did not free", cuseam_capture_end(device, stream, &graph));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "unknown", cuseam_free_async(device, kept, stream));
    free_and_sync(earlier);
}

Test(pool, shares_a_capture_with_another_library) {
    if (!has_pool()) cr_skip_test("the device's graphs cannot allocate");
    const OpaqueCUdeviceptr out = test_alloc(8);
    OpaqueCUdeviceptr theirs;
    OpaqueCUgraphExec graph;
    void *work;
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuStreamCreate", 2000, (OpaqueCUstream *, unsigned), &stream, 1);
    OK(cuseam_stream_borrow(device, stream));
    TEST_DRIVER("cuStreamBeginCapture", 10010, (OpaqueCUstream, int), stream, 0);
    TEST_DRIVER("cuMemAllocAsync", 11020, (OpaqueCUdeviceptr *, size_t, OpaqueCUstream), &theirs, 64, stream);
    const OpaqueCUdeviceptr ours = allocate(64);
    pass_through(theirs, 5, out);
    pass_through(ours, 6, cuseam_ptr_add(out, 4));
    OK(cuseam_free_async(device, ours, stream));
    TEST_DRIVER("cuMemFreeAsync", 11020, (OpaqueCUdeviceptr, OpaqueCUstream), theirs, stream);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation", cuseam_fill(device, theirs, 0, 1, 4, stream));
    TEST_DRIVER("cuStreamEndCapture", 10000, (OpaqueCUstream, void **), stream, &work);
    TEST_DRIVER("cuGraphInstantiateWithFlags", 11040, (OpaqueCUgraphExec *, void *, unsigned long long),
                &graph, work, 0);
    OK(cuseam_graph_borrow(device, graph));
    OK(cuseam_graph_launch(device, graph, stream));
    cr_assert(test_read_word(out, stream) == 5 && test_read_word(cuseam_ptr_add(out, 4), stream) == 6);
    OK(cuseam_graph_destroy(device, graph));
    OK(cuseam_stream_destroy(device, stream));
    TEST_DRIVER("cuGraphExecDestroy", 10000, (OpaqueCUgraphExec), graph);
    TEST_DRIVER("cuGraphDestroy", 10000, (void *), work);
    TEST_DRIVER("cuStreamDestroy", 4000, (OpaqueCUstream), stream);
    OK(cuseam_context_pop(device));
}
