/* Releases in states that a program seldom reaches. A process costs a real GPU a second, so one test takes
   several steps. */
#include "busy.h"
#include "channel_pair.h"
#include "things.h"

static OpaqueCUstream stream, other_stream;

static void set_up(void) {
    test_open_with_alarm();
    test_require(CUSEAM_FEATURE_TIMELINES);
    stream = test_new_stream();
    other_stream = test_new_stream();
}

TestSuite(release_corners, .fini = test_close, .timeout = TEST_TIMEOUT);

#define LOST(call) FAILS(CUSEAM_ERROR_PEER_LOST, "", call)

/* A query that is given the stream's loss ends the wait too. */
static cuseam_status await_stream(OpaqueCUstream awaited) {
    bool done = false;
    for (const uint64_t began = seam_now_ns(); !done; seam_back_off(began)) {
        CUSEAM_TRY(cuseam_stream_query(device, awaited, &done));
        if (!done && seam_now_ns() - began > test_patience()) return CUSEAM_ERROR_TIMEOUT;
    }
    return CUSEAM_OK;
}

static void a_signal_behind_its_own_wait_meets_nothing(void) {
    cuseam_timeline *timeline = test_new_timeline();
    for (uint64_t value = 1; value < 5; value += 2) {
        OK(cuseam_timeline_wait_async(device, timeline, value, stream));
        OK(cuseam_timeline_signal_async(device, timeline, value + 1, stream));
    }
    OK(cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_timeline_destroy_async(device, timeline, stream));
    LOST(await_stream(stream));
    OK(cuseam_device_trim(device));
}

static void streams_that_signal_each_other_still_finish(void) {
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    cuseam_timeline *timeline = test_new_timeline();
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    test_gate_block(gate, device, stream);
    OK(cuseam_timeline_signal_async(device, timeline, 2, stream));
    OK(cuseam_timeline_wait_async(device, timeline, 2, other_stream));
    OK(cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_timeline_destroy_async(device, timeline, other_stream));
    seam_sleep_ns(CUSEAM_MILLISECONDS(50)); /* the watcher looks twice */
    OPEN_GATE(gate);
    OK(await_stream(other_stream));
}

static void each_stream_hears_of_its_lost_frame_once(void) {
    const OpaqueCUevent event = test_new_event(0);
    cuseam_timeline *timeline = test_block_stream_on_timeline(stream);
    OK(cuseam_timeline_wait_async(device, timeline, 1, other_stream));
    OK(cuseam_event_record(device, event, other_stream));
    OK(cuseam_timeline_destroy_async(device, timeline, stream));
    OK(cuseam_device_trim(device));
    LOST(cuseam_stream_sync(device, stream));
    OK(cuseam_stream_sync(device, stream));
    LOST(cuseam_event_sync(device, event));
    /* A program that only ever asks events must get good frames again. */
    OK(cuseam_event_record(device, event, other_stream));
    OK(cuseam_event_sync(device, event));
    LOST(cuseam_stream_sync(device, other_stream));
    OK(cuseam_stream_sync(device, other_stream));
    OK(cuseam_device_sync(device));
}

Test(release_corners, a_timeline_destroyed_in_stream_order_ends_and_reports_only_hopeless_waits) {
    set_up();
    each_stream_hears_of_its_lost_frame_once();
    streams_that_signal_each_other_still_finish();
    a_signal_behind_its_own_wait_meets_nothing();
}

Test(release_corners, the_close_ends_streams_that_wait_for_each_other_on_destroyed_timelines) {
    set_up();
    const OpaqueCUstream streams[] = {stream, other_stream};
    cuseam_timeline *const timelines[] = {test_new_timeline(), test_new_timeline()};
    for (int i = 0; i < 2; i++) {
        OK(cuseam_timeline_wait_async(device, timelines[i], 1, streams[i]));
        OK(cuseam_timeline_signal_async(device, timelines[1 - i], 1, streams[i]));
    }
    for (int i = 0; i < 2; i++) OK(cuseam_timeline_destroy_async(device, timelines[i], streams[i]));
    OK(cuseam_device_close(device));
}

