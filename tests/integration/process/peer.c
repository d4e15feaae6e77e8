#include "peer.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

peer peer_start(void (*script)(cuseam_channel *channel)) {
    int pair[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    const pid_t id = fork();
    close(pair[id != 0]);
    if (id != 0) {
        cr_assert(id > 0);
        return (peer){id, pair[0]};
    }
    const cuseam_instance_options options = test_options();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    MUST(cuseam_instance_create(&options, &instance));
    MUST(cuseam_device_open(instance, test_selector(), &device));
    script(peer_channel((peer){0, pair[1]}));
    MUST(cuseam_instance_destroy(instance));
    _exit(0);
}

cuseam_channel *peer_channel(peer other) {
    cuseam_channel *channel;
    MUST(cuseam_channel_adopt(device, other.socket, &channel));
    close(other.socket);
    return channel;
}

void peer_kill(peer other) {
    int status;
    cr_assert(kill(other.id, SIGKILL) == 0 && waitpid(other.id, &status, 0) == other.id);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the peer had ended with 0x%x", status);
}

cuseam_message receive_message(cuseam_channel *channel) {
    cuseam_message message = {.struct_size = sizeof message};
    MUST(cuseam_channel_receive(device, channel, LONG_WAIT, &message));
    return message;
}

void send_message(cuseam_channel *channel, cuseam_message message) {
    message.struct_size = sizeof message;
    MUST(cuseam_channel_send(device, channel, &message, LONG_WAIT));
}

cuseam_channel *raw_channel(int type, int *raw) {
    int pair[2];
    cr_assert(socketpair(AF_UNIX, type, 0, pair) == 0);
    *raw = pair[1];
    return peer_channel((peer){0, pair[0]});
}

typedef union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
} control;

void raw_send(int raw, const raw_message *message) {
    const size_t size = message->count * sizeof(int);
    control rights = {.bytes = {0}};
    rights.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), message->descriptors, size);
    const struct msghdr header = {.msg_iov = &(struct iovec){(void *)message->bytes, message->size},
                                  .msg_iovlen = 1,
                                  .msg_control = size ? &rights : NULL,
                                  .msg_controllen = size ? CMSG_SPACE(size) : 0};
    cr_assert(sendmsg(raw, &header, 0) == (ssize_t)message->size);
}

raw_message raw_receive(int raw) {
    raw_message message = {.size = MESSAGE_SIZE};
    control rights;
    struct msghdr header = {.msg_iov = &(struct iovec){message.bytes, sizeof message.bytes},
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = sizeof rights};
    cr_assert(recvmsg(raw, &header, 0) == MESSAGE_SIZE);
    if (header.msg_controllen) message.count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(message.descriptors, CMSG_DATA(&rights.header), message.count * sizeof(int));
    return message;
}

void raw_close(raw_message *message) {
    while (message->count) cr_assert(close(message->descriptors[--message->count]) == 0);
}
