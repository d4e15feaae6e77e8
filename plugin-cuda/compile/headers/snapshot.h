/* The source and every header that it can reach, as the compiler is given them: in memory.
 *
 * The compiler gets no folder to search. Each #include is resolved here and rewritten to the name of a header
 * in memory. So what was hashed is what was compiled, even if a file is edited meanwhile; headers are decoded
 * as the source is; and no path passes through the compiler's option parser or its narrow file API.
 *
 * Only the preprocessor knows what `#include MACRO` names. That is rewritten so that the compile fails with
 * the name in its log; the header is then added, and the compile runs again. Further names are found by
 * compiling only the directives, which takes a small part of the time. */
#ifndef COMPILE_SNAPSHOT_H
#define COMPILE_SNAPSHOT_H

#include "compile/headers/resolve.h"

typedef struct snapshot {
    resolver headers;
    seam_names names, texts; /* of the source, then of each header */
    seam_names outlines;     /* of the first so many texts */
    seam_names markers;      /* names that exist only for __has_include */
    size_t source_at, units_done, markers_done;
    struct computed_site *sites;
    size_t site_count, rounds;
    bool has_extra_tokens; /* after the name in a rewritten #include */
    bool uses_clock;
} snapshot;

/* Free the snapshot whatever this returns. */
cuseam_status snapshot_take(snapshot *self, const compile_request *request, const compiler *chosen);
void snapshot_free(snapshot *self);

/* Gives each text its outline, which has only its directives. */
cuseam_status snapshot_outline(snapshot *self);

/* Looks in a failed compile's log for a computed include. If it `grew`, compile again. */
cuseam_status snapshot_extend(snapshot *self, const char *log, bool *grew);

#endif
