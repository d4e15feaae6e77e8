/* Which driver calls a batch or a transfer becomes, and the fallback when they fail. */
#include "bytes.h"
#include "concurrency.h"
#include "posix.h"
#include "usage.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

TestSuite(paths, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { SIZE = 5 << 20 };

static const fake_control *fake;
static OpaqueCUstream stream;
static OpaqueCUdeviceptr on_device, pinned, dst;
static unsigned char *bytes;
static char warning[512];

static void keep_warning(cuseam_log_level level, const char *message, void *user) {
    (void)level, (void)user;
    (void)snprintf(warning, sizeof warning, "%s", message);
}

static void *stay_idle(void *unused) {
    for (;;) pause();
    return unused;
}

static void use_driver(const char *version) {
    /* ThreadSanitizer starts a thread of its own along with the first, which would be counted as staging's.
     */
    pthread_t idle;
    cr_assert_eq(pthread_create(&idle, NULL, stay_idle, NULL), 0);
    test_use_fake(version, "");
    fake = test_fake();
}

static void open_with(cuseam_instance_options options) {
    void *host = NULL;
    options.struct_size = sizeof options;
    options.log = keep_warning;
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, "cuda", &device));
    stream = test_new_stream();
    bytes = random_bytes(SIZE, 1);
    OK(cuseam_alloc(device, SIZE, &dst));
    OK(cuseam_alloc(device, SIZE, &on_device));
    OK(cuseam_alloc_pinned(device, SIZE, &pinned, &host));
    memcpy(host, bytes, SIZE);
    OK(cuseam_copy(device, on_device, pinned, SIZE, stream));
    OK(cuseam_stream_sync(device, stream));
}

static void open_default(const char *version) {
    use_driver(version);
    open_with((cuseam_instance_options){0});
}

/* With an empty copy in the middle. */
static void queue_batch(OpaqueCUdeviceptr src, size_t count, size_t size, OpaqueCUstream where) {
    cuseam_copy_range *ranges = calloc(count + 1, sizeof *ranges);
    if (!ranges) abort();
    for (size_t i = 0; i < count; i++)
        ranges[i + (i >= count / 2)] = (cuseam_copy_range){cuseam_ptr_add(dst, (int64_t)(i * size)),
                                                           cuseam_ptr_add(src, (int64_t)(i * size)), size};
    OK(cuseam_fill(device, dst, 0, 1, count * size, where));
    OK(cuseam_copy_batch(device, ranges, count + 1, where));
    free(ranges);
}

typedef struct calls {
    uint64_t launches, batches_12_8, batches_13_0, copies;
} calls;

static calls calls_so_far(void) {
    return (calls){fake->calls("cuLaunchKernel"), fake->calls("cuMemcpyBatchAsync@12080"),
                   fake->calls("cuMemcpyBatchAsync@13000"), fake->calls("cuMemcpyAsync")};
}

static void assert_batch_makes_calls(calls wanted, OpaqueCUdeviceptr src, size_t count, size_t size,
                                     OpaqueCUstream where) {
    const calls before = calls_so_far();
    queue_batch(src, count, size, where);
    const calls after = calls_so_far();
    cr_assert_eq(after.launches - before.launches, wanted.launches);
    cr_assert_eq(after.batches_12_8 - before.batches_12_8, wanted.batches_12_8);
    cr_assert_eq(after.batches_13_0 - before.batches_13_0, wanted.batches_13_0);
    cr_assert_eq(after.copies - before.copies, wanted.copies);
    assert_memory_holds(dst, bytes, count * size, where);
}

Test(paths, a_13_0_driver_gets_long_pinned_copies_in_its_own_signature) {
    open_default("13.0");
    assert_batch_makes_calls((calls){.batches_13_0 = 1}, pinned, 4, MIB, stream);
}

Test(paths, a_12_8_driver_gets_the_signature_with_the_failed_index) {
    open_default("12.8");
    assert_batch_makes_calls((calls){.batches_12_8 = 1}, pinned, 4, MIB, stream);
}

Test(paths, a_cap_of_12_8_picks_that_signature_on_a_newer_driver) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.max_driver_version = 12080});
    assert_batch_makes_calls((calls){.batches_12_8 = 1}, pinned, 4, MIB, stream);
}

Test(paths, a_12_0_driver_gets_single_copies_and_the_kernel) {
    open_default("12.0");
    assert_batch_makes_calls((calls){.copies = 4}, pinned, 4, MIB, stream);
    assert_batch_makes_calls((calls){.launches = 1}, on_device, 4096, 100, stream);
}

Test(paths, the_default_stream_gets_single_copies) {
    open_default("13.0");
    assert_batch_makes_calls((calls){.copies = 4}, pinned, 4, MIB, CUSEAM_DEFAULT_STREAM);
}

Test(paths, small_copies_take_one_launch_and_few_pin_nothing) {
    open_default("13.0");
    const uint64_t before = fake->live("memory");
    assert_batch_makes_calls((calls){.launches = 1}, pinned, 100, 100, stream);
    cr_assert_eq(fake->live("memory"), before);
    for (int i = 0; i < 3; i++)
        assert_batch_makes_calls((calls){.launches = 1}, on_device, 4096, 100, stream);
    cr_assert_eq(fake->live("memory"), before + 1);
}

