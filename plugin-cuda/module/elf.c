/* Cubins, and other vendors' 64-bit ELF code objects. Windows has no elf.h, so offsets are spelled out. */
#include "module/formats.h"

enum { HEADER_SIZE = 64, SECTION_SIZE = 64, SEGMENT_SIZE = 56, SYMBOL_SIZE = 24 };
enum { MACHINE_CUDA = 190, MACHINE_AMD = 224, INDEX_IS_ELSEWHERE = 0xFFFF };
enum { SECTION_NULL = 0, SECTION_SYMBOLS = 2, SECTION_STRINGS = 3, SECTION_NO_BITS = 8 };
#define SECTION_CUDA_INFO UINT32_C(0x70000000)

typedef struct section {
    uint64_t name, type, offset, size, link, info;
} section;

typedef struct elf_file {
    code_bytes bytes;
    uint64_t sections_at, section_count;
    bool is_cubin, is_amd;
} elf_file;

static section section_at(const elf_file *elf, uint64_t index) {
    const uint64_t at = elf->sections_at + index * SECTION_SIZE;
    if (index >= elf->section_count) return (section){0};
    return (section){.name = code_number(elf->bytes, at, 4),
                     .type = code_number(elf->bytes, at + 4, 4),
                     .offset = code_number(elf->bytes, at + 24, 8),
                     .size = code_number(elf->bytes, at + 32, 8),
                     .link = code_number(elf->bytes, at + 40, 4),
                     .info = code_number(elf->bytes, at + 44, 4)};
}

/* Only for a section that check_sections() has passed. */
static code_bytes contents(const elf_file *elf, section part) {
    return (code_bytes){elf->bytes.data + part.offset, (size_t)part.size};
}

/* NVIDIA has types of its own for global, local and shared variables, which take no room in the file. */
static bool is_stored(const elf_file *elf, section part) {
    const uint64_t own = part.type - SECTION_CUDA_INFO;
    if (elf->is_cubin && (own == 7 || own == 9 || own == 10 || own == 21)) return false;
    return part.type != SECTION_NULL && part.type != SECTION_NO_BITS;
}

static cuseam_status check_segments(code_bytes bytes) {
    const uint64_t table = code_number(bytes, 32, 8), count = code_number(bytes, 56, 2);
    if (count &&
        (code_number(bytes, 54, 2) != SEGMENT_SIZE || !code_holds(bytes, table, count * SEGMENT_SIZE)))
        return CODE_DAMAGED("cubin", "its table of segments lies outside it");
    for (uint64_t at = table; at < table + count * SEGMENT_SIZE; at += SEGMENT_SIZE)
        if (!code_holds(bytes, code_number(bytes, at + 8, 8), code_number(bytes, at + 32, 8)))
            return CODE_DAMAGED("cubin", "a segment lies outside it");
    return CUSEAM_OK;
}

static cuseam_status check_sections(const elf_file *elf) {
    if (code_number(elf->bytes, 58, 2) != SECTION_SIZE || elf->section_count == 0 ||
        elf->section_count > elf->bytes.size / SECTION_SIZE ||
        !code_holds(elf->bytes, elf->sections_at, elf->section_count * SECTION_SIZE))
        return CODE_DAMAGED("cubin", "its table of sections lies outside it");
    uint64_t names_index = code_number(elf->bytes, 62, 2);
    if (names_index == INDEX_IS_ELSEWHERE) names_index = section_at(elf, 0).link;
    const section names = section_at(elf, names_index);
    for (uint64_t i = 0; i < elf->section_count; i++) {
        const section part = section_at(elf, i);
        if (is_stored(elf, part) && !code_holds(elf->bytes, part.offset, part.size))
            return CODE_DAMAGED("cubin", "a section lies outside it");
        if (names.type != SECTION_STRINGS || part.name >= names.size)
            return CODE_DAMAGED("cubin", "a section's name lies outside it");
        if (part.type == SECTION_STRINGS && part.size && elf->bytes.data[part.offset + part.size - 1])
            return CODE_DAMAGED("cubin", "a table of names has no end");
    }
    return CUSEAM_OK;
}

/* A kernel's .nv.info section is a row of records: a form, an attribute and 16 bits, which in one form count
   the bytes that follow. A parameter's record has two layouts; the second is for lists above 4 KiB. */
enum {
    FORM_COUNTED = 4,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    ATTRIBUTE_TOTAL = 0x19
};

/* Counts the parameters, and with `sizes` notes them. Gives -1 for what it does not understand. */
static int32_t walk_parameters(code_bytes info, uint32_t *sizes, int32_t room) {
    int32_t count = 0;
    bool has_some = false;
    for (uint64_t at = 0; code_holds(info, at, 4);) {
        const uint64_t attribute = info.data[at + 1], value = code_number(info, at + 2, 2);
        const uint64_t length = info.data[at] == FORM_COUNTED ? value : 0;
        if (attribute == ATTRIBUTE_TOTAL && value) has_some = true;
        if (attribute == ATTRIBUTE_PARAMETER || attribute == ATTRIBUTE_LARGE_PARAMETER) {
            const uint64_t ordinal = code_number(info, at + 8, 2), word = code_number(info, at + 12, 4);
            const uint64_t size = attribute == ATTRIBUTE_PARAMETER ? word >> 18 : word & 0xFFFF;
            if (length != 12 || size == 0 || ++count > CODE_MAX_PARAMETERS) return -1;
            if (sizes && (ordinal >= (uint64_t)room || sizes[ordinal])) return -1;
            if (sizes) sizes[ordinal] = (uint32_t)size;
        }
        at += 4 + length;
    }
    return has_some && count == 0 ? -1 : count;
}

