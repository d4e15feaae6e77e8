#include "each_feature.h"

enum { SIZE = 1 << 20 };

void check_features(uint64_t emulated, uint64_t absent) {
#define X(name, value, key)                                                                                  \
    cr_expect_eq(test_support(name),                                                                         \
                 (emulated >> (name)&1) ? CUSEAM_SUPPORT_EMULATED                                            \
                 : (absent >> (name)&1) ? CUSEAM_SUPPORT_ABSENT                                              \
                                        : CUSEAM_SUPPORT_NATIVE,                                             \
                 "%s is %u with \"%s\"", key, test_support(name), getenv(FAKE_SETTINGS_VARIABLE));
    CUSEAM_FEATURE_LIST(X)
#undef X
}

/* Takes the status of a feature's first call, and says whether to go on. */
static bool succeeded_unless_absent(cuseam_feature feature, cuseam_status status) {
    const bool is_absent = test_support(feature) == CUSEAM_SUPPORT_ABSENT;
    cr_assert_eq(status, is_absent ? CUSEAM_ERROR_UNSUPPORTED : CUSEAM_OK, "feature %u with \"%s\": %s",
                 feature, getenv(FAKE_SETTINGS_VARIABLE),
                 status == CUSEAM_OK ? "no failure" : cuseam_last_error());
    return !is_absent;
}

static void check_word(OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    test_write_word(memory, 77, stream);
    cr_assert_eq(test_read_word(memory, stream), 77);
}

static void use_export(cuseam_feature feature, cuseam_location location, OpaqueCUstream stream) {
    OpaqueCUdeviceptr memory, imported;
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    if (!succeeded_unless_absent(feature, cuseam_alloc_exportable(device, 4, location, &memory))) return;
    check_word(memory, stream);
    OK(cuseam_memory_export(device, memory, &exported));
    if (memcmp(&exported.device_uuid, &(cuseam_uuid){{0}}, sizeof(cuseam_uuid)) == 0) {
        FAILS(CUSEAM_ERROR_WRONG_DEVICE, "all zero", cuseam_memory_import(device, &exported, &imported));
    } else {
        OK(cuseam_memory_import(device, &exported, &imported));
        cr_assert_eq(test_read_word(imported, stream), 77);
    }
    cr_assert(cuseam_os_handle_close(&exported.handle));
}

static void use_memory(OpaqueCUstream stream) {
    static uint32_t own_word;
    OpaqueCUdeviceptr memory;
    if (succeeded_unless_absent(CUSEAM_FEATURE_REGISTERED_MEMORY,
                                cuseam_memory_register(device, &own_word, 4, &memory)))
        check_word(memory, stream);
    static const uint32_t constant_word = 78;
    if (succeeded_unless_absent(CUSEAM_FEATURE_READ_ONLY_REGISTRATION,
                                cuseam_memory_register_read_only(device, &constant_word, 4, &memory)))
        cr_assert_eq(test_read_word(memory, stream), 78);
    if (succeeded_unless_absent(CUSEAM_FEATURE_MANAGED_MEMORY,
                                cuseam_alloc_managed(device, 4, &memory, NULL))) {
        OK(cuseam_memory_advise(device, memory, 4, CUSEAM_ADVICE_SET_ACCESSED_BY, CUSEAM_LOCATION_DEVICE));
        OK(cuseam_memory_prefetch(device, memory, 4, CUSEAM_LOCATION_DEVICE, stream));
        check_word(memory, stream);
    }
    OK(cuseam_alloc_async(device, 4, stream, &memory));
    check_word(memory, stream);
    test_write_word(memory, 0, stream);
    OK(cuseam_free_async(device, memory, stream));
    if (succeeded_unless_absent(CUSEAM_FEATURE_GROWABLE_MEMORY, cuseam_alloc_growable(device, 4, &memory))) {
        OK(cuseam_memory_resize(device, memory, 4, stream));
        check_word(memory, stream);
    }
    use_export(CUSEAM_FEATURE_EXPORTABLE_MEMORY, CUSEAM_LOCATION_DEVICE, stream);
    use_export(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY, CUSEAM_LOCATION_HOST, stream);
}

