/* Failures after which the program must be able to go on in a certain way. */
#include "concurrency.h"
#include "work.h"

#include "base/os/thread.h"
#include "channel_pair.h"

TestSuite(recovery, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(recovery, a_driver_that_lacks_resources_to_start_leaves_the_host_device_usable) {
    const int results[] = {RESULT_OUT_OF_MEMORY, RESULT_OPERATING_SYSTEM};
    test_use_fake("13.0", "");
    for (int i = 0; i < 2; i++) {
        size_t count;
        test_fake()->fail("cuInit", 1, results[i], true);
        OK(cuseam_instance_destroy(instance));
        OK(cuseam_instance_create(NULL, &instance));
        FAILS(CUSEAM_ERROR_DRIVER, "cuInit", cuseam_device_open(instance, "cuda", &device));
        OK(cuseam_instance_device_count(instance, &count));
        OK(cuseam_device_open(instance, "any", &device));
        cr_assert(count == 1 && test_device_info().vendor == CUSEAM_VENDOR_HOST);
    }
}

Test(recovery, a_gpu_that_does_not_answer_hides_no_other_from_its_uuid) {
    cuseam_device_info first = {.struct_size = sizeof first}, second = first;
    test_use_fake("13.0", "gpus=2");
    OK(cuseam_instance_create(NULL, &instance));
    OK(cuseam_instance_device_info(instance, 0, &first));
    OK(cuseam_instance_device_info(instance, 1, &second));
    test_fake()->fail("cuDeviceGetName", 1, RESULT_UNKNOWN, false);
    OK(cuseam_device_open(instance, cuseam_uuid_format(second.uuid).text, &device));
    test_fake()->fail("cuDeviceGetName", 1, RESULT_UNKNOWN, false);
    FAILS(CUSEAM_ERROR_DRIVER, "cuDeviceGetName",
          cuseam_device_open(instance, cuseam_uuid_format(first.uuid).text, &device));
}

static atomic_int begun, ended;

static void count_and_sleep(cuseam_status status, void *user) {
    (void)status, (void)user;
    begun++;
    seam_sleep_ns(CUSEAM_MILLISECONDS(50));
    ended++;
}

/* A second device keeps the context, whose last release would wait too. */
static cuseam_device *queue_two_host_functions(void) {
    cuseam_device *closing;
    test_open_fake("13.0", "");
    OK(cuseam_device_open(instance, "cuda", &closing));
    for (int i = 0; i < 2; i++) OK(cuseam_stream_call(closing, count_and_sleep, NULL, CUSEAM_DEFAULT_STREAM));
    while (!begun) seam_thread_yield();
    return closing;
}

Test(recovery, a_close_whose_wait_fails_still_outlasts_its_host_functions) {
    cuseam_device *closing = queue_two_host_functions();
    test_fake()->fail("cuEventSynchronize", 1, RESULT_UNKNOWN, true);
    FAILS(CUSEAM_ERROR_DRIVER, "cuEventSynchronize", cuseam_device_close(closing));
    cr_assert_eq(ended, 2);
    test_fake()->fail(NULL, 0, 0, false);
}

Test(recovery, the_close_of_a_lost_device_outlasts_the_host_function_that_is_running) {
    cuseam_device *closing = queue_two_host_functions();
    test_fake()->lose_device();
    OK(cuseam_device_close(closing));
    cr_assert_eq(ended, begun);
}

Test(recovery, a_close_whose_wait_fails_still_releases_a_stream_that_waits_on_a_timeline) {
    test_use_fake("13.0", "");
    OK(cuseam_instance_create(NULL, &instance));
    for (int i = 0; i < 20; i++) {
        cuseam_timeline *timeline;
        OK(cuseam_device_open(instance, "cuda", &device));
        OK(cuseam_timeline_create(device, &timeline));
        OK(cuseam_timeline_wait_async(device, timeline, 1, CUSEAM_DEFAULT_STREAM));
        test_fake()->fail("cuEventSynchronize", 1, RESULT_UNKNOWN, true);
        FAILS(CUSEAM_ERROR_DRIVER, "cuEventSynchronize", cuseam_device_close(device));
    }
}

/* The device closes before its timeline-watching thread has noticed the loss. Only the wait has seen it. */
Test(recovery, a_close_whose_wait_fails_still_releases_a_stream_whose_timeline_was_just_lost) {
    cuseam_device *peer;
    test_use_fake("13.0", "");
    OK(cuseam_instance_create(NULL, &instance));
    OK(cuseam_device_open(instance, "host", &peer));
    for (int i = 0; i < 20; i++) {
        cuseam_timeline *original;
        OK(cuseam_device_open(instance, "cuda", &device));
        OK(cuseam_timeline_create(peer, &original));
        cuseam_timeline *timeline =
            send_and_receive(connect_devices(peer, device), (cuseam_message){.timeline = original}).timeline;
        OK(cuseam_timeline_wait_async(device, timeline, 1, CUSEAM_DEFAULT_STREAM));
        OK(cuseam_timeline_destroy(peer, original));
        FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_timeline_wait(device, timeline, 1, 0));
        test_fake()->fail("cuEventSynchronize", 1, RESULT_UNKNOWN, true);
        FAILS(CUSEAM_ERROR_DRIVER, "cuEventSynchronize", cuseam_device_close(device));
    }
}

static cuseam_status sync_or_lose_the_device(int number) {
    OpaqueCUdeviceptr memory;
    cuseam_status status;
    if (number == 0) {
        status = cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM);
    } else {
        while (test_fake()->calls("cuStreamSynchronize") == 0) seam_thread_yield();
        test_fake()->fail("cuMemAlloc", 1, RESULT_ILLEGAL_ADDRESS, false);
        status = cuseam_alloc(device, 1, &memory);
    }
    if (status == CUSEAM_OK) return test_thread_failed("the call succeeded");
    return status == CUSEAM_ERROR_DEVICE_LOST ? CUSEAM_OK : status;
}

/* A program keeps using the device after PEER_LOST, so a lost device must not be reported as that. */
Test(recovery, a_wait_ended_by_a_lost_device_reports_that_and_not_a_lost_peer) {
    cuseam_timeline *timeline;
    test_open_fake("13.0", "");
    OK(cuseam_timeline_create(device, &timeline));
    OK(cuseam_timeline_wait_async(device, timeline, 1, CUSEAM_DEFAULT_STREAM));
    cr_assert_eq(test_fake()->calls("cuStreamSynchronize"), 0);
    test_run_threads(2, sync_or_lose_the_device);
}
