/* NVRTC refuses a byte-order mark and stops at the first zero byte, so UTF-16 compiles to an empty module. */
#include "compile/headers/decode.h"

enum { BYTE_ORDER_MARK = 0xFEFF, CONTROL_Z = 0x1A, LAST_CHARACTER = 0x10FFFF };

typedef struct input {
    const unsigned char *bytes;
    size_t size, at;
    unsigned width; /* of a code unit */
    bool big_endian;
    bool legacy; /* 8-bit text that is not UTF-8 */
} input;

static uint32_t unit_at(const input *in, size_t at) {
    uint32_t unit = 0;
    for (unsigned i = 0; i < in->width; i++)
        unit = unit << 8 | in->bytes[at + (in->big_endian ? i : in->width - 1 - i)];
    return unit;
}

static bool is_surrogate(uint32_t c) {
    return c >= 0xD800 && c <= 0xDFFF;
}

/* How well the bytes read in this form: the number of ASCII characters, or all for a byte-order mark. */
static size_t score(const input *in) {
    if (in->size >= in->width && unit_at(in, 0) == BYTE_ORDER_MARK) return SIZE_MAX;
    size_t ascii = 0;
    for (size_t at = 0; at + in->width <= in->size; at += in->width) {
        const uint32_t unit = unit_at(in, at);
        if (unit > LAST_CHARACTER) return 0;
        ascii += unit >= '\t' && unit < 0x7F;
    }
    /* Code is mostly ASCII in any language; a stray zero byte in 8-bit text is far below this share. */
    return ascii >= 2 && ascii >= in->size / in->width / 16 ? ascii : 0;
}

static input detect(const unsigned char *bytes, size_t size) {
    input best = {.bytes = bytes, .size = size, .width = 1};
    if (size < 2 || (bytes[0] < 0xFE && !memchr(bytes, 0, size))) return best;
    size_t best_score = 0;
    for (unsigned width = 4; width >= 2 && best_score == 0; width /= 2) {
        for (int big_endian = 0; big_endian < 2; big_endian++) {
            const input form = {.bytes = bytes, .size = size, .width = width, .big_endian = big_endian};
            const size_t its_score = score(&form);
            if (its_score <= best_score) continue;
            best = form;
            best_score = its_score;
        }
    }
    return best;
}

/* Gives the length of the valid UTF-8 character here, or 0. */
static size_t read_utf8(const input *in, uint32_t *c) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = in->bytes + in->at;
    const size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > in->size - in->at) return 0;
    *c = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        *c = *c << 6 | (bytes[i] & 0x3FU);
    }
    return *c >= least[length] && *c <= LAST_CHARACTER && !is_surrogate(*c) ? length : 0;
}

/* UTF-8 may have a stray byte pasted in, and Latin-1 may have a pair that happens to be valid UTF-8. */
static bool is_mostly_not_utf8(input in) {
    size_t valid = 0, invalid = 0;
    while (in.at < in.size) {
        uint32_t c;
        const bool high = in.bytes[in.at] >= 0x80;
        const size_t length = high ? read_utf8(&in, &c) : 0;
        valid += length > 0;
        invalid += high && length == 0;
        in.at += length ? length : 1;
    }
    return invalid > valid;
}

/* Bytes that are not UTF-8 are read as Windows-1252, which includes Latin-1. */
static const char *read_narrow(input *in, uint32_t *c) {
    static const uint16_t windows_1252[32] = {0x20AC, 0x81,   0x201A, 0x192,  0x201E, 0x2026, 0x2020, 0x2021,
                                              0x2C6,  0x2030, 0x160,  0x2039, 0x152,  0x8D,   0x17D,  0x8F,
                                              0x90,   0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                              0x2DC,  0x2122, 0x161,  0x203A, 0x153,  0x9D,   0x17E,  0x178};
    size_t length = read_utf8(in, c);
    if (in->legacy && *c != BYTE_ORDER_MARK) length = 0;
    if (length) {
        in->at += length;
        return NULL;
    }
    const unsigned char byte = in->bytes[in->at++], *next = in->bytes + in->at;
    *c = byte >= 0x80 && byte < 0xA0 ? windows_1252[byte - 0x80] : byte;
    /* In Shift-JIS, GBK and Big5 this backslash is half a character; as one it would hide the next line. */
    if (byte >= 0x80 && in->size - in->at >= 2 && next[0] == '\\' && (next[1] == '\n' || next[1] == '\r'))
        return "the line's last byte is either a backslash or half of a Shift-JIS, GBK or Big5 character";
    return NULL;
}

