#include "device/capture_gate.h"
#include "device/slots.h"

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

static cuseam_status end(const driver *cu, CUstream stream, OpaqueCUgraphExec *graph) {
    CUgraph recorded = NULL;
    CUgraphExec made = NULL;
    const cuseam_status ended = CU(cu, capture_end, stream, &recorded);
    /* A capture that is dropped may well be ruined. */
    if (ended != CUSEAM_OK) return !graph && ended == CUSEAM_ERROR_INVALID_STATE ? CUSEAM_OK : ended;
    if (!graph) return CU(cu, graph_template_destroy, recorded);

    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, CU(cu, graph_instantiate, &made, recorded, 0));
    const bool instantiated = outcome.status == CUSEAM_OK;
    seam_outcome_add(&outcome, CU(cu, graph_template_destroy, recorded));
    if (outcome.status == CUSEAM_OK)
        SEAM_SET_POINTER(*graph, made);
    else if (instantiated)
        (void)cu->graph_destroy(made);
    return seam_outcome_end(&outcome);
}

static cuseam_status end_in_context(gpu *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    RETURN_BESIDE_CAPTURES(device, end(device->cu, native_stream(stream), graph));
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

static cuseam_status capture_end(gpu *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, end_in_context(device, stream, graph));
    /* A failure may have come before the driver ended it. */
    bool goes_on = false;
    if (outcome.status != CUSEAM_OK && capture_query(device, stream, &goes_on) == CUSEAM_OK && goes_on)
        (void)end_in_context(device, stream, NULL);
    gate_capture_end(device);
    return seam_outcome_end(&outcome);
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
}
