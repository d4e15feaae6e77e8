/* Living beside another library that uses the driver: its contexts, pointers and handles. */
#include "concurrency.h"
#include "work.h"

TestSuite(other_libraries, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static int (*get_context)(OpaqueCUcontext *);

static OpaqueCUcontext current_context(void) {
    OpaqueCUcontext context = {{0}};
    get_context(&context);
    return context;
}

/* Makes one call of each family, and checks that the thread's context is as it was. */
static cuseam_status work_and_compare_context(int number) {
    const OpaqueCUcontext before = current_context();
    OpaqueCUdeviceptr memory, refused;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    uint32_t word = (uint32_t)number;
    CUSEAM_TRY(cuseam_alloc(device, 4, &memory));
    CUSEAM_TRY(cuseam_module_load(device, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    CUSEAM_TRY(cuseam_module_function(device, module, "test_affine", &affine));
    CUSEAM_TRY(cuseam_upload(device, memory, &word, 4, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(test_launch_affine(affine, memory, 1, 2, 1, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_download(device, &word, memory, 4, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_device_sync(device));
    CUSEAM_TRY(cuseam_module_destroy(device, module));
    CUSEAM_TRY(cuseam_free(device, memory));
    if (cuseam_alloc(device, UINT64_C(1) << 46, &refused) == CUSEAM_OK || word != 2 * (uint32_t)number + 1)
        return test_thread_failed("a result is wrong");
    return TEST_SAME(current_context(), before) ? CUSEAM_OK : test_thread_failed("the context changed");
}

Test(other_libraries, find_their_context_as_they_left_it) {
    get_context = (int (*)(OpaqueCUcontext *))test_driver_function("cuCtxGetCurrent", 4000);
    cr_assert(CUSEAM_IS_NULL(current_context()), "opening the device left a context current");
    test_run_threads(2, work_and_compare_context);

    OpaqueCUdevice native;
    OpaqueCUcontext ours, theirs;
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, &ours));
    TEST_DRIVER("cuCtxCreate", 3020, (OpaqueCUcontext *, unsigned, OpaqueCUdevice), &theirs, 0, native);
    OK(work_and_compare_context(5));

    OK(cuseam_context_push(device));
    cr_assert(TEST_SAME(current_context(), ours));
    OK(work_and_compare_context(6));
    OK(cuseam_context_pop(device));

    cuseam_device *second;
    OK(cuseam_device_open(instance, test_selector(), &second));
    OK(cuseam_device_close(second));
    cr_assert(TEST_SAME(current_context(), theirs));
    TEST_DRIVER("cuCtxDestroy", 4000, (OpaqueCUcontext), theirs);
}

/* The other library shares the primary context, as the CUDA runtime does. */
static void enter_primary_context(void) {
    test_require_cuda();
    OK(cuseam_context_push(device));
}

/* Uses a range that cuseam did not allocate in every way, and checks where it ends. */
static void check_their_memory(uint64_t address, int64_t size) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUdeviceptr theirs = cuseam_ptr_from_address(address), ours = test_alloc((uint64_t)size + 1);
    test_pattern_upload(theirs, (uint64_t)size, 1);
    cuseam_copy_range ranges[64];
    for (int64_t i = 0, piece = size / 64; i < 64; i++)
        ranges[i] = (cuseam_copy_range){cuseam_ptr_add(ours, i * piece), cuseam_ptr_add(theirs, i * piece),
                                        (uint64_t)piece};
    OK(cuseam_copy_batch(device, ranges, 64, stream));
    OK(cuseam_fill(device, theirs, 0, 1, (uint64_t)size, stream));
    cr_assert_eq(test_read_word(cuseam_ptr_add(theirs, size - 4), stream), 0);
    OK(cuseam_copy(device, theirs, ours, (uint64_t)size, stream));
    cr_assert(test_pattern_is_at(theirs, (uint64_t)size, 1));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_copy(device, ours, theirs, (uint64_t)size + 1, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_free(device, theirs));
}

Test(other_libraries, lend_device_pinned_managed_and_pool_memory_with_no_call) {
    enum { SIZE = 6400 };
    enter_primary_context();
    uint64_t address;
    TEST_DRIVER("cuMemAlloc", 3020, (uint64_t *, size_t), &address, SIZE);
    check_their_memory(address, SIZE);
    TEST_DRIVER("cuMemFree", 3020, (uint64_t), address);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation",
          cuseam_fill(device, cuseam_ptr_from_address(address), 0, 1, 1, CUSEAM_DEFAULT_STREAM));

    TEST_DRIVER("cuMemHostAlloc", 2020, (uint64_t *, size_t, unsigned), &address, SIZE, 0);
    check_their_memory(address, SIZE);
    TEST_DRIVER("cuMemFreeHost", 2000, (uint64_t), address);

    TEST_DRIVER("cuMemAllocManaged", 6000, (uint64_t *, size_t, unsigned), &address, SIZE, 1);
    check_their_memory(address, SIZE);
    OK(cuseam_memory_prefetch(device, cuseam_ptr_from_address(address), SIZE, CUSEAM_LOCATION_HOST,
                              CUSEAM_DEFAULT_STREAM));
    TEST_DRIVER("cuMemFree", 3020, (uint64_t), address);

    if (test_support(CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) == CUSEAM_SUPPORT_NATIVE) {
        TEST_DRIVER("cuMemAllocAsync", 11020, (uint64_t *, size_t, void *), &address, SIZE, NULL);
        check_their_memory(address, SIZE);
        TEST_DRIVER("cuMemFreeAsync", 11020, (uint64_t, void *), address, NULL);
    }
    OK(cuseam_context_pop(device));
}

/* As in PyTorch's expandable segments: one reservation, of which only the front is mapped. */
Test(other_libraries, lend_mappings_that_lie_side_by_side_as_one_range) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    enter_primary_context();
    enum { PINNED = 1, ON_DEVICE = 1, READ_WRITE = 3 };
    int ordinal;
    uint64_t unit, base, block;
    TEST_DRIVER("cuCtxGetDevice", 2000, (int *), &ordinal);
    const _Alignas(8) int properties[8] = {PINNED, 0, ON_DEVICE, ordinal};
    const int access[] = {ON_DEVICE, ordinal, READ_WRITE};
    OK(cuseam_memory_granularity(device, CUSEAM_LOCATION_DEVICE, &unit));
    TEST_DRIVER("cuMemAddressReserve", 10020, (uint64_t *, size_t, size_t, uint64_t, uint64_t), &base,
                3 * unit, 0, 0, 0);
    for (uint64_t at = base; at < base + 2 * unit; at += unit) {
        TEST_DRIVER("cuMemCreate", 10020, (uint64_t *, size_t, const void *, uint64_t), &block, unit,
                    properties, 0);
        TEST_DRIVER("cuMemMap", 10020, (uint64_t, size_t, size_t, uint64_t, uint64_t), at, unit, 0, block, 0);
        TEST_DRIVER("cuMemRelease", 10020, (uint64_t), block);
        TEST_DRIVER("cuMemSetAccess", 10020, (uint64_t, size_t, const void *, size_t), at, unit, access, 1);
    }
    check_their_memory(base + unit - 640, (int64_t)unit + 640);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation",
          cuseam_fill(device, cuseam_ptr_from_address(base + 2 * unit), 0, 1, 1, CUSEAM_DEFAULT_STREAM));
    TEST_DRIVER("cuMemUnmap", 10020, (uint64_t, size_t), base, 2 * unit);
    TEST_DRIVER("cuMemAddressFree", 10020, (uint64_t, size_t), base, 3 * unit);
    OK(cuseam_context_pop(device));
}

Test(other_libraries, lend_streams_events_and_kernels_and_keep_them) {
    enter_primary_context();
    OpaqueCUstream stream;
    OpaqueCUevent event;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    TEST_DRIVER("cuStreamCreate", 2000, (OpaqueCUstream *, unsigned), &stream, 0);
    TEST_DRIVER("cuEventCreate", 2000, (OpaqueCUevent *, unsigned), &event, 0);
    TEST_DRIVER("cuModuleLoadDataEx", 2010, (OpaqueCUmodule *, const void *, unsigned, void *, void *),
                &module, test_kernels_ptx, 0, NULL, NULL);
    TEST_DRIVER("cuModuleGetFunction", 2000, (OpaqueCUfunction *, OpaqueCUmodule, const char *), &affine,
                module, "test_affine");
    const OpaqueCUdeviceptr word = test_alloc(4);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "borrow", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "borrow", cuseam_event_sync(device, event));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "borrow",
          test_launch_affine(affine, word, 1, 0, 3, CUSEAM_DEFAULT_STREAM));

    cuseam_device *second;
    OK(cuseam_device_open(instance, test_selector(), &second));
    cuseam_device *const borrowers[] = {second, second, device};
    for (int i = 0; i < 3; i++) {
        OK(cuseam_stream_borrow(borrowers[i], stream));
        OK(cuseam_event_borrow(borrowers[i], event));
        OK(cuseam_function_borrow(borrowers[i], affine));
    }
    OK(cuseam_device_close(second));
    OK(test_launch_affine(affine, word, 1, 0, 4, stream));
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_event_sync(device, event));
    cr_assert_eq(test_read_word(word, stream), 4);
    if (test_support(CUSEAM_FEATURE_ARGUMENT_CHECKS) == CUSEAM_SUPPORT_NATIVE)
        FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "test_affine",
              CUSEAM_LAUNCH(device, affine, cuseam_grid_1d(1, 1), stream, word));

    OK(cuseam_stream_destroy(device, stream));
    OK(cuseam_event_destroy(device, event));
    OK(cuseam_function_forget(device, affine));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(device, stream));
    TEST_DRIVER("cuEventRecord", 2000, (OpaqueCUevent, OpaqueCUstream), event, stream);
    TEST_DRIVER("cuEventDestroy", 4000, (OpaqueCUevent), event);
    TEST_DRIVER("cuStreamDestroy", 4000, (OpaqueCUstream), stream);
    TEST_DRIVER("cuModuleUnload", 2000, (OpaqueCUmodule), module);
    OK(cuseam_context_pop(device));
}

