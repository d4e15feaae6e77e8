/* Files, descriptors and child processes, for the suites that do not run on Windows. */
#ifndef TEST_POSIX_H
#define TEST_POSIX_H

#include <stddef.h>
#include <sys/types.h>

void test_write_file(const char *path, const void *bytes, size_t size);
/* Removes a folder and all that is in it. Returns 0 on success. */
int test_remove_folder(const char *path);

/* Lets the process open only `spare` more descriptors, until test_restore_descriptors. */
void test_limit_descriptors(unsigned spare);
void test_restore_descriptors(void);

/* Waits for a child process, and fails the test unless it exits with 0. */
void test_expect_exit_success(pid_t child);
/* Runs a function in a forked child, for at most a minute. Criterion does not know the child, so the function
   must abort on a failure, as MUST does. */
void test_in_forked_child(void (*run)(void));

#endif
