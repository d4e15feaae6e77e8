#include "base/os/pages.h"

#include "base/os/win32/system.h"

/* Too large a size counts as a bad parameter, but is a lack of addresses. */
cuseam_status seam_pages_reserve(uint64_t size, void **address) {
    *address = VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS);
    return *address ? CUSEAM_OK : SEAM_NO_MEMORY("so many addresses");
}

void seam_pages_unreserve(void *address, uint64_t size) {
    (void)size;
    VirtualFree(address, 0, MEM_RELEASE);
}

cuseam_status seam_pages_commit(void *address, uint64_t size) {
    return VirtualAlloc(address, size, MEM_COMMIT, PAGE_READWRITE)
               ? CUSEAM_OK
               : seam_system_failure("cannot commit memory");
}

cuseam_status seam_pages_decommit(void *address, uint64_t size) {
    return VirtualFree(address, size, MEM_DECOMMIT) ? CUSEAM_OK
                                                    : seam_system_failure("cannot give memory back");
}

cuseam_status seam_pages_forbid_writes(void *address, uint64_t size) {
    DWORD before;
    return VirtualProtect(address, size, PAGE_READONLY, &before)
               ? CUSEAM_OK
               : seam_system_failure("cannot make memory read-only");
}
