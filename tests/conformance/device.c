/* Listing, opening, describing and closing devices, and the inline helpers. */
#include "work.h"

TestSuite(device, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(device, is_listed_as_it_describes_itself) {
    const cuseam_device_info own = test_device_info();
    cr_assert(own.name[0] && own.memory_size > 0);
    cr_assert_eq(own.native_features & own.emulated_features, 0);

    size_t count, matches = 0;
    cuseam_device_info listed = {.struct_size = sizeof listed};
    OK(cuseam_instance_device_count(instance, &count));
    for (size_t i = 0; i < count; i++) {
        OK(cuseam_instance_device_info(instance, i, &listed));
        matches += strcmp(listed.selector, own.selector) == 0 && strcmp(listed.name, own.name) == 0 &&
                   TEST_SAME(listed.uuid, own.uuid) && listed.native_features == own.native_features;
    }
    cr_assert_eq(matches, 1);
    cr_assert_eq(listed.vendor, CUSEAM_VENDOR_HOST, "the host device is not last");
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "", cuseam_instance_device_info(instance, count, &listed));

    for (cuseam_feature feature = 0; feature < 64; feature++) {
        cr_assert_eq(test_support(feature) == CUSEAM_SUPPORT_NATIVE, own.native_features >> feature & 1);
        cr_assert_eq(test_support(feature) == CUSEAM_SUPPORT_EMULATED, own.emulated_features >> feature & 1);
    }
    cr_assert_eq(test_support(1000), CUSEAM_SUPPORT_ABSENT);
}

Test(device, gives_attributes_by_key_and_refuses_unknown_ones) {
    const cuseam_device_info own = test_device_info();
    int64_t value;
    cr_assert_gt(test_attribute(CUSEAM_ATTRIBUTE_MULTIPROCESSORS), 0);
    cr_assert_gt(test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), 0);
    cr_assert_leq((uint64_t)test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), own.memory_size);
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_device_attribute(device, 9999, &value));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "",
          cuseam_device_attribute(device, CUSEAM_ATTRIBUTE_NATIVE_BASE + 9999, &value));
    if (own.vendor != CUSEAM_VENDOR_CUDA) return;

    enum { NATIVE_COMPUTE_MAJOR = 75 };
    char arch[32];
    (void)snprintf(arch, sizeof arch, "sm_%u%u", own.compute_major, own.compute_minor);
    cr_assert_str_eq(own.arch, arch);
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_NATIVE_BASE + NATIVE_COMPUTE_MAJOR), own.compute_major);
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_WARP_SIZE), 32);
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_MAX_BLOCK_THREADS), 1024);
    cr_assert_geq(test_attribute(CUSEAM_ATTRIBUTE_MAX_SHARED_MEMORY), 49152);
    cr_assert_geq(own.driver_version, 12000);
    if (test_options().max_driver_version)
        cr_assert_leq(own.driver_version, test_options().max_driver_version);
}

Test(device, opened_twice_keeps_its_handles_apart) {
    cuseam_device *second;
    OpaqueCUstream theirs;
    OK(cuseam_device_open(instance, test_device_info().selector, &second));
    OK(cuseam_stream_create(second, NULL, &theirs));
    const OpaqueCUdeviceptr ours = test_alloc(1000);
    test_pattern_upload(ours, 1000, 1);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(device, theirs));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free(second, ours));
    OK(cuseam_device_close(second));
    cr_assert(test_pattern_is_at(ours, 1000, 1));
}

Test(device, survives_the_end_of_another_instance) {
    const cuseam_instance_options options = test_options();
    cuseam_instance *other;
    cuseam_device *theirs;
    OpaqueCUdeviceptr their_memory;
    OK(cuseam_instance_create(&options, &other));
    OK(cuseam_device_open(other, test_selector(), &theirs));
    OK(cuseam_alloc(theirs, 4096, &their_memory));
    const OpaqueCUdeviceptr ours = test_alloc(4096);
    test_pattern_upload(ours, 4096, 2);
    OK(cuseam_instance_destroy(other));
    cr_assert(test_pattern_is_at(ours, 4096, 2));
}

