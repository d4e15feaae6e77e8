/** @file
 * Timelines: counters that streams, host threads and other processes wait on and signal.
 *
 * A timeline is lost once a process that it was shared with dies or destroys it, so use one for each peer.
 * Waits for values that it had reached still succeed. All others end within a second and report
 * `CUSEAM_ERROR_PEER_LOST`: a stream goes on, but syncs and queries of it, and of the events and streams
 * that follow it, fail until you destroy the timeline. Timelines that it signals later are lost too.
 * Signals, sends and new waits for higher values fail at once on a lost timeline, and queue nothing.
 */
#ifndef CUSEAM_TIMELINE_H
#define CUSEAM_TIMELINE_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** A counter that only rises. */
typedef struct cuseam_timeline cuseam_timeline;

/** The highest value of a timeline. */
#define CUSEAM_MAX_TIMELINE_VALUE (UINT64_C(1) << 62)
/** The most timelines that a device has at once, received ones included. */
#define CUSEAM_MAX_TIMELINE_COUNT 4096

/** Creates a timeline with the value 0. Share it through a channel. */
CUSEAM_API cuseam_status cuseam_timeline_create(cuseam_device *device, cuseam_timeline **timeline);

/** Destroys a timeline, after the signals that this device has queued on it. Stream waits that it has not
 * met are released as if the peer were lost; the call then fails with `CUSEAM_ERROR_PEER_LOST`, unless a
 * sync or query has reported that already. A signal behind an unmet wait is given up once the value has
 * stood still for a second, and the call fails. Like cuseam_free() it waits for the device's queued work,
 * but not while a stream on this GPU, of any device, has an unmet wait. */
CUSEAM_API cuseam_status cuseam_timeline_destroy(cuseam_device *device, cuseam_timeline *timeline);

/** Destroys a timeline once `stream` gets here, without waiting; until then a peer can still meet a wait.
 * Waits that are unmet by then, or that nobody is left to meet, are released, and the next sync or query of
 * the work that followed them fails with `CUSEAM_ERROR_PEER_LOST`. */
CUSEAM_API cuseam_status cuseam_timeline_destroy_async(cuseam_device *device, cuseam_timeline *timeline,
                                                       OpaqueCUstream stream);

/** Reads the value. For a lost timeline it stores the last true one and fails. */
CUSEAM_API cuseam_status cuseam_timeline_value(cuseam_device *device, cuseam_timeline *timeline,
                                               uint64_t *value);

/** Raises the value now. A value below the present one is refused. */
CUSEAM_API cuseam_status cuseam_timeline_signal(cuseam_device *device, cuseam_timeline *timeline,
                                                uint64_t value);

/** Waits until the value is at least `value`, or fails with `CUSEAM_ERROR_TIMEOUT`. */
CUSEAM_API cuseam_status cuseam_timeline_wait(cuseam_device *device, cuseam_timeline *timeline,
                                              uint64_t value, uint64_t timeout_ns);

/** Sets the value when `stream` gets here, after its earlier writes are visible. Signals must happen in
 * rising order: a timeline whose value falls is lost. Not allowed under capture. */
CUSEAM_API cuseam_status cuseam_timeline_signal_async(cuseam_device *device, cuseam_timeline *timeline,
                                                      uint64_t value, OpaqueCUstream stream);

/** Makes later work on `stream` wait until the value is at least `value`. Not allowed under capture. */
CUSEAM_API cuseam_status cuseam_timeline_wait_async(cuseam_device *device, cuseam_timeline *timeline,
                                                    uint64_t value, OpaqueCUstream stream);

CUSEAM_END_C_
#endif
