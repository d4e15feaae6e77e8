#include "stream/capture.h"

#include "base/list.h"
#include "device/release.h"
#include "stream/host_call.h"
#include "stream/stream.h"

/* With the context's mutex held. */
static seam_recording *find_by_id(const cuseam_device *device, uint64_t id) {
    seam_capture *capture = id ? device->context->captures : NULL;
    while (capture && (capture->device != device || ((seam_recording *)capture)->id != id))
        capture = capture->next;
    return (seam_recording *)capture;
}

seam_recording *seam_recording_of(cuseam_device *device, const seam_stream *stream) {
    seam_context *context = device->context;
    if (!seam_any_capture(device) || !stream->object.bits) return NULL;
    seam_mutex_lock(&context->mutex);
    seam_capture *capture = seam_capture_find(context, stream->work->capture);
    if (capture && capture->device != device) capture = NULL;
    seam_mutex_unlock(&context->mutex);
    if (capture || !device->table->capture_id) return (seam_recording *)capture;

    /* Another library may have made the stream join. */
    OpaqueCUstream handle;
    uint64_t id = 0;
    SEAM_SET_BITS(handle, stream->object.bits);
    if (device->table->capture_id(device->backend, handle, &id) != CUSEAM_OK) return NULL;
    seam_mutex_lock(&context->mutex);
    seam_recording *recording = find_by_id(device, id);
    seam_mutex_unlock(&context->mutex);
    return recording;
}

/* Members go by number, so that the same work on other streams and events has the same shape. */
static size_t number_of(seam_recording *recording, const seam_work *member) {
    if (member == recording->origin) return 0;
    for (size_t i = recording->member_count; i > 0; i--)
        if (recording->members[i - 1] == member) return i;
    const seam_work **members =
        seam_list_grow(recording->members, recording->member_count, sizeof(const seam_work *));
    if (members) {
        recording->members = members;
        members[recording->member_count++] = member;
    } else {
        recording->is_incomplete = true;
    }
    return recording->member_count;
}

static void add_launch(seam_recording *recording, const seam_stream *stream,
                       const seam_captured_launch *launch) {
    seam_captured_launch *launches =
        seam_list_grow(recording->launches, recording->launch_count, sizeof *launches);
    if (!launches) {
        recording->is_incomplete = true;
        return;
    }
    recording->launches = launches;
    launches[recording->launch_count++] = *launch;
    seam_shape_add(&recording->shape, number_of(recording, stream->work) << 8 | launch->flags);
    for (int axis = 0; axis < 3 && launch->cluster[0]; axis++)
        seam_shape_add(&recording->shape, launch->cluster[axis]);
}

void seam_recording_add_launch(cuseam_device *device, uint64_t id, const seam_stream *stream,
                               const seam_captured_launch *launch) {
    seam_mutex_lock(&device->context->mutex);
    seam_recording *recording = find_by_id(device, id);
    if (recording) add_launch(recording, stream, launch);
    seam_mutex_unlock(&device->context->mutex);
}

void seam_recording_add_event(cuseam_device *device, const seam_stream *stream, const seam_work *event,
                              bool is_wait) {
    seam_mutex_lock(&device->context->mutex);
    seam_recording *recording = (seam_recording *)seam_capture_find(device->context, stream->work->capture);
    if (recording) {
        seam_shape_add(&recording->shape, is_wait ? UINT64_MAX - 1 : UINT64_MAX - 2);
        seam_shape_add(&recording->shape, number_of(recording, stream->work));
        seam_shape_add(&recording->shape, number_of(recording, event));
    }
    seam_mutex_unlock(&device->context->mutex);
}

void seam_recording_free(seam_recording *recording) {
    cuseam_device *device = recording->capture.device;
    for (seam_object *memory = recording->allocations, *next; memory; memory = next) {
        next = memory->next;
        memory->next = NULL;
        if (memory->borrowed || seam_forked(device))
            free(memory);
        else
            seam_release_later(device, memory);
    }
    seam_replays_free(device, recording->capture.replays);
    free(recording->members);
    free(recording->launches);
    free(recording);
}
