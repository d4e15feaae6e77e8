/** @file
 * Buffers that Vulkan and a device share. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_BUFFER_H
#define CUSEAM_VULKAN_BUFFER_H

#include <cuseam/vulkan_memory.h>

CUSEAM_BEGIN_C_

/** A shared buffer. It owns those of `buffer`, `memory` and `external` that are not null. */
typedef struct cuseam_vulkan_buffer {
    VkBuffer buffer;                 /**< For Vulkan's commands. Null if you made it. */
    OpaqueCUdeviceptr pointer;       /**< For kernels and copies. */
    VkDeviceSize size;               /**< The size that was asked for. */
    VkDeviceMemory memory;           /**< Vulkan's memory. Null if you allocated it. */
    OpaqueCUexternalMemory external; /**< Its import. Null if the memory is cuseam's. */
} cuseam_vulkan_buffer;

/** @cond INTERNAL */
static inline void cuseam_vulkan_buffer_release_(const cuseam_vulkan *vulkan, cuseam_vulkan_buffer *buffer) {
    vulkan->vk_.destroy_buffer(vulkan->desc.device, buffer->buffer, vulkan->desc.allocator);
    vulkan->vk_.free_memory(vulkan->desc.device, buffer->memory, vulkan->desc.allocator);
    CUSEAM_VULKAN_ZERO_(*buffer);
}
/** @endcond */

/** Waits for the device's queued work, releases the device's side and then Vulkan's, and zeroes `buffer`.
 * A null or zeroed one does nothing. */
static inline cuseam_status cuseam_vulkan_buffer_destroy(const cuseam_vulkan *vulkan,
                                                         cuseam_vulkan_buffer *buffer) {
    if (!buffer || (!buffer->buffer && CUSEAM_IS_NULL(buffer->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    const cuseam_status status = cuseam_external_memory_destroy(vulkan->device, buffer->external);
    cuseam_vulkan_buffer_release_(vulkan, buffer);
    return status;
}

/** Destroys Vulkan's side now and the device's once `stream` gets here, without waiting, and zeroes `buffer`.
 * After a failure `buffer` is as it was.
 *
 * Vulkan's queues must be done with the buffer already. Work on `stream` may still use it, since the device's
 * import keeps the bytes alive. So you may free memory of your own at once, but must not give the buffer's
 * part of it to another object until `stream` gets here.
 *
 * A buffer from cuseam_vulkan_buffer_wrap() or cuseam_vulkan_buffer_import() has only Vulkan's side, and the
 * memory stays yours: free it, on the stream that uses it, with cuseam_free_async(). */
static inline cuseam_status cuseam_vulkan_buffer_destroy_async(const cuseam_vulkan *vulkan,
                                                               cuseam_vulkan_buffer *buffer,
                                                               OpaqueCUstream stream) {
    if (!buffer || (!buffer->buffer && CUSEAM_IS_NULL(buffer->external))) return CUSEAM_OK;
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));
    CUSEAM_TRY(cuseam_external_memory_destroy_async(vulkan->device, buffer->external, stream));
    cuseam_vulkan_buffer_release_(vulkan, buffer);
    return CUSEAM_OK;
}

/** @cond INTERNAL */
static inline cuseam_status cuseam_vulkan_buffer_finish_(const cuseam_vulkan *vulkan,
                                                         cuseam_vulkan_buffer *buffer, cuseam_status status) {
    if (status == CUSEAM_OK) return CUSEAM_OK;
    cuseam_vulkan_drop_import_(vulkan, status, &buffer->external);
    (void)cuseam_vulkan_buffer_destroy(vulkan, buffer);
    CUSEAM_VULKAN_ZERO_(*buffer);
    return status;
}

static inline cuseam_status cuseam_vulkan_buffer_map_(const cuseam_vulkan *vulkan,
                                                      const cuseam_vulkan_allocation *allocation,
                                                      VkDeviceSize offset, cuseam_vulkan_buffer *buffer) {
    CUSEAM_TRY(cuseam_vulkan_memory_share(vulkan, allocation, &buffer->external));
    return cuseam_external_memory_map_buffer(vulkan->device, buffer->external, offset, buffer->size,
                                             &buffer->pointer);
}

/* Makes the VkBuffer, for memory that Vulkan will export or import as `feature` says. */
static inline cuseam_status cuseam_vulkan_buffer_begin_(const cuseam_vulkan *vulkan, VkBufferCreateInfo info,
                                                        VkExternalMemoryFeatureFlags feature,
                                                        cuseam_vulkan_buffer *buffer,
                                                        cuseam_vulkan_needs_ *needs) {
    /* With a VkBufferUsageFlags2CreateInfo, Vulkan ignores `info.usage`, whatever it holds. */
    const cuseam_vulkan_link_ usage_2 = cuseam_vulkan_find_(info.pNext, CUSEAM_VULKAN_BUFFER_USAGE_2_, 8);
    const unsigned long long usage = usage_2.sType ? usage_2.first_member.long_word : info.usage;
    if (info.size == 0 || info.size > UINT64_MAX / 2 || usage == 0)
        CUSEAM_VULKAN_FAIL_FORMAT_(
            CUSEAM_ERROR_INVALID_ARGUMENT,
            "a buffer cannot have size %llu and usage 0x%llx; it needs a real size and a usage",
            (unsigned long long)info.size, usage);
    if (info.flags & (VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_PROTECTED_BIT))
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED, "sparse and protected buffers cannot be shared");
    CUSEAM_TRY(cuseam_vulkan_read_buffer_chain_(&info, usage, needs));
    const VkPhysicalDeviceExternalBufferInfo question = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, usage_2.sType ? &usage_2 : NULL, info.flags,
        (VkBufferUsageFlags)usage, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    CUSEAM_VULKAN_STRUCT_(VkExternalBufferProperties, answer, VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES);
    vulkan->vk_.buffer_support(vulkan->desc.physical_device, &question, &answer);
    const VkExternalMemoryFeatureFlags features = answer.externalMemoryProperties.externalMemoryFeatures;
    /* Only if the driver insists: plain memory is a little faster to share. */
    needs->dedicated = features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;
    if (!(features & feature) || (needs->dedicated && feature == VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT))
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED,
                                   "Vulkan's driver cannot share a buffer of usage 0x%llx", usage);
    const VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                       info.pNext, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    info.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
    info.pNext = &external;
    VkBuffer made = VK_NULL_HANDLE;
    CUSEAM_TRY(cuseam_vulkan_status(
        vulkan->vk_.create_buffer(vulkan->desc.device, &info, vulkan->desc.allocator, &made),
        "vkCreateBuffer"));
    buffer->buffer = made;
    buffer->size = info.size;
    vulkan->vk_.buffer_requirements(vulkan->desc.device, made, &needs->memory);
    return CUSEAM_OK;
}

