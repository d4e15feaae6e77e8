#include "kernel.h"

FAKE_KERNEL(warp_sum, 8, 4, 8) {
    const uint32_t count = FAKE_ARGUMENT(uint32_t, 1);
    const uint32_t *values = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof *values);
    uint64_t *total = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 2), sizeof *total);
    for (uint32_t i = 0; values && total && i < count && i < fake_threads(launch, 0); i++)
        *total += values[i];
}
