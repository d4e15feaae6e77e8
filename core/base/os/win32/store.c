#include "base/os/store.h"

#include "base/os/file.h"
#include "base/os/win32/access.h"
#include "base/os/win32/open_file.h"

cuseam_status seam_store_user_folder(char **path) {
    CUSEAM_TRY(seam_environment("LOCALAPPDATA", path));
    if (*path && seam_path_is_absolute(*path)) {
        for (char *at = *path; (at = strchr(at, '\\')) != NULL;) *at = '/';
        return CUSEAM_OK;
    }
    free(*path);
    *path = NULL;
    return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "LOCALAPPDATA names no folder; set CUSEAM_CACHE_DIR");
}

static cuseam_status check_trusted(HANDLE file, const char *path) {
    seam_access access;
    seam_ownership ownership;
    CUSEAM_TRY(seam_access_init(&access, TokenUser));
    CUSEAM_TRY(seam_ownership_query(file, path, &access, &ownership));
    if (!ownership.is_trusted)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM,
                         "%s belongs to another user; set CUSEAM_CACHE_DIR to a folder of your own", path);
    if (ownership.others_can_write)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM,
                         "others can write to %s, so it is not trusted; set CUSEAM_CACHE_DIR to a folder on "
                         "NTFS that does not exist yet, and it will be made private",
                         path);
    return CUSEAM_OK;
}

/* Only the last part's failure counts: a drive, a server or a parent that exists refuses to be created. */
static cuseam_status create_folders(const char *folder) {
    seam_access access;
    wchar_t *path;
    CUSEAM_TRY(seam_access_init(&access, TokenUser));
    CUSEAM_TRY(seam_widen_path(folder, &path));
    for (wchar_t *at = path + 1; *at; at++) {
        if (*at != L'\\' || !at[1]) continue;
        *at = L'\0';
        CreateDirectoryW(path, &access.attributes);
        *at = L'\\';
    }
    const bool exists = CreateDirectoryW(path, &access.attributes) || GetLastError() == ERROR_ALREADY_EXISTS;
    const cuseam_status status = exists ? CUSEAM_OK : seam_system_failure(folder);
    free(path);
    return status;
}

cuseam_status seam_store_prepare(const char *folder) {
    HANDLE opened;
    const seam_file_type type = seam_file_query(folder).type;
    if (type == SEAM_FILE_NONE)
        CUSEAM_TRY(create_folders(folder));
    else if (type != SEAM_FILE_FOLDER)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s is not a folder", folder);
    CUSEAM_TRY(seam_open_existing(folder, READ_CONTROL | FILE_LIST_DIRECTORY, 0, &opened));
    const cuseam_status status = check_trusted(opened, folder);
    CloseHandle(opened);
    return status;
}

/* The open file is checked, since whoever can write to a parent could swap the folder after its check. */
static cuseam_status read_trusted(HANDLE file, const char *path, uint64_t limit, char **bytes, size_t *size) {
    BY_HANDLE_FILE_INFORMATION facts;
    FILETIME now;
    if (!GetFileInformationByHandle(file, &facts)) return seam_system_failure(path);
    CUSEAM_TRY(check_trusted(file, path));
    if (facts.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT))
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s is not a regular file", path);
    CUSEAM_TRY(seam_read_to_end(file, path, limit, bytes, size));
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    return CUSEAM_OK;
}

cuseam_status seam_store_read(const char *path, uint64_t limit, char **bytes, size_t *size) {
    const DWORD no_link = FILE_FLAG_OPEN_REPARSE_POINT;
    HANDLE file;
    *bytes = NULL;
    *size = 0;
    cuseam_status status = seam_open_existing(path, GENERIC_READ | FILE_WRITE_ATTRIBUTES, no_link, &file);
    if (status == CUSEAM_ERROR_SYSTEM) status = seam_open_existing(path, GENERIC_READ, no_link, &file);
    CUSEAM_TRY(status);
    status = read_trusted(file, path, limit, bytes, size);
    CloseHandle(file);
    return status;
}

/* Nothing is flushed: after a power cut the reader's checksum finds a torn file. */
cuseam_status seam_store_publish(const char *path, const char *partial, const void *bytes, size_t size) {
    seam_access access;
    CUSEAM_TRY(seam_access_init(&access, TokenUser));
    return seam_write_and_rename(path, partial, &access.attributes, bytes, size);
}

cuseam_status seam_store_remove(const char *path) {
    wchar_t *wide;
    CUSEAM_TRY(seam_widen_path(path, &wide));
    const cuseam_status status = DeleteFileW(wide) ? CUSEAM_OK : seam_system_failure(path);
    free(wide);
    return status == CUSEAM_ERROR_NOT_FOUND ? CUSEAM_OK : status;
}
