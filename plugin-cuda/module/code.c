/* Tells the formats apart, and reads the containers. */
#include "module/formats.h"

code_kernel *code_add_kernel(code_summary *summary, const void *name, size_t length) {
    const size_t count = summary->kernel_count;
    if ((count & (count - 1)) == 0) { /* the capacity is the next power of two */
        code_kernel *kernels = realloc(summary->kernels, (count ? 2 * count : 1) * sizeof *kernels);
        if (!kernels) return NULL;
        summary->kernels = kernels;
    }
    char *copy = malloc(length + 1);
    if (!copy) return NULL;
    memcpy(copy, name, length);
    copy[length] = '\0';
    summary->kernels[count] = (code_kernel){.name = copy};
    return &summary->kernels[summary->kernel_count++];
}

void code_summary_free(code_summary *summary) {
    for (size_t i = 0; i < summary->kernel_count; i++) {
        free(summary->kernels[i].name);
        free(summary->kernels[i].parameter_sizes);
    }
    free(summary->kernels);
    *summary = (code_summary){0};
}

static bool begins_with(code_bytes bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static bool is_elf(code_bytes bytes) {
    return begins_with(bytes, "\177ELF");
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const code_kernel *)a)->name, ((const code_kernel *)b)->name);
}

static bool same_parameters(const code_kernel *a, const code_kernel *b) {
    if (a->parameter_count != b->parameter_count) return false;
    return a->parameter_count <= 0 ||
           memcmp(a->parameter_sizes, b->parameter_sizes, (size_t)a->parameter_count * sizeof(uint32_t)) == 0;
}

/* A fatbin has each kernel once for each architecture, and the driver picks. Where they disagree, the
   parameters are unknown. */
static void merge_kernels(code_summary *summary) {
    if (summary->kernel_count < 2) return;
    qsort(summary->kernels, summary->kernel_count, sizeof *summary->kernels, by_name);
    code_kernel *kept = summary->kernels;
    for (code_kernel *next = kept + 1; next < summary->kernels + summary->kernel_count; next++) {
        if (by_name(kept, next) != 0) {
            *++kept = *next;
            continue;
        }
        if (!same_parameters(kept, next)) kept->parameter_count = -1;
        free(next->name);
        free(next->parameter_sizes);
    }
    summary->kernel_count = (size_t)(kept - summary->kernels) + 1;
}

/* A fatbin is a header and a row of entries. Each has its header's size, and the size of what follows. */
enum { FATBIN_HEADER_SIZE = 16, ENTRY_HEADER_SIZE = 64, ENTRY_PTX = 1, ENTRY_CUBIN = 2 };

static cuseam_status read_fatbin_entry(code_bytes header, code_bytes payload, code_summary *summary) {
    const uint64_t kind = code_number(header, 0, 2), packed_size = code_number(header, 16, 4);
    if (packed_size > payload.size) return CODE_DAMAGED("fatbin", "a compressed entry is cut short");
    if (packed_size == 0 && kind == ENTRY_CUBIN && is_elf(payload)) return code_read_elf(payload, summary);
    if (packed_size == 0 && kind == ENTRY_PTX) return code_read_ptx(payload, summary);
    summary->kernels_known = false;
    return CUSEAM_OK;
}

static cuseam_status read_fatbin(code_bytes fatbin, code_summary *summary) {
    uint64_t at = code_number(fatbin, 6, 2);
    const uint64_t size = code_number(fatbin, 8, 8);
    if (at < FATBIN_HEADER_SIZE || !code_holds(fatbin, at, size))
        return CODE_DAMAGED("fatbin", "it is shorter than its header says");
    fatbin.size = (size_t)(at + size);
    while (at < fatbin.size) {
        const uint64_t header_size = code_number(fatbin, at + 4, 4);
        const uint64_t payload_size = code_number(fatbin, at + 8, 8);
        if (header_size < ENTRY_HEADER_SIZE || !code_holds(fatbin, at + header_size, payload_size))
            return CODE_DAMAGED("fatbin", "an entry lies outside it");
        const code_bytes header = {fatbin.data + at, (size_t)header_size};
        CUSEAM_TRY(read_fatbin_entry(header, (code_bytes){header.data + header.size, (size_t)payload_size},
                                     summary));
        at += header_size + payload_size;
    }
    return CUSEAM_OK;
}

/* Clang's container, which HIP uses: a count, then an offset, a size and a counted name for each entry. */
static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";

static cuseam_status read_bundle(code_bytes bundle, code_summary *summary) {
    enum { ROW_SIZE = 24 };
    uint64_t at = strlen(bundle_magic) + 8;
    if (bundle.size < at) return CODE_DAMAGED("bundle", "its header is cut short");
    for (uint64_t left = code_number(bundle, at - 8, 8); left > 0; left--) {
        const uint64_t name_size = code_number(bundle, at + 16, 8);
        if (!code_holds(bundle, at + ROW_SIZE, name_size) ||
            !code_holds(bundle, code_number(bundle, at, 8), code_number(bundle, at + 8, 8)))
            return CODE_DAMAGED("bundle", "an entry lies outside it");
        at += ROW_SIZE + name_size;
    }
    summary->kernels_known = false;
    return CUSEAM_OK;
}

/* The same, compressed. From its version 2 the header has the size of the whole, in 32 bits and then in 64.
 */
static cuseam_status read_compressed_bundle(code_bytes bundle, code_summary *summary) {
    const uint64_t version = code_number(bundle, 4, 2), header_size = version < 2    ? 20
                                                                      : version == 2 ? 24
                                                                                     : 32;
    const uint64_t size = version < 2 ? bundle.size : code_number(bundle, 8, version == 2 ? 4 : 8);
    if (size <= header_size || size > bundle.size)
        return CODE_DAMAGED("compressed bundle", "its size is not the one in its header");
    summary->kernels_known = false;
    return CUSEAM_OK;
}

static cuseam_status read_any(code_bytes code, code_summary *summary) {
    if (is_elf(code)) return code_read_elf(code, summary);
    if (begins_with(code, "\x50\xED\x55\xBA")) return read_fatbin(code, summary);
    if (begins_with(code, bundle_magic)) return read_bundle(code, summary);
    if (begins_with(code, "CCOB")) return read_compressed_bundle(code, summary);
    summary->is_text = true;
    return code_read_ptx(code, summary);
}

cuseam_status code_inspect(const void *code, size_t size, code_summary *summary) {
    *summary = (code_summary){.kernels_known = true};
    const cuseam_status status = read_any((code_bytes){code, size}, summary);
    if (status != CUSEAM_OK) {
        code_summary_free(summary);
        return status;
    }
    merge_kernels(summary);
    /* The driver may pick the entry that could not be read. */
    for (size_t i = 0; i < summary->kernel_count && !summary->kernels_known; i++)
        summary->kernels[i].parameter_count = -1;
    return CUSEAM_OK;
}
