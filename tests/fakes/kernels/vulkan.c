/* The kernels of examples/vulkan-frames and of tests/conformance/external.c. */
#include "../../../examples/vulkan-frames/pattern.h"
#include "../kernel.h"

FAKE_KERNEL(draw_frame, 8, 4) {
    for (unsigned y = 0; y < fake_threads(launch, 1); y++)
        for (unsigned x = 0; x < fake_threads(launch, 0); x++) {
            const unsigned word = pattern(x, y, FAKE_ARGUMENT(unsigned, 1));
            if (!fake_surface_write(launch, FAKE_ARGUMENT(uint64_t, 0), x * 4, y, &word, 4)) return;
        }
}

FAKE_KERNEL(check_frame, 8, 4, 8) {
    const uint64_t width = fake_threads(launch, 0), height = fake_threads(launch, 1);
    const unsigned *word = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), width * height * 4);
    uint64_t *wrong = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 2), sizeof *wrong);
    for (unsigned y = 0; word && wrong && y < height; y++)
        for (unsigned x = 0; x < width; x++) *wrong += *word++ != pattern(x, y, FAKE_ARGUMENT(unsigned, 1));
}

FAKE_KERNEL(mirror_texture, 8, 8) {
    const uint32_t width = (uint32_t)fake_threads(launch, 0);
    for (uint32_t y = 0; y < fake_threads(launch, 1); y++)
        for (uint32_t x = 0; x < width; x++) {
            float texel;
            if (!fake_texture_read(launch, FAKE_ARGUMENT(uint64_t, 1), width - 1 - x, y, &texel, 4) ||
                !fake_surface_write(launch, FAKE_ARGUMENT(uint64_t, 0), x * 4, y, &texel, 4))
                return;
        }
}
