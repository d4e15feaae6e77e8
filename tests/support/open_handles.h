/* OS handles, on POSIX systems and on Windows. */
#ifndef TEST_OPEN_HANDLES_H
#define TEST_OPEN_HANDLES_H

#include "base/os/shared_memory.h"

#ifdef _WIN32
#include <io.h>
#endif

/* The process's descriptors or Win32 handles, up to beyond the numbers that imports lend to the driver. */
static inline unsigned test_open_handles(void) {
    unsigned count = 0;
    for (cuseam_os_handle handle = 0; handle < 20000; handle++) count += seam_handle_is_open(handle);
    return count;
}

/* A new handle to something that is neither memory nor a GPU's. */
static inline cuseam_os_handle test_plain_handle(void) {
#ifdef _WIN32
    return cuseam_os_handle_duplicate(_get_osfhandle(2));
#else
    return open("/dev/null", O_RDWR | O_CLOEXEC);
#endif
}

#endif
