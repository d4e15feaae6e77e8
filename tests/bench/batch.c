/* cuseam_copy_batch against a loop of copies, the driver's batch and CUB. Each is timed from a list in host
   memory until the stream is done. */
#include "peers.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define ARENA_SIZE (257 * MIB)

enum { MOST_COPIES = 100000, SCRATCH_SIZE = 16 << 20, SPOILT = 0xA5, HUGE_COPIES = 3 };
enum { DEVICE, PINNED };

/* cuMemcpyBatchAsync of 12.8, which every later driver has too and older SDKs do not declare. */
typedef struct copy_attributes {
    int source_order;
    CUmemLocation source_hint, destination_hint;
    unsigned flags;
} copy_attributes;
typedef CUresult (*batch_call)(uint64_t *, uint64_t *, uint64_t *, size_t, copy_attributes *, size_t *,
                               size_t, size_t *, CUstream);

static batch_call driver_batch;
static PFN_cuMemcpyAsync_v4000 driver_copy;
static PFN_cuStreamSynchronize_v2000 driver_sync;
static const bench_peers *peers;
static CUstream stream;

static OpaqueCUdeviceptr sources[2], destinations[2], scratch, device_lists, pinned_lists;
static uint64_t *lists; /* sources, destinations and sizes, as the peers take them */
static unsigned char *source_bytes, *result, *expected;

typedef struct shape {
    size_t count;
    uint64_t size;
    int from, to;
    bool unaligned;
    uint64_t huge_size; /* if not 0, the first few copies have this size */
    bool foreign;       /* the sources are another library's memory */
    bool apart;         /* each source is an allocation of its own */
} shape;

static struct {
    cuseam_copy_range ranges[MOST_COPIES];
    size_t count;
    OpaqueCUdeviceptr src, dst;
    uint64_t extent;
} batch;

static void finish(void) {
    BENCH_CU(driver_sync(stream));
}

static void run_cuseam(void *user) {
    (void)user;
    CUSEAM_ASSERT_OK(cuseam_copy_batch(bench_device, batch.ranges, batch.count, bench_stream));
    finish();
}

static void run_loop(void *user) {
    (void)user;
    for (size_t i = 0; i < batch.count; i++)
        BENCH_CU(driver_copy(lists[batch.count + i], lists[i], lists[2 * batch.count + i], stream));
    finish();
}

static void run_driver_batch(void *user) {
    (void)user;
    copy_attributes in_stream_order = {.source_order = 1};
    size_t first = 0, failed = 0;
    BENCH_CU(driver_batch(lists + batch.count, lists, lists + 2 * batch.count, batch.count, &in_stream_order,
                          &first, 1, &failed, stream));
    finish();
}

static void run_cub_alone(void *user) {
    (void)user;
    BENCH_CU((CUresult)peers->cub_batch(cuseam_ptr_address(scratch), SCRATCH_SIZE,
                                        cuseam_ptr_address(device_lists), (uint32_t)batch.count, stream));
    finish();
}

static void run_cub(void *user) {
    BENCH_CU(driver_copy(cuseam_ptr_address(device_lists), cuseam_ptr_address(pinned_lists),
                         3 * batch.count * sizeof *lists, stream));
    run_cub_alone(user);
}

/* A program has just made its list, so no contender should find its own pushed out of the cache. */
static void read_lists(void *user) {
    (void)user;
    volatile uint64_t sum = 0;
    for (size_t i = 0; i < batch.count; i++)
        sum += batch.ranges[i].size + lists[i] + lists[batch.count + i] + lists[2 * batch.count + i];
}

static void spoil(void *user) {
    (void)user;
    CUSEAM_ASSERT_OK(cuseam_fill(bench_device, batch.dst, SPOILT, 1, batch.extent, bench_stream));
    finish();
}

static bool check(void *user) {
    (void)user;
    CUSEAM_ASSERT_OK(cuseam_download(bench_device, result, batch.dst, batch.extent, bench_stream));
    finish();
    return memcmp(result, expected, batch.extent) == 0;
}

