/* cuseam selftest. Each check has a device of its own, whose closing releases what the check made. */
#include "command.h"

#include <inttypes.h>

enum { WORDS = 16384, BYTES = WORDS * sizeof(uint32_t), BLOCK = 256, PIECES = 64, PATIENCE_MS = 10000 };

#define KERNEL_NAME "cuseam_selftest_add"

static const char kernel_source[] =
    "extern \"C\" __global__ void " KERNEL_NAME "(unsigned *words, unsigned amount) {\n"
    "    words[blockIdx.x * blockDim.x + threadIdx.x] += amount;\n"
    "}\n";

/* The same kernel for a machine with no compiler, in an ISA that every supported driver takes. */
static const char kernel_ptx[] = ".version 7.0\n"
                                 ".target sm_50\n"
                                 ".address_size 64\n"
                                 ".visible .entry " KERNEL_NAME "(.param .u64 words, .param .u32 amount)\n"
                                 "{\n"
                                 "    .reg .b32 %r<6>;\n"
                                 "    .reg .b64 %rd<2>;\n"
                                 "    ld.param.u64 %rd0, [words];\n"
                                 "    ld.param.u32 %r0, [amount];\n"
                                 "    mov.u32 %r1, %ctaid.x;\n"
                                 "    mov.u32 %r2, %ntid.x;\n"
                                 "    mov.u32 %r3, %tid.x;\n"
                                 "    mad.lo.u32 %r4, %r1, %r2, %r3;\n"
                                 "    mad.wide.u32 %rd1, %r4, 4, %rd0;\n"
                                 "    ld.u32 %r5, [%rd1];\n"
                                 "    add.u32 %r5, %r5, %r0;\n"
                                 "    st.u32 [%rd1], %r5;\n"
                                 "    ret;\n"
                                 "}\n";

/* A check starts with `expected` uploaded to `memory`. It changes both alike, and passes if they still
   agree. Queued work may use the arrays until the device is closed. */
typedef struct trial {
    cuseam_device *device;
    cuseam_vendor vendor;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr memory;
    uint32_t calls;
    uint32_t expected[WORDS], found[WORDS], registered[WORDS];
} trial;

#define WRONG(...) FAIL(CUSEAM_ERROR_DRIVER, __VA_ARGS__)

static cuseam_status compare(const trial *t, const uint32_t *found) {
    for (int i = 0; i < WORDS; i++)
        if (found[i] != t->expected[i])
            return WRONG("word %d is %#" PRIx32 ", not %#" PRIx32, i, found[i], t->expected[i]);
    return CUSEAM_OK;
}

static cuseam_status verify(trial *t, OpaqueCUdeviceptr memory) {
    memset(t->found, 0, BYTES);
    CUSEAM_TRY(cuseam_download(t->device, t->found, memory, BYTES, t->stream));
    CUSEAM_TRY(cuseam_stream_sync(t->device, t->stream));
    return compare(t, t->found);
}

static cuseam_status fill_half(trial *t, OpaqueCUdeviceptr memory) {
    const uint32_t value = 0xC0FFEE42;
    for (int i = 0; i < WORDS / 2; i++) t->expected[i] = value;
    return cuseam_fill(t->device, memory, value, sizeof value, BYTES / 2, t->stream);
}

/* Changes the data while it is in `other`, which the host reads too if it can, and brings it back. */
static cuseam_status pass_through(trial *t, OpaqueCUdeviceptr other, const void *host) {
    CUSEAM_TRY(cuseam_copy(t->device, other, t->memory, BYTES, t->stream));
    CUSEAM_TRY(fill_half(t, other));
    CUSEAM_TRY(cuseam_copy(t->device, t->memory, other, BYTES, t->stream));
    CUSEAM_TRY(cuseam_stream_sync(t->device, t->stream));
    return host ? compare(t, host) : CUSEAM_OK;
}

static cuseam_status check_memory(trial *t) {
    return verify(t, t->memory);
}

static cuseam_status check_copies(trial *t) {
    OpaqueCUdeviceptr other;
    CUSEAM_TRY(cuseam_alloc(t->device, BYTES, &other));
    CUSEAM_TRY(pass_through(t, other, NULL));
    return cuseam_free(t->device, other);
}

