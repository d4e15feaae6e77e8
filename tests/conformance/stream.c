/* Streams, host functions and events. */
#include "concurrency.h"
#include "work.h"

#include "base/os/thread.h"

TestSuite(streams, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(streams, are_not_held_up_by_each_other) {
    const OpaqueCUstream blocked = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(8), other = cuseam_ptr_add(memory, 4);
    OpaqueCUstream streams[3] = {CUSEAM_DEFAULT_STREAM};
    OK(cuseam_stream_create(
        device, &(cuseam_stream_options){.struct_size = sizeof(cuseam_stream_options), .priority = -1000},
        &streams[1]));
    OK(cuseam_stream_create(
        device, &(cuseam_stream_options){.struct_size = sizeof(cuseam_stream_options), .priority = 1000},
        &streams[2]));
    test_write_word(memory, 1, blocked);
    OK(cuseam_stream_sync(device, blocked));
    cr_assert(test_stream_is_done(blocked));

    test_block_stream(blocked);
    test_write_word(memory, 2, blocked);
    for (uint32_t i = 0; i < 3; i++) {
        test_write_word(other, i, streams[i]);
        cr_assert_eq(test_read_word(other, streams[i]), i);
    }
    cr_assert(!test_stream_is_done(blocked) && test_read_word(memory, streams[1]) == 1);
    test_unblock_stream();
    OK(cuseam_device_sync(device));
    cr_assert(test_stream_is_done(blocked) && test_read_word(memory, streams[1]) == 2);
}

Test(streams, finish_their_work_after_they_are_destroyed) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(4);
    const OpaqueCUevent event = test_new_event(0);
    test_block_stream(stream);
    test_write_word(memory, 9, stream);
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_stream_destroy(device, stream));
    cr_assert(!test_event_is_done(event), "destroying the stream waited for it");
    test_unblock_stream();
    OK(cuseam_event_sync(device, event));
    cr_assert_eq(test_read_word(memory, CUSEAM_DEFAULT_STREAM), 9);
}

static void double_word(cuseam_status status, void *word) {
    if (status == CUSEAM_OK) *(uint32_t *)word *= 2;
}

Test(streams, run_host_functions_in_order_with_copies) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    const OpaqueCUstream streams[] = {CUSEAM_DEFAULT_STREAM, test_new_stream()};
    const OpaqueCUdeviceptr memory = test_alloc(4);
    OpaqueCUdeviceptr pinned;
    void *host;
    OK(cuseam_alloc_pinned(device, 4, &pinned, &host));
    for (int which = 0; which < 2; which++) {
        test_write_word(memory, 3, streams[which]);
        for (int i = 0; i < 10; i++) {
            OK(cuseam_copy(device, pinned, memory, 4, streams[which]));
            OK(cuseam_stream_call(device, double_word, host, streams[which]));
            OK(cuseam_copy(device, memory, pinned, 4, streams[which]));
        }
        cr_assert_eq(test_read_word(memory, streams[which]), 3 << 10);
    }
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null", cuseam_stream_call(device, NULL, NULL, streams[1]));
}

static void call_back_in(cuseam_status status, void *user) {
    (void)status;
    cuseam_status *results = user;
    OpaqueCUdeviceptr memory;
    results[0] = cuseam_alloc(device, 64, &memory);
    results[1] = cuseam_device_sync(device);
    results[2] = cuseam_device_close(device);
}

