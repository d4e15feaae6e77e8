#include "device/room.h"

#include "device/wait.h"
#include "loader/profile.h"

/* Other threads may take what was freed, and release it again, so a search has a few rounds. */
enum { MOST_ROUNDS = 8 };

/* Has the plugin give back what it keeps for each device of the context. */
static cuseam_status trim_devices(seam_context *context, bool may_stall) {
    seam_outcome outcome = {0};
    uint64_t last = UINT64_MAX;
    seam_mutex_lock(&context->mutex);
    for (;;) {
        /* The list is in the order of falling serial numbers, and may change while the mutex is off. */
        cuseam_device *device = context->devices;
        while (device && device->default_stream.serial >= last) device = device->next_in_context;
        if (!device) break;
        last = device->default_stream.serial;
        seam_device_hold(device);
        seam_mutex_unlock(&context->mutex);
        if (device->table->device_trim) seam_outcome_add(&outcome, SEAM_CALL(device, device_trim, may_stall));
        seam_mutex_lock(&context->mutex);
        seam_device_let_go(device);
    }
    seam_mutex_unlock(&context->mutex);
    return seam_outcome_end(&outcome);
}

/* What was freed in stream order is the driver's to release, once the stream gets there. */
static void wait_for_ordered_frees(cuseam_device *device, uint64_t patience_ns) {
    if (atomic_exchange(&device->context->has_freed_in_order, false) &&
        !seam_wait_for_streams(device, false, patience_ns))
        device->context->has_freed_in_order = true;
}

static bool search(cuseam_device *device, seam_shortage *shortage) {
    seam_context *context = device->context;
    if (shortage->rounds == MOST_ROUNDS) return false;
    if (seam_releases_hurry(context, &shortage->hurry, true)) return true;
    const bool gave_up = shortage->hurry.gave_up;
    wait_for_ordered_frees(device, gave_up ? 0 : SEAM_PATIENCE);
    const bool may_stall = seam_gate_try_close(context);
    (void)trim_devices(context, may_stall);
    if (may_stall) seam_gate_open(context);
    shortage->hurry = (seam_hurry){0};
    shortage->rounds = gave_up || !seam_releases_size(context) ? MOST_ROUNDS : shortage->rounds + 1;
    return true;
}

bool seam_make_room(cuseam_device *device, seam_shortage *shortage) {
    seam_outcome failure = {0};
    seam_outcome_add(&failure, CUSEAM_ERROR_OUT_OF_MEMORY);
    seam_profile_begin(device->table, "wait for room", NULL);
    const bool is_worth_trying = search(device, shortage);
    (void)seam_profile_end(device->table, CUSEAM_OK);
    (void)seam_outcome_end(&failure);
    return is_worth_trying;
}

void seam_make_room_on_host(cuseam_device *device) {
    seam_hurry hurry = {0};
    for (uint64_t size; (size = seam_releases_size(device->context)) != 0 && size > seam_memory_total() / 8;)
        if (!seam_releases_hurry(device->context, &hurry, true)) return;
}

cuseam_status cuseam_device_trim(cuseam_device *device) {
    SEAM_ENTER(device);
    /* The releases that stall are then short. */
    if (device->info.vendor != CUSEAM_VENDOR_HOST) (void)seam_wait_for_streams(device, false, CUSEAM_FOREVER);
    /* A release may leave another behind, as a timeline's does for its page. */
    for (int round = 0; round < 2; round++) {
        seam_hurry hurry = {0};
        while (seam_releases_hurry(device->context, &hurry, false)) continue;
    }
    wait_for_ordered_frees(device, CUSEAM_FOREVER);
    if (!device->table->device_trim) return seam_device_check_not_lost(device);
    seam_gate_close(device);
    const cuseam_status status = trim_devices(device->context, true);
    seam_gate_open(device->context);
    return status;
}
