/* Both kinds of release, of every kind of thing, on a GPU that is blocked or never rests. A process costs a
   real GPU a second, so one test takes several steps. */
#include "busy.h"
#include "bytes.h"
#include "things.h"

static OpaqueCUstream stream, other_stream;
static test_gate *gate;

static void set_up(void) {
    test_open_with_alarm();
    stream = test_new_stream();
    other_stream = test_new_stream();
    gate = test_gate_create(device, test_support(CUSEAM_FEATURE_TIMELINES) ? TEST_GATE_TIMELINE
                                                                           : TEST_GATE_HOST_FUNCTION);
    test_bystander_prepare();
    things_prepare();
}

TestSuite(releases, .fini = test_close, .timeout = TEST_TIMEOUT);

#define EXPECT_NO_FREEZE_SINCE(count)                                                                        \
    cr_expect(test_freezes() == (count), "%s: %s froze the GPU", __func__,                                   \
              test_fake() ? test_fake()->last_freeze() : "")

static bool does_not_freeze(thing_kind kind) {
    return !thing_freezes(kind) && thing_is_not_kept(kind);
}

/* A module is kept until the GPU is idle. */
static bool is_not_kept_while_busy(thing_kind kind) {
    return thing_is_not_kept(kind) && kind != THING_MODULE;
}

/* The driver itself may free these in stream order, which the fake counts at once. */
static bool is_not_freed_in_stream_order(thing_kind kind) {
    return kind != THING_DEVICE_MEMORY && kind != THING_STREAM_ORDERED_MEMORY;
}

static void queued_work_still_uses_what_was_released(void) {
    const thing_set set = things_make(NULL);
    test_gate_block(gate, device, stream);
    things_use(&set, stream);
    things_release_async(&set, stream);
    for (const thing *each = set.all; each < set.all + set.count; each++) {
        THING_GIVES(CUSEAM_ERROR_INVALID_HANDLE, each, thing_release_async(each, other_stream));
        THING_GIVES(CUSEAM_ERROR_INVALID_HANDLE, each, thing_release(each));
        if (each->kind == THING_GRAPH || each->kind == THING_MODULE || each->kind == THING_IMAGE ||
            each->kind == THING_SEMAPHORE || each->kind == THING_TIMELINE)
            THING_GIVES(CUSEAM_ERROR_INVALID_HANDLE, each, thing_use(each, other_stream));
    }
    OK(test_bystander_work(true));
    OPEN_GATE(gate);
    OK(cuseam_device_trim(device));
    things_expect_used(&set);
    cr_expect(things_are_reclaimed(&set), "a trim left releases pending");
}

static void nothing_is_reclaimed_before_its_stream_gets_there(void) {
    const thing_set set = things_make(is_not_freed_in_stream_order);
    const uint64_t alive = things_alive();
    test_gate_block(gate, device, stream);
    things_release_async(&set, stream);
    seam_sleep_ns(SHORT_WAIT);
    if (!test_is_on_host()) cr_expect(things_alive() >= alive);
    OPEN_GATE(gate);
}

static void the_stream_may_be_destroyed_first(void) {
    const thing_set set = things_make(does_not_freeze);
    const OpaqueCUstream destroyed = test_new_stream();
    test_gate_block(gate, device, destroyed);
    things_use(&set, destroyed);
    things_release_async(&set, destroyed);
    OK(cuseam_stream_destroy(device, destroyed));
    OPEN_GATE(gate);
    EXPECT_RECLAIMED(&set);
    OK(cuseam_device_sync(device));
    things_expect_used(&set);
}

/* Kept pinned memory must not be given out while a stream may still write to it. */
static void released_memory_is_not_given_out_early(void) {
    const thing first = thing_make(THING_SMALL_PINNED_MEMORY);
    test_gate_block(gate, device, stream);
    OK(thing_use(&first, stream));
    OK(thing_release_async(&first, stream));
    cr_expect(!TEST_SAME(thing_make(THING_SMALL_PINNED_MEMORY).memory, first.memory));
    OPEN_GATE(gate);
}

