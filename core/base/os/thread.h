/* Threads, locks and time. */
#ifndef SEAM_OS_THREAD_H
#define SEAM_OS_THREAD_H

#include "base/os/platform.h"

#include <cuseam/status.h>

/* Locks hold no resource on either OS, so they need no destruction and may be freed in a forked child. */
void seam_mutex_init(seam_mutex *mutex);
void seam_mutex_lock(seam_mutex *mutex);
void seam_mutex_unlock(seam_mutex *mutex);
/* For a forked child: whether a thread of the parent held it at the fork. */
bool seam_mutex_is_held(seam_mutex *mutex);

void seam_condition_init(seam_condition *condition);
void seam_condition_wait(seam_condition *condition, seam_mutex *mutex);
/* May return early; the caller checks the clock. */
void seam_condition_wait_until(seam_condition *condition, seam_mutex *mutex, uint64_t deadline_ns);
void seam_condition_broadcast(seam_condition *condition);

/* Must stay where it is until it is joined. */
typedef struct seam_thread {
    seam_thread_id id;
    void (*run)(void *);
    void *argument;
} seam_thread;

/* The thread takes none of the program's signals. */
cuseam_status seam_thread_start(seam_thread *thread, void (*run)(void *), void *argument);
/* The same for the product's own threads, which have a name of up to 15 characters, and run on
   seam_process_cpus() whatever CPUs the caller is bound to. */
cuseam_status seam_thread_start_named(seam_thread *thread, const char *name, void (*run)(void *),
                                      void *argument);
void seam_thread_join(seam_thread *thread);
void seam_thread_yield(void);

/* A monotonic clock. */
uint64_t seam_now_ns(void);
void seam_sleep_ns(uint64_t duration);

/* Saturates, so CUSEAM_FOREVER stays for ever. */
static inline uint64_t seam_deadline(uint64_t timeout_ns) {
    const uint64_t now = seam_now_ns();
    return timeout_ns > UINT64_MAX - now ? UINT64_MAX : now + timeout_ns;
}

/* One step of waiting for memory that a GPU or another process writes, which wakes nobody. It spins,
   then yields, then sleeps, by how long ago the wait began. */
static inline void seam_back_off(uint64_t began_ns) {
    const uint64_t waited = seam_now_ns() - began_ns, longest_sleep = 500000;
    if (waited < 5000) return;
    if (waited < 200000)
        seam_thread_yield();
    else
        seam_sleep_ns(waited / 16 < longest_sleep ? waited / 16 : longest_sleep);
}

#endif
