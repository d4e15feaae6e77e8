/* Buffers, streams and kernels on the open `device`. Each function asserts that it succeeded, and
   test_close releases what they make. */
#ifndef TEST_WORK_H
#define TEST_WORK_H

#include "support.h"

#include <stdatomic.h>

#define TEST_SAME(a, b) (memcmp((a).bytes, (b).bytes, sizeof((a).bytes)) == 0)

cuseam_device_info test_device_info(void);
cuseam_support test_support(cuseam_feature feature);
int64_t test_attribute(cuseam_attribute key);

OpaqueCUdeviceptr test_alloc(uint64_t size);
OpaqueCUstream test_new_stream(void);
OpaqueCUevent test_new_event(uint32_t flags);
cuseam_timeline *test_new_timeline(void);

bool test_stream_is_done(OpaqueCUstream stream);
bool test_event_is_done(OpaqueCUevent event);

/* A pattern is bytes that depend on a seed and on their offset, with no short period. */
void test_pattern_fill(void *host, uint64_t size, uint32_t seed);
uint64_t test_pattern_errors(const void *host, uint64_t size, uint32_t seed);
bool test_pattern_holds(const void *host, uint64_t size, uint32_t seed);
/* These two work on the default stream and wait for it. */
void test_pattern_upload(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed);
bool test_pattern_is_at(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed);

/* Downloads on `stream` and waits for it. */
void test_read(void *host, OpaqueCUdeviceptr memory, uint64_t size, OpaqueCUstream stream);
uint32_t test_read_word(OpaqueCUdeviceptr memory, OpaqueCUstream stream);
void test_write_word(OpaqueCUdeviceptr memory, uint32_t value, OpaqueCUstream stream);

/* Host functions for cuseam_stream_call. The first adds 1 to an atomic_int unless the stream has failed, and
   the second sleeps for an int's number of milliseconds. */
void test_count_call(cuseam_status status, void *counter);
void test_sleep_call(cuseam_status status, void *milliseconds);
void test_empty_call(cuseam_status status, void *unused);

/* Loads the kernels below, from PTX that any driver takes. It skips the test on a device without kernels.

   test_affine(uint32_t *values, uint32_t count, uint32_t factor, uint32_t addend)  a thread for each value
   test_shape(uint32_t out[7])                 the grid, the block and the dynamic shared size
   test_shared(uint32_t *out, uint32_t size)   passes `size` through the last word of so much shared memory
   test_mixed(uint64_t out[6], uint8_t, uint16_t, double, struct { uint64_t a, b, c; })  stores each
   test_count()                                adds the constant test_step (5) to the global test_total (100)
   test_bounded()                              takes at most 64 threads */
OpaqueCUmodule test_load_kernels(void);
extern const char test_kernels_ptx[];
OpaqueCUfunction test_function(OpaqueCUmodule module, const char *name);
cuseam_status test_launch_affine(OpaqueCUfunction affine, OpaqueCUdeviceptr values, uint32_t count,
                                 uint32_t factor, uint32_t addend, OpaqueCUstream stream);

/* Compiles and loads a module. It skips the test if there is no compiler. */
OpaqueCUmodule test_compile(const cuseam_source *source);

/* The rest is for playing another library that uses the CUDA driver, and skips the test on another device. */
void test_require_cuda(void);
cuseam_native_function test_driver_function(const char *name, uint32_t version);

/* Captures a new stream in the driver's global mode, in which an allocation or a wait on any thread ruins the
   capture. The end fails the test if that happened. */
OpaqueCUstream test_global_capture_begin(void);
void test_global_capture_end(OpaqueCUstream stream);

/* Calls a driver function and expects success. `types` is its parameter list, written without the SDK. */
#define TEST_DRIVER(name, version, types, ...)                                                               \
    cr_assert_eq(((int(*) types)test_driver_function(name, version))(__VA_ARGS__), 0, "%s failed", name)

#endif
