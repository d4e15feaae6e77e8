/** @file
 * Statuses and error messages. The library never exits or prints, and aborts only if a callback throws.
 */
#ifndef CUSEAM_STATUS_H
#define CUSEAM_STATUS_H

#include <cuseam/base.h>
#include <stdio.h>
#include <stdlib.h>

CUSEAM_BEGIN_C_

/** #CUSEAM_STATUS_LIST has the values. Later releases add more, so treat any other as a failure. */
typedef int32_t cuseam_status;

/** Every status as `X(name, value, meaning)`. */
#define CUSEAM_STATUS_LIST(X)                                                                                \
    X(CUSEAM_OK, 0, "success")                                                                               \
    X(CUSEAM_ERROR_INVALID_ARGUMENT, 1, "an argument is wrong")                                              \
    X(CUSEAM_ERROR_INVALID_HANDLE, 2, "a handle is null, destroyed or unknown to this device")               \
    X(CUSEAM_ERROR_INVALID_STATE, 3, "the call is not allowed now, as under capture or in a callback")       \
    X(CUSEAM_ERROR_UNSUPPORTED, 4, "the device, driver, plugin or library lacks the feature")                \
    X(CUSEAM_ERROR_OUT_OF_MEMORY, 5, "host or device memory ran out; the device is still usable")            \
    X(CUSEAM_ERROR_LIMIT, 6, "a documented limit of cuseam was passed")                                      \
    X(CUSEAM_ERROR_NOT_FOUND, 7, "no kernel, global, function or file has that name")                        \
    X(CUSEAM_ERROR_TIMEOUT, 8, "the time limit passed")                                                      \
    X(CUSEAM_ERROR_SYSTEM, 9, "the operating system refused")                                                \
    X(CUSEAM_ERROR_NO_PLUGIN, 10, "no usable plugin was found")                                              \
    X(CUSEAM_ERROR_NO_DRIVER, 11, "no driver could be loaded")                                               \
    X(CUSEAM_ERROR_DRIVER_STUB, 12, "the toolkit's link-time stub was loaded in place of a driver")          \
    X(CUSEAM_ERROR_DRIVER_TOO_OLD, 13, "the driver is older than the plugin supports")                       \
    X(CUSEAM_ERROR_DRIVER_MISMATCH, 14, "the driver library does not match the kernel module")               \
    X(CUSEAM_ERROR_DRIVER, 15, "the driver failed in another way; the message has its code")                 \
    X(CUSEAM_ERROR_NO_DEVICE, 16, "the driver works, but has no such device")                                \
    X(CUSEAM_ERROR_INVALID_SELECTOR, 17, "the text does not select a device")                                \
    X(CUSEAM_ERROR_WRONG_DEVICE, 18, "the object belongs to another device or vendor")                       \
    X(CUSEAM_ERROR_DEVICE_LOST, 19, "the context is ruined; only closing the device works")                  \
    X(CUSEAM_ERROR_FORKED, 20, "the process forked after the device or driver was started")                  \
    X(CUSEAM_ERROR_NO_COMPILER, 21, "no compiler suits the target")                                          \
    X(CUSEAM_ERROR_COMPILE, 22, "the source does not compile; the message has the log")                      \
    X(CUSEAM_ERROR_INVALID_CODE, 23, "a cubin, fatbin or PTX is damaged or not for this device")             \
    X(CUSEAM_ERROR_PEER_LOST, 24, "the other process died or let go")                                        \
    X(CUSEAM_ERROR_INVALID_MESSAGE, 25, "what arrived on a channel is not a valid message")                  \
    X(CUSEAM_ERROR_FOREIGN, 26, "another library failed, such as Vulkan; for cuseam_set_last_error")

/** @cond INTERNAL */
#define CUSEAM_STATUS_VALUE_(name, value, meaning) name = (value),
enum { CUSEAM_STATUS_LIST(CUSEAM_STATUS_VALUE_) };
/** @endcond */

/** Returns the status's name, such as "CUSEAM_ERROR_NO_DRIVER". Never null. */
CUSEAM_API const char *cuseam_status_name(cuseam_status status);

/** Returns the message of this thread's last failure: what failed, the native code and what to do.
 * Never null. Read it before your next call: only a destroy, free or close that succeeds keeps it. */
CUSEAM_API const char *cuseam_last_error(void);

/** Sets this thread's message and returns `status`, so that your own helpers can fail as cuseam does. */
CUSEAM_API cuseam_status cuseam_set_last_error(cuseam_status status, const char *message);

/** Runs `call`, and returns its status from the enclosing function if it failed. */
#define CUSEAM_TRY(call)                                                                                     \
    do {                                                                                                     \
        const cuseam_status cuseam_try_status_ = (call);                                                     \
        if (cuseam_try_status_ != CUSEAM_OK) return cuseam_try_status_;                                      \
    } while (0)

/** Runs `call`. If it failed, prints the place and the message and aborts, with or without `NDEBUG`. */
#define CUSEAM_ASSERT_OK(call) cuseam_assert_ok_((call), #call, __FILE__, __LINE__)

/** @cond INTERNAL */
static inline void cuseam_assert_ok_(cuseam_status status, const char *call, const char *file, int line) {
    if (status == CUSEAM_OK) return;
    (void)fprintf(stderr, "%s:%d: %s: %s: %s\n", file, line, call, cuseam_status_name(status),
                  cuseam_last_error());
    abort();
}
/** @endcond */

CUSEAM_END_C_
#endif
