/* Timelines within one process: waits, signals, and what the loss of a peer does to them. */
#include "channel_pair.h"
#include "work.h"

static OpaqueCUstream stream, other_stream;
static cuseam_timeline *timeline;

static void set_up(void) {
    test_open();
    test_require(CUSEAM_FEATURE_TIMELINES);
    OK(cuseam_stream_create(device, NULL, &stream));
    OK(cuseam_stream_create(device, NULL, &other_stream));
    OK(cuseam_timeline_create(device, &timeline));
}

TestSuite(timeline, .init = set_up, .fini = test_close, .timeout = TEST_TIMEOUT);

static uint64_t value_of(cuseam_timeline *read) {
    uint64_t value;
    OK(cuseam_timeline_value(device, read, &value));
    return value;
}

/* The same timeline, as another process would receive it. */
static cuseam_timeline *peers_copy_of(cuseam_timeline *shared) {
    return send_and_receive(connect_to_self(), (cuseam_message){.timeline = shared}).timeline;
}

static void keep_status(cuseam_status status, void *kept) {
    atomic_store((atomic_int *)kept, status);
}

Test(timeline, starts_at_zero_and_only_rises) {
    cr_assert(value_of(timeline) == 0);
    OK(cuseam_timeline_wait(device, timeline, 0, 0));
    OK(cuseam_timeline_signal(device, timeline, 5));
    OK(cuseam_timeline_signal(device, timeline, 5));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "only rises", cuseam_timeline_signal(device, timeline, 4));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "only rises",
          cuseam_timeline_signal_async(device, timeline, 4, stream));
    FAILS(CUSEAM_ERROR_TIMEOUT, "is at 5", cuseam_timeline_wait(device, timeline, 6, 0));
    FAILS(CUSEAM_ERROR_TIMEOUT, "is at 5", cuseam_timeline_wait(device, timeline, 6, SHORT_WAIT));
    OK(cuseam_timeline_wait(device, timeline, 3, 0));
}

