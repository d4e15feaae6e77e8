/* While any thread captures in the global mode, as PyTorch does, allocations, queries and waits on other
   threads fail and ruin that capture, unless those threads are in the relaxed mode. cuseam's own calls of
   that kind have nothing to do with anyone's graph. */
#ifndef PLUGIN_DRIVER_CAPTURE_MODE_H
#define PLUGIN_DRIVER_CAPTURE_MODE_H

#include "driver/driver.h"

typedef struct relaxed_capture {
    CUstreamCaptureMode previous;
    bool entered;
} relaxed_capture;

static inline relaxed_capture relaxed_capture_enter(const driver *cu) {
    relaxed_capture scope = {.previous = CU_STREAM_CAPTURE_MODE_RELAXED};
    scope.entered = cu->capture_mode && cu->capture_mode(&scope.previous) == CUDA_SUCCESS;
    return scope;
}

static inline void relaxed_capture_leave(const driver *cu, relaxed_capture scope) {
    if (scope.entered) (void)cu->capture_mode(&scope.previous);
}

#endif
