#include "sweep.h"

#include "base/message.h"
#include "base/text.h"
#include "libc_faults.h"
#include "posix.h"

typedef enum fault_kind { FAULT_DRIVER, FAULT_ALLOCATION, FAULT_OS_CALL, FAULT_DESCRIPTORS } fault_kind;
typedef struct fault {
    fault_kind kind;
    bool is_permanent;
    int code; /* the driver's result, or how many descriptors are spare */
    cuseam_status status;
} fault;

static struct run {
    const fault *fault;
    uint64_t nth, steps;
    unsigned attempt, failed_steps;
    _Atomic unsigned logged_errors; /* the threads that release log too */
    bool is_armed;
    char problem[1024]; /* the first one; it is reported once Criterion has descriptors again */
} run;

static const fake_control *fake;
static int (*release_context)(int device);
static char folder[] = "/tmp/cuseam-faults-XXXXXX";

#define RECORD_PROBLEM(...) (void)(*run.problem || snprintf(run.problem, sizeof run.problem, __VA_ARGS__))

void sweep_check(bool holds, const char *condition) {
    if (!holds) RECORD_PROBLEM("%s does not hold", condition);
}

static const char *first_failure(void) {
    if (run.fault->kind == FAULT_DESCRIPTORS) return run.steps >= run.nth ? "descriptors" : "";
    return run.fault->kind == FAULT_DRIVER ? fake->first_failure() : libc_first_failure();
}

bool sweep_fault_has_occurred(void) {
    return run.is_armed && *first_failure();
}

unsigned sweep_attempt(void) {
    return run.attempt;
}

