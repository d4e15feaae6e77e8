/* Contexts, and each thread's stack of them. */
#include "driver.h"

enum { MAX_CONTEXTS = MAX_GPUS + 16, MAX_DEPTH = 64 };

/* The primary ones come first. As on a real driver, they keep their handles while they do not exist. */
static context contexts[MAX_CONTEXTS];
static _Thread_local context *stack[MAX_DEPTH];
static _Thread_local int depth;

context *context_current(void) {
    return depth ? stack[depth - 1] : NULL;
}

CUresult context_check_current(void) {
    const context *current = context_current();
    if (!current) return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (!current->users) return fake_violation(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed");
    return current->ruin;
}

void contexts_ruin(void) {
    for (int i = 0; i < MAX_CONTEXTS; i++)
        if (contexts[i].users) contexts[i].ruin = CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult find(CUcontext handle, context **found) {
    for (*found = contexts; *found < contexts + MAX_CONTEXTS; ++*found)
        if ((CUcontext)*found == handle && (*found)->users) return CUDA_SUCCESS;
    return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "%p is no live context", (void *)handle);
}

static CUresult find_or_current(CUcontext handle, context **found) {
    return find(handle ? handle : (CUcontext)context_current(), found);
}

static CUresult add_user(context *used, CUdevice device, CUcontext *handle) {
    if (!used->users) {
        *used = (context){.device = device};
        used->default_stream = stream_create(used, true, false);
        if (!used->default_stream) return CUDA_ERROR_OUT_OF_MEMORY;
        fake_live_counts[KIND_stream]--;
    }
    used->users++;
    fake_live_counts[KIND_context]++;
    *handle = (CUcontext)used;
    return CUDA_SUCCESS;
}

/* A ruined context refuses to destroy its objects, so what is left in one is no leak. */
static void remove_user(context *used) {
    if (used->users == 1) context_wait(used);
    fake_live_counts[KIND_context]--;
    if (--used->users) return;
    fake_live_counts[KIND_stream]++;
    object_destroy(used->default_stream);
    objects_sweep(used, used->ruin == CUDA_SUCCESS);
    for (int i = 0; i < MAX_CONTEXTS; i++)
        if (used == &contexts[used->device]) contexts[i].peers &= ~(1U << used->device);
    if (fake_live_counts[KIND_context] == 0) queues_stop_threads();
}

/* A ruined primary context stays so for the rest of the process. */
CUresult cu_context_retain(CUcontext *handle, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!contexts[device].users) TRY(contexts[device].ruin);
    return add_user(&contexts[device], device, handle);
}

CUresult cu_context_release(CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!contexts[device].users) return fake_violation(CUDA_ERROR_INVALID_CONTEXT, "it was not retained");
    remove_user(&contexts[device]);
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
    TRY(find_or_current(handle, &found));
    *device = found->device;
    return CUDA_SUCCESS;
}

CUresult cu_context_device(CUdevice *device) {
    return cu_context_device_given(device, NULL);
}

CUresult cu_context_sync_given(CUcontext handle) {
    context *found;
    TRY(find_or_current(handle, &found));
    TRY(captures_allow_wait(found));
    return context_wait(found);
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
