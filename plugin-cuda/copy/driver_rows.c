#include "copy/driver_rows.h"

#if defined(CUDA_VERSION) || defined(VENDOR_HAS_PITCHED_COPIES)
/* CUDA_ERROR_INVALID_VALUE means that the driver does not take these rows. */
static CUresult queue_pitched(const gpu *device, const cuseam_plugin_copy_2d *copy, CUstream stream) {
    if (!device->cu->copy_2d) return CUDA_ERROR_INVALID_VALUE;
    /* This is asked first, since a refused call can ruin a capture. */
    const uint64_t most_pitch =
        (uint64_t)device_number(device->cu, device->device, CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    if (copy->dst_pitch > most_pitch || copy->src_pitch > most_pitch) return CUDA_ERROR_INVALID_VALUE;

    /* The driver reads only the address that suits each end's type. */
    const CUDA_MEMCPY2D native = {
        .srcMemoryType = copy->direction == CUSEAM_COPY_UPLOAD ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
        .srcHost = SEAM_POINTER(copy->src),
        .srcDevice = native_pointer(copy->src),
        .srcPitch = copy->src_pitch,
        .dstMemoryType = copy->direction == CUSEAM_COPY_DOWNLOAD ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
        .dstHost = SEAM_POINTER(copy->dst),
        .dstDevice = native_pointer(copy->dst),
        .dstPitch = copy->dst_pitch,
        .WidthInBytes = copy->row_size,
        .Height = copy->rows};
    return device->cu->copy_2d(&native, stream);
}
#else
static CUresult queue_pitched(const gpu *device, const cuseam_plugin_copy_2d *copy, CUstream stream) {
    (void)device, (void)copy, (void)stream;
    return CUDA_ERROR_INVALID_VALUE;
}
#endif

static cuseam_status queue_plain(const driver *cu, uint32_t direction, CUdeviceptr dst, CUdeviceptr src,
                                 uint64_t size, CUstream stream) {
    if (direction == CUSEAM_COPY_UPLOAD)
        return CU(cu, upload, dst, (const void *)(uintptr_t)src, size, stream);
    if (direction == CUSEAM_COPY_DOWNLOAD) return CU(cu, download, (void *)(uintptr_t)dst, src, size, stream);
    return CU(cu, copy, dst, src, size, stream);
}

cuseam_status driver_rows_queue(const gpu *device, const cuseam_plugin_copy_2d *copy, CUstream stream) {
    const driver *cu = device->cu;
    const CUdeviceptr dst = native_pointer(copy->dst), src = native_pointer(copy->src);
    if (copy->rows == 1 || (copy->dst_pitch == copy->row_size && copy->src_pitch == copy->row_size))
        return queue_plain(cu, copy->direction, dst, src, copy->rows * copy->row_size, stream);

    /* cuda.h lets the driver refuse any pitch that it did not choose itself. */
    const CUresult result = queue_pitched(device, copy, stream);
    if (result != CUDA_ERROR_INVALID_VALUE) return driver_check(cu, result, driver_name_copy_2d);
    for (uint64_t row = 0; row < copy->rows; row++)
        CUSEAM_TRY(queue_plain(cu, copy->direction, dst + row * copy->dst_pitch, src + row * copy->src_pitch,
                               copy->row_size, stream));
    return CUSEAM_OK;
}
