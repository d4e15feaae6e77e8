#include "loader/selector.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static const char hex_digits[] = DIGITS "abcdef";

cuseam_status seam_selector_refuse(const char *text) {
    return SEAM_FAIL(
        CUSEAM_ERROR_INVALID_SELECTOR,
        "\"%.80s\" does not select a device; use \"cuda\", \"cuda:1\", \"hip:0\", \"host\", \"any\" "
        "or a UUID (`cuseam info` lists the devices)",
        text);
}

/* The length of the name that `text` begins with; 0 if there is none or it is too long. */
static size_t name_length(const char *text) {
    const size_t length = strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS "_") : 0;
    return length < sizeof((seam_selector *)0)->plugin ? length : 0;
}

bool seam_is_plugin_name(const char *name) {
    return *name && name[name_length(name)] == '\0' && strcmp(name, "any") != 0 && strcmp(name, "host") != 0;
}

static bool parse_uuid(const char *text, cuseam_uuid *uuid) {
    if (seam_starts_with(text, "gpu-") || seam_starts_with(text, "mig-")) text += strlen("gpu-");
    size_t digits = 0;
    for (; *text; text++) {
        if (*text == '-' && digits > 0) continue;
        const char *digit = strchr(hex_digits, *text);
        if (!digit || digits == 2 * sizeof uuid->bytes) return false;
        uint8_t *byte = &uuid->bytes[digits++ / 2];
        *byte = (uint8_t)(*byte << 4 | (digit - hex_digits));
    }
    return digits == 2 * sizeof uuid->bytes;
}

static bool parse_plugin(const char *text, seam_selector *selector) {
    const size_t length = name_length(text);
    if (length == 0) return false;
    memcpy(selector->plugin, text, length);
    if (text[length] == '\0') return true;

    const char *number = text + length + 1;
    const size_t digits = strspn(number, DIGITS);
    if (text[length] != ':' || digits == 0 || digits > 9 || number[digits] != '\0') return false;
    selector->index = (uint32_t)strtoul(number, NULL, 10);
    return true;
}

cuseam_status seam_selector_parse(const char *text, seam_selector *selector) {
    /* Not tolower(), which follows the program's locale. */
    char lower[64] = {0};
    for (size_t i = 0; text[i]; i++) {
        if (i == sizeof lower - 1) return seam_selector_refuse(text);
        lower[i] = text[i];
        if (text[i] >= 'A' && text[i] <= 'Z') lower[i] = LETTERS[text[i] - 'A'];
    }

    *selector = (seam_selector){.form = SEAM_SELECT_ANY};
    if (strcmp(lower, "any") == 0) return CUSEAM_OK;
    selector->form = SEAM_SELECT_UUID;
    if (parse_uuid(lower, &selector->uuid)) return CUSEAM_OK;
    *selector = (seam_selector){.form = SEAM_SELECT_PLUGIN};
    return parse_plugin(lower, selector) ? CUSEAM_OK : seam_selector_refuse(text);
}

bool seam_uuid_matches(const cuseam_uuid *a, const cuseam_uuid *b) {
    const cuseam_uuid zero = {{0}};
    return memcmp(a, b, sizeof *a) == 0 && memcmp(a, &zero, sizeof *a) != 0;
}
