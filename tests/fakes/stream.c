/* Streams, host functions and events. */
#include "driver.h"

typedef struct event {
    object object;
    bool has_timing;
    uint64_t records, reached_ns;
    ticket position;
    bool is_of_context;
    uint64_t capture; /* not 0 if the last record was captured */
    reference recorder;
    node_set last_nodes;
} event;

static void drop_stream(object *dropped) {
    stream *target = (stream *)dropped;
    if (target->capture) capture_leave(target);
    if (target != dropped->owner->default_stream) dropped->owner->streams--;
    queue_abandon(target->queue);
}

stream *stream_create(context *owner, bool is_default, bool is_blocking) {
    struct queue *queue = queue_create(owner, is_default, is_blocking);
    stream *created = queue ? object_create(KIND_stream, sizeof *created, owner, drop_stream) : NULL;
    if (!created) {
        if (queue) queue_abandon(queue);
        return NULL;
    }
    created->queue = queue;
    created->is_blocking = is_blocking;
    owner->streams += !is_default;
    return created;
}

stream *stream_require(CUstream handle) {
    if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
        return context_current()->default_stream;
    return object_require(KIND_stream, handle);
}

CUresult stream_submit(stream *target, const work_kind *kind, const void *data, size_t size) {
    if (target->capture) return capture_record(target, kind, data, size);
    TRY(captures_allow_use(target));
    const bool takes_slot = kind->type == CU_GRAPH_NODE_TYPE_KERNEL ||
                            kind->type == CU_GRAPH_NODE_TYPE_MEMCPY ||
                            kind->type == CU_GRAPH_NODE_TYPE_MEMSET;
    return queue_submit(target->queue, kind->run, data, size, takes_slot);
}

CUresult stream_submit_wait(stream *target, ticket position) {
    static const work_kind wait_work = {run_ticket_wait, CU_GRAPH_NODE_TYPE_WAIT_EVENT, NULL};
    return stream_submit(target, &wait_work, &position, sizeof position);
}

/* The driver gives back what was freed in stream order when a caller sees that the work is done. */
static CUresult observe(const context *owner, ticket position, bool is_of_context, bool waits) {
    if (waits) TRY(ticket_wait(owner, position));
    if (!ticket_is_reached(position)) return CUDA_ERROR_NOT_READY;
    if (position.queue) memory_give_back(owner, is_of_context ? 0 : position.queue, waits);
    return CUDA_SUCCESS;
}

CUresult stream_wait(stream *target) {
    return ticket_wait(target->object.owner, queue_end(target->queue));
}

