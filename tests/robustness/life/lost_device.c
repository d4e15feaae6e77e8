/* What each kind of call does after a kernel's illegal access has ruined the context. */
#include "base/os/thread.h"
#include "busy.h"
#include "concurrency.h"
#include "one_of_each.h"
#include "robustness/soak/workload.h"
#include "work.h"

static one_of_each all;
static atomic_int logged_errors;

static void count_errors(cuseam_log_level level, const char *message, void *user) {
    (void)message;
    (void)user;
    logged_errors += level == CUSEAM_LOG_ERROR;
}

static void create_handles(void) {
    cuseam_instance_options options = test_options();
    options.log = count_errors;
    options.cache_dir = test_build_path("load-cache");
    OK(cuseam_instance_create(&options, &instance));
    one_of_each_create(&all, instance, test_selector());
    device = all.device;
}

static void destroy_instance(void) {
    OK(cuseam_instance_destroy(instance));
}

TestSuite(lost_device, .init = create_handles, .fini = destroy_instance, .timeout = TEST_TIMEOUT);

/* Returns once the context is ruined, which cuseam has yet to learn. */
static void cause_unnoticed_illegal_access(void) {
    test_require(CUSEAM_FEATURE_KERNELS);
    int (*const synchronize)(void) = (int (*)(void))test_driver_function("cuCtxSynchronize", 2000);
    OK(cuseam_context_push(device));
    OK(test_launch_affine(all.affine, cuseam_ptr_from_address(4096), 1, 1, 1, all.stream));
    cr_assert_neq(synchronize(), 0);
    OK(cuseam_context_pop(device));
}

#define LOST(call) FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", call)

Test(lost_device, every_part_gives_the_first_cause_and_every_destroy_succeeds) {
    cause_unnoticed_illegal_access();
    const char *accepted = first_call_not_refused(&all, CUSEAM_ERROR_DEVICE_LOST, "illegal");
    cr_assert(!accepted, "%s: %s", accepted, cuseam_last_error());
    one_of_each_destroy(&all);
    OK(cuseam_device_close(device));
    cr_assert_eq(logged_errors, 1, "the loss is logged once, not %d times", logged_errors);
    test_check_fake();
}

Test(lost_device, closes_before_any_call_has_noticed_the_loss) {
    cause_unnoticed_illegal_access();
    OK(cuseam_device_close(device));
    test_check_fake();
}

Test(lost_device, destroys_each_handle_before_any_call_has_noticed_the_loss) {
    cause_unnoticed_illegal_access();
    one_of_each_destroy(&all);
}

Test(lost_device, that_a_pending_release_meets_is_logged_by_the_programs_next_call) {
    const fake_control *fake = test_require_fake("can shut down at will");
    (void)test_block_stream_on_timeline(all.stream);
    OK(cuseam_free_async(device, all.memory, all.stream));
    fake->shut_down();
    seam_sleep_ns(CUSEAM_MILLISECONDS(500)); /* the release is due after half of this */
    cr_assert_eq(logged_errors, 0);
    for (int i = 0; i < 2; i++) FAILS(CUSEAM_ERROR_DEVICE_LOST, "shut down", cuseam_device_sync(device));
    cr_assert_eq(logged_errors, 1);
}

Test(lost_device, is_noticed_by_a_staged_upload_or_its_sync) {
    cause_unnoticed_illegal_access();
    const cuseam_status status = cuseam_upload(device, all.memory, pageable_bytes, STAGED_SIZE, all.stream);
    LOST(status == CUSEAM_OK ? cuseam_stream_sync(device, all.stream) : status);
}

Test(lost_device, is_noticed_by_a_staged_download) {
    cause_unnoticed_illegal_access();
    LOST(cuseam_download(device, pageable_bytes, all.memory, STAGED_SIZE, all.stream));
}

Test(lost_device, is_noticed_by_an_allocation_and_is_not_out_of_memory) {
    cause_unnoticed_illegal_access();
    LOST(cuseam_alloc(device, UINT64_C(1) << 30, &all.memory));
}

Test(lost_device, is_noticed_by_a_module_load_and_is_not_bad_code) {
    cause_unnoticed_illegal_access();
    LOST(cuseam_module_load(device, test_kernels_ptx, strlen(test_kernels_ptx), &all.module));
}

Test(lost_device, ends_a_host_wait_for_a_signal_that_will_never_come) {
    cause_unnoticed_illegal_access();
    LOST(cuseam_timeline_wait(device, all.timeline, 2, CUSEAM_FOREVER));
}

Test(lost_device, is_lost_to_a_second_device_on_the_same_gpu_too) {
    cuseam_device *second;
    OK(cuseam_device_open(instance, test_selector(), &second));
    cause_unnoticed_illegal_access();
    LOST(cuseam_device_sync(second));
    OK(cuseam_device_close(second));
}

static workload shared;

static cuseam_status work_until_lost(int number) {
    uint64_t rounds = 0;
    if (number == 0) {
        seam_sleep_ns(CUSEAM_MILLISECONDS(100));
        return test_launch_affine(all.affine, cuseam_ptr_from_address(4096), 1, 1, 1, all.stream);
    }
    const cuseam_status status = workload_run(&shared, (uint64_t)number, CUSEAM_FOREVER, &rounds);
    return status == CUSEAM_ERROR_DEVICE_LOST ? CUSEAM_OK : status;
}

Test(lost_device, in_the_middle_of_a_workload_stops_every_thread_with_that_status) {
    test_require(CUSEAM_FEATURE_KERNELS);
    OK(workload_prepare(&shared, instance, test_selector(), 2 << 20));
    test_run_threads(9, work_until_lost);
    OK(cuseam_device_close(shared.device));
    workload_release(&shared);
}
