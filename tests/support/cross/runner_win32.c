#include "runner.h"

#include <windows.h>

/* The C run time has a copy of the environment, and passes changes on to the process's. */
int setenv(const char *name, const char *value, int overwrite) {
    wchar_t wide_name[256], wide_value[4096];
    if (!overwrite && getenv(name)) return 0;
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ARRAYSIZE(wide_name)) ||
        !MultiByteToWideChar(CP_UTF8, 0, value, -1, wide_value, ARRAYSIZE(wide_value)))
        return -1;
    return _wputenv_s(wide_name, wide_value) == 0 ? 0 : -1;
}

int unsetenv(const char *name) {
    return setenv(name, "", true);
}

int runner_run_in_new_process(const runner_test *test, unsigned seconds) {
    wchar_t path[4096], line[512];
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD code = EXIT_FAILURE;
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    swprintf(line, ARRAYSIZE(line), L"test --here %s", test->name);
    if (!GetModuleFileNameW(NULL, path, ARRAYSIZE(path)) ||
        !CreateProcessW(path, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return EXIT_FAILURE;
    if (WaitForSingleObject(child.hProcess, 1000 * seconds) == WAIT_OBJECT_0)
        GetExitCodeProcess(child.hProcess, &code);
    else if (TerminateProcess(child.hProcess, RUNNER_TIMED_OUT))
        code = RUNNER_TIMED_OUT;
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return (int)code;
}
