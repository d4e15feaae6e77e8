/* Every kind of memory, hints, and export and import within one process. */
#include "work.h"

TestSuite(memory, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { SIZE = 10001 };

/* Checks what the device says of new memory, that it holds bytes, and that it ends at its size. */
static cuseam_memory_info check_memory(OpaqueCUdeviceptr memory, cuseam_memory_kind kind, uint64_t size) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    OK(cuseam_memory_get_info(device, cuseam_ptr_add(memory, (int64_t)size - 1), &info));
    cr_assert(info.kind == kind && TEST_SAME(info.base, memory) && info.size == size);
    test_pattern_upload(memory, size, kind);
    cr_assert(test_pattern_is_at(memory, size, kind));
    if (info.host) cr_assert(test_pattern_holds(info.host, size, kind));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_fill(device, memory, 0, 1, size + 1, CUSEAM_DEFAULT_STREAM));
    return info;
}

static void check_freed(OpaqueCUdeviceptr memory) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    OK(cuseam_free(device, memory));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "freed", cuseam_memory_get_info(device, memory, &info));
}

/* Checks that the device sees what the host writes, as do kernels where there are any. */
static void check_shared_with_host(OpaqueCUdeviceptr memory, uint32_t *host) {
    *host = 20;
    cr_assert_eq(test_read_word(memory, CUSEAM_DEFAULT_STREAM), 20);
    if (test_support(CUSEAM_FEATURE_KERNELS) == CUSEAM_SUPPORT_ABSENT) return;
    OK(test_launch_affine(test_function(test_load_kernels(), "test_affine"), memory, 1, 2, 2,
                          CUSEAM_DEFAULT_STREAM));
    OK(cuseam_device_sync(device));
    cr_assert_eq(*host, 42);
}

Test(memory, on_the_device_is_aligned_and_holds_bytes) {
    const uint64_t sizes[] = {1, 255, SIZE, (1 << 20) + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const OpaqueCUdeviceptr memory = test_alloc(sizes[i]);
        cr_assert_eq(cuseam_ptr_address(memory) % 256, 0);
        check_memory(memory, CUSEAM_MEMORY_DEVICE, sizes[i]);
        check_freed(memory);
    }
}

Test(memory, pinned_is_shared_with_the_host) {
    OpaqueCUdeviceptr memory;
    void *host;
    OK(cuseam_alloc_pinned(device, SIZE, &memory, &host));
    cr_assert_eq(check_memory(memory, CUSEAM_MEMORY_PINNED, SIZE).host, host);
    check_shared_with_host(memory, host);
    check_freed(memory);
    OK(cuseam_alloc_pinned(device, 1, &memory, NULL));
}

Test(memory, registered_keeps_its_bytes_after_the_free) {
    test_require(CUSEAM_FEATURE_REGISTERED_MEMORY);
    static uint32_t words[SIZE];
    OpaqueCUdeviceptr memory, again;
    OK(cuseam_memory_register(device, &words[1], SIZE, &memory));
    cr_assert_eq(check_memory(memory, CUSEAM_MEMORY_REGISTERED, SIZE).host, &words[1]);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "already", cuseam_memory_register(device, &words[2], 64, &again));
    check_shared_with_host(memory, &words[1]);
    const uint32_t before = words[1];
    check_freed(memory);
    cr_assert_eq(words[1], before);
    OK(cuseam_memory_register(device, &words[2], 64, &again));
}

Test(memory, managed_is_shared_with_the_host_and_takes_or_skips_every_hint) {
    test_require(CUSEAM_FEATURE_MANAGED_MEMORY);
    const OpaqueCUstream stream = test_new_stream();
    OpaqueCUdeviceptr memory;
    void *host;
    OK(cuseam_alloc_managed(device, SIZE, &memory, &host));
    cr_assert_eq(check_memory(memory, CUSEAM_MEMORY_MANAGED, SIZE).host, host);

    const cuseam_location locations[] = {CUSEAM_LOCATION_DEVICE, CUSEAM_LOCATION_HOST,
                                         CUSEAM_LOCATION_HOST_NUMA_BASE};
    for (size_t i = 0; i < sizeof locations / sizeof *locations; i++) {
        for (cuseam_advice advice = 1; advice <= CUSEAM_ADVICE_UNSET_ACCESSED_BY; advice++)
            OK(cuseam_memory_advise(device, memory, SIZE, advice, locations[i]));
        OK(cuseam_memory_prefetch(device, cuseam_ptr_add(memory, 1), SIZE - 1, locations[i], stream));
    }
    OK(cuseam_stream_sync(device, stream));
    cr_assert(test_pattern_holds(host, SIZE, CUSEAM_MEMORY_MANAGED));

    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "",
          cuseam_memory_advise(device, memory, SIZE, 99, CUSEAM_LOCATION_HOST));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "location", cuseam_memory_prefetch(device, memory, SIZE, 7, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_memory_prefetch(device, memory, SIZE + 1, CUSEAM_LOCATION_HOST, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "managed",
          cuseam_memory_prefetch(device, test_alloc(64), 64, CUSEAM_LOCATION_HOST, stream));
    check_shared_with_host(memory, host);
    check_freed(memory);
}

