/* Contexts, and each thread's stack of them. */
#include "driver.h"

enum { MAX_CONTEXTS = MAX_GPUS + 16, MAX_DEPTH = 64 };

/* The primary ones come first. As on a real driver, they keep their handles while they do not exist. */
static context contexts[MAX_CONTEXTS];
static uint64_t last_id;
static _Thread_local context *stack[MAX_DEPTH];
static _Thread_local int depth;

context *context_current(void) {
    return depth ? stack[depth - 1] : NULL;
}

CUresult context_check_current(void) {
    const context *current = context_current();
    if (!current) return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (!current->id) return fake_violation(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed");
    return current->ruin;
}

void contexts_ruin(CUresult code) {
    for (int i = 0; i < MAX_CONTEXTS; i++)
        if (contexts[i].id) contexts[i].ruin = code;
}

static context *slot_of(CUcontext handle) {
    for (context *each = contexts; each < contexts + MAX_CONTEXTS; each++)
        if ((CUcontext)each == handle) return each;
    return NULL;
}

/* It also finds a context that was reset while it had users. */
static CUresult find(CUcontext handle, context **found) {
    *found = slot_of(handle);
    if (*found && (*found)->users) return CUDA_SUCCESS;
    fake_violation(CUDA_SUCCESS, "%p is no live context", (void *)handle);
    return CUDA_ERROR_INVALID_CONTEXT;
}

CUresult context_require(CUcontext handle, context **found) {
    TRY(find(handle ? handle : (CUcontext)context_current(), found));
    return (*found)->id ? CUDA_SUCCESS
                        : fake_violation(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was reset");
}

static CUresult begin_life(context *begun, CUdevice device) {
    *begun = (context){.device = device,
                       .users = begun->users,
                       .freezers = begun->freezers,
                       .held_up = begun->held_up,
                       .stack_size = FIRST_STACK_SIZE};
    begun->records = queue_create(begun, false, false);
    if (!begun->records) return CUDA_ERROR_OUT_OF_MEMORY;
    begun->default_stream = stream_create(begun, true, false);
    if (!begun->default_stream) {
        queue_abandon(begun->records);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    fake_live_counts[KIND_stream]--;
    begun->id = ++last_id;
    return CUDA_SUCCESS;
}

static void end_life(context *ended) {
    if (!ended->id) return;
    ended->id = 0;
    fake_live_counts[KIND_stream]++;
    object_destroy(ended->default_stream);
    queue_abandon(ended->records);
    memory_give_back(ended, 0, true);
    context_return_stack(ended);
    for (int i = 0; i < MAX_CONTEXTS; i++)
        if (ended == &contexts[ended->device]) contexts[i].peers &= ~(1U << ended->device);
}

static CUresult add_user(context *used, CUdevice device, CUcontext *handle) {
    if (!used->id) TRY(begin_life(used, device));
    used->users++;
    fake_live_counts[KIND_context]++;
    *handle = (CUcontext)used;
    return CUDA_SUCCESS;
}

/* Its owner may do this while others still have objects in it. */
static void destroy_contents(context *destroyed) {
    while (context_has_work(destroyed)) context_wait(destroyed);
    if (!destroyed->id) return;
    end_life(destroyed);
    objects_sweep(destroyed, SWEEP_BY_RESET);
    cu_graph_memory_trim(destroyed->device);
}

static void remove_user(context *used) {
    if (used->users == 1) context_wait(used);
    fake_live_counts[KIND_context]--;
    if (--used->users) return;
    end_life(used);
    if (used == &contexts[used->device])
        objects_sweep(used, used->ruin == CUDA_SUCCESS ? SWEEP_LEAKS : SWEEP_RUINS);
    cu_graph_memory_trim(used->device);
    if (fake_live_counts[KIND_context] == 0) queues_stop_threads();
}

/* A ruined primary context stays so for the rest of the process. */
CUresult cu_context_retain(CUcontext *handle, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!contexts[device].id) TRY(contexts[device].ruin);
    return add_user(&contexts[device], device, handle);
}

CUresult cu_context_release(CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!contexts[device].users) return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "it was not retained");
    remove_user(&contexts[device]);
    return CUDA_SUCCESS;
}

/* The handle and the count of retains stay. The next retain begins a new context. */
CUresult cu_context_reset(CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    destroy_contents(&contexts[device]);
    return CUDA_SUCCESS;
}

CUresult cu_context_state(CUdevice device, unsigned *flags, int *is_active) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    *flags = 0;
    *is_active = contexts[device].id != 0;
    return CUDA_SUCCESS;
}

/* This is how a caller learns that a context is gone, so asking is no violation. */
CUresult cu_context_id(CUcontext handle, unsigned long long *id) {
    const context *found = handle ? slot_of(handle) : context_current();
    if (!found) return CUDA_ERROR_INVALID_CONTEXT;
    if (!found->id) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *id = found->id;
    return CUDA_SUCCESS;
}

CUresult cu_context_create(CUcontext *handle, unsigned flags, CUdevice device) {
    (void)flags;
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    for (int i = MAX_GPUS; i < MAX_CONTEXTS; i++) {
        if (contexts[i].users) continue;
        TRY(add_user(&contexts[i], device, handle));
        return cu_context_push(*handle);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cu_context_destroy(CUcontext handle) {
    context *found;
    TRY(find(handle, &found));
    if (found < contexts + MAX_GPUS) return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "it is a primary one");
    destroy_contents(found);
    remove_user(found);
    if (found == context_current()) depth--;
    return CUDA_SUCCESS;
}

CUresult cu_context_current(CUcontext *handle) {
    *handle = (CUcontext)context_current();
    return CUDA_SUCCESS;
}

CUresult cu_context_push(CUcontext handle) {
    context *found;
    TRY(find(handle, &found));
    if (depth == MAX_DEPTH) return fake_violation(CUDA_ERROR_OUT_OF_MEMORY, "pushes are not being popped");
    stack[depth++] = found;
    return CUDA_SUCCESS;
}

CUresult cu_context_pop(CUcontext *handle) {
    if (!depth) return CUDA_ERROR_INVALID_CONTEXT;
    if (handle) *handle = (CUcontext)context_current();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cu_context_set(CUcontext handle) {
    if (depth) depth--;
    return handle ? cu_context_push(handle) : CUDA_SUCCESS;
}

CUresult cu_context_device_given(CUdevice *device, CUcontext handle) {
    context *found;
    TRY(context_require(handle, &found));
    *device = found->device;
    return CUDA_SUCCESS;
}

CUresult cu_context_device(CUdevice *device) {
    return cu_context_device_given(device, NULL);
}

CUresult cu_context_sync_given(CUcontext handle) {
    context *found;
    TRY(context_require(handle, &found));
    TRY(captures_allow_wait(found));
    TRY(context_wait(found));
    memory_give_back(found, 0, true);
    return CUDA_SUCCESS;
}

CUresult cu_context_sync(void) {
    return cu_context_sync_given(NULL);
}

CUresult cu_peer_enable(CUcontext handle, unsigned flags) {
    context *peer, *current = context_current();
    TRY(find(handle, &peer));
    if (flags) return CUDA_ERROR_INVALID_VALUE;
    if (!devices_are_peers(current->device, peer->device)) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (current->peers & 1U << peer->device) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    current->peers |= 1U << peer->device;
    return CUDA_SUCCESS;
}
