/* Graphs: their launch, loan and release. graph_capture.c makes them. */
#include "work/graph.h"

#include "device/room.h"
#include "device/wait.h"
#include "stream/stream.h"

static cuseam_status release_graph(cuseam_device *device, seam_object *object) {
    seam_graph *graph = (seam_graph *)object;
    seam_outcome outcome = {0};
    OpaqueCUgraphExec handle;
    SEAM_SET_BITS(handle, object->bits);
    seam_replays_free(device, graph->replays);
    free(graph->launches);
    seam_outcome_add(&outcome, SEAM_CALL_RELEASE(device, object, graph_destroy, handle));
    if (graph->work && !seam_forked(device))
        seam_outcome_add(&outcome, SEAM_CALL(device, template_destroy, graph->work));
    return seam_outcome_end(&outcome);
}

const seam_kind seam_graph_kind = {.name = "graph",
                                   .hint = "another library's needs cuseam_graph_borrow",
                                   .is_used_by_work = true,
                                   .release = release_graph};

cuseam_status cuseam_graph_borrow(cuseam_device *device, OpaqueCUgraphExec graph) {
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_GRAPHS));
    if (CUSEAM_IS_NULL(graph)) return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the graph to borrow is null");
    seam_object *record = seam_object_new(&seam_graph_kind, sizeof(seam_graph));
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->bits = SEAM_BITS(graph);
    record->borrowed = true;
    if (seam_registry_add_once(&device->registry, record, NULL) != record) free(record);
    return CUSEAM_OK;
}

static cuseam_status launch(cuseam_device *device, const seam_graph *record, OpaqueCUgraphExec graph,
                            seam_stream *found, OpaqueCUstream stream) {
    seam_gate_before_launch(device->context);
    CUSEAM_TRY(seam_replay_begin(device, record->replays, found));
    if (record->has_waits) seam_gate_enter(device->context);
    const cuseam_status status = SEAM_CALL(device, graph_launch, graph, stream);
    if (record->has_waits) seam_gate_leave(device, status == CUSEAM_OK ? found : NULL);
    if (status != CUSEAM_OK) seam_replay_cancel(device, record->replays);
    return status;
}

cuseam_status cuseam_graph_launch(cuseam_device *device, OpaqueCUgraphExec graph, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    seam_graph *record = seam_object_get(device, &seam_graph_kind, SEAM_BITS(graph));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    /* What a graph allocates is taken from the device at a launch. */
    cuseam_status status;
    seam_shortage shortage = {0};
    do {
        status = launch(device, record, graph, found, stream);
    } while (status == CUSEAM_ERROR_OUT_OF_MEMORY && seam_make_room(device, &shortage));
    if (status != CUSEAM_OK) return status;
    record->stream = stream;
    record->stream_serial = found->serial;
    return CUSEAM_OK;
}

cuseam_status cuseam_graph_destroy(cuseam_device *device, OpaqueCUgraphExec graph) {
    return seam_object_destroy(device, &seam_graph_kind, SEAM_BITS(graph), __func__);
}

cuseam_status cuseam_graph_destroy_async(cuseam_device *device, OpaqueCUgraphExec graph,
                                         OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &seam_graph_kind, SEAM_BITS(graph), stream, __func__);
}
