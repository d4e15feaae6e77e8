#include "stream/stream.h"

static cuseam_status release_graph(cuseam_device *device, seam_object *object) {
    OpaqueCUgraphExec graph;
    SEAM_SET_BITS(graph, object->bits);
    if (seam_forked(device)) return CUSEAM_OK;
    seam_host_calls_hand_over(device, object, NULL);
    return object->borrowed ? CUSEAM_OK : SEAM_CALL(device, graph_destroy, graph);
}

static const seam_kind graph_kind = {.name = "graph", .is_used_by_work = true, .release = release_graph};

cuseam_status cuseam_capture_begin(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_GRAPHS));
    if (CUSEAM_IS_NULL(stream)) return SEAM_INVALID("the default stream cannot be captured; create a stream");
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));

    seam_capture_opened(device);
    const cuseam_status status = SEAM_CALL(device, capture_begin, stream);
    if (status == CUSEAM_OK) {
        found->capturing = true;
        return CUSEAM_OK;
    }
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, status);
    seam_capture_closed(device, &outcome);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_capture_end(cuseam_device *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    SEAM_OUTPUT(graph);
    SEAM_ENTER(device);
    seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    if (!atomic_exchange(&found->capturing, false))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "the stream is not being captured; call cuseam_capture_begin");
    OpaqueCUgraphExec made = {{0}};
    seam_object *object = seam_object_new(&graph_kind, sizeof *object);
    const cuseam_status status = seam_capture_end(device, found, object, &made);
    if (!object) return SEAM_NO_MEMORY("the record of a new graph");
    return seam_object_keep(device, object, status, made.bytes, graph->bytes);
}

cuseam_status cuseam_graph_launch(cuseam_device *device, OpaqueCUgraphExec graph, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    if (!seam_object_get(device, &graph_kind, SEAM_BITS(graph))) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, NULL));
    return SEAM_CALL(device, graph_launch, graph, stream);
}

cuseam_status cuseam_graph_destroy(cuseam_device *device, OpaqueCUgraphExec graph) {
    return seam_object_destroy(device, &graph_kind, SEAM_BITS(graph), __func__);
}
