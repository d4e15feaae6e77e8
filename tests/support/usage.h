/* What this process holds, on Linux. */
#ifndef TEST_USAGE_H
#define TEST_USAGE_H

#include <dirent.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A sanitizer has a heap of its own, and keeps what was freed. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define USAGE_IS_SANITIZED 1
#elif defined(__has_feature)
#define USAGE_IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define USAGE_IS_SANITIZED 0
#endif

static inline int64_t usage_entries(const char *path) {
    DIR *folder = opendir(path);
    int64_t count = 0;
    if (!folder) abort();
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static inline int64_t usage_descriptors(void) {
    return usage_entries("/proc/self/fd") - 1;
}

/* A thread is listed for a moment after it was joined, so this waits for the count to fall to `expected`. */
static inline int64_t usage_threads(int64_t expected) {
    int64_t count;
    for (int tries = 0; (count = usage_entries("/proc/self/task")) > expected && tries < 20; tries++)
        usleep(5000);
    return count;
}

static inline int64_t usage_heap(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static inline int64_t usage_resident(void) {
    char line[128], *second;
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file)) abort();
    (void)fclose(file);
    (void)strtoll(line, &second, 10);
    return strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}

#endif
