/** @file
 * The extensions to enable, and the pairing of a Vulkan device with cuseam's. Include `cuseam/vulkan.h`.
 */
#ifndef CUSEAM_VULKAN_DEVICE_H
#define CUSEAM_VULKAN_DEVICE_H

#include <cuseam/cuseam.h>
#include <vulkan/vulkan_core.h>

#if defined(_WIN32) && !defined(VK_KHR_external_memory_win32)
#include <windows.h>

#include <vulkan/vulkan_win32.h>
#endif

#ifndef VK_VERSION_1_2
#error "cuseam/vulkan.h needs the headers of Vulkan 1.2 or later"
#endif

#ifndef _WIN32
/** The device extension that shared buffers and images need. */
#define CUSEAM_VULKAN_MEMORY_EXTENSION VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME
/** The device extension that shared semaphores need. */
#define CUSEAM_VULKAN_SEMAPHORE_EXTENSION VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME
/** The handle type for which your own buffers, images and memory must be made. */
#define CUSEAM_VULKAN_MEMORY_HANDLE_TYPE VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
/** The handle type for which your own semaphores must be made. */
#define CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
#else
#define CUSEAM_VULKAN_MEMORY_EXTENSION VK_KHR_EXTERNAL_MEMORY_WIN32_EXTENSION_NAME
#define CUSEAM_VULKAN_SEMAPHORE_EXTENSION VK_KHR_EXTERNAL_SEMAPHORE_WIN32_EXTENSION_NAME
#define CUSEAM_VULKAN_MEMORY_HANDLE_TYPE VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT
#define CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT
#endif

/** Both extensions, to put in your array of names. */
#define CUSEAM_VULKAN_DEVICE_EXTENSIONS CUSEAM_VULKAN_MEMORY_EXTENSION, CUSEAM_VULKAN_SEMAPHORE_EXTENSION

/** @cond INTERNAL */
/* All that differs between descriptors and Win32 handles. */
#ifndef _WIN32
typedef int cuseam_vulkan_handle_;
typedef VkMemoryGetFdInfoKHR cuseam_vulkan_memory_export_;
typedef VkSemaphoreGetFdInfoKHR cuseam_vulkan_semaphore_export_;
typedef VkImportMemoryFdInfoKHR cuseam_vulkan_memory_import_;
#define CUSEAM_VULKAN_MEMORY_EXPORT_ VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR
#define CUSEAM_VULKAN_SEMAPHORE_EXPORT_ VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR
#define CUSEAM_VULKAN_MEMORY_IMPORT_ VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR
#define CUSEAM_VULKAN_IMPORT_FIELD_ fd
#define CUSEAM_VULKAN_IMPORT_TAKES_HANDLE_ true
#define CUSEAM_VULKAN_EXPORT_FUNCTIONS_(X)                                                                   \
    X(export_memory, vkGetMemoryFdKHR)                                                                       \
    X(export_semaphore, vkGetSemaphoreFdKHR)
#else
typedef HANDLE cuseam_vulkan_handle_;
typedef VkMemoryGetWin32HandleInfoKHR cuseam_vulkan_memory_export_;
typedef VkSemaphoreGetWin32HandleInfoKHR cuseam_vulkan_semaphore_export_;
typedef VkImportMemoryWin32HandleInfoKHR cuseam_vulkan_memory_import_;
#define CUSEAM_VULKAN_MEMORY_EXPORT_ VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR
#define CUSEAM_VULKAN_SEMAPHORE_EXPORT_ VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR
#define CUSEAM_VULKAN_MEMORY_IMPORT_ VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR
#define CUSEAM_VULKAN_IMPORT_FIELD_ handle
#define CUSEAM_VULKAN_IMPORT_TAKES_HANDLE_ false
#define CUSEAM_VULKAN_EXPORT_FUNCTIONS_(X)                                                                   \
    X(export_memory, vkGetMemoryWin32HandleKHR)                                                              \
    X(export_semaphore, vkGetSemaphoreWin32HandleKHR)
#endif

#define CUSEAM_VULKAN_INSTANCE_FUNCTIONS_(X)                                                                 \
    X(device_function, vkGetDeviceProcAddr)                                                                  \
    X(memory_types, vkGetPhysicalDeviceMemoryProperties)                                                     \
    X(buffer_support, vkGetPhysicalDeviceExternalBufferProperties)                                           \
    X(image_support, vkGetPhysicalDeviceImageFormatProperties2)                                              \
    X(semaphore_support, vkGetPhysicalDeviceExternalSemaphoreProperties)

