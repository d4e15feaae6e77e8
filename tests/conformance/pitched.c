/* Pitched copies against a reference on the CPU. Whole buffers are compared, so a write to padding shows. */
#include "bytes.h"
#include "concurrency.h"

TestSuite(pitched, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

typedef enum place { DEVICE, PINNED, PAGEABLE } place;

typedef struct shape {
    size_t row_size, rows, dst_pitch, src_pitch;
} shape;

/* The rows begin at an odd address, and the last one ends with the buffer. */
enum { OFFSET = 3 };

typedef struct buffer {
    size_t size;
    OpaqueCUdeviceptr memory; /* null if it is pageable */
    unsigned char *host;      /* null if it is on the device */
} buffer;

static buffer new_buffer(place where, unsigned char *bytes, size_t size) {
    buffer self = {.size = size};
    void *host = NULL;
    if (where == DEVICE) {
        self.memory = test_alloc(size);
        OK(cuseam_upload(device, self.memory, bytes, size, CUSEAM_DEFAULT_STREAM));
        OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
        return self;
    }
    if (where == PINNED) OK(cuseam_alloc_pinned(device, size, &self.memory, &host));
    if (where == PAGEABLE) host = malloc(size);
    if (!host) abort();
    self.host = memcpy(host, bytes, size);
    return self;
}

static void free_buffer(buffer self) {
    if (CUSEAM_IS_NULL(self.memory)) free(self.host);
    OK(cuseam_free(device, self.memory));
}

typedef enum call { UPLOAD, DOWNLOAD, COPY } call;

typedef struct route {
    call by;
    place from, to;
} route;

static const route routes[] = {
    {COPY, DEVICE, DEVICE},     {COPY, PINNED, DEVICE},      {COPY, PINNED, PINNED},
    {UPLOAD, PINNED, DEVICE},   {UPLOAD, PINNED, PINNED},    {DOWNLOAD, DEVICE, PINNED},
    {DOWNLOAD, PINNED, PINNED}, {UPLOAD, PAGEABLE, DEVICE},  {DOWNLOAD, DEVICE, PAGEABLE},
    {UPLOAD, PAGEABLE, PINNED}, {DOWNLOAD, PINNED, PAGEABLE}};
enum { ROUTES = sizeof routes / sizeof *routes, ROUTES_WITHOUT_PAGEABLE = 7 };

typedef struct pitched_case {
    call by;
    shape rows;
    buffer src, dst;
    unsigned char *expected;
    OpaqueCUstream stream;
} pitched_case;

static pitched_case case_begin(route way, shape rows, OpaqueCUstream stream) {
    const size_t src_size = OFFSET + (rows.rows - 1) * rows.src_pitch + rows.row_size,
                 dst_size = OFFSET + (rows.rows - 1) * rows.dst_pitch + rows.row_size;
    unsigned char *source = random_bytes(src_size, 1), *expected = random_bytes(dst_size, 2);
    const pitched_case self = {
        way.by,   rows,  new_buffer(way.from, source, src_size), new_buffer(way.to, expected, dst_size),
        expected, stream};
    for (size_t row = 0; row < rows.rows; row++)
        memcpy(expected + OFFSET + row * rows.dst_pitch, source + OFFSET + row * rows.src_pitch,
               rows.row_size);
    free(source);
    return self;
}

static cuseam_status submit(void *argument) {
    const pitched_case *self = argument;
    const shape rows = self->rows;
    const OpaqueCUdeviceptr dst = cuseam_ptr_add(self->dst.memory, OFFSET),
                            src = cuseam_ptr_add(self->src.memory, OFFSET);
    if (self->by == COPY)
        return cuseam_copy_2d(device, dst, rows.dst_pitch, src, rows.src_pitch, rows.row_size, rows.rows,
                              self->stream);
    if (self->by == DOWNLOAD)
        return cuseam_download_2d(device, self->dst.host + OFFSET, rows.dst_pitch, src, rows.src_pitch,
                                  rows.row_size, rows.rows, self->stream);
    const cuseam_status status = cuseam_upload_2d(device, dst, rows.dst_pitch, self->src.host + OFFSET,
                                                  rows.src_pitch, rows.row_size, rows.rows, self->stream);
    if (CUSEAM_IS_NULL(self->src.memory)) memset(self->src.host, 0, self->src.size);
    return status;
}

static void case_check_and_free(pitched_case *self) {
    OK(cuseam_stream_sync(device, self->stream));
    if (self->dst.host)
        assert_same_bytes(self->dst.host, self->expected, self->dst.size);
    else
        assert_memory_holds(self->dst.memory, self->expected, self->dst.size, self->stream);
    free_buffer(self->src);
    free_buffer(self->dst);
    free(self->expected);
}

static void check_copy(route way, shape rows, OpaqueCUstream stream) {
    pitched_case self = case_begin(way, rows, stream);
    OK(submit(&self));
    case_check_and_free(&self);
}

Test(pitched, copies_move_their_rows_and_leave_the_padding_between_any_memory) {
    static const shape shapes[] = {
        {1, 1, 1, 1},       {5, 1, 9, UINT32_MAX},   {7, 5, 7, 7}, {1, 300, 2, 3}, {33, 20, 33, 64},
        {100, 9, 512, 100}, {20001, 3, 20480, 20002}};
    const OpaqueCUstream streams[] = {test_new_stream(), CUSEAM_DEFAULT_STREAM};
    for (size_t i = 0; i < ROUTES; i++)
        for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
            check_copy(routes[i], shapes[k], streams[(i + k) % 2]);
}

Test(pitched, large_pageable_copies_are_right_with_rows_of_any_length) {
    static const shape shapes[] = {{3001, 900, 3072, 3005},
                                   {70001, 20, 70001, 70400},
                                   {300007, 7, 300032, 300007},
                                   {(3 << 19) + 1, 2, 2 << 20, 2 << 20}};
    const OpaqueCUstream stream = test_new_stream();
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        check_copy((route){UPLOAD, PAGEABLE, DEVICE}, shapes[i], stream);
        check_copy((route){DOWNLOAD, DEVICE, PAGEABLE}, shapes[i], stream);
    }
}

