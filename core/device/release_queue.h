/* The lists in which a context's releases wait. Unless a comment says otherwise, a function needs the
   context's mutex held. */
#ifndef SEAM_DEVICE_RELEASE_QUEUE_H
#define SEAM_DEVICE_RELEASE_QUEUE_H

#include "device/context.h"

void seam_list_push(seam_release_list *list, seam_release *release);
seam_release *seam_list_pop(seam_release_list *list);
seam_release_list seam_list_take_all(seam_release_list *list);
bool seam_has_retired_children(const seam_object *objects);
/* Whether a capture is still open that was when the release began, and so may name the objects. */
bool seam_release_is_held_by_capture(const seam_context *context, const seam_release *release);
/* For a release whose wait is over. */
void seam_release_make_ready(seam_releases *all, seam_release *release);
/* Has what is kept, for reuse or until the GPU is idle, released: one device's, or with null all. */
void seam_releases_stop_keeping(seam_releases *all, const cuseam_device *device);
void seam_release_add_to_lane(seam_releases *all, seam_release *release, uint64_t lane);
/* Returns the next of its lane, or else the first of the next lane. */
seam_release *seam_release_leave_lane(seam_releases *all, const seam_release *first);
/* Adds the addresses of the memory among the objects to the retired ones, or removes them. */
void seam_releases_set_retired(seam_releases *all, seam_object *objects, bool retired);
/* Fills in the release that lies in the last object's block. Needs no mutex. */
seam_release *seam_release_describe(cuseam_device *device, seam_object *objects);
/* Counts the release as pending, and numbers it. The caller puts it in a list or a lane. */
void seam_release_enlist(seam_context *context, seam_release *release);
/* Undoes that. The device of a close may be gone by now. */
void seam_release_delist(seam_releases *all, const seam_release *release);
/* Reclaims and frees the objects, with the mutex off meanwhile. */
void seam_release_finish(seam_context *context, seam_release *release);
/* The same for all that are ready and cost nothing. */
void seam_releases_finish_ready(seam_context *context);
/* The same for those that stall, with the gate closed. Each waits for whatever was launched since the one
   before, so once one has been slow, cuseam's launches are held until the rest are done. Other libraries'
   cannot be: after a few slow ones, the rest is put off for as long as these took. */
void seam_releases_finish_stalling(seam_context *context);
/* Makes those ready whose children have been released since. */
void seam_releases_look_at_held_back(seam_releases *all);
/* After a wait for the context that began at this serial number. */
void seam_releases_end_unmarked(seam_releases *all, uint64_t horizon);

#endif
