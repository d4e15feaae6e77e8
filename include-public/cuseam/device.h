/** @file
 * Devices: list, select, open, and ask what they can do.
 */
#ifndef CUSEAM_DEVICE_H
#define CUSEAM_DEVICE_H

#include <cuseam/instance.h>

CUSEAM_BEGIN_C_

/** A device's identity across APIs and processes: Vulkan's `deviceUUID`. All zero matches nothing. */
typedef struct cuseam_uuid {
    uint8_t bytes[16]; /**< In the order in which they are printed. */
} cuseam_uuid;

/** A UUID as text, which is also a selector. */
typedef struct cuseam_uuid_text {
    char text[40]; /**< Lower-case digits with dashes, and a zero byte. */
} cuseam_uuid_text;

/** Returns a UUID as text. Works before the library is loaded. */
static inline cuseam_uuid_text cuseam_uuid_format(cuseam_uuid uuid) {
    cuseam_uuid_text result = {{0}};
    char *at = result.text;
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
        *at++ = "0123456789abcdef"[uuid.bytes[i] >> 4];
        *at++ = "0123456789abcdef"[uuid.bytes[i] & 15];
    }
    return result;
}

/** Something that a device may or may not do. #CUSEAM_FEATURE_LIST has the values. */
typedef uint32_t cuseam_feature;

/** Every feature as `X(name, value, key)`. The key is its name in `cuseam info --json`. */
#define CUSEAM_FEATURE_LIST(X)                                                                               \
    X(CUSEAM_FEATURE_KERNELS, 0, "kernels")                                                                  \
    X(CUSEAM_FEATURE_ARGUMENT_CHECKS, 1, "argument_checks")                                                  \
    X(CUSEAM_FEATURE_COOPERATIVE_LAUNCH, 2, "cooperative_launch")                                            \
    X(CUSEAM_FEATURE_CLUSTER_LAUNCH, 3, "cluster_launch")                                                    \
    X(CUSEAM_FEATURE_GRAPHS, 4, "graphs")                                                                    \
    X(CUSEAM_FEATURE_HOST_FUNCTIONS, 5, "host_functions")                                                    \
    X(CUSEAM_FEATURE_REGISTERED_MEMORY, 6, "registered_memory")                                              \
    X(CUSEAM_FEATURE_MANAGED_MEMORY, 7, "managed_memory")                                                    \
    X(CUSEAM_FEATURE_MANAGED_HINTS, 8, "managed_hints")                                                      \
    X(CUSEAM_FEATURE_STREAM_ORDERED_MEMORY, 9, "stream_ordered_memory")                                      \
    X(CUSEAM_FEATURE_EXPORTABLE_MEMORY, 10, "exportable_memory")                                             \
    X(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY, 11, "exportable_host_memory")                                   \
    X(CUSEAM_FEATURE_COPY_BATCH, 12, "copy_batch")                                                           \
    X(CUSEAM_FEATURE_EXTERNAL_MEMORY, 13, "external_memory")                                                 \
    X(CUSEAM_FEATURE_EXTERNAL_IMAGES, 14, "external_images")                                                 \
    X(CUSEAM_FEATURE_EXTERNAL_SEMAPHORES, 15, "external_semaphores")                                         \
    X(CUSEAM_FEATURE_TIMELINES, 16, "timelines")                                                             \
    X(CUSEAM_FEATURE_READ_ONLY_REGISTRATION, 17, "read_only_registration")                                   \
    X(CUSEAM_FEATURE_READ_ONLY_IMPORT, 18, "read_only_import")                                               \
    X(CUSEAM_FEATURE_GROWABLE_MEMORY, 19, "growable_memory")                                                 \
    X(CUSEAM_FEATURE_IMAGES, 20, "images")                                                                   \
    X(CUSEAM_FEATURE_PACKED_10_BIT, 21, "packed_10_bit")                                                     \
    X(CUSEAM_FEATURE_OPENGL, 22, "opengl")

/** @cond INTERNAL */
#define CUSEAM_FEATURE_VALUE_(name, value, key) name = (value),
enum { CUSEAM_FEATURE_LIST(CUSEAM_FEATURE_VALUE_) };
/** @endcond */

/** How a device has a feature. The driver and the device decide it, never the SDK that built the plugin. */
typedef uint32_t cuseam_support;
/** Values of #cuseam_support. */
enum {
    CUSEAM_SUPPORT_ABSENT = 0,   /**< Its calls fail with `CUSEAM_ERROR_UNSUPPORTED`; hints are skipped. */
    CUSEAM_SUPPORT_EMULATED = 1, /**< The same result by other means, perhaps more slowly. */
    CUSEAM_SUPPORT_NATIVE = 2    /**< The driver does it. */
};

/** What is known of a device without opening it. Text that does not apply is empty. */
typedef struct cuseam_device_info {
    uint32_t struct_size;       /**< `sizeof` this struct. */
    cuseam_vendor vendor;       /**< Whose native handles it has. */
    char selector[48];          /**< What opens it, such as "cuda:0". */
    char name[256];             /**< The product's name. */
    char arch[64];              /**< The compile target, such as "sm_90". */
    char pci_address[32];       /**< Such as "0000:3b:00.0". */
    cuseam_uuid uuid;           /**< A MIG instance has its own. */
    uint8_t luid[8];            /**< The adapter's LUID on Windows, else zero. */
    uint64_t memory_size;       /**< All of its memory. */
    uint64_t native_features;   /**< Bit `UINT64_C(1) << feature` for each native one. */
    uint64_t emulated_features; /**< The same for emulated ones. */
    uint32_t compute_major;     /**< The compute capability's first number. */
    uint32_t compute_minor;     /**< Its second. */
    uint32_t driver_version;    /**< The driver API in use, after any cap: 12080 is 12.8. */
    uint32_t sdk_version;       /**< The SDK that built the plugin. */
} cuseam_device_info;

