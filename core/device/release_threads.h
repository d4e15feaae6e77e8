/* The steps that move releases on, and the two threads that take them. A thread that waits for a release
   takes them too. All but the last need the context's mutex held. */
#ifndef SEAM_DEVICE_RELEASE_THREADS_H
#define SEAM_DEVICE_RELEASE_THREADS_H

#include "device/release_queue.h"

/* Does all that needs no wait. Takes the mutex off. */
void seam_releases_take_quick_step(seam_context *context);
/* Makes the calls that stall, if they are due. Without `may_wait` it makes none while the context is
 * blocked. Takes the mutex off. */
void seam_releases_take_slow_step(seam_context *context, bool may_wait);
/* Starts or wakes the threads that have work. */
void seam_releases_call_threads(seam_context *context);
void seam_releases_stop_threads(seam_context *context);

#endif
