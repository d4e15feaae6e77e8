/* The kernel of `cuseam selftest`. */
#include "../kernel.h"

FAKE_KERNEL(cuseam_selftest_add, 8, 4) {
    const uint64_t count = fake_threads(launch, 0);
    uint32_t *words = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof *words);
    for (uint64_t i = 0; words && i < count; i++) words[i] += FAKE_ARGUMENT(uint32_t, 1);
}
