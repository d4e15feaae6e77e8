/* Launches that need attributes: cooperative ones, dependent ones and clusters. */
#include "device/slots.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

/* Graphs have had edges for a dependent launch since 12.3. */
static bool takes_dependent_launch(const driver *cu, CUstream stream) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    if (cu->library.version >= 12030 || !stream || !cu->capture_query) return true;
    return cu->capture_query(stream, &state) == CUDA_SUCCESS && state == CU_STREAM_CAPTURE_STATUS_NONE;
}

cuseam_status launch_extended(const driver *cu, CUfunction kernel, const cuseam_launch_config *config,
                              CUstream stream, void **arguments) {
    CUlaunchAttribute attributes[2];
    memset(attributes, 0, sizeof attributes);
    CUlaunchConfig native = {.gridDimX = config->grid[0],
                             .gridDimY = config->grid[1],
                             .gridDimZ = config->grid[2],
                             .blockDimX = config->block[0],
                             .blockDimY = config->block[1],
                             .blockDimZ = config->block[2],
                             .sharedMemBytes = config->shared_size,
                             .hStream = stream,
                             .attrs = attributes};
    if (config->flags & CUSEAM_LAUNCH_COOPERATIVE) {
        CUlaunchAttribute *attribute = &attributes[native.numAttrs++];
        attribute->id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        attribute->value.cooperative = 1;
    } else if ((config->flags & CUSEAM_LAUNCH_DEPENDENT) && takes_dependent_launch(cu, stream)) {
        CUlaunchAttribute *attribute = &attributes[native.numAttrs++];
        attribute->id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        attribute->value.programmaticStreamSerializationAllowed = 1;
    }
    if (config->cluster[0]) {
        CUlaunchAttribute *attribute = &attributes[native.numAttrs++];
        attribute->id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        attribute->value.clusterDim.x = config->cluster[0];
        attribute->value.clusterDim.y = config->cluster[1];
        attribute->value.clusterDim.z = config->cluster[2];
        const uint64_t blocks = (uint64_t)config->cluster[0] * config->cluster[1] * config->cluster[2];
        if (blocks > PORTABLE_CLUSTER_BLOCKS && cu->function_set_attribute)
            CUSEAM_TRY(CU(cu, function_set_attribute, kernel,
                          CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    }
    return CU(cu, launch_extended, &native, kernel, arguments, NULL);
}
