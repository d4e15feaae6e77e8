/* Memory that graphs allocate and free. An allocation gets its address at the capture and keeps it, but is
   memory only from a launch until it is freed. */
#include "driver.h"

typedef struct graph_memory {
    uint64_t allocating_capture, freeing_capture; /* the second is the latest, or 0 */
    unsigned holders;                             /* steps of graphs and of their instances */
    unsigned queued;                              /* allocations and frees that have yet to run */
    bool is_allocated;                            /* in the order of calls */
    bool is_present;                              /* in the order of work */
} graph_memory;

/* A device keeps what graphs have needed until it is trimmed. */
static struct accounts { uint64_t used, reserved, queued; } accounts[MAX_GPUS];

bool graph_memory_is_there(const range *memory) {
    return memory->graph->is_allocated || memory->graph->is_present;
}

static bool is_freed_by_its_graph(const range *memory) {
    return memory->graph->freeing_capture == memory->graph->allocating_capture;
}

static void set_allocated(range *memory, bool is_allocated) {
    if (memory->graph->is_allocated) accounts[memory->device].used -= memory->size;
    if (is_allocated) accounts[memory->device].used += memory->size;
    memory->graph->is_allocated = is_allocated;
}

static void drop_graph_memory(object *dropped) {
    range *memory = (range *)dropped;
    memory_remove(memory);
    if (!memory->graph) return;
    set_allocated(memory, false);
    accounts[memory->device].queued -= memory->graph->queued;
    free(memory->graph);
}

static void destroy_if_unused(range *memory) {
    const graph_memory *state = memory->graph;
    if (!state->holders && !state->queued && !state->is_allocated) object_destroy(memory);
}

static void note_queued(range *memory, bool allocates) {
    set_allocated(memory, allocates);
    memory->graph->queued++;
    accounts[memory->device].queued++;
}

static bool run_change(const reference *changed, bool is_present) {
    range *memory = object_follow(KIND_memory, *changed);
    if (!memory) return true;
    memory->graph->is_present = is_present;
    memory->graph->queued--;
    accounts[memory->device].queued--;
    destroy_if_unused(memory);
    return true;
}

static bool run_alloc(context *owner, const void *data) {
    (void)owner;
    return run_change(data, true);
}

static bool run_free(context *owner, const void *data) {
    (void)owner;
    return run_change(data, false);
}

static const work_kind alloc_work = {run_alloc, CU_GRAPH_NODE_TYPE_MEM_ALLOC, NULL};
static const work_kind free_work = {run_free, CU_GRAPH_NODE_TYPE_MEM_FREE, NULL};

static range *memory_of(const step *of) {
    if (of->kind != &alloc_work && of->kind != &free_work) return NULL;
    return object_follow(KIND_memory, *(const reference *)of->data);
}

