/* Memory that grows in place. */
#include "busy.h"

static OpaqueCUdeviceptr memory;
static OpaqueCUstream stream;

#define MIB (UINT64_C(1) << 20)
#define MAX_SIZE (256 * MIB + 5)

static void set_up(void) {
    test_open_with_alarm();
    if (test_support(CUSEAM_FEATURE_GROWABLE_MEMORY) == CUSEAM_SUPPORT_ABSENT)
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "growable_memory", cuseam_alloc_growable(device, 1, &memory));
    test_require(CUSEAM_FEATURE_GROWABLE_MEMORY);
    OK(cuseam_alloc_growable(device, MAX_SIZE, &memory));
    stream = test_new_stream();
}

TestSuite(growable, .fini = test_close, .timeout = TEST_TIMEOUT);

static OpaqueCUdeviceptr at(uint64_t offset) {
    return cuseam_ptr_add(memory, (int64_t)offset);
}

static void check_size(uint64_t size) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    OK(cuseam_memory_get_info(device, at(size ? size - 1 : 0), &info));
    cr_assert(info.kind == CUSEAM_MEMORY_GROWABLE && TEST_SAME(info.base, memory) && info.size == size);
    cr_assert_geq(info.allocation_size, MAX_SIZE);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation", cuseam_memory_get_info(device, at(size + 1), &info));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "past", cuseam_fill(device, at(size), 0, 1, 1, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "past", cuseam_download(device, &info, at(size + 1), 1, stream));
    if (size < 16) return;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_copy(device, memory, at(size - 1), 2, stream));
    const cuseam_copy_range ranges[] = {{at(8), memory, 2}, {at(size - 1), memory, 2}};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "index 1", cuseam_copy_batch(device, ranges, 2, stream));
}

static void resize(uint64_t size, OpaqueCUstream on) {
    OK(cuseam_memory_resize(device, memory, size, on));
    check_size(size);
}

Test(growable, keeps_its_address_and_bytes_and_ends_at_its_present_size) {
    set_up();
    check_size(0);
    const uint64_t sizes[] = {1, 100, 2 * MIB, 5 * MIB + 1, 3 * MIB - 1, 3 * MIB - 1, 0, 4 * MIB};
    uint64_t before = 0;
    for (uint32_t i = 0; i < sizeof sizes / sizeof *sizes; before = sizes[i++]) {
        resize(sizes[i], stream);
        const uint64_t kept = before < sizes[i] ? before : sizes[i];
        if (kept) cr_assert(test_pattern_is_at(memory, kept, i), "at a size of %lu", (unsigned long)sizes[i]);
        if (sizes[i]) test_pattern_upload(memory, sizes[i], i + 1);
    }
    OK(cuseam_memory_resize(device, memory, MAX_SIZE, stream));
    test_write_word(at(MAX_SIZE - 5), 7, stream);
    cr_assert_eq(test_read_word(at(MAX_SIZE - 5), stream), 7);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "max_size",
          cuseam_memory_resize(device, memory, MAX_SIZE + 1, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "first byte", cuseam_memory_resize(device, at(4), 8, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cuseam_alloc_growable",
          cuseam_memory_resize(device, test_alloc(4), 8, stream));
    OK(cuseam_free(device, memory));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "memory", cuseam_memory_resize(device, memory, 8, stream));

    OK(cuseam_alloc_growable(device, 1, &memory));
    OK(cuseam_free(device, memory));
    OK(cuseam_alloc_growable(device, UINT64_C(1) << 38, &memory));
    OK(cuseam_free_async(device, memory, stream));
}

Test(growable, outlasts_the_work_before_each_shrink_and_never_waits_for_it) {
    set_up();
    const OpaqueCUstream other = test_new_stream();
    const OpaqueCUdeviceptr result = test_alloc(4);
    resize(6 * MIB, stream);
    test_gate *gate = test_gate_create(device, TEST_GATE_HOST_FUNCTION);
    test_gate_block(gate, device, stream);
    OK(cuseam_fill(device, at(6 * MIB - 4), 42, 4, 4, stream));
    OK(cuseam_copy(device, result, at(6 * MIB - 4), 4, stream));
    resize(6 * MIB - 4, stream);
    resize(0, other);
    resize(MIB, other);
    resize(9 * MIB, stream);
    resize(8, other);
    OK(cuseam_free_async(device, memory, other));
    seam_sleep_ns(SHORT_WAIT);
    OPEN_GATE(gate);
    cr_assert_eq(test_read_word(result, stream), 42);

    OK(cuseam_alloc_growable(device, MAX_SIZE, &memory));
    resize(6 * MIB, stream);
    test_gate_block(gate, device, stream);
    resize(0, stream);
    resize(5 * MIB, stream);
    OPEN_GATE(gate);
    test_pattern_upload(memory, 5 * MIB, 1);
    OK(cuseam_device_trim(device));
    cr_assert(test_pattern_is_at(memory, 5 * MIB, 1), "an earlier shrink took what a growth had made valid");
}

