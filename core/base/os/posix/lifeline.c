#include "base/os/lifeline.h"

#include "base/message.h"
#include "base/os/process.h"

#include <poll.h>
#include <sys/socket.h>

struct seam_lifeline {
    int descriptor;
    seam_lifeline *next, **link;
};

/* A forked child that kept its copy of an end would hide its parent's death, and Linux has no close-on-fork.
   So all ends are listed, for a fork handler to close. */
static pthread_mutex_t ends_mutex = PTHREAD_MUTEX_INITIALIZER;
static seam_lifeline *ends;

static void lock_ends(void) {
    pthread_mutex_lock(&ends_mutex);
}

static void unlock_ends(void) {
    pthread_mutex_unlock(&ends_mutex);
}

static void close_ends_in_child(void) {
    for (seam_lifeline *end = ends; end; end = end->next) {
        if (end->descriptor >= 0) close(end->descriptor);
        end->descriptor = -1;
    }
    unlock_ends();
}

static pthread_once_t watch_once = PTHREAD_ONCE_INIT;
static bool watching_forks;

static void watch_forks(void) {
    watching_forks = pthread_atfork(lock_ends, unlock_ends, close_ends_in_child) == 0;
}

/* Takes over `descriptor`, also on failure. */
static cuseam_status keep_end(int descriptor, seam_lifeline **lifeline) {
    pthread_once(&watch_once, watch_forks);
    seam_lifeline *end = watching_forks ? malloc(sizeof *end) : NULL;
    if (!end) {
        close(descriptor);
        return SEAM_NO_MEMORY("a timeline's lifeline");
    }
    lock_ends();
    *end = (seam_lifeline){.descriptor = descriptor, .next = ends, .link = &ends};
    if (ends) ends->link = &end->next;
    ends = end;
    unlock_ends();
    *lifeline = end;
    return CUSEAM_OK;
}

cuseam_status seam_lifeline_create(seam_lifeline **lifeline, cuseam_os_handle *other) {
    int pair[2];
    *lifeline = NULL;
    *other = CUSEAM_OS_HANDLE_NONE;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return seam_system_failure("cannot create a timeline's lifeline");
    const cuseam_status status = keep_end(pair[0], lifeline);
    if (status == CUSEAM_OK)
        *other = pair[1];
    else
        close(pair[1]);
    return status;
}

cuseam_status seam_lifeline_adopt(cuseam_os_handle handle, seam_lifeline **lifeline) {
    int domain = 0;
    socklen_t size = sizeof domain;
    *lifeline = NULL;
    if (getsockopt((int)handle, SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0 || domain != AF_UNIX)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the timeline's lifeline is not a Unix socket");
    const cuseam_os_handle copy = cuseam_os_handle_duplicate(handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return seam_system_failure("cannot keep a timeline's lifeline");
    return keep_end((int)copy, lifeline);
}

bool seam_lifeline_is_cut(const seam_lifeline *lifeline) {
    struct pollfd watched = {.fd = lifeline->descriptor, .events = POLLIN};
    return poll(&watched, 1, 0) > 0;
}

void seam_lifeline_close(seam_lifeline *lifeline) {
    if (!lifeline) return;
    lock_ends();
    *lifeline->link = lifeline->next;
    if (lifeline->next) lifeline->next->link = lifeline->link;
    if (lifeline->descriptor >= 0) close(lifeline->descriptor);
    unlock_ends();
    free(lifeline);
}
