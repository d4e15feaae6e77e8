#ifndef SEAM_OS_POSIX_PLATFORM_H
#define SEAM_OS_POSIX_PLATFORM_H

#include <pthread.h>

#define SEAM_WINDOWS 0
#define SEAM_LIBRARY_SUFFIX ".so"
#define SEAM_PATH_LIST_SEPARATOR ':'

typedef pthread_mutex_t seam_mutex;
typedef pthread_cond_t seam_condition;
typedef pthread_t seam_thread_id;

#endif
