/** @file
 * Channels: send memory, timelines and OS handles to another process on this machine.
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

/** Gives a descriptor that is readable while a process waits to be accepted; see
 * cuseam_channel_poll_handle(). */
CUSEAM_API cuseam_status cuseam_listener_poll_handle(cuseam_device *device, cuseam_listener *listener,
                                                     cuseam_os_handle *handle);

/** Stops listening and removes the address. Accepted channels stay. */
CUSEAM_API cuseam_status cuseam_listener_destroy(cuseam_device *device, cuseam_listener *listener);

/** Connects to `address`, waiting for a listener to appear there. */
CUSEAM_API cuseam_status cuseam_channel_connect(cuseam_device *device, const char *address,
                                                uint64_t timeout_ns, cuseam_channel **channel);

/** Makes a channel of your own connected Unix socket or named pipe. `handle` stays yours to close, but do
 * not read or write it while the channel exists. */
CUSEAM_API cuseam_status cuseam_channel_adopt(cuseam_device *device, cuseam_os_handle handle,
                                              cuseam_channel **channel);

/** Gives a descriptor for `poll` or an event loop. It is readable when a message has come or the peer has
 * gone, and writable when a send finds room. Then call with a timeout of 0, until that gives
 * `CUSEAM_ERROR_TIMEOUT`. The descriptor stays the channel's: do not read, write or close it, and stop
 * watching it before the destroy. Windows has no such handle for a pipe: `CUSEAM_ERROR_UNSUPPORTED`. */
CUSEAM_API cuseam_status cuseam_channel_poll_handle(cuseam_device *device, cuseam_channel *channel,
                                                    cuseam_os_handle *handle);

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
 * its checks gives `CUSEAM_ERROR_INVALID_MESSAGE`, and the handles that came with it are closed. So does one
 * with OS handles, which only cuseam_channel_receive_with_options() takes. */
CUSEAM_API cuseam_status cuseam_channel_receive(cuseam_device *device, cuseam_channel *channel,
                                                uint64_t timeout_ns, cuseam_message *message);

/** The most OS handles that go with a message, besides its memory and its timeline. */
#define CUSEAM_MAX_OS_HANDLE_COUNT 4

/** As cuseam_channel_send(), with `handle_count` open OS handles of any kind, such as those of Vulkan's
 * memory and semaphores. They stay yours. A peer of release 1.0 refuses a message that has any. */
CUSEAM_API cuseam_status cuseam_channel_send_with_handles(cuseam_device *device, cuseam_channel *channel,
                                                          const cuseam_message *message,
                                                          const cuseam_os_handle *handles,
                                                          size_t handle_count, uint64_t timeout_ns);

/** How to receive a message. Null means the defaults. */
typedef struct cuseam_receive_options {
    uint32_t struct_size;  /**< `sizeof` this struct. */
    uint32_t memory_flags; /**< For the message's memory, as cuseam_exported_memory::flags. */
    /** Gets the message's OS handles in the order sent, which you close. Places that are left over, and after
     * a failed receive all places, get #CUSEAM_OS_HANDLE_NONE. */
    cuseam_os_handle *handles;
    /** Places in `handles`. A message with more is `CUSEAM_ERROR_INVALID_MESSAGE`. */
    size_t handle_capacity;
} cuseam_receive_options;

/** As cuseam_channel_receive(), but it can take OS handles, and memory for reading only. */
CUSEAM_API cuseam_status cuseam_channel_receive_with_options(cuseam_device *device, cuseam_channel *channel,
                                                             const cuseam_receive_options *options,
                                                             uint64_t timeout_ns, cuseam_message *message);

CUSEAM_END_C_
#endif