CUresult graph_memory_capture_alloc(stream *member, uint64_t size, CUdeviceptr *address) {
    range *memory = memory_create_uncharged(RANGE_GRAPH, size, drop_graph_memory);
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    memory->graph = calloc(1, sizeof *memory->graph);
    if (!memory->graph) {
        object_destroy(memory);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memory->graph->allocating_capture = capture_id(member);
    const reference job = reference_to(&memory->object);
    const CUresult result = stream_submit(member, &alloc_work, &job, sizeof job);
    if (result == CUDA_SUCCESS) *address = memory->base;
    destroy_if_unused(memory);
    return result;
}

CUresult graph_memory_capture_free(stream *member, uint64_t address) {
    range *memory = range_find_any(address);
    if (!memory || !memory->graph || memory->base != address)
        return capture_break(member, CUDA_ERROR_INVALID_VALUE, "a free of what no graph allocated");
    graph_memory *state = memory->graph;
    const uint64_t id = capture_id(member);
    if (state->freeing_capture == id || is_freed_by_its_graph(memory) ||
        (state->freeing_capture && state->allocating_capture == id))
        return capture_break(member, CUDA_ERROR_INVALID_VALUE, "a second free");
    const reference job = reference_to(&memory->object);
    TRY(stream_submit(member, &free_work, &job, sizeof job));
    state->freeing_capture = id;
    return CUDA_SUCCESS;
}

CUresult graph_memory_free(range *memory, stream *target) {
    if (!memory->graph->is_allocated)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the graph's allocation is freed already");
    if (target) TRY(captures_allow_use(target));
    const reference job = reference_to(&memory->object);
    note_queued(memory, false);
    if (target) return stream_submit(target, &free_work, &job, sizeof job);
    run_change(&job, false);
    return CUDA_SUCCESS;
}

void graph_memory_hold(const step *holder) {
    range *memory = memory_of(holder);
    if (memory) memory->graph->holders++;
}

void graph_memory_let_go(const step *holder) {
    range *memory = memory_of(holder);
    if (!memory) return;
    memory->graph->holders--;
    destroy_if_unused(memory);
}

void graph_memory_note_launch(const step *launched) {
    range *memory = memory_of(launched);
    if (memory) note_queued(memory, launched->kind == &alloc_work);
}

CUresult graph_memory_check_launch(const step *steps, size_t count, bool frees_on_launch) {
    for (const step *each = steps; each < steps + count; each++) {
        const range *memory = memory_of(each);
        if (!memory) continue;
        const bool is_allocated = memory->graph->is_allocated;
        if (each->kind == &alloc_work ? is_allocated && !frees_on_launch
                                      : !is_allocated && !is_freed_by_its_graph(memory))
            return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult graph_memory_reserve(const step *steps, size_t count, CUdevice device) {
    struct accounts *own = &accounts[device];
    uint64_t used = own->used, most = used;
    for (const step *each = steps; each < steps + count; each++) {
        const range *memory = memory_of(each);
        if (!memory || memory->graph->is_allocated) continue;
        if (each->kind == &alloc_work)
            used += memory->size;
        else if (is_freed_by_its_graph(memory))
            used -= memory->size;
        if (used > most) most = used;
    }
    most = round_up(most, GRANULARITY);
    if (most <= own->reserved) return CUDA_SUCCESS;
    if (!device_take_memory(device, most - own->reserved)) return CUDA_ERROR_OUT_OF_MEMORY;
    own->reserved = most;
    return CUDA_SUCCESS;
}

/* What graphs that are running or queued need is not given back. */
CUresult cu_graph_memory_trim(CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    struct accounts *own = &accounts[device];
    const uint64_t kept = own->queued ? own->reserved : round_up(own->used, GRANULARITY);
    device_return_memory(device, own->reserved - kept);
    own->reserved = kept;
    return CUDA_SUCCESS;
}

CUresult cu_graph_memory_attribute(CUdevice device, CUgraphMem_attribute attribute, void *value) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (attribute != CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT &&
        attribute != CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the fake lacks attribute %d", (int)attribute);
    *(cuuint64_t *)value =
        attribute == CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT ? accounts[device].used : accounts[device].reserved;
    return CUDA_SUCCESS;
}

static const range *memory_of_node(CUgraphNode handle, const work_kind *kind) {
    const step *found = node_require(handle);
    return found && found->kind == kind ? memory_of(found) : NULL;
}

CUresult cu_node_allocation(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *parameters) {
    const range *memory = memory_of_node(handle, &alloc_work);
    if (!memory) return CUDA_ERROR_INVALID_VALUE;
    *parameters = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = memory->device}},
        .bytesize = memory->size,
        .dptr = memory->base};
    return CUDA_SUCCESS;
}

CUresult cu_node_freed_address(CUgraphNode handle, CUdeviceptr *address) {
    const range *memory = memory_of_node(handle, &free_work);
    if (!memory) return CUDA_ERROR_INVALID_VALUE;
    *address = memory->base;
    return CUDA_SUCCESS;
}
