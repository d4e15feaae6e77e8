/* The twin of maths::sum in examples/embedded/sums.cu. */
#include "../kernel.h"

FAKE_KERNEL(_ZN5maths3sumEPKijPi, 8, 4, 8) {
    const uint32_t count = FAKE_ARGUMENT(uint32_t, 1);
    const int32_t *values = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof *values);
    int32_t *total = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 2), sizeof *total);
    for (uint32_t i = 0; values && total && i < count && i < fake_threads(launch, 0); i++)
        *total += values[i];
}
