/* Packets over a pipe. A pipe carries no handles, so the sender duplicates them into the receiving process
   and writes their numbers. They then outlive the sender, and whoever ends a packet's life closes them: the
   sender if the write fails, and else the receiver, even if it only closes the connection. */
#include "base/os/win32/socket.h"

#include "base/os/shared_memory.h"
#include "base/os/thread.h"

struct seam_socket {
    HANDLE pipe;
    HANDLE peer; /* the process; while it is open its id is not used again */
    DWORD peer_id, peer_error;
};

/* A packet without handles is written as its bytes alone. */
typedef struct frame {
    uint8_t bytes[SEAM_PACKET_SIZE];
    char mark[4];
    uint32_t handle_count;
    cuseam_os_handle handles[SEAM_PACKET_HANDLES];
} frame;

static const char handles_mark[4] = {'H', 'N', 'D', 'L'};

/* Release 1.0 finds handles only in a frame of three slots, so a frame is longer only when it must be. */
static DWORD frame_size(size_t handle_count) {
    enum { LEAST_SLOTS = 3 };
    const size_t slots = handle_count > LEAST_SLOTS ? handle_count : LEAST_SLOTS;
    return (DWORD)(offsetof(frame, handles) + slots * sizeof(cuseam_os_handle));
}

/* A pipe cannot be closed for writing first, so handles that came between the last read and the close would
   stay open for good. Each process has a named mutex that shuts out senders for that moment. It only prevents
   a leak, so one that cannot be had in time is done without: a stopped peer must not block a close. */
static HANDLE enter_gate(DWORD receiver_id) {
    enum { PATIENCE_MS = 250 };
    char name[64];
    (void)snprintf(name, sizeof name, "Global\\cuseam-handles.%lu", receiver_id);
    HANDLE gate = CreateMutexA(NULL, FALSE, name);
    const DWORD waited = gate ? WaitForSingleObject(gate, PATIENCE_MS) : WAIT_FAILED;
    if (waited == WAIT_OBJECT_0 || waited == WAIT_ABANDONED) return gate;
    if (gate) CloseHandle(gate);
    return NULL;
}

static void leave_gate(HANDLE gate) {
    if (!gate) return;
    ReleaseMutex(gate);
    CloseHandle(gate);
}

static DWORD read_packet(HANDLE pipe, uint64_t deadline_ns, seam_packet *packet) {
    frame got = {0}, excess;
    DWORD size = sizeof got, error = seam_pipe_do(pipe, SEAM_PIPE_READ, &got, &size, deadline_ns);
    if (error != ERROR_SUCCESS && error != ERROR_MORE_DATA) return error;
    *packet = (seam_packet){.size = size + (error == ERROR_MORE_DATA)};
    memcpy(packet->bytes, got.bytes, sizeof got.bytes);
    while (error == ERROR_MORE_DATA) {
        size = sizeof excess;
        error = seam_pipe_do(pipe, SEAM_PIPE_READ, &excess, &size, 0);
    }
    if (memcmp(got.mark, handles_mark, sizeof got.mark) != 0 || got.handle_count > SEAM_PACKET_HANDLES ||
        packet->size != frame_size(got.handle_count))
        return ERROR_SUCCESS;
    packet->size = SEAM_PACKET_SIZE;
    for (uint32_t i = 0; i < got.handle_count; i++)
        if (seam_handle_is_open(got.handles[i])) packet->handles[packet->handle_count++] = got.handles[i];
    return ERROR_SUCCESS;
}

/* It reads what is there at the start, so that a peer that keeps sending cannot hold it up. */
void seam_socket_discard(HANDLE pipe) {
    HANDLE gate = enter_gate(GetCurrentProcessId());
    seam_packet packet;
    DWORD waiting = 0;
    PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL);
    for (DWORD most = waiting / SEAM_PACKET_SIZE; most > 0 && read_packet(pipe, 0, &packet) == ERROR_SUCCESS;
         most--)
        seam_packet_close_handles(&packet);
    CloseHandle(pipe);
    leave_gate(gate);
}

/* The ids are of the processes that made the two ends, whoever has them now. */
static bool query_ends(HANDLE pipe, ULONG *own_id, ULONG *peer_id) {
    DWORD flags;
    if (!GetNamedPipeInfo(pipe, &flags, NULL, NULL, NULL)) return false;
    const bool is_server = flags & PIPE_SERVER_END;
    return GetNamedPipeServerProcessId(pipe, is_server ? own_id : peer_id) &&
           GetNamedPipeClientProcessId(pipe, is_server ? peer_id : own_id);
}

/* A peer that cannot be opened, or has gone, may still have sent packets. */
cuseam_status seam_socket_wrap(HANDLE pipe, seam_socket **connection) {
    ULONG own_id;
    seam_socket *made = *connection = calloc(1, sizeof *made);
    if (!made) {
        seam_socket_discard(pipe);
        return SEAM_NO_MEMORY("a channel");
    }
    made->pipe = pipe;
    if (query_ends(pipe, &own_id, &made->peer_id))
        made->peer = OpenProcess(PROCESS_DUP_HANDLE, FALSE, made->peer_id);
    if (!made->peer) made->peer_error = GetLastError();
    return CUSEAM_OK;
}

