/* Several GPUs, MIG, and devices that lack something. */
#include "each_feature.h"

TestSuite(devices, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { PIECES = 64, PIECE = 100, SIZE = PIECES * PIECE };

static cuseam_device *open_second(void) {
    cuseam_device *second;
    OK(cuseam_device_open(instance, "cuda:1", &second));
    return second;
}

/* Sends bytes to the other GPU's memory by a copy, and fetches them back by a batch. */
static void check_round_trip(OpaqueCUdeviceptr theirs) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr sent = test_alloc(SIZE), back = test_alloc(SIZE);
    cuseam_copy_range ranges[PIECES];
    for (int64_t i = 0; i < PIECES; i++)
        ranges[i] =
            (cuseam_copy_range){cuseam_ptr_add(back, i * PIECE), cuseam_ptr_add(theirs, i * PIECE), PIECE};
    test_pattern_upload(sent, SIZE, 1);
    OK(cuseam_copy(device, theirs, sent, SIZE, stream));
    OK(cuseam_copy_batch(device, ranges, PIECES, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert(test_pattern_is_at(back, SIZE, 1));
}

static void check_copies_between_gpus(const char *version, const char *settings, uint64_t peer_calls) {
    test_open_fake(version, settings);
    cuseam_device *second = open_second();
    OpaqueCUdeviceptr plain, pooled, exportable;
    OK(cuseam_alloc(second, SIZE, &plain));
    OK(cuseam_alloc_async(second, SIZE, CUSEAM_DEFAULT_STREAM, &pooled));
    OK(cuseam_alloc_exportable(second, SIZE, CUSEAM_LOCATION_DEVICE, &exportable));
    OK(cuseam_device_sync(second));
    cr_assert_eq(test_fake()->calls("cuCtxEnablePeerAccess"), 0);
    check_round_trip(plain);
    check_round_trip(pooled);
    check_round_trip(exportable);
    cr_assert_eq(test_fake()->calls("cuCtxEnablePeerAccess"), peer_calls);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_copy(device, plain, test_alloc(SIZE + 1), SIZE + 1, CUSEAM_DEFAULT_STREAM));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free(device, plain));
}

Test(devices, copy_between_peers_and_turn_their_access_on_once) {
    check_copies_between_gpus("13.0", "gpus=2 defer", 1);
}

Test(devices, copy_between_peers_on_the_oldest_driver) {
    check_copies_between_gpus("12.0", "gpus=2", 1);
}

Test(devices, copy_between_gpus_that_are_no_peers) {
    check_copies_between_gpus("13.0", "gpus=2 no_peers", 0);
}

Test(devices, copy_between_gpus_when_the_driver_cannot_turn_access_on) {
    check_copies_between_gpus("13.0", "gpus=2 hide=CtxEnablePeerAccess", 0);
}

Test(devices, copy_between_mig_instances) {
    check_copies_between_gpus("13.0", "gpus=2 mig", 0);
}

Test(devices, that_are_mig_instances_are_told_apart_by_uuid_before_any_import) {
    test_open_fake("13.0", "gpus=2 mig");
    cuseam_device *second = open_second();
    const cuseam_device_info ours = test_device_info();
    cuseam_device_info theirs = {.struct_size = sizeof theirs};
    OK(cuseam_device_get_info(second, &theirs));
    cr_assert(strcmp(ours.pci_address, theirs.pci_address) == 0 && !TEST_SAME(ours.uuid, theirs.uuid));

    OpaqueCUdeviceptr memory;
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    OK(cuseam_alloc_exportable(second, 4, CUSEAM_LOCATION_DEVICE, &memory));
    OK(cuseam_memory_export(second, memory, &exported));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, cuseam_uuid_format(theirs.uuid).text,
          cuseam_memory_import(device, &exported, &memory));
    cr_assert_eq(test_fake()->calls("cuMemImportFromShareableHandle"), 0);
    cr_assert(cuseam_os_handle_close(&exported.handle));
}

