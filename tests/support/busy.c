#include "busy.h"

#ifndef _WIN32
#include <unistd.h>
#endif

bool test_is_on_host(void) {
    return strcmp(test_selector(), "host") == 0;
}

bool test_is_on_real_gpu(void) {
    return !test_is_on_host() && !test_fake();
}

bool test_has_first_plugin(void) {
    const char *release = getenv("CUSEAM_TEST_PLUGIN_RELEASE");
    return release && strcmp(release, "1.0") == 0;
}

const fake_control *test_require_fake(const char *why) {
    const fake_control *fake = test_is_on_host() ? NULL : test_fake();
    if (!fake) cr_skip_test("only a fake driver %s", why);
    return fake;
}

void test_open_with_alarm(void) {
#ifndef _WIN32
    if (test_is_on_real_gpu()) alarm(20);
#endif
    test_open();
}

cuseam_device *test_open_another(cuseam_instance *owner) {
    cuseam_device *opened;
    OK(cuseam_device_open(owner, test_selector(), &opened));
    return opened;
}

uint64_t test_patience(void) {
    return CUSEAM_MILLISECONDS(test_is_on_real_gpu() ? 2500 : 20000);
}

uint64_t test_freezes(void) {
    return test_fake() ? test_fake()->freezes() : 0;
}

struct test_gate {
    cuseam_device *owner;
    cuseam_timeline *timeline; /* null for host functions */
    uint64_t value, deadline_ns;
    test_thread *keeper; /* while it is shut */
    atomic_bool should_open;
    _Atomic uint64_t opened_value;
};

test_gate *test_gate_create(cuseam_device *owner, test_gate_kind kind) {
    static test_gate gates[32];
    static size_t count;
    cr_assert(count < sizeof gates / sizeof *gates);
    test_require(kind == TEST_GATE_TIMELINE ? CUSEAM_FEATURE_TIMELINES : CUSEAM_FEATURE_HOST_FUNCTIONS);
    test_gate *gate = &gates[count++];
    gate->owner = owner;
    if (kind == TEST_GATE_TIMELINE) OK(cuseam_timeline_create(owner, &gate->timeline));
    return gate;
}

static cuseam_status keep_shut(void *argument) {
    test_gate *gate = argument;
    const uint64_t began = seam_now_ns();
    while (!gate->should_open && seam_now_ns() < gate->deadline_ns) seam_back_off(began);
    const bool is_in_time = gate->should_open;
    gate->opened_value = gate->value;
    if (gate->timeline) CUSEAM_TRY(cuseam_timeline_signal(gate->owner, gate->timeline, gate->value));
    return is_in_time ? CUSEAM_OK : CUSEAM_ERROR_TIMEOUT;
}

/* What a host function waits for. */
typedef struct ticket {
    const test_gate *gate;
    uint64_t value;
} ticket;

static void wait_at_gate(cuseam_status status, void *argument) {
    ticket *own = argument;
    (void)status;
    for (const uint64_t began = seam_now_ns(); own->gate->opened_value < own->value;) seam_back_off(began);
    free(own);
}

static cuseam_status queue_host_function(const test_gate *gate, cuseam_device *on, OpaqueCUstream stream) {
    ticket *own = malloc(sizeof *own);
    if (!own) abort();
    *own = (ticket){gate, gate->value};
    return cuseam_stream_call(on, wait_at_gate, own, stream);
}

void test_gate_block(test_gate *gate, cuseam_device *on, OpaqueCUstream stream) {
    if (!gate->keeper) {
        gate->value++;
        gate->deadline_ns = seam_deadline(test_patience());
        gate->should_open = false;
        gate->keeper = test_thread_start(keep_shut, gate);
    }
    OK(gate->timeline ? cuseam_timeline_wait_async(on, gate->timeline, gate->value, stream)
                      : queue_host_function(gate, on, stream));
}

bool test_gate_open(test_gate *gate) {
    gate->should_open = true;
    const cuseam_status status = test_thread_join(gate->keeper);
    gate->keeper = NULL;
    if (status != CUSEAM_ERROR_TIMEOUT) OK(status);
    return status == CUSEAM_OK;
}

const char test_slow_kernels_ptx[] =
    ".version 7.0\n"
    ".target sm_52\n"
    ".address_size 64\n"

    ".visible .entry spin(.param .u32 milliseconds) {\n"
    "  .reg .u32 %m; .reg .u64 %now, %end; .reg .pred %early;\n"
    "  ld.param.u32 %m, [milliseconds]; mov.u64 %now, %globaltimer; mad.wide.u32 %end, %m, 1000000, %now;\n"
    "again:\n"
    "  mov.u64 %now, %globaltimer; setp.lt.u64 %early, %now, %end; @%early bra again; ret;\n"
    "}\n"

    ".visible .entry deep(.param .u64 out, .param .u32 to, .param .u32 from) {\n"
    "  .local .align 4 .b8 depot[2048]; .reg .u32 %r<3>; .reg .u64 %a<4>;\n"
    "  ld.param.u32 %r0, [to]; ld.param.u32 %r1, [from]; ld.param.u64 %a3, [out]; mov.u64 %a0, depot;\n"
    "  mad.wide.u32 %a1, %r0, 4, %a0; st.local.u32 [%a1], %r0;\n"
    "  mad.wide.u32 %a2, %r1, 4, %a0; ld.local.u32 %r2, [%a2]; st.global.u32 [%a3], %r2; ret;\n"
    "}\n";

