/* Real processes that share frames, leave and die. */
#include "base/os/thread.h"
#include "peer.h"
#include "posix.h"

#include <criterion/logging.h>
#include <signal.h>

TestSuite(peers, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { WORDS = 1 << 14, SIZE = 4 * WORDS, FRAMES = 200 };

static cuseam_message share_frame(cuseam_channel *channel) {
    cuseam_message shared = {0};
    MUST(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &shared.memory));
    MUST(cuseam_timeline_create(device, &shared.timeline));
    send_message(channel, shared);
    return shared;
}

static cuseam_status read_frame(cuseam_message shared, uint64_t ready, uint32_t word, OpaqueCUstream stream) {
    static uint32_t copy[WORDS];
    CUSEAM_TRY(cuseam_timeline_wait_async(device, shared.timeline, ready, stream));
    CUSEAM_TRY(cuseam_download(device, copy, shared.memory, SIZE, stream));
    CUSEAM_TRY(cuseam_stream_sync(device, stream));
    size_t wrong = 0;
    for (size_t i = 0; i < WORDS; i++) wrong += copy[i] != word;
    cr_assert(wrong == 0, "frame %u has %zu wrong words", word, wrong);
    return CUSEAM_OK;
}

/* Queues every frame and closes at once, with the last signal still queued after many waits. */
static void produce_and_close(cuseam_channel *channel) {
    const cuseam_message shared = share_frame(channel);
    OpaqueCUstream stream;
    MUST(cuseam_stream_create(device, NULL, &stream));
    receive_message(channel);
    for (uint32_t n = 0; n < FRAMES; n++) {
        MUST(cuseam_timeline_wait_async(device, shared.timeline, 2 * n, stream));
        MUST(cuseam_fill(device, shared.memory, n, 4, SIZE, stream));
        MUST(cuseam_timeline_signal_async(device, shared.timeline, 2 * n + 1, stream));
    }
}

Test(peers, no_frame_is_lost_when_the_producer_closes_right_after_queuing_its_last) {
    const peer producer = peer_start(produce_and_close);
    test_open();
    cuseam_channel *channel = peer_channel(producer);
    const cuseam_message shared = receive_message(channel);
    const OpaqueCUstream stream = test_new_stream();
    send_message(channel, (cuseam_message){0});
    for (uint32_t n = 0; n < FRAMES; n++) {
        if (n > 0) OK(cuseam_timeline_signal_async(device, shared.timeline, 2 * n, stream));
        if (n == FRAMES - 1) test_expect_exit_success(producer.id);
        OK(read_frame(shared, 2 * n + 1, n, stream));
    }
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_timeline_wait(device, shared.timeline, 2 * FRAMES, LONG_WAIT));
}