static atomic_bool is_resizing = true;

static cuseam_status copy_below_every_size(void *unused) {
    OpaqueCUstream own;
    (void)unused;
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &own));
    do {
        cuseam_memory_info info = {.struct_size = sizeof info};
        CUSEAM_TRY(cuseam_copy(device, at(64), memory, 64, own));
        CUSEAM_TRY(cuseam_memory_get_info(device, memory, &info));
        if (info.size < 128) return test_thread_failed("the size was never set so low");
        CUSEAM_TRY(cuseam_stream_sync(device, own));
    } while (is_resizing);
    return CUSEAM_OK;
}

static cuseam_status resize_often(int number) {
    for (uint64_t i = 0; i < 500; i++)
        CUSEAM_TRY(cuseam_memory_resize(device, memory, 128 + (number ? i : i % 5 * MIB), stream));
    return CUSEAM_OK;
}

Test(growable, is_copied_while_threads_resize_it_and_grows_beside_a_capture) {
    set_up();
    resize(128, stream);
    test_pattern_upload(memory, 64, 3);
    test_thread *copier = test_thread_start(copy_below_every_size, NULL);
    test_run_threads(2, resize_often);
    is_resizing = false;
    test_thread_finish(copier);
    cr_assert(test_pattern_is_at(at(64), 64, 3));
    if (test_support(CUSEAM_FEATURE_GRAPHS) == CUSEAM_SUPPORT_ABSENT) return;

    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, stream));
    resize(8 * MIB, stream);
    OK(cuseam_fill(device, at(7 * MIB), 5, 4, 4, stream));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "smaller", cuseam_memory_resize(device, memory, 0, stream));
    OK(cuseam_capture_end(device, stream, &graph));
    OK(cuseam_graph_launch(device, graph, stream));
    cr_assert_eq(test_read_word(at(7 * MIB), stream), 5);
}

Test(growable, takes_memory_only_for_its_size_and_none_for_a_growth_that_fails) {
    const fake_control *fake = test_require_fake("it needs a small GPU of its own");
    set_up();
    const int64_t taken =
        (int64_t)test_device_info().memory_size - test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY);
    fake->set_memory((uint64_t)taken + 128 * MIB);
    const int64_t room = test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY);
    const uint64_t calls = fake->calls("cuMemCreate");
    for (uint64_t size = 1; size <= 5000; size++) OK(cuseam_memory_resize(device, memory, size, stream));
    cr_assert_eq(fake->calls("cuMemCreate"), calls + 1);
    test_pattern_upload(memory, 5000, 1);

    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "no room to grow",
          cuseam_memory_resize(device, memory, 200 * MIB, stream));
    check_size(5000);
    cr_assert_eq(room - test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), 2 * MIB);

    /* Each of these has room only once the release before it is done. */
    resize(120 * MIB, stream);
    OK(cuseam_stream_call(device, test_sleep_call, &(int){20}, stream));
    resize(3 * MIB, stream);
    const OpaqueCUdeviceptr large = test_alloc(124 * MIB);
    OK(cuseam_stream_call(device, test_sleep_call, &(int){20}, stream));
    OK(cuseam_free_async(device, large, stream));
    resize(120 * MIB, stream);
    cr_assert(test_pattern_is_at(memory, 5000, 1));

    resize(0, stream);
    OK(cuseam_device_trim(device));
    cr_assert_eq(test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), room);
}

Test(growable, is_released_after_another_library_resets_the_context) {
    const fake_control *fake = test_require_fake("only a fake counts its blocks");
    set_up();
    test_require_cuda();
    OpaqueCUdevice native;
    int ordinal;
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, NULL));
    memcpy(&ordinal, &native, sizeof ordinal);
    resize(9 * MIB, stream);
    resize(3 * MIB, stream);
    OK(cuseam_device_trim(device));
    TEST_DRIVER("cuDevicePrimaryCtxReset", 11000, (int), ordinal);
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "reset", cuseam_memory_resize(device, memory, 20 * MIB, stream));
    OK(cuseam_free(device, memory));
    OK(cuseam_device_close(device));
    cr_assert(fake->live("block") == 0 && fake->live("reservation") == 0);
}
