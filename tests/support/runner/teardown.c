#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/stats.h>

/* Criterion prints an assertion that fails in a teardown, but counts the test as passed. */
static bool has_failed;

ReportHook(ASSERT)(struct criterion_assert_stats *assertion) {
    has_failed |= !assertion->passed;
}

ReportHook(POST_ALL)(struct criterion_global_stats *totals) {
    if (has_failed && totals->tests_failed == 0) totals->tests_failed = 1;
}
