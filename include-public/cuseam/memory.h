/** @file
 * Memory. Every kind is named by an `OpaqueCUdeviceptr` and released by cuseam_free().
 * A size of 0 is refused. New memory's contents are undefined.
 */
#ifndef CUSEAM_MEMORY_H
#define CUSEAM_MEMORY_H

#include <cuseam/device.h>
#include <cuseam/os_handle.h>

CUSEAM_BEGIN_C_

/** Where memory lives. */
typedef uint32_t cuseam_location;
/** Values of #cuseam_location. */
enum {
    CUSEAM_LOCATION_DEVICE = 0,            /**< On the device that the call is given. */
    CUSEAM_LOCATION_HOST = 1,              /**< In host memory near that device. */
    CUSEAM_LOCATION_HOST_NUMA_BASE = 0x100 /**< Add the number of a NUMA node, below 1024. */
};

/** How memory was made. */
typedef uint32_t cuseam_memory_kind;
/** Values of #cuseam_memory_kind. */
enum {
    CUSEAM_MEMORY_DEVICE = 1,         /**< cuseam_alloc() */
    CUSEAM_MEMORY_PINNED = 2,         /**< cuseam_alloc_pinned() */
    CUSEAM_MEMORY_REGISTERED = 3,     /**< cuseam_memory_register(), cuseam_memory_register_read_only() */
    CUSEAM_MEMORY_MANAGED = 4,        /**< cuseam_alloc_managed() */
    CUSEAM_MEMORY_STREAM_ORDERED = 5, /**< cuseam_alloc_async() */
    CUSEAM_MEMORY_EXPORTABLE = 6,     /**< cuseam_alloc_exportable() */
    CUSEAM_MEMORY_IMPORTED = 7,       /**< cuseam_memory_import(), or received on a channel */
    CUSEAM_MEMORY_EXTERNAL = 8,       /**< cuseam_external_memory_map_buffer() */
    CUSEAM_MEMORY_GLOBAL = 9,         /**< cuseam_module_global(); released with its module */
    CUSEAM_MEMORY_GROWABLE = 10,      /**< cuseam_alloc_growable() */
    CUSEAM_MEMORY_OPENGL = 11         /**< cuseam_opengl_buffer(); released by the unmap */
};

/** Bits of cuseam_memory_info::flags and cuseam_exported_memory::flags. */
enum {
    /** The device may only read it. A copy or fill that would write to it fails with
     * `CUSEAM_ERROR_INVALID_ARGUMENT`; a kernel that does so faults. */
    CUSEAM_MEMORY_FLAG_READ_ONLY = 1
};

/** Allocates device memory, aligned to at least 256 bytes. */
CUSEAM_API cuseam_status cuseam_alloc(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory);

/** Allocates page-locked host memory that the device can use too. `host` may be null. */
CUSEAM_API cuseam_status cuseam_alloc_pinned(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory,
                                             void **host);

/** Allocates memory that moves between host and device on demand. `host` may be null. */
CUSEAM_API cuseam_status cuseam_alloc_managed(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory,
                                              void **host);

/** Allocates memory that work queued on `stream` from now on may use, from the device's own pool.
 * Under capture the memory is the graph's: only work in that capture may use it, and cuseam_free_async() must
 * free it there, or the end of the capture fails. */
CUSEAM_API cuseam_status cuseam_alloc_async(cuseam_device *device, uint64_t size, OpaqueCUstream stream,
                                            OpaqueCUdeviceptr *memory);

/** Sets how many unused bytes the pool of cuseam_alloc_async() may keep past a sync. The default is 1/32 of
 * the device's memory, and at most 1 GiB. They also go at cuseam_device_trim(), and when memory runs out.
 * A device without a pool notes the limit and keeps nothing. */
CUSEAM_API cuseam_status cuseam_pool_set_limit(cuseam_device *device, uint64_t size);

