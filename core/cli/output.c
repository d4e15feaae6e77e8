#include "output.h"

#include <errno.h>
#include <inttypes.h>

void print_indented(output *out, int indent, const char *label, const char *text) {
    for (; *text; label = "") {
        const size_t length = strcspn(text, "\n");
        PRINT(out, "%*s%s%.*s\n", indent, "", label, (int)length, text);
        text += length + (text[length] == '\n');
    }
}

cuseam_status output_flush(output *out) {
    const seam_text text = out->text;
    cuseam_status status = CUSEAM_OK;
    out->text = (seam_text){0};
    if (text.failed)
        status = SEAM_NO_MEMORY("the output");
    else if (fwrite(seam_text_get(&text), 1, text.size, stdout) != text.size || fflush(stdout) != 0)
        status = SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    free(text.data);
    return status;
}

/* The bytes of the character at `text`, or 0 if it is cut short, overlong, a surrogate or past U+10FFFF. */
static size_t utf8_length(const unsigned char *text) {
    const unsigned char lead = text[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xC0) != 0x80) return 0;
    const int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    return text[1] >= lowest && text[1] <= highest ? length : 0;
}

static void quote(output *out, const char *text) {
    PRINT(out, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = utf8_length(at);
        if (length == 0)
            PRINT(out, "\\ufffd");
        else if (*at == '"' || *at == '\\')
            PRINT(out, "\\%c", *at);
        else if (*at == '\n')
            PRINT(out, "\\n");
        else if (*at < ' ')
            PRINT(out, "\\u%04x", *at);
        else
            seam_text_append(&out->text, at, length);
        at += length ? length : 1;
    }
    PRINT(out, "\"");
}

static void begin_item(output *out, const char *key) {
    if (out->depth) PRINT(out, "%s\n%*s", out->has_item ? "," : "", 2 * out->depth, "");
    if (key) PRINT(out, "\"%s\": ", key);
    out->has_item = true;
}

void json_open(output *out, const char *key, char bracket) {
    begin_item(out, key);
    PRINT(out, "%c", bracket);
    out->depth++;
    out->has_item = false;
}

void json_close(output *out, char bracket) {
    out->depth--;
    if (out->has_item) PRINT(out, "\n%*s", 2 * out->depth, "");
    PRINT(out, "%c%s", bracket, out->depth ? "" : "\n");
    out->has_item = true;
}

void json_text(output *out, const char *key, const char *text) {
    begin_item(out, key);
    quote(out, text);
}

void json_number(output *out, const char *key, uint64_t number) {
    begin_item(out, key);
    PRINT(out, "%" PRIu64, number);
}

void json_bool(output *out, const char *key, bool value) {
    begin_item(out, key);
    PRINT(out, "%s", value ? "true" : "false");
}

short_text format_sdk_version(uint32_t version) {
    short_text result = {""};
    if (version)
        (void)snprintf(result.text, sizeof result.text, "%" PRIu32 ".%" PRIu32, version / 1000,
                       version % 1000 / 10);
    return result;
}

short_text format_library_version(void) {
    const uint32_t version = cuseam_version();
    short_text result;
    (void)snprintf(result.text, sizeof result.text, "%" PRIu32 ".%" PRIu32 ".%" PRIu32, version / 10000,
                   version / 100 % 100, version % 100);
    return result;
}

short_text format_size(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < SEAM_LENGTH(units) && bytes >> (10 * (unit + 1))) unit++;
    short_text result;
    (void)snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 1 : 0,
                   (double)bytes / (double)(UINT64_C(1) << (10 * unit)), units[unit]);
    return result;
}
