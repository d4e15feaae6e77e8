/* Both ends of a channel in one process, for the suites of timelines and channels. */
#ifndef TEST_CHANNEL_PAIR_H
#define TEST_CHANNEL_PAIR_H

#include "base/os/process.h"
#include "support.h"

#define PATIENCE CUSEAM_MILLISECONDS(30000)
#define MOMENT CUSEAM_MILLISECONDS(20)

typedef struct channel_pair {
    cuseam_channel *near_end, *far_end;
    cuseam_device *near_device, *far_device;
} channel_pair;

static inline const char *own_address(void) {
    static char address[64];
    snprintf(address, sizeof address, "%scuseam-test-%llu", SEAM_WINDOWS ? "" : "/tmp/",
             (unsigned long long)seam_process_id());
    return address;
}

static inline channel_pair connect_devices(cuseam_device *near_device, cuseam_device *far_device) {
    channel_pair pair = {.near_device = near_device, .far_device = far_device};
    cuseam_listener *listener;
    OK(cuseam_listener_create(far_device, own_address(), &listener));
    OK(cuseam_channel_connect(near_device, own_address(), PATIENCE, &pair.near_end));
    OK(cuseam_listener_accept(far_device, listener, PATIENCE, &pair.far_end));
    OK(cuseam_listener_destroy(far_device, listener));
    return pair;
}

static inline channel_pair connect_pair(void) {
    return connect_devices(device, device);
}

static inline cuseam_message pass_over(channel_pair pair, cuseam_message message) {
    cuseam_message received = {.struct_size = sizeof received};
    message.struct_size = sizeof message;
    OK(cuseam_channel_send(pair.near_device, pair.near_end, &message, PATIENCE));
    OK(cuseam_channel_receive(pair.far_device, pair.far_end, PATIENCE, &received));
    return received;
}

#endif
