/* usage: test-NAME [PREFIX]   runs the tests whose "suite/name" begins so
          test-NAME --here TEST   runs one in this process */
#include "runner.h"

#include <stdarg.h>

enum { DEFAULT_SECONDS = 120 };

static runner_test *tests;
static const runner_test *running;
static _Atomic bool has_failed;

void runner_register(runner_test *test) {
    test->next = tests;
    tests = test;
}

static void finish_line(const char *format, va_list arguments) {
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    fflush(stderr);
}

void runner_report(const char *file, int line, const char *condition, const char *format, ...) {
    va_list arguments;
    has_failed = true;
    fprintf(stderr, "%s:%d: %s is false. ", file, line, condition);
    va_start(arguments, format);
    finish_line(format, arguments);
    va_end(arguments);
}

void runner_stop(void) {
    _Exit(EXIT_FAILURE);
}

void runner_skip(const char *format, ...) {
    va_list arguments;
    fprintf(stderr, "skipped %s: ", running->name);
    va_start(arguments, format);
    finish_line(format, arguments);
    va_end(arguments);
    _Exit(has_failed ? EXIT_FAILURE : RUNNER_SKIPPED);
}

static runner_test suite_of(const runner_test *test) {
    for (const runner_test *each = tests; each; each = each->next)
        if (!each->body && strcmp(each->suite, test->suite) == 0) return *each;
    return (runner_test){0};
}

void runner_run_in_this_process(const runner_test *test) {
    const runner_test suite = suite_of(test);
    void (*const steps[])(void) = {suite.init, test->init, test->body, test->fini, suite.fini};
    running = test;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (steps[i]) steps[i]();
    exit(has_failed ? EXIT_FAILURE : RUNNER_PASSED);
}

int main(int argc, char **argv) {
    const bool here = argc == 3 && strcmp(argv[1], "--here") == 0;
    const char *wanted = argc > 1 ? argv[argc - 1] : "";
    int passed = 0, skipped = 0, failed = 0;
    for (const runner_test *test = tests; test; test = test->next) {
        if (!test->body) continue;
        if (here && strcmp(test->name, wanted) == 0) runner_run_in_this_process(test);
        if (here || test->disabled || strncmp(test->name, wanted, strlen(wanted)) != 0) continue;
        const double seconds = test->timeout > 0 ? test->timeout : suite_of(test).timeout;
        const int code = runner_run_in_new_process(test, seconds > 0 ? (unsigned)seconds : DEFAULT_SECONDS);
        passed += code == RUNNER_PASSED;
        skipped += code == RUNNER_SKIPPED;
        if (code == RUNNER_PASSED || code == RUNNER_SKIPPED) continue;
        failed++;
        fprintf(stderr, "FAILED %s: %s %#x\n", test->name,
                code == RUNNER_TIMED_OUT ? "out of time, code" : "code", (unsigned)code);
        fflush(stderr);
    }
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed == 0 && passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
