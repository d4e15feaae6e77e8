/* Graphs that change. */
#include "concurrency.h"
#include "work.h"

static OpaqueCUstream stream;
static OpaqueCUdeviceptr words;
static OpaqueCUmodule module;
static OpaqueCUfunction affine;
static OpaqueCUgraphExec graph;

/* A test cannot be skipped from its suite's set-up. */
static void prepare(void) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    module = test_load_kernels();
    affine = test_function(module, "test_affine");
    stream = test_new_stream();
    words = test_alloc(64);
    OK(cuseam_fill(device, words, 0, 1, 64, stream));
    OK(cuseam_stream_sync(device, stream));
}

TestSuite(graph_updates, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static bool changes_in_place(void) {
    const cuseam_device_info info = test_device_info();
    if (info.vendor == CUSEAM_VENDOR_HIP) return info.driver_version >= 6000;
    return info.vendor == CUSEAM_VENDOR_CUDA && !getenv("CUSEAM_TEST_PLUGIN_RELEASE");
}

static void prepare_for_set_launch(void) {
    if (!changes_in_place()) cr_skip_test("the device's plugin cannot change a graph's launch");
    prepare();
}

static OpaqueCUdeviceptr word(int index) {
    return cuseam_ptr_add(words, INT64_C(4) * index);
}

/* Each launch appends a decimal digit to a word. */
static void append(int index, uint32_t digit, OpaqueCUstream on) {
    OK(test_launch_affine(affine, word(index), 1, 10, digit, on));
}

static cuseam_status set_with(size_t launch, cuseam_launch_config config, int index, uint32_t digit) {
    const OpaqueCUdeviceptr target = word(index);
    const uint32_t count = 1, factor = 10;
    return cuseam_graph_set_launch(device, graph, launch, &config,
                                   (const void *[]){&target, &count, &factor, &digit}, (size_t[]){8, 4, 4, 4},
                                   4);
}

static cuseam_status set_digit(size_t launch, int index, uint32_t digit) {
    return set_with(launch, cuseam_grid_1d(1, 32), index, digit);
}

static void capture_digits(const char *digits) {
    OK(cuseam_capture_begin(device, stream));
    for (; *digits; digits++) append(0, (uint32_t)(*digits - '0'), stream);
    OK(cuseam_capture_end_update(device, stream, &graph));
}

static void expect_word(int index, uint32_t wanted) {
    const uint32_t got = test_read_word(word(index), stream);
    cr_assert_eq(got, wanted, "word %d is %u, not %u", index, got, wanted);
}

static void expect_replay(uint32_t wanted) {
    OK(cuseam_fill(device, words, 0, 1, 64, stream));
    OK(cuseam_graph_launch(device, graph, stream));
    expect_word(0, wanted);
}

Test(graph_updates, are_in_place_for_the_same_shape_and_else_replace) {
    prepare();
    capture_digits("12");
    const OpaqueCUgraphExec first = graph;
    expect_replay(12);
    capture_digits("34");
    cr_assert_eq(TEST_SAME(graph, first), changes_in_place());
    expect_replay(34);
    const OpaqueCUgraphExec second = graph;
    capture_digits("567");
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "graph", cuseam_graph_launch(device, second, stream));
    expect_replay(567);
}

static cuseam_status set_second_digit(void *unused) {
    (void)unused;
    return set_digit(1, 0, 3);
}

Test(graph_updates, leave_queued_replays_their_values_and_do_not_wait_for_them) {
    prepare_for_set_launch();
    const OpaqueCUstream blocked = test_new_stream();
    capture_digits("12");
    cuseam_timeline *timeline = test_block_stream_on_timeline(blocked);
    OK(cuseam_graph_launch(device, graph, blocked));
    test_in_second_thread(set_second_digit, NULL);
    OK(cuseam_graph_launch(device, graph, blocked));
    capture_digits("45");
    OK(cuseam_graph_launch(device, graph, blocked));
    capture_digits("6");
    OK(cuseam_graph_launch(device, graph, blocked));
    OK(cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_stream_sync(device, blocked));
    expect_word(0, 1213456);
}

