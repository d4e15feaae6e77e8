/* NVIDIA's fatbin, laid out as the toolkit's `fatbinary --compress=false` does. Nothing is compressed, so
   that a kernel's parameters can be read from it where the driver does not tell them. */
#include "container.h"

#include "base/os/platform.h"

#define FATBIN_MAGIC UINT32_C(0xBA55ED50)
enum { FATBIN_VERSION = 1, FATBIN_HEADER_SIZE = 16, ALIGNMENT = 8 };
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_VERSION = 0x101, ENTRY_HEADER_SIZE = 64, NOTE_HEADER_SIZE = 8 };
enum {
    FLAG_64_BIT = 0x1,
    FLAG_HOST = SEAM_WINDOWS ? 0x40 : 0x10,
    FLAG_ARCH_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000,
    FLAG_CUBIN_FROM_SM_100 = 0x1000000
};

static bool holds(const char *arch) {
    return seam_starts_with(arch, "sm_") || seam_starts_with(arch, "compute_");
}

/* 90 and "a" for "sm_90a". */
static unsigned long arch_number(const char *arch, char **suffix) {
    return strtoul(strchr(arch, '_') + 1, suffix, 10);
}

/* The newest, and of sm_90 and sm_90a the plain one, whose PTX runs on later GPUs too. */
static const char *pick_portable(const char *const *archs, size_t count) {
    const char *newest = archs[0];
    for (size_t i = 1; i < count; i++) {
        char *suffix;
        const unsigned long number = arch_number(archs[i], &suffix), best = arch_number(newest, NULL);
        const bool is_ptx_already = seam_starts_with(newest, "compute_") && !strpbrk(newest, "af");
        if (number > best || (number == best && !*suffix && !is_ptx_already)) newest = archs[i];
    }
    return newest;
}

static void put_number(seam_text *bytes, uint64_t value, unsigned width) {
    for (unsigned i = 0; i < width; i++)
        seam_text_append(bytes, &(unsigned char){value >> (8 * i) & 0xFF}, 1);
}

static void put_zeros(seam_text *bytes, uint64_t count) {
    while (count-- > 0) put_number(bytes, 0, 1);
}

/* 0 if it is not wholly inside. */
static uint64_t number_at(const cuseam_binary_info *cubin, uint64_t offset, unsigned width) {
    uint64_t value = 0;
    if (offset > cubin->code_size || width > cubin->code_size - offset) return 0;
    while (width-- > 0) value = value << 8 | ((const unsigned char *)cubin->code)[offset + width];
    return value;
}

/* Bytes that follow an entry's header, after their offset, their size and a zero byte. */
typedef struct note {
    const char *bytes;
    uint64_t size;
} note;

/* The ELF section .nv.compat, which says on which GPUs of its family a cubin runs. */
static note find_compatibility(const cuseam_binary_info *cubin) {
    enum { SECTION_SIZE = 64, TYPE_COMPATIBILITY = 0x70000086 };
    for (uint64_t i = 0; i < number_at(cubin, 60, 2); i++) {
        const uint64_t at = number_at(cubin, 40, 8) + i * SECTION_SIZE;
        const uint64_t offset = number_at(cubin, at + 24, 8), size = number_at(cubin, at + 32, 8);
        if (number_at(cubin, at + 4, 4) == TYPE_COMPATIBILITY && offset <= cubin->code_size &&
            size <= cubin->code_size - offset)
            return (note){(const char *)cubin->code + offset, size};
    }
    return (note){0};
}

/* That of PTX's language or of a cubin's ABI, with the major number in the upper half. */
static uint64_t code_version(const cuseam_binary_info *binary) {
    if (binary->format != CUSEAM_CODE_PTX) return 1 << 16 | number_at(binary, 8, 1);
    const char *directive = strstr(binary->code, "\n.version");
    if (!directive) return 0;
    char *end;
    const unsigned long major = strtoul(directive + strlen("\n.version"), &end, 10);
    return major << 16 | (*end == '.' ? strtoul(end + 1, NULL, 10) : 0);
}

static uint64_t aligned(uint64_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void put_entry(const cuseam_binary_info *binary, seam_text *bytes) {
    char *suffix;
    const unsigned long arch = arch_number(binary->arch, &suffix);
    const bool is_ptx = binary->format == CUSEAM_CODE_PTX, is_new_cubin = !is_ptx && arch >= 100;
    /* PTX's note is the options for its assembler, of which there are none. */
    const note extra = is_new_cubin ? find_compatibility(binary) : (note){is_ptx ? "" : NULL, 0};
    const uint64_t note_size = extra.bytes ? aligned(extra.size + 1) : 0;
    const uint64_t code_size = aligned(binary->code_size + is_ptx);
    uint64_t flags = FLAG_64_BIT | FLAG_HOST;
    if (*suffix) flags |= *suffix == 'a' ? FLAG_ARCH_SPECIFIC : FLAG_FAMILY_SPECIFIC;
    if (is_new_cubin) flags |= FLAG_CUBIN_FROM_SM_100;

    put_number(bytes, is_ptx ? ENTRY_PTX : ENTRY_CUBIN, 2);
    put_number(bytes, ENTRY_VERSION, 2);
    put_number(bytes, ENTRY_HEADER_SIZE + (extra.bytes ? NOTE_HEADER_SIZE + note_size : 0), 4);
    put_number(bytes, code_size, 8);
    put_zeros(bytes, 4); /* the compressed size */
    put_number(bytes, extra.bytes ? ENTRY_HEADER_SIZE : 0, 4);
    put_number(bytes, code_version(binary), 4);
    put_number(bytes, arch, 4);
    put_zeros(bytes, 8); /* where the source's name is */
    put_number(bytes, flags, 8);
    put_zeros(bytes, 16);
    if (extra.bytes) {
        put_number(bytes, ENTRY_HEADER_SIZE + NOTE_HEADER_SIZE, 4);
        put_number(bytes, extra.size, 4);
        put_zeros(bytes, 1);
        seam_text_append(bytes, extra.bytes, (size_t)extra.size);
        put_zeros(bytes, note_size - 1 - extra.size);
    }
    seam_text_append(bytes, binary->code, (size_t)binary->code_size);
    put_zeros(bytes, code_size - binary->code_size);
}

static void pack(const cuseam_binary_info *binaries, size_t count, seam_text *bytes) {
    seam_text entries = {0};
    for (size_t i = 0; i < count; i++) put_entry(&binaries[i], &entries);
    put_number(bytes, FATBIN_MAGIC, 4);
    put_number(bytes, FATBIN_VERSION, 2);
    put_number(bytes, FATBIN_HEADER_SIZE, 2);
    put_number(bytes, entries.size, 8);
    seam_text_append(bytes, seam_text_get(&entries), entries.size);
    bytes->failed |= entries.failed;
    free(entries.data);
}

const container_format fatbin_format = {"fatbin", holds, pick_portable, pack};
