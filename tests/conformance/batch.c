/* Batches against a reference on the CPU. Whole buffers are compared, so a write between two copies shows. */
#include "bytes.h"
#include "concurrency.h"

TestSuite(batch, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

typedef enum place { DEVICE, PINNED, MANAGED } place;
enum { MOST_COPIES = 100000 };

/* A source and a destination buffer, the copies between them so far, and the bytes that those must give. */
typedef struct batch_case {
    size_t size, used, count; /* bytes of each buffer; how far the destination is taken; copies */
    uint64_t seed;
    OpaqueCUdeviceptr src, dst;
    unsigned char *source, *expected;
    cuseam_copy_range *ranges;
} batch_case;

static OpaqueCUdeviceptr new_buffer(place where, const unsigned char *bytes, size_t size) {
    OpaqueCUdeviceptr memory;
    if (where == DEVICE) OK(cuseam_alloc(device, size, &memory));
    if (where == PINNED) OK(cuseam_alloc_pinned(device, size, &memory, NULL));
    if (where == MANAGED) OK(cuseam_alloc_managed(device, size, &memory, NULL));
    OK(cuseam_upload(device, memory, bytes, size, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    return memory;
}

static batch_case case_begin(place from, place to, size_t size, uint64_t seed) {
    batch_case self = {.size = size, .seed = seed, .ranges = calloc(MOST_COPIES, sizeof *self.ranges)};
    if (!self.ranges) abort();
    self.source = random_bytes(size, 2 * seed);
    self.expected = random_bytes(size, 2 * seed + 1);
    self.src = new_buffer(from, self.source, size);
    self.dst = new_buffer(to, self.expected, size);
    return self;
}

static void case_check_and_free(batch_case *self, OpaqueCUstream stream) {
    assert_memory_holds(self->dst, self->expected, self->size, stream);
    assert_memory_holds(self->src, self->source, self->size, stream);
    OK(cuseam_free(device, self->src));
    OK(cuseam_free(device, self->dst));
    free(self->source);
    free(self->expected);
    free(self->ranges);
}

/* Puts the copy at a random index. */
static void add_copy(batch_case *self, size_t to, size_t from, size_t size) {
    if (to + size > self->size || self->count == MOST_COPIES) abort();
    const size_t index = random_below(&self->seed, self->count + 1);
    self->ranges[self->count++] = self->ranges[index];
    self->ranges[index] = (cuseam_copy_range){cuseam_ptr_add(self->dst, (int64_t)to),
                                              cuseam_ptr_add(self->src, (int64_t)from), size};
    memcpy(self->expected + to, self->source + from, size);
    self->used = to + size;
}

static void add_random_copies(batch_case *self, size_t count, size_t least_size, size_t most_size) {
    for (size_t i = 0; i < count; i++) {
        const size_t size = least_size + random_below(&self->seed, most_size - least_size + 1);
        const size_t to = self->used + random_below(&self->seed, 8);
        add_copy(self, to, random_below(&self->seed, self->size - size + 1), size);
    }
}

/* Overwrites the ranges afterwards, since the library must not read them once the call has returned. */
static cuseam_status submit(batch_case *self, OpaqueCUstream stream) {
    const cuseam_status status = cuseam_copy_batch(device, self->ranges, self->count, stream);
    memset(self->ranges, 0xFF, self->count * sizeof *self->ranges);
    self->count = 0;
    return status;
}

/* Counts and sizes are spread evenly over their powers of two. */
static void run_random_batches(place from, place to, OpaqueCUstream stream, uint64_t batches) {
    for (uint64_t seed = 1; seed <= batches; seed++) {
        const uint64_t size_bits = 1 + seed * 5 % 21;
        batch_case self =
            case_begin(from, to, size_bits > 14 ? 3 * MIB : 256 * KIB, seed + 100 * from + 1000 * to);
        const size_t count = 1 + random_below(&self.seed, (size_t)1 << (seed % 14));
        for (size_t i = 0; i < count; i++) {
            const size_t most_size = (size_t)1 << random_below(&self.seed, size_bits + 1);
            if (self.used + most_size + 8 <= self.size) add_random_copies(&self, 1, 0, most_size);
        }
        OK(submit(&self, stream));
        case_check_and_free(&self, stream);
    }
}

Test(batch, random_batches_on_the_device_match_the_reference) {
    run_random_batches(DEVICE, DEVICE, test_new_stream(), 42);
}

Test(batch, random_batches_with_pinned_memory_match_the_reference) {
    run_random_batches(PINNED, DEVICE, test_new_stream(), 14);
    run_random_batches(DEVICE, PINNED, test_new_stream(), 14);
    run_random_batches(PINNED, PINNED, test_new_stream(), 14);
}

Test(batch, random_batches_with_managed_memory_match_the_reference) {
    test_require(CUSEAM_FEATURE_MANAGED_MEMORY);
    run_random_batches(MANAGED, DEVICE, test_new_stream(), 9);
    run_random_batches(PINNED, MANAGED, test_new_stream(), 9);
}

Test(batch, works_on_the_default_stream) {
    run_random_batches(DEVICE, DEVICE, CUSEAM_DEFAULT_STREAM, 12);
    run_random_batches(PINNED, DEVICE, CUSEAM_DEFAULT_STREAM, 8);
}

Test(batch, is_right_for_every_alignment_of_both_ends) {
    static const size_t long_sizes[] = {127, 128, 129, 511, 512, 513, 543, 1023, 1025, 2079};
    const OpaqueCUstream stream = test_new_stream();
    batch_case self = case_begin(DEVICE, DEVICE, 4 * MIB, 1);
    for (size_t ends = 0; ends < 16 * 16; ends++) {
        for (size_t i = 0; i < 80 + sizeof long_sizes / sizeof *long_sizes; i++) {
            const size_t to = (self.used / 16 + 1) * 16 + ends / 16;
            add_copy(&self, to, 16 * random_below(&self.seed, 4096) + ends % 16,
                     i < 80 ? i : long_sizes[i - 80]);
        }
    }
    OK(submit(&self, stream));
    case_check_and_free(&self, stream);
}

/* A load past either end changes no byte here, but a memory checker sees it. */
Test(batch, stays_inside_allocations_that_it_fills_to_the_last_byte) {
    const OpaqueCUstream stream = test_new_stream();
    for (size_t size = 90; size < 106; size++) {
        batch_case self = case_begin(DEVICE, DEVICE, size, size);
        add_copy(&self, 0, size - 40, 40);
        add_copy(&self, 41, 0, size - 41);
        OK(submit(&self, stream));
        case_check_and_free(&self, stream);
    }
}

Test(batch, mixes_a_few_huge_copies_with_many_tiny_ones) {
    const OpaqueCUstream stream = test_new_stream();
    for (place from = DEVICE; from <= PINNED; from++) {
        batch_case self = case_begin(from, DEVICE, 24 * MIB, 7);
        add_random_copies(&self, 3, 5 * MIB, 7 * MIB);
        add_random_copies(&self, MOST_COPIES - 3, 1, 16);
        OK(submit(&self, stream));
        case_check_and_free(&self, stream);
    }
}

Test(batch, copies_one_long_range_whose_ends_are_aligned_differently) {
    const OpaqueCUstream stream = test_new_stream();
    for (place where = DEVICE; where <= PINNED; where++) {
        batch_case self = case_begin(where, where, 4 * MIB, 8);
        add_copy(&self, 83, 37, 3 * MIB + 5);
        OK(submit(&self, stream));
        case_check_and_free(&self, stream);
    }
}

Test(batch, skips_empty_copies_whatever_their_pointers) {
    const OpaqueCUstream stream = test_new_stream();
    for (place from = DEVICE; from <= PINNED; from++) {
        batch_case self = case_begin(from, DEVICE, MIB, 9);
        add_random_copies(&self, 2, 300 * KIB, 400 * KIB);
        self.ranges[self.count++] =
            (cuseam_copy_range){cuseam_ptr_from_address(8), cuseam_ptr_from_address(0), 0};
        add_random_copies(&self, 1, 1, 100);
        OK(submit(&self, stream));
        for (uint64_t i = 0; i < 200; i++)
            self.ranges[self.count++] =
                (cuseam_copy_range){cuseam_ptr_from_address(i), cuseam_ptr_from_address(~i), 0};
        add_random_copies(&self, 20, 1, 100);
        OK(submit(&self, stream));
        case_check_and_free(&self, stream);
    }
}

Test(batch, names_a_bad_range_and_copies_nothing) {
    const OpaqueCUstream stream = test_new_stream();
    batch_case self = case_begin(DEVICE, DEVICE, MIB, 10);
    for (int64_t i = 0; i < 7000; i++)
        self.ranges[i] = (cuseam_copy_range){cuseam_ptr_add(self.dst, 64 * i), self.src, 64};
    self.ranges[6999].size = MIB;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "index 6999", cuseam_copy_batch(device, self.ranges, 7000, stream));
    self.ranges[6000].src = cuseam_ptr_from_address(4096);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "index 6000", cuseam_copy_batch(device, self.ranges, 7000, stream));
    self.ranges[57].src = (OpaqueCUdeviceptr){{0}};
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "index 57", cuseam_copy_batch(device, self.ranges, 7000, stream));
    self.ranges[3].src = self.ranges[3].dst;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "index 3", cuseam_copy_batch(device, self.ranges, 7000, stream));
    FAILS(CUSEAM_ERROR_LIMIT, "split",
          cuseam_copy_batch(device, self.ranges, CUSEAM_MAX_BATCH_COUNT + 1, stream));
    case_check_and_free(&self, stream);
}

