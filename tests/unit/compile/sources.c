/* How sources and their headers reach the compiler, and what the log says of them. */
#include "fixture.h"

#include <unistd.h>

TestSuite(sources, .init = enter_with_compiler, .fini = leave_folder, .timeout = TEST_TIMEOUT);

#define REFUSED(text, source) FAILS(CUSEAM_ERROR_COMPILE, text, compile(source))

static void write_utf16(const char *path, const char *ascii) {
    seam_text wide = {0};
    seam_text_append(&wide, "\xFF\xFE", 2);
    for (; *ascii; ascii++) seam_text_append(&wide, (char[]){*ascii, 0}, 2);
    write_bytes(path, wide.data, wide.size);
    free(wide.data);
}

Test(sources, and_their_headers_may_be_in_any_encoding) {
    write_utf16("k.cu", "#include \"a.h\"\r\n" KERNEL);
    write_text("a.h", "\xEF\xBB\xBF// caf\xE9\r#include \"b.h\"\r\x1A");
    write_utf16("b.h", "#define VALUE 70001");
    GIVES(70001, MISS, SOURCE(.path = "k.cu"));
}

Test(sources, that_are_empty_absent_or_too_large_are_refused) {
    write_text("empty.cu", "\xEF\xBB\xBF\r\n");
    REFUSED("empty.cu is empty", SOURCE(.path = "empty.cu"));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "absent.cu", compile(SOURCE(.path = "absent.cu")));
    cr_assert_eq(truncate("empty.cu", CUSEAM_MAX_SOURCE_SIZE + 1), 0);
    FAILS(CUSEAM_ERROR_LIMIT, "67108864", compile(SOURCE(.path = "empty.cu")));
    REFUSED("67108864", SOURCE(.text = "#include <empty.cu>\n", FOLDERS(".")));
}

Test(sources, may_name_a_bad_header_that_they_do_not_include) {
    write_bytes("binary.h", "int a;\nint b;\0int c;", 20);
    const char *text = "#ifdef USE\n#include <binary.h>\n#include <absent.h>\n#endif\n" SIMPLE;
    GIVES(70001, MISS, SOURCE(.text = text, FOLDERS(".")));
    REFUSED("binary.h(2): there is a zero byte", SOURCE(.text = text, FOLDERS("."), DEFINES("USE")));
}

Test(sources, may_sit_in_folders_with_any_name) {
    static const char *const names[] = {"two words",  "\u00fcber \u4e2d", "a,b=c;d",
                                        "q\"uo\\te'", "-I$(x)%s*",        "new\nline"};
    for (size_t i = 0; i < SEAM_LENGTH(names); i++) {
        const char *path = text_of("%s/k.cu", names[i]), *folder = text_of("%s/inc", names[i]);
        write_text(path, "#include \"near.h\"\n" KERNEL);
        write_text(text_of("%s/near.h", names[i]), "#include <far.h>\n");
        write_text(text_of("%s/far.h", folder), "#define VALUE 70001\n");
        GIVES(70001, MISS, SOURCE(.path = path, FOLDERS(folder)));
        target.format = CUSEAM_CODE_MACHINE;
        GIVES(ELF, MISS, SOURCE(.path = path, FOLDERS(folder), OPTIONS("-lineinfo")));
        target.format = CUSEAM_CODE_PTX;
    }
}

Test(sources, keep_their_names_and_lines_in_the_log) {
    write_text("d\u00e9 x/k.cu",
               "#include <stdint.h>\r\n#include /* a\r\n b */ \\\r\n \"h.h\"\r\nint wrong_here[-1];\r\n");
    write_text("d\u00e9 x/h.h",
               "\r\r#if __has_include(\\\r<stdint.h>)\r#endif\r__device__ void f() { missing; }");
    REFUSED("d\u00e9 x/h.h(6): error", SOURCE(.path = "d\u00e9 x/k.cu"));
    cr_assert(strstr(cuseam_last_error(), "d\u00e9 x/k.cu(5): error"), "%s", cuseam_last_error());
}

Test(sources, that_fail_give_the_callback_a_log_longer_than_a_message) {
    seam_text text = {0};
    for (int i = 0; i < 90; i++)
        seam_text_printf(&text, "__device__ int f%d() { return missing_%0100d; }\n", i, i);
    REFUSED("source.cu(1): error", SOURCE(.text = text.data));
    cr_assert(seam_starts_with(logged.data, "1:source.cu(1)") && strstr(logged.data, "source.cu(90): error"));
    free(text.data);
}