Test(timeline, takes_the_highest_value_and_no_higher) {
    const uint64_t most = CUSEAM_MAX_TIMELINE_VALUE;
    FAILS(CUSEAM_ERROR_LIMIT, "2^62", cuseam_timeline_signal(device, timeline, most + 1));
    FAILS(CUSEAM_ERROR_LIMIT, "2^62", cuseam_timeline_wait_async(device, timeline, UINT64_MAX, stream));
    OK(cuseam_timeline_wait_async(device, timeline, most, stream));
    OK(cuseam_timeline_signal_async(device, timeline, most, other_stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert(value_of(timeline) == most);
}

Test(timeline, holds_a_stream_until_the_host_signals) {
    OK(cuseam_timeline_wait_async(device, timeline, 2, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 3, stream));
    OK(cuseam_timeline_signal(device, timeline, 1));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_timeline_wait(device, timeline, 3, SHORT_WAIT));
    cr_assert(!test_stream_is_done(stream));
    OK(cuseam_timeline_signal(device, timeline, 2));
    OK(cuseam_timeline_wait(device, timeline, 3, LONG_WAIT));
    OK(cuseam_stream_sync(device, stream));
}

Test(timeline, orders_two_streams_frame_by_frame) {
    enum { FRAMES = 100 };
    OpaqueCUdeviceptr frame, seen;
    void *host;
    cuseam_timeline *peer = peers_copy_of(timeline);
    OK(cuseam_alloc(device, 4, &frame));
    OK(cuseam_alloc_pinned(device, 4 * FRAMES, &seen, &host));
    for (uint32_t n = 0; n < FRAMES; n++) {
        OK(cuseam_fill(device, frame, n + 1, 4, 4, stream));
        OK(cuseam_timeline_signal_async(device, timeline, 2 * n + 1, stream));
        OK(cuseam_timeline_wait_async(device, peer, 2 * n + 1, other_stream));
        OK(cuseam_copy(device, cuseam_ptr_add(seen, 4 * n), frame, 4, other_stream));
        OK(cuseam_timeline_signal_async(device, peer, 2 * n + 2, other_stream));
        OK(cuseam_timeline_wait_async(device, timeline, 2 * n + 2, stream));
    }
    OK(cuseam_stream_sync(device, stream));
    for (uint32_t n = 0; n < FRAMES; n++) cr_assert(((uint32_t *)host)[n] == n + 1);
}

static void raise_by_one(cuseam_status status, void *result) {
    uint64_t value;
    if (status == CUSEAM_OK) status = cuseam_timeline_value(device, timeline, &value);
    if (status == CUSEAM_OK) status = cuseam_timeline_signal(device, timeline, value + 1);
    keep_status(status, result);
}

Test(timeline, can_be_read_and_signalled_in_a_host_function) {
    atomic_int result = -1;
    OK(cuseam_timeline_signal_async(device, timeline, 8, stream));
    OK(cuseam_stream_call(device, raise_by_one, &result, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert(result == CUSEAM_OK && value_of(timeline) == 9);
}

Test(timeline, keeps_what_it_reached_when_it_is_lost) {
    uint64_t value;
    cuseam_timeline *peer = peers_copy_of(timeline);
    OK(cuseam_timeline_wait_async(device, timeline, 3, stream));
    OK(cuseam_timeline_signal(device, peer, 3));
    OK(cuseam_timeline_destroy(device, peer));
    OK(cuseam_stream_sync(device, stream));
    OK(cuseam_timeline_wait(device, timeline, 3, 0));
    OK(cuseam_timeline_wait_async(device, timeline, 3, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 3", cuseam_timeline_value(device, timeline, &value));
    cr_assert(value == 3);
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 4", cuseam_timeline_wait(device, timeline, 4, CUSEAM_FOREVER));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 4", cuseam_timeline_wait_async(device, timeline, 4, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 3", cuseam_timeline_signal(device, timeline, 4));
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 3", cuseam_timeline_signal_async(device, timeline, 4, stream));
    const cuseam_message message = {.struct_size = sizeof message, .timeline = timeline};
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 3",
          cuseam_channel_send(device, connect_to_self().near_end, &message, 0));
    OK(cuseam_device_sync(device));
    OK(cuseam_timeline_destroy(device, timeline));
}

Test(timeline, a_released_wait_fails_all_that_follows_it_until_the_destroy) {
    OpaqueCUevent before, after;
    atomic_int early = -1, late = -1;
    bool done;
    cuseam_timeline *peer = peers_copy_of(timeline);
    OK(cuseam_event_create(device, NULL, &before));
    OK(cuseam_event_create(device, NULL, &after));
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_stream_call(device, keep_status, &early, stream));
    OK(cuseam_event_record(device, before, stream));
    OK(cuseam_timeline_wait_async(device, timeline, 2, stream));
    OK(cuseam_event_record(device, after, stream));
    OK(cuseam_event_wait_async(device, after, other_stream));
    OK(cuseam_stream_call(device, keep_status, &late, other_stream));
    OK(cuseam_timeline_signal(device, peer, 1));
    OK(cuseam_timeline_destroy(device, peer));

    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_stream_query(device, stream, &done));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_event_sync(device, after));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_event_query(device, after, &done));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_stream_sync(device, other_stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 2", cuseam_device_sync(device));
    OK(cuseam_event_sync(device, before));
    cr_assert(early == CUSEAM_OK && late == CUSEAM_ERROR_PEER_LOST);

    OK(cuseam_timeline_destroy(device, timeline));
    OK(cuseam_stream_sync(device, stream));
    OK(cuseam_device_sync(device));
}

Test(timeline, one_whose_signal_is_queued_after_a_released_wait_is_lost_too) {
    cuseam_timeline *peer = peers_copy_of(timeline), *next, *later;
    OK(cuseam_timeline_create(device, &next));
    OK(cuseam_timeline_create(device, &later));
    cuseam_timeline *downstream = peers_copy_of(next);
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_timeline_signal_async(device, next, 1, stream));
    OK(cuseam_timeline_destroy(device, peer));
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 0", cuseam_timeline_wait(device, downstream, 1, LONG_WAIT));
    FAILS(CUSEAM_ERROR_PEER_LOST, "after a wait", cuseam_timeline_signal_async(device, later, 1, stream));
}

Test(timeline, destroy_releases_the_waits_of_a_destroyed_stream_and_says_so) {
    atomic_int seen = -1;
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_stream_call(device, keep_status, &seen, stream));
    OK(cuseam_stream_destroy(device, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 1", cuseam_timeline_destroy(device, timeline));
    cr_assert(seen == CUSEAM_ERROR_PEER_LOST, "the host function got %d", seen);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "timeline", cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_timeline_destroy(device, NULL));
}

Test(timeline, destroy_lets_a_queued_signal_happen_while_another_timeline_blocks_a_stream) {
    static int milliseconds = 1200; /* longer than a destroy waits for a signal that is queued after a wait */
    cuseam_timeline *peer = peers_copy_of(timeline), *blocking, *third;
    OK(cuseam_timeline_create(device, &blocking));
    OK(cuseam_timeline_wait_async(device, blocking, 1, other_stream));
    OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 1, stream));
    OK(cuseam_timeline_destroy(device, timeline));
    OK(cuseam_timeline_wait(device, peer, 1, 0));

    OK(cuseam_timeline_create(device, &third));
    cr_assert(!test_stream_is_done(other_stream));
    OK(cuseam_timeline_signal(device, blocking, 1));
    OK(cuseam_stream_sync(device, other_stream));
}

