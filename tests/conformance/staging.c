/* Large transfers of pageable memory, which a GPU's plugin stages through pinned memory. */
#include "base/os/thread.h"
#include "bytes.h"
#include "concurrency.h"

TestSuite(staging, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { GUARD = 200 };

static void reopen(uint32_t flags, uint64_t staging_size, uint32_t threads) {
    cuseam_instance_options options = test_options();
    options.flags |= flags;
    options.staging_size = staging_size;
    options.staging_threads = threads;
    OK(cuseam_instance_destroy(instance));
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, test_selector(), &device));
}

/* An upload and a download at odd addresses, with guard bytes around both destinations. */
typedef struct transfer {
    size_t size;
    uint64_t seed;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr memory;
    unsigned char *sent, *received;
} transfer;

static transfer transfer_begin(size_t size, uint64_t seed, OpaqueCUstream stream) {
    transfer self = {.size = size, .seed = seed, .stream = stream};
    self.sent = random_bytes(size + 1, seed);
    self.received = random_bytes(size + 2 * GUARD, seed + 1);
    OK(cuseam_alloc(device, size + 2 * GUARD, &self.memory));
    OK(cuseam_fill(device, self.memory, 0xC3, 1, size + 2 * GUARD, stream));
    return self;
}

static cuseam_status upload(transfer *self) {
    CUSEAM_TRY(cuseam_upload(device, cuseam_ptr_add(self->memory, GUARD - 3), self->sent + 1, self->size,
                             self->stream));
    memset(self->sent, 0, self->size + 1);
    return CUSEAM_OK;
}

static cuseam_status download(void *argument) {
    transfer *self = argument;
    return cuseam_download(device, self->received + GUARD - 5, cuseam_ptr_add(self->memory, GUARD - 3),
                           self->size, self->stream);
}

static cuseam_status upload_and_download(void *self) {
    CUSEAM_TRY(upload(self));
    return download(self);
}

/* Frees no device memory, since that would wait for every stream. */
static void transfer_check_and_free(transfer *self) {
    const size_t whole = self->size + 2 * GUARD;

    OK(cuseam_stream_sync(device, self->stream));
    unsigned char *payload = random_bytes(self->size + 1, self->seed),
                  *expected = random_bytes(whole, self->seed + 1);
    memcpy(expected + GUARD - 5, payload + 1, self->size);
    assert_same_bytes(self->received, expected, whole);
    memset(expected, 0xC3, whole);
    memcpy(expected + GUARD - 3, payload + 1, self->size);
    assert_memory_holds(self->memory, expected, whole, self->stream);
    free(payload);
    free(expected);
    free(self->sent);
    free(self->received);
}

static void round_trip(size_t size, OpaqueCUstream stream) {
    transfer self = transfer_begin(size, size, stream);
    OK(upload_and_download(&self));
    transfer_check_and_free(&self);
}

Test(staging, moves_every_byte_at_sizes_around_its_limits) {
    static const size_t sizes[] = {1,           4 * KIB, MIB,         MIB + 1,
                                   2 * MIB - 1, 2 * MIB, 8 * MIB + 1, 33 * MIB + 77};
    const OpaqueCUstream stream = test_new_stream();
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) round_trip(sizes[i], stream);
}

Test(staging, works_on_the_default_stream) {
    round_trip(5 * MIB + 3, CUSEAM_DEFAULT_STREAM);
}

Test(staging, gives_the_same_bytes_with_any_options) {
    static const uint32_t choices[][3] = {{CUSEAM_INSTANCE_NO_STAGING, 0, 0},
                                          {0, 1, 0},
                                          {0, 0, 1},
                                          {0, 512 * KIB, 2},
                                          {0, 512 * KIB, 9},
                                          {0, 3 * MIB + 1, 3},
                                          {0, 1024 * MIB, 64}};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        reopen(choices[i][0], choices[i][1], choices[i][2]);
        round_trip(7 * MIB + 11 * i, test_new_stream());
    }
}

