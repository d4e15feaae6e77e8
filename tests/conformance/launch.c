/* Checked launches. */
#include "concurrency.h"
#include "work.h"

static OpaqueCUmodule module;
static OpaqueCUstream stream;
static OpaqueCUdeviceptr out;

static void open_with_kernels(void) {
    test_open();
    stream = test_new_stream();
    out = test_alloc(256);
    if (test_support(CUSEAM_FEATURE_KERNELS) != CUSEAM_SUPPORT_ABSENT) module = test_load_kernels();
}

TestSuite(launches, .init = open_with_kernels, .fini = test_close, .timeout = TEST_TIMEOUT);

static OpaqueCUfunction kernel(const char *name) {
    test_require(CUSEAM_FEATURE_KERNELS);
    return test_function(module, name);
}

Test(launches, cover_each_item_once_and_no_more) {
    enum { COUNT = 10007 };
    static uint32_t values[COUNT + 1];
    const OpaqueCUfunction affine = kernel("test_affine");
    const OpaqueCUdeviceptr memory = test_alloc(sizeof values);
    for (uint32_t i = 0; i <= COUNT; i++) values[i] = i;
    OK(cuseam_upload(device, memory, values, sizeof values, stream));
    OK(test_launch_affine(affine, memory, COUNT, 3, 1, stream));
    OK(test_launch_affine(affine, memory, COUNT, 2, 5, stream));
    test_read(values, memory, sizeof values, stream);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < COUNT; i++) wrong += values[i] != 6 * i + 7;
    cr_assert(wrong == 0 && values[COUNT] == COUNT);
}

Test(launches, copy_arguments_of_any_size_and_do_not_wait_for_a_blocked_stream) {
    const OpaqueCUfunction mixed = kernel("test_mixed");
    uint8_t tiny = 201;
    uint16_t small = 60001;
    double real = 2.5;
    struct {
        uint64_t a, b, c;
    } three = {1, UINT64_MAX, 3};
    test_block_stream(stream);
    OK(CUSEAM_LAUNCH(device, mixed, cuseam_grid_1d(1, 1), stream, out, tiny, small, real, three));
    memset(&three, 0, sizeof three);
    cr_assert(!test_stream_is_done(stream), "the first launch waited for the stream");
    test_unblock_stream();

    const uint64_t expected[] = {201, 60001, 0x4004000000000000, 1, UINT64_MAX, 3};
    uint64_t stored[6];
    test_read(stored, out, sizeof stored, stream);
    cr_assert(memcmp(stored, expected, sizeof stored) == 0);
}

Test(launches, refuse_a_wrong_count_or_size_of_arguments) {
    test_require(CUSEAM_FEATURE_ARGUMENT_CHECKS);
    const OpaqueCUfunction affine = kernel("test_affine");
    const cuseam_launch_config one = cuseam_grid_1d(1, 1);
    const uint32_t word = 1;
    const double wide = 1;
    test_write_word(out, 9, stream);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "\"test_affine\": 3 arguments were given, but the kernel takes 4",
          CUSEAM_LAUNCH(device, affine, one, stream, out, word, word));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "5 arguments",
          CUSEAM_LAUNCH(device, affine, one, stream, out, word, word, word, word));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "argument 3 is 8 bytes, but the kernel takes 4",
          CUSEAM_LAUNCH(device, affine, one, stream, out, word, wide, word));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "argument 1 is 4 bytes, but the kernel takes 8",
          CUSEAM_LAUNCH(device, affine, one, stream, word, word, word, word));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "takes 0",
          CUSEAM_LAUNCH(device, kernel("test_count"), one, stream, word));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null", cuseam_launch(device, affine, &one, stream, NULL, NULL, 4));
    cr_assert_eq(test_read_word(out, stream), 9);
}

static void check_shape(cuseam_launch_config config, const uint32_t expected[7]) {
    uint32_t seen[7];
    config.struct_size = sizeof config;
    OK(CUSEAM_LAUNCH(device, kernel("test_shape"), config, stream, out));
    test_read(seen, out, sizeof seen, stream);
    cr_assert(memcmp(seen, expected, sizeof seen) == 0);
}

Test(launches, pass_their_shape_on_with_zero_as_one) {
    check_shape((cuseam_launch_config){.grid = {2, 3, 4}, .block = {5, 6, 7}, .shared_size = 64},
                (const uint32_t[]){2, 3, 4, 5, 6, 7, 64});
    check_shape((cuseam_launch_config){.grid = {9}, .block = {8}}, (const uint32_t[]){9, 1, 1, 8, 1, 1, 0});
}