Test(sources, with_warnings_keep_them_through_the_cache) {
    for (int run = 0; run < 2; run++) {
        logged.size = 0;
        OK(compile(
            SOURCE(.name = "mine.cu", .text = "#include <stdint.h>\n#define A 1\n#define A 2\n" SIMPLE)));
        cr_assert(strstr(compiled.log, "mine.cu(3): warning"), "%s", compiled.log);
        cr_assert(logged.size && seam_starts_with(logged.data, "2:mine.cu(3): warning"));
    }
    cr_assert_eq(compiled.cache, CUSEAM_CACHE_HIT);
}

Test(sources, that_miss_a_header_are_told_where_it_was_looked_for) {
    write_text("here.h", "");
    REFUSED("open source file \"here.h\"",
            SOURCE(.text = "#include \"here.h\"\n", FOLDERS("first", "second")));
    cr_assert(strstr(cuseam_last_error(), "in first, in second"), "%s", cuseam_last_error());
    REFUSED("source.cu(2): catastrophic error",
            SOURCE(.text = "\n#include NAME\n", DEFINES("NAME=\"gone.h\"")));
    cr_assert(strstr(cuseam_last_error(), "open source file \"gone.h\""), "%s", cuseam_last_error());
}

Test(sources, find_headers_in_memory_first_and_beside_each_other) {
    write_text("lib/b.h", "#define VALUE 70002\n");
    const cuseam_header headers[] = {{"lib/a.h", "#include \"../lib/./b.h\"", 0},
                                     {"lib/b.h", "#define VALUE 70001", 0},
                                     {"./lib/a.h", "", 0}};
    const char *text = "#include <lib/a.h>\n" KERNEL;
    GIVES(70001, MISS, SOURCE(.text = text, .headers = headers, .header_count = 2, FOLDERS(".")));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "two headers",
          compile(SOURCE(.text = text, .headers = headers, .header_count = 3)));
}

Test(sources, tell_headers_of_one_name_apart_and_see_one_file_once) {
    write_text("a/api.h", "#include \"config.h\"\n#include \"../once.h\"\n");
    write_text("b/api.h", "#include \"config.h\"\n#include \"../link.h\"\n");
    write_text("a/config.h", "#define A 70000\n");
    write_text("b/config.h", "#define B 1\n");
    write_text("once.h", "#pragma once\n#include \"once.h\"\nstruct once {};\n");
    cr_assert_eq(symlink("once.h", "link.h"), 0);
    GIVES(70001, MISS,
          SOURCE(.text = "#include <a/api.h>\n#include <b/api.h>\n" KERNEL, FOLDERS("."),
                 DEFINES("VALUE=A+B")));
}

Test(sources, find_the_headers_beside_a_link_and_not_beside_another) {
    write_text("api.h", "#ifndef API\n#define API\n#include \"config.h\"\n#include \"../b/api.h\"\n#endif\n");
    write_text("once.h", "#pragma  once\nstruct once {};\n");
    write_text("a/config.h", "#define VALUE 70001\n");
    write_text("b/config.h", "#define VALUE 70002\n");
    cr_assert_eq(symlink("../api.h", "a/api.h") | symlink("../api.h", "b/api.h"), 0);
    cr_assert_eq(symlink("../once.h", "a/once.h"), 0);
    GIVES(70002, MISS,
          SOURCE(FOLDERS("."), .text = "#if 0\n#include <a/api.h>\n#endif\n#include <b/api.h>\n"
                                       "#include <once.h>\n#include <a/once.h>\n" KERNEL));
}

Test(sources, may_wrap_a_header_with_include_next) {
    write_text("wrap/limits.h", "#include_next <limits.h>\n#define VALUE (70000 + CHAR_BIT)\n");
    GIVES(70008, MISS, SOURCE(.text = "#include <limits.h>\n" KERNEL, FOLDERS("wrap")));
    GIVES(70008, MISS, SOURCE(.text = "#include <limits.h>\n" KERNEL, FOLDERS("wrap", "./wrap")));
    GIVES(70008, MISS, SOURCE(.text = "#include <wrap/limits.h>\n" KERNEL, FOLDERS(".", "wrap")));
}

Test(sources, may_compute_the_names_of_their_headers) {
    write_text("d/each.h", "#include NAME // twice, with two names\n");
    write_text("d/one two.h", "#define A 70000\n");
    write_text("v3/b.h", "#define B 3\n");
    GIVES(70003, MISS,
          SOURCE(FOLDERS("."), DEFINES("VALUE=A+B", "NAME=\"one two.h\"", "FOLDER=v3"),
                 .text = "#include <d/each.h>\n#undef NAME\n#define NAME <FOLDER/b.h>\n#include <d/each.h>\n"
                         "#define TEXT(x) #x\n#include TEXT(stdint.h)\nuint8_t byte();\n" KERNEL));
    cr_assert_str_eq(compiled.log, "");
}

