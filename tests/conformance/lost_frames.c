/* Work that follows a released timeline wait is never reported as good, by whatever way it follows. */
#include "busy.h"
#include "channel_pair.h"

static OpaqueCUstream stream, other_stream;

static void set_up(void) {
    test_open_with_alarm();
    test_require(CUSEAM_FEATURE_TIMELINES);
    stream = test_new_stream();
    other_stream = test_new_stream();
}

TestSuite(lost_frames, .init = set_up, .fini = test_close, .timeout = TEST_TIMEOUT);

#define LOST(call) FAILS(CUSEAM_ERROR_PEER_LOST, "", call)

/* A timeline, and its copy in the hands of a peer. */
typedef struct shared_timeline {
    cuseam_timeline *ours, *peers;
} shared_timeline;

static shared_timeline wait_for_peer(OpaqueCUstream waiting) {
    shared_timeline made = {test_new_timeline(), NULL};
    made.peers = send_and_receive(connect_to_self(), (cuseam_message){.timeline = made.ours}).timeline;
    OK(cuseam_timeline_wait_async(device, made.ours, 1, waiting));
    return made;
}

static cuseam_status told[8];
static atomic_int told_count;

static void note(cuseam_status status, void *unused) {
    (void)unused;
    told[told_count] = status;
    told_count++;
}

static void expect_told(int count, const cuseam_status *wanted) {
    for (const uint64_t began = seam_now_ns(); told_count < count && seam_now_ns() - began < test_patience();)
        seam_back_off(began);
    cr_assert_eq(told_count, count);
    for (int i = 0; i < count; i++)
        cr_expect(told[i] == wanted[i], "call %d of %d was given %s", i + 1, count,
                  cuseam_status_name(told[i]));
    told_count = 0;
}

#define EXPECT_TOLD(...)                                                                                     \
    expect_told(sizeof((cuseam_status[]){__VA_ARGS__}) / sizeof(cuseam_status),                              \
                (cuseam_status[]){__VA_ARGS__})

static void a_destroyed_timeline_is_reported(OpaqueCUgraphExec graph) {
    cuseam_timeline *timeline = test_block_stream_on_timeline(stream);
    OK(cuseam_graph_launch(device, graph, stream));
    LOST(cuseam_timeline_destroy(device, timeline));
    EXPECT_TOLD(CUSEAM_ERROR_PEER_LOST);
    OK(cuseam_graph_launch(device, graph, stream));
    EXPECT_TOLD(CUSEAM_OK);
}

static void each_replay_is_told_of_its_own_wait(OpaqueCUgraphExec graph) {
    const shared_timeline timeline = wait_for_peer(stream);
    OK(cuseam_graph_launch(device, graph, stream));
    OK(cuseam_timeline_wait_async(device, timeline.ours, 2, stream));
    for (int i = 0; i < 2; i++) OK(cuseam_graph_launch(device, graph, stream));
    OK(cuseam_timeline_signal(device, timeline.peers, 1));
    OK(cuseam_timeline_destroy(device, timeline.peers));
    EXPECT_TOLD(CUSEAM_OK, CUSEAM_ERROR_PEER_LOST, CUSEAM_ERROR_PEER_LOST);
    OK(cuseam_graph_launch(device, graph, other_stream));
    EXPECT_TOLD(CUSEAM_OK);
    LOST(cuseam_stream_sync(device, stream));
    OK(cuseam_timeline_destroy(device, timeline.ours));
}

static void a_replay_behind_an_event_is_told_although_its_graph_is_released(OpaqueCUgraphExec graph) {
    const OpaqueCUevent event = test_new_event(0);
    const shared_timeline timeline = wait_for_peer(stream);
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_event_wait_async(device, event, other_stream));
    OK(cuseam_graph_launch(device, graph, other_stream));
    OK(cuseam_graph_destroy_async(device, graph, other_stream));
    OK(cuseam_timeline_destroy(device, timeline.peers));
    EXPECT_TOLD(CUSEAM_ERROR_PEER_LOST);
    LOST(cuseam_stream_sync(device, other_stream));
    OK(cuseam_timeline_destroy(device, timeline.ours));
}