static inline cuseam_status cuseam_vulkan_buffer_bind_(const cuseam_vulkan *vulkan,
                                                       const cuseam_vulkan_buffer *buffer) {
    return cuseam_vulkan_status(
        vulkan->vk_.bind_buffer(vulkan->desc.device, buffer->buffer, buffer->memory, 0),
        "vkBindBufferMemory");
}

static inline cuseam_status cuseam_vulkan_buffer_make_(const cuseam_vulkan *vulkan,
                                                       const VkBufferCreateInfo *info,
                                                       cuseam_vulkan_buffer *buffer) {
    cuseam_vulkan_needs_ needs;
    cuseam_vulkan_allocation allocation;
    CUSEAM_TRY(cuseam_vulkan_buffer_begin_(vulkan, *info, VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT, buffer,
                                           &needs));
    CUSEAM_TRY(
        cuseam_vulkan_allocate_exportable_(vulkan, buffer->buffer, VK_NULL_HANDLE, &needs, &allocation));
    buffer->memory = allocation.memory;
    CUSEAM_TRY(cuseam_vulkan_buffer_bind_(vulkan, buffer));
    return cuseam_vulkan_buffer_map_(vulkan, &allocation, 0, buffer);
}

static inline cuseam_status cuseam_vulkan_buffer_take_(const cuseam_vulkan *vulkan,
                                                       const cuseam_exported_memory *exported,
                                                       VkBufferUsageFlags usage,
                                                       cuseam_vulkan_buffer *buffer) {
    CUSEAM_VULKAN_STRUCT_(VkBufferCreateInfo, info, VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = exported->size;
    info.usage = usage;
    cuseam_vulkan_needs_ needs;
    CUSEAM_TRY(
        cuseam_vulkan_buffer_begin_(vulkan, info, VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT, buffer, &needs));
    if (needs.memory.size > exported->allocation_size)
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "the buffer's %llu bytes reach past the end of an allocation of %llu",
                                   (unsigned long long)needs.memory.size,
                                   (unsigned long long)exported->allocation_size);
    needs.memory.size = exported->allocation_size;
    cuseam_os_handle copy = cuseam_os_handle_duplicate(exported->handle);
    if (copy == CUSEAM_OS_HANDLE_NONE)
        CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "OS handle %lld is not open, or the process has too many to duplicate it",
                                   (long long)exported->handle);
    CUSEAM_VULKAN_STRUCT_(cuseam_vulkan_memory_import_, source, CUSEAM_VULKAN_MEMORY_IMPORT_);
    source.handleType = CUSEAM_VULKAN_MEMORY_HANDLE_TYPE;
    source.CUSEAM_VULKAN_IMPORT_FIELD_ = (cuseam_vulkan_handle_)(intptr_t)copy;
    const cuseam_status status = cuseam_vulkan_allocate_(
        vulkan, &source, &needs,
        exported->location == CUSEAM_LOCATION_DEVICE ? CUSEAM_VULKAN_FROM_GPU_ : CUSEAM_VULKAN_FROM_HOST_,
        &buffer->memory);
    if (status != CUSEAM_OK || !CUSEAM_VULKAN_IMPORT_TAKES_HANDLE_) cuseam_os_handle_close(&copy);
    return status == CUSEAM_OK ? cuseam_vulkan_buffer_bind_(vulkan, buffer) : status;
}
/** @endcond */