static void stop_in_the_second_frame(cuseam_channel *channel) {
    const cuseam_message shared = share_frame(channel);
    MUST(cuseam_fill(device, shared.memory, 1, 4, SIZE, CUSEAM_DEFAULT_STREAM));
    MUST(cuseam_timeline_signal_async(device, shared.timeline, 1, CUSEAM_DEFAULT_STREAM));
    MUST(cuseam_timeline_wait_async(device, shared.timeline, 2, CUSEAM_DEFAULT_STREAM));
    MUST(cuseam_fill(device, shared.memory, 2, 4, SIZE / 2, CUSEAM_DEFAULT_STREAM));
    MUST(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    send_message(channel, (cuseam_message){0});
    pause();
}

static uint64_t killed_at;

static void kill_soon(void *victim) {
    seam_sleep_ns(CUSEAM_MILLISECONDS(200));
    killed_at = seam_now_ns();
    kill(((const peer *)victim)->id, SIGKILL);
}

static void log_time_since_the_kill(const char *what) {
    cr_log_info("%s %.0f ms after SIGKILL", what, (double)(seam_now_ns() - killed_at) / 1e6);
}

Test(peers, sigkill_in_mid_frame_fails_the_frame_and_the_device_stays_usable) {
    peer producer = peer_start(stop_in_the_second_frame);
    test_open();
    cuseam_channel *channel = peer_channel(producer);
    cuseam_message shared = receive_message(channel);
    const OpaqueCUstream stream = test_new_stream();
    OK(read_frame(shared, 1, 1, stream));
    OK(cuseam_timeline_signal(device, shared.timeline, 2));
    receive_message(channel);
    OK(cuseam_channel_destroy(device, channel));

    seam_thread killer;
    OK(seam_thread_start(&killer, kill_soon, &producer));
    FAILS(CUSEAM_ERROR_PEER_LOST, "wait for 3 was not met", read_frame(shared, 3, 2, stream));
    seam_thread_join(&killer);
    log_time_since_the_kill("a stream's wait ended");
    peer_kill(producer);

    OK(cuseam_timeline_destroy(device, shared.timeline));
    OK(cuseam_timeline_create(device, &shared.timeline));
    OK(cuseam_fill(device, shared.memory, 9, 4, SIZE, stream));
    OK(cuseam_timeline_signal_async(device, shared.timeline, 1, stream));
    OK(read_frame(shared, 1, 9, test_new_stream()));
}

static void share_and_idle(cuseam_channel *channel) {
    share_frame(channel);
    pause();
}

/* The queue may fill up, and then the release has to come while this thread is inside the driver. */
Test(peers, thousands_of_queued_frames_drain_after_a_death) {
    peer producer = peer_start(share_and_idle);
    test_open();
    const cuseam_message shared = receive_message(peer_channel(producer));
    OpaqueCUstream streams[8];
    for (int i = 0; i < 8; i++) streams[i] = test_new_stream();
    seam_thread killer;
    OK(seam_thread_start(&killer, kill_soon, &producer));
    cuseam_status status = CUSEAM_OK;
    int queued = 0;
    for (; queued < 3200 && status == CUSEAM_OK; queued++) {
        status = cuseam_timeline_wait_async(device, shared.timeline, 2 * queued + 1, streams[queued % 8]);
        if (status == CUSEAM_OK)
            status =
                cuseam_timeline_signal_async(device, shared.timeline, 2 * queued + 2, streams[queued % 8]);
    }
    cr_assert(status == CUSEAM_OK || status == CUSEAM_ERROR_PEER_LOST);
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 0", cuseam_device_sync(device));
    seam_thread_join(&killer);
    cr_log_info("%d frames were queued", queued);
    log_time_since_the_kill("they had drained");
    peer_kill(producer);
}

Test(peers, a_host_wait_and_a_receive_end_with_the_peer) {
    peer producer = peer_start(share_and_idle);
    test_open();
    cuseam_channel *channel = peer_channel(producer);
    cuseam_message shared = receive_message(channel);
    seam_thread killer;
    OK(seam_thread_start(&killer, kill_soon, &producer));
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_timeline_wait(device, shared.timeline, 1, CUSEAM_FOREVER));
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_channel_receive(device, channel, CUSEAM_FOREVER, &shared));
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_channel_send(device, channel, &shared, CUSEAM_FOREVER));
    seam_thread_join(&killer);
    log_time_since_the_kill("a host wait ended");
    peer_kill(producer);
}

static int worker_may_end[2];

static void share_and_fork_a_worker(cuseam_channel *channel) {
    char byte;
    share_frame(channel);
    if (fork() == 0) {
        close(worker_may_end[1]);
        _exit(read(worker_may_end[0], &byte, 1) != 0);
    }
    send_message(channel, (cuseam_message){0});
    pause();
}

Test(peers, a_forked_worker_that_lives_on_does_not_hide_the_death) {
    cr_assert(pipe(worker_may_end) == 0);
    const peer producer = peer_start(share_and_fork_a_worker);
    test_open();
    cuseam_channel *channel = peer_channel(producer);
    cuseam_message shared = receive_message(channel);
    receive_message(channel);
    peer_kill(producer);
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_timeline_wait(device, shared.timeline, 1, LONG_WAIT));
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_channel_receive(device, channel, LONG_WAIT, &shared));
    close(worker_may_end[1]);
}

