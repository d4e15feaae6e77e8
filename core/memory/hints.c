/* Hints about managed memory. */
#include "memory/memory.h"
#include "stream/stream.h"

/* Bad input is refused also where the hint itself is skipped, so a program acts alike on every device. */
static cuseam_status check_hint(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                cuseam_location location, bool *wanted) {
    uint32_t places;
    *wanted = false;
    CUSEAM_TRY(seam_check_location(location));
    if (size == 0) return CUSEAM_OK;
    CUSEAM_TRY(seam_memory_check(device, pointer, size, "pointer", &places));
    if (!(places & CUSEAM_PLACE_MANAGED))
        return SEAM_INVALID("0x%" PRIx64
                            " is not managed memory; hints need memory from cuseam_alloc_managed",
                            SEAM_BITS(pointer));
    *wanted = seam_device_support(device, CUSEAM_FEATURE_MANAGED_HINTS) != CUSEAM_SUPPORT_ABSENT;
    return CUSEAM_OK;
}

cuseam_status cuseam_memory_advise(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                   cuseam_advice advice, cuseam_location location) {
    bool wanted;
    SEAM_ENTER(device);
    if (advice < CUSEAM_ADVICE_SET_READ_MOSTLY || advice > CUSEAM_ADVICE_UNSET_ACCESSED_BY)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_advice", advice);
    CUSEAM_TRY(check_hint(device, pointer, size, location, &wanted));
    return wanted ? SEAM_CALL(device, memory_advise, pointer, size, advice, location) : CUSEAM_OK;
}

cuseam_status cuseam_memory_prefetch(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                     cuseam_location location, OpaqueCUstream stream) {
    bool wanted, capturing;
    SEAM_ENTER(device);
    if (!seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(check_hint(device, pointer, size, location, &wanted));
    /* A prefetch cannot be captured, and the attempt would ruin the capture. */
    CUSEAM_TRY(seam_stream_capturing(device, stream, &capturing));
    return wanted && !capturing ? SEAM_CALL(device, memory_prefetch, pointer, size, location, stream)
                                : CUSEAM_OK;
}
