/* Graphs that change, and graphs that allocate. */
#include "fixture.h"

static CUdeviceptr word;

static void open_with_word(void) {
    open_driver();
    CU(cu.alloc(&word, 4));
    CU(cu.fill_32(word, 0, 1, idle));
}

TestSuite(graphs, .init = open_with_word, .fini = close_driver, .timeout = TEST_TIMEOUT);

static unsigned one = 1, ten = 10, digit;
static void *arguments[] = {&word, &one, &ten, &digit};

static void append_digit(unsigned value, CUstream stream) {
    digit = value;
    CU(cu.launch(affine, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
}

static void begin(void) {
    CU(cu.capture_begin(idle, CU_STREAM_CAPTURE_MODE_RELAXED));
}

static CUgraph end(void) {
    CUgraph graph;
    CU(cu.capture_end(idle, &graph));
    return graph;
}

static CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec made;
    CU(cu.graph_instantiate(&made, graph, 0));
    return made;
}

static CUgraph capture_digits(unsigned first, unsigned second) {
    begin();
    append_digit(first, idle);
    append_digit(second, idle);
    return end();
}

Test(graphs, a_capture_names_its_last_node) {
    CUstreamCaptureStatus status;
    const CUgraphNode *last;
    CUgraphNode nodes[3];
    CUgraphNodeType types[2];
    size_t count;
    begin();
    CU(cu.capture_info(idle, &status, NULL, NULL, &last, &count));
    cr_assert(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 0);
    CU(cu.fill_32(word, 0, 1, idle));
    append_digit(1, idle);
    CU(cu.capture_info(idle, &status, NULL, NULL, &last, &count));
    cr_assert_eq(count, 1);
    CUgraphNode launched = last[0];
    count = 3;
    CU(cu.graph_nodes(end(), nodes, &count));
    cr_assert(count == 2 && nodes[1] == launched && !nodes[2]);
    for (int i = 0; i < 2; i++) CU(cu.node_type(nodes[i], &types[i]));
    cr_assert(types[0] == CU_GRAPH_NODE_TYPE_MEMSET && types[1] == CU_GRAPH_NODE_TYPE_KERNEL);
}

Test(graphs, a_change_reaches_only_later_replays) {
    const CUDA_KERNEL_NODE_PARAMS changed = {.func = affine,
                                             .gridDimX = 1,
                                             .gridDimY = 1,
                                             .gridDimZ = 1,
                                             .blockDimX = 1,
                                             .blockDimY = 1,
                                             .blockDimZ = 1,
                                             .kernelParams = arguments};
    CUgraphExecUpdateResultInfo outcome;
    CUgraphNode first;
    size_t count = 1;
    CUgraph original = capture_digits(1, 2);
    CUgraphExec replay = instantiate(original);
    block();
    CU(cu.graph_launch(replay, busy));
    CU(cu.graph_update(replay, capture_digits(3, 4), &outcome));
    CU(cu.graph_launch(replay, busy));
    CU(cu.graph_nodes(original, &first, &count));
    digit = 5;
    CU(cu.graph_set_launch(replay, first, &changed));
    CU(cu.graph_launch(replay, idle));
    unblock();
    cr_assert_eq(read_word(word), 123454);
    CU(cu.graph_template_destroy(original));
    GIVES(INVALID_HANDLE, cu.graph_set_launch(replay, first, &changed));
    expect_violation("no live node");
}

static void expect_refusal(CUgraphExec replay, CUgraphExecUpdateResult why) {
    CUgraphExecUpdateResultInfo outcome;
    GIVES(GRAPH_EXEC_UPDATE_FAILURE, cu.graph_update(replay, end(), &outcome));
    cr_assert_eq(outcome.result, why);
}

Test(graphs, an_update_to_another_shape_changes_nothing) {
    CUevent event;
    CUgraphExec replay = instantiate(capture_digits(1, 2));
    CU(cu.event_create(&event, 0));
    begin();
    append_digit(3, idle);
    expect_refusal(replay, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);

    begin();
    append_digit(3, idle);
    CU(cu.fill_32(word, 0, 1, idle));
    expect_refusal(replay, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);

    begin();
    CU(cu.event_record(event, idle));
    CU(cu.stream_wait_event(busy, event, 0));
    append_digit(3, idle);
    append_digit(4, busy);
    CU(cu.event_record(event, busy));
    CU(cu.stream_wait_event(idle, event, 0));
    expect_refusal(replay, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    CU(cu.graph_launch(replay, idle));
    cr_assert_eq(read_word(word), 12);
}

Test(graphs, take_memory_at_a_launch_and_keep_it_until_a_trim) {
    CUdeviceptr scratch;
    CUgraphExec second;
    const size_t before = free_memory();
    const uint64_t objects = fake->live(NULL);
    begin();
    CU(cu.alloc_async(&scratch, MIB(4), idle));
    CU(cu.fill_32(scratch, 7, 1, idle));
    CU(cu.copy(word, scratch, 4, idle));
    CU(cu.free_async(scratch, idle));
    CUgraph graph = end();
    CUgraphExec replay = instantiate(graph);
    GIVES(NOT_SUPPORTED, cu.graph_instantiate(&second, graph, 0));
    cr_assert_eq(free_memory(), before);
    block();
    for (int i = 0; i < 2; i++) CU(cu.graph_launch(replay, busy));
    CU(cu.graph_template_destroy(graph));
    CU(cu.graph_destroy(replay));
    unblock();
    CU(cu.stream_sync(busy));
    cr_assert(read_word(word) == 7 && free_memory() == before - MIB(4));
    CU(cu.graph_memory_trim(0));
    cr_assert(free_memory() == before && fake->live(NULL) == objects);
}

Test(graphs, what_one_leaves_allocated_is_freed_before_its_next_launch) {
    CUdeviceptr kept;
    begin();
    CU(cu.alloc_async(&kept, 4, idle));
    CU(cu.fill_32(kept, 7, 1, idle));
    CUgraphExec allocator = instantiate(end());
    begin();
    CU(cu.free_async(kept, idle));
    CUgraphExec freer = instantiate(end());
    GIVES(INVALID_VALUE, cu.graph_launch(freer, idle));
    CU(cu.graph_launch(allocator, idle));
    GIVES(INVALID_VALUE, cu.graph_launch(allocator, idle));
    CU(cu.graph_launch(freer, idle));
    CU(cu.graph_launch(allocator, idle));
    cr_assert_eq(read_word(kept), 7);
    CU(cu.free_async(kept, idle));
    GIVES(NOT_FOUND, cu.address_range(NULL, NULL, kept));
}

Test(graphs, free_only_what_a_graph_allocated_and_only_once) {
    CUdeviceptr scratch;
    begin();
    GIVES(INVALID_VALUE, cu.free_async(word, idle));
    expect_violation("no graph allocated");
    GIVES(STREAM_CAPTURE_INVALIDATED, cu.capture_end(idle, NULL));
    begin();
    CU(cu.alloc_async(&scratch, 4, idle));
    CU(cu.free_async(scratch, idle));
    GIVES(INVALID_VALUE, cu.free_async(scratch, idle));
    expect_violation("second free");
}

Test(graphs, an_upload_makes_room_for_a_captured_kernels_stack) {
    size_t limits[2];
    begin();
    CU(launch(deep, idle));
    CUgraphExec replay = instantiate(end());
    CU(cu.context_limit(&limits[0], CU_LIMIT_STACK_SIZE));
    CU(cu.graph_upload(replay, idle));
    CU(cu.context_limit(&limits[1], CU_LIMIT_STACK_SIZE));
    cr_assert(limits[0] == 1024 && limits[1] == 4096);
}

Test(graphs, programmatic_launches_are_counted) {
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, idle, &attribute, 1};
    CU(launch(empty, idle));
    CU(cu.launch_extended(&config, empty, NULL, NULL));
    cr_assert_eq(fake->programmatic_launches(), 1);
}
