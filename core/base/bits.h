/* Handles as numbers, and back. */
#ifndef SEAM_BITS_H
#define SEAM_BITS_H

#include <cuseam/handles.h>

static inline uint64_t seam_bits_load(const unsigned char bytes[8]) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

static inline void seam_bits_store(unsigned char bytes[8], uint64_t bits) {
    memcpy(bytes, &bits, sizeof bits);
}

#define SEAM_BITS(handle) seam_bits_load((handle).bytes)
#define SEAM_SET_BITS(handle, bits) seam_bits_store((handle).bytes, (uint64_t)(bits))

/* For handles that are pointers. */
#define SEAM_POINTER(handle) ((void *)(uintptr_t)SEAM_BITS(handle))
#define SEAM_SET_POINTER(handle, pointer) SEAM_SET_BITS(handle, (uintptr_t)(pointer))

#endif
