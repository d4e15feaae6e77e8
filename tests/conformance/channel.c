/* Channels and listeners, with both ends in one process. */
#include "channel_pair.h"
#include "work.h"

TestSuite(channel, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static const cuseam_message empty = {.struct_size = sizeof empty};

Test(channel, carries_tags_of_every_size_in_order) {
    const channel_pair pair = connect_to_self();
    cuseam_message message = empty;
    for (uint32_t size = 0; size <= CUSEAM_MAX_TAG_SIZE; size++) {
        memset(message.tag, (int)size | 1, sizeof message.tag);
        message.tag_size = size;
        const cuseam_message received = send_and_receive(pair, message);
        cr_assert(received.tag_size == size && memcmp(received.tag, message.tag, size) == 0);
        cr_assert(size == CUSEAM_MAX_TAG_SIZE || received.tag[size] == 0, "bytes past the tag were sent");
        cr_assert(CUSEAM_IS_NULL(received.memory) && received.memory_size == 0 && !received.timeline);
    }
    message.tag_size++;
    FAILS(CUSEAM_ERROR_LIMIT, "257 bytes", cuseam_channel_send(device, pair.near_end, &message, 0));
}

Test(channel, shares_memory_that_outlives_the_senders_allocation_and_the_channel) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    const channel_pair pair = connect_to_self();
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc_exportable(device, 1000, CUSEAM_LOCATION_DEVICE, &memory));
    const cuseam_message received = send_and_receive(pair, (cuseam_message){.memory = memory});
    cr_assert(received.memory_size == 1000);
    OK(cuseam_channel_destroy(device, pair.near_end));
    OK(cuseam_channel_destroy(device, pair.far_end));

    uint32_t last = 0;
    OK(cuseam_fill(device, memory, 0xC0FFEE, 4, 1000, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_free(device, memory));
    OK(cuseam_download(device, &last, cuseam_ptr_add(received.memory, 996), 4, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    cr_assert(last == 0xC0FFEE);
}

Test(channel, receives_memory_for_reading_only_when_asked_and_only_then) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    const channel_pair pair = connect_to_self();
    const cuseam_receive_options options = {.struct_size = sizeof options,
                                            .memory_flags = CUSEAM_MEMORY_FLAG_READ_ONLY};
    cuseam_message message = empty, received;
    OK(cuseam_alloc_exportable(device, 1000, CUSEAM_LOCATION_DEVICE, &message.memory));
    OK(cuseam_channel_send(device, pair.near_end, &message, 0));
    memset(&received, 0xFF, sizeof received);
    received.struct_size = sizeof received;
    const cuseam_status status =
        cuseam_channel_receive_with_options(device, pair.far_end, &options, LONG_WAIT, &received);
    if (test_support(CUSEAM_FEATURE_READ_ONLY_IMPORT) == CUSEAM_SUPPORT_ABSENT) {
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "read_only_import", status);
    } else {
        OK(status);
        test_pattern_upload(message.memory, 1000, 3);
        FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "read-only",
              cuseam_fill(device, received.memory, 0, 1, 1, CUSEAM_DEFAULT_STREAM));
        cr_assert(test_pattern_is_at(received.memory, 1000, 3));
        OK(cuseam_channel_send(device, pair.near_end, &message, 0));
    }
    memset(&received, 0xFF, sizeof received);
    received.struct_size = sizeof received;
    OK(cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &received));
    test_pattern_upload(received.memory, 1000, 4);
    cr_assert(test_pattern_is_at(message.memory, 1000, 4));
}

Test(channel, refuses_memory_that_is_not_exportable_and_sends_nothing) {
    const channel_pair pair = connect_to_self();
    cuseam_message message = empty;
    OK(cuseam_alloc(device, 256, &message.memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cuseam_alloc_exportable",
          cuseam_channel_send(device, pair.near_end, &message, 0));
    FAILS(CUSEAM_ERROR_TIMEOUT, "no message",
          cuseam_channel_receive(device, pair.far_end, SHORT_WAIT, &message));
    cr_assert(CUSEAM_IS_NULL(message.memory));
}

Test(channel, names_the_call_to_use_for_any_memory_that_cannot_be_sent) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    const channel_pair pair = connect_to_self();
    cuseam_message message = empty;
    OpaqueCUdeviceptr exportable, pinned;
    void *host;
    OK(cuseam_alloc_exportable(device, 256, CUSEAM_LOCATION_DEVICE, &exportable));
    OK(cuseam_alloc_pinned(device, 256, &pinned, &host));
    const struct {
        OpaqueCUdeviceptr memory;
        cuseam_status status;
    } cases[] = {{pinned, CUSEAM_ERROR_INVALID_ARGUMENT},
                 {send_and_receive(pair, (cuseam_message){.memory = exportable}).memory,
                  CUSEAM_ERROR_INVALID_ARGUMENT},
                 {cuseam_ptr_add(exportable, 16), CUSEAM_ERROR_INVALID_HANDLE},
                 {cuseam_ptr_from_address((uintptr_t)&message), CUSEAM_ERROR_INVALID_HANDLE}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        message.memory = cases[i].memory;
        FAILS(cases[i].status, "cuseam_alloc_exportable",
              cuseam_channel_send(device, pair.near_end, &message, 0));
    }
}