/** Creates the buffer that `info` describes, in device-local memory of its own, and maps it for the device.
 * cuseam sets `sType` and adds the external-memory struct to `pNext`. A `VkBufferUsageFlags2CreateInfo` there
 * takes the place of `usage`. */
static inline cuseam_status cuseam_vulkan_buffer_create(const cuseam_vulkan *vulkan,
                                                        const VkBufferCreateInfo *info,
                                                        cuseam_vulkan_buffer *buffer) {
    CUSEAM_VULKAN_OUTPUT_(buffer);
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(info);
    return cuseam_vulkan_buffer_finish_(vulkan, buffer, cuseam_vulkan_buffer_make_(vulkan, info, buffer));
}

/** Maps your own buffer, which takes `size` bytes at `offset` of `allocation`. For several in one
 * allocation, cuseam_vulkan_memory_share() imports it only once. */
static inline cuseam_status cuseam_vulkan_buffer_share(const cuseam_vulkan *vulkan,
                                                       const cuseam_vulkan_allocation *allocation,
                                                       VkDeviceSize offset, VkDeviceSize size,
                                                       cuseam_vulkan_buffer *buffer) {
    CUSEAM_VULKAN_OUTPUT_(buffer);
    buffer->size = size;
    return cuseam_vulkan_buffer_finish_(vulkan, buffer,
                                        cuseam_vulkan_buffer_map_(vulkan, allocation, offset, buffer));
}

/** Gives Vulkan a buffer in memory that cuseam_memory_export() described, in this process or another. The
 * handle stays yours, and `pointer` is null. Another GPU's memory is `CUSEAM_ERROR_WRONG_DEVICE`. */
static inline cuseam_status cuseam_vulkan_buffer_import(const cuseam_vulkan *vulkan,
                                                        const cuseam_exported_memory *exported,
                                                        VkBufferUsageFlags usage,
                                                        cuseam_vulkan_buffer *buffer) {
    CUSEAM_VULKAN_OUTPUT_(buffer);
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(exported);
    if (exported->struct_size < offsetof(cuseam_exported_memory, device_uuid) + sizeof(cuseam_uuid))
        return CUSEAM_VULKAN_FAIL_(
            CUSEAM_ERROR_INVALID_ARGUMENT,
            "cuseam_exported_memory.struct_size is too small; set it to the struct's size");
    if (exported->struct_size > offsetof(cuseam_exported_memory, flags) && exported->flags)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,
                                   "Vulkan cannot import memory for reading only; leave `flags` 0");
    CUSEAM_TRY(cuseam_vulkan_match_(&vulkan->uuid, &exported->device_uuid, "memory's device"));
    return cuseam_vulkan_buffer_finish_(vulkan, buffer,
                                        cuseam_vulkan_buffer_take_(vulkan, exported, usage, buffer));
}

/** Gives Vulkan a buffer in all of `memory`, which is from cuseam_alloc_exportable() at any location and
 * stays yours to free. */
static inline cuseam_status cuseam_vulkan_buffer_wrap(const cuseam_vulkan *vulkan, OpaqueCUdeviceptr memory,
                                                      VkBufferUsageFlags usage,
                                                      cuseam_vulkan_buffer *buffer) {
    CUSEAM_VULKAN_OUTPUT_(buffer);
    CUSEAM_VULKAN_ENTER_MEMORY_(vulkan);
    cuseam_exported_memory exported;
    CUSEAM_VULKAN_ZERO_(exported);
    exported.struct_size = sizeof exported;
    CUSEAM_TRY(cuseam_memory_export(vulkan->device, memory, &exported));
    const cuseam_status status = cuseam_vulkan_buffer_import(vulkan, &exported, usage, buffer);
    cuseam_os_handle_close(&exported.handle);
    if (status == CUSEAM_OK) buffer->pointer = memory;
    return status;
}

CUSEAM_END_C_
#endif
