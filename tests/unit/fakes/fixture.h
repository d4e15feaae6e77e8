/* The fake driver by itself, with no cuseam in between: a current context, two streams and a few kernels. */
#ifndef FAKE_DRIVER_FIXTURE_H
#define FAKE_DRIVER_FIXTURE_H

#include "base/os/thread.h"
#include "fakes/functions.h"
#include "support.h"

#define MIB(count) ((size_t)(count) << 20)

#define GIVES(code, call) expect_result(CUDA_ERROR_##code, call, #call, __FILE__, __LINE__)
#define CU(call) expect_result(CUDA_SUCCESS, call, #call, __FILE__, __LINE__)
void expect_result(CUresult wanted, CUresult got, const char *call, const char *file, int line);

typedef struct driver_functions {
#define X(member, name, version, needs, count, types) CUresult (*member)(FAKE_PARAMETERS_##count types);
    FAKE_FUNCTIONS(X)
#undef X
} driver_functions;

extern driver_functions cu;
extern const fake_control *fake;
extern CUcontext primary;
extern CUstream busy, idle;
/* `deep` has a stack of 4 KiB. `affine` is test_affine (fakes/kernels/work.c). */
extern CUfunction empty, deep, spin, affine;
extern const char kernels_ptx[];

void open_driver(void);
/* Fails on a violation that no test has taken. */
void close_driver(void);
void expect_violation(const char *text);

/* Makes `busy` wait until `unblock`. */
void block(void);
void unblock(void);

CUresult launch(CUfunction kernel, CUstream stream);
/* Waits for `idle`, and reads a word with it. */
uint32_t read_word(CUdeviceptr address);
size_t free_memory(void);
/* Memory of cuMemCreate, mapped at `address` for the first GPU to read and write. */
void map_new_block(CUdeviceptr address, size_t size, int location_type);

/* Runs `action` on another thread, in the primary context. */
typedef struct other_thread {
    seam_thread thread;
    void (*action)(void);
} other_thread;
void start(other_thread *other, void (*action)(void));
void finish(other_thread *other);
void on_other_thread(void (*action)(void));
/* Returns once a thread is waiting in that driver function. */
void await_waiter(const char *name);

#endif
