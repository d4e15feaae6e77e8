#include "base/os/foreign_code.h"

#include "base/os/process.h"
#include "base/text.h"

#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

/* Only the pages that are touched take memory. The smaller size is for a process with few addresses left. */
enum { LARGE_STACK = 256 << 20, SMALLER_STACK = 16 << 20 };

typedef struct task_call {
    seam_task task;
    void *argument;
    cuseam_status status;
    char message[SEAM_MESSAGE_SIZE];
} task_call;

static void *run_task(void *argument) {
    task_call *call = argument;
    call->status = call->task(call->argument);
    (void)snprintf(call->message, sizeof call->message, "%s", seam_message());
    return NULL;
}

/* Faults stay unblocked: blocked, they would kill the process without running its crash handler. */
static int start_thread(pthread_t *thread, size_t stack_size, task_call *call) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error) return error;
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < SEAM_LENGTH(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    error = pthread_attr_setstacksize(&attributes, stack_size);
    if (!error) error = pthread_create(thread, &attributes, run_task, call);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

cuseam_status seam_run_on_large_stack(seam_task task, void *argument) {
    task_call call = {.task = task, .argument = argument};
    pthread_t thread;
    int error = start_thread(&thread, LARGE_STACK, &call);
    if (error) error = start_thread(&thread, SMALLER_STACK, &call);
    if (error) {
        errno = error;
        return seam_system_failure("cannot start a thread");
    }
    /* The task uses this thread's stack, so a cancellation must wait. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return call.status == CUSEAM_OK ? CUSEAM_OK : SEAM_FAIL(call.status, "%s", call.message);
}

cuseam_status seam_run_keeping_signal_flags(seam_task task, void *argument) {
    /* One at a time, or a second would take the library's handlers for the program's. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const int signals[] = {SIGINT, SIGTERM, SIGXFSZ};
    struct sigaction before[SEAM_LENGTH(signals)], after;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < SEAM_LENGTH(signals); i++) sigaction(signals[i], NULL, &before[i]);
    const cuseam_status status = task(argument);
    for (size_t i = 0; i < SEAM_LENGTH(signals); i++) {
        /* Another handler is one that the program has installed meanwhile. */
        if (sigaction(signals[i], NULL, &after) == 0 && after.sa_handler == before[i].sa_handler)
            sigaction(signals[i], &before[i], NULL);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

/* While a task runs the settings may be changed, so tasks that overlap share what the first one saw. */
static struct {
    pthread_mutex_t lock;
    unsigned task_count;
    rlim_t cpu_limit;
    char number_locale[128];
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void keep_settings(void) {
    struct rlimit now = {RLIM_INFINITY, RLIM_INFINITY};
    const bool is_first = kept.task_count++ == 0;
    (void)getrlimit(RLIMIT_CPU, &now);
    if (is_first || now.rlim_cur != now.rlim_max) kept.cpu_limit = now.rlim_cur;
    if (is_first)
        (void)snprintf(kept.number_locale, sizeof kept.number_locale, "%s", setlocale(LC_NUMERIC, NULL));
}

static void restore_settings(void) {
    struct rlimit now;
    if (getrlimit(RLIMIT_CPU, &now) == 0 && now.rlim_cur == now.rlim_max && kept.cpu_limit < now.rlim_cur)
        (void)setrlimit(RLIMIT_CPU, &(struct rlimit){kept.cpu_limit, now.rlim_max});
    /* A task that still runs may be reading numbers. */
    if (--kept.task_count == 0 && strcmp(kept.number_locale, "C") != 0 &&
        strcmp(setlocale(LC_NUMERIC, NULL), "C") == 0)
        (void)setlocale(LC_NUMERIC, kept.number_locale);
}

cuseam_status seam_run_keeping_settings(seam_task task, void *argument) {
    pthread_mutex_lock(&kept.lock);
    keep_settings();
    pthread_mutex_unlock(&kept.lock);
    const cuseam_status status = task(argument);
    pthread_mutex_lock(&kept.lock);
    restore_settings();
    pthread_mutex_unlock(&kept.lock);
    return status;
}

cuseam_status seam_scratch_folder_create(char **path) {
    char *parent;
    CUSEAM_TRY(seam_environment("TMPDIR", &parent));
    *path = seam_format("%s/cuseam-XXXXXX", parent ? parent : "/tmp");
    free(parent);
    if (!*path) return SEAM_NO_MEMORY("a path");
    if (mkdtemp(*path)) return CUSEAM_OK;
    const cuseam_status status = seam_system_failure(*path);
    free(*path);
    *path = NULL;
    return status;
}