Test(sources, keep_what_only_looks_like_an_include) {
    write_text("a.h", "#error included\n");
    GIVES(70017, MISS,
          SOURCE(FOLDERS("."), DEFINES("VALUE=70'000 + sizeof text"),
                 .text = "/*\n#include <a.h>\n*/ // \\\n#include <a.h>\nconstexpr char text[] = "
                         "R\"x(\n#include <a.h>\n)x\";\n" KERNEL));
}

Test(sources, take_defines_as_text) {
    GIVES(
        70009, MISS,
        SOURCE(.text = KERNEL, DEFINES("TEXT=\"a, -b 'c\"", "ADD(a,b)=a+b", "VALUE=ADD(70000,sizeof TEXT)")));
}

Test(sources, with_a_bad_option_are_told_which) {
    REFUSED("--no-such-option", SOURCE(.text = SIMPLE, OPTIONS("--no-such-option")));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "target's arch",
          compile(SOURCE(.text = SIMPLE, OPTIONS("-arch=sm_90"))));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "needs a path", compile(SOURCE(.text = SIMPLE, OPTIONS("-I"))));
    target.format = CUSEAM_CODE_BEST;
    REFUSED("no code that can be loaded", SOURCE(.text = SIMPLE, OPTIONS("-dlto")));
    target.arch = "sm_999";
    FAILS(CUSEAM_ERROR_NO_COMPILER, "cannot compile for sm_999; it knows", compile(SOURCE(.text = SIMPLE)));
}

Test(sources, may_give_the_name_of_a_file_to_a_macro_that_does_not_look_for_it) {
    write_text("here.h", "");
    GIVES(70001, MISS,
          SOURCE(FOLDERS("."),
                 .text = "#define OFF(x) 0\n#define MY_HAS_INCLUDE(x) 0\n"
                         "#if OFF(\"here.h\") || MY_HAS_INCLUDE(<here.h>)\n#error on\n#endif\n" SIMPLE));
}

Test(sources, ask_about_a_macros_header_from_the_folder_of_each_file) {
    const char *ask = "#if __has_include(NAME)\n+ 1\n#endif\n#if ASK\n+ 10\n#endif\n";
    write_text("d\u00e9 1/ask.h", ask);
    write_text("d\u00e9 1/config", "");
    write_text("two/ask.h", ask);
    write_text("three/ask.h", text_of("#line 9 \"generated.y\"\n%s", ask));
    write_text("three/config", "");
    const cuseam_source *source =
        SOURCE(FOLDERS("."), DEFINES("NAME=\"config\"", "ASK=__has_include(NAME)"), OPTIONS("-w"),
               .text = "const int VALUE = 70000\n#include \"d\u00e9 1/ask.h\"\n#include <two/ask.h>\n"
                       "#include <three/ask.h>\n;" KERNEL);
    GIVES(70022, MISS, source);
    GIVES(70022, HIT, source);
    write_text("two/config", "");
    GIVES(70033, MISS, source);
}

Test(sources, are_told_when_has_include_gets_no_name) {
    REFUSED("it takes a \"name\" or a <name>", SOURCE(.text = "#if __has_include(UNSET)\n#endif\n" SIMPLE));
    REFUSED("division by zero", SOURCE(.text = "#if 1 / 0\n#endif\n" SIMPLE));
}

Test(sources, go_on_from_where_each_wrapper_was_found) {
    write_text("one/v.h", "+ 1\n#include_next <v.h>\n");
    write_text("two/v.h", "+ 20\n#include_next <v.h>\n");
    write_text("three/v.h", "+ 300\n");
    GIVES(70321, MISS,
          SOURCE(FOLDERS(".", "one", "two", "three"),
                 .text =
                     "#if 0\n#include <two/v.h>\n#endif\nconst int VALUE = 70000\n#include <v.h>\n;" KERNEL));
}

Test(sources, share_a_precompiled_header_until_a_header_changes) {
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    if (compiled.compiler_version < 12080) cr_skip_test("this NVRTC has no precompiled headers");
#define WITH_PCH(rest)                                                                                       \
    SOURCE(.text = "#include <stdint.h>\n#include <v.h>\n" rest, FOLDERS("."), OPTIONS("--pch"))
    write_text("v.h", "#define VALUE 70001\n");
    GIVES(70001, OFF, WITH_PCH(KERNEL));
    GIVES(70001, OFF, WITH_PCH("__device__ int other;\n" KERNEL));
    cr_assert(strstr(compiled.log, "using precompiled header"), "%s", compiled.log);
    REFUSED("source.cu(4): error", WITH_PCH("\nwrong;"));
    write_text("v.h", "#define VALUE 70002\n");
    GIVES(70002, OFF, WITH_PCH(KERNEL));
}
