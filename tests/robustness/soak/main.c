/* Runs the mixed workload for a while, beside a stream that always has work and another device's captures. It
   fails unless every result is right, what the process holds stays flat after a warm-up, and a kernel's
   illegal access at the end gives a lost device and a clean close. */
#include "base/message.h"
#include "base/os/thread.h"
#include "base/text.h"
#include "busy.h"
#include "usage.h"
#include "work.h"
#include "workload.h"

#include <glob.h>
#include <inttypes.h>

enum { PERIODS = 12, WARM_UP_PERIODS = 4, MOST_THREADS = 256, KIB = 1024 };

typedef struct settings {
    const char *selector;
    uint64_t seconds, threads, largest_mib;
} settings;

typedef struct worker {
    seam_thread thread;
    const workload *shared;
    uint64_t seed, deadline_ns, rounds;
} worker;

enum { HEAP, RESIDENT, DEVICE_MEMORY, DESCRIPTORS, THREADS, GAUGE_COUNT };

/* The slack is for what allocators and the driver keep at hand, and does not depend on the run's length.
   Resident and device memory swing by tens of MiB as those give pages back late. A leak raises their floor,
   so the lowest of their last readings counts. */
static const struct {
    const char *name;
    int64_t slack;
    uint64_t last_readings;
} gauges[GAUGE_COUNT] = {{"heap KiB", 1024, 1},
                         {"resident KiB", 16384, 4},
                         {"device KiB", 16384, 4},
                         {"descriptors", 0, 1},
                         {"threads", 0, 1}};

/* The other threads may wait for this one for ever, so a failure ends the process. */
static void must(cuseam_status status) {
    if (status == CUSEAM_OK) return;
    printf("FAILED: %s: %s\n", cuseam_status_name(status), cuseam_last_error());
    _exit(1);
}

static void work(void *argument) {
    worker *own = argument;
    must(workload_run(own->shared, own->seed, own->deadline_ns, &own->rounds));
}

/* A second device that captures all the time. */
static struct {
    seam_thread thread;
    cuseam_device *device; /* null if it has no graphs */
    OpaqueCUstream streams[2];
    bool overlaps; /* each capture with the next, so that one is always open */
    atomic_bool should_stop;
} capturer;

static void prepare_capturer(const workload *shared) {
    cuseam_support graphs;
    must(cuseam_device_feature(shared->device, CUSEAM_FEATURE_GRAPHS, &graphs));
    if (graphs == CUSEAM_SUPPORT_ABSENT) return;
    must(cuseam_device_open(shared->instance, shared->info.selector, &capturer.device));
    for (int i = 0; i < 2; i++) must(cuseam_stream_create(capturer.device, NULL, &capturer.streams[i]));
}

static void end_capture(OpaqueCUstream stream) {
    OpaqueCUgraphExec graph;
    must(cuseam_capture_end(capturer.device, stream, &graph));
    must(cuseam_graph_destroy_async(capturer.device, graph, stream));
}

static void capture(void *unused) {
    int open = 0;
    (void)unused;
    must(cuseam_capture_begin(capturer.device, capturer.streams[open]));
    for (; !capturer.should_stop; open = 1 - open) {
        seam_sleep_ns(CUSEAM_MILLISECONDS(2));
        if (!capturer.overlaps) {
            end_capture(capturer.streams[open]);
            seam_sleep_ns(CUSEAM_MILLISECONDS(2));
        }
        must(cuseam_capture_begin(capturer.device, capturer.streams[1 - open]));
        if (capturer.overlaps) end_capture(capturer.streams[open]);
    }
    end_capture(capturer.streams[open]);
}

static void start_company(const workload *shared, uint64_t period) {
    test_keep_busy(shared->device, 1);
    capturer.overlaps = period % 2;
    capturer.should_stop = false;
    if (capturer.device) must(seam_thread_start(&capturer.thread, capture, NULL));
}

