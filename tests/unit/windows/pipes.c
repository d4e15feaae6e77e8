#include "base/os/shared_memory.h"
#include "base/os/win32/access.h"
#include "channel_pair.h"
#include "fixture.h"
#include "open_handles.h"

#include <aclapi.h>

TestSuite(pipes, .init = test_open, .fini = test_close);

static const cuseam_message empty = {.struct_size = sizeof empty};

static cuseam_message with_handles(void) {
    cuseam_message message = empty;
    OK(cuseam_alloc_exportable(device, 100, CUSEAM_LOCATION_DEVICE, &message.memory));
    OK(cuseam_timeline_create(device, &message.timeline));
    return message;
}

static void release(cuseam_message message) {
    OK(cuseam_timeline_destroy(device, message.timeline));
    OK(cuseam_free(device, message.memory));
}

/* The device keeps a thread from its first timeline on, and Windows a folder from the first named object. */
static unsigned handles_once_warm(void) {
    release(with_handles());
    CloseHandle(CreateEventA(NULL, FALSE, FALSE, test_socket_address()));
    return test_open_handles();
}

static HANDLE open_pipe(const char *name, DWORD flags) {
    HANDLE pipe = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
    cr_assert(pipe != INVALID_HANDLE_VALUE, "error %lu", GetLastError());
    return pipe;
}

static const char *listener_pipe(void) {
    return seam_format("\\\\.\\pipe\\cuseam.%s", test_socket_address());
}

static HANDLE create_pipe(const char *name, DWORD flags, SECURITY_ATTRIBUTES *access) {
    HANDLE pipe =
        CreateNamedPipeA(name, PIPE_ACCESS_DUPLEX | flags, PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE,
                         PIPE_UNLIMITED_INSTANCES, 4096, 4096, 0, access);
    cr_assert(pipe != INVALID_HANDLE_VALUE, "error %lu", GetLastError());
    return pipe;
}

Test(pipes, no_handle_stays_open_whatever_becomes_of_a_message) {
    const unsigned before = handles_once_warm();
    const cuseam_message message = with_handles();
    cuseam_message memory_only = {.struct_size = sizeof memory_only, .memory = message.memory};
    const channel_pair pair = connect_to_self();
    release(send_and_receive(pair, message));

    unsigned queued = 0;
    while (cuseam_channel_send(device, pair.near_end, &memory_only, 0) == CUSEAM_OK) queued++;
    cr_assert(queued > 0 && test_open_handles() > before + queued);
    FAILS(CUSEAM_ERROR_TIMEOUT, "full", cuseam_channel_send(device, pair.near_end, &memory_only, SHORT_WAIT));
    OK(cuseam_channel_destroy(device, pair.far_end));
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed", cuseam_channel_send(device, pair.near_end, &memory_only, 0));
    OK(cuseam_channel_destroy(device, pair.near_end));

    cuseam_listener *listener;
    cuseam_channel *never_accepted;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    OK(cuseam_channel_connect(device, test_socket_address(), LONG_WAIT, &never_accepted));
    OK(cuseam_channel_send(device, never_accepted, &memory_only, 0));
    OK(cuseam_listener_destroy(device, listener));
    OK(cuseam_channel_destroy(device, never_accepted));
    release(message);
    cr_assert_eq(test_open_handles(), before, "%u, not %u", test_open_handles(), before);
}

static DWORD WINAPI send_until_lost(void *channel) {
    cuseam_message message = empty;
    cuseam_status status;
    OK(cuseam_alloc_exportable(device, 100, CUSEAM_LOCATION_DEVICE, &message.memory));
    while ((status = cuseam_channel_send(device, channel, &message, LONG_WAIT)) == CUSEAM_OK) continue;
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed", status);
    OK(cuseam_free(device, message.memory));
    return 0;
}

Test(pipes, a_close_that_races_with_sends_leaks_no_handle) {
    const unsigned before = handles_once_warm();
    for (int round = 0; round < 20; round++) {
        cuseam_message first = empty;
        const channel_pair pair = connect_to_self();
        HANDLE sender = CreateThread(NULL, 0, send_until_lost, pair.near_end, 0, NULL);
        OK(cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &first));
        OK(cuseam_channel_destroy(device, pair.far_end));
        cr_assert(WaitForSingleObject(sender, INFINITE) == WAIT_OBJECT_0 && CloseHandle(sender));
        OK(cuseam_channel_destroy(device, pair.near_end));
        release(first);
    }
    cr_assert_eq(test_open_handles(), before, "%u, not %u", test_open_handles(), before);
}

Test(pipes, an_address_is_taken_by_a_listener_but_not_by_its_channels) {
    cuseam_listener *listener, *second;
    const channel_pair old = connect_to_self();
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "in use",
          cuseam_listener_create(device, test_socket_address(), &second));
    send_and_receive(old, empty);
    FAILS(CUSEAM_ERROR_LIMIT, "201 bytes", cuseam_listener_create(device, seam_format("%0201d", 0), &second));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "UTF-8", cuseam_listener_create(device, "\xFF", &second));
}

Test(pipes, a_listener_admits_one_account) {
    cuseam_listener *listener;
    seam_access ours;
    PSECURITY_DESCRIPTOR descriptor;
    ACL *list;
    void *entry;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    BASE_OK(seam_access_init(&ours, TokenOwner));
    cr_assert(GetSecurityInfo(open_pipe(listener_pipe(), 0), SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION,
                              NULL, NULL, &list, NULL, &descriptor) == ERROR_SUCCESS);
    cr_assert(list && list->AceCount == 1 && GetAce(list, 0, &entry));
    cr_assert(EqualSid(&((ACCESS_ALLOWED_ACE *)entry)->SidStart, ours.account));
}

