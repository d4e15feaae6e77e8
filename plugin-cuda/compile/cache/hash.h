/* 128-bit XXH3, for cache keys, checksums and headers' contents. */
#ifndef COMPILE_HASH_H
#define COMPILE_HASH_H

#include "base/os/file.h"

typedef struct digest {
    unsigned char bytes[16]; /* xxHash's canonical order */
} digest;

digest digest_of(const void *bytes, size_t size);
/* Folds a field into a running digest. Where one field ends and the next begins counts too. */
void digest_add(digest *running, const void *bytes, size_t size);
void digest_add_text(digest *running, const char *text);
bool digest_equal(digest a, digest b);

typedef struct digest_digits {
    char text[2 * sizeof(digest) + 1];
} digest_digits;

digest_digits digest_in_hex(digest value);

/* The time is for file systems that give every file the same index. */
static inline bool is_same_file(seam_file_info a, seam_file_info b) {
    return a.volume == b.volume && a.index == b.index && a.modified_ns == b.modified_ns;
}

/* Changes whenever the file is written or replaced. Never 0. */
uint64_t file_stamp(const seam_file_info *info);

#endif
