#include "work/graph.h"

#include "device/capture_gate.h"

/* Relaxed, so that any thread may end the capture and no other thread's calls are refused meanwhile. */
static cuseam_status begin(gpu *device, OpaqueCUstream stream) {
    RETURN_BESIDE_CAPTURES(
        device, CU(device->cu, capture_begin, native_stream(stream), CU_STREAM_CAPTURE_MODE_RELAXED));
}

static cuseam_status capture_begin(gpu *device, OpaqueCUstream stream) {
    gate_capture_begin(device);
    const cuseam_status status = begin(device, stream);
    if (status != CUSEAM_OK) gate_capture_end(device);
    return status;
}

static cuseam_status end(const driver *cu, CUstream stream, CUgraph *recorded) {
    CUgraph dropped = NULL;
    if (recorded) return CU(cu, capture_end, stream, recorded);
    const cuseam_status ended = CU(cu, capture_end, stream, &dropped);
    /* A capture that is dropped may well be ruined. */
    if (ended != CUSEAM_OK) return ended == CUSEAM_ERROR_INVALID_STATE ? CUSEAM_OK : ended;
    return CU(cu, graph_template_destroy, dropped);
}

static cuseam_status end_in_context(gpu *device, OpaqueCUstream stream, CUgraph *recorded) {
    RETURN_BESIDE_CAPTURES(device, end(device->cu, native_stream(stream), recorded));
}

static cuseam_status query(const driver *cu, CUstream stream, bool *capturing) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUSEAM_TRY(CU(cu, capture_query, stream, &state));
    *capturing = state != CU_STREAM_CAPTURE_STATUS_NONE;
    return CUSEAM_OK;
}

static cuseam_status capture_query(gpu *device, OpaqueCUstream stream, bool *capturing) {
    if (!device->cu->capture_query) return CUSEAM_OK;
    RETURN_IN_CONTEXT(device, query(device->cu, native_stream(stream), capturing));
}

cuseam_status capture_finish(gpu *device, OpaqueCUstream stream, CUgraph *recorded) {
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, end_in_context(device, stream, recorded));
    /* A failure may have come before the driver ended it. */
    bool goes_on = false;
    if (outcome.status != CUSEAM_OK && capture_query(device, stream, &goes_on) == CUSEAM_OK && goes_on)
        (void)end_in_context(device, stream, NULL);
    gate_capture_end(device);
    return seam_outcome_end(&outcome);
}

static cuseam_status instantiate(const driver *cu, CUgraph recorded, OpaqueCUgraphExec *graph) {
    CUgraphExec made = NULL;
    CUSEAM_TRY(CU(cu, graph_instantiate, &made, recorded, 0));
    SEAM_SET_POINTER(*graph, made);
    return CUSEAM_OK;
}

cuseam_status graph_instantiate(gpu *device, CUgraph recorded, OpaqueCUgraphExec *graph) {
    RETURN_BESIDE_CAPTURES(device, instantiate(device->cu, recorded, graph));
}

static cuseam_status instantiate_and_destroy(const driver *cu, CUgraph recorded, OpaqueCUgraphExec *graph) {
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, instantiate(cu, recorded, graph));
    const bool instantiated = outcome.status == CUSEAM_OK;
    seam_outcome_add(&outcome, CU(cu, graph_template_destroy, recorded));
    if (instantiated && outcome.status != CUSEAM_OK) (void)cu->graph_destroy(SEAM_POINTER(*graph));
    return seam_outcome_end(&outcome);
}

static cuseam_status capture_end(gpu *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    CUgraph recorded = NULL;
    CUSEAM_TRY(capture_finish(device, stream, graph ? &recorded : NULL));
    if (!graph) return CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, instantiate_and_destroy(device->cu, recorded, graph));
}

static cuseam_status graph_launch(gpu *device, OpaqueCUgraphExec graph, OpaqueCUstream stream) {
    RETURN_IN_CONTEXT(device, CU(device->cu, graph_launch, SEAM_POINTER(graph), native_stream(stream)));
}

static cuseam_status graph_destroy(gpu *device, OpaqueCUgraphExec graph) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, graph_destroy, SEAM_POINTER(graph)));
}

void graph_slots(cuseam_plugin_table *table) {
    table->capture_begin = capture_begin;
    table->capture_end = capture_end;
    table->capture_query = capture_query;
    table->graph_launch = graph_launch;
    table->graph_destroy = graph_destroy;
    graph_update_slots(table);
}
