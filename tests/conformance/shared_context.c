/* Devices, instances and other libraries share one context: its captures, its unmet waits and its releases. A
   process costs a real GPU a second, so one test takes several steps. */
#include "busy.h"
#include "things.h"

static cuseam_instance *second_instance;
static cuseam_device *other; /* of the second instance */
static OpaqueCUstream stream, others_streams[2];

static cuseam_instance *new_instance(void) {
    const cuseam_instance_options options = test_options();
    cuseam_instance *made;
    OK(cuseam_instance_create(&options, &made));
    return made;
}

static OpaqueCUstream new_stream_of(cuseam_device *owner) {
    OpaqueCUstream made;
    OK(cuseam_stream_create(owner, NULL, &made));
    return made;
}

static void set_up(void) {
    test_open_with_alarm();
    second_instance = new_instance();
    other = test_open_another(second_instance);
    stream = test_new_stream();
    for (int i = 0; i < 2; i++) others_streams[i] = new_stream_of(other);
    test_bystander_prepare();
    things_prepare();
}

static void tear_down(void) {
    OK(cuseam_instance_destroy(second_instance));
    test_close();
}

TestSuite(shared_context, .fini = tear_down, .timeout = TEST_TIMEOUT);

/* The end fails if the capture was ruined. */
static void end_capture(cuseam_device *owner, OpaqueCUstream captured) {
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_end(owner, captured, &graph));
    OK(cuseam_graph_destroy(owner, graph));
}

static void blocking_destroys_during_a_capture_spare_queued_work_and_complete_after_it(void) {
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    const thing_set set = things_make(thing_is_not_kept);
    test_gate_block(gate, device, stream);
    things_use(&set, stream);
    OK(cuseam_capture_begin(other, others_streams[0]));
    /* A timeline's destroy lets its queued signals happen first. */
    for (const thing *each = set.all; each < set.all + set.count; each++)
        THING_OK(each,
                 each->kind == THING_TIMELINE ? thing_release_async(each, stream) : thing_release(each));
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_end(other, others_streams[0], &graph));
    OK(cuseam_graph_destroy_async(other, graph, others_streams[0]));
    seam_sleep_ns(SHORT_WAIT);
    OK(test_bystander_work(false));
    OPEN_GATE(gate);
    EXPECT_RECLAIMED(&set);
    OK(cuseam_stream_sync(device, stream));
    things_expect_used(&set);
}

static void a_capture_may_end_with_its_stream_or_its_device(bool closes) {
    const thing_set set = things_make(thing_is_not_kept);
    cuseam_device *capturer = closes ? test_open_another(instance) : other;
    const OpaqueCUstream captured = new_stream_of(capturer);
    OK(cuseam_capture_begin(capturer, captured));
    things_release(&set);
    OK(closes ? cuseam_device_close(capturer) : cuseam_stream_destroy(capturer, captured));
    EXPECT_RECLAIMED(&set);
}

static void a_trim_and_a_close_leave_a_capture_valid(void) {
    OpaqueCUdeviceptr memory;
    const thing_set set = things_make(thing_is_not_kept);
    cuseam_device *closed = test_open_another(instance);
    OK(cuseam_alloc(closed, THING_SIZE, &memory));
    OK(cuseam_alloc_pinned(closed, THING_SMALL_SIZE, &memory, NULL));
    OK(cuseam_capture_begin(other, others_streams[0]));
    things_release(&set);
    OK(cuseam_device_trim(device));
    OK(cuseam_device_close(closed));
    end_capture(other, others_streams[0]);
    EXPECT_RECLAIMED(&set);
}

static void a_stream_that_an_event_drew_into_a_capture_counts_as_captured(void) {
    const OpaqueCUstream origin = test_new_stream();
    const OpaqueCUevent event = test_new_event(CUSEAM_EVENT_NO_TIMING);
    const thing_set set = things_make(thing_is_not_kept);
    OK(cuseam_capture_begin(device, origin));
    OK(cuseam_event_record(device, event, origin));
    OK(cuseam_event_wait_async(device, event, stream));
    for (const thing *each = set.all; each < set.all + set.count; each++)
        THING_GIVES(CUSEAM_ERROR_INVALID_STATE, each, thing_release_async(each, stream));
    things_release(&set);
    OK(cuseam_module_destroy(device, test_load_kernels()));
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_event_wait_async(device, event, origin));
    end_capture(device, origin);
    EXPECT_RECLAIMED(&set);
}

Test(shared_context, releases_that_a_capture_put_off_complete_when_it_ends) {
    set_up();
    test_require(CUSEAM_FEATURE_GRAPHS);
    blocking_destroys_during_a_capture_spare_queued_work_and_complete_after_it();
    a_capture_may_end_with_its_stream_or_its_device(false);
    a_capture_may_end_with_its_stream_or_its_device(true);
    a_trim_and_a_close_leave_a_capture_valid();
    a_stream_that_an_event_drew_into_a_capture_counts_as_captured();
}