static cuseam_status read_parameters(code_bytes info, code_kernel *kernel) {
    kernel->parameter_count = walk_parameters(info, NULL, 0);
    if (kernel->parameter_count <= 0) return CUSEAM_OK;
    kernel->parameter_sizes = calloc((size_t)kernel->parameter_count, sizeof(uint32_t));
    if (!kernel->parameter_sizes) return SEAM_NO_MEMORY("a kernel's parameters");
    kernel->parameter_count = walk_parameters(info, kernel->parameter_sizes, kernel->parameter_count);
    return CUSEAM_OK;
}

/* `info_of` gives, for the section of a kernel's code, the section that describes the kernel. */
static cuseam_status read_symbols(const elf_file *elf, section table, const uint64_t *info_of,
                                  code_summary *summary) {
    enum { SYMBOL_FUNCTION = 2, CUDA_ENTRY = 0x10, VISIBILITY = 3, PROTECTED = 3 };
    const section strings = section_at(elf, table.link);
    const code_bytes symbols = contents(elf, table);
    /* No real kernels share a name or a description, so this keeps the work in step with the size. */
    uint64_t budget = 2 * (uint64_t)elf->bytes.size;
    for (uint64_t at = 0; code_holds(symbols, at, SYMBOL_SIZE); at += SYMBOL_SIZE) {
        const uint64_t name_at = code_number(symbols, at, 4), home = code_number(symbols, at + 6, 2);
        if (strings.type != SECTION_STRINGS || name_at >= strings.size)
            return CODE_DAMAGED("cubin", "a symbol's name lies outside it");
        /* In AMD's code objects a kernel is a protected function, and any other is hidden or local. */
        const unsigned other = symbols.data[at + 5];
        const bool is_entry =
            elf->is_cubin ? (other & CUDA_ENTRY) != 0 : elf->is_amd && (other & VISIBILITY) == PROTECTED;
        if (!is_entry || (symbols.data[at + 4] & 0xF) != SYMBOL_FUNCTION || home == 0) continue;
        const char *name = (const char *)contents(elf, strings).data + name_at;
        const section info = section_at(elf, home < elf->section_count ? info_of[home] : 0);
        const bool described = info.type == SECTION_CUDA_INFO && home != INDEX_IS_ELSEWHERE;
        const uint64_t cost = strlen(name) + (described ? info.size : 0);
        if (cost > budget) return CODE_DAMAGED("cubin", "its kernels overlap");
        budget -= cost;
        code_kernel *kernel = code_add_kernel(summary, name, strlen(name));
        if (!kernel) return SEAM_NO_MEMORY("a kernel's name");
        kernel->parameter_count = -1;
        if (described) CUSEAM_TRY(read_parameters(contents(elf, info), kernel));
    }
    return CUSEAM_OK;
}

cuseam_status code_read_elf(code_bytes bytes, code_summary *summary) {
    if (bytes.size < HEADER_SIZE) return CODE_DAMAGED("cubin", "its header is cut short");
    if (bytes.data[4] != 2 || bytes.data[5] != 1)
        return CODE_DAMAGED("cubin", "it is not 64-bit little-endian ELF");
    elf_file elf = {.bytes = bytes,
                    .sections_at = code_number(bytes, 40, 8),
                    .section_count = code_number(bytes, 60, 2),
                    .is_cubin = code_number(bytes, 18, 2) == MACHINE_CUDA,
                    .is_amd = code_number(bytes, 18, 2) == MACHINE_AMD};
    /* A count that does not fit the header is the first section's size. */
    if (elf.section_count == 0 && elf.sections_at)
        elf.section_count = code_number(bytes, elf.sections_at + 32, 8);
    CUSEAM_TRY(check_sections(&elf));
    CUSEAM_TRY(check_segments(bytes));
    if (!elf.is_cubin && !elf.is_amd) summary->kernels_known = false;

    uint64_t *info_of = calloc((size_t)elf.section_count, sizeof *info_of);
    if (!info_of) return SEAM_NO_MEMORY("a cubin's sections");
    section symbols = {0};
    for (uint64_t i = 0; i < elf.section_count; i++) {
        const section part = section_at(&elf, i);
        if (part.type == SECTION_SYMBOLS) symbols = part;
        if (part.type == SECTION_CUDA_INFO && part.info < elf.section_count) info_of[part.info] = i;
    }
    const cuseam_status status = read_symbols(&elf, symbols, info_of, summary);
    free(info_of);
    return status;
}
