/* Notices that a timeline is lost, and releases the streams that wait on it. */
#include "sharing/timeline_counter.h"

/* Waits compare cyclically, so this is above every true value but below 2^63. */
#define RELEASED (CUSEAM_MAX_TIMELINE_VALUE + 1)

#define LOOK_EVERY CUSEAM_MILLISECONDS(20)
/* A release frees the streams of every process. Those that live get this long to hear of the loss first,
   and to mark the timelines that their streams signal next. */
#define WARNING_TIME CUSEAM_MILLISECONDS(250)

static const char by_peer[] = "a process that shared it died, destroyed it or lost it";

static void note_reached(seam_counter *counter, uint64_t value) {
    if (value > counter->reached && value <= CUSEAM_MAX_TIMELINE_VALUE) counter->reached = value;
}

/* The word is read before the lost_at: until that is set, nobody writes an untrue value. */
void seam_counter_lose(seam_counter *counter, const char *cause) {
    if (counter->loss) return;
    const uint64_t word = atomic_load(&counter->page->word);
    const uint64_t last = word > counter->reached && word < RELEASED ? word : counter->reached;
    uint64_t lost_at = 0;
    if (atomic_compare_exchange_strong(&counter->page->lost_at, &lost_at, SEAM_LOST_BIT | last))
        lost_at = last;
    note_reached(counter, lost_at & ~SEAM_LOST_BIT);
    counter->loss = cause;
    seam_condition_broadcast(&counter->all->changed);
}

void seam_counter_observe(seam_counter *counter) {
    if (counter->loss) return;
    const uint64_t word = atomic_load(&counter->page->word);
    if (atomic_load(&counter->page->lost_at) != 0)
        seam_counter_lose(counter, by_peer);
    else if (word < counter->reached)
        seam_counter_lose(counter, "its value fell; signals must happen in rising order");
    else if (word >= RELEASED)
        seam_counter_lose(counter, "a process wrote a value above CUSEAM_MAX_TIMELINE_VALUE to it");
    else
        counter->reached = word;
}

bool seam_counter_drop_peers(seam_counter *counter) {
    bool alive = false;
    while (counter->peers) {
        seam_peer *peer = counter->peers;
        counter->peers = peer->next;
        alive = alive || !seam_lifeline_is_cut(peer->lifeline);
        seam_lifeline_close(peer->lifeline);
        free(peer);
    }
    return alive;
}

void seam_counter_admit_signals(seam_counter *counter, uint64_t reached) {
    for (seam_later_signal **link = &counter->later_signals; *link;) {
        seam_later_signal *signal = *link;
        if (signal->awaited > reached) {
            link = &signal->next;
            continue;
        }
        if (signal->value > counter->coming) counter->coming = signal->value;
        *link = signal->next;
        free(signal);
    }
}

static void look_for_loss(seam_counter *counter) {
    seam_counter_observe(counter);
    seam_counter_admit_signals(counter, counter->reached);
    if (counter->device->state == SEAM_DEVICE_LOST) seam_counter_lose(counter, "the device is lost");
    if (counter->abandoned && !counter->peers && counter->coming <= counter->reached &&
        counter->awaited > counter->reached)
        seam_counter_lose(counter, "it was destroyed");
    for (const seam_peer *peer = counter->peers; peer; peer = peer->next)
        if (seam_lifeline_is_cut(peer->lifeline)) seam_counter_lose(counter, by_peer);
}

static void lose_followers(seam_timelines *all) {
    for (seam_counter *counter = all->counters; counter; counter = counter->next)
        if (!counter->loss && seam_wait_list_check(&counter->waits_before_signals))
            seam_counter_lose(counter, "a stream was to signal it after a wait on a timeline that was lost");
}

static size_t count_lost(const seam_timelines *all) {
    size_t count = 0;
    for (const seam_counter *counter = all->counters; counter; counter = counter->next)
        count += counter->loss != NULL;
    return count;
}

void seam_counters_pass_losses_on(seam_timelines *all) {
    for (seam_counter *counter = all->counters; counter; counter = counter->next) look_for_loss(counter);
    for (size_t passed_on = 0, lost; (lost = count_lost(all)) != passed_on; passed_on = lost)
        lose_followers(all);

    /* Closing a lifeline also tells the peer that this process has marked its followers. */
    bool peers_alive = false;
    for (seam_counter *counter = all->counters; counter; counter = counter->next)
        if (counter->loss && seam_counter_drop_peers(counter)) peers_alive = true;
    const uint64_t release_at = seam_deadline(peers_alive ? WARNING_TIME : 0);
    for (seam_counter *counter = all->counters; counter; counter = counter->next) {
        if (!counter->loss || counter->release_at) continue;
        counter->release_at = release_at;
        seam_wait_list_clear(&counter->waits_before_signals);
    }
}

/* Returns whether it had to write. */
static bool release_waits(seam_counter *counters, uint64_t now) {
    bool wrote = false;
    for (seam_counter *counter = counters; counter; counter = counter->next) {
        if (!counter->release_at || now < counter->release_at || !counter->awaited) continue;
        const uint64_t word = atomic_load(&counter->page->word);
        if (word >= counter->awaited && word <= RELEASED) continue;
        atomic_store(&counter->page->word, RELEASED);
        wrote = true;
    }
    return wrote;
}

/* Each signal that is still queued overwrites the release, and the next wait blocks again. So the thread
   spins while that goes on, and looks less often the longer the word has stood. */
void seam_timelines_watch(void *timelines) {
    seam_timelines *all = timelines;
    const uint64_t spin_time = CUSEAM_MILLISECONDS(1);
    uint64_t look_at = 0, wrote_at = 0;
    seam_mutex_lock(&all->mutex);
    while (!all->stopping) {
        const uint64_t now = seam_now_ns();
        if (now >= look_at) {
            seam_counters_pass_losses_on(all);
            look_at = now + LOOK_EVERY;
        }
        if (release_waits(all->counters, seam_now_ns())) wrote_at = now;
        if (release_waits(all->ended, seam_now_ns())) wrote_at = now;
        const uint64_t quiet = now - wrote_at, wake_at = now + quiet / 16;
        if (!all->counters && !all->ended) {
            seam_condition_wait(&all->changed, &all->mutex);
        } else if (quiet >= spin_time) {
            seam_condition_wait_until(&all->changed, &all->mutex, wake_at < look_at ? wake_at : look_at);
        } else {
            seam_mutex_unlock(&all->mutex);
            seam_thread_yield();
            seam_mutex_lock(&all->mutex);
        }
    }
    seam_mutex_unlock(&all->mutex);
}
