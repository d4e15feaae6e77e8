/* The picture: the Julia set of -0.8 + 0.156i. The kernel and the CPU reference both compile this. It uses
   only integers, so that every machine gives the same bytes. */
#ifndef JULIA_H
#define JULIA_H

#ifndef JULIA_FUNCTION
#define JULIA_FUNCTION static inline
#endif

enum { JULIA_POINT = 24, JULIA_ONE = 1 << JULIA_POINT, JULIA_STEPS = 1000 };

/* log2 of a positive number, in 1024ths. */
JULIA_FUNCTION int julia_log2(unsigned long long value) {
    int log = 30;
    for (; value >> 34; value >>= 4) log += 4;
    for (; value >> 31; value >>= 1) log++;
    for (; !(value >> 26); value <<= 4) log -= 4;
    for (; !(value >> 30); value <<= 1) log--;
    for (int bit = 0; bit < 10; bit++) {
        value = value * value >> 30;
        log = 2 * log + (int)(value >> 31);
        value >>= value >> 31;
    }
    return log;
}

/* How many steps a point takes to escape, in 1024ths, so that the colours have no bands. */
JULIA_FUNCTION int julia_escape_time(long long x, long long y) {
    const long long c_x = -8LL * JULIA_ONE / 10, c_y = 156LL * JULIA_ONE / 1000;
    for (int step = 0; step < JULIA_STEPS; step++) {
        const long long xx = x * x >> JULIA_POINT, yy = y * y >> JULIA_POINT;
        if (xx + yy > 64LL * JULIA_ONE)
            return (step + 14) * 1024 - julia_log2(julia_log2(xx + yy) - JULIA_POINT * 1024);
        y = (x * y >> (JULIA_POINT - 1)) + c_y;
        x = xx - yy + c_x;
    }
    return JULIA_STEPS * 1024;
}

/* Returns R, G, B and A, from the lowest byte up. */
JULIA_FUNCTION unsigned julia_pixel(int column, int row, int width, int height) {
    /* One colour for each half of a doubling of the escape time. */
    static const unsigned ramp[] = {0x03040C, 0x03040C, 0x04060F, 0x050816, 0x070D24, 0x0A1638, 0x0D2552,
                                    0x103C70, 0x145C8E, 0x2088A8, 0x58B8C0, 0xC4E4D4, 0xFFE8A8, 0xFBB040,
                                    0xE05A24, 0x8C1C3C, 0x381040, 0x7A4C9C, 0xF0D8E8, 0xFFFFFF, 0xFFFFFF};
    const long long half_width = 17LL * JULIA_ONE / 10;
    const int time = julia_escape_time((2 * column + 1 - width) * half_width / width,
                                       (height - 2 * row - 1) * half_width / width);
    const int place = julia_log2(time + 1024) - 10 * 1024, stop = place / 512, blend = place % 512;
    unsigned pixel = 0xFF;
    for (int shift = 0; shift < 24; shift += 8) {
        const unsigned from = ramp[stop] >> shift & 0xFF, to = ramp[stop + 1] >> shift & 0xFF;
        pixel = pixel << 8 | (from * (512 - blend) + to * blend + 256) / 512;
    }
    return pixel;
}

#endif
