/* Graphs, and their instances. An instance replays its work in the order of capture, which meets every
   dependency that events made. A launch queues copies of the work, so later changes do not reach it. */
#include "driver.h"

typedef struct node {
    object object;
    struct node *next;
    uint64_t graph_serial;
    size_t index;
    step step;
} node;

struct graph {
    object object;
    node *first, *last;
    size_t count;
    bool has_memory_nodes;
    reference instance; /* the latest */
};

typedef struct instance {
    object object;
    uint64_t graph_serial; /* its nodes name the steps, also after an update from another graph */
    step *steps;
    size_t count;
    bool frees_on_launch;
    ticket last_launch;
} instance;

static bool copy_step(step *to, const step *from) {
    void *data = malloc(from->size);
    if (!data) return false;
    *to = *from;
    to->data = memcpy(data, from->data, from->size);
    graph_memory_hold(to);
    return true;
}

static void clear_step(step *cleared) {
    if (cleared->data) graph_memory_let_go(cleared);
    free(cleared->data);
}

static void drop_graph(object *dropped) {
    for (node *each = ((graph *)dropped)->first, *next; each; each = next) {
        next = each->next;
        clear_step(&each->step);
        object_destroy(each);
    }
}

graph *graph_create(context *owner) {
    return object_create(KIND_graph_template, sizeof(graph), owner, drop_graph);
}

CUresult graph_add(graph *to, const work_kind *kind, const void *data, size_t size, node_set *last) {
    step captured = {kind, (void *)data, size, 0, kind->fixed_part ? kind->fixed_part(data) : 0};
    for (size_t i = 0; i < last->count; i++)
        captured.edges =
            (captured.edges + ((const node *)last->nodes[i])->index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    node *added = object_create(KIND_node, sizeof *added, to->object.owner, NULL);
    if (!added) return CUDA_ERROR_OUT_OF_MEMORY;
    if (!copy_step(&added->step, &captured)) {
        object_destroy(added);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    added->graph_serial = to->object.serial;
    added->index = to->count++;
    *(to->first ? &to->last->next : &to->first) = added;
    to->last = added;
    to->has_memory_nodes |=
        kind->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || kind->type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    last->count = 1;
    last->nodes[0] = (CUgraphNode)added;
    return CUDA_SUCCESS;
}

CUresult cu_graph_template_destroy(CUgraph handle) {
    return object_destroy_handle(KIND_graph_template, handle);
}

CUresult cu_graph_nodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    REQUIRE(graph, found, graph_template, handle);
    node *each = found->first;
    for (size_t i = 0; nodes && i < *count; i++) {
        nodes[i] = (CUgraphNode)each;
        if (each) each = each->next;
    }
    *count = nodes ? smaller(*count, found->count) : found->count;
    return CUDA_SUCCESS;
}

const step *node_require(CUgraphNode handle) {
    const node *found = object_require(KIND_node, handle);
    return found ? &found->step : NULL;
}

CUresult cu_node_type(CUgraphNode handle, CUgraphNodeType *type) {
    REQUIRE(node, found, node, handle);
    *type = found->step.kind->type;
    return CUDA_SUCCESS;
}

static void free_steps(step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) clear_step(&steps[i]);
    free(steps);
}

static void drop_instance(object *dropped) {
    free_steps(((instance *)dropped)->steps, ((instance *)dropped)->count);
}

