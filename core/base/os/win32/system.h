/* <windows.h>, and the conversions between its terms and ours. */
#ifndef SEAM_OS_WIN32_SYSTEM_H
#define SEAM_OS_WIN32_SYSTEM_H

#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include "base/os/process.h"
#include "base/text.h"

#include <cuseam/os_handle.h>

static inline HANDLE seam_to_handle(cuseam_os_handle handle) {
    return (HANDLE)(intptr_t)handle;
}

static inline cuseam_os_handle seam_from_handle(HANDLE handle) {
    return (cuseam_os_handle)(intptr_t)handle;
}

/* seam_system_failure for an error that is not the thread's last. */
cuseam_status seam_failure_from(DWORD error, const char *what);
/* Whether the machine ran out of something, so that a later try may succeed. */
bool seam_is_shortage(DWORD error);

/* What is left until a deadline, rounded up, and short of INFINITE. */
DWORD seam_milliseconds_until(uint64_t deadline_ns);

/* These give text for free(). Text that is not UTF-8 names nothing: CUSEAM_ERROR_NOT_FOUND. */
cuseam_status seam_widen(const char *text, wchar_t **wide);
cuseam_status seam_narrow(const wchar_t *wide, char **text);
/* The absolute path, in a form that is not bound by MAX_PATH. */
cuseam_status seam_widen_path(const char *path, wchar_t **wide);
/* The path with '/' and without the prefix of long paths. */
cuseam_status seam_narrow_path(const wchar_t *wide, char **path);

#endif