#define CUSEAM_VULKAN_DEVICE_FUNCTIONS_(X)                                                                   \
    X(allocate_memory, vkAllocateMemory)                                                                     \
    X(free_memory, vkFreeMemory)                                                                             \
    X(create_buffer, vkCreateBuffer)                                                                         \
    X(destroy_buffer, vkDestroyBuffer)                                                                       \
    X(buffer_requirements, vkGetBufferMemoryRequirements)                                                    \
    X(bind_buffer, vkBindBufferMemory)                                                                       \
    X(create_image, vkCreateImage)                                                                           \
    X(destroy_image, vkDestroyImage)                                                                         \
    X(image_requirements, vkGetImageMemoryRequirements)                                                      \
    X(bind_image, vkBindImageMemory)                                                                         \
    X(create_semaphore, vkCreateSemaphore)                                                                   \
    X(destroy_semaphore, vkDestroySemaphore)

/* These headers are C and C++ at once, which have no initialiser in common. */
#define CUSEAM_VULKAN_ZERO_(name) memset(&(name), 0, sizeof(name))
#define CUSEAM_VULKAN_STRUCT_(type, name, tag)                                                               \
    type name;                                                                                               \
    CUSEAM_VULKAN_ZERO_(name);                                                                               \
    (name).sType = (tag)

/* Sets the message and yields `status`, in a way that compilers and analysers can follow. */
#define CUSEAM_VULKAN_FAIL_(status, message) (cuseam_set_last_error(status, message), (cuseam_status)(status))
#define CUSEAM_VULKAN_FAIL_FORMAT_(status, ...)                                                              \
    do {                                                                                                     \
        char cuseam_message_[384];                                                                           \
        (void)snprintf(cuseam_message_, sizeof cuseam_message_, __VA_ARGS__);                                \
        return CUSEAM_VULKAN_FAIL_(status, cuseam_message_);                                                 \
    } while (0)
#define CUSEAM_VULKAN_NOT_NULL_(value)                                                                       \
    if (!(value))                                                                                            \
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_INVALID_ARGUMENT, "%s: `%s` is null", __func__, #value)
#define CUSEAM_VULKAN_OUTPUT_(pointer)                                                                       \
    CUSEAM_VULKAN_NOT_NULL_(pointer);                                                                        \
    CUSEAM_VULKAN_ZERO_(*(pointer))
/** @endcond */

CUSEAM_BEGIN_C_

/** Your Vulkan device. */
typedef struct cuseam_vulkan_desc {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /**< The loader's, or your own. */
    VkInstance instance;                              /**< Made for Vulkan 1.1 or later. */
    VkPhysicalDevice physical_device;                 /**< One of the instance's. */
    VkDevice device; /**< With #CUSEAM_VULKAN_DEVICE_EXTENSIONS, or the one you need. */
    const VkAllocationCallbacks *allocator; /**< May be null. It must outlive the shared objects. */
} cuseam_vulkan_desc;

/** A Vulkan device paired with cuseam's. It owns nothing, may be copied, and is safe from any thread. */
typedef struct cuseam_vulkan {
    cuseam_device *device;   /**< cuseam's side. */
    cuseam_vulkan_desc desc; /**< Vulkan's side. */
    cuseam_uuid uuid;        /**< Of both. */
    /** @cond INTERNAL */
#define CUSEAM_VULKAN_MEMBER_(member, name) PFN_##name member;
    struct {
        CUSEAM_VULKAN_INSTANCE_FUNCTIONS_(CUSEAM_VULKAN_MEMBER_)
        CUSEAM_VULKAN_DEVICE_FUNCTIONS_(CUSEAM_VULKAN_MEMBER_)
        CUSEAM_VULKAN_EXPORT_FUNCTIONS_(CUSEAM_VULKAN_MEMBER_)
    } vk_;
    /** @endcond */
} cuseam_vulkan;

/** Turns the result of a Vulkan call into a status and a message that names `call`. Results that are not
 * errors, such as `VK_INCOMPLETE`, give `CUSEAM_OK`, except that `VK_TIMEOUT` is `CUSEAM_ERROR_TIMEOUT`. */
