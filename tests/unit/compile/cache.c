#include "fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(cache, .init = enter_with_compiler, .fini = leave_folder, .timeout = TEST_TIMEOUT);

static const char *only_entry(void) {
    seam_names names;
    OK(seam_folder_list("cache", &names));
    cr_assert_eq(names.count, 1);
    const char *path = text_of("cache/%s", names.items[0]);
    seam_names_free(&names);
    return path;
}

static void set_time(const char *path, time_t seconds) {
    const struct timespec times[] = {{.tv_sec = seconds}, {.tv_sec = seconds}};
    cr_assert_eq(utimensat(AT_FDCWD, path, times, 0), 0);
}

/* The edit keeps the header's size and time. */
static void expect_edit_seen(const char *header, const cuseam_source *source) {
    write_text(header, "#define VALUE 70001\n");
    set_time(header, 1000);
    GIVES(70001, MISS, source);
    GIVES(70001, HIT, source);
    write_text(header, "#define VALUE 70002\n");
    set_time(header, 1000);
    GIVES(70002, MISS, source);
}

Test(cache, gives_the_same_bytes_and_names_to_another_instance) {
    const cuseam_source *source =
        SOURCE(.text = "namespace n { template <class T> __global__ void k(T *p) { *p = 1; } }",
               STRINGS(name_expressions, name_expression_count, "n::k<float>"));
    OK(compile(source));
    const char *first = text_of("%s", (const char *)compiled.code), *lowered;
    restart();
    OK(compile(source));
    cr_assert(compiled.cache == CUSEAM_CACHE_HIT && strcmp(compiled.code, first) == 0);
    cuseam_binary *binary;
    OK(cuseam_compile(instance, source, &target, &binary));
    OK(cuseam_binary_lowered_name(instance, binary, "n::k<float>", &lowered));
    cr_assert_str_eq(lowered, "_ZN1n1kIfEEvPT_");
}

