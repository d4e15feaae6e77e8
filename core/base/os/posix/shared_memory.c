#include "base/os/shared_memory.h"

#include "base/message.h"
#include "base/os/process.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

uint64_t seam_shared_memory_granularity(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

cuseam_status seam_shared_memory_create(uint64_t size, cuseam_os_handle *handle) {
    *handle = CUSEAM_OS_HANDLE_NONE;
    const int file = memfd_create("cuseam", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) return seam_system_failure("cannot create shared memory");
    if (ftruncate(file, (off_t)size) != 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        const cuseam_status status = seam_system_failure("cannot size shared memory");
        close(file);
        return status;
    }
    *handle = file;
    return CUSEAM_OK;
}

cuseam_status seam_shared_memory_map(cuseam_os_handle handle, uint64_t size, void **address) {
    struct stat status;
    *address = NULL;
    const int seals = fcntl((int)handle, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat((int)handle, &status) != 0)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "descriptor %d is not shared memory that cuseam made",
                         (int)handle);
    if ((uint64_t)status.st_size < size)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "descriptor %d has %" PRIu64 " bytes, not the %" PRIu64 " that were claimed",
                         (int)handle, (uint64_t)status.st_size, size);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)handle, 0);
    if (mapped == MAP_FAILED) return seam_system_failure("cannot map shared memory");
    *address = mapped;
    return CUSEAM_OK;
}

void seam_shared_memory_unmap(void *address, uint64_t size) {
    munmap(address, size);
}

bool seam_handle_is_open(cuseam_os_handle handle) {
    return handle >= 0 && handle <= INT32_MAX && fcntl((int)handle, F_GETFD) >= 0;
}
