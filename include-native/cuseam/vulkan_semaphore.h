/** @file
 * Semaphores that Vulkan and a device share. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_SEMAPHORE_H
#define CUSEAM_VULKAN_SEMAPHORE_H

#include <cuseam/vulkan_device.h>

CUSEAM_BEGIN_C_

/** A shared semaphore. */
typedef struct cuseam_vulkan_semaphore {
    VkSemaphore semaphore;              /**< For Vulkan's submissions and host waits. Null if you made it. */
    OpaqueCUexternalSemaphore external; /**< For cuseam_semaphore_wait_async() and its twin. */
} cuseam_vulkan_semaphore;

/** @cond INTERNAL */
static inline cuseam_status cuseam_vulkan_semaphore_check_(VkSemaphoreType type) {
    if (type == VK_SEMAPHORE_TYPE_BINARY || type == VK_SEMAPHORE_TYPE_TIMELINE) return CUSEAM_OK;
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT, "%d is not a VkSemaphoreType", (int)type);
}
/** @endcond */

/** Returns a new OS handle to an exportable semaphore, which the caller closes. Send it with
 * cuseam_channel_send_with_handles(). On Windows, Vulkan exports a semaphore only once, and sharing it
 * counts. */
static inline cuseam_status cuseam_vulkan_semaphore_export(const cuseam_vulkan *vulkan, VkSemaphore semaphore,
                                                           cuseam_os_handle *handle) {
    CUSEAM_VULKAN_NOT_NULL_(handle);
    *handle = CUSEAM_OS_HANDLE_NONE;
    CUSEAM_VULKAN_ENTER_SEMAPHORE_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(semaphore);
    CUSEAM_VULKAN_STRUCT_(cuseam_vulkan_semaphore_export_, request, CUSEAM_VULKAN_SEMAPHORE_EXPORT_);
    request.semaphore = semaphore;
    request.handleType = CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE;
    cuseam_vulkan_handle_ made = (cuseam_vulkan_handle_)(intptr_t)CUSEAM_OS_HANDLE_NONE;
    CUSEAM_TRY(
        cuseam_vulkan_status(vulkan->vk_.export_semaphore(vulkan->desc.device, &request, &made),
                             "Vulkan's export of the semaphore, which must have been made exportable,"));
    *handle = (intptr_t)made;
    return CUSEAM_OK;
}

/** Imports your own semaphore, which you made with a `VkExportSemaphoreCreateInfo` for
 * #CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE. */
static inline cuseam_status cuseam_vulkan_semaphore_share(const cuseam_vulkan *vulkan, VkSemaphore yours,
                                                          VkSemaphoreType type,
                                                          cuseam_vulkan_semaphore *semaphore) {
    CUSEAM_VULKAN_OUTPUT_(semaphore);
    CUSEAM_VULKAN_ENTER_SEMAPHORE_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(yours);
    CUSEAM_TRY(cuseam_vulkan_semaphore_check_(type));
    cuseam_semaphore_desc desc;
    CUSEAM_VULKAN_ZERO_(desc);
    desc.struct_size = sizeof desc;
    desc.type = type == VK_SEMAPHORE_TYPE_TIMELINE ? CUSEAM_SEMAPHORE_TIMELINE : CUSEAM_SEMAPHORE_BINARY;
    CUSEAM_TRY(cuseam_vulkan_semaphore_export(vulkan, yours, &desc.handle));
    desc.device_uuid = &vulkan->uuid;
    const cuseam_status status = cuseam_semaphore_import(vulkan->device, &desc, &semaphore->external);
    cuseam_os_handle_close(&desc.handle);
    return status;
}

/** Creates a semaphore for both sides. A timeline starts at `initial_value` and needs the device's
 * `timelineSemaphore` feature. A binary one starts unsignalled, and `initial_value` must be 0. */