Test(pipes, a_name_that_is_open_to_everyone_is_neither_joined_nor_connected_to) {
    SECURITY_DESCRIPTOR open_to_all;
    SECURITY_ATTRIBUTES access = {sizeof access, &open_to_all, FALSE};
    cuseam_listener *listener;
    cuseam_channel *channel;
    cr_assert(InitializeSecurityDescriptor(&open_to_all, SECURITY_DESCRIPTOR_REVISION) &&
              SetSecurityDescriptorDacl(&open_to_all, TRUE, NULL, FALSE));
    create_pipe(listener_pipe(), 0, &access);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "another user",
          cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "another user",
          cuseam_channel_connect(device, test_socket_address(), 0, &channel));
}

Test(pipes, a_message_of_the_wrong_length_is_refused_and_the_next_one_is_read) {
    static const char zeros[2000] = "SEAM\1\0\0\0\x40\1";
    const DWORD sizes[] = {5, 319, 321, 352, sizeof zeros, 320};
    cuseam_listener *listener;
    cuseam_channel *channel;
    cuseam_message message = empty;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    HANDLE raw = open_pipe(listener_pipe(), 0);
    for (DWORD i = 0, written; i < SEAM_LENGTH(sizes); i++)
        cr_assert(WriteFile(raw, zeros, sizes[i], &written, NULL));
    CloseHandle(raw);
    OK(cuseam_listener_accept(device, listener, 0, &channel));
    for (size_t i = 0; sizes[i] != 320; i++)
        FAILS(CUSEAM_ERROR_INVALID_MESSAGE, sizes[i] < 320 ? "truncated" : "oversized",
              cuseam_channel_receive(device, channel, 0, &message));
    OK(cuseam_channel_receive(device, channel, 0, &message));
    FAILS(CUSEAM_ERROR_PEER_LOST, "closed", cuseam_channel_receive(device, channel, 0, &message));
}

Test(pipes, have_no_handle_to_wait_on_and_say_what_to_do) {
    cuseam_listener *listener;
    cuseam_os_handle handle = 0;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "receive on a thread",
          cuseam_channel_poll_handle(device, connect_to_self().far_end, &handle));
    cr_assert(handle == CUSEAM_OS_HANDLE_NONE);
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "accept on a thread",
          cuseam_listener_poll_handle(device, listener, &handle));
}

/* Release 1.0 closes the handles of a message that it refuses only if their frame has 352 bytes. */
Test(pipes, up_to_three_handles_travel_in_the_frame_of_release_1_0) {
    const cuseam_os_handle plain = test_plain_handle(), handles[] = {plain, plain, plain, plain};
    const DWORD sizes[] = {320, 352, 352, 352, 360};
    cuseam_listener *listener;
    cuseam_channel *channel;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    HANDLE raw = open_pipe(listener_pipe(), 0);
    OK(cuseam_listener_accept(device, listener, LONG_WAIT, &channel));
    for (size_t count = 0; count < SEAM_LENGTH(sizes); count++) {
        char bytes[1000];
        DWORD size;
        OK(cuseam_channel_send_with_handles(device, channel, &empty, handles, count, 0));
        cr_assert(ReadFile(raw, bytes, sizeof bytes, &size, NULL) && size == sizes[count]);
        cr_assert(count == 0 || (memcmp(bytes + 320, "HNDL", 4) == 0 && bytes[324] == (char)count));
    }
}

static cuseam_status adopt(HANDLE pipe, cuseam_channel **channel) {
    return cuseam_channel_adopt(device, seam_from_handle(pipe), channel);
}

Test(pipes, only_a_connected_overlapped_message_pipe_is_adopted) {
    const char *name = seam_format("\\\\.\\pipe\\%s", test_socket_address());
    channel_pair pair = {.near_device = device, .far_device = device};
    DWORD mode = PIPE_READMODE_MESSAGE;
    HANDLE server = create_pipe(name, FILE_FLAG_OVERLAPPED, NULL);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not connected", adopt(server, &pair.far_end));
    HANDLE client = open_pipe(name, FILE_FLAG_OVERLAPPED);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "READMODE", adopt(client, &pair.near_end));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "OVERLAPPED", adopt(create_pipe(name, 0, NULL), &pair.near_end));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not a named pipe",
          adopt(CreateEventA(NULL, 0, 0, NULL), &pair.near_end));

    cr_assert(SetNamedPipeHandleState(client, &mode, NULL, NULL));
    OK(adopt(server, &pair.far_end));
    OK(adopt(client, &pair.near_end));
    cr_assert(CloseHandle(server) && CloseHandle(client));
    cr_assert(send_and_receive(pair, with_handles()).memory_size == 100);
}

Test(shared_memory, must_be_a_section_with_all_of_its_pages) {
    cuseam_os_handle section;
    void *address;
    BASE_OK(seam_shared_memory_create(4096, &section));
    BASE_FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "has 4096 bytes",
               seam_shared_memory_map(section, 8192, &address));
    HANDLE others[] = {
        CreateEventA(NULL, 0, 0, NULL),
        CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_RESERVE, 0, 4096, NULL)};
    for (size_t i = 0; i < SEAM_LENGTH(others); i++)
        BASE_FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not shared memory",
                   seam_shared_memory_map(seam_from_handle(others[i]), 4096, &address));
}