Test(pitched, more_rows_than_a_16_bit_count_are_copied) {
    check_copy((route){COPY, DEVICE, DEVICE}, (shape){1, 66000, 2, 3}, test_new_stream());
    check_copy((route){COPY, PINNED, PINNED}, (shape){1, 66000, 2, 3}, test_new_stream());
}

Test(pitched, copies_without_pageable_memory_keep_stream_order_and_do_not_wait) {
    const cuseam_vendor vendor = test_device_info().vendor;
    if (vendor == CUSEAM_VENDOR_HIP || vendor == CUSEAM_VENDOR_MUSA)
        cr_skip_test("this vendor's plugin makes single copies, which can wait");
    const OpaqueCUstream stream = test_new_stream();
    for (size_t i = 0; i < ROUTES_WITHOUT_PAGEABLE; i++) {
        pitched_case self = case_begin(routes[i], (shape){40, 2160, 64, 41}, stream);
        const OpaqueCUdeviceptr saved = test_alloc(self.src.size);
        OK(cuseam_copy(device, saved, self.src.memory, self.src.size, stream));
        OK(cuseam_fill(device, self.src.memory, 0, 1, self.src.size, stream));
        cuseam_timeline *blocker = test_block_stream_on_timeline(stream);
        OK(cuseam_copy(device, self.src.memory, saved, self.src.size, stream));
        test_in_second_thread(submit, &self);
        cr_assert(!test_stream_is_done(stream));
        OK(cuseam_timeline_signal(device, blocker, 1));
        case_check_and_free(&self);
    }
}

Test(pitched, a_pageable_upload_behind_other_work_has_read_its_rows_on_return) {
    test_require(CUSEAM_FEATURE_HOST_FUNCTIONS);
    static int milliseconds = 20;
    const OpaqueCUstream stream = test_new_stream();
    pitched_case self = case_begin((route){UPLOAD, PAGEABLE, DEVICE}, (shape){50, 30, 64, 77}, stream);
    OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
    OK(cuseam_fill(device, cuseam_ptr_add(self.dst.memory, OFFSET), 0, 1, 50, stream));
    OK(submit(&self));
    case_check_and_free(&self);
}

Test(pitched, copies_are_captured_unless_their_memory_is_pageable) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream stream = test_new_stream();
    for (size_t i = 0; i < ROUTES; i++) {
        pitched_case self = case_begin(routes[i], (shape){10, 200, 16, 11}, stream);
        OpaqueCUgraphExec graph;
        const bool is_pageable = i >= ROUTES_WITHOUT_PAGEABLE;
        if (is_pageable) OK(submit(&self));
        OK(cuseam_capture_begin(device, stream));
        if (is_pageable)
            FAILS(CUSEAM_ERROR_INVALID_STATE, "pageable", submit(&self));
        else
            OK(submit(&self));
        OK(cuseam_capture_end(device, stream, &graph));
        OK(cuseam_graph_launch(device, graph, stream));
        case_check_and_free(&self);
    }
}

Test(pitched, copies_leave_another_librarys_global_capture_intact) {
    test_require_cuda();
    for (size_t i = 0; i < ROUTES; i++) {
        pitched_case self =
            case_begin(routes[i], (shape){i % 2 ? 4000 : 40, 300, 4096, 4001}, test_new_stream());
        const OpaqueCUstream captured = test_global_capture_begin();
        test_in_second_thread(submit, &self);
        test_global_capture_end(captured);
        case_check_and_free(&self);
    }
}

