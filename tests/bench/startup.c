/* How long a program takes to learn that there is no driver. Each round is a new process, which has yet to
   load the plugin. */
#include "bench.h"

#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 41 };

typedef struct attempt {
    uint64_t took_ns;
    cuseam_status status;
} attempt;

static attempt try_to_open(void) {
    cuseam_instance *instance = NULL;
    cuseam_device *device = NULL;
    const uint64_t began = bench_now_ns();
    CUSEAM_ASSERT_OK(cuseam_instance_create(NULL, &instance));
    const cuseam_status status = cuseam_device_open(instance, "cuda", &device);
    const attempt result = {bench_now_ns() - began, status};
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    return result;
}

static attempt try_in_child(void) {
    attempt result = {0};
    int ends[2];
    if (pipe(ends) != 0) abort();
    const pid_t child = fork();
    if (child == 0) {
        result = try_to_open();
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    if (child < 0 || read(ends[0], &result, sizeof result) != sizeof result) abort();
    close(ends[0]);
    waitpid(child, NULL, 0);
    return result;
}

static bool found_none(attempt result) {
    return result.status == CUSEAM_ERROR_NO_DRIVER || result.status == CUSEAM_ERROR_DRIVER_STUB;
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
    const bool must_hide = !found_none(try_in_child());
    if (must_hide && setenv("CUSEAM_DRIVER", "/nonexistent/libcuda.so.1", 1) != 0) abort();
    double samples[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        const attempt result = try_in_child();
        if (!found_none(result)) bench_skip(cuseam_status_name(result.status));
        samples[i] = (double)result.took_ns;
    }
    bench_report(&(bench_case){.name = must_hide ? "learn that CUSEAM_DRIVER is missing"
                                                 : "learn that there is no driver",
                               .rounds = ROUNDS,
                               .contenders = {{.name = "cuseam", .goal = BENCH_UNDER_NS, .target = 1e6}}},
                 samples);
    return bench_end();
}
