/* The limits of docs/limits.md that no suite of their own topic tests. */
#include "work.h"

#include <cuseam/plugin.h>
#include <sys/resource.h>

TestSuite(limit, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(limit, of_timelines_refuses_one_more_until_one_is_destroyed) {
    struct rlimit descriptors;
    cuseam_timeline *last = NULL, *extra;
    cr_assert(getrlimit(RLIMIT_NOFILE, &descriptors) == 0);
    descriptors.rlim_cur = descriptors.rlim_max;
    if (descriptors.rlim_max < CUSEAM_MAX_TIMELINE_COUNT + 256 || setrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        cr_skip_test("the process may not have a descriptor for each timeline");
    for (int i = 0; i < CUSEAM_MAX_TIMELINE_COUNT; i++) OK(cuseam_timeline_create(device, &last));
    FAILS(CUSEAM_ERROR_LIMIT, "4096 timelines", cuseam_timeline_create(device, &extra));
    OK(cuseam_timeline_destroy(device, last));
    OK(cuseam_timeline_create(device, &extra));
}

Test(limit, of_staging_threads_is_64) {
    cuseam_instance_options options = {.struct_size = sizeof options, .staging_threads = 65};
    cuseam_instance *second;
    FAILS(CUSEAM_ERROR_LIMIT, "limit is 64", cuseam_instance_create(&options, &second));
    options.staging_threads = 64;
    OK(cuseam_instance_create(&options, &second));
    OK(cuseam_instance_destroy(second));
}

Test(limit, of_a_struct_is_4096_bytes) {
    static uint32_t options[1025] = {4096};
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, (const cuseam_stream_options *)options, &stream));
    options[0] = sizeof options;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "4100",
          cuseam_stream_create(device, (const cuseam_stream_options *)options, &stream));
}

Test(limit, of_an_allocation_or_a_numa_node_is_checked_before_the_driver_is_called) {
    OpaqueCUdeviceptr memory;
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_alloc(device, UINT64_C(1) << 62, &memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "overflow", cuseam_alloc(device, (UINT64_C(1) << 62) + 1, &memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not a cuseam_location",
          cuseam_alloc_exportable(device, 1, CUSEAM_LOCATION_HOST_NUMA_BASE + 1024, &memory));
}

/* Each array is far shorter than its count, so a call that read it first would crash. */
Test(limit, of_code_sources_or_arguments_is_checked_before_any_byte_is_read) {
    const OpaqueCUfunction affine = test_function(test_load_kernels(), "test_affine");
    const cuseam_launch_config shape = cuseam_grid_1d(1, 1);
    const char *const one[] = {"A"};
    const size_t size = 1;
    OpaqueCUmodule module;
    cuseam_source source = {
        .struct_size = sizeof source, .text = "x", .text_size = CUSEAM_MAX_SOURCE_SIZE + 1};
    FAILS(CUSEAM_ERROR_LIMIT, "67108864", cuseam_module_compile(device, &source, &module));
    source.text_size = 0;
    source.defines = one;
    source.define_count = CUSEAM_MAX_SOURCE_LIST + 1;
    FAILS(CUSEAM_ERROR_LIMIT, "4097", cuseam_module_compile(device, &source, &module));
    FAILS(CUSEAM_ERROR_LIMIT, "2147483649",
          cuseam_module_load(device, "x", CUSEAM_MAX_CODE_SIZE + 1, &module));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "4097",
          cuseam_launch(device, affine, &shape, CUSEAM_DEFAULT_STREAM, (const void *const *)one, &size,
                        CUSEAM_PLUGIN_MAX_PARAMETERS + 1));
}

Test(limit, of_external_memory_is_2_to_the_57) {
    const cuseam_external_memory_desc desc = {.struct_size = sizeof desc,
                                              .allocation_size = (UINT64_C(1) << 57) + 1};
    OpaqueCUexternalMemory memory;
    test_require(CUSEAM_FEATURE_EXTERNAL_MEMORY);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "144115188075855873",
          cuseam_external_memory_import(device, &desc, &memory));
}

Test(limit, of_a_message_cuts_it_at_8191_bytes) {
    static char message[10000];
    memset(message, 'x', sizeof message - 1);
    (void)cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, message);
    cr_assert_eq(strlen(cuseam_last_error()), 8191);
}