/* Begins the next capture before it ends the open one. */
static void overlap_captures(void) {
    static int open;
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(other, others_streams[1 - open]));
    OK(cuseam_capture_end(other, others_streams[open], &graph));
    /* A blocking destroy would be put off too, and would count as a thing that was not reclaimed. */
    OK(cuseam_graph_destroy_async(other, graph, others_streams[open]));
    open = 1 - open;
}

static void overlap_captures_until_reclaimed(const thing_set *released) {
    /* The graphs of the last captures may be pending. */
    const uint64_t deadline = seam_deadline(test_patience());
    bool is_reclaimed = false;
    while (!is_reclaimed && seam_now_ns() < deadline) {
        overlap_captures();
        overlap_captures();
        seam_sleep_ns(SHORT_WAIT);
        is_reclaimed = things_are_reclaimed(released);
    }
    cr_expect(is_reclaimed, "captures that overlap starved the releases");
}

Test(shared_context, captures_that_always_overlap_do_not_starve_releases) {
    set_up();
    test_require(CUSEAM_FEATURE_GRAPHS);
    if (test_device_info().vendor != CUSEAM_VENDOR_CUDA)
        cr_skip_test("this vendor's plugin has no wait for the whole device that spares a capture");
    thing_set set = things_make(thing_is_not_kept);
    set.alive_before += test_fake() ? 2 : 0;
    OK(cuseam_capture_begin(other, others_streams[0]));
    things_release(&set);
    overlap_captures_until_reclaimed(&set);

    /* Only three fit at once on a fake. */
    const uint64_t size =
        test_fake() ? (uint64_t)test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY) / 7 * 2 : THING_SIZE;
    for (int i = 0; i < 40; i++) {
        const OpaqueCUdeviceptr memory = test_alloc(size);
        OK(i < 30 ? cuseam_free(device, memory) : cuseam_free_async(device, memory, stream));
        overlap_captures();
    }
    end_capture(other, others_streams[0]);
}

/* Leaves a stream of `owner` waiting for a value that never comes. */
static OpaqueCUstream block_for_ever(cuseam_device *owner) {
    const OpaqueCUstream blocked = new_stream_of(owner);
    cuseam_timeline *never;
    OK(cuseam_timeline_create(owner, &never));
    OK(cuseam_timeline_wait_async(owner, never, 1, blocked));
    return blocked;
}

static void an_instance_ends_although_each_device_has_an_unmet_wait(void) {
    OK(cuseam_device_trim(device));
    const thing_set none = {.alive_before = things_alive()};
    cuseam_instance *destroyed = new_instance();
    cuseam_device *devices[3];
    OpaqueCUdeviceptr memory;
    for (int i = 0; i < 3; i++) devices[i] = test_open_another(destroyed);
    for (int i = 0; i < 3; i++) {
        OK(cuseam_alloc(devices[i], THING_SIZE, &memory));
        OK(cuseam_free_async(devices[i], memory, block_for_ever(devices[i])));
    }
    OK(cuseam_instance_destroy(destroyed));
    EXPECT_RECLAIMED(&none);
}

/* The closed device has an unmet wait of its own, and things that only a freeze frees. */
static void close_beside_a_wait(cuseam_device *closed) {
    static unsigned char pageable[3 << 20];
    OpaqueCUdeviceptr memory;
    cuseam_timeline *timeline;
    OK(cuseam_alloc(closed, sizeof pageable, &memory));
    OK(cuseam_upload(closed, memory, pageable, sizeof pageable, new_stream_of(closed)));
    OK(cuseam_alloc_pinned(closed, THING_SMALL_SIZE, &memory, NULL));
    OK(cuseam_alloc_managed(closed, THING_SMALL_SIZE, &memory, NULL));
    OK(cuseam_timeline_create(closed, &timeline));
    OK(cuseam_timeline_destroy(closed, timeline));
    block_for_ever(closed);
    OK(cuseam_device_close(closed));
    OK(test_bystander_work(false));
}

static void a_close_ends_beside_another_devices_timeline_wait(void) {
    test_gate *gate = test_gate_create(other, TEST_GATE_TIMELINE);
    OK(cuseam_device_trim(device));
    const thing_set none = {.alive_before = things_alive()};
    cuseam_device *closed = test_open_another(instance);
    test_gate_block(gate, other, others_streams[0]);
    close_beside_a_wait(closed);
    OPEN_GATE(gate);
    EXPECT_RECLAIMED(&none);
}

