/* Buffers, streams and kernels on the fixture's device. Each function asserts that it succeeded, and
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

/* A pattern is bytes that depend on a seed and on their offset, with no short period. */
void test_pattern_fill(void *host, uint64_t size, uint32_t seed);
bool test_pattern_holds(const void *host, uint64_t size, uint32_t seed);
/* These two work on the default stream and wait for it. */
void test_pattern_upload(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed);
bool test_pattern_is_at(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed);

/* Downloads on `stream` and waits for it. */
void test_read(void *host, OpaqueCUdeviceptr memory, uint64_t size, OpaqueCUstream stream);
uint32_t test_read_word(OpaqueCUdeviceptr memory, OpaqueCUstream stream);
void test_write_word(OpaqueCUdeviceptr memory, uint32_t value, OpaqueCUstream stream);

/* Holds a stream up in a host function until test_gate_open, or for 20 seconds. One gate at a time. */
void test_gate_close(OpaqueCUstream stream);
void test_gate_open(void);

/* Runs `count` threads, each given its number, and fails with the first failure's message. */
void test_run_threads(int count, cuseam_status (*run)(int number));
/* How such a thread reports a wrong result. */
cuseam_status test_thread_failed(const char *what);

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

/* A function of the CUDA driver, for playing another library. It skips the test on another device. */
cuseam_native_function test_driver_function(const char *name, uint32_t version);

/* Calls one and expects success. `types` is its parameter list, written without the SDK. */
#define TEST_DRIVER(name, version, types, ...)                                                               \
    cr_assert_eq(((int(*) types)test_driver_function(name, version))(__VA_ARGS__), 0, "%s failed", name)

#endif
