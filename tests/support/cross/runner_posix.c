#include "runner.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* No exec: qemu-user cannot start another program of the emulated machine. */
int runner_run_in_new_process(const runner_test *test, unsigned seconds) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        alarm(seconds);
        runner_run_in_this_process(test);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) return EXIT_FAILURE;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    return WTERMSIG(status) == SIGALRM ? RUNNER_TIMED_OUT : 128 + WTERMSIG(status);
}
