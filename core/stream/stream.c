#include "stream/stream.h"

#include "device/label.h"
#include "device/room.h"
#include "device/spoiled_work.h"
#include "device/wait.h"
#include "stream/capture.h"
#include "stream/work.h"

_Thread_local uint64_t seam_stream_of_call;

seam_capture *seam_capture_of(cuseam_device *device, const seam_stream *stream) {
    return (seam_capture *)seam_recording_of(device, stream);
}

cuseam_status seam_capture_end(seam_capture *capture, const seam_stream *stream, OpaqueCUgraphExec *graph) {
    seam_outcome outcome = {0};
    OpaqueCUstream handle;
    SEAM_SET_BITS(handle, stream->object.bits);
    seam_outcome_add(&outcome, SEAM_CALL(capture->device, capture_end, handle, graph));
    seam_capture_closed(capture);
    return seam_outcome_end(&outcome);
}

static cuseam_status abandon_capture(cuseam_device *device, seam_stream *stream) {
    seam_capture *capture = atomic_exchange(&stream->capture, NULL);
    if (!capture) return CUSEAM_OK;
    const cuseam_status status = seam_forked(device) ? CUSEAM_OK : seam_capture_end(capture, stream, NULL);
    seam_recording_free((seam_recording *)capture);
    return status;
}

static void interrupt_stream(cuseam_device *device, seam_object *object) {
    seam_clean_up_step(device, "a capture", abandon_capture(device, (seam_stream *)object), NULL);
}

/* Numbers a stream and, unless it is borrowed, lets waits for the context's streams find it. */
static void enlist(cuseam_device *device, seam_stream *stream) {
    seam_context *context = device->context;
    stream->device = device;
    seam_mutex_lock(&context->mutex);
    stream->serial = ++context->last_serial;
    if (!stream->object.borrowed) {
        stream->link = &context->streams;
        stream->next = context->streams;
        if (stream->next) stream->next->link = &stream->next;
        context->streams = stream;
    }
    seam_mutex_unlock(&context->mutex);
}

static void unlist(seam_context *context, seam_stream *stream) {
    seam_mutex_lock(&context->mutex);
    while (stream->markers) seam_condition_wait(&context->changed, &context->mutex);
    if (stream->link) {
        *stream->link = stream->next;
        if (stream->next) stream->next->link = stream->link;
    }
    seam_mutex_unlock(&context->mutex);
}

static cuseam_status release_stream(cuseam_device *device, seam_object *object) {
    seam_stream *stream = (seam_stream *)object;
    seam_outcome outcome = {0};
    OpaqueCUstream handle;
    SEAM_SET_BITS(handle, object->bits);
    seam_outcome_add(&outcome, abandon_capture(device, stream));
    if (!seam_forked(device)) unlist(device->context, stream);
    seam_work_let_go(device, object, stream->work);
    seam_outcome_add(&outcome, SEAM_CALL_RELEASE(device, object, stream_destroy, handle));
    return seam_outcome_end(&outcome);
}

const seam_kind seam_stream_kind = {.name = "stream",
                                    .hint = "another library's needs cuseam_stream_borrow",
                                    .interrupt = interrupt_stream,
                                    .release = release_stream};

seam_stream *seam_stream_get(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream_of_call = SEAM_BITS(stream);
    if (CUSEAM_IS_NULL(stream)) return &device->default_stream;
    return seam_object_get(device, &seam_stream_kind, SEAM_BITS(stream));
}

cuseam_status seam_stream_capturing(cuseam_device *device, OpaqueCUstream stream, bool *capturing) {
    *capturing = false;
    if (CUSEAM_IS_NULL(stream) || !device->table->capture_query) return CUSEAM_OK;
    return SEAM_CALL(device, capture_query, stream, capturing);
}

cuseam_status seam_stream_get_uncaptured(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                         seam_stream **found) {
    bool capturing = false;
    seam_stream *record = seam_stream_get(device, stream);
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    if (found) *found = record;
    if (seam_stream_may_be_captured(device, record))
        CUSEAM_TRY(seam_stream_capturing(device, stream, &capturing));
    if (!capturing) return CUSEAM_OK;
    return seam_label_stream_failure(device, record,
                                     SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                                               "%s cannot be captured; call it before or after the capture",
                                               call));
}

