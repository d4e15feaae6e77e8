/* What a device can do with its driver. The SDK that built the plugin has no say. */
#include "device/slots.h"

#define HAS(attribute) (device_number(cu, device, CU_DEVICE_ATTRIBUTE_##attribute) != 0)

static void decide(cuseam_device_info *info, cuseam_feature feature, bool native, bool emulated) {
    if (native)
        info->native_features |= UINT64_C(1) << feature;
    else if (emulated)
        info->emulated_features |= UINT64_C(1) << feature;
}

static bool can_map(const driver *cu, CUdevice device) {
    return cu->granularity && cu->block_create && cu->block_release && cu->range_reserve && cu->range_free &&
           cu->range_map && cu->range_unmap && cu->range_allow && HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
}

static bool can_export(const driver *cu, CUdevice device) {
    return can_map(cu, device) && cu->block_export && cu->block_import &&
           (SEAM_WINDOWS ? HAS(HANDLE_TYPE_WIN32_HANDLE_SUPPORTED)
                         : HAS(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED));
}

/* Host-NUMA memory came with 12.2, but the attribute that tells of it only with 12.9. */
static bool can_export_host(const driver *cu, CUdevice device) {
    int value = 0;
    if (cu->library.version < 12020) return false;
    if (cu->device_attribute(&value, (CUdevice_attribute)NEWER_ATTRIBUTE_HOST_NUMA_VMM, device) ==
        CUDA_SUCCESS)
        return value != 0;
    return !SEAM_WINDOWS;
}

static void decide_memory(const driver *cu, CUdevice device, cuseam_device_info *info) {
    const bool registers = cu->host_register && cu->host_unregister && HAS(HOST_REGISTER_SUPPORTED);
    decide(info, CUSEAM_FEATURE_REGISTERED_MEMORY, registers, false);
    decide(info, CUSEAM_FEATURE_READ_ONLY_REGISTRATION, registers && HAS(READ_ONLY_HOST_REGISTER_SUPPORTED),
           false);
    decide(info, CUSEAM_FEATURE_TIMELINES,
           registers && cu->stream_write_value && cu->stream_wait_value && HAS(CAN_USE_64_BIT_STREAM_MEM_OPS),
           false);

    const bool manages = cu->alloc_managed && HAS(MANAGED_MEMORY),
               takes_hints = manages && HAS(CONCURRENT_MANAGED_ACCESS);
    decide(info, CUSEAM_FEATURE_MANAGED_MEMORY, manages, false);
    decide(info, CUSEAM_FEATURE_MANAGED_HINTS, takes_hints && cu->advise && cu->prefetch,
           takes_hints && (cu->advise || cu->advise_ordinal) && (cu->prefetch || cu->prefetch_ordinal));
    decide(info, CUSEAM_FEATURE_STREAM_ORDERED_MEMORY,
           cu->alloc_async && cu->free_async && HAS(MEMORY_POOLS_SUPPORTED), true);

    decide(info, CUSEAM_FEATURE_GROWABLE_MEMORY, can_map(cu, device), false);
    const bool exports = can_export(cu, device);
    decide(info, CUSEAM_FEATURE_EXPORTABLE_MEMORY, exports, false);
    decide(info, CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY, exports && can_export_host(cu, device), false);
    decide(info, CUSEAM_FEATURE_READ_ONLY_IMPORT, exports, false);
    decide(info, CUSEAM_FEATURE_COPY_BATCH, cu->copy_batch || cu->copy_batch_indexed, true);
}

static void decide_external(const driver *cu, cuseam_device_info *info) {
    const bool imports = cu->external_import && cu->external_destroy && cu->external_map_buffer;
    decide(info, CUSEAM_FEATURE_EXTERNAL_MEMORY, imports, false);
    const bool uses_images = cu->image_destroy && cu->image_level && cu->surface_create &&
                             cu->surface_destroy && cu->texture_create && cu->texture_destroy && cu->copy_3d;
    const bool makes_images = uses_images && cu->image_create && cu->array_describe;
    decide(info, CUSEAM_FEATURE_EXTERNAL_IMAGES, imports && cu->external_map_image && uses_images, false);
    decide(info, CUSEAM_FEATURE_IMAGES, makes_images, false);
    decide(info, CUSEAM_FEATURE_PACKED_10_BIT, makes_images && cu->library.version >= 12080, false);
    decide(info, CUSEAM_FEATURE_OPENGL,
           makes_images && cu->gl_devices && cu->gl_register_buffer && cu->gl_register_image &&
               cu->graphics_unregister && cu->graphics_map && cu->graphics_unmap && cu->graphics_buffer &&
               cu->graphics_array,
           false);
    decide(info, CUSEAM_FEATURE_EXTERNAL_SEMAPHORES,
           cu->semaphore_import && cu->semaphore_destroy && cu->semaphore_wait && cu->semaphore_signal,
           false);
}

void features_decide(const driver *cu, CUdevice device, cuseam_device_info *info) {
    /* Only CUDA's code is read for its parameters, and MUSA's way with descriptors is not known. */
    decide(info, CUSEAM_FEATURE_KERNELS, true, false);
    decide(info, CUSEAM_FEATURE_ARGUMENT_CHECKS, cu->function_parameter != NULL, IS_CUDA);
    decide(info, CUSEAM_FEATURE_COOPERATIVE_LAUNCH, cu->launch_extended && HAS(COOPERATIVE_LAUNCH), false);
    decide(info, CUSEAM_FEATURE_CLUSTER_LAUNCH, cu->launch_extended && HAS(CLUSTER_LAUNCH), false);
    decide(info, CUSEAM_FEATURE_HOST_FUNCTIONS, cu->stream_call != NULL, false);
    decide(info, CUSEAM_FEATURE_GRAPHS,
           cu->capture_begin && cu->capture_end && cu->capture_query && cu->graph_instantiate &&
               cu->graph_template_destroy && cu->graph_launch && cu->graph_destroy,
           false);
    decide_memory(cu, device, info);
    if (VENDOR != CUSEAM_VENDOR_MUSA) decide_external(cu, info);
}
