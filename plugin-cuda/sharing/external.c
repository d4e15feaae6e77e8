/* External memory and the buffers in it. */
#include "sharing/sharing.h"

#include "base/os/handle_loan.h"

#include <inttypes.h>

cuseam_status import_status(const gpu *device, CUresult result, const char *call, const char *what,
                            cuseam_os_handle handle) {
    switch (result) {
    case CUDA_ERROR_UNKNOWN: /* what the driver says of a descriptor that is no GPU's */
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "OS handle %" PRId64 " is not %s of that type from this GPU (%s gave %d); export it "
                         "from the graphics device that has this device's UUID or LUID",
                         handle, what, call, (int)result);
    case CUDA_ERROR_INVALID_DEVICE:
        return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                         "OS handle %" PRId64
                         " is %s of another GPU (%s gave %d); open the device by its UUID",
                         handle, what, call, (int)result);
    case CUDA_ERROR_NOT_SUPPORTED:
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "the driver refuses to import %s of that handle type on this device (%s gave %d)",
                         what, call, (int)result);
    default: return driver_check(device->cu, result, call);
    }
}

/* An import may claim any size. The driver finds out when a mapping passes the real end. */
cuseam_status mapping_status(const gpu *device, CUresult result, const char *call, const char *what) {
    if (result != CUDA_ERROR_INVALID_VALUE) return driver_check(device->cu, result, call);
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                     "the driver cannot map the %s (%s gave %d); check that its offset, its size and the "
                     "`allocation_size` of the import are those of the API that made it",
                     what, call, (int)result);
}

static CUexternalMemoryHandleType memory_handle_type(cuseam_external_memory_type type) {
    if (type == CUSEAM_EXTERNAL_MEMORY_D3D12_HEAP) return CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_HEAP;
    if (type == CUSEAM_EXTERNAL_MEMORY_D3D12_RESOURCE) return CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE;
    return SEAM_WINDOWS ? CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32
                        : CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
}

static cuseam_status import_memory(const gpu *device, const cuseam_external_memory_desc *desc,
                                   OpaqueCUexternalMemory *memory) {
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC native = {
        .type = memory_handle_type(desc->type),
        .size = desc->allocation_size,
        .flags = desc->flags & CUSEAM_EXTERNAL_DEDICATED ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0};
    CUexternalMemory imported = NULL;
    seam_handle_loan loan;
    CUSEAM_TRY(seam_handle_loan_begin(&loan, desc->handle));
    SET_IMPORT_HANDLE(native, loan.lent);
    const CUresult result = device->cu->external_import(&imported, &native);
    seam_handle_loan_end(&loan, result == CUDA_SUCCESS);
    CUSEAM_TRY(import_status(device, result, driver_name_external_import, "memory", desc->handle));
    SEAM_SET_POINTER(*memory, imported);
    return CUSEAM_OK;
}

static cuseam_status external_memory_import(gpu *device, const cuseam_external_memory_desc *desc,
                                            OpaqueCUexternalMemory *memory) {
    RETURN_BESIDE_CAPTURES(device, import_memory(device, desc, memory));
}

static cuseam_status external_memory_destroy(gpu *device, OpaqueCUexternalMemory memory) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, external_destroy, SEAM_POINTER(memory)));
}

static cuseam_status map_buffer(const gpu *device, CUexternalMemory memory, uint64_t offset, uint64_t size,
                                OpaqueCUdeviceptr *buffer) {
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC native = {.offset = offset, .size = size};
    CUdeviceptr address = 0;
    const CUresult result = device->cu->external_map_buffer(&address, memory, &native);
    CUSEAM_TRY(mapping_status(device, result, driver_name_external_map_buffer, "buffer"));
    SEAM_SET_BITS(*buffer, address);
    return CUSEAM_OK;
}

static cuseam_status external_memory_map_buffer(gpu *device, OpaqueCUexternalMemory memory, uint64_t offset,
                                                uint64_t size, OpaqueCUdeviceptr *buffer) {
    RETURN_BESIDE_CAPTURES(device, map_buffer(device, SEAM_POINTER(memory), offset, size, buffer));
}

void sharing_slots(cuseam_plugin_table *table) {
    table->external_memory_import = external_memory_import;
    table->external_memory_destroy = external_memory_destroy;
    table->external_memory_map_buffer = external_memory_map_buffer;
    image_slots(table);
    opengl_slots(table);
    semaphore_slots(table);
}