static void a_refused_release_keeps_the_handle(void) {
    static _Alignas(4096) char page[4096];
    OpaqueCUdeviceptr registered, global;
    OpaqueCUgraphExec graph;
    OK(cuseam_memory_register(device, page, sizeof page, &registered));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "regist", cuseam_free_async(device, registered, stream));
    OK(cuseam_free(device, registered));
    if (!thing_can_be_made(THING_GRAPH)) return;
    OK(cuseam_module_global(device, test_load_kernels(), "test_total", &global, NULL));
    cr_expect(cuseam_free_async(device, global, stream) != CUSEAM_OK);
    cr_expect(test_read_word(global, stream) == 100);

    const thing_set set = things_make(NULL);
    OK(cuseam_capture_begin(device, stream));
    for (const thing *each = set.all; each < set.all + set.count; each++)
        THING_GIVES(CUSEAM_ERROR_INVALID_STATE, each, thing_release_async(each, stream));
    things_use(&set, other_stream);
    things_release_async(&set, other_stream);
    OK(cuseam_stream_sync(device, other_stream));
    things_expect_used(&set);
    OK(cuseam_capture_end(device, stream, &graph));
}

Test(releases, in_stream_order_retire_the_handle_at_once_and_spare_queued_work) {
    set_up();
    queued_work_still_uses_what_was_released();
    nothing_is_reclaimed_before_its_stream_gets_there();
    the_stream_may_be_destroyed_first();
    released_memory_is_not_given_out_early();
    a_refused_release_keeps_the_handle();
}

static cuseam_status release_set_async(void *argument) {
    const thing_set *set = argument;
    for (size_t i = 0; i < set->count; i++) CUSEAM_TRY(thing_release_async(&set->all[i], stream));
    return CUSEAM_OK;
}

static void on_a_gpu_that_never_rests_they_freeze_nobody(bool is_blocking) {
    thing_set set = things_make(does_not_freeze);
    const uint64_t freezes = test_freezes();
    things_use(&set, stream);
    if (is_blocking)
        things_release(&set);
    else
        test_in_second_thread(release_set_async, &set);
    EXPECT_RECLAIMED(&set);
    EXPECT_NO_FREEZE_SINCE(freezes);
    OK(cuseam_stream_sync(device, stream));
    things_expect_used(&set);
}

static void on_a_gpu_that_never_rests_even_those_that_freeze_complete(void) {
    const thing_set set = things_make(is_not_kept_while_busy);
    things_use(&set, CUSEAM_DEFAULT_STREAM);
    things_release_async(&set, CUSEAM_DEFAULT_STREAM);
    EXPECT_RECLAIMED(&set);
}

/* Neither an earlier release nor a module's, which wait for the blocked stream, may be in their way. */
static void they_pass_those_on_a_blocked_stream(void) {
    thing stuck[2] = {thing_make(THING_DEVICE_MEMORY)};
    if (thing_can_be_made(THING_MODULE)) stuck[1] = thing_make(THING_MODULE);
    const thing_set set = things_make(does_not_freeze);
    test_gate_block(gate, device, other_stream);
    OK(thing_release_async(&stuck[0], other_stream));
    OK(thing_release_async(&stuck[1], stream));
    seam_sleep_ns(SHORT_WAIT);
    things_release_async(&set, stream);
    EXPECT_RECLAIMED(&set);
    OPEN_GATE(gate);
}

static void those_that_freeze_wait_until_no_stream_is_blocked(void) {
    const thing_set set = things_make(thing_is_not_kept);
    const uint64_t freezes = test_freezes();
    test_gate_block(gate, device, other_stream);
    things_release_async(&set, stream);
    seam_sleep_ns(CUSEAM_MILLISECONDS(test_is_on_host() ? 0 : 350)); /* longer than they are kept */
    OK(test_bystander_work(true));
    EXPECT_NO_FREEZE_SINCE(freezes);
    OPEN_GATE(gate);
    EXPECT_RECLAIMED(&set);
}

Test(releases, complete_by_themselves_on_a_gpu_that_never_rests) {
    set_up();
    test_keep_busy(device, 5);
    on_a_gpu_that_never_rests_they_freeze_nobody(false);
    on_a_gpu_that_never_rests_they_freeze_nobody(true);
    on_a_gpu_that_never_rests_even_those_that_freeze_complete();
    test_stop_keeping_busy();
}

