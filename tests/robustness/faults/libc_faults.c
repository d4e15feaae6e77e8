#include "libc_faults.h"

#include "base/message.h"
#include "redirect.h"
#include "support.h"
#include "usage.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

static atomic_int blocks, threads, mappings;

/* Only the calls of the thread that set it fail, so that a run can be repeated. */
static _Thread_local struct fault {
    bool fails_allocations, is_permanent;
    uint64_t countdown;
    const char *first;
} fault = {.first = ""};

void libc_fail(bool allocations, uint64_t nth, bool from_then_on) {
    fault.fails_allocations = allocations;
    fault.countdown = nth;
    fault.is_permanent = from_then_on;
    if (nth) fault.first = "";
}

const char *libc_first_failure(void) {
    return fault.first;
}

static bool fails(bool is_allocation, const char *name, int error) {
    if (fault.countdown == 0 || is_allocation != fault.fails_allocations) return false;
    if (fault.countdown-- > 1) return false;
    fault.countdown = fault.is_permanent;
    if (!*fault.first) fault.first = name;
    errno = error;
    return true;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

static void *wrapped_malloc(size_t size) {
    return fails(true, "malloc", ENOMEM) ? NULL : counted(malloc(size));
}

static void *wrapped_calloc(size_t count, size_t size) {
    return fails(true, "calloc", ENOMEM) ? NULL : counted(calloc(count, size));
}

static void *wrapped_realloc(void *block, size_t size) {
    if (!block) return wrapped_malloc(size);
    return fails(true, "realloc", ENOMEM) ? NULL : realloc(block, size);
}

static void wrapped_free(void *block) {
    blocks -= block != NULL;
    free(block);
}

static int wrapped_scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
                           int (*compare)(const struct dirent **, const struct dirent **)) {
    const int count = fails(true, "scandir", ENOMEM) ? -1 : scandir(path, entries, filter, compare);
    if (count >= 0) blocks += count + (*entries != NULL);
    return count;
}

/* A thread that is given a stack size runs a compile for its creator, who waits. So it takes over the fault.
 */
static _Thread_local struct stand_in {
    void *(*run)(void *), *argument;
    struct fault *creators;
} stand_in;

static void *run_with_creators_fault(void *argument) {
    const struct stand_in *call = argument;
    fault = *call->creators;
    void *result = call->run(call->argument);
    *call->creators = fault;
    return result;
}

static int wrapped_pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
                                  void *argument) {
    size_t stack_size = 0;
    if (options && pthread_attr_getstacksize(options, &stack_size) == 0 && stack_size >= 16 << 20) {
        stand_in = (struct stand_in){run, argument, &fault};
        run = run_with_creators_fault;
        argument = &stand_in;
    }
    const int error =
        fails(false, "pthread_create", EAGAIN) ? EAGAIN : pthread_create(thread, options, run, argument);
    threads += error == 0;
    return error;
}

static int wrapped_pthread_join(pthread_t thread, void **result) {
    threads--;
    return pthread_join(thread, result);
}

static void *wrapped_mmap(void *wish, size_t size, int access, int flags, int file, off_t offset) {
    void *address = fails(false, "mmap", ENOMEM) ? MAP_FAILED : mmap(wish, size, access, flags, file, offset);
    mappings += address != MAP_FAILED;
    return address;
}

static int wrapped_munmap(void *address, size_t size) {
    mappings--;
    return munmap(address, size);
}

/* Calls that fail by returning -1: X(result, name, error, parameters, arguments). */
#define PLAIN_CALLS(X)                                                                                       \
    X(int, open, ENFILE, (const char *path, int flags, mode_t mode), (path, flags, mode))                    \
    X(ssize_t, read, EIO, (int file, void *to, size_t size), (file, to, size))                               \
    X(ssize_t, write, ENOSPC, (int file, const void *from, size_t size), (file, from, size))                 \
    X(int, rename, EIO, (const char *from, const char *to), (from, to))                                      \
    X(int, mkdir, ENOSPC, (const char *path, mode_t mode), (path, mode))                                     \
    X(int, chmod, EIO, (const char *path, mode_t mode), (path, mode))                                        \
    X(int, fchmod, EIO, (int file, mode_t mode), (file, mode))                                               \
    X(int, ftruncate, EFBIG, (int file, off_t size), (file, size))                                           \
    X(int, memfd_create, ENFILE, (const char *name, unsigned flags), (name, flags))                          \
    X(int, socket, ENFILE, (int family, int type, int protocol), (family, type, protocol))                   \
    X(int, socketpair, ENFILE, (int family, int type, int number, int ends[2]),                              \
      (family, type, number, ends))                                                                          \
    X(int, bind, ENOSPC, (int end, const struct sockaddr *name, socklen_t size), (end, name, size))          \
    X(int, listen, ENOBUFS, (int end, int backlog), (end, backlog))                                          \
    X(int, connect, ENOBUFS, (int end, const struct sockaddr *name, socklen_t size), (end, name, size))      \
    X(int, accept4, ENFILE, (int end, struct sockaddr *name, socklen_t *size, int flags),                    \
      (end, name, size, flags))                                                                              \
    X(ssize_t, sendmsg, ENOBUFS, (int end, const struct msghdr *message, int flags), (end, message, flags))  \
    X(ssize_t, recvmsg, ENOMEM, (int end, struct msghdr *message, int flags), (end, message, flags))

#define X(result, name, error, parameters, arguments)                                                        \
    static result wrapped_##name parameters {                                                                \
        return fails(false, #name, error) ? -1 : name arguments;                                             \
    }
PLAIN_CALLS(X)
#undef X

void libc_watch(void) {
#define WRAP(name) {#name, (void (*)(void))wrapped_##name},
#define X(result, name, ...) WRAP(name)
    static const redirection list[] = {WRAP(malloc) WRAP(calloc) WRAP(realloc) WRAP(free) WRAP(scandir) WRAP(
        pthread_create) WRAP(pthread_join) WRAP(mmap) WRAP(munmap) PLAIN_CALLS(X)};
    const char *const libraries[] = {"lib/libcuseam.so", "lib/cuseam/cuseam-cuda.so", TEST_FAKE_NVRTC};
    for (size_t i = 0; i < SEAM_LENGTH(libraries); i++)
        cr_assert(redirect_imports(test_build_path(libraries[i]), list, SEAM_LENGTH(list)) >= 3);
}

libc_resources libc_resources_in_use(void) {
    return (libc_resources){blocks, threads, mappings, (int)usage_descriptors()};
}
