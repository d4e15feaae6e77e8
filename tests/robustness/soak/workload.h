/* A mixed workload for one thread. Each step makes what it needs, checks its result and releases it all. */
#ifndef TEST_WORKLOAD_H
#define TEST_WORKLOAD_H

#include <cuseam/cuseam.h>

/* What the threads of one device share. It is only read once workload_prepare has returned. */
typedef struct workload {
    cuseam_instance *instance;
    cuseam_device *device;
    cuseam_device_info info;
    uint64_t largest; /* the size of the largest transfer */
    unsigned char *pattern;
    OpaqueCUfunction affine; /* test_affine (support/work.h), if the device has kernels */
    bool compiles;
} workload;

typedef struct workload_thread workload_thread;

typedef struct workload_step {
    const char *name;
    cuseam_status (*run)(workload_thread *own);
    int needs; /* a cuseam_feature, or one of the two below */
} workload_step;

enum { WORKLOAD_NEEDS_NOTHING = -1, WORKLOAD_NEEDS_COMPILER = -2, WORKLOAD_STEP_COUNT = 16 };
extern const workload_step workload_steps[WORKLOAD_STEP_COUNT];

/* Opens a device, which is left to the instance's end. */
cuseam_status workload_prepare(workload *shared, cuseam_instance *instance, const char *selector,
                               uint64_t largest);
void workload_release(workload *shared);
bool workload_can_run(const workload *shared, const workload_step *step);

/* Runs rounds of every step that the device can run: one, and more until `deadline_ns` of seam_now_ns. Each
   thread needs its own `seed`. Adds the rounds to `*rounds`. */
cuseam_status workload_run(const workload *shared, uint64_t seed, uint64_t deadline_ns, uint64_t *rounds);

/* Compiles to test_affine. */
extern const cuseam_source workload_source;

#endif