Test(graph_updates, run_each_captures_host_functions_and_release_what_they_replace) {
    static atomic_int calls[4];
    prepare();
    const OpaqueCUstream blocked = test_new_stream();
    test_block_stream(blocked);
    for (int i = 0; i < 4; i++) {
        OK(cuseam_capture_begin(device, stream));
        for (int k = 0; k <= i / 2; k++) OK(cuseam_stream_call(device, test_count_call, &calls[i], stream));
        OK(cuseam_capture_end_update(device, stream, &graph));
        OK(cuseam_graph_launch(device, graph, blocked));
    }
    test_unblock_stream();
    OK(cuseam_stream_sync(device, blocked));
    for (int i = 0; i < 4; i++) cr_assert_eq(calls[i], 1 + i / 2, "capture %d ran %d calls", i, calls[i]);
    OK(cuseam_device_trim(device));
    if (test_fake()) cr_assert_eq(test_fake()->live("graph"), 1);
}

Test(graph_updates, that_fail_leave_the_graph_as_it_was) {
    prepare();
    const OpaqueCUstream side = test_new_stream();
    const OpaqueCUevent forked = test_new_event(0);
    capture_digits("1");
    const OpaqueCUgraphExec before = graph;
    FAILS(CUSEAM_ERROR_INVALID_STATE, "not being captured",
          cuseam_capture_end_update(device, stream, &graph));
    OK(cuseam_capture_begin(device, stream));
    OK(cuseam_event_record(device, forked, stream));
    OK(cuseam_event_wait_async(device, forked, side));
    append(0, 2, side);
    FAILS(CUSEAM_ERROR_INVALID_STATE, "", cuseam_capture_end_update(device, stream, &graph));
    cr_assert(TEST_SAME(graph, before));
    expect_replay(1);
}

/* Word 0 gets its digit on the first stream, and word 1 on one that joins. */
static void capture_two_streams(OpaqueCUstream side, bool side_first) {
    const OpaqueCUevent event = test_new_event(0);
    const cuseam_copy_range ranges[] = {{word(8), word(10), 4}, {word(9), word(12), 4}};
    OK(cuseam_capture_begin(device, stream));
    OK(cuseam_copy_batch(device, ranges, 2, stream));
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_event_wait_async(device, event, side));
    if (side_first) append(1, 2, side);
    append(0, 1, stream);
    if (!side_first) append(1, 2, side);
    OK(cuseam_event_record(device, event, side));
    OK(cuseam_event_wait_async(device, event, stream));
    OK(cuseam_capture_end_update(device, stream, &graph));
}

Test(graph_updates, count_launches_in_the_call_order_of_the_latest_capture) {
    prepare_for_set_launch();
    capture_two_streams(test_new_stream(), false);
    const OpaqueCUgraphExec first = graph;
    capture_two_streams(test_new_stream(), false);
    cr_assert(TEST_SAME(graph, first), "the driver did not update in place");
    OK(set_digit(1, 1, 7));
    expect_replay(1);
    expect_word(1, 7);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "had 2 calls", set_digit(2, 0, 1));
    capture_two_streams(test_new_stream(), true);
    OK(set_digit(1, 0, 8));
    expect_replay(8);
    expect_word(1, 2);
}

static void append_natively(uint32_t digit) {
    uint32_t count = 1, factor = 10;
    void *arguments[] = {&words, &count, &factor, &digit};
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuLaunchKernel", 4000,
                (OpaqueCUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                 OpaqueCUstream, void **, void **),
                affine, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
    OK(cuseam_context_pop(device));
}

Test(graph_updates, do_not_count_another_librarys_launches) {
    prepare_for_set_launch();
    for (int ours = 0; ours < 2; ours++) {
        OK(cuseam_capture_begin(device, stream));
        if (ours == 1) append_natively(9);
        append(0, 1, stream);
        if (ours == 0) append_natively(9);
        OK(cuseam_capture_end_update(device, stream, &graph));
        OK(set_digit(0, 0, 5));
        expect_replay(ours ? 95 : 59);
    }
}