/** Allocates memory that other processes and Vulkan can import. It takes `size` rounded up to the
 * location's granularity; copies are checked against `size` itself. */
CUSEAM_API cuseam_status cuseam_alloc_exportable(cuseam_device *device, uint64_t size,
                                                 cuseam_location location, OpaqueCUdeviceptr *memory);

/** Reserves addresses for up to `max_size` bytes of device memory, and takes no memory yet. Its size is 0
 * until cuseam_memory_resize(). Needs `CUSEAM_FEATURE_GROWABLE_MEMORY`. */
CUSEAM_API cuseam_status cuseam_alloc_growable(cuseam_device *device, uint64_t max_size,
                                               OpaqueCUdeviceptr *memory);

/** Sets the size of growable memory, from 0 to its `max_size`. The address and the bytes below both sizes
 * stay, and copies are checked against the new size from now on. After a failure nothing has changed.
 *
 * A growth serves every stream at once, also during a capture, and waits for room as an allocation does.
 * A shrink never waits, and is not allowed while `stream` is captured. What it cuts off is released once
 * `stream` gets here, so work that is already there may still use it; a graph that is replayed later may not.
 * The driver releases whole pieces, so up to a sixteenth of the new size may stay, and less than 64 MiB. */
CUSEAM_API cuseam_status cuseam_memory_resize(cuseam_device *device, OpaqueCUdeviceptr memory, uint64_t size,
                                              OpaqueCUstream stream);

/** Page-locks your own host memory until cuseam_free(), which leaves it allocated. */
CUSEAM_API cuseam_status cuseam_memory_register(cuseam_device *device, void *host, uint64_t size,
                                                OpaqueCUdeviceptr *memory);

/** The same for memory that the device will only read, such as a read-only mapping of a file, which must not
 * shrink meanwhile. Fails with `CUSEAM_ERROR_UNSUPPORTED` without `CUSEAM_FEATURE_READ_ONLY_REGISTRATION`;
 * cuseam_upload() takes such memory on every device. */
CUSEAM_API cuseam_status cuseam_memory_register_read_only(cuseam_device *device, const void *host,
                                                          uint64_t size, OpaqueCUdeviceptr *memory);

/** Waits for the device's queued work and releases memory, given its first byte: any but a global, an OpenGL
 * buffer and what was allocated under capture. During a capture on the same GPU the release is put off,
 * except that of registered memory. */
CUSEAM_API cuseam_status cuseam_free(cuseam_device *device, OpaqueCUdeviceptr memory);

/** Releases memory once `stream` gets here, without waiting. It takes what cuseam_free() does, but no
 * registered memory. An allocation that finds no room waits for memory that was given back so. On a stream
 * that is being captured it takes only what cuseam_alloc_async() gave in that capture. */
CUSEAM_API cuseam_status cuseam_free_async(cuseam_device *device, OpaqueCUdeviceptr memory,
                                           OpaqueCUstream stream);

/** One allocation. */
typedef struct cuseam_memory_info {
    uint32_t struct_size;    /**< `sizeof` this struct. */
    cuseam_memory_kind kind; /**< How it was made. */
    OpaqueCUdeviceptr base;  /**< Its first byte. */
    uint64_t size;           /**< The size that was last asked for. */
    /** That size, rounded up if the memory is exportable or imported. If it is growable, all that is
     * reserved. */
    uint64_t allocation_size;
    void *host; /**< Where the host can use it, or null. */
    /** The physical memory, if it is exportable or imported. */
    OpaqueCUmemGenericAllocationHandle allocation;
    cuseam_location location; /**< Where it was placed. */
    uint32_t reserved;        /**< Zero. */
    uint32_t flags;           /**< `CUSEAM_MEMORY_FLAG_` bits. */
    uint32_t reserved2;       /**< Zero. */
} cuseam_memory_info;

/** Describes the allocation of this device that holds `pointer`. */
CUSEAM_API cuseam_status cuseam_memory_get_info(cuseam_device *device, OpaqueCUdeviceptr pointer,
                                                cuseam_memory_info *info);

