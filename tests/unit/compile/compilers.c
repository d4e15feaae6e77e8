/* The search and the choice, with real compilers in conda's and pip's layouts. isolated.sh runs this. */
#include "fixture.h"

#include <locale.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SITE "/lib/python3.12/site-packages"

static void enter_bare(void) {
    static const char *const variables[] = {"CUDA_HOME",   "CUDA_PATH",  "CONDA_PREFIX",
                                            "VIRTUAL_ENV", "PYTHONPATH", "LD_LIBRARY_PATH",
                                            "PATH",        "HOME",       "CUSEAM_NVRTC"};
    for (size_t i = 0; i < SEAM_LENGTH(variables); i++) test_set_environment(variables[i], NULL);
    enter_folder();
    target.format = CUSEAM_CODE_BEST;
}

TestSuite(compilers, .init = enter_bare, .fini = leave_folder, .timeout = 3 * TEST_TIMEOUT);

#define SKIP(...)                                                                                            \
    do {                                                                                                     \
        leave_folder();                                                                                      \
        cr_skip_test(__VA_ARGS__);                                                                           \
    } while (0)

static const char *installed(const char *name) {
    const char *folder = getenv("CUSEAM_TEST_COMPILERS");
    char *root;
    if (!folder || access(text_of("%s/nvrtc-%s/complete", folder, name), F_OK) != 0)
        SKIP("nvrtc-%s is not installed; run tests/unit/compile/fetch_compilers.sh", name);
    OK(seam_path_resolve(text_of("%s/nvrtc-%s", folder, name), &root));
    const char *kept = text_of("%s", root);
    free(root);
    return kept;
}

static const char *disks(void) {
    if (!getenv("CUSEAM_TEST_DISKS")) SKIP("this system allows no private mounts");
    return getenv("CUSEAM_TEST_DISKS");
}

static void require_no_other_compiler(void) {
    if (compile(SOURCE(.text = SIMPLE)) != CUSEAM_ERROR_NO_COMPILER)
        SKIP("the system's NVRTC cannot be hidden");
    restart();
}

static void expect_from(const char *root, uint32_t version) {
    restart();
    OK(compile(SOURCE(.text = SIMPLE)));
    cr_assert(compiled.compiler_version == version && seam_starts_with(compiled.compiler_path, root),
              "%s was chosen", compiled.compiler_path);
}

static void use_gpu(const char *driver, const char *settings) {
    test_use_fake(driver, settings);
    target.arch = NULL;
}

static cuseam_compiler_info listed(const char *root) {
    size_t count;
    cuseam_compiler_info info = {.struct_size = sizeof info};
    OK(cuseam_instance_compiler_count(instance, &count));
    for (size_t i = 0; i < count; i++) {
        OK(cuseam_instance_compiler_info(instance, i, &info));
        if (seam_starts_with(info.path, root)) return info;
    }
    cr_assert_fail("%s is not listed", root);
    return info;
}

static void compile_quietly(const char *file, const char *define) {
    OK(compile(SOURCE(.path = test_build_path(text_of("share/compile/%s", file)), DEFINES(define))));
    cr_assert(!*compiled.log, "%s with %s: %s", file, define, compiled.log);
}

static void expect_whole_installation(const char *variable, const char *name, uint32_t version) {
    const char *root = installed(name);
    test_use_fake("13.0", "");
    test_set_environment(variable, root);
    expect_from(root, version);
    compile_quietly("standard.cu", "ALONE");
    compile_quietly("standard.cu", "CUDA_STD_FIRST");
    compile_quietly("standard.cu", "CUDA_STD_LAST");
    compile_quietly("library.cu", "ALONE");
    compile_quietly("sdk.cu", "ALONE");
    compile_quietly("limits.cu", "SPECIALISE");
    OK(compile(SOURCE(.path = test_build_path("share/compile/limits.cu"), OPTIONS("-std=c++14"))));
    /* These take seconds, so only the oldest and the newest compiler get them. */
    if (version == 12000 || version == 13020) {
        OK(compile(SOURCE(.path = test_build_path("share/compile/complex.cu"))));
        OK(compile(SOURCE(.path = test_build_path("share/compile/thrust.cu"))));
    }
    /* Each version must answer a __has_include that is given a macro. */
    write_text("here/v.h", "");
    OK(compile(SOURCE(.text = "#if !__has_include(NAME)\n#error unseen\n#endif\n" SIMPLE, FOLDERS("here"),
                      DEFINES("NAME=<v.h>"))));
    compile_quietly("cub.cu", "ALONE");
    const char *library = compiled.compiler_path;
    cr_assert(is_loaded(text_of("%.*slibnvrtc-builtins", (int)(seam_path_name(library) - library), library)));
    cr_assert(!is_loaded("libcuda.so"), "compiling loaded the driver");
    compile_quietly("cub.cu", "ALONE");
    cr_assert_eq(compiled.cache, CUSEAM_CACHE_HIT);
    cr_assert(seam_starts_with(listed(root).include_dir, root));
}

