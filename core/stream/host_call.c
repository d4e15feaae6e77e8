/* Host functions. */
#include "stream/stream.h"
#include "stream/waits.h"

/* Records are listed because a lost device never runs them, and a graph runs them many times. */
typedef struct seam_host_call {
    seam_work work;
    cuseam_device *device;
    cuseam_host_function function;
    void *user;
    bool captured;
    atomic_uint running;
    const seam_object *owner; /* if captured */
    struct seam_host_call *next, **link;
} host_call;

typedef struct host_calls {
    seam_part part;
    host_call *first; /* guarded by the device's mutex */
} host_calls;

static bool any_unfinished(cuseam_device *device, const host_calls *all) {
    const bool may_start = device->state != SEAM_DEVICE_LOST;
    seam_mutex_lock(&device->mutex);
    const host_call *call = all->first;
    while (call && !call->running && (call->captured || !may_start)) call = call->next;
    seam_mutex_unlock(&device->mutex);
    return call != NULL;
}

/* Asking the driver again tells when the device is lost, after which no more of them start. */
static void wait_for_calls(cuseam_device *device, seam_part *part) {
    for (const uint64_t began = seam_now_ns(); any_unfinished(device, (host_calls *)part);
         seam_back_off(began))
        if (device->state != SEAM_DEVICE_LOST) (void)seam_device_wait_idle(device);
}

static void release_calls(cuseam_device *device, seam_part *part) {
    for (host_call *call = ((host_calls *)part)->first, *next; call; call = next) {
        next = call->next;
        seam_waits_drop(device, &call->work);
        free(call);
    }
}

static const seam_part_kind host_calls_kind = {
    .size = sizeof(host_calls), .finish = wait_for_calls, .release = release_calls};

static void unlist(host_call *call) {
    *call->link = call->next;
    if (call->next) call->next->link = call->link;
}

/* A close may go on as soon as the record is off the list, so the device is not used after that. */
static void retire(host_call *call) {
    seam_waits_drop(call->device, &call->work);
    seam_mutex_lock(&call->device->mutex);
    unlist(call);
    seam_mutex_unlock(&call->device->mutex);
    free(call);
}

static void run(void *argument) {
    host_call *call = argument;
    call->running++;
    seam_callback_depth++;
    call->function(seam_waits_check_for_call(call->device, &call->work), call->user);
    seam_callback_depth--;
    if (call->captured)
        call->running--;
    else
        retire(call);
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

    host_calls *all = seam_part_get(device, &host_calls_kind);
    host_call *call = all ? calloc(1, sizeof *call) : NULL;
    if (!call) return SEAM_NO_MEMORY("a host function's record");
    call->device = device;
    call->function = function;
    call->user = user;
    call->captured = captured;
    /* Where the capture is another stream's or another library's, the record lasts until the close. */
    if (captured && found->capturing) call->owner = &found->work.object;

    seam_mutex_lock(&device->mutex);
    call->link = &all->first;
    call->next = all->first;
    if (call->next) call->next->link = &call->next;
    all->first = call;
    seam_mutex_unlock(&device->mutex);

    cuseam_status status = CUSEAM_OK;
    if (!captured) status = seam_waits_replace(device, &call->work, &found->work);
    if (status == CUSEAM_OK) status = SEAM_CALL(device, stream_call, run, call, stream);
    if (status != CUSEAM_OK) retire(call);
    return status;
}

void seam_host_calls_hand_over(cuseam_device *device, const seam_object *from, const seam_object *to) {
    const host_calls *all = seam_part_find(device, &host_calls_kind);
    if (!all) return;
    seam_mutex_lock(&device->mutex);
    for (host_call *call = all->first, *next; call; call = next) {
        next = call->next;
        if (call->owner != from) continue;
        call->owner = to;
        if (to) continue;
        unlist(call);
        free(call);
    }
    seam_mutex_unlock(&device->mutex);
}
