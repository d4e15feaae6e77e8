#include "base/os/socket.h"

#include "base/message.h"
#include "base/os/file.h"
#include "base/os/posix/close_on_fork.h"
#include "base/os/process.h"
#include "base/os/thread.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#ifndef SCM_PIDFD
#define SCM_PIDFD 4 /* Linux 6.5 */
#endif

enum { OWNER_ONLY = S_IRUSR | S_IWUSR, NS_PER_MS = 1000000 };

struct seam_server {
    seam_descriptor descriptor;
    char *path; /* absolute, since the program may change its folder */
    seam_file_info file;
};

struct seam_socket {
    seam_descriptor descriptor;
    bool is_stream;
    seam_mutex sending, receiving;
    bool torn;           /* a stream took only part of a packet */
    seam_packet arrived; /* a stream may deliver a packet in parts */
    bool starved;        /* some of its descriptors did not fit into this process */
};

static cuseam_status failure_at(const char *action, const char *address) {
    char what[sizeof(struct sockaddr_un) + 64];
    const int error = errno;
    (void)snprintf(what, sizeof what, "cannot %s \"%s\"", action, address);
    errno = error;
    return seam_system_failure(what);
}

static cuseam_status peer_lost(void) {
    return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST, "the process at the channel's other end died or closed it");
}

/* Succeeds when the call is worth another try. */
static cuseam_status await(int descriptor, short events, uint64_t deadline_ns, const char *timeout_message) {
    const uint64_t now = seam_now_ns();
    if (now >= deadline_ns) return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT, "%s", timeout_message);
    const uint64_t milliseconds = (deadline_ns - now - 1) / NS_PER_MS + 1;
    struct pollfd watched = {.fd = descriptor, .events = events};
    if (poll(&watched, 1, milliseconds < INT32_MAX ? (int)milliseconds : INT32_MAX) < 0 && errno != EINTR)
        return seam_system_failure("cannot wait for a socket");
    return CUSEAM_OK;
}

static bool would_block(void) {
    return errno == EAGAIN || errno == EINTR;
}

static cuseam_status make_name(const char *address, struct sockaddr_un *name) {
    const size_t length = strlen(address);
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length >= sizeof name->sun_path)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                         "the address has %zu bytes, but a Unix socket's path takes %zu; use a shorter or a "
                         "relative path",
                         length, sizeof name->sun_path - 1);
    memcpy(name->sun_path, address, length);
    return CUSEAM_OK;
}

static int open_socket(int type) {
    return socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* Takes over `descriptor`, also on failure. */
static cuseam_status wrap(int descriptor, bool is_stream, seam_socket **connection) {
    seam_socket *made = calloc(1, sizeof *made);
    if (!made) close(descriptor);
    const cuseam_status status =
        made ? seam_descriptor_keep(&made->descriptor, descriptor) : SEAM_NO_MEMORY("a channel");
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }
    made->is_stream = is_stream;
    seam_mutex_init(&made->sending);
    seam_mutex_init(&made->receiving);
    *connection = made;
    return CUSEAM_OK;
}

static cuseam_status refuse_other_file(const char *address) {
    struct stat file;
    if (stat(address, &file) != 0 || S_ISSOCK(file.st_mode)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                     "\"%s\" exists and is not a socket; choose another address", address);
}

/* The probe is of another type than our servers, so a live one refuses it without seeing a connection. */
static cuseam_status remove_if_dead(const struct sockaddr_un *name) {
    const char *address = name->sun_path;
    CUSEAM_TRY(refuse_other_file(address));
    const int probe = open_socket(SOCK_STREAM);
    if (probe < 0) return failure_at("listen at", address);
    const bool dead =
        connect(probe, (const struct sockaddr *)name, sizeof *name) != 0 && errno == ECONNREFUSED;
    close(probe);
    struct stat file;
    if (!dead || lstat(address, &file) != 0 || !S_ISSOCK(file.st_mode))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "\"%s\" is in use; stop its listener or choose another address", address);
    return unlink(address) == 0 ? CUSEAM_OK : failure_at("replace the dead socket", address);
}

