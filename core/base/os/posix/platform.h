#ifndef SEAM_OS_POSIX_PLATFORM_H
#define SEAM_OS_POSIX_PLATFORM_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

#define SEAM_WINDOWS 0
#define SEAM_LIBRARY_SUFFIX ".so"
#define SEAM_PATH_LIST_SEPARATOR ':'

typedef pthread_mutex_t seam_mutex;
typedef pthread_cond_t seam_condition;
typedef pthread_t seam_thread_id;

/* Whether an errno tells of a want that may pass, and so says nothing about the file. */
static inline bool seam_is_shortage(int error) {
    return error == EMFILE || error == ENFILE || error == ENOMEM;
}

#endif
