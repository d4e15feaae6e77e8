#include "compile/cache/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

digest digest_of(const void *bytes, size_t size) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    digest result;
    memcpy(result.bytes, canonical.digest, sizeof result.bytes);
    return result;
}

void digest_add(digest *running, const void *bytes, size_t size) {
    const digest pair[] = {*running, digest_of(bytes, size)};
    *running = digest_of(pair, sizeof pair);
}

void digest_add_text(digest *running, const char *text) {
    digest_add(running, text ? text : "", text ? strlen(text) + 1 : 0);
}

bool digest_equal(digest a, digest b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

digest_digits digest_in_hex(digest value) {
    digest_digits digits = {{0}};
    for (size_t i = 0; i < 2 * sizeof value.bytes; i++)
        digits.text[i] = "0123456789abcdef"[value.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return digits;
}

uint64_t file_stamp(const seam_file_info *info) {
    const uint64_t fields[] = {info->size, info->modified_ns, info->changed_ns, info->volume, info->index};
    return XXH3_64bits(fields, sizeof fields) | 1;
}
