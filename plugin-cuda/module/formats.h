/* What the readers of the three formats share. */
#ifndef PLUGIN_MODULE_FORMATS_H
#define PLUGIN_MODULE_FORMATS_H

#include "base/message.h"
#include "module/code.h"

typedef struct code_bytes {
    const unsigned char *data;
    size_t size;
} code_bytes;

/* Past this, a kernel's parameters count as unknown. The driver allows 32,764 bytes of them. */
enum { CODE_MAX_PARAMETERS = 32764 };

static inline bool code_holds(code_bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* A little-endian number, or 0 if it is not wholly inside. */
static inline uint64_t code_number(code_bytes bytes, uint64_t offset, unsigned width) {
    uint64_t value = 0;
    if (!code_holds(bytes, offset, width)) return 0;
    for (unsigned i = 0; i < width; i++) value |= (uint64_t)bytes.data[offset + i] << (8 * i);
    return value;
}

#define CODE_DAMAGED(format, what)                                                                           \
    SEAM_FAIL(CUSEAM_ERROR_INVALID_CODE,                                                                     \
              "the %s is truncated or damaged: %s; pass the whole file and its size", format, what)

cuseam_status code_read_elf(code_bytes elf, code_summary *summary);
cuseam_status code_read_ptx(code_bytes ptx, code_summary *summary);

#endif
