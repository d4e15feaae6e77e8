/* Tells a forked child that a thread of its parent was inside some code, whose locks are then held for ever.
 */
#ifndef SEAM_FORK_GUARD_H
#define SEAM_FORK_GUARD_H

#include "base/message.h"
#include "base/os/process.h"

#include <stdatomic.h>

/* Start it as zero. The low half counts the threads inside, and the high half is their seam_fork_count. */
typedef _Atomic uint64_t seam_fork_guard;

/* Fails with CUSEAM_ERROR_FORKED and `refusal` in such a child. Else call seam_fork_guard_leave. */
static inline cuseam_status seam_fork_guard_enter(seam_fork_guard *guard, const char *refusal) {
    CUSEAM_TRY(seam_forks_watch());
    for (uint64_t state = atomic_load(guard);;) {
        const uint32_t inside = (uint32_t)state;
        if (inside && state >> 32 != seam_fork_count) return SEAM_FAIL(CUSEAM_ERROR_FORKED, "%s", refusal);
        if (atomic_compare_exchange_weak(guard, &state, (uint64_t)seam_fork_count << 32 | (inside + 1)))
            return CUSEAM_OK;
    }
}

/* Passes `status` on. */
static inline cuseam_status seam_fork_guard_leave(seam_fork_guard *guard, cuseam_status status) {
    atomic_fetch_sub(guard, 1);
    return status;
}

#endif
