/* The workflows of one device: opening, memory, copies, launches, graphs and closing. */
#include "sweep.h"

#include "base/message.h"
#include "base/os/thread.h"

enum { SIZE = 4096 };

static cuseam_status opening(void) {
    const cuseam_instance_options options = sweep_options();
    cuseam_plugin_info plugin = {.struct_size = sizeof plugin};
    cuseam_device_info info = {.struct_size = sizeof info};
    OpaqueCUdeviceptr memory;
    size_t count;
    if (!instance) STEP(cuseam_instance_create(&options, &instance));
    STEP(cuseam_device_open(instance, test_selector(), &device));
    STEP(cuseam_instance_plugin_info(instance, 0, &plugin));
    STEP(cuseam_instance_device_count(instance, &count));
    STEP(cuseam_instance_device_info(instance, 0, &info));
    EXPECT(count == 2 && plugin.status == CUSEAM_OK && strcmp(info.selector, "cuda:0") == 0);
    STEP(cuseam_alloc(device, SIZE, &memory));
    CUSEAM_TRY(sweep_upload_pattern(memory, SIZE, 1, CUSEAM_DEFAULT_STREAM));
    return sweep_check_pattern(memory, SIZE, 1, CUSEAM_DEFAULT_STREAM);
}
SWEEP(opening, .opens_device = true)

static cuseam_status make_each_memory(OpaqueCUdeviceptr memory[5], OpaqueCUstream *stream) {
    static _Alignas(SIZE) char own[2][SIZE];
    STEP(cuseam_stream_create(device, NULL, stream));
    STEP(cuseam_alloc(device, SIZE, &memory[0]));
    STEP(cuseam_alloc_pinned(device, SIZE, &memory[1], NULL));
    STEP(cuseam_alloc_managed(device, SIZE, &memory[2], NULL));
    STEP(cuseam_memory_register(device, own[sweep_attempt()], SIZE, &memory[3]));
    STEP(cuseam_alloc_async(device, SIZE, *stream, &memory[4]));
    return CUSEAM_OK;
}

static cuseam_status allocation(void) {
    OpaqueCUdeviceptr memory[5];
    OpaqueCUstream stream;
    int64_t room;
    CUSEAM_TRY(make_each_memory(memory, &stream));
    STEP(cuseam_device_attribute(device, CUSEAM_ATTRIBUTE_FREE_MEMORY, &room));
    STEP(cuseam_memory_advise(device, memory[2], SIZE, CUSEAM_ADVICE_SET_READ_MOSTLY, CUSEAM_LOCATION_HOST));
    STEP(cuseam_memory_prefetch(device, memory[2], SIZE, CUSEAM_LOCATION_DEVICE, stream));
    STEP(cuseam_memory_set_label(device, memory[0], "swept"));
    STEP(cuseam_fill(device, memory[0], 7, 1, SIZE, stream));
    CUSEAM_TRY(sweep_upload_pattern(memory[0], SIZE, 2, stream));
    for (int i = 1; i < 5; i++) STEP(cuseam_copy(device, memory[i], memory[i - 1], SIZE, stream));
    CUSEAM_TRY(sweep_check_pattern(memory[4], SIZE, 2, stream));
    STEP(cuseam_free_async(device, memory[4], stream));
    for (int i = 0; i < 4; i++) STEP(cuseam_free(device, memory[i]));
    STEP(cuseam_stream_destroy(device, stream));
    return CUSEAM_OK;
}
SWEEP(allocation)

