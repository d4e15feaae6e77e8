#include "device/capture_gate.h"

#include "base/os/thread.h"

/* Each side counts itself before it looks at the other, so at least one of them sees the other. */
typedef struct gate {
    atomic_uint captures, waits;
} gate;

static gate *gate_of(const gpu *device) {
    static gate gates[64];
    return &gates[(size_t)device->ordinal % SEAM_LENGTH(gates)];
}

void gate_capture_begin(const gpu *device) {
    if (device->is_borrowed) return;
    gate *shared = gate_of(device);
    shared->captures++;
    const uint64_t began = seam_now_ns();
    while (shared->waits) seam_back_off(began);
}

void gate_capture_end(const gpu *device) {
    if (!device->is_borrowed) gate_of(device)->captures--;
}

cuseam_status gate_wait_begin(const gpu *device) {
    if (device->is_borrowed) return CUSEAM_OK;
    gate *shared = gate_of(device);
    if (!shared->captures) {
        shared->waits++;
        if (!shared->captures) return CUSEAM_OK;
        shared->waits--;
    }
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                     "cannot wait for the device while another one on the same GPU captures a stream; end "
                     "that capture first");
}

void gate_wait_end(const gpu *device) {
    if (!device->is_borrowed) gate_of(device)->waits--;
}
