/* Runs a workflow with its first call failing, then its second, and so on until a run meets no fault.

   A run opens a device, does the workflow and destroys the instance. Each step must succeed or give a status
   and a message that fit the fault. After a fault that is not permanent, the workflow must succeed on the
   same device. Nothing may be left behind but what the failed call itself was to release. */
#ifndef TEST_SWEEP_H
#define TEST_SWEEP_H

#include "work.h"

typedef struct workflow {
    cuseam_status (*run)(void);
    bool needs_gpu;
    bool opens_device;     /* `run` itself opens `device`, and creates `instance` if that is null */
    bool no_driver_calls;  /* so the driver's faults are not swept */
    void (*prepare)(void); /* optional; runs once, before any fault */
} workflow;

/* A workflow's calls. It returns at the first that fails, and leaves its objects to the close. */
#define STEP(call) CUSEAM_TRY((sweep_step_begin(), sweep_step_end(CUSEAM_OK, (call), #call)))
/* The same for a call that gives `status` when nothing is made to fail. */
#define REFUSED_STEP(status, call) CUSEAM_TRY((sweep_step_begin(), sweep_step_end(status, (call), #call)))
/* What must hold once the steps before it have succeeded. */
#define EXPECT(condition) sweep_check(condition, #condition)

void sweep_step_begin(void);
cuseam_status sweep_step_end(cuseam_status wanted, cuseam_status got, const char *call);
void sweep_check(bool holds, const char *condition);

/* Whether this run has met its fault. */
bool sweep_fault_has_occurred(void);
/* 0 at first, and 1 while the workflow is tried again after its fault. */
unsigned sweep_attempt(void);
/* A path in the test's own folder. The text lasts until the next call. */
const char *sweep_path(const char *name);
/* Steps with the bytes of test_pattern_fill, up to 4 KiB of them. */
cuseam_status sweep_check_pattern(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed,
                                  OpaqueCUstream stream);
cuseam_status sweep_upload_pattern(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed,
                                   OpaqueCUstream stream);
cuseam_instance_options sweep_options(void);

void sweep(const workflow *flow);

/* Defines the test for the function `name`. Fields of the workflow may follow. */
#define SWEEP(name, ...)                                                                                     \
    Test(faults_are_survived, name, .timeout = TEST_TIMEOUT) {                                               \
        sweep(&(const workflow){.run = name, __VA_ARGS__});                                                  \
    }

#endif
