/** @file
 * Handles: structs of bytes with a fixed size and alignment, whose bits are the native handle's.
 *
 * All zero is the null handle, and destroying it does nothing. A device knows the handles that it made or
 * borrowed; any other gives `CUSEAM_ERROR_INVALID_HANDLE` and never reaches the driver. The driver may
 * give a destroyed handle's bits to a later object, and the old handle then names the new object.
 */
#ifndef CUSEAM_HANDLES_H
#define CUSEAM_HANDLES_H

#include <cuseam/base.h>
#include <string.h>

CUSEAM_BEGIN_C_

/** The plugins, options and log of one user of the library. */
typedef struct cuseam_instance cuseam_instance;
/** An open GPU, or the host device. */
typedef struct cuseam_device cuseam_device;

/** A GPU as its driver numbers it. */
typedef struct OpaqueCUdevice {
    CUSEAM_ALIGNAS_(4) unsigned char bytes[4]; /**< The native bits. */
} OpaqueCUdevice;

/** A device's primary context. */
typedef struct OpaqueCUcontext {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUcontext;

/** An address that the device can use. */
typedef struct OpaqueCUdeviceptr {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUdeviceptr;

/** The physical memory behind exportable or imported memory. */
typedef struct OpaqueCUmemGenericAllocationHandle {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUmemGenericAllocationHandle;

/** A queue of work. The null stream is the default stream. */
typedef struct OpaqueCUstream {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUstream;

/** A point in a stream. */
typedef struct OpaqueCUevent {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUevent;

/** Loaded kernels and globals. */
typedef struct OpaqueCUmodule {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUmodule;

/** A kernel. */
typedef struct OpaqueCUfunction {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUfunction;

/** Captured work, ready to replay. */
typedef struct OpaqueCUgraphExec {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUgraphExec;

/** Memory that a graphics API allocated. */
typedef struct OpaqueCUexternalMemory {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUexternalMemory;

/** A semaphore that a graphics API created. */
typedef struct OpaqueCUexternalSemaphore {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUexternalSemaphore;

/** An image with all its mip levels. */
typedef struct OpaqueCUmipmappedArray {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUmipmappedArray;

/** One mip level of an image. */
typedef struct OpaqueCUarray {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUarray;

/** What a kernel takes as `cudaSurfaceObject_t`. */
typedef struct OpaqueCUsurfObject {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUsurfObject;

/** What a kernel takes as `cudaTextureObject_t`. */
typedef struct OpaqueCUtexObject {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUtexObject;

/** A buffer or texture of OpenGL's that is registered with a device. */
typedef struct OpaqueCUgraphicsResource {
    CUSEAM_ALIGNAS_(8) unsigned char bytes[8]; /**< The native bits. */
} OpaqueCUgraphicsResource;

/** Whether a handle of any kind is null. */
#define CUSEAM_IS_NULL(handle) (memcmp((handle).bytes, "\0\0\0\0\0\0\0", sizeof((handle).bytes)) == 0)

/** The default stream, as an expression. */
#ifdef __cplusplus
#define CUSEAM_DEFAULT_STREAM (OpaqueCUstream{})
#else
#define CUSEAM_DEFAULT_STREAM ((OpaqueCUstream){{0}})
#endif

/** Returns a pointer's address as a number. */
static inline uint64_t cuseam_ptr_address(OpaqueCUdeviceptr pointer) {
    uint64_t address;
    memcpy(&address, &pointer, sizeof address);
    return address;
}

/** Returns the pointer with this address, such as a tensor's `data_ptr()`. It needs no borrowing. */
static inline OpaqueCUdeviceptr cuseam_ptr_from_address(uint64_t address) {
    OpaqueCUdeviceptr pointer;
    memcpy(&pointer, &address, sizeof pointer);
    return pointer;
}

/** Returns `pointer` moved by `bytes`. The call that uses the result checks it. */
static inline OpaqueCUdeviceptr cuseam_ptr_add(OpaqueCUdeviceptr pointer, int64_t bytes) {
    return cuseam_ptr_from_address(cuseam_ptr_address(pointer) + (uint64_t)bytes);
}

CUSEAM_END_C_
#endif
