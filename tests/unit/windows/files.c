#include "fixture.h"

#include <aclapi.h>
#include <sddl.h>

static void expect_contents(const char *path, const char *wanted) {
    char *bytes;
    size_t size;
    BASE_OK(seam_file_read(path, 100, &bytes, &size));
    cr_assert(size == strlen(wanted) && strcmp(bytes, wanted) == 0);
}

Test(files, work_past_max_path_with_any_letters) {
    const char *folder = scratch(seam_format("%0200d/%0200d", 1, 2));
    const char *path = seam_format("%s/кernel.cu", folder);
    BASE_OK(seam_store_prepare(folder));
    BASE_OK(seam_file_write(path, "old", 3));
    BASE_OK(seam_file_write(path, "a\r\nb\n", 5));
    expect_contents(path, "a\r\nb\n");

    char *resolved;
    seam_names names;
    BASE_OK(seam_path_resolve(seam_format("%s\\..\\%0200d/./кernel.cu", folder, 2), &resolved));
    cr_assert_str_eq(resolved, path, "%s", resolved);
    BASE_OK(seam_folder_list(folder, &names));
    cr_assert(names.count == 1 && strcmp(names.items[0], "кernel.cu") == 0);
    BASE_OK(seam_store_remove(path));
    BASE_OK(seam_store_remove(path));
    cr_assert(seam_file_query(path).type == SEAM_FILE_NONE);
}

Test(files, a_long_path_on_a_server_converts_both_ways) {
    char *back;
    const char *path = seam_format("//server/share/%0200d/%0200d", 1, 2);
    cr_assert(wcsncmp(wide_path(path), L"\\\\?\\UNC\\server\\share\\", 21) == 0);
    BASE_OK(seam_narrow_path(wide_path(path), &back));
    cr_assert_str_eq(back, path);
}

Test(files, only_a_path_with_a_drive_or_a_server_is_absolute) {
    const char *const absolute[] = {"C:/", "z:\\a", "//server/a", "\\\\?\\C:\\a"};
    const char *const relative[] = {"", "C:", "C:a", "/a", "\\a", "a/b", "1:/a"};
    for (size_t i = 0; i < SEAM_LENGTH(absolute); i++) cr_expect(seam_path_is_absolute(absolute[i]));
    for (size_t i = 0; i < SEAM_LENGTH(relative); i++) cr_expect(!seam_path_is_absolute(relative[i]));
    cr_assert_str_eq(seam_path_name("C:/a\\b.cu"), "b.cu");
}

Test(files, bad_paths_are_named_with_their_fault) {
    char *bytes;
    size_t size;
    seam_names names;
    BASE_OK(seam_file_write(scratch("five"), "12345", 5));
    BASE_FAILS(CUSEAM_ERROR_LIMIT, "limit of 4", seam_file_read(scratch("five"), 4, &bytes, &size));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "日本", seam_file_read(scratch("absent"), 4, &bytes, &size));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "not UTF-8", seam_file_read("gr\xF6\xDF.cu", 4, &bytes, &size));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "empty", seam_folder_list("", &names));
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "five", seam_folder_list(scratch("five"), &names));
    BASE_FAILS(CUSEAM_ERROR_SYSTEM, "is a folder", seam_file_read(scratch(""), 4, &bytes, &size));
    BASE_FAILS(CUSEAM_ERROR_SYSTEM, "not a folder", seam_store_prepare(scratch("five")));
}

Test(store, lies_under_local_app_data) {
    char *path;
    test_set_environment("LOCALAPPDATA", "C:\\Users\\Zoë 李\\AppData\\Local");
    BASE_OK(seam_store_user_folder(&path));
    cr_assert_str_eq(path, "C:/Users/Zoë 李/AppData/Local");
    test_set_environment("LOCALAPPDATA", "relative");
    BASE_FAILS(CUSEAM_ERROR_NOT_FOUND, "CUSEAM_CACHE_DIR", seam_store_user_folder(&path));
}

static void let_everyone_write(const char *path) {
    PSECURITY_DESCRIPTOR open_to_all;
    cr_assert(ConvertStringSecurityDescriptorToSecurityDescriptorA("D:(A;;FA;;;WD)", SDDL_REVISION_1,
                                                                   &open_to_all, NULL));
    cr_assert(SetFileSecurityW(wide_path(path), DACL_SECURITY_INFORMATION, open_to_all));
}

Test(store, refuses_what_others_can_write) {
    char *bytes;
    size_t size;
    BASE_OK(seam_store_publish(scratch("entry"), scratch("partial"), "code", 4));
    BASE_OK(seam_store_read(scratch("entry"), 4, &bytes, &size));
    let_everyone_write(scratch("entry"));
    BASE_FAILS(CUSEAM_ERROR_SYSTEM, "others can write", seam_store_read(scratch("entry"), 4, &bytes, &size));
    let_everyone_write(scratch(""));
    BASE_FAILS(CUSEAM_ERROR_SYSTEM, "others can write", seam_store_prepare(scratch("")));
}

Test(store, an_entry_that_is_held_open_stays_whole_and_leaves_no_draft) {
    BASE_OK(seam_store_publish(scratch("entry"), scratch("partial"), "old", 3));
    HANDLE held = CreateFileW(wide_path(scratch("entry")), GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    BASE_FAILS(CUSEAM_ERROR_SYSTEM, "entry",
               seam_store_publish(scratch("entry"), scratch("partial"), "new", 3));
    cr_assert(CloseHandle(held) && seam_file_query(scratch("partial")).type == SEAM_FILE_NONE);
    expect_contents(scratch("entry"), "old");
    BASE_OK(seam_store_publish(scratch("entry"), scratch("partial"), "new", 3));
    expect_contents(scratch("entry"), "new");
}
