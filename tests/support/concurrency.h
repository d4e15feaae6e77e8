/* For testing a call beside a stream that is blocked, and from other threads. */
#ifndef TEST_CONCURRENCY_H
#define TEST_CONCURRENCY_H

#include "support.h"

/* Blocks a stream in a host function until test_unblock_stream, or for 20 seconds. One stream at a time. It
   skips the test on a device without host functions. */
void test_block_stream(OpaqueCUstream stream);
void test_unblock_stream(void);

/* Blocks a stream on the device itself, until the returned timeline is signalled with 1. Any number of
   streams may be blocked so. It skips the test on a device without timelines. */
cuseam_timeline *test_block_stream_on_timeline(OpaqueCUstream stream);

/* A thread's function reports by its status, and the test's own thread does the asserting. */
typedef struct test_thread test_thread;
test_thread *test_thread_start(cuseam_status (*run)(void *argument), void *argument);
/* Joins and frees the thread. Fails the test if the thread failed, or has not ended within LONG_WAIT. */
void test_thread_finish(test_thread *thread);
bool test_thread_has_ended(const test_thread *thread);
/* Joins and frees the thread, and gives its status and message as this thread's. */
cuseam_status test_thread_join(test_thread *thread);
/* test_thread_start, and then test_thread_finish. */
void test_in_second_thread(cuseam_status (*run)(void *argument), void *argument);

/* Runs `count` threads, each given its number, and fails with the first failure's message. Only the suite's
   time limit applies. */
void test_run_threads(int count, cuseam_status (*run)(int number));

/* Gives the status by which a thread reports a wrong result. */
cuseam_status test_thread_failed(const char *what);

#endif