Test(paths, the_driver_copies_after_a_warning_if_the_kernel_does_not_load) {
    use_driver("13.0");
    fake->fail("cuModuleLoadDataEx", 1, RESULT_INVALID_PTX, false);
    open_with((cuseam_instance_options){0});
    cr_assert(strstr(warning, "kernel did not load"), "%s", warning);
    assert_batch_makes_calls((calls){.batches_13_0 = 2}, on_device, 1000, 100, stream);
}

Test(paths, ranges_go_as_launch_parameters_if_no_list_can_be_pinned) {
    open_default("13.0");
    fake->fail("cuMemHostAlloc", 1, RESULT_OUT_OF_MEMORY, true);
    assert_batch_makes_calls((calls){.launches = 6}, on_device, 1000, 100, stream);
}

Test(paths, a_batch_behind_other_work_takes_one_launch_and_its_list_serves_again) {
    enum { BATCHES = 20, COUNT = 12000 };
    open_default("13.0");
    const uint64_t before = fake->live("memory"), launches = fake->calls("cuLaunchKernel");
    for (int round = 1; round <= 2; round++) {
        test_block_stream(stream);
        for (int i = 0; i < BATCHES; i++) queue_batch(on_device, COUNT, 3, stream);
        cr_assert_eq(fake->calls("cuLaunchKernel") - launches, round * BATCHES);
        cr_assert_eq(fake->live("memory"), before + BATCHES);
        test_unblock_stream();
        assert_memory_holds(dst, bytes, COUNT * 3, stream);
    }
    cr_assert_eq(fake->freezes(), 0);
}

Test(paths, lists_behind_a_blocked_stream_do_not_make_another_stream_pin_without_end) {
    enum { BLOCKED = 40 };
    open_default("13.0");
    const OpaqueCUstream other = test_new_stream();
    const uint64_t before = fake->live("memory");
    test_block_stream(stream);
    for (int i = 0; i < BLOCKED; i++) queue_batch(on_device, 200, 100, stream);
    for (int i = 0; i < 100; i++)
        assert_batch_makes_calls((calls){.launches = 1}, on_device, 200, 100, other);
    cr_assert_leq(fake->live("memory") - before, BLOCKED + BLOCKED / 4);
    test_unblock_stream();
}

Test(paths, a_list_of_another_length_serves_if_no_more_can_be_pinned) {
    open_default("13.0");
    assert_batch_makes_calls((calls){.launches = 1}, on_device, 4000, 100, stream);
    fake->fail("cuMemHostAlloc", 1, RESULT_OUT_OF_MEMORY, true);
    assert_batch_makes_calls((calls){.launches = 1}, on_device, 400, 100, stream);
}

static void round_trip(size_t size) {
    OK(cuseam_fill(device, dst, 0, 1, size, stream));
    OK(cuseam_upload(device, dst, bytes, size, stream));
    assert_memory_holds(dst, bytes, size, stream);
}

static void assert_round_trip_adds(size_t size, int64_t threads, uint64_t pinned_blocks) {
    const int64_t threads_before = usage_entries("/proc/self/task");
    const uint64_t blocks_before = fake->live("memory");
    round_trip(size);
    cr_assert_eq(usage_entries("/proc/self/task") - threads_before, threads);
    cr_assert_eq(fake->live("memory") - blocks_before, pinned_blocks);
}

Test(paths, staging_starts_with_the_first_large_transfer_and_keeps_to_its_bounds) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_size = 2 * MIB, .staging_threads = 3});
    assert_round_trip_adds(MIB, 0, 0);
    assert_round_trip_adds(SIZE, 2, 4);
    assert_round_trip_adds(SIZE, 0, 0);
}

Test(paths, staging_pins_no_more_than_a_transfer_reaches) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 2});
    assert_round_trip_adds(SIZE, 1, 1);
}

Test(paths, one_thread_leaves_transfers_to_the_driver) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 1});
    assert_round_trip_adds(SIZE, 0, 0);
}

Test(paths, staging_can_be_turned_off) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.flags = CUSEAM_INSTANCE_NO_STAGING});
    assert_round_trip_adds(SIZE, 0, 0);
}

Test(paths, the_driver_transfers_while_nothing_can_be_pinned) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 2});
    fake->fail("cuMemHostAlloc", 1, RESULT_OUT_OF_MEMORY, true);
    assert_round_trip_adds(SIZE, 0, 0);
    fake->fail(NULL, 0, 0, false);
    assert_round_trip_adds(SIZE, 1, 1);
}

static void set_default_stack_size(size_t size) {
    pthread_attr_t attributes;
    cr_assert_eq(pthread_attr_init(&attributes), 0);
    cr_assert_eq(pthread_attr_setstacksize(&attributes, size), 0);
    cr_assert_eq(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
}

Test(paths, the_caller_copies_alone_while_no_thread_can_start) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 3});
    set_default_stack_size((size_t)1 << 60);
    assert_round_trip_adds(SIZE, 0, 1);
    set_default_stack_size(8 * MIB);
    assert_round_trip_adds(SIZE, 2, 0);
}

