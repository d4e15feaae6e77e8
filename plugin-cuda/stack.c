/* Raises the stack of a context's threads. */
#include "base/os/thread.h"
#include "copy/gather.h"
#include "device/slots.h"

/* Threads take turns, or one could lower what another has just raised. */
static cuseam_status raise_stack(const driver *cu, uint64_t size) {
    static atomic_bool is_raising;
    size_t present = 0;
    for (const uint64_t began = seam_now_ns(); atomic_exchange(&is_raising, true);) seam_back_off(began);
    cuseam_status status = CU(cu, limit_get, &present, CU_LIMIT_STACK_SIZE);
    if (status == CUSEAM_OK && present < size) status = CU(cu, limit_set, CU_LIMIT_STACK_SIZE, size);
    is_raising = false;
    return status;
}

/* The driver finishes the change in the next launch, whatever its kernel, and then no stream goes on until
   all earlier work is done. That launch must not be the program's, which may come beside a blocked stream. */
static cuseam_status raise_and_launch(gpu *device, uint64_t size) {
    seam_outcome outcome = {0};
    CUstream stream;
    CUSEAM_TRY(raise_stack(device->cu, size));
    CUSEAM_TRY(CU(device->cu, stream_create, &stream, CU_STREAM_NON_BLOCKING, 0));
    seam_outcome_add(&outcome, gather_launch_empty(device, stream));
    seam_outcome_add(&outcome, CU(device->cu, stream_sync, stream));
    seam_outcome_add(&outcome, CU(device->cu, stream_destroy, stream));
    return seam_outcome_end(&outcome);
}

static cuseam_status stack_reserve(gpu *device, uint64_t size) {
    RETURN_BESIDE_CAPTURES(device, raise_and_launch(device, size));
}

void stack_slots(cuseam_plugin_table *table) {
    table->stack_reserve = stack_reserve;
}
