/* Peers that need nvcc: the CUDA runtime and CUB. They are a library of their own, loaded if it was built. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench.h"

CUSEAM_BEGIN_C_

/* Each returns the runtime's error code. */
typedef struct bench_peers {
    int (*launch)(CUstream stream, uint64_t pointer, uint32_t number, uint32_t times);
    int (*record)(CUevent event, CUstream stream, uint32_t times);
    int (*copy)(uint64_t dst, uint64_t src, size_t size, CUstream stream, uint32_t times);
    /* `lists` is on the device: `count` sources, then destinations, then sizes, each of 8 bytes. */
    int (*cub_batch)(uint64_t scratch, size_t scratch_size, uint64_t lists, uint32_t count, CUstream stream);
} bench_peers;

/* The library's one export. Null if the runtime cannot start. */
typedef const bench_peers *(*bench_peers_entry)(void);

/* Call it with the context current. If it gives null, it has reported the peers as skipped. */
const bench_peers *bench_load_peers(void);

CUSEAM_END_C_
#endif
