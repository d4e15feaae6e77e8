#include "base/os/lifeline.h"

#include "base/message.h"
#include "base/os/posix/close_on_fork.h"
#include "base/os/process.h"

#include <poll.h>
#include <sys/socket.h>

struct seam_lifeline {
    seam_descriptor end;
};

/* Takes over `descriptor`, also on failure. */
static cuseam_status keep_end(int descriptor, seam_lifeline **lifeline) {
    seam_lifeline *made = malloc(sizeof *made);
    if (!made) close(descriptor);
    const cuseam_status status =
        made ? seam_descriptor_keep(&made->end, descriptor) : SEAM_NO_MEMORY("a timeline's lifeline");
    if (status == CUSEAM_OK)
        *lifeline = made;
    else
        free(made);
    return status;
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
    struct pollfd watched = {.fd = lifeline->end.number, .events = POLLIN};
    return poll(&watched, 1, 0) > 0;
}

void seam_lifeline_close(seam_lifeline *lifeline) {
    if (!lifeline) return;
    seam_descriptor_close(&lifeline->end);
    free(lifeline);
}
