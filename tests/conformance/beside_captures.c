/* Calls that would ruin a capture if they went straight to the driver. */
#include "busy.h"
#include "channel_pair.h"

TestSuite(beside_captures, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(beside_captures, a_captured_event_cannot_be_waited_for_until_it_is_recorded_again) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUevent event = test_new_event(0);
    const OpaqueCUdeviceptr word = test_alloc(4);
    OpaqueCUgraphExec graph;
    double milliseconds;
    bool done;
    OK(cuseam_capture_begin(device, stream));
    test_write_word(word, 7, stream);
    OK(cuseam_event_record(device, event, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "under capture", cuseam_event_query(device, event, &done));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "under capture", cuseam_event_sync(device, event));
    OK(cuseam_capture_end(device, stream, &graph));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "under capture",
          cuseam_event_elapsed(device, event, event, &milliseconds));

    OK(cuseam_graph_launch(device, graph, stream));
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_event_sync(device, event));
    cr_assert_eq(test_read_word(word, stream), 7);
}

Test(beside_captures, allocations_loads_and_waits_leave_another_librarys_global_capture_intact) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream ours = test_new_stream();
    const OpaqueCUevent event = test_new_event(0);
    OpaqueCUdeviceptr memory;
    bool done;
    const OpaqueCUstream theirs = test_global_capture_begin();

    OK(cuseam_alloc(device, 4, &memory));
    OK(cuseam_alloc_pinned(device, 4, &memory, NULL));
    OK(test_launch_affine(test_function(test_load_kernels(), "test_affine"), memory, 1, 0, 5, ours));
    OK(cuseam_event_record(device, event, ours));
    OK(cuseam_event_query(device, event, &done));
    OK(cuseam_event_sync(device, event));
    OK(cuseam_stream_query(device, ours, &done));
    OK(cuseam_stream_sync(device, ours));

    test_global_capture_end(theirs);
}

Test(beside_captures, a_timeline_is_made_shared_and_released_beside_another_librarys_global_capture) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    test_require(CUSEAM_FEATURE_TIMELINES);
    if (test_has_first_plugin()) cr_skip_test("the plugin of release 1.0 ruins such a capture");
    const OpaqueCUstream ours = test_new_stream();
    const channel_pair pair = connect_to_self();
    cuseam_timeline *made;
    const OpaqueCUstream theirs = test_global_capture_begin();

    OK(cuseam_timeline_create(device, &made));
    cuseam_timeline *received = send_and_receive(pair, (cuseam_message){.timeline = made}).timeline;
    OK(cuseam_timeline_signal_async(device, made, 1, ours));
    OK(cuseam_timeline_wait(device, received, 1, LONG_WAIT));
    OK(cuseam_timeline_destroy_async(device, received, ours));
    OK(cuseam_timeline_destroy_async(device, made, ours));
    OK(cuseam_stream_sync(device, ours));

    test_global_capture_end(theirs);
}
