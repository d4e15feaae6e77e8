#include "stream/stream.h"
#include "stream/waits.h"

typedef struct event_record {
    seam_work work;
    atomic_bool captured; /* its latest record by this device */
} event_record;

static cuseam_status release_event(cuseam_device *device, seam_object *object) {
    OpaqueCUevent event;
    SEAM_SET_BITS(event, object->bits);
    seam_waits_drop(device, (seam_work *)object);
    return object->borrowed ? CUSEAM_OK : SEAM_CALL_RELEASE(device, event_destroy, event);
}

static const seam_kind event_kind = {
    .name = "event", .hint = "another library's needs cuseam_event_borrow", .release = release_event};

cuseam_status cuseam_event_create(cuseam_device *device, const cuseam_event_options *options,
                                  OpaqueCUevent *event) {
    cuseam_event_options ours;
    OpaqueCUevent made = {{0}};
    SEAM_OUTPUT(event);
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_event_options, flags, &ours, options));
    CUSEAM_TRY(seam_check_flags(ours.flags, CUSEAM_EVENT_NO_TIMING | CUSEAM_EVENT_BLOCKING,
                                "cuseam_event_options.flags"));
    seam_object *object = seam_object_new(&event_kind, sizeof(event_record));
    if (!object) return CUSEAM_ERROR_OUT_OF_MEMORY;
    const cuseam_status status = SEAM_CALL(device, event_create, &ours, &made);
    return seam_object_keep(device, object, status, made.bytes, event->bytes);
}

cuseam_status cuseam_event_borrow(cuseam_device *device, OpaqueCUevent event) {
    SEAM_ENTER(device);
    if (seam_registry_lend(&device->registry, &event_kind, SEAM_BITS(event))) return CUSEAM_OK;
    if (CUSEAM_IS_NULL(event)) return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the event to borrow is null");
    CUSEAM_TRY(SEAM_CALL(device, event_borrow, event));
    return seam_work_borrow(device, &event_kind, sizeof(event_record), SEAM_BITS(event));
}

cuseam_status cuseam_event_destroy(cuseam_device *device, OpaqueCUevent event) {
    return seam_object_destroy(device, &event_kind, SEAM_BITS(event), __func__);
}

static inline bool find_pair(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream,
                             seam_work **found_event, seam_work **found_stream) {
    seam_reader *reader = seam_registry_read(&device->registry);
    *found_stream = (seam_work *)seam_stream_find(device, stream);
    *found_event = (seam_work *)seam_registry_find(&device->registry, &event_kind, SEAM_BITS(event));
    seam_registry_read_end(reader);
    if (!*found_event) seam_object_unknown(&event_kind, SEAM_BITS(event));
    return *found_event && *found_stream;
}

cuseam_status cuseam_event_record(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream) {
    seam_work *point, *queue;
    bool captured = false;
    SEAM_ENTER(device);
    if (!find_pair(device, event, stream, &point, &queue)) return CUSEAM_ERROR_INVALID_HANDLE;
    /* Only cuseam's own captures are asked about, so that a record on a borrowed stream stays one call. */
    if (atomic_load_explicit(&device->captures, memory_order_relaxed))
        CUSEAM_TRY(seam_stream_capturing(device, stream, &captured));
    CUSEAM_TRY(seam_waits_replace(device, point, queue));
    CUSEAM_TRY(SEAM_CALL(device, event_record, event, stream));
    /* Its owner may record a borrowed event again without our knowing. */
    atomic_store_explicit(&((event_record *)point)->captured, captured && !point->object.borrowed,
                          memory_order_relaxed);
    return CUSEAM_OK;
}

cuseam_status cuseam_event_wait_async(cuseam_device *device, OpaqueCUevent event, OpaqueCUstream stream) {
    seam_work *point, *queue;
    SEAM_ENTER(device);
    if (!find_pair(device, event, stream, &point, &queue)) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_waits_merge(device, queue, point));
    return SEAM_CALL(device, event_wait_async, event, stream);
}

/* Asking the driver about an event that was recorded under capture would ruin that capture. */
static cuseam_status get_uncaptured(cuseam_device *device, OpaqueCUevent event, seam_work **point) {
    event_record *record = seam_object_get(device, &event_kind, SEAM_BITS(event));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    *point = &record->work;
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
