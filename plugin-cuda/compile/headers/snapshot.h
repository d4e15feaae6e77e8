/* The source and every header that it can reach, as the compiler is given them: in memory.
 *
 * The compiler gets no folder to search. Each #include is resolved here and rewritten to the name of a header
 * in memory. So what was hashed is what was compiled, even if a file is edited meanwhile; headers are decoded
 * as the source is; and no path passes through the compiler's option parser or its narrow file API.
 *
 * Only the preprocessor knows what `#include MACRO` names. That is rewritten to include a header whose name
 * holds both the place and the macro's value. Those that macros.h guesses are there from the start. For any
 * other the compile fails with the name in its log; the header is then added, and the compile runs again.
 * Further names are found by compiling only the directives, which takes a small part of the time. */
#ifndef COMPILE_SNAPSHOT_H
#define COMPILE_SNAPSHOT_H

#include "compile/headers/macros.h"
#include "compile/headers/questions.h"

/* The header with our macros and the pre-includes. The source includes it, unless it `needs_preinclude`. */
#define PROLOGUE_NAME "cuseam-prologue"

typedef struct snapshot {
    resolver headers;
    macro_table macros;
    questions tests;
    seam_names names, texts; /* of the source, of the prologue, then of each header */
    seam_names outlines;     /* of the first so many texts */
    seam_names options;      /* the request's, with the defines rewritten */
    seam_text preincludes;
    struct computed_site *sites;
    size_t site_count, sites_guessed, units_done, rounds;
    bool needs_preinclude;
    bool has_extra_tokens;     /* after the name in a rewritten #include */
    bool may_lack_names;       /* the user's own files have a macro whose header could not be guessed */
    bool includes_host_header; /* the user's own files do */
    bool uses_clock;
} snapshot;

/* Free the snapshot whatever this returns. */
cuseam_status snapshot_take(snapshot *self, const compile_request *request, const compiler *chosen);
void snapshot_free(snapshot *self);

/* Whether it has so many headers, as CUB has, that a compile which fails near its end wastes seconds. */
bool snapshot_is_large(const snapshot *self);

/* What to name the source for the compiler. */
const char *snapshot_program_name(const snapshot *self);

/* Covers all but the source. */
digest snapshot_digest_of_headers(const snapshot *self);

/* Gives each text its outline, which has only its directives. The source's ends in an error. */
cuseam_status snapshot_outline(snapshot *self);

/* Looks in a failed compile's log for a computed include and for questions. If it `grew`, compile again. */
cuseam_status snapshot_extend(snapshot *self, const char *log, bool *grew);

#endif
