/* A callback may call the library, or wait for a thread that does, and nothing deadlocks. */
#include "base/os/thread.h"
#include "concurrency.h"
#include "work.h"

TestSuite(callbacks, .fini = test_close, .timeout = TEST_TIMEOUT);

static _Atomic(cuseam_device *) target;
static OpaqueCUdeviceptr memory;
static OpaqueCUstream stream;
static cuseam_timeline *timeline;
static atomic_int calls, wrong_statuses;

static void expect_status(cuseam_status wanted, cuseam_status got) {
    wrong_statuses += got != wanted;
}

/* These calls would wait for the callback itself, or take a lock that its caller might hold. */
static void expect_calls_to_be_refused(void) {
    const cuseam_status refused = CUSEAM_ERROR_INVALID_STATE;
    cuseam_device *own = target, *opened;
    OpaqueCUdeviceptr more;
    size_t count;
    calls++;
    expect_status(refused, cuseam_device_open(instance, test_selector(), &opened));
    expect_status(refused, cuseam_instance_device_count(instance, &count));
    expect_status(refused, cuseam_instance_plugin_count(instance, &count));
    expect_status(refused, cuseam_instance_compiler_count(instance, &count));
    expect_status(refused, cuseam_instance_destroy(instance));
    if (!own) return;
    expect_status(refused, cuseam_alloc(own, 64, &more));
    expect_status(refused, cuseam_free(own, memory));
    expect_status(refused, cuseam_stream_sync(own, stream));
    expect_status(refused, cuseam_stream_destroy(own, stream));
    expect_status(refused, cuseam_timeline_wait(own, timeline, 1000000, CUSEAM_FOREVER));
    expect_status(refused, cuseam_timeline_destroy(own, timeline));
    expect_status(refused, cuseam_device_sync(own));
    expect_status(refused, cuseam_device_close(own));
}

static void log_and_call(cuseam_log_level level, const char *message, void *user) {
    (void)level;
    (void)message;
    (void)user;
    expect_calls_to_be_refused();
}

static void open_with_log(cuseam_log_function log) {
    cuseam_instance_options options = test_options();
    options.log = log;
    options.log_level = CUSEAM_LOG_DEBUG;
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, test_selector(), &device));
    memory = test_alloc(64);
    stream = test_new_stream();
    OK(cuseam_timeline_create(device, &timeline));
    target = device;
}

static cuseam_status open_another(int number) {
    cuseam_device *opened;
    (void)number;
    CUSEAM_TRY(cuseam_device_open(instance, test_selector(), &opened));
    return cuseam_device_close(opened);
}

Test(callbacks, of_the_log_are_refused_on_many_threads_and_harm_nothing) {
    open_with_log(log_and_call);
    test_run_threads(16, open_another);
    cr_assert(calls >= 17 && wrong_statuses == 0, "%d wrong statuses in %d calls", wrong_statuses, calls);
    test_write_word(memory, 5, stream);
    cr_assert_eq(test_read_word(memory, stream), 5);
    target = NULL;
}

static void use_device(void *unused) {
    (void)unused;
    OpaqueCUdeviceptr more;
    size_t count;
    expect_status(CUSEAM_OK, cuseam_instance_plugin_count(instance, &count));
    expect_status(CUSEAM_OK, cuseam_alloc(target, 64, &more));
    expect_status(CUSEAM_OK, cuseam_free(target, more));
}

static void log_on_another_thread(cuseam_log_level level, const char *message, void *user) {
    seam_thread thread;
    (void)level;
    (void)user;
    if (!target || !strstr(message, "opened") || seam_thread_start(&thread, use_device, NULL) != CUSEAM_OK)
        return;
    seam_thread_join(&thread);
    calls++;
}

Test(callbacks, of_the_log_may_wait_for_a_thread_that_uses_the_device) {
    open_with_log(log_on_another_thread);
    OK(open_another(0));
    cr_assert(calls == 1 && wrong_statuses == 0);
}

static void call_from_stream(cuseam_status status, void *user) {
    uint64_t value;
    (void)user;
    expect_status(CUSEAM_OK, status);
    expect_calls_to_be_refused();
    expect_status(CUSEAM_OK, cuseam_timeline_value(device, timeline, &value));
}

/* Each free waits for the other threads' host functions, which look up handles meanwhile. */
static cuseam_status queue_calls_and_free(int number) {
    OpaqueCUstream own;
    OpaqueCUdeviceptr more;
    cuseam_timeline *another;
    (void)number;
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &own));
    for (int i = 0; i < 10; i++) {
        CUSEAM_TRY(cuseam_alloc(device, 64, &more));
        CUSEAM_TRY(cuseam_timeline_create(device, &another));
        CUSEAM_TRY(cuseam_stream_call(device, call_from_stream, NULL, own));
        CUSEAM_TRY(cuseam_free(device, more));
        CUSEAM_TRY(cuseam_timeline_destroy(device, another));
    }
    return cuseam_stream_destroy(device, own);
}

Test(callbacks, of_streams_are_refused_while_other_threads_wait_for_them) {
    open_with_log(NULL);
    test_run_threads(16, queue_calls_and_free);
    OK(cuseam_device_sync(device));
    cr_assert(calls == 160 && wrong_statuses == 0, "%d wrong statuses in %d calls", wrong_statuses, calls);
}

static void call_late(cuseam_status status, void *user) {
    seam_sleep_ns(CUSEAM_MILLISECONDS(50));
    (void)status;
    (void)user;
    expect_calls_to_be_refused();
}

Test(callbacks, of_streams_are_refused_while_the_close_waits_for_them) {
    open_with_log(NULL);
    OK(cuseam_stream_call(device, call_late, NULL, stream));
    OK(cuseam_device_close(device));
    cr_assert(calls == 1 && wrong_statuses == 0);
}