const char *sweep_path(const char *name) {
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void set_fault(uint64_t nth) {
    const fault *set = run.fault;
    if (set->kind == FAULT_DRIVER)
        fake->fail(NULL, nth, set->code, set->is_permanent);
    else if (set->kind != FAULT_DESCRIPTORS)
        libc_fail(set->kind == FAULT_ALLOCATION, nth, set->is_permanent);
    else if (nth == 0)
        test_restore_descriptors();
}

void sweep_step_begin(void) {
    cuseam_set_last_error(CUSEAM_OK, "");
    if (run.is_armed && ++run.steps == run.nth && run.fault->kind == FAULT_DESCRIPTORS)
        test_limit_descriptors((unsigned)run.fault->code);
}

static bool first_failure_is_one_of(const char *names) {
    char word[64];
    snprintf(word, sizeof word, " %s ", first_failure());
    return strstr(names, word) != NULL;
}

static bool error_matches_driver_fault(const char *call, cuseam_status status, const char *message) {
    char code[16];
    snprintf(code, sizeof code, "%d)", run.fault->code);
    /* A driver that does not answer these lacks the function or the feature. */
    if (first_failure_is_one_of(" cuGetProcAddress ") && status == CUSEAM_ERROR_NO_DRIVER) return true;
    if (first_failure_is_one_of(" cuGetProcAddress cuDeviceGetAttribute "))
        if (status == CUSEAM_ERROR_UNSUPPORTED || status == CUSEAM_ERROR_INVALID_ARGUMENT) return true;
    if (!strstr(message, code)) return false;
    /* The real driver says no more than "unknown error" to a handle that is not its own. */
    if (status == CUSEAM_ERROR_INVALID_ARGUMENT || status == CUSEAM_ERROR_INVALID_MESSAGE)
        return run.fault->status == CUSEAM_ERROR_DRIVER &&
               (strstr(call, "import") || strstr(call, "map_") || strstr(call, "receive"));
    return status == run.fault->status || (status == CUSEAM_ERROR_DRIVER && strstr(message, "cuInit"));
}

static bool error_matches_fault(const char *call, cuseam_status status, const char *message) {
    switch (run.fault->kind) {
    case FAULT_DRIVER: return error_matches_driver_fault(call, status, message);
    case FAULT_ALLOCATION: return status == CUSEAM_ERROR_OUT_OF_MEMORY && strstr(message, "memory");
    default:
        /* The driver's import gives this code for a wrong handle too. */
        if (run.fault->kind == FAULT_OS_CALL &&
            strstr(message, "cuMemImportFromShareableHandle: CUDA_ERROR_OPERATING_SYSTEM"))
            return true;
        return (status == CUSEAM_ERROR_SYSTEM || status == CUSEAM_ERROR_OUT_OF_MEMORY) && *message;
    }
}

cuseam_status sweep_step_end(cuseam_status wanted, cuseam_status got, const char *call) {
    if (got == wanted) return CUSEAM_OK;
    run.failed_steps++;
    if (!sweep_fault_has_occurred() || run.attempt > 0 ||
        !error_matches_fault(call, got, cuseam_last_error()))
        RECORD_PROBLEM("%s gave %s \"%.600s\"%s", call, cuseam_status_name(got), cuseam_last_error(),
                       run.attempt ? " after the fault had passed" : "");
    return got == CUSEAM_OK ? CUSEAM_ERROR_FOREIGN : got;
}

static unsigned char pattern[4096];

cuseam_status sweep_upload_pattern(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed,
                                   OpaqueCUstream stream) {
    test_pattern_fill(pattern, size, seed);
    STEP(cuseam_upload(device, memory, pattern, size, stream));
    return CUSEAM_OK;
}

cuseam_status sweep_check_pattern(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed,
                                  OpaqueCUstream stream) {
    /* A download that was left queued by the attempt before may still write to its own bytes. */
    static unsigned char downloaded[2][sizeof pattern];
    memset(downloaded[run.attempt], 0, size);
    STEP(cuseam_download(device, downloaded[run.attempt], memory, size, stream));
    STEP(cuseam_stream_sync(device, stream));
    EXPECT(test_pattern_holds(downloaded[run.attempt], size, seed));
    return CUSEAM_OK;
}

static void count_errors(cuseam_log_level level, const char *message, void *user) {
    (void)message, (void)user;
    if (level == CUSEAM_LOG_ERROR) run.logged_errors++;
}

cuseam_instance_options sweep_options(void) {
    return (cuseam_instance_options){.struct_size = sizeof(cuseam_instance_options),
                                     .log = count_errors,
                                     .log_level = CUSEAM_LOG_DEBUG,
                                     .cache_dir = sweep_path("cache/kernels"),
                                     .staging_size = 1 << 20,
                                     .staging_threads = 3};
}

static cuseam_status close_all(void) {
    cuseam_instance *closing = instance;
    instance = NULL;
    device = NULL;
    STEP(cuseam_instance_destroy(closing));
    return CUSEAM_OK;
}

/* The driver objects that stay when one call fails: the one that it was to release, and what that holds. */
static uint64_t allowed_leak_count(void) {
    if (!sweep_fault_has_occurred() || run.fault->kind != FAULT_DRIVER) return 0;
    if (run.fault->is_permanent) return UINT64_MAX;
    if (first_failure_is_one_of(" cuMemUnmap cuCtxPushCurrent cuMipmappedArrayDestroy "
                                "cuGraphicsUnregisterResource cuModuleUnload "))
        return 3;
    /* A graph that stays also keeps the address of what it allocates. */
    if (first_failure_is_one_of(" cuGraphExecDestroy cuGraphDestroy ")) return 2;
    return strstr(first_failure(), "Destroy") ||
           first_failure_is_one_of(" cuMemFree cuMemFreeAsync cuStreamSynchronize cuMemFreeHost "
                                   "cuMemHostUnregister cuMemRelease cuMemAddressFree "
                                   "cuDevicePrimaryCtxRelease ");
}

static void check_for_leaks(libc_resources before, uint64_t objects_before) {
    char violation[256];
    const uint64_t objects = fake->live(NULL) - objects_before;
    const bool driver_has_failed = run.fault->kind == FAULT_DRIVER && sweep_fault_has_occurred();
    /* The next run must not meet this one's context. */
    while (driver_has_failed && fake->live("context")) cr_assert(release_context(0) == 0);
    /* What a lost device held goes with its context, so that is no failure. */
    const bool is_reported =
        run.failed_steps || run.logged_errors || run.fault->status == CUSEAM_ERROR_DEVICE_LOST;
    const bool violated = fake->take_violations(violation);
    /* A close that cannot enter the context still frees host memory, and the driver refuses its other calls.
     */
    const bool closed_without_context = violated && first_failure_is_one_of(" cuCtxPushCurrent ") &&
                                        strstr(violation, "no context is current");
    if (violated && !closed_without_context) RECORD_PROBLEM("the driver saw a violation: %s", violation);
    if (objects > allowed_leak_count() && !closed_without_context)
        RECORD_PROBLEM("%d driver objects were leaked", (int)objects);
    if (objects && !is_reported) RECORD_PROBLEM("a failed clean-up was not reported");

    const libc_resources after = libc_resources_in_use();
    if (after.blocks != before.blocks) RECORD_PROBLEM("%d blocks were leaked", after.blocks - before.blocks);
    if (after.threads != before.threads) RECORD_PROBLEM("a thread was not joined");
    /* A page that the driver did not unregister stays mapped. */
    if (after.mappings - before.mappings > (int)objects) RECORD_PROBLEM("a mapping was leaked");
    /* Each of the fake's exportable blocks has a descriptor. */
    if (after.descriptors - before.descriptors > (int)objects) RECORD_PROBLEM("a descriptor was leaked");
}

/* Returns whether the run met its fault. */
static bool run_once(const workflow *flow, const fault *set, uint64_t nth) {
    const libc_resources before = libc_resources_in_use();
    const uint64_t objects_before = fake->live(NULL);
    run = (struct run){.fault = set, .nth = nth};
    if (!flow->opens_device) {
        const cuseam_instance_options options = sweep_options();
        OK(cuseam_instance_create(&options, &instance));
        OK(cuseam_device_open(instance, test_selector(), &device));
    }

    run.is_armed = true;
    set_fault(nth);
    const cuseam_status status = flow->run();
    const bool may_recover = flow->opens_device
                                 ? status == CUSEAM_ERROR_OUT_OF_MEMORY || status == CUSEAM_ERROR_SYSTEM
                                 : status != CUSEAM_OK && status != CUSEAM_ERROR_DEVICE_LOST;
    if (may_recover && !set->is_permanent && sweep_fault_has_occurred()) {
        set_fault(0);
        run.attempt = 1;
        flow->run();
        run.attempt = 0;
    }
    close_all();
    set_fault(0);

    check_for_leaks(before, objects_before);
    static const char *const kinds[] = {"driver call", "allocation", "OS call", "step"};
    cr_assert(!*run.problem, "on %s, with %s %d (%s, %d) failing %s: %s", test_selector(), kinds[set->kind],
              (int)nth, first_failure(), set->code, set->is_permanent ? "from then on" : "once", run.problem);
    return sweep_fault_has_occurred();
}

static void sweep_faults(const workflow *flow, const fault *faults, size_t count) {
    for (const fault *each = faults; each < faults + count; each++) {
        uint64_t nth = 1;
        while (run_once(flow, each, nth)) nth++;
        cr_assert(nth > 1 || each->kind == FAULT_OS_CALL || each->kind == FAULT_ALLOCATION,
                  "no fault was met");
    }
}

static void use_fake(const char *version, const char *settings) {
    test_use_fake(version, settings);
    fake = test_fake();
    test_open();
    release_context = (int (*)(int))test_driver_function("cuDevicePrimaryCtxRelease", 11000);
    test_close();
}

static void remove_folder(void) {
    (void)test_remove_folder(folder);
}

void sweep(const workflow *flow) {
    static const fault of_libc[] = {{.kind = FAULT_ALLOCATION},
                                    {.kind = FAULT_ALLOCATION, .is_permanent = true},
                                    {.kind = FAULT_OS_CALL},
                                    {.kind = FAULT_OS_CALL, .is_permanent = true},
                                    {.kind = FAULT_DESCRIPTORS},
                                    {.kind = FAULT_DESCRIPTORS, .is_permanent = true},
                                    {.kind = FAULT_DESCRIPTORS, .code = 1},
                                    {.kind = FAULT_DESCRIPTORS, .code = 2},
                                    {.kind = FAULT_DESCRIPTORS, .code = 4}};
    static const fault of_driver[] = {{FAULT_DRIVER, false, RESULT_UNKNOWN, CUSEAM_ERROR_DRIVER},
                                      {FAULT_DRIVER, false, RESULT_OUT_OF_MEMORY, CUSEAM_ERROR_OUT_OF_MEMORY},
                                      {FAULT_DRIVER, false, RESULT_ILLEGAL_ADDRESS, CUSEAM_ERROR_DEVICE_LOST},
                                      {FAULT_DRIVER, true, RESULT_UNKNOWN, CUSEAM_ERROR_DRIVER},
                                      {FAULT_DRIVER, true, RESULT_OUT_OF_MEMORY, CUSEAM_ERROR_OUT_OF_MEMORY},
                                      {FAULT_DRIVER, true, RESULT_ILLEGAL_ADDRESS, CUSEAM_ERROR_DEVICE_LOST}};
    cr_assert(mkdtemp(folder) && atexit(remove_folder) == 0);
    test_set_environment("CUSEAM_PLUGIN_PATH", NULL);
    test_set_environment("CUSEAM_NVRTC", test_build_path(TEST_FAKE_NVRTC));
    libc_watch();
    use_fake("13.0", "memory=65536");
    if (flow->prepare) flow->prepare();

    if (!flow->needs_gpu) {
        test_set_environment("CUSEAM_TEST_DEVICE", "host");
        sweep_faults(flow, of_libc, SEAM_LENGTH(of_libc));
        test_set_environment("CUSEAM_TEST_DEVICE", "cuda");
    }
    sweep_faults(flow, of_libc, SEAM_LENGTH(of_libc));
    if (flow->no_driver_calls) return;
    sweep_faults(flow, of_driver, SEAM_LENGTH(of_driver));
    /* An old driver, on which features are emulated. */
    use_fake("12.0", "no_pools");
    sweep_faults(flow, of_driver, 1);
}
