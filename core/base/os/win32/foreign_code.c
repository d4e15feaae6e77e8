#include "base/os/foreign_code.h"

#include "base/os/store.h"
#include "base/os/thread.h"
#include "base/os/win32/system.h"

#include <inttypes.h>

/* Only the pages that are touched take memory. */
enum { LARGE_STACK = 256 << 20 };

typedef struct task_call {
    seam_task task;
    void *argument;
    cuseam_status status;
    char message[SEAM_MESSAGE_SIZE];
} task_call;

static DWORD WINAPI run_task(void *argument) {
    task_call *call = argument;
    call->status = call->task(call->argument);
    (void)snprintf(call->message, sizeof call->message, "%s", seam_message());
    return 0;
}

cuseam_status seam_run_on_large_stack(seam_task task, void *argument) {
    task_call call = {.task = task, .argument = argument};
    HANDLE thread = CreateThread(NULL, LARGE_STACK, run_task, &call, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) return seam_system_failure("cannot start a thread");
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return call.status == CUSEAM_OK ? CUSEAM_OK : SEAM_FAIL(call.status, "%s", call.message);
}

/* Windows has neither flags for signal handlers nor soft limits. */
cuseam_status seam_run_keeping_signal_flags(seam_task task, void *argument) {
    return task(argument);
}

cuseam_status seam_run_keeping_settings(seam_task task, void *argument) {
    return task(argument);
}

cuseam_status seam_scratch_folder_create(char **path) {
    wchar_t wide[MAX_PATH + 1];
    char *parent;
    *path = NULL;
    if (!GetTempPathW(SEAM_LENGTH(wide), wide)) return seam_system_failure("the temporary folder");
    CUSEAM_TRY(seam_narrow_path(wide, &parent));
    *path = seam_format("%scuseam-%lx-%" PRIx64, parent, GetCurrentThreadId(), seam_now_ns());
    free(parent);
    const cuseam_status status = *path ? seam_store_prepare(*path) : SEAM_NO_MEMORY("a path");
    if (status == CUSEAM_OK) return CUSEAM_OK;
    free(*path);
    *path = NULL;
    return status;
}
