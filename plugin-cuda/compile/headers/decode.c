/* NVRTC refuses a byte-order mark and stops at the first zero byte, so UTF-16 compiles to an empty module. */
#include "compile/headers/decode.h"

#include "base/os/encoding.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CONTROL_Z "\x1A"

enum { MARK_SIZE = sizeof BYTE_ORDER_MARK - 1 };

typedef struct wide_form {
    seam_encoding encoding;
    size_t width, low_byte_at;
    const char *mark;
} wide_form;

/* UTF-32 comes first, since its little-endian form begins as UTF-16's does. */
static const wide_form wide_forms[] = {{SEAM_UTF32_LE, 4, 0, "\xFF\xFE\0\0"},
                                       {SEAM_UTF32_BE, 4, 3, "\0\0\xFE\xFF"},
                                       {SEAM_UTF16_LE, 2, 0, "\xFF\xFE"},
                                       {SEAM_UTF16_BE, 2, 1, "\xFE\xFF"}};

/* A source begins with a byte-order mark or with two ASCII characters, whose zero bytes show their form. */
static bool begins_in(const wide_form *form, const char *bytes, size_t size) {
    if (size >= form->width && memcmp(bytes, form->mark, form->width) == 0) return true;
    for (size_t i = 0; i < 2 * form->width; i++)
        if (i == size || (bytes[i] != 0) != (i % form->width == form->low_byte_at)) return false;
    return true;
}

static cuseam_status convert_wide(const wide_form *form, const char *bytes, size_t size, seam_conversion *out,
                                  const char **defect) {
    /* A tool that knows no wide text may have added a terminator or a line's end. */
    while (size % form->width && strchr("\n" CONTROL_Z, bytes[size - 1])) size--;
    bool valid;
    CUSEAM_TRY(seam_convert_to_utf8(out, form->encoding, bytes, size, &valid));
    if (!valid) *defect = "the UTF-16 or UTF-32 text is damaged";
    if (size % form->width)
        *defect = "the UTF-16 or UTF-32 text ends inside a character (text in memory needs text_size)";
    return CUSEAM_OK;
}

/* Appends the bytes only if all are valid. */
static cuseam_status try_encoding(seam_encoding encoding, const char *bytes, size_t size,
                                  seam_conversion *out, bool *valid) {
    const size_t size_before = out->text.size;
    CUSEAM_TRY(seam_convert_to_utf8(out, encoding, bytes, size, valid));
    if (!*valid) out->text.size = size_before;
    return CUSEAM_OK;
}

/* Windows-1252 leaves five bytes undefined, which Latin-1 has. */
static cuseam_status convert_8_bit(const char *bytes, size_t size, seam_conversion *out) {
    bool all_valid;
    CUSEAM_TRY(try_encoding(SEAM_WINDOWS_1252, bytes, size, out, &all_valid));
    for (size_t i = 0; !all_valid && i < size; i++) {
        bool valid;
        CUSEAM_TRY(try_encoding(SEAM_WINDOWS_1252, bytes + i, 1, out, &valid));
        if (!valid) CUSEAM_TRY(try_encoding(SEAM_LATIN1, bytes + i, 1, out, &valid));
    }
    return CUSEAM_OK;
}

/* Each run of bytes above 127 stands alone, so that a comment has no say in what a literal means. */
static cuseam_status convert_narrow(const char *at, size_t size, seam_conversion *out, const char **defect) {
    for (const char *const end = at + size; at < end && !*defect;) {
        const char *run = at;
        while (run < end && !(*run & 0x80)) run++;
        seam_text_append(&out->text, at, (size_t)(run - at));
        if (end - run >= MARK_SIZE && memcmp(run, BYTE_ORDER_MARK, MARK_SIZE) == 0) {
            seam_text_append(&out->text, run, MARK_SIZE);
            run += MARK_SIZE;
        }
        for (at = run; at < end && (*at & 0x80);) at++;
        bool is_utf8 = true;
        if (at > run) CUSEAM_TRY(try_encoding(SEAM_UTF8, run, (size_t)(at - run), out, &is_utf8));
        if (is_utf8) continue;
        CUSEAM_TRY(convert_8_bit(run, (size_t)(at - run), out));
        /* In Shift-JIS, GBK and Big5 this backslash is half a character; as one it would hide the next line.
         */
        if (end - at >= 2 && at[0] == '\\' && (at[1] == '\n' || at[1] == '\r'))
            *defect =
                "the line's last byte is either a backslash or half of a Shift-JIS, GBK or Big5 character";
    }
    return CUSEAM_OK;
}

static bool at_line_start(const seam_text *text) {
    return text->size == 0 || text->data[text->size - 1] == '\n';
}

/* Copies UTF-8 with '\n' for each line's end, and without marks and padding. `end` points to a zero byte.
   Gives false at a zero byte that is not padding. */
static bool copy_clean(const char *at, const char *end, seam_text *text) {
    for (;;) {
        const size_t plain = strcspn(at, "\r" CONTROL_Z "\xEF");
        seam_text_append(text, at, plain);
        at += plain;
        if (*at == '\0') break;
        if (*at == '\r') {
            /* Any number of them before a line feed are one line's end. */
            size_t returns = strspn(at, "\r");
            at += returns;
            while (*at != '\n' && returns-- > 0) seam_text_append(text, "\n", 1);
        } else if (at_line_start(text) && seam_starts_with(at, BYTE_ORDER_MARK)) {
            at += MARK_SIZE; /* files that were joined keep theirs */
        } else {
            seam_text_append(text, at, *at != *CONTROL_Z);
            at++;
        }
    }
    while (at < end && strchr("\r\n" CONTROL_Z, *at)) at++;
    return at == end;
}

static cuseam_status convert(const char *bytes, size_t size, seam_conversion *out, const char **defect) {
    for (const wide_form *form = wide_forms; form < wide_forms + SEAM_LENGTH(wide_forms); form++)
        if (begins_in(form, bytes, size)) return convert_wide(form, bytes, size, out, defect);
    return convert_narrow(bytes, size, out, defect);
}

cuseam_status decode_source(const char *name, const void *bytes, size_t size, seam_text *text) {
    seam_conversion utf8 = {0};
    const char *defect = NULL;
    cuseam_status status = size ? convert(bytes, size, &utf8, &defect) : CUSEAM_OK;
    if (status == CUSEAM_ERROR_SYSTEM)
        status = SEAM_FAIL(CUSEAM_ERROR_COMPILE, "%s: %s", name, seam_message());
    if (status == CUSEAM_OK && utf8.text.failed) status = SEAM_NO_MEMORY(name);
    const char *converted = seam_text_get(&utf8.text);
    if (status == CUSEAM_OK && !copy_clean(converted, converted + utf8.text.size, text))
        defect = "there is a zero byte, so this is not text, or it mixes encodings";
    free(utf8.text.data);
    seam_conversion_close(&utf8);
    if (status != CUSEAM_OK) return status;
    if (defect) {
        size_t line = 1;
        for (size_t i = 0; i < text->size; i++) line += text->data[i] == '\n';
        return SEAM_FAIL(CUSEAM_ERROR_COMPILE, "%s(%zu): %s; save the source as UTF-8", name, line, defect);
    }
    seam_text_append(text, "\n", at_line_start(text) ? 0 : 1);
    return text->failed ? SEAM_NO_MEMORY(name) : CUSEAM_OK;
}
