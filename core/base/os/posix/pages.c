#include "base/os/pages.h"

#include "base/message.h"
#include "base/os/process.h"

#include <sys/mman.h>

cuseam_status seam_pages_reserve(uint64_t size, void **address) {
    void *reserved = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED) return seam_system_failure("cannot reserve addresses");
    *address = reserved;
    return CUSEAM_OK;
}

void seam_pages_unreserve(void *address, uint64_t size) {
    munmap(address, size);
}

cuseam_status seam_pages_commit(void *address, uint64_t size) {
    return mprotect(address, size, PROT_READ | PROT_WRITE) == 0 ? CUSEAM_OK
                                                                : seam_system_failure("cannot commit memory");
}

cuseam_status seam_pages_decommit(void *address, uint64_t size) {
    if (madvise(address, size, MADV_DONTNEED) == 0 && mprotect(address, size, PROT_NONE) == 0)
        return CUSEAM_OK;
    return seam_system_failure("cannot give memory back");
}

cuseam_status seam_pages_forbid_writes(void *address, uint64_t size) {
    return mprotect(address, size, PROT_READ) == 0 ? CUSEAM_OK
                                                   : seam_system_failure("cannot make memory read-only");
}
