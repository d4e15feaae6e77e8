/* Graphs that change, and what a capture holds so far. A template is a CUgraph. */
#include "work/graph.h"

#if defined(CUDA_VERSION) || defined(VENDOR_HAS_GRAPH_UPDATES)
static bool has_all_functions(const driver *cu) {
    return cu->capture_info && cu->graph_nodes && cu->node_type && cu->node_allocation &&
           cu->node_freed_address && cu->graph_update && cu->graph_set_launch;
}

static void *pointer_of(uint64_t bits) {
    return (void *)(uintptr_t)bits;
}

/* Straight after a launch, the stream's next work depends on that launch alone. */
static cuseam_status find_last_node(const driver *cu, CUstream stream, cuseam_plugin_node *last) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t id = 0;
    const CUgraphNode *nodes = NULL;
    size_t count = 0;
    CUSEAM_TRY(CU(cu, capture_info, stream, &state, &id, NULL, &nodes, &count));
    if (state == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1)
        *last = (cuseam_plugin_node){.capture = id + 1, .node = (uintptr_t)nodes[0]};
    return CUSEAM_OK;
}

/* The driver does not promise that its ids are above 0. */
static cuseam_status find_capture(const driver *cu, CUstream stream, uint64_t *id, CUgraph *work) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t native = 0;
    if (!has_all_functions(cu))
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the driver cannot look into a capture");
    CUSEAM_TRY(CU(cu, capture_info, stream, &state, &native, work, NULL, NULL));
    *id = state == CU_STREAM_CAPTURE_STATUS_ACTIVE ? native + 1 : 0;
    return CUSEAM_OK;
}

static cuseam_status capture_id(gpu *device, OpaqueCUstream stream, uint64_t *id) {
    RETURN_IN_CONTEXT(device, find_capture(device->cu, native_stream(stream), id, NULL));
}

static cuseam_status launch_and_find(const gpu *device, CUfunction kernel, const cuseam_launch_config *config,
                                     CUstream stream, void **arguments, cuseam_plugin_node *node) {
    CUSEAM_TRY(launch_kernel(device->cu, kernel, config, stream, arguments));
    return device->cu->capture_info ? find_last_node(device->cu, stream, node) : CUSEAM_OK;
}

static cuseam_status launch_captured(gpu *device, OpaqueCUfunction function,
                                     const cuseam_launch_config *config, OpaqueCUstream stream,
                                     const void *const *arguments, cuseam_plugin_node *node) {
    RETURN_IN_CONTEXT(device, launch_and_find(device, SEAM_POINTER(function), config, native_stream(stream),
                                              (void **)arguments, node));
}

static cuseam_status template_create(gpu *device, OpaqueCUstream stream, uint64_t *work) {
    CUgraph recorded = NULL;
    CUSEAM_TRY(capture_finish(device, stream, &recorded));
    *work = (uintptr_t)recorded;
    return CUSEAM_OK;
}

static cuseam_status template_destroy(gpu *device, uint64_t work) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, graph_template_destroy, pointer_of(work)));
}

static cuseam_status template_nodes(gpu *device, uint64_t work, uint64_t *nodes, size_t *count) {
    _Static_assert(sizeof(CUgraphNode) == sizeof *nodes, "the driver writes the nodes in place");
    RETURN_IN_CONTEXT(device, CU(device->cu, graph_nodes, pointer_of(work), (CUgraphNode *)nodes, count));
}

static cuseam_status graph_create(gpu *device, uint64_t work, OpaqueCUgraphExec *graph) {
    return graph_instantiate(device, pointer_of(work), graph);
}

static cuseam_status update(const driver *cu, CUgraphExec graph, CUgraph work, bool *updated) {
    CUgraphExecUpdateResultInfo info = {0};
    const CUresult result = cu->graph_update(graph, work, &info);
    *updated = result == CUDA_SUCCESS;
    if (result == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE || result == CUDA_ERROR_NOT_SUPPORTED)
        return CUSEAM_OK;
    return driver_check(cu, result, driver_name_graph_update);
}

static cuseam_status graph_update(gpu *device, OpaqueCUgraphExec graph, uint64_t work, bool *updated) {
    RETURN_BESIDE_CAPTURES(device, update(device->cu, SEAM_POINTER(graph), pointer_of(work), updated));
}

static cuseam_status graph_set_launch(gpu *device, OpaqueCUgraphExec graph, uint64_t node,
                                      OpaqueCUfunction function, const cuseam_launch_config *config,
                                      const void *const *arguments) {
    const CUDA_KERNEL_NODE_PARAMS parameters = {.func = SEAM_POINTER(function),
                                                .gridDimX = config->grid[0],
                                                .gridDimY = config->grid[1],
                                                .gridDimZ = config->grid[2],
                                                .blockDimX = config->block[0],
                                                .blockDimY = config->block[1],
                                                .blockDimZ = config->block[2],
                                                .sharedMemBytes = config->shared_size,
                                                .kernelParams = (void **)arguments};
    RETURN_BESIDE_CAPTURES(
        device, CU(device->cu, graph_set_launch, SEAM_POINTER(graph), pointer_of(node), &parameters));
}

/* The nodes are in the order of capture, and an address that was freed may be given out again. */
static cuseam_status follow_node(const driver *cu, CUgraphNode node, uint64_t address,
                                 cuseam_plugin_extent *extent) {
    CUgraphNodeType type;
    CUSEAM_TRY(CU(cu, node_type, node, &type));
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        CUDA_MEM_ALLOC_NODE_PARAMS allocation = {0};
        CUSEAM_TRY(CU(cu, node_allocation, node, &allocation));
        if (address - allocation.dptr >= allocation.bytesize) return CUSEAM_OK;
        extent->address = allocation.dptr;
        extent->size = allocation.bytesize;
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE && extent->size) {
        CUdeviceptr freed = 0;
        CUSEAM_TRY(CU(cu, node_freed_address, node, &freed));
        if (freed == extent->address) extent->size = 0;
    }
    return CUSEAM_OK;
}

/* Pointer queries know a graph's allocation only while a replay has it. */
static cuseam_status find_allocation(const driver *cu, CUstream stream, uint64_t address,
                                     cuseam_plugin_extent *extent) {
    CUgraph work = NULL;
    uint64_t id = 0;
    size_t count = 0;
    if (has_all_functions(cu)) CUSEAM_TRY(find_capture(cu, stream, &id, &work));
    if (id) CUSEAM_TRY(CU(cu, graph_nodes, work, NULL, &count));
    if (count == 0) return CUSEAM_OK;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    if (!nodes) return SEAM_NO_MEMORY("a capture's nodes");
    cuseam_status status = CU(cu, graph_nodes, work, nodes, &count);
    for (size_t i = 0; status == CUSEAM_OK && i < count; i++)
        status = follow_node(cu, nodes[i], address, extent);
    free(nodes);
    return status;
}

static cuseam_status capture_extent(gpu *device, OpaqueCUstream stream, uint64_t address,
                                    cuseam_plugin_extent *extent) {
    RETURN_IN_CONTEXT(device, find_allocation(device->cu, native_stream(stream), address, extent));
}

void graph_update_slots(cuseam_plugin_table *table) {
    table->capture_id = capture_id;
    table->launch_captured = launch_captured;
    table->template_create = template_create;
    table->template_destroy = template_destroy;
    table->template_nodes = template_nodes;
    table->graph_create = graph_create;
    table->graph_update = graph_update;
    table->graph_set_launch = graph_set_launch;
    table->capture_extent = capture_extent;
}
#endif