static cuseam_status bind_name(int descriptor, const struct sockaddr_un *name) {
    if (bind(descriptor, (const struct sockaddr *)name, sizeof *name) == 0) return CUSEAM_OK;
    if (errno == EADDRINUSE) {
        CUSEAM_TRY(remove_if_dead(name));
        if (bind(descriptor, (const struct sockaddr *)name, sizeof *name) == 0) return CUSEAM_OK;
    }
    return failure_at("listen at", name->sun_path);
}

/* Linux gives the file the mode that the socket had before the bind. Sandboxes that emulate Linux may not,
   and nobody can connect before the listen, so the mode is put right in between. */
static cuseam_status listen_privately(seam_server *server, const struct sockaddr_un *name) {
    const char *address = name->sun_path;
    const int descriptor = open_socket(SOCK_SEQPACKET);
    if (descriptor < 0) return failure_at("listen at", address);
    CUSEAM_TRY(seam_descriptor_keep(&server->descriptor, descriptor));
    (void)fchmod(descriptor, OWNER_ONLY);
    CUSEAM_TRY(bind_name(descriptor, name));
    struct stat file;
    cuseam_status status;
    if (lstat(address, &file) != 0 ||
        (S_ISSOCK(file.st_mode) && (file.st_mode & ACCESSPERMS) != OWNER_ONLY &&
         chmod(address, OWNER_ONLY) != 0) ||
        listen(descriptor, SOMAXCONN) != 0)
        status = failure_at("listen at", address);
    else
        status = seam_path_resolve(address, &server->path);
    if (status == CUSEAM_OK)
        server->file = seam_file_query(address);
    else
        unlink(address);
    return status;
}

cuseam_status seam_server_open(const char *address, seam_server **server) {
    struct sockaddr_un name;
    *server = NULL;
    CUSEAM_TRY(make_name(address, &name));
    seam_server *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a listener");
    const cuseam_status status = listen_privately(made, &name);
    if (status == CUSEAM_OK)
        *server = made;
    else
        seam_server_close(made, false);
    return status;
}

cuseam_status seam_server_accept(seam_server *server, uint64_t deadline_ns, seam_socket **connection) {
    *connection = NULL;
    for (;;) {
        const int descriptor = accept4(server->descriptor.number, NULL, NULL, SOCK_CLOEXEC);
        if (descriptor >= 0) return wrap(descriptor, false, connection);
        if (!would_block() && errno != ECONNABORTED) return seam_system_failure("cannot accept a connection");
        CUSEAM_TRY(await(server->descriptor.number, POLLIN, deadline_ns,
                         "no process connected within the time limit"));
    }
}

cuseam_status seam_server_poll_handle(const seam_server *server, cuseam_os_handle *handle) {
    *handle = server->descriptor.number;
    return CUSEAM_OK;
}

void seam_server_close(seam_server *server, bool forked) {
    if (server->path && !forked) {
        const seam_file_info now = seam_file_query(server->path);
        if (now.volume == server->file.volume && now.index == server->file.index) unlink(server->path);
    }
    seam_descriptor_close(&server->descriptor);
    free(server->path);
    free(server);
}

static cuseam_status connect_name(int descriptor, const struct sockaddr_un *name, uint64_t deadline_ns) {
    const char *address = name->sun_path;
    const uint64_t pause = CUSEAM_MILLISECONDS(2);
    while (connect(descriptor, (const struct sockaddr *)name, sizeof *name) != 0) {
        if (errno == EPROTOTYPE)
            return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                             "\"%s\" is not a cuseam listener; connect to it yourself and use "
                             "cuseam_channel_adopt",
                             address);
        if (!would_block() && errno != ENOENT && errno != ECONNREFUSED)
            return failure_at("connect to", address);
        CUSEAM_TRY(refuse_other_file(address));
        if (seam_now_ns() >= deadline_ns)
            return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT, "nothing listened at \"%s\" within the time limit",
                             address);
        seam_sleep_ns(pause);
    }
    return CUSEAM_OK;
}

