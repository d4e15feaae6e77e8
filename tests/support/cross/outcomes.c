/* One test for each way to end. Most are meant to fail. */
#include <criterion/criterion.h>

static int steps;

static void start(void) {
    steps++;
}

static void fail(void) {
    cr_assert(steps == 0, "a teardown that fails");
}

TestSuite(outcome, .init = start);

Test(outcome, passes) {
    cr_assert(steps == 1);
}

Test(outcome, is_skipped) {
    cr_skip_test("as it should be");
}

Test(outcome, fails_an_assertion) {
    cr_assert(steps == 0);
}

Test(outcome, fails_an_expectation) {
    cr_expect(steps == 0);
}

Test(outcome, fails_in_its_teardown, .fini = fail) {
    cr_assert(steps == 1);
}

Test(outcome, exits_early) {
    exit(EXIT_SUCCESS);
}

Test(outcome, hangs, .timeout = 1) {
    for (volatile bool waiting = true; waiting;) continue;
}
