#include "compile/headers/macros.h"

#include "compile/headers/scan.h"

enum { LONGEST_TEXT = 256, MOST_ARGUMENTS = 8, MOST_EXPANSIONS = 64 };

#define BLANKS " \t\\\n"

typedef struct span {
    const char *at;
    size_t length;
} span;

typedef struct macro {
    span name, body;
    const char *parameters; /* from the '(' on, or null */
} macro;

typedef struct span_list {
    span items[MOST_ARGUMENTS];
    size_t count;
} span_list;

/* Text that is partly expanded, from the right, so that arguments come before their macro. */
typedef struct expansion {
    char text[LONGEST_TEXT];
    size_t length;
    size_t unread; /* the words that end in the first so many bytes are still to be expanded */
} expansion;

static span trimmed(const char *begin, const char *end) {
    while (begin < end && strchr(BLANKS, *begin)) begin++;
    while (begin < end && strchr(BLANKS, end[-1])) end--;
    return (span){begin, (size_t)(end - begin)};
}

static bool equal(span a, span b) {
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static span word_at(const char *at) {
    span word = {at, 0};
    while (is_word_character(at[word.length])) word.length++;
    return word;
}

cuseam_status macros_add(macro_table *table, const char *definition, size_t length) {
    macro made = {.name = word_at(definition)};
    const char *body = definition + made.name.length, *const line_end = definition + length;
    if (length >= LONGEST_TEXT || memchr(definition, ';', length)) return CUSEAM_OK;
    if (*body == '(') {
        made.parameters = body;
        body = memchr(body, ')', (size_t)(line_end - body));
        if (!body) return CUSEAM_OK;
        body++;
    }
    const char *end = body;
    while (end < line_end && (end[0] != '/' || (end[1] != '/' && end[1] != '*'))) end++;
    made.body = trimmed(body, end);
    macro *items = seam_list_grow(table->items, table->count, sizeof *items);
    if (!items) return SEAM_NO_MEMORY("the list of macros");
    table->items = items;
    items[table->count++] = made;
    return CUSEAM_OK;
}

/* Splits "(a, b)", and gives its end or null. */
static const char *read_list(const char *at, span_list *list) {
    at += strspn(at, BLANKS);
    if (*at != '(') return NULL;
    const char *item = ++at;
    for (size_t depth = 0; *at && list->count < MOST_ARGUMENTS; at++) {
        if (depth == 0 && (*at == ',' || *at == ')')) {
            list->items[list->count++] = trimmed(item, at);
            item = at + 1;
            if (*at == ')') return item;
        }
        if (*at == '(') depth++;
        if (*at == ')') depth--;
    }
    return NULL;
}

/* Text that is too long is cut short, and so ends in no closing mark. */
static void append(expansion *out, span text) {
    const size_t room = LONGEST_TEXT - 1 - out->length, length = text.length < room ? text.length : room;
    memcpy(out->text + out->length, text.at, length);
    out->length += length;
    out->text[out->length] = '\0';
}

static void append_body(expansion *out, span body, const span_list *parameters, const span_list *arguments) {
    for (const char *at = body.at, *const end = at + body.length; at < end;) {
        if (seam_starts_with(at, "##")) {
            while (out->length && out->text[out->length - 1] == ' ') out->length--;
            at += 2 + strspn(at + 2, BLANKS);
            continue;
        }
        const span quote = {"\"", *at == '#'};
        span token = word_at(quote.length ? at + 1 + strspn(at + 1, BLANKS) : at);
        if (token.length == 0) token = (span){at, 1};
        at = token.at + token.length;
        size_t i = 0;
        while (i < parameters->count && !equal(token, parameters->items[i])) i++;
        append(out, quote);
        append(out, i < parameters->count ? arguments->items[i] : token);
        append(out, quote);
    }
}

/* Gives false if the macro wants arguments that are not there. */
static bool expand(const expansion *from, span word, const macro *definition, expansion *out) {
    span_list parameters = {0}, arguments = {0};
    const char *rest = word.at + word.length;
    if (definition->parameters) {
        rest = read_list(rest, &arguments);
        if (!rest || !read_list(definition->parameters, &parameters) || parameters.count != arguments.count)
            return false;
    }
    out->length = 0;
    append(out, (span){from->text, (size_t)(word.at - from->text)});
    append_body(out, definition->body, &parameters, &arguments);
    out->unread = out->length;
    append(out, (span){rest, strlen(rest)});
    return true;
}

/* Takes the last unread word that is not in quotes. At the end it is empty. */
static span take_word(expansion *from) {
    for (bool quoted = false; from->unread > 0; from->unread--) {
        const char last = from->text[from->unread - 1];
        if (last == '"') quoted = !quoted;
        if (!quoted && is_word_character(last)) break;
    }
    const size_t end = from->unread;
    while (from->unread > 0 && is_word_character(from->text[from->unread - 1])) from->unread--;
    return (span){from->text + from->unread, end - from->unread};
}

static bool is_header_name(const expansion *done) {
    if (done->length < 3) return false;
    const char first = done->text[0], last = done->text[done->length - 1];
    return (first == '"' && last == '"') || (first == '<' && last == '>');
}

/* Each word is tried with each of its definitions, and as no macro. */
cuseam_status macros_guess(const macro_table *table, const char *call, size_t length, seam_names *names) {
    expansion queue[MOST_EXPANSIONS] = {0};
    size_t count = 1;
    append(queue, (span){call, length});
    queue->unread = queue->length;
    for (expansion *each = queue; each < queue + count; each++) {
        for (span word = take_word(each); word.length; word = take_word(each))
            for (size_t i = 0; i < table->count && count < MOST_EXPANSIONS; i++)
                count +=
                    equal(word, table->items[i].name) && expand(each, word, &table->items[i], &queue[count]);
        if (is_header_name(each)) CUSEAM_TRY(seam_names_keep(names, each->text, NULL));
    }
    return CUSEAM_OK;
}
