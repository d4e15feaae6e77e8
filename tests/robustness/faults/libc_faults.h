/* Fails the product's calls to the C library, and counts what it takes from there. */
#ifndef TEST_LIBC_FAULTS_H
#define TEST_LIBC_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

/* Watches the core, the CUDA plugin and the stand-in for NVRTC from now on. */
void libc_watch(void);

/* Makes this thread's `nth` allocation from now fail, or without `allocations` its `nth` thread start or call
 * to the OS; with `from_then_on` all later ones too. An `nth` of 0 ends it. */
void libc_fail(bool allocations, uint64_t nth, bool from_then_on);
/* The first call that was made to fail since a fault was last set, or "". */
const char *libc_first_failure(void);

typedef struct libc_resources {
    int blocks, threads, mappings; /* the product's */
    int descriptors;               /* the process's */
} libc_resources;

libc_resources libc_resources_in_use(void);

#endif