cuseam_status seam_socket_connect(const char *address, uint64_t deadline_ns, seam_socket **connection) {
    struct sockaddr_un name;
    *connection = NULL;
    CUSEAM_TRY(make_name(address, &name));
    const int descriptor = open_socket(SOCK_SEQPACKET);
    if (descriptor < 0) return failure_at("connect to", address);
    const cuseam_status status = connect_name(descriptor, &name, deadline_ns);
    if (status == CUSEAM_OK) return wrap(descriptor, false, connection);
    close(descriptor);
    return status;
}

static int socket_option(int descriptor, int option) {
    int value = -1;
    socklen_t size = sizeof value;
    return getsockopt(descriptor, SOL_SOCKET, option, &value, &size) == 0 ? value : -1;
}

cuseam_status seam_socket_adopt(cuseam_os_handle handle, seam_socket **connection) {
    const int theirs = (int)handle, type = socket_option(theirs, SO_TYPE);
    struct sockaddr_un peer;
    socklen_t size = sizeof peer;
    *connection = NULL;
    if (socket_option(theirs, SO_DOMAIN) != AF_UNIX || (type != SOCK_STREAM && type != SOCK_SEQPACKET))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "descriptor %d is not a Unix socket of type SOCK_STREAM or SOCK_SEQPACKET", theirs);
    if (getpeername(theirs, (struct sockaddr *)&peer, &size) != 0)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "socket %d is not connected", theirs);
    const cuseam_os_handle copy = cuseam_os_handle_duplicate(handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return seam_system_failure("cannot duplicate the socket");
    return wrap((int)copy, type == SOCK_STREAM, connection);
}

/* A receive never reads ahead, so no whole message waits where `poll` cannot see it. */
cuseam_status seam_socket_poll_handle(const seam_socket *connection, cuseam_os_handle *handle) {
    *handle = connection->descriptor.number;
    return CUSEAM_OK;
}

void seam_socket_close(seam_socket *connection) {
    seam_packet_close_handles(&connection->arrived);
    seam_descriptor_close(&connection->descriptor);
    free(connection);
}

/* Sends from byte `*sent` on, without blocking. The handles go with the first byte. */
static cuseam_status send_some(int descriptor, const seam_packet *packet, size_t *sent) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(SEAM_PACKET_HANDLES * sizeof(int))] = {0};
    struct iovec part = {.iov_base = (void *)(packet->bytes + *sent), .iov_len = packet->size - *sent};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (*sent == 0 && packet->handle_count > 0) {
        int descriptors[SEAM_PACKET_HANDLES];
        const size_t size = packet->handle_count * sizeof(int);
        for (size_t i = 0; i < packet->handle_count; i++) descriptors[i] = (int)packet->handles[i];
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *header = (struct cmsghdr *)(void *)control;
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(size);
        memcpy(CMSG_DATA(header), descriptors, size);
    }
    const ssize_t count = sendmsg(descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) *sent += (size_t)count;
    if (count >= 0 || would_block()) return CUSEAM_OK;
    if (errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN) return peer_lost();
    return seam_system_failure("cannot send on the channel");
}

static const char queue_full[] = "the peer's queue stayed full for the whole time limit; it must receive";

/* Linux takes a packet this small whole or not at all. Where a stream does take a part, the rest has to
   follow before any other packet, whatever the deadline. */