/* Large copies over the bus go to the driver, and small ones on the device to cuseam's kernel. */
static void use_batches(OpaqueCUstream stream) {
    const OpaqueCUdeviceptr first = test_alloc(SIZE), second = test_alloc(SIZE);
    OpaqueCUdeviceptr pinned;
    void *host;
    OK(cuseam_alloc_pinned(device, SIZE, &pinned, &host));
    test_pattern_fill(host, SIZE, 1);
    const cuseam_copy_range halves[] = {
        {first, pinned, SIZE / 2},
        {.size = 0},
        {cuseam_ptr_add(first, SIZE / 2), cuseam_ptr_add(pinned, SIZE / 2), SIZE / 2}};
    OK(cuseam_copy_batch(device, halves, 3, stream));
    cuseam_copy_range pieces[256];
    for (int64_t i = 0, size = SIZE / 256; i < 256; i++)
        pieces[i] = (cuseam_copy_range){cuseam_ptr_add(second, i * size), cuseam_ptr_add(first, i * size),
                                        (uint64_t)size};
    OK(cuseam_copy_batch(device, pieces, 256, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert(test_pattern_is_at(second, SIZE, 1));
}

static void use_kernels(OpaqueCUstream stream) {
    const OpaqueCUmodule module = test_load_kernels();
    const OpaqueCUfunction affine = test_function(module, "test_affine"),
                           shape = test_function(module, "test_shape");
    const OpaqueCUdeviceptr out = test_alloc(64);
    const double wide = 1;
    OK(test_launch_affine(affine, out, 1, 0, 5, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "takes 4",
          CUSEAM_LAUNCH(device, affine, cuseam_grid_1d(1, 1), stream, out, wide, wide, wide));
    cr_assert_eq(test_read_word(out, stream), 5);

    const cuseam_launch_config together = {sizeof together, CUSEAM_LAUNCH_COOPERATIVE, .grid = {2},
                                           .block = {1}};
    if (succeeded_unless_absent(CUSEAM_FEATURE_COOPERATIVE_LAUNCH,
                                CUSEAM_LAUNCH(device, shape, together, stream, out)))
        cr_assert_eq(test_read_word(out, stream), 2);
    const cuseam_launch_config clustered = {sizeof clustered, .grid = {4}, .block = {1}, .cluster = {2}};
    if (succeeded_unless_absent(CUSEAM_FEATURE_CLUSTER_LAUNCH,
                                CUSEAM_LAUNCH(device, shape, clustered, stream, out)))
        cr_assert_eq(test_read_word(out, stream), 4);

    if (!succeeded_unless_absent(CUSEAM_FEATURE_GRAPHS, cuseam_capture_begin(device, stream))) return;
    OpaqueCUgraphExec graph;
    OK(test_launch_affine(affine, out, 1, 0, 6, stream));
    OK(cuseam_capture_end(device, stream, &graph));
    OK(cuseam_graph_launch(device, graph, stream));
    cr_assert_eq(test_read_word(out, stream), 6);
}

static void use_waits(OpaqueCUstream stream) {
    atomic_int calls = 0;
    if (succeeded_unless_absent(CUSEAM_FEATURE_HOST_FUNCTIONS,
                                cuseam_stream_call(device, test_count_call, &calls, stream))) {
        OK(cuseam_stream_sync(device, stream));
        cr_assert_eq(calls, 1);
    }
    cuseam_timeline *timeline;
    if (!succeeded_unless_absent(CUSEAM_FEATURE_TIMELINES, cuseam_timeline_create(device, &timeline))) return;
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_timeline_signal_async(device, timeline, 2, stream));
    OK(cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_timeline_wait(device, timeline, 2, LONG_WAIT));
}

void use_each_feature(void) {
    const OpaqueCUstream stream = test_new_stream();
    use_memory(stream);
    use_batches(stream);
    use_kernels(stream);
    use_waits(stream);
}
