#include "base/os/posix/close_on_fork.h"

#include "base/message.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static seam_descriptor *kept;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void close_number(seam_descriptor *descriptor) {
    if (descriptor->number >= 0) close(descriptor->number);
    descriptor->number = -1;
}

static void close_all_in_child(void) {
    for (seam_descriptor *descriptor = kept; descriptor; descriptor = descriptor->next)
        close_number(descriptor);
    unlock();
}

/* A fork holds the C library's lock while it runs `lock`, but only once the handlers are in. */
static bool watch_forks(void) {
    static bool watching;
    if (!watching) watching = pthread_atfork(lock, unlock, close_all_in_child) == 0;
    return watching;
}

cuseam_status seam_descriptor_keep(seam_descriptor *descriptor, int number) {
    lock();
    const bool watching = watch_forks();
    if (watching) {
        *descriptor = (seam_descriptor){.number = number, .next = kept, .link = &kept};
        if (kept) kept->link = &descriptor->next;
        kept = descriptor;
    }
    unlock();
    if (watching) return CUSEAM_OK;
    close(number);
    return SEAM_NO_MEMORY("a fork handler");
}

void seam_descriptor_close(seam_descriptor *descriptor) {
    lock();
    if (descriptor->link) {
        *descriptor->link = descriptor->next;
        if (descriptor->next) descriptor->next->link = descriptor->link;
        close_number(descriptor);
    }
    unlock();
}