/* Each batch reads what the one before wrote, and the first what a fill wrote. */
Test(batch, keeps_stream_order) {
    enum { STEPS = 40, PARTS = 256, PART_SIZE = 1024, STEP_SIZE = PARTS * PART_SIZE };
    const OpaqueCUstream stream = test_new_stream();
    batch_case self = case_begin(DEVICE, DEVICE, (STEPS + 1) * STEP_SIZE, 11);
    OK(cuseam_fill(device, self.dst, 0x5A, 1, STEP_SIZE, stream));
    for (int64_t at = 0; at < STEPS * STEP_SIZE; at += PART_SIZE) {
        self.ranges[self.count++] = (cuseam_copy_range){cuseam_ptr_add(self.dst, at + STEP_SIZE),
                                                        cuseam_ptr_add(self.dst, at), PART_SIZE};
        if (self.count == PARTS) OK(submit(&self, stream));
    }
    memset(self.expected, 0x5A, self.size);
    case_check_and_free(&self, stream);
}

Test(batch, a_replayed_graph_moves_the_data_each_time) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream stream = test_new_stream();
    for (int route = 0; route < 3; route++) {
        batch_case self = case_begin(route ? PINNED : DEVICE, route == 2 ? PINNED : DEVICE, 2 * MIB, 12);
        batch_case other = case_begin(DEVICE, DEVICE, MIB, 13);
        unsigned char *untouched = random_bytes(self.size, 2 * 12 + 1);
        OpaqueCUgraphExec graph;
        add_random_copies(&other, 1000, 1, 200);
        OK(submit(&other, stream));
        add_random_copies(&self, 1000, 0, 500);
        add_random_copies(&self, 2, 300 * KIB, 400 * KIB);
        OK(cuseam_capture_begin(device, stream));
        OK(submit(&self, stream));
        OK(cuseam_capture_end(device, stream, &graph));
        assert_memory_holds(self.dst, untouched, self.size, stream);

        for (int replay = 0; replay < 2; replay++) {
            add_random_copies(&other, 1000, 1, 200);
            OK(submit(&other, stream));
            OK(cuseam_upload(device, self.dst, untouched, self.size, stream));
            OK(cuseam_graph_launch(device, graph, stream));
            assert_memory_holds(self.dst, self.expected, self.size, stream);
        }
        OK(cuseam_graph_destroy(device, graph));
        free(untouched);
        case_check_and_free(&other, stream);
        case_check_and_free(&self, stream);
    }
}

