#include "workload.h"

#include "base/os/process.h"
#include "base/os/thread.h"
#include "bytes.h"
#include "concurrency.h"
#include "work.h"

enum { SMALL = 16 << 10, PAGE = 4096, PATTERN_EXTRA = 1 << 16, MOST_RANGES = 256 };

struct workload_thread {
    const workload *shared;
    cuseam_device *device;
    uint64_t seed, random;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr first, second; /* each of SMALL bytes */
    unsigned char *downloaded;
};

const cuseam_source workload_source = {.struct_size = sizeof workload_source,
                                       .text =
                                           "extern \"C\" __global__ void test_affine(unsigned *values, "
                                           "unsigned count, unsigned a, unsigned b) {\n"
                                           "    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                           "    if (i < count) values[i] = values[i] * a + b;\n"
                                           "}\n"};

static uint64_t pick_below(workload_thread *own, uint64_t bound) {
    return random_below(&own->random, bound);
}

/* Bytes that differ from call to call and cost nothing to make. */
static const unsigned char *random_slice(workload_thread *own) {
    return own->shared->pattern + pick_below(own, PATTERN_EXTRA);
}

static cuseam_status expect(bool holds, const char *otherwise) {
    return holds ? CUSEAM_OK : test_thread_failed(otherwise);
}