Test(timeline, destroy_is_not_blocked_by_a_second_device_that_waits_on_it) {
    static int milliseconds = 50;
    cuseam_device *second;
    OpaqueCUstream waiting;
    OK(cuseam_device_open(instance, test_selector(), &second));
    const cuseam_message message =
        send_and_receive(connect_devices(device, second), (cuseam_message){.timeline = timeline});
    OK(cuseam_stream_create(second, NULL, &waiting));
    OK(cuseam_timeline_wait_async(second, message.timeline, 2, waiting));
    OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 1, stream));
    OK(cuseam_timeline_destroy(device, timeline));
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 1", cuseam_stream_sync(second, waiting));
}

Test(timeline, destroy_gives_up_on_a_signal_queued_after_a_wait_that_is_never_met) {
    cuseam_timeline *never;
    OK(cuseam_timeline_create(device, &never));
    OK(cuseam_timeline_wait_async(device, never, 1, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 1, stream));
    FAILS(CUSEAM_ERROR_TIMEOUT, "signal 1", cuseam_timeline_destroy(device, timeline));
    OK(cuseam_timeline_signal(device, never, 1));
    OK(cuseam_stream_sync(device, stream));
}

Test(timeline, close_ends_every_wait) {
    atomic_int seen = -1;
    cuseam_timeline *second;
    OK(cuseam_timeline_create(device, &second));
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_timeline_wait_async(device, second, 1, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_call(device, keep_status, &seen, stream));
    OK(cuseam_device_close(device));
    cr_assert(seen == CUSEAM_ERROR_PEER_LOST);
}

Test(timeline, is_lost_when_its_value_falls) {
    cuseam_timeline *blocker;
    uint64_t value;
    OK(cuseam_timeline_create(device, &blocker));
    OK(cuseam_timeline_wait_async(device, blocker, 1, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 1, stream));
    OK(cuseam_timeline_signal(device, timeline, 2));
    OK(cuseam_timeline_signal(device, blocker, 1));
    OK(cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "rising order", cuseam_timeline_value(device, timeline, &value));
    cr_assert(value == 2);
}

Test(timeline, is_not_captured_but_can_be_made_and_destroyed_during_a_capture) {
    OpaqueCUgraphExec graph;
    OpaqueCUdeviceptr memory;
    test_require(CUSEAM_FEATURE_GRAPHS);
    OK(cuseam_alloc(device, 4, &memory));
    OK(cuseam_timeline_signal_async(device, timeline, 1, other_stream));
    OK(cuseam_capture_begin(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "captured", cuseam_timeline_wait_async(device, timeline, 2, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "captured", cuseam_timeline_signal_async(device, timeline, 2, stream));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_timeline_wait(device, timeline, 2, 6 * SHORT_WAIT));
    OK(cuseam_timeline_destroy(device, timeline));
    OK(cuseam_timeline_create(device, &timeline));
    OK(cuseam_fill(device, memory, 1, 4, 4, stream));
    OK(cuseam_capture_end(device, stream, &graph));
}
