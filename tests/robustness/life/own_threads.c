/* The threads that cuseam starts, as Linux shows them. */
#include "base/os/file.h"
#include "base/text.h"
#include "busy.h"
#include "one_of_each.h"

#include <sched.h>
#include <signal.h>

static one_of_each all;
static cpu_set_t process_cpus;

/* This thread is bound to one CPU and takes every signal, and makes the calls that start the others. */
static cuseam_status start_every_thread(void *unused) {
    cpu_set_t one;
    sigset_t none;
    (void)unused;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sigemptyset(&none);
    if (sched_setaffinity(0, sizeof one, &one) != 0 || pthread_sigmask(SIG_SETMASK, &none, NULL) != 0)
        return test_thread_failed("the thread could not be bound");
    one_of_each_create(&all, instance, test_selector());
    CUSEAM_TRY(cuseam_timeline_wait_async(all.device, all.received, 2, all.stream));
    return cuseam_free_async(all.device, all.managed, all.stream);
}

static void check_thread(const char *id, const char *name, const char *status) {
    static const int signals[] = {SIGHUP, SIGINT, SIGUSR1, SIGPIPE, SIGALRM, SIGTERM, SIGCHLD};
    cpu_set_t cpus;
    const char *line = strstr(status, "SigBlk:");
    cr_assert(sched_getaffinity((pid_t)strtol(id, NULL, 10), sizeof cpus, &cpus) == 0);
    cr_expect(CPU_EQUAL(&cpus, &process_cpus), "%s has its caller's CPUs", name);
    /* A sandbox's kernel may not show the mask. */
    for (size_t i = 0; line && i < SEAM_LENGTH(signals); i++)
        cr_expect(strtoull(line + strlen("SigBlk:"), NULL, 16) >> (signals[i] - 1) & 1, "%s takes signal %d",
                  name, signals[i]);
}

/* Checks each thread of cuseam's, and gives their names. */
static seam_text check_threads(void) {
    seam_names ids;
    seam_text names = {0};
    cr_assert(seam_folder_list("/proc/self/task", &ids) == CUSEAM_OK);
    for (size_t i = 0; i < ids.count; i++) {
        char path[64], status[4096] = "", name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/status", ids.items[i]);
        FILE *file = fopen(path, "re");
        if (!file) continue;
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        (void)fclose(file);
        if (sscanf(status, "Name: %31s", name) != 1 || !seam_starts_with(name, "cuseam-")) continue;
        check_thread(ids.items[i], name, status);
        seam_text_printf(&names, " %s ", name);
    }
    seam_names_free(&ids);
    return names;
}

Test(own_threads, have_names_block_signals_and_do_not_inherit_their_callers_cpus, .fini = test_close,
     .timeout = TEST_TIMEOUT) {
    const cuseam_instance_options options = {.struct_size = sizeof options, .staging_threads = 3};
    const char *const wanted[] = {" cuseam-release ", " cuseam-timeline ",
                                  test_is_on_host() ? " cuseam-stream " : " cuseam-copy "};
    cr_assert(sched_getaffinity(0, sizeof process_cpus, &process_cpus) == 0);
    OK(cuseam_instance_create(&options, &instance));
    test_in_second_thread(start_every_thread, NULL);

    /* A thread may name itself only once it runs. */
    size_t found = 0;
    for (const uint64_t began = seam_now_ns(); found < SEAM_LENGTH(wanted); seam_back_off(began)) {
        seam_text names = check_threads();
        for (found = 0; found < SEAM_LENGTH(wanted) && strstr(seam_text_get(&names), wanted[found]);) found++;
        free(names.data);
        cr_assert(found == SEAM_LENGTH(wanted) || seam_now_ns() - began < test_patience(),
                  "no thread is named%s", wanted[found]);
    }
}
