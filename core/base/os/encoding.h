/* Text in other encodings, converted by the OS. */
#ifndef SEAM_OS_ENCODING_H
#define SEAM_OS_ENCODING_H

#include "base/text.h"

typedef enum seam_encoding {
    SEAM_UTF8,
    SEAM_UTF16_LE,
    SEAM_UTF16_BE,
    SEAM_UTF32_LE,
    SEAM_UTF32_BE,
    SEAM_WINDOWS_1252,
    SEAM_LATIN1
} seam_encoding;

/* Appends the bytes to `text` as UTF-8. If they are not valid in the encoding, `valid` is cleared, and of
   UTF-16 or UTF-32 the part before the fault is appended. */
cuseam_status seam_convert_to_utf8(seam_encoding encoding, const void *bytes, size_t size, seam_text *text,
                                   bool *valid);

#endif
