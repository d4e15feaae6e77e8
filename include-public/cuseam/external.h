/** @file
 * Memory and semaphores that Vulkan or Direct3D 12 made. `cuseam/vulkan.h` does both sides for you.
 */
#ifndef CUSEAM_EXTERNAL_H
#define CUSEAM_EXTERNAL_H

#include <cuseam/device.h>
#include <cuseam/os_handle.h>

CUSEAM_BEGIN_C_

/** What an OS handle to memory stands for. */
typedef uint32_t cuseam_external_memory_type;
/** Values of #cuseam_external_memory_type. */
enum {
    CUSEAM_EXTERNAL_MEMORY_OPAQUE = 0,        /**< Vulkan's opaque descriptor or Win32 handle. */
    CUSEAM_EXTERNAL_MEMORY_D3D12_HEAP = 1,    /**< A shared `ID3D12Heap`. */
    CUSEAM_EXTERNAL_MEMORY_D3D12_RESOURCE = 2 /**< A shared committed resource; always dedicated. */
};

/** Bits of cuseam_external_memory_desc::flags. */
enum {
    CUSEAM_EXTERNAL_DEDICATED = 1 /**< The allocation is dedicated to one buffer or image, at offset 0. */
};

/** Memory to import. */
typedef struct cuseam_external_memory_desc {
    uint32_t struct_size;             /**< `sizeof` this struct. */
    cuseam_external_memory_type type; /**< Default: opaque. */
    cuseam_os_handle handle;          /**< Stays yours. */
    uint64_t allocation_size;         /**< The whole allocation, not the part that you will map. */
    /** The exporting device. If given, any but this device's is `CUSEAM_ERROR_WRONG_DEVICE`. */
    const cuseam_uuid *device_uuid;
    uint32_t flags;    /**< `CUSEAM_EXTERNAL_` bits. */
    uint32_t reserved; /**< Zero. */
} cuseam_external_memory_desc;

/** Imports an allocation. Map buffers and images from it to use it. */
CUSEAM_API cuseam_status cuseam_external_memory_import(cuseam_device *device,
                                                       const cuseam_external_memory_desc *desc,
                                                       OpaqueCUexternalMemory *memory);

/** What a buffer's offset must be a multiple of: the least that Vulkan asks for. The pointer is aligned only
 * as well as the offset, so a kernel that loads 16 bytes at once needs a multiple of 16. */
#define CUSEAM_EXTERNAL_OFFSET_ALIGNMENT 4

/** Maps `size` bytes at `offset`. cuseam_free() unmaps them, as does destroying `memory`. Mappings of
 * one memory must not overlap; map the whole range once and use cuseam_ptr_add(). */
CUSEAM_API cuseam_status cuseam_external_memory_map_buffer(cuseam_device *device,
                                                           OpaqueCUexternalMemory memory, uint64_t offset,
                                                           uint64_t size, OpaqueCUdeviceptr *buffer);

/** Waits for the device's queued work, and destroys the memory's mappings and then the memory. */
CUSEAM_API cuseam_status cuseam_external_memory_destroy(cuseam_device *device, OpaqueCUexternalMemory memory);

/** Destroys the mappings and the memory once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_external_memory_destroy_async(cuseam_device *device,
                                                              OpaqueCUexternalMemory memory,
                                                              OpaqueCUstream stream);

/** What an OS handle to a semaphore stands for. */
typedef uint32_t cuseam_semaphore_type;
/** Values of #cuseam_semaphore_type. There is no default. */
enum {
    CUSEAM_SEMAPHORE_BINARY = 1,     /**< Vulkan's binary semaphore, as an opaque handle. */
    CUSEAM_SEMAPHORE_TIMELINE = 2,   /**< Vulkan's timeline semaphore, as an opaque handle. */
    CUSEAM_SEMAPHORE_D3D12_FENCE = 3 /**< A shared `ID3D12Fence`. */
};

/** A semaphore to import. */
typedef struct cuseam_semaphore_desc {
    uint32_t struct_size;           /**< `sizeof` this struct. */
    cuseam_semaphore_type type;     /**< Binary, timeline or fence. */
    cuseam_os_handle handle;        /**< Stays yours. */
    const cuseam_uuid *device_uuid; /**< As for memory. */
} cuseam_semaphore_desc;

/** Imports a semaphore. The driver cannot tell if its type is not the one that you say. */
CUSEAM_API cuseam_status cuseam_semaphore_import(cuseam_device *device, const cuseam_semaphore_desc *desc,
                                                 OpaqueCUexternalSemaphore *semaphore);

/** Waits for the device's queued work and destroys the semaphore. */
CUSEAM_API cuseam_status cuseam_semaphore_destroy(cuseam_device *device, OpaqueCUexternalSemaphore semaphore);

/** Destroys the semaphore once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_semaphore_destroy_async(cuseam_device *device,
                                                        OpaqueCUexternalSemaphore semaphore,
                                                        OpaqueCUstream stream);

/** A semaphore with the value to wait for or to signal. */
typedef struct cuseam_semaphore_value {
    OpaqueCUexternalSemaphore semaphore; /**< Which. */
    uint64_t value;                      /**< Ignored for a binary semaphore. */
} cuseam_semaphore_value;

/** The most semaphores in one wait or signal. */
#define CUSEAM_MAX_SEMAPHORE_COUNT 64

/** Makes later work on `stream` wait for all of the semaphores. A binary semaphore's signal must have been
 * submitted already. cuseam cannot release such a wait: signal it before you close the device. */
CUSEAM_API cuseam_status cuseam_semaphore_wait_async(cuseam_device *device,
                                                     const cuseam_semaphore_value *semaphores, size_t count,
                                                     OpaqueCUstream stream);

/** Signals all of the semaphores when `stream` gets here. */
CUSEAM_API cuseam_status cuseam_semaphore_signal_async(cuseam_device *device,
                                                       const cuseam_semaphore_value *semaphores, size_t count,
                                                       OpaqueCUstream stream);

CUSEAM_END_C_
#endif
