/* The one place that asks which OS this is. posix/ and win32/ implement the headers beside this one. */
#ifndef SEAM_OS_PLATFORM_H
#define SEAM_OS_PLATFORM_H

#ifdef _WIN32
#include "base/os/win32/platform.h"
#else
#include "base/os/posix/platform.h"
#endif

#endif
