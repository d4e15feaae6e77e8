/* Copies of memory that is not pageable return while their stream is blocked, and keep their place in it. */
#include "busy.h"
#include "bytes.h"
#include "concurrency.h"

TestSuite(copy_waits, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { SIZE = 1 << 20 };

/* The source is pinned or on the device, and gets its bytes only behind the block. */
static struct {
    OpaqueCUstream stream;
    OpaqueCUdeviceptr src, dst, origin;
    void *src_host, *dst_host;
    cuseam_timeline *blocker;
    size_t batches, count, size;
} work;

static void block(bool src_is_pinned, bool dst_is_pinned, OpaqueCUstream stream) {
    const cuseam_vendor vendor = test_device_info().vendor;
    if (vendor == CUSEAM_VENDOR_HIP || vendor == CUSEAM_VENDOR_MUSA)
        cr_skip_test("this vendor's plugin makes single copies, which can wait");
    if (test_has_first_plugin()) cr_skip_test("the plugin of release 1.0 leaves these copies to the driver");
    work.stream = stream;
    work.origin = test_alloc(SIZE);
    test_pattern_upload(work.origin, SIZE, 1);
    OK(src_is_pinned ? cuseam_alloc_pinned(device, SIZE, &work.src, &work.src_host)
                     : cuseam_alloc(device, SIZE, &work.src));
    OK(dst_is_pinned ? cuseam_alloc_pinned(device, SIZE, &work.dst, &work.dst_host)
                     : cuseam_alloc(device, SIZE, &work.dst));
    work.blocker = test_block_stream_on_timeline(stream);
    OK(cuseam_copy(device, work.src, work.origin, SIZE, stream));
}

static void unblock_and_check(size_t size) {
    cr_assert(!test_stream_is_done(work.stream));
    OK(cuseam_timeline_signal(device, work.blocker, 1));
    OK(cuseam_stream_sync(device, work.stream));
    cr_assert(test_pattern_is_at(work.dst, size, 1));
}

static cuseam_status queue_batches(void *unused) {
    (void)unused;
    cuseam_copy_range *ranges = calloc(work.count, sizeof *ranges);
    if (!ranges) abort();
    cuseam_status status = CUSEAM_OK;
    for (size_t batch = 0, at = 0; batch < work.batches && status == CUSEAM_OK; batch++) {
        for (size_t i = 0; i < work.count; i++, at += work.size)
            ranges[i] = (cuseam_copy_range){cuseam_ptr_add(work.dst, (int64_t)at),
                                            cuseam_ptr_add(work.src, (int64_t)at), work.size};
        status = cuseam_copy_batch(device, ranges, work.count, work.stream);
    }
    free(ranges);
    return status;
}

static void check_batches(size_t batches, size_t count, size_t size) {
    work.batches = batches;
    work.count = count;
    work.size = size;
    test_in_second_thread(queue_batches, NULL);
    unblock_and_check(batches * count * size);
}

Test(copy_waits, a_batch_of_400000_copies_does_not_wait) {
    block(false, false, test_new_stream());
    check_batches(1, 400000, 2);
}

Test(copy_waits, hundreds_of_batches_in_a_row_do_not_wait) {
    block(false, false, test_new_stream());
    check_batches(300, 700, 1);
}

Test(copy_waits, batches_from_pinned_to_pinned_memory_do_not_wait) {
    for (size_t count = 1; count <= 64; count *= 4) {
        block(true, true, test_new_stream());
        check_batches(2, count, 3);
    }
    block(true, true, CUSEAM_DEFAULT_STREAM);
    check_batches(1, 2, 300 * KIB);
}

/* These are too long for the kernel to be the quickest way, and more than a stream's queue holds. */
static cuseam_status queue_long_copies(void *unused) {
    enum { COUNT = 1500, LENGTH = 16 << 10 };
    static cuseam_copy_range ranges[COUNT];
    OpaqueCUdeviceptr rest;
    (void)unused;
    CUSEAM_TRY(cuseam_alloc_pinned(device, COUNT * LENGTH, &rest, NULL));
    for (int64_t i = 0; i < COUNT; i++)
        ranges[i] = (cuseam_copy_range){i ? cuseam_ptr_add(rest, i * LENGTH) : work.dst, work.src, LENGTH};
    return cuseam_copy_batch(device, ranges, COUNT, work.stream);
}

Test(copy_waits, a_batch_of_many_long_pinned_copies_does_not_wait) {
    block(true, true, test_new_stream());
    test_in_second_thread(queue_long_copies, NULL);
    unblock_and_check(16 * KIB);
}

static cuseam_status copy_in_three_ways(void *unused) {
    const size_t size = work.size;
    (void)unused;
    CUSEAM_TRY(cuseam_copy(device, work.dst, work.src, size, work.stream));
    CUSEAM_TRY(cuseam_upload(device, cuseam_ptr_add(work.dst, (int64_t)size), (char *)work.src_host + size,
                             size, work.stream));
    return cuseam_download(device, (char *)work.dst_host + 2 * size,
                           cuseam_ptr_add(work.src, 2 * (int64_t)size), size, work.stream);
}

Test(copy_waits, a_copy_from_pinned_to_pinned_memory_does_not_wait) {
    for (int i = 0; i < 4; i++) {
        block(true, true, i < 2 ? test_new_stream() : CUSEAM_DEFAULT_STREAM);
        work.size = i % 2 ? 5 : 300 * KIB;
        test_in_second_thread(copy_in_three_ways, NULL);
        unblock_and_check(3 * work.size);
    }
}

Test(copy_waits, first_uses_leave_another_librarys_global_capture_intact) {
    test_require_cuda();
    block(true, true, test_new_stream());
    const OpaqueCUstream captured = test_global_capture_begin();
    work.size = 5;
    test_in_second_thread(copy_in_three_ways, NULL);
    work.batches = 2;
    work.count = 6000;
    test_in_second_thread(queue_batches, NULL);
    test_global_capture_end(captured);
    unblock_and_check(work.batches * work.count * work.size);
}
