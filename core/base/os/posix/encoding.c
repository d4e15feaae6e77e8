#include "base/os/encoding.h"

#include <errno.h>
#include <iconv.h>

cuseam_status seam_convert_to_utf8(seam_conversion *self, seam_encoding encoding, const void *bytes,
                                   size_t size, bool *valid) {
    seam_text *text = &self->text;
    static const char *const names[] = {
        [SEAM_UTF8] = "UTF-8",        [SEAM_UTF16_LE] = "UTF-16LE", [SEAM_UTF16_BE] = "UTF-16BE",
        [SEAM_UTF32_LE] = "UTF-32LE", [SEAM_UTF32_BE] = "UTF-32BE", [SEAM_WINDOWS_1252] = "CP1252",
        [SEAM_LATIN1] = "ISO-8859-1"};
    iconv_t converter =
        self->converters[encoding] ? self->converters[encoding] : iconv_open("UTF-8", names[encoding]);
    if ((intptr_t)converter == -1) {
        if (errno == ENOMEM) return SEAM_NO_MEMORY("a text converter");
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "this system's iconv cannot convert %s; save the text as UTF-8",
                         names[encoding]);
    }
    self->converters[encoding] = converter;
    char *in = (char *)bytes;
    for (*valid = true; *valid && size > 0;) {
        char chunk[16384], *out = chunk;
        size_t room = sizeof chunk;
        *valid = iconv(converter, &in, &size, &out, &room) != (size_t)-1 || errno == E2BIG;
        seam_text_append(text, chunk, (size_t)(out - chunk));
    }
    return text->failed ? SEAM_NO_MEMORY("converted text") : CUSEAM_OK;
}

void seam_conversion_close(seam_conversion *self) {
    for (size_t i = 0; i < SEAM_ENCODING_COUNT; i++)
        if (self->converters[i]) iconv_close(self->converters[i]);
}
