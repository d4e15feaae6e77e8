/* Opens, trims and closes a device, with the state that each layer keeps for it. */
#include "copy/copy.h"
#include "device/slots.h"
#include "memory/memory.h"
#include "sharing/sharing.h"

/* The driver makes room for about 43 streams at a time, and holds up every thread meanwhile until the GPU is
   idle. The room stays. Without it streams are only slower to make, so one that cannot be made is no failure.
 */
static void make_room_for_streams(const gpu *device) {
    const driver *cu = device->cu;
    CUstream streams[128];
    size_t count = 0;
    while (count < SEAM_LENGTH(streams) &&
           cu->stream_create(&streams[count], CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS)
        count++;
    while (count)
        if (CU(cu, stream_destroy, streams[--count]) != CUSEAM_OK)
            seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of a stream: %s", seam_message());
}

static cuseam_status open_layers(gpu *device) {
    if (device->cu->context_id) CUSEAM_TRY(CU(device->cu, context_id, device->context, &device->context_id));
    CUSEAM_TRY(memory_open(device));
    CUSEAM_TRY(copies_open(device));
    if (IS_CUDA) make_room_for_streams(device);
    return CUSEAM_OK;
}

static cuseam_status open_in_context(gpu *device) {
    RETURN_BESIDE_CAPTURES(device, open_layers(device));
}

static cuseam_status close_layers(gpu *device, close_mode mode) {
    seam_outcome outcome = {0};
    opengl_close(device, mode == CLOSE_NORMALLY);
    seam_outcome_add(&outcome, copies_close(device, mode));
    if (mode != CLOSE_AFTER_FORK) seam_outcome_add(&outcome, pool_close(device, mode == CLOSE_AFTER_RESET));
    seam_outcome_add(&outcome, memory_close(device, mode == CLOSE_NORMALLY));
    return seam_outcome_end(&outcome);
}

static cuseam_status close_in_context(gpu *device) {
    seam_outcome outcome = {0};
    bool pushed = false;
    /* If this fails, the driver refuses what follows, but the host's share is still released. */
    const cuseam_status entered = scope_enter(device, &pushed);
    seam_outcome_add(&outcome, entered);
    seam_outcome_add(
        &outcome, scope_leave(device, pushed && entered == CUSEAM_OK, close_layers(device, CLOSE_NORMALLY)));
    return seam_outcome_end(&outcome);
}

/* A reset leaves the count of the context's users as it was, so ours is still to be given back. */
static cuseam_status device_close(gpu *device, bool forked) {
    seam_outcome outcome = {0};
    if (forked) {
        seam_outcome_add(&outcome, close_layers(device, CLOSE_AFTER_FORK));
    } else {
        const relaxed_capture relaxed = relaxed_capture_enter(device->cu);
        seam_outcome_add(&outcome, context_was_reset(device) ? close_layers(device, CLOSE_AFTER_RESET)
                                                             : close_in_context(device));
        if (!device->is_borrowed) seam_outcome_add(&outcome, CU(device->cu, context_release, device->device));
        relaxed_capture_leave(device->cu, relaxed);
    }
    free(device);
    return seam_outcome_end(&outcome);
}

/* A null `context` stands for the primary one. */
static cuseam_status device_open_context(cuseam_backend *backend, uint32_t index, OpaqueCUcontext context,
                                         gpu **device) {
    const driver *cu = &backend->cu;
    gpu *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a device");
    made->cu = cu;
    made->options = backend->options;
    made->ordinal = (int)index;
    made->context = SEAM_POINTER(context);
    made->is_borrowed = made->context != NULL;

    cuseam_status status = CU(cu, device_get, &made->device, made->ordinal);
    if (status == CUSEAM_OK) status = device_read_info(cu, made->device, &made->info);
    if (status == CUSEAM_OK && !made->is_borrowed)
        status = CU(cu, context_retain, &made->context, made->device);
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }

    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, open_in_context(made));
    if (outcome.status == CUSEAM_OK)
        *device = made;
    else
        (void)device_close(made, false);
    return seam_outcome_end(&outcome);
}

static cuseam_status device_open(cuseam_backend *backend, uint32_t index, gpu **device) {
    return device_open_context(backend, index, (OpaqueCUcontext){{0}}, device);
}

static cuseam_status context_device(cuseam_backend *backend, OpaqueCUcontext context, uint32_t *index) {
    const driver *cu = &backend->cu;
    unsigned long long id = 0;
    CUdevice found = 0, each = 0;
    CUcontext popped;
    if (!cu->context_device || !cu->context_id)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the driver cannot tell a context's device");
    const CUresult result = cu->context_id(SEAM_POINTER(context), &id);
    if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "%p is no live context; has its owner destroyed it?",
                         SEAM_POINTER(context));
    CUSEAM_TRY(driver_check(cu, result, driver_name_context_id));
    CUSEAM_TRY(CU(cu, context_push, SEAM_POINTER(context)));
    const cuseam_status status = CU(cu, context_device, &found);
    (void)cu->context_pop(&popped);
    CUSEAM_TRY(status);
    for (*index = 0;; ++*index) {
        CUSEAM_TRY(CU(cu, device_get, &each, (int)*index));
        if (each == found) return CUSEAM_OK;
    }
}

static cuseam_status trim_layers(gpu *device, bool may_stall) {
    if (may_stall) opengl_unregister_kept(device);
    CUSEAM_TRY(pool_trim(device));
    if (may_stall) CUSEAM_TRY(graph_memory_trim(device));
    return may_stall ? copies_trim(device) : CUSEAM_OK;
}

static cuseam_status device_trim(gpu *device, bool may_stall) {
    RETURN_BESIDE_CAPTURES(device, trim_layers(device, may_stall));
}

void open_slots(cuseam_plugin_table *table) {
    table->device_open = device_open;
    table->device_close = device_close;
    table->device_trim = device_trim;
    if (!IS_CUDA) return;
    table->context_device = context_device;
    table->device_open_context = device_open_context;
}
