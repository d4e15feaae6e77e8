#include "runner.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* No exec: qemu-user cannot start another program of the emulated machine. */
int portable_run_apart(const portable_test *test, unsigned seconds) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        alarm(seconds);
        portable_run_here(test);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) return EXIT_FAILURE;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    return WTERMSIG(status) == SIGALRM ? PORTABLE_TIMED_OUT : 128 + WTERMSIG(status);
}