static cuseam_status check_pinned(trial *t) {
    OpaqueCUdeviceptr other;
    void *host;
    CUSEAM_TRY(cuseam_alloc_pinned(t->device, BYTES, &other, &host));
    return pass_through(t, other, host);
}

static cuseam_status check_registered(trial *t) {
    OpaqueCUdeviceptr other;
    CUSEAM_TRY(cuseam_memory_register(t->device, t->registered, BYTES, &other));
    return pass_through(t, other, t->registered);
}

static cuseam_status check_read_only_registration(trial *t) {
    OpaqueCUdeviceptr other;
    memcpy(t->registered, t->expected, BYTES);
    CUSEAM_TRY(cuseam_memory_register_read_only(t->device, t->registered, BYTES, &other));
    CUSEAM_TRY(cuseam_fill(t->device, t->memory, 0, 1, BYTES, t->stream));
    return cuseam_copy(t->device, t->memory, other, BYTES, t->stream);
}

static cuseam_status check_managed(trial *t) {
    OpaqueCUdeviceptr other;
    void *host;
    CUSEAM_TRY(cuseam_alloc_managed(t->device, BYTES, &other, &host));
    return pass_through(t, other, host);
}

static cuseam_status check_hints(trial *t) {
    OpaqueCUdeviceptr other;
    void *host;
    CUSEAM_TRY(cuseam_alloc_managed(t->device, BYTES, &other, &host));
    CUSEAM_TRY(cuseam_memory_advise(t->device, other, BYTES, CUSEAM_ADVICE_SET_PREFERRED_LOCATION,
                                    CUSEAM_LOCATION_DEVICE));
    CUSEAM_TRY(cuseam_memory_prefetch(t->device, other, BYTES, CUSEAM_LOCATION_DEVICE, t->stream));
    return pass_through(t, other, host);
}

static cuseam_status check_stream_ordered(trial *t) {
    OpaqueCUdeviceptr other;
    CUSEAM_TRY(cuseam_alloc_async(t->device, BYTES, t->stream, &other));
    CUSEAM_TRY(pass_through(t, other, NULL));
    return cuseam_free_async(t->device, other, t->stream);
}

static cuseam_status check_growable(trial *t) {
    OpaqueCUdeviceptr other;
    CUSEAM_TRY(cuseam_alloc_growable(t->device, 1 << 30, &other));
    CUSEAM_TRY(cuseam_memory_resize(t->device, other, 4 << 20, t->stream));
    CUSEAM_TRY(pass_through(t, other, NULL));
    CUSEAM_TRY(cuseam_memory_resize(t->device, other, BYTES, t->stream));
    return verify(t, other);
}

static cuseam_status check_export(trial *t, cuseam_location location, uint32_t flags) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    OpaqueCUdeviceptr original, imported;
    CUSEAM_TRY(cuseam_alloc_exportable(t->device, BYTES, location, &original));
    CUSEAM_TRY(cuseam_memory_export(t->device, original, &exported));
    exported.flags = flags;
    const cuseam_status status = cuseam_memory_import(t->device, &exported, &imported);
    (void)cuseam_os_handle_close(&exported.handle);
    CUSEAM_TRY(status);
    CUSEAM_TRY(pass_through(t, original, NULL));
    return verify(t, imported);
}

static cuseam_status check_device_export(trial *t) {
    return check_export(t, CUSEAM_LOCATION_DEVICE, 0);
}

static cuseam_status check_host_export(trial *t) {
    return check_export(t, CUSEAM_LOCATION_HOST, 0);
}

static cuseam_status check_read_only_import(trial *t) {
    return check_export(t, CUSEAM_LOCATION_DEVICE, CUSEAM_MEMORY_FLAG_READ_ONLY);
}

/* Copies the pieces of the first half, in reverse, over the second. */
static cuseam_status check_batch(trial *t) {
    const int64_t size = BYTES / 2 / PIECES;
    cuseam_copy_range ranges[PIECES];
    for (int64_t i = 0; i < PIECES; i++) {
        const int64_t from = i * size, to = BYTES - from - size;
        ranges[i] = (cuseam_copy_range){cuseam_ptr_add(t->memory, to), cuseam_ptr_add(t->memory, from),
                                        (uint64_t)size};
        memcpy((char *)t->expected + to, (char *)t->expected + from, (size_t)size);
    }
    return cuseam_copy_batch(t->device, ranges, PIECES, t->stream);
}

