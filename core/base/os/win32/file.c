#include "base/os/file.h"

#include "base/os/win32/open_file.h"

#include <wchar.h>

/* Windows counts in 100 ns from 1601. */
static uint64_t to_ns(LARGE_INTEGER time) {
    const int64_t at_1970 = INT64_C(116444736000000000);
    return time.QuadPart > at_1970 ? (uint64_t)(time.QuadPart - at_1970) * 100 : 0;
}

static seam_file_info describe(HANDLE file) {
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &facts) ||
        !GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times))
        return (seam_file_info){.type = SEAM_FILE_OTHER};
    const bool is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    /* FAT keeps no time of change. */
    return (seam_file_info){.type = is_folder ? SEAM_FILE_FOLDER : SEAM_FILE_REGULAR,
                            .size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
                            .modified_ns = to_ns(times.LastWriteTime),
                            .changed_ns =
                                to_ns(times.ChangeTime.QuadPart ? times.ChangeTime : times.LastWriteTime),
                            .volume = facts.dwVolumeSerialNumber,
                            .index = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow};
}

/* Callers ask between a failure and its report, so this keeps the thread's message. */
seam_file_info seam_file_query(const char *path) {
    HANDLE file;
    char kept[SEAM_MESSAGE_SIZE];
    memcpy(kept, seam_message(), strlen(seam_message()) + 1);
    if (seam_open_existing(path, FILE_READ_ATTRIBUTES, 0, &file) != CUSEAM_OK) {
        seam_message_set("%s", kept);
        return (seam_file_info){.type = SEAM_FILE_NONE};
    }
    const seam_file_info info = describe(file);
    CloseHandle(file);
    return info;
}

cuseam_status seam_file_read(const char *path, uint64_t limit, char **bytes, size_t *size) {
    HANDLE file;
    *bytes = NULL;
    *size = 0;
    CUSEAM_TRY(seam_open_existing(path, GENERIC_READ, 0, &file));
    const cuseam_status status = describe(file).type == SEAM_FILE_FOLDER
                                     ? SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s is a folder, not a file", path)
                                     : seam_read_to_end(file, path, limit, bytes, size);
    CloseHandle(file);
    return status;
}

static cuseam_status add_name(seam_names *names, const wchar_t *name) {
    if (wcscmp(name, L".") == 0 || wcscmp(name, L"..") == 0) return CUSEAM_OK;
    enum { STEP = 256 };
    if (names->count % STEP == 0) {
        char **items = realloc(names->items, (names->count + STEP) * sizeof *items);
        if (!items) return SEAM_NO_MEMORY("a folder's names");
        names->items = items;
    }
    CUSEAM_TRY(seam_narrow(name, &names->items[names->count]));
    names->count++;
    return CUSEAM_OK;
}

static cuseam_status add_names(const wchar_t *pattern, const char *path, seam_names *names) {
    WIN32_FIND_DATAW entry;
    cuseam_status status = CUSEAM_OK;
    HANDLE search = FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    bool more = search != INVALID_HANDLE_VALUE;
    while (more && (status = add_name(names, entry.cFileName)) == CUSEAM_OK)
        more = FindNextFileW(search, &entry);
    const DWORD error = GetLastError();
    if (search != INVALID_HANDLE_VALUE) FindClose(search);
    if (status != CUSEAM_OK || error == ERROR_NO_MORE_FILES) return status;
    status = seam_failure_from(error, path);
    return seam_is_shortage(error) ? status : CUSEAM_ERROR_NOT_FOUND;
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

cuseam_status seam_folder_list(const char *path, seam_names *names) {
    wchar_t *wide = NULL;
    *names = (seam_names){0};
    char *pattern = seam_format("%s%s", path, *path ? "/*" : "");
    cuseam_status status = pattern ? seam_widen_path(pattern, &wide) : SEAM_NO_MEMORY(path);
    if (status == CUSEAM_OK) status = add_names(wide, path, names);
    free(wide);
    free(pattern);
    if (status != CUSEAM_OK) seam_names_free(names);
    if (names->count > 0) qsort(names->items, names->count, sizeof *names->items, by_bytes);
    return status;
}

void seam_names_free(seam_names *names) {
    while (names->count > 0) free(names->items[--names->count]);
    free(names->items);
    names->items = NULL;
}

static bool is_separator(char character) {
    return character == '/' || character == '\\';
}

static bool has_drive(const char *path) {
    const char letter = (char)(path[0] | 0x20);
    return letter >= 'a' && letter <= 'z' && path[1] == ':';
}

/* "C:name" and "\name" depend on the working directory. */
bool seam_path_is_absolute(const char *path) {
    return has_drive(path) ? is_separator(path[2]) : is_separator(path[0]) && is_separator(path[1]);
}

const char *seam_path_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !is_separator(name[-1])) name--;
    return name;
}

/* Some volumes, such as RAM disks, cannot tell a file's final name. There the links stay in the path. */
static cuseam_status final_name(HANDLE file, const char *path, wchar_t **wide) {
    const DWORD room = GetFinalPathNameByHandleW(file, NULL, 0, VOLUME_NAME_DOS) + 1;
    *wide = malloc(room * sizeof **wide);
    if (!*wide) return SEAM_NO_MEMORY("a path");
    const DWORD length = GetFinalPathNameByHandleW(file, *wide, room, VOLUME_NAME_DOS);
    if (length > 0 && length < room) return CUSEAM_OK;
    free(*wide);
    return seam_widen_path(path, wide);
}

cuseam_status seam_path_resolve(const char *path, char **resolved) {
    HANDLE file;
    wchar_t *wide;
    *resolved = NULL;
    CUSEAM_TRY(seam_open_existing(path, FILE_READ_ATTRIBUTES, 0, &file));
    cuseam_status status = final_name(file, path, &wide);
    CloseHandle(file);
    if (status == CUSEAM_OK) status = seam_narrow_path(wide, resolved);
    free(wide);
    return status;
}
