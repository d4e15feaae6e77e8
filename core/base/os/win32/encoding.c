#include "base/os/encoding.h"

#include "base/os/win32/system.h"

enum { CODE_PAGE_LATIN1 = 28591, LAST_CHARACTER = 0x10FFFF };

/* Windows converts only from its own form of UTF-16, so the units are put into that. Gives how many of them
   come before the first fault. */
static int gather_units(seam_encoding encoding, const unsigned char *bytes, size_t size, wchar_t *wide,
                        bool *valid) {
    const size_t width = encoding == SEAM_UTF16_LE || encoding == SEAM_UTF16_BE ? 2 : 4;
    const bool big_endian = encoding == SEAM_UTF16_BE || encoding == SEAM_UTF32_BE;
    int count = 0;
    bool in_pair = false;
    for (; size >= width; bytes += width, size -= width) {
        uint32_t unit = 0;
        for (size_t i = 0; i < width; i++) unit = unit << 8 | bytes[big_endian ? i : width - 1 - i];
        if (unit > LAST_CHARACTER || IS_LOW_SURROGATE(unit) != in_pair) break;
        in_pair = IS_HIGH_SURROGATE(unit) && width == 2;
        if (IS_HIGH_SURROGATE(unit) && !in_pair) break;
        if (unit > 0xFFFF) wide[count++] = (wchar_t)(HIGH_SURROGATE_START + ((unit - 0x10000) >> 10));
        wide[count++] = (wchar_t)(unit > 0xFFFF ? LOW_SURROGATE_START + (unit & 0x3FF) : unit);
    }
    *valid = size == 0 && !in_pair;
    return count - in_pair;
}

static int widen(seam_encoding encoding, const void *bytes, size_t size, wchar_t *wide, bool *valid) {
    if (encoding != SEAM_UTF8 && encoding != SEAM_WINDOWS_1252 && encoding != SEAM_LATIN1)
        return gather_units(encoding, bytes, size, wide, valid);
    const UINT eight_bit = encoding == SEAM_LATIN1 ? CODE_PAGE_LATIN1 : 1252;
    const int count = MultiByteToWideChar(encoding == SEAM_UTF8 ? CP_UTF8 : eight_bit, MB_ERR_INVALID_CHARS,
                                          bytes, (int)size, wide, (int)size);
    *valid = count > 0 || size == 0;
    return count;
}

cuseam_status seam_convert_to_utf8(seam_conversion *self, seam_encoding encoding, const void *bytes,
                                   size_t size, bool *valid) {
    seam_text *text = &self->text;
    wchar_t *wide = calloc(size + 1, sizeof *wide);
    const int count = wide ? widen(encoding, bytes, size, wide, valid) : 0;
    char *narrow = wide ? malloc(3 * (size_t)count + 1) : NULL;
    const bool allocated = narrow != NULL;
    if (allocated && count > 0)
        seam_text_append(text, narrow,
                         (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, count, narrow, 3 * count, NULL, NULL));
    free(narrow);
    free(wide);
    return allocated && !text->failed ? CUSEAM_OK : SEAM_NO_MEMORY("converted text");
}

void seam_conversion_close(seam_conversion *self) {
    (void)self;
}
