/* Plain OS handles in messages, with both ends in one process. */
#include "channel_pair.h"
#include "open_handles.h"
#include "work.h"

TestSuite(channel_handles, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { MOST = CUSEAM_MAX_OS_HANDLE_COUNT };

static const cuseam_message empty = {.struct_size = sizeof empty};
static cuseam_os_handle sent[MOST + 1], got[MOST + 1];
static cuseam_message received = {.struct_size = sizeof received};

/* A handle is to a page of shared memory, whose first byte tells which it is. */
static uint8_t swap_first_byte(cuseam_os_handle page, uint8_t value) {
    void *bytes;
    OK(seam_shared_memory_map(page, 1, &bytes));
    const uint8_t before = *(uint8_t *)bytes;
    *(uint8_t *)bytes = value;
    seam_shared_memory_unmap(bytes, 1);
    return before;
}

static void make_pages(void) {
    for (size_t i = 0; i <= MOST; i++) {
        OK(seam_shared_memory_create(seam_shared_memory_granularity(), &sent[i]));
        swap_first_byte(sent[i], (uint8_t)(i + 1));
    }
}

static cuseam_status receive(channel_pair pair, size_t capacity, uint64_t timeout_ns) {
    const cuseam_receive_options options = {
        .struct_size = sizeof options, .handles = got, .handle_capacity = capacity};
    memset(got, 0, sizeof got);
    return cuseam_channel_receive_with_options(device, pair.far_end, &options, timeout_ns, &received);
}

static void expect_pages_and_close_them(size_t count, size_t capacity) {
    for (size_t i = 0; i < count; i++) {
        cr_assert(got[i] != sent[i] && swap_first_byte(got[i], (uint8_t)(i + 1)) == i + 1, "handle %zu", i);
        cr_assert(cuseam_os_handle_close(&got[i]) && seam_handle_is_open(sent[i]));
    }
    for (size_t i = count; i < capacity; i++) cr_assert(got[i] == CUSEAM_OS_HANDLE_NONE);
}

Test(channel_handles, arrive_in_order_beside_any_other_parts) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    test_require(CUSEAM_FEATURE_TIMELINES);
    const channel_pair pair = connect_to_self();
    make_pages();
    for (unsigned parts = 0; parts < 4; parts++) {
        cuseam_message message = {.struct_size = sizeof message, .tag_size = 1, .tag = {9}};
        if (parts & 1) OK(cuseam_alloc_exportable(device, 100, CUSEAM_LOCATION_DEVICE, &message.memory));
        if (parts & 2) message.timeline = test_new_timeline();
        for (size_t count = 0; count <= MOST; count++) {
            OK(cuseam_channel_send_with_handles(device, pair.near_end, &message, sent, count, LONG_WAIT));
            OK(receive(pair, MOST + 1, LONG_WAIT));
            expect_pages_and_close_them(count, MOST + 1);
            cr_assert(received.tag[0] == 9 && received.memory_size == (parts & 1 ? 100 : 0));
            cr_assert(!received.timeline == !message.timeline);
            if (!message.timeline) continue;
            OK(cuseam_timeline_signal(device, message.timeline, count + 1));
            OK(cuseam_timeline_wait(device, received.timeline, count + 1, 0));
        }
    }
}

Test(channel_handles, outlive_the_senders_handles_and_its_channel) {
    const channel_pair pair = connect_to_self();
    make_pages();
    OK(cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, 1, 0));
    cr_assert(cuseam_os_handle_close(&sent[0]));
    OK(cuseam_channel_destroy(device, pair.near_end));
    OK(receive(pair, 1, LONG_WAIT));
    cr_assert(swap_first_byte(got[0], 0) == 1);
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed", receive(pair, MOST, LONG_WAIT));
    expect_pages_and_close_them(0, MOST);
}

Test(channel_handles, are_closed_when_the_receive_has_no_room_or_never_happens) {
    const channel_pair pair = connect_to_self();
    make_pages();
    OK(cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, 2, 0));
    OK(receive(pair, 2, LONG_WAIT));
    expect_pages_and_close_them(2, 2);
    const unsigned before = test_open_handles();
    for (int i = 0; i < 3; i++)
        OK(cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, 2, 0));
    FAILS(CUSEAM_ERROR_INVALID_MESSAGE, "cuseam_channel_receive_with_options",
          cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &received));
    FAILS(CUSEAM_ERROR_INVALID_MESSAGE, "room for 0",
          cuseam_channel_receive_with_options(device, pair.far_end, NULL, LONG_WAIT, &received));
    FAILS(CUSEAM_ERROR_INVALID_MESSAGE, "2 OS handles, but the receive has room for 1",
          receive(pair, 1, LONG_WAIT));
    expect_pages_and_close_them(0, 1);
    cr_assert_eq(test_open_handles(), before);
    send_and_receive(pair, empty);

    const channel_pair unread = connect_to_self();
    OK(cuseam_channel_send_with_handles(device, unread.near_end, &empty, sent, MOST, 0));
    OK(cuseam_channel_destroy(device, unread.far_end));
    OK(cuseam_channel_destroy(device, unread.near_end));
    cr_assert_eq(test_open_handles(), before);
}

Test(channel_handles, that_are_too_many_or_closed_are_refused_and_nothing_is_sent) {
    const channel_pair pair = connect_to_self();
    make_pages();
    FAILS(CUSEAM_ERROR_LIMIT, "5 OS handles",
          cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, MOST + 1, 0));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null",
          cuseam_channel_send_with_handles(device, pair.near_end, &empty, NULL, 1, 0));
    cuseam_os_handle_close(&sent[1]);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not open",
          cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, 2, 0));
    FAILS(CUSEAM_ERROR_TIMEOUT, "no message", receive(pair, MOST, SHORT_WAIT));
    expect_pages_and_close_them(0, MOST);
}

Test(channel_handles, bad_options_leave_the_message_for_the_next_receive) {
    const channel_pair pair = connect_to_self();
    make_pages();
    OK(cuseam_channel_send_with_handles(device, pair.near_end, &empty, sent, 1, 0));
    cuseam_receive_options options = {.struct_size = sizeof options, .handle_capacity = 1};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "`handles` is null",
          cuseam_channel_receive_with_options(device, pair.far_end, &options, 0, &received));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "handle_capacity", receive(pair, SIZE_MAX, 0));
    options = (cuseam_receive_options){.struct_size = sizeof options, .memory_flags = 1 << 20};
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "memory_flags",
          cuseam_channel_receive_with_options(device, pair.far_end, &options, 0, &received));
    OK(receive(pair, 1, LONG_WAIT));
    expect_pages_and_close_them(1, 1);
}
