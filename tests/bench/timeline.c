/* A round trip between two processes' streams: a timeline against a registered page that is driven by hand.
 */
#include "bench.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { TRIPS = 300, PAGE = 4096 };
enum { OPEN, RUN_OURS, RUN_BY_HAND }; /* what the second process is told */

static int commands;
static bool leads;

static cuseam_timeline *timeline;
static uint64_t timeline_trips;

static _Atomic uint64_t *page;
static CUdeviceptr page_on_device;
static uint64_t page_trips;
static PFN_cuStreamWriteValue64_v11070 write_value;
static PFN_cuStreamWaitValue64_v11070 wait_value;
static PFN_cuStreamSynchronize_v2000 synchronize;

static void command(char what) {
    if (leads && write(commands, &what, 1) != 1) abort();
}

static void ours(void *user) {
    (void)user;
    command(RUN_OURS);
    for (int i = 0; i < TRIPS; i++) {
        const uint64_t ping = 2 * timeline_trips++ + 1, pong = ping + 1;
        if (!leads) CUSEAM_ASSERT_OK(cuseam_timeline_wait_async(bench_device, timeline, ping, bench_stream));
        CUSEAM_ASSERT_OK(
            cuseam_timeline_signal_async(bench_device, timeline, leads ? ping : pong, bench_stream));
        if (leads) CUSEAM_ASSERT_OK(cuseam_timeline_wait_async(bench_device, timeline, pong, bench_stream));
    }
    CUSEAM_ASSERT_OK(cuseam_stream_sync(bench_device, bench_stream));
}

static void by_hand(void *user) {
    CUstream stream = bench_native_stream(bench_stream);
    (void)user;
    command(RUN_BY_HAND);
    for (int i = 0; i < TRIPS; i++) {
        const uint64_t ping = 2 * page_trips++ + 1, pong = ping + 1;
        if (!leads) BENCH_CU(wait_value(stream, page_on_device, ping, CU_STREAM_WAIT_VALUE_GEQ));
        BENCH_CU(write_value(stream, page_on_device, leads ? ping : pong, 0));
        if (leads) BENCH_CU(wait_value(stream, page_on_device, pong, CU_STREAM_WAIT_VALUE_GEQ));
    }
    BENCH_CU(synchronize(stream));
}

static bool every_trip_was_made(void *user) {
    uint64_t value;
    (void)user;
    CUSEAM_ASSERT_OK(cuseam_timeline_value(bench_device, timeline, &value));
    return value == 2 * timeline_trips && *page == 2 * page_trips;
}

static void set_up(int link) {
    bench_open(NULL);
    command(OPEN);
    OpaqueCUdeviceptr registered;
    CUSEAM_ASSERT_OK(cuseam_memory_register(bench_device, (void *)page, PAGE, &registered));
    page_on_device = cuseam_ptr_address(registered);
    write_value = BENCH_DRIVER(cuStreamWriteValue64, 11070);
    wait_value = BENCH_DRIVER(cuStreamWaitValue64, 11070);
    synchronize = BENCH_DRIVER(cuStreamSynchronize, 2000);

    cuseam_channel *channel;
    cuseam_message message = {.struct_size = sizeof message};
    CUSEAM_ASSERT_OK(cuseam_channel_adopt(bench_device, link, &channel));
    if (leads) CUSEAM_ASSERT_OK(cuseam_timeline_create(bench_device, &message.timeline));
    CUSEAM_ASSERT_OK(leads ? cuseam_channel_send(bench_device, channel, &message, CUSEAM_FOREVER)
                           : cuseam_channel_receive(bench_device, channel, CUSEAM_FOREVER, &message));
    timeline = message.timeline;
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
}

static int follow(int link) {
    char what;
    while (read(commands, &what, 1) == 1) {
        if (what == OPEN) set_up(link);
        if (what == RUN_OURS) ours(NULL);
        if (what == RUN_BY_HAND) by_hand(NULL);
    }
    if (bench_device) CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    return bench_end();
}

int main(int argc, char **argv) {
    static const char name[] = "timeline round trip between two processes";
    int link[2], pipe_ends[2], status;
    bench_begin(argc, argv);
    if (!bench_wanted(name)) return bench_end();
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, link) != 0 || pipe(pipe_ends) != 0)
        abort();
    const pid_t second = fork();
    if (second < 0) abort();
    leads = second != 0;
    commands = pipe_ends[leads];
    close(pipe_ends[!leads]);
    close(link[!leads]);
    if (!leads) return follow(link[0]);

    set_up(link[1]);
    bench_measure(&(bench_case){
        .name = name,
        .rounds = 41,
        .operations = TRIPS,
        .check = every_trip_was_made,
        .contenders = {{.name = "cuseam", .run = ours},
                       {.name = "by hand", .run = by_hand, .goal = BENCH_AT_MOST_TIMES, .target = 1.2}}});
    close(commands);
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    const bool second_failed = waitpid(second, &status, 0) != second || status != 0;
    return bench_end() || second_failed;
}
