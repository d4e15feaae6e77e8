#include "system.h"

#include <stdio.h>
#include <string.h>
#include <windows.h>

static bool program_path(wchar_t path[EXAMPLE_PATH_SIZE]) {
    const DWORD length = GetModuleFileNameW(NULL, path, EXAMPLE_PATH_SIZE);
    return length > 0 && length < EXAMPLE_PATH_SIZE;
}

/* The C runtime takes backslashes as they are, except in front of a quote, where each pair is one. */
static char *append_quoted(char *end, const char *argument) {
    size_t backslashes = 0;
    *end++ = '"';
    for (;; argument++) {
        if (*argument == '"' || *argument == '\0') {
            const size_t escapes = backslashes + (*argument == '"');
            memset(end, '\\', escapes);
            end += escapes;
        }
        if (*argument == '\0') break;
        backslashes = *argument == '\\' ? backslashes + 1 : 0;
        *end++ = *argument;
    }
    *end++ = '"';
    *end++ = ' ';
    return end;
}

bool example_start_self(const char *const *arguments, example_process *process) {
    wchar_t path[EXAMPLE_PATH_SIZE], wide_line[32768];
    char line[ARRAYSIZE(wide_line)], *end = line;
    for (; *arguments && 2 * strlen(*arguments) + 4 < (size_t)(line + sizeof line - end); arguments++)
        end = append_quoted(end, *arguments);
    *end = '\0';
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION started;
    (void)fflush(NULL);
    if (*arguments) SetLastError(ERROR_BUFFER_OVERFLOW);
    if (*arguments || !program_path(path) ||
        !MultiByteToWideChar(CP_ACP, 0, line, -1, wide_line, ARRAYSIZE(wide_line)) ||
        !CreateProcessW(path, wide_line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started)) {
        (void)fprintf(stderr, "cannot start a second process: error %lu\n", GetLastError());
        return false;
    }
    CloseHandle(started.hThread);
    *process = (example_process)started.hProcess;
    return true;
}

bool example_wait(example_process process) {
    DWORD code = 1;
    if (WaitForSingleObject((HANDLE)process, INFINITE) == WAIT_OBJECT_0)
        GetExitCodeProcess((HANDLE)process, &code);
    CloseHandle((HANDLE)process);
    return code == 0;
}

bool example_path_beside_program(const char *relative, char path[EXAMPLE_PATH_SIZE]) {
    wchar_t wide[EXAMPLE_PATH_SIZE];
    if (!program_path(wide) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, EXAMPLE_PATH_SIZE, NULL, NULL))
        return false;
    char *name = strrchr(path, '\\') + 1;
    const size_t room = (size_t)(path + EXAMPLE_PATH_SIZE - name);
    return (size_t)snprintf(name, room, "%s", relative) < room;
}

void example_address(char address[EXAMPLE_PATH_SIZE]) {
    (void)snprintf(address, EXAMPLE_PATH_SIZE, "cuseam-%lu", GetCurrentProcessId());
}

double example_milliseconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (double)now.QuadPart * 1e3 / (double)frequency.QuadPart;
}
