/* Linking, and the files that a binary was made from. */
#include "fixture.h"

TestSuite(link, .init = enter_with_compiler, .fini = leave_folder, .timeout = TEST_TIMEOUT);

#define CALLER                                                                                               \
    "__device__ int helper(int);\nextern \"C\" __global__ void store(int *out) { *out = helper(*out); }\n"
#define CALLEE "#include \"value.h\"\n__device__ int helper(int x) { return x + VALUE; }\n"
#define OBJECT(...) SOURCE(.flags = CUSEAM_SOURCE_OBJECT, __VA_ARGS__)

static cuseam_status link_two(const cuseam_source *first, const cuseam_source *second) {
    const cuseam_source *const sources[] = {first, second};
    cuseam_binary *binary;
    target.format = CUSEAM_CODE_BEST;
    CUSEAM_TRY(cuseam_link(instance, sources, 2, &target, &binary));
    compiled = (cuseam_binary_info){.struct_size = sizeof compiled};
    return cuseam_binary_get_info(instance, binary, &compiled);
}

static cuseam_status link_files(void) {
    return link_two(SOURCE(.path = "caller.cu"), SOURCE(.path = "callee.cu"));
}

static void write_sources(void) {
    write_text("caller.cu", CALLER);
    write_text("callee.cu", CALLEE);
    write_text("value.h", "#define VALUE 0x12345678\n");
}

static void link_files_or_skip(void) {
    write_sources();
    const cuseam_status status = link_files();
    if (status == CUSEAM_ERROR_NO_COMPILER) cr_skip_test("%s", cuseam_last_error());
    OK(status);
}

static bool code_has(const char *bytes) {
    return memmem(compiled.code, compiled.code_size, bytes, strlen(bytes));
}

static const char *listed_files(void) {
    const char *list = "";
    for (size_t i = 0; i < compiled.file_count; i++) list = text_of("%s%s;", list, compiled.files[i]);
    return list;
}

Test(link, a_binary_lists_its_files_on_a_hit_too) {
    write_text("src/main.cu", "#include \"a.h\"\n#include <given.h>\n#include <stdint.h>\n" KERNEL);
    write_text("src/a.h", "#include <b.h>\n#include <b.h>\n");
    write_text("second/b.h", "#define VALUE 70001\n");
    const cuseam_source *source = SOURCE(.path = "src/main.cu", FOLDERS("first", "second"),
                                         .headers = &(cuseam_header){"given.h", "\n", 0}, .header_count = 1);
    GIVES(70001, MISS, source);
    cr_assert_str_eq(listed_files(), "src/main.cu;src/a.h;second/b.h;");
    GIVES(70001, HIT, source);
    cr_assert_str_eq(listed_files(), "src/main.cu;src/a.h;second/b.h;");
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert(compiled.files && compiled.file_count == 0);
}

Test(link, optimises_across_sources_and_links_again_only_after_an_edit) {
    link_files_or_skip();
    cr_assert(compiled.cache == CUSEAM_CACHE_MISS && compiled.format == CUSEAM_CODE_MACHINE);
    cr_assert(code_has("\x78\x56\x34\x12") && !code_has(".text._Z6helperi"), "the call was not inlined");
    cr_assert_eq(cache_info().entry_count, 3);
    restart();
    OK(link_files());
    cr_assert(compiled.cache == CUSEAM_CACHE_HIT && code_has("\x78\x56\x34\x12"));
    cr_assert_str_eq(listed_files(), "caller.cu;callee.cu;value.h;");
    write_text("value.h", "#define VALUE 0x13572468\n");
    OK(link_files());
    cr_assert(compiled.cache == CUSEAM_CACHE_MISS && code_has("\x68\x24\x57\x13"));
    /* The entry of its LTO-IR is not that of a plain compile. */
    FAILS(CUSEAM_ERROR_COMPILE, "helper", compile(SOURCE(.path = "caller.cu")));
}

