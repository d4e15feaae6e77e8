/* Semaphores that a graphics API made. */
#include "sharing/sharing.h"

#include "base/os/handle_loan.h"

static CUexternalSemaphoreHandleType semaphore_handle_type(cuseam_semaphore_type type) {
    if (type == CUSEAM_SEMAPHORE_D3D12_FENCE) return CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE;
    if (type == CUSEAM_SEMAPHORE_TIMELINE)
        return SEAM_WINDOWS ? CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32
                            : CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
    return SEAM_WINDOWS ? CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32
                        : CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
}

static cuseam_status import_semaphore(const gpu *device, const cuseam_semaphore_desc *desc,
                                      OpaqueCUexternalSemaphore *semaphore) {
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC native = {.type = semaphore_handle_type(desc->type)};
    CUexternalSemaphore imported = NULL;
    seam_handle_loan loan;
    CUSEAM_TRY(seam_handle_loan_begin(&loan, desc->handle));
    SET_IMPORT_HANDLE(native, loan.lent);
    const CUresult result = device->cu->semaphore_import(&imported, &native);
    seam_handle_loan_end(&loan, result == CUDA_SUCCESS);
    CUSEAM_TRY(import_status(device, result, driver_name_semaphore_import, "a semaphore", desc->handle));
    SEAM_SET_POINTER(*semaphore, imported);
    return CUSEAM_OK;
}

static cuseam_status semaphore_import(gpu *device, const cuseam_semaphore_desc *desc,
                                      OpaqueCUexternalSemaphore *semaphore) {
    RETURN_BESIDE_CAPTURES(device, import_semaphore(device, desc, semaphore));
}

static cuseam_status semaphore_destroy(gpu *device, OpaqueCUexternalSemaphore semaphore) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, semaphore_destroy, SEAM_POINTER(semaphore)));
}

static cuseam_status semaphore_wait_async(gpu *device, const cuseam_semaphore_value *semaphores, size_t count,
                                          OpaqueCUstream stream) {
    CUexternalSemaphore handles[CUSEAM_MAX_SEMAPHORE_COUNT];
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS waits[CUSEAM_MAX_SEMAPHORE_COUNT];
    memset(waits, 0, count * sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        handles[i] = SEAM_POINTER(semaphores[i].semaphore);
        waits[i].params.fence.value = semaphores[i].value;
    }
    RETURN_IN_CONTEXT(device,
                      CU(device->cu, semaphore_wait, handles, waits, (unsigned)count, native_stream(stream)));
}

static cuseam_status semaphore_signal_async(gpu *device, const cuseam_semaphore_value *semaphores,
                                            size_t count, OpaqueCUstream stream) {
    CUexternalSemaphore handles[CUSEAM_MAX_SEMAPHORE_COUNT];
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signals[CUSEAM_MAX_SEMAPHORE_COUNT];
    memset(signals, 0, count * sizeof *signals);
    for (size_t i = 0; i < count; i++) {
        handles[i] = SEAM_POINTER(semaphores[i].semaphore);
        signals[i].params.fence.value = semaphores[i].value;
    }
    RETURN_IN_CONTEXT(
        device, CU(device->cu, semaphore_signal, handles, signals, (unsigned)count, native_stream(stream)));
}

void semaphore_slots(cuseam_plugin_table *table) {
    table->semaphore_import = semaphore_import;
    table->semaphore_destroy = semaphore_destroy;
    table->semaphore_wait_async = semaphore_wait_async;
    table->semaphore_signal_async = semaphore_signal_async;
}
