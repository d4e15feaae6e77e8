/* A lifeline is the handle of a pipe's end. An anonymous pipe will not do: its writing end cannot look. */
#include "base/os/lifeline.h"

#include "base/os/thread.h"
#include "base/os/win32/pipe.h"

#include <inttypes.h>

static cuseam_status make_name(wchar_t **name) {
    static volatile LONG made;
    char text[128];
    (void)snprintf(text, sizeof text, SEAM_PIPE_FOLDER "cuseam-lifeline.%" PRIu64 ".%ld.%" PRIu64,
                   seam_process_id(), InterlockedIncrement(&made), seam_now_ns());
    return seam_widen(text, name);
}

cuseam_status seam_lifeline_create(seam_lifeline **lifeline, cuseam_os_handle *other) {
    seam_access access;
    wchar_t *name;
    HANDLE ours, theirs = NULL;
    *lifeline = NULL;
    *other = CUSEAM_OS_HANDLE_NONE;
    CUSEAM_TRY(seam_access_init(&access, TokenOwner));
    CUSEAM_TRY(make_name(&name));
    DWORD error = seam_pipe_create(name, &access, true, &ours);
    if (error == ERROR_SUCCESS) error = seam_pipe_open(name, &theirs);
    free(name);
    if (error != ERROR_SUCCESS) {
        seam_lifeline_close(ours);
        return seam_failure_from(error, "cannot create a timeline's lifeline");
    }
    *lifeline = ours;
    *other = seam_from_handle(theirs);
    return CUSEAM_OK;
}

cuseam_status seam_lifeline_adopt(cuseam_os_handle handle, seam_lifeline **lifeline) {
    *lifeline = NULL;
    if (!seam_pipe_is_usable(seam_to_handle(handle)))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the timeline's lifeline is not a pipe");
    const cuseam_os_handle copy = cuseam_os_handle_duplicate(handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return seam_system_failure("cannot keep a timeline's lifeline");
    *lifeline = seam_to_handle(copy);
    return CUSEAM_OK;
}

/* Data counts as a cut, since it would hide one. */
bool seam_lifeline_is_cut(const seam_lifeline *lifeline) {
    DWORD waiting;
    if (PeekNamedPipe((HANDLE)lifeline, NULL, 0, NULL, &waiting, NULL)) return waiting > 0;
    return !seam_is_shortage(GetLastError());
}

void seam_lifeline_close(seam_lifeline *lifeline) {
    if (lifeline) CloseHandle(lifeline);
}