/* Creates a stream with `options`, or without them borrows `*stream`. */
static cuseam_status add_stream(cuseam_device *device, const cuseam_stream_options *options,
                                OpaqueCUstream *stream) {
    OpaqueCUstream handle = *stream;
    seam_stream *record = seam_object_new(&seam_stream_kind, sizeof *record);
    seam_work *work = record ? seam_work_new() : NULL;
    cuseam_status status = CUSEAM_ERROR_OUT_OF_MEMORY;
    if (work && options) SEAM_CALL_WITH_ROOM(status, device, stream_create, options, &handle);
    if (work && !options) status = SEAM_CALL(device, stream_borrow, handle);
    if (status != CUSEAM_OK) {
        free(work);
        free(record);
        return status;
    }
    record->object.bits = SEAM_BITS(handle);
    record->object.borrowed = !options;
    record->sync_sleeps = options && options->flags & CUSEAM_STREAM_BLOCKING_SYNC;
    record->work = work;
    if (!options) enlist(device, record);
    if (seam_work_add(device, &record->object, &record->work) && options) enlist(device, record);
    *stream = handle;
    return CUSEAM_OK;
}

cuseam_status cuseam_stream_create(cuseam_device *device, const cuseam_stream_options *options,
                                   OpaqueCUstream *stream) {
    cuseam_stream_options ours;
    SEAM_OUTPUT(stream);
    SEAM_ENTER(device);
    /* Release 1.0's struct has the size of a pointer, which is a mistake for any other. */
    if (options && options->struct_size == SEAM_SIZE_THROUGH(cuseam_stream_options, priority))
        ours = (cuseam_stream_options){.struct_size = sizeof ours, .priority = options->priority};
    else
        CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_stream_options, priority, &ours, options));
    CUSEAM_TRY(seam_check_flags(ours.flags, CUSEAM_STREAM_BLOCKING_SYNC, "cuseam_stream_options.flags"));
    CUSEAM_TRY(seam_check_flags(ours.reserved, 0, "cuseam_stream_options.reserved"));
    return add_stream(device, &ours, stream);
}

cuseam_status cuseam_stream_borrow(cuseam_device *device, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    if (CUSEAM_IS_NULL(stream) || seam_registry_lend(&device->registry, &seam_stream_kind, SEAM_BITS(stream)))
        return CUSEAM_OK;
    return add_stream(device, NULL, &stream);
}

cuseam_status cuseam_stream_destroy(cuseam_device *device, OpaqueCUstream stream) {
    return seam_object_destroy(device, &seam_stream_kind, SEAM_BITS(stream), __func__);
}

/* The driver lets a thread sleep only on an event, or for the whole context, which is not ours to set. */
static cuseam_status sleep_until_done(cuseam_device *device, OpaqueCUstream stream) {
    const cuseam_event_options options = {.struct_size = sizeof options,
                                          .flags = CUSEAM_EVENT_NO_TIMING | CUSEAM_EVENT_BLOCKING};
    OpaqueCUevent mark = {{0}};
    CUSEAM_TRY(SEAM_CALL(device, event_create, &options, &mark));
    cuseam_status status = SEAM_CALL(device, event_record, mark, stream);
    if (status == CUSEAM_OK) status = SEAM_CALL(device, event_sync, mark);
    seam_mark_destroy(device, &mark);
    return status;
}

cuseam_status cuseam_stream_sync(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    cuseam_status status =
        found->sync_sleeps ? sleep_until_done(device, stream) : SEAM_CALL(device, stream_sync, stream);
    if (status == CUSEAM_OK) status = seam_waits_check(device, found->work);
    return seam_label_stream_failure(device, found, status);
}

