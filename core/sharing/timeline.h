/* What a channel needs of a timeline. */
#ifndef SEAM_SHARING_TIMELINE_H
#define SEAM_SHARING_TIMELINE_H

#include "sharing/timeline_counter.h"

/* A timeline on its way to another process. */
typedef struct seam_timeline_offer {
    cuseam_os_handle page, lifeline; /* to send */
    seam_counter *counter;
    seam_peer *peer;
} seam_timeline_offer;

cuseam_status seam_timeline_offer_begin(cuseam_device *device, cuseam_timeline *timeline,
                                        seam_timeline_offer *offer);
/* Follows a successful begin. Only an offer that was sent ties the timeline to the other process. */
void seam_timeline_offer_end(seam_timeline_offer *offer, bool sent);

/* The handles stay the caller's. Ones of the wrong kind give CUSEAM_ERROR_INVALID_ARGUMENT. */
cuseam_status seam_timeline_import(cuseam_device *device, cuseam_os_handle page, cuseam_os_handle lifeline,
                                   cuseam_timeline **timeline);
/* Destroys one that the program never saw, without waiting. Null does nothing. */
void seam_timeline_discard(cuseam_device *device, cuseam_timeline *timeline);

#endif