Test(batch, many_wait_on_a_blocked_stream_while_another_stream_goes_on) {
    test_require(CUSEAM_FEATURE_TIMELINES);
    if (test_device_info().vendor == CUSEAM_VENDOR_HIP)
        cr_skip_test("HIP has no gather kernel, and its own copies wait once the stream's queue is full");
    const OpaqueCUstream blocked = test_new_stream(), running = test_new_stream();
    batch_case waiting = case_begin(DEVICE, DEVICE, 2 * MIB, 14),
               unblocked = case_begin(DEVICE, DEVICE, MIB, 15);
    cuseam_timeline *blocker = test_block_stream_on_timeline(blocked);
    for (int i = 0; i < 50; i++) {
        add_random_copies(&waiting, 300, 1, 100);
        OK(submit(&waiting, blocked));
    }
    add_random_copies(&unblocked, 7000, 1, 100);
    OK(submit(&unblocked, running));
    assert_memory_holds(unblocked.dst, unblocked.expected, unblocked.size, running);

    cr_assert(!test_stream_is_done(blocked));
    OK(cuseam_timeline_signal(device, blocker, 1));
    case_check_and_free(&waiting, blocked);
    case_check_and_free(&unblocked, running);
}

typedef struct submitter {
    batch_case work;
    OpaqueCUstream stream;
} submitter;

static cuseam_status submit_many(void *argument) {
    submitter *self = argument;
    for (int i = 0; i < 30; i++) {
        add_random_copies(&self->work, 1 + random_below(&self->work.seed, 800), 1, 64);
        CUSEAM_TRY(submit(&self->work, self->stream));
    }
    return CUSEAM_OK;
}

Test(batch, many_threads_submit_at_once) {
    enum { THREADS = 6 };
    submitter all[THREADS];
    test_thread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        all[i] = (submitter){.work = case_begin(DEVICE, DEVICE, 2 * MIB, 20 + i),
                             .stream = i % 2 ? all[i - 1].stream : test_new_stream()};
    for (int i = 0; i < THREADS; i++) threads[i] = test_thread_start(submit_many, &all[i]);
    for (int i = 0; i < THREADS; i++) test_thread_finish(threads[i]);
    for (int i = 0; i < THREADS; i++) case_check_and_free(&all[i].work, all[i].stream);
}

Test(batch, leaves_another_librarys_global_capture_intact) {
    test_require_cuda();
    const OpaqueCUstream stream = test_new_stream();
    submitter other = {.work = case_begin(DEVICE, DEVICE, 2 * MIB, 30), .stream = stream};
    const OpaqueCUstream captured = test_global_capture_begin();
    test_in_second_thread(submit_many, &other);
    test_global_capture_end(captured);
    case_check_and_free(&other.work, stream);
}
