/* A listener and a channel in an event loop. */
#include "peer.h"
#include "posix.h"

#include <poll.h>

TestSuite(polling, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { LONG_WAIT_MS = 60000, MESSAGES = 1000 };

static cuseam_message message = {.struct_size = sizeof message};

static bool is_ready(cuseam_os_handle handle, short event, int milliseconds) {
    struct pollfd watched = {.fd = (int)handle, .events = event};
    cr_assert(poll(&watched, 1, milliseconds) >= 0 && !(watched.revents & POLLNVAL));
    return watched.revents != 0;
}

static cuseam_os_handle handle_of(cuseam_channel *channel) {
    cuseam_os_handle handle;
    OK(cuseam_channel_poll_handle(device, channel, &handle));
    return handle;
}

Test(polling, a_listener_is_readable_while_a_process_waits_to_be_accepted) {
    cuseam_listener *listener;
    cuseam_channel *channel;
    cuseam_os_handle handle;
    test_open();
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    OK(cuseam_listener_poll_handle(device, listener, &handle));
    cr_assert(!is_ready(handle, POLLIN, 0));
    for (int i = 0; i < 2; i++) OK(cuseam_channel_connect(device, test_socket_address(), 0, &channel));
    for (int i = 0; i < 2; i++) {
        cr_assert(is_ready(handle, POLLIN, LONG_WAIT_MS));
        OK(cuseam_listener_accept(device, listener, 0, &channel));
    }
    cr_assert(!is_ready(handle, POLLIN, 0));
    OK(cuseam_listener_destroy(device, listener));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "listener", cuseam_listener_poll_handle(device, listener, &handle));
    cr_assert(handle == CUSEAM_OS_HANDLE_NONE);
}

Test(polling, a_channel_is_readable_for_each_message_and_writable_once_there_is_room) {
    test_open();
    const channel_pair pair = connect_to_self();
    const int64_t descriptors = usage_descriptors();
    const cuseam_os_handle sender = handle_of(pair.near_end), receiver = handle_of(pair.far_end);
    cr_assert(usage_descriptors() == descriptors);
    cr_assert(is_ready(sender, POLLOUT, 0) && !is_ready(receiver, POLLIN, 0));
    int queued = 0;
    while (cuseam_channel_send(device, pair.near_end, &message, 0) == CUSEAM_OK) queued++;
    cr_assert(queued > 1 && !is_ready(sender, POLLOUT, 0));
    for (; is_ready(receiver, POLLIN, 0); queued--)
        OK(cuseam_channel_receive(device, pair.far_end, 0, &message));
    cr_assert(queued == 0 && is_ready(sender, POLLOUT, 0));
}

static void send_numbers(cuseam_channel *channel) {
    for (int n = 0; n < MESSAGES; n++)
        send_message(channel, (cuseam_message){.tag_size = 1, .tag = {(uint8_t)n}});
}

Test(polling, a_loop_that_never_waits_in_cuseam_gets_every_message_and_then_the_peers_end) {
    const peer sender = peer_start(send_numbers);
    test_open();
    cuseam_channel *channel = peer_channel(sender);
    cuseam_status status = CUSEAM_ERROR_TIMEOUT;
    int count = 0;
    while (status == CUSEAM_ERROR_TIMEOUT) {
        cr_assert(is_ready(handle_of(channel), POLLIN, LONG_WAIT_MS));
        while ((status = cuseam_channel_receive(device, channel, 0, &message)) == CUSEAM_OK)
            cr_assert(message.tag[0] == (uint8_t)count++);
    }
    cr_assert(status == CUSEAM_ERROR_PEER_LOST && count == MESSAGES);
    test_expect_exit_success(sender.id);
}
