/* What libraries that share a context can do to each other: ruin captures, and reset it. */
#include "fixture.h"

TestSuite(contexts, .init = open_driver, .fini = close_driver, .timeout = TEST_TIMEOUT);

static CUevent event;
static CUgraph graph;

static void wait_for_event(void) {
    CU(cu.event_sync(event));
}

Test(contexts, an_event_on_the_context_covers_earlier_work_and_lets_a_capture_begin) {
    other_thread waiter;
    CU(cu.event_create(&event, 0));
    block();
    CU(cu.context_record(primary, event));
    GIVES(NOT_READY, cu.event_query(event));
    start(&waiter, wait_for_event);
    await_waiter("cuEventSynchronize");
    CU(cu.capture_begin(idle, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CU(launch(empty, idle));
    unblock();
    block();
    finish(&waiter);
    CU(cu.capture_end(idle, &graph));
}

Test(contexts, a_sync_or_an_event_on_the_context_ruins_every_capture) {
    CU(cu.event_create(&event, 0));
    for (int syncs = 0; syncs < 2; syncs++) {
        CU(cu.capture_begin(busy, CU_STREAM_CAPTURE_MODE_RELAXED));
        CU(cu.capture_begin(idle, CU_STREAM_CAPTURE_MODE_RELAXED));
        GIVES(STREAM_CAPTURE_UNSUPPORTED, syncs ? cu.context_sync() : cu.context_record(primary, event));
        expect_violation("ruins a capture");
        GIVES(STREAM_CAPTURE_INVALIDATED, cu.capture_end(busy, &graph));
        GIVES(STREAM_CAPTURE_INVALIDATED, cu.capture_end(idle, &graph));
    }
}

enum { UNSAFE_CALLS = 8 };
static int unsafe_call;
static CUstreamCaptureMode caller_mode;
static CUdeviceptr memory;
static CUresult outcome;

static void call_unsafely(void) {
    CUstreamCaptureMode mode = caller_mode;
    CUgraphExec made;
    CU(cu.capture_mode(&mode));
    switch (unsafe_call) {
    case 0: outcome = cu.alloc(&memory, 4); break;
    case 1: outcome = cu.free(memory); break;
    case 2: outcome = cu.free_async(memory, idle); break;
    case 3: outcome = cu.graph_instantiate(&made, graph, 0); break;
    case 4: outcome = cu.stream_query(idle); break;
    case 5: outcome = cu.stream_sync(idle); break;
    case 6: outcome = cu.event_query(event); break;
    default: outcome = cu.event_sync(event);
    }
    CU(cu.capture_mode(&mode));
}

static void check_modes(CUstreamCaptureMode of_capture, CUstreamCaptureMode of_caller, bool is_same_thread) {
    const bool is_refused =
        is_same_thread
            ? of_capture != CU_STREAM_CAPTURE_MODE_RELAXED && of_caller != CU_STREAM_CAPTURE_MODE_RELAXED
            : of_capture == CU_STREAM_CAPTURE_MODE_GLOBAL && of_caller == CU_STREAM_CAPTURE_MODE_GLOBAL;
    caller_mode = of_caller;
    for (unsafe_call = 0; unsafe_call < UNSAFE_CALLS; unsafe_call++) {
        CU(cu.alloc(&memory, 4));
        CU(cu.capture_begin(busy, of_capture));
        (is_same_thread ? call_unsafely() : on_other_thread(call_unsafely));
        cr_assert_eq(outcome, is_refused ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS, "call %d",
                     unsafe_call);
        cr_assert_eq(cu.capture_end(busy, NULL),
                     is_refused ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS);
        cr_assert_eq(fake->take_violations(NULL), is_refused);
    }
}

Test(contexts, the_modes_of_a_capture_and_of_a_thread_decide_what_it_may_call) {
    CU(cu.event_create(&event, 0));
    CU(cu.capture_begin(busy, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CU(cu.capture_end(busy, &graph));
    for (int i = 0; i < 18; i++)
        check_modes((CUstreamCaptureMode)(i % 3), (CUstreamCaptureMode)(i / 3 % 3), i >= 9);
}

Test(contexts, the_legacy_stream_sees_only_the_capture_of_a_blocking_stream) {
    CUstream blocking;
    CUstreamCaptureStatus status;
    CU(cu.stream_create_plain(&blocking, 0));
    CU(cu.capture_begin(idle, CU_STREAM_CAPTURE_MODE_RELAXED));
    CU(cu.capture_query(NULL, &status));
    cr_assert_eq(status, CU_STREAM_CAPTURE_STATUS_NONE);
    CU(cu.capture_begin(blocking, CU_STREAM_CAPTURE_MODE_RELAXED));
    GIVES(STREAM_CAPTURE_IMPLICIT, cu.capture_query(NULL, &status));
    CU(launch(empty, blocking));
    GIVES(STREAM_CAPTURE_IMPLICIT, launch(empty, NULL));
    expect_violation("legacy stream");
    GIVES(STREAM_CAPTURE_INVALIDATED, cu.capture_end(blocking, &graph));
    CU(cu.capture_end(idle, &graph));
}

Test(contexts, a_reset_keeps_the_handle_and_the_retains_and_changes_the_id) {
    unsigned long long before, after;
    CUcontext again;
    CU(cu.context_id(NULL, &before));
    CU(cu.context_reset(0));
    GIVES(CONTEXT_IS_DESTROYED, cu.context_id(NULL, &after));
    CU(cu.context_retain(&again, 0));
    CU(cu.context_id(again, &after));
    cr_assert(again == primary && after != before);
    cr_assert(fake->live("context") == 2 && fake->live(NULL) == 2);
    CU(cu.context_set(NULL));
    GIVES(INVALID_CONTEXT, cu.context_id(NULL, &after));
    CU(cu.context_reset(0));
    CU(cu.context_release(0));
    CU(cu.context_release(0));
    cr_assert_eq(fake->live(NULL), 0);
}

Test(contexts, only_blocks_and_pools_outlive_a_reset) {
    CUdeviceptr pooled, mapped, fresh;
    CUstream stream;
    CU(cu.alloc(&memory, 4));
    CU(cu.alloc_async(&pooled, 4, idle));
    CU(cu.range_reserve(&mapped, MIB(2), 0, 0, 0));
    map_new_block(mapped, MIB(2), LOCATION_DEVICE);
    CU(cu.context_reset(0));
    CU(cu.context_retain(&primary, 0));
    CU(cu.alloc(&fresh, 4));
    CU(cu.stream_create_plain(&stream, 0));
    CU(cu.copy(pooled, mapped, 4, stream));
    GIVES(INVALID_HANDLE, cu.stream_sync(idle));
    expect_violation("before a reset");
    GIVES(INVALID_VALUE, cu.fill_32_default(memory, 0, 1));
    expect_violation("not in an allocation");
}

Test(contexts, a_second_context_is_frozen_and_destroyed_by_itself) {
    CUcontext second;
    CUdevice ordinal;
    unsigned long long ids[2];
    const uint64_t objects = fake->live(NULL);
    block();
    CU(cu.context_create(&second, 0, 0));
    CU(cu.context_device(&ordinal));
    CU(cu.context_id(primary, &ids[0]));
    CU(cu.context_id(NULL, &ids[1]));
    cr_assert(second != primary && ordinal == 0 && ids[0] != ids[1]);
    CU(cu.alloc(&memory, 4));
    CU(cu.free(memory));
    CU(cu.event_create(&event, 0));
    CU(cu.context_destroy(second));
    GIVES(CONTEXT_IS_DESTROYED, cu.context_id(second, &ids[1]));
    cr_assert(fake->thread_waits() == 0 && fake->live(NULL) == objects);
}

static void wait_until_terminated(void) {
    GIVES(MPS_CLIENT_TERMINATED, cu.stream_sync(busy));
}

Test(contexts, a_terminated_client_ends_its_waits_and_stays_so) {
    other_thread waiter;
    const char *name;
    block();
    start(&waiter, wait_until_terminated);
    await_waiter("cuStreamSynchronize");
    fake->lose_device_with(CUDA_ERROR_MPS_CLIENT_TERMINATED);
    finish(&waiter);
    GIVES(MPS_CLIENT_TERMINATED, cu.alloc(&memory, 4));
    CU(cu.error_name(CUDA_ERROR_MPS_CLIENT_TERMINATED, &name));
}
