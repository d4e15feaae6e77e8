/* The only way into the user's callbacks. A C++ exception that leaves one ends the program at its throw,
   because unwinding cuseam's frames would leave locks held and counts wrong. */
#ifndef SEAM_LOADER_CALLBACK_H
#define SEAM_LOADER_CALLBACK_H

#include <cuseam/instance.h>
#include <cuseam/stream.h>

void seam_call_log(cuseam_log_function log, cuseam_log_level level, const char *message, void *user);
void seam_call_host_function(cuseam_host_function function, cuseam_status status, void *user);

#endif
