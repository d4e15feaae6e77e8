/* The picture. The kernels get this function as text and the host compiles it, so both agree. */
#ifndef PATTERN_H
#define PATTERN_H

#define PATTERN_SOURCE(...)                                                                                  \
    static const char pattern_source[] = "__device__ " #__VA_ARGS__;                                         \
    static inline __VA_ARGS__

/* Rings over a gradient. Red rises by one each frame, so every word of a stale frame is wrong. */
/* clang-format off */
PATTERN_SOURCE(unsigned pattern(unsigned x, unsigned y, unsigned frame) {
    const unsigned dx = x - 1920, dy = y - 1080;
    const unsigned red = ((dx * dx + dy * dy) >> 12) + frame, green = (x ^ y) + (frame >> 8), blue = y >> 4;
    return (red & 255) | (green & 255) << 8 | (blue & 255) << 16 | 255U << 24;
})
/* clang-format on */

#endif
