#include "base/os/process.h"

#include "base/text.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

cuseam_status seam_environment(const char *name, char **value) {
    const char *found = secure_getenv(name);
    *value = NULL;
    if (!found || !*found) return CUSEAM_OK;
    *value = seam_format("%s", found);
    return *value ? CUSEAM_OK : SEAM_NO_MEMORY(name);
}

uint32_t seam_fork_count;

static void count_fork(void) {
    seam_fork_count++;
}

/* The C library drops the handler when this library is unloaded. Two threads may both add one: a fork then
   counts twice, which changes nothing. */
cuseam_status seam_forks_watch(void) {
    static atomic_bool watching;
    if (atomic_load(&watching)) return CUSEAM_OK;
    if (pthread_atfork(NULL, NULL, count_fork) != 0) return SEAM_NO_MEMORY("a fork handler");
    atomic_store(&watching, true);
    return CUSEAM_OK;
}

uint64_t seam_process_id(void) {
    return (uint64_t)getpid();
}

_Static_assert(sizeof(seam_cpus) == sizeof(cpu_set_t), "the one is copied to the other");
static _Atomic uint64_t cpus_at_load[SEAM_LENGTH((seam_cpus){0}.words)];

static seam_cpus cpus_of(pid_t thread) {
    seam_cpus cpus = {0};
    cpu_set_t allowed;
    if (sched_getaffinity(thread, sizeof allowed, &allowed) == 0) memcpy(&cpus, &allowed, sizeof cpus);
    return cpus;
}

void seam_process_cpus_add(const uint64_t *words, size_t word_count) {
    for (size_t i = 0; i < word_count && i < SEAM_LENGTH(cpus_at_load); i++) cpus_at_load[i] |= words[i];
}

__attribute__((constructor)) static void note_cpus_at_load(void) {
    const seam_cpus cpus = cpus_of(0);
    seam_process_cpus_add(cpus.words, SEAM_LENGTH(cpus.words));
}

seam_cpus seam_process_cpus(void) {
    seam_cpus cpus = cpus_of(getpid());
    for (size_t i = 0; i < SEAM_LENGTH(cpus.words); i++) cpus.words[i] |= cpus_at_load[i];
    return cpus;
}

uint32_t seam_cpu_count(void) {
    const seam_cpus cpus = seam_process_cpus();
    cpu_set_t allowed;
    memcpy(&allowed, &cpus, sizeof allowed);
    const long count = CPU_COUNT(&allowed) ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

static uint64_t bytes_of_pages(int key) {
    const long pages = sysconf(key);
    return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

uint64_t seam_memory_total(void) {
    return bytes_of_pages(_SC_PHYS_PAGES);
}

uint64_t seam_memory_available(void) {
    return bytes_of_pages(_SC_AVPHYS_PAGES);
}

cuseam_status seam_system_failure(const char *what) {
    const int error = errno;
    char buffer[128];
    cuseam_status status = CUSEAM_ERROR_SYSTEM;
    if (error == ENOMEM) status = CUSEAM_ERROR_OUT_OF_MEMORY;
    if (error == ENOENT || error == ENOTDIR) status = CUSEAM_ERROR_NOT_FOUND;
    return SEAM_FAIL(status, "%s: %s (errno %d)%s", what, strerror_r(error, buffer, sizeof buffer), error,
                     error == EMFILE ? "; close some descriptors or raise `ulimit -n`" : "");
}