static inline cuseam_status cuseam_vulkan_semaphore_create(const cuseam_vulkan *vulkan, VkSemaphoreType type,
                                                           uint64_t initial_value,
                                                           cuseam_vulkan_semaphore *semaphore) {
    CUSEAM_VULKAN_OUTPUT_(semaphore);
    CUSEAM_VULKAN_ENTER_SEMAPHORE_(vulkan);
    CUSEAM_TRY(cuseam_vulkan_semaphore_check_(type));
    if (type == VK_SEMAPHORE_TYPE_BINARY && initial_value != 0)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "a binary semaphore's initial value must be 0");
    const VkSemaphoreTypeCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, type,
                                                initial_value};
    const void *chain =
        type == VK_SEMAPHORE_TYPE_TIMELINE ? &timeline : NULL; /* Vulkan 1.1 lacks the struct */

    const VkPhysicalDeviceExternalSemaphoreInfo question = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, chain,
        CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE};
    CUSEAM_VULKAN_STRUCT_(VkExternalSemaphoreProperties, answer,
                          VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES);
    vulkan->vk_.semaphore_support(vulkan->desc.physical_device, &question, &answer);
    if (!(answer.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT))
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED, "Vulkan's driver cannot share a %s semaphore",
                                   chain ? "timeline" : "binary");

    const VkExportSemaphoreCreateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, chain,
                                                    CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exportable, 0};
    VkSemaphore made = VK_NULL_HANDLE;
    CUSEAM_TRY(cuseam_vulkan_status(
        vulkan->vk_.create_semaphore(vulkan->desc.device, &info, vulkan->desc.allocator, &made),
        "vkCreateSemaphore"));
    const cuseam_status status = cuseam_vulkan_semaphore_share(vulkan, made, type, semaphore);
    if (status == CUSEAM_OK)
        semaphore->semaphore = made;
    else
        vulkan->vk_.destroy_semaphore(vulkan->desc.device, made, vulkan->desc.allocator);
    return status;
}

/** As cuseam_vulkan_buffer_destroy(). It never returns while a stream waits for a value that nobody signals.
 */
static inline cuseam_status cuseam_vulkan_semaphore_destroy(const cuseam_vulkan *vulkan,
                                                            cuseam_vulkan_semaphore *semaphore) {
    if (!semaphore || (!semaphore->semaphore && CUSEAM_IS_NULL(semaphore->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    const cuseam_status status = cuseam_semaphore_destroy(vulkan->device, semaphore->external);
    vulkan->vk_.destroy_semaphore(vulkan->desc.device, semaphore->semaphore, vulkan->desc.allocator);
    CUSEAM_VULKAN_ZERO_(*semaphore);
    return status;
}

/** As cuseam_vulkan_buffer_destroy_async(). The waits and signals that are on `stream` still happen, since
 * the device's import keeps the semaphore's state alive. But Vulkan can signal it no more: first give it
 * every value that a stream waits for, or that stream never goes on. */
static inline cuseam_status cuseam_vulkan_semaphore_destroy_async(const cuseam_vulkan *vulkan,
                                                                  cuseam_vulkan_semaphore *semaphore,
                                                                  OpaqueCUstream stream) {
    if (!semaphore || (!semaphore->semaphore && CUSEAM_IS_NULL(semaphore->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    CUSEAM_TRY(cuseam_semaphore_destroy_async(vulkan->device, semaphore->external, stream));
    vulkan->vk_.destroy_semaphore(vulkan->desc.device, semaphore->semaphore, vulkan->desc.allocator);
    CUSEAM_VULKAN_ZERO_(*semaphore);
    return CUSEAM_OK;
}

/** @cond INTERNAL */
typedef cuseam_status cuseam_vulkan_semaphore_call_(cuseam_device *, const cuseam_semaphore_value *, size_t,
                                                    OpaqueCUstream);

static inline cuseam_status cuseam_vulkan_semaphore_queue_(cuseam_vulkan_semaphore_call_ *call,
                                                           const cuseam_vulkan *vulkan,
                                                           const cuseam_vulkan_semaphore *semaphore,
                                                           uint64_t value, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    if (!semaphore) return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT, "`semaphore` is null");
    const cuseam_semaphore_value one = {semaphore->external, value};
    return call(vulkan->device, &one, 1, stream);
}
/** @endcond */

/** cuseam_semaphore_wait_async() for one semaphore. */
static inline cuseam_status cuseam_vulkan_wait_async(const cuseam_vulkan *vulkan,
                                                     const cuseam_vulkan_semaphore *semaphore, uint64_t value,
                                                     OpaqueCUstream stream) {
    return cuseam_vulkan_semaphore_queue_(cuseam_semaphore_wait_async, vulkan, semaphore, value, stream);
}

/** cuseam_semaphore_signal_async() for one semaphore. */
static inline cuseam_status cuseam_vulkan_signal_async(const cuseam_vulkan *vulkan,
                                                       const cuseam_vulkan_semaphore *semaphore,
                                                       uint64_t value, OpaqueCUstream stream) {
    return cuseam_vulkan_semaphore_queue_(cuseam_semaphore_signal_async, vulkan, semaphore, value, stream);
}

CUSEAM_END_C_
#endif
