/* Matching a Vulkan device with cuseam's. */
#include "fixture.h"

VULKAN_SUITE(device);

static uint8_t claimed_uuid[VK_UUID_SIZE];
static const char *hidden = "";

static void VKAPI_CALL claim_uuid(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *properties) {
    vkGetPhysicalDeviceProperties2(gpu, properties);
    memcpy(((VkPhysicalDeviceIDProperties *)properties->pNext)->deviceUUID, claimed_uuid, VK_UUID_SIZE);
}

static PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice vk, const char *name) {
    return strcmp(name, hidden) == 0 ? NULL : vkGetDeviceProcAddr(vk, name);
}

static PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance vk, const char *name) {
    if (strcmp(name, hidden) == 0) return NULL;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
    if (strcmp(name, "vkGetPhysicalDeviceProperties2") == 0) return (PFN_vkVoidFunction)claim_uuid;
    return vkGetInstanceProcAddr(vk, name);
}

static cuseam_vulkan_desc desc_with_altered_functions(void) {
    cuseam_vulkan_desc desc = engine.vk;
    desc.get_instance_proc_addr = instance_function;
    memcpy(claimed_uuid, &vulkan.uuid, VK_UUID_SIZE);
    return desc;
}

Test(device, another_gpu_and_an_all_zero_uuid_are_the_wrong_device) {
    const cuseam_vulkan_desc desc = desc_with_altered_functions();
    cuseam_device *opened;
    cuseam_vulkan pair;
    claimed_uuid[15] ^= 0x80;
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "not one of", cuseam_vulkan_device_open(instance, &desc, &opened));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "UUID", cuseam_vulkan_init(device, &desc, &pair));
    memset(claimed_uuid, 0, sizeof claimed_uuid);
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "all-zero", cuseam_vulkan_device_open(instance, &desc, &opened));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "all-zero", cuseam_vulkan_init(device, &desc, &pair));
    cr_assert(!opened && !pair.device);
    OK(cuseam_device_open(instance, "host", &opened));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "UUID", cuseam_vulkan_init(opened, &engine.vk, &pair));
}

Test(device, the_match_need_not_be_the_first_gpu) {
    const cuseam_vulkan_desc desc = desc_with_altered_functions();
    cuseam_device *second, *opened;
    cuseam_device_info info = {.struct_size = sizeof info};
    if (cuseam_device_open(instance, "cuda:1", &second) != CUSEAM_OK) cr_skip_test("there is one GPU");
    OK(cuseam_device_get_info(second, &info));
    memcpy(claimed_uuid, &info.uuid, VK_UUID_SIZE);
    OK(cuseam_vulkan_device_open(instance, &desc, &opened));
    OK(cuseam_device_get_info(opened, &info));
    cr_assert_str_eq(info.selector, "cuda:1");
}

Test(device, what_was_not_enabled_is_named) {
    const cuseam_vulkan_desc desc = desc_with_altered_functions();
    const VkBufferCreateInfo info = {.size = 16, .usage = COPIES};
    cuseam_vulkan pair;
    cuseam_vulkan_buffer buffer;
    cuseam_vulkan_semaphore semaphore;
    hidden = "vkGetPhysicalDeviceProperties2";
    FAILS(UNSUPPORTED, "1.1", cuseam_vulkan_init(device, &desc, &pair));
    FAILS(INVALID, "cuseam_vulkan_init", cuseam_vulkan_buffer_create(&pair, &info, &buffer));
    hidden = "vkGetMemoryFdKHR";
    OK(cuseam_vulkan_init(device, &desc, &pair));
    FAILS(UNSUPPORTED, CUSEAM_VULKAN_MEMORY_EXTENSION, cuseam_vulkan_buffer_create(&pair, &info, &buffer));
    hidden = "vkGetSemaphoreFdKHR";
    OK(cuseam_vulkan_init(device, &desc, &pair));
    FAILS(UNSUPPORTED, CUSEAM_VULKAN_SEMAPHORE_EXTENSION,
          cuseam_vulkan_semaphore_create(&pair, VK_SEMAPHORE_TYPE_BINARY, 0, &semaphore));
}

Test(device, null_is_refused_or_does_nothing) {
    cuseam_vulkan_desc desc = engine.vk;
    cuseam_vulkan pair;
    cuseam_vulkan_buffer buffer;
    cuseam_vulkan_image image;
    cuseam_vulkan_semaphore semaphore;
    desc.device = VK_NULL_HANDLE;
    FAILS(INVALID, "device", cuseam_vulkan_init(device, &desc, &pair));
    FAILS(INVALID, "desc", cuseam_vulkan_init(device, NULL, &pair));
    FAILS(INVALID, "physical_device", cuseam_vulkan_init(device, &(cuseam_vulkan_desc){0}, &pair));
    FAILS(INVALID, "device", cuseam_vulkan_device_open(instance, &desc, NULL));
    FAILS(INVALID, "info", cuseam_vulkan_buffer_create(&vulkan, NULL, &buffer));
    FAILS(INVALID, "allocation", cuseam_vulkan_buffer_share(&vulkan, NULL, 0, 16, &buffer));
    FAILS(INVALID, "info", cuseam_vulkan_image_create(&vulkan, NULL, &image));
    FAILS(INVALID, "vulkan", cuseam_vulkan_semaphore_create(NULL, VK_SEMAPHORE_TYPE_BINARY, 0, &semaphore));
    FAILS(INVALID, "semaphore", cuseam_vulkan_wait_async(&vulkan, NULL, 1, stream));
    OK(cuseam_vulkan_buffer_destroy(NULL, &buffer));
    OK(cuseam_vulkan_image_destroy(&vulkan, &image));
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, NULL));
}
