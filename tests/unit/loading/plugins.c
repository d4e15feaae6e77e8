/* Finding the plugin, and doing no more than each call needs. */
#include "concurrency.h"
#include "work.h"

#include "base/text.h"

#include <dlfcn.h>

static void use_default_places(void) {
    test_set_environment("CUSEAM_PLUGIN_PATH", NULL);
    test_use_fake("13.0", "");
}

TestSuite(plugins, .init = use_default_places, .fini = test_close, .timeout = TEST_TIMEOUT);

static void create_with_path(const char *path) {
    const cuseam_instance_options options = {.struct_size = sizeof options, .plugin_path = path};
    OK(cuseam_instance_destroy(instance));
    OK(cuseam_instance_create(&options, &instance));
}

static bool is_loaded(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library) dlclose(library);
    return library != NULL;
}

Test(plugins, are_found_beside_the_core_and_described) {
    cuseam_plugin_info info = {.struct_size = sizeof info};
    create_with_path(NULL);
    OK(cuseam_instance_plugin_info(instance, 0, &info));
    cr_assert(info.status == CUSEAM_OK && info.vendor == CUSEAM_VENDOR_CUDA && info.reason[0] == '\0');
    cr_assert_str_eq(info.name, "cuda");
    cr_assert(seam_ends_with(info.path, "/lib/cuseam/cuseam-cuda.so"));
    cr_assert(seam_ends_with(info.driver_path, "/cuda-13.0/libcuda.so.1"));
    cr_assert(info.driver_version == 13000 && info.sdk_version >= 12000 && info.device_count == 1);
}

Test(plugins, missing_give_the_places_searched_and_the_host_still_works) {
    const char *empty = test_build_path("lib/fake");
    size_t count;
    create_with_path(empty);
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "/lib/fake", cuseam_device_open(instance, "cuda", &device));
    cr_assert(!device && strstr(cuseam_last_error(), "CUSEAM_PLUGIN_PATH"));
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "hip", cuseam_device_open(instance, "hip:0", &device));
    OK(cuseam_instance_device_count(instance, &count));
    cr_assert_eq(count, 1);
    OK(cuseam_device_open(instance, "any", &device));
    cr_assert_eq(test_device_info().vendor, CUSEAM_VENDOR_HOST);
}

Test(plugins, come_only_from_the_option_else_only_from_the_variable) {
    test_set_environment("CUSEAM_PLUGIN_PATH", test_build_path("no such folder"));
    create_with_path(NULL);
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "no such folder", cuseam_device_open(instance, "cuda", &device));

    char *list = seam_format("%s::%s", test_build_path("lib/fake"), test_build_path("lib/cuseam"));
    create_with_path(list);
    free(list);
    OK(cuseam_device_open(instance, "cuda", &device));

    test_set_environment("CUSEAM_PLUGIN_PATH", test_build_path("lib/cuseam/cuseam-cuda.so"));
    create_with_path(NULL);
    OK(cuseam_device_open(instance, "cuda", &device));
    create_with_path(test_build_path("lib/fake"));
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "plugin_path", cuseam_device_open(instance, "cuda", &device));
}

Test(plugins, and_drivers_and_contexts_each_come_only_when_needed) {
    const char *plugin = test_build_path("lib/cuseam/cuseam-cuda.so"), *driver = getenv("CUSEAM_DRIVER");
    size_t count;
    create_with_path(plugin);
    OK(cuseam_device_open(instance, "host", &device));
    test_pattern_upload(test_alloc(64), 64, 1);
    cr_assert(!is_loaded(plugin) && !is_loaded(driver));

    OK(cuseam_instance_plugin_count(instance, &count));
    cr_assert(is_loaded(plugin) && !is_loaded(driver));

    const fake_control *fake = test_fake();
    cuseam_device_info info = {.struct_size = sizeof info};
    OK(cuseam_instance_device_count(instance, &count));
    OK(cuseam_instance_device_info(instance, 0, &info));
    cr_assert(fake->calls("cuInit") == 1 && fake->calls("cuDevicePrimaryCtxRetain") == 0);

    const uint64_t lookups = fake->calls("cuGetProcAddress");
    OK(cuseam_device_open(instance, "cuda", &device));
    OK(cuseam_device_open(instance, "cuda", &device));
    cr_assert(fake->calls("cuInit") == 1 && fake->calls("cuGetProcAddress") == lookups);
    cr_assert(fake->live("context") == 2 && fake->calls("cuCtxCreate") == 0);
}

static cuseam_status open_and_close(int number) {
    (void)number;
    cuseam_device *own;
    CUSEAM_TRY(cuseam_device_open(instance, "cuda", &own));
    return cuseam_device_close(own);
}

Test(plugins, start_the_driver_once_when_threads_race_for_it) {
    create_with_path(NULL);
    test_run_threads(8, open_and_close);
    cr_assert_eq(test_fake()->calls("cuInit"), 1);
}
