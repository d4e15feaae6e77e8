/* The bytes of a message, and everything that a faulty peer can put in one or on a timeline's page. */
#include "peer.h"
#include "posix.h"

#include <stdatomic.h>
#include <sys/mman.h>

static int raw;
static cuseam_channel *channel;
static cuseam_message sent, received = {.struct_size = sizeof received};
static raw_message good; /* has memory, a timeline and a tag of 3 bytes */

static void set_up(void) {
    test_open();
    channel = raw_channel(SOCK_SEQPACKET, &raw);
    sent = (cuseam_message){.tag_size = 3, .tag = "abc"};
    OK(cuseam_alloc_exportable(device, 0x1FFFFF, CUSEAM_LOCATION_DEVICE, &sent.memory));
    OK(cuseam_timeline_create(device, &sent.timeline));
    send_message(channel, sent);
    good = raw_receive(raw);
}

TestSuite(message, .init = set_up, .fini = test_close, .timeout = TEST_TIMEOUT);

/* Every release must write and read exactly this. Only the UUID depends on the machine. */
static const uint8_t version_1[MESSAGE_SIZE] = {'S',  'E',  'A',  'M',  1, 0, 0, 0, /* magic, version */
                                                0x40, 0x01, 0,    0,    3, 0, 0, 0, /* message size, parts */
                                                3,    0,    0,    0,    0, 0, 0, 0, /* tag size, location */
                                                0xFF, 0xFF, 0x1F, 0x00, 0, 0, 0, 0, /* size */
                                                0x00, 0x00, 0x20, 0x00, 0, 0, 0, 0, /* allocation size */
                                                0,    0,    0,    0,    0, 0, 0, 0, /* UUID */
                                                0,    0,    0,    0,    0, 0, 0, 0, /* UUID */
                                                0,    0,    0,    0,    0, 0, 0, 0, /* reserved */
                                                'a',  'b',  'c'};

static void expect_accepted(void) {
    OK(cuseam_channel_receive(device, channel, LONG_WAIT, &received));
    cr_assert(received.memory_size == 0x1FFFFF && received.tag_size == 3 &&
              memcmp(received.tag, "abc", 4) == 0);
    OK(cuseam_timeline_signal(device, sent.timeline, 5));
    OK(cuseam_timeline_wait(device, received.timeline, 5, 0));
}

Test(message, version_1_is_frozen) {
    cuseam_device_info info = {.struct_size = sizeof info};
    raw_message frozen = good;
    OK(cuseam_device_get_info(device, &info));
    memcpy(frozen.bytes, version_1, MESSAGE_SIZE);
    memcpy(frozen.bytes + 40, info.uuid.bytes, sizeof info.uuid);
    cr_assert(good.count == 3 && memcmp(frozen.bytes, good.bytes, MESSAGE_SIZE) == 0);
    raw_send(raw, &frozen);
    expect_accepted();
}

/* A refused message's timeline is released in the background. */
static int64_t settled_descriptors(void) {
    OK(cuseam_device_trim(device));
    return usage_descriptors();
}

static void expect_refused(cuseam_status status, const char *text, raw_message bad) {
    const int64_t before = settled_descriptors();
    raw_send(raw, &bad);
    FAILS(status, text, cuseam_channel_receive(device, channel, LONG_WAIT, &received));
    cr_assert(CUSEAM_IS_NULL(received.memory) && !received.timeline && received.tag_size == 0);
    cr_assert(settled_descriptors() == before, "\"%s\" changed the open descriptors", text);
}

static raw_message with_byte(size_t at, uint8_t value) {
    raw_message changed = good;
    changed.bytes[at] = value;
    return changed;
}

static raw_message with_size(size_t size) {
    raw_message changed = good;
    changed.size = size;
    return changed;
}

static raw_message with_descriptors(size_t count) {
    raw_message changed = good;
    for (changed.count = 0; changed.count < count; changed.count++)
        changed.descriptors[changed.count] = good.descriptors[changed.count % 3];
    return changed;
}

static raw_message with_descriptor(size_t at, int descriptor) {
    raw_message changed = good;
    cr_assert(descriptor >= 0);
    changed.descriptors[at] = descriptor;
    return changed;
}

#define INVALID(text, bad) expect_refused(CUSEAM_ERROR_INVALID_MESSAGE, text, bad)

