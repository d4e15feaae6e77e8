/* The twin of `spin(int milliseconds)`, which keeps its stream busy. */
#include "kernel.h"

FAKE_KERNEL(spin, 4) {
    fake_take_time(FAKE_ARGUMENT(uint32_t, 0) * UINT64_C(1000000));
}