/* Sources lie in order and destinations in a scattered one, so that no two copies can be joined. */
static uint64_t lay_out(const shape *layout) {
    const size_t count = batch.count = layout->count, huge = layout->huge_size ? HUGE_COPIES : 0;
    const uint64_t pitch = layout->unaligned ? layout->size + 3 : (layout->size + 255) / 256 * 256;
    const uint64_t huge_end = huge * layout->huge_size;
    batch.extent = huge_end + count * pitch + 256;
    memset(expected, SPOILT, batch.extent);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t size = i < huge ? layout->huge_size : layout->size;
        const uint64_t from = (i < huge ? i * size : huge_end + i * pitch) + (layout->unaligned ? 37 : 0);
        const uint64_t to = (i < huge ? i * size : huge_end + (count - 1 - i * 1021 % count) * pitch) +
                            (layout->unaligned ? 83 : 0);
        lists[i] = cuseam_ptr_address(batch.src) + from;
        lists[count + i] = cuseam_ptr_address(batch.dst) + to;
        lists[2 * count + i] = size;
        batch.ranges[i] = (cuseam_copy_range){cuseam_ptr_from_address(lists[count + i]),
                                              cuseam_ptr_from_address(lists[i]), size};
        memcpy(expected + to, source_bytes + from, size);
        total += size;
    }
    return total;
}

/* Spreads the sources, which are aligned and on the device, over new allocations. */
static void move_sources(const shape *layout, size_t allocations) {
    const size_t each = allocations ? layout->count / allocations : 0;
    for (size_t i = 0; i < allocations * each; i += each) {
        CUdeviceptr address = 0;
        OpaqueCUdeviceptr memory;
        if (layout->foreign) {
            BENCH_CU(BENCH_DRIVER(cuMemAlloc, 3020)(&address, each * layout->size));
            memory = cuseam_ptr_from_address(address);
        } else {
            CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, each * layout->size, &memory));
        }
        CUSEAM_ASSERT_OK(
            cuseam_copy(bench_device, memory, batch.ranges[i].src, each * layout->size, bench_stream));
        for (size_t k = 0; k < each; k++) {
            batch.ranges[i + k].src = cuseam_ptr_add(memory, (int64_t)(k * layout->size));
            lists[i + k] = cuseam_ptr_address(batch.ranges[i + k].src);
        }
    }
}

static void describe(const shape *layout, char *name, size_t room) {
    static const char *const routes[2][2] = {{"on the device", "to pinned"},
                                             {"from pinned", "pinned to pinned"}};
    const int unit = layout->size >= MIB ? 2 : layout->size >= KIB;
    (void)snprintf(name, room, "%zu x %u %s %s%s%s%s%s", layout->count,
                   (unsigned)(layout->size >> (10 * unit)), unit == 2 ? "MiB" : (unit ? "KiB" : "B"),
                   routes[layout->from][layout->to], layout->unaligned ? ", unaligned" : "",
                   layout->huge_size ? ", 3 huge" : "", layout->foreign ? ", foreign" : "",
                   layout->apart ? ", apart" : "");
}

static void measure(shape layout, bool against_cub) {
    char name[96];
    describe(&layout, name, sizeof name);
    if (!bench_wanted(name)) return;
    batch.src = sources[layout.from];
    batch.dst = destinations[layout.to];
    const uint64_t total = lay_out(&layout);
    const size_t allocations = layout.apart ? layout.count : layout.foreign;
    move_sources(&layout, allocations);
    const bool headline = against_cub && layout.count == 4096 && layout.size == 4 * KIB && !layout.apart;
    const bench_goal goal = against_cub ? BENCH_TIMES_FASTER : BENCH_AT_MOST_TIMES;
    const double target = against_cub ? 1 : 1.1;
    const uint64_t slowest_us = 10 + 5 * layout.count + (layout.from || layout.to ? total / 40000 : 0);
    bench_measure(&(bench_case){
        .name = name,
        .rounds =
            slowest_us > 100000 ? 3 : (slowest_us > 2000 && !against_cub ? 7 : (slowest_us > 200 ? 21 : 201)),
        .bytes = total,
        .before = read_lists,
        .spoil = spoil,
        .check = check,
        .contenders = {
            {"cuseam", run_cuseam, NULL, BENCH_NO_GOAL, 0, false},
            {"loop", run_loop, NULL, goal, target, false},
            {"driver batch", run_driver_batch, NULL, goal, headline ? 200 : target, !driver_batch},
            {"CUB", run_cub, NULL, goal, headline ? 3 : target, !peers || !against_cub},
            {"CUB, list on device", run_cub_alone, NULL, BENCH_NO_GOAL, 0, !peers || !against_cub},
        }});
    for (size_t i = 0; i < allocations; i++) {
        if (layout.foreign)
            BENCH_CU(BENCH_DRIVER(cuMemFree, 3020)(lists[i]));
        else
            CUSEAM_ASSERT_OK(cuseam_free(bench_device, batch.ranges[i].src));
    }
}

