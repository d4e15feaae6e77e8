/* Both ends of a channel in one process. */
#ifndef TEST_CHANNEL_PAIR_H
#define TEST_CHANNEL_PAIR_H

#include "base/os/process.h"
#include "support.h"

typedef struct channel_pair {
    cuseam_channel *near_end, *far_end;
    cuseam_device *near_device, *far_device;
} channel_pair;

/* An address for a listener that no other process uses. */
static inline const char *test_socket_address(void) {
    static char address[64];
    snprintf(address, sizeof address, "%scuseam-test-%llu", SEAM_WINDOWS ? "" : "/tmp/",
             (unsigned long long)seam_process_id());
    return address;
}

static inline channel_pair connect_devices(cuseam_device *near_device, cuseam_device *far_device) {
    channel_pair pair = {.near_device = near_device, .far_device = far_device};
    cuseam_listener *listener;
    OK(cuseam_listener_create(far_device, test_socket_address(), &listener));
    OK(cuseam_channel_connect(near_device, test_socket_address(), LONG_WAIT, &pair.near_end));
    OK(cuseam_listener_accept(far_device, listener, LONG_WAIT, &pair.far_end));
    OK(cuseam_listener_destroy(far_device, listener));
    return pair;
}

static inline channel_pair connect_to_self(void) {
    return connect_devices(device, device);
}

/* Sends from the near end, and returns what the far end receives. */
static inline cuseam_message send_and_receive(channel_pair pair, cuseam_message message) {
    cuseam_message received = {.struct_size = sizeof received};
    message.struct_size = sizeof message;
    OK(cuseam_channel_send(pair.near_device, pair.near_end, &message, LONG_WAIT));
    OK(cuseam_channel_receive(pair.far_device, pair.far_end, LONG_WAIT, &received));
    return received;
}

#endif
