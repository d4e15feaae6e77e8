/* The way in: lookup, what every call goes through, and the controls. */
#include "base/os/process.h"
#include "control.h"
#include "driver.h"

#include <stdarg.h>

typedef void (*any_function)(void);

typedef struct entry {
    const char *name;
    int version;
    unsigned needs;
    any_function function;
} entry;

#define X(member, name, version, needs, count, types) ENTRY_##member,
enum { FAKE_FUNCTIONS(X) ENTRY_COUNT };
#undef X

static CUresult wrong_signature(void) {
    return fake_violation(CUDA_ERROR_INVALID_VALUE, "a function was looked up with another signature");
}

static const entry entries[] = {
#define X(member, name, version, needs, count, types)                                                        \
    {"cu" #name, version, needs, (any_function)fake_entry_##member},
    FAKE_FUNCTIONS(X)
#undef X
#define X(name, version) {"cu" #name, version, ANY_TIME, (any_function)wrong_signature},
        FAKE_OTHER_SIGNATURES(X)
#undef X
};

seam_mutex fake_lock;
_Thread_local bool fake_in_host_function;
static _Thread_local const entry *running;

static atomic_bool has_settings, is_started, is_shut_down;
static uint32_t forks_at_start;
static _Atomic uint64_t call_counts[ENTRY_COUNT], violation_count;
static int waiting_counts[ENTRY_COUNT];
static char first_violation[256];

static struct {
    atomic_bool is_armed;
    char name[64];
    uint64_t countdown;
    CUresult code;
    bool lasts;
    _Atomic uint64_t count;
    _Atomic(const char *) first;
} fault;

__attribute__((constructor)) static void prepare(void) {
    seam_mutex_init(&fake_lock);
    queues_start();
}

CUresult fake_violation(CUresult result, const char *format, ...) {
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *where = running ? running->name : "outside a call";
    (void)fprintf(stderr, "fake driver: violation: %s: %s\n", where, text);
    if (violation_count++ == 0)
        (void)snprintf(first_violation, sizeof first_violation, "%s: %s", where, text);
    return result;
}

const char *fake_running_call(void) {
    return running->name;
}

void fake_count_waiting(int change) {
    if (running) waiting_counts[running - entries] += change;
}

/* `pattern` is "cuName" or "cuName@VERSION". */
static bool matches(const entry *called, const char *pattern) {
    const size_t length = strcspn(pattern, "@");
    return strncmp(called->name, pattern, length) == 0 && called->name[length] == '\0' &&
           (!pattern[length] || strtol(pattern + length + 1, NULL, 10) == called->version);
}

static CUresult inject_fault(const entry *called) {
    if (fault.name[0] ? !matches(called, fault.name) : (called->needs & INFALLIBLE) != 0) return CUDA_SUCCESS;
    if (fault.countdown > 1) {
        fault.countdown--;
        return CUDA_SUCCESS;
    }
    fault.is_armed = fault.lasts;
    if (fault.count++ == 0) fault.first = called->name;
    if (fault.lasts &&
        (fault.code == CUDA_ERROR_ILLEGAL_ADDRESS || fault.code == CUDA_ERROR_MPS_CLIENT_TERMINATED))
        queues_drop_work();
    return fault.code;
}

static bool is_forked(void) {
    return is_started && seam_fork_count != forks_at_start;
}

static void read_settings_once(void) {
    if (has_settings) return;
    fake_settings_read();
    has_settings = true;
}

static CUresult check_needs(const entry *called) {
    read_settings_once();
    if (fault.is_armed) TRY(inject_fault(called));
    if (called->needs & ANY_TIME) return CUDA_SUCCESS;
    if (!is_started) return CUDA_ERROR_NOT_INITIALIZED;
    if (fake_in_host_function) return fake_violation(CUDA_ERROR_NOT_PERMITTED, "called from a host function");
    if ((called->needs & QUEUES) && context_current()) context_wait_for_thaw(context_current());
    if (called->needs & CONTEXT) TRY(context_check_current());
    return called->needs & UNSAFE ? captures_allow_unsafe_call() : CUDA_SUCCESS;
}

/* A forked child never takes the lock, which a thread of its parent may have held. */
static inline CUresult enter(int index, bool *is_locked) {
    const entry *called = &entries[index];
    atomic_fetch_add_explicit(&call_counts[index], 1, memory_order_relaxed);
    *is_locked = false;
    if (is_shut_down || is_forked()) {
        if ((called->needs & ANY_TIME) && index != ENTRY_init) return CUDA_SUCCESS;
        return is_forked() ? CUDA_ERROR_NOT_INITIALIZED : CUDA_ERROR_DEINITIALIZED;
    }
    if ((called->needs & UNLOCKED) && is_started && !fault.is_armed) return CUDA_SUCCESS;
    seam_mutex_lock(&fake_lock);
    *is_locked = true;
    running = called;
    return check_needs(called);
}

static inline void leave(bool is_locked) {
    if (!is_locked) return;
    if (running->needs & QUEUES) queues_wait_for_room();
    running = NULL;
    seam_mutex_unlock(&fake_lock);
}

#define X(member, name, version, needs, count, types)                                                        \
    CUresult fake_entry_##member(FAKE_PARAMETERS_##count types) {                                            \
        bool is_locked;                                                                                      \
        CUresult result = enter(ENTRY_##member, &is_locked);                                                 \
        if (result == CUDA_SUCCESS) result = cu_##member(FAKE_ARGUMENTS_##count);                            \
        leave(is_locked);                                                                                    \
        return result;                                                                                       \
    }
FAKE_FUNCTIONS(X)
#undef X

static void shut_down(void) {
    is_shut_down = true;
    if (!is_forked()) queues_halt();
}

CUresult cu_init(unsigned flags) {
    if (flags) return CUDA_ERROR_INVALID_VALUE;
    if (is_started) return CUDA_SUCCESS;
    if (settings.init_result) return (CUresult)settings.init_result;
    if (settings.gpus == 0) return CUDA_ERROR_NO_DEVICE;
    if (seam_forks_watch() != CUSEAM_OK || atexit(shut_down) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
    forks_at_start = seam_fork_count;
    is_started = true;
    return CUDA_SUCCESS;
}

CUresult cu_driver_version(int *version) {
    *version = fake_version;
    return CUDA_SUCCESS;
}

CUresult cu_lookup(const char *name, void **found, int version, cuuint64_t flags,
                   CUdriverProcAddressQueryResult *outcome) {
    if (!name || !found || version > fake_version || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    CUdriverProcAddressQueryResult why = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    const entry *best = NULL;
    for (const entry *each = entries; each < entries + SEAM_LENGTH(entries); each++) {
        if (each->version > fake_version || strcmp(each->name, name) != 0) continue;
        why = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (each->version <= version && (!best || each->version > best->version)) best = each;
    }
    any_function chosen = NULL;
    if (best && fake_is_hidden(name + strlen("cu"), best->version)) {
        why = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    } else if (best) {
        why = CU_GET_PROC_ADDRESS_SUCCESS;
        chosen = version >= FUTURE_VERSION ? (any_function)wrong_signature : best->function;
    }
    memcpy((void *)found, (void *)&chosen, sizeof chosen);
    if (outcome) *outcome = why;
    return CUDA_SUCCESS;
}

static uint64_t calls(const char *name) {
    uint64_t count = 0;
    for (int i = 0; i < ENTRY_COUNT; i++)
        if (!name || matches(&entries[i], name)) count += call_counts[i];
    return count;
}

static void fail(const char *name, uint64_t nth, int code, bool from_then_on) {
    seam_mutex_lock(&fake_lock);
    (void)snprintf(fault.name, sizeof fault.name, "%s", name ? name : "");
    fault.countdown = nth;
    fault.code = (CUresult)code;
    fault.lasts = from_then_on;
    fault.is_armed = nth != 0;
    if (nth) fault.count = 0;
    seam_mutex_unlock(&fake_lock);
}

bool fake_has_failed_a_call(void) {
    return fault.count != 0;
}

static uint64_t failures(void) {
    return fault.count;
}

static const char *first_failure(void) {
    return fault.count ? fault.first : "";
}

static uint64_t take_violations(char first[256]) {
    const bool locks = !is_forked();
    if (locks) seam_mutex_lock(&fake_lock);
    const uint64_t count = atomic_exchange(&violation_count, 0);
    if (first) (void)snprintf(first, sizeof first_violation, "%s", count ? first_violation : "");
    if (locks) seam_mutex_unlock(&fake_lock);
    return count;
}

static void lose_device_with(int code) {
    seam_mutex_lock(&fake_lock);
    contexts_ruin((CUresult)code);
    seam_mutex_unlock(&fake_lock);
}

static void lose_device(void) {
    lose_device_with(CUDA_ERROR_ILLEGAL_ADDRESS);
}

static uint64_t waiting(const char *name) {
    uint64_t count = 0;
    seam_mutex_lock(&fake_lock);
    for (int i = 0; i < ENTRY_COUNT; i++)
        if (!name || matches(&entries[i], name)) count += (uint64_t)waiting_counts[i];
    seam_mutex_unlock(&fake_lock);
    return count;
}

static void set_memory(uint64_t size) {
    seam_mutex_lock(&fake_lock);
    read_settings_once();
    settings.memory = size;
    seam_mutex_unlock(&fake_lock);
}

const fake_control *fake_controls(void) {
    static const fake_control controls = {
        .calls = calls,
        .fail = fail,
        .failures = failures,
        .first_failure = first_failure,
        .live = fake_live,
        .take_violations = take_violations,
        .lose_device = lose_device,
        .shut_down = shut_down,
        .lose_device_with = lose_device_with,
        .freezes = fake_freezes,
        .last_freeze = fake_last_freeze,
        .barriers = fake_barriers,
        .waiting = waiting,
        .thread_waits = fake_thread_waits,
        .set_memory = set_memory,
        .programmatic_launches = fake_programmatic_launches,
        .gl_make_current = fake_gl_make_current,
        .gl_create_buffer = fake_gl_create_buffer,
        .gl_create_texture = fake_gl_create_texture,
        .gl_bytes = fake_gl_bytes,
        .gl_delete = fake_gl_delete,
    };
    return &controls;
}
