/* Report hooks compile and are never called: here a failure in a teardown counts without their help. */
#ifndef PORTABLE_HOOKS_H
#define PORTABLE_HOOKS_H

#include <criterion/criterion.h>

struct criterion_assert_stats {
    bool passed;
};

struct criterion_global_stats {
    size_t tests_failed;
};

#define ReportHook(event) __attribute__((unused)) static void portable_hook_##event

#endif