static const char *read_wide(input *in, uint32_t *c) {
    if (in->size - in->at < in->width) {
        /* A tool that knows no wide text may have added a terminator or a line's end. */
        *c = in->bytes[in->at++];
        const bool harmless = *c == 0 || *c == CONTROL_Z || *c == '\n';
        return harmless
                   ? NULL
                   : "the UTF-16 or UTF-32 text ends inside a character (text in memory needs text_size)";
    }
    *c = unit_at(in, in->at);
    in->at += in->width;
    if (in->width == 2 && (*c & 0xFC00) == 0xD800 && in->size - in->at >= 2 &&
        (unit_at(in, in->at) & 0xFC00) == 0xDC00) {
        *c = 0x10000 + ((*c & 0x3FF) << 10 | (unit_at(in, in->at) & 0x3FF));
        in->at += 2;
    }
    return is_surrogate(*c) || *c > LAST_CHARACTER ? "the UTF-16 or UTF-32 text is damaged" : NULL;
}

static void append_utf8(seam_text *text, uint32_t c) {
    static const unsigned char leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = 1U + (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, c >>= 6) bytes[i] = (unsigned char)(0x80 | (c & 0x3F));
    bytes[0] = (unsigned char)(leads[length] | c);
    seam_text_append(text, bytes, length);
}

/* Most bytes need no decoding, and an SDK has megabytes of them. */
static void copy_plain(input *in, seam_text *text) {
    const unsigned char *begin = in->bytes + in->at, *end = begin;
    while (end < in->bytes + in->size && ((*end >= ' ' && *end < 0x80) || *end == '\n' || *end == '\t'))
        end++;
    seam_text_append(text, begin, (size_t)(end - begin));
    in->at += (size_t)(end - begin);
}

static bool at_line_start(const seam_text *text) {
    return text->size == 0 || text->data[text->size - 1] == '\n';
}

/* Gives what is wrong, or null. */
static const char *decode(input *in, seam_text *text) {
    size_t returns = 0; /* any number of them before a line feed are one line's end */
    bool padded = false;
    for (;;) {
        if (in->width == 1 && !returns && !padded) copy_plain(in, text);
        if (in->at == in->size) return NULL;
        uint32_t c = 0;
        const char *defect = in->width == 1 ? read_narrow(in, &c) : read_wide(in, &c);
        if (c == '\n') returns = 0;
        for (; c != '\r' && returns > 0; returns--) seam_text_append(text, "\n", 1);
        if (defect) return defect;
        if (c == 0)
            padded = true;
        else if (c == '\r')
            returns++;
        else if (padded && c != '\n' && c != CONTROL_Z)
            return "there is a zero byte, so this is not text, or it mixes encodings";
        else if (c != CONTROL_Z &&
                 (c != BYTE_ORDER_MARK || !at_line_start(text))) /* joined files keep theirs */
            append_utf8(text, c);
    }
}

cuseam_status decode_source(const char *name, const void *bytes, size_t size, seam_text *text) {
    input in = detect(bytes, size);
    in.legacy = in.width == 1 && is_mostly_not_utf8(in);
    const char *defect = size ? decode(&in, text) : NULL;
    if (defect) {
        size_t line = 1;
        for (size_t i = 0; i < text->size; i++) line += text->data[i] == '\n';
        return SEAM_FAIL(CUSEAM_ERROR_COMPILE, "%s(%zu): %s; save the source as UTF-8", name, line, defect);
    }
    seam_text_append(text, "\n", at_line_start(text) ? 0 : 1);
    return text->failed ? SEAM_NO_MEMORY(name) : CUSEAM_OK;
}
