/* The twin of the kernel in bench/serving.c. */
#include "kernel.h"

FAKE_KERNEL(store_value, 8, 4) {
    uint32_t *out = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), sizeof *out);
    if (out) *out = FAKE_ARGUMENT(uint32_t, 1);
}