Test(pitched, bad_shapes_are_refused_with_nothing_copied_and_empty_ones_succeed) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUdeviceptr a = test_alloc(100), b = test_alloc(100), null = {{0}};
    const cuseam_status invalid = CUSEAM_ERROR_INVALID_ARGUMENT;
    const uint64_t half = UINT64_C(1) << 63;
    unsigned char host[200];
    OpaqueCUdeviceptr pinned_memory;
    void *pinned;
    OK(cuseam_alloc_pinned(device, 100, &pinned_memory, &pinned));
    test_pattern_upload(a, 100, 1);
    test_pattern_fill(host, sizeof host, 2);

    FAILS(invalid, "destination's pitch", cuseam_upload_2d(device, a, 9, host, 10, 10, 2, stream));
    FAILS(invalid, "source's pitch", cuseam_upload_2d(device, a, 10, host, 0, 10, 1, stream));
    FAILS(invalid, "destination's pitch", cuseam_download_2d(device, host, 9, a, 10, 10, 2, stream));
    FAILS(invalid, "source's pitch", cuseam_copy_2d(device, a, 10, b, 9, 10, 2, stream));
    FAILS(invalid, "destination runs past", cuseam_upload_2d(device, a, 30, host, 11, 11, 4, stream));
    FAILS(invalid, "source runs past", cuseam_download_2d(device, host, 11, a, 30, 11, 4, stream));
    FAILS(invalid, "source runs past", cuseam_copy_2d(device, a, 11, b, 30, 11, 4, stream));
    FAILS(invalid, "host memory runs past", cuseam_upload_2d(device, a, 11, pinned, 30, 11, 4, stream));
    FAILS(invalid, "overflow", cuseam_upload_2d(device, a, half, host, 1, 1, 3, stream));
    FAILS(invalid, "overflow", cuseam_upload_2d(device, a, 1, host, UINT64_MAX - 1, 1, 2, stream));
    FAILS(invalid, "overflow", cuseam_download_2d(device, host, half, a, 1, 1, 3, stream));
    FAILS(invalid, "overflow", cuseam_copy_2d(device, a, 2, b, 2, 2, half + 1, stream));
    FAILS(invalid, "null", cuseam_upload_2d(device, a, 2, NULL, 2, 1, 2, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "source", cuseam_copy_2d(device, a, 2, null, 2, 1, 2, stream));
    OK(cuseam_upload_2d(device, null, 0, NULL, 0, 0, 5, stream));
    OK(cuseam_download_2d(device, NULL, 0, null, 0, 5, 0, stream));
    OK(cuseam_copy_2d(device, null, 0, null, 0, 0, 0, stream));
    cr_assert(test_pattern_is_at(a, 100, 1) && test_pattern_holds(host, sizeof host, 2));
}

Test(pitched, rows_in_one_buffer_are_refused_exactly_if_they_share_a_byte) {
    enum { SIZE = 256 };
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(SIZE);
    unsigned char *expected = random_bytes(SIZE, 1);
    uint64_t seed = 1;
    OK(cuseam_upload(device, memory, expected, SIZE, stream));
    for (int round = 0; round < 3000; round++) {
        const size_t size = 1 + random_below(&seed, 3), rows = 1 + random_below(&seed, 9);
        const size_t to = random_below(&seed, 60), from = random_below(&seed, 60);
        const size_t dst_pitch = size + random_below(&seed, 20),
                     src_pitch = round % 3 ? size + random_below(&seed, 20) : dst_pitch;
        bool is_read[SIZE] = {0}, overlaps = false;
        for (size_t i = 0; i < rows * size; i++) is_read[from + i / size * src_pitch + i % size] = true;
        for (size_t i = 0; i < rows * size; i++) overlaps |= is_read[to + i / size * dst_pitch + i % size];
        for (size_t row = 0; row < rows && !overlaps; row++)
            memcpy(expected + to + row * dst_pitch, expected + from + row * src_pitch, size);
        FAILS(overlaps ? CUSEAM_ERROR_INVALID_ARGUMENT : CUSEAM_OK, overlaps ? "overlap" : "",
              cuseam_copy_2d(device, cuseam_ptr_add(memory, (int64_t)to), dst_pitch,
                             cuseam_ptr_add(memory, (int64_t)from), src_pitch, size, rows, stream));
        if (round % 100 == 0) assert_memory_holds(memory, expected, SIZE, stream);
    }
    assert_memory_holds(memory, expected, SIZE, stream);
    free(expected);
}