Test(graph_updates, check_a_changed_launch_as_a_launch) {
    prepare_for_set_launch();
    const cuseam_launch_config config = cuseam_grid_1d(1, 32);
    cuseam_launch_config cooperative = config;
    cooperative.flags = CUSEAM_LAUNCH_COOPERATIVE;
    capture_digits("1");
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "takes 4",
          cuseam_graph_set_launch(device, graph, 0, &config, (const void *[]){&words}, (size_t[]){8}, 1));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "block", set_with(0, cuseam_grid_1d(1, 4096), 0, 2));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "flags", set_with(0, cooperative, 0, 2));
    expect_replay(1);
    OK(cuseam_module_destroy(device, module));
    (void)test_function(test_load_kernels(), "test_affine");
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "module was destroyed", set_digit(0, 0, 2));
}

Test(graph_updates, leave_another_librarys_capture_valid) {
    prepare_for_set_launch();
    const OpaqueCUstream theirs = test_global_capture_begin();
    capture_digits("1");
    capture_digits("2");
    capture_digits("34");
    OK(set_digit(1, 0, 5));
    test_global_capture_end(theirs);
    expect_replay(35);
}

Test(graph_updates, never_change_or_destroy_a_borrowed_graph) {
    prepare();
    cuseam_device *borrower;
    OpaqueCUstream own;
    capture_digits("1");
    OK(cuseam_device_open(instance, test_selector(), &borrower));
    OK(cuseam_stream_create(borrower, NULL, &own));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "cuseam_graph_borrow", cuseam_graph_launch(borrower, graph, own));
    for (int i = 0; i < 2; i++) OK(cuseam_graph_borrow(borrower, graph));
    OK(cuseam_graph_destroy(borrower, graph));
    OK(cuseam_graph_launch(borrower, graph, own));
    OK(cuseam_stream_sync(borrower, own));
    expect_word(0, 1);
    const cuseam_launch_config config = cuseam_grid_1d(1, 1);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "borrowed",
          cuseam_graph_set_launch(borrower, graph, 0, &config, NULL, NULL, 0));
    OpaqueCUgraphExec replaced = graph;
    OK(cuseam_capture_begin(borrower, own));
    OK(cuseam_fill(borrower, words, 0, 1, 4, own));
    OK(cuseam_capture_end_update(borrower, own, &replaced));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "graph", cuseam_graph_launch(borrower, graph, own));
    OK(cuseam_device_close(borrower));
    expect_replay(1);
}

/* The kernel does not wait for the one ahead of it, so each launch has a word of its own. */
Test(graph_updates, and_plain_launches_take_the_dependent_flag) {
    prepare();
    cuseam_launch_config config = cuseam_grid_1d(1, 32);
    config.flags = CUSEAM_LAUNCH_DEPENDENT;
    const OpaqueCUdeviceptr second = word(1);
    const uint32_t one = 1;
    OK(CUSEAM_LAUNCH(device, affine, config, stream, words, one, one, one));
    expect_word(0, 1);
    OK(cuseam_capture_begin(device, stream));
    append(0, 4, stream);
    OK(CUSEAM_LAUNCH(device, affine, config, stream, second, one, one, one));
    append(2, 6, stream);
    OK(cuseam_capture_end_update(device, stream, &graph));
    expect_replay(4);
    expect_word(1, 1);
    if (!changes_in_place()) return;
    OK(set_with(1, config, 1, 5));
    expect_replay(4);
    expect_word(1, 5);
    const cuseam_device_info info = test_device_info();
    if (test_fake())
        cr_assert_eq(test_fake()->programmatic_launches(),
                     info.vendor != CUSEAM_VENDOR_CUDA || info.compute_major < 9 ? 0
                     : info.driver_version < 12030                               ? 1
                                                                                 : 2);
}
