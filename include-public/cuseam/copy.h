/** @file
 * Copies and fills, ordered on a stream.
 *
 * Device ranges are checked first, in other libraries' allocations too. An address in no allocation gives
 * `CUSEAM_ERROR_INVALID_HANDLE`, and a range past its allocation's end `CUSEAM_ERROR_INVALID_ARGUMENT`.
 * A size of 0 copies nothing and succeeds. A call waits for its stream only with pageable memory, or when
 * the driver's queue for that stream is full. On HIP and MUSA, a copy from host to host may wait too.
 */
#ifndef CUSEAM_COPY_H
#define CUSEAM_COPY_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** Copies from the host. Pageable memory is yours again when the call returns, for which the call may
 * have to wait for the stream; it is refused under capture. Pinned memory is read in stream order. */
CUSEAM_API cuseam_status cuseam_upload(cuseam_device *device, OpaqueCUdeviceptr dst, const void *src,
                                       uint64_t size, OpaqueCUstream stream);

/** Copies to the host. The bytes are there once the stream is synchronised. With pageable memory the call
 * may wait for the stream, and is refused under capture. */
CUSEAM_API cuseam_status cuseam_download(cuseam_device *device, void *dst, OpaqueCUdeviceptr src,
                                         uint64_t size, OpaqueCUstream stream);

/** Copies between ranges that do not overlap. Either may be on another GPU of the same vendor; peer access
 * is turned on where there is any. */
CUSEAM_API cuseam_status cuseam_copy(cuseam_device *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src,
                                     uint64_t size, OpaqueCUstream stream);

/** As cuseam_upload(), for `rows` rows of `row_size` bytes. A pitch is the number of bytes from
 * one row's start to the next, and at least `row_size`. Padding is neither read nor written, and the last row
 * needs none. With no rows or a `row_size` of 0, it copies nothing and succeeds. */
CUSEAM_API cuseam_status cuseam_upload_2d(cuseam_device *device, OpaqueCUdeviceptr dst, uint64_t dst_pitch,
                                          const void *src, uint64_t src_pitch, uint64_t row_size,
                                          uint64_t rows, OpaqueCUstream stream);

/** As cuseam_download(), for rows as in cuseam_upload_2d(). */
CUSEAM_API cuseam_status cuseam_download_2d(cuseam_device *device, void *dst, uint64_t dst_pitch,
                                            OpaqueCUdeviceptr src, uint64_t src_pitch, uint64_t row_size,
                                            uint64_t rows, OpaqueCUstream stream);

/** As cuseam_copy(), for rows as in cuseam_upload_2d(). The two ends' rows may interleave, as long
 * as they share no byte. */
CUSEAM_API cuseam_status cuseam_copy_2d(cuseam_device *device, OpaqueCUdeviceptr dst, uint64_t dst_pitch,
                                        OpaqueCUdeviceptr src, uint64_t src_pitch, uint64_t row_size,
                                        uint64_t rows, OpaqueCUstream stream);

/** Fills `size` bytes with a value that fits in `value_size` bytes: 1, 2 or 4. The address and `size` must be
 * multiples of that. */
CUSEAM_API cuseam_status cuseam_fill(cuseam_device *device, OpaqueCUdeviceptr dst, uint32_t value,
                                     uint32_t value_size, uint64_t size, OpaqueCUstream stream);

/** One copy of a batch. */
typedef struct cuseam_copy_range {
    OpaqueCUdeviceptr dst; /**< Where to. */
    OpaqueCUdeviceptr src; /**< Where from. */
    uint64_t size;         /**< How many bytes. */
} cuseam_copy_range;

/** The most copies in a batch. */
#define CUSEAM_MAX_BATCH_COUNT 16777216

/** Runs many copies as one step of the stream, in no order among themselves: none may write what another
 * reads or writes. A bad range is named by its index, and then nothing is copied. The array is yours again
 * when the call returns. */
CUSEAM_API cuseam_status cuseam_copy_batch(cuseam_device *device, const cuseam_copy_range *ranges,
                                           size_t count, OpaqueCUstream stream);

CUSEAM_END_C_
#endif