/* After a failure the instance is as it was. */
static CUresult take_steps(instance *taker, graph *source) {
    const instance *other = object_follow(KIND_graph, source->instance);
    if (source->has_memory_nodes && other && other != taker) return CUDA_ERROR_NOT_SUPPORTED;
    step *steps = calloc(source->count + 1, sizeof *steps);
    if (!steps) return CUDA_ERROR_OUT_OF_MEMORY;
    for (const node *each = source->first; each; each = each->next) {
        if (copy_step(&steps[each->index], &each->step)) continue;
        free_steps(steps, source->count);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    free_steps(taker->steps, taker->count);
    taker->steps = steps;
    taker->count = source->count;
    source->instance = reference_to(&taker->object);
    return CUDA_SUCCESS;
}

CUresult cu_graph_instantiate(CUgraphExec *handle, CUgraph captured, unsigned long long flags) {
    REQUIRE(graph, source, graph_template, captured);
    instance *made = object_create(KIND_graph, sizeof *made, context_current(), drop_instance);
    if (!made) return CUDA_ERROR_OUT_OF_MEMORY;
    made->graph_serial = source->object.serial;
    made->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    const CUresult result = take_steps(made, source);
    if (result == CUDA_SUCCESS)
        *handle = (CUgraphExec)made;
    else
        object_destroy(made);
    return result;
}

CUresult cu_graph_destroy(CUgraphExec handle) {
    return object_destroy_handle(KIND_graph, handle);
}

static CUgraphExecUpdateResult compare(const step *old, const step *wanted) {
    if (old->edges != wanted->edges) return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    if (old->kind->type != wanted->kind->type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    if (old->fixed_part == wanted->fixed_part) return CU_GRAPH_EXEC_UPDATE_SUCCESS;
    return old->kind->type == CU_GRAPH_NODE_TYPE_KERNEL ? CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED
                                                        : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

CUresult cu_graph_update(CUgraphExec handle, CUgraph captured, CUgraphExecUpdateResultInfo *outcome) {
    if (!outcome) return CUDA_ERROR_INVALID_VALUE;
    *outcome = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    REQUIRE(instance, updated, graph, handle);
    REQUIRE(graph, source, graph_template, captured);
    if (source->count != updated->count) {
        outcome->result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    for (node *each = source->first; each; each = each->next) {
        const CUgraphExecUpdateResult result = compare(&updated->steps[each->index], &each->step);
        if (result == CU_GRAPH_EXEC_UPDATE_SUCCESS) continue;
        outcome->result = result;
        outcome->errorNode = (CUgraphNode)each;
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    TRY(take_steps(updated, source));
    outcome->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult cu_graph_set_launch(CUgraphExec handle, CUgraphNode node_handle,
                             const CUDA_KERNEL_NODE_PARAMS *parameters) {
    REQUIRE(instance, changed, graph, handle);
    REQUIRE(node, named, node, node_handle);
    if (named->graph_serial != changed->graph_serial || named->step.kind->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return CUDA_ERROR_INVALID_VALUE;
    step *present = &changed->steps[named->index], old = *present, wanted = old;
    const void *job;
    TRY(launch_change(old.data, parameters, &job, &wanted.size));
    wanted.data = (void *)job;
    if (!copy_step(present, &wanted)) return CUDA_ERROR_OUT_OF_MEMORY;
    clear_step(&old);
    return CUDA_SUCCESS;
}

/* It may let go of the lock, so handles are looked up again after it. */
static CUresult make_room_for_stack(CUgraphExec handle) {
    REQUIRE(instance, found, graph, handle);
    context *owner = found->object.owner;
    uint64_t largest = 0;
    for (const step *each = found->steps; each < found->steps + found->count; each++) {
        const uint64_t size =
            each->kind->type == CU_GRAPH_NODE_TYPE_KERNEL ? launch_stack_size(each->data) : 0;
        if (size > largest) largest = size;
    }
    return largest > owner->stack_size ? context_set_stack(owner, largest) : CUDA_SUCCESS;
}

CUresult cu_graph_upload(CUgraphExec handle, CUstream stream_handle) {
    TRY(make_room_for_stack(handle));
    REQUIRE(instance, uploaded, graph, handle);
    REQUIRE_STREAM(target, stream_handle);
    if (target->capture)
        return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a graph's launch or upload");
    TRY(captures_allow_use(target));
    TRY(graph_memory_reserve(uploaded->steps, uploaded->count, uploaded->object.owner->device));
    return ticket_is_reached(uploaded->last_launch) ? CUDA_SUCCESS
                                                    : stream_submit_wait(target, uploaded->last_launch);
}

/* The whole graph takes one slot of the launch queue. */
CUresult cu_graph_launch(CUgraphExec handle, CUstream stream_handle) {
    TRY(cu_graph_upload(handle, stream_handle));
    REQUIRE(instance, launched, graph, handle);
    REQUIRE_STREAM(target, stream_handle);
    TRY(graph_memory_check_launch(launched->steps, launched->count, launched->frees_on_launch));
    for (size_t i = 0; i < launched->count; i++) {
        const step *each = &launched->steps[i];
        graph_memory_note_launch(each);
        TRY(queue_submit(target->queue, each->kind->run, each->data, each->size, i + 1 == launched->count));
    }
    launched->last_launch = queue_end(target->queue);
    return CUDA_SUCCESS;
}