cuseam_status seam_socket_adopt(cuseam_os_handle handle, seam_socket **connection) {
    HANDLE theirs = seam_to_handle(handle);
    ULONG own_id, peer_id;
    *connection = NULL;
    if (!seam_pipe_is_usable(theirs))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "the handle is not a named pipe with FILE_FLAG_OVERLAPPED, PIPE_WAIT and "
                         "PIPE_READMODE_MESSAGE");
    const bool listens =
        !PeekNamedPipe(theirs, NULL, 0, NULL, NULL, NULL) && GetLastError() == ERROR_BAD_PIPE;
    if (listens || !query_ends(theirs, &own_id, &peer_id))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the pipe is not connected");
    if (own_id != GetCurrentProcessId())
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "process %lu opened this end of the pipe, so the peer would send its handles there; "
                         "open the pipe by name in this process",
                         own_id);
    const cuseam_os_handle copy = cuseam_os_handle_duplicate(handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return seam_system_failure("cannot duplicate the pipe's handle");
    return seam_socket_wrap(seam_to_handle(copy), connection);
}

cuseam_status seam_socket_poll_handle(const seam_socket *connection, cuseam_os_handle *handle) {
    (void)connection;
    *handle = CUSEAM_OS_HANDLE_NONE;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "Windows has no handle that tells when a pipe has a message; "
                                               "receive on a thread, or with a timeout of 0");
}

void seam_socket_close(seam_socket *connection) {
    seam_socket_discard(connection->pipe);
    if (connection->peer) CloseHandle(connection->peer);
    free(connection);
}

static cuseam_status outcome_of(DWORD error, const char *timeout_message, const char *what) {
    if (error == ERROR_SUCCESS) return CUSEAM_OK;
    if (error == ERROR_TIMEOUT) return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT, "%s", timeout_message);
    if (seam_pipe_is_broken(error))
        return SEAM_FAIL(CUSEAM_ERROR_PEER_LOST, "the process at the channel's other end died or closed it");
    return seam_failure_from(error, what);
}

static DWORD give_handles(const seam_socket *connection, const seam_packet *packet, frame *sent) {
    if (!connection->peer) return connection->peer_error;
    for (; sent->handle_count < packet->handle_count; sent->handle_count++) {
        HANDLE given;
        if (!DuplicateHandle(GetCurrentProcess(), seam_to_handle(packet->handles[sent->handle_count]),
                             connection->peer, &given, 0, FALSE, DUPLICATE_SAME_ACCESS))
            return GetLastError();
        sent->handles[sent->handle_count] = seam_from_handle(given);
    }
    return ERROR_SUCCESS;
}

static void take_handles_back(const seam_socket *connection, frame *sent) {
    while (sent->handle_count > 0) {
        HANDLE taken;
        if (DuplicateHandle(connection->peer, seam_to_handle(sent->handles[--sent->handle_count]),
                            GetCurrentProcess(), &taken, 0, FALSE,
                            DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE))
            CloseHandle(taken);
    }
}

/* A process that is ending refuses handles a little before its pipes break. */
static bool has_ended(const seam_socket *connection) {
    enum { ENDING_MS = 1000 };
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, connection->peer_id);
    if (!process) return GetLastError() == ERROR_INVALID_PARAMETER;
    const bool ended = WaitForSingleObject(process, connection->peer ? ENDING_MS : 0) == WAIT_OBJECT_0;
    CloseHandle(process);
    return ended;
}

/* Never waits for room, since it holds the gate. */
static DWORD try_with_handles(const seam_socket *connection, const seam_packet *packet, frame *sent) {
    DWORD size = frame_size(packet->handle_count);
    HANDLE gate = enter_gate(connection->peer_id);
    DWORD error = give_handles(connection, packet, sent);
    const bool given = error == ERROR_SUCCESS;
    if (given) error = seam_pipe_do(connection->pipe, SEAM_PIPE_WRITE, sent, &size, 0);
    if (error != ERROR_SUCCESS) take_handles_back(connection, sent);
    leave_gate(gate);
    return !given && has_ended(connection) ? ERROR_BROKEN_PIPE : error;
}

cuseam_status seam_socket_send(seam_socket *connection, const seam_packet *packet, uint64_t deadline_ns) {
    static const char full[] = "the peer's queue stayed full for the whole time limit; it must receive";
    frame sent = {0};
    DWORD size = (DWORD)packet->size, error;
    memcpy(sent.bytes, packet->bytes, sizeof sent.bytes);
    memcpy(sent.mark, handles_mark, sizeof sent.mark);
    if (packet->handle_count == 0)
        return outcome_of(seam_pipe_do(connection->pipe, SEAM_PIPE_WRITE, &sent, &size, deadline_ns), full,
                          "cannot send on the channel");
    while ((error = try_with_handles(connection, packet, &sent)) == ERROR_TIMEOUT &&
           seam_now_ns() < deadline_ns)
        seam_sleep_ns(CUSEAM_MILLISECONDS(2));
    return outcome_of(error, full, "cannot send handles to the peer, which must run as the same user");
}

cuseam_status seam_socket_receive(seam_socket *connection, uint64_t deadline_ns, seam_packet *packet) {
    return outcome_of(read_packet(connection->pipe, deadline_ns, packet),
                      "no message came within the time limit", "cannot receive on the channel");
}
