#include "compile/headers/scan.h"

enum { AT_LINE_START, IN_CODE, IN_CONDITION, IN_DEFINITION };

/* Kinds of the last token in a condition or a definition. AFTER_DEFINED lasts through a parenthesis. */
enum { AFTER_OTHER, AFTER_WORD, AFTER_DEFINED };

static const char *past_splices(const char *at) {
    while (at[0] == '\\' && at[1] == '\n') at += 2;
    return at;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *line_end(const char *at) {
    at += strcspn(at, "\n");
    while (*at && at[-1] == '\\') at += 1 + strcspn(at + 1, "\n");
    return at;
}

static const char *past_block_comment(const char *at) {
    for (at += strcspn(at, "*"); *at; at += strcspn(at, "*")) {
        at = past_splices(at + 1);
        if (*at == '/') return at + 1;
    }
    return at;
}

/* Stops at a line's end, unless that is in a block comment. */
static const char *past_blanks(const char *at) {
    for (;;) {
        at = past_splices(at);
        const char *second = *at == '/' ? past_splices(at + 1) : "";
        if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v')
            at++;
        else if (*second == '/')
            at = line_end(second);
        else if (*second == '*')
            at = past_block_comment(second + 1);
        else
            return at;
    }
}

/* A literal that is not closed ends with its line, as an apostrophe in skipped text does. */
static const char *past_literal(const char *at) {
    const char quote = *at++;
    for (at = past_splices(at); *at && *at != '\n'; at = past_splices(at)) {
        const char c = *at++;
        if (c == quote) break;
        at = past_splices(at);
        if (c == '\\' && *at && *at != '\n') at++;
    }
    return at;
}

static const char *past_raw_string(const char *quote) {
    enum { LONGEST_DELIMITER = 16 };
    size_t length = 0;
    while (length <= LONGEST_DELIMITER && !strchr("() \\\n", quote[1 + length])) length++;
    if (length > LONGEST_DELIMITER || quote[1 + length] != '(') return past_literal(quote);
    const char *at = quote + length + 2;
    for (at += strcspn(at, ")"); *at; at += 1 + strcspn(at + 1, ")"))
        if (strncmp(at + 1, quote + 1, length) == 0 && at[1 + length] == '"') return at + length + 2;
    return at;
}

typedef struct word {
    char text[64]; /* its start */
} word;

static bool is(const word *subject, const char *text) {
    return strcmp(subject->text, text) == 0;
}

/* An identifier, or a number with its digit separators. */
static const char *read_word(const char *at, word *found) {
    const bool number = is_digit(*at);
    size_t length = 0;
    for (const char *next = at;
         is_word_character(*next) || (number && *next == '\'' && is_word_character(next[1]));
         next = past_splices(at)) {
        if (length < sizeof found->text - 1) found->text[length++] = *next;
        at = next + 1;
    }
    found->text[length] = '\0';
    return at;
}

/* Passes any one token, and gives its text if it is a word. */
static const char *past_token(const char *at, word *found) {
    found->text[0] = '\0';
    if (*at == '"' || *at == '\'') return past_literal(at);
    if (!is_word_character(*at)) return at + 1;
    at = read_word(at, found);
    const bool raw = *at == '"' && (is(found, "R") || is(found, "LR") || is(found, "uR") || is(found, "UR") ||
                                    is(found, "u8R"));
    return raw ? past_raw_string(at) : at;
}

/* Gives the end of "name" or <name>, or null. */
static const char *read_name(scanner *in, const char *at, mention *found) {
    if ((*at != '"' && *at != '<') || (in->unclosed && at < in->unclosed)) return NULL;
    found->opening = *at;
    found->name = at + 1;
    const char *const stops = *at == '"' ? "\"\n" : ">\n",
                      *closing = found->name + strcspn(found->name, stops);
    while (*closing == '\n' && closing[-1] == '\\') closing += 1 + strcspn(closing + 1, stops);
    found->name_length = (size_t)(closing - found->name);
    if (*closing && *closing != '\n') return closing + 1;
    in->unclosed = closing;
    return NULL;
}

static bool ends_line(const char *at) {
    return *at == '\n' || *at == '\0';
}

static bool read_include(scanner *in, mention *found) {
    const char *at = past_blanks(in->at);
    found->kind = MENTION_INCLUDE;
    found->end = read_name(in, at, found);
    if (!found->end && is_word_character(*at)) {
        word ignored;
        found->opening = 0;
        found->name = at;
        for (; !ends_line(at); at = past_blanks(found->end)) found->end = past_token(at, &ignored);
        found->name_length = (size_t)(found->end - found->name);
    }
    if (found->end) in->at = found->end;
    return found->end != NULL;
}

static void set_span(mention *found, mention_kind kind, const char *begin, const char *end) {
    found->kind = kind;
    found->begin = begin;
    found->end = end;
}

static bool read_definition(scanner *in, mention *found) {
    word macro;
    in->place = IN_DEFINITION;
    found->name = past_blanks(in->at);
    found->name_length = (size_t)(line_end(found->name) - found->name);
    in->at = read_word(found->name, &macro);
    set_span(found, MENTION_DEFINITION, in->at, in->at);
    return true;
}

static bool read_pragma(scanner *in, mention *found) {
    word subject;
    in->at = read_word(past_blanks(in->at), &subject);
    set_span(found, MENTION_PRAGMA_ONCE, found->begin, in->at);
    return is(&subject, "once");
}

static bool read_directive(scanner *in, const char *after_hash, mention *found) {
    word keyword;
    found->begin = past_blanks(after_hash);
    in->at = read_word(found->begin, &keyword);
    in->place = is(&keyword, "if") || is(&keyword, "elif") ? IN_CONDITION : IN_CODE;
    in->last_token = AFTER_OTHER;
    in->argument_depth = 0;
    if (is(&keyword, "line") || is_digit(keyword.text[0])) in->has_line_directive = true;
    found->next = is(&keyword, "include_next");
    if (found->next || is(&keyword, "include")) return read_include(in, found);
    if (is(&keyword, "pragma")) return read_pragma(in, found);
    return is(&keyword, "define") && read_definition(in, found);
}

/* Gives the end of ("name") or (<name>), or null. */
static const char *read_name_argument(scanner *in, mention *found) {
    const char *at = past_blanks(in->at);
    if (*at != '(' || !(at = read_name(in, past_blanks(at + 1), found))) return NULL;
    at = past_blanks(at);
    if (*at == ')') return at + 1;
    in->unclosed = found->name + found->name_length;
    return NULL;
}

/* Among a macro's arguments a name is not yet final: its parts may be macros. */
static bool read_test(scanner *in, const char *begin, mention *found) {
    const char *end = in->place == IN_CONDITION && !in->argument_depth ? read_name_argument(in, found) : NULL;
    if (end) {
        in->at = end;
        in->last_token = AFTER_OTHER;
    }
    set_span(found, end ? MENTION_DIRECT_TEST : MENTION_INDIRECT_TEST, begin, in->at);
    return true;
}

static bool read_directive_token(scanner *in, const char *at, const word *token, mention *found) {
    const int last = in->last_token;
    if (*at == '(' && (in->argument_depth || last == AFTER_WORD)) in->argument_depth++;
    if (*at == ')' && in->argument_depth) in->argument_depth--;
    in->last_token = token->text[0] ? AFTER_WORD : AFTER_OTHER;
    if (is(token, "defined") || (*at == '(' && last == AFTER_DEFINED)) in->last_token = AFTER_DEFINED;
    if (in->last_token != AFTER_WORD || last == AFTER_DEFINED) return false;
    found->next = is(token, "__has_include_next");
    if (found->next || is(token, "__has_include")) return read_test(in, at, found);
    set_span(found, MENTION_ARGUMENT, in->at, in->at);
    return in->place == IN_CONDITION && read_name_argument(in, found);
}

/* Gives the end of a '#' in any of its spellings, or null. */
static const char *past_hash(const char *at) {
    if (at[0] == '#') return at + 1;
    if (at[0] == '%' && at[1] == ':') return at + 2;
    return at[0] == '?' && at[1] == '?' && at[2] == '=' ? at + 3 : NULL;
}

static bool read_token(scanner *in, const char *at, mention *found) {
    word token;
    if (in->place == AT_LINE_START) {
        if (past_hash(at)) return read_directive(in, past_hash(at), found);
        in->place = IN_CODE;
    }
    in->at = past_token(at, &token);
    if (token.text[0] == '_' &&
        (is(&token, "__DATE__") || is(&token, "__TIME__") || is(&token, "__TIMESTAMP__")))
        in->uses_clock = true;
    return in->place != IN_CODE && read_directive_token(in, at, &token, found);
}

bool scan_next(scanner *in, mention *found) {
    *found = (mention){0};
    for (const char *at = past_blanks(in->at); *at; at = past_blanks(in->at)) {
        if (*at == '\n') {
            in->place = AT_LINE_START;
            in->at = at + 1;
        } else if (read_token(in, at, found)) {
            return true;
        }
    }
    return false;
}

void scan_outline(const char *text, seam_text *outline) {
    seam_text_append(outline, "", 0);
    while (*text) {
        const char *first = past_blanks(text), *at = first;
        word ignored;
        while (!ends_line(at)) at = past_blanks(past_token(at, &ignored));
        text = at + (*at == '\n');
        if (past_hash(first)) seam_text_append(outline, first, (size_t)(text - first));
    }
}