Test(compilers, conda_12_0_compiles_every_header) {
    expect_whole_installation("CONDA_PREFIX", "conda-12.0", 12000);
}

Test(compilers, pip_12_8_compiles_every_header) {
    expect_whole_installation("VIRTUAL_ENV", "pip-12.8", 12080);
}

Test(compilers, pip_13_0_compiles_every_header) {
    expect_whole_installation("CONDA_PREFIX", "pip-13.0", 13000);
}

Test(compilers, conda_13_2_compiles_every_header) {
    expect_whole_installation("CUDA_HOME", "conda-13.2", 13020);
}

Test(compilers, are_found_without_an_activated_environment) {
    const char *pip = installed("pip-13.0"), *conda = installed("conda-12.0");
    require_no_other_compiler();
    cr_assert(mkdir("user", 0700) == 0 && symlink(pip, "user/.local") == 0);
    cr_assert(mkdir("venv", 0700) == 0 && mkdir("venv/bin", 0700) == 0 &&
              symlink(text_of("%s/lib", pip), "venv/lib") == 0);
    const char *const ways[][2] = {{"HOME", absolute("user")},
                                   {"PATH", absolute("venv/bin")},
                                   {"PYTHONPATH", text_of("/absent:%s" SITE, pip)}};
    for (size_t i = 0; i < SEAM_LENGTH(ways); i++) {
        test_set_environment(ways[i][0], ways[i][1]);
        expect_from(pip, 13000);
        test_set_environment(ways[i][0], NULL);
    }
    test_set_environment("LD_LIBRARY_PATH", text_of("%s/lib", conda));
    expect_from(conda, 12000);
}

Test(compilers, that_are_missing_give_the_folders_searched_but_not_the_working_directory) {
    cr_assert_eq(symlink(text_of("%s/lib/libnvrtc.so.12", installed("conda-12.0")), "libnvrtc.so.12"), 0);
    require_no_other_compiler();
    write_text("toolkit/lib64/other", "");
    test_set_environment("CUDA_HOME", absolute("toolkit"));
    test_set_environment("LD_LIBRARY_PATH", ":.");
    FAILS(CUSEAM_ERROR_NO_COMPILER, absolute("toolkit/lib64"), compile(SOURCE(.text = SIMPLE)));
    cr_assert(strstr(cuseam_last_error(), "pip's nvidia-cuda-nvrtc"));
}

Test(compilers, named_by_the_variable_are_the_only_ones_tried) {
    const char *old = installed("conda-12.0");
    test_set_environment("CUDA_HOME", installed("conda-13.2"));
    test_set_environment("CUSEAM_NVRTC", text_of("%s/lib/libnvrtc.so.12", old));
    expect_from(old, 12000);
    const char *const bad[][2] = {{absolute("absent.so"), "No such file"},
                                  {absolute(""), "not a regular file"},
                                  {test_build_path("lib/cuseam/cuseam-cuda.so"), "no function nvrtcVersion"}};
    for (size_t i = 0; i < SEAM_LENGTH(bad); i++) {
        test_set_environment("CUSEAM_NVRTC", bad[i][0]);
        restart();
        FAILS(CUSEAM_ERROR_NO_COMPILER, bad[i][1], compile(SOURCE(.text = SIMPLE)));
    }
}

Test(compilers, that_are_damaged_give_way_to_the_next) {
    const char *good = installed("pip-12.8");
    write_text("toolkit/lib/libnvrtc.so.13", "\177ELF");
    write_text("toolkit/lib/libnvrtc-builtins.so.13.0", "\177ELF");
    write_text("toolkit/include/cuda_fp16.h", "");
    write_text("toolkit/include/crt/mma.h", "");
    write_text("toolkit/include/cub/version.cuh", "");
    test_use_fake("13.0", "");
    test_set_environment("CUDA_HOME", absolute("toolkit"));
    test_set_environment("VIRTUAL_ENV", good);
    expect_from(good, 12080);
    cr_assert(strstr(logged.data, "is truncated"));
    cr_assert_eq(listed(absolute("toolkit")).status, CUSEAM_ERROR_NO_COMPILER);
}

