/* Host functions. */
#include "stream/host_call.h"

#include "device/spoiled_work.h"
#include "device/wait.h"
#include "loader/callback.h"
#include "stream/stream.h"

/* Records are listed because a lost device never runs them, and a graph runs them many times. */
typedef struct host_call {
    seam_work work;
    cuseam_device *device;
    struct host_calls *all;
    cuseam_host_function function;
    void *user;
    bool captured;
    atomic_uint running;
    seam_replays *replays; /* if it is in a capture of its own device's */
    uint64_t runs;
    struct host_call *next, **link;
} host_call;

/* One launch of a graph behind waits that were not met yet. */
typedef struct replay {
    seam_work work;
    uint64_t number;
    size_t calls_left;
    struct replay *next; /* an earlier one */
} replay;

/* A graph's launches run one after another, so a function's n-th run belongs to the n-th launch. The device's
   mutex guards all of this. */
struct seam_replays {
    size_t call_count;
    uint64_t launches;
    replay *spoilable;
};

typedef struct host_calls {
    seam_part part;
    host_call *first;     /* guarded by the device's mutex */
    atomic_bool silenced; /* the close has returned, though some have not run */
} host_calls;

static bool any_unfinished(cuseam_device *device, const host_calls *all) {
    const bool may_start = device->state != SEAM_DEVICE_LOST && !all->silenced;
    seam_mutex_lock(&device->mutex);
    const host_call *call = all->first;
    while (call && !call->running && (call->captured || !may_start)) call = call->next;
    seam_mutex_unlock(&device->mutex);
    return call != NULL;
}

/* Those on borrowed streams may be left. Asking the driver again tells when the device is lost, after which
   no more of them start. */
static void finish_calls(cuseam_device *device, seam_part *part, bool is_idle) {
    host_calls *all = (host_calls *)part;
    for (const uint64_t began = seam_now_ns(); any_unfinished(device, all); seam_back_off(began)) {
        if (!is_idle && seam_now_ns() - began >= SEAM_PATIENCE && seam_context_is_blocked(device->context))
            all->silenced = true;
        if (device->state != SEAM_DEVICE_LOST) (void)seam_wait_for_context(device, true);
    }
    all->silenced = true;
    for (const uint64_t began = seam_now_ns(); any_unfinished(device, all);) seam_back_off(began);
}

static void free_call(host_call *call) {
    seam_waits_drop(call->device->context, &call->work, seam_forked(call->device));
    free(call);
}

static void release_calls(cuseam_device *device, seam_part *part) {
    (void)device;
    for (host_call *call = ((host_calls *)part)->first, *next; call; call = next) {
        next = call->next;
        free_call(call);
    }
}

static const seam_part_kind host_calls_kind = {
    .size = sizeof(host_calls), .finish = finish_calls, .release = release_calls};

static void unlist(host_call *call) {
    *call->link = call->next;
    if (call->next) call->next->link = call->link;
}

/* A close may go on as soon as the record is off the list, so the device is not used after that. */
static void retire(host_call *call) {
    cuseam_device *device = call->device;
    seam_waits_drop(device->context, &call->work, false);
    seam_mutex_lock(&device->mutex);
    if (call->replays) call->replays->call_count--;
    unlist(call);
    seam_mutex_unlock(&device->mutex);
    free(call);
}

static void remove_replay(cuseam_device *device, replay **link) {
    replay *removed = *link;
    *link = removed->next;
    seam_waits_drop(device->context, &removed->work, seam_forked(device));
    free(removed);
}

static cuseam_status check_replay(host_call *call) {
    cuseam_device *device = call->device;
    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&device->mutex);
    const uint64_t number = ++call->runs;
    /* The program may launch the graph by its native handle too. */
    if (call->replays->launches < number) call->replays->launches = number;
    replay **link = &call->replays->spoilable;
    while (*link && (*link)->number != number) link = &(*link)->next;
    if (*link) {
        status = seam_waits_check_for_call(device->context, &(*link)->work);
        if (--(*link)->calls_left == 0) remove_replay(device, link);
    }
    seam_mutex_unlock(&device->mutex);
    return status;
}

static void run(void *argument) {
    host_call *call = argument;
    call->running++;
    const cuseam_status status =
        call->replays ? check_replay(call) : seam_waits_check_for_call(call->device->context, &call->work);
    if (!call->all->silenced) seam_call_host_function(call->function, status, call->user);
    if (call->captured)
        call->running--;
    else
        retire(call);
}

/* Returns false if memory ran out. In another device's or library's capture, the record lasts until the
 * close. */
static bool enlist(host_call *call, seam_capture *capture) {
    seam_mutex_lock(&call->device->mutex);
    if (capture && !capture->replays) capture->replays = calloc(1, sizeof *capture->replays);
    call->replays = capture ? capture->replays : NULL;
    if (call->replays) call->replays->call_count++;
    call->link = &call->all->first;
    call->next = call->all->first;
    if (call->next) call->next->link = &call->next;
    call->all->first = call;
    seam_mutex_unlock(&call->device->mutex);
    return !capture || call->replays;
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
    call->all = all;
    call->function = function;
    call->user = user;
    call->captured = captured;
    cuseam_status status = enlist(call, captured ? seam_capture_of(device, found) : NULL)
                               ? CUSEAM_OK
                               : SEAM_NO_MEMORY("a host function's record");
    if (status == CUSEAM_OK && !captured)
        status = seam_waits_replace(device->context, &call->work, found->work);
    if (status == CUSEAM_OK) status = SEAM_CALL(device, stream_call, run, call, stream);
    if (status != CUSEAM_OK) retire(call);
    return status;
}

cuseam_status seam_replay_begin(cuseam_device *device, seam_replays *replays, seam_stream *stream) {
    if (!replays) return CUSEAM_OK;
    replay *made = NULL;
    if (replays->call_count && seam_waits_any(stream->work)) {
        made = calloc(1, sizeof *made);
        const cuseam_status status = made ? seam_waits_replace(device->context, &made->work, stream->work)
                                          : SEAM_NO_MEMORY("a graph's launch");
        if (status != CUSEAM_OK) {
            free(made);
            return status;
        }
    }
    seam_mutex_lock(&device->mutex);
    replays->launches++;
    if (made) {
        made->number = replays->launches;
        made->calls_left = replays->call_count;
        made->next = replays->spoilable;
        replays->spoilable = made;
    }
    seam_mutex_unlock(&device->mutex);
    return CUSEAM_OK;
}

void seam_replay_cancel(cuseam_device *device, seam_replays *replays) {
    if (!replays) return;
    seam_mutex_lock(&device->mutex);
    if (replays->spoilable && replays->spoilable->number == replays->launches)
        remove_replay(device, &replays->spoilable);
    replays->launches--;
    seam_mutex_unlock(&device->mutex);
}

void seam_replays_free(cuseam_device *device, seam_replays *replays) {
    if (!replays) return;
    /* In a forked child the close frees the records. */
    if (!seam_forked(device)) {
        const host_calls *all = seam_part_find(device, &host_calls_kind);
        seam_mutex_lock(&device->mutex);
        for (host_call *call = all->first, *next; call; call = next) {
            next = call->next;
            if (call->replays != replays) continue;
            unlist(call);
            free_call(call);
        }
        seam_mutex_unlock(&device->mutex);
    }
    while (replays->spoilable) remove_replay(device, &replays->spoilable);
    free(replays);
}