static cuseam_status send_whole_or_nothing(seam_socket *connection, const seam_packet *packet, size_t *sent) {
    if (connection->torn)
        return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST, "the peer stopped reading in the middle of a message");
    cuseam_status status = send_some(connection->descriptor.number, packet, sent);
    const uint64_t deadline_ns = seam_deadline(CUSEAM_MILLISECONDS(1000));
    while (status == CUSEAM_OK && *sent > 0 && *sent < packet->size) {
        status = await(connection->descriptor.number, POLLOUT, deadline_ns, queue_full);
        if (status == CUSEAM_OK) status = send_some(connection->descriptor.number, packet, sent);
        connection->torn = status != CUSEAM_OK;
    }
    return status;
}

cuseam_status seam_socket_send(seam_socket *connection, const seam_packet *packet, uint64_t deadline_ns) {
    for (;;) {
        size_t sent = 0;
        seam_mutex_lock(&connection->sending);
        const cuseam_status status = send_whole_or_nothing(connection, packet, &sent);
        seam_mutex_unlock(&connection->sending);
        if (status != CUSEAM_OK || sent > 0) return status;
        CUSEAM_TRY(await(connection->descriptor.number, POLLOUT, deadline_ns, queue_full));
    }
}

/* An adopted socket may be set to deliver the sender's credentials and a descriptor of its process too. */
static void collect_handles(struct msghdr *message, seam_packet *packet) {
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        const bool sent = header->cmsg_type == SCM_RIGHTS;
        if (header->cmsg_level != SOL_SOCKET || (!sent && header->cmsg_type != SCM_PIDFD)) continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(header) + at, sizeof descriptor);
            if (sent && packet->handle_count < SEAM_PACKET_HANDLES)
                packet->handles[packet->handle_count] = descriptor;
            else
                close(descriptor);
            packet->handle_count += sent;
        }
    }
}

static bool hung_up(int descriptor) {
    struct pollfd watched = {.fd = descriptor, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
}

/* Adds to `arrived` what is there now. */
static cuseam_status receive_some(seam_socket *connection, bool *complete) {
    seam_packet *packet = &connection->arrived;
    while (!*complete) {
        _Alignas(struct cmsghdr) char control[512];
        struct iovec part = {.iov_base = packet->bytes + packet->size,
                             .iov_len = SEAM_PACKET_SIZE - packet->size};
        struct msghdr message = {
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
        const ssize_t count =
            recvmsg(connection->descriptor.number, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        /* A peer that closed with unread input is reported once, ahead of what it had sent. */
        if (count < 0 && errno == ECONNRESET) continue;
        if (count < 0)
            return would_block() ? CUSEAM_OK : seam_system_failure("cannot receive on the channel");

        collect_handles(&message, packet);
        if (message.msg_flags & MSG_CTRUNC) connection->starved = packet->handle_count <= SEAM_PACKET_HANDLES;
        packet->size += (size_t)count;
        if (!connection->is_stream && (message.msg_flags & MSG_TRUNC)) packet->size++;
        if (packet->size == 0 && packet->handle_count == 0 && hung_up(connection->descriptor.number))
            return peer_lost();
        *complete = !connection->is_stream || count == 0 || packet->size == SEAM_PACKET_SIZE;
    }
    return CUSEAM_OK;
}

static cuseam_status hand_over(seam_socket *connection, seam_packet *packet) {
    *packet = connection->arrived;
    connection->arrived.size = connection->arrived.handle_count = 0;
    if (!connection->starved) return CUSEAM_OK;
    connection->starved = false;
    seam_packet_close_handles(packet);
    return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "a message was dropped, because this process could not take its "
                                          "descriptors; close some or raise `ulimit -n`");
}

cuseam_status seam_socket_receive(seam_socket *connection, uint64_t deadline_ns, seam_packet *packet) {
    for (;;) {
        bool complete = false;
        seam_mutex_lock(&connection->receiving);
        cuseam_status status = receive_some(connection, &complete);
        if (complete) status = hand_over(connection, packet);
        seam_mutex_unlock(&connection->receiving);
        if (complete || status != CUSEAM_OK) return status;
        CUSEAM_TRY(await(connection->descriptor.number, POLLIN, deadline_ns,
                         "no message came within the time limit"));
    }
}
