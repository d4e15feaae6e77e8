/* Uploads, downloads, copies, fills and batches. */
#include "concurrency.h"
#include "work.h"

TestSuite(copies, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(copies, move_exactly_their_bytes_at_any_offset) {
    enum { BUFFER_SIZE = 70000 };
    static unsigned char host[BUFFER_SIZE], back[BUFFER_SIZE], expected[BUFFER_SIZE];
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr first = test_alloc(BUFFER_SIZE), second = test_alloc(BUFFER_SIZE);
    const uint32_t sizes[] = {1, 3, 255, 4097, 65537};
    for (uint32_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const uint32_t size = sizes[i], offset = 2 * i + 1;
        test_pattern_fill(host, size, i);
        memset(expected, 0xee, BUFFER_SIZE);
        memcpy(expected + offset, host, size);
        OK(cuseam_fill(device, second, 0xee, 1, BUFFER_SIZE, stream));
        OK(cuseam_upload(device, cuseam_ptr_add(first, i), host, size, stream));
        OK(cuseam_copy(device, cuseam_ptr_add(second, offset), cuseam_ptr_add(first, i), size, stream));
        test_read(back, second, BUFFER_SIZE, stream);
        cr_assert(memcmp(back, expected, BUFFER_SIZE) == 0, "a copy of %u bytes is wrong", size);
    }
}

Test(copies, have_read_pageable_memory_when_the_upload_returns) {
    static unsigned char host[1 << 20];
    const uint64_t sizes[] = {100, sizeof host};
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(sizeof host);
    for (uint32_t i = 0; i < 2; i++) {
        OK(cuseam_fill(device, memory, 0, 1, sizeof host, stream));
        test_pattern_fill(host, sizes[i], i);
        OK(cuseam_upload(device, memory, host, sizes[i], stream));
        memset(host, 0, sizeof host);
        OK(cuseam_stream_sync(device, stream));
        cr_assert(test_pattern_is_at(memory, sizes[i], i));
    }
}

Test(copies, use_pinned_memory_in_stream_order) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(4);
    OpaqueCUdeviceptr pinned;
    void *host;
    OK(cuseam_alloc_pinned(device, 8, &pinned, &host));
    uint32_t *words = host;
    words[0] = words[1] = 1;
    test_block_stream(stream);
    OK(cuseam_upload(device, memory, &words[0], 4, stream));
    OK(cuseam_download(device, &words[1], memory, 4, stream));
    words[0] = 2;
    test_unblock_stream();
    OK(cuseam_stream_sync(device, stream));
    cr_assert_eq(words[1], 2);
}