static void a_close_ends_beside_another_devices_semaphore_wait(void) {
    const cuseam_semaphore_value point = {thing_make(THING_SEMAPHORE).semaphore, 1};
    OK(cuseam_device_trim(device));
    const thing_set none = {.alive_before = things_alive()};
    cuseam_device *closed = test_open_another(second_instance);
    OK(cuseam_semaphore_wait_async(device, &point, 1, stream));
    close_beside_a_wait(closed);
    OK(cuseam_semaphore_signal_async(device, &point, 1, test_new_stream()));
    EXPECT_RECLAIMED(&none);
}

/* What is left pending must not need the instance that it came from. */
static void an_instance_ends_beside_another_ones_wait(void) {
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc_managed(other, THING_SIZE, &memory, NULL));
    test_gate_block(gate, device, stream);
    OK(cuseam_instance_destroy(second_instance));
    second_instance = NULL;
    OPEN_GATE(gate);
    OK(cuseam_device_trim(device));
}

Test(shared_context, closes_end_whichever_device_has_an_unmet_wait) {
    set_up();
    test_require(CUSEAM_FEATURE_TIMELINES);
    an_instance_ends_although_each_device_has_an_unmet_wait();
    a_close_ends_beside_another_devices_timeline_wait();
    if (thing_can_be_made(THING_SEMAPHORE)) a_close_ends_beside_another_devices_semaphore_wait();
    an_instance_ends_beside_another_ones_wait();
}

static cuseam_status load_on_other(void *unused) {
    OpaqueCUmodule module;
    (void)unused;
    return cuseam_module_load(other, test_kernels_ptx, strlen(test_kernels_ptx), &module);
}

static cuseam_status free_on_other(void *memory) {
    return cuseam_free(other, *(OpaqueCUdeviceptr *)memory);
}

static void it_waits_without_holding_up_the_signaller(cuseam_status (*call)(void *), void *argument) {
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    test_gate_block(gate, device, stream);
    test_thread *caller = test_thread_start(call, argument);
    seam_sleep_ns(SHORT_WAIT);
    OK(test_bystander_work(true));
    cr_expect(!test_thread_has_ended(caller), "it did not wait for the other device's stream");
    OPEN_GATE(gate);
    test_thread_finish(caller);
}

static void releases_and_loads_leave_a_foreign_capture_valid(void) {
    test_foreign_stream_create();
    const thing_set set = things_make(thing_is_not_kept);
    test_foreign_capture_begin();
    things_use(&set, stream);
    things_release_async(&set, stream);
    EXPECT_RECLAIMED(&set);
    cr_expect(test_foreign_capture_end(), "reclaiming ruined another library's capture");

    test_foreign_capture_begin();
    test_in_second_thread(load_on_other, NULL);
    test_open_another(instance);
    cr_expect(test_foreign_capture_end(), "a load or an open ruined another library's capture");
    test_foreign_stream_destroy();
}

static struct {
    int (*allocate)(uint64_t *, size_t);
    uint64_t address;
} theirs;

static cuseam_status allocate_natively(void *unused) {
    (void)unused;
    CUSEAM_TRY(cuseam_context_push(other));
    const int result = theirs.allocate(&theirs.address, THING_SMALL_SIZE);
    CUSEAM_TRY(cuseam_context_pop(other));
    return cuseam_native_status(other, result, "cuMemAlloc");
}

/* In global mode, our capture would make the driver refuse that call. */
static void our_capture_is_not_in_another_librarys_way(void) {
    theirs.allocate = (int (*)(uint64_t *, size_t))test_driver_function("cuMemAlloc", 3020);
    OK(cuseam_capture_begin(device, stream));
    test_in_second_thread(allocate_natively, NULL);
    end_capture(device, stream);
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuMemFree", 3020, (uint64_t), theirs.address);
    OK(cuseam_context_pop(device));
}

static void our_whole_capture_leaves_a_foreign_one_valid(void) {
    test_foreign_stream_create();
    test_foreign_capture_begin();
    OK(test_bystander_work(true));
    cr_expect(test_foreign_capture_end(), "our capture ruined another library's");
    test_foreign_stream_destroy();
}

Test(shared_context, other_instances_and_libraries_are_not_held_up_or_harmed) {
    OpaqueCUdeviceptr memory;
    set_up();
    test_require_cuda();
    OK(cuseam_alloc_managed(other, THING_SIZE, &memory, NULL));
    it_waits_without_holding_up_the_signaller(load_on_other, NULL);
    it_waits_without_holding_up_the_signaller(free_on_other, &memory);
    our_capture_is_not_in_another_librarys_way();
    if (test_has_first_plugin())
        cr_skip_test("a plugin of 1.0 does not relax the capture mode for all calls");
    releases_and_loads_leave_a_foreign_capture_valid();
    our_whole_capture_leaves_a_foreign_one_valid();
}
