/* PTX, read only as far as its kernels' declarations and its braces. The driver parses the rest. */
#include "base/text.h"
#include "module/formats.h"

typedef struct reader {
    const char *at, *end;
    const char *token; /* empty at the end */
    size_t length;
} reader;

static bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '%';
}

static bool looks_at(const reader *in, const char *text) {
    return (size_t)(in->end - in->at) >= strlen(text) && memcmp(in->at, text, strlen(text)) == 0;
}

static void skip_past(reader *in, size_t opening, const char *closing) {
    in->at += opening;
    while (in->at < in->end && !looks_at(in, closing)) in->at++;
    if (in->at < in->end) in->at += strlen(closing);
}

static void skip_string(reader *in) {
    for (in->at++; in->at < in->end && *in->at != '\n';) {
        const char c = *in->at++;
        if (c == '"') return;
        if (c == '\\' && in->at < in->end) in->at++;
    }
}

/* A token is a word, which may begin with a dot, or one other character. */
static bool advance(reader *in) {
    while (in->at < in->end) {
        if ((unsigned char)*in->at <= ' ')
            in->at++;
        else if (looks_at(in, "//"))
            skip_past(in, 2, "\n");
        else if (looks_at(in, "/*"))
            skip_past(in, 2, "*/");
        else if (*in->at == '"')
            skip_string(in);
        else
            break;
    }
    in->token = in->at;
    if (in->at < in->end) {
        const char first = *in->at++;
        while ((first == '.' || is_word_character(first)) && in->at < in->end && is_word_character(*in->at))
            in->at++;
    }
    in->length = (size_t)(in->at - in->token);
    return in->length > 0;
}

static bool is(const reader *in, const char *text) {
    return in->length == strlen(text) && memcmp(in->token, text, in->length) == 0;
}

/* The token's digits from `skip` on, or 0 if they are not a small decimal number. */
static uint32_t decimal(const reader *in, size_t skip) {
    uint32_t value = 0;
    if (in->length <= skip || in->length > skip + 5 || in->token[skip] == '0') return 0;
    for (size_t i = skip; i < in->length; i++) {
        if (in->token[i] < '0' || in->token[i] > '9') return 0;
        value = value * 10 + (uint32_t)(in->token[i] - '0');
    }
    return value;
}

/* Reads `.param .align 8 .b8 name[40]` and the comma or bracket after it. Gives 0 for an unknown size. */
static uint32_t read_parameter(reader *in) {
    uint64_t size = 0, count = 1;
    for (; in->length && !is(in, ",") && !is(in, ")"); advance(in)) {
        if (is(in, "[") && advance(in))
            count = count * decimal(in, 0) <= UINT16_MAX ? count * decimal(in, 0) : 0;
        else if (is(in, ".v2") || is(in, ".v4"))
            count = 0;
        else if (in->length > 2 && in->token[0] == '.' && strchr("bsuf", in->token[1]) && decimal(in, 2))
            size = decimal(in, 2) / 8;
    }
    return (uint32_t)(size * count);
}

static cuseam_status read_kernel(reader *in, code_summary *summary) {
    advance(in);
    code_kernel *kernel = code_add_kernel(summary, in->token, in->length);
    if (!kernel) return SEAM_NO_MEMORY("a kernel's name");
    if (!advance(in) || !is(in, "(")) return CUSEAM_OK;
    seam_text sizes = {0};
    bool known = true;
    while (!is(in, ")") && advance(in) && !is(in, ")")) {
        const uint32_t size = read_parameter(in);
        known = known && size > 0 && sizes.size < CODE_MAX_PARAMETERS * sizeof size;
        if (known) seam_text_append(&sizes, &size, sizeof size);
    }
    kernel->parameter_sizes = (void *)sizes.data;
    kernel->parameter_count = known ? (int32_t)(sizes.size / sizeof(uint32_t)) : -1;
    return sizes.failed ? SEAM_NO_MEMORY("a kernel's parameters") : CUSEAM_OK;
}

cuseam_status code_read_ptx(code_bytes ptx, code_summary *summary) {
    const char *text = (const char *)ptx.data, *zero = ptx.size ? memchr(text, 0, ptx.size) : NULL;
    reader in = {.at = text, .end = zero ? zero : text + ptx.size};
    /* The driver tells formats by their first bytes, and would follow the pointers in some binary ones. */
    if (!advance(&in) || !(is(&in, ".version") || is(&in, "#")))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_CODE, "the code is not a cubin, a fatbin or PTX (which begins "
                                                    "with .version); source code must be compiled first");
    size_t depth = 0;
    bool awaits_body = false;
    while (advance(&in)) {
        if (depth == 0 && is(&in, ".entry")) {
            CUSEAM_TRY(read_kernel(&in, summary));
            awaits_body = true;
        }
        if (is(&in, "{")) depth++;
        if (is(&in, "}") && depth > 0) depth--;
        if (is(&in, "{") || is(&in, ";")) awaits_body = false;
    }
    return depth > 0 || awaits_body ? CODE_DAMAGED("PTX", "it ends inside a function") : CUSEAM_OK;
}
