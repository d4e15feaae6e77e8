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

uint32_t seam_cpu_count(void) {
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                           : sysconf(_SC_NPROCESSORS_ONLN);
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
