#ifndef SEAM_OS_WIN32_PLATFORM_H
#define SEAM_OS_WIN32_PLATFORM_H

#define SEAM_WINDOWS 1
#define SEAM_LIBRARY_SUFFIX ".dll"
#define SEAM_PATH_LIST_SEPARATOR ';'

/* An SRWLOCK, a CONDITION_VARIABLE and a HANDLE, spelt out to keep <windows.h>'s macros from other files. */
typedef struct seam_mutex {
    void *state;
} seam_mutex;
typedef struct seam_condition {
    void *state;
} seam_condition;
typedef void *seam_thread_id;

#endif
