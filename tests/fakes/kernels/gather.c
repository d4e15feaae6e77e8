/* The twin of plugin-cuda/copy/gather.ptx. A launch that the real kernel would get wrong is an illegal
 * access. */
#include "../../../plugin-cuda/copy/gather_kernel.h"
#include "../kernel.h"

FAKE_KERNEL(cuseam_gather, 8, 4, 4, GATHER_INLINE_PIECES * sizeof(gather_piece)) {
    const uint64_t list = FAKE_ARGUMENT(uint64_t, 0);
    const uint32_t count = FAKE_ARGUMENT(uint32_t, 1), team_shift = FAKE_ARGUMENT(uint32_t, 2);
    const bool well_formed = count > 0 && (list || count <= GATHER_INLINE_PIECES) &&
                             team_shift >= GATHER_LEAST_TEAM_SHIFT && team_shift < 27 &&
                             launch->block[0] == GATHER_BLOCK_THREADS &&
                             fake_threads(launch, 0) < ((uint64_t)count << team_shift) + GATHER_BLOCK_THREADS;
    if (!well_formed) {
        fake_illegal_access(launch);
        return;
    }
    const gather_piece *pieces =
        list ? fake_memory(launch, list, count * sizeof *pieces) : launch->arguments[3];
    for (uint32_t i = 0; pieces && i < count; i++)
        if (pieces[i].size && !fake_copy(launch, pieces[i].dst, pieces[i].src, (uint32_t)pieces[i].size))
            return;
}