Test(link, takes_objects_and_sources_whose_options_rule_out_optimisation) {
    link_files_or_skip();
    static const cuseam_code_format formats[] = {CUSEAM_CODE_PTX, CUSEAM_CODE_MACHINE};
    for (size_t i = 0; i < SEAM_LENGTH(formats); i++) {
        target.format = formats[i];
        OK(compile(SOURCE(.path = "callee.cu", OPTIONS("-rdc=true"))));
        write_bytes("callee.bin", compiled.code, compiled.code_size);
        write_bytes("cut.bin", compiled.code, compiled.code_size - 16);
        OK(link_two(SOURCE(.text = CALLER), OBJECT(.text = compiled.code, .text_size = compiled.code_size)));
        cr_assert(code_has("\x78\x56\x34\x12") && code_has(".text._Z6helperi"));
        OK(link_two(SOURCE(.text = CALLER), OBJECT(.path = "callee.bin")));
        cr_assert(compiled.cache == CUSEAM_CACHE_HIT);
        cr_assert_str_eq(listed_files(), "callee.bin;");
        FAILS(CUSEAM_ERROR_INVALID_CODE, "cut.bin",
              link_two(SOURCE(.text = CALLER), OBJECT(.path = "cut.bin")));
    }
    OK(link_two(SOURCE(.text = CALLER, OPTIONS("-G")), SOURCE(.path = "callee.cu", OPTIONS("-G"))));
    cr_assert(code_has(".debug_info"));
    OK(link_two(SOURCE(.text = CALLER, OPTIONS("-lineinfo", "-rdc=true")), SOURCE(.path = "callee.cu")));
    cr_assert(code_has(".debug_line") && !*compiled.log, "%s", compiled.log);
}

Test(link, takes_a_fatbin_alone_and_a_kernel_that_calls_into_a_source) {
    link_files_or_skip();
    write_text("both.cu", CALLER CALLEE);
    for (const char *const *name = (const char *const[]){"caller", "both", NULL}; *name; name++)
        /* NOLINTNEXTLINE(cert-env33-c) */
        cr_assert_eq(system(text_of("'%s' compile %s.cu --arch sm_80 --fatbin -X -rdc=true >/dev/null",
                                    test_build_path("bin/cuseam"), *name)),
                     0);
    OK(link_two(OBJECT(.path = "caller.fatbin"), SOURCE(.path = "callee.cu")));
    cr_assert(code_has("\x78\x56\x34\x12"));
    OK(link_two(OBJECT(.path = "both.fatbin"), SOURCE(.text = "__device__ int other;", OPTIONS("-G"))));
    cr_assert(code_has("\x78\x56\x34\x12"));
}

Test(link, says_what_is_wrong) {
    link_files_or_skip();
    const cuseam_source *caller = SOURCE(.path = "caller.cu"),
                        *other = SOURCE(.text = "__device__ int other;");
    FAILS(CUSEAM_ERROR_COMPILE, "helper", link_two(caller, other));
    cr_assert(strstr(seam_text_get(&logged), "helper"));
    FAILS(CUSEAM_ERROR_COMPILE, "store", link_two(SOURCE(.text = SIMPLE), SOURCE(.text = SIMPLE)));
    FAILS(CUSEAM_ERROR_COMPILE, "bad.cu", link_two(caller, SOURCE(.name = "bad.cu", .text = "nonsense")));
    FAILS(CUSEAM_ERROR_INVALID_CODE, "caller.cu", link_two(caller, OBJECT(.path = "caller.cu")));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "sources[1]", link_two(caller, OBJECT(.text = "x", DEFINES("A"))));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cuseam_link", compile(OBJECT(.path = "callee.cu")));
    test_set_environment("CUSEAM_NVJITLINK", absolute("value.h"));
    FAILS(CUSEAM_ERROR_NO_COMPILER, "value.h", link_files());
}
