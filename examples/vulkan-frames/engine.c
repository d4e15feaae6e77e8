#include "engine.h"

#include <vulkan/vulkan.h>

enum { MAX_GPUS = 64, MAX_FAMILIES = 16 };

cuseam_status engine_start(vulkan_engine *engine, PFN_vkDebugUtilsMessengerCallbackEXT complain) {
    *engine = (vulkan_engine){.vk.get_instance_proc_addr = vkGetInstanceProcAddr};
    const char *const layer = "VK_LAYER_KHRONOS_validation", *const extension =
                                                                 VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application,
                                       .enabledLayerCount = complain != NULL,
                                       .ppEnabledLayerNames = &layer,
                                       .enabledExtensionCount = complain != NULL,
                                       .ppEnabledExtensionNames = &extension};
    VkInstance instance;
    CUSEAM_TRY(cuseam_vulkan_status(vkCreateInstance(&info, NULL, &instance), "vkCreateInstance"));
    engine->vk.instance = instance;
    if (!complain) return CUSEAM_OK;
    const VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = complain};
    const PFN_vkCreateDebugUtilsMessengerEXT create_messenger =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT");
    VK_TRY(create_messenger(instance, &messenger, NULL, &engine->messenger));
    return CUSEAM_OK;
}

static cuseam_status choose_gpu(vulkan_engine *engine, cuseam_instance *instance, cuseam_device **device) {
    VkPhysicalDevice gpus[MAX_GPUS];
    uint32_t count = MAX_GPUS;
    if (vkEnumeratePhysicalDevices(engine->vk.instance, &count, gpus) < 0) count = 0;
    cuseam_status status = cuseam_set_last_error(CUSEAM_ERROR_NO_DEVICE, "Vulkan has no device");
    for (uint32_t i = 0; i < count && status != CUSEAM_OK; i++) {
        engine->vk.physical_device = gpus[i];
        status = cuseam_vulkan_device_open(instance, &engine->vk, device);
    }
    return status;
}

static uint32_t choose_family(VkPhysicalDevice gpu) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
    return family;
}

static bool has_extension(VkPhysicalDevice gpu, const char *name) {
    uint32_t count = 0;
    bool found = false;
    if (vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, NULL) < 0 || count == 0) return false;
    VkExtensionProperties *all = calloc(count, sizeof *all);
    if (all && vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, all) >= 0)
        for (uint32_t i = 0; i < count; i++) found |= strcmp(all[i].extensionName, name) == 0;
    free(all);
    return found;
}

cuseam_status engine_open(vulkan_engine *engine, cuseam_instance *instance, cuseam_vulkan *vulkan) {
    cuseam_device *device = NULL;
    CUSEAM_TRY(choose_gpu(engine, instance, &device));
    VkPhysicalDevice gpu = engine->vk.physical_device;
    engine->family = choose_family(gpu);
    engine->shares_semaphores = has_extension(gpu, CUSEAM_VULKAN_SEMAPHORE_EXTENSION);

    const char *const extensions[] = {CUSEAM_VULKAN_MEMORY_EXTENSION, CUSEAM_VULKAN_SEMAPHORE_EXTENSION};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = engine->family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    VkPhysicalDeviceVulkan12Features features = {.sType =
                                                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &features};
    vkGetPhysicalDeviceFeatures2(gpu, &all); /* timelineSemaphore is among them */
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = engine->shares_semaphores ? 2 : 1,
                                     .ppEnabledExtensionNames = extensions};
    VkDevice made;
    CUSEAM_TRY(cuseam_vulkan_status(vkCreateDevice(gpu, &info, NULL, &made), "vkCreateDevice"));
    engine->vk.device = made;
    vkGetDeviceQueue(made, engine->family, 0, &engine->queue);
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = engine->family};
    VK_TRY(vkCreateCommandPool(made, &pool, NULL, &engine->pool));
    return cuseam_vulkan_init(device, &engine->vk, vulkan);
}

void engine_stop(vulkan_engine *engine) {
    VkInstance instance = engine->vk.instance;
    if (engine->vk.device) {
        vkDestroyCommandPool(engine->vk.device, engine->pool, NULL);
        vkDestroyDevice(engine->vk.device, NULL);
    }
    if (engine->messenger)
        ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
            instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, engine->messenger, NULL);
    if (instance) vkDestroyInstance(instance, NULL);
    memset(engine, 0, sizeof *engine);
}

