/* Finds where a source names other files. It knows comments, literals and continued lines, but evaluates
   nothing: a directive under `#if 0` is reported too. */
#ifndef COMPILE_SCAN_H
#define COMPILE_SCAN_H

#include "base/text.h"

/* Each says what its span covers, which is the text that may be replaced. */
typedef enum mention_kind {
    MENTION_INCLUDE,     /* #include NAME: from the keyword to the end of the name or macro */
    MENTION_DIRECT_TEST, /* __has_include(NAME) in a condition, where no macro has a part in it: all of it */
    MENTION_INDIRECT_TEST, /* any other __has_include in a condition or a definition: only that word */
    MENTION_ARGUMENT,      /* MACRO(NAME) in a condition, which may end up in a test: nothing */
    MENTION_DEFINITION,    /* #define, with all that follows it as the name: nothing */
    MENTION_PRAGMA_ONCE    /* both words */
} mention_kind;

typedef struct mention {
    mention_kind kind;
    const char *begin, *end;
    const char *name; /* without its quotes; for a computed include, the macro call */
    size_t name_length;
    char opening; /* '"', '<', or 0 for a computed include */
    bool next;    /* #include_next or __has_include_next */
} mention;

typedef struct scanner {
    const char *at; /* set it to text from decode_source(), and zero the rest */
    int place, last_token;
    size_t argument_depth; /* the open parentheses of macro calls in this condition */
    const char *unclosed;  /* the end of a line on which a name's closing mark was looked for in vain */
    bool uses_clock;       /* __DATE__, __TIME__ or __TIMESTAMP__ has been seen */
    bool has_line_directive;
} scanner;

/* Mentions come in order and their spans do not overlap. Gives false at the end. */
bool scan_next(scanner *in, mention *found);

/* Appends only the directives of `text`. */
void scan_outline(const char *text, seam_text *outline);

static inline bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (c & 0x80);
}

#endif