cuseam_status cuseam_stream_query(cuseam_device *device, OpaqueCUstream stream, bool *done) {
    seam_stream *found;
    bool finished = false;
    SEAM_OUTPUT(done);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    cuseam_status status = SEAM_CALL(device, stream_query, stream, &finished);
    if (status == CUSEAM_OK && finished) status = seam_waits_check(device, found->work);
    CUSEAM_TRY(seam_label_stream_failure(device, found, status));
    *done = finished;
    return CUSEAM_OK;
}

cuseam_status cuseam_device_sync(cuseam_device *device) {
    SEAM_ENTER(device);
    const cuseam_status status = seam_wait_for_context(device, false);
    if (status == CUSEAM_ERROR_INVALID_STATE)
        return SEAM_FAIL(status, "cannot wait for the device while it or another one on the same GPU "
                                 "captures a stream; end that capture first");
    return status == CUSEAM_OK ? seam_waits_check(device, NULL) : status;
}

/* While it has markers, a stream is not destroyed and no capture of cuseam's takes it in. */
static seam_stream *hold_uncaptured(cuseam_device *device, OpaqueCUstream stream, uint64_t serial) {
    seam_context *context = device->context;
    seam_mutex_lock(&context->mutex);
    seam_stream *found =
        CUSEAM_IS_NULL(stream)
            ? &device->default_stream
            : (seam_stream *)seam_registry_get(&device->registry, &seam_stream_kind, SEAM_BITS(stream));
    if (found && (found->serial != serial || seam_capture_find(context, found->work->capture))) found = NULL;
    if (found) found->markers++;
    seam_mutex_unlock(&context->mutex);
    return found;
}

void seam_release_after_stream(cuseam_device *device, seam_object *objects, OpaqueCUstream stream,
                               uint64_t serial) {
    seam_context *context = device->context;
    OpaqueCUevent mark = {{0}};
    bool captured = false;
    seam_stream *found =
        serial && device->table->event_query ? hold_uncaptured(device, stream, serial) : NULL;
    if (found) {
        if (SEAM_CALL(device, capture_query, stream, &captured) == CUSEAM_OK && !captured)
            (void)seam_mark_stream(device, stream, &mark);
        seam_mutex_lock(&context->mutex);
        found->markers--;
        seam_condition_broadcast(&context->changed);
        seam_mutex_unlock(&context->mutex);
    }
    if (CUSEAM_IS_NULL(mark))
        seam_release_later(device, objects);
    else
        seam_release_after(device, objects, serial, mark);
}

/* The mark comes first, so that a failure leaves the handle valid. */
static cuseam_status mark_for_release(cuseam_device *device, OpaqueCUstream stream, const char *call,
                                      uint64_t *serial, OpaqueCUevent *mark) {
    seam_stream *found;
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, call, &found));
    CUSEAM_TRY(seam_releases_prepare(device->context));
    *serial = found->serial;
    return seam_mark_stream(device, stream, mark);
}

cuseam_status seam_object_destroy_async(cuseam_device *device, const seam_kind *kind, uint64_t bits,
                                        OpaqueCUstream stream, const char *call) {
    /* A lost device has no work to wait for, and a plugin without events no other way to wait. */
    if (bits == 0 || !device || device->state != SEAM_DEVICE_OPEN || seam_forked(device) ||
        seam_callback_depth)
        return seam_object_destroy(device, kind, bits, call);
    if (!device->table->event_create || !device->table->event_record || !device->table->event_query)
        return seam_stream_get(device, stream) ? seam_object_destroy(device, kind, bits, call)
                                               : CUSEAM_ERROR_INVALID_HANDLE;

    OpaqueCUevent mark = {{0}};
    uint64_t serial = 0;
    seam_object *objects = NULL;
    cuseam_status status = mark_for_release(device, stream, call, &serial, &mark);
    /* This may be the first call to meet the loss, as at exit. */
    if (status == CUSEAM_ERROR_DEVICE_LOST) return seam_object_destroy(device, kind, bits, call);
    if (status == CUSEAM_OK) status = seam_object_retire(device, kind, bits, call, &objects);
    if (objects)
        seam_release_after(device, objects, serial, mark);
    else
        seam_mark_destroy(device, &mark);
    return status;
}