cuseam_status engine_allocate(const vulkan_engine *engine, const VkMemoryRequirements *needs,
                              VkMemoryPropertyFlags flags, const void *chain, VkDeviceMemory *memory) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(engine->vk.physical_device, &types);
    for (uint32_t i = 0; i < types.memoryTypeCount; i++) {
        if (!(needs->memoryTypeBits >> i & 1) || (types.memoryTypes[i].propertyFlags & flags) != flags)
            continue;
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, needs->size, i};
        return cuseam_vulkan_status(vkAllocateMemory(engine->vk.device, &info, NULL, memory),
                                    "vkAllocateMemory");
    }
    return cuseam_set_last_error(CUSEAM_ERROR_UNSUPPORTED, "Vulkan has no suitable memory type");
}

cuseam_status engine_buffer_create(const vulkan_engine *engine, VkDeviceSize size, bool on_host,
                                   engine_buffer *buffer) {
    const VkMemoryPropertyFlags host_flags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                             VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = size,
                                     .usage =
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkDevice device = engine->vk.device;
    VkMemoryRequirements needs;
    memset(buffer, 0, sizeof *buffer);
    VK_TRY(vkCreateBuffer(device, &info, NULL, &buffer->buffer));
    vkGetBufferMemoryRequirements(device, buffer->buffer, &needs);
    CUSEAM_TRY(engine_allocate(engine, &needs, on_host ? host_flags : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                               NULL, &buffer->memory));
    VK_TRY(vkBindBufferMemory(device, buffer->buffer, buffer->memory, 0));
    if (on_host) VK_TRY(vkMapMemory(device, buffer->memory, 0, size, 0, &buffer->host));
    return CUSEAM_OK;
}

void engine_buffer_destroy(const vulkan_engine *engine, const engine_buffer *buffer) {
    vkDestroyBuffer(engine->vk.device, buffer->buffer, NULL);
    vkFreeMemory(engine->vk.device, buffer->memory, NULL);
}

cuseam_status engine_record(const vulkan_engine *engine, VkCommandBuffer *commands) {
    const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = engine->pool,
                                              .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VK_TRY(vkAllocateCommandBuffers(engine->vk.device, &info, commands));
    VK_TRY(vkBeginCommandBuffer(*commands, &begin));
    return CUSEAM_OK;
}

cuseam_status engine_record_end(VkCommandBuffer commands) {
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                     VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                         0, NULL, 0, NULL);
    return cuseam_vulkan_status(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
}

static const VkPipelineStageFlags any_stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
static const VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

void engine_hand_image(const vulkan_engine *engine, VkCommandBuffer commands, VkImage image,
                       engine_handover handover) {
    const bool from_cuda = handover == ENGINE_FROM_CUDA;
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = any_access,
        .dstAccessMask = any_access,
        .oldLayout = handover == ENGINE_NEW_TO_CUDA ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = from_cuda ? VK_QUEUE_FAMILY_EXTERNAL : engine->family,
        .dstQueueFamilyIndex = from_cuda ? engine->family : VK_QUEUE_FAMILY_EXTERNAL,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                             VK_REMAINING_ARRAY_LAYERS}};
    vkCmdPipelineBarrier(commands, any_stage, any_stage, 0, 0, NULL, 0, NULL, 1, &barrier);
}

void engine_hand_buffer(const vulkan_engine *engine, VkCommandBuffer commands, VkBuffer buffer,
                        engine_handover handover) {
    const bool from_cuda = handover == ENGINE_FROM_CUDA;
    const VkBufferMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = any_access,
        .dstAccessMask = any_access,
        .srcQueueFamilyIndex = from_cuda ? VK_QUEUE_FAMILY_EXTERNAL : engine->family,
        .dstQueueFamilyIndex = from_cuda ? engine->family : VK_QUEUE_FAMILY_EXTERNAL,
        .buffer = buffer,
        .size = VK_WHOLE_SIZE};
    vkCmdPipelineBarrier(commands, any_stage, any_stage, 0, 0, NULL, 1, &barrier, 0, NULL);
}

cuseam_status engine_prepare_image(const vulkan_engine *engine, VkImage image) {
    VkCommandBuffer commands;
    CUSEAM_TRY(engine_record(engine, &commands));
    engine_hand_image(engine, commands, image, ENGINE_NEW_TO_CUDA);
    CUSEAM_TRY(engine_record_end(commands));
    return engine_run(engine, commands);
}

cuseam_status engine_submit(const vulkan_engine *engine, VkCommandBuffer commands, VkSemaphore timeline,
                            uint64_t value) {
    const uint64_t next = value + 1;
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &value, 1, &next};
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &any_stage, 1, &commands, 1, &timeline};
    return cuseam_vulkan_status(vkQueueSubmit(engine->queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
}

cuseam_status engine_run(const vulkan_engine *engine, VkCommandBuffer commands) {
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    VK_TRY(vkQueueSubmit(engine->queue, 1, &info, VK_NULL_HANDLE));
    return cuseam_vulkan_status(vkQueueWaitIdle(engine->queue), "vkQueueWaitIdle");
}
