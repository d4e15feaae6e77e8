/* Opens and closes a device, with the state that each layer keeps for it. */
#include "copy/copy.h"
#include "device/slots.h"

static cuseam_status open_copies(gpu *device) {
    RETURN_IN_CONTEXT(device, copies_open(device));
}

static cuseam_status device_close(gpu *device, bool forked) {
    seam_outcome outcome = {0};
    bool pushed = false;
    if (!forked) {
        /* If this fails, the driver refuses what follows, but the host's share is still released. */
        const cuseam_status entered = scope_enter(device, &pushed);
        seam_outcome_add(&outcome, entered);
        pushed = pushed && entered == CUSEAM_OK;
    }
    seam_outcome_add(&outcome, scope_leave(device, pushed,
                                           copies_close(device, forked ? CLOSE_AFTER_FORK : CLOSE_NORMALLY)));
    if (!forked) seam_outcome_add(&outcome, CU(device->cu, context_release, device->device));
    free(device);
    return seam_outcome_end(&outcome);
}

static cuseam_status device_open(cuseam_backend *backend, uint32_t index, gpu **device) {
    const driver *cu = &backend->cu;
    gpu *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a device");
    made->cu = cu;
    made->options = backend->options;
    made->ordinal = (int)index;

    cuseam_status status = CU(cu, device_get, &made->device, made->ordinal);
    if (status == CUSEAM_OK) status = device_read_info(cu, made->device, &made->info);
    if (status == CUSEAM_OK) status = CU(cu, context_retain, &made->context, made->device);
    if (status != CUSEAM_OK) {
        free(made);
        return status;
    }

    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, open_copies(made));
    if (outcome.status == CUSEAM_OK)
        *device = made;
    else
        (void)device_close(made, false);
    return seam_outcome_end(&outcome);
}

void open_slots(cuseam_plugin_table *table) {
    table->device_open = device_open;
    table->device_close = device_close;
}
