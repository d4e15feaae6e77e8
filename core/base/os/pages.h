/* Addresses that are reserved first and get their pages later. Every address and size here is a multiple of
   seam_shared_memory_granularity(). */
#ifndef SEAM_OS_PAGES_H
#define SEAM_OS_PAGES_H

#include <cuseam/status.h>

cuseam_status seam_pages_reserve(uint64_t size, void **address);
/* Takes all that one call reserved, with the pages that are in it. */
void seam_pages_unreserve(void *address, uint64_t size);

/* Gives reserved addresses pages that can be read and written. */
cuseam_status seam_pages_commit(void *address, uint64_t size);
/* Gives the pages back. The addresses stay reserved. */
cuseam_status seam_pages_decommit(void *address, uint64_t size);

/* It takes a mapping of shared memory too. */
cuseam_status seam_pages_forbid_writes(void *address, uint64_t size);

#endif