Test(lost_frames, are_reported_to_a_host_function_in_a_replayed_graph) {
    OpaqueCUgraphExec graph;
    test_require(CUSEAM_FEATURE_GRAPHS);
    OK(cuseam_capture_begin(device, stream));
    OK(cuseam_stream_call(device, note, NULL, stream));
    OK(cuseam_capture_end(device, stream, &graph));
    a_destroyed_timeline_is_reported(graph);
    each_replay_is_told_of_its_own_wait(graph);
    a_replay_behind_an_event_is_told_although_its_graph_is_released(graph);
}

/* A second device is the library that lends them. */
Test(lost_frames, are_reported_on_a_stream_and_an_event_that_were_given_back_and_borrowed_again) {
    OpaqueCUstream lent;
    OpaqueCUevent event;
    bool done;
    if (test_is_on_host()) cr_skip_test("host devices lend each other nothing");
    cuseam_device *lender = test_open_another(instance);
    OK(cuseam_stream_create(lender, NULL, &lent));
    OK(cuseam_event_create(lender, NULL, &event));
    OK(cuseam_stream_borrow(device, lent));
    OK(cuseam_event_borrow(device, event));
    const shared_timeline timeline = wait_for_peer(lent);
    OK(cuseam_event_record(device, event, lent));
    for (int round = 0; round < 2; round++) {
        OK(cuseam_stream_destroy(device, lent));
        OK(cuseam_event_destroy(device, event));
        OK(cuseam_stream_borrow(device, lent));
        OK(cuseam_event_borrow(device, event));
        OK(cuseam_stream_call(device, note, NULL, lent));
        if (round == 0) OK(cuseam_timeline_destroy(device, timeline.peers));
        LOST(cuseam_stream_sync(device, lent));
        LOST(cuseam_event_query(device, event, &done));
        EXPECT_TOLD(CUSEAM_ERROR_PEER_LOST);
    }
    OK(cuseam_event_wait_async(device, event, stream));
    LOST(cuseam_stream_sync(device, stream));
    OK(cuseam_timeline_destroy(device, timeline.ours));
    OK(cuseam_stream_sync(device, lent));
    OK(cuseam_stream_destroy(device, lent));
    OK(cuseam_event_destroy(device, event));
}

static void a_peer_can_still_meet_the_wait(void) {
    const shared_timeline timeline = wait_for_peer(stream);
    OK(cuseam_stream_call(device, note, NULL, stream));
    OK(cuseam_timeline_destroy_async(device, timeline.ours, stream));
    seam_sleep_ns(SHORT_WAIT);
    cr_expect(!test_stream_is_done(stream));
    OK(cuseam_timeline_signal(device, timeline.peers, 1));
    OK(cuseam_stream_sync(device, stream));
    EXPECT_TOLD(CUSEAM_OK);
}

static void an_unmet_wait_is_released_and_reported(OpaqueCUstream destroying, bool has_peer) {
    cuseam_timeline *timeline = has_peer ? wait_for_peer(stream).ours : test_block_stream_on_timeline(stream);
    OK(cuseam_stream_call(device, note, NULL, stream));
    OK(cuseam_timeline_destroy_async(device, timeline, destroying));
    EXPECT_TOLD(CUSEAM_ERROR_PEER_LOST);
    OK(cuseam_device_trim(device));
    LOST(cuseam_stream_sync(device, stream));
    stream = test_new_stream();
}

Test(lost_frames, are_reported_after_a_timeline_was_destroyed_in_stream_order) {
    a_peer_can_still_meet_the_wait();
    an_unmet_wait_is_released_and_reported(other_stream, true);
    an_unmet_wait_is_released_and_reported(stream, false);
}
