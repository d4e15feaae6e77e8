/* Reads the Itanium C++ ABI's mangling, which device code has on every OS. Qualifiers are written after their
   type, so each thing that a symbol can refer back to is one span of the text so far. */
#include "module/demangle.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SPANS = 128, MAX_DEPTH = 32, ROOM_FOR_ELLIPSIS = sizeof "..." };

typedef struct span {
    size_t start, end;
} span;

typedef struct span_list {
    span items[MAX_SPANS];
    size_t count;
} span_list;

typedef struct reader {
    const char *at;
    char *text;
    size_t size, room;
    span_list substitutions, template_arguments;
    int depth;
} reader;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool take(reader *in, const char *expected) {
    if (strncmp(in->at, expected, strlen(expected)) != 0) return false;
    in->at += strlen(expected);
    return true;
}

static bool put_bytes(reader *in, const char *bytes, size_t size) {
    if (size > in->room - in->size) return false;
    memcpy(in->text + in->size, bytes, size);
    in->size += size;
    return true;
}

static bool put(reader *in, const char *text) {
    return put_bytes(in, text, strlen(text));
}

static bool remember(const reader *in, span_list *list, size_t start) {
    if (list->count == MAX_SPANS) return false;
    list->items[list->count++] = (span){start, in->size};
    return true;
}

/* "_" is the first of the list, "0_" the second, and so on. */
static bool read_reference(reader *in, const span_list *list, int base) {
    char *end = (char *)in->at;
    const size_t index = *in->at == '_' ? 0 : (size_t)strtoul(in->at, &end, base) + 1;
    in->at = end;
    if (!take(in, "_") || index >= list->count) return false;
    return put_bytes(in, in->text + list->items[index].start,
                     list->items[index].end - list->items[index].start);
}

/* One part of a name that began at `start`: a length and so many letters. */
static bool read_identifier(reader *in, size_t start) {
    (void)take(in, "L"); /* static */
    if (!is_digit(*in->at)) return false;
    char *name;
    const size_t length = strtoul(in->at, &name, 10);
    if (length > in->room || memchr(name, 0, length)) return false;
    in->at = name + length;
    if (strncmp(name, "_GLOBAL__N", strlen("_GLOBAL__N")) == 0 ||
        strncmp(name, "_INTERNAL_", strlen("_INTERNAL_")) == 0)
        return true;
    return (in->size == start || put(in, "::")) && put_bytes(in, name, length);
}

static bool read_builtin_type(reader *in) {
    static const char *const names['z' - 'a' + 1] = {
        ['a' - 'a'] = "signed char",   ['b' - 'a'] = "bool",           ['c' - 'a'] = "char",
        ['d' - 'a'] = "double",        ['f' - 'a'] = "float",          ['h' - 'a'] = "unsigned char",
        ['i' - 'a'] = "int",           ['j' - 'a'] = "unsigned int",   ['l' - 'a'] = "long",
        ['m' - 'a'] = "unsigned long", ['n' - 'a'] = "__int128",       ['o' - 'a'] = "unsigned __int128",
        ['s' - 'a'] = "short",         ['t' - 'a'] = "unsigned short", ['v' - 'a'] = "void",
        ['w' - 'a'] = "wchar_t",       ['x' - 'a'] = "long long",      ['y' - 'a'] = "unsigned long long"};
    const char *name = names[*in->at++ - 'a'];
    return name && put(in, name);
}

/* NOLINTBEGIN(misc-no-recursion): types nest, and read_type and read_argument stop at MAX_DEPTH. */
static bool read_type(reader *in);

static bool read_number(reader *in) {
    if (take(in, "b0E")) return put(in, "false");
    if (take(in, "b1E")) return put(in, "true");
    if (*in->at >= 'a' && *in->at <= 'z')
        in->at++;
    else if (!put(in, "(") || !read_type(in) || !put(in, ")")) /* an enum */
        return false;
    if (take(in, "n") && !put(in, "-")) return false;
    const char *digits = in->at;
    while (is_digit(*in->at)) in->at++;
    return put_bytes(in, digits, (size_t)(in->at - digits)) && take(in, "E");
}

static bool read_arguments(reader *in, span_list *noted);

static bool read_argument(reader *in) {
    if (take(in, "L")) return read_number(in);
    if (take(in, "XT")) return read_reference(in, &in->template_arguments, 10) && take(in, "E");
    if (!take(in, "J")) return read_type(in);
    const bool read = ++in->depth < MAX_DEPTH && read_arguments(in, NULL); /* a pack */
    in->depth--;
    return read;
}

