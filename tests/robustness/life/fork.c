/* Forks before and after the driver has started. */
#include "base/os/thread.h"
#include "one_of_each.h"
#include "posix.h"
#include "robustness/soak/workload.h"
#include "usage.h"
#include "work.h"

static one_of_each all;

static void create_instance(void) {
    cuseam_instance_options options = test_options();
    options.cache_dir = test_build_path("load-cache");
    OK(cuseam_instance_create(&options, &instance));
}

TestSuite(forks, .init = create_instance, .fini = test_close, .timeout = TEST_TIMEOUT);

static void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "in the child: %s: %s\n", what, cuseam_last_error());
    abort();
}

static void expect_parent_to_work(void) {
    device = all.device;
    test_pattern_upload(all.memory, STAGED_SIZE, 3);
    cr_assert(test_pattern_is_at(all.memory, STAGED_SIZE, 3));
    OK(cuseam_timeline_signal_async(device, all.timeline, 2, all.stream));
    OK(cuseam_timeline_wait(device, all.received, 2, LONG_WAIT));
}

static void use_everything(void) {
    one_of_each_create(&all, instance, test_selector());
    one_of_each_destroy(&all);
    MUST(cuseam_instance_destroy(instance));
}

static void skip_if_threads_cannot_follow_a_fork(void) {
    if (USAGE_IS_SANITIZED) cr_skip_test("a sanitizer's own locks and threads do not survive a fork");
}

Test(forks, before_the_driver_starts_leave_both_sides_working) {
    size_t plugins;
    skip_if_threads_cannot_follow_a_fork();
    OK(cuseam_instance_plugin_count(instance, &plugins));
    test_in_forked_child(use_everything);
    one_of_each_create(&all, instance, test_selector());
    expect_parent_to_work();
}

static void expect_refusals_and_clean_up(void) {
    const fake_control *fake = test_fake();
    const uint64_t calls = fake ? fake->calls(NULL) : 0;
    const char *accepted = first_call_not_refused(&all, CUSEAM_ERROR_FORKED, "forked");
    require(!accepted, accepted);
    one_of_each_destroy(&all);
    MUST(cuseam_device_close(all.device));
    MUST(cuseam_instance_destroy(instance));
    require(!fake || fake->calls(NULL) == calls, "the driver was called");
}

Test(forks, after_the_driver_starts_give_the_child_a_status_and_a_clean_up_that_skips_the_driver) {
    one_of_each_create(&all, instance, test_selector());
    test_in_forked_child(expect_refusals_and_clean_up);
    expect_parent_to_work();
}

static void open_again(void) {
    cuseam_instance *owners[] = {instance, NULL};
    MUST(cuseam_instance_create(NULL, &owners[1]));
    for (int i = 0; i < 2; i++) {
        cuseam_device *opened;
        require(strcmp(test_selector(), "host") == 0 ||
                    (cuseam_device_open(owners[i], test_selector(), &opened) == CUSEAM_ERROR_FORKED &&
                     strstr(cuseam_last_error(), "fork")),
                "a GPU was not refused as forked");
        MUST(cuseam_device_open(owners[i], "host", &opened));
        MUST(cuseam_instance_destroy(owners[i]));
    }
}

Test(forks, after_the_driver_starts_let_the_child_open_the_host_but_no_gpu_in_any_instance) {
    OK(cuseam_device_open(instance, test_selector(), &device));
    test_in_forked_child(open_again);
}

enum { BUSY_THREADS = 4, FORKS = 150 };

static workload shared;
static atomic_bool stopping;
static atomic_int failed_threads;

/* Spends most of its time changing the device's lists. */
static cuseam_status allocate_and_free(void) {
    OpaqueCUdeviceptr memory[64];
    for (int i = 0; i < 64; i++) CUSEAM_TRY(cuseam_alloc(shared.device, 1, &memory[i]));
    for (int i = 0; i < 64; i++) CUSEAM_TRY(cuseam_free(shared.device, memory[i]));
    return CUSEAM_OK;
}

static void stay_busy(void *number) {
    const uint64_t seed = *(uint64_t *)number;
    cuseam_status status = CUSEAM_OK;
    for (uint64_t rounds = 0; !stopping && status == CUSEAM_OK;) {
        status = seed % 2 ? workload_run(&shared, seed, 0, &rounds) : allocate_and_free();
    }
    if (status == CUSEAM_OK) return;
    (void)fprintf(stderr, "in the parent: %s\n", cuseam_last_error());
    failed_threads++;
}

static void close_what_was_in_use(void) {
    OpaqueCUdeviceptr memory;
    require(cuseam_alloc(shared.device, 1, &memory) == CUSEAM_ERROR_FORKED, "a call was not refused");
    MUST(cuseam_instance_destroy(instance));
}

Test(forks, while_other_threads_are_busy_hang_and_crash_neither_side) {
    seam_thread threads[BUSY_THREADS];
    uint64_t numbers[BUSY_THREADS];
    skip_if_threads_cannot_follow_a_fork();
    OK(workload_prepare(&shared, instance, test_selector(), 2 << 20));
    shared.compiles = false;
    for (int i = 0; i < BUSY_THREADS; i++) {
        numbers[i] = (uint64_t)i;
        cr_assert(seam_thread_start(&threads[i], stay_busy, &numbers[i]) == CUSEAM_OK);
    }
    const uint64_t deadline = seam_deadline(CUSEAM_MILLISECONDS(700));
    for (int i = 0; i < FORKS && seam_now_ns() < deadline; i++) test_in_forked_child(close_what_was_in_use);
    stopping = true;
    for (int i = 0; i < BUSY_THREADS; i++) seam_thread_join(&threads[i]);
    workload_release(&shared);
    cr_assert_eq(failed_threads, 0);
}
