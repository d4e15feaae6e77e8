/* In a forked child, the C library hands the stacks of the parent's threads to new ones. ThreadSanitizer
   knows a thread by its stack, still counts the old ones as alive, and aborts with "dup thread". So the
   child asks for larger stacks than those. .ci/sanitize.sh keeps the old ones from being unmapped. */
#include <pthread.h>

static void outgrow_the_parents_stacks(void) {
    pthread_attr_t defaults;
    size_t size;
    if (pthread_getattr_default_np(&defaults) != 0) return;
    if (pthread_attr_getstacksize(&defaults, &size) == 0 &&
        pthread_attr_setstacksize(&defaults, size + (1 << 20)) == 0)
        pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, outgrow_the_parents_stacks);
}
