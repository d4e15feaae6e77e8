/* Many threads at once. These tests find most under ThreadSanitizer. */
#include "concurrency.h"
#include "robustness/soak/workload.h"
#include "work.h"

#include <pthread.h>

enum { THREADS = 16, LARGEST = 3 << 20 };

/* ThreadSanitizer does not see the dynamic loader's lock, which orders one thread's dlopen of the driver
   before another's look at the loader's record of it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
    return "race:_dl_new_object\nrace:_dl_map_object\nrace:path_of_map\n";
}

static pthread_barrier_t barrier;
static cuseam_instance *second_instance;
static workload workloads[2];

static void create_instances(void) {
    cuseam_instance_options options = test_options();
    options.cache_dir = test_build_path("load-cache");
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_instance_create(&options, &second_instance));
    cr_assert(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
}

static void destroy_instances(void) {
    OK(cuseam_instance_destroy(second_instance));
    test_close();
    for (int i = 0; i < 2; i++) workload_release(&workloads[i]);
}

TestSuite(racing, .init = create_instances, .fini = destroy_instances, .timeout = TEST_TIMEOUT);

static cuseam_status run_workload(int number) {
    const workload *shared = &workloads[workloads[1].device ? number % 2 : 0];
    uint64_t rounds = 0;
    pthread_barrier_wait(&barrier);
    while (rounds < 2) CUSEAM_TRY(workload_run(shared, (uint64_t)number + THREADS * rounds, 0, &rounds));
    return CUSEAM_OK;
}

Test(racing, threads_create_use_and_destroy_on_one_device) {
    OK(workload_prepare(&workloads[0], instance, test_selector(), LARGEST));
    test_run_threads(THREADS, run_workload);
}

Test(racing, threads_create_use_and_destroy_on_two_instances) {
    OK(workload_prepare(&workloads[0], instance, test_selector(), LARGEST));
    OK(workload_prepare(&workloads[1], second_instance, test_selector(), LARGEST));
    test_run_threads(THREADS, run_workload);
}

Test(racing, a_capture_survives_what_another_instance_does_on_the_same_gpu) {
    cuseam_device *second;
    OpaqueCUdeviceptr memory;
    OpaqueCUgraphExec graph;
    OK(cuseam_device_open(instance, test_selector(), &device));
    OK(cuseam_device_open(second_instance, test_selector(), &second));
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr word = test_alloc(4);
    OK(cuseam_capture_begin(device, stream));
    test_write_word(word, 9, stream);
    OK(cuseam_alloc(second, 64, &memory));
    OK(cuseam_free(second, memory));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "another one on the same GPU", cuseam_device_sync(second));
    OK(cuseam_capture_end(device, stream, &graph));
    OK(cuseam_graph_launch(device, graph, stream));
    cr_assert_eq(test_read_word(word, stream), 9);
    OK(cuseam_device_sync(second));
}

/* The thread that frees it cannot know that another one captures. */
Test(racing, registered_memory_is_the_callers_again_although_a_stream_is_captured) {
    static _Alignas(4096) uint32_t page[1024];
    OpaqueCUdeviceptr memory;
    OK(cuseam_device_open(instance, test_selector(), &device));
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream captured = test_new_stream(), other = test_new_stream();
    const OpaqueCUdeviceptr large = test_alloc(16 << 20);
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, captured));
    for (uint32_t value = 1; value <= 2; value++) {
        OK(cuseam_memory_register(device, page, sizeof page, &memory));
        for (int i = 0; i < 8; i++) OK(cuseam_fill(device, large, 0, 1, 16 << 20, other));
        test_write_word(memory, value, other);
        OK(cuseam_free(device, memory));
        cr_assert_eq(page[0], value);
    }
    OK(cuseam_capture_end(device, captured, &graph));
}

