/* Sharing again and again leaves nothing behind. */
#include "base/os/thread.h"
#include "peer.h"
#include "posix.h"

#include <criterion/logging.h>
#include <malloc.h>

TestSuite(cycles, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { CYCLES = 1000, SIZE = 2 << 20 };

typedef struct usage {
    int64_t descriptors, shared_mappings, free_memory;
} usage;

static usage measure(void) {
    usage now = {.descriptors = usage_descriptors()};
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert(maps);
    while (fgets(line, sizeof line, maps)) now.shared_mappings += strstr(line, "memfd:") != NULL;
    fclose(maps);
    if (strcmp(test_selector(), "host") != 0)
        OK(cuseam_device_attribute(device, CUSEAM_ATTRIBUTE_FREE_MEMORY, &now.free_memory));
    return now;
}

/* Other programs use a real GPU too. A leak of one allocation a cycle would be ten times the allowance. */
static void expect_no_growth(usage before) {
    const usage after = measure();
    const long long grown = before.free_memory - after.free_memory;
    cr_log_info("descriptors %d -> %d, device memory grew by %lld bytes", (int)before.descriptors,
                (int)after.descriptors, grown);
    cr_assert(after.descriptors == before.descriptors && after.shared_mappings == before.shared_mappings);
    cr_assert(grown <= (test_fake() ? 0 : (long long)SIZE * CYCLES / 10));
}

static cuseam_message make_memory_and_timeline(void) {
    cuseam_message parts = {0};
    OK(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &parts.memory));
    OK(cuseam_timeline_create(device, &parts.timeline));
    return parts;
}

static void release_memory_and_timeline(cuseam_message parts) {
    MUST(cuseam_timeline_destroy(device, parts.timeline));
    MUST(cuseam_free(device, parts.memory));
}

static void take_and_release(cuseam_channel *channel) {
    int64_t descriptors = 0;
    for (int cycle = 0; cycle <= CYCLES; cycle++) {
        const cuseam_message parts = receive_message(channel);
        MUST(cuseam_timeline_signal_async(device, parts.timeline, 1, CUSEAM_DEFAULT_STREAM));
        release_memory_and_timeline(parts);
        if (cycle == 0) descriptors = usage_descriptors();
        if (cycle == CYCLES && usage_descriptors() != descriptors) abort();
        send_message(channel, (cuseam_message){0});
    }
    receive_message(channel);
}

/* The first cycle is not counted: the driver opens files of its own at its first export. */
Test(cycles, of_sharing_with_another_process_leave_descriptors_and_memory_flat) {
    const peer consumer = peer_start(take_and_release);
    test_open();
    cuseam_channel *channel = peer_channel(consumer);
    usage before = {0};
    for (int cycle = 0; cycle <= CYCLES; cycle++) {
        const cuseam_message parts = make_memory_and_timeline();
        OK(cuseam_timeline_wait_async(device, parts.timeline, 1, CUSEAM_DEFAULT_STREAM));
        send_message(channel, parts);
        OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
        release_memory_and_timeline(parts);
        receive_message(channel);
        if (cycle == 0) before = measure();
    }
    expect_no_growth(before);
    send_message(channel, (cuseam_message){0});
    test_expect_exit_success(consumer.id);
}

static void fail_once(int cycle) {
    int raw;
    cuseam_channel *channel = raw_channel(SOCK_SEQPACKET, &raw);
    cuseam_message parts = make_memory_and_timeline(), received = {.struct_size = sizeof received};
    send_message(channel, parts);
    raw_message bad = raw_receive(raw);
    static const size_t corrupted_offsets[] = {35 /* allocation size */, 40 /* UUID */, 4 /* version */};
    bad.bytes[corrupted_offsets[cycle % 3]] ^= 2;
    raw_send(raw, &bad);
    raw_close(&bad);
    cr_assert(cuseam_channel_receive(device, channel, LONG_WAIT, &received) != CUSEAM_OK);
    close(raw);
    parts.struct_size = sizeof parts;
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_channel_send(device, channel, &parts, 0));
    release_memory_and_timeline(parts);
    OK(cuseam_channel_destroy(device, channel));
}

Test(cycles, that_fail_leave_descriptors_and_memory_flat) {
    test_open();
    fail_once(0);
    const usage before = measure();
    for (int cycle = 0; cycle < CYCLES; cycle++) fail_once(cycle);
    expect_no_growth(before);
}

Test(cycles, beside_a_blocked_stream_are_cleaned_up_once_it_is_unblocked) {
    test_open();
    cuseam_timeline *blocking, *short_lived;
    const OpaqueCUstream stream = test_new_stream();
    const usage before = measure();
    OK(cuseam_timeline_create(device, &blocking));
    OK(cuseam_timeline_wait_async(device, blocking, 1, stream));
    for (int cycle = 0; cycle < 100; cycle++) {
        OK(cuseam_timeline_create(device, &short_lived));
        OK(cuseam_timeline_destroy(device, short_lived));
    }
    OK(cuseam_timeline_signal(device, blocking, 1));
    OK(cuseam_timeline_destroy(device, blocking));
    /* A thread of cuseam's may still be releasing the pages. */
    const uint64_t deadline = seam_deadline(CUSEAM_MILLISECONDS(10000));
    while (measure().shared_mappings != before.shared_mappings && seam_now_ns() < deadline)
        seam_sleep_ns(SHORT_WAIT);
    expect_no_growth(before);
}

/* The device closes before its timeline-watching thread has noticed the loss. Only the wait has seen it. */
static void close_a_device_whose_timeline_was_just_lost(void) {
    cuseam_device *second;
    cuseam_message sent = {0};
    OK(cuseam_device_open(instance, test_selector(), &second));
    const channel_pair pair = connect_devices(device, second);
    OK(cuseam_timeline_create(device, &sent.timeline));
    const cuseam_message received = send_and_receive(pair, sent);
    OK(cuseam_timeline_destroy(device, sent.timeline));
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_timeline_wait(second, received.timeline, 1, LONG_WAIT));
    OK(cuseam_device_close(second));
    OK(cuseam_channel_destroy(device, pair.near_end));
}

Test(cycles, of_closing_right_after_a_loss_leave_descriptors_flat) {
    test_open();
    close_a_device_whose_timeline_was_just_lost();
    const usage before = measure();
    for (int cycle = 0; cycle < 20; cycle++) close_a_device_whose_timeline_was_just_lost();
    expect_no_growth(before);
}

Test(cycles, of_frames_do_not_grow_the_heap) {
    test_open();
    cuseam_timeline *timeline;
    OpaqueCUevent event;
    const OpaqueCUstream stream = test_new_stream(), follower = test_new_stream();
    OK(cuseam_timeline_create(device, &timeline));
    OK(cuseam_event_create(device, NULL, &event));
    size_t heap = 0;
    for (uint64_t frame = 1; frame <= 6000; frame++) {
        MUST(cuseam_timeline_wait_async(device, timeline, frame, stream));
        MUST(cuseam_event_record(device, event, stream));
        MUST(cuseam_event_wait_async(device, event, follower));
        MUST(cuseam_timeline_signal(device, timeline, frame));
        if (frame % 100 == 0) OK(cuseam_device_sync(device));
        if (frame == 1000) heap = mallinfo2().uordblks;
    }
    if (heap == 0) cr_skip_test("this allocator does not report its use");
    cr_assert(mallinfo2().uordblks < heap + 5000 * 8, "%zu -> %zu bytes", heap, mallinfo2().uordblks);
}
