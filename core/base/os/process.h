/* This process and its machine. */
#ifndef SEAM_OS_PROCESS_H
#define SEAM_OS_PROCESS_H

#include "base/os/platform.h"

#include <cuseam/status.h>

/* Gives a copy for free(), or null if the variable is unset or empty, or the program is set-uid. */
cuseam_status seam_environment(const char *name, char **value);

/* Rises in the child of each fork that follows seam_forks_watch(). */
extern uint32_t seam_fork_count;
cuseam_status seam_forks_watch(void);

uint64_t seam_process_id(void);

/* A bit for each CPU. */
typedef struct seam_cpus {
    uint64_t words[16];
} seam_cpus;

/* The CPUs that this process may use: its main thread's, and those that it had when this library was loaded,
   since a program may bind any of its threads later. None where threads do not inherit theirs. */
seam_cpus seam_process_cpus(void);
/* For a plugin, which is loaded later than the core: adds the core's. */
void seam_process_cpus_add(const uint64_t *words, size_t word_count);
uint32_t seam_cpu_count(void);

uint64_t seam_memory_total(void);
uint64_t seam_memory_available(void);

/* Fails with "WHAT: the cause" from errno or GetLastError(): as out of memory, not found, or system. */
cuseam_status seam_system_failure(const char *what);

#endif
