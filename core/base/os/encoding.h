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
    SEAM_LATIN1,
    SEAM_ENCODING_COUNT
} seam_encoding;

/* Start it as {0}. Opening a converter is slow, so each stays open until seam_conversion_close. */
typedef struct seam_conversion {
    seam_text text; /* the result, which the caller frees */
    void *converters[SEAM_ENCODING_COUNT];
} seam_conversion;

void seam_conversion_close(seam_conversion *self);

/* Appends the bytes to the text as UTF-8. If they are not valid in the encoding, `valid` is cleared, and of
   UTF-16 or UTF-32 the part before the fault is appended. */
cuseam_status seam_convert_to_utf8(seam_conversion *self, seam_encoding encoding, const void *bytes,
                                   size_t size, bool *valid);

#endif