/* Either kind of release, at random. */
#define RELEASE(own, function, handle)                                                                       \
    (pick_below(own, 2) ? function((own)->device, handle)                                                    \
                        : function##_async((own)->device, handle, (own)->stream))

static cuseam_status expect_bytes(workload_thread *own, OpaqueCUdeviceptr memory, const void *wanted,
                                  uint64_t size) {
    CUSEAM_TRY(cuseam_download(own->device, own->downloaded, memory, size, own->stream));
    CUSEAM_TRY(cuseam_stream_sync(own->device, own->stream));
    return expect(memcmp(own->downloaded, wanted, size) == 0, "the bytes are wrong");
}

/* Writes through `in` and reads through `out`. */
static cuseam_status pass_through(workload_thread *own, OpaqueCUdeviceptr in, OpaqueCUdeviceptr out,
                                  uint64_t size) {
    const unsigned char *bytes = random_slice(own);
    CUSEAM_TRY(cuseam_upload(own->device, in, bytes, size, own->stream));
    return expect_bytes(own, out, bytes, size);
}

static cuseam_status transfer(workload_thread *own, uint64_t size) {
    OpaqueCUdeviceptr memory;
    CUSEAM_TRY(cuseam_alloc(own->device, size, &memory));
    CUSEAM_TRY(pass_through(own, memory, memory, size));
    return RELEASE(own, cuseam_free, memory);
}

static cuseam_status small_transfers(workload_thread *own) {
    return transfer(own, 1 + pick_below(own, SMALL));
}

static cuseam_status large_transfers(workload_thread *own) {
    return transfer(own, own->shared->largest - pick_below(own, own->shared->largest / 2));
}

static cuseam_status check_host_sharing(workload_thread *own, OpaqueCUdeviceptr memory, void *host) {
    const unsigned char *bytes = random_slice(own);
    memcpy(host, bytes, SMALL);
    CUSEAM_TRY(cuseam_copy(own->device, own->first, memory, SMALL, own->stream));
    CUSEAM_TRY(cuseam_fill(own->device, memory, 0x5a, 1, SMALL, own->stream));
    CUSEAM_TRY(expect_bytes(own, own->first, bytes, SMALL));
    memset(own->downloaded, 0x5a, SMALL);
    return expect(memcmp(host, own->downloaded, SMALL) == 0, "the host does not see the fill");
}

static cuseam_status pinned_memory(workload_thread *own) {
    OpaqueCUdeviceptr memory;
    void *host;
    CUSEAM_TRY(cuseam_alloc_pinned(own->device, pick_below(own, 4) ? SMALL : 2 * MIB, &memory, &host));
    CUSEAM_TRY(check_host_sharing(own, memory, host));
    return RELEASE(own, cuseam_free, memory);
}

static cuseam_status managed_memory(workload_thread *own) {
    OpaqueCUdeviceptr memory;
    void *host;
    CUSEAM_TRY(cuseam_alloc_managed(own->device, SMALL, &memory, &host));
    CUSEAM_TRY(cuseam_memory_advise(own->device, memory, SMALL, CUSEAM_ADVICE_SET_PREFERRED_LOCATION,
                                    CUSEAM_LOCATION_DEVICE));
    CUSEAM_TRY(cuseam_memory_prefetch(own->device, memory, SMALL, CUSEAM_LOCATION_DEVICE, own->stream));
    CUSEAM_TRY(pass_through(own, memory, memory, SMALL));
    return RELEASE(own, cuseam_free, memory);
}

static cuseam_status registered_memory(workload_thread *own) {
    OpaqueCUdeviceptr memory;
    void *host = aligned_alloc(PAGE, SMALL);
    if (!host) return test_thread_failed("out of memory");
    cuseam_status status = cuseam_memory_register(own->device, host, SMALL, &memory);
    if (status == CUSEAM_OK) status = check_host_sharing(own, memory, host);
    const cuseam_status freed = cuseam_free(own->device, memory);
    free(host);
    return status == CUSEAM_OK ? freed : status;
}

static cuseam_status stream_ordered_memory(workload_thread *own) {
    OpaqueCUdeviceptr memory;
    const unsigned char *bytes = random_slice(own);
    CUSEAM_TRY(cuseam_alloc_async(own->device, SMALL, own->stream, &memory));
    CUSEAM_TRY(cuseam_upload(own->device, memory, bytes, SMALL, own->stream));
    CUSEAM_TRY(cuseam_copy(own->device, own->first, memory, SMALL, own->stream));
    CUSEAM_TRY(cuseam_free_async(own->device, memory, own->stream));
    return expect_bytes(own, own->first, bytes, SMALL);
}

static cuseam_status export_and_import(workload_thread *own) {
    OpaqueCUdeviceptr memory, imported;
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    const unsigned char *bytes = random_slice(own);
    CUSEAM_TRY(cuseam_alloc_exportable(own->device, SMALL, CUSEAM_LOCATION_DEVICE, &memory));
    CUSEAM_TRY(cuseam_upload(own->device, memory, bytes, SMALL, own->stream));
    CUSEAM_TRY(cuseam_memory_export(own->device, memory, &exported));
    const cuseam_status status = cuseam_memory_import(own->device, &exported, &imported);
    CUSEAM_TRY(expect(cuseam_os_handle_close(&exported.handle), "the exported handle was closed"));
    CUSEAM_TRY(status);
    CUSEAM_TRY(RELEASE(own, cuseam_free, memory));
    CUSEAM_TRY(expect_bytes(own, imported, bytes, SMALL));
    return RELEASE(own, cuseam_free, imported);
}

/* Reverses the order of equal pieces. */
static cuseam_status batches(workload_thread *own) {
    cuseam_copy_range ranges[MOST_RANGES];
    unsigned char wanted[SMALL];
    const uint64_t count = 1 + pick_below(own, MOST_RANGES), size = SMALL / count;
    const unsigned char *bytes = random_slice(own);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t from = i * size, to = (count - 1 - i) * size;
        ranges[i] = (cuseam_copy_range){cuseam_ptr_add(own->second, (int64_t)to),
                                        cuseam_ptr_add(own->first, (int64_t)from), size};
        memcpy(wanted + to, bytes + from, size);
    }
    CUSEAM_TRY(cuseam_upload(own->device, own->first, bytes, SMALL, own->stream));
    CUSEAM_TRY(cuseam_copy_batch(own->device, ranges, count, own->stream));
    return expect_bytes(own, own->second, wanted, count * size);
}

enum { WORDS = SMALL / sizeof(uint32_t), FACTOR = 3 };

static cuseam_status launch(workload_thread *own, OpaqueCUfunction affine, uint32_t addend) {
    const uint32_t count = WORDS, factor = FACTOR;
    return CUSEAM_LAUNCH(own->device, affine, cuseam_grid_1d(count, 128), own->stream, own->first, count,
                         factor, addend);
}

static cuseam_status expect_launches(workload_thread *own, const unsigned char *bytes, uint32_t addend,
                                     int times) {
    uint32_t wanted[WORDS];
    memcpy(wanted, bytes, SMALL);
    for (int time = 0; time < times; time++)
        for (size_t i = 0; i < WORDS; i++) wanted[i] = wanted[i] * FACTOR + addend;
    return expect_bytes(own, own->first, wanted, SMALL);
}

