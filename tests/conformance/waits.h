/* The cases that hold each function to its row of docs/waits.md.

   A case is one line: CASE(function, arguments...). Its arguments are evaluated twice: once before any stream
   is blocked, when the_thing() and its like make what they give, and again for the call, on a second thread.
   They may name `stream`, which is the blocked one in one run and a free one in another. */
#ifndef TEST_WAITS_H
#define TEST_WAITS_H

#include "busy.h"
#include "things.h"

typedef struct waits_case {
    const char *function, *when; /* the row's */
    const char *label;           /* its line, or the kind of thing that it releases */
    void (*prepare)(OpaqueCUstream stream);
    cuseam_status (*call)(OpaqueCUstream stream);
    struct waits_case *next;
} waits_case;

#define CASE(function, ...) CASE_WHEN(function, "", __VA_ARGS__)
/* For a row whose second column is not empty. */
#define CASE_WHEN(function, when, ...) CASE_THROUGH(function, when, function, __VA_ARGS__)
/* For a function that is called by `caller`, with steps before or after it. */
#define CASE_THROUGH(function, when, caller, ...) CASE_AT_(__LINE__, #function, when, caller, __VA_ARGS__)

#define CASE_AT_(line, ...) CASE_NUMBERED_(line, __VA_ARGS__)
#define CASE_NUMBERED_(line, name, when, caller, ...)                                                        \
    static void prepare_##line(OpaqueCUstream stream) {                                                      \
        waits_evaluate(stream, __VA_ARGS__);                                                                 \
    }                                                                                                        \
    static cuseam_status call_##line(OpaqueCUstream stream) {                                                \
        (void)stream;                                                                                        \
        return caller(__VA_ARGS__);                                                                          \
    }                                                                                                        \
    __attribute__((constructor)) static void add_##line(void) {                                              \
        static waits_case added = {name, when, #line, prepare_##line, call_##line, NULL};                    \
        waits_add(&added);                                                                                   \
    }                                                                                                        \
    extern int waits_case_takes_a_semicolon

void waits_add(waits_case *added);
void waits_evaluate(OpaqueCUstream stream, ...);

/* Leaves the case out, because this device cannot run it. Call it while the arguments are evaluated. */
void waits_leave_out(void);

/* Forgets what the last case was given, and releases what must not pile up. */
void waits_forget_arguments(void);
/* A stream of the second device that the case was given, or null for the device. */
cuseam_device *waits_second_device(OpaqueCUstream *stream);

#endif
