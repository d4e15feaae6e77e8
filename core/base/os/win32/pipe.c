#include "base/os/win32/pipe.h"

#include "base/os/thread.h"

#include <winternl.h>

enum { QUEUE_BYTES = 65536 };

DWORD seam_pipe_create(const wchar_t *name, seam_access *access, bool alone, HANDLE *pipe) {
    *pipe = CreateNamedPipeW(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (alone ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
        PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
        alone ? 1 : PIPE_UNLIMITED_INSTANCES, QUEUE_BYTES, QUEUE_BYTES, 0, &access->attributes);
    if (*pipe != INVALID_HANDLE_VALUE) return ERROR_SUCCESS;
    *pipe = NULL;
    return GetLastError();
}

DWORD seam_pipe_open(const wchar_t *name, HANDLE *pipe) {
    DWORD mode = PIPE_READMODE_MESSAGE;
    *pipe = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                        FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
    if (*pipe != INVALID_HANDLE_VALUE && SetNamedPipeHandleState(*pipe, &mode, NULL, NULL))
        return ERROR_SUCCESS;
    const DWORD error = GetLastError();
    if (*pipe != INVALID_HANDLE_VALUE) CloseHandle(*pipe);
    *pipe = NULL;
    return error;
}

/* Win32 has no call that tells whether a handle was opened with FILE_FLAG_OVERLAPPED. */
static bool is_overlapped(HANDLE file) {
    enum { MODE_INFORMATION = 16, SYNCHRONOUS = FILE_SYNCHRONOUS_IO_ALERT | FILE_SYNCHRONOUS_IO_NONALERT };
    typedef NTSTATUS(NTAPI * file_query)(HANDLE, IO_STATUS_BLOCK *, void *, ULONG, int);
    const file_query query =
        (file_query)(void (*)(void))GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtQueryInformationFile");
    IO_STATUS_BLOCK result;
    ULONG mode;
    return query && query(file, &result, &mode, sizeof mode, MODE_INFORMATION) == 0 && !(mode & SYNCHRONOUS);
}

bool seam_pipe_is_usable(HANDLE pipe) {
    DWORD state;
    return is_overlapped(pipe) && GetFileType(pipe) == FILE_TYPE_PIPE &&
           GetNamedPipeHandleStateW(pipe, &state, NULL, NULL, NULL, NULL, 0) &&
           state == PIPE_READMODE_MESSAGE;
}

static DWORD start(HANDLE pipe, seam_pipe_action action, void *bytes, DWORD size, OVERLAPPED *request) {
    const BOOL done = action == SEAM_PIPE_ACCEPT ? ConnectNamedPipe(pipe, request)
                      : action == SEAM_PIPE_READ ? ReadFile(pipe, bytes, size, NULL, request)
                                                 : WriteFile(pipe, bytes, size, NULL, request);
    return done ? ERROR_SUCCESS : GetLastError();
}

/* A request may complete although it is being cancelled, so only its own result tells what happened. */
DWORD seam_pipe_do(HANDLE pipe, seam_pipe_action action, void *bytes, DWORD *size, uint64_t deadline_ns) {
    HANDLE completed = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (!completed) return GetLastError();
    /* The low bit keeps the result from a completion port that an adopted pipe may be bound to. */
    OVERLAPPED request = {.hEvent = (HANDLE)((uintptr_t)completed | 1)};
    DWORD error = start(pipe, action, bytes, *size, &request);
    if (error == ERROR_IO_PENDING) {
        DWORD waited;
        do waited = WaitForSingleObject(completed, seam_milliseconds_until(deadline_ns));
        while (waited == WAIT_TIMEOUT && seam_now_ns() < deadline_ns);
        if (waited != WAIT_OBJECT_0) {
            CancelIoEx(pipe, &request);
            WaitForSingleObject(completed, INFINITE);
        }
    }
    if (error == ERROR_IO_PENDING || error == ERROR_SUCCESS || error == ERROR_MORE_DATA)
        error = GetOverlappedResult(pipe, &request, size, FALSE) ? ERROR_SUCCESS : GetLastError();
    CloseHandle(completed);
    return error == ERROR_OPERATION_ABORTED ? ERROR_TIMEOUT : error;
}

bool seam_pipe_is_broken(DWORD error) {
    return error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA || error == ERROR_PIPE_NOT_CONNECTED;
}