Test(devices, are_lost_one_at_a_time) {
    test_open_fake("13.0", "gpus=2");
    cuseam_device *second = open_second();
    const OpaqueCUfunction affine = test_function(test_load_kernels(), "test_affine");
    OK(test_launch_affine(affine, cuseam_ptr_from_address(4096), 1, 1, 1, CUSEAM_DEFAULT_STREAM));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "illegal", cuseam_device_sync(device));
    device = second;
    use_each_feature();
}

Test(devices, with_an_all_zero_uuid_work_but_import_nothing) {
    test_open_fake("13.0", "uuid=0");
    use_each_feature();
    cr_assert_eq(test_fake()->calls("cuMemImportFromShareableHandle"), 0);
}

Test(devices, without_read_only_registration_still_import_for_reading_only) {
    test_open_fake("13.0", "no_read_only");
    check_features(0, FEATURE(READ_ONLY_REGISTRATION));
    use_each_feature();
}

Test(devices, without_virtual_memory_management_export_nothing) {
    test_open_fake("13.0", "no_vmm");
    check_features(0, FEATURE(EXPORTABLE_MEMORY) | FEATURE(EXPORTABLE_HOST_MEMORY) |
                          FEATURE(READ_ONLY_IMPORT) | FEATURE(GROWABLE_MEMORY));
    use_each_feature();
}

Test(devices, without_pools_emulate_stream_ordered_memory) {
    test_open_fake("13.0", "no_pools defer");
    check_features(FEATURE(STREAM_ORDERED_MEMORY), 0);
    use_each_feature();
}

Test(devices, without_concurrent_managed_access_skip_hints) {
    test_open_fake("13.0", "no_concurrent");
    check_features(0, FEATURE(MANAGED_HINTS));
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_CONCURRENT_MANAGED), 0);
    use_each_feature();
    cr_assert_eq(test_fake()->calls("cuMemAdvise") + test_fake()->calls("cuMemPrefetchAsync"), 0);
}

Test(devices, before_hopper_have_no_clusters) {
    test_open_fake("12.4", "cc=61");
    check_features(FEATURE(COPY_BATCH), FEATURE(CLUSTER_LAUNCH) | FEATURE(PACKED_10_BIT));
    const cuseam_device_info info = test_device_info();
    cr_assert_str_eq(info.arch, "sm_61");
    use_each_feature();
}

Test(devices, that_claim_a_handle_type_and_refuse_it_say_so) {
    test_open_fake("13.0", "refuse_handles");
    OpaqueCUdeviceptr memory;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "claims exportable device memory, but its driver refused",
          cuseam_alloc_exportable(device, 4, CUSEAM_LOCATION_DEVICE, &memory));
    cr_assert(strstr(cuseam_last_error(), "cuMemCreate") && test_fake()->live("reservation") == 0);
}

Test(devices, give_back_all_their_memory_after_running_out) {
    test_open_fake("13.0", "memory=64");
    const int64_t before = test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY);
    const OpaqueCUdeviceptr most = test_alloc(40 << 20);
    OpaqueCUdeviceptr more;
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "free some", cuseam_alloc(device, 40 << 20, &more));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "free some",
          cuseam_alloc_async(device, 40 << 20, CUSEAM_DEFAULT_STREAM, &more));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "free some",
          cuseam_alloc_exportable(device, 40 << 20, CUSEAM_LOCATION_DEVICE, &more));
    OK(cuseam_free(device, most));
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), before);
    use_each_feature();
}

Test(devices, on_an_old_driver_do_not_know_newer_attributes) {
    enum { OF_12_2 = CUSEAM_ATTRIBUTE_NATIVE_BASE + 134 };
    int64_t value;
    test_open_fake("12.0", "");
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "attribute", cuseam_device_attribute(device, OF_12_2, &value));
    OK(cuseam_device_sync(device));
}
