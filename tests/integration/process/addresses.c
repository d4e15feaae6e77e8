/* Listeners' files, and the sockets that a program hands over. */
#include "peer.h"
#include "posix.h"

#include <sys/stat.h>
#include <sys/un.h>

static void tear_down(void) {
    test_close();
    unlink(test_socket_address());
}

TestSuite(address, .init = test_open, .fini = tear_down, .timeout = TEST_TIMEOUT);

static cuseam_listener *listener;
static cuseam_channel *channel;

static int bind_own_address(int type) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, "%s", test_socket_address());
    const int bound = socket(AF_UNIX, type, 0);
    cr_assert(bound >= 0 && bind(bound, (struct sockaddr *)&name, sizeof name) == 0);
    return bound;
}

static bool address_exists(void) {
    return access(test_socket_address(), F_OK) == 0;
}

Test(address, is_for_its_owner_alone_whatever_the_umask) {
    struct stat file;
    umask(0);
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    cr_assert(stat(test_socket_address(), &file) == 0 && file.st_mode == (S_IFSOCK | 0600), "mode %o",
              file.st_mode);
    cr_assert(umask(022) == 0);
}

Test(address, of_a_dead_process_is_replaced) {
    close(bind_own_address(SOCK_SEQPACKET));
    FAILS(CUSEAM_ERROR_TIMEOUT, "nothing listened",
          cuseam_channel_connect(device, test_socket_address(), 0, &channel));
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    OK(cuseam_channel_connect(device, test_socket_address(), 0, &channel));
}

Test(address, of_another_kind_of_server_is_left_alone) {
    cr_assert(listen(bind_own_address(SOCK_STREAM), 4) == 0);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "in use",
          cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "adopt",
          cuseam_channel_connect(device, test_socket_address(), 0, &channel));
}

Test(address, that_names_another_file_is_refused_and_the_file_stays) {
    close(open(test_socket_address(), O_CREAT | O_EXCL | O_WRONLY, 0600));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not a socket",
          cuseam_listener_create(device, test_socket_address(), &listener));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not a socket",
          cuseam_channel_connect(device, test_socket_address(), CUSEAM_FOREVER, &channel));
    cr_assert(address_exists());
}

Test(address, in_a_missing_folder_is_named) {
    char address[128];
    snprintf(address, sizeof address, "%s/inside", test_socket_address());
    FAILS(CUSEAM_ERROR_NOT_FOUND, address, cuseam_listener_create(device, address, &listener));
}

Test(address, is_removed_after_the_program_changed_its_folder) {
    cr_assert(chdir("/tmp") == 0);
    OK(cuseam_listener_create(device, test_socket_address() + strlen("/tmp/"), &listener));
    cr_assert(chdir("/") == 0 && address_exists());
    OK(cuseam_listener_destroy(device, listener));
    cr_assert(!address_exists());
}

Test(address, that_a_newer_listener_took_is_not_removed) {
    cuseam_listener *newer;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    cr_assert(unlink(test_socket_address()) == 0);
    OK(cuseam_listener_create(device, test_socket_address(), &newer));
    OK(cuseam_listener_destroy(device, listener));
    cr_assert(address_exists());
}

Test(address, and_timelines_survive_a_forked_childs_close) {
    cuseam_timeline *timeline;
    OK(cuseam_timeline_create(device, &timeline));
    cuseam_timeline *shared =
        send_and_receive(connect_to_self(), (cuseam_message){.timeline = timeline}).timeline;
    OK(cuseam_timeline_wait_async(device, shared, 1, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    const pid_t child = fork();
    if (child == 0)
        _exit(cuseam_timeline_signal(device, timeline, 9) != CUSEAM_ERROR_FORKED ||
              cuseam_instance_destroy(instance) != CUSEAM_OK);
    test_expect_exit_success(child);
    cr_assert(address_exists());
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_timeline_wait(device, shared, 1, 5 * SHORT_WAIT));
    OK(cuseam_timeline_signal(device, timeline, 1));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
}

TestSuite(adopt, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(adopt, leaves_the_callers_socket_open_and_blocking) {
    int pair[2];
    char byte;
    cuseam_message message = {.struct_size = sizeof message};
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    const int flags = fcntl(pair[0], F_GETFL);
    OK(cuseam_channel_adopt(device, pair[0], &channel));
    FAILS(CUSEAM_ERROR_TIMEOUT, "", cuseam_channel_receive(device, channel, SHORT_WAIT, &message));
    cr_assert(fcntl(pair[0], F_GETFL) == flags);
    OK(cuseam_channel_destroy(device, channel));
    cr_assert(write(pair[0], "x", 1) == 1 && read(pair[1], &byte, 1) == 1);
}

Test(adopt, refuses_what_is_not_a_connection_and_leaves_it_open) {
    int ends[2], datagrams[2];
    cr_assert(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) == 0);
    const int unconnected = socket(AF_UNIX, SOCK_STREAM, 0);
    close(ends[1]);
    const int64_t before = usage_descriptors();
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not a Unix socket",
          cuseam_channel_adopt(device, ends[0], &channel));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "SOCK_STREAM", cuseam_channel_adopt(device, datagrams[0], &channel));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not connected",
          cuseam_channel_adopt(device, unconnected, &channel));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "open", cuseam_channel_adopt(device, ends[1], &channel));
    cr_assert(usage_descriptors() == before);
}

Test(adopt, works_with_a_socket_that_delivers_credentials) {
    int pair[2];
    cuseam_timeline *timeline;
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    cr_assert(setsockopt(pair[1], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    const channel_pair ends = {peer_channel((peer){0, pair[0]}), peer_channel((peer){0, pair[1]}), device,
                               device};
    OK(cuseam_timeline_create(device, &timeline));
    cr_assert(send_and_receive(ends, (cuseam_message){.timeline = timeline}).timeline != NULL);
}
