/* The plain Vulkan that an engine has already: a device, a queue, commands and private buffers. */
#ifndef ENGINE_H
#define ENGINE_H

#include <cuseam/vulkan.h>

#define VK_TRY(call) CUSEAM_TRY(cuseam_vulkan_status(call, #call))

typedef struct vulkan_engine {
    cuseam_vulkan_desc vk;
    VkDebugUtilsMessengerEXT messenger;
    VkQueue queue;
    uint32_t family;
    VkCommandPool pool;
    bool shares_semaphores; /* whether the driver has the extension */
} vulkan_engine;

/* Creates the instance. With `complain` it runs under the validation layers. */
cuseam_status engine_start(vulkan_engine *engine, PFN_vkDebugUtilsMessengerCallbackEXT complain);
/* Creates a device on the first GPU that cuseam has too, and pairs the two. */
cuseam_status engine_open(vulkan_engine *engine, cuseam_instance *instance, cuseam_vulkan *vulkan);
/* Undoes as much of both as was done. */
void engine_stop(vulkan_engine *engine);

typedef struct engine_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *host;
} engine_buffer;

/* `chain` may be null. */
cuseam_status engine_allocate(const vulkan_engine *engine, const VkMemoryRequirements *needs,
                              VkMemoryPropertyFlags flags, const void *chain, VkDeviceMemory *memory);
/* A buffer for copies, mapped if it is `on_host`. Destroy it after a failure too. */
cuseam_status engine_buffer_create(const vulkan_engine *engine, VkDeviceSize size, bool on_host,
                                   engine_buffer *buffer);
void engine_buffer_destroy(const vulkan_engine *engine, const engine_buffer *buffer);

/* Begins commands that may be submitted any number of times, and last as long as the engine. */
cuseam_status engine_record(const vulkan_engine *engine, VkCommandBuffer *commands);
cuseam_status engine_record_end(VkCommandBuffer commands);

/* Who has a shared object next. A new image goes straight to CUDA, in the general layout. */
typedef enum engine_handover { ENGINE_NEW_TO_CUDA, ENGINE_FROM_CUDA, ENGINE_TO_CUDA } engine_handover;
void engine_hand_image(const vulkan_engine *engine, VkCommandBuffer commands, VkImage image,
                       engine_handover handover);
void engine_hand_buffer(const vulkan_engine *engine, VkCommandBuffer commands, VkBuffer buffer,
                        engine_handover handover);
/* Runs ENGINE_NEW_TO_CUDA and waits for it. */
cuseam_status engine_prepare_image(const vulkan_engine *engine, VkImage image);

/* Queues commands that wait for `timeline` to reach `value` and then raise it by one. */
cuseam_status engine_submit(const vulkan_engine *engine, VkCommandBuffer commands, VkSemaphore timeline,
                            uint64_t value);
/* Runs commands and waits for them. */
cuseam_status engine_run(const vulkan_engine *engine, VkCommandBuffer commands);

#endif
