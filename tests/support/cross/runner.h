/* What the runner and its part for each OS share. */
#ifndef TEST_RUNNER_H
#define TEST_RUNNER_H

#include <criterion/criterion.h>

/* A pass has a code of its own, so that a test that exits early with 0 fails. */
enum { RUNNER_PASSED = 76, RUNNER_SKIPPED = 77, RUNNER_TIMED_OUT = 78 };

_Noreturn void runner_run_in_this_process(const runner_test *test);
/* Runs the test in a new process and returns its exit code. */
int runner_run_in_new_process(const runner_test *test, unsigned seconds);

#endif
