/** @file
 * Descriptors and Win32 handles. The helpers are inline and work before the library is loaded.
 *
 * An OS handle that you pass to cuseam stays yours, on success and on failure. One that cuseam hands out
 * is yours to close, unless its call says otherwise.
 */
#ifndef CUSEAM_OS_HANDLE_H
#define CUSEAM_OS_HANDLE_H

#include <cuseam/base.h>

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#endif

CUSEAM_BEGIN_C_

/** A file descriptor, or on Windows a `HANDLE` cast through `intptr_t`. */
typedef int64_t cuseam_os_handle;

/** No handle. */
#define CUSEAM_OS_HANDLE_NONE INT64_C(-1)

/** @cond INTERNAL */
#ifdef _WIN32
/* As <windows.h> declares them; including it would bring its macros into every user's file. */
__declspec(dllimport) int __stdcall CloseHandle(void *);
__declspec(dllimport) void *__stdcall GetCurrentProcess(void);
__declspec(dllimport) int __stdcall DuplicateHandle(void *, void *, void *, void **, unsigned long, int,
                                                    unsigned long);
#elif defined(F_DUPFD_CLOEXEC)
#define CUSEAM_DUPFD_CLOEXEC_ F_DUPFD_CLOEXEC
#else
#define CUSEAM_DUPFD_CLOEXEC_ 1030 /* Linux's value, which strict C11 hides */
#endif
/** @endcond */

/** Closes `*handle` and sets it to #CUSEAM_OS_HANDLE_NONE, so that a second call does nothing.
 * Returns false if it named something that was not open. */
static inline bool cuseam_os_handle_close(cuseam_os_handle *handle) {
    if (!handle || *handle == CUSEAM_OS_HANDLE_NONE) return true;
    const cuseam_os_handle closing = *handle;
    *handle = CUSEAM_OS_HANDLE_NONE;
#ifdef _WIN32
    return closing > 0 && CloseHandle((void *)(intptr_t)closing) != 0;
#else
    return closing >= 0 && closing <= INT32_MAX && (close((int)closing) == 0 || errno == EINTR);
#endif
}

/** Returns a second handle to the same object, which programs that you start do not inherit, or
 * #CUSEAM_OS_HANDLE_NONE with the cause in `errno` or `GetLastError()`. */
static inline cuseam_os_handle cuseam_os_handle_duplicate(cuseam_os_handle handle) {
#ifdef _WIN32
    const unsigned long same_access = 2;
    void *self = GetCurrentProcess(), *copy = NULL;
    void *original = handle > 0 ? (void *)(intptr_t)handle : NULL; /* -1 would name this process */
    if (!DuplicateHandle(self, original, self, &copy, 0, 0, same_access)) return CUSEAM_OS_HANDLE_NONE;
    return (cuseam_os_handle)(intptr_t)copy;
#else
    return fcntl(handle >= 0 && handle <= INT32_MAX ? (int)handle : -1, CUSEAM_DUPFD_CLOEXEC_, 0);
#endif
}

CUSEAM_END_C_
#endif