Test(paths, a_transfer_that_fails_midway_says_so_and_the_next_one_works) {
    static const char *const names[] = {"cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuEventRecord",
                                        "cuEventQuery"};
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_size = MIB, .staging_threads = 4});
    for (size_t i = 0; i < 2 * sizeof names / sizeof *names; i++) {
        const bool is_upload = i % 2 == 0;
        if (i == 1 || i == 2) continue;
        unsigned char *freed_at_once = random_bytes(SIZE, i);
        fake->fail(names[i / 2], 3 + i, RESULT_UNKNOWN, false);
        FAILS(CUSEAM_ERROR_DRIVER, names[i / 2],
              is_upload ? cuseam_upload(device, dst, freed_at_once, SIZE, stream)
                        : cuseam_download(device, freed_at_once, dst, SIZE, stream));
        free(freed_at_once);
        round_trip(SIZE);
    }
}

static void destroy_instance(void) {
    MUST(cuseam_instance_destroy(instance));
}

Test(paths, a_forked_child_closes_without_the_threads_that_it_did_not_inherit) {
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 4});
    round_trip(SIZE);
    queue_batch(on_device, 1000, 100, stream);
    OK(cuseam_stream_sync(device, stream));
    test_in_forked_child(destroy_instance);
    round_trip(SIZE);
}

/* Copies every other 100 bytes on the device, and returns how many plain copies that took. */
static uint64_t copy_rows_on_device(size_t rows) {
    const uint64_t before = fake->calls("cuMemcpyAsync");
    OK(cuseam_copy_2d(device, dst, 100, on_device, 200, 100, rows, stream));
    const uint64_t copies = fake->calls("cuMemcpyAsync") - before;
    for (size_t row = 0; row < rows; row++)
        assert_memory_holds(cuseam_ptr_add(dst, (int64_t)row * 100), bytes + row * 200, 100, stream);
    return copies;
}

Test(paths, rows_go_one_by_one_only_if_the_driver_refuses_their_pitch) {
    open_default("13.0");
    cr_assert_eq(copy_rows_on_device(5), 0);
    fake->fail("cuMemcpy2DAsync", 1, RESULT_INVALID_VALUE, false);
    cr_assert_eq(copy_rows_on_device(9), 9);
    fake->fail("cuMemcpy2DAsync", 1, RESULT_UNKNOWN, false);
    FAILS(CUSEAM_ERROR_DRIVER, "cuMemcpy2DAsync", cuseam_copy_2d(device, dst, 1, on_device, 2, 1, 2, stream));
}

Test(paths, rows_go_one_by_one_if_the_driver_has_no_pitched_copy) {
    test_use_fake("13.0", "hide=Memcpy2DAsync");
    fake = test_fake();
    open_with((cuseam_instance_options){0});
    cr_assert_eq(copy_rows_on_device(9), 9);
}

Test(paths, a_pitch_past_the_drivers_limit_does_not_reach_its_pitched_copy) {
    const uint64_t pitch = UINT64_C(1) << 31;
    OpaqueCUdeviceptr wide;
    unsigned char back[20];
    open_default("13.0");
    OK(cuseam_alloc(device, pitch + 10, &wide));
    OK(cuseam_upload_2d(device, wide, pitch, bytes, 10, 10, 2, stream));
    assert_memory_holds(cuseam_ptr_add(wide, (int64_t)pitch), bytes + 10, 10, stream);
    OK(cuseam_download_2d(device, back, 10, wide, pitch, 10, 2, stream));
    OK(cuseam_stream_sync(device, stream));
    assert_same_bytes(back, bytes, sizeof back);
    cr_assert_eq(fake->calls("cuMemcpy2DAsync"), 0);
}

Test(paths, pageable_rows_are_staged_and_their_padding_is_not_touched) {
    enum { ROWS = 20, ROW_SIZE = 64 << 10, PITCH = 2 * ROW_SIZE };
    use_driver("13.0");
    open_with((cuseam_instance_options){.staging_threads = 3});
    unsigned char *host = mmap(NULL, ROWS * PITCH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(host, MAP_FAILED);
    for (size_t row = 0; row < ROWS; row++)
        cr_assert_eq(mprotect(host + row * PITCH, ROW_SIZE, PROT_READ | PROT_WRITE), 0);
    const uint64_t before = fake->live("memory");
    OK(cuseam_download_2d(device, host, PITCH, on_device, ROW_SIZE, ROW_SIZE, ROWS, stream));
    OK(cuseam_upload_2d(device, dst, ROW_SIZE, host, PITCH, ROW_SIZE, ROWS, stream));
    cr_assert_eq(fake->live("memory"), before + 1);
    cr_assert_eq(fake->calls("cuMemcpy2DAsync"), 0);
    assert_memory_holds(dst, bytes, ROWS * ROW_SIZE, stream);
    munmap(host, ROWS * PITCH);
}