Test(launches, refuse_a_grid_or_block_past_a_limit) {
    const OpaqueCUfunction bounded = kernel("test_bounded"), count = kernel("test_count");
    const uint64_t rows = (uint64_t)test_attribute(CUSEAM_ATTRIBUTE_MAX_GRID_Y);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "grid's x is 0",
          CUSEAM_LAUNCH(device, count, cuseam_grid_1d(0, 32), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "grid's x",
          CUSEAM_LAUNCH(device, count, cuseam_grid_1d(UINT64_MAX, 32), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "grid's y",
          CUSEAM_LAUNCH(device, count, cuseam_grid_2d(1, rows + 1, 1, 1), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "block's x is 0",
          CUSEAM_LAUNCH(device, count, cuseam_grid_1d(1, 0), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "block's x is 2048",
          CUSEAM_LAUNCH(device, count, cuseam_grid_1d(1, 2048), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "4096 threads",
          CUSEAM_LAUNCH(device, count, cuseam_grid_2d(1, 1, 64, 64), stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "at most 64",
          CUSEAM_LAUNCH(device, bounded, cuseam_grid_1d(1, 65), stream));
    OK(CUSEAM_LAUNCH(device, bounded, cuseam_grid_2d(64, rows, 64, 1), stream));
    OK(cuseam_stream_sync(device, stream));
}

static OpaqueCUfunction shared_kernel;
static uint32_t most_shared;

static cuseam_status launch_shared(uint32_t size, OpaqueCUdeviceptr word) {
    cuseam_launch_config config = cuseam_grid_1d(1, 1);
    config.shared_size = size;
    return CUSEAM_LAUNCH(device, shared_kernel, config, stream, word, size);
}

static uint32_t shared_size_of(int thread) {
    return most_shared - 1024 * (uint32_t)thread;
}

static cuseam_status launch_with_own_size(int thread) {
    for (int i = 0; i < 50; i++)
        CUSEAM_TRY(launch_shared(shared_size_of(thread), cuseam_ptr_add(out, INT64_C(4) * thread)));
    return CUSEAM_OK;
}

Test(launches, opt_into_large_shared_memory_from_many_threads_and_name_the_maximum) {
    shared_kernel = kernel("test_shared");
    most_shared = (uint32_t)test_attribute(CUSEAM_ATTRIBUTE_MAX_SHARED_MEMORY);
    test_run_threads(8, launch_with_own_size);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(test_read_word(cuseam_ptr_add(out, INT64_C(4) * i), stream), shared_size_of(i));
    char maximum[16];
    (void)snprintf(maximum, sizeof maximum, "is %u", most_shared);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, maximum, launch_shared(most_shared + 4, out));
}

static cuseam_occupancy occupancy_of(const char *name, uint32_t block_size, uint32_t shared_size) {
    cuseam_occupancy occupancy = {.struct_size = sizeof occupancy};
    OK(cuseam_function_occupancy(device, kernel(name), block_size, shared_size, &occupancy));
    cr_assert_eq(occupancy.grid_size,
                 occupancy.blocks_per_multiprocessor * test_attribute(CUSEAM_ATTRIBUTE_MULTIPROCESSORS));
    return occupancy;
}

Test(launches, have_an_occupancy_that_falls_with_their_needs) {
    const cuseam_occupancy best = occupancy_of("test_affine", 0, 0);
    cr_assert(best.block_size >= 32 && best.blocks_per_multiprocessor >= 1);
    cr_assert_leq(occupancy_of("test_bounded", 0, 0).block_size, 64);
    cr_assert_gt(occupancy_of("test_shared", 128, 0).grid_size,
                 occupancy_of("test_shared", 1024, 0).grid_size);
    const uint32_t most = (uint32_t)test_attribute(CUSEAM_ATTRIBUTE_MAX_SHARED_MEMORY);
    cr_assert_eq(occupancy_of("test_shared", 128, most).blocks_per_multiprocessor, 1);
    cuseam_occupancy refused = {.struct_size = sizeof refused};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "at most 64",
          cuseam_function_occupancy(device, kernel("test_bounded"), 128, 0, &refused));
}

Test(launches, cooperate_up_to_the_resident_grid) {
    test_require(CUSEAM_FEATURE_COOPERATIVE_LAUNCH);
    const uint32_t resident = occupancy_of("test_shape", 256, 0).grid_size;
    cuseam_launch_config config = {sizeof config, CUSEAM_LAUNCH_COOPERATIVE, .grid = {resident + 1},
                                   .block = {256}};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cooperative",
          CUSEAM_LAUNCH(device, kernel("test_shape"), config, stream, out));
    config.grid[0] = resident;
    check_shape(config, (const uint32_t[]){resident, 1, 1, 256, 1, 1, 0});
}

Test(launches, run_in_clusters_where_the_device_has_them) {
    cuseam_launch_config config = {sizeof config, .grid = {8}, .block = {32}, .cluster = {4}};
    if (test_support(CUSEAM_FEATURE_CLUSTER_LAUNCH) == CUSEAM_SUPPORT_ABSENT) {
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "cluster",
              CUSEAM_LAUNCH(device, kernel("test_shape"), config, stream, out));
        return;
    }
    static const char ptx[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                              ".visible .entry test_cluster(.param .u64 out) {\n"
                              "  .reg .u32 %r; .reg .u64 %a; ld.param.u64 %a, [out];\n"
                              "  mov.u32 %r, %cluster_nctaid.x; st.global.u32 [%a], %r; ret;\n"
                              "}\n";
    OK(cuseam_module_load(device, ptx, strlen(ptx), &module));
    const OpaqueCUfunction cluster = kernel("test_cluster");
    OK(CUSEAM_LAUNCH(device, cluster, config, stream, out));
    config.grid[0] = 6;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "no multiple", CUSEAM_LAUNCH(device, cluster, config, stream, out));
    config.grid[0] = config.cluster[0] = 64;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cluster", CUSEAM_LAUNCH(device, cluster, config, stream, out));
    cr_assert_eq(test_read_word(out, stream), 4);
}