Test(message, each_bad_field_is_refused_by_name_and_the_channel_goes_on) {
    INVALID("magic", with_byte(0, 'X'));
    INVALID("version 0", with_byte(4, 0));
    INVALID("newer version 3", with_byte(4, 3));
    INVALID("claims 0 OS handles", with_byte(4, 2));
    INVALID("truncated: it claims 64", with_byte(9, 0));
    INVALID("oversized: it claims", with_byte(11, 0xFF));
    INVALID("unknown parts", with_byte(12, 7));
    INVALID("unused bytes", with_byte(12, 2));
    INVALID("tag claims 259", with_byte(17, 1));
    INVALID("unknown location 2", with_byte(20, 2));
    INVALID("unknown location", with_byte(21, 5));
    INVALID("past the end", with_byte(27, 1));
    INVALID("too large", with_byte(39, 0x80));
    INVALID("unused bytes", with_byte(56, 1));
    INVALID("unused bytes", with_byte(67, 1));
    INVALID("unused bytes", with_byte(319, 1));
    raw_message no_size = good;
    memset(no_size.bytes + 24, 0, 8);
    INVALID("size 0", no_size);
    raw_send(raw, &good);
    expect_accepted();
}

static raw_message sent_with_handles(size_t count) {
    const cuseam_os_handle errors[CUSEAM_MAX_OS_HANDLE_COUNT] = {2, 2, 2, 2};
    sent.struct_size = sizeof sent;
    OK(cuseam_channel_send_with_handles(device, channel, &sent, errors, count, 0));
    return raw_receive(raw);
}

Test(message, only_one_with_os_handles_has_version_2_which_is_frozen) {
    for (uint8_t count = 0; count <= CUSEAM_MAX_OS_HANDLE_COUNT; count++) {
        const raw_message actual = sent_with_handles(count);
        raw_message frozen = with_byte(56, count);
        frozen.bytes[4] = count ? 2 : 1;
        cr_assert(actual.count == 3U + count && memcmp(actual.bytes, frozen.bytes, MESSAGE_SIZE) == 0);
    }
}

Test(message, each_bad_field_of_version_2_is_refused) {
    good = sent_with_handles(2);
    INVALID("unused bytes", with_byte(4, 1));
    INVALID("claims 5 OS handles", with_byte(56, 5));
    INVALID("claims 4278190082 OS handles", with_byte(59, 0xFF));
    INVALID("unused bytes", with_byte(60, 1));
    INVALID("too few descriptors: 5", with_byte(56, 3));
    INVALID("too many descriptors: 5", with_byte(56, 1));
    INVALID("too many descriptors: 8", with_descriptors(8));
}

Test(message, whose_timeline_cannot_be_imported_hands_out_no_os_handle) {
    cuseam_os_handle handles[2] = {0};
    const cuseam_receive_options options = {sizeof options, 0, handles, 2};
    good = sent_with_handles(2);
    const raw_message bad = with_descriptor(1, open("/dev/null", O_RDWR));
    const int64_t before = usage_descriptors();
    raw_send(raw, &bad);
    FAILS(CUSEAM_ERROR_INVALID_MESSAGE, "timeline",
          cuseam_channel_receive_with_options(device, channel, &options, LONG_WAIT, &received));
    cr_assert(handles[0] == CUSEAM_OS_HANDLE_NONE && handles[1] == CUSEAM_OS_HANDLE_NONE);
    cr_assert(usage_descriptors() == before);
}

Test(message, of_the_wrong_length_is_refused) {
    raw_message nothing = {0}, newer = with_byte(4, 3);
    newer.size = 500;
    INVALID("truncated: 0 of", nothing);
    INVALID("truncated: 1 of", with_size(1));
    INVALID("truncated: 319 of", with_size(319));
    INVALID("oversized", with_size(321));
    INVALID("newer version", newer);
    raw_send(raw, &good);
    expect_accepted();
}

Test(message, with_too_many_or_too_few_descriptors_is_refused) {
    INVALID("too few descriptors: 0", with_descriptors(0));
    INVALID("too few descriptors: 2", with_descriptors(2));
    INVALID("too many descriptors: 4", with_descriptors(4));
    INVALID("too many descriptors", with_descriptors(MOST_DESCRIPTORS));
    raw_send(raw, &good);
    expect_accepted();
}

Test(message, with_descriptors_of_the_wrong_kind_is_refused) {
    const int null = open("/dev/null", O_RDWR), unsealed = memfd_create("page", 0);
    const int empty = memfd_create("page", MFD_ALLOW_SEALING);
    cr_assert(ftruncate(unsealed, 65536) == 0 && fcntl(empty, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    INVALID("timeline", with_descriptor(1, null));
    INVALID("timeline", with_descriptor(1, unsealed));
    INVALID("0 bytes", with_descriptor(1, empty));
    INVALID("lifeline", with_descriptor(2, null));
    raw_send(raw, &good);
    expect_accepted();
}

Test(message, whose_memory_cannot_be_imported_is_refused_and_loses_its_timeline) {
    raw_message other_gpu = with_byte(40, (uint8_t)~good.bytes[40]);
    raw_send(raw, &other_gpu);
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "memory", cuseam_channel_receive(device, channel, LONG_WAIT, &received));
    FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_timeline_wait(device, sent.timeline, 1, LONG_WAIT));
    OK(cuseam_timeline_destroy(device, sent.timeline));
    INVALID("multiple", with_byte(32, 1));
    INVALID("memory", with_byte(35, 1)); /* claims more than there is */
    INVALID("memory", with_descriptor(0, open("/dev/null", O_RDWR)));
}

