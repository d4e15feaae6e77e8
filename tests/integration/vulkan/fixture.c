#include "fixture.h"

#include <dlfcn.h>

vulkan_engine engine;
cuseam_vulkan vulkan;
OpaqueCUstream stream;
engine_buffer staging;

static unsigned complaints;
static const char *missing; /* why the fixture could not open */

static VkBool32 VKAPI_CALL complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                    VkDebugUtilsMessageTypeFlagsEXT type,
                                    const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
    (void)severity, (void)type, (void)user;
    fprintf(stderr, "%s\n", data->pMessage);
    complaints++;
    return VK_FALSE;
}

static bool give_the_fake_lavapipes_uuid(void) {
    VkPhysicalDevice gpus[16];
    uint32_t count = 16;
    if (vkEnumeratePhysicalDevices(engine.vk.instance, &count, gpus) < 0) return false;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           .pNext = &id};
        vkGetPhysicalDeviceProperties2(gpus[i], &all);
        if (all.properties.vendorID != VK_VENDOR_ID_MESA) continue;
        cuseam_uuid uuid;
        char settings[128];
        memcpy(&uuid, id.deviceUUID, sizeof uuid);
        snprintf(settings, sizeof settings, "gpus=2 mesa_memory uuid=%s", cuseam_uuid_format(uuid).text);
        test_use_fake("13.0", settings);
        /* Unloaded, its globals would look like leaks that a sanitizer cannot trace to it. */
        (void)dlopen("libvulkan_lvp.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        return true;
    }
    return false;
}

void vulkan_open(void) {
    const bool on_gpu = strcmp(test_selector(), "host") != 0 && !test_fake();
    if (engine_start(&engine, complain) != CUSEAM_OK && (!on_gpu || engine_start(&engine, NULL) != CUSEAM_OK))
        missing = "Vulkan has no driver, or no validation layers";
    else if (!on_gpu && !give_the_fake_lavapipes_uuid())
        missing = "lavapipe is not installed";
    if (missing) cr_skip_test("%s", missing);
    test_open();
    OK(engine_open(&engine, instance, &vulkan));
    OK(cuseam_device_close(device));
    device = vulkan.device;
    OK(cuseam_stream_create(device, NULL, &stream));
    OK(engine_buffer_create(&engine, STAGING_SIZE, true, &staging));
}

void vulkan_close(void) {
    if (engine.vk.device) engine_buffer_destroy(&engine, &staging);
    if (!missing) test_close();
    engine_stop(&engine);
    cr_assert_eq(complaints, 0, "the validation layers complained");
}

void require_gpu(const char *reason) {
    if (test_fake()) cr_skip_test("needs a GPU: %s", reason);
}

void require_semaphores(void) {
    require_gpu("lavapipe exports no semaphore that the fake driver can follow");
}

VkImageCreateInfo image_info(VkFormat format, uint32_t width, uint32_t height) {
    return (VkImageCreateInfo){.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {width, height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                        VK_IMAGE_USAGE_SAMPLED_BIT};
}

VkCommandBuffer record_staging_copy(VkBuffer shared, VkDeviceSize size, bool to_shared) {
    const VkBufferCopy all = {.size = size};
    VkCommandBuffer commands;
    OK(engine_record(&engine, &commands));
    engine_hand_buffer(&engine, commands, shared, ENGINE_FROM_CUDA);
    vkCmdCopyBuffer(commands, to_shared ? staging.buffer : shared, to_shared ? shared : staging.buffer, 1,
                    &all);
    engine_hand_buffer(&engine, commands, shared, ENGINE_TO_CUDA);
    OK(engine_record_end(commands));
    return commands;
}

cuseam_vulkan_allocation allocate_exportable(VkMemoryRequirements needs,
                                             const VkMemoryDedicatedAllocateInfo *dedicated) {
    const VkExportMemoryAllocateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, dedicated,
                                                   CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    cuseam_vulkan_allocation allocation = {.size = needs.size,
                                           .flags = dedicated ? CUSEAM_EXTERNAL_DEDICATED : 0};
    OK(engine_allocate(&engine, &needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exportable,
                       &allocation.memory));
    return allocation;
}

OpaqueCUfunction compile_kernel(const char *text, const char *name) {
    const cuseam_source source = {.struct_size = sizeof source, .text = text};
    return test_function(test_compile(&source), name);
}
