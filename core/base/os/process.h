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
/* The CPUs that this process may use. */
uint32_t seam_cpu_count(void);
uint64_t seam_memory_total(void);
uint64_t seam_memory_available(void);

/* Fails with "WHAT: the cause" from errno or GetLastError(): as out of memory, not found, or system. */
cuseam_status seam_system_failure(const char *what);

#endif
