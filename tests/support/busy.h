/* A GPU as a real host has it: blocked, never at rest, and shared with another library. */
#ifndef TEST_BUSY_H
#define TEST_BUSY_H

#include "base/os/thread.h"
#include "concurrency.h"
#include "work.h"

bool test_is_on_host(void);
bool test_is_on_real_gpu(void);
/* Whether the plugin is that of release 1.0. */
bool test_has_first_plugin(void);
/* Skips the test unless the driver is a fake. It needs no open device, so a skip costs a real GPU nothing. */
const fake_control *test_require_fake(const char *why);

/* test_open. On a real GPU it also ends a process that hangs, long before the suite's limit. */
void test_open_with_alarm(void);
/* Another device on the same GPU. */
cuseam_device *test_open_another(cuseam_instance *owner);

/* How long to wait for what must happen without help. Only a failure takes this long. */
uint64_t test_patience(void);
/* The fake driver's count of freezes, or 0. */
uint64_t test_freezes(void);

/* A gate blocks streams until it is opened. If the test's patience ends first, it opens by itself, so a call
   that wrongly waits for it returns and the test goes on. */
typedef enum test_gate_kind {
    TEST_GATE_TIMELINE,     /* a wait that cuseam knows to be unmet */
    TEST_GATE_HOST_FUNCTION /* to cuseam, work that takes long */
} test_gate_kind;

typedef struct test_gate test_gate;
/* It lasts as long as the process, and serves as long as `owner` is open. */
test_gate *test_gate_create(cuseam_device *owner, test_gate_kind kind);
/* Only a gate of host functions takes a stream of another device than its owner. */
void test_gate_block(test_gate *gate, cuseam_device *on, OpaqueCUstream stream);
/* Returns false if the gate had opened by itself. */
bool test_gate_open(test_gate *gate);
#define OPEN_GATE(gate) cr_expect(test_gate_open(gate), "%s: a call waited for a blocked stream", __func__)

/* PTX with two kernels:

   spin(uint32_t milliseconds)
   deep(uint32_t *out, uint32_t to, uint32_t from)   needs 2 KiB of stack, and stores `to` if it is `from` */
extern const char test_slow_kernels_ptx[];

/* A thread that always has two pieces of work queued on a stream of its own. One at a time. It aborts on a
   failure, so it serves outside Criterion too. */
void test_keep_busy(cuseam_device *on, int milliseconds_each);
void test_stop_keeping_busy(void);

/* What a thread must be able to do whatever another waits for: create a stream, launch, sync, capture if
   `with_capture`, and destroy the stream. Prepare it once, before any stream is blocked. */
void test_bystander_prepare(void);
cuseam_status test_bystander_work(bool with_capture);

/* Another library captures a stream of its own in global mode, as PyTorch does. The stream is made by
   test_foreign_stream_create. The end returns whether the capture stayed valid. */
void test_foreign_stream_create(void);
void test_foreign_stream_destroy(void);
void test_foreign_capture_begin(void);
bool test_foreign_capture_end(void);

#endif
