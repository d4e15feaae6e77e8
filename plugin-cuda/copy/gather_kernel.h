/* What gather.ptx takes: (uint64_t list, uint32_t count, uint32_t team_shift, gather_piece inline_list[]).
   `list` is the device's address of the pieces, or 0 if they are in `inline_list`. */
#ifndef PLUGIN_COPY_GATHER_KERNEL_H
#define PLUGIN_COPY_GATHER_KERNEL_H

#include <stdint.h>

#define GATHER_KERNEL_NAME "cuseam_gather"

typedef struct gather_piece {
    uint64_t dst, src;
    uint64_t size; /* below 2^31; if it is 0, the addresses may be anything */
} gather_piece;

enum {
    GATHER_BLOCK_THREADS = 256,
    GATHER_VECTOR_SIZE = 16,
    GATHER_LEAST_TEAM_SHIFT = 5,
    GATHER_INLINE_PIECES =
        168 /* whole cache lines, within the 4096 bytes of parameters that every driver allows */
};

#endif