/* Signals the second timeline that it gets once the first is signalled. */
static void relay(cuseam_channel *channel) {
    cuseam_timeline *from = receive_message(channel).timeline, *to = receive_message(channel).timeline;
    OpaqueCUstream stream;
    MUST(cuseam_stream_create(device, NULL, &stream));
    MUST(cuseam_timeline_wait_async(device, from, 1, stream));
    MUST(cuseam_timeline_signal_async(device, to, 1, stream));
    send_message(channel, (cuseam_message){0});
    if (cuseam_stream_sync(device, stream) != CUSEAM_ERROR_PEER_LOST) abort();
}

Test(peers, a_death_reaches_the_end_of_a_pipeline_before_a_false_signal_does) {
    const peer producer = peer_start(share_and_idle), relays[] = {peer_start(relay), peer_start(relay)};
    test_open();
    cuseam_timeline *last = receive_message(peer_channel(producer)).timeline;
    for (int i = 0; i < 2; i++) {
        cuseam_channel *channel = peer_channel(relays[i]);
        send_message(channel, (cuseam_message){.timeline = last});
        OK(cuseam_timeline_create(device, &last));
        send_message(channel, (cuseam_message){.timeline = last});
        receive_message(channel);
    }
    peer_kill(producer);
    FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 0", cuseam_timeline_wait(device, last, 1, LONG_WAIT));
    for (int i = 0; i < 2; i++) test_expect_exit_success(relays[i].id);
}

static void wait_for_the_loss(cuseam_channel *channel) {
    cuseam_timeline *timeline = receive_message(channel).timeline;
    if (cuseam_timeline_wait(device, timeline, 1, LONG_WAIT) != CUSEAM_ERROR_PEER_LOST) abort();
}

Test(peers, a_lost_device_ends_its_own_waits_and_the_peers) {
    if (!test_fake() || strcmp(test_selector(), "host") == 0)
        cr_skip_test("only the fake driver can lose its device on demand");
    const peer consumer = peer_start(wait_for_the_loss);
    test_open();
    const cuseam_message shared = share_frame(peer_channel(consumer));
    OK(cuseam_timeline_wait_async(device, shared.timeline, 1, test_new_stream()));
    test_fake()->lose_device();
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "", cuseam_timeline_wait(device, shared.timeline, 1, CUSEAM_FOREVER));
    test_expect_exit_success(consumer.id);
    OK(cuseam_timeline_destroy(device, shared.timeline));
}

enum { THREADS = 4, MESSAGES_EACH = 50 };

static void send_timelines(void *channel) {
    OpaqueCUstream stream;
    MUST(cuseam_stream_create(device, NULL, &stream));
    for (int i = 0; i < MESSAGES_EACH; i++) {
        cuseam_timeline *timeline;
        MUST(cuseam_timeline_create(device, &timeline));
        send_message(channel, (cuseam_message){.timeline = timeline});
        MUST(cuseam_timeline_signal_async(device, timeline, 1, stream));
        MUST(cuseam_timeline_destroy(device, timeline));
    }
}

static void receive_timelines(void *channel) {
    OpaqueCUstream stream;
    MUST(cuseam_stream_create(device, NULL, &stream));
    for (int i = 0; i < MESSAGES_EACH; i++) {
        cuseam_timeline *timeline = receive_message(channel).timeline;
        MUST(cuseam_timeline_wait_async(device, timeline, 1, stream));
        MUST(cuseam_stream_sync(device, stream));
        MUST(cuseam_timeline_destroy(device, timeline));
    }
}

static void run_threads(void (*run)(void *), cuseam_channel *channel) {
    seam_thread threads[THREADS];
    for (int i = 0; i < THREADS; i++) MUST(seam_thread_start(&threads[i], run, channel));
    for (int i = 0; i < THREADS; i++) seam_thread_join(&threads[i]);
}

static void send_on_threads(cuseam_channel *channel) {
    run_threads(send_timelines, channel);
}

Test(peers, several_threads_share_one_channel_at_each_end) {
    const peer producer = peer_start(send_on_threads);
    test_open();
    cuseam_channel *channel = peer_channel(producer);
    cuseam_message more = {.struct_size = sizeof more};
    run_threads(receive_timelines, channel);
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_channel_receive(device, channel, LONG_WAIT, &more));
    test_expect_exit_success(producer.id);
}
