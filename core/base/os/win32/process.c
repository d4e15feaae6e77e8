#include "base/os/win32/system.h"

cuseam_status seam_environment(const char *name, char **value) {
    wchar_t *wide_name, *found = NULL;
    *value = NULL;
    CUSEAM_TRY(seam_widen(name, &wide_name));
    cuseam_status status = CUSEAM_OK;
    /* Another thread may lengthen the value between two calls. */
    DWORD room = 0, length;
    while (status == CUSEAM_OK && (length = GetEnvironmentVariableW(wide_name, found, room)) > room) {
        free(found);
        room = length;
        found = calloc(room, sizeof *found);
        if (!found) status = SEAM_NO_MEMORY(name);
    }
    if (found && *found) status = seam_narrow(found, value);
    free(found);
    free(wide_name);
    return status;
}

/* Windows has no fork. */
uint32_t seam_fork_count;

cuseam_status seam_forks_watch(void) {
    return CUSEAM_OK;
}

uint64_t seam_process_id(void) {
    return GetCurrentProcessId();
}

seam_cpus seam_process_cpus(void) {
    return (seam_cpus){0};
}

void seam_process_cpus_add(const uint64_t *words, size_t word_count) {
    (void)words;
    (void)word_count;
}

/* A mask covers one group of 64 CPUs, so it counts only if it restricts the process. */
uint32_t seam_cpu_count(void) {
    DWORD_PTR allowed, present;
    uint32_t count = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present)
        for (; allowed; allowed &= allowed - 1) count++;
    if (count == 0) count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count ? count : 1;
}

static MEMORYSTATUSEX memory_status(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status;
}

uint64_t seam_memory_total(void) {
    return memory_status().ullTotalPhys;
}

uint64_t seam_memory_available(void) {
    return memory_status().ullAvailPhys;
}

static bool is_out_of_memory(DWORD error) {
    return error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_OUTOFMEMORY || error == ERROR_COMMITMENT_LIMIT;
}

bool seam_is_shortage(DWORD error) {
    return is_out_of_memory(error) || error == ERROR_TOO_MANY_OPEN_FILES ||
           error == ERROR_NO_SYSTEM_RESOURCES;
}

static bool is_absent(DWORD error) {
    return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND || error == ERROR_INVALID_NAME ||
           error == ERROR_INVALID_DRIVE || error == ERROR_DIRECTORY || error == ERROR_BAD_NETPATH ||
           error == ERROR_BAD_NET_NAME;
}

cuseam_status seam_failure_from(DWORD error, const char *what) {
    wchar_t wide[256];
    char cause[3 * SEAM_LENGTH(wide)] = "";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, error, 0, wide, SEAM_LENGTH(wide), NULL);
    while (length > 0 && (wide[length - 1] <= L' ' || wide[length - 1] == L'.')) length--;
    WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, cause, sizeof cause - 1, NULL, NULL);
    cuseam_status status = CUSEAM_ERROR_SYSTEM;
    if (is_out_of_memory(error)) status = CUSEAM_ERROR_OUT_OF_MEMORY;
    if (is_absent(error)) status = CUSEAM_ERROR_NOT_FOUND;
    return SEAM_FAIL(status, "%s: %s (Windows error %lu)", what, *cause ? cause : "failed", error);
}

cuseam_status seam_system_failure(const char *what) {
    return seam_failure_from(GetLastError(), what);
}
