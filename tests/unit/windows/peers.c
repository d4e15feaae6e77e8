/* Real second processes. */
#include "base/os/thread.h"
#include "channel_pair.h"
#include "fixture.h"

#include <tlhelp32.h>

static PROCESS_INFORMATION start(const char *program, const char *arguments, HANDLE errors) {
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdError = errors};
    PROCESS_INFORMATION started;
    wchar_t *line;
    BASE_OK(seam_widen(seam_format("program %s", arguments), &line));
    cr_assert(CreateProcessW(wide_path(test_build_path(program)), line, NULL, NULL, TRUE, 0, NULL, NULL,
                             &startup, &started));
    return started;
}

Test(peer, sends_and_exits, .init = test_open, .fini = test_close, .disabled = true) {
    cuseam_channel *channel;
    cuseam_message message = {.struct_size = sizeof message};
    OK(cuseam_channel_connect(device, getenv("CUSEAM_TEST_ADDRESS"), LONG_WAIT, &channel));
    OK(cuseam_alloc_exportable(device, 4, CUSEAM_LOCATION_DEVICE, &message.memory));
    OK(cuseam_fill(device, message.memory, 0xC0FFEE, 4, 4, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_channel_send(device, channel, &message, LONG_WAIT));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
}

Test(peer, what_it_sent_outlives_it, .init = test_open, .fini = test_close) {
    cuseam_listener *listener;
    cuseam_channel *channel;
    cuseam_message message = {.struct_size = sizeof message};
    uint32_t word = 0;
    OK(cuseam_listener_create(device, test_socket_address(), &listener));
    test_set_environment("CUSEAM_TEST_ADDRESS", test_socket_address());
    const PROCESS_INFORMATION peer =
        start("bin/test-windows.exe", "--here peer/sends_and_exits", GetStdHandle(STD_ERROR_HANDLE));
    WaitForSingleObject(peer.hProcess, INFINITE);
    OK(cuseam_listener_accept(device, listener, 0, &channel));
    OK(cuseam_channel_receive(device, channel, 0, &message));
    OK(cuseam_download(device, &word, message.memory, 4, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    cr_assert(word == 0xC0FFEE);
    OK(cuseam_alloc_exportable(device, 4, CUSEAM_LOCATION_DEVICE, &message.memory));
    FAILS(CUSEAM_ERROR_PEER_LOST, "died", cuseam_channel_send(device, channel, &message, 0));
}

static HANDLE child_of(DWORD parent) {
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    bool more = Process32FirstW(all, &entry);
    while (more &&
           (entry.th32ParentProcessID != parent || wcscmp(entry.szExeFile, L"two-processes.exe") != 0))
        more = Process32NextW(all, &entry);
    CloseHandle(all);
    return more ? OpenProcess(PROCESS_ALL_ACCESS, FALSE, entry.th32ProcessID) : NULL;
}

static bool has_mapped_a_frame(HANDLE process) {
    MEMORY_BASIC_INFORMATION region;
    for (const char *at = NULL; VirtualQueryEx(process, at, &region, sizeof region); at += region.RegionSize)
        if (region.State == MEM_COMMIT && region.Type == MEM_MAPPED && region.RegionSize >= 4 * 3840 * 2160)
            return true;
    return false;
}

/* The survivor must end by itself, and say why. */
static void kill_one_of_two(const char *selector, bool kill_first) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE reading, writing, second = NULL;
    if (seam_file_query(test_build_path("bin/two-processes.exe")).type == SEAM_FILE_NONE)
        cr_skip_test("the examples were not built");
    cr_assert(CreatePipe(&reading, &writing, &inherited, 0));
    const PROCESS_INFORMATION first =
        start("bin/two-processes.exe", seam_format("--device %s --frames 100000", selector), writing);
    CloseHandle(writing);
    const uint64_t deadline_ns = seam_deadline(LONG_WAIT);
    bool streaming = false;
    for (; !streaming && seam_now_ns() < deadline_ns; Sleep(100)) {
        if (!second) second = child_of(first.dwProcessId);
        streaming = second && has_mapped_a_frame(second);
    }
    TerminateProcess(kill_first ? first.hProcess : second, 9);
    HANDLE survivor = kill_first ? second : first.hProcess;
    const bool ended = WaitForSingleObject(survivor, 30000) == WAIT_OBJECT_0;
    if (!ended) TerminateProcess(survivor, 9);
    cr_assert(streaming && ended);

    char said[4096] = "";
    DWORD size, code;
    cr_assert(ReadFile(reading, said, sizeof said - 1, &size, NULL) && GetExitCodeProcess(survivor, &code));
    cr_assert(code == 1 && strstr(said, "CUSEAM_ERROR_PEER_LOST"), "code %lu: %s", code, said);
}

Test(two_processes, the_consumer_outlives_a_killed_producer) {
    kill_one_of_two("host", true);
    test_use_fake("13.0", "");
    kill_one_of_two("cuda", true);
}

Test(two_processes, the_producer_outlives_a_killed_consumer) {
    kill_one_of_two("host", false);
    test_use_fake("13.0", "");
    kill_one_of_two("cuda", false);
}
