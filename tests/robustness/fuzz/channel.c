/* Sends a channel's receiving side any bytes and any number of descriptors, over a real socket. What it
   accepts must be exactly what the encoder writes, and no descriptor may stay open. */
#include "sharing/wire.h"

#include <assert.h>
#include <sys/socket.h>

enum { MOST_BYTES = 4 * SEAM_PACKET_SIZE, MOST_DESCRIPTORS = 15 };

/* The start of an input. The rest is XORed onto valid messages, so that mutations get past the first checks.
 */
typedef struct plan {
    uint16_t stream : 1, memory : 1, timeline : 1, handles : 3, first_descriptors : 4, later_descriptors : 2;
    uint16_t size, split;
} plan;

static void send_piece(int sender, const uint8_t *bytes, size_t size, size_t descriptors) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))] = {0};
    int errors[MOST_DESCRIPTORS];
    for (size_t i = 0; i < MOST_DESCRIPTORS; i++) errors[i] = STDERR_FILENO;
    struct iovec piece = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (descriptors) {
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(descriptors * sizeof(int));
        struct cmsghdr *header = (struct cmsghdr *)(void *)control;
        *header = (struct cmsghdr){CMSG_LEN(descriptors * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), errors, descriptors * sizeof(int));
    }
    const ssize_t sent = sendmsg(sender, &message, 0);
    assert(sent == (ssize_t)size);
}

static void check_packet(const seam_packet *packet) {
    seam_wire_message message;
    seam_packet again;
    const cuseam_status status = seam_wire_decode(packet, &message);
    assert(status == CUSEAM_OK || status == CUSEAM_ERROR_INVALID_MESSAGE);
    if (status != CUSEAM_OK) return;
    assert(!message.has_memory ||
           (message.memory.size && message.memory.size <= message.memory.allocation_size));
    seam_wire_encode(&message, &again);
    assert(again.size == packet->size && memcmp(again.bytes, packet->bytes, again.size) == 0);
    assert(again.handle_count == packet->handle_count);
    assert(memcmp(again.handles, packet->handles, again.handle_count * sizeof *again.handles) == 0);
}

static void receive_until(seam_socket *connection, cuseam_status end) {
    seam_packet packet;
    cuseam_status status;
    while ((status = seam_socket_receive(connection, 0, &packet)) == CUSEAM_OK) {
        check_packet(&packet);
        seam_packet_close_handles(&packet);
    }
    assert(status == end);
}

static uint32_t open_descriptors(void) {
    uint32_t open = 0;
    for (int i = 0; i < 32; i++) open |= (uint32_t)(fcntl(i, F_GETFD) >= 0) << i;
    return open;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plan how;
    if (size < sizeof how) return 0;
    memcpy(&how, data, sizeof how);

    const seam_wire_message valid = {.has_memory = how.memory,
                                     .has_timeline = how.timeline,
                                     .handle_count = how.handles % (CUSEAM_MAX_OS_HANDLE_COUNT + 1U),
                                     .memory = {.size = 1000, .allocation_size = 4096}};
    seam_packet packet;
    uint8_t bytes[MOST_BYTES];
    seam_wire_encode(&valid, &packet);
    for (size_t i = 0; i < MOST_BYTES; i++)
        bytes[i] = packet.bytes[i % SEAM_PACKET_SIZE] ^ (sizeof how + i < size ? data[sizeof how + i] : 0);
    const size_t total = (SEAM_PACKET_SIZE + how.size) % MOST_BYTES, first = total - how.split % (total + 1);

    const uint32_t before = open_descriptors();
    int pair[2];
    seam_socket *connection;
    if (socketpair(AF_UNIX, how.stream ? SOCK_STREAM : SOCK_SEQPACKET, 0, pair) != 0) abort();
    if (seam_socket_adopt(pair[0], &connection) != CUSEAM_OK) abort();
    close(pair[0]);
    send_piece(pair[1], bytes, first, how.first_descriptors);
    receive_until(connection, CUSEAM_ERROR_TIMEOUT);
    send_piece(pair[1], bytes + first, total - first, how.later_descriptors);
    close(pair[1]);
    receive_until(connection, CUSEAM_ERROR_PEER_LOST);
    seam_socket_close(connection);
    assert(open_descriptors() == before);
    return 0;
}
