/* One of two processes that run on different releases. Each shares memory and a timeline with the other,
   and reads and answers what the other wrote. Built with 1.0's headers, it uses only what that has. */
#include <cuseam/cuseam.h>

#include <poll.h>
#include <stdio.h>
#include <string.h>

enum { WORDS = 100003, SIZE = 4 * WORDS, ROUNDS = 3 };
enum { WRITTEN = 1, ANSWERED = 2 }; /* in round n a timeline reaches 2n plus each of these */

static const uint64_t patience_ns = UINT64_C(30000000000);
static cuseam_device *device;
static OpaqueCUstream stream;
static uint32_t words[WORDS];

static cuseam_status wrong(const char *what) {
    return cuseam_set_last_error(CUSEAM_ERROR_SYSTEM, what);
}

/* The pattern depends on the sender's tag and on the timeline's value, so a stale or misplaced word shows. */
static uint32_t word_at(uint32_t index, const cuseam_message *shared, uint64_t value) {
    return (index + 1) * 2654435761U + ((uint32_t)shared->tag[0] << 16) + (uint32_t)value;
}

static cuseam_status write_then_signal(const cuseam_message *shared, uint64_t value) {
    for (uint32_t i = 0; i < WORDS; i++) words[i] = word_at(i, shared, value);
    CUSEAM_TRY(cuseam_upload(device, shared->memory, words, SIZE, stream));
    CUSEAM_TRY(cuseam_timeline_signal_async(device, shared->timeline, value, stream));
    return cuseam_stream_sync(device, stream);
}

static cuseam_status wait_then_check(const cuseam_message *shared, uint64_t value) {
    CUSEAM_TRY(cuseam_timeline_wait_async(device, shared->timeline, value, stream));
    CUSEAM_TRY(cuseam_download(device, words, shared->memory, SIZE, stream));
    CUSEAM_TRY(cuseam_stream_sync(device, stream));
    for (uint32_t i = 0; i < WORDS; i++)
        if (words[i] != word_at(i, shared, value)) return wrong("the shared memory has a wrong word");
    return CUSEAM_OK;
}

static cuseam_status exchange(cuseam_channel *channel, bool listens, cuseam_location location) {
    cuseam_message ours = {.struct_size = sizeof ours, .tag_size = 1, .tag = {listens}};
    CUSEAM_TRY(cuseam_alloc_exportable(device, SIZE, location, &ours.memory));
    CUSEAM_TRY(cuseam_timeline_create(device, &ours.timeline));
    CUSEAM_TRY(cuseam_channel_send(device, channel, &ours, patience_ns));
    cuseam_message theirs = {.struct_size = sizeof theirs};
    CUSEAM_TRY(cuseam_channel_receive(device, channel, patience_ns, &theirs));
    if (theirs.memory_size != SIZE || theirs.tag_size != 1 || theirs.tag[0] != !listens)
        return wrong("the message's size or tag is not what was sent");

    for (uint64_t n = 0; n < ROUNDS; n++) {
        CUSEAM_TRY(write_then_signal(&ours, 2 * n + WRITTEN));
        CUSEAM_TRY(wait_then_check(&theirs, 2 * n + WRITTEN));
        CUSEAM_TRY(write_then_signal(&theirs, 2 * n + ANSWERED));
        CUSEAM_TRY(wait_then_check(&ours, 2 * n + ANSWERED));
    }
    return CUSEAM_OK;
}

#ifdef CUSEAM_MAX_OS_HANDLE_COUNT
/* The peer is of release 1.0. The pipe ends and the timeline is lost only if it closes what it refused. */
static cuseam_status try_os_handles(cuseam_channel *channel) {
    cuseam_message message = {.struct_size = sizeof message};
    int ends[2];
    if (pipe(ends) != 0) return wrong("cannot make a pipe");
    const cuseam_os_handle handles[CUSEAM_MAX_OS_HANDLE_COUNT] = {ends[1], ends[1], ends[1], ends[1]};
    CUSEAM_TRY(cuseam_channel_send_with_handles(device, channel, &message, handles, 1, patience_ns));
    CUSEAM_TRY(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &message.memory));
    CUSEAM_TRY(cuseam_timeline_create(device, &message.timeline));
    CUSEAM_TRY(cuseam_channel_send_with_handles(device, channel, &message, handles,
                                                CUSEAM_MAX_OS_HANDLE_COUNT, patience_ns));
    close(ends[1]);
    struct pollfd reader = {.fd = ends[0]};
    if (poll(&reader, 1, (int)(patience_ns / 1000000)) != 1) return wrong("the peer kept a refused handle");
    close(ends[0]);
    if (cuseam_timeline_wait(device, message.timeline, 1, patience_ns) != CUSEAM_ERROR_PEER_LOST)
        return wrong("the peer kept a refused timeline");
    return cuseam_timeline_destroy(device, message.timeline);
}
#else
static cuseam_status try_os_handles(cuseam_channel *channel) {
    cuseam_message message = {.struct_size = sizeof message};
    for (int i = 0; i < 2; i++)
        if (cuseam_channel_receive(device, channel, patience_ns, &message) != CUSEAM_ERROR_INVALID_MESSAGE ||
            !strstr(cuseam_last_error(), "newer version 2"))
            return wrong("a message with OS handles was not refused as a newer one");
    return CUSEAM_OK;
}
#endif

static cuseam_status run(cuseam_instance *instance, bool listens, const char *selector, const char *address) {
    cuseam_listener *listener;
    cuseam_channel *channel;
    CUSEAM_TRY(cuseam_device_open(instance, selector, &device));
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &stream));
    if (listens) {
        CUSEAM_TRY(cuseam_listener_create(device, address, &listener));
        CUSEAM_TRY(cuseam_listener_accept(device, listener, patience_ns, &channel));
    } else {
        CUSEAM_TRY(cuseam_channel_connect(device, address, patience_ns, &channel));
    }
    CUSEAM_TRY(exchange(channel, listens, CUSEAM_LOCATION_DEVICE));
    CUSEAM_TRY(try_os_handles(channel));
    CUSEAM_TRY(exchange(channel, listens, CUSEAM_LOCATION_HOST));

    /* The listener signals from the CPU. The other process then ends, which the listener must notice. */
    cuseam_message last = {.struct_size = sizeof last};
    if (!listens) {
        CUSEAM_TRY(cuseam_timeline_create(device, &last.timeline));
        CUSEAM_TRY(cuseam_channel_send(device, channel, &last, patience_ns));
        return cuseam_timeline_wait(device, last.timeline, 1, patience_ns);
    }
    CUSEAM_TRY(cuseam_channel_receive(device, channel, patience_ns, &last));
    CUSEAM_TRY(cuseam_timeline_signal(device, last.timeline, 1));
    if (cuseam_timeline_wait(device, last.timeline, 2, patience_ns) != CUSEAM_ERROR_PEER_LOST)
        return wrong("the other process's end was not noticed");
    return CUSEAM_OK;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        (void)fputs("usage: release-peer listen|connect SELECTOR ADDRESS\n", stderr);
        return 2;
    }
    cuseam_instance *instance = NULL;
    cuseam_status status = cuseam_instance_create(NULL, &instance);
    if (status == CUSEAM_OK) status = run(instance, strcmp(argv[1], "listen") == 0, argv[2], argv[3]);
    if (status == CUSEAM_OK) status = cuseam_instance_destroy(instance);
    if (status == CUSEAM_OK) return 0;
    (void)fprintf(stderr, "%s: %s: %s\n", argv[0], cuseam_status_name(status), cuseam_last_error());
    return 1;
}
