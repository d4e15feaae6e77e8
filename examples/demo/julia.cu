#define JULIA_FUNCTION static __device__
#include "julia.h"

extern "C" __global__ void render_julia(unsigned *pixels, int width, int height) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < width && row < height)
        pixels[row * width + column] = julia_pixel(column, row, width, height);
}
