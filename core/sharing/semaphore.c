/* Semaphores that a graphics API made. */
#include "sharing/external.h"

#include "device/room.h"
#include "device/wait.h"
#include "stream/stream.h"

SEAM_DEFINE_RELEASE(release_semaphore, OpaqueCUexternalSemaphore, semaphore_destroy)

static const seam_kind semaphore_kind = {
    .name = "semaphore", .is_used_by_work = true, .cost = SEAM_COST_STALLS, .release = release_semaphore};

cuseam_status cuseam_semaphore_import(cuseam_device *device, const cuseam_semaphore_desc *desc,
                                      OpaqueCUexternalSemaphore *semaphore) {
    SEAM_OUTPUT(semaphore);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(desc);
    cuseam_semaphore_desc ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_semaphore_desc, handle, &ours, desc));
    if (ours.type < CUSEAM_SEMAPHORE_BINARY || ours.type > CUSEAM_SEMAPHORE_D3D12_FENCE)
        return SEAM_INVALID(
            "%" PRIu32 " is not a cuseam_semaphore_type; say whether it is binary or a timeline", ours.type);
    CUSEAM_TRY(seam_external_check_import(device, CUSEAM_FEATURE_EXTERNAL_SEMAPHORES,
                                          ours.type == CUSEAM_SEMAPHORE_D3D12_FENCE, ours.handle,
                                          ours.device_uuid, "semaphore"));
    seam_object *record = seam_object_new(&semaphore_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, semaphore_import, &ours, semaphore);
    return seam_external_keep(device, status, record, semaphore->bytes, NULL);
}

cuseam_status cuseam_semaphore_destroy(cuseam_device *device, OpaqueCUexternalSemaphore semaphore) {
    return seam_object_destroy(device, &semaphore_kind, SEAM_BITS(semaphore), __func__);
}

cuseam_status cuseam_semaphore_destroy_async(cuseam_device *device, OpaqueCUexternalSemaphore semaphore,
                                             OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &semaphore_kind, SEAM_BITS(semaphore), stream, __func__);
}

static cuseam_status check_list(cuseam_device *device, const cuseam_semaphore_value *semaphores, size_t count,
                                OpaqueCUstream stream) {
    if (count > CUSEAM_MAX_SEMAPHORE_COUNT)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                         "%zu semaphores are more than the %d of one call; split the list", count,
                         CUSEAM_MAX_SEMAPHORE_COUNT);
    if (count != 0 && !semaphores) return SEAM_INVALID("`semaphores` is null, but `count` is %zu", count);
    if (!seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    for (size_t i = 0; i < count; i++)
        if (!seam_object_get(device, &semaphore_kind, SEAM_BITS(semaphores[i].semaphore)))
            return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "semaphores[%zu]: %s", i, seam_message());
    return CUSEAM_OK;
}

cuseam_status cuseam_semaphore_wait_async(cuseam_device *device, const cuseam_semaphore_value *semaphores,
                                          size_t count, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    CUSEAM_TRY(check_list(device, semaphores, count, stream));
    if (count == 0) return CUSEAM_OK;
    const seam_stream *found = seam_stream_get(device, stream);
    seam_capture *capture = seam_capture_of(device, found);
    if (capture) {
        capture->has_waits = true;
        return SEAM_CALL(device, semaphore_wait_async, semaphores, count, stream);
    }
    seam_gate_enter(device->context);
    const cuseam_status status = SEAM_CALL(device, semaphore_wait_async, semaphores, count, stream);
    seam_gate_leave(device, status == CUSEAM_OK ? found : NULL);
    return status;
}

cuseam_status cuseam_semaphore_signal_async(cuseam_device *device, const cuseam_semaphore_value *semaphores,
                                            size_t count, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    CUSEAM_TRY(check_list(device, semaphores, count, stream));
    return count ? SEAM_CALL(device, semaphore_signal_async, semaphores, count, stream) : CUSEAM_OK;
}