static cuseam_status fill_and_read(cuseam_device *own, uint32_t value) {
    OpaqueCUdeviceptr memory;
    uint32_t read = 0;
    CUSEAM_TRY(cuseam_alloc(own, sizeof read, &memory));
    CUSEAM_TRY(cuseam_fill(own, memory, value, sizeof read, sizeof read, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_download(own, &read, memory, sizeof read, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_stream_sync(own, CUSEAM_DEFAULT_STREAM));
    return read == value ? CUSEAM_OK : test_thread_failed("the fill is wrong");
}

/* So many that the records of closed devices are used again. */
static cuseam_status open_and_close(int number) {
    cuseam_instance *own = number % 2 ? instance : second_instance;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 4; i++) {
        cuseam_device *opened;
        size_t count;
        if (number % 4 == 3) CUSEAM_TRY(cuseam_instance_device_count(own, &count));
        CUSEAM_TRY(cuseam_device_open(own, test_selector(), &opened));
        CUSEAM_TRY(fill_and_read(opened, (uint32_t)number + 1));
        CUSEAM_TRY(cuseam_device_close(opened));
    }
    return CUSEAM_OK;
}

Test(racing, first_opens_and_lists_all_succeed) {
    test_run_threads(THREADS, open_and_close);
}

static cuseam_binary_info compiled[THREADS];

static cuseam_status compile(int number) {
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    cuseam_binary *binary;
    pthread_barrier_wait(&barrier);
    CUSEAM_TRY(cuseam_compile(instance, &workload_source, &target, &binary));
    compiled[number].struct_size = sizeof compiled[number];
    return cuseam_binary_get_info(instance, binary, &compiled[number]);
}

Test(racing, first_compiles_all_give_the_same_code) {
    size_t compilers;
    OK(cuseam_instance_destroy(instance));
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .flags = CUSEAM_INSTANCE_NO_CACHE};
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, test_selector(), &device));
    test_require(CUSEAM_FEATURE_KERNELS);
    OK(cuseam_instance_compiler_count(second_instance, &compilers));
    if (compilers == 0) cr_skip_test("no compiler was found");
    test_run_threads(THREADS, compile);
    for (int i = 1; i < THREADS; i++)
        cr_assert(compiled[i].code_size == compiled[0].code_size &&
                  memcmp(compiled[i].code, compiled[0].code, compiled[0].code_size) == 0);
}

enum { MEMORY, STREAM_ORDERED, STREAM, EVENT, TIMELINE, MODULE, KIND_COUNT, SETS = 20 };

static struct {
    OpaqueCUdeviceptr memory, stream_ordered;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    cuseam_timeline *timeline;
    OpaqueCUmodule module;
    atomic_int winners[KIND_COUNT];
} sets[SETS];
static int kind_count;

static cuseam_status destroy(int set, int kind) {
    switch (kind) {
    case MEMORY: return cuseam_free(device, sets[set].memory);
    case STREAM_ORDERED: return cuseam_free_async(device, sets[set].stream_ordered, CUSEAM_DEFAULT_STREAM);
    case STREAM: return cuseam_stream_destroy(device, sets[set].stream);
    case EVENT: return cuseam_event_destroy(device, sets[set].event);
    case TIMELINE: return cuseam_timeline_destroy(device, sets[set].timeline);
    default: return cuseam_module_destroy(device, sets[set].module);
    }
}

/* Goes on after a failure, because the others wait at the barrier. */
static cuseam_status destroy_each(int number) {
    cuseam_status result = CUSEAM_OK;
    (void)number;
    for (int i = 0; i < SETS * kind_count; i++) {
        const int set = i / kind_count, kind = i % kind_count;
        pthread_barrier_wait(&barrier);
        const cuseam_status status = destroy(set, kind);
        if (status == CUSEAM_OK)
            sets[set].winners[kind]++;
        else if (status != CUSEAM_ERROR_INVALID_HANDLE)
            result = status;
    }
    return result;
}