Test(compilers, are_chosen_to_suit_the_architecture) {
    const char *old = installed("conda-12.0"), *new = installed("pip-13.0");
    test_set_environment("CUDA_HOME", old);
    test_set_environment("VIRTUAL_ENV", new);
    expect_from(old, 12000);
    target.arch = "sm_120";
    expect_from(new, 13000);
    test_set_environment("CUDA_HOME", installed("conda-13.2"));
    test_set_environment("CONDA_PREFIX", old);
    target.arch = "sm_70";
    expect_from(old, 12000);
}

Test(compilers, that_do_not_know_a_named_architecture_give_way_to_one_that_does) {
    const char *old = installed("pip-12.8");
    test_set_environment("CUDA_HOME", installed("conda-13.2"));
    test_set_environment("VIRTUAL_ENV", old);
    target.arch = "sm_101"; /* CUDA 13 calls this GPU sm_110 */
    expect_from(old, 12080);
    cr_assert_str_eq(compiled.arch, "sm_101");
}

Test(compilers, without_their_builtins_give_way_to_the_next) {
    const char *good = installed("pip-12.8"), *whole = installed("conda-12.0");
    char *bytes;
    size_t size;
    OK(seam_file_read(text_of("%s/lib/libnvrtc.so.12", whole), UINT32_MAX, &bytes, &size));
    write_bytes("toolkit/lib/libnvrtc.so.12", bytes, size);
    free(bytes);
    write_text("toolkit/include/cuda_fp16.h", "");
    write_text("toolkit/include/crt/mma.h", "");
    write_text("toolkit/include/cub/version.cuh", "");
    test_set_environment("CUDA_HOME", absolute("toolkit"));
    test_set_environment("VIRTUAL_ENV", good);
    expect_from(good, 12080);
    cr_assert(strstr(listed(absolute("toolkit")).reason, "builtins (libnvrtc-builtins.so.*) are missing"));
}

Test(compilers, use_the_headers_inside_them_when_none_are_installed) {
    const char *root = installed("pip-13.3");
    const cuseam_source *source =
        SOURCE(.text = "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" SIMPLE);
    test_set_environment("VIRTUAL_ENV", root);
    test_set_environment("CONDA_PREFIX", installed("conda-12.0"));
    GIVES(ELF, MISS, source);
    GIVES(ELF, HIT, source);
    cr_assert(seam_starts_with(compiled.compiler_path, root) && cache_info().entry_count == 1);

    cr_assert_eq(mkdir("scratch", 0700), 0);
    test_set_environment("TMPDIR", absolute("scratch"));
    options.flags = CUSEAM_INSTANCE_NO_CACHE;
    restart();
    GIVES(ELF, OFF, source);
    cr_assert_eq(rmdir("scratch"), 0, "the headers were left behind");
}

/* 12.0 sets the locale, and 13.2 lifts the limit. */
Test(compilers, leave_the_locale_and_the_limit_on_cpu_time_as_they_were) {
    const char *old = installed("conda-12.0"), *new = installed("conda-13.2");
    struct rlimit limit;
    if (!setlocale(LC_NUMERIC, "C.UTF-8")) SKIP("this system has no locale but C");
    cr_assert_eq(getrlimit(RLIMIT_CPU, &limit), 0);
    cr_assert_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){100000, limit.rlim_max}), 0);
    test_set_environment("CUDA_HOME", old);
    expect_from(old, 12000);
    test_set_environment("CUDA_HOME", new);
    expect_from(new, 13020);
    cr_assert_str_eq(setlocale(LC_NUMERIC, NULL), "C.UTF-8");
    cr_assert(getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_cur == 100000);
}

Test(compilers, newer_than_the_driver_give_a_cubin_or_give_way) {
    const char *old = installed("pip-12.8"), *new = installed("conda-13.2");
    use_gpu("12.4", "");
    test_set_environment("CUDA_HOME", new);
    test_set_environment("VIRTUAL_ENV", old);
    expect_from(old, 12080);
    cr_assert(compiled.format == CUSEAM_CODE_MACHINE && listed(old).chosen && !listed(new).chosen);
    cr_assert_str_eq(listed(new).reason,
                     "not chosen: the driver supports CUDA 12.4 and cannot load cubins from NVRTC 13.2");
    test_set_environment("CUSEAM_NVRTC", text_of("%s", compiled.compiler_path));
    restart();
    target.format = CUSEAM_CODE_PTX;
    FAILS(CUSEAM_ERROR_NO_COMPILER, "CUDA 12.4 and cannot load PTX from NVRTC 12.8",
          compile(SOURCE(.text = SIMPLE)));
}

