/* The processor time that a thread spends in a long sync. */
#include "bench.h"

#include "base/os/thread.h"

#include <time.h>

enum { ROUNDS = 3 };

static void take_200_ms(cuseam_status status, void *unused) {
    (void)status, (void)unused;
    seam_sleep_ns(CUSEAM_MILLISECONDS(200));
}

static double thread_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_of_sync(OpaqueCUstream stream) {
    CUSEAM_ASSERT_OK(cuseam_stream_call(bench_device, take_200_ms, NULL, stream));
    const double before = thread_time_ns();
    CUSEAM_ASSERT_OK(cuseam_stream_sync(bench_device, stream));
    return thread_time_ns() - before;
}

int main(int argc, char **argv) {
    const bench_case test = {.name = "processor time of a 200 ms sync",
                             .rounds = ROUNDS,
                             .contenders = {{.name = "sleeping"}, {.name = "spinning"}}};
    const cuseam_stream_options options = {.struct_size = sizeof options,
                                           .flags = CUSEAM_STREAM_BLOCKING_SYNC};
    bench_begin(argc, argv);
    if (!bench_wanted(test.name)) return bench_end();
    bench_open(NULL);
    OpaqueCUstream sleeping;
    double samples[2 * ROUNDS];
    CUSEAM_ASSERT_OK(cuseam_stream_create(bench_device, &options, &sleeping));
    for (int round = 0; round < ROUNDS; round++) {
        samples[round] = time_of_sync(sleeping);
        samples[ROUNDS + round] = time_of_sync(bench_stream);
    }
    bench_report(&test, samples);
    return bench_end();
}