static inline cuseam_status cuseam_vulkan_status(VkResult result, const char *call) {
#define CUSEAM_VULKAN_RESULT_(name, status)                                                                  \
    if (result == (name)) CUSEAM_VULKAN_FAIL_FORMAT_(status, "%s failed with %s", call, #name)
    if (result >= VK_SUCCESS && result != VK_TIMEOUT) return CUSEAM_OK;
    if (!call) call = "a Vulkan call";
    CUSEAM_VULKAN_RESULT_(VK_TIMEOUT, CUSEAM_ERROR_TIMEOUT);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_OUT_OF_HOST_MEMORY, CUSEAM_ERROR_OUT_OF_MEMORY);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_OUT_OF_DEVICE_MEMORY, CUSEAM_ERROR_OUT_OF_MEMORY);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_TOO_MANY_OBJECTS, CUSEAM_ERROR_OUT_OF_MEMORY);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_DEVICE_LOST, CUSEAM_ERROR_DEVICE_LOST);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_INCOMPATIBLE_DRIVER, CUSEAM_ERROR_NO_DRIVER);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_LAYER_NOT_PRESENT, CUSEAM_ERROR_UNSUPPORTED);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_EXTENSION_NOT_PRESENT, CUSEAM_ERROR_UNSUPPORTED);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_FEATURE_NOT_PRESENT, CUSEAM_ERROR_UNSUPPORTED);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_FORMAT_NOT_SUPPORTED, CUSEAM_ERROR_UNSUPPORTED);
    CUSEAM_VULKAN_RESULT_(VK_ERROR_INVALID_EXTERNAL_HANDLE, CUSEAM_ERROR_INVALID_ARGUMENT);
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_FOREIGN, "%s failed with VkResult %d", call, (int)result);
#undef CUSEAM_VULKAN_RESULT_
}

/** @cond INTERNAL */
static inline cuseam_status cuseam_vulkan_match_(const cuseam_uuid *vulkan, const cuseam_uuid *other,
                                                 const char *what) {
    if (memcmp(vulkan, other, sizeof *vulkan) == 0) return CUSEAM_OK;
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_WRONG_DEVICE,
                               "the Vulkan device has UUID %s, but the %s has %s; open the matching device "
                               "with cuseam_vulkan_device_open",
                               cuseam_uuid_format(*vulkan).text, what, cuseam_uuid_format(*other).text);
}

static inline cuseam_status cuseam_vulkan_lacks_(const char *function) {
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_UNSUPPORTED,
                               "Vulkan has no %s; create the instance with an apiVersion of 1.1 or later",
                               function);
}

static inline cuseam_status cuseam_vulkan_identify_(const cuseam_vulkan_desc *desc, cuseam_uuid *uuid,
                                                    VkPhysicalDeviceProperties *properties) {
    if (!desc || !desc->get_instance_proc_addr || !desc->instance || !desc->physical_device)
        return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                                   "a cuseam_vulkan_desc needs `get_instance_proc_addr`, `instance` and "
                                   "`physical_device`");
    const char *const name = "vkGetPhysicalDeviceProperties2";
    const PFN_vkGetPhysicalDeviceProperties2 query =
        (PFN_vkGetPhysicalDeviceProperties2)desc->get_instance_proc_addr(desc->instance, name);
    if (!query) return cuseam_vulkan_lacks_(name);
    CUSEAM_VULKAN_STRUCT_(VkPhysicalDeviceIDProperties, id, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    CUSEAM_VULKAN_STRUCT_(VkPhysicalDeviceProperties2, all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    all.pNext = &id;
    query(desc->physical_device, &all);
    *properties = all.properties;
    memcpy(uuid->bytes, id.deviceUUID, sizeof uuid->bytes);
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        if (uuid->bytes[i]) return CUSEAM_OK;
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_WRONG_DEVICE,
                               "Vulkan's \"%.100s\" has an all-zero UUID, which matches no device; choose "
                               "another, and create the instance for Vulkan 1.1 or later",
                               properties->deviceName);
}

