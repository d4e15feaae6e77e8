#include "fixture.h"

#include "base/os/thread.h"

const char *scratch(const char *relative) {
    static char *folder;
    if (!folder) {
        folder =
            seam_format("%s/größe 日本 %llu", test_build_path("scratch"), (unsigned long long)seam_now_ns());
        BASE_OK(seam_store_prepare(folder));
    }
    return seam_format("%s%s%s", folder, *relative ? "/" : "", relative);
}

const wchar_t *wide_path(const char *path) {
    wchar_t *wide;
    BASE_OK(seam_widen_path(path, &wide));
    return wide;
}

void copy_file(const char *from, const char *to) {
    cr_assert(CopyFileW(wide_path(from), wide_path(to), TRUE), "error %lu", GetLastError());
}