static cuseam_status try_kernel(workload_thread *own, OpaqueCUfunction affine) {
    const unsigned char *bytes = random_slice(own);
    const uint32_t addend = (uint32_t)pick_below(own, UINT32_MAX);
    CUSEAM_TRY(cuseam_upload(own->device, own->first, bytes, SMALL, own->stream));
    CUSEAM_TRY(launch(own, affine, addend));
    CUSEAM_TRY(
        expect(CUSEAM_LAUNCH(own->device, affine, cuseam_grid_1d(1, 1), own->stream, addend) != CUSEAM_OK,
               "a launch with too few arguments was not refused"));
    return expect_launches(own, bytes, addend, 1);
}

static cuseam_status launches(workload_thread *own) {
    return try_kernel(own, own->shared->affine);
}

static cuseam_status check_module_and_destroy(workload_thread *own, OpaqueCUmodule module) {
    OpaqueCUfunction affine;
    CUSEAM_TRY(cuseam_module_function(own->device, module, "test_affine", &affine));
    CUSEAM_TRY(try_kernel(own, affine));
    return RELEASE(own, cuseam_module_destroy, module);
}

static cuseam_status module_loads(workload_thread *own) {
    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_load(own->device, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    return check_module_and_destroy(own, module);
}

static cuseam_status compiles(workload_thread *own) {
    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_compile(own->device, &workload_source, &module));
    return check_module_and_destroy(own, module);
}

static cuseam_status graphs(workload_thread *own) {
    OpaqueCUgraphExec graph;
    atomic_int calls = 0;
    const unsigned char *bytes = random_slice(own);
    CUSEAM_TRY(cuseam_capture_begin(own->device, own->stream));
    CUSEAM_TRY(launch(own, own->shared->affine, 7));
    CUSEAM_TRY(cuseam_stream_call(own->device, test_count_call, &calls, own->stream));
    CUSEAM_TRY(cuseam_capture_end(own->device, own->stream, &graph));
    CUSEAM_TRY(cuseam_upload(own->device, own->first, bytes, SMALL, own->stream));
    for (int i = 0; i < 2; i++) CUSEAM_TRY(cuseam_graph_launch(own->device, graph, own->stream));
    CUSEAM_TRY(expect_launches(own, bytes, 7, 2));
    CUSEAM_TRY(expect(calls == 2, "a graph's host function did not run once a launch"));
    return RELEASE(own, cuseam_graph_destroy, graph);
}

static cuseam_status host_functions(workload_thread *own) {
    atomic_int calls = 0;
    for (int i = 0; i < 3; i++)
        CUSEAM_TRY(cuseam_stream_call(own->device, test_count_call, &calls, own->stream));
    CUSEAM_TRY(cuseam_stream_sync(own->device, own->stream));
    return expect(calls == 3, "a host function did not run once");
}

static cuseam_status streams_and_events(workload_thread *own) {
    OpaqueCUstream other;
    OpaqueCUevent start, end;
    double milliseconds;
    const unsigned char *bytes = random_slice(own);
    CUSEAM_TRY(cuseam_stream_create(own->device, NULL, &other));
    CUSEAM_TRY(cuseam_event_create(own->device, NULL, &start));
    CUSEAM_TRY(cuseam_event_create(own->device, NULL, &end));
    CUSEAM_TRY(cuseam_event_record(own->device, start, other));
    CUSEAM_TRY(cuseam_upload(own->device, own->first, bytes, SMALL, other));
    CUSEAM_TRY(cuseam_copy(own->device, own->second, own->first, SMALL, other));
    CUSEAM_TRY(cuseam_event_record(own->device, end, other));
    CUSEAM_TRY(cuseam_event_wait_async(own->device, end, own->stream));
    CUSEAM_TRY(expect_bytes(own, own->second, bytes, SMALL));
    CUSEAM_TRY(cuseam_event_elapsed(own->device, start, end, &milliseconds));
    CUSEAM_TRY(expect(milliseconds >= 0, "time ran backwards"));
    CUSEAM_TRY(cuseam_event_destroy(own->device, start));
    CUSEAM_TRY(cuseam_event_destroy(own->device, end));
    return cuseam_stream_destroy(own->device, other);
}