Test(message, that_comes_in_parts_is_kept_across_timeouts) {
    channel = raw_channel(SOCK_STREAM, &raw);
    raw_message first = with_size(100);
    raw_send(raw, &first);
    for (size_t at = 100; at < MESSAGE_SIZE; at += 110) {
        FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_channel_receive(device, channel, SHORT_WAIT, &received));
        cr_assert(write(raw, good.bytes + at, 110) == 110);
    }
    raw_send(raw, &good);
    expect_accepted();
    expect_accepted();
}

Test(message, that_is_cut_off_on_a_stream_leaves_no_descriptor) {
    const int64_t before = usage_descriptors();
    const raw_message first = with_size(100);
    for (int finished = 0; finished < 2; finished++) {
        channel = raw_channel(SOCK_STREAM, &raw);
        raw_send(raw, &first);
        FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_channel_receive(device, channel, 0, &received));
        close(raw);
        if (finished) {
            FAILS(CUSEAM_ERROR_INVALID_MESSAGE, "truncated",
                  cuseam_channel_receive(device, channel, 0, &received));
            FAILS(CUSEAM_ERROR_PEER_LOST, "", cuseam_channel_receive(device, channel, 0, &received));
        }
        OK(cuseam_channel_destroy(device, channel));
        cr_assert(usage_descriptors() == before);
    }
}

Test(message, says_when_this_process_has_no_room_for_its_descriptors) {
    const int64_t before = usage_descriptors();
    raw_send(raw, &good);
    test_limit_descriptors(1);
    const cuseam_status status = cuseam_channel_receive(device, channel, 0, &received);
    test_restore_descriptors();
    FAILS(CUSEAM_ERROR_SYSTEM, "ulimit", status);
    cr_assert(usage_descriptors() == before);
}

Test(message, brings_no_descriptor_that_a_started_program_inherits) {
    bool was_open[256];
    for (int i = 0; i < 256; i++) was_open[i] = fcntl(i, F_GETFD) >= 0;
    raw_send(raw, &good);
    expect_accepted();
    for (int i = 0; i < 256; i++) cr_assert(was_open[i] || fcntl(i, F_GETFD) != 0, "descriptor %d", i);
}

static _Atomic uint64_t *map_page(void) {
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, good.descriptors[1], 0);
    cr_assert(page != MAP_FAILED);
    return page;
}

Test(message, page_of_version_1_is_frozen) {
    _Atomic uint64_t *page = map_page();
    OK(cuseam_timeline_signal(device, sent.timeline, 7));
    OK(cuseam_timeline_destroy(device, sent.timeline));
    cr_assert(page[0] == 7 && page[16] == (UINT64_C(1) << 63 | 7));
    cr_assert(ftruncate(good.descriptors[1], 0) != 0, "a peer could take the page away");
}

Test(message, nonsense_on_the_page_loses_the_timeline_and_blocks_nothing) {
    const uint64_t nonsense[][2] = {
        {UINT64_MAX, 0}, {CUSEAM_MAX_TIMELINE_VALUE + 1, 0}, {1, 0}, {2, UINT64_MAX}, {UINT64_C(1) << 63, 1}};
    const OpaqueCUstream stream = test_new_stream();
    for (size_t i = 0; i < sizeof nonsense / sizeof *nonsense; i++) {
        _Atomic uint64_t *page = map_page();
        OK(cuseam_timeline_signal(device, sent.timeline, 2));
        OK(cuseam_timeline_wait_async(device, sent.timeline, 3, stream));
        page[0] = nonsense[i][0];
        page[16] = nonsense[i][1];
        FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 2", cuseam_stream_sync(device, stream));
        page[0] = page[16] = 0;
        FAILS(CUSEAM_ERROR_PEER_LOST, "lost at 2", cuseam_timeline_wait(device, sent.timeline, 3, LONG_WAIT));
        OK(cuseam_timeline_destroy(device, sent.timeline));
        OK(cuseam_timeline_create(device, &sent.timeline));
        send_message(channel, sent);
        good = raw_receive(raw);
    }
}