static void stop_company(void) {
    capturer.should_stop = true;
    if (capturer.device) seam_thread_join(&capturer.thread);
    test_stop_keeping_busy();
}

static uint64_t run_period(const workload *shared, uint64_t count, uint64_t period, uint64_t deadline_ns) {
    static worker workers[MOST_THREADS];
    uint64_t rounds = 0;
    start_company(shared, period);
    for (uint64_t i = 0; i < count; i++) {
        workers[i] = (worker){.shared = shared, .seed = period * count + i, .deadline_ns = deadline_ns};
        if (seam_thread_start(&workers[i].thread, work, &workers[i]) != CUSEAM_OK)
            must(test_thread_failed(seam_message()));
    }
    for (uint64_t i = 0; i < count; i++) {
        seam_thread_join(&workers[i].thread);
        rounds += workers[i].rounds;
    }
    stop_company();
    return rounds;
}

static bool has_thread(const char *name) {
    glob_t files;
    bool found = false;
    if (glob("/proc/self/task/*/comm", 0, NULL, &files) != 0) abort();
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        char line[32];
        FILE *file = fopen(files.gl_pathv[i], "re");
        if (!file) continue; /* the thread has ended */
        found = fgets(line, sizeof line, file) && seam_starts_with(line, name);
        (void)fclose(file);
    }
    globfree(&files);
    return found;
}

/* A gauge that says nothing here stays 0: the host device's free memory is the whole machine's. */
static void read_gauges(const workload *shared, int64_t threads_before, int64_t values[GAUGE_COUNT]) {
    int64_t free_memory;
    must(cuseam_device_sync(shared->device));
    must(cuseam_device_trim(shared->device));
    must(cuseam_device_attribute(shared->device, CUSEAM_ATTRIBUTE_FREE_MEMORY, &free_memory));
    /* The one thread for slow releases starts when it is first needed, which may be after the warm-up. */
    const bool reclaims = has_thread("cuseam-reclaim");
    values[THREADS] = usage_threads(threads_before + reclaims) - reclaims;
    values[DESCRIPTORS] = usage_descriptors();
    values[HEAP] = USAGE_IS_SANITIZED ? 0 : usage_heap() / KIB;
    values[RESIDENT] = USAGE_IS_SANITIZED ? 0 : usage_resident() / KIB;
    values[DEVICE_MEMORY] = shared->info.vendor == CUSEAM_VENDOR_HOST
                                ? 0
                                : ((int64_t)shared->info.memory_size - free_memory) / KIB;
}

static bool stays_flat(const workload *shared, const settings *chosen) {
    int64_t values[GAUGE_COUNT], warm[GAUGE_COUNT] = {0}, end[GAUGE_COUNT] = {0};
    uint64_t rounds = 0;
    const uint64_t began = seam_now_ns(), length = CUSEAM_MILLISECONDS(1000) * chosen->seconds / PERIODS;
    /* On the host device this starts the default stream's thread, which a release may do at any time. */
    must(cuseam_stream_call(shared->device, test_empty_call, NULL, CUSEAM_DEFAULT_STREAM));
    printf("%8s %9s", "seconds", "rounds");
    for (int i = 0; i < GAUGE_COUNT; i++) printf(" %13s", gauges[i].name);
    for (uint64_t period = 0; period < PERIODS; period++) {
        rounds += run_period(shared, chosen->threads, period, began + (period + 1) * length);
        read_gauges(shared, warm[THREADS], values);
        printf("\n%8.1f %9" PRIu64, (double)(seam_now_ns() - began) / 1e9, rounds);
        for (int i = 0; i < GAUGE_COUNT; i++) {
            printf(" %13" PRId64, values[i]);
            if (period < WARM_UP_PERIODS && values[i] > warm[i]) warm[i] = values[i];
            if (period <= PERIODS - gauges[i].last_readings || values[i] < end[i]) end[i] = values[i];
        }
        if (period < WARM_UP_PERIODS) printf("  (warm-up)");
    }
    printf("\n");

    bool flat = true;
    for (int i = 0; i < GAUGE_COUNT; i++) {
        const int64_t growth = end[i] - warm[i];
        const char *verdict = growth <= gauges[i].slack ? "flat" : "FAILED";
        printf("%-13s %+" PRId64 " since the warm-up, where %" PRId64 " is allowed: %s\n", gauges[i].name,
               growth, gauges[i].slack, warm[i] || growth ? verdict : "reads 0 here");
        flat = flat && growth <= gauges[i].slack;
    }
    return flat;
}