Test(other_libraries, cannot_lend_a_stream_of_another_context) {
    OpaqueCUdevice native;
    OpaqueCUcontext theirs;
    OpaqueCUstream stream;
    test_require_cuda();
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, NULL));
    TEST_DRIVER("cuCtxCreate", 3020, (OpaqueCUcontext *, unsigned, OpaqueCUdevice), &theirs, 0, native);
    TEST_DRIVER("cuStreamCreate", 2000, (OpaqueCUstream *, unsigned), &stream, 0);
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "context", cuseam_stream_borrow(device, stream));
    TEST_DRIVER("cuStreamDestroy", 4000, (OpaqueCUstream), stream);
    TEST_DRIVER("cuCtxDestroy", 4000, (OpaqueCUcontext), theirs);
}

/* The other library captures in the strictest mode, in which an allocation or a wait anywhere ruins it. */
Test(other_libraries, capture_a_lent_stream_with_our_work_in_it) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    enter_primary_context();
    enum { NON_BLOCKING = 1, GLOBAL_MODE = 0 };
    const OpaqueCUdeviceptr from = test_alloc(400), to = test_alloc(400);
    cuseam_copy_range ranges[100];
    for (int64_t i = 0; i < 100; i++)
        ranges[i] = (cuseam_copy_range){cuseam_ptr_add(to, 4 * i), cuseam_ptr_add(from, 4 * i), 4};
    OpaqueCUstream stream;
    void *captured, *graph;
    TEST_DRIVER("cuStreamCreate", 2000, (OpaqueCUstream *, unsigned), &stream, NON_BLOCKING);
    OK(cuseam_stream_borrow(device, stream));
    TEST_DRIVER("cuStreamBeginCapture", 10010, (OpaqueCUstream, int), stream, GLOBAL_MODE);
    OK(cuseam_copy_batch(device, ranges, 100, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "pageable", cuseam_upload(device, to, ranges, 4, stream));
    TEST_DRIVER("cuStreamEndCapture", 10000, (OpaqueCUstream, void **), stream, &captured);
    TEST_DRIVER("cuGraphInstantiateWithFlags", 11040, (void **, void *, uint64_t), &graph, captured, 0);

    test_pattern_upload(from, 400, 1);
    TEST_DRIVER("cuGraphLaunch", 10000, (void *, OpaqueCUstream), graph, stream);
    OK(cuseam_stream_sync(device, stream));
    cr_assert(test_pattern_is_at(to, 400, 1));
    OK(cuseam_stream_destroy(device, stream));
    TEST_DRIVER("cuGraphExecDestroy", 10000, (void *), graph);
    TEST_DRIVER("cuGraphDestroy", 10000, (void *), captured);
    TEST_DRIVER("cuStreamDestroy", 4000, (OpaqueCUstream), stream);
    OK(cuseam_context_pop(device));
}
