/* A mixed load for one thread. Each step makes what it needs, checks its result and releases it all. */
#ifndef TEST_LOAD_H
#define TEST_LOAD_H

#include <cuseam/cuseam.h>

/* What the threads of one device share. It is only read once load_prepare has returned. */
typedef struct load {
    cuseam_instance *instance;
    cuseam_device *device;
    cuseam_device_info info;
    uint64_t largest; /* transfer */
    unsigned char *noise;
    OpaqueCUfunction affine; /* test_affine (support/work.h), if the device has kernels */
    bool compiles;
} load;

typedef struct load_thread load_thread;

typedef struct load_step {
    const char *name;
    cuseam_status (*run)(load_thread *own);
    int needs; /* a cuseam_feature, or one of the two below */
} load_step;

enum { LOAD_NEEDS_NOTHING = -1, LOAD_NEEDS_COMPILER = -2, LOAD_STEP_COUNT = 16 };
extern const load_step load_steps[LOAD_STEP_COUNT];

/* Opens a device, which is left to the instance's end. */
cuseam_status load_prepare(load *shared, cuseam_instance *instance, const char *selector, uint64_t largest);
void load_release(load *shared);
bool load_can_run(const load *shared, const load_step *step);

/* Runs rounds of every step that the device can run: one, and more until `deadline_ns` of seam_now_ns. Each
   thread needs its own `seed`. Adds the rounds to `*rounds`. */
cuseam_status load_run(const load *shared, uint64_t seed, uint64_t deadline_ns, uint64_t *rounds);

/* Compiles to test_affine. */
extern const cuseam_source load_source;

#endif
