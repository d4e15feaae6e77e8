/* Finds the kernels and globals of PTX. Instructions are not read. */
#include "driver.h"

#include <ctype.h>

typedef struct scanner {
    const char *token; /* a word, a string or one other character; empty at the end */
    size_t length;
} scanner;

typedef struct variable {
    scanner name;
    uint64_t width, size, alignment;
} variable;

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || (character && strchr("_$.%-", character));
}

static const char *after(const char *text, const char *end) {
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

static void next(scanner *at) {
    const char *text = at->token + at->length;
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (text[0] != '/' || (text[1] != '/' && text[1] != '*')) break;
        text = text[1] == '/' ? text + strcspn(text, "\n") : after(text + 2, "*/");
    }
    size_t length = 0;
    while (is_word_character(text[length])) length++;
    if (*text == '"') length = (size_t)(after(text + 1, "\"") - text);
    *at = (scanner){text, length ? length : *text != '\0'};
}

static bool is(const scanner *at, const char *word) {
    return at->length == strlen(word) && memcmp(at->token, word, at->length) == 0;
}

static bool take(scanner *at, const char *word) {
    if (!is(at, word)) return false;
    next(at);
    return true;
}

/* Floats are written as their bits, behind 0f or 0d. */
static uint64_t take_number(scanner *at) {
    const bool is_float = at->token[0] == '0' && at->length > 2 && strchr("fFdD", at->token[1]);
    const uint64_t number = is_float ? strtoull(at->token + 2, NULL, 16) : strtoull(at->token, NULL, 0);
    next(at);
    return number;
}

/* Reads what follows the state space, as in ".align 4 .b8 name[16]". */
static variable take_variable(scanner *at) {
    variable found = {.width = 8};
    uint64_t lanes = 1;
    bool is_pointer = false;
    while (at->token[0] == '.') {
        is_pointer |= is(at, ".ptr");
        if (take(at, ".align")) {
            const uint64_t alignment = take_number(at);
            if (!is_pointer) found.alignment = alignment;
            continue;
        }
        const uint64_t number = at->length > 2 ? strtoull(at->token + 2, NULL, 10) : 0;
        if (number && at->token[1] == 'v') lanes = number;
        if (number >= 8 && at->token[1] != 'v') found.width = smaller(number / 8, 16);
        if (is(at, ".attribute")) at->length = (size_t)(after(at->token, ")") - at->token);
        next(at);
    }
    found.name = *at;
    found.size = found.width * lanes;
    if (!found.alignment) found.alignment = found.size;
    for (next(at); take(at, "["); take(at, "]")) found.size *= is(at, "]") ? 0 : take_number(at);
    return found;
}

static CUresult read_global(module *loaded, scanner *at) {
    const variable found = take_variable(at);
    if (!found.size) return CUDA_SUCCESS;
    unsigned char *bytes = module_add_global(loaded, found.name.token, found.name.length, found.size);
    if (!bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    for (uint64_t used = 0; at->length && !is(at, ";");) {
        if (take(at, "=") || take(at, "{") || take(at, "}") || take(at, ",")) continue;
        const uint64_t value = take_number(at);
        if (used + found.width <= found.size)
            memcpy(bytes + used, &value, smaller(found.width, sizeof value));
        used += found.width;
    }
    return CUDA_SUCCESS;
}

static CUresult refuse(module *loaded, CUresult result, const char *why) {
    (void)snprintf(loaded->problem, sizeof loaded->problem, "ptxas application ptx input; fatal   : %s", why);
    return result;
}

static uint32_t take_dimensions(scanner *at, uint32_t sizes[3]) {
    for (int i = 0; i < 3; i++) sizes[i] = i == 0 || take(at, ",") ? (uint32_t)take_number(at) : 1;
    return sizes[0] * sizes[1] * sizes[2];
}

/* Skips a body, and adds up its shared and local memory. */
static bool take_body(scanner *at, kernel_shape *shape) {
    for (int depth = 0; at->length;) {
        if (take(at, ".shared")) shape->static_shared += (uint32_t)take_variable(at).size;
        if (take(at, ".local")) shape->stack_size += (uint32_t)take_variable(at).size;
        shape->calls_driver |= is(at, "vprintf") || is(at, "malloc");
        depth += is(at, "{") - is(at, "}");
        next(at);
        if (depth == 0) return true;
    }
    return false;
}

static CUresult read_kernel(module *loaded, scanner *at) {
    const scanner name = *at;
    kernel_shape shape = {0};
    uint64_t end = 0;
    uint32_t block[3];
    for (next(at); at->length && !is(at, "{") && !is(at, ";");) {
        if (take(at, ".param")) {
            const variable found = take_variable(at);
            end = round_up(end, found.alignment) + found.size;
            if (shape.parameter_count == MAX_PARAMETERS || end > MAX_PARAMETER_BYTES)
                return refuse(loaded, CUDA_ERROR_INVALID_PTX, "Entry function uses too much parameter space");
            shape.offsets[shape.parameter_count] = (uint16_t)(end - found.size);
            shape.sizes[shape.parameter_count++] = (uint16_t)found.size;
        } else if (take(at, ".maxntid") || take(at, ".reqntid")) {
            shape.max_threads = take_dimensions(at, block);
        } else if (take(at, ".reqnctapercluster")) {
            take_dimensions(at, shape.cluster);
        } else {
            next(at);
        }
    }
    if (is(at, ";")) return CUDA_SUCCESS;
    if (!take_body(at, &shape)) return refuse(loaded, CUDA_ERROR_INVALID_PTX, "Parsing error");
    return module_add_kernel(loaded, name.token, name.length, &shape);
}

/* CUDA 12.x reads up to ISA 8.x, and 13.x up to 9.x. */
static CUresult check_header(module *loaded, scanner *at) {
    if (!take(at, ".version")) return CUDA_ERROR_INVALID_IMAGE;
    char *dot;
    const long major = strtol(at->token, &dot, 10), minor = *dot ? strtol(dot + 1, NULL, 10) : 0;
    if (major > 99 || minor > 99 || (major + 4) * 1000 + minor * 10 > fake_version)
        return refuse(loaded, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "Unsupported .version");
    next(at);
    if (!take(at, ".target") || strncmp(at->token, "sm_", 3) != 0)
        return refuse(loaded, CUDA_ERROR_INVALID_PTX, "Missing .target directive");
    if (strtol(at->token + 3, NULL, 10) > settings.capability)
        return refuse(loaded, CUDA_ERROR_INVALID_PTX,
                      "SM version specified by .target is higher than the GPU's");
    return CUDA_SUCCESS;
}

CUresult module_read_ptx(module *loaded, const char *text) {
    scanner at = {text, 0};
    next(&at);
    TRY(check_header(loaded, &at));
    for (kernel_shape unused = {0}; at.length;) {
        if (take(&at, ".entry"))
            TRY(read_kernel(loaded, &at));
        else if (take(&at, ".global") || take(&at, ".const"))
            TRY(read_global(loaded, &at));
        else if (!is(&at, "{"))
            next(&at);
        else if (!take_body(&at, &unused))
            return refuse(loaded, CUDA_ERROR_INVALID_PTX, "Parsing error");
    }
    return CUDA_SUCCESS;
}
