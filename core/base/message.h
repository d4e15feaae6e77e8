/* The thread's error message. The core and each plugin have their own copy of base/, and so of this. */
#ifndef SEAM_MESSAGE_H
#define SEAM_MESSAGE_H

#include <cuseam/instance.h>

#if defined(__MINGW32__)
#define SEAM_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#elif defined(__GNUC__)
#define SEAM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define SEAM_PRINTF(format_at, first_at)
#endif

#define SEAM_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* A version such as 12080, for "%u.%u". */
#define VERSION_PARTS(version) (unsigned)((version) / 1000), (unsigned)((version) % 1000 / 10)

enum { SEAM_MESSAGE_SIZE = 8192 };

const char *seam_message(void);

/* Arguments may point into the present message, so "while doing x: %s" adds context to it. */
void seam_message_set(const char *format, ...) SEAM_PRINTF(1, 2);

/* Sets the message and yields `status`. A macro, so that compilers see that a failure is not success. */
#define SEAM_FAIL(status, ...) (seam_message_set(__VA_ARGS__), (cuseam_status)(status))
#define SEAM_NO_MEMORY(what) SEAM_FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for %s", what)

/* Keeps the first failure, with its message, while clean-up goes on. Start it as {0}. */
typedef struct seam_outcome {
    cuseam_status status;
    char message[1024];
} seam_outcome;

void seam_outcome_add(seam_outcome *outcome, cuseam_status status);
/* Makes the first failure the thread's message again, and returns it. */
cuseam_status seam_outcome_end(const seam_outcome *outcome);

/* Hold no lock: this runs the user's callback. */
void seam_log(const cuseam_instance_options *options, cuseam_log_level level, const char *format, ...)
    SEAM_PRINTF(3, 4);

#endif
