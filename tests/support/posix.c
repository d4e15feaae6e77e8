#include "posix.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void test_write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int test_remove_folder(const char *path) {
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct rlimit usual_limit;

/* The limit is on a descriptor's number, so it is set at the free number that follows the spare ones. */
void test_limit_descriptors(unsigned spare) {
    cr_assert(getrlimit(RLIMIT_NOFILE, &usual_limit) == 0);
    struct rlimit limit = {0, usual_limit.rlim_max};
    while (fcntl((int)limit.rlim_cur, F_GETFD) >= 0 || spare-- > 0) limit.rlim_cur++;
    cr_assert(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

void test_restore_descriptors(void) {
    if (usual_limit.rlim_max) cr_assert(setrlimit(RLIMIT_NOFILE, &usual_limit) == 0);
}

void test_expect_exit_success(pid_t child) {
    int status = -1;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    cr_assert(status == 0, "the child process ended with status 0x%x", status);
}

void test_in_forked_child(void (*run)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        run();
        _exit(0);
    }
    test_expect_exit_success(child);
}