static struct {
    seam_thread thread;
    cuseam_device *device;
    OpaqueCUstream stream;
    OpaqueCUevent done[2];
    OpaqueCUmodule module; /* null on a device without kernels */
    OpaqueCUfunction spin;
    int milliseconds;
    atomic_bool should_stop;
} feeder;

static void queue_work(int turn) {
    MUST(cuseam_event_sync(feeder.device, feeder.done[turn]));
    MUST(CUSEAM_IS_NULL(feeder.module)
             ? cuseam_stream_call(feeder.device, test_sleep_call, &feeder.milliseconds, feeder.stream)
             : CUSEAM_LAUNCH(feeder.device, feeder.spin, cuseam_grid_1d(1, 1), feeder.stream,
                             feeder.milliseconds));
    MUST(cuseam_event_record(feeder.device, feeder.done[turn], feeder.stream));
}

static void feed(void *unused) {
    (void)unused;
    for (int turn = 0; !feeder.should_stop; turn ^= 1) queue_work(turn);
}

void test_keep_busy(cuseam_device *on, int milliseconds_each) {
    const cuseam_event_options options = {sizeof options, CUSEAM_EVENT_BLOCKING};
    cuseam_support kernels;
    feeder.device = on;
    feeder.module = (OpaqueCUmodule){{0}};
    feeder.milliseconds = milliseconds_each;
    feeder.should_stop = false;
    MUST(cuseam_device_feature(on, CUSEAM_FEATURE_KERNELS, &kernels));
    if (kernels != CUSEAM_SUPPORT_ABSENT) {
        MUST(cuseam_module_load(on, test_slow_kernels_ptx, strlen(test_slow_kernels_ptx), &feeder.module));
        MUST(cuseam_module_function(on, feeder.module, "spin", &feeder.spin));
    }
    MUST(cuseam_stream_create(on, NULL, &feeder.stream));
    for (int turn = 0; turn < 2; turn++) {
        MUST(cuseam_event_create(on, &options, &feeder.done[turn]));
        queue_work(turn);
    }
    MUST(seam_thread_start(&feeder.thread, feed, NULL));
}

void test_stop_keeping_busy(void) {
    feeder.should_stop = true;
    seam_thread_join(&feeder.thread);
    MUST(cuseam_stream_sync(feeder.device, feeder.stream));
    MUST(cuseam_stream_destroy(feeder.device, feeder.stream));
    for (int turn = 0; turn < 2; turn++) MUST(cuseam_event_destroy(feeder.device, feeder.done[turn]));
    MUST(cuseam_module_destroy(feeder.device, feeder.module));
}

static struct {
    OpaqueCUstream stream;
    OpaqueCUdeviceptr word;
    OpaqueCUfunction affine; /* null on a device without kernels */
    bool can_capture;
} bystander;

void test_bystander_prepare(void) {
    bystander.stream = test_new_stream();
    bystander.word = test_alloc(4);
    bystander.can_capture = test_support(CUSEAM_FEATURE_GRAPHS) != CUSEAM_SUPPORT_ABSENT;
    if (test_support(CUSEAM_FEATURE_KERNELS))
        bystander.affine = test_function(test_load_kernels(), "test_affine");
}

static cuseam_status launch_or_fill(OpaqueCUstream stream) {
    return CUSEAM_IS_NULL(bystander.affine)
               ? cuseam_fill(device, bystander.word, 1, 4, 4, stream)
               : test_launch_affine(bystander.affine, bystander.word, 1, 0, 1, stream);
}

/* The work runs on a stream that is kept. A GPU has few hardware queues, and one of many new streams would
   share the blocked stream's. */
cuseam_status test_bystander_work(bool with_capture) {
    OpaqueCUstream stream;
    OpaqueCUgraphExec graph;
    CUSEAM_TRY(launch_or_fill(bystander.stream));
    CUSEAM_TRY(cuseam_stream_sync(device, bystander.stream));
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &stream));
    if (with_capture && bystander.can_capture) {
        CUSEAM_TRY(cuseam_capture_begin(device, stream));
        CUSEAM_TRY(launch_or_fill(stream));
        CUSEAM_TRY(cuseam_capture_end(device, stream, &graph));
        CUSEAM_TRY(cuseam_graph_destroy_async(device, graph, bystander.stream));
    }
    return cuseam_stream_destroy(device, stream);
}

static void *foreign_stream;

void test_foreign_stream_create(void) {
    enum { NON_BLOCKING = 1 };
    test_require_cuda();
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuStreamCreate", 2000, (void **, unsigned), &foreign_stream, NON_BLOCKING);
    OK(cuseam_context_pop(device));
}

void test_foreign_stream_destroy(void) {
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuStreamDestroy", 4000, (void *), foreign_stream);
    OK(cuseam_context_pop(device));
}

void test_foreign_capture_begin(void) {
    enum { GLOBAL_MODE = 0 };
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuStreamBeginCapture", 10010, (void *, int), foreign_stream, GLOBAL_MODE);
    OK(cuseam_context_pop(device));
}

bool test_foreign_capture_end(void) {
    int (*const end)(void *, void **) =
        (int (*)(void *, void **))test_driver_function("cuStreamEndCapture", 10000);
    void *graph;
    OK(cuseam_context_push(device));
    const bool is_valid = end(foreign_stream, &graph) == 0;
    if (is_valid) TEST_DRIVER("cuGraphDestroy", 10000, (void *), graph);
    OK(cuseam_context_pop(device));
    return is_valid;
}
