/* Each optional driver function is hidden in turn. Only its own features may change. */
#include "each_feature.h"

#include "vendor/driver_functions.h"

#include <criterion/parameterized.h>

TestSuite(missing, .fini = test_close, .timeout = TEST_TIMEOUT);

/* A function that is in no row must change no feature. */
static const struct effect {
    uint64_t emulated, absent;
    const char *functions;
} effects[] = {
    {0, FEATURE(REGISTERED_MEMORY) | FEATURE(READ_ONLY_REGISTRATION) | FEATURE(TIMELINES),
     " host_register host_unregister "},
    {0, FEATURE(TIMELINES), " stream_write_value stream_wait_value "},
    {0, FEATURE(MANAGED_MEMORY) | FEATURE(MANAGED_HINTS), " alloc_managed "},
    {FEATURE(MANAGED_HINTS), 0, " advise prefetch "},
    {FEATURE(STREAM_ORDERED_MEMORY), 0, " alloc_async free_async "},
    {0, FEATURE(EXPORTABLE_MEMORY) | FEATURE(EXPORTABLE_HOST_MEMORY) | FEATURE(READ_ONLY_IMPORT),
     " block_export block_import "},
    {0,
     FEATURE(EXPORTABLE_MEMORY) | FEATURE(EXPORTABLE_HOST_MEMORY) | FEATURE(READ_ONLY_IMPORT) |
         FEATURE(GROWABLE_MEMORY),
     " granularity block_create block_release range_reserve range_free range_map range_unmap range_allow "},
    {0, FEATURE(HOST_FUNCTIONS), " stream_call "},
    {0, FEATURE(GRAPHS),
     " capture_begin capture_end capture_query graph_instantiate graph_template_destroy graph_launch "
     "graph_destroy "},
    {FEATURE(ARGUMENT_CHECKS), 0, " function_parameter "},
    {0, FEATURE(COOPERATIVE_LAUNCH) | FEATURE(CLUSTER_LAUNCH), " launch_extended "},
    {0, FEATURE(EXTERNAL_MEMORY) | FEATURE(EXTERNAL_IMAGES),
     " external_import external_destroy external_map_buffer "},
    {0, FEATURE(EXTERNAL_IMAGES), " external_map_image "},
    {0, FEATURE(EXTERNAL_IMAGES) | FEATURE(IMAGES) | FEATURE(PACKED_10_BIT) | FEATURE(OPENGL),
     " image_destroy image_level surface_create surface_destroy texture_create texture_destroy copy_3d "},
    {0, FEATURE(IMAGES) | FEATURE(PACKED_10_BIT) | FEATURE(OPENGL), " image_create array_describe "},
    {0, FEATURE(OPENGL),
     " gl_devices gl_register_buffer gl_register_image graphics_unregister graphics_map graphics_unmap "
     "graphics_buffer graphics_array "},
    {0, FEATURE(EXTERNAL_SEMAPHORES), " semaphore_import semaphore_destroy semaphore_wait semaphore_signal "},
};

/* Each test runs in a new process, so a parameter holds no pointer. */
typedef struct hidden_function {
    char member[48], settings[80];
} hidden_function;

ParameterizedTestParameters(missing, function_changes_only_its_features) {
#define REQUIRED(member, name, version)
#define OPTIONAL(member, name, version) {" " #member " ", "defer hide=" #name "@" #version},
#define X(member, name, version, need, parameters) need(member, name, version)
    static hidden_function functions[] = {DRIVER_FUNCTIONS(X)};
    return cr_make_param_array(hidden_function, functions, sizeof functions / sizeof *functions);
}

ParameterizedTest(hidden_function *function, missing, function_changes_only_its_features) {
    struct effect expected = {0};
    for (size_t i = 0; i < sizeof effects / sizeof *effects; i++)
        if (strstr(effects[i].functions, function->member)) expected = effects[i];
    test_open_fake("13.0", function->settings);
    check_features(expected.emulated, expected.absent);
    use_each_feature();
}

Test(missing, functions_in_every_signature_leave_hints_skipped_and_batches_single) {
    test_open_fake("13.0", "hide=MemAdvise hide=MemPrefetchAsync hide=MemcpyBatchAsync");
    check_features(FEATURE(COPY_BATCH), FEATURE(MANAGED_HINTS));
    use_each_feature();
}

Test(missing, functions_that_belong_to_no_feature_refuse_only_their_own_calls) {
    test_open_fake("13.0", "hide=OccupancyMaxActiveBlocksPerMultiprocessor hide=FuncSetAttribute");
    const OpaqueCUfunction shape = test_function(test_load_kernels(), "test_shape");
    const OpaqueCUdeviceptr out = test_alloc(64);
    cuseam_occupancy occupancy = {.struct_size = sizeof occupancy};
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "occupancy", cuseam_function_occupancy(device, shape, 32, 0, &occupancy));
    cuseam_launch_config config = {sizeof config, .grid = {1}, .block = {1}, .shared_size = 49152};
    OK(CUSEAM_LAUNCH(device, shape, config, CUSEAM_DEFAULT_STREAM, out));
    config.shared_size++;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "is 49152",
          CUSEAM_LAUNCH(device, shape, config, CUSEAM_DEFAULT_STREAM, out));
}
