/* Choosing a device. */
#include "work.h"

TestSuite(selectors, .fini = test_close, .timeout = TEST_TIMEOUT);

static void start(const char *settings) {
    test_use_fake("13.0", settings);
    OK(cuseam_instance_create(NULL, &instance));
}

static void check_opens(const char *selector, const char *expected) {
    OK(cuseam_device_open(instance, selector, &device));
    const cuseam_device_info info = test_device_info();
    cr_assert_str_eq(info.selector, expected, "\"%s\" opened %s", selector, info.selector);
    OK(cuseam_device_close(device));
}

Test(selectors, name_a_plugin_and_a_number) {
    start("gpus=3");
    check_opens("cuda", "cuda:0");
    check_opens("cuda:2", "cuda:2");
    check_opens("CUDA:1", "cuda:1");
    check_opens("any", "cuda:0");
    FAILS(CUSEAM_ERROR_NO_DEVICE, "is 3", cuseam_device_open(instance, "cuda:3", &device));
    FAILS(CUSEAM_ERROR_NO_DEVICE, "host:1", cuseam_device_open(instance, "host:1", &device));
}

Test(selectors, of_every_listed_device_open_it_as_does_its_uuid) {
    start("gpus=2");
    size_t count;
    OK(cuseam_instance_device_count(instance, &count));
    cr_assert_eq(count, 3);
    for (size_t i = 0; i < count; i++) {
        cuseam_device_info info = {.struct_size = sizeof info};
        OK(cuseam_instance_device_info(instance, i, &info));
        check_opens(info.selector, info.selector);
        check_opens(cuseam_uuid_format(info.uuid).text, info.selector);
    }
}

Test(selectors, take_a_uuid_in_each_usual_spelling) {
    start("gpus=2 uuid=00112233445566778899aabbccddeeff");
    check_opens("GPU-00112233-4455-6677-8899-aabbccddeeff", "cuda:0");
    check_opens("00112233445566778899AABBCCDDEEFF", "cuda:0");
    check_opens("MIG-fa4e0102-0304-0506-0708-090a0b0c0d01", "cuda:1");
    FAILS(CUSEAM_ERROR_NO_DEVICE, "00112233-4455-6677-8899-aabbccddee00",
          cuseam_device_open(instance, "00112233445566778899aabbccddee00", &device));
}

Test(selectors, never_match_an_all_zero_uuid) {
    start("uuid=0");
    FAILS(CUSEAM_ERROR_NO_DEVICE, "UUID",
          cuseam_device_open(instance, "00000000000000000000000000000000", &device));
    check_opens("cuda", "cuda:0");
}

Test(selectors, by_uuid_tell_why_the_driver_did_not_start) {
    start("init=803");
    FAILS(CUSEAM_ERROR_DRIVER_MISMATCH, "803",
          cuseam_device_open(instance, "GPU-fa4e0102-0304-0506-0708-090a0b0c0d00", &device));
}

Test(selectors, that_are_wrong_list_the_right_forms_and_touch_no_driver) {
    static char long_text[5000];
    memset(long_text, 'a', sizeof long_text - 1);
    const char *const wrong[] = {
        "",      "gpu",    "0",     "cuda:", "cuda:-1",  "cuda:1x",          "cuda:0:0",
        " cuda", "cuda 0", "any:0", "%s%n",  "GPU-fa4e", "cuda:99999999999", long_text};
    start("");
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        FAILS(CUSEAM_ERROR_INVALID_SELECTOR, "\"cuda:1\"", cuseam_device_open(instance, wrong[i], &device));
        cr_assert_null(device);
    }
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "selector", cuseam_device_open(instance, NULL, &device));
    cr_assert_eq(test_fake()->calls(NULL), 0);
}

Test(selectors, for_any_pass_over_a_busy_gpu_but_for_a_gpu_never_give_the_host) {
    start("gpus=2");
    test_fake()->fail("cuDevicePrimaryCtxRetain", 1, RESULT_DEVICE_UNAVAILABLE, false);
    check_opens("any", "cuda:1");

    test_fake()->fail("cuDevicePrimaryCtxRetain", 1, RESULT_DEVICE_UNAVAILABLE, true);
    FAILS(CUSEAM_ERROR_NO_DEVICE, "compute mode", cuseam_device_open(instance, "cuda", &device));
    OK(cuseam_device_open(instance, "any", &device));
    cr_assert_eq(test_device_info().vendor, CUSEAM_VENDOR_HOST);
}
