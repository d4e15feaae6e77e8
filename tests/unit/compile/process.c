/* The program's process does not notice a compile. */
#include "fixture.h"

#include "usage.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(process, .init = enter_with_compiler, .fini = leave_folder, .timeout = 2 * TEST_TIMEOUT);

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

static bool is_handled(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == on_signal &&
           (action.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART)) == (SA_SIGINFO | SA_ONSTACK) &&
           sigismember(&action.sa_mask, SIGUSR1);
}

Test(process, keeps_its_signal_handlers_with_their_flags_and_masks) {
    static const int signals[] = {SIGINT, SIGTERM, SIGXFSZ, SIGHUP, SIGUSR2};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGUSR1);
    for (size_t i = 0; i < SEAM_LENGTH(signals); i++) cr_assert_eq(sigaction(signals[i], &action, NULL), 0);
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    for (size_t i = 0; i < SEAM_LENGTH(signals); i++)
        cr_assert(is_handled(signals[i]), "signal %d", signals[i]);
}

Test(process, keeps_its_limits_and_its_locale_whether_or_not_the_source_compiles) {
    static const int resources[] = {RLIMIT_STACK, RLIMIT_CPU};
    const rlim_t soft[] = {4 << 20, 100000};
    struct rlimit limit;
    for (size_t i = 0; i < SEAM_LENGTH(resources); i++) {
        cr_assert_eq(getrlimit(resources[i], &limit), 0);
        cr_assert_eq(setrlimit(resources[i], &(struct rlimit){soft[i], limit.rlim_max}), 0);
    }
    (void)setlocale(LC_ALL, "C.UTF-8");
    const char *locale = text_of("%s", setlocale(LC_ALL, NULL));
    GIVES(70001, MISS, SOURCE(.text = SIMPLE));
    FAILS(CUSEAM_ERROR_COMPILE, "absent.h", compile(SOURCE(.text = "#include <absent.h>\n")));
    for (size_t i = 0; i < SEAM_LENGTH(resources); i++)
        cr_assert(getrlimit(resources[i], &limit) == 0 && limit.rlim_cur == soft[i], "resource %d",
                  resources[i]);
    cr_assert_str_eq(setlocale(LC_ALL, NULL), locale);
}

static void *compile_deep_templates(void *status) {
    *(cuseam_status *)status = compile(
        SOURCE(.text = "template <int n> struct sum { static const int value = 1 + sum<n - 1>::value; };\n"
                       "template <> struct sum<0> { static const int value = 70000; };\n"
                       "#define VALUE sum<150>::value // d\xE9j\xE0\n" KERNEL));
    return NULL;
}

Test(process, compiles_on_a_thread_with_a_small_stack) {
    pthread_attr_t small;
    pthread_t thread;
    cuseam_status status = CUSEAM_ERROR_SYSTEM;
    cr_assert(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 128 << 10) == 0);
    cr_assert(pthread_create(&thread, &small, compile_deep_templates, &status) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    cr_assert(status == CUSEAM_OK && strstr(compiled.code, "70150"));
}

static atomic_bool stop;

static void *keep_compiling(void *unused) {
    while (!stop) {
        cuseam_binary *binary = NULL;
        cuseam_compile(instance, SOURCE(.text = SIMPLE), &target, &binary);
        cuseam_binary_destroy(instance, binary);
    }
    return unused;
}

/* Gives what a child gets from a compile, with its parent's instance or a new one. */
static cuseam_status compile_in_child(bool with_new_instance) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(TEST_TIMEOUT / 2);
        const cuseam_status status =
            with_new_instance ? cuseam_instance_create(&options, &instance) : CUSEAM_OK;
        _exit((int)(status == CUSEAM_OK ? compile(SOURCE(.text = SIMPLE)) : status));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status), "the child hung or crashed");
    return (cuseam_status)WEXITSTATUS(status);
}

Test(process, that_forks_during_a_compile_has_a_child_that_gets_an_answer) {
    if (USAGE_IS_SANITIZED) {
        leave_folder();
        cr_skip_test("a sanitizer's own allocator may be locked at the fork");
    }
    options.flags = CUSEAM_INSTANCE_NO_CACHE;
    restart();
    GIVES(70001, OFF, SOURCE(.text = SIMPLE));
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, keep_compiling, NULL), 0);
    for (int refusals = 0; refusals < 6;) {
        usleep(7000);
        const cuseam_status status = compile_in_child(refusals % 2);
        cr_assert(status == CUSEAM_OK || status == CUSEAM_ERROR_FORKED, "the child got %d", status);
        refusals += status == CUSEAM_ERROR_FORKED;
    }
    stop = true;
    pthread_join(thread, NULL);
    cr_assert(compile_in_child(false) == CUSEAM_OK && compile_in_child(true) == CUSEAM_OK);
}

Test(process, is_not_held_up_by_an_include_that_is_a_pipe_or_a_device) {
    const cuseam_source *source = SOURCE(.text = "#include <v.h>\n" KERNEL, FOLDERS("first", "second"));
    write_text("first/other.h", "");
    write_text("second/v.h", "#define VALUE 70001\n");
    GIVES(70001, MISS, source);
    cr_assert_eq(mkfifo("first/v.h", 0600), 0);
    const char *refusal = "only a regular file can be included";
    FAILS(CUSEAM_ERROR_COMPILE, refusal, compile(source));
    FAILS(CUSEAM_ERROR_COMPILE, refusal, compile(SOURCE(.text = "#include \"/dev/zero\"\n")));
    FAILS(CUSEAM_ERROR_COMPILE, refusal, compile(SOURCE(.text = SIMPLE, OPTIONS("-include=first/v.h"))));
    FAILS(CUSEAM_ERROR_COMPILE, refusal,
          compile(SOURCE(.text = "#include NAME\n", DEFINES(text_of("NAME=\"%s\"", absolute("first/v.h"))))));
    source = SOURCE(.text = "#if 0\n#include <v.h>\n#endif\n" SIMPLE, FOLDERS("first"));
    GIVES(70001, MISS, source);
    GIVES(70001, HIT, source);
}
