/* Runs the compiler. */
#ifndef COMPILE_RUN_H
#define COMPILE_RUN_H

#include "compile/headers/request.h"

/* Compiles with a loaded compiler into the bytes of a cache entry, which the caller frees in any case. It
   clears the request's `cacheable` if the result depends on the time. */
cuseam_status run_compiler(const cuseam_instance_options *options, compile_request *request,
                           const compiler *chosen, digest key, seam_text *bytes);

/* Gives the callback a whole log, which seam_log() would cut short. */
void pass_log_to_callback(const cuseam_instance_options *options, cuseam_log_level level, const char *log);

#endif