/* Other threads wait for the whole device, so no driver call may come between a wait and its signal. */
static cuseam_status try_timeline(workload_thread *own, cuseam_timeline *one_side,
                                  cuseam_timeline *other_side) {
    uint64_t value;
    CUSEAM_TRY(cuseam_timeline_wait_async(own->device, one_side, 1, own->stream));
    CUSEAM_TRY(cuseam_timeline_signal(own->device, other_side, 1));
    CUSEAM_TRY(cuseam_timeline_signal_async(own->device, one_side, 2, own->stream));
    CUSEAM_TRY(cuseam_timeline_wait(own->device, other_side, 2, LONG_WAIT));
    CUSEAM_TRY(cuseam_timeline_value(own->device, one_side, &value));
    CUSEAM_TRY(expect(value == 2, "the timeline has the wrong value"));
    return cuseam_stream_sync(own->device, own->stream);
}

static cuseam_status timelines(workload_thread *own) {
    cuseam_timeline *timeline;
    CUSEAM_TRY(cuseam_timeline_create(own->device, &timeline));
    CUSEAM_TRY(try_timeline(own, timeline, timeline));
    return RELEASE(own, cuseam_timeline_destroy, timeline);
}

static cuseam_status connect_ends(workload_thread *own, cuseam_channel **near_end, cuseam_channel **far_end) {
    char address[96];
    cuseam_listener *listener;
    snprintf(address, sizeof address, "/tmp/cuseam-load-%llu-%llu", (unsigned long long)seam_process_id(),
             (unsigned long long)own->seed);
    CUSEAM_TRY(cuseam_listener_create(own->device, address, &listener));
    CUSEAM_TRY(cuseam_channel_connect(own->device, address, LONG_WAIT, near_end));
    CUSEAM_TRY(cuseam_listener_accept(own->device, listener, LONG_WAIT, far_end));
    return cuseam_listener_destroy(own->device, listener);
}

static cuseam_status channels(workload_thread *own) {
    cuseam_channel *near_end, *far_end;
    cuseam_message sent = {.struct_size = sizeof sent, .tag_size = sizeof sent.tag}, received = sent;
    memcpy(sent.tag, random_slice(own), sizeof sent.tag);
    CUSEAM_TRY(connect_ends(own, &near_end, &far_end));
    CUSEAM_TRY(cuseam_alloc_exportable(own->device, SMALL, CUSEAM_LOCATION_DEVICE, &sent.memory));
    CUSEAM_TRY(cuseam_timeline_create(own->device, &sent.timeline));
    CUSEAM_TRY(cuseam_channel_send(own->device, near_end, &sent, LONG_WAIT));
    CUSEAM_TRY(cuseam_channel_receive(own->device, far_end, LONG_WAIT, &received));
    CUSEAM_TRY(expect(memcmp(sent.tag, received.tag, sizeof sent.tag) == 0, "the tag is wrong"));
    CUSEAM_TRY(pass_through(own, sent.memory, received.memory, SMALL));
    CUSEAM_TRY(try_timeline(own, received.timeline, sent.timeline));
    CUSEAM_TRY(RELEASE(own, cuseam_timeline_destroy, sent.timeline));
    CUSEAM_TRY(RELEASE(own, cuseam_timeline_destroy, received.timeline));
    CUSEAM_TRY(RELEASE(own, cuseam_free, sent.memory));
    CUSEAM_TRY(RELEASE(own, cuseam_free, received.memory));
    CUSEAM_TRY(cuseam_channel_destroy(own->device, near_end));
    return cuseam_channel_destroy(own->device, far_end);
}

const workload_step workload_steps[WORKLOAD_STEP_COUNT] = {
    {"small transfers", small_transfers, WORKLOAD_NEEDS_NOTHING},
    {"large transfers", large_transfers, WORKLOAD_NEEDS_NOTHING},
    {"pinned memory", pinned_memory, WORKLOAD_NEEDS_NOTHING},
    {"managed memory", managed_memory, CUSEAM_FEATURE_MANAGED_MEMORY},
    {"registered memory", registered_memory, CUSEAM_FEATURE_REGISTERED_MEMORY},
    {"stream-ordered memory", stream_ordered_memory, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY},
    {"export and import", export_and_import, CUSEAM_FEATURE_EXPORTABLE_MEMORY},
    {"batches", batches, WORKLOAD_NEEDS_NOTHING},
    {"launches", launches, CUSEAM_FEATURE_KERNELS},
    {"module loads", module_loads, CUSEAM_FEATURE_KERNELS},
    {"compiles", compiles, WORKLOAD_NEEDS_COMPILER},
    {"graphs", graphs, CUSEAM_FEATURE_GRAPHS},
    {"host functions", host_functions, CUSEAM_FEATURE_HOST_FUNCTIONS},
    {"streams and events", streams_and_events, WORKLOAD_NEEDS_NOTHING},
    {"timelines", timelines, CUSEAM_FEATURE_TIMELINES},
    {"channels", channels, CUSEAM_FEATURE_EXPORTABLE_MEMORY}};

