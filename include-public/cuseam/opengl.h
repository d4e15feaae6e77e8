/** @file
 * OpenGL's buffers and textures on a device. It needs no OpenGL header or library: names and targets are
 * OpenGL's own numbers.
 *
 * Register an object once, and map it for each use by the device; OpenGL must leave it alone meanwhile.
 * Unregister it before you delete it or give it new storage. Call all of these with the object's OpenGL
 * context current; without one they fail with `CUSEAM_ERROR_INVALID_STATE`. They need
 * `CUSEAM_FEATURE_OPENGL`.
 */
#ifndef CUSEAM_OPENGL_H
#define CUSEAM_OPENGL_H

#include <cuseam/device.h>

CUSEAM_BEGIN_C_

/** Describes the device that this thread's OpenGL context uses; its `selector` opens it. Fails with
 * `CUSEAM_ERROR_NO_DEVICE` if the context is on a GPU that no plugin drives. */
CUSEAM_API cuseam_status cuseam_opengl_find_device(cuseam_instance *instance, cuseam_device_info *info);

/** Bits of a registration's `flags`. */
enum {
    CUSEAM_OPENGL_READ_ONLY = 1,     /**< The device never writes the object. */
    CUSEAM_OPENGL_WRITE_DISCARD = 2, /**< The device overwrites all of it, so a map may drop its bytes. */
    CUSEAM_OPENGL_SURFACES = 4       /**< cuseam_surface_create() may be given the image's arrays. */
};

/** Registers a buffer object that has its storage. Fails with `CUSEAM_ERROR_WRONG_DEVICE` if the OpenGL
 * context is on another GPU. It may wait for the device, to finish what cuseam_opengl_unregister_async()
 * left. */
CUSEAM_API cuseam_status cuseam_opengl_register_buffer(cuseam_device *device, uint32_t buffer, uint32_t flags,
                                                       OpaqueCUgraphicsResource *resource);

/** The same for a texture or renderbuffer, whose `target` is such as `GL_TEXTURE_2D` or `GL_RENDERBUFFER`.
 * Fails with `CUSEAM_ERROR_UNSUPPORTED` for a format that the driver refuses, such as `GL_RGB10_A2`. */
CUSEAM_API cuseam_status cuseam_opengl_register_image(cuseam_device *device, uint32_t image, uint32_t target,
                                                      uint32_t flags, OpaqueCUgraphicsResource *resource);

/** Waits for the device's queued work and unregisters the object, mapped or not. If the driver wants an
 * OpenGL context for that and this thread has none, it is left for a later call, as below. */
CUSEAM_API cuseam_status cuseam_opengl_unregister(cuseam_device *device, OpaqueCUgraphicsResource resource);

/** Unmaps the object if it is mapped, and unregisters it once `stream` gets here, without waiting. Where the
 * driver wants an OpenGL context for that, the next registration, cuseam_opengl_unregister(), trim or close
 * on a thread that has one finishes it. */
CUSEAM_API cuseam_status cuseam_opengl_unregister_async(cuseam_device *device,
                                                        OpaqueCUgraphicsResource resource,
                                                        OpaqueCUstream stream);

/** The most resources of one map or unmap. */
#define CUSEAM_MAX_OPENGL_COUNT 64

/** Hands all of the resources to the device, or none, without waiting: later work on `stream` follows the
 * OpenGL calls made so far. One call for several is cheaper than one for each. Not allowed under capture. */
CUSEAM_API cuseam_status cuseam_opengl_map(cuseam_device *device, const OpaqueCUgraphicsResource *resources,
                                           size_t count, OpaqueCUstream stream);

/** Hands them back, without waiting: later OpenGL calls follow the work that is on `stream`. Their pointers
 * and arrays end here, and so do the surfaces and textures made of them, which that work may still use. Not
 * allowed under capture. */
CUSEAM_API cuseam_status cuseam_opengl_unmap(cuseam_device *device, const OpaqueCUgraphicsResource *resources,
                                             size_t count, OpaqueCUstream stream);

/** Gives a mapped buffer's memory, which lasts until the unmap; the next map may give another address. `size`
 * may be null. Fails with `CUSEAM_ERROR_INVALID_STATE` while the buffer is not mapped. */
CUSEAM_API cuseam_status cuseam_opengl_buffer(cuseam_device *device, OpaqueCUgraphicsResource resource,
                                              OpaqueCUdeviceptr *memory, uint64_t *size);

/** The same for one mip level of a mapped image. `layer` is an array texture's layer or a cube map's face,
 * and else 0. */
CUSEAM_API cuseam_status cuseam_opengl_array(cuseam_device *device, OpaqueCUgraphicsResource resource,
                                             uint32_t layer, uint32_t level, OpaqueCUarray *array);

CUSEAM_END_C_
#endif
