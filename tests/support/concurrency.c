#include "concurrency.h"

#include "base/os/thread.h"
#include "work.h"

static atomic_bool is_blocking;

static void wait_until_unblocked(cuseam_status status, void *unused) {
    (void)status, (void)unused;
    const uint64_t began = seam_now_ns();
    while (is_blocking && seam_now_ns() - began < CUSEAM_MILLISECONDS(20000)) seam_back_off(began);
}

void test_block_stream(OpaqueCUstream stream) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    is_blocking = true;
    OK(cuseam_stream_call(device, wait_until_unblocked, NULL, stream));
}

void test_unblock_stream(void) {
    is_blocking = false;
}

cuseam_timeline *test_block_stream_on_timeline(OpaqueCUstream stream) {
    test_require(CUSEAM_FEATURE_TIMELINES);
    cuseam_timeline *timeline = test_new_timeline();
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    return timeline;
}

struct test_thread {
    seam_thread thread;
    cuseam_status (*run)(void *);
    void *argument;
    cuseam_status status;
    char message[1024]; /* the thread's last error, which ends with it */
    atomic_bool has_ended;
};

static void run_and_keep_result(void *argument) {
    test_thread *thread = argument;
    thread->status = thread->run(thread->argument);
    (void)snprintf(thread->message, sizeof thread->message, "%s", cuseam_last_error());
    thread->has_ended = true;
}

test_thread *test_thread_start(cuseam_status (*run)(void *argument), void *argument) {
    test_thread *thread = calloc(1, sizeof *thread);
    if (!thread) abort();
    thread->run = run;
    thread->argument = argument;
    cr_assert(seam_thread_start(&thread->thread, run_and_keep_result, thread) == CUSEAM_OK);
    return thread;
}

static void check_and_free(test_thread *thread) {
    cr_assert(thread->status == CUSEAM_OK, "a thread gave %s: %s", cuseam_status_name(thread->status),
              thread->message);
    free(thread);
}

void test_thread_finish(test_thread *thread) {
    const uint64_t began = seam_now_ns();
    while (!thread->has_ended && seam_now_ns() - began < LONG_WAIT) seam_back_off(began);
    cr_assert(thread->has_ended, "a thread did not end in time");
    seam_thread_join(&thread->thread);
    check_and_free(thread);
}

bool test_thread_has_ended(const test_thread *thread) {
    return thread->has_ended;
}

cuseam_status test_thread_join(test_thread *thread) {
    seam_thread_join(&thread->thread);
    const cuseam_status status = cuseam_set_last_error(thread->status, thread->message);
    free(thread);
    return status;
}

void test_in_second_thread(cuseam_status (*run)(void *argument), void *argument) {
    test_thread_finish(test_thread_start(run, argument));
}

typedef struct numbered_thread {
    test_thread *thread;
    cuseam_status (*run)(int);
    int number;
} numbered_thread;

static cuseam_status run_with_number(void *argument) {
    const numbered_thread *own = argument;
    return own->run(own->number);
}

void test_run_threads(int count, cuseam_status (*run)(int number)) {
    numbered_thread *all = calloc((size_t)count, sizeof *all);
    if (!all) abort();
    for (int i = 0; i < count; i++) {
        all[i] = (numbered_thread){.run = run, .number = i};
        all[i].thread = test_thread_start(run_with_number, &all[i]);
    }
    /* A failed assertion closes the device, so every thread must have ended before the first check. */
    for (int i = 0; i < count; i++) seam_thread_join(&all[i].thread->thread);
    for (int i = 0; i < count; i++) check_and_free(all[i].thread);
    free(all);
}

cuseam_status test_thread_failed(const char *what) {
    return cuseam_set_last_error(CUSEAM_ERROR_INVALID_STATE, what);
}
