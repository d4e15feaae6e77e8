/** @file
 * Events: order between streams, and timing. An event that was never recorded counts as reached.
 */
#ifndef CUSEAM_EVENT_H
#define CUSEAM_EVENT_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** Bits of cuseam_event_options::flags. */
enum {
    CUSEAM_EVENT_NO_TIMING = 1, /**< Cheaper to record, but cuseam_event_elapsed() refuses it. */
    CUSEAM_EVENT_BLOCKING = 2   /**< cuseam_event_sync() sleeps and does not spin. */
};

/** Options of cuseam_event_create(). */
typedef struct cuseam_event_options {
    uint32_t struct_size; /**< `sizeof` this struct. */
    uint32_t flags;       /**< `CUSEAM_EVENT_` bits. */
} cuseam_event_options;

/** Creates an event. */
CUSEAM_API cuseam_status cuseam_event_create(cuseam_device *device, const cuseam_event_options *options,
                                             OpaqueCUevent *event);

/** Lets this device use another library's live event. Loans are counted, as for streams. */
CUSEAM_API cuseam_status cuseam_event_borrow(cuseam_device *device, OpaqueCUevent event);

/** Destroys an event; work that is queued on it is not affected. On a borrowed one it only ends a loan. */
CUSEAM_API cuseam_status cuseam_event_destroy(cuseam_device *device, OpaqueCUevent event);

/** Makes the event stand for all work that is on `stream` now. */
CUSEAM_API cuseam_status cuseam_event_record(cuseam_device *device, OpaqueCUevent event,
                                             OpaqueCUstream stream);

/** Makes later work on `stream` wait for the event's latest record. */
CUSEAM_API cuseam_status cuseam_event_wait_async(cuseam_device *device, OpaqueCUevent event,
                                                 OpaqueCUstream stream);

/** Waits for the event's latest record. Fails as cuseam_stream_sync() does, and with
 * `CUSEAM_ERROR_INVALID_STATE` if that record was captured. */
CUSEAM_API cuseam_status cuseam_event_sync(cuseam_device *device, OpaqueCUevent event);

/** Says whether the event's latest record was reached. Fails as cuseam_event_sync() does. */
CUSEAM_API cuseam_status cuseam_event_query(cuseam_device *device, OpaqueCUevent event, bool *done);

/** Waits for both events and gives the time between them. Fails with `CUSEAM_ERROR_INVALID_STATE` if one
 * was never recorded or has no timing. */
CUSEAM_API cuseam_status cuseam_event_elapsed(cuseam_device *device, OpaqueCUevent start, OpaqueCUevent end,
                                              double *milliseconds);

CUSEAM_END_C_
#endif
