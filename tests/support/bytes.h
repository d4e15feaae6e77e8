/* What the tests of batches and of staging share. */
#ifndef TEST_BYTES_H
#define TEST_BYTES_H

#include "support.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

/* For free(). They repeat, to be quick under sanitizers, but with a period that divides no chunk or piece. */
static inline unsigned char *random_bytes(size_t size, uint64_t seed) {
    enum { PERIOD = 16381 };
    unsigned char *bytes = malloc(size + 1);
    if (!bytes) abort();
    for (size_t at = 0; at < size && at < PERIOD; at++)
        bytes[at] = (unsigned char)(random_below(&seed, 1 << 24) >> 16);
    for (size_t at = PERIOD; at < size; at += PERIOD)
        memcpy(bytes + at, bytes, size - at < PERIOD ? size - at : PERIOD);
    return bytes;
}

static inline void assert_same_bytes(const unsigned char *got, const unsigned char *wanted, size_t size) {
    if (memcmp(got, wanted, size) == 0) return;
    size_t at = 0;
    while (got[at] == wanted[at]) at++;
    cr_assert(false, "byte %llu of %llu is %d, not %d", (unsigned long long)at, (unsigned long long)size,
              got[at], wanted[at]);
}

static inline void assert_holds(OpaqueCUdeviceptr memory, const unsigned char *wanted, size_t size,
                                OpaqueCUstream stream) {
    unsigned char *got = malloc(size + 1);
    if (!got) abort();
    OK(cuseam_download(device, got, memory, size, stream));
    OK(cuseam_stream_sync(device, stream));
    assert_same_bytes(got, wanted, size);
    free(got);
}

static inline OpaqueCUstream new_stream(void) {
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, NULL, &stream));
    return stream;
}

/* Holds the stream up until the timeline is signalled with 1. */
static inline cuseam_timeline *block_stream(OpaqueCUstream stream) {
    cuseam_timeline *gate = NULL;
    OK(cuseam_timeline_create(device, &gate));
    OK(cuseam_timeline_wait_async(device, gate, 1, stream));
    return gate;
}

/* Another library's capture in the global mode, which any careless call on any thread ruins. */
typedef struct foreign_capture {
    void *stream;
    int (*end)(void *stream, void **graph);
    int (*destroy)(void *graph);
} foreign_capture;

static inline void require_cuda(void) {
    if (cuseam_native_device(device, CUSEAM_VENDOR_CUDA, NULL, NULL) != CUSEAM_OK)
        cr_skip_test("the device is not CUDA's");
}

static inline foreign_capture foreign_capture_begin(void) {
    cuseam_native_function begin = NULL, end = NULL, destroy = NULL;
    OK(cuseam_native_driver_function(device, "cuStreamBeginCapture", 10010, &begin));
    OK(cuseam_native_driver_function(device, "cuStreamEndCapture", 10000, &end));
    OK(cuseam_native_driver_function(device, "cuGraphDestroy", 10000, &destroy));
    foreign_capture capture = {NULL, (int (*)(void *, void **))end, (int (*)(void *))destroy};
    const OpaqueCUstream stream = new_stream();
    memcpy(&capture.stream, &stream, sizeof stream);
    OK(cuseam_context_push(device));
    cr_assert_eq(((int (*)(void *, int))begin)(capture.stream, 0), 0);
    return capture;
}

static inline void foreign_capture_end(foreign_capture capture) {
    void *graph = NULL;
    cr_assert_eq(capture.end(capture.stream, &graph), 0, "the other library's capture was ruined");
    cr_assert_eq(capture.destroy(graph), 0);
    OK(cuseam_context_pop(device));
}

#endif