static cuseam_status read_only_registration(void) {
    static _Alignas(SIZE) char own[2][SIZE];
    OpaqueCUdeviceptr memory;
    test_pattern_fill(own[sweep_attempt()], SIZE, 3);
    STEP(cuseam_memory_register_read_only(device, own[sweep_attempt()], SIZE, &memory));
    CUSEAM_TRY(sweep_check_pattern(memory, SIZE, 3, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_free(device, memory));
    return CUSEAM_OK;
}
SWEEP(read_only_registration)

static cuseam_status growing(void) {
    enum { LARGE = 3 << 20 };
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    OpaqueCUdeviceptr memory;
    STEP(cuseam_alloc_growable(device, 1 << 30, &memory));
    STEP(cuseam_memory_resize(device, memory, LARGE, stream));
    CUSEAM_TRY(sweep_upload_pattern(memory, SIZE, 4, stream));
    STEP(cuseam_memory_resize(device, memory, SIZE, stream));
    STEP(cuseam_device_trim(device));
    STEP(cuseam_memory_resize(device, memory, LARGE, stream));
    CUSEAM_TRY(sweep_check_pattern(memory, SIZE, 4, stream));
    STEP(cuseam_free(device, memory));
    return CUSEAM_OK;
}
SWEEP(growing)

/* Each folder takes some allocations, and each allocation a run. */
static void search_few_folders(void) {
    const char *const variables[] = {"PATH",      "HOME",      "LD_LIBRARY_PATH", "PYTHONPATH",
                                     "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    for (size_t i = 0; i < SEAM_LENGTH(variables); i++) test_set_environment(variables[i], NULL);
}

static cuseam_status missing_library(void) {
    cuseam_native_function function;
    REFUSED_STEP(CUSEAM_ERROR_NOT_FOUND, cuseam_native_library_function(device, "absent", 1, "f", &function));
    return CUSEAM_OK;
}
SWEEP(missing_library, .needs_gpu = true, .no_driver_calls = true, .prepare = search_few_folders)

/* Enough handles for the registry to grow. It must keep working if growing fails. */
static cuseam_status many_handles(void) {
    OpaqueCUevent events[40];
    for (size_t i = 0; i < SEAM_LENGTH(events); i++) STEP(cuseam_event_create(device, NULL, &events[i]));
    for (size_t i = 0; i < SEAM_LENGTH(events); i += 8) STEP(cuseam_event_destroy(device, events[i]));
    return CUSEAM_OK;
}
SWEEP(many_handles, .no_driver_calls = true)

static cuseam_status ordering(void) {
    static atomic_int calls[2];
    atomic_int *own_calls = &calls[sweep_attempt()];
    OpaqueCUstream first, second;
    OpaqueCUevent start, end;
    double milliseconds;
    bool done;
    *own_calls = 0;
    STEP(cuseam_stream_create(device, NULL, &first));
    STEP(cuseam_stream_create(device, NULL, &second));
    STEP(cuseam_event_create(device, NULL, &start));
    STEP(cuseam_event_create(device, NULL, &end));
    STEP(cuseam_event_record(device, start, first));
    STEP(cuseam_event_wait_async(device, start, second));
    STEP(cuseam_stream_call(device, test_count_call, own_calls, second));
    /* Waits for the host function. An injected DEVICE_LOST would make the close free it while the fake driver
     * still has it queued. */
    for (const uint64_t began = seam_now_ns(); *own_calls == 0;) seam_back_off(began);
    STEP(cuseam_event_record(device, end, second));
    STEP(cuseam_event_elapsed(device, start, end, &milliseconds));
    STEP(cuseam_event_query(device, end, &done));
    EXPECT(done && *own_calls == 1 && milliseconds >= 0);
    STEP(cuseam_stream_query(device, first, &done));
    STEP(cuseam_device_sync(device));
    STEP(cuseam_event_destroy(device, start));
    return CUSEAM_OK;
}
SWEEP(ordering)

static cuseam_status load_kernel(OpaqueCUmodule *module, OpaqueCUfunction *affine) {
    STEP(cuseam_module_load(device, test_kernels_ptx, strlen(test_kernels_ptx), module));
    STEP(cuseam_module_function(device, *module, "test_affine", affine));
    return CUSEAM_OK;
}

static cuseam_status launching(void) {
    OpaqueCUmodule module;
    OpaqueCUfunction affine, absent;
    OpaqueCUdeviceptr values, total;
    cuseam_occupancy occupancy = {.struct_size = sizeof occupancy};
    const uint32_t count = SIZE / 4, one = 1, forth = 9, back = 0U - 9;
    CUSEAM_TRY(load_kernel(&module, &affine));
    REFUSED_STEP(CUSEAM_ERROR_NOT_FOUND, cuseam_module_function(device, module, "absent", &absent));
    STEP(cuseam_module_global(device, module, "test_total", &total, NULL));
    STEP(cuseam_function_occupancy(device, affine, 0, 0, &occupancy));
    STEP(cuseam_alloc(device, SIZE, &values));
    CUSEAM_TRY(sweep_upload_pattern(values, SIZE, 3, CUSEAM_DEFAULT_STREAM));

    cuseam_launch_config config = cuseam_grid_1d(count, 64);
    config.shared_size = 100 << 10;
    STEP(CUSEAM_LAUNCH(device, affine, config, CUSEAM_DEFAULT_STREAM, values, count, one, forth));
    config.cluster[0] = 16;
    STEP(CUSEAM_LAUNCH(device, affine, config, CUSEAM_DEFAULT_STREAM, values, count, one, back));
    CUSEAM_TRY(sweep_check_pattern(values, SIZE, 3, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_module_destroy(device, module));
    return CUSEAM_OK;
}
SWEEP(launching, .needs_gpu = true)

/* A second device is the other library. */
static cuseam_status borrowing(void) {
    cuseam_device *borrower;
    OpaqueCUcontext context;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    OpaqueCUdeviceptr values;
    CUSEAM_TRY(load_kernel(&module, &affine));
    STEP(cuseam_stream_create(device, NULL, &stream));
    STEP(cuseam_event_create(device, NULL, &event));
    STEP(cuseam_alloc_async(device, SIZE, stream, &values));
    STEP(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, NULL, &context));
    STEP(cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, context, &borrower));
    STEP(cuseam_stream_borrow(borrower, stream));
    STEP(cuseam_stream_set_label(borrower, stream, "borrowed"));
    STEP(cuseam_event_borrow(borrower, event));
    STEP(cuseam_function_borrow(borrower, affine));
    STEP(cuseam_fill(borrower, values, 1, 4, SIZE, stream));
    STEP(cuseam_event_record(borrower, event, stream));
    STEP(cuseam_function_forget(borrower, affine));
    STEP(cuseam_context_push(borrower));
    STEP(cuseam_context_pop(borrower));
    STEP(cuseam_device_close(borrower));
    return CUSEAM_OK;
}
SWEEP(borrowing, .needs_gpu = true)

static cuseam_status record(OpaqueCUdeviceptr memory[3], OpaqueCUstream stream) {
    STEP(cuseam_copy(device, memory[1], memory[0], SIZE, stream));
    STEP(cuseam_free(device, memory[2]));
    return CUSEAM_OK;
}

static cuseam_status graphs(void) {
    static atomic_int calls;
    OpaqueCUdeviceptr memory[3];
    OpaqueCUstream stream;
    OpaqueCUgraphExec graph;
    STEP(cuseam_stream_create(device, NULL, &stream));
    for (int i = 0; i < 3; i++) STEP(cuseam_alloc(device, SIZE, &memory[i]));
    CUSEAM_TRY(sweep_upload_pattern(memory[0], SIZE, 4, stream));
    STEP(cuseam_capture_begin(device, stream));
    const cuseam_status recorded = record(memory, stream);
    if (recorded != CUSEAM_OK) {
        STEP(cuseam_stream_destroy(device, stream));
        return recorded;
    }
    STEP(cuseam_capture_end(device, stream, &graph));
    STEP(cuseam_graph_launch(device, graph, stream));
    CUSEAM_TRY(sweep_check_pattern(memory[1], SIZE, 4, stream));
    STEP(cuseam_graph_destroy(device, graph));

    /* This capture is left to the close. */
    STEP(cuseam_capture_begin(device, stream));
    sweep_step_begin();
    sweep_step_end(CUSEAM_OK, cuseam_stream_call(device, test_count_call, &calls, stream),
                   "cuseam_stream_call");
    return CUSEAM_OK;
}
SWEEP(graphs, .needs_gpu = true)

static cuseam_status record_step(OpaqueCUfunction affine, OpaqueCUdeviceptr values, bool allocates,
                                 OpaqueCUstream stream) {
    OpaqueCUdeviceptr scratch;
    STEP(test_launch_affine(affine, values, 1, 1, 0, stream));
    if (!allocates) return CUSEAM_OK;
    STEP(cuseam_alloc_async(device, SIZE, stream, &scratch));
    STEP(cuseam_copy(device, scratch, values, SIZE, stream));
    STEP(cuseam_free_async(device, scratch, stream));
    return CUSEAM_OK;
}

/* The graph is made, updated in place, and replaced by one that allocates. */
static cuseam_status graph_updates(void) {
    const cuseam_launch_config config = cuseam_grid_1d(1, 1);
    const uint32_t one = 1, zero = 0;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    OpaqueCUdeviceptr values;
    OpaqueCUstream stream;
    OpaqueCUgraphExec graph = {{0}};
    CUSEAM_TRY(load_kernel(&module, &affine));
    STEP(cuseam_stream_create(device, NULL, &stream));
    STEP(cuseam_pool_set_limit(device, SIZE));
    STEP(cuseam_alloc(device, SIZE, &values));
    CUSEAM_TRY(sweep_upload_pattern(values, SIZE, 4, stream));
    for (int round = 0; round < 3; round++) {
        STEP(cuseam_capture_begin(device, stream));
        const cuseam_status recorded = record_step(affine, values, round == 2, stream);
        if (recorded != CUSEAM_OK) {
            STEP(cuseam_stream_destroy(device, stream));
            return recorded;
        }
        STEP(cuseam_capture_end_update(device, stream, &graph));
        STEP(cuseam_graph_set_launch(device, graph, 0, &config, (const void *[]){&values, &one, &one, &zero},
                                     (size_t[]){8, 4, 4, 4}, 4));
        STEP(cuseam_graph_launch(device, graph, stream));
    }
    STEP(cuseam_graph_borrow(device, graph));
    return sweep_check_pattern(values, SIZE, 4, stream);
}
SWEEP(graph_updates, .needs_gpu = true)

/* Many copies go through a pinned list, few through the launch's parameters, and few over the bus to the
   driver. */
static cuseam_status batches(void) {
    static cuseam_copy_range ranges[SIZE / 8];
    const size_t counts[] = {SEAM_LENGTH(ranges), 16, 4};
    OpaqueCUdeviceptr memory[4];
    OpaqueCUstream stream;
    STEP(cuseam_stream_create(device, NULL, &stream));
    for (int i = 0; i < 3; i++) STEP(cuseam_alloc(device, SIZE, &memory[i]));
    STEP(cuseam_alloc_pinned(device, SIZE, &memory[3], NULL));
    CUSEAM_TRY(sweep_upload_pattern(memory[0], SIZE, 5, stream));
    for (size_t k = strcmp(test_selector(), "host") == 0 ? 1 : 0, from = 0; k < 3; from = ++k) {
        const int64_t size = SIZE / (int64_t)counts[k];
        for (int64_t i = 0; i < (int64_t)counts[k]; i++)
            ranges[i] = (cuseam_copy_range){cuseam_ptr_add(memory[k + 1], i * size),
                                            cuseam_ptr_add(memory[from], i * size), (uint64_t)size};
        STEP(cuseam_copy_batch(device, ranges, counts[k], stream));
    }
    return sweep_check_pattern(memory[3], SIZE, 5, stream);
}
SWEEP(batches)

enum { LARGE = (5 << 18) + 1 };
static unsigned char sent[LARGE], received[LARGE];

static void fill_sent(void) {
    test_pattern_fill(sent, LARGE, 6);
}

static cuseam_status staged_transfers(void) {
    OpaqueCUdeviceptr memory;
    memset(received, 0, LARGE);
    STEP(cuseam_alloc(device, LARGE, &memory));
    STEP(cuseam_upload(device, memory, sent, LARGE, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_download(device, received, memory, LARGE, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    EXPECT(memcmp(sent, received, LARGE) == 0);
    EXPECT(sweep_fault_has_occurred() || test_fake()->calls("cuMemHostAlloc") > 0);
    return CUSEAM_OK;
}
SWEEP(staged_transfers, .needs_gpu = true, .prepare = fill_sent)

/* The rows are packed on the host, and have a different pitch in each allocation. */
static cuseam_status pitched_transfers(void) {
    enum { ROWS = 5, ROW = LARGE / ROWS, FIRST_PITCH = ROW + 256, SECOND_PITCH = ROW + 512 };
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    OpaqueCUdeviceptr first, second;
    memset(received, 0, LARGE);
    STEP(cuseam_alloc(device, (uint64_t)ROWS * FIRST_PITCH, &first));
    STEP(cuseam_alloc(device, (uint64_t)ROWS * SECOND_PITCH, &second));
    STEP(cuseam_upload_2d(device, first, FIRST_PITCH, sent, ROW, ROW, ROWS, stream));
    STEP(cuseam_copy_2d(device, second, SECOND_PITCH, first, FIRST_PITCH, ROW, ROWS, stream));
    STEP(cuseam_download_2d(device, received, ROW, second, SECOND_PITCH, ROW, ROWS, stream));
    STEP(cuseam_stream_sync(device, stream));
    EXPECT(memcmp(sent, received, (size_t)ROWS * ROW) == 0);
    return CUSEAM_OK;
}
SWEEP(pitched_transfers, .prepare = fill_sent)

static cuseam_status closing(void) {
    OpaqueCUdeviceptr memory[5], exportable;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    cuseam_timeline *timeline;
    if (!device) STEP(cuseam_device_open(instance, test_selector(), &device));
    CUSEAM_TRY(make_each_memory(memory, &stream));
    STEP(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &exportable));
    STEP(cuseam_event_create(device, NULL, &event));
    STEP(cuseam_timeline_create(device, &timeline));
    cuseam_device *closed = device;
    device = NULL;
    STEP(cuseam_device_close(closed));
    return CUSEAM_OK;
}
SWEEP(closing)