static cuseam_status check_events(trial *t) {
    OpaqueCUevent start, end;
    OpaqueCUstream other;
    double milliseconds;
    CUSEAM_TRY(cuseam_event_create(t->device, NULL, &start));
    CUSEAM_TRY(cuseam_event_create(t->device, NULL, &end));
    CUSEAM_TRY(cuseam_stream_create(t->device, NULL, &other));
    CUSEAM_TRY(cuseam_event_record(t->device, start, t->stream));
    CUSEAM_TRY(fill_half(t, t->memory));
    CUSEAM_TRY(cuseam_event_record(t->device, end, t->stream));
    CUSEAM_TRY(cuseam_event_wait_async(t->device, end, other));
    t->stream = other;
    CUSEAM_TRY(verify(t, t->memory));
    CUSEAM_TRY(cuseam_event_elapsed(t->device, start, end, &milliseconds));
    return milliseconds >= 0 ? CUSEAM_OK : WRONG("%g ms passed between two events", milliseconds);
}

static void count_call(cuseam_status status, void *user) {
    ((trial *)user)->calls += status == CUSEAM_OK;
}

static cuseam_status check_host_function(trial *t) {
    CUSEAM_TRY(cuseam_stream_call(t->device, count_call, t, t->stream));
    CUSEAM_TRY(cuseam_stream_sync(t->device, t->stream));
    return t->calls == 1 ? CUSEAM_OK : WRONG("the function ran %" PRIu32 " times, not once", t->calls);
}

static cuseam_status check_graph(trial *t) {
    OpaqueCUgraphExec graph;
    CUSEAM_TRY(cuseam_capture_begin(t->device, t->stream));
    const cuseam_status status = fill_half(t, t->memory);
    if (status != CUSEAM_OK) seam_message_set("%s", cuseam_last_error());
    const cuseam_status ended = cuseam_capture_end(t->device, t->stream, &graph);
    if (status != CUSEAM_OK) return FROM_BASE(status);
    CUSEAM_TRY(ended);
    /* Undoes the fill, if it ran and was not recorded. */
    CUSEAM_TRY(cuseam_fill(t->device, t->memory, 0, 1, BYTES / 2, t->stream));
    return cuseam_graph_launch(t->device, graph, t->stream);
}

static cuseam_status check_timeline(trial *t) {
    cuseam_timeline *timeline;
    bool done;
    CUSEAM_TRY(cuseam_timeline_create(t->device, &timeline));
    CUSEAM_TRY(cuseam_timeline_wait_async(t->device, timeline, 1, t->stream));
    CUSEAM_TRY(cuseam_timeline_signal_async(t->device, timeline, 2, t->stream));
    CUSEAM_TRY(cuseam_stream_query(t->device, t->stream, &done));
    if (done) return WRONG("the stream did not wait for the timeline");
    CUSEAM_TRY(cuseam_timeline_signal(t->device, timeline, 1));
    return cuseam_timeline_wait(t->device, timeline, 2, CUSEAM_MILLISECONDS(PATIENCE_MS));
}

static cuseam_status load_kernel(trial *t, bool from_source, OpaqueCUfunction *kernel) {
    const cuseam_source source = {.struct_size = sizeof source, .name = "selftest.cu", .text = kernel_source};
    OpaqueCUmodule module;
    if (from_source || t->vendor != CUSEAM_VENDOR_CUDA)
        CUSEAM_TRY(cuseam_module_compile(t->device, &source, &module));
    else
        CUSEAM_TRY(cuseam_module_load(t->device, kernel_ptx, sizeof kernel_ptx - 1, &module));
    return cuseam_module_function(t->device, module, KERNEL_NAME, kernel);
}

static cuseam_status launch(trial *t, bool from_source, cuseam_launch_config config) {
    const uint32_t amount = 7;
    OpaqueCUfunction kernel;
    CUSEAM_TRY(load_kernel(t, from_source, &kernel));
    for (uint32_t i = 0; i < config.grid[0] * BLOCK; i++) t->expected[i] += amount;
    return CUSEAM_LAUNCH(t->device, kernel, config, t->stream, t->memory, amount);
}

static cuseam_status check_kernel(trial *t) {
    return launch(t, false, cuseam_grid_1d(WORDS, BLOCK));
}