Test(racing, destroys_of_one_handle_have_one_winner) {
    OK(cuseam_device_open(instance, test_selector(), &device));
    kind_count = test_support(CUSEAM_FEATURE_KERNELS) ? KIND_COUNT : MODULE;
    for (int i = 0; i < SETS; i++) {
        sets[i].memory = test_alloc(64);
        sets[i].stream = test_new_stream();
        sets[i].event = test_new_event(0);
        OK(cuseam_alloc_async(device, 64, CUSEAM_DEFAULT_STREAM, &sets[i].stream_ordered));
        OK(cuseam_timeline_create(device, &sets[i].timeline));
        if (kind_count > MODULE) sets[i].module = test_load_kernels();
        test_write_word(sets[i].memory, 1, sets[i].stream);
    }
    test_run_threads(THREADS, destroy_each);
    for (int i = 0; i < SETS; i++)
        for (int kind = 0; kind < kind_count; kind++)
            cr_assert_eq(sets[i].winners[kind], 1, "kind %d had %d winners", kind, sets[i].winners[kind]);
}

static atomic_int closers;

static cuseam_status close_device(int number) {
    (void)number;
    pthread_barrier_wait(&barrier);
    const cuseam_status status = cuseam_device_close(device);
    closers += status == CUSEAM_OK;
    return status == CUSEAM_ERROR_INVALID_HANDLE ? CUSEAM_OK : status;
}

Test(racing, closes_of_one_device_have_one_winner) {
    OK(cuseam_device_open(instance, test_selector(), &device));
    test_write_word(test_alloc(64), 1, test_new_stream());
    test_run_threads(THREADS, close_device);
    cr_assert_eq(closers, 1);
}

enum { LAPS = 25 };

/* One stream, one event, one timeline and one allocation serve all. The timeline passes the turn on. */
static cuseam_status take_turns(int number) {
    const OpaqueCUdeviceptr own = cuseam_ptr_add(sets[0].memory, number * (int64_t)sizeof(uint32_t));
    for (uint32_t lap = 0; lap < LAPS; lap++) {
        const uint64_t turn = (uint64_t)lap * THREADS + (uint64_t)number;
        CUSEAM_TRY(cuseam_fill(device, own, (uint32_t)turn, 4, 4, sets[0].stream));
        CUSEAM_TRY(cuseam_event_record(device, sets[0].event, sets[0].stream));
        CUSEAM_TRY(cuseam_timeline_wait(device, sets[0].timeline, turn, LONG_WAIT));
        CUSEAM_TRY(cuseam_timeline_signal_async(device, sets[0].timeline, turn + 1, sets[0].stream));
        CUSEAM_TRY(cuseam_event_sync(device, sets[0].event));
        CUSEAM_TRY(cuseam_stream_sync(device, sets[0].stream));
    }
    return CUSEAM_OK;
}

Test(racing, users_of_the_same_handles_lose_no_work) {
    uint32_t last_turns[THREADS];
    OK(cuseam_device_open(instance, test_selector(), &device));
    sets[0].memory = test_alloc(sizeof last_turns);
    sets[0].stream = test_new_stream();
    sets[0].event = test_new_event(0);
    OK(cuseam_timeline_create(device, &sets[0].timeline));
    test_run_threads(THREADS, take_turns);
    test_read(last_turns, sets[0].memory, sizeof last_turns, sets[0].stream);
    for (uint32_t i = 0; i < THREADS; i++) cr_assert_eq(last_turns[i], (LAPS - 1) * THREADS + i);
}

static cuseam_status fail_and_check_own_message(int number) {
    char own[32];
    OpaqueCUdeviceptr memory = cuseam_ptr_from_address(0xabc00 + (uint64_t)number);
    snprintf(own, sizeof own, "0x%x ", 0xabc00 + number);
    const cuseam_status status = cuseam_free(device, memory);
    pthread_barrier_wait(&barrier);
    return status == CUSEAM_ERROR_INVALID_HANDLE && strstr(cuseam_last_error(), own)
               ? CUSEAM_OK
               : test_thread_failed("the message is not this thread's");
}

Test(racing, failures_each_keep_their_own_message) {
    OK(cuseam_device_open(instance, test_selector(), &device));
    test_run_threads(THREADS, fail_and_check_own_message);
}
