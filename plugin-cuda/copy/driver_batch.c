#include "copy/driver_batch.h"

/* Copies in one call of the driver. The call's fixed cost is lost among so many, and they fit on the stack.
 */
enum { GROUP_LENGTH = 512 };

typedef struct group {
    CUdeviceptr dst[GROUP_LENGTH], src[GROUP_LENGTH];
    size_t size[GROUP_LENGTH];
    size_t count;
} group;

/* The call refuses a capturing stream and the legacy default stream, whose names are 0 and 1. */
bool driver_batch_call_serves(const driver *cu, CUstream stream, bool capturing) {
    return (cu->copy_batch || cu->copy_batch_indexed) && (uintptr_t)stream > 1 && !capturing;
}

static cuseam_status queue_group(const driver *cu, group *copies, CUstream stream) {
    newer_copy_attributes attributes = {.source_order = NEWER_ACCESS_ORDER_STREAM};
    size_t first = 0, failed = 0;
    if (cu->copy_batch)
        return CU(cu, copy_batch, copies->dst, copies->src, copies->size, copies->count, &attributes, &first,
                  1, stream);
    return CU(cu, copy_batch_indexed, copies->dst, copies->src, copies->size, copies->count, &attributes,
              &first, 1, &failed, stream);
}

cuseam_status driver_batch_queue(const driver *cu, const cuseam_copy_range *ranges, size_t count,
                                 uint64_t least_size, CUstream stream, bool grouped) {
    group copies;
    copies.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].size < least_size) continue;
        const CUdeviceptr dst = native_pointer(ranges[i].dst), src = native_pointer(ranges[i].src);
        if (!grouped) {
            CUSEAM_TRY(CU(cu, copy, dst, src, ranges[i].size, stream));
            continue;
        }
        copies.dst[copies.count] = dst;
        copies.src[copies.count] = src;
        copies.size[copies.count] = ranges[i].size;
        if (++copies.count < GROUP_LENGTH) continue;
        CUSEAM_TRY(queue_group(cu, &copies, stream));
        copies.count = 0;
    }
    return copies.count ? queue_group(cu, &copies, stream) : CUSEAM_OK;
}