Test(streams, refuse_calls_from_a_host_function) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    cuseam_status results[3] = {0};
    OK(cuseam_stream_call(device, call_back_in, results, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    for (int i = 0; i < 3; i++) cr_assert_eq(results[i], CUSEAM_ERROR_INVALID_STATE);
}

Test(streams, wait_for_the_record_that_an_event_had_at_the_call) {
    const OpaqueCUstream first = test_new_stream(), second = test_new_stream();
    const OpaqueCUevent event = test_new_event(CUSEAM_EVENT_NO_TIMING | CUSEAM_EVENT_BLOCKING);
    const OpaqueCUdeviceptr source = test_alloc(4), target = test_alloc(4);
    cr_assert(test_event_is_done(event));
    OK(cuseam_event_sync(device, event));
    OK(cuseam_event_wait_async(device, event, second));
    test_write_word(source, 1, second);
    OK(cuseam_stream_sync(device, second));

    test_block_stream(first);
    test_write_word(source, 2, first);
    OK(cuseam_event_record(device, event, first));
    OK(cuseam_event_wait_async(device, event, second));
    OK(cuseam_copy(device, target, source, 4, second));
    cr_assert(!test_event_is_done(event));

    OK(cuseam_event_record(device, event, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_event_sync(device, event));
    OK(cuseam_event_destroy(device, event));
    cr_assert(!test_stream_is_done(second));
    test_unblock_stream();
    cr_assert_eq(test_read_word(target, second), 2);
}

Test(streams, time_the_work_between_two_events) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUevent start = test_new_event(0), end = test_new_event(0);
    const OpaqueCUevent untimed = test_new_event(CUSEAM_EVENT_NO_TIMING);
    static int sleep_ms = 20;
    double milliseconds;
    FAILS(CUSEAM_ERROR_INVALID_STATE, "recorded", cuseam_event_elapsed(device, start, end, &milliseconds));
    const uint64_t began = seam_now_ns();
    OK(cuseam_event_record(device, start, stream));
    OK(cuseam_stream_call(device, test_sleep_call, &sleep_ms, stream));
    OK(cuseam_event_record(device, untimed, stream));
    OK(cuseam_event_record(device, end, stream));
    OK(cuseam_event_elapsed(device, start, end, &milliseconds));
    cr_assert(milliseconds > 19 && milliseconds < (double)(seam_now_ns() - began) / 1e6 + 1, "%g ms",
              milliseconds);
    FAILS(CUSEAM_ERROR_INVALID_STATE, "timing", cuseam_event_elapsed(device, start, untimed, &milliseconds));

    OpaqueCUevent event;
    const cuseam_event_options odd = {sizeof odd, 64};
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "flags", cuseam_event_create(device, &odd, &event));
}

static cuseam_status copy_with_own_stream_and_event(int number) {
    for (uint32_t round = 0; round < 20; round++) {
        const uint32_t sent = (uint32_t)number << 8 | round;
        uint32_t received = 0;
        OpaqueCUstream stream;
        OpaqueCUevent event;
        OpaqueCUdeviceptr memory;
        CUSEAM_TRY(cuseam_stream_create(device, NULL, &stream));
        CUSEAM_TRY(cuseam_event_create(device, NULL, &event));
        CUSEAM_TRY(cuseam_alloc(device, 8, &memory));
        CUSEAM_TRY(cuseam_upload(device, memory, &sent, 4, stream));
        CUSEAM_TRY(cuseam_copy(device, cuseam_ptr_add(memory, 4), memory, 4, stream));
        CUSEAM_TRY(cuseam_download(device, &received, cuseam_ptr_add(memory, 4), 4, stream));
        CUSEAM_TRY(cuseam_event_record(device, event, stream));
        CUSEAM_TRY(cuseam_event_sync(device, event));
        if (received != sent) return test_thread_failed("another value came back");
        CUSEAM_TRY(cuseam_free(device, memory));
        CUSEAM_TRY(cuseam_event_destroy(device, event));
        CUSEAM_TRY(cuseam_stream_destroy(device, stream));
    }
    return CUSEAM_OK;
}

Test(streams, work_from_many_new_threads_at_once) {
    test_run_threads(8, copy_with_own_stream_and_event);
}

static cuseam_status sync_stream(void *stream) {
    return cuseam_stream_sync(device, *(OpaqueCUstream *)stream);
}

Test(streams, sync_that_sleeps_waits_for_the_work_without_the_drivers_spinning_call) {
    const cuseam_stream_options options = {.struct_size = sizeof options,
                                           .flags = CUSEAM_STREAM_BLOCKING_SYNC};
    OpaqueCUstream stream;
    atomic_int calls = 0;
    int milliseconds = 50;
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    OK(cuseam_stream_create(device, &options, &stream));
    OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
    OK(cuseam_stream_call(device, test_count_call, &calls, stream));
    const uint64_t spins = test_fake() ? test_fake()->calls("cuStreamSynchronize") : 0;
    test_in_second_thread(sync_stream, &stream);
    cr_assert_eq(calls, 1);
    if (test_fake()) cr_assert_eq(test_fake()->calls("cuStreamSynchronize"), spins);

    const cuseam_stream_options unknown = {.struct_size = sizeof unknown, .flags = 2};
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "flags", cuseam_stream_create(device, &unknown, &stream));
}

Test(streams, options_of_release_1_0_are_taken_and_not_read_past_their_end) {
    const cuseam_stream_options old = {.struct_size = 8, .flags = ~0U, .reserved = ~0U};
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, &old, &stream));
    OK(cuseam_stream_sync(device, stream));
}