CUresult cu_stream_create(CUstream *handle, unsigned flags, int priority) {
    (void)priority;
    if (flags > CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
    TRY(context_make_room_for_stream(context_current()));
    *handle = (CUstream)stream_create(context_current(), false, flags != CU_STREAM_NON_BLOCKING);
    return *handle ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cu_stream_create_plain(CUstream *handle, unsigned flags) {
    return cu_stream_create(handle, flags, 0);
}

CUresult cu_stream_destroy(CUstream handle) {
    return object_destroy_handle(KIND_stream, handle);
}

CUresult cu_stream_sync(CUstream handle) {
    REQUIRE_STREAM(target, handle);
    if (target->capture) return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a wait");
    TRY(captures_allow_use(target));
    return observe(target->object.owner, queue_end(target->queue), false, true);
}

CUresult cu_stream_query(CUstream handle) {
    REQUIRE_STREAM(target, handle);
    if (target->capture) return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a query");
    TRY(captures_allow_use(target));
    return observe(target->object.owner, queue_end(target->queue), false, false);
}

CUresult cu_stream_context(CUstream handle, CUcontext *owner) {
    REQUIRE_STREAM(target, handle);
    *owner = (CUcontext)target->object.owner;
    return CUDA_SUCCESS;
}

CUresult cu_stream_call(CUstream handle, CUhostFn called, void *argument) {
    static const work_kind call_work = {run_host_call, CU_GRAPH_NODE_TYPE_HOST, NULL};
    REQUIRE_STREAM(target, handle);
    const host_call call = {called, argument};
    return called ? stream_submit(target, &call_work, &call, sizeof call) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_event_create(CUevent *handle, unsigned flags) {
    if (flags > 7) return CUDA_ERROR_INVALID_VALUE;
    event *created = object_create(KIND_event, sizeof *created, context_current(), NULL);
    if (!created) return CUDA_ERROR_OUT_OF_MEMORY;
    created->has_timing = !(flags & CU_EVENT_DISABLE_TIMING);
    *handle = (CUevent)created;
    return CUDA_SUCCESS;
}

CUresult cu_event_destroy(CUevent handle) {
    return object_destroy_handle(KIND_event, handle);
}

typedef struct record {
    reference event;
    uint64_t number;
} record;

bool run_record(context *owner, const void *data) {
    (void)owner;
    const record *job = data;
    event *found = object_follow(KIND_event, job->event);
    if (found && found->has_timing && found->records == job->number) found->reached_ns = seam_now_ns();
    return true;
}

CUresult cu_event_record(CUevent handle, CUstream stream_handle) {
    static const work_kind record_work = {run_record, CU_GRAPH_NODE_TYPE_EVENT_RECORD, NULL};
    REQUIRE(event, found, event, handle);
    REQUIRE_STREAM(target, stream_handle);
    if (found->object.owner != target->object.owner) return CUDA_ERROR_INVALID_HANDLE;
    const record job = {reference_to(&found->object), ++found->records};
    found->capture = capture_id(target);
    found->recorder = reference_to(&target->object);
    if (found->capture) {
        found->last_nodes = target->last_nodes;
        return CUDA_SUCCESS;
    }
    TRY(stream_submit(target, &record_work, &job, sizeof job));
    found->position = queue_end(target->queue);
    found->is_of_context = false;
    return CUDA_SUCCESS;
}

CUresult cu_context_record(CUcontext context_handle, CUevent handle) {
    context *owner;
    TRY(context_require(context_handle, &owner));
    TRY(owner->ruin);
    REQUIRE(event, found, event, handle);
    if (found->object.owner != owner) return CUDA_ERROR_INVALID_HANDLE;
    TRY(captures_allow_wait(owner));
    const record job = {reference_to(&found->object), ++found->records};
    TRY(queue_follow_context(owner->records));
    TRY(queue_submit(owner->records, run_record, &job, sizeof job, false));
    found->capture = 0;
    found->position = queue_end(owner->records);
    found->is_of_context = true;
    return CUDA_SUCCESS;
}

CUresult cu_stream_wait_event(CUstream stream_handle, CUevent handle, unsigned flags) {
    REQUIRE(event, found, event, handle);
    REQUIRE_STREAM(target, stream_handle);
    if (flags > CU_EVENT_WAIT_EXTERNAL) return CUDA_ERROR_INVALID_VALUE;
    if (found->capture) return capture_join(target, found->capture, found->recorder, &found->last_nodes);
    if (!found->records) return CUDA_SUCCESS;
    if (target->capture && !flags)
        return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a wait for work outside it");
    return stream_submit_wait(target, found->position);
}

/* Asking after a captured record ruins its capture, and is refused also when that has ended. */
static CUresult check_observable(const event *asked) {
    if (!asked->capture) return captures_allow_unsafe_call();
    stream *recorder = object_follow(KIND_stream, asked->recorder);
    if (!recorder || capture_id(recorder) != asked->capture) return CUDA_ERROR_INVALID_VALUE;
    return capture_break(recorder, CUDA_ERROR_CAPTURED_EVENT, "a wait for an event in it");
}

CUresult cu_event_query(CUevent handle) {
    REQUIRE(event, found, event, handle);
    TRY(check_observable(found));
    return observe(found->object.owner, found->position, found->is_of_context, false);
}

CUresult cu_event_sync(CUevent handle) {
    REQUIRE(event, found, event, handle);
    TRY(check_observable(found));
    return observe(found->object.owner, found->position, found->is_of_context, true);
}

CUresult cu_event_elapsed(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    REQUIRE(event, start, event, start_handle);
    REQUIRE(event, end, event, end_handle);
    if (!start->has_timing || !end->has_timing || !start->records || !end->records)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(cu_event_query(start_handle));
    TRY(cu_event_query(end_handle));
    *milliseconds = (float)(int64_t)(end->reached_ns - start->reached_ns) / 1e6F;
    return CUDA_SUCCESS;
}