/** Starts every plugin's driver and counts the devices. The host device is always there, and last. */
CUSEAM_API cuseam_status cuseam_instance_device_count(cuseam_instance *instance, size_t *count);

/** Describes one of those devices without opening it. */
CUSEAM_API cuseam_status cuseam_instance_device_info(cuseam_instance *instance, size_t index,
                                                     cuseam_device_info *info);

/** Opens a device. `selector` is "cuda", "cuda:1", "hip:0", "host", a UUID (with or without dashes and a
 * "GPU-" or "MIG-" prefix), or "any": a GPU if one opens, else the host. No other gives the host in place
 * of a GPU, and "host" touches no plugin or driver. Each call gives a device with its own handles.
 * To learn why "any" gave the host, ask for "cuda".
 * Opening a GPU loads a kernel, and so waits for the work that this process has queued there. */
CUSEAM_API cuseam_status cuseam_device_open(cuseam_instance *instance, const char *selector,
                                            cuseam_device **device);

/** Ends waits on the device's timelines, waits for its other work and releases all that it owns. If part
 * of that fails, the rest still runs and the first failure is returned. While another device on the same GPU
 * has an unmet wait, it waits only for this device's own streams and leaves the releases pending. It succeeds
 * on a lost device and in a forked child. Null does nothing. */
CUSEAM_API cuseam_status cuseam_device_close(cuseam_device *device);

/** Describes an open device. */
CUSEAM_API cuseam_status cuseam_device_get_info(cuseam_device *device, cuseam_device_info *info);

/** Says how the device has `feature`. One that this library does not know is absent. */
CUSEAM_API cuseam_status cuseam_device_feature(cuseam_device *device, cuseam_feature feature,
                                               cuseam_support *support);

/** A key of cuseam_device_attribute(). */
typedef uint32_t cuseam_attribute;
/** Values of #cuseam_attribute. */
enum {
    CUSEAM_ATTRIBUTE_FREE_MEMORY = 1,         /**< Bytes that are free now. */
    CUSEAM_ATTRIBUTE_MULTIPROCESSORS = 2,     /**< On the host device, the CPUs. */
    CUSEAM_ATTRIBUTE_WARP_SIZE = 3,           /**< Threads in a warp. */
    CUSEAM_ATTRIBUTE_MAX_BLOCK_THREADS = 4,   /**< Threads in a block. */
    CUSEAM_ATTRIBUTE_MAX_BLOCK_X = 5,         /**< A block's width. */
    CUSEAM_ATTRIBUTE_MAX_BLOCK_Y = 6,         /**< A block's height. */
    CUSEAM_ATTRIBUTE_MAX_BLOCK_Z = 7,         /**< A block's depth. */
    CUSEAM_ATTRIBUTE_MAX_GRID_X = 8,          /**< A grid's width in blocks. */
    CUSEAM_ATTRIBUTE_MAX_GRID_Y = 9,          /**< A grid's height. */
    CUSEAM_ATTRIBUTE_MAX_GRID_Z = 10,         /**< A grid's depth. */
    CUSEAM_ATTRIBUTE_MAX_SHARED_MEMORY = 11,  /**< Bytes for a block, with the opt-in. */
    CUSEAM_ATTRIBUTE_L2_CACHE_SIZE = 12,      /**< Bytes. */
    CUSEAM_ATTRIBUTE_INTEGRATED = 13,         /**< 1 if the device's memory is the host's. */
    CUSEAM_ATTRIBUTE_CONCURRENT_MANAGED = 14, /**< 1 if the host may use managed memory under a kernel. */
    CUSEAM_ATTRIBUTE_TEXTURE_ALIGNMENT = 15,  /**< A texture's memory begins at a multiple of this. */
    CUSEAM_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT = 16, /**< Its pitch is a multiple of this. */
    CUSEAM_ATTRIBUTE_POOL_USED = 17,               /**< Bytes from cuseam_alloc_async() that are not freed. */
    CUSEAM_ATTRIBUTE_POOL_KEPT = 18,               /**< Bytes that the pool holds beside those. */
    CUSEAM_ATTRIBUTE_POOL_PEAK = 19,               /**< The most bytes that were in use at once. */
    CUSEAM_ATTRIBUTE_POOL_LIMIT = 20,              /**< See cuseam_pool_set_limit(). */
    CUSEAM_ATTRIBUTE_NATIVE_BASE = 0x10000 /**< Add the vendor's own number: a `CUdevice_attribute`. */
};

/** Reads one attribute. Fails with `CUSEAM_ERROR_UNSUPPORTED` if the device or driver does not know it. */
CUSEAM_API cuseam_status cuseam_device_attribute(cuseam_device *device, cuseam_attribute key, int64_t *value);

/** Waits for all work in the device's context, other libraries' too. Not allowed during a capture. */
CUSEAM_API cuseam_status cuseam_device_sync(cuseam_device *device);

/** Waits for the releases that are pending on this GPU and finishes them, and gives the memory that cuseam
 * keeps for reuse back to the driver. Releases that an open capture has put off stay pending. */
CUSEAM_API cuseam_status cuseam_device_trim(cuseam_device *device);

CUSEAM_END_C_
#endif
