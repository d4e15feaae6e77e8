/* Local connections that carry packets of one size, with OS handles: Unix sockets, or named pipes.

   Every function but the two that close is safe from several threads at once. A deadline is on the clock of
   seam_now_ns(); one that has passed still gets one try, and then CUSEAM_ERROR_TIMEOUT. */
#ifndef SEAM_OS_SOCKET_H
#define SEAM_OS_SOCKET_H

#include <cuseam/os_handle.h>
#include <cuseam/status.h>

enum { SEAM_PACKET_SIZE = 320, SEAM_PACKET_HANDLES = 7 };

/* A received packet is what the peer sent, right or wrong, so either count may pass its array's length.
   The bytes beyond are dropped and the handles beyond are closed. */
typedef struct seam_packet {
    uint8_t bytes[SEAM_PACKET_SIZE];
    size_t size;
    cuseam_os_handle handles[SEAM_PACKET_HANDLES];
    size_t handle_count;
} seam_packet;

static inline void seam_packet_close_handles(seam_packet *packet) {
    for (size_t i = 0; i < packet->handle_count && i < SEAM_PACKET_HANDLES; i++)
        cuseam_os_handle_close(&packet->handles[i]);
    packet->handle_count = 0;
}

typedef struct seam_server seam_server;
typedef struct seam_socket seam_socket;

/* Only this user can connect. An address that is too long gives CUSEAM_ERROR_LIMIT, and one that a live
   server or another kind of file has gives CUSEAM_ERROR_INVALID_ARGUMENT. `address` is not empty. */
cuseam_status seam_server_open(const char *address, seam_server **server);
cuseam_status seam_server_accept(seam_server *server, uint64_t deadline_ns, seam_socket **connection);
/* Both give the descriptor to wait on, which stays ours, or CUSEAM_ERROR_UNSUPPORTED. */
cuseam_status seam_server_poll_handle(const seam_server *server, cuseam_os_handle *handle);
cuseam_status seam_socket_poll_handle(const seam_socket *connection, cuseam_os_handle *handle);
/* A forked child leaves the address to its parent. */
void seam_server_close(seam_server *server, bool forked);

/* Waits for a server to appear. */
cuseam_status seam_socket_connect(const char *address, uint64_t deadline_ns, seam_socket **connection);
/* Duplicates an open handle and changes none of its modes. CUSEAM_ERROR_INVALID_ARGUMENT unless it is a
   connection that can carry handles. */
cuseam_status seam_socket_adopt(cuseam_os_handle handle, seam_socket **connection);
/* The peer can still receive what was sent. Takes no lock. */
void seam_socket_close(seam_socket *connection);

/* Sends a whole packet or nothing; the handles stay the caller's. May give CUSEAM_ERROR_PEER_LOST. */
cuseam_status seam_socket_send(seam_socket *connection, const seam_packet *packet, uint64_t deadline_ns);
/* On success the caller closes the handles. A part that has come by the deadline is kept for the next call.
   Gives CUSEAM_ERROR_PEER_LOST once the peer has closed and all that it sent was received. */
cuseam_status seam_socket_receive(seam_socket *connection, uint64_t deadline_ns, seam_packet *packet);

#endif
