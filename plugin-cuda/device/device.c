/* What a device is and has, and the wait for all of its work. */
#include "device/capture_gate.h"
#include "device/slots.h"

#include <inttypes.h>

int device_number(const driver *cu, CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    return cu->device_attribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

bool context_was_reset(const gpu *device) {
    unsigned long long id = 0;
    if (!device->context_id) return false;
    const CUresult result = device->cu->context_id(device->context, &id);
    return result == CUDA_SUCCESS
               ? id != device->context_id
               : result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT;
}

cuseam_status scope_push(const gpu *device) {
    if (context_was_reset(device))
        return SEAM_FAIL(CUSEAM_ERROR_DEVICE_LOST, "another library has reset or destroyed the device's "
                                                   "context; close the device and open it again");
    return CU(device->cu, context_push, device->context);
}

/* The work's own result stands: a pop fails only where the driver has shut down, with every context. */
void scope_pop(const gpu *device) {
    CUcontext popped;
    (void)device->cu->context_pop(&popped);
}

/* What the driver does not tell stays empty, and the device still lists. */
static void describe_identity(const driver *cu, CUdevice device, cuseam_device_info *info) {
    CUuuid uuid;
    char luid[sizeof info->luid];
    unsigned node_mask;
    if (cu->device_uuid && cu->device_uuid(&uuid, device) == CUDA_SUCCESS)
        memcpy(&info->uuid, &uuid, sizeof info->uuid);
    if (SEAM_WINDOWS && cu->device_luid && cu->device_luid(luid, &node_mask, device) == CUDA_SUCCESS)
        memcpy(info->luid, luid, sizeof luid);
    if (cu->device_pci_address &&
        cu->device_pci_address(info->pci_address, sizeof info->pci_address - 1, device) != CUDA_SUCCESS)
        info->pci_address[0] = '\0';
}

cuseam_status device_read_info(const driver *cu, CUdevice device, cuseam_device_info *info) {
    size_t memory_size = 0;
    int major = 0, minor = 0;
    CUSEAM_TRY(CU(cu, device_name, info->name, sizeof info->name - 1, device));
    CUSEAM_TRY(CU(cu, device_memory, &memory_size, device));
    CUSEAM_TRY(CU(cu, device_attribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CUSEAM_TRY(CU(cu, device_attribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    info->memory_size = memory_size;
    info->compute_major = (uint32_t)major;
    info->compute_minor = (uint32_t)minor;
    CUSEAM_TRY(driver_check(cu, vendor_arch(device, info), "reading the architecture"));
    describe_identity(cu, device, info);
    features_decide(cu, device, info);
    return CUSEAM_OK;
}

static cuseam_status device_describe(cuseam_backend *backend, uint32_t index, cuseam_device_info *info) {
    CUdevice device;
    CUSEAM_TRY(CU(&backend->cu, device_get, &device, (int)index));
    return device_read_info(&backend->cu, device, info);
}

static cuseam_status free_memory(const gpu *device, int64_t *value) {
    size_t available = 0, total = 0;
    CUSEAM_TRY(CU(device->cu, memory_available, &available, &total));
    *value = (int64_t)available;
    return CUSEAM_OK;
}

static cuseam_status device_attribute(gpu *device, cuseam_attribute key, int64_t *value) {
    static const CUdevice_attribute natives[] = {
        [CUSEAM_ATTRIBUTE_MULTIPROCESSORS] = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        [CUSEAM_ATTRIBUTE_WARP_SIZE] = CU_DEVICE_ATTRIBUTE_WARP_SIZE,
        [CUSEAM_ATTRIBUTE_MAX_BLOCK_THREADS] = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        [CUSEAM_ATTRIBUTE_MAX_BLOCK_X] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        [CUSEAM_ATTRIBUTE_MAX_BLOCK_Y] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        [CUSEAM_ATTRIBUTE_MAX_BLOCK_Z] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        [CUSEAM_ATTRIBUTE_MAX_GRID_X] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        [CUSEAM_ATTRIBUTE_MAX_GRID_Y] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        [CUSEAM_ATTRIBUTE_MAX_GRID_Z] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        [CUSEAM_ATTRIBUTE_MAX_SHARED_MEMORY] = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        [CUSEAM_ATTRIBUTE_L2_CACHE_SIZE] = CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
        [CUSEAM_ATTRIBUTE_TEXTURE_ALIGNMENT] = CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT,
        [CUSEAM_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT] = CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT,
        [CUSEAM_ATTRIBUTE_INTEGRATED] = CU_DEVICE_ATTRIBUTE_INTEGRATED,
        [CUSEAM_ATTRIBUTE_CONCURRENT_MANAGED] = CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS};
    if (key == CUSEAM_ATTRIBUTE_FREE_MEMORY) RETURN_BESIDE_CAPTURES(device, free_memory(device, value));

    const bool is_ours = key > 0 && key < SEAM_LENGTH(natives);
    const bool is_native = key - CUSEAM_ATTRIBUTE_NATIVE_BASE < CUSEAM_ATTRIBUTE_NATIVE_BASE;
    const CUdevice_attribute attribute =
        is_ours ? natives[key] : (CUdevice_attribute)(key - CUSEAM_ATTRIBUTE_NATIVE_BASE);
    int number = 0;
    if (!(is_ours || is_native) ||
        device->cu->device_attribute(&number, attribute, device->device) != CUDA_SUCCESS)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "%s does not know attribute 0x%" PRIx32, device->info.name,
                         key);
    *value = number;
    return CUSEAM_OK;
}

static cuseam_status context_sync(gpu *device) {
    RETURN_IN_CONTEXT(device, driver_check(device->cu, device->cu->context_sync(), driver_name_context_sync));
}

static cuseam_status device_sync(gpu *device) {
    CUSEAM_TRY(gate_wait_begin(device));
    const cuseam_status status = context_sync(device);
    gate_wait_end(device);
    return status;
}

static cuseam_status record_context(gpu *device, CUevent event) {
    RETURN_IN_CONTEXT(device, CU(device->cu, context_record, device->context, event));
}

static cuseam_status context_record(gpu *device, OpaqueCUevent event) {
    if (!device->cu->context_record) return CUSEAM_ERROR_UNSUPPORTED;
    CUSEAM_TRY(gate_wait_begin(device));
    const cuseam_status status = record_context(device, SEAM_POINTER(event));
    gate_wait_end(device);
    return status;
}

static uint64_t context_id(gpu *device) {
    return device->context_id;
}

void device_slots(cuseam_plugin_table *table) {
    table->device_describe = device_describe;
    table->device_attribute = device_attribute;
    table->device_sync = device_sync;
    table->context_id = context_id;
    table->context_record = context_record;
}
