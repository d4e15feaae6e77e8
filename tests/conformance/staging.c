/* Large transfers of pageable memory, which a GPU's plugin stages through pinned memory. */
#include "base/os/thread.h"
#include "bytes.h"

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

/* An upload and a download at odd addresses, with guards around both. */
typedef struct trip {
    seam_thread thread;
    size_t size;
    uint64_t seed;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr memory;
    unsigned char *sent, *received;
    cuseam_status status;
} trip;

static trip trip_begin(size_t size, uint64_t seed, OpaqueCUstream stream) {
    trip self = {.size = size, .seed = seed, .stream = stream};
    self.sent = random_bytes(size + 1, seed);
    self.received = random_bytes(size + 2 * GUARD, seed + 1);
    OK(cuseam_alloc(device, size + 2 * GUARD, &self.memory));
    OK(cuseam_fill(device, self.memory, 0xC3, 1, size + 2 * GUARD, stream));
    return self;
}

static cuseam_status go_up(trip *self) {
    CUSEAM_TRY(cuseam_upload(device, cuseam_ptr_add(self->memory, GUARD - 3), self->sent + 1, self->size,
                             self->stream));
    memset(self->sent, 0, self->size + 1);
    return CUSEAM_OK;
}

static cuseam_status go_down(trip *self) {
    return cuseam_download(device, self->received + GUARD - 5, cuseam_ptr_add(self->memory, GUARD - 3),
                           self->size, self->stream);
}

static void go_up_and_down(void *argument) {
    trip *self = argument;
    self->status = go_up(self);
    if (self->status == CUSEAM_OK) self->status = go_down(self);
}

static void go_down_only(void *argument) {
    trip *self = argument;
    self->status = go_down(self);
}

/* Frees no device memory, since that would wait for every stream. */
static void trip_end(trip *self) {
    const size_t whole = self->size + 2 * GUARD;
    OK(self->status);
    OK(cuseam_stream_sync(device, self->stream));
    unsigned char *payload = random_bytes(self->size + 1, self->seed),
                  *expected = random_bytes(whole, self->seed + 1);
    memcpy(expected + GUARD - 5, payload + 1, self->size);
    assert_same_bytes(self->received, expected, whole);
    memset(expected, 0xC3, whole);
    memcpy(expected + GUARD - 3, payload + 1, self->size);
    assert_holds(self->memory, expected, whole, self->stream);
    free(payload);
    free(expected);
    free(self->sent);
    free(self->received);
}

static void round_trip(size_t size, OpaqueCUstream stream) {
    trip self = trip_begin(size, size, stream);
    go_up_and_down(&self);
    trip_end(&self);
}

Test(staging, moves_every_byte_at_sizes_around_its_limits) {
    static const size_t sizes[] = {1,           4 * KIB, MIB,         MIB + 1,
                                   2 * MIB - 1, 2 * MIB, 8 * MIB + 1, 33 * MIB + 77};
    const OpaqueCUstream stream = new_stream();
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
        round_trip(7 * MIB + 11 * i, new_stream());
    }
}

Test(staging, threads_outnumber_the_rings) {
    enum { THREADS = 5 };
    trip all[THREADS];
    for (int size = 0; size < 2; size++) {
        reopen(0, size ? 64 * MIB : MIB, 4);
        for (int i = 0; i < THREADS; i++)
            all[i] = trip_begin((2 + i) * MIB + i, 10 * i, i % 2 ? all[i - 1].stream : new_stream());
        for (int i = 0; i < THREADS; i++) OK(seam_thread_start(&all[i].thread, go_up_and_down, &all[i]));
        for (int i = 0; i < THREADS; i++) seam_thread_join(&all[i].thread);
        for (int i = 0; i < THREADS; i++) trip_end(&all[i]);
    }
}

/* The fill on the last blocked stream would spoil an upload that overtook it. */
Test(staging, transfers_behind_blocked_streams_keep_their_order_and_hold_up_no_other) {
    enum { DOWNLOADS = 3, BLOCKED = 4 };
    static const size_t sizes[BLOCKED] = {4 * KIB, 64 * KIB, 4 * MIB, 4 * MIB};
    test_require(CUSEAM_FEATURE_TIMELINES);
    const OpaqueCUstream running = new_stream();
    trip large = trip_begin(6 * MIB, 1, running), small = trip_begin(4 * KIB, 3, running), held[BLOCKED];
    cuseam_timeline *gates[BLOCKED];
    for (int i = 0; i < BLOCKED; i++) held[i] = trip_begin(sizes[i], 10 + 2 * i, new_stream());
    for (int i = 0; i < DOWNLOADS; i++) OK(go_up(&held[i]));
    for (int i = 0; i < BLOCKED; i++) gates[i] = block_stream(held[i].stream);
    OK(cuseam_fill(device, held[DOWNLOADS].memory, 0xC3, 1, held[DOWNLOADS].size, held[DOWNLOADS].stream));
    for (int i = 0; i < BLOCKED; i++)
        OK(seam_thread_start(&held[i].thread, i < DOWNLOADS ? go_down_only : go_up_and_down, &held[i]));
    seam_sleep_ns(50000000);

    go_up_and_down(&large);
    go_up_and_down(&small);
    trip_end(&large);
    trip_end(&small);
    for (int i = 0; i < BLOCKED; i++) OK(cuseam_timeline_signal(device, gates[i], 1));
    for (int i = 0; i < BLOCKED; i++) seam_thread_join(&held[i].thread);
    for (int i = 0; i < BLOCKED; i++) trip_end(&held[i]);
}

Test(staging, pinned_memory_is_read_in_stream_order_and_the_call_does_not_wait) {
    enum { SIZE = 4 << 20 };
    test_require(CUSEAM_FEATURE_TIMELINES);
    const OpaqueCUstream stream = new_stream();
    OpaqueCUdeviceptr memory, pinned;
    unsigned char *bytes = random_bytes(SIZE, 1);
    void *host = NULL;
    OK(cuseam_alloc(device, SIZE, &memory));
    OK(cuseam_alloc_pinned(device, 2 * SIZE, &pinned, &host));
    cuseam_timeline *gate = block_stream(stream);
    OK(cuseam_upload(device, memory, host, SIZE, stream));
    OK(cuseam_download(device, (char *)host + SIZE, memory, SIZE, stream));
    memcpy(host, bytes, SIZE);
    OK(cuseam_timeline_signal(device, gate, 1));
    OK(cuseam_stream_sync(device, stream));
    assert_same_bytes((unsigned char *)host + SIZE, bytes, SIZE);
    free(bytes);
}

Test(staging, leaves_another_librarys_global_capture_intact) {
    require_cuda();
    trip self = trip_begin(3 * MIB, 1, new_stream());
    const foreign_capture capture = foreign_capture_begin();
    OK(seam_thread_start(&self.thread, go_up_and_down, &self));
    seam_thread_join(&self.thread);
    foreign_capture_end(capture);
    trip_end(&self);
}
