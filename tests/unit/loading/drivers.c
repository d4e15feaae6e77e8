/* Drivers that are missing, wrong, too old or unable to start. */
#include "work.h"

#include "base/os/library.h"
#include "base/text.h"

TestSuite(drivers, .fini = test_close, .timeout = TEST_TIMEOUT);

/* The GPU must be refused with this status and both texts, the plugin must keep the reason, and the program
   must be able to go on with the host. */
static void check_refusal(cuseam_status status, const char *cause, const char *detail) {
    const cuseam_instance_options options = test_options();
    cuseam_plugin_info plugin = {.struct_size = sizeof plugin};
    OK(cuseam_instance_create(&options, &instance));
    FAILS(status, cause, cuseam_device_open(instance, "cuda", &device));
    FAILS(status, detail, cuseam_device_open(instance, "cuda:0", &device));
    cr_assert_null(device);

    OK(cuseam_instance_plugin_info(instance, 0, &plugin));
    cr_assert(plugin.status == status && strstr(plugin.reason, cause) && plugin.device_count == 0);
    OK(cuseam_device_open(instance, "any", &device));
    cr_assert_eq(test_device_info().vendor, CUSEAM_VENDOR_HOST);
}

Test(drivers, that_the_variable_names_must_exist) {
    test_set_environment("CUSEAM_DRIVER", test_build_path("lib/nowhere/libcuda.so.1"));
    check_refusal(CUSEAM_ERROR_NO_DRIVER, "CUSEAM_DRIVER", "lib/nowhere/libcuda.so.1");
}

Test(drivers, that_are_another_library_are_named_with_what_they_lack) {
    test_set_environment("CUSEAM_DRIVER", test_build_path("lib/cuseam/cuseam-cuda.so"));
    check_refusal(CUSEAM_ERROR_NO_DRIVER, "cuseam-cuda.so", "lacks cuDriverGetVersion");
}

Test(drivers, that_lack_a_required_function_are_refused) {
    test_use_fake("13.0", "hide=LaunchKernel");
    check_refusal(CUSEAM_ERROR_NO_DRIVER, "libcuda.so.1", "lacks cuLaunchKernel");
}

Test(drivers, that_are_the_stub_get_their_own_status_and_path) {
    test_set_environment("CUSEAM_DRIVER", test_build_path("lib/fake/cuda-stub/libcuda.so"));
    check_refusal(CUSEAM_ERROR_DRIVER_STUB, "cuda-stub/libcuda.so is the toolkit's link-time stub",
                  "install");
}

Test(drivers, before_12_are_refused_with_both_versions_and_never_started) {
    test_use_fake("11.8", "");
    check_refusal(CUSEAM_ERROR_DRIVER_TOO_OLD, "has API 11.8", "needs 12.0");
    cr_assert_eq(test_fake()->calls("cuInit"), 0);
}

Test(drivers, capped_below_12_blame_the_cap) {
    test_use_fake("13.0", "");
    test_set_environment("CUSEAM_TEST_MAX_DRIVER", "11080");
    check_refusal(CUSEAM_ERROR_DRIVER_TOO_OLD, "capped at API 11.8", "max_driver_version");
}

static void check_mismatch(const char *settings, const char *code) {
    test_use_fake("13.0", settings);
    check_refusal(CUSEAM_ERROR_DRIVER_MISMATCH, "cuda-13.0/libcuda.so.1", "compatibility library");
    FAILS(CUSEAM_ERROR_DRIVER_MISMATCH, code, cuseam_device_open(instance, "cuda", &device));
    cr_assert(!strstr(cuseam_last_error(), "no device") && !strstr(cuseam_last_error(), "no GPU"));
}

Test(drivers, that_do_not_match_the_kernel_module_name_the_file_and_the_cause) {
    check_mismatch("init=803", "error 803");
}

Test(drivers, without_forward_compatibility_name_the_file_and_the_cause) {
    check_mismatch("init=804", "error 804");
}

Test(drivers, without_a_gpu_say_what_to_check) {
    test_use_fake("13.0", "gpus=0");
    check_refusal(CUSEAM_ERROR_NO_DEVICE, "(100)", "CUDA_VISIBLE_DEVICES");
}

Test(drivers, that_fail_in_an_unknown_way_give_their_code) {
    test_use_fake("13.0", "init=987");
    check_refusal(CUSEAM_ERROR_DRIVER, "cuInit", "987");
}

/* Runs a program that is given no CUSEAM_DRIVER, with these folders on the loader's path. */
static void check_search(const char *first, const char *second, const char *start, const char *text) {
    const char *before = getenv("LD_LIBRARY_PATH");
    char *path =
        seam_format("%s:%s:%s", test_build_path(first), test_build_path(second), before ? before : "/");
    test_set_environment("LD_LIBRARY_PATH", path);
    test_set_environment("CUSEAM_DRIVER", NULL);
    test_set_environment(FAKE_SETTINGS_VARIABLE, NULL);
    test_set_environment("PROGRAM", test_build_path("bin/loading-open"));
    free(path);

    char output[4096] = "";
    FILE *program = popen("\"$PROGRAM\"", "r"); /* NOLINT(cert-env33-c): the command is a constant */
    cr_assert(program && fread(output, 1, sizeof output - 1, program) > 0);
    cr_assert_eq(pclose(program), 0);
    cr_assert(seam_starts_with(output, start) && strstr(output, text), "%s", output);
}

static void skip_beside_a_real_driver(void) {
    const char *const names[] = {"libcuda.so.1", "libcuda.so"};
    seam_library *library;
    for (size_t i = 0; i < SEAM_LENGTH(names); i++)
        if (seam_library_open_system(names[i], &library) == CUSEAM_OK)
            cr_skip_test("this machine has a %s, which the search would find", names[i]);
}

Test(drivers, are_found_by_their_versioned_name_even_if_the_stub_comes_first) {
    check_search("lib/fake/cuda-stub", "lib/fake/cuda-12.4", "CUSEAM_OK", "cuda-12.4/libcuda.so.1]");
}

Test(drivers, that_the_search_finds_only_as_the_stub_are_named_so) {
    skip_beside_a_real_driver();
    check_search("lib/fake/cuda-stub", "lib/fake", "CUSEAM_ERROR_DRIVER_STUB", "cuda-stub/libcuda.so is");
}

Test(drivers, that_the_search_misses_give_every_name_tried) {
    skip_beside_a_real_driver();
    const char *const names[] = {" libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1",
                                 " libcuda.so:", "CUSEAM_DRIVER"};
    for (size_t i = 0; i < SEAM_LENGTH(names); i++)
        check_search("lib/fake", "lib/fake", "CUSEAM_ERROR_NO_DRIVER []", names[i]);
}
