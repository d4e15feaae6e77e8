/* Clang's offload bundle, which HIP loads: a count, a row for each entry, and then the code objects. */
#include "container.h"

#include "base/os/platform.h"

#define MAGIC "__CLANG_OFFLOAD_BUNDLE__"
/* Clang's tools expect an entry for the host, which is empty. */
#define HOST_ENTRY "host-x86_64-unknown-linux--"
#define DEVICE_ENTRY "hipv4-amdgcn-amd-amdhsa--"

/* A row has an offset, a size and the length of a name, before that name. */
enum { ROW_SIZE = 3 * 8, ALIGNMENT = 4096 };

static bool holds(const char *arch) {
    return seam_starts_with(arch, "gfx");
}

static void put_number(seam_text *bytes, uint64_t value) {
    for (unsigned i = 0; i < 8; i++)
        seam_text_append(bytes, &(unsigned char){(unsigned char)(value >> (8 * i))}, 1);
}

static void put_row(seam_text *bytes, uint64_t offset, uint64_t size, const char *kind, const char *arch) {
    put_number(bytes, offset);
    put_number(bytes, size);
    put_number(bytes, strlen(kind) + strlen(arch));
    seam_text_printf(bytes, "%s%s", kind, arch);
}

static uint64_t aligned(uint64_t offset) {
    return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void pack(const cuseam_binary_info *binaries, size_t count, seam_text *bytes) {
    static const char zeros[ALIGNMENT];
    uint64_t offset = strlen(MAGIC) + 8 + ROW_SIZE + strlen(HOST_ENTRY);
    for (size_t i = 0; i < count; i++) offset += ROW_SIZE + strlen(DEVICE_ENTRY) + strlen(binaries[i].arch);
    seam_text_printf(bytes, MAGIC);
    put_number(bytes, count + 1);
    put_row(bytes, aligned(offset), 0, HOST_ENTRY, "");
    for (size_t i = 0; i < count; i++) {
        put_row(bytes, aligned(offset), binaries[i].code_size, DEVICE_ENTRY, binaries[i].arch);
        offset = aligned(offset) + binaries[i].code_size;
    }
    for (size_t i = 0; i < count; i++) {
        seam_text_append(bytes, zeros, (size_t)(aligned(bytes->size) - bytes->size));
        seam_text_append(bytes, binaries[i].code, (size_t)binaries[i].code_size);
    }
}

const container_format bundle_format = {"hipfb", holds, NULL, pack};