Test(cache, misses_when_any_input_differs) {
    const cuseam_header one = {"v.h", "#define VALUE 70003", 0}, other = {"v.h", "#define VALUE 70004", 0};
    GIVES(70001, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70001")));
    GIVES(70002, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70002")));
    GIVES(70003, MISS, SOURCE(.text = "#include <v.h>\n" KERNEL, .headers = &one, .header_count = 1));
    GIVES(70004, MISS, SOURCE(.text = "#include <v.h>\n" KERNEL, .headers = &other, .header_count = 1));
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    GIVES(70001, MISS, SOURCE(.text = SIMPLE, .name = "other.cu"));
    GIVES(70001, MISS, SOURCE(.text = SIMPLE, OPTIONS("--use_fast_math")));
    GIVES(70001, MISS, SOURCE(.text = SIMPLE, STRINGS(name_expressions, name_expression_count, "store")));
    target.arch = "sm_86";
    GIVES(sm_86, MISS, SOURCE(.text = SIMPLE));
    target.format = CUSEAM_CODE_MACHINE;
    GIVES(ELF, MISS, SOURCE(.text = SIMPLE));
}

Test(cache, sees_an_edit_however_the_header_is_reached) {
    write_text("k.cu", "#include \"outer.h\"\n" KERNEL);
    write_text("outer.h", "#include \"deep/inner.h\"\n");
    expect_edit_seen("deep/inner.h", SOURCE(.path = "k.cu"));
    const char *text = "#include <v.h>\n" KERNEL, *computed = "#include NAME\n" KERNEL;
    expect_edit_seen("a/v.h", SOURCE(.text = text, OPTIONS("-Ia")));
    expect_edit_seen("b/v.h", SOURCE(.text = text, OPTIONS("--include-path=b")));
    expect_edit_seen("c/v.h", SOURCE(.text = text, OPTIONS("-I", "c")));
    expect_edit_seen("j/v.h", SOURCE(.text = text, OPTIONS("\r\n-Ij")));
    expect_edit_seen("d/v.h", SOURCE(.text = KERNEL, OPTIONS("--pre-include=d/v.h")));
    expect_edit_seen("e/v.h", SOURCE(.text = KERNEL, OPTIONS("-I e", "-include v.h")));
    expect_edit_seen("f/v.h", SOURCE(.text = computed, FOLDERS("f"), DEFINES("NAME=<v.h>")));
    expect_edit_seen("g/v.h", SOURCE(.text = computed, DEFINES(text_of("NAME=\"%s\"", absolute("g/v.h")))));
    expect_edit_seen("h/v.h", SOURCE(.text = text_of("#include \"%s/\\\nh/v.h\"\n" KERNEL, absolute("."))));
    expect_edit_seen("i/v.h", SOURCE(.text = "#include <i/\\\n\\\nv.h\\\n>\n" KERNEL, FOLDERS(".")));
}

Test(cache, sees_a_new_header_that_shadows_an_old_one) {
    const cuseam_source *source = SOURCE(.path = "k.cu", FOLDERS("first", "second"));
    write_text("k.cu", "#include \"limits.h\"\n#define VALUE 70000 + CHAR_BIT\n" KERNEL);
    GIVES(70008, MISS, source);
    write_text("second/limits.h", "#define CHAR_BIT 1\n");
    GIVES(70001, MISS, source);
    write_text("first/limits.h", "#define CHAR_BIT 2\n");
    GIVES(70002, MISS, source);
    write_text("limits.h", "#define CHAR_BIT 3\n");
    GIVES(70003, MISS, source);
    cr_assert_eq(remove("limits.h"), 0);
    GIVES(70002, MISS, source);
}

Test(cache, sees_a_header_that_was_only_asked_about) {
    const cuseam_source *source = SOURCE(
        FOLDERS("."), .text = "#define HAVE(x) __has_include(x)\n"
                              "#if __has_include(<a.h>)\n#define VALUE 70001\n#elif HAVE(\"b.h\")\n#define "
                              "VALUE 70002\n#else\n#define VALUE 70003\n#endif\n" KERNEL);
    GIVES(70003, MISS, source);
    write_text("b.h", "");
    GIVES(70002, MISS, source);
    write_text("a.h", "");
    GIVES(70001, MISS, source);
    GIVES(70001, HIT, source);
}

Test(cache, sees_a_header_that_a_macro_asks_about) {
    const cuseam_source *source =
        SOURCE(FOLDERS("."), DEFINES("NAME=\"a.h\""),
               .text = "#if __has_include(NAME)\n#include NAME\n#else\n#define VALUE 70001\n#endif\n" KERNEL);
    GIVES(70001, MISS, source);
    write_text("a.h", "#define VALUE 70002\n");
    GIVES(70002, MISS, source);
}

Test(cache, follows_the_working_directory) {
    const cuseam_source *source = SOURCE(.text = "#include <v.h>\n" KERNEL, FOLDERS("inc"));
    write_text("inc/v.h", "#define VALUE 70001\n");
    write_text("other/inc/v.h", "#define VALUE 70002\n");
    GIVES(70001, MISS, source);
    cr_assert_eq(chdir("other"), 0);
    GIVES(70002, MISS, source);
}

Test(cache, gives_line_information_with_the_paths_of_this_folder) {
    static const char *const flags[] = {"-lineinfo", "--device-debug"};
    write_text("one/k.cu", SIMPLE);
    write_text("two/k.cu", SIMPLE);
    for (size_t i = 0; i < SEAM_LENGTH(flags); i++) {
        const cuseam_source *source = SOURCE(.path = "k.cu", OPTIONS(flags[i]));
        cr_assert_eq(chdir(absolute("one")), 0);
        GIVES(70001, MISS, source);
        GIVES(70001, HIT, source);
        cr_assert_eq(chdir(absolute("two")), 0);
        GIVES(70001, MISS, source);
        cr_assert(strstr(compiled.code, absolute("two/k.cu")));
    }
}

static void *flip_header(void *stop) {
    for (unsigned i = 0; !__atomic_load_n((bool *)stop, __ATOMIC_RELAXED); i++) {
        (void)!link(i % 2 ? "one.h" : "two.h", "next.h");
        (void)rename("next.h", "v.h");
        usleep(700);
    }
    return NULL;
}

Test(cache, is_right_after_a_header_was_edited_during_the_compile) {
    write_text("one.h", "#define VALUE 70001\n");
    write_text("two.h", "#define VALUE 70002\n");
    write_text("v.h", "#define VALUE 70003\n");
    for (int round = 0; round < 8; round++) {
        const cuseam_source *source =
            SOURCE(.name = text_of("%d.cu", round), .text = "#include <v.h>\n" KERNEL, FOLDERS("."));
        pthread_t editor;
        bool stop = false;
        cr_assert_eq(pthread_create(&editor, NULL, flip_header, &stop), 0);
        OK(compile(source));
        __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
        pthread_join(editor, NULL);
        const bool got_one = strstr(compiled.code, "70001") != NULL;
        (void)remove("next.h");
        cr_assert(remove("v.h") == 0 && link(got_one ? "two.h" : "one.h", "v.h") == 0);
        OK(compile(source));
        cr_assert(strstr(compiled.code, got_one ? "70002" : "70001"));
    }
}

Test(cache, leaves_out_what_depends_on_the_clock_or_on_hidden_options) {
    write_text("hidden/v.h", "#define VALUE 70002\n");
    GIVES(70002, OFF, SOURCE(.text = "#include <v.h>\n" KERNEL, OPTIONS("-Xcudafe=--sys_include=hidden")));
    GIVES(70009, OFF, SOURCE(.text = "#define VALUE 70000 + sizeof __TIME__\n" KERNEL));
    test_set_environment("NVRTC_APPEND_FLAGS", "-DOTHER");
    GIVES(70001, OFF, SOURCE(.text = SIMPLE));
    cr_assert_eq(cache_info().entry_count, 0);
}

Test(cache, replaces_a_damaged_entry) {
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    const char *path = only_entry();
    cr_assert_eq(truncate(path, 200), 0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert_eq(rename(path, "other"), 0);
    GIVES(70002, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70002")));
    cr_assert_eq(rename(only_entry(), path), 0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert(remove(path) == 0 && mkfifo(path, 0600) == 0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    GIVES(70001, HIT, SOURCE(.text = SIMPLE));
}

Test(cache, is_private_and_trusts_nothing_that_others_can_write) {
    struct stat folder, entry;
    cr_assert_eq(rmdir("cache"), 0);
    umask(0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert(stat("cache", &folder) == 0 && stat(only_entry(), &entry) == 0);
    cr_assert((folder.st_mode & 0777) == 0700 && (entry.st_mode & 0777) == 0600);
    cr_assert_eq(chmod(only_entry(), 0666), 0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert_eq(chmod("cache", 0770), 0);
    GIVES(70001, OFF, SOURCE(.text = SIMPLE));
    cr_assert(strstr(logged.data, "2:the kernel cache is not used: others can write"), "%s", logged.data);
    cr_assert(!cache_info().enabled && strstr(cache_info().reason, "chmod go-w"));
}

Test(cache, is_where_the_options_or_the_environment_say) {
    options.cache_dir = NULL;
    test_set_environment("CUSEAM_CACHE_DIR", absolute("named"));
    test_set_environment("XDG_CACHE_HOME", absolute("xdg"));
    test_set_environment("HOME", absolute("home"));
    const char *const steps[][2] = {
        {"named", "CUSEAM_CACHE_DIR"}, {"xdg/cuseam", "XDG_CACHE_HOME"}, {"home/.cache/cuseam", "HOME"}};
    for (size_t i = 0; i < SEAM_LENGTH(steps); i++) {
        restart();
        cr_assert_str_eq(cache_info().path, absolute(steps[i][0]));
        test_set_environment(steps[i][1], NULL);
    }
    restart();
    cr_assert(strstr(cache_info().reason, "no home folder"));
}

Test(cache, that_is_off_or_unusable_fails_no_compile) {
    options.flags = CUSEAM_INSTANCE_NO_CACHE;
    restart();
    GIVES(70001, OFF, SOURCE(.text = SIMPLE));
    cr_assert(!cache_info().enabled && cache_info().entry_count == 0);
    write_text("file", "");
    options.flags = 0;
    options.cache_dir = "file/cache";
    restart();
    GIVES(70001, OFF, SOURCE(.text = SIMPLE));
}

Test(cache, survives_a_limit_on_the_size_of_files) {
    struct rlimit old;
    cr_assert(getrlimit(RLIMIT_FSIZE, &old) == 0 &&
              setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, old.rlim_max}) == 0);
    const cuseam_status status = compile(SOURCE(.text = SIMPLE));
    cr_assert(setrlimit(RLIMIT_FSIZE, &old) == 0 && status == CUSEAM_OK);
    cr_assert(strstr(logged.data, "cannot be written") && rmdir("cache") == 0);
}

Test(cache, drops_the_least_recently_used_at_its_limit) {
    GIVES(70001, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70001")));
    set_time(only_entry(), 1000);
    options.cache_max_size = cache_info().size * 5 / 2;
    restart();
    GIVES(70002, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70002")));
    usleep(20000); /* file times advance in ticks */
    GIVES(70001, HIT, SOURCE(.text = KERNEL, DEFINES("VALUE=70001")));
    GIVES(70003, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70003")));
    cr_assert(cache_info().entry_count == 2 && cache_info().size <= options.cache_max_size);
    GIVES(70001, HIT, SOURCE(.text = KERNEL, DEFINES("VALUE=70001")));
    GIVES(70002, MISS, SOURCE(.text = KERNEL, DEFINES("VALUE=70002")));
}

Test(cache, sweeps_up_after_killed_writers_and_clears_only_its_own_files) {
    const char *old = "cache/0123456789abcdef0123456789abcdef.1-0-1.partial",
               *recent = "cache/0123456789abcdef0123456789abcdef.2-0-1.partial";
    write_text(old, "CUSEAMKC");
    write_text(recent, "CUSEAMKC");
    write_text("cache/notes.kernel", "mine");
    set_time(old, 1000);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    cr_assert(access(old, F_OK) != 0 && access(recent, F_OK) == 0 && cache_info().entry_count == 1);
    OK(cuseam_cache_clear(instance));
    cr_assert_str_eq(only_entry(), "cache/notes.kernel");
}

Test(cache, that_is_cold_serves_16_processes_at_once) {
    enum { PROCESSES = 16 };
    const char *command = test_build_path("bin/cuseam");
    pid_t children[PROCESSES];
    write_text("k.cu", SIMPLE);
    cr_assert_eq(rmdir("cache"), 0);
    test_set_environment("CUSEAM_CACHE_DIR", "cache");
    for (int i = 0; i < PROCESSES; i++) {
        const char *output = text_of("%d.ptx", i);
        children[i] = fork();
        if (children[i] != 0) continue;
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execl(command, command, "compile", "k.cu", "--arch", "sm_80", "--ptx", "-o", output, NULL);
        _exit(127);
    }
    for (int i = 0; i < PROCESSES; i++) {
        int status;
        cr_assert(waitpid(children[i], &status, 0) == children[i] && status == 0);
    }
    only_entry();
    GIVES(70001, HIT, SOURCE(.path = "k.cu"));
    for (int i = 0; i < PROCESSES; i++) {
        char *code;
        size_t size;
        OK(seam_file_read(text_of("%d.ptx", i), UINT32_MAX, &code, &size));
        cr_assert_str_eq(code, compiled.code);
        free(code);
    }
}

static void *compile_twice(void *define) {
    const cuseam_source *source = SOURCE(.text = KERNEL, DEFINES(define));
    cuseam_binary_info info = {.struct_size = sizeof info};
    cuseam_binary *binary;
    for (int i = 0; i < 2; i++)
        if (cuseam_compile(instance, source, &target, &binary) ||
            cuseam_binary_get_info(instance, binary, &info) || !strstr(info.code, strchr(define, '=') + 1))
            return NULL;
    return info.cache == CUSEAM_CACHE_HIT ? define : NULL;
}

Test(cache, serves_threads_that_share_an_instance) {
    pthread_t threads[6];
    restart();
    for (size_t i = 0; i < SEAM_LENGTH(threads); i++)
        cr_assert_eq(
            pthread_create(&threads[i], NULL, compile_twice, (void *)text_of("VALUE=7000%zu", i / 2)), 0);
    for (size_t i = 0; i < SEAM_LENGTH(threads); i++) {
        void *result;
        cr_assert(pthread_join(threads[i], &result) == 0 && result);
    }
}
