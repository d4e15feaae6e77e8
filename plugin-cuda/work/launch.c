#include "device/slots.h"

static cuseam_status launch(gpu *device, OpaqueCUfunction function, const cuseam_launch_config *config,
                            OpaqueCUstream stream, const void *const *arguments) {
    CUfunction kernel = SEAM_POINTER(function);
    if (config->flags | config->cluster[0])
        RETURN_IN_CONTEXT(
            device, launch_extended(device->cu, kernel, config, native_stream(stream), (void **)arguments));
    RETURN_IN_CONTEXT(device, CU(device->cu, launch, kernel, config->grid[0], config->grid[1],
                                 config->grid[2], config->block[0], config->block[1], config->block[2],
                                 config->shared_size, native_stream(stream), (void **)arguments, NULL));
}

static cuseam_status function_allow_shared(gpu *device, OpaqueCUfunction function, uint32_t size) {
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, function_set_attribute, SEAM_POINTER(function),
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)size));
}

static cuseam_status find_occupancy(const gpu *device, CUfunction kernel, int threads, size_t shared_size,
                                    cuseam_occupancy *occupancy) {
    const driver *cu = device->cu;
    int blocks = 0, multiprocessors = 0;
    if (!cu->occupancy_blocks || (threads == 0 && !cu->occupancy_best))
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "the driver cannot compute occupancy; choose a block size yourself");
    if (threads == 0) CUSEAM_TRY(CU(cu, occupancy_best, &blocks, &threads, kernel, NULL, shared_size, 0));
    CUSEAM_TRY(CU(cu, occupancy_blocks, &blocks, kernel, threads, shared_size));
    CUSEAM_TRY(
        CU(cu, device_attribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device->device));
    occupancy->block_size = (uint32_t)threads;
    occupancy->blocks_per_multiprocessor = (uint32_t)blocks;
    occupancy->grid_size = (uint32_t)(blocks * multiprocessors);
    return CUSEAM_OK;
}

static cuseam_status function_occupancy(gpu *device, OpaqueCUfunction function, uint32_t block_size,
                                        uint32_t shared_size, cuseam_occupancy *occupancy) {
    RETURN_BESIDE_CAPTURES(
        device, find_occupancy(device, SEAM_POINTER(function), (int)block_size, shared_size, occupancy));
}

void launch_slots(cuseam_plugin_table *table) {
    table->launch = launch;
    table->function_allow_shared = function_allow_shared;
    table->function_occupancy = function_occupancy;
}
