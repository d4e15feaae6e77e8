/* A plugin that is older or newer than the core. */
#include "support.h"

TestSuite(table, .fini = test_close, .timeout = TEST_TIMEOUT);

static cuseam_status open_toy(const char *folder) {
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .plugin_path = test_build_path(folder)};
    OK(cuseam_instance_create(&options, &instance));
    return cuseam_device_open(instance, "toy", &device);
}

static OpaqueCUdeviceptr upload_letters(void) {
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc(device, 8, &memory));
    OK(cuseam_upload(device, memory, "abcdefg", 8, CUSEAM_DEFAULT_STREAM));
    return memory;
}

static void expect_letters(OpaqueCUdeviceptr memory, const char *wanted) {
    char letters[8];
    OK(cuseam_download(device, letters, memory, sizeof letters, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_device_sync(device));
    cr_assert_str_eq(letters, wanted);
}

static void expect_a_whole_toy(const char *folder) {
    OK(open_toy(folder));
    cuseam_device_info info = {.struct_size = sizeof info};
    OK(cuseam_device_get_info(device, &info));
    cr_assert_str_eq(info.selector, "toy:0");
    cr_assert_str_eq(info.name, "Toy device 0");

    const OpaqueCUdeviceptr memory = upload_letters();
    const cuseam_copy_range ranges[] = {{memory, cuseam_ptr_add(memory, 5), 2},
                                        {cuseam_ptr_add(memory, 2), cuseam_ptr_add(memory, 4), 1}};
    OK(cuseam_copy_batch(device, ranges, 2, CUSEAM_DEFAULT_STREAM));
    expect_letters(memory, "fgedefg");

    OpaqueCUevent event;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_event_create(device, NULL, &event));
    OK(cuseam_free(device, memory));
}

Test(table, with_null_slots_does_what_the_others_allow) {
    expect_a_whole_toy("lib/aged/same");
}

Test(table, longer_than_the_cores_works) {
    expect_a_whole_toy("lib/aged/longer");
}

Test(table, shorter_than_the_cores_works_as_far_as_it_goes) {
    OK(open_toy("lib/aged/shorter"));
    const OpaqueCUdeviceptr memory = upload_letters();
    const cuseam_copy_range range = {memory, cuseam_ptr_add(memory, 4), 2};
    OpaqueCUstream stream;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_copy(device, range.dst, range.src, 2, CUSEAM_DEFAULT_STREAM));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_copy_batch(device, &range, 1, CUSEAM_DEFAULT_STREAM));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_stream_create(device, NULL, &stream));
    expect_letters(memory, "abcdefg");
}

Test(table, that_ends_inside_a_slot_lacks_that_slot) {
    OK(open_toy("lib/aged/torn"));
    const OpaqueCUdeviceptr memory = upload_letters();
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "",
          cuseam_copy(device, memory, cuseam_ptr_add(memory, 4), 2, CUSEAM_DEFAULT_STREAM));
}

Test(table, that_can_make_but_not_destroy_memory_makes_none) {
    OK(open_toy("lib/aged/unpaired"));
    OpaqueCUdeviceptr memory;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_alloc(device, 8, &memory));
}

Test(table, without_the_required_slots_is_rejected_with_a_reason) {
    cr_assert_eq(open_toy("lib/aged/stump"), CUSEAM_ERROR_NO_PLUGIN);
    cuseam_plugin_info info = {.struct_size = sizeof info};
    OK(cuseam_instance_plugin_info(instance, 0, &info));
    cr_assert_neq(info.status, CUSEAM_OK);
    cr_assert_str_not_empty(info.reason);
}
