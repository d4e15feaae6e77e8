#include "base/os/shared_memory.h"

#include "base/os/win32/system.h"

#include <inttypes.h>

uint64_t seam_shared_memory_granularity(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

/* It has no name, so only a handle leads to it. */
cuseam_status seam_shared_memory_create(uint64_t size, cuseam_os_handle *handle) {
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_COMMIT,
                                        (DWORD)(size >> 32), (DWORD)size, NULL);
    *handle = section ? seam_from_handle(section) : CUSEAM_OS_HANDLE_NONE;
    return section ? CUSEAM_OK : seam_system_failure("cannot create shared memory");
}

/* A section cannot shrink, but one may be reserved without pages behind it. */
cuseam_status seam_shared_memory_map(cuseam_os_handle handle, uint64_t size, void **address) {
    MEMORY_BASIC_INFORMATION region;
    *address = NULL;
    void *view = MapViewOfFile(seam_to_handle(handle), FILE_MAP_READ | FILE_MAP_WRITE, 0, 0, 0);
    if (!view && seam_is_shortage(GetLastError())) return seam_system_failure("cannot map shared memory");
    const bool backed = view && VirtualQuery(view, &region, sizeof region) && region.State == MEM_COMMIT;
    if (backed && region.RegionSize >= size) {
        *address = view;
        return CUSEAM_OK;
    }
    if (view) UnmapViewOfFile(view);
    if (!backed)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "handle %" PRId64 " is not shared memory that cuseam made", handle);
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                     "handle %" PRId64 " has %" PRIu64 " bytes, not the %" PRIu64 " that were claimed",
                     handle, (uint64_t)region.RegionSize, size);
}

void seam_shared_memory_unmap(void *address, uint64_t size) {
    (void)size;
    UnmapViewOfFile(address);
}

/* Negative values stand for this process or thread, and Windows ignores a handle's upper half and lowest
 * bits. */
bool seam_handle_is_open(cuseam_os_handle handle) {
    DWORD flags;
    return handle > 0 && handle <= INT32_MAX && handle % 4 == 0 &&
           GetHandleInformation(seam_to_handle(handle), &flags);
}
