/* Descriptors that a forked child closes. A child that kept its copy of a socket would hide its parent's
   death from the peer, and Linux has no flag for this. */
#ifndef SEAM_OS_POSIX_CLOSE_ON_FORK_H
#define SEAM_OS_POSIX_CLOSE_ON_FORK_H

#include <cuseam/status.h>

/* Must stay where it is until it is closed. */
typedef struct seam_descriptor {
    int number; /* -1 in a child */
    struct seam_descriptor *next, **link;
} seam_descriptor;

/* Takes over `number`. On failure it is closed. */
cuseam_status seam_descriptor_keep(seam_descriptor *descriptor, int number);
/* One that is all zero was never kept, and this does nothing. */
void seam_descriptor_close(seam_descriptor *descriptor);

#endif
