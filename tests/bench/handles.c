/* Time and heap for one handle, among many and among a tenth as many: a ratio near 1 is linear growth. It
   runs on the host device, where the cost is cuseam's own, and on a GPU for the kinds that only a GPU has. */
#include "bench.h"
#include "support/usage.h"

#include <sys/resource.h>

#define MUST CUSEAM_ASSERT_OK

enum { MANY = 100000, MOST_ROUNDS = 5, SIZE = 256 };
enum { CREATE, USE, DESTROY, CLOSE, PHASE_COUNT };

typedef union handle {
    OpaqueCUdeviceptr memory;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    OpaqueCUgraphExec graph;
    cuseam_timeline *timeline;
} handle;

static cuseam_device *device;
static OpaqueCUstream stream;
static handle handles[MANY];

static void on_memory(int phase, handle *one) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    if (phase == CREATE) MUST(cuseam_alloc(device, SIZE, &one->memory));
    if (phase == USE) MUST(cuseam_memory_get_info(device, cuseam_ptr_add(one->memory, SIZE / 2), &info));
    if (phase == DESTROY) MUST(cuseam_free(device, one->memory));
}

static void on_stream(int phase, handle *one) {
    bool done;
    if (phase == CREATE) MUST(cuseam_stream_create(device, NULL, &one->stream));
    if (phase == USE) MUST(cuseam_stream_query(device, one->stream, &done));
    if (phase == DESTROY) MUST(cuseam_stream_destroy(device, one->stream));
}

static void on_event(int phase, handle *one) {
    bool done;
    if (phase == CREATE) MUST(cuseam_event_create(device, NULL, &one->event));
    if (phase == USE) MUST(cuseam_event_query(device, one->event, &done));
    if (phase == DESTROY) MUST(cuseam_event_destroy(device, one->event));
}

static void on_timeline(int phase, handle *one) {
    if (phase == CREATE) MUST(cuseam_timeline_create(device, &one->timeline));
    if (phase == USE) MUST(cuseam_timeline_signal(device, one->timeline, 1));
    if (phase == DESTROY) MUST(cuseam_timeline_destroy(device, one->timeline));
}

static void on_graph(int phase, handle *one) {
    if (phase == CREATE) MUST(cuseam_capture_begin(device, stream));
    if (phase == CREATE) MUST(cuseam_capture_end(device, stream, &one->graph));
    if (phase == USE) MUST(cuseam_graph_launch(device, one->graph, stream));
    if (phase == DESTROY) MUST(cuseam_graph_destroy(device, one->graph));
}

typedef struct kind {
    const char *name, *selector;
    void (*act)(int phase, handle *one);
    size_t many;
} kind;

static const kind kinds[] = {{"host allocations", "host", on_memory, MANY},
                             {"host streams", "host", on_stream, MANY},
                             {"host events", "host", on_event, MANY},
                             {"host timelines", "host", on_timeline, CUSEAM_MAX_TIMELINE_COUNT},
                             {"GPU allocations", "cuda", on_memory, MANY},
                             {"GPU events", "cuda", on_event, MANY},
                             {"GPU graphs", "cuda", on_graph, MANY}};

/* Handles are made in order, and used and destroyed out of it. */
static double time_phase(const kind *of, int phase, size_t count) {
    const size_t stride = phase == CREATE ? 1 : 7919;
    const uint64_t began = bench_now_ns();
    if (phase == CLOSE) MUST(cuseam_device_close(device));
    for (size_t i = 0; phase != CLOSE && i < count; i++) of->act(phase, &handles[i * stride % count]);
    return (double)(bench_now_ns() - began) / (double)count;
}

/* Returns the heap for a handle. */
static double run_round(const kind *of, size_t count, double times[PHASE_COUNT]) {
    MUST(cuseam_device_open(bench_instance, of->selector, &device));
    MUST(cuseam_stream_create(device, NULL, &stream));
    const int64_t heap_before = usage_heap();
    times[CREATE] = time_phase(of, CREATE, count);
    const int64_t heap = usage_heap() - heap_before;
    times[USE] = time_phase(of, USE, count);
    times[DESTROY] = time_phase(of, DESTROY, count);
    (void)time_phase(of, CREATE, count);
    times[CLOSE] = time_phase(of, CLOSE, count);
    return (double)heap / (double)count;
}

static void measure(const kind *of) {
    static const char *const phases[] = {"create", "use", "destroy", "close"};
    const uint32_t rounds = bench_is_quick() || strcmp(of->selector, "host") != 0 ? 1 : MOST_ROUNDS;
    const size_t counts[] = {of->many, of->many / 10};
    double samples[PHASE_COUNT][2 * MOST_ROUNDS], heap[2], times[PHASE_COUNT];
    char name[64], labels[2][32];
    for (size_t size = 0; size < 2; size++) {
        (void)snprintf(labels[size], sizeof labels[size], "one of %zu", counts[size]);
        for (uint32_t round = 0; round < rounds; round++) {
            const double bytes = run_round(of, counts[size], times);
            if (round == 0) heap[size] = bytes;
            for (int phase = 0; phase < PHASE_COUNT; phase++)
                samples[phase][size * rounds + round] = times[phase];
        }
    }
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        /* Quadratic growth would give 10; the rest is for the caches, which hold a tenth and not all. A
           timeline's destroy looks at every other, and so their number is limited. */
        const bool has_goal = of->act != on_timeline || phase != DESTROY;
        (void)snprintf(name, sizeof name, "%s: %s", of->name, phases[phase]);
        bench_report(&(bench_case){.name = name,
                                   .rounds = rounds,
                                   .contenders = {{.name = labels[0]},
                                                  {.name = labels[1],
                                                   .goal = has_goal ? BENCH_AT_MOST_TIMES : BENCH_NO_GOAL,
                                                   .target = 4}}},
                     samples[phase]);
    }
    printf("%s: heap for %s: %.0f bytes; for %s: %.0f bytes\n", of->name, labels[0], heap[0], labels[1],
           heap[1]);
}

static bool has_descriptors_for(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
    limit.rlim_cur = limit.rlim_max;
    return limit.rlim_max > count + 64 && setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
    MUST(cuseam_instance_create(NULL, &bench_instance));
    for (const kind *of = kinds; of < kinds + sizeof kinds / sizeof *kinds; of++) {
        if (!bench_wanted(of->name)) continue;
        if (strcmp(of->selector, "host") != 0 && !bench_device) {
            MUST(cuseam_instance_destroy(bench_instance));
            bench_open(NULL);
        }
        if (of->act == on_timeline && !has_descriptors_for(of->many))
            bench_skip_case(of->name, "the process may not have a descriptor for each");
        else
            measure(of);
    }
    return bench_end();
}
