/* Finds the kernels and globals of a cubin. Like the real driver it is not told the size and trusts the
   image, so a sanitizer sees a truncated one that got this far. */
#include "driver.h"

typedef struct elf_header {
    unsigned char identity[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, programs, sections;
    uint32_t flags;
    uint16_t size, program_size, program_count, section_size, section_count, names_section;
} elf_header;

typedef struct section {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
} section;

typedef struct symbol {
    uint32_t name;
    unsigned char info, other;
    uint16_t section;
    uint64_t value, size;
} symbol;

typedef struct cubin {
    const unsigned char *image;
    elf_header header;
    int capability;
} cubin;

enum { MACHINE_CUDA = 190, SYMBOL_TABLE = 2, NO_BITS = 8, OBJECT = 1, FUNCTION = 2, IS_KERNEL = 0x10 };

static section section_at(const cubin *code, unsigned index) {
    section found;
    memcpy(&found, code->image + code->header.sections + index * sizeof found, sizeof found);
    return found;
}

static const char *text_at(const cubin *code, unsigned table, uint32_t offset) {
    return (const char *)code->image + section_at(code, table).offset + offset;
}

/* Its size is 0 if there is none. */
static section find_section(const cubin *code, const char *prefix, const char *kernel) {
    for (unsigned i = 0; i < code->header.section_count; i++) {
        const char *name = text_at(code, code->header.names_section, section_at(code, i).name);
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name + strlen(prefix), kernel) == 0)
            return section_at(code, i);
    }
    return (section){0};
}

/* A kernel's .nv.info is a list of records: a format, an attribute, and 16 bits that are the value or, in
   format 4, its size. */
static uint64_t value_size(const unsigned char *record) {
    enum { SIZED = 4 };
    return record[0] == SIZED ? record[2] | (unsigned)record[3] << 8 : 0;
}

static kernel_shape read_shape(const cubin *code, const char *kernel) {
    enum { MAX_THREADS = 0x05, PARAMETER = 0x17, CLUSTER = 0x3d, LARGE_PARAMETER = 0x45 };
    kernel_shape shape = {0};
    const section info = find_section(code, ".nv.info.", kernel);
    for (uint64_t at = 0, size; at + 4 <= info.size; at += 4 + size) {
        const unsigned char *record = code->image + info.offset + at;
        uint32_t words[3];
        size = value_size(record);
        if (size != sizeof words) continue;
        memcpy(words, record + 4, sizeof words);
        const uint32_t index = words[1] & 0xffff;
        if (record[1] == MAX_THREADS) shape.max_threads = words[0] * words[1] * words[2];
        if (record[1] == CLUSTER) memcpy(shape.cluster, words, sizeof words);
        if ((record[1] != PARAMETER && record[1] != LARGE_PARAMETER) || index >= MAX_PARAMETERS) continue;
        shape.offsets[index] = (uint16_t)(words[1] >> 16);
        shape.sizes[index] = (uint16_t)(record[1] == PARAMETER ? words[2] >> 18 : words[2]);
        if (index >= shape.parameter_count) shape.parameter_count = index + 1;
    }
    /* From sm_90 the section includes 1 KiB that the driver keeps for itself. */
    const uint64_t shared = find_section(code, ".nv.shared.", kernel).size;
    shape.static_shared = (uint32_t)(code->capability >= 90 && shared >= 1024 ? shared - 1024 : shared);
    return shape;
}

/* The cubin's own .nv.info has such records too, whose values are a symbol's index and a number. */
static uint32_t read_stack_size(const cubin *code, uint64_t symbol_index) {
    enum { STACK_SIZE = 0x12 };
    const section info = find_section(code, ".nv.info", "");
    for (uint64_t at = 0, size; at + 4 <= info.size; at += 4 + size) {
        const unsigned char *record = code->image + info.offset + at;
        uint32_t words[2];
        size = value_size(record);
        if (record[1] != STACK_SIZE || size != sizeof words) continue;
        memcpy(words, record + 4, sizeof words);
        if (words[0] == symbol_index)
            return words[1] == UINT32_MAX ? 0 : words[1]; /* unknown, by recursion */
    }
    return 0;
}

/* A kernel's relocations need not name what it calls, so this holds for all kernels of a cubin or for none.
 */
static bool calls_driver(const cubin *code) {
    const section table = find_section(code, ".symtab", "");
    for (uint64_t at = 0; at < table.size; at += sizeof(symbol)) {
        symbol found;
        memcpy(&found, code->image + table.offset + at, sizeof found);
        const char *name = text_at(code, table.link, found.name);
        if (strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0) return true;
    }
    return false;
}

static CUresult read_symbol(module *loaded, const cubin *code, const symbol *found, uint64_t index,
                            const char *name) {
    if (found->section == 0 || found->section >= code->header.section_count) return CUDA_SUCCESS;
    if ((found->info & 15) == FUNCTION && (found->other & IS_KERNEL)) {
        kernel_shape shape = read_shape(code, name);
        shape.calls_driver = calls_driver(code);
        shape.stack_size = read_stack_size(code, index);
        return module_add_kernel(loaded, name, strlen(name), &shape);
    }
    const section home = section_at(code, found->section);
    const char *home_name = text_at(code, code->header.names_section, home.name);
    enum { OBJECT_FOR_LINKING = 13 }; /* the fake's linker leaves these as they are */
    const bool is_variable = (found->info & 15) == OBJECT || (found->info & 15) == OBJECT_FOR_LINKING;
    if (!is_variable || !found->size || strstr(home_name, ".nv.shared")) return CUDA_SUCCESS;
    unsigned char *bytes = module_add_global(loaded, name, strlen(name), found->size);
    if (!bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    if (home.type != NO_BITS) memcpy(bytes, code->image + home.offset + found->value, found->size);
    return CUDA_SUCCESS;
}

CUresult module_read_cubin(module *loaded, const unsigned char *image) {
    enum { ABI_VERSION = 8 };
    cubin code = {.image = image};
    memcpy(&code.header, image, sizeof code.header);
    if (code.header.machine != MACHINE_CUDA) return CUDA_ERROR_INVALID_IMAGE;
    code.capability = (int)(code.header.flags >> (code.header.identity[ABI_VERSION] >= 8 ? 8 : 0) & 0xff);
    if (code.capability / 10 != settings.capability / 10 || code.capability > settings.capability)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    for (unsigned i = 0; i < code.header.section_count; i++) {
        const section table = section_at(&code, i);
        for (uint64_t at = 0; table.type == SYMBOL_TABLE && at < table.size; at += sizeof(symbol)) {
            symbol found;
            memcpy(&found, image + table.offset + at, sizeof found);
            TRY(read_symbol(loaded, &code, &found, at / sizeof found,
                            text_at(&code, table.link, found.name)));
        }
    }
    return CUDA_SUCCESS;
}