Test(memory, in_stream_order_lasts_until_its_work_is_done) {
    test_require(CUSEAM_FEATURE_STREAM_ORDERED_MEMORY);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr results = test_alloc(4 * sizeof(uint32_t));
    OpaqueCUdeviceptr memory;
    for (uint32_t i = 0; i < 4; i++) {
        OK(cuseam_alloc_async(device, SIZE, stream, &memory));
        test_write_word(memory, i + 1, stream);
        OK(cuseam_copy(device, cuseam_ptr_add(results, INT64_C(4) * i), memory, 4, stream));
        OK(cuseam_free_async(device, memory, stream));
    }
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free_async(device, memory, stream));
    uint32_t words[4];
    test_read(words, results, sizeof words, stream);
    cr_assert(words[0] == 1 && words[1] == 2 && words[2] == 3 && words[3] == 4);

    OK(cuseam_alloc_async(device, SIZE, CUSEAM_DEFAULT_STREAM, &memory));
    check_memory(memory, CUSEAM_MEMORY_STREAM_ORDERED, SIZE);
    check_freed(memory);
}

Test(memory, is_freed_only_after_queued_work) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr kept = test_alloc(SIZE);
    OpaqueCUdeviceptr sources[3] = {test_alloc(SIZE)};
    OK(cuseam_alloc_pinned(device, SIZE, &sources[1], NULL));
    const bool exports = test_support(CUSEAM_FEATURE_EXPORTABLE_MEMORY) != CUSEAM_SUPPORT_ABSENT;
    if (exports) OK(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &sources[2]));
    for (uint32_t i = 0; i < 2U + exports; i++) {
        test_pattern_upload(sources[i], SIZE, i);
        OK(cuseam_copy(device, kept, sources[i], SIZE, stream));
        OK(cuseam_free(device, sources[i]));
        cr_assert(test_pattern_is_at(kept, SIZE, i));
    }
}

Test(memory, refuses_impossible_sizes_and_stays_usable) {
    const uint64_t too_much = UINT64_C(1) << 46;
    OpaqueCUdeviceptr memory = cuseam_ptr_from_address(1);
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "70368744177664", cuseam_alloc(device, too_much, &memory));
    cr_assert(CUSEAM_IS_NULL(memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "size is 0", cuseam_alloc(device, 0, &memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "overflow", cuseam_alloc(device, UINT64_MAX, &memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "overflow",
          cuseam_alloc_pinned(device, UINT64_MAX - 100, &memory, NULL));
    if (test_support(CUSEAM_FEATURE_EXPORTABLE_MEMORY) != CUSEAM_SUPPORT_ABSENT) {
        FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "",
              cuseam_alloc_exportable(device, too_much, CUSEAM_LOCATION_DEVICE, &memory));
        FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "overflow",
              cuseam_alloc_exportable(device, UINT64_MAX - 1, CUSEAM_LOCATION_DEVICE, &memory));
    }
    check_memory(test_alloc(SIZE), CUSEAM_MEMORY_DEVICE, SIZE);
}

Test(memory, exportable_keeps_both_the_asked_and_the_rounded_size) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    uint64_t unit;
    OK(cuseam_memory_granularity(device, CUSEAM_LOCATION_DEVICE, &unit));
    cr_assert(unit >= 4096 && (unit & (unit - 1)) == 0);
    const uint64_t sizes[][2] = {{1, unit}, {unit + 1, 2 * unit}};
    for (size_t i = 0; i < 2; i++) {
        OpaqueCUdeviceptr memory;
        OK(cuseam_alloc_exportable(device, sizes[i][0], CUSEAM_LOCATION_DEVICE, &memory));
        const cuseam_memory_info info = check_memory(memory, CUSEAM_MEMORY_EXPORTABLE, sizes[i][0]);
        cr_assert_eq(info.allocation_size, sizes[i][1]);
        cr_assert_eq(CUSEAM_IS_NULL(info.allocation), test_device_info().vendor == CUSEAM_VENDOR_HOST);
        check_freed(memory);
    }
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "location", cuseam_memory_granularity(device, 7, &unit));
}

static cuseam_exported_memory export_new(cuseam_location location, OpaqueCUdeviceptr *memory) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    OK(cuseam_alloc_exportable(device, SIZE, location, memory));
    OK(cuseam_memory_export(device, *memory, &exported));
    cr_assert(exported.size == SIZE && exported.allocation_size >= SIZE);
    cr_assert(TEST_SAME(exported.device_uuid, test_device_info().uuid));
    return exported;
}

