/* What the fake needs of the OS and the product does not. */
#include "base/os/win32/system.h"

#define CONTEXT FAKE_CONTEXT /* both headers have that name */
#include "driver.h"

/* A view cannot replace a reservation. Windows allocates from both ends of the address space, so addresses
   from its middle are free without being reserved. */
#define UNUSED_FIRST (UINT64_C(0x20) << 40)
#define UNUSED_END (UINT64_C(0x60) << 40)

void *os_reserve(uint64_t size, uint64_t alignment) {
    static _Atomic uint64_t taken;
    if (size > UNUSED_FIRST || alignment > UNUSED_FIRST) return NULL;
    const uint64_t start = round_up(UNUSED_FIRST + atomic_fetch_add(&taken, size + alignment), alignment);
    return start + size <= UNUSED_END ? (void *)(uintptr_t)start : NULL;
}

void os_unreserve(void *address, uint64_t size) {
    (void)address;
    (void)size;
}

bool os_expose(void *address, uint64_t size, cuseam_os_handle handle) {
    os_conceal(address, size);
    return MapViewOfFileEx(seam_to_handle(handle), FILE_MAP_WRITE, 0, 0, size, address) != NULL;
}

void os_conceal(void *address, uint64_t size) {
    (void)size;
    UnmapViewOfFile(address);
}

uint64_t os_shared_memory_size(cuseam_os_handle handle) {
    MEMORY_BASIC_INFORMATION region = {0};
    void *view = MapViewOfFile(seam_to_handle(handle), FILE_MAP_READ, 0, 0, 0);
    if (!view) return 0;
    VirtualQuery(view, &region, sizeof region);
    UnmapViewOfFile(view);
    return region.RegionSize;
}

bool os_is_writable(void *address) {
    MEMORY_BASIC_INFORMATION region = {0};
    VirtualQuery(address, &region, sizeof region);
    return (region.Protect &
            (PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)) != 0;
}