/** Gives the unit in which exportable memory is allocated at `location`. */
CUSEAM_API cuseam_status cuseam_memory_granularity(cuseam_device *device, cuseam_location location,
                                                   uint64_t *granularity);

/** Rounds `size` up to a multiple of `granularity`; 0 stays 0. Returns false, and stores 0, if the
 * granularity is 0 or the result does not fit. Works before the library is loaded. */
static inline bool cuseam_round_up(uint64_t size, uint64_t granularity, uint64_t *rounded) {
    if (!rounded) return false;
    *rounded = 0;
    if (granularity == 0) return false;
    const uint64_t missing = (granularity - size % granularity) % granularity;
    if (missing > UINT64_MAX - size) return false;
    *rounded = size + missing;
    return true;
}

/** All that another process or API needs to import memory. */
typedef struct cuseam_exported_memory {
    uint32_t struct_size;     /**< `sizeof` this struct. */
    cuseam_location location; /**< Where it lives. */
    cuseam_os_handle handle;  /**< An opaque descriptor or Win32 handle. */
    uint64_t size;            /**< The size that was asked for. */
    uint64_t allocation_size; /**< The rounded size: Vulkan's `allocationSize`. */
    cuseam_uuid device_uuid;  /**< The device that can import it. */
    /** An export gives 0. Set #CUSEAM_MEMORY_FLAG_READ_ONLY to import it for reading only, which needs
     * `CUSEAM_FEATURE_READ_ONLY_IMPORT`. That guards against mistakes: the handle itself allows writing. */
    uint32_t flags;
    uint32_t reserved; /**< Zero. */
} cuseam_exported_memory;

/** Returns a new OS handle to `memory`, which the caller closes. The handle keeps the memory alive, even
 * after cuseam_free(). Fails with `CUSEAM_ERROR_INVALID_ARGUMENT` unless this device made the memory with
 * cuseam_alloc_exportable(). */
CUSEAM_API cuseam_status cuseam_memory_export(cuseam_device *device, OpaqueCUdeviceptr memory,
                                              cuseam_exported_memory *exported);

/** Maps memory that cuseam_memory_export() described, in this process or another. Fails with
 * `CUSEAM_ERROR_WRONG_DEVICE`, before any import, unless the UUID is this device's. */
CUSEAM_API cuseam_status cuseam_memory_import(cuseam_device *device, const cuseam_exported_memory *exported,
                                              OpaqueCUdeviceptr *memory);

/** A hint about managed memory. */
typedef uint32_t cuseam_advice;
/** Values of #cuseam_advice. */
enum {
    CUSEAM_ADVICE_SET_READ_MOSTLY = 1,          /**< Keep a copy wherever it is read. */
    CUSEAM_ADVICE_UNSET_READ_MOSTLY = 2,        /**< Undo that. */
    CUSEAM_ADVICE_SET_PREFERRED_LOCATION = 3,   /**< Keep it at the location. */
    CUSEAM_ADVICE_UNSET_PREFERRED_LOCATION = 4, /**< Undo that. */
    CUSEAM_ADVICE_SET_ACCESSED_BY = 5,          /**< Keep it mapped for the location. */
    CUSEAM_ADVICE_UNSET_ACCESSED_BY = 6         /**< Undo that. */
};

/** Advises the driver about managed memory. A device that takes no hints skips it and succeeds. */
CUSEAM_API cuseam_status cuseam_memory_advise(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                              cuseam_advice advice, cuseam_location location);

/** Moves managed memory to `location`, in stream order. A device that takes no hints skips it. */
CUSEAM_API cuseam_status cuseam_memory_prefetch(cuseam_device *device, OpaqueCUdeviceptr pointer,
                                                uint64_t size, cuseam_location location,
                                                OpaqueCUstream stream);

CUSEAM_END_C_
#endif
