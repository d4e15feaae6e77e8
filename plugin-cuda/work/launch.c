#include "work/graph.h"

static cuseam_status launch(gpu *device, OpaqueCUfunction function, const cuseam_launch_config *config,
                            OpaqueCUstream stream, const void *const *arguments) {
    RETURN_IN_CONTEXT(device, launch_kernel(device->cu, SEAM_POINTER(function), config, native_stream(stream),
                                            (void **)arguments));
}

static bool can_launch_dependent(gpu *device) {
    return IS_CUDA && device->cu->launch_extended && device->info.compute_major >= 9;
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
    table->can_launch_dependent = can_launch_dependent;
    table->function_allow_shared = function_allow_shared;
    table->function_occupancy = function_occupancy;
}