Test(releases, complete_by_themselves_beside_a_blocked_stream) {
    set_up();
    test_require(CUSEAM_FEATURE_TIMELINES);
    they_pass_those_on_a_blocked_stream();
    those_that_freeze_wait_until_no_stream_is_blocked();
}

enum { MEMORY, BUFFER, IMAGE, SURFACE, TEXTURE, MEMBER_COUNT };

/* External memory with all that can be made of it. */
static thing_set make_family(void) {
    const thing_sources shared = things_come_from;
    OK(cuseam_device_trim(device));
    thing_set family = {.count = MEMBER_COUNT, .alive_before = things_alive()};
    family.all[MEMORY] = thing_make(THING_EXTERNAL_MEMORY);
    things_come_from.external = family.all[MEMORY].external;
    family.all[BUFFER] = thing_make(THING_MAPPED_BUFFER);
    family.all[IMAGE] = thing_make(THING_IMAGE);
    things_come_from.image = family.all[IMAGE].image;
    things_come_from.array = family.all[IMAGE].array;
    family.all[SURFACE] = thing_make(THING_SURFACE);
    family.all[TEXTURE] = thing_make(THING_TEXTURE);
    things_come_from = shared;
    return family;
}

/* The child is released behind work on a blocked stream, and its parent then on a free one. */
static void a_parent_outlives_its_childs_pending_release(int child, int parent) {
    const thing_set family = make_family();
    const uint64_t alive = things_alive();
    test_gate_block(gate, device, stream);
    OK(thing_use(&family.all[child], stream));
    OK(thing_release_async(&family.all[child], stream));
    OK(thing_release_async(&family.all[parent], other_stream));
    if (parent != MEMORY) OK(thing_release_async(&family.all[MEMORY], other_stream));
    seam_sleep_ns(SHORT_WAIT / 2);
    if (test_fake())
        cr_expect(things_alive() >= family.alive_before + 2 && alive > family.alive_before &&
                      test_fake()->live("external") == 2,
                  "%s went before %s", family.all[parent].name, family.all[child].name);
    OPEN_GATE(gate);
    OK(cuseam_device_trim(device));
    cr_expect(thing_was_used(&family.all[child]) && things_are_reclaimed(&family), "%s, and then %s",
              family.all[child].name, family.all[parent].name);
}

static void a_parent_takes_its_children_with_it(void) {
    const thing_set family = make_family();
    test_gate_block(gate, device, stream);
    things_use(&family, stream);
    OK(thing_release_async(&family.all[MEMORY], stream));
    for (const thing *each = family.all; each < family.all + family.count; each++)
        THING_GIVES(CUSEAM_ERROR_INVALID_HANDLE, each, thing_release_async(each, other_stream));
    OPEN_GATE(gate);
    OK(cuseam_device_trim(device));
    things_expect_used(&family);
    cr_expect(things_are_reclaimed(&family));
}

static void a_blocking_destroy_finishes_its_childrens_releases(void) {
    const thing_set family = make_family();
    things_use(&family, stream);
    for (int i = TEXTURE; i > MEMORY; i--) OK(thing_release_async(&family.all[i], stream));
    OK(thing_release(&family.all[MEMORY]));
    things_expect_used(&family);
    EXPECT_RECLAIMED(&family);
}

Test(releases, of_parents_and_children_may_come_in_any_order_and_on_any_stream) {
    set_up();
    if (!thing_can_be_made(THING_IMAGE))
        cr_skip_test("device \"%s\" has no external images", test_selector());
    for (int child = BUFFER; child < MEMBER_COUNT; child++) {
        a_parent_outlives_its_childs_pending_release(child, MEMORY);
        if (child > IMAGE) a_parent_outlives_its_childs_pending_release(child, IMAGE);
    }
    a_parent_takes_its_children_with_it();
    a_blocking_destroy_finishes_its_childrens_releases();
}

/* More than a device may have at once, and than a process has descriptors. A real GPU takes a millisecond for
   each, and gets fewer. */