Test(memory, imported_is_the_same_bytes_and_the_handle_keeps_them_alive) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    OpaqueCUdeviceptr memory, imported;
    cuseam_exported_memory exported = export_new(CUSEAM_LOCATION_DEVICE, &memory);
    OK(cuseam_memory_import(device, &exported, &imported));
    check_memory(imported, CUSEAM_MEMORY_IMPORTED, SIZE);
    cr_assert(!TEST_SAME(imported, memory) && test_pattern_is_at(memory, SIZE, CUSEAM_MEMORY_IMPORTED));
    check_freed(memory);
    check_freed(imported);

    const cuseam_os_handle copy = cuseam_os_handle_duplicate(exported.handle);
    cr_assert(cuseam_os_handle_close(&exported.handle), "the import closed the caller's handle");
    cr_assert_eq(exported.handle, CUSEAM_OS_HANDLE_NONE);
    exported.handle = copy;
    OK(cuseam_memory_import(device, &exported, &imported));
    cr_assert(cuseam_os_handle_close(&exported.handle));
    cr_assert(test_pattern_is_at(imported, SIZE, CUSEAM_MEMORY_IMPORTED));
}

Test(memory, exportable_on_the_host_is_shared_with_the_host_on_both_sides) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY);
    OpaqueCUdeviceptr memory, imported;
    cuseam_exported_memory exported = export_new(CUSEAM_LOCATION_HOST, &memory);
    OK(cuseam_memory_import(device, &exported, &imported));
    cr_assert(cuseam_os_handle_close(&exported.handle));
    uint32_t *ours = check_memory(memory, CUSEAM_MEMORY_EXPORTABLE, SIZE).host;
    const uint32_t *theirs = check_memory(imported, CUSEAM_MEMORY_IMPORTED, SIZE).host;
    cr_assert(ours && theirs && ours != theirs);
    check_shared_with_host(imported, ours);
    cr_assert_eq(*theirs, *ours);
}

Test(memory, refuses_a_wrong_export_or_import_and_leaves_the_handle_open) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    OpaqueCUdeviceptr memory, imported;
    cuseam_exported_memory good = export_new(CUSEAM_LOCATION_DEVICE, &memory), bad = good;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cuseam_alloc_exportable",
          cuseam_memory_export(device, test_alloc(64), &bad));

    bad = good;
    bad.device_uuid.bytes[3] ^= 1;
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "UUID", cuseam_memory_import(device, &bad, &imported));
    bad = good;
    bad.size = good.allocation_size + 1;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "size", cuseam_memory_import(device, &bad, &imported));
    bad.allocation_size = 2 * good.allocation_size;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "", cuseam_memory_import(device, &bad, &imported));
    bad = good;
    bad.handle = CUSEAM_OS_HANDLE_NONE;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "", cuseam_memory_import(device, &bad, &imported));

    OK(cuseam_memory_import(device, &good, &imported));
    cr_assert(cuseam_os_handle_close(&good.handle));
}

/* A POSIX system gives out the lowest free descriptor, so one that leaked shows as a higher number. */
Test(memory, exported_and_imported_many_times_leaks_no_handle) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    cuseam_os_handle first = CUSEAM_OS_HANDLE_NONE;
    for (int i = 0; i < 40; i++) {
        OpaqueCUdeviceptr memory, imported;
        cuseam_exported_memory exported = export_new(CUSEAM_LOCATION_DEVICE, &memory);
        if (i == 1) first = exported.handle;
        if (i > 1) cr_assert_leq(exported.handle, first + 16);
        OK(cuseam_memory_import(device, &exported, &imported));
        OK(cuseam_free(device, imported));
        exported.allocation_size *= 2;
        cr_assert_neq(cuseam_memory_import(device, &exported, &imported), CUSEAM_OK);
        cr_assert(cuseam_os_handle_close(&exported.handle));
        OK(cuseam_free(device, memory));
    }
}

Test(memory, of_a_kind_that_the_device_lacks_is_unsupported) {
    const cuseam_status wanted[] = {
        [CUSEAM_SUPPORT_ABSENT] = CUSEAM_ERROR_UNSUPPORTED, [CUSEAM_SUPPORT_NATIVE] = CUSEAM_OK};
    OpaqueCUdeviceptr memory;
    FAILS(wanted[test_support(CUSEAM_FEATURE_MANAGED_MEMORY)], "",
          cuseam_alloc_managed(device, 64, &memory, NULL));
    FAILS(wanted[test_support(CUSEAM_FEATURE_EXPORTABLE_MEMORY)], "",
          cuseam_alloc_exportable(device, 64, CUSEAM_LOCATION_DEVICE, &memory));
    FAILS(wanted[test_support(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY)], "",
          cuseam_alloc_exportable(device, 64, CUSEAM_LOCATION_HOST, &memory));
}
