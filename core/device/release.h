/* The way of retired objects back to the driver: a wait until the device is past their last use, and then the
   cheapest call that reclaims them. What the caller does not do itself is done by the context's two threads.
   One polls events and makes the calls that return at once. The other gathers those that stall other threads,
   and makes them together. */
#ifndef SEAM_DEVICE_RELEASE_H
#define SEAM_DEVICE_RELEASE_H

#include "device/context.h"

/* In all of these, `objects` is a list from the registry. Its last is of a kind that work uses. */

/* Releases and frees any list at once. `outcome` may be null. */
void seam_objects_release(cuseam_device *device, seam_object *objects, seam_outcome *outcome);

/* Waits for the context and releases them. During a capture, or where that would stall a blocked context, the
   release is left pending. With `unless_blocked` the wait is not begun in a blocked context either. */
void seam_release_now(cuseam_device *device, seam_object *objects, bool unless_blocked,
                      seam_outcome *outcome);

/* Fails if the thread that finishes releases cannot be started. */
cuseam_status seam_releases_prepare(seam_context *context);
/* Releases them once `mark`, which it takes over, is reached on the stream with this serial number. */
void seam_release_after(cuseam_device *device, seam_object *objects, uint64_t stream, OpaqueCUevent mark);
/* Releases them after all work in the context, without waiting. */
void seam_release_later(cuseam_device *device, seam_object *objects);
/* Releases a closing device's last objects after all its other releases. If the close has waited for the
   context, `idle_horizon` is what seam_releases_horizon gave before; else it is 0. Returns once
   `device->released` is set or, while another device is open, once that would need a wait that may not end.
 */
void seam_release_device(cuseam_device *device, seam_object *objects, uint64_t idle_horizon);
/* A serial number that no pending release is above. */
uint64_t seam_releases_horizon(seam_context *context);
/* The memory that pending releases hold. */
uint64_t seam_releases_size(seam_context *context);

/* Bracket a capture. It begins once no thread waits for the whole context. */
void seam_capture_opened(seam_capture *capture, seam_stream *stream);
void seam_capture_closed(seam_capture *capture);

/* Whether the address is in memory that is retired but not yet released. */
bool seam_address_is_retired(seam_context *context, uint64_t address);

/* Takes back an object that was kept for reuse, of `size` bytes or up to twice as many. Null if there is
 * none. */
seam_object *seam_release_reuse(cuseam_device *device, const seam_kind *kind, uint64_t size);

/* One thread's wait for the releases that were pending when it began, kept objects too. Start it as {0}. */
typedef struct seam_hurry {
    uint64_t horizon, oldest, stuck_since_ns;
    bool gave_up;
} seam_hurry;

/* Returns true once any release has been finished, and false if none is left to wait for. With `must_end` it
   gives up after SEAM_PATIENCE beside an unmet wait or a capture; without, it passes over what a capture
   holds. */
bool seam_releases_hurry(seam_context *context, seam_hurry *hurry, bool must_end);

/* Ends a device's use of the context. The last one finishes every release, and frees the record. */
void seam_releases_leave(seam_context *context);
/* In a forked child: frees the device's pending releases. */
void seam_releases_drop(cuseam_device *device);

#endif