Test(staging, serves_more_threads_than_it_has_pinned_buffers) {
    enum { THREADS = 5 };
    transfer all[THREADS];
    test_thread *threads[THREADS];
    for (int size = 0; size < 2; size++) {
        reopen(0, size ? 64 * MIB : MIB, 4);
        for (int i = 0; i < THREADS; i++)
            all[i] = transfer_begin((2 + i) * MIB + i, 10 * i, i % 2 ? all[i - 1].stream : test_new_stream());
        for (int i = 0; i < THREADS; i++) threads[i] = test_thread_start(upload_and_download, &all[i]);
        for (int i = 0; i < THREADS; i++) test_thread_finish(threads[i]);
        for (int i = 0; i < THREADS; i++) transfer_check_and_free(&all[i]);
    }
}

/* The fill on the last blocked stream would spoil an upload that overtook it. */
Test(staging, transfers_on_blocked_streams_keep_their_order_and_hold_up_no_other) {
    enum { DOWNLOADS = 3, BLOCKED = 4 };
    static const size_t sizes[BLOCKED] = {4 * KIB, 64 * KIB, 4 * MIB, 4 * MIB};
    test_require(CUSEAM_FEATURE_TIMELINES);
    const OpaqueCUstream running = test_new_stream();
    transfer large = transfer_begin(6 * MIB, 1, running), small = transfer_begin(4 * KIB, 3, running),
             waiting[BLOCKED];
    cuseam_timeline *blockers[BLOCKED];
    test_thread *threads[BLOCKED];
    for (int i = 0; i < BLOCKED; i++) waiting[i] = transfer_begin(sizes[i], 10 + 2 * i, test_new_stream());
    for (int i = 0; i < DOWNLOADS; i++) OK(upload(&waiting[i]));
    for (int i = 0; i < BLOCKED; i++) blockers[i] = test_block_stream_on_timeline(waiting[i].stream);
    OK(cuseam_fill(device, waiting[DOWNLOADS].memory, 0xC3, 1, waiting[DOWNLOADS].size,
                   waiting[DOWNLOADS].stream));
    for (int i = 0; i < BLOCKED; i++)
        threads[i] = test_thread_start(i < DOWNLOADS ? download : upload_and_download, &waiting[i]);
    seam_sleep_ns(50000000);

    OK(upload_and_download(&large));
    OK(upload_and_download(&small));
    transfer_check_and_free(&large);
    transfer_check_and_free(&small);
    for (int i = 0; i < BLOCKED; i++) OK(cuseam_timeline_signal(device, blockers[i], 1));
    for (int i = 0; i < BLOCKED; i++) test_thread_finish(threads[i]);
    for (int i = 0; i < BLOCKED; i++) transfer_check_and_free(&waiting[i]);
}

Test(staging, pinned_memory_is_read_in_stream_order_and_the_call_does_not_wait) {
    enum { SIZE = 4 << 20 };
    test_require(CUSEAM_FEATURE_TIMELINES);
    const OpaqueCUstream stream = test_new_stream();
    OpaqueCUdeviceptr memory, pinned;
    unsigned char *bytes = random_bytes(SIZE, 1);
    void *host = NULL;
    OK(cuseam_alloc(device, SIZE, &memory));
    OK(cuseam_alloc_pinned(device, 2 * SIZE, &pinned, &host));
    cuseam_timeline *blocker = test_block_stream_on_timeline(stream);
    OK(cuseam_upload(device, memory, host, SIZE, stream));
    OK(cuseam_download(device, (char *)host + SIZE, memory, SIZE, stream));
    memcpy(host, bytes, SIZE);
    OK(cuseam_timeline_signal(device, blocker, 1));
    OK(cuseam_stream_sync(device, stream));
    assert_same_bytes((unsigned char *)host + SIZE, bytes, SIZE);
    free(bytes);
}

Test(staging, leaves_another_librarys_global_capture_intact) {
    test_require_cuda();
    transfer self = transfer_begin(3 * MIB, 1, test_new_stream());
    const OpaqueCUstream captured = test_global_capture_begin();
    test_in_second_thread(upload_and_download, &self);
    test_global_capture_end(captured);
    transfer_check_and_free(&self);
}
