/* The kernel of cuseam-demo. */
#include "../../../examples/demo/julia.h"
#include "../kernel.h"

FAKE_KERNEL(render_julia, 8, 4, 4) {
    const int width = FAKE_ARGUMENT(int, 1), height = FAKE_ARGUMENT(int, 2);
    unsigned *pixels = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), sizeof *pixels * width * height);
    for (int row = 0; pixels && row < height && (uint64_t)row < fake_threads(launch, 1); row++)
        for (int column = 0; column < width && (uint64_t)column < fake_threads(launch, 0); column++)
            pixels[row * width + column] = julia_pixel(column, row, width, height);
}
