/* Captures, which end as a new graph or as an update of one. */
#include "device/room.h"
#include "stream/stream.h"
#include "work/graph.h"

/* The id stays 0 where graphs cannot change. */
static cuseam_status identify(cuseam_device *device, OpaqueCUstream stream, seam_recording *recording) {
    uint64_t id = 0;
    const cuseam_status status =
        device->table->capture_id ? SEAM_CALL(device, capture_id, stream, &id) : CUSEAM_OK;
    seam_mutex_lock(&device->context->mutex);
    recording->id = id;
    seam_mutex_unlock(&device->context->mutex);
    return status == CUSEAM_ERROR_UNSUPPORTED ? CUSEAM_OK : status;
}

cuseam_status cuseam_capture_begin(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_GRAPHS));
    if (CUSEAM_IS_NULL(stream)) return SEAM_INVALID("the default stream cannot be captured; create a stream");
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    seam_recording *recording = calloc(1, sizeof *recording);
    if (!recording) return SEAM_NO_MEMORY("a capture");
    recording->capture.device = device;
    recording->origin = found->work;

    seam_capture_opened(&recording->capture, found);
    const cuseam_status begun = SEAM_CALL(device, capture_begin, stream);
    const cuseam_status status = begun == CUSEAM_OK ? identify(device, stream, recording) : begun;
    if (status == CUSEAM_OK) {
        found->capture = &recording->capture;
        return CUSEAM_OK;
    }
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, status);
    if (begun == CUSEAM_OK)
        (void)seam_capture_end(&recording->capture, found, NULL);
    else
        seam_capture_closed(&recording->capture);
    free(recording);
    return seam_outcome_end(&outcome);
}

/* A replay would allocate the same address again, under whoever still uses it. */
static cuseam_status check_recording(const seam_recording *recording) {
    if (recording->is_incomplete) return SEAM_NO_MEMORY("the record of a capture");
    for (const seam_object *each = recording->allocations; each; each = each->next) {
        const uint64_t size = ((const seam_captured_memory *)each)->size;
        if (size)
            return SEAM_FAIL(
                CUSEAM_ERROR_INVALID_STATE,
                "the capture allocated %" PRIu64 " bytes at 0x%" PRIx64
                " and did not free them, so it is dropped; call cuseam_free_async before its end, "
                "or allocate what must last before it begins",
                size, each->bits);
    }
    return CUSEAM_OK;
}

/* The driver pairs the nodes of an update by their edges and does not tell how. With the launches in the same
   places of work that was queued in the same order, the n-th launch is paired with the n-th. */
static cuseam_status add_places_to_shape(cuseam_device *device, uint64_t work, seam_recording *recording) {
    size_t count = 0;
    CUSEAM_TRY(SEAM_CALL(device, template_nodes, work, NULL, &count));
    seam_shape_add(&recording->shape, count);
    if (count <= recording->launch_count || !recording->launch_count) return CUSEAM_OK;
    uint64_t *nodes = calloc(count, sizeof *nodes);
    if (!nodes) return SEAM_NO_MEMORY("a graph's nodes");
    const cuseam_status status = SEAM_CALL(device, template_nodes, work, nodes, &count);
    for (size_t i = 0, place = 0; status == CUSEAM_OK && i < recording->launch_count; i++) {
        for (size_t left = count; left && nodes[place] != recording->launches[i].node; left--)
            place = place + 1 < count ? place + 1 : 0;
        seam_shape_add(&recording->shape, place);
    }
    free(nodes);
    return status;
}

/* Releases them after the graph's replays so far. Launches by the native handle are not seen, and only host
   functions and plain memory need a wait for those. */
static void release_after_replays(cuseam_device *device, const seam_graph *graph, seam_object *objects,
                                  const seam_stream *captured) {
    OpaqueCUstream stream = graph->stream;
    uint64_t serial = graph->stream_serial;
    if (!serial && !graph->replays && !graph->allocates) {
        SEAM_SET_BITS(stream, captured->object.bits);
        serial = captured->serial;
    }
    seam_release_after_stream(device, objects, stream, serial);
}

/* The host functions of a capture that an update has taken out of its graph. */
typedef struct earlier_calls {
    seam_object object;
    seam_replays *replays;
} earlier_calls;

static cuseam_status release_earlier_calls(cuseam_device *device, seam_object *object) {
    seam_replays_free(device, ((earlier_calls *)object)->replays);
    return CUSEAM_OK;
}

static const seam_kind earlier_calls_kind = {
    .name = "graph", .is_used_by_work = true, .release = release_earlier_calls};

static void take_work(seam_graph *graph, seam_recording *recording) {
    free(graph->launches);
    graph->launches = recording->launches;
    graph->launch_count = recording->launch_count;
    graph->shape = recording->shape;
    graph->replays = recording->capture.replays;
    graph->has_waits = recording->capture.has_waits;
    recording->launches = NULL;
    recording->capture.replays = NULL;
}

