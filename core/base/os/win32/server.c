/* Listening and connecting. A pipe's name lasts as long as any connection through it, so it cannot tell
   whether a server is alive. A second pipe, which only the server holds, does. */
#include "base/os/thread.h"
#include "base/os/win32/socket.h"

#define CHANNEL_PREFIX SEAM_PIPE_FOLDER "cuseam."
#define CLAIM_PREFIX SEAM_PIPE_FOLDER "cuseam-listener."

enum { LONGEST_ADDRESS = 200 }; /* a pipe's whole name has at most 256 characters */

struct seam_server {
    wchar_t *name;
    seam_access access;
    HANDLE claim;
    HANDLE next; /* what the next client connects to; only the accepting thread uses it */
    seam_mutex mutex;
    seam_condition idle;
    bool accepting;
};

static cuseam_status make_name(const char *prefix, const char *address, wchar_t **name) {
    char text[sizeof CLAIM_PREFIX + LONGEST_ADDRESS];
    *name = NULL;
    if (strlen(address) > LONGEST_ADDRESS)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                         "the address has %zu bytes, but a pipe's name takes %d; use a shorter one",
                         strlen(address), LONGEST_ADDRESS);
    (void)snprintf(text, sizeof text, "%s%s", prefix, address);
    const cuseam_status status = seam_widen(text, name);
    return status == CUSEAM_ERROR_NOT_FOUND ? CUSEAM_ERROR_INVALID_ARGUMENT : status;
}

static cuseam_status failure_at(DWORD error, const char *action, const char *address) {
    char what[LONGEST_ADDRESS + 64];
    (void)snprintf(what, sizeof what, "cannot %s \"%s\"", action, address);
    return seam_failure_from(error, what);
}

static cuseam_status not_ours(const char *address) {
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                     "\"%s\" belongs to another user, or only one of the two processes is elevated; run both "
                     "alike or choose another address",
                     address);
}

/* Whoever makes a name first decides who may use it. */
static cuseam_status check_owner(HANDLE pipe, seam_access *access, const char *address) {
    seam_ownership ownership;
    CUSEAM_TRY(seam_ownership_query(pipe, address, access, &ownership));
    return ownership.is_ours && !ownership.others_can_write ? CUSEAM_OK : not_ours(address);
}

static cuseam_status listen_privately(seam_server *server, const char *address) {
    wchar_t *claim_name;
    CUSEAM_TRY(seam_access_init(&server->access, TokenOwner));
    CUSEAM_TRY(make_name(CHANNEL_PREFIX, address, &server->name));
    CUSEAM_TRY(make_name(CLAIM_PREFIX, address, &claim_name));
    DWORD error = seam_pipe_create(claim_name, &server->access, true, &server->claim);
    free(claim_name);
    if (error == ERROR_SUCCESS) error = seam_pipe_create(server->name, &server->access, false, &server->next);
    if (error == ERROR_ACCESS_DENIED || error == ERROR_PIPE_BUSY)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "\"%s\" is in use; stop its listener or choose another address", address);
    if (error != ERROR_SUCCESS) return failure_at(error, "listen at", address);
    const cuseam_status status = check_owner(server->next, &server->access, address);
    if (status == CUSEAM_OK) return status;
    CloseHandle(server->next); /* unread, since a stranger may have written to it */
    server->next = NULL;
    return status;
}

cuseam_status seam_server_open(const char *address, seam_server **server) {
    *server = calloc(1, sizeof **server);
    if (!*server) return SEAM_NO_MEMORY("a listener");
    seam_mutex_init(&(*server)->mutex);
    seam_condition_init(&(*server)->idle);
    const cuseam_status status = listen_privately(*server, address);
    if (status == CUSEAM_OK) return status;
    seam_server_close(*server, false);
    *server = NULL;
    return status;
}

/* A client that came before the call, or has even left again, counts. If no new end can be made, it stays for
   the next call. */
static DWORD take_client(seam_server *server, uint64_t deadline_ns, HANDLE *pipe) {
    HANDLE fresh;
    DWORD size = 0, error = seam_pipe_do(server->next, SEAM_PIPE_ACCEPT, NULL, &size, deadline_ns);
    if (error != ERROR_SUCCESS && error != ERROR_PIPE_CONNECTED && error != ERROR_NO_DATA) return error;
    if ((error = seam_pipe_create(server->name, &server->access, false, &fresh)) != ERROR_SUCCESS)
        return error;
    *pipe = server->next;
    server->next = fresh;
    return ERROR_SUCCESS;
}

cuseam_status seam_server_accept(seam_server *server, uint64_t deadline_ns, seam_socket **connection) {
    HANDLE pipe = NULL;
    DWORD error = ERROR_TIMEOUT;
    *connection = NULL;
    seam_mutex_lock(&server->mutex);
    while (server->accepting && seam_now_ns() < deadline_ns)
        seam_condition_wait_until(&server->idle, &server->mutex, deadline_ns);
    if (!server->accepting) {
        server->accepting = true;
        seam_mutex_unlock(&server->mutex);
        error = take_client(server, deadline_ns, &pipe);
        seam_mutex_lock(&server->mutex);
        server->accepting = false;
        seam_condition_broadcast(&server->idle);
    }
    seam_mutex_unlock(&server->mutex);
    if (error == ERROR_SUCCESS) return seam_socket_wrap(pipe, connection);
    if (error == ERROR_TIMEOUT)
        return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT, "no process connected within the time limit");
    return seam_failure_from(error, "cannot accept a connection");
}

cuseam_status seam_server_poll_handle(const seam_server *server, cuseam_os_handle *handle) {
    (void)server;
    *handle = CUSEAM_OS_HANDLE_NONE;
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "Windows has no handle that tells when a pipe has a client; "
                                               "accept on a thread, or with a timeout of 0");
}

void seam_server_close(seam_server *server, bool forked) {
    (void)forked;
    if (server->next) seam_socket_discard(server->next);
    if (server->claim) CloseHandle(server->claim);
    free(server->name);
    free(server);
}

static cuseam_status await_server(const wchar_t *name, const char *address, uint64_t deadline_ns,
                                  HANDLE *pipe) {
    for (;;) {
        const DWORD error = seam_pipe_open(name, pipe);
        if (error == ERROR_SUCCESS) return CUSEAM_OK;
        if (error == ERROR_ACCESS_DENIED) return not_ours(address);
        if (error != ERROR_FILE_NOT_FOUND && error != ERROR_PIPE_BUSY)
            return failure_at(error, "connect to", address);
        if (seam_now_ns() >= deadline_ns)
            return SEAM_FAIL(CUSEAM_ERROR_TIMEOUT, "nothing listened at \"%s\" within the time limit",
                             address);
        seam_sleep_ns(CUSEAM_MILLISECONDS(2));
    }
}

cuseam_status seam_socket_connect(const char *address, uint64_t deadline_ns, seam_socket **connection) {
    seam_access access;
    wchar_t *name;
    HANDLE pipe;
    *connection = NULL;
    CUSEAM_TRY(seam_access_init(&access, TokenOwner));
    CUSEAM_TRY(make_name(CHANNEL_PREFIX, address, &name));
    cuseam_status status = await_server(name, address, deadline_ns, &pipe);
    free(name);
    CUSEAM_TRY(status);
    if ((status = check_owner(pipe, &access, address)) == CUSEAM_OK)
        return seam_socket_wrap(pipe, connection);
    CloseHandle(pipe);
    return status;
}
