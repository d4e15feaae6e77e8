/** @file
 * The way out to the vendor's own API, without its SDK. `cuseam/native.h` adds the types.
 */
#ifndef CUSEAM_INTEROP_H
#define CUSEAM_INTEROP_H

#include <cuseam/device.h>

CUSEAM_BEGIN_C_

/** Opens a device on a live context that another library made, such as FFmpeg's, in place of the GPU's
 * primary context. cuseam never destroys it. Close the device before its owner does: after that, calls give
 * `CUSEAM_ERROR_DEVICE_LOST` for as long as the driver still recognises the old handle. */
CUSEAM_API cuseam_status cuseam_device_open_context(cuseam_instance *instance, cuseam_vendor vendor,
                                                    OpaqueCUcontext context, cuseam_device **device);

/** Gives the native device and its context; either output may be null. Fails with
 * `CUSEAM_ERROR_WRONG_DEVICE` unless the device, and so each of its handles, is `vendor`'s. */
CUSEAM_API cuseam_status cuseam_native_device(cuseam_device *device, cuseam_vendor vendor,
                                              OpaqueCUdevice *native, OpaqueCUcontext *context);

/** Makes the device's context current on this thread, for your own native calls. */
CUSEAM_API cuseam_status cuseam_context_push(cuseam_device *device);

/** Restores the context that this thread had before its matching cuseam_context_push(). */
CUSEAM_API cuseam_status cuseam_context_pop(cuseam_device *device);

/** A function of unknown type. Cast it to the real one before you call it. */
typedef void (*cuseam_native_function)(void);

/** Finds a driver function with the signature that it had in API `version`, such as "cuMemGetInfo" at
 * 3020. Fails with `CUSEAM_ERROR_NOT_FOUND` if the driver, or the instance's cap, is older. */
CUSEAM_API cuseam_status cuseam_native_driver_function(cuseam_device *device, const char *name,
                                                       uint32_t version, cuseam_native_function *function);

/** Finds a function of the compiler that suits the device, such as "nvrtcGetLTOIR". Fails with
 * `CUSEAM_ERROR_NOT_FOUND` if that compiler lacks it or is older than `version`, which may be 0. */
CUSEAM_API cuseam_status cuseam_native_compiler_function(cuseam_device *device, const char *name,
                                                         uint32_t version, cuseam_native_function *function);

/** Finds a function of another library of the vendor's, such as "cublasCreate_v2" of "cublas", so that a
 * program need not link it. `major` is the number in the library's file name, which is its header's major
 * version; with 0 any that suits the driver will do. A copy that the process has loaded is preferred, and
 * else one is looked for where the compiler is. It stays loaded. Fails with `CUSEAM_ERROR_NOT_FOUND`, naming
 * the folders, if there is none or it lacks the function. */
CUSEAM_API cuseam_status cuseam_native_library_function(cuseam_device *device, const char *library,
                                                        uint32_t major, const char *name,
                                                        cuseam_native_function *function);

/** Turns the result of your own driver call into a status and a message that names `call`. A result that
 * ruins the context marks the device as lost. */
CUSEAM_API cuseam_status cuseam_native_status(cuseam_device *device, int32_t result, const char *call);

CUSEAM_END_C_
#endif
