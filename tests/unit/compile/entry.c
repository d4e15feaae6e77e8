#include "compile/cache/entry.h"

#include "fixture.h"

/* Written by the first release. Never change it: a new layout takes a new version. */
static const char version_1[] = "CUSEAMKC"
                                "\1\0\0\0"
                                "\2\0\0\0"
                                "0123456789abcdef"
                                "\1\0\0\0"
                                "\4\0\0\0"
                                "\4\0\0\0\0\0\0\0"
                                "code\0"
                                "sm_90\0"
                                "a warning\0"
                                "sum<int>\0"
                                "_Z3sumIiEvv\0"
                                "\0absent.h\0"
                                "\1present.h\0"
                                "\2"
                                "\x11\x22\x33\x44\x55\x66\x77\x88"
                                "ABCDEFGHIJKLMNOP"
                                "read.h\0"
                                "\3closed.h\0"
                                "\x3a\xa6\xe5\x6b\xaf\xa6\x5c\x51\x0c\x45\x53\x5b\x8d\xa0\x7b\x4a";
enum { SIZE = sizeof version_1 - 1 };

Test(entry, of_version_1_is_read_and_written_as_ever) {
    cache_entry entry;
    OK(entry_decode(version_1, SIZE, &entry));
    cr_assert(entry.format == CUSEAM_CODE_PTX && entry.code_size == 4 && entry.code == version_1 + 48);
    cr_assert_arr_eq(entry.key.bytes, "0123456789abcdef", 16);
    cr_assert_str_eq(entry.arch, "sm_90");
    cr_assert_str_eq(entry.log, "a warning");
    cr_assert(entry.name_count == 1 && entry.dependency_count == 4);
    cr_assert_str_eq(entry.names[0].expression, "sum<int>");
    cr_assert_str_eq(entry.names[0].lowered, "_Z3sumIiEvv");
    const dependency *files = entry.dependencies;
    cr_assert(files[0].kind == DEPENDS_ON_ABSENCE && files[1].kind == DEPENDS_ON_PRESENCE);
    cr_assert(files[2].kind == DEPENDS_ON_CONTENTS && files[3].kind == DEPENDS_ON_NO_ACCESS);
    cr_assert_eq(files[2].stamp, UINT64_C(0x8877665544332211));
    cr_assert_arr_eq(files[2].contents.bytes, "ABCDEFGHIJKLMNOP", 16);
    cr_assert_str_eq(files[2].path, "read.h");

    seam_text again = {0};
    entry_encode(&entry, &again);
    cr_assert(again.size == SIZE && memcmp(again.data, version_1, SIZE) == 0);
    free(again.data);
    entry_free(&entry);
}

Test(entry, that_is_cut_short_or_has_a_flipped_bit_is_refused) {
    cache_entry entry;
    char bytes[SIZE];
    for (size_t i = 0; i < SIZE; i++) {
        memcpy(bytes, version_1, SIZE);
        PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "damaged", entry_decode(bytes, i, &entry));
        bytes[i] ^= 4;
        PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "damaged", entry_decode(bytes, SIZE, &entry));
    }
}

Test(entry, of_another_version_is_refused_despite_a_true_checksum) {
    cache_entry entry;
    char bytes[SIZE];
    memcpy(bytes, version_1, SIZE);
    bytes[8] = 2;
    const digest checksum = digest_of(bytes, SIZE - sizeof checksum);
    memcpy(bytes + SIZE - sizeof checksum, &checksum, sizeof checksum);
    PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "another version", entry_decode(bytes, SIZE, &entry));
}
