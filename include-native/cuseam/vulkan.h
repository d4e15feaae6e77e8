/** @file
 * Buffers, images and semaphores that Vulkan and a device share, with no copy.
 *
 * All of it is inline. It needs Vulkan's headers and Vulkan 1.1 (1.2 for timeline semaphores), but nothing of
 * CUDA's, and calls Vulkan only through the `vkGetInstanceProcAddr` that you give it. Its structs are
 * compiled into your program and so have no `struct_size`. Zero is the default, and source that uses them
 * keeps compiling, but their layout may change: do not pass them between separately built binaries.
 *
 * Whichever call made a shared object, destroy it with the call of its kind, once Vulkan's queues are done
 * with it and before you close either device. What you made yourself stays yours. Each destroy has an
 * `_async` twin that does not wait for the device. Neither knows of Vulkan's queues, nor waits for them.
 */
#ifndef CUSEAM_VULKAN_H
#define CUSEAM_VULKAN_H

#include <cuseam/vulkan_buffer.h>
#include <cuseam/vulkan_device.h>
#include <cuseam/vulkan_image.h>
#include <cuseam/vulkan_memory.h>
#include <cuseam/vulkan_semaphore.h>

#endif
