/* Runs the compiler. */
#ifndef COMPILE_RUN_H
#define COMPILE_RUN_H

#include "compile/headers/request.h"

/* Compiles with a compiler that search_load has confirmed into the bytes of a cache entry, which the caller
   frees in any case. It clears the request's `cacheable` if the result depends on the time or on files that
   do not last. */
cuseam_status run_compiler(const cuseam_instance_options *options, compile_request *request,
                           const compiler *chosen, digest key, seam_text *bytes);

#endif
