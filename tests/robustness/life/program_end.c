/* Programs that exit with handles still open, and one that unloads the core. */
#include "support.h"

#include <spawn.h>
#include <sys/wait.h>

TestSuite(program_ends, .timeout = TEST_TIMEOUT);

static void expect_silent_success(const char *program, const char *first, const char *second) {
    char *const arguments[] = {(char *)test_build_path(program), (char *)first, (char *)second, NULL};
    char output[2048] = "";
    posix_spawn_file_actions_t actions;
    int ends[2], status;
    pid_t child;
    cr_assert(pipe2(ends, O_CLOEXEC) == 0 && posix_spawn_file_actions_init(&actions) == 0);
    cr_assert(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0);
    cr_assert(posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO) == 0);
    cr_assert(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    const ssize_t length = read(ends[0], output, sizeof output - 1);
    close(ends[0]);
    cr_assert(waitpid(child, &status, 0) == child);
    cr_assert(length == 0 && status == 0, "status 0x%x: %s", status, output);
}

static void end_program(const char *how) {
    expect_silent_success("bin/life-exit", test_selector(), how);
}

Test(program_ends, with_everything_open) {
    end_program("open");
}

Test(program_ends, with_work_still_queued) {
    end_program("busy");
}

Test(program_ends, with_a_stream_that_waits_for_ever) {
    end_program("blocked");
}

Test(program_ends, with_releases_under_way) {
    end_program("releasing");
    end_program("releasing,destroy-instance");
}

Test(program_ends, by_destroying_the_instance_after_the_driver_has_shut_down) {
    end_program("destroy-instance");
}

Test(program_ends, by_destroying_the_instance_with_work_queued_and_blocked) {
    end_program("destroy-instance,busy,blocked");
}

Test(program_ends, by_destroying_each_handle_after_the_driver_has_shut_down) {
    end_program("destroy-each");
}

Test(unloading, the_core_leaks_nothing_and_it_loads_again, .timeout = TEST_TIMEOUT) {
    const char *core = test_build_path("lib/libcuseam.so");
    if (access(core, F_OK) != 0) cr_skip_test("the core is linked statically");
    expect_silent_success("bin/life-reload", core, test_selector());
}
