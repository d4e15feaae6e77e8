/* Finds where a source names other files. It knows comments, literals and continued lines, but evaluates
   nothing: a directive under `#if 0` is reported too. */
#ifndef COMPILE_SCAN_H
#define COMPILE_SCAN_H

#include "base/text.h"

typedef enum mention_kind {
    MENTION_INCLUDE, /* #include NAME; the span is from the keyword to the end of the name or macro */
    MENTION_TEST,    /* __has_include(NAME), or a macro that wraps it; the span is the whole call */
    MENTION_MACRO    /* #define MACRO NAME, which __has_include(MACRO) may ask about */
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
    int place;
    const char *unclosed; /* the end of a line on which a name's closing mark was looked for in vain */
    bool uses_clock;      /* __DATE__, __TIME__ or __TIMESTAMP__ has been seen */
} scanner;

/* Mentions come in order and do not overlap. Gives false at the end. */
bool scan_next(scanner *in, mention *found);

/* Appends only the directives of `text`. */
void scan_outline(const char *text, seam_text *outline);

#endif
