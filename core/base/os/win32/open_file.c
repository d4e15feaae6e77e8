#include "base/os/win32/open_file.h"

#include "base/os/thread.h"

#include <inttypes.h>

enum { LARGEST_WRITE = 1 << 24 };

cuseam_status seam_open_existing(const char *path, DWORD access, DWORD flags, HANDLE *file) {
    wchar_t *wide;
    *file = INVALID_HANDLE_VALUE;
    cuseam_status status = seam_widen_path(path, &wide);
    DWORD error = status == CUSEAM_ERROR_OUT_OF_MEMORY ? ERROR_OUTOFMEMORY : ERROR_INVALID_NAME;
    if (status == CUSEAM_OK) {
        /* The path may name a pipe, whose server is not to act as this user. */
        flags |= FILE_FLAG_BACKUP_SEMANTICS | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
        *file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                            OPEN_EXISTING, flags, NULL);
        error = GetLastError();
        if (*file == INVALID_HANDLE_VALUE) status = seam_failure_from(error, path);
    }
    free(wide);
    SetLastError(error);
    return status;
}

/* Reads to the end whatever the size said, since a pipe has none and a file may grow. */
static cuseam_status append_file(HANDLE file, const char *path, uint64_t limit, seam_text *text) {
    LARGE_INTEGER size;
    bool fits = GetFileType(file) != FILE_TYPE_DISK || !GetFileSizeEx(file, &size) ||
                (uint64_t)size.QuadPart <= limit;
    for (DWORD got = 1; fits && got > 0; fits = text->size <= limit) {
        char chunk[16384];
        if (!ReadFile(file, chunk, sizeof chunk, &got, NULL) && GetLastError() != ERROR_BROKEN_PIPE)
            return seam_system_failure(path);
        seam_text_append(text, chunk, got);
        if (text->failed) return SEAM_NO_MEMORY(path);
    }
    if (fits) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s is larger than the limit of %" PRIu64 " bytes", path, limit);
}

cuseam_status seam_read_to_end(HANDLE file, const char *path, uint64_t limit, char **bytes, size_t *size) {
    seam_text text = {0};
    const cuseam_status status = append_file(file, path, limit, &text);
    if (status != CUSEAM_OK) free(text.data);
    *bytes = status == CUSEAM_OK ? text.data : NULL;
    *size = status == CUSEAM_OK ? text.size : 0;
    return status;
}

cuseam_status seam_write_and_close(HANDLE file, const char *path, const void *bytes, size_t size) {
    cuseam_status status = CUSEAM_OK;
    for (size_t done = 0; done < size && status == CUSEAM_OK;) {
        DWORD count = size - done < LARGEST_WRITE ? (DWORD)(size - done) : LARGEST_WRITE;
        if (!WriteFile(file, (const char *)bytes + done, count, &count, NULL) || count == 0)
            status = seam_system_failure(path);
        done += count;
    }
    if (!CloseHandle(file) && status == CUSEAM_OK) status = seam_system_failure(path);
    return status;
}

/* A rename fails while a reader or a virus scanner has either file open, which is never for long. */
static cuseam_status rename_patiently(const wchar_t *from, const wchar_t *to, const char *path) {
    const uint64_t deadline_ns = seam_deadline(CUSEAM_MILLISECONDS(250));
    while (!MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING)) {
        const DWORD error = GetLastError();
        if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) ||
            seam_now_ns() >= deadline_ns)
            return seam_failure_from(error, path);
        seam_sleep_ns(CUSEAM_MILLISECONDS(5));
    }
    return CUSEAM_OK;
}

cuseam_status seam_write_and_rename(const char *path, const char *partial, SECURITY_ATTRIBUTES *access,
                                    const void *bytes, size_t size) {
    wchar_t *from, *to = NULL;
    cuseam_status status = seam_widen_path(partial, &from);
    if (status == CUSEAM_OK) status = seam_widen_path(path, &to);
    if (status != CUSEAM_OK) goto free_names;
    HANDLE file = CreateFileW(from, GENERIC_WRITE, 0, access, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        status = seam_system_failure(path);
        goto free_names;
    }
    status = seam_write_and_close(file, path, bytes, size);
    if (status == CUSEAM_OK) status = rename_patiently(from, to, path);
    if (status != CUSEAM_OK) DeleteFileW(from);

free_names:
    free(to);
    free(from);
    return status;
}
