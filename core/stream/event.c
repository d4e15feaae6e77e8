#include "device/room.h"
#include "device/spoiled_work.h"
#include "stream/capture.h"
#include "stream/stream.h"
#include "stream/work.h"

typedef struct event_record {
    seam_object object;
    seam_work *work;
    atomic_bool captured; /* its latest record by this device */
} event_record;

static cuseam_status release_event(cuseam_device *device, seam_object *object) {
    OpaqueCUevent event;
    SEAM_SET_BITS(event, object->bits);
    seam_work_let_go(device, object, ((event_record *)object)->work);
    return SEAM_CALL_RELEASE(device, object, event_destroy, event);
}

static const seam_kind event_kind = {
    .name = "event", .hint = "another library's needs cuseam_event_borrow", .release = release_event};

/* Creates an event with `options`, or without them borrows `*event`. */
static cuseam_status add_event(cuseam_device *device, const cuseam_event_options *options,
                               OpaqueCUevent *event) {
    OpaqueCUevent handle = *event;
    event_record *record = seam_object_new(&event_kind, sizeof *record);
    seam_work *work = record ? seam_work_new() : NULL;
    cuseam_status status = CUSEAM_ERROR_OUT_OF_MEMORY;
    if (work && options) SEAM_CALL_WITH_ROOM(status, device, event_create, options, &handle);
    if (work && !options) status = SEAM_CALL(device, event_borrow, handle);
    if (status != CUSEAM_OK) {
        free(work);
        free(record);
        return status;
    }
    record->object.bits = SEAM_BITS(handle);
    record->object.borrowed = !options;
    record->work = work;
    (void)seam_work_add(device, &record->object, &record->work);
    *event = handle;
    return CUSEAM_OK;
}

cuseam_status cuseam_event_create(cuseam_device *device, const cuseam_event_options *options,
                                  OpaqueCUevent *event) {
    cuseam_event_options ours;
    SEAM_OUTPUT(event);
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_event_options, flags, &ours, options));
    CUSEAM_TRY(seam_check_flags(ours.flags, CUSEAM_EVENT_NO_TIMING | CUSEAM_EVENT_BLOCKING,
                                "cuseam_event_options.flags"));
    return add_event(device, &ours, event);
}

cuseam_status cuseam_event_borrow(cuseam_device *device, OpaqueCUevent event) {
    SEAM_ENTER(device);
    if (seam_registry_lend(&device->registry, &event_kind, SEAM_BITS(event))) return CUSEAM_OK;
    if (CUSEAM_IS_NULL(event)) return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the event to borrow is null");
    return add_event(device, NULL, &event);
}

cuseam_status cuseam_event_destroy(cuseam_device *device, OpaqueCUevent event) {
    return seam_object_destroy(device, &event_kind, SEAM_BITS(event), __func__);
}

static inline bool find_pair(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream,
                             event_record **found_event, seam_stream **found_stream) {
    seam_reader *reader = seam_registry_read(&device->registry);
    *found_stream = seam_stream_look_up(device, stream);
    *found_event = (event_record *)seam_registry_find(&device->registry, &event_kind, SEAM_BITS(event));
    seam_registry_read_end(reader);
    if (!*found_event) seam_object_unknown(&event_kind, SEAM_BITS(event));
    return *found_event && *found_stream;
}

cuseam_status cuseam_event_record(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream) {
    event_record *point;
    seam_stream *queue;
    bool captured = false;
    SEAM_ENTER(device);
    if (!find_pair(device, event, stream, &point, &queue)) return CUSEAM_ERROR_INVALID_HANDLE;
    /* Only cuseam's own captures are asked about, so that a record on a borrowed stream stays one call. */
    if (seam_any_capture(device)) {
        CUSEAM_TRY(seam_stream_capturing(device, stream, &captured));
        point->work->capture = captured ? queue->work->capture : 0;
        if (captured) seam_recording_add_event(device, queue, point->work, false);
    }
    CUSEAM_TRY(seam_waits_replace(device->context, point->work, queue->work));
    CUSEAM_TRY(SEAM_CALL(device, event_record, event, stream));
    /* Its owner may record a borrowed event again without our knowing. */
    atomic_store_explicit(&point->captured, captured && !point->object.borrowed, memory_order_relaxed);
    return CUSEAM_OK;
}

/* A stream that waits for a captured event joins that capture. */
static void join_capture(seam_context *context, seam_stream *stream, uint64_t serial) {
    seam_mutex_lock(&context->mutex);
    while (stream->markers) seam_condition_wait(&context->changed, &context->mutex);
    if (!seam_capture_find(context, stream->work->capture)) stream->work->capture = serial;
    seam_mutex_unlock(&context->mutex);
}

cuseam_status cuseam_event_wait_async(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream) {
    event_record *point;
    seam_stream *queue;
    SEAM_ENTER(device);
    if (!find_pair(device, event, stream, &point, &queue)) return CUSEAM_ERROR_INVALID_HANDLE;
    if (seam_any_capture(device) && point->work->capture) {
        join_capture(device->context, queue, point->work->capture);
        seam_recording_add_event(device, queue, point->work, true);
    }
    CUSEAM_TRY(seam_waits_merge(device->context, queue->work, point->work));
    return SEAM_CALL(device, event_wait_async, event, stream);
}

/* Asking the driver about an event that was recorded under capture would ruin that capture. */
static cuseam_status get_uncaptured(cuseam_device *device, OpaqueCUevent event, seam_work **point) {
    event_record *record = seam_object_get(device, &event_kind, SEAM_BITS(event));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    *point = record->work;
    if (!atomic_load_explicit(&record->captured, memory_order_relaxed)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                     "the event was last recorded under capture, where it only orders streams; "
                     "record it outside a capture to wait for it or to time it");
}

cuseam_status cuseam_event_sync(cuseam_device *device, OpaqueCUevent event) {
    SEAM_ENTER(device);
    seam_work *point;
    CUSEAM_TRY(get_uncaptured(device, event, &point));
    CUSEAM_TRY(SEAM_CALL(device, event_sync, event));
    return seam_waits_check(device, point);
}

cuseam_status cuseam_event_query(cuseam_device *device, OpaqueCUevent event, bool *done) {
    bool reached = false;
    SEAM_OUTPUT(done);
    SEAM_ENTER(device);
    seam_work *point;
    CUSEAM_TRY(get_uncaptured(device, event, &point));
    CUSEAM_TRY(SEAM_CALL(device, event_query, event, &reached));
    if (reached) CUSEAM_TRY(seam_waits_check(device, point));
    *done = reached;
    return CUSEAM_OK;
}

cuseam_status cuseam_event_elapsed(cuseam_device *device, OpaqueCUevent start, OpaqueCUevent end,
                                   double *milliseconds) {
    SEAM_OUTPUT(milliseconds);
    SEAM_ENTER(device);
    CUSEAM_TRY(cuseam_event_sync(device, start));
    CUSEAM_TRY(cuseam_event_sync(device, end));
    const cuseam_status status = SEAM_CALL(device, event_elapsed, start, end, milliseconds);
    if (status != CUSEAM_ERROR_INVALID_STATE) return status;
    return SEAM_FAIL(status,
                     "both events must be recorded and have timing, so no CUSEAM_EVENT_NO_TIMING (%s)",
                     seam_message());
}
