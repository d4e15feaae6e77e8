#include "compile/cache/entry.h"

static const char magic[8] = {'C', 'U', 'S', 'E', 'A', 'M', 'K', 'C'};

static void put_number(seam_text *bytes, uint64_t value, unsigned width) {
    unsigned char little_endian[8];
    for (unsigned i = 0; i < width; i++) little_endian[i] = (unsigned char)(value >> (8 * i));
    seam_text_append(bytes, little_endian, width);
}

static void put_text(seam_text *bytes, const char *text) {
    seam_text_append(bytes, text, strlen(text) + 1);
}

void entry_encode(const cache_entry *entry, seam_text *bytes) {
    seam_text_append(bytes, magic, sizeof magic);
    put_number(bytes, ENTRY_VERSION, 4);
    put_number(bytes, entry->format, 4);
    seam_text_append(bytes, &entry->key, sizeof entry->key);
    put_number(bytes, entry->name_count, 4);
    put_number(bytes, entry->dependency_count, 4);
    put_number(bytes, entry->code_size, 8);
    seam_text_append(bytes, entry->code, entry->code_size);
    put_number(bytes, 0, 1);
    put_text(bytes, entry->arch);
    put_text(bytes, entry->log);
    for (uint32_t i = 0; i < entry->name_count; i++) {
        put_text(bytes, entry->names[i].expression);
        put_text(bytes, entry->names[i].lowered);
    }
    for (uint32_t i = 0; i < entry->dependency_count; i++) {
        const dependency *each = &entry->dependencies[i];
        put_number(bytes, each->kind, 1);
        if (each->kind == DEPENDS_ON_CONTENTS) {
            put_number(bytes, each->stamp, 8);
            seam_text_append(bytes, &each->contents, sizeof each->contents);
        }
        put_text(bytes, each->path);
    }
    const digest checksum = digest_of(seam_text_get(bytes), bytes->size);
    seam_text_append(bytes, &checksum, sizeof checksum);
}

/* After the first read past the end, `failed` is set and all reads give zeros. */
typedef struct reader {
    const char *at;
    size_t left;
    bool failed;
} reader;

static const char *take(reader *in, uint64_t size) {
    static const char zeros[sizeof(digest)] = {0};
    if (size > in->left) in->failed = true;
    if (in->failed) return zeros;
    in->at += size;
    in->left -= (size_t)size;
    return in->at - size;
}

static uint64_t take_number(reader *in, unsigned width) {
    const unsigned char *bytes = (const unsigned char *)take(in, width);
    uint64_t value = 0;
    while (width-- > 0) value = value << 8 | bytes[width];
    return value;
}

static digest take_digest(reader *in) {
    digest value;
    memcpy(&value, take(in, sizeof value), sizeof value);
    return value;
}

static const char *take_text(reader *in) {
    const char *end = in->failed ? NULL : memchr(in->at, 0, in->left);
    return take(in, end ? (uint64_t)(end - in->at) + 1 : UINT64_MAX);
}

static void take_lists(reader *in, cache_entry *entry) {
    for (uint32_t i = 0; i < entry->name_count; i++) {
        entry->names[i].expression = take_text(in);
        entry->names[i].lowered = take_text(in);
    }
    for (uint32_t i = 0; i < entry->dependency_count; i++) {
        dependency *each = &entry->dependencies[i];
        const uint64_t kind = take_number(in, 1);
        if (kind > DEPENDS_ON_NO_ACCESS) in->failed = true;
        each->kind = (dependency_kind)(kind & 3);
        if (each->kind == DEPENDS_ON_CONTENTS) {
            each->stamp = take_number(in, 8);
            each->contents = take_digest(in);
        }
        each->path = take_text(in);
    }
}

static cuseam_status damaged(void) {
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_CODE, "the cache entry is damaged, or of another version");
}

cuseam_status entry_decode(const char *bytes, size_t size, cache_entry *entry) {
    *entry = (cache_entry){0};
    if (size < sizeof(digest)) return damaged();
    reader in = {.at = bytes, .left = size - sizeof(digest)};
    const digest checksum = digest_of(bytes, in.left);
    if (memcmp(&checksum, bytes + in.left, sizeof checksum) != 0 ||
        memcmp(take(&in, sizeof magic), magic, sizeof magic) != 0 || take_number(&in, 4) != ENTRY_VERSION)
        return damaged();
    entry->format = (cuseam_code_format)take_number(&in, 4);
    entry->key = take_digest(&in);
    entry->name_count = (uint32_t)take_number(&in, 4);
    entry->dependency_count = (uint32_t)take_number(&in, 4);
    entry->code_size = (size_t)take_number(&in, 8);
    entry->code = take(&in, entry->code_size);
    if (take_number(&in, 1) != 0) return damaged();
    entry->arch = take_text(&in);
    entry->log = take_text(&in);
    if (in.failed || (entry->format != CUSEAM_CODE_MACHINE && entry->format != CUSEAM_CODE_PTX) ||
        (uint64_t)entry->name_count + entry->dependency_count > in.left / 2)
        return damaged();

    entry->names = calloc((size_t)entry->name_count + 1, sizeof *entry->names);
    entry->dependencies = calloc((size_t)entry->dependency_count + 1, sizeof *entry->dependencies);
    const bool allocated = entry->names && entry->dependencies;
    if (allocated) take_lists(&in, entry);
    if (allocated && !in.failed && in.left == 0) return CUSEAM_OK;
    entry_free(entry);
    return allocated ? damaged() : SEAM_NO_MEMORY("a cache entry");
}

void entry_free(cache_entry *entry) {
    free(entry->names);
    free(entry->dependencies);
    *entry = (cache_entry){0};
}
