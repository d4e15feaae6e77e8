/* What the fake needs of the OS and the product does not. */
#include "driver.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

void *os_reserve(uint64_t size, uint64_t alignment) {
    if (size > UINT64_MAX - alignment) return NULL;
    char *start = mmap(NULL, size + alignment, PROT_NONE, UNBACKED, -1, 0);
    if (start == MAP_FAILED) return NULL;
    const uint64_t before = round_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (before) munmap(start, before);
    munmap(start + before + size, alignment - before);
    return start + before;
}

void os_unreserve(void *address, uint64_t size) {
    munmap(address, size);
}

bool os_expose(void *address, uint64_t size, cuseam_os_handle handle) {
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)handle, 0) != MAP_FAILED;
}

void os_conceal(void *address, uint64_t size) {
    (void)mmap(address, size, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0);
}

uint64_t os_shared_memory_size(cuseam_os_handle handle) {
    struct stat status;
    return fstat((int)handle, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* The kernel adds 0 to the word, atomically, and fails where a write would. */
bool os_is_writable(void *address) {
    int unused = 0;
    const uintptr_t word = (uintptr_t)address / sizeof unused * sizeof unused;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) >= 0 ||
           errno != EFAULT;
}
