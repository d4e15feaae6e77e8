/* A compile's inputs, with the options that name files taken out of the compiler's hands. */
#ifndef COMPILE_REQUEST_H
#define COMPILE_REQUEST_H

#include "compile/find/compiler.h"

typedef struct compile_request {
    const cuseam_source *source;
    compile_goal goal;
    const char *text; /* not yet decoded */
    size_t text_size;
    char *file_bytes;
    seam_names include_dirs, preincludes;
    seam_names options;       /* each define among them is spelled -DNAME or -DNAME=VALUE */
    char *working_folder;     /* only if the code will hold paths, which the compiler makes absolute */
    const char *cache_folder; /* null if the cache is not in use */
    bool cacheable, uses_pch;
} compile_request;

/* Free the request whatever this returns. */
cuseam_status request_init(compile_request *request, const cuseam_source *source, const compile_goal *goal);
void request_free(compile_request *request);

/* Whether an option of this name was given, with any value. */
bool request_has_option(const compile_request *request, const char *spelling);

/* The same of a source, for any of the spellings, which end with a null. */
bool source_has_option(const cuseam_source *source, const char *const *spellings);

/* Covers all that decides the result, but for the header files, which the entry lists. */
digest request_key(const compile_request *request, const compiler *chosen);

#endif
