/** @file
 * Channels: send memory and timelines to another process on this machine.
 *
 * An address is the path of a Unix socket; on Windows it names a pipe. What was sent stays valid when the
 * channel is destroyed.
 */
#ifndef CUSEAM_CHANNEL_H
#define CUSEAM_CHANNEL_H

#include <cuseam/os_handle.h>
#include <cuseam/timeline.h>

CUSEAM_BEGIN_C_

/** An address at which processes connect. */
typedef struct cuseam_listener cuseam_listener;
/** A connection to one process. */
typedef struct cuseam_channel cuseam_channel;

/** Listens at `address`, which only this user can connect to. A socket that a dead process left there is
 * replaced; any other file is an error. */
CUSEAM_API cuseam_status cuseam_listener_create(cuseam_device *device, const char *address,
                                                cuseam_listener **listener);

/** Waits for a process to connect. */
CUSEAM_API cuseam_status cuseam_listener_accept(cuseam_device *device, cuseam_listener *listener,
                                                uint64_t timeout_ns, cuseam_channel **channel);

/** Stops listening and removes the address. Accepted channels stay. */
CUSEAM_API cuseam_status cuseam_listener_destroy(cuseam_device *device, cuseam_listener *listener);

/** Connects to `address`, waiting for a listener to appear there. */
CUSEAM_API cuseam_status cuseam_channel_connect(cuseam_device *device, const char *address,
                                                uint64_t timeout_ns, cuseam_channel **channel);

/** Makes a channel of your own connected Unix socket or named pipe. `handle` stays yours to close, but do
 * not read or write it while the channel exists. */
CUSEAM_API cuseam_status cuseam_channel_adopt(cuseam_device *device, cuseam_os_handle handle,
                                              cuseam_channel **channel);

/** Closes a channel. The peer gets what was sent and then `CUSEAM_ERROR_PEER_LOST`. */
CUSEAM_API cuseam_status cuseam_channel_destroy(cuseam_device *device, cuseam_channel *channel);

/** The most bytes in a message's tag. */
#define CUSEAM_MAX_TAG_SIZE 256

/** What one send carries. Each part may be left out. */
typedef struct cuseam_message {
    uint32_t struct_size;             /**< `sizeof` this struct. */
    uint32_t tag_size;                /**< Bytes of `tag` in use. */
    OpaqueCUdeviceptr memory;         /**< From cuseam_alloc_exportable(). The receiver frees its own. */
    uint64_t memory_size;             /**< Set by the receive; the send ignores it. */
    cuseam_timeline *timeline;        /**< The receiver destroys its own. */
    uint8_t tag[CUSEAM_MAX_TAG_SIZE]; /**< Your own bytes, such as a frame's layout. */
} cuseam_message;

/** Sends a message. It waits only while the peer's queue is full. */
CUSEAM_API cuseam_status cuseam_channel_send(cuseam_device *device, cuseam_channel *channel,
                                             const cuseam_message *message, uint64_t timeout_ns);

/** Receives a message and imports what it carries. After a timeout nothing is lost. A message that fails
 * its checks gives `CUSEAM_ERROR_INVALID_MESSAGE`, and the handles that came with it are closed. */
CUSEAM_API cuseam_status cuseam_channel_receive(cuseam_device *device, cuseam_channel *channel,
                                                uint64_t timeout_ns, cuseam_message *message);

CUSEAM_END_C_
#endif