static bool read_arguments(reader *in, span_list *noted) {
    for (bool is_first = true; !take(in, "E"); is_first = false) {
        if (!is_first && !put(in, ", ")) return false;
        const size_t start = in->size;
        if (!read_argument(in) || (noted && !remember(in, noted, start))) return false;
    }
    return true;
}

/* The name of a class or an enum. Each longer beginning of it can be referred to later. */
static bool read_type_name(reader *in) {
    const size_t start = in->size;
    const bool is_nested = take(in, "N");
    bool needs_identifier = true;
    if (take(in, "St")) {
        if (!put(in, "std")) return false;
    } else if (take(in, "S")) {
        if (!read_reference(in, &in->substitutions, 36)) return false;
        needs_identifier = false;
    } else if (take(in, "T")) {
        if (!read_reference(in, &in->template_arguments, 10) || !remember(in, &in->substitutions, start))
            return false;
        needs_identifier = false;
    }
    for (; is_nested ? !take(in, "E") : needs_identifier || *in->at == 'I'; needs_identifier = false) {
        const bool read = take(in, "I") ? put(in, "<") && read_arguments(in, NULL) && put(in, ">")
                                        : read_identifier(in, start);
        if (!read || !remember(in, &in->substitutions, start)) return false;
    }
    return true;
}

/* Reads what makes a type from the next one, and gives what to write after that. Null if there is none. */
static const char *take_modifier(reader *in) {
    if (take(in, "P")) return "*";
    if (take(in, "R")) return "&";
    if (take(in, "VK")) return " const volatile";
    if (take(in, "K")) return " const";
    if (take(in, "V")) return " volatile";
    return strncmp(in->at, "DpT", 3) == 0 && take(in, "Dp") ? "" : NULL;
}

static bool read_type(reader *in) {
    if (*in->at >= 'a' && *in->at <= 'z') return read_builtin_type(in);
    if (in->depth++ >= MAX_DEPTH) return false;
    const size_t start = in->size;
    const char *suffix = take_modifier(in);
    const bool read = suffix ? read_type(in) && put(in, suffix) && remember(in, &in->substitutions, start)
                             : read_type_name(in);
    in->depth--;
    return read;
}
/* NOLINTEND(misc-no-recursion) */

/* A kernel is in namespaces alone, never in a class, so only its last part has template arguments. */
static bool read_kernel_name(reader *in, bool is_nested) {
    for (;;) {
        if (!read_identifier(in, 0)) return false;
        if (!is_nested || *in->at == 'E' || *in->at == 'I') return true;
        if (!remember(in, &in->substitutions, 0)) return false;
    }
}

static bool read_rest(reader *in, bool is_nested, declaration *result) {
    const bool is_template = take(in, "I");
    if (is_template && !(remember(in, &in->substitutions, 0) && put(in, "<") &&
                         read_arguments(in, &in->template_arguments) && put(in, ">")))
        return false;
    result->instance_length = in->size;
    /* Only a template's symbol has the result's type. */
    if (!put(in, "(") || (is_nested && !take(in, "E")) || (is_template && !take(in, "v"))) return false;
    if (strcmp(in->at, "v") == 0) return put(in, ")");
    while (*in->at)
        if (!read_type(in) || (*in->at && !put(in, ", "))) return false;
    return put(in, ")");
}

bool demangle(const char *symbol, declaration *result) {
    reader in = {.at = symbol, .text = result->text, .room = sizeof result->text - ROOM_FOR_ELLIPSIS};
    /* In code for linking, a static kernel's symbol has a prefix that stands for its file. */
    if (take(&in, "__nv_static_") && is_digit(*in.at)) {
        char *end;
        const size_t length = strtoul(in.at, &end, 10) + strlen("__");
        if (length > strlen(end)) return false;
        in.at = end + length;
    }
    if (!take(&in, "_Z")) return false;
    const bool is_nested = take(&in, "N");
    if (!read_kernel_name(&in, is_nested)) return false;
    result->name_length = result->instance_length = in.size;
    const char *ending = read_rest(&in, is_nested, result) ? "" : "...";
    memcpy(in.text + in.size, ending, strlen(ending) + 1);
    return true;
}

static bool equal_but_for_spaces(const char *text, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++) {
        name += strspn(name, " ");
        if (text[i] != ' ' && text[i] != *name++) return false;
    }
    return !name[strspn(name, " ")];
}

bool declaration_has_name(const declaration *declared, const char *name) {
    if (strncmp(name, "::", 2) == 0) name += 2;
    return equal_but_for_spaces(declared->text, declared->name_length, name) ||
           equal_but_for_spaces(declared->text, declared->instance_length, name) ||
           equal_but_for_spaces(declared->text, strlen(declared->text), name);
}
