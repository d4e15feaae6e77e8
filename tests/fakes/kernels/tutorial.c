/* The twin of the kernel in docs/tutorial.md. */
#include "../kernel.h"

FAKE_KERNEL(brighten, 8, 4, 4) {
    const uint32_t count = FAKE_ARGUMENT(uint32_t, 2);
    float *pixels = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof *pixels);
    for (uint32_t i = 0; pixels && i < count && i < fake_threads(launch, 0); i++)
        pixels[i] *= FAKE_ARGUMENT(float, 1);
}
