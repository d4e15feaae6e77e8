/* Ways to wait for a context's work that hold up only the caller. */
#ifndef SEAM_DEVICE_WAIT_H
#define SEAM_DEVICE_WAIT_H

#include "device/context.h"

/* How long a call that must end goes on waiting beside an unmet wait or an open capture. */
#define SEAM_PATIENCE CUSEAM_MILLISECONDS(2000)

static inline bool seam_can_mark(const cuseam_device *device) {
    return device->table->event_create && device->table->event_record && device->table->event_query;
}

/* A mark is an event of cuseam's own. The functions that take one accept null. */
cuseam_status seam_mark_stream(cuseam_device *device, OpaqueCUstream stream, OpaqueCUevent *mark);
/* Marks all work in the context. The caller has raised `whole_waits`. Leaves the message alone. */
bool seam_mark_context(cuseam_device *device, OpaqueCUevent *mark);
/* On a lost device every mark is reached, since no work runs. */
typedef enum seam_mark_state { SEAM_MARK_AHEAD, SEAM_MARK_REACHED, SEAM_MARK_UNKNOWN } seam_mark_state;
seam_mark_state seam_mark_query(cuseam_device *device, OpaqueCUevent mark);
void seam_mark_destroy(cuseam_device *device, OpaqueCUevent *mark);

/* Whether a stream waits for a timeline or a semaphore, which may need a later call of the program's. */
bool seam_context_is_blocked(seam_context *context);

/* Waits for all work in the context, other libraries' too, which ruins their captures. Gives
   CUSEAM_ERROR_INVALID_STATE during one of cuseam's and, with `unless_blocked`, where the context is blocked.
 */
cuseam_status seam_wait_for_context(cuseam_device *device, bool unless_blocked);

/* Waits for the default stream and those that cuseam made, all devices' or only this one's. It leaves every
   capture valid. Returns false once the context has been blocked for `patience_ns`. */
bool seam_wait_for_streams(cuseam_device *device, bool only_its_own, uint64_t patience_ns);

/* Whether those streams finish what they have within a millisecond. */
bool seam_streams_are_idle(cuseam_device *device);

/* The gate. Some driver calls wait for all queued work and hold up every other thread meanwhile. Beside an
   unmet wait that is a deadlock, if a thread that is held up was to signal. So such a call is made only while
   no wait is unmet, with the gate closed against new ones. */

/* Closes the gate unless the context is blocked. */
bool seam_gate_try_close(seam_context *context);
/* Waits for the streams, so that the call will be short, and then until the gate can be closed. */
void seam_gate_close(cuseam_device *device);
void seam_gate_open(seam_context *context);

/* Before a launch: waits, for a second at most, while a run of such calls holds launches. */
void seam_gate_await_launches(seam_context *context);
static inline void seam_gate_before_launch(seam_context *context) {
    if (atomic_load_explicit(&context->launch_holders, memory_order_relaxed))
        seam_gate_await_launches(context);
}

/* Bracket the queueing of a wait. For one that seam_wait_hooks::any_unmet does not know, `stream` is marked.
 */
void seam_gate_enter(seam_context *context);
void seam_gate_leave(cuseam_device *device, const seam_stream *stream_to_mark);
/* Destroys those marks of a closing device. */
void seam_gate_forget(cuseam_device *device);

#endif