Test(channel, delivers_what_was_sent_before_a_close_and_then_reports_the_loss) {
    const channel_pair pair = connect_to_self();
    cuseam_message message = {.struct_size = sizeof message, .tag_size = 1, .tag = {7}};
    OK(cuseam_channel_send(device, pair.far_end, &empty, 0)); /* which the other end never reads */
    OK(cuseam_channel_send(device, pair.near_end, &message, 0));
    OK(cuseam_channel_destroy(device, pair.near_end));
    OK(cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &message));
    cr_assert(message.tag[0] == 7);
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed",
          cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &message));
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed", cuseam_channel_send(device, pair.far_end, &empty, LONG_WAIT));
}

Test(channel, a_send_that_times_out_loses_neither_a_message_nor_its_timeline) {
    test_require(CUSEAM_FEATURE_TIMELINES);
    const channel_pair pair = connect_to_self();
    cuseam_message message = empty, received = empty;
    int queued = 0;
    while (cuseam_channel_send(device, pair.near_end, &empty, 0) == CUSEAM_OK) queued++;
    OK(cuseam_timeline_create(device, &message.timeline));
    FAILS(CUSEAM_ERROR_TIMEOUT, "full", cuseam_channel_send(device, pair.near_end, &message, SHORT_WAIT));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_timeline_wait(device, message.timeline, 1, 5 * SHORT_WAIT));
    while (cuseam_channel_receive(device, pair.far_end, 0, &received) == CUSEAM_OK) queued--;
    cr_assert(queued == 0);
    cr_assert(send_and_receive(pair, message).timeline != NULL);
}

Test(channel, a_timeline_that_is_never_received_is_lost) {
    test_require(CUSEAM_FEATURE_TIMELINES);
    const channel_pair pair = connect_to_self();
    cuseam_message message = empty;
    OK(cuseam_timeline_create(device, &message.timeline));
    OK(cuseam_channel_send(device, pair.near_end, &message, 0));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_timeline_wait(device, message.timeline, 1, 5 * SHORT_WAIT));
    OK(cuseam_channel_destroy(device, pair.far_end));
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_timeline_wait(device, message.timeline, 1, LONG_WAIT));
}

Test(channel, accept_and_connect_time_out) {
    cuseam_listener *listener;
    cuseam_channel *channel;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_TIMEOUT, "no process", cuseam_listener_accept(device, listener, SHORT_WAIT, &channel));
    OK(cuseam_listener_destroy(device, listener));
    FAILS(CUSEAM_ERROR_TIMEOUT, test_socket_address(),
          cuseam_channel_connect(device, test_socket_address(), SHORT_WAIT, &channel));
    cr_assert(channel == NULL);
}

Test(channel, a_live_listener_keeps_its_address_and_is_not_disturbed) {
    cuseam_listener *first, *second;
    cuseam_channel *channel;
    OK(cuseam_listener_create(device, test_socket_address(), &first));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "in use",
          cuseam_listener_create(device, test_socket_address(), &second));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_listener_accept(device, first, 0, &channel));
    OK(cuseam_channel_connect(device, test_socket_address(), 0, &channel));
}

Test(channel, refuses_empty_and_overlong_addresses) {
    char address[1000] = {0};
    cuseam_listener *listener;
    cuseam_channel *channel;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null", cuseam_listener_create(device, NULL, &listener));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "empty", cuseam_channel_connect(device, address, 0, &channel));
    memset(address, 'a', sizeof address - 1);
    FAILS(CUSEAM_ERROR_LIMIT, "999", cuseam_listener_create(device, address, &listener));
    FAILS(CUSEAM_ERROR_LIMIT, "999", cuseam_channel_connect(device, address, 0, &channel));
}

Test(channel, refuses_a_destroyed_channel_and_a_struct_that_is_too_small) {
    const channel_pair pair = connect_to_self();
    cuseam_message message = {.struct_size = 8};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "struct_size",
          cuseam_channel_send(device, pair.far_end, &message, 0));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "struct_size",
          cuseam_channel_receive(device, pair.far_end, 0, &message));
    OK(cuseam_channel_destroy(device, pair.near_end));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "channel", cuseam_channel_send(device, pair.near_end, &empty, 0));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "channel", cuseam_channel_destroy(device, pair.near_end));
    OK(cuseam_channel_destroy(device, NULL));
}
