/* Finds the header that a name stands for, reads it once, and notes every path that decided the answer. */
#ifndef COMPILE_RESOLVE_H
#define COMPILE_RESOLVE_H

#include "compile/cache/entry.h"
#include "compile/headers/bundled.h"
#include "compile/headers/request.h"

/* The source, or one header. */
typedef struct unit {
    const char *name;   /* for the log */
    const char *folder; /* where its "quoted" includes are looked for first, or null */
    bool in_memory, from_sdk;
    const builtin_header *builtin; /* or null */
    size_t next_folder;            /* where its #include_next begins */
    seam_text text;                /* decoded */
    digest contents;               /* of a file, before that */
    uint64_t file_id;              /* the same by whichever path a file is reached; 0 for what is no file */
    bool unreadable, searches_next, has_line_directive;
    bool wrapped; /* the snapshot has a header that includes this one between RTC_BEFORE_SDK_HEADER and its
                     match */
} unit;

#define NO_UNIT SIZE_MAX

typedef struct resolver {
    const compile_request *request;
    const compiler *chosen;
    unit **units; /* the source comes first */
    size_t unit_count;
    dependency *dependencies;
    size_t dependency_count;
    struct slot *slots; /* a hash table of what is known */
    size_t slot_count, slots_used;
    seam_names strings;
    bundled_headers bundled;
    uint64_t bytes_read;
    bool saw_an_edit; /* a file that was read twice changed in between */
} resolver;

typedef struct header_query {
    const unit *from;
    const char *name;
    bool quoted, next;
    bool only_asks; /* the header need not be read */
} header_query;

/* Free the resolver whatever this returns. */
cuseam_status resolver_init(resolver *self, const compile_request *request, const compiler *chosen);
void resolver_free(resolver *self);

/* Gives the index of the header's unit, or NO_UNIT. For a query that only asks, any other index means yes. */
cuseam_status resolver_find(resolver *self, const header_query *query, size_t *index);

/* Whether a header whose name ends so has been read. The compiler may never get to it. */
bool resolver_has_read(const resolver *self, const char *name_end);

/* Appends `text` as a C string literal. Quotes become "?": NVRTC does not escape them in line information. */
void append_quoted(seam_text *out, const char *text);

#endif
