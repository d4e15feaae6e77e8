/* The fake driver notices each mistake that the other suites trust it to notice. */
#include "each_feature.h"

static void open_with_context(void) {
    test_open_fake("future", "defer");
    OK(cuseam_context_push(device));
}

TestSuite(fake, .init = open_with_context, .fini = test_close, .timeout = TEST_TIMEOUT);

#define MISTAKE(text, name, version, types, ...)                                                             \
    check_noticed(text, ((int(*) types)test_driver_function(name, version))(__VA_ARGS__))

static void check_noticed(const char *text, int result) {
    char first[256];
    cr_assert_eq(test_fake()->take_violations(first), 1, "\"%s\" gave %d and was not noticed", text, result);
    cr_assert(strstr(first, text), "%s", first);
}

Test(fake, notices_wrong_calls) {
    const OpaqueCUstream stream = test_new_stream();
    OpaqueCUdeviceptr memory = test_alloc(4);
    OpaqueCUgraphExec graph;
    MISTAKE("another signature", "cuMemAlloc", 14000, (void *, size_t), &memory, 4);
    MISTAKE("another signature", "cuMemAlloc", 2000, (void *, size_t), &memory, 4);
    MISTAKE("no live stream", "cuStreamSynchronize", 2000, (void *), &memory);
    MISTAKE("not in an allocation", "cuMemsetD8Async", 3020, (OpaqueCUdeviceptr, char, size_t, void *),
            memory, 0, 5, NULL);

    OK(cuseam_capture_begin(device, stream));
    MISTAKE("ruins a capture", "cuStreamSynchronize", 2000, (OpaqueCUstream), stream);
    FAILS(CUSEAM_ERROR_INVALID_STATE, "INVALIDATED", cuseam_capture_end(device, stream, &graph));

    OK(cuseam_context_pop(device));
    MISTAKE("no context", "cuMemAlloc", 3020, (void *, size_t), &memory, 4);
}

Test(fake, notices_a_kernel_that_is_not_loaded_or_is_gone_and_counts_leaks) {
    typedef unsigned u;
    const OpaqueCUstream stream = test_new_stream();
    const uint64_t modules = test_fake()->live("module");
    void *module, *kernel;
    TEST_DRIVER("cuModuleLoadDataEx", 2010, (void **, const void *, u, void *, void *), &module,
                test_kernels_ptx, 0, NULL, NULL);
    cr_assert_eq(test_fake()->live("module"), modules + 1);
    TEST_DRIVER("cuModuleGetFunction", 2000, (void **, void *, const char *), &kernel, module, "test_count");
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, stream));
    MISTAKE("not loaded", "cuLaunchKernel", 4000,
            (void *, u, u, u, u, u, u, u, OpaqueCUstream, void *, void *), kernel, 1, 1, 1, 1, 1, 1, 0,
            stream, NULL, NULL);
    TEST_DRIVER("cuModuleUnload", 2000, (void *), module);
    OK(cuseam_capture_end(device, stream, &graph));
    OK(cuseam_graph_launch(device, graph, stream));
    check_noticed("outlived its module", cuseam_stream_sync(device, stream));
}

Test(fake, fails_the_call_that_it_is_told_to) {
    const fake_control *fake = test_fake();
    OpaqueCUdeviceptr memory;
    fake->fail("cuMemAlloc", 2, RESULT_UNKNOWN, false);
    for (int i = 1; i <= 3; i++) cr_assert_eq(cuseam_alloc(device, 4, &memory) == CUSEAM_OK, i != 2);
    cr_assert(fake->failures() == 1 && strcmp(fake->first_failure(), "cuMemAlloc") == 0);
    fake->fail(NULL, 1, RESULT_OUT_OF_MEMORY, true);
    for (int i = 1; i <= 3; i++) FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_alloc(device, 4, &memory));
    fake->fail(NULL, 0, 0, false);
    test_alloc(4);
}