Test(releases, of_thousands_of_timelines_do_not_pile_up) {
    set_up();
    test_require(CUSEAM_FEATURE_TIMELINES);
    /* Under Wine each takes several calls to a server, and Windows has no limit of 1024 handles to pass. */
    const int count = test_is_on_real_gpu() ? 200 : SEAM_WINDOWS ? 300 : 2500;
    OK(cuseam_device_trim(device));
    const thing_set none = {.alive_before = things_alive()};
    for (int i = 0; i < count; i++) OK(cuseam_timeline_destroy_async(device, test_new_timeline(), stream));
    EXPECT_RECLAIMED(&none);

    test_gate_block(gate, device, other_stream);
    for (int i = 0; i < count; i++) OK(cuseam_timeline_destroy(device, test_new_timeline()));
    OPEN_GATE(gate);
    EXPECT_RECLAIMED(&none);
}

static void set_up_small_gpu(void) {
    test_require_fake("has memory to run out of")->set_memory(64 * MIB);
    set_up();
}

static cuseam_status allocate(thing_kind kind, uint64_t size, OpaqueCUdeviceptr *memory) {
    if (kind == THING_DEVICE_MEMORY) return cuseam_alloc(device, size, memory);
    if (kind == THING_STREAM_ORDERED_MEMORY) return cuseam_alloc_async(device, size, stream, memory);
    return cuseam_alloc_exportable(device, size, CUSEAM_LOCATION_DEVICE, memory);
}

/* Each kind follows each, and only one allocation fits. */
Test(releases, that_outrun_the_gpu_make_the_allocation_wait) {
    static const thing_kind kinds[] = {THING_DEVICE_MEMORY, THING_STREAM_ORDERED_MEMORY,
                                       THING_EXPORTABLE_MEMORY};
    static int milliseconds = 5;
    OpaqueCUdeviceptr memory;
    set_up_small_gpu();
    for (int i = 0; i < 18; i++) {
        const thing_kind kind = kinds[i % 2 ? i / 6 : i / 2 % 3];
        if (!thing_can_be_made(kind)) continue;
        OK(allocate(kind, 36 * MIB, &memory));
        OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
        test_write_word(memory, 1, stream);
        OK(cuseam_free_async(device, memory, stream));
    }
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_alloc(device, 65 * MIB, &memory));
}

Test(releases, of_another_instance_make_room_too) {
    static int milliseconds = 30;
    cuseam_instance *second;
    OpaqueCUdeviceptr memory;
    set_up_small_gpu();
    const cuseam_instance_options options = test_options();
    OK(cuseam_instance_create(&options, &second));
    cuseam_device *other = test_open_another(second);
    memory = test_alloc(36 * MIB);
    OK(cuseam_stream_call(device, test_sleep_call, &milliseconds, stream));
    OK(cuseam_free_async(device, memory, stream));
    OK(cuseam_alloc(other, 36 * MIB, &memory));
    OK(cuseam_instance_destroy(second));
}

Test(releases, behind_a_wait_that_is_never_met_do_not_hang_an_allocation) {
    OpaqueCUdeviceptr memory;
    set_up_small_gpu();
    test_require(CUSEAM_FEATURE_TIMELINES);
    if (test_device_info().driver_version != 13000) cr_skip_test("it takes 2 seconds, so one driver has it");
    memory = test_alloc(36 * MIB);
    test_gate_block(gate, device, stream);
    OK(cuseam_free_async(device, memory, stream));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_alloc(device, 36 * MIB, &memory));
    OPEN_GATE(gate);
    OK(cuseam_alloc(device, 36 * MIB, &memory));
}

Test(releases, keep_at_most_64_mib_of_small_pinned_memory_until_a_trim) {
    OpaqueCUdeviceptr memory[100];
    test_require_fake("counts pinned memory");
    set_up();
    OK(cuseam_device_trim(device));
    const thing_set at_most = {.alive_before = things_alive() + 64};
    for (int i = 0; i < 100; i++) OK(cuseam_alloc_pinned(device, MIB, &memory[i], NULL));
    for (int i = 0; i < 100; i++) OK(cuseam_free_async(device, memory[i], stream));
    EXPECT_RECLAIMED(&at_most);
    OK(cuseam_device_trim(device));
    cr_expect(things_alive() + 64 <= at_most.alive_before);
}
