/* Releases beside a stream that always has work: what an `_async` one costs its caller, and for how long any
   release holds up another thread's launch and sync. */
#include "bench.h"

#include "base/message.h"
#include "base/os/thread.h"

#include <stdatomic.h>

#define MUST CUSEAM_ASSERT_OK

/* A freeze would hold the other thread up for at least one kernel, which is ten times the target. */
enum { SPIN_MILLISECONDS = 10, SIZE = 32 << 20, CALLER_ROUNDS = 11, BYSTANDER_ROUNDS = 5 };

static const char ptx[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .entry spin(.param .u32 milliseconds) {\n"
    "  .reg .u32 %m; .reg .u64 %now, %end; .reg .pred %early;\n"
    "  ld.param.u32 %m, [milliseconds]; mov.u64 %now, %globaltimer; mad.wide.u32 %end, %m, 1000000, %now;\n"
    "again:\n"
    "  mov.u64 %now, %globaltimer; setp.lt.u64 %early, %now, %end; @%early bra again; ret;\n"
    "}\n"
    ".visible .entry empty() { ret; }\n";

static OpaqueCUfunction spin, empty;
static OpaqueCUstream busy_stream, bystanders_stream;
static atomic_bool should_stop, is_watching;
static _Atomic uint64_t worst_ns, launch_count;

static void feed(void *unused) {
    const uint32_t milliseconds = SPIN_MILLISECONDS;
    OpaqueCUevent done[2];
    (void)unused;
    for (int i = 0; i < 2; i++) MUST(cuseam_event_create(bench_device, NULL, &done[i]));
    for (int i = 0; !should_stop; i ^= 1) {
        MUST(cuseam_event_sync(bench_device, done[i]));
        MUST(CUSEAM_LAUNCH(bench_device, spin, cuseam_grid_1d(1, 1), busy_stream, milliseconds));
        MUST(cuseam_event_record(bench_device, done[i], busy_stream));
    }
}

static void launch_meanwhile(void *unused) {
    (void)unused;
    for (; is_watching; launch_count++) {
        const uint64_t began = bench_now_ns();
        MUST(CUSEAM_LAUNCH(bench_device, empty, cuseam_grid_1d(1, 1), bystanders_stream));
        MUST(cuseam_stream_sync(bench_device, bystanders_stream));
        const uint64_t took = bench_now_ns() - began;
        if (took > worst_ns) worst_ns = took;
    }
}

/* So that a launch which was held up is counted before the worst time is read or cleared. */
static void await_two_launches(void) {
    for (const uint64_t first = launch_count; launch_count < first + 2;) seam_thread_yield();
}

typedef enum kind {
    DEVICE_MEMORY,
    PINNED_MEMORY,
    SMALL_PINNED_MEMORY,
    EXPORTABLE_MEMORY,
    GRAPH,
    MODULE,
    LAST_WITHOUT_FREEZE = MODULE,
    MANAGED_MEMORY,
    EXTERNAL_MEMORY,
    IMAGE,
    SURFACE,
    TEXTURE,
    TIMELINE,
    KIND_COUNT
} kind;

static const char *const names[KIND_COUNT] = {"device memory",     "pinned memory",   "small pinned memory",
                                              "exportable memory", "a graph",         "a module",
                                              "managed memory",    "external memory", "an image",
                                              "a surface",         "a texture",       "a timeline"};

typedef union thing {
    OpaqueCUdeviceptr memory;
    OpaqueCUgraphExec graph;
    OpaqueCUmodule module;
    OpaqueCUexternalMemory external;
    OpaqueCUmipmappedArray image;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    cuseam_timeline *timeline;
} thing;

/* Exportable memory plays a graphics API's. */
static cuseam_exported_memory exported = {.struct_size = sizeof exported};

static cuseam_status make(kind wanted, thing *made) {
    cuseam_device *const on = bench_device;
    const cuseam_external_memory_desc memory_desc = {.struct_size = sizeof memory_desc,
                                                     .handle = exported.handle,
                                                     .allocation_size = exported.allocation_size};
    const cuseam_image_desc image_desc = {.struct_size = sizeof image_desc,
                                          .format = CUSEAM_FORMAT_UINT8,
                                          .channel_count = 4,
                                          .width = 256,
                                          .height = 256};
    OpaqueCUarray array;
    switch (wanted) {
    case DEVICE_MEMORY: return cuseam_alloc(on, SIZE, &made->memory);
    case PINNED_MEMORY: return cuseam_alloc_pinned(on, SIZE, &made->memory, NULL);
    case SMALL_PINNED_MEMORY: return cuseam_alloc_pinned(on, 65536, &made->memory, NULL);
    case EXPORTABLE_MEMORY: return cuseam_alloc_exportable(on, SIZE, CUSEAM_LOCATION_DEVICE, &made->memory);
    case MANAGED_MEMORY: return cuseam_alloc_managed(on, SIZE, &made->memory, NULL);
    case MODULE: return cuseam_module_load(on, ptx, strlen(ptx), &made->module);
    case TIMELINE: return cuseam_timeline_create(on, &made->timeline);
    case GRAPH:
        CUSEAM_TRY(cuseam_capture_begin(on, bench_stream));
        CUSEAM_TRY(CUSEAM_LAUNCH(on, empty, cuseam_grid_1d(1, 1), bench_stream));
        CUSEAM_TRY(cuseam_capture_end(on, bench_stream, &made->graph));
        return cuseam_graph_launch(on, made->graph, bench_stream);
    default: break;
    }
    /* Each of these is made from the one before, which is left to the close. */
    CUSEAM_TRY(cuseam_external_memory_import(on, &memory_desc, &made->external));
    if (wanted == EXTERNAL_MEMORY) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_external_memory_map_image(on, made->external, 0, &image_desc, &made->image));
    if (wanted == IMAGE) return CUSEAM_OK;
    if (wanted == TEXTURE) return cuseam_texture_create(on, made->image, NULL, &made->texture);
    CUSEAM_TRY(cuseam_image_level(on, made->image, 0, &array));
    return cuseam_surface_create(on, array, &made->surface);
}

static cuseam_status release(kind given, thing released, bool is_blocking) {
#define RELEASE(function, handle)                                                                            \
    (is_blocking ? function(bench_device, handle) : function##_async(bench_device, handle, bench_stream))
    switch (given) {
    case GRAPH: return RELEASE(cuseam_graph_destroy, released.graph);
    case MODULE: return RELEASE(cuseam_module_destroy, released.module);
    case EXTERNAL_MEMORY: return RELEASE(cuseam_external_memory_destroy, released.external);
    case IMAGE: return RELEASE(cuseam_image_destroy, released.image);
    case SURFACE: return RELEASE(cuseam_surface_destroy, released.surface);
    case TEXTURE: return RELEASE(cuseam_texture_destroy, released.texture);
    case TIMELINE: return RELEASE(cuseam_timeline_destroy, released.timeline);
    default: return RELEASE(cuseam_free, released.memory);
    }
#undef RELEASE
}

/* Making things may hold others up, so all are made before any is timed. Returns false if the case is out. */
static bool make_all(const char *name, kind wanted, thing *all, size_t count) {
    if (!bench_wanted(name)) return false;
    MUST(cuseam_device_trim(bench_device));
    for (size_t i = 0; i < count; i++) {
        const cuseam_status status = make(wanted, &all[i]);
        if (status == CUSEAM_ERROR_UNSUPPORTED) {
            bench_skip_case(name, cuseam_last_error());
            return false;
        }
        MUST(status);
    }
    return true;
}

static void measure_caller(kind measured) {
    const uint32_t rounds = bench_is_quick() ? 1 : CALLER_ROUNDS;
    thing all[CALLER_ROUNDS];
    double samples[CALLER_ROUNDS];
    char name[64];
    snprintf(name, sizeof name, "async release of %s", names[measured]);
    if (!make_all(name, measured, all, rounds)) return;
    for (uint32_t i = 0; i < rounds; i++) {
        seam_sleep_ns(CUSEAM_MILLISECONDS(1));
        const uint64_t began = bench_now_ns();
        MUST(release(measured, all[i], false));
        samples[i] = (double)(bench_now_ns() - began);
    }
    bench_report(
        &(bench_case){.name = name,
                      .rounds = rounds,
                      .contenders = {{.name = "its caller", .goal = BENCH_UNDER_NS, .target = 50e3}}},
        samples);
}

/* The longest launch and sync from the call until the release has had time to complete. */
static double worst_during(kind measured, const thing *released, bool is_blocking) {
    await_two_launches();
    worst_ns = 0;
    if (released) MUST(release(measured, *released, is_blocking));
    seam_sleep_ns(CUSEAM_MILLISECONDS(is_blocking ? 2 : 3 * SPIN_MILLISECONDS));
    await_two_launches();
    return (double)worst_ns;
}

static void measure_bystander(kind measured) {
    const uint32_t rounds = bench_is_quick() ? 1 : BYSTANDER_ROUNDS;
    thing all[2 * BYSTANDER_ROUNDS];
    double worst[3] = {0};
    seam_thread bystander;
    char name[64];
    snprintf(name, sizeof name, "worst launch, releasing %s", names[measured]);
    if (!make_all(name, measured, all, 2 * rounds)) return;
    is_watching = true;
    MUST(seam_thread_start(&bystander, launch_meanwhile, NULL));
    for (uint32_t i = 0; i < rounds; i++) {
        const double times[] = {worst_during(measured, &all[2 * i], false),
                                worst_during(measured, &all[2 * i + 1], true),
                                worst_during(measured, NULL, false)};
        for (size_t k = 0; k < SEAM_LENGTH(times); k++) worst[k] = times[k] > worst[k] ? times[k] : worst[k];
    }
    is_watching = false;
    seam_thread_join(&bystander);
    /* One sample each, so that the report's median is the worst of all rounds. */
    bench_report(&(bench_case){.name = name,
                               .rounds = 1,
                               .contenders = {{.name = "async", .goal = BENCH_UNDER_NS, .target = 1e6},
                                              {.name = "blocking", .goal = BENCH_UNDER_NS, .target = 1e6},
                                              {.name = "no release"}}},
                 worst);
}

int main(int argc, char **argv) {
    OpaqueCUmodule module;
    OpaqueCUdeviceptr shared;
    seam_thread feeder;
    bench_begin(argc, argv);
    bench_open(NULL);
    MUST(cuseam_stream_create(bench_device, NULL, &busy_stream));
    MUST(cuseam_stream_create(bench_device, NULL, &bystanders_stream));
    MUST(cuseam_module_load(bench_device, ptx, strlen(ptx), &module));
    MUST(cuseam_module_function(bench_device, module, "spin", &spin));
    MUST(cuseam_module_function(bench_device, module, "empty", &empty));
    if (cuseam_alloc_exportable(bench_device, SIZE, CUSEAM_LOCATION_DEVICE, &shared) != CUSEAM_OK)
        bench_skip(cuseam_last_error());
    MUST(cuseam_memory_export(bench_device, shared, &exported));

    MUST(seam_thread_start(&feeder, feed, NULL));
    for (kind each = 0; each < KIND_COUNT; each++) measure_caller(each);
    for (kind each = 0; each <= LAST_WITHOUT_FREEZE; each++) measure_bystander(each);
    should_stop = true;
    seam_thread_join(&feeder);
    cuseam_os_handle_close(&exported.handle);
    return bench_end();
}