static void lose_device(const workload *shared) {
    const OpaqueCUdeviceptr nowhere = cuseam_ptr_from_address(4096);
    const uint32_t one = 1;
    OpaqueCUdeviceptr memory;
    if (CUSEAM_IS_NULL(shared->affine)) {
        printf("skipped the illegal access: the device runs no kernels\n");
        return;
    }
    must(CUSEAM_LAUNCH(shared->device, shared->affine, cuseam_grid_1d(1, 1), CUSEAM_DEFAULT_STREAM, nowhere,
                       one, one, one));
    if (cuseam_device_sync(shared->device) != CUSEAM_ERROR_DEVICE_LOST ||
        cuseam_alloc(shared->device, 1, &memory) != CUSEAM_ERROR_DEVICE_LOST)
        must(test_thread_failed("an illegal access did not give CUSEAM_ERROR_DEVICE_LOST"));
    printf("after an illegal access: %s\n", cuseam_last_error());
}

static bool read_number(const char *text, uint64_t most, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return !*end && *number >= 1 && *number <= most;
}

static bool read_option(const char *name, const char *value, settings *chosen) {
    if (!value) return false;
    if (strcmp(name, "--seconds") == 0) return read_number(value, UINT32_MAX, &chosen->seconds);
    if (strcmp(name, "--threads") == 0) return read_number(value, MOST_THREADS, &chosen->threads);
    if (strcmp(name, "--mib") == 0) return read_number(value, KIB, &chosen->largest_mib);
    chosen->selector = value;
    return strcmp(name, "--device") == 0;
}

int main(int argc, char **argv) {
    settings chosen = {.selector = "any", .seconds = 180, .threads = 8, .largest_mib = 32};
    for (int i = 1; i < argc; i += 2) {
        if (read_option(argv[i], argv[i + 1], &chosen)) continue;
        (void)fprintf(stderr,
                      "usage: %s [--device SELECTOR] [--seconds N] [--threads N] [--mib LARGEST_TRANSFER]\n",
                      argv[0]);
        return 2;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    /* Otherwise glibc raises this threshold, and each thread's arena then keeps megabytes that were freed. */
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);

    workload shared;
    cuseam_instance_options options = test_options();
    options.cache_dir = test_build_path("load-cache");
    must(cuseam_instance_create(&options, &instance));
    must(workload_prepare(&shared, instance, chosen.selector, chosen.largest_mib * KIB * KIB));
    prepare_capturer(&shared);
    printf("%" PRIu64 " threads on %s (%s). A round is:", chosen.threads, shared.info.selector,
           shared.info.name);
    for (int i = 0; i < WORKLOAD_STEP_COUNT; i++)
        printf("%s %s%s", i ? "," : "", workload_steps[i].name,
               workload_can_run(&shared, &workload_steps[i]) ? "" : " (skipped: not available)");
    printf(".\n");

    const bool flat = stays_flat(&shared, &chosen);
    lose_device(&shared);
    must(cuseam_device_close(shared.device));
    must(cuseam_instance_destroy(instance));
    workload_release(&shared);

    char violation[256];
    if (test_fake() && test_fake()->take_violations(violation)) must(test_thread_failed(violation));
    printf("every result was right, and the device closed cleanly\n");
    printf("%s\n", flat ? "PASSED" : "FAILED: what the process holds did not stay flat");
    return flat ? 0 : 1;
}