Test(device, closes_after_its_queued_work_and_opens_again) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    static atomic_int calls;
    const OpaqueCUstream stream = test_new_stream();
    OK(cuseam_fill(device, test_alloc(1 << 20), 1, 1, 1 << 20, stream));
    OK(cuseam_event_record(device, test_new_event(0), stream));
    OK(cuseam_stream_call(device, test_count_call, &calls, stream));
    OK(cuseam_device_close(device));
    cr_assert_eq(calls, 1);

    OK(cuseam_device_open(instance, test_selector(), &device));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(device, stream));
    const OpaqueCUdeviceptr memory = test_alloc(64);
    test_pattern_upload(memory, 64, 3);
    cr_assert(test_pattern_is_at(memory, 64, 3));
}

Test(device, refuses_destroyed_handles_and_ignores_null_ones) {
    const OpaqueCUstream stream = test_new_stream(), none = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUevent event = test_new_event(0);
    const OpaqueCUdeviceptr memory = test_alloc(64), kept = test_alloc(64);
    OK(cuseam_stream_destroy(device, stream));
    OK(cuseam_event_destroy(device, event));
    OK(cuseam_free(device, memory));

    uint32_t word = 0;
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_destroy(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_upload(device, kept, &word, 4, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "event", cuseam_event_destroy(device, event));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "event", cuseam_event_record(device, event, none));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free(device, memory));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free(device, cuseam_ptr_add(kept, 4)));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "source", cuseam_download(device, &word, memory, 4, none));

    OK(cuseam_stream_destroy(device, none));
    OK(cuseam_event_destroy(device, (OpaqueCUevent){{0}}));
    OK(cuseam_free(device, (OpaqueCUdeviceptr){{0}}));
    OK(cuseam_module_destroy(device, (OpaqueCUmodule){{0}}));
    OK(cuseam_graph_destroy(device, (OpaqueCUgraphExec){{0}}));
    OK(cuseam_device_close(NULL));
    OK(cuseam_instance_destroy(NULL));
    test_write_word(kept, 7, none);
    cr_assert_eq(test_read_word(kept, none), 7);
}

Test(device, is_lost_after_an_illegal_access_keeps_the_first_cause_and_closes) {
    const OpaqueCUfunction affine = test_function(test_load_kernels(), "test_affine");
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(64);
    OpaqueCUdeviceptr more;
    OK(test_launch_affine(affine, cuseam_ptr_from_address(4096), 1, 1, 1, stream));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", cuseam_alloc(device, 64, &more));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", test_launch_affine(affine, memory, 1, 1, 1, stream));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", cuseam_device_sync(device));
    OK(cuseam_device_close(device));
}

Test(inline_helpers, round_and_move_without_overflow) {
    uint64_t rounded;
    cr_assert(cuseam_round_up(0, 4096, &rounded) && rounded == 0);
    cr_assert(cuseam_round_up(1, 4096, &rounded) && rounded == 4096);
    cr_assert(cuseam_round_up(4096, 4096, &rounded) && rounded == 4096);
    cr_assert(cuseam_round_up(10, 7, &rounded) && rounded == 14);
    cr_assert(cuseam_round_up(UINT64_MAX, 1, &rounded) && rounded == UINT64_MAX);
    cr_assert(!cuseam_round_up(UINT64_MAX - 5, 4096, &rounded) && rounded == 0);
    cr_assert(!cuseam_round_up(1, 0, &rounded) && !cuseam_round_up(1, 1, NULL));

    const OpaqueCUdeviceptr pointer = cuseam_ptr_from_address(0x1000);
    cr_assert_eq(cuseam_ptr_address(cuseam_ptr_add(pointer, 24)), 0x1018);
    cr_assert(!CUSEAM_IS_NULL(pointer) && CUSEAM_IS_NULL(cuseam_ptr_add(pointer, -0x1000)));

    const cuseam_launch_config shape = cuseam_grid_2d(33, 16, 16, 8);
    cr_assert(shape.grid[0] == 3 && shape.grid[1] == 2 && shape.block[0] == 16 && shape.block[1] == 8);
    cr_assert_eq(cuseam_grid_1d(UINT64_MAX, 2).grid[0], UINT32_MAX);

    cuseam_os_handle none = CUSEAM_OS_HANDLE_NONE;
    cr_assert(cuseam_os_handle_close(&none) && cuseam_os_handle_duplicate(none) == CUSEAM_OS_HANDLE_NONE);
}
