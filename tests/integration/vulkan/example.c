/* examples/vulkan-frames, on the fixture's devices. */
#include "fixture.h"

#include <spawn.h>
#include <sys/wait.h>

VULKAN_SUITE(example);

static int run_example(char *frames) {
    char folder[] = "/tmp/cuseam-frames-XXXXXX";
    char *const arguments[] = {(char *)test_build_path("bin/vulkan-frames"), "--frames", frames, NULL};
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    pid_t child;
    int status;
    cr_assert_eq(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ), 0);
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    unlink("vulkan-frames.png");
    cr_assert(chdir("/") == 0 && rmdir(folder) == 0);
    return WEXITSTATUS(status);
}

Test(example, finds_no_wrong_word) {
    compile_kernel("extern \"C\" __global__ void nothing() {}", "nothing"); /* or skips */
    test_set_environment("CUSEAM_CACHE_DIR", test_build_path("vulkan-frames-cache"));
    cr_assert_eq(run_example(test_fake() ? "2" : "1000"), 0);
}

Test(example, tells_wrong_usage_from_a_missing_gpu) {
    cr_expect_eq(run_example("0"), 2);
    cr_expect_eq(run_example("1x"), 2);
    test_use_fake("13.0", "");
    cr_expect_eq(run_example("1"), 77);
}
