/* UTF-8 for our callers, UTF-16 for Windows. */
#include "base/os/win32/system.h"

#include <wchar.h>

static const wchar_t long_prefix[] = L"\\\\?\\", long_share_prefix[] = L"\\\\?\\UNC\\";
enum { LONG_PREFIX = SEAM_LENGTH(long_prefix) - 1, LONG_SHARE_PREFIX = SEAM_LENGTH(long_share_prefix) - 1 };

/* A folder's path must leave room for an 8.3 name. */
enum { LONGEST_PLAIN_PATH = MAX_PATH - 13 };

cuseam_status seam_widen(const char *text, wchar_t **wide) {
    *wide = NULL;
    const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    if (length <= 0)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s is not UTF-8; convert it from the program's code page",
                         text);
    *wide = calloc((size_t)length, sizeof **wide);
    if (!*wide) return SEAM_NO_MEMORY("a name");
    MultiByteToWideChar(CP_UTF8, 0, text, -1, *wide, length);
    return CUSEAM_OK;
}

cuseam_status seam_narrow(const wchar_t *wide, char **text) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    *text = size > 0 ? calloc((size_t)size, 1) : NULL;
    if (!*text) return SEAM_NO_MEMORY("a name");
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, *text, size, NULL, NULL);
    return CUSEAM_OK;
}

/* Windows takes a path behind the prefix literally, so `full` has no '/', "." or ".." left. */
static void lift_length_limit(wchar_t *full, size_t length) {
    const bool has_server = full[0] == L'\\' && full[1] == L'\\';
    if (length <= LONGEST_PLAIN_PATH || (has_server && (full[2] == L'?' || full[2] == L'.'))) return;
    const size_t dropped = has_server ? 2 : 0, added = has_server ? LONG_SHARE_PREFIX : LONG_PREFIX;
    wmemmove(full + added, full + dropped, length - dropped + 1);
    wmemcpy(full, long_share_prefix, added);
}

cuseam_status seam_widen_path(const char *path, wchar_t **wide) {
    wchar_t *given;
    *wide = NULL;
    if (!*path) return seam_failure_from(ERROR_PATH_NOT_FOUND, "an empty path");
    CUSEAM_TRY(seam_widen(path, &given));
    cuseam_status status = CUSEAM_OK;
    for (DWORD room = MAX_PATH; status == CUSEAM_OK && !*wide;) {
        wchar_t *full = malloc((room + LONG_SHARE_PREFIX) * sizeof *full);
        const DWORD length = full ? GetFullPathNameW(given, room, full, NULL) : 0;
        if (length == 0) status = full ? seam_system_failure(path) : SEAM_NO_MEMORY("a path");
        if (length > 0 && length < room) {
            lift_length_limit(full, length);
            *wide = full;
        } else {
            free(full);
            room = length + 1;
        }
    }
    free(given);
    return status;
}

cuseam_status seam_narrow_path(const wchar_t *wide, char **path) {
    const bool is_share = wcsncmp(wide, long_share_prefix, LONG_SHARE_PREFIX) == 0;
    if (is_share)
        wide += LONG_SHARE_PREFIX - 2;
    else if (wcsncmp(wide, long_prefix, LONG_PREFIX) == 0 && wide[LONG_PREFIX] &&
             wide[LONG_PREFIX + 1] == L':')
        wide += LONG_PREFIX;
    CUSEAM_TRY(seam_narrow(wide, path));
    if (is_share) **path = '/';
    for (char *at = *path; (at = strchr(at, '\\')) != NULL;) *at = '/';
    return CUSEAM_OK;
}
