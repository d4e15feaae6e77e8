/* The checks and the questions that all calls of a device share. */
#include "device/device.h"

#include "device/context.h"
#include "loader/selector.h"

static cuseam_status report_loss(const cuseam_device *device) {
    return SEAM_FAIL(
        CUSEAM_ERROR_DEVICE_LOST,
        "device %s is lost: close it and, unless it was only reset, restart the process. First cause: %s",
        device->info.selector, device->first_cause);
}

_Thread_local bool seam_is_release_thread;

/* The driver shuts down as the process exits, when the program's log may be gone. So a close does not log a
   loss, and a release thread leaves that to the program's next call. */
static cuseam_status log_and_report_loss(cuseam_device *device) {
    if (!device->closing && !seam_is_release_thread && !atomic_exchange(&device->loss_is_logged, true)) {
        report_loss(device);
        seam_log(device->options, CUSEAM_LOG_ERROR, "%s", seam_message());
    }
    return report_loss(device);
}

cuseam_status seam_device_check_not_lost(const cuseam_device *device) {
    return device->state == SEAM_DEVICE_LOST ? report_loss(device) : CUSEAM_OK;
}

cuseam_status seam_device_refuse(cuseam_device *device, const char *call) {
    if (!device) return SEAM_INVALID("%s: `device` is null", call);
    if (device->state == SEAM_DEVICE_CLOSED)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "%s: the device was closed", call);
    if (seam_callback_depth) return seam_instance_refuse(call);
    if (seam_forked(device))
        return SEAM_FAIL(
            CUSEAM_ERROR_FORKED,
            "%s: device %s was opened before this process forked, and the child can only close it; "
            "fork before you open devices, or exec",
            call, device->info.selector);
    return log_and_report_loss(device);
}

cuseam_status seam_slot_failed(cuseam_device *device, cuseam_status status) {
    seam_plugin_result(device->plugin, status);
    if (status != CUSEAM_ERROR_DEVICE_LOST) return status;

    device->context->is_lost = true;
    seam_mutex_lock(&device->mutex);
    if (device->state == SEAM_DEVICE_OPEN) {
        (void)snprintf(device->first_cause, sizeof device->first_cause, "%s", seam_message());
        device->state = SEAM_DEVICE_LOST;
    }
    seam_mutex_unlock(&device->mutex);
    return log_and_report_loss(device);
}

cuseam_status seam_slot_missing(const cuseam_device *device, const char *slot) {
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "device %s does not support %s: its plugin has no such slot",
                     device->info.selector, slot);
}

void seam_clean_up_step(cuseam_device *device, const char *what, cuseam_status status,
                        seam_outcome *outcome) {
    /* What a lost device held goes with its context. */
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return;
    if (outcome) seam_outcome_add(outcome, status);
    if (device->closing && !seam_forked(device)) {
        seam_mutex_lock(&device->mutex);
        seam_outcome_add(&device->close_outcome, status);
        seam_mutex_unlock(&device->mutex);
    }
    seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of %s: %s", what, seam_message());
}

static seam_part *part_of_kind(const cuseam_device *device, const seam_part_kind *kind) {
    seam_part *part = device->parts;
    while (part && part->kind != kind) part = part->next;
    return part;
}

void *seam_part_find(cuseam_device *device, const seam_part_kind *kind) {
    seam_mutex_lock(&device->mutex);
    seam_part *part = part_of_kind(device, kind);
    seam_mutex_unlock(&device->mutex);
    return part;
}

void *seam_part_get(cuseam_device *device, const seam_part_kind *kind) {
    seam_mutex_lock(&device->mutex);
    seam_part *part = part_of_kind(device, kind);
    if (!part && (part = calloc(1, kind->size)) != NULL) {
        *part = (seam_part){.kind = kind, .next = device->parts};
        device->parts = part;
    }
    seam_mutex_unlock(&device->mutex);
    return part;
}

cuseam_support seam_device_support(const cuseam_device *device, cuseam_feature feature) {
    const uint64_t bit = feature < 64 ? UINT64_C(1) << feature : 0;
    if (device->info.native_features & bit) return CUSEAM_SUPPORT_NATIVE;
    return device->info.emulated_features & bit ? CUSEAM_SUPPORT_EMULATED : CUSEAM_SUPPORT_ABSENT;
}

cuseam_status seam_device_require(const cuseam_device *device, cuseam_feature feature) {
#define X(name, value, key) [value] = (key),
    static const char *const keys[] = {CUSEAM_FEATURE_LIST(X)};
#undef X
    if (seam_device_support(device, feature) != CUSEAM_SUPPORT_ABSENT) return CUSEAM_OK;
    if (device->info.vendor == CUSEAM_VENDOR_HOST)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the host device has no %s; open a GPU for that",
                         keys[feature]);
    return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                     "%s (%s) with driver API %" PRIu32 " has no %s; ask cuseam_device_feature first",
                     device->info.selector, device->info.name, device->info.driver_version, keys[feature]);
}

cuseam_status seam_device_match(const cuseam_device *device, const cuseam_uuid *uuid, const char *what) {
    if (seam_uuid_matches(uuid, &device->info.uuid)) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                     "the %s belongs to the device with UUID %s, but %s has %s; open the device by that UUID "
                     "(all zero matches none)",
                     what, cuseam_uuid_format(*uuid).text, device->info.selector,
                     cuseam_uuid_format(device->info.uuid).text);
}

cuseam_status cuseam_device_get_info(cuseam_device *device, cuseam_device_info *info) {
    SEAM_ENTER_EVEN_IF_LOST(device);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_device_info, vendor, info));
    SEAM_STRUCT_WRITE(info, &device->info);
    return CUSEAM_OK;
}

cuseam_status cuseam_device_feature(cuseam_device *device, cuseam_feature feature, cuseam_support *support) {
    SEAM_OUTPUT(support);
    SEAM_ENTER_EVEN_IF_LOST(device);
    *support = seam_device_support(device, feature);
    return CUSEAM_OK;
}