static cuseam_status check_compiler(trial *t) {
    return launch(t, true, cuseam_grid_1d(WORDS, BLOCK));
}

static cuseam_status check_cooperative(trial *t) {
    cuseam_launch_config config = cuseam_grid_1d(BLOCK + BLOCK, BLOCK);
    config.flags = CUSEAM_LAUNCH_COOPERATIVE;
    return launch(t, false, config);
}

static cuseam_status check_cluster(trial *t) {
    cuseam_launch_config config = cuseam_grid_1d(WORDS, BLOCK);
    config.cluster[0] = 2;
    return launch(t, false, config);
}

static cuseam_status check_arguments(trial *t) {
    const uint64_t too_wide = 7;
    cuseam_support support;
    OpaqueCUfunction kernel;
    CUSEAM_TRY(cuseam_device_feature(t->device, CUSEAM_FEATURE_ARGUMENT_CHECKS, &support));
    CUSEAM_TRY(load_kernel(t, support == CUSEAM_SUPPORT_EMULATED, &kernel));
    const cuseam_status status =
        CUSEAM_LAUNCH(t->device, kernel, cuseam_grid_1d(WORDS, BLOCK), t->stream, t->memory, too_wide);
    if (status == CUSEAM_OK) return WRONG("an argument of the wrong size was taken");
    return status == CUSEAM_ERROR_INVALID_ARGUMENT ? CUSEAM_OK : status;
}

static cuseam_status pass_through_image(trial *t, cuseam_format format, uint32_t channel_count) {
    const cuseam_image_desc desc = {.struct_size = sizeof desc,
                                    .format = format,
                                    .channel_count = channel_count,
                                    .width = BLOCK,
                                    .height = WORDS / BLOCK};
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    CUSEAM_TRY(cuseam_image_create(t->device, &desc, &image));
    CUSEAM_TRY(cuseam_image_level(t->device, image, 0, &array));
    CUSEAM_TRY(cuseam_copy_to_array(t->device, array, t->memory, NULL, t->stream));
    CUSEAM_TRY(cuseam_fill(t->device, t->memory, 0, 1, BYTES, t->stream));
    return cuseam_copy_from_array(t->device, t->memory, array, NULL, t->stream);
}

static cuseam_status check_image(trial *t) {
    return pass_through_image(t, CUSEAM_FORMAT_UINT16, 2);
}

static cuseam_status check_packed_image(trial *t) {
    return pass_through_image(t, CUSEAM_FORMAT_UNORM_10_10_10_2, 4);
}

#define EVERY_DEVICE UINT32_MAX

typedef struct check {
    cuseam_feature feature;
    cuseam_status (*run)(trial *t); /* null if it needs a graphics API */
    const char *name;               /* default: the feature's key */
} check;

static const check checks[] = {
    {EVERY_DEVICE, check_memory, "memory"},
    {EVERY_DEVICE, check_copies, "copies"},
    {EVERY_DEVICE, check_pinned, "pinned_memory"},
    {EVERY_DEVICE, check_events, "events"},
    {CUSEAM_FEATURE_REGISTERED_MEMORY, check_registered, NULL},
    {CUSEAM_FEATURE_MANAGED_MEMORY, check_managed, NULL},
    {CUSEAM_FEATURE_MANAGED_HINTS, check_hints, NULL},
    {CUSEAM_FEATURE_STREAM_ORDERED_MEMORY, check_stream_ordered, NULL},
    {CUSEAM_FEATURE_GROWABLE_MEMORY, check_growable, NULL},
    {CUSEAM_FEATURE_EXPORTABLE_MEMORY, check_device_export, NULL},
    {CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY, check_host_export, NULL},
    {CUSEAM_FEATURE_READ_ONLY_REGISTRATION, check_read_only_registration, NULL},
    {CUSEAM_FEATURE_READ_ONLY_IMPORT, check_read_only_import, NULL},
    {CUSEAM_FEATURE_COPY_BATCH, check_batch, NULL},
    {CUSEAM_FEATURE_HOST_FUNCTIONS, check_host_function, NULL},
    {CUSEAM_FEATURE_GRAPHS, check_graph, NULL},
    {CUSEAM_FEATURE_TIMELINES, check_timeline, NULL},
    {CUSEAM_FEATURE_KERNELS, check_kernel, NULL},
    {CUSEAM_FEATURE_KERNELS, check_compiler, "compiler"},
    {CUSEAM_FEATURE_ARGUMENT_CHECKS, check_arguments, NULL},
    {CUSEAM_FEATURE_COOPERATIVE_LAUNCH, check_cooperative, NULL},
    {CUSEAM_FEATURE_CLUSTER_LAUNCH, check_cluster, NULL},
    {CUSEAM_FEATURE_IMAGES, check_image, NULL},
    {CUSEAM_FEATURE_PACKED_10_BIT, check_packed_image, NULL},
    {CUSEAM_FEATURE_OPENGL, NULL, NULL},
    {CUSEAM_FEATURE_EXTERNAL_MEMORY, NULL, NULL},
    {CUSEAM_FEATURE_EXTERNAL_IMAGES, NULL, NULL},
    {CUSEAM_FEATURE_EXTERNAL_SEMAPHORES, NULL, NULL},
};

