#include "stream/stream.h"

#include "stream/waits.h"

/* The releases that the capture put off were reported as done, so their failures are only logged. */
cuseam_status seam_capture_end(cuseam_device *device, seam_stream *stream, const seam_object *graph,
                               OpaqueCUgraphExec *made) {
    seam_outcome outcome = {0}, logged = {0};
    OpaqueCUstream handle;
    SEAM_SET_BITS(handle, stream->work.object.bits);
    seam_outcome_add(&outcome, SEAM_CALL(device, capture_end, handle, graph ? made : NULL));
    seam_host_calls_hand_over(device, &stream->work.object, outcome.status == CUSEAM_OK ? graph : NULL);
    seam_capture_closed(device, &logged);
    return seam_outcome_end(&outcome);
}

static cuseam_status abandon_capture(cuseam_device *device, seam_stream *stream) {
    return atomic_exchange(&stream->capturing, false) ? seam_capture_end(device, stream, NULL, NULL)
                                                      : CUSEAM_OK;
}

static void interrupt_stream(cuseam_device *device, seam_object *object) {
    seam_outcome logged = {0};
    seam_clean_up_step(device, "a capture", abandon_capture(device, (seam_stream *)object), &logged);
}

static cuseam_status release_stream(cuseam_device *device, seam_object *object) {
    seam_outcome outcome = {0};
    OpaqueCUstream stream;
    SEAM_SET_BITS(stream, object->bits);
    if (!seam_forked(device)) seam_outcome_add(&outcome, abandon_capture(device, (seam_stream *)object));
    seam_waits_drop(device, (seam_work *)object);
    if (!object->borrowed) seam_outcome_add(&outcome, SEAM_CALL_RELEASE(device, stream_destroy, stream));
    return seam_outcome_end(&outcome);
}

const seam_kind seam_stream_kind = {.name = "stream",
                                    .hint = "another library's needs cuseam_stream_borrow",
                                    .interrupt = interrupt_stream,
                                    .release = release_stream};

seam_stream *seam_stream_get(cuseam_device *device, OpaqueCUstream stream) {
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
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE, "%s cannot be captured; call it before or after the capture",
                     call);
}

cuseam_status cuseam_stream_create(cuseam_device *device, const cuseam_stream_options *options,
                                   OpaqueCUstream *stream) {
    cuseam_stream_options ours;
    OpaqueCUstream made = {{0}};
    SEAM_OUTPUT(stream);
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_stream_options, priority, &ours, options));
    seam_object *object = seam_object_new(&seam_stream_kind, sizeof(seam_stream));
    if (!object) return CUSEAM_ERROR_OUT_OF_MEMORY;
    const cuseam_status status = SEAM_CALL(device, stream_create, &ours, &made);
    return seam_object_keep(device, object, status, made.bytes, stream->bytes);
}

cuseam_status seam_work_borrow(cuseam_device *device, const seam_kind *kind, size_t size, uint64_t bits) {
    seam_object *object = seam_object_new(kind, size);
    if (!object) return CUSEAM_ERROR_OUT_OF_MEMORY;
    object->bits = bits;
    object->borrowed = true;
    if (seam_registry_add_once(&device->registry, object, NULL) != object) free(object);
    return CUSEAM_OK;
}

cuseam_status cuseam_stream_borrow(cuseam_device *device, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    if (CUSEAM_IS_NULL(stream) || seam_registry_lend(&device->registry, &seam_stream_kind, SEAM_BITS(stream)))
        return CUSEAM_OK;
    CUSEAM_TRY(SEAM_CALL(device, stream_borrow, stream));
    return seam_work_borrow(device, &seam_stream_kind, sizeof(seam_stream), SEAM_BITS(stream));
}

cuseam_status cuseam_stream_destroy(cuseam_device *device, OpaqueCUstream stream) {
    return seam_object_destroy(device, &seam_stream_kind, SEAM_BITS(stream), __func__);
}

cuseam_status cuseam_stream_sync(cuseam_device *device, OpaqueCUstream stream) {
    seam_stream *found;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    CUSEAM_TRY(SEAM_CALL(device, stream_sync, stream));
    return seam_waits_check(device, &found->work);
}

cuseam_status cuseam_stream_query(cuseam_device *device, OpaqueCUstream stream, bool *done) {
    seam_stream *found;
    bool finished = false;
    SEAM_OUTPUT(done);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, &found));
    CUSEAM_TRY(SEAM_CALL(device, stream_query, stream, &finished));
    if (finished) CUSEAM_TRY(seam_waits_check(device, &found->work));
    *done = finished;
    return CUSEAM_OK;
}

cuseam_status cuseam_device_sync(cuseam_device *device) {
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_wait_idle(device));
    return seam_waits_check(device, NULL);
}
