/* Random numbers and bytes from a seed, and comparisons that name the first wrong byte. */
#ifndef TEST_BYTES_H
#define TEST_BYTES_H

#include "work.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

/* The caller frees the bytes. They repeat, to be quick under sanitizers, but with a prime period, so that a
 * misplaced chunk shows. */
static inline unsigned char *random_bytes(size_t size, uint64_t seed) {
    enum { PERIOD = 16381 };
    unsigned char *bytes = malloc(size + 1);
    if (!bytes) abort();
    for (size_t at = 0; at < size && at < PERIOD; at++)
        bytes[at] = (unsigned char)(random_below(&seed, 1 << 24) >> 16);
    for (size_t at = PERIOD; at < size; at += PERIOD)
        memcpy(bytes + at, bytes, size - at < PERIOD ? size - at : PERIOD);
    return bytes;
}

static inline void assert_same_bytes(const unsigned char *got, const unsigned char *wanted, size_t size) {
    if (memcmp(got, wanted, size) == 0) return;
    size_t at = 0;
    while (got[at] == wanted[at]) at++;
    cr_assert(false, "byte %llu of %llu is %d, not %d", (unsigned long long)at, (unsigned long long)size,
              got[at], wanted[at]);
}

static inline void assert_memory_holds(OpaqueCUdeviceptr memory, const unsigned char *wanted, size_t size,
                                       OpaqueCUstream stream) {
    unsigned char *got = malloc(size + 1);
    if (!got) abort();
    test_read(got, memory, size, stream);
    assert_same_bytes(got, wanted, size);
    free(got);
}

#endif