Test(copies, refuse_bad_ranges_and_accept_empty_ones) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUdeviceptr a = test_alloc(100), b = test_alloc(100), null = {{0}};
    unsigned char host[200] = {0};
    test_pattern_upload(a, 100, 1);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "destination", cuseam_upload(device, a, host, 101, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "source",
          cuseam_download(device, host, cuseam_ptr_add(a, 99), 2, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end", cuseam_copy(device, a, b, UINT64_MAX, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "overlap",
          cuseam_copy(device, a, cuseam_ptr_add(a, 10), 11, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null", cuseam_upload(device, a, NULL, 1, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "source", cuseam_copy(device, a, null, 1, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "no allocation",
          cuseam_copy(device, a, cuseam_ptr_from_address((uintptr_t)host), 1, stream));
    OK(cuseam_upload(device, null, NULL, 0, stream));
    OK(cuseam_download(device, NULL, null, 0, stream));
    OK(cuseam_copy(device, null, null, 0, stream));
    OK(cuseam_fill(device, null, 0, 4, 0, stream));
    cr_assert(test_pattern_is_at(a, 100, 1));
}

Test(copies, fill_with_values_of_each_width) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr memory = test_alloc(16);
    OK(cuseam_fill(device, memory, 0x04030201, 4, 16, stream));
    OK(cuseam_fill(device, cuseam_ptr_add(memory, 2), 0x0605, 2, 6, stream));
    OK(cuseam_fill(device, cuseam_ptr_add(memory, 9), 7, 1, 3, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "1, 2 or 4", cuseam_fill(device, memory, 0, 8, 16, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "does not fit", cuseam_fill(device, memory, 256, 1, 16, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "multiples", cuseam_fill(device, memory, 0, 4, 6, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "multiples",
          cuseam_fill(device, cuseam_ptr_add(memory, 1), 0, 2, 2, stream));
    unsigned char bytes[16];
    test_read(bytes, memory, sizeof bytes, stream);
    cr_assert(memcmp(bytes, "\1\2\5\6\5\6\5\6\1\7\7\7\1\2\3\4", sizeof bytes) == 0);
}

enum { PIECES = 300, PIECE = 101, WHOLE = PIECES * PIECE };

/* Copies the first `count` pieces last to first, with an empty copy after each third. */
static void batch_pieces(OpaqueCUdeviceptr to, OpaqueCUdeviceptr from, int64_t count, OpaqueCUstream stream) {
    cuseam_copy_range ranges[2 * PIECES];
    size_t used = 0;
    for (int64_t i = count - 1; i >= 0; i--) {
        ranges[used++] =
            (cuseam_copy_range){cuseam_ptr_add(to, i * PIECE), cuseam_ptr_add(from, i * PIECE), PIECE};
        if (i % 3 == 0) ranges[used++] = (cuseam_copy_range){0};
    }
    OK(cuseam_copy_batch(device, ranges, used, stream));
    memset(ranges, 0xff, sizeof ranges);
}

Test(copies, in_a_batch_work_on_any_stream_and_between_any_memory) {
    const OpaqueCUstream streams[] = {CUSEAM_DEFAULT_STREAM, test_new_stream()};
    const int64_t counts[] = {1, 3, PIECES};
    const OpaqueCUdeviceptr first = test_alloc(WHOLE), second = test_alloc(WHOLE);
    OpaqueCUdeviceptr source, target;
    void *in, *out;
    OK(cuseam_alloc_pinned(device, WHOLE, &source, &in));
    OK(cuseam_alloc_pinned(device, WHOLE, &target, &out));
    for (uint32_t i = 0; i < 6; i++) {
        const OpaqueCUstream stream = streams[i % 2];
        const int64_t count = counts[i / 2];
        test_pattern_fill(in, WHOLE, i);
        batch_pieces(first, source, count, stream);
        batch_pieces(second, first, count, stream);
        batch_pieces(target, second, count, stream);
        OK(cuseam_stream_sync(device, stream));
        cr_assert(test_pattern_holds(out, (uint64_t)count * PIECE, i), "round %u is wrong", i);
    }
    OK(cuseam_copy_batch(device, NULL, 0, streams[1]));
    OK(cuseam_copy_batch(device, (cuseam_copy_range[2]){0}, 2, streams[1]));
}

Test(copies, in_a_captured_batch_move_the_data_at_each_replay) {
    test_require(CUSEAM_FEATURE_GRAPHS);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr from = test_alloc(WHOLE), to = test_alloc(WHOLE), few = test_alloc(WHOLE);
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, stream));
    batch_pieces(to, from, PIECES, stream);
    batch_pieces(few, to, 2, stream);
    OK(cuseam_capture_end(device, stream, &graph));
    for (uint32_t seed = 1; seed <= 2; seed++) {
        batch_pieces(test_alloc(WHOLE), few, PIECES, stream);
        test_pattern_upload(from, WHOLE, seed);
        OK(cuseam_graph_launch(device, graph, stream));
        OK(cuseam_stream_sync(device, stream));
        cr_assert(test_pattern_is_at(to, WHOLE, seed) && test_pattern_is_at(few, UINT64_C(2) * PIECE, seed));
    }
}
