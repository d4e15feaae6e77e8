/* What another library destroys behind our back, and the results after which a context is of no use. */
#include "busy.h"
#include "things.h"

TestSuite(resets, .fini = test_close, .timeout = TEST_TIMEOUT);

/* The other library's view of the driver, which needs no device of ours. */
static struct {
    int ordinal;
    int (*reset)(int), (*release)(int);
    int (*retain)(void **, int);
    int (*set_current)(void *);
    int (*allocate)(uint64_t *, size_t), (*free)(uint64_t);
    int (*fill)(uint64_t, unsigned, size_t);
    int (*download)(void *, uint64_t, size_t);
    int (*create_stream)(void **, unsigned), (*sync_stream)(void *), (*destroy_stream)(void *);
    uint64_t memory[4];
    void *streams[4];
} theirs;

static void look_up(void *function, const char *name, uint32_t version) {
    const cuseam_native_function found = test_driver_function(name, version);
    memcpy(function, &found, sizeof found);
}

static void set_up(void) {
    OpaqueCUdevice native;
    test_open_with_alarm();
    test_require_cuda();
    if (test_has_first_plugin()) cr_skip_test("a plugin of 1.0 cannot tell a context from its successor");
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, NULL));
    memcpy(&theirs.ordinal, &native, sizeof theirs.ordinal);
    look_up(&theirs.reset, "cuDevicePrimaryCtxReset", 11000);
    look_up(&theirs.release, "cuDevicePrimaryCtxRelease", 11000);
    look_up(&theirs.retain, "cuDevicePrimaryCtxRetain", 7000);
    look_up(&theirs.set_current, "cuCtxSetCurrent", 4000);
    look_up(&theirs.allocate, "cuMemAlloc", 3020);
    look_up(&theirs.free, "cuMemFree", 3020);
    look_up(&theirs.fill, "cuMemsetD32", 3020);
    look_up(&theirs.download, "cuMemcpyDtoH", 3020);
    look_up(&theirs.create_stream, "cuStreamCreate", 2000);
    look_up(&theirs.sync_stream, "cuStreamSynchronize", 2000);
    look_up(&theirs.destroy_stream, "cuStreamDestroy", 4000);
    things_prepare();
}

#define THEY(call) cr_assert_eq(theirs.call, 0, "the other library's %s failed", #call)

/* A real driver gives their new objects the bits of our old ones. They leave their context current. */
static void they_start_again(void) {
    void *context;
    THEY(retain(&context, theirs.ordinal));
    THEY(set_current(context));
    for (int i = 0; i < 4; i++) {
        THEY(allocate(&theirs.memory[i], THING_SIZE));
        THEY(fill(theirs.memory[i], 42, 1));
        THEY(create_stream(&theirs.streams[i], 0));
    }
}

static void they_find_all_intact(void) {
    for (int i = 0; i < 4; i++) {
        uint32_t value = 0;
        THEY(download(&value, theirs.memory[i], sizeof value));
        cr_expect(value == 42, "their memory was overwritten");
        THEY(sync_stream(theirs.streams[i]));
        THEY(destroy_stream(theirs.streams[i]));
        THEY(free(theirs.memory[i]));
    }
    THEY(set_current(NULL));
    THEY(release(theirs.ordinal));
}

static void open_again_and_work(void) {
    device = test_open_another(instance);
    const OpaqueCUdeviceptr word = test_alloc(4);
    const OpaqueCUstream stream = test_new_stream();
    OK(test_launch_affine(test_function(test_load_kernels(), "test_affine"), word, 1, 0, 9, stream));
    cr_expect(test_read_word(word, stream) == 9);
    OK(cuseam_free_async(device, word, stream));
    OK(cuseam_device_trim(device));
}

#define LOST(call) FAILS(CUSEAM_ERROR_DEVICE_LOST, "reset", call)

Test(resets, lose_our_devices_whose_old_handles_then_never_reach_the_driver) {
    OpaqueCUdeviceptr memory;
    set_up();
    cuseam_device *const first = device, *const second = test_open_another(instance);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUevent event = test_new_event(0);
    const thing_set set = things_make(NULL);
    THEY(reset(theirs.ordinal));
    they_start_again();

    for (const thing *each = set.all; each < set.all + set.count; each++)
        THING_GIVES(CUSEAM_ERROR_DEVICE_LOST, each, thing_use(each, stream));
    LOST(cuseam_stream_sync(first, stream));
    LOST(cuseam_event_record(first, event, stream));
    LOST(cuseam_alloc(second, 4, &memory));
    OK(cuseam_stream_destroy(first, stream));
    OK(cuseam_event_destroy(first, event));
    for (size_t i = 0; i < set.count; i++)
        THING_OK(&set.all[i], i % 2 ? thing_release(&set.all[i])
                                    : thing_release_async(&set.all[i], CUSEAM_DEFAULT_STREAM));

    open_again_and_work();
    LOST(cuseam_device_sync(first));
    OK(cuseam_device_close(first));
    OK(cuseam_device_close(second));
    OK(cuseam_device_sync(device));
    OK(cuseam_device_close(device));
    they_find_all_intact();
}

