/* What the runner and its part for each OS share. */
#ifndef PORTABLE_RUNNER_H
#define PORTABLE_RUNNER_H

#include <criterion/criterion.h>

/* A pass has a code of its own, so that a test that exits early with 0 fails. */
enum { PORTABLE_PASSED = 76, PORTABLE_SKIPPED = 77, PORTABLE_TIMED_OUT = 78 };

_Noreturn void portable_run_here(const portable_test *test);
/* Runs the test in a new process and returns its exit code. */
int portable_run_apart(const portable_test *test, unsigned seconds);

#endif