static cuseam_status run_trial(cuseam_instance *instance, const cuseam_device_info *device, const check *test,
                               trial *t) {
    memset(t, 0, sizeof *t);
    t->vendor = device->vendor;
    for (uint32_t i = 0; i < WORDS; i++) t->expected[i] = (i + 1) * 2654435761U;
    CUSEAM_TRY(cuseam_device_open(instance, device->selector, &t->device));
    CUSEAM_TRY(cuseam_stream_create(t->device, NULL, &t->stream));
    CUSEAM_TRY(cuseam_alloc(t->device, BYTES, &t->memory));
    CUSEAM_TRY(cuseam_upload(t->device, t->memory, t->expected, BYTES, t->stream));
    CUSEAM_TRY(test->run(t));
    CUSEAM_TRY(verify(t, t->memory));
    cuseam_device *closing = t->device;
    t->device = NULL;
    return cuseam_device_close(closing);
}

typedef enum verdict { PASSED, FAILED, SKIPPED, VERDICTS } verdict;

static verdict judge(invocation *run, const cuseam_device_info *device, const check *test) {
    static const char *const words[] = {[PASSED] = "passed", [FAILED] = "FAILED", [SKIPPED] = "skipped"};
    static trial t;
    const cuseam_support support =
        test->feature == EVERY_DEVICE ? CUSEAM_SUPPORT_NATIVE : support_of(device, test->feature);
    const char *note = support == CUSEAM_SUPPORT_EMULATED ? "emulated" : "";
    verdict result = SKIPPED;
    if (support == CUSEAM_SUPPORT_ABSENT) {
        note = "absent on this device";
    } else if (!test->run) {
        note = "needs a graphics API on the other side";
    } else {
        const cuseam_status status = run_trial(run->instance, device, test, &t);
        if (status != CUSEAM_OK) note = cuseam_last_error();
        if (status != CUSEAM_ERROR_NO_COMPILER) result = status == CUSEAM_OK ? PASSED : FAILED;
    }
    PRINT(&run->out, "  %-8s %s%s%s\n", words[result], test->name ? test->name : feature_keys[test->feature],
          *note ? ": " : "", note);
    (void)cuseam_device_close(t.device); /* open only after a failure, which is the one to report */
    t.device = NULL;
    return result;
}

cuseam_status run_selftest(invocation *run) {
    const char *selector = run->request.device ? run->request.device : "any";
    cuseam_device_info info = {.struct_size = sizeof info};
    cuseam_device *device; /* stays open, so that the checks do not each start the context anew */
    CUSEAM_TRY(cuseam_device_open(run->instance, selector, &device));
    CUSEAM_TRY(cuseam_device_get_info(device, &info));
    if (info.vendor == CUSEAM_VENDOR_HOST && strcmp(selector, "any") == 0)
        PRINT(&run->out, "No GPU can be used; \"cuseam info\" says why.\n");
    PRINT(&run->out, "%s: %s\n", info.selector, info.name);

    int counts[VERDICTS] = {0};
    for (size_t i = 0; i < SEAM_LENGTH(checks); i++) {
        /* Line by line, so that a check that hangs can be told. */
        const cuseam_status status = output_flush(&run->out);
        if (status != CUSEAM_OK) return FROM_BASE(status);
        counts[judge(run, &info, &checks[i])]++;
    }
    PRINT(&run->out, "%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] ? WRONG("%s failed its self-test", info.selector) : CUSEAM_OK;
}
