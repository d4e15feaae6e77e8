/** @file
 * Checked kernel launches.
 */
#ifndef CUSEAM_LAUNCH_H
#define CUSEAM_LAUNCH_H

#include <cuseam/handles.h>
#include <cuseam/launch_macro.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** Bits of cuseam_launch_config::flags. */
enum {
    CUSEAM_LAUNCH_COOPERATIVE = 1, /**< All blocks are resident at once and may synchronise as a grid. */
    /** The kernel may start before the one ahead of it on the stream has ended: a programmatic dependent
     * launch. From sm_90 on it must call `cudaGridDependencySynchronize()` before it touches what that one
     * uses. Where the device cannot do this, and with `CUSEAM_LAUNCH_COOPERATIVE`, it has no effect. */
    CUSEAM_LAUNCH_DEPENDENT = 2
};

/** The shape of a launch. A `y` or `z` of 0 means 1. */
typedef struct cuseam_launch_config {
    uint32_t struct_size; /**< `sizeof` this struct. */
    uint32_t flags;       /**< `CUSEAM_LAUNCH_` bits. */
    uint32_t grid[3];     /**< Blocks in x, y and z. */
    uint32_t block[3];    /**< Threads of a block. */
    uint32_t cluster[3];  /**< Blocks of a cluster, which divide the grid. Default: no clusters. */
    uint32_t shared_size; /**< Dynamic shared memory of a block. Large sizes are opted into for you. */
} cuseam_launch_config;

/** @cond INTERNAL */
/* Saturates, so that the launch is refused and does not cover less than was asked. */
static inline uint32_t cuseam_blocks_(uint64_t count, uint32_t block) {
    const uint64_t blocks = block ? count / block + (count % block != 0) : 0;
    return blocks > UINT32_MAX ? UINT32_MAX : (uint32_t)blocks;
}
/** @endcond */

/** Returns a shape with a thread for each of `width` by `height` items. If there are none, its launch is
 * refused. */
static inline cuseam_launch_config cuseam_grid_2d(uint64_t width, uint64_t height, uint32_t block_width,
                                                  uint32_t block_height) {
    cuseam_launch_config config;
    memset(&config, 0, sizeof config);
    config.struct_size = sizeof config;
    config.grid[1] = cuseam_blocks_(height, block_height);
    config.grid[0] = config.grid[1] ? cuseam_blocks_(width, block_width) : 0;
    config.block[0] = block_width;
    config.block[1] = block_height;
    return config;
}

/** Returns a shape with a thread for each of `count` items, in blocks of `block` threads. */
static inline cuseam_launch_config cuseam_grid_1d(uint64_t count, uint32_t block) {
    return cuseam_grid_2d(count, 1, block, 1);
}

/** Queues a kernel. `arguments[i]` points to a value of `sizes[i]` bytes, which is copied. The count, the
 * sizes and the shape are checked against the kernel and the device before the driver sees them. */
CUSEAM_API cuseam_status cuseam_launch(cuseam_device *device, OpaqueCUfunction function,
                                       const cuseam_launch_config *config, OpaqueCUstream stream,
                                       const void *const *arguments, const size_t *sizes, size_t count);

/** How a kernel fills the device. */
typedef struct cuseam_occupancy {
    uint32_t struct_size;               /**< `sizeof` this struct. */
    uint32_t block_size;                /**< Threads of a block. */
    uint32_t blocks_per_multiprocessor; /**< Blocks that are resident on one multiprocessor. */
    uint32_t grid_size;                 /**< Those on the whole device: the limit of a cooperative launch. */
} cuseam_occupancy;

/** Gives the occupancy of blocks of `block_size` threads with `shared_size` bytes of dynamic shared
 * memory. A `block_size` of 0 asks for the size that fills the device best. */
CUSEAM_API cuseam_status cuseam_function_occupancy(cuseam_device *device, OpaqueCUfunction function,
                                                   uint32_t block_size, uint32_t shared_size,
                                                   cuseam_occupancy *occupancy);

CUSEAM_END_C_

#ifdef __cplusplus
/** @cond INTERNAL */
extern "C++" {
template <typename... Arguments>
inline cuseam_status cuseam_launch_values_(cuseam_device *device, OpaqueCUfunction function,
                                           const cuseam_launch_config &config, OpaqueCUstream stream,
                                           const Arguments &...values) {
    const void *const arguments[] = {__builtin_addressof(values)..., nullptr};
    const size_t sizes[] = {sizeof(Arguments)..., 0};
    return cuseam_launch(device, function, &config, stream, arguments, sizes, sizeof...(values));
}

/* The macro is only a name for these two, so that the call stands in the user's file. GCC would hide a
   warning about a call that a system header's macro makes. */
template <typename... Arguments, typename cuseam_if_<cuseam_copyable_<Arguments...>::value>::type = 0>
inline cuseam_status cuseam_launch_checked_(cuseam_device *device, OpaqueCUfunction function,
                                            const cuseam_launch_config &config, OpaqueCUstream stream,
                                            const Arguments &...values) {
    return cuseam_launch_values_(device, function, config, stream, values...);
}

template <typename... Arguments, typename cuseam_if_<!cuseam_copyable_<Arguments...>::value>::type = 0>
CUSEAM_WARN_("an argument of CUSEAM_LAUNCH is not trivially copyable, but the kernel gets only its bytes; "
             "pass device memory or plain values")
inline cuseam_status cuseam_launch_checked_(cuseam_device *device, OpaqueCUfunction function,
                                            const cuseam_launch_config &config, OpaqueCUstream stream,
                                            const Arguments &...values) {
    return cuseam_launch_values_(device, function, config, stream, values...);
}
}
/** @endcond */
/** `CUSEAM_LAUNCH(device, function, config, stream, a, b, c)` calls cuseam_launch() with the address and
 * size of up to 32 lvalues. `config` is a #cuseam_launch_config by value. In C++, a value that is not
 * trivially copyable, such as a `std::vector`, gets a deprecation warning; cuseam::launch() refuses it. */
#define CUSEAM_LAUNCH cuseam_launch_checked_
#else
/** @cond INTERNAL */
static inline cuseam_status cuseam_launch_values_(cuseam_device *device, OpaqueCUfunction function,
                                                  cuseam_launch_config config, OpaqueCUstream stream,
                                                  const void *const *arguments, const size_t *sizes,
                                                  size_t count) {
    return cuseam_launch(device, function, &config, stream, arguments, sizes, count);
}
/** @endcond */
#define CUSEAM_LAUNCH(device, function, config, ...)                                                         \
    cuseam_launch_values_(device, function, config, CUSEAM_ID_(CUSEAM_FIRST_(__VA_ARGS__, 0)),               \
                          (const void *const[]){CUSEAM_EACH_(CUSEAM_ADDRESS_OF_, __VA_ARGS__) NULL},         \
                          (const size_t[]){CUSEAM_EACH_(CUSEAM_SIZE_OF_, __VA_ARGS__) 0},                    \
                          CUSEAM_COUNT_(__VA_ARGS__) - 1)
#endif

#endif
