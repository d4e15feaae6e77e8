/* Stream capture, and the calls that ruin one. */
#include "driver.h"

typedef struct capture {
    uint64_t id;
    const stream *origin;
    uint64_t thread;
    CUstreamCaptureMode mode;
    bool is_broken;
    graph *graph;
} capture;

static stream *capturing;
static uint64_t last_id, last_thread;
/* 0 until the thread begins a capture. */
static _Thread_local uint64_t this_thread;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

uint64_t capture_id(const stream *of) {
    return of->capture ? of->capture->id : 0;
}

static void add_member(stream *member, capture *joined) {
    member->capture = joined;
    member->is_unjoined = false;
    member->last_nodes.count = 0;
    member->next_capturing = capturing;
    capturing = member;
}

/* The origin takes the whole capture with it. */
void capture_leave(stream *leaving) {
    capture *left = leaving->capture;
    const bool ends = left->origin == leaving;
    for (stream **link = &capturing; *link;) {
        stream *member = *link;
        if (member == leaving || (ends && member->capture == left)) {
            member->capture = NULL;
            *link = member->next_capturing;
        } else {
            link = &member->next_capturing;
        }
    }
    if (!ends) return;
    if (left->graph) object_destroy(left->graph);
    free(left);
}

CUresult capture_break(stream *member, CUresult result, const char *why) {
    member->capture->is_broken = true;
    return fake_violation(result, "this ruins a capture: %s", why);
}

/* Ruins every capture that has a member for which `forbids` holds. That is one violation. */
static CUresult break_captures(bool (*forbids)(const void *subject, const stream *member),
                               const void *subject, CUresult result, const char *why) {
    stream *last = NULL;
    for (stream *member = capturing; member; member = member->next_capturing) {
        if (!forbids(subject, member)) continue;
        member->capture->is_broken = true;
        last = member;
    }
    return last ? capture_break(last, result, why) : CUDA_SUCCESS;
}

static bool mode_forbids(const void *unused, const stream *member) {
    (void)unused;
    const capture *running = member->capture;
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || running->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return running->thread == this_thread ||
           (running->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static bool is_in_context(const void *owner, const stream *member) {
    return member->object.owner == owner;
}

/* The legacy stream waits for every stream that was made without NON_BLOCKING. */
static bool waits_implicitly(const void *used, const stream *member) {
    return member->is_blocking && member->object.owner->default_stream == used;
}

CUresult captures_allow_unsafe_call(void) {
    return break_captures(mode_forbids, NULL, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "its mode forbids the call");
}

CUresult captures_allow_wait(const context *owner) {
    return break_captures(is_in_context, owner, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "a wait for its context");
}

CUresult captures_allow_use(const stream *used) {
    return break_captures(waits_implicitly, used, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                          "a use of the legacy stream");
}

CUresult capture_record(stream *member, const work_kind *kind, const void *data, size_t size) {
    if (member->capture->is_broken) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    member->is_unjoined = member != member->capture->origin;
    return graph_add(member->capture->graph, kind, data, size, &member->last_nodes);
}

static CUresult add_dependency(node_set *to, CUgraphNode node) {
    for (size_t i = 0; i < to->count; i++)
        if (to->nodes[i] == node) return CUDA_SUCCESS;
    if (to->count == MAX_DEPENDENCIES)
        return fake_violation(CUDA_ERROR_OUT_OF_MEMORY, "the fake lacks room for a node's dependencies");
    to->nodes[to->count++] = node;
    return CUDA_SUCCESS;
}

CUresult capture_join(stream *waiter, uint64_t id, reference recorder, const node_set *behind) {
    stream *member = object_follow(KIND_stream, recorder);
    if (!member || capture_id(member) != id) return CUDA_ERROR_INVALID_VALUE;
    if (waiter->capture && waiter->capture != member->capture)
        return capture_break(waiter, CUDA_ERROR_STREAM_CAPTURE_MERGE, "a wait for another capture");
    if (!waiter->capture) add_member(waiter, member->capture);
    for (size_t i = 0; i < behind->count; i++) TRY(add_dependency(&waiter->last_nodes, behind->nodes[i]));
    if (waiter == member || !member->is_unjoined) return CUDA_SUCCESS;
    member->is_unjoined = false;
    waiter->is_unjoined = waiter != waiter->capture->origin;
    return CUDA_SUCCESS;
}

CUresult cu_capture_begin(CUstream handle, CUstreamCaptureMode mode) {
    REQUIRE_STREAM(origin, handle);
    if (mode > CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_ERROR_INVALID_VALUE;
    if (origin == context_current()->default_stream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (origin->capture) return CUDA_ERROR_ILLEGAL_STATE;
    capture *begun = malloc(sizeof *begun);
    graph *empty = begun ? graph_create(origin->object.owner) : NULL;
    if (!empty) {
        free(begun);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (!this_thread) this_thread = ++last_thread;
    *begun =
        (capture){.id = ++last_id, .origin = origin, .thread = this_thread, .mode = mode, .graph = empty};
    add_member(origin, begun);
    return CUDA_SUCCESS;
}

static CUresult check_end(const capture *ended) {
    if (ended->mode != CU_STREAM_CAPTURE_MODE_RELAXED && ended->thread != this_thread)
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (ended->is_broken) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    for (const stream *member = capturing; member; member = member->next_capturing)
        if (member->capture == ended && member->is_unjoined) return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    return CUDA_SUCCESS;
}

CUresult cu_capture_end(CUstream handle, CUgraph *captured) {
    REQUIRE_STREAM(origin, handle);
    if (!origin->capture) return CUDA_ERROR_ILLEGAL_STATE;
    if (origin->capture->origin != origin) {
        origin->capture->is_broken = true;
        return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    }
    const CUresult result = check_end(origin->capture);
    if (captured) *captured = result == CUDA_SUCCESS ? (CUgraph)origin->capture->graph : NULL;
    if (captured && *captured) origin->capture->graph = NULL;
    capture_leave(origin);
    return result;
}

CUresult cu_capture_query(CUstream handle, CUstreamCaptureStatus *status) {
    REQUIRE_STREAM(asked, handle);
    for (const stream *member = capturing; member; member = member->next_capturing)
        if (handle != CU_STREAM_PER_THREAD && waits_implicitly(asked, member))
            return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = !asked->capture             ? CU_STREAM_CAPTURE_STATUS_NONE
              : asked->capture->is_broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                          : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cu_capture_info(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *captured,
                         const CUgraphNode **last_nodes, size_t *count) {
    REQUIRE_STREAM(asked, handle);
    TRY(cu_capture_query(handle, status));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_SUCCESS;
    if (id) *id = asked->capture->id;
    if (captured) *captured = (CUgraph)asked->capture->graph;
    if (last_nodes) *last_nodes = asked->last_nodes.nodes;
    if (count) *count = asked->last_nodes.count;
    return CUDA_SUCCESS;
}

CUresult cu_capture_mode(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode before = thread_mode;
    if (*mode > CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_ERROR_INVALID_VALUE;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
