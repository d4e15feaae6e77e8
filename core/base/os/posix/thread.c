#include "base/os/thread.h"

#include "base/os/process.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

static struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_SECOND), .tv_nsec = (long)(ns % NS_PER_SECOND)};
}

void seam_mutex_init(seam_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void seam_mutex_lock(seam_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

bool seam_mutex_is_held(seam_mutex *mutex) {
    if (pthread_mutex_trylock(mutex) != 0) return true;
    pthread_mutex_unlock(mutex);
    return false;
}

void seam_mutex_unlock(seam_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void seam_condition_init(seam_condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void seam_condition_wait(seam_condition *condition, seam_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void seam_condition_wait_until(seam_condition *condition, seam_mutex *mutex, uint64_t deadline_ns) {
    const struct timespec deadline = to_timespec(deadline_ns);
    pthread_cond_timedwait(condition, mutex, &deadline);
}

void seam_condition_broadcast(seam_condition *condition) {
    pthread_cond_broadcast(condition);
}

static void *run_thread(void *argument) {
    const seam_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

cuseam_status seam_thread_start(seam_thread *thread, void (*run)(void *), void *argument) {
    thread->run = run;
    thread->argument = argument;

    /* Faults stay unblocked: blocked, they would kill the process without running its crash handler. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(&thread->id, NULL, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (error == 0) return CUSEAM_OK;
    errno = error;
    return seam_system_failure("cannot start a thread");
}

/* A thread works without its name or its CPUs, so failures to set them are ignored. */
cuseam_status seam_thread_start_named(seam_thread *thread, const char *name, void (*run)(void *),
                                      void *argument) {
    CUSEAM_TRY(seam_thread_start(thread, run, argument));
    const seam_cpus cpus = seam_process_cpus();
    cpu_set_t allowed;
    memcpy(&allowed, &cpus, sizeof allowed);
    (void)pthread_setaffinity_np(thread->id, sizeof allowed, &allowed);
    (void)pthread_setname_np(thread->id, name);
    return CUSEAM_OK;
}

void seam_thread_join(seam_thread *thread) {
    pthread_join(thread->id, NULL);
}

void seam_thread_yield(void) {
    sched_yield();
}

uint64_t seam_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void seam_sleep_ns(uint64_t duration) {
    const struct timespec time = to_timespec(duration);
    nanosleep(&time, NULL);
}