static bool has_feature(const workload *shared, int feature) {
    return (shared->info.native_features | shared->info.emulated_features) >> feature & 1;
}

bool workload_can_run(const workload *shared, const workload_step *step) {
    if (step->needs == WORKLOAD_NEEDS_COMPILER) return shared->compiles;
    return step->needs == WORKLOAD_NEEDS_NOTHING || has_feature(shared, step->needs);
}

cuseam_status workload_prepare(workload *shared, cuseam_instance *instance, const char *selector,
                               uint64_t largest) {
    *shared = (workload){.instance = instance, .info.struct_size = sizeof shared->info, .largest = largest};
    CUSEAM_TRY(cuseam_device_open(instance, selector, &shared->device));
    CUSEAM_TRY(cuseam_device_get_info(shared->device, &shared->info));
    shared->pattern = malloc(largest + PATTERN_EXTRA);
    if (!shared->pattern) return test_thread_failed("out of memory");
    test_pattern_fill(shared->pattern, largest + PATTERN_EXTRA, 1);
    if (!has_feature(shared, CUSEAM_FEATURE_KERNELS)) return CUSEAM_OK;

    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_load(shared->device, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    CUSEAM_TRY(cuseam_module_function(shared->device, module, "test_affine", &shared->affine));
    const cuseam_status compiled = cuseam_module_compile(shared->device, &workload_source, &module);
    shared->compiles = compiled == CUSEAM_OK;
    return compiled == CUSEAM_ERROR_NO_COMPILER ? CUSEAM_OK : compiled;
}

void workload_release(workload *shared) {
    free(shared->pattern);
    shared->pattern = NULL;
}

/* Starts at any step, so that threads meet in every pairing. */
static cuseam_status run_round(workload_thread *own) {
    const uint64_t first = pick_below(own, WORKLOAD_STEP_COUNT);
    for (uint64_t i = 0; i < WORKLOAD_STEP_COUNT; i++) {
        const workload_step *step = &workload_steps[(first + i) % WORKLOAD_STEP_COUNT];
        const cuseam_status status = workload_can_run(own->shared, step) ? step->run(own) : CUSEAM_OK;
        if (status == CUSEAM_OK) continue;
        char message[1024];
        snprintf(message, sizeof message, "%s: %.900s", step->name, cuseam_last_error());
        return cuseam_set_last_error(status, message);
    }
    return CUSEAM_OK;
}

static cuseam_status run_rounds(workload_thread *own, uint64_t deadline_ns, uint64_t *rounds) {
    CUSEAM_TRY(cuseam_stream_create(own->device, NULL, &own->stream));
    CUSEAM_TRY(cuseam_alloc(own->device, SMALL, &own->first));
    CUSEAM_TRY(cuseam_alloc(own->device, SMALL, &own->second));
    do {
        CUSEAM_TRY(run_round(own));
        ++*rounds;
    } while (seam_now_ns() < deadline_ns);
    CUSEAM_TRY(RELEASE(own, cuseam_free, own->first));
    CUSEAM_TRY(RELEASE(own, cuseam_free, own->second));
    return cuseam_stream_destroy(own->device, own->stream);
}

cuseam_status workload_run(const workload *shared, uint64_t seed, uint64_t deadline_ns, uint64_t *rounds) {
    workload_thread own = {.shared = shared, .device = shared->device, .seed = seed, .random = seed};
    own.downloaded = malloc(shared->largest);
    const cuseam_status status =
        own.downloaded ? run_rounds(&own, deadline_ns, rounds) : test_thread_failed("out of memory");
    free(own.downloaded);
    return status;
}
