/* The command line of the examples that make frames. */
#ifndef EXAMPLE_FRAME_COUNT_H
#define EXAMPLE_FRAME_COUNT_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 1000000000 };

/* The N of `--frames N`, or 0 if the arguments are wrong. */
static inline uint32_t frames_asked(int argc, char **argv) {
    if (argc == 1) return 100;
    if (argc != 3 || strcmp(argv[1], "--frames") != 0) return 0;
    char *end;
    const long long frames = strtoll(argv[2], &end, 10);
    return *end || frames < 1 || frames > MAX_FRAMES ? 0 : (uint32_t)frames;
}

#endif
