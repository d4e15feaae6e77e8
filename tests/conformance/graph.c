/* Capture and replay. */
#include "concurrency.h"
#include "work.h"

static OpaqueCUstream stream;
static OpaqueCUdeviceptr word;

static void open_with_stream(void) {
    test_open();
    stream = test_new_stream();
    word = test_alloc(8);
    OK(cuseam_fill(device, word, 0, 1, 8, stream));
    OK(cuseam_stream_sync(device, stream));
}

TestSuite(graphs, .init = open_with_stream, .fini = test_close, .timeout = TEST_TIMEOUT);

static OpaqueCUgraphExec end_capture(void) {
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_end(device, stream, &graph));
    return graph;
}

static void add_one(cuseam_status status, void *host) {
    *(uint32_t *)host += status == CUSEAM_OK;
}

Test(graphs, replay_kernels_copies_and_host_functions_and_run_none_at_capture) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUfunction affine = test_function(test_load_kernels(), "test_affine");
    OpaqueCUdeviceptr pinned;
    void *host;
    OK(cuseam_alloc_pinned(device, 4, &pinned, &host));
    *(uint32_t *)host = 1;

    OK(cuseam_capture_begin(device, stream));
    OK(cuseam_upload(device, word, host, 4, stream));
    OK(test_launch_affine(affine, word, 1, 10, 2, stream));
    OK(cuseam_download(device, host, word, 4, stream));
    OK(cuseam_stream_call(device, add_one, host, stream));
    const OpaqueCUgraphExec graph = end_capture();
    cr_assert(test_read_word(word, stream) == 0 && *(uint32_t *)host == 1);

    for (int i = 0; i < 3; i++) OK(cuseam_graph_launch(device, graph, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_graph_destroy(device, graph));
    cr_assert_eq(*(uint32_t *)host, 1333);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "graph", cuseam_graph_launch(device, graph, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "graph", cuseam_graph_destroy(device, graph));
}

Test(graphs, take_in_a_second_stream_through_events) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream side = test_new_stream();
    const OpaqueCUevent forked = test_new_event(0), joined = test_new_event(0);
    const OpaqueCUdeviceptr copy = cuseam_ptr_add(word, 4);
    uint32_t pageable;
    OK(cuseam_capture_begin(device, stream));
    test_write_word(word, 5, stream);
    OK(cuseam_event_record(device, forked, stream));
    OK(cuseam_event_wait_async(device, forked, side));
    OK(cuseam_copy(device, copy, word, 4, side));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_stream_sync(device, side));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "pageable", cuseam_download(device, &pageable, word, 4, side));
    OK(cuseam_event_record(device, joined, side));
    OK(cuseam_event_wait_async(device, joined, stream));
    const OpaqueCUgraphExec graph = end_capture();
    cr_assert_eq(test_read_word(copy, side), 0);
    OK(cuseam_graph_launch(device, graph, stream));
    cr_assert_eq(test_read_word(copy, stream), 5);
}

Test(graphs, refuse_what_cannot_be_captured_and_the_capture_survives) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    OpaqueCUgraphExec graph;
    uint32_t pageable = 0;
    bool done;
    FAILS(CUSEAM_ERROR_INVALID_STATE, "not being captured", cuseam_capture_end(device, stream, &graph));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "default stream",
          cuseam_capture_begin(device, CUSEAM_DEFAULT_STREAM));

    OK(cuseam_capture_begin(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_capture_begin(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_stream_query(device, stream, &done));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_device_sync(device));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_free_async(device, word, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "pageable", cuseam_upload(device, word, &pageable, 4, stream));
    test_write_word(word, 6, stream);
    OK(cuseam_graph_launch(device, end_capture(), stream));
    cr_assert_eq(test_read_word(word, stream), 6);
}

static cuseam_status work_beside_the_capture(int number) {
    OpaqueCUstream own;
    OpaqueCUdeviceptr memory, pinned;
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &own));
    CUSEAM_TRY(cuseam_alloc(device, 64, &memory));
    CUSEAM_TRY(cuseam_alloc_pinned(device, 64, &pinned, NULL));
    CUSEAM_TRY(cuseam_upload(device, memory, &number, sizeof number, own));
    CUSEAM_TRY(cuseam_stream_sync(device, own));
    CUSEAM_TRY(cuseam_free(device, memory));
    CUSEAM_TRY(cuseam_free(device, pinned));
    return cuseam_stream_destroy(device, own);
}

Test(graphs, are_not_disturbed_by_other_work_during_the_capture) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    OK(cuseam_capture_begin(device, stream));
    test_write_word(word, 7, stream);
    OK(work_beside_the_capture(0));
    test_run_threads(2, work_beside_the_capture);
    OK(cuseam_module_destroy(device, test_load_kernels()));
    OK(cuseam_graph_launch(device, end_capture(), stream));
    cr_assert_eq(test_read_word(word, stream), 7);
}

Test(graphs, left_unfinished_are_dropped_with_their_stream_or_device) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    static uint32_t calls;
    OK(cuseam_capture_begin(device, stream));
    test_write_word(word, 8, stream);
    OK(cuseam_stream_destroy(device, stream));
    OK(cuseam_device_sync(device));
    cr_assert_eq(test_read_word(word, CUSEAM_DEFAULT_STREAM), 0);

    stream = test_new_stream();
    OK(cuseam_capture_begin(device, stream));
    OK(cuseam_stream_call(device, add_one, &calls, stream));
    OK(cuseam_device_close(device));
    cr_assert_eq(calls, 0);
}
