/** @file
 * The library's version and the conventions that every other header follows.
 *
 * - Every function is safe from any thread unless its comment says otherwise. One rule holds for all:
 *   do not destroy a thing while another thread is inside a call that was given it.
 * - Calls take the device (or the instance) first and outputs last. On failure an output handle is null.
 * - Structs that begin with `struct_size` only grow at the end. Set it to `sizeof` the struct and zero
 *   the fields that you do not use: zero is the default, and a null options pointer means all defaults.
 *   An input struct from a newer header is accepted while the fields this library lacks are zero.
 * - A release whose name ends in `_async` never waits. The handle is invalid from the call on, work that is
 *   already on `stream` may still use the thing, and cuseam releases it once `stream` gets here. It is not
 *   allowed on a stream that is being captured, except to free that capture's own cuseam_alloc_async().
 *   After a failure the handle is still valid.
 * - Text is UTF-8. Sizes are in bytes. What a pointer argument points to is not used after the call
 *   returns, unless the comment says so.
 */
#ifndef CUSEAM_BASE_H
#define CUSEAM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUSEAM_VERSION_MAJOR 1 /**< Stays 1: no release breaks a program. */
#define CUSEAM_VERSION_MINOR 1 /**< Rises when the API grows. */
#define CUSEAM_VERSION_PATCH 0 /**< Rises with fixes. */
/** The version of these headers as one number: 1.2.3 is 10203. */
#define CUSEAM_VERSION (CUSEAM_VERSION_MAJOR * 10000 + CUSEAM_VERSION_MINOR * 100 + CUSEAM_VERSION_PATCH)

/** @cond INTERNAL */
#if !defined(CUSEAM_BUILDING_SHARED)
#define CUSEAM_API
#elif defined(_WIN32)
#define CUSEAM_API __declspec(dllexport)
#else
#define CUSEAM_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define CUSEAM_BEGIN_C_ extern "C" {
#define CUSEAM_END_C_ }
#define CUSEAM_ALIGNAS_(n) alignas(n)
#else
#define CUSEAM_BEGIN_C_
#define CUSEAM_END_C_
#define CUSEAM_ALIGNAS_(n) _Alignas(n)
#endif
/** @endcond */

/** A time limit that never passes. A limit of 0 only checks. */
#define CUSEAM_FOREVER UINT64_MAX
/** Milliseconds as a time limit, which is counted in nanoseconds. */
#define CUSEAM_MILLISECONDS(count) (UINT64_C(1000000) * (count))

CUSEAM_BEGIN_C_

/** Returns the loaded library's version, in the form of #CUSEAM_VERSION. */
CUSEAM_API uint32_t cuseam_version(void);

CUSEAM_END_C_
#endif
