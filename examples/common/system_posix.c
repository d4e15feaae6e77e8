#include "system.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool program_path(char path[EXAMPLE_PATH_SIZE]) {
    const ssize_t length = readlink("/proc/self/exe", path, EXAMPLE_PATH_SIZE - 1);
    if (length <= 0) {
        perror("/proc/self/exe");
        return false;
    }
    path[length] = '\0';
    return true;
}

bool example_start_self(const char *const *arguments, example_process *process) {
    char path[EXAMPLE_PATH_SIZE];
    pid_t id = 0;
    if (!program_path(path)) return false;
    (void)fflush(NULL);
    const int error = posix_spawn(&id, path, NULL, NULL, (char *const *)arguments, environ);
    if (error) (void)fprintf(stderr, "cannot start %s: %s\n", path, strerror(error));
    *process = id;
    return error == 0;
}

bool example_wait(example_process process) {
    int status;
    while (waitpid((pid_t)process, &status, 0) < 0)
        if (errno != EINTR) return false;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

bool example_path_beside_program(const char *relative, char path[EXAMPLE_PATH_SIZE]) {
    if (!program_path(path)) return false;
    char *name = strrchr(path, '/') + 1;
    const size_t room = (size_t)(path + EXAMPLE_PATH_SIZE - name);
    return (size_t)snprintf(name, room, "%s", relative) < room;
}

/* The random part keeps apart containers that share a folder but number their processes alike. */
void example_address(char address[EXAMPLE_PATH_SIZE]) {
    const char *folder = getenv("XDG_RUNTIME_DIR");
    unsigned salt = 0;
    if (!folder || strlen(folder) > 64 || access(folder, W_OK) != 0) folder = "/tmp";
    if (getentropy(&salt, sizeof salt) != 0) salt = (unsigned)time(NULL);
    (void)snprintf(address, EXAMPLE_PATH_SIZE, "%s/cuseam-%d-%08x", folder, (int)getpid(), salt);
}

double example_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