static inline cuseam_status cuseam_vulkan_load_(cuseam_vulkan *vulkan) {
    const cuseam_vulkan_desc *desc = &vulkan->desc;
#define CUSEAM_VULKAN_FROM_INSTANCE_(member, name)                                                           \
    vulkan->vk_.member = (PFN_##name)desc->get_instance_proc_addr(desc->instance, #name);                    \
    if (!vulkan->vk_.member) return cuseam_vulkan_lacks_(#name);
#define CUSEAM_VULKAN_IF_ENABLED_(member, name)                                                              \
    vulkan->vk_.member = (PFN_##name)vulkan->vk_.device_function(desc->device, #name);
#define CUSEAM_VULKAN_FROM_DEVICE_(member, name)                                                             \
    CUSEAM_VULKAN_IF_ENABLED_(member, name)                                                                  \
    if (!vulkan->vk_.member) return cuseam_vulkan_lacks_(#name);
    CUSEAM_VULKAN_INSTANCE_FUNCTIONS_(CUSEAM_VULKAN_FROM_INSTANCE_)
    CUSEAM_VULKAN_DEVICE_FUNCTIONS_(CUSEAM_VULKAN_FROM_DEVICE_)
    CUSEAM_VULKAN_EXPORT_FUNCTIONS_(CUSEAM_VULKAN_IF_ENABLED_)
    return CUSEAM_OK;
}

static inline cuseam_status cuseam_vulkan_check_(const cuseam_vulkan *vulkan) {
    if (vulkan && vulkan->device) return CUSEAM_OK;
    return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_INVALID_ARGUMENT,
                               "`vulkan` is null or was not filled in by cuseam_vulkan_init");
}

/* An extension's function is null unless the device was made with it. */
#define CUSEAM_VULKAN_ENTER_(vulkan, function, extension)                                                    \
    CUSEAM_TRY(cuseam_vulkan_check_(vulkan));                                                                \
    if (!(vulkan)->vk_.function)                                                                             \
    return CUSEAM_VULKAN_FAIL_(CUSEAM_ERROR_UNSUPPORTED,                                                     \
                               "the Vulkan device was made without " extension "; enable it")
#define CUSEAM_VULKAN_ENTER_MEMORY_(vulkan)                                                                  \
    CUSEAM_VULKAN_ENTER_(vulkan, export_memory, CUSEAM_VULKAN_MEMORY_EXTENSION)
#define CUSEAM_VULKAN_ENTER_SEMAPHORE_(vulkan)                                                               \
    CUSEAM_VULKAN_ENTER_(vulkan, export_semaphore, CUSEAM_VULKAN_SEMAPHORE_EXTENSION)
/** @endcond */

/** Opens the device that has the UUID of `desc->physical_device`. `desc->device` is not used, so this can
 * also choose among physical devices. Fails with `CUSEAM_ERROR_WRONG_DEVICE` if the driver's GPUs are all
 * others, or the UUID is all zero. */
static inline cuseam_status
cuseam_vulkan_device_open(cuseam_instance *instance, const cuseam_vulkan_desc *desc, cuseam_device **device) {
    CUSEAM_VULKAN_OUTPUT_(device);
    cuseam_uuid uuid;
    VkPhysicalDeviceProperties properties;
    CUSEAM_TRY(cuseam_vulkan_identify_(desc, &uuid, &properties));
    const cuseam_status status = cuseam_device_open(instance, cuseam_uuid_format(uuid).text, device);
    if (status != CUSEAM_ERROR_NO_DEVICE) return status;
    CUSEAM_VULKAN_FAIL_FORMAT_(CUSEAM_ERROR_WRONG_DEVICE,
                               "Vulkan's \"%.60s\" is not one of cuseam's devices; choose another: %.250s",
                               properties.deviceName, cuseam_last_error());
}

/** Pairs the two devices. Fails with `CUSEAM_ERROR_WRONG_DEVICE` unless they are the same GPU. */
static inline cuseam_status cuseam_vulkan_init(cuseam_device *device, const cuseam_vulkan_desc *desc,
                                               cuseam_vulkan *vulkan) {
    CUSEAM_VULKAN_OUTPUT_(vulkan);
    CUSEAM_VULKAN_NOT_NULL_(desc);
    VkPhysicalDeviceProperties properties;
    CUSEAM_TRY(cuseam_vulkan_identify_(desc, &vulkan->uuid, &properties));
    CUSEAM_VULKAN_NOT_NULL_(desc->device);
    cuseam_device_info info;
    CUSEAM_VULKAN_ZERO_(info);
    info.struct_size = sizeof info;
    CUSEAM_TRY(cuseam_device_get_info(device, &info));
    CUSEAM_TRY(cuseam_vulkan_match_(&vulkan->uuid, &info.uuid, "device that was given"));
    vulkan->desc = *desc;
    CUSEAM_TRY(cuseam_vulkan_load_(vulkan));
    vulkan->device = device;
    return CUSEAM_OK;
}

CUSEAM_END_C_
#endif
