/* AMD's hiprtc. Include compile/vendor.h, not this. */
#ifndef COMPILE_VENDOR_HIP_H
#define COMPILE_VENDOR_HIP_H

#include <hip/hip_version.h>

#define RTC_TITLE "hiprtc"
#define RTC_VARIABLE "CUSEAM_HIPRTC"
#define RTC_OLDEST 5020
#define RTC_HOW_TO_INSTALL "install ROCm, or set CUSEAM_HIPRTC"
#define RTC_PREFIX "hiprtc"
#define RTC_MACHINE_CODE "Code"
#define RTC_TELLS_RELEASE 0 /* HIP 5.2 says 9.0 */

/* Before HIP 6 it is part of the runtime. */
#if HIP_VERSION_MAJOR >= 6
#define RTC_LIBRARY_STEM "libhiprtc.so."
#define RTC_LOADER_NAMES "libhiprtc.so"
#else
#define RTC_LIBRARY_STEM "libamdhip64.so."
#define RTC_LOADER_NAMES "libamdhip64.so.5"
#endif
#define RTC_BUILTINS_STEM "libhiprtc-builtins.so."
#define RTC_PLACES                                                                                           \
    "$PROGRAM", "$PLUGIN", "$ROCM_PATH/lib", "$CONDA_PREFIX/lib", "$LD_LIBRARY_PATH", "/opt/rocm/lib",       \
        "/opt/rocm-*/lib", "/usr/lib/*-linux-gnu", "/usr/lib64"

#define RTC_HEADER_MARKERS "hip/hip_runtime.h"
#define RTC_HOW_TO_GET_HEADERS "ROCm's hip-dev or Debian's libamdhip64-dev"
#define RTC_OPTIONS_VARIABLE "HIPRTC_COMPILE_OPTIONS_APPEND"

/* Such as "gfx90a" or "gfx90a:xnack-". */
static inline bool rtc_compiles_for(const char *arch) {
    return seam_starts_with(arch, "gfx") && strspn(arch + 3, "0123456789abcdef") >= 3 && strlen(arch) < 64 &&
           !arch[strspn(arch, "abcdefghijklmnopqrstuvwxyz0123456789:+-")];
}

#include "compile/vendor_clang.h"

#endif
