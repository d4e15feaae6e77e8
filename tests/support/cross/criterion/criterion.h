/* The part of Criterion that the conformance suite uses, for targets that have no Criterion. As there, each
   test runs in a process of its own. */
#ifndef TEST_CRITERION_H
#define TEST_CRITERION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A test, or with no `body` the defaults of a suite. */
typedef struct runner_test {
    const char *suite, *name;
    void (*body)(void);
    void (*init)(void), (*fini)(void);
    double timeout;
    bool disabled; /* it runs only when it is asked for by name */
    struct runner_test *next;
} runner_test;

void runner_register(runner_test *test);
/* An empty `format` prints no remark. */
void runner_report(const char *file, int line, const char *condition, const char *format, ...);
_Noreturn void runner_stop(void);
_Noreturn void runner_skip(const char *format, ...);

#define RUNNER_ENTRY(id, ...)                                                                                \
    static runner_test id##_entry = {__VA_ARGS__};                                                           \
    __attribute__((constructor)) static void id##_register(void) {                                           \
        runner_register(&id##_entry);                                                                        \
    }

#define TestSuite(Suite, ...)                                                                                \
    RUNNER_ENTRY(suite_##Suite, .suite = #Suite, __VA_ARGS__) extern int runner_takes_a_semicolon

#define Test(Suite, Name, ...)                                                                               \
    static void Suite##_##Name##_body(void);                                                                 \
    RUNNER_ENTRY(Suite##_##Name, .suite = #Suite, .name = #Suite "/" #Name, .body = Suite##_##Name##_body,   \
                 __VA_ARGS__)                                                                                \
    static void Suite##_##Name##_body(void)

#define cr_assert(condition, ...)                                                                            \
    ((condition) ? (void)0 : (runner_report(__FILE__, __LINE__, #condition, "" __VA_ARGS__), runner_stop()))
#define cr_expect(condition, ...)                                                                            \
    ((condition) ? (void)0 : runner_report(__FILE__, __LINE__, #condition, "" __VA_ARGS__))
#define cr_skip_test(...) runner_skip(__VA_ARGS__)

#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_null(pointer, ...) cr_assert((pointer) == NULL, __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_str_not_empty(text, ...) cr_assert(*(text) != '\0', __VA_ARGS__)

#ifdef _WIN32
int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
#endif

#endif
