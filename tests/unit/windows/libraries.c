#include "base/os/library.h"
#include "fixture.h"

static void expect_refusal(const char *name, const void *bytes, size_t size, const char *reason) {
    seam_library *library;
    BASE_OK(seam_file_write(scratch(name), bytes, size));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, reason, seam_library_open(scratch(name), &library));
}

Test(libraries, each_defect_is_named) {
    char *dll;
    size_t size;
    seam_library *library;
    BASE_OK(seam_file_read(test_build_path("lib/needy/needed.dll"), UINT32_MAX, &dll, &size));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "absent.dll", seam_library_open(scratch("absent.dll"), &library));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "not a regular file", seam_library_open(scratch(""), &library));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "not a shared library",
               seam_library_open(test_build_path("bin/test-windows.exe"), &library));
    expect_refusal("a.dll", "", 0, "is empty");
    expect_refusal("a.dll", "\177ELF", 4, "not a shared library");
    expect_refusal("bare", dll, size, "no extension");
    for (size_t kept = 2; kept < 8192; kept *= 4) expect_refusal("a.dll", dll, kept, "is truncated");
    IMAGE_NT_HEADERS *headers = (void *)(dll + ((IMAGE_DOS_HEADER *)dll)->e_lfanew);
    headers->FileHeader.Machine = IMAGE_FILE_MACHINE_I386;
    expect_refusal("a.dll", dll, size, "another processor architecture");
}

Test(libraries, a_dependency_comes_from_beside_and_not_from_the_working_directory_or_path) {
    seam_library *library;
    char *path;
    const char *folder = scratch(seam_format("%0200d", 0)), *needy = seam_format("%s/needy.dll", folder);
    BASE_OK(seam_store_prepare(folder));
    copy_file(test_build_path("lib/needy/needy.dll"), needy);
    test_set_environment("PATH", test_build_path("lib/needy"));
    cr_assert(SetCurrentDirectoryW(wide_path(test_build_path("lib/needy"))));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "needs a DLL", seam_library_open(needy, &library));

    copy_file("needed.dll", seam_format("%s/needed.dll", folder));
    BASE_OK(seam_library_open(needy, &library));
    cr_assert(((int (*)(void))seam_library_function(library, "needy"))() == 7);
    BASE_OK(seam_library_path(library, &path));
    cr_assert_str_eq(path, needy);
}

Test(libraries, a_system_name_does_not_match_a_library_that_was_loaded_from_elsewhere) {
    seam_library *library;
    BASE_OK(seam_library_open(test_build_path("lib/needy/needed.dll"), &library));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "32/needed.dll", seam_library_open_system("needed.dll", &library));
}
