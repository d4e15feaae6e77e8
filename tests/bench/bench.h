/* The benchmarks' harness: contenders run in turn in one process, and are compared by their medians.

       int main(int argc, char **argv) {
           bench_begin(argc, argv);
           bench_open(NULL);
           bench_measure(&(bench_case){.name = "4 KiB", .contenders = {
               {.name = "cuseam", .run = ours},
               {.name = "driver", .run = theirs, .goal = BENCH_AT_MOST_TIMES, .target = 1.1}}});
           return bench_end();
       }

   Every program takes --json FILE, to which it adds a line for each case; --filter TEXT, which a case's
   name must hold; and --quick, which runs one round. A missed target is reported and is no failure. Wrong
   bytes are one. */
#ifndef BENCH_H
#define BENCH_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuseam/cuseam.h>

CUSEAM_BEGIN_C_

/* What is asked of the first contender, set on the peer that it is compared with. */
typedef enum bench_goal {
    BENCH_NO_GOAL,
    BENCH_TIMES_FASTER,  /* the peer takes at least `target` times as long */
    BENCH_AT_MOST_TIMES, /* the first takes at most `target` times as long as the peer */
    BENCH_AT_MOST_NS_OVER,
    BENCH_UNDER_NS /* set on the first contender itself */
} bench_goal;

typedef struct bench_contender {
    const char *name; /* null ends the list */
    void (*run)(void *user);
    void *user; /* default: the case's */
    bench_goal goal;
    double target;
    bool absent; /* left out, as a peer that this machine lacks */
} bench_contender;

enum { BENCH_MAX_CONTENDERS = 8 };

typedef struct bench_case {
    const char *name;
    void *user;
    uint32_t rounds;     /* timed runs of each contender, after one that warms up; default 21 */
    uint32_t operations; /* in one run; times are given for one. Default 1 */
    uint64_t bytes;      /* that one operation moves, for a rate; may be 0 */
    /* Not timed; each may be null. */
    void (*before)(void *user); /* each run */
    void (*after)(void *user);  /* each run */
    void (*spoil)(void *user);  /* overwrites the output, before each contender's warm-up */
    bool (*check)(void *user);  /* whether the output is right, after it */
    bench_contender contenders[BENCH_MAX_CONTENDERS];
} bench_case;

void bench_begin(int argc, char **argv);
/* Destroys the instance and returns the exit code. */
int bench_end(void);

/* Whether --filter lets a case run, for those that are costly to set up. */
bool bench_wanted(const char *name);
bool bench_is_quick(void);

void bench_measure(const bench_case *test);
/* Reports times that were taken elsewhere, as in child processes: `rounds` values for each contender in
   turn, in nanoseconds. */
void bench_report(const bench_case *test, const double *samples);

/* Reports that the program cannot run here, and exits with 0. */
void bench_skip(const char *reason);
/* Reports the same of one case, and returns. */
void bench_skip_case(const char *name, const char *reason);

/* Opens "cuda" and sets the three below, or skips. It leaves the context as it is: call
   cuseam_context_push(bench_device) before raw driver calls. */
void bench_open(const cuseam_instance_options *options);
extern cuseam_instance *bench_instance;
extern cuseam_device *bench_device;
extern OpaqueCUstream bench_stream;

/* A driver function, with no link to the driver: BENCH_DRIVER(cuMemcpyAsync, 4000) is a
   PFN_cuMemcpyAsync_v4000, or null if the driver lacks it. Look it up outside what is timed. */
#define BENCH_DRIVER(name, version) ((PFN_##name##_v##version)bench_driver_function(#name, version))
cuseam_native_function bench_driver_function(const char *name, uint32_t version);

/* Aborts if a driver call fails. CUSEAM_ASSERT_OK does so for cuseam's. */
#define BENCH_CU(call)                                                                                       \
    do {                                                                                                     \
        const CUresult bench_result_ = (call);                                                               \
        if (bench_result_) CUSEAM_ASSERT_OK(cuseam_native_status(bench_device, bench_result_, #call));       \
    } while (0)

static inline CUstream bench_native_stream(OpaqueCUstream stream) {
    CUstream native;
    memcpy(&native, &stream, sizeof stream);
    return native;
}

uint64_t bench_now_ns(void);
/* A path below the build tree, for free(). */
char *bench_build_path(const char *relative);
/* Zeroed. Aborts when out of memory. */
void *bench_alloc(size_t size);
/* The same bytes for the same seed. */
void bench_fill_random(void *bytes, size_t size, uint64_t seed);

CUSEAM_END_C_
#endif
