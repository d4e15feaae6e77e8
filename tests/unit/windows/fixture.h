/* What the tests of the Windows layer share. */
#ifndef TEST_WINDOWS_FIXTURE_H
#define TEST_WINDOWS_FIXTURE_H

#include "base/os/file.h"
#include "base/os/program.h"
#include "base/os/store.h"
#include "base/os/win32/system.h"
#include "support.h"

/* The tests call their own copy of base/, whose message is not the library's. */
#define BASE_OK(call) cr_assert((call) == CUSEAM_OK, "%s", seam_message())
#define BASE_FAILS(status, text, call)                                                                       \
    cr_assert((call) == (status) && strstr(seam_message(), text), "%s", seam_message())

/* A path in this process's own new folder, whose name has a space and letters of no one code page. The texts
   that these give are never freed. */
const char *scratch(const char *relative);
const wchar_t *wide_path(const char *path);

void copy_file(const char *from, const char *to);

#endif
