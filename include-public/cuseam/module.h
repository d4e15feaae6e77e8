/** @file
 * Modules, and the kernels and globals in them.
 *
 * Loading code waits for the GPU's queued work, and so does looking up a kernel that needs more stack than
 * the context has. Do both before you make a stream wait for something that this thread has yet to signal.
 */
#ifndef CUSEAM_MODULE_H
#define CUSEAM_MODULE_H

#include <cuseam/compile.h>

CUSEAM_BEGIN_C_

/** The most bytes in a cubin, fatbin or PTX. */
#define CUSEAM_MAX_CODE_SIZE UINT64_C(2147483648)

/** Compiles a source for this device and loads it. Warnings go to the log callback; cuseam_compile() and
 * cuseam_module_load_binary() do the same in two steps and keep them. */
CUSEAM_API cuseam_status cuseam_module_compile(cuseam_device *device, const cuseam_source *source,
                                               OpaqueCUmodule *module);

/** Loads a binary of this device's instance, with its name expressions. */
CUSEAM_API cuseam_status cuseam_module_load_binary(cuseam_device *device, cuseam_binary *binary,
                                                   OpaqueCUmodule *module);

/** Loads a cubin, a fatbin or PTX, which needs no zero byte at its end. Truncated code is refused with
 * `CUSEAM_ERROR_INVALID_CODE` before the driver reads it. */
CUSEAM_API cuseam_status cuseam_module_load(cuseam_device *device, const void *code, uint64_t size,
                                            OpaqueCUmodule *module);

/** Waits for the device's queued work and unloads the module, with its kernels and globals. */
CUSEAM_API cuseam_status cuseam_module_destroy(cuseam_device *device, OpaqueCUmodule module);

/** Unloads the module once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_module_destroy_async(cuseam_device *device, OpaqueCUmodule module,
                                                     OpaqueCUstream stream);

/** Finds a kernel and loads it fully, so that its first launch cannot block. `name` is a name expression of
 * the source, a symbol, or a C++ name that only one kernel has, such as "maths::sum" or "maths::sum<float>".
 * `CUSEAM_ERROR_NOT_FOUND` lists the kernels that have the name or, if none has, all. */
CUSEAM_API cuseam_status cuseam_module_function(cuseam_device *device, OpaqueCUmodule module,
                                                const char *name, OpaqueCUfunction *function);

/** Finds a `__device__` or `__constant__` variable. `size` may be null. */
CUSEAM_API cuseam_status cuseam_module_global(cuseam_device *device, OpaqueCUmodule module, const char *name,
                                              OpaqueCUdeviceptr *pointer, uint64_t *size);

/** Lets this device launch another library's live kernel. Its arguments are checked only where
 * `CUSEAM_FEATURE_ARGUMENT_CHECKS` is native. Loans are counted, as for streams. */
CUSEAM_API cuseam_status cuseam_function_borrow(cuseam_device *device, OpaqueCUfunction function);

/** Ends one loan of a kernel; end them all before its owner unloads it. One with no loan is refused. */
CUSEAM_API cuseam_status cuseam_function_forget(cuseam_device *device, OpaqueCUfunction function);

CUSEAM_END_C_
#endif
