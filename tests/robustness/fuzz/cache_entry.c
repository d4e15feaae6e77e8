/* Cache entries. What decodes must encode to the same bytes. */
#include "compile/cache/entry.h"

#include <assert.h>

static void try_entry(const char *bytes, size_t size) {
    cache_entry entry;
    if (entry_decode(bytes, size, &entry) != CUSEAM_OK) return;
    seam_text again = {0};
    entry_encode(&entry, &again);
    assert(again.size == size && memcmp(again.data, bytes, size) == 0);
    free(again.data);
    entry_free(&entry);
}

/* No mutation would get past the checksum, so each input is also tried with a true one. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const digest checksum = digest_of(data, size);
    char *sealed = malloc(size + sizeof checksum);
    assert(sealed);
    memcpy(sealed, data, size);
    memcpy(sealed + size, &checksum, sizeof checksum);
    try_entry(sealed, size + sizeof checksum);
    try_entry((const char *)data, size);
    free(sealed);
    return 0;
}