/* The driver promises no update of a graph's allocations. */
static cuseam_status try_update(cuseam_device *device, seam_graph *graph, seam_recording *recording,
                                uint64_t work, const seam_stream *captured, bool *updated) {
    if (!graph->work || graph->shape != recording->shape || graph->launch_count != recording->launch_count ||
        graph->allocates || recording->allocations)
        return CUSEAM_OK;
    earlier_calls *earlier = graph->replays ? seam_object_new(&earlier_calls_kind, sizeof *earlier) : NULL;
    if (graph->replays && !earlier) return CUSEAM_ERROR_OUT_OF_MEMORY;
    OpaqueCUgraphExec handle;
    cuseam_status status;
    SEAM_SET_BITS(handle, graph->object.bits);
    SEAM_CALL_WITH_ROOM(status, device, graph_update, handle, work, updated);
    if (status != CUSEAM_OK || !*updated) {
        free(earlier);
        return status;
    }
    if (earlier) {
        earlier->replays = graph->replays;
        release_after_replays(device, graph, &earlier->object, captured);
    }
    for (size_t i = 0; i < graph->launch_count; i++) recording->launches[i].node = graph->launches[i].node;
    take_work(graph, recording);
    return CUSEAM_OK;
}

/* Ends the capture. It either updates `old`, which may be null, or gives `made` its handle and template. */
static cuseam_status end_by_template(seam_recording *recording, const seam_stream *found,
                                     OpaqueCUstream stream, seam_graph *old, seam_graph *made) {
    cuseam_device *device = recording->capture.device;
    OpaqueCUgraphExec handle = {{0}};
    uint64_t work = 0;
    bool updated = false;
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, SEAM_CALL(device, template_create, stream, &work));
    seam_capture_closed(&recording->capture);
    CUSEAM_TRY(seam_outcome_end(&outcome));

    cuseam_status status = add_places_to_shape(device, work, recording);
    if (status == CUSEAM_OK && old) status = try_update(device, old, recording, work, found, &updated);
    if (status == CUSEAM_OK && !updated) SEAM_CALL_WITH_ROOM(status, device, graph_create, work, &handle);
    if (status == CUSEAM_OK && !updated) {
        made->object.bits = SEAM_BITS(handle);
        made->work = work;
        return CUSEAM_OK;
    }
    seam_outcome_add(&outcome, status);
    seam_clean_up_step(device, "a capture", SEAM_CALL(device, template_destroy, work), NULL);
    return seam_outcome_end(&outcome);
}

static void add_graph(cuseam_device *device, seam_graph *graph, seam_recording *recording) {
    take_work(graph, recording);
    graph->allocates = recording->allocations != NULL;
    seam_registry_add(&device->registry, &graph->object, NULL);
    while (recording->allocations) {
        seam_object *memory = recording->allocations;
        recording->allocations = memory->next;
        if (memory->borrowed)
            free(memory);
        else
            seam_registry_add(&device->registry, memory, &graph->object);
    }
}

/* As a destroy does, it ends a loan if there is one. */
static void retire_replaced(cuseam_device *device, const seam_graph *old, const seam_stream *captured) {
    bool was_lent;
    /* If its owner destroyed it, the new graph may have the same bits. */
    if (old->object.stale) return;
    seam_object *objects =
        seam_registry_take_unless_lent(&device->registry, &seam_graph_kind, old->object.bits, &was_lent);
    if (objects && old->object.borrowed)
        seam_objects_release(device, objects, NULL);
    else if (objects)
        release_after_replays(device, old, objects, captured);
}

static cuseam_status end_capture(cuseam_device *device, OpaqueCUstream stream, seam_graph *old,
                                 OpaqueCUgraphExec *graph) {
    seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    seam_recording *recording = (seam_recording *)atomic_exchange(&found->capture, NULL);
    if (!recording)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "the stream is not being captured; call cuseam_capture_begin");

    seam_outcome outcome = {0};
    seam_graph *made = seam_object_new(&seam_graph_kind, sizeof *made);
    seam_outcome_add(&outcome, made ? check_recording(recording) : CUSEAM_ERROR_OUT_OF_MEMORY);
    if (!made || outcome.status != CUSEAM_OK) {
        (void)seam_capture_end(&recording->capture, found, NULL);
    } else if (recording->id) {
        seam_outcome_add(&outcome, end_by_template(recording, found, stream, old, made));
    } else {
        OpaqueCUgraphExec handle = {{0}};
        seam_outcome_add(&outcome, seam_capture_end(&recording->capture, found, &handle));
        made->object.bits = SEAM_BITS(handle);
    }
    if (made && outcome.status == CUSEAM_OK && made->object.bits) {
        add_graph(device, made, recording);
        if (old) retire_replaced(device, old, found);
        SEAM_SET_BITS(*graph, made->object.bits);
    } else {
        free(made);
    }
    seam_recording_free(recording);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_capture_end(cuseam_device *device, OpaqueCUstream stream, OpaqueCUgraphExec *graph) {
    SEAM_OUTPUT(graph);
    SEAM_ENTER(device);
    return end_capture(device, stream, NULL, graph);
}

cuseam_status cuseam_capture_end_update(cuseam_device *device, OpaqueCUstream stream,
                                        OpaqueCUgraphExec *graph) {
    SEAM_ENTER(device);
    SEAM_NOT_NULL(graph);
    if (CUSEAM_IS_NULL(*graph)) return end_capture(device, stream, NULL, graph);
    seam_graph *old = seam_object_get(device, &seam_graph_kind, SEAM_BITS(*graph));
    return old ? end_capture(device, stream, old, graph) : CUSEAM_ERROR_INVALID_HANDLE;
}
