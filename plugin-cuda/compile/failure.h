/* Tells the user why a source does not compile, and what to do about it. */
#ifndef COMPILE_FAILURE_H
#define COMPILE_FAILURE_H

#include "compile/headers/snapshot.h"

/* Gives the callback a whole log, which seam_log() would cut short. */
void pass_log_to_callback(const cuseam_instance_options *options, cuseam_log_level level, const char *log);

/* Gives the callback the compiler's log, after any advice, and sets the message. `has_host_code` tells that
   the compiler has complained of some. Returns CUSEAM_ERROR_COMPILE. */
cuseam_status report_failure(const cuseam_instance_options *options, const snapshot *files, const char *arch,
                             const char *log, bool has_host_code);

#endif