Test(resets, are_noticed_by_a_close_that_has_releases_pending) {
    set_up();
    const OpaqueCUstream stream = test_new_stream();
    things_make(NULL);
    const thing kept[] = {thing_make(THING_SMALL_PINNED_MEMORY), thing_make(THING_MANAGED_MEMORY)};
    for (int i = 0; i < 2; i++) OK(thing_release_async(&kept[i], stream));
    OK(cuseam_stream_sync(device, stream));
    seam_sleep_ns(SHORT_WAIT);
    THEY(reset(theirs.ordinal));
    they_start_again();
    seam_sleep_ns(CUSEAM_MILLISECONDS(300)); /* until the managed memory is due */
    OK(cuseam_device_close(device));
    they_find_all_intact();
    open_again_and_work();
}

Test(resets, are_noticed_although_nobody_has_made_a_new_context) {
    OpaqueCUdeviceptr memory;
    test_require_fake("is worth a process for this");
    set_up();
    things_make(NULL);
    THEY(reset(theirs.ordinal));
    LOST(cuseam_alloc(device, 4, &memory));
    OK(cuseam_device_close(device));
    open_again_and_work();
}

/* Each result of which cuda.h 13.2 says that the process must be started again. */
Test(resets, and_every_fatal_result_lose_the_device) {
    static const int fatal[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    test_require_fake("can be opened again after them");
    test_open();
    test_require_cuda();
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        if (fatal[i] == 810 && test_has_first_plugin()) continue;
        cr_expect(cuseam_native_status(device, fatal[i], "a call") == CUSEAM_ERROR_DEVICE_LOST, "%d",
                  fatal[i]);
        cr_expect(cuseam_device_sync(device) == CUSEAM_ERROR_DEVICE_LOST, "after %d", fatal[i]);
        OK(cuseam_device_close(device));
        device = test_open_another(instance);
    }
}

Test(resets, and_the_end_of_an_mps_client_leave_no_release_waiting) {
    enum { MPS_CLIENT_TERMINATED = 810 };
    const fake_control *fake = test_require_fake("can end an MPS client");
    test_open();
    test_require_cuda();
    if (test_has_first_plugin()) cr_skip_test("a plugin of 1.0 does not know that 810 is fatal");
    things_prepare();
    const OpaqueCUstream stream = test_new_stream();
    const thing_set set = things_make(NULL);
    test_block_stream_on_timeline(stream);
    things_release_async(&set, stream);
    fake->lose_device_with(MPS_CLIENT_TERMINATED);
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "810", cuseam_stream_sync(device, stream));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "810", cuseam_device_trim(device));
    OK(cuseam_device_close(device));
}

/* Another library destroys the thing, and the driver gives its bits to our next one. */
static void destroy_behind_our_back(thing_kind kind, const char *destroy, uint32_t version) {
    char violation[256];
    test_require_fake("survives a handle that is destroyed twice");
    test_open();
    test_require_cuda();
    if (!thing_can_be_made(kind)) cr_skip_test("device \"%s\" cannot make such a thing", test_selector());
    things_prepare();
    /* The fake's handles come from the allocator, which first fills a cache that it does not take them from.
     */
    thing warm_up[40];
    for (int i = 0; i < 40; i++) warm_up[i] = thing_make(kind);
    for (int i = 0; i < 32; i += 2) OK(thing_release(&warm_up[i]));

    const thing stale = warm_up[36];
    OK(cuseam_context_push(device));
    TEST_DRIVER(destroy, version, (OpaqueCUsurfObject), stale.surface);
    OK(cuseam_context_pop(device));
    for (int i = 0; i < 200; i++) {
        const thing newer = thing_make(kind);
        if (!TEST_SAME(newer.surface, stale.surface)) continue;
        OK(thing_release(&newer));
        return;
    }
    (void)cuseam_device_close(device);
    test_fake()->take_violations(violation);
    cr_skip_test("the fake did not give the handle's bits out again");
}

Test(resets, of_one_image_do_not_make_us_destroy_it_again) {
    destroy_behind_our_back(THING_IMAGE, "cuMipmappedArrayDestroy", 5000);
}

Test(resets, of_one_surface_do_not_make_us_destroy_it_again) {
    destroy_behind_our_back(THING_SURFACE, "cuSurfObjectDestroy", 5000);
}

Test(resets, of_one_texture_do_not_make_us_destroy_it_again) {
    destroy_behind_our_back(THING_TEXTURE, "cuTexObjectDestroy", 5000);
}

Test(resets, of_one_semaphore_do_not_make_us_destroy_it_again) {
    destroy_behind_our_back(THING_SEMAPHORE, "cuDestroyExternalSemaphore", 10000);
}