Test(compilers, older_than_the_gpu_give_ptx) {
    const char *old = installed("conda-12.0");
    use_gpu("13.0", "cc=120");
    test_set_environment("CUSEAM_NVRTC", text_of("%s/lib/libnvrtc.so.12", old));
    expect_from(old, 12000);
    cr_assert(compiled.format == CUSEAM_CODE_PTX && strcmp(compiled.arch, "sm_90") == 0);
    target.arch = "sm_120";
    FAILS(CUSEAM_ERROR_NO_COMPILER, "NVRTC 12.0", compile(SOURCE(.text = SIMPLE)));
    target.arch = NULL;
    target.format = CUSEAM_CODE_MACHINE;
    FAILS(CUSEAM_ERROR_NO_COMPILER, "older than sm_120", compile(SOURCE(.text = SIMPLE)));
}

/* A copy of a compiler without its headers, whose files the test may change. */
static void copy_compiler(void) {
    static const char *const files[] = {"libnvrtc.so.12", "libnvrtc-builtins.so.12.0"};
    const char *root = installed("conda-12.0");
    for (size_t i = 0; i < SEAM_LENGTH(files); i++) {
        char *bytes;
        size_t size;
        OK(seam_file_read(text_of("%s/lib/%s", root, files[i]), UINT32_MAX, &bytes, &size));
        write_bytes(text_of("copy/sdk/lib/%s", files[i]), bytes, size);
        free(bytes);
    }
    test_set_environment("CUSEAM_NVRTC", absolute("copy/sdk/lib/libnvrtc.so.12"));
    target.format = CUSEAM_CODE_PTX;
}

Test(compilers, that_change_or_whose_headers_change_make_the_cache_miss) {
    const cuseam_source *source = SOURCE(.text = "#include <cuda_fp16.h>\n" KERNEL);
    copy_compiler();
    FAILS(CUSEAM_ERROR_COMPILE, "nvidia-cuda-runtime", compile(source));
    write_text("copy/sdk/include/cuda_fp16.h", "#define VALUE 70001\n");
    sleep(3); /* old enough for its stamp to stand in for its contents */
    restart();
    GIVES(70001, MISS, source);
    GIVES(70001, HIT, source);
    write_text("copy/sdk/include/cuda_fp16.h", "#define VALUE 70002\n");
    GIVES(70002, MISS, source);
    GIVES(70002, HIT, source);
    FILE *library = fopen(getenv("CUSEAM_NVRTC"), "ab");
    cr_assert(library && fputc(0, library) == 0 && fclose(library) == 0);
    restart();
    GIVES(70002, MISS, source);
}

Test(compilers, are_not_loaded_for_a_hit) {
    write_text("k.cu", "#include <cuda_fp16.h>\n" SIMPLE);
    test_set_environment("VIRTUAL_ENV", installed("pip-12.8"));
    test_set_environment("CUSEAM_CACHE_DIR", options.cache_dir);
    /* NOLINTNEXTLINE(cert-env33-c) */
    cr_assert_eq(
        system(text_of("'%s' compile k.cu --arch sm_80 -o k.cubin >out", test_build_path("bin/cuseam"))), 0);
    GIVES(ELF, HIT, SOURCE(.path = "k.cu"));
    cr_assert(!is_loaded("libnvrtc"));
}

Test(compilers, work_when_the_caches_disk_is_full_or_read_only) {
    static const char *const kinds[][2] = {{"full", "No space left"}, {"read-only", "Read-only file system"}};
    test_set_environment("VIRTUAL_ENV", installed("pip-12.8"));
    for (size_t i = 0; i < SEAM_LENGTH(kinds); i++) {
        options.cache_dir = text_of("%s/%s", disks(), kinds[i][0]);
        restart();
        GIVES(ELF, MISS, SOURCE(.text = SIMPLE));
        cr_assert(strstr(logged.data, kinds[i][1]), "%s", logged.data);
        seam_names left;
        OK(seam_folder_list(options.cache_dir, &left));
        cr_assert_eq(left.count, i == 0);
        seam_names_free(&left);
    }
}