static void prepare(void) {
    void *host = NULL;
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
    driver_batch = (batch_call)bench_driver_function("cuMemcpyBatchAsync", 12080);
    if (!driver_batch) bench_skip_case("driver batch", "it needs a 12.8 driver");
    driver_copy = BENCH_DRIVER(cuMemcpyAsync, 4000);
    driver_sync = BENCH_DRIVER(cuStreamSynchronize, 2000);
    peers = bench_load_peers();
    stream = bench_native_stream(bench_stream);

    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, ARENA_SIZE, &sources[DEVICE]));
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, ARENA_SIZE, &destinations[DEVICE]));
    CUSEAM_ASSERT_OK(cuseam_alloc_pinned(bench_device, ARENA_SIZE, &destinations[PINNED], NULL));
    CUSEAM_ASSERT_OK(cuseam_alloc_pinned(bench_device, ARENA_SIZE, &sources[PINNED], &host));
    source_bytes = host;
    bench_fill_random(source_bytes, ARENA_SIZE, 1);
    CUSEAM_ASSERT_OK(cuseam_copy(bench_device, sources[DEVICE], sources[PINNED], ARENA_SIZE, bench_stream));
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, SCRATCH_SIZE, &scratch));
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, sizeof batch.ranges, &device_lists));
    CUSEAM_ASSERT_OK(cuseam_alloc_pinned(bench_device, sizeof batch.ranges, &pinned_lists, &host));
    lists = host;
    result = bench_alloc(ARENA_SIZE);
    expected = bench_alloc(ARENA_SIZE);
}

/* The corners of all batches, and both sides of each limit at which the plugin changes its way. */
static void measure_route(int from, int to, bool unaligned) {
    static const uint64_t shapes[][2] = {
        {1, 1},          {1, 32 * KIB},   {1, MIB}, {1, 64 * MIB},    {2, 1},    {2, 4 * KIB},
        {2, 64 * MIB},   {4, 1},          {5, 1},   {15, 4 * KIB},    {16, 1},   {16, 15 * KIB},
        {16, 255 * KIB}, {16, 256 * KIB}, {169, 1}, {128, 255 * KIB}, {32, MIB}, {1000, 3 * KIB},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        measure((shape){shapes[i][0], shapes[i][1], from, to, unaligned, 0, false, false}, false);
    measure((shape){unaligned ? 1000 : 35, 100, from, to, unaligned, unaligned ? 64 * MIB : 256 * KIB, false,
                    false},
            false);
    if (unaligned && !(from && to))
        measure((shape){MOST_COPIES, from ? KIB : 1, from, to, unaligned, 0, false, false}, false);
}

int main(int argc, char **argv) {
    bench_begin(argc, argv);
    bench_open(NULL);
    prepare();
    for (size_t count = 16; count <= 4096; count *= 16)
        for (uint64_t size = 256; size <= 64 * KIB; size *= 16)
            measure((shape){.count = count, .size = size}, true);
    for (int kind = 1; kind < 4; kind++)
        measure((shape){.count = 4096, .size = 4 * KIB, .foreign = kind & 1, .apart = kind >> 1}, true);
    for (int route = 0; route < 8; route++) measure_route(route >> 1 & 1, route >> 2, route & 1);
    free(result);
    free(expected);
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    return bench_end();
}