Test(release_corners, a_receive_whose_memory_cannot_be_imported_does_not_wait) {
    const fake_control *fake = test_require_fake("can make an import fail");
    set_up();
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    test_require_cuda();
    const channel_pair pair = connect_to_self();
    cuseam_timeline *sent = test_new_timeline();
    cuseam_message message = {.struct_size = sizeof message, .timeline = sent};
    things_prepare();
    message.memory = thing_make(THING_EXPORTABLE_MEMORY).memory;
    OK(cuseam_channel_send(device, pair.near_end, &message, LONG_WAIT));
    test_gate *gate = test_gate_create(device, TEST_GATE_HOST_FUNCTION);
    test_gate_block(gate, device, stream);
    fake->fail("cuMemImportFromShareableHandle", 1, 999, false);
    cr_expect(cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &message) != CUSEAM_OK);
    cr_expect(fake->failures() == 1 && !message.timeline);
    OPEN_GATE(gate);
    LOST(cuseam_timeline_wait(device, sent, 1, test_patience()));
}

static cuseam_status trim(void *unused) {
    (void)unused;
    return cuseam_device_trim(device);
}

Test(release_corners, a_trim_waits_for_the_gpu_before_it_freezes) {
    test_require_fake("counts freezes");
    set_up();
    test_require_cuda();
    test_gate *gate = test_gate_create(device, TEST_GATE_HOST_FUNCTION);
    OpaqueCUdeviceptr kept;
    OK(cuseam_alloc_pinned(device, THING_SMALL_SIZE, &kept, NULL));
    OK(cuseam_free(device, kept));
    test_gate_block(gate, device, stream);
    const uint64_t freezes = test_freezes();
    test_thread *caller = test_thread_start(trim, NULL);
    seam_sleep_ns(CUSEAM_MILLISECONDS(50));
    cr_expect(test_freezes() == freezes, "%s froze the GPU", test_fake()->last_freeze());
    OPEN_GATE(gate);
    test_thread_finish(caller);
}

Test(release_corners, a_close_left_pending_is_not_starved_by_a_module_that_was_kept) {
    test_require_fake("counts what is alive");
    set_up();
    test_require_cuda();
    OpaqueCUmodule module;
    OpaqueCUdeviceptr memory;
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    const thing_set none = {.alive_before = things_alive()};
    cuseam_device *closed = test_open_another(instance);
    OK(cuseam_module_load(closed, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    OK(cuseam_alloc(closed, THING_SIZE, &memory));
    test_keep_busy(device, 10);
    test_gate_block(gate, device, stream);
    OK(cuseam_module_destroy_async(closed, module, CUSEAM_DEFAULT_STREAM));
    seam_sleep_ns(CUSEAM_MILLISECONDS(50)); /* until it is kept */
    OK(cuseam_device_close(closed));
    OPEN_GATE(gate);
    const thing_set but_the_feeders_module = {.alive_before = none.alive_before + 1};
    EXPECT_RECLAIMED(&but_the_feeders_module);
    test_stop_keeping_busy();
}

/* Each of the driver's calls waits for all queued work, so a feeder that got a kernel in between any two
   would stretch the freeze to as many kernels as there are releases. */
Test(release_corners, many_releases_that_freeze_let_few_kernels_in_between) {
    enum { COUNT = 40, KERNEL_MS = 20 };
    test_require_fake("counts what is alive");
    set_up();
    test_require(CUSEAM_FEATURE_MANAGED_MEMORY);
    test_require_cuda();
    OpaqueCUdeviceptr all[COUNT];
    test_keep_busy(device, KERNEL_MS);
    const thing_set none = {.alive_before = things_alive()};
    for (int i = 0; i < COUNT; i++) OK(cuseam_alloc_managed(device, THING_SMALL_SIZE, &all[i], NULL));
    for (int i = 0; i < COUNT; i++) OK(cuseam_free_async(device, all[i], stream));
    const uint64_t before = test_freezes();
    EXPECT_RECLAIMED(&none);
    const uint64_t freezes = test_freezes() - before;
    test_stop_keeping_busy();
    cr_assert_lt(freezes, COUNT / 2, "%d of %d releases found work to wait for", (int)freezes, COUNT);
}
