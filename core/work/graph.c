/* Captures, and the graphs that they give. */
#include "device/room.h"
#include "device/wait.h"
#include "stream/host_call.h"
#include "stream/stream.h"

typedef struct graph_record {
    seam_object object;
    seam_replays *replays;
    bool has_waits; /* for something outside the context */
} graph_record;

static cuseam_status release_graph(cuseam_device *device, seam_object *object) {
    OpaqueCUgraphExec graph;
    SEAM_SET_BITS(graph, object->bits);
    seam_replays_free(device, ((graph_record *)object)->replays);
    return SEAM_CALL_RELEASE(device, object, graph_destroy, graph);
}

static const seam_kind graph_kind = {.name = "graph", .is_used_by_work = true, .release = release_graph};

cuseam_status cuseam_capture_begin(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_GRAPHS));
    if (CUSEAM_IS_NULL(stream)) return SEAM_INVALID("the default stream cannot be captured; create a stream");
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    seam_capture *capture = calloc(1, sizeof *capture);
    if (!capture) return SEAM_NO_MEMORY("a capture");
    capture->device = device;

    seam_capture_opened(capture, found);
    const cuseam_status status = SEAM_CALL(device, capture_begin, stream);
    if (status == CUSEAM_OK) {
        found->capture = capture;
        return CUSEAM_OK;
    }
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, status);
    seam_capture_closed(capture);
    free(capture);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_capture_end(cuseam_device *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    SEAM_OUTPUT(graph);
    SEAM_ENTER(device);
    seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    seam_capture *capture = atomic_exchange(&found->capture, NULL);
    if (!capture)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "the stream is not being captured; call cuseam_capture_begin");

    OpaqueCUgraphExec made = {{0}};
    graph_record *record = seam_object_new(&graph_kind, sizeof *record);
    cuseam_status status = seam_capture_end(capture, found, record ? &made : NULL);
    if (!record) status = SEAM_NO_MEMORY("the record of a new graph");
    if (status == CUSEAM_OK) {
        record->replays = capture->replays;
        record->has_waits = capture->has_waits;
    } else {
        seam_replays_free(device, capture->replays);
    }
    free(capture);
    return seam_object_keep(device, (seam_object *)record, status, made.bytes, graph->bytes);
}

cuseam_status cuseam_graph_launch(cuseam_device *device, OpaqueCUgraphExec graph, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    const graph_record *record = seam_object_get(device, &graph_kind, SEAM_BITS(graph));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    CUSEAM_TRY(seam_replay_begin(device, record->replays, found));
    if (record->has_waits) seam_gate_enter(device->context);
    const cuseam_status status = SEAM_CALL(device, graph_launch, graph, stream);
    if (record->has_waits) seam_gate_leave(device, status == CUSEAM_OK ? found : NULL);
    if (status != CUSEAM_OK) seam_replay_cancel(device, record->replays);
    return status;
}

cuseam_status cuseam_graph_destroy(cuseam_device *device, OpaqueCUgraphExec graph) {
    return seam_object_destroy(device, &graph_kind, SEAM_BITS(graph), __func__);
}

cuseam_status cuseam_graph_destroy_async(cuseam_device *device, OpaqueCUgraphExec graph,
                                         OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &graph_kind, SEAM_BITS(graph), stream, __func__);
}
