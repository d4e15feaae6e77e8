/** @file
 * Streams and host functions.
 */
#ifndef CUSEAM_STREAM_H
#define CUSEAM_STREAM_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** Bits of cuseam_stream_options::flags. */
enum {
    CUSEAM_STREAM_BLOCKING_SYNC =
        1 /**< cuseam_stream_sync() sleeps and does not spin. It returns a little later. */
};

/** Options of cuseam_stream_create(). */
typedef struct cuseam_stream_options {
    uint32_t struct_size; /**< `sizeof` this struct. */
    int32_t priority;     /**< Lower runs sooner, as in CUDA. Clamped to the device's range. */
    uint32_t flags;       /**< `CUSEAM_STREAM_` bits. */
    uint32_t reserved;    /**< Zero. */
} cuseam_stream_options;

/** Creates a stream. It is not ordered with any other, the default stream included. */
CUSEAM_API cuseam_status cuseam_stream_create(cuseam_device *device, const cuseam_stream_options *options,
                                              OpaqueCUstream *stream);

/** Lets this device use another library's live stream. Loans are counted, also of a stream that the device
 * knows, and each cuseam_stream_destroy() ends one. */
CUSEAM_API cuseam_status cuseam_stream_borrow(cuseam_device *device, OpaqueCUstream stream);

/** Destroys a stream without waiting; its queued work still runs. On a borrowed one it only ends
 * a loan. */
CUSEAM_API cuseam_status cuseam_stream_destroy(cuseam_device *device, OpaqueCUstream stream);

/** Waits for the stream's work. Fails with `CUSEAM_ERROR_PEER_LOST` if that work followed a timeline wait
 * that was released and not met. Not allowed under capture. */
CUSEAM_API cuseam_status cuseam_stream_sync(cuseam_device *device, OpaqueCUstream stream);

/** Says whether the stream's work is done. Fails as cuseam_stream_sync() does. */
CUSEAM_API cuseam_status cuseam_stream_query(cuseam_device *device, OpaqueCUstream stream, bool *done);

/** Runs on another thread when a stream gets to it. `status` is `CUSEAM_ERROR_PEER_LOST` behind a timeline
 * wait that was released and not met, else `CUSEAM_OK`. Inside it, calls that take an instance or a device
 * fail with `CUSEAM_ERROR_INVALID_STATE`, except cuseam_timeline_signal() and cuseam_timeline_value().
 * A C++ exception that leaves it ends the program, as one from a #cuseam_log_function does. */
typedef void (*cuseam_host_function)(cuseam_status status, void *user);

/** Queues a host function. Later work on the stream waits for it. On a lost device it never runs. */
CUSEAM_API cuseam_status cuseam_stream_call(cuseam_device *device, cuseam_host_function function, void *user,
                                            OpaqueCUstream stream);

CUSEAM_END_C_
#endif
