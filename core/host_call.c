/* Host functions. */
#include "stream.h"
#include "timeline_waits.h"

/* Records are listed because a lost device never runs them, and a graph runs them many times. */
typedef struct seam_host_call {
    seam_ordered ordered;
    cuseam_device *device;
    cuseam_host_function function;
    void *user;
    bool captured;
    const seam_object *owner; /* if captured */
    struct seam_host_call *next, **link;
} host_call;

static void unlist(host_call *call) {
    *call->link = call->next;
    if (call->next) call->next->link = call->link;
}

static void free_call(host_call *call) {
    seam_waits_drop(call->device, &call->ordered);
    free(call);
}

static void retire(host_call *call) {
    seam_mutex_lock(&call->device->mutex);
    unlist(call);
    seam_mutex_unlock(&call->device->mutex);
    free_call(call);
}

static void run(void *argument) {
    host_call *call = argument;
    seam_callback_depth++;
    call->function(seam_waits_any(&call->ordered) ? seam_waits_verdict_for_call(call->device, &call->ordered)
                                                  : CUSEAM_OK,
                   call->user);
    seam_callback_depth--;
    if (!call->captured) retire(call);
}

cuseam_status cuseam_stream_call(cuseam_device *device, cuseam_host_function function, void *user,
                                 OpaqueCUstream stream) {
    bool captured;
    SEAM_ENTER(device);
    SEAM_NOT_NULL(function);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_HOST_FUNCTIONS));
    seam_stream *found = seam_stream_get(device, stream);
    if (!found) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_stream_capturing(device, stream, &captured));

    host_call *call = calloc(1, sizeof *call);
    if (!call) return SEAM_NO_MEMORY("a host function's record");
    call->device = device;
    call->function = function;
    call->user = user;
    call->captured = captured;
    /* Where the capture is another stream's or another library's, the record lasts until the close. */
    if (captured && found->capturing) call->owner = &found->ordered.object;

    seam_mutex_lock(&device->mutex);
    call->link = &device->host_calls;
    call->next = device->host_calls;
    if (call->next) call->next->link = &call->next;
    device->host_calls = call;
    seam_mutex_unlock(&device->mutex);

    cuseam_status status = CUSEAM_OK;
    if (!captured && seam_waits_any(&found->ordered))
        status = seam_waits_replace(device, &call->ordered, &found->ordered);
    if (status == CUSEAM_OK) status = SEAM_CALL(device, stream_call, run, call, stream);
    if (status != CUSEAM_OK) retire(call);
    return status;
}

void seam_host_calls_pass(cuseam_device *device, const seam_object *from, const seam_object *to) {
    seam_mutex_lock(&device->mutex);
    for (host_call *call = device->host_calls, *next; call; call = next) {
        next = call->next;
        if (call->owner != from) continue;
        call->owner = to;
        if (to) continue;
        unlist(call);
        free(call);
    }
    seam_mutex_unlock(&device->mutex);
}

void seam_host_calls_fini(cuseam_device *device) {
    for (host_call *call = device->host_calls, *next; call; call = next) {
        next = call->next;
        free_call(call);
    }
    device->host_calls = NULL;
}
