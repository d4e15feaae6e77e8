/* Tells that another process died or let go, without its process id: two connected ends that carry no data.
   An end counts as open while it travels in a packet, and is never inherited by a child process. */
#ifndef SEAM_OS_LIFELINE_H
#define SEAM_OS_LIFELINE_H

#include <cuseam/os_handle.h>
#include <cuseam/status.h>

typedef struct seam_lifeline seam_lifeline;

/* Makes a pair. The caller sends `other` and then closes it. */
cuseam_status seam_lifeline_create(seam_lifeline **lifeline, cuseam_os_handle *other);
/* Duplicates an end that arrived. Any other kind of handle gives CUSEAM_ERROR_INVALID_ARGUMENT. */
cuseam_status seam_lifeline_adopt(cuseam_os_handle handle, seam_lifeline **lifeline);

/* Whether the other end is closed. Never blocks. */
bool seam_lifeline_is_cut(const seam_lifeline *lifeline);
/* Null does nothing. Safe after a fork. */
void seam_lifeline_close(seam_lifeline *lifeline);

#endif
