/* Each call of Vulkan's and of the driver's fails in turn, and nothing is left behind: the validation layers
   count Vulkan's objects and the fake driver its own. Semaphores' exports are faked here, as lavapipe has
   none. */
#include "fixture.h"

VULKAN_SUITE(faults);

static int countdown;
static bool exportable = true;

#define FAILING(name, parameters, arguments)                                                                 \
    static VkResult VKAPI_CALL failing_##name parameters {                                                   \
        return --countdown == 0 ? VK_ERROR_OUT_OF_DEVICE_MEMORY                                              \
                                : ((PFN_##name)vkGetDeviceProcAddr(vk, #name))arguments;                     \
    }
/* clang-format off */
#define FAILING_CALLS(X) \
    X(vkCreateBuffer, (VkDevice vk, const VkBufferCreateInfo *a, const VkAllocationCallbacks *b, VkBuffer *c), (vk, a, b, c)) \
    X(vkCreateImage, (VkDevice vk, const VkImageCreateInfo *a, const VkAllocationCallbacks *b, VkImage *c), (vk, a, b, c)) \
    X(vkAllocateMemory, (VkDevice vk, const VkMemoryAllocateInfo *a, const VkAllocationCallbacks *b, VkDeviceMemory *c), (vk, a, b, c)) \
    X(vkBindBufferMemory, (VkDevice vk, VkBuffer a, VkDeviceMemory b, VkDeviceSize c), (vk, a, b, c)) \
    X(vkBindImageMemory, (VkDevice vk, VkImage a, VkDeviceMemory b, VkDeviceSize c), (vk, a, b, c)) \
    X(vkGetMemoryFdKHR, (VkDevice vk, const VkMemoryGetFdInfoKHR *a, int *b), (vk, a, b))
/* clang-format on */
FAILING_CALLS(FAILING)

static void VKAPI_CALL semaphore_support(VkPhysicalDevice gpu,
                                         const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                         VkExternalSemaphoreProperties *properties) {
    (void)gpu, (void)info;
    properties->externalSemaphoreFeatures = exportable ? VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT : 0;
}

static VkResult VKAPI_CALL create_semaphore(VkDevice vk, const VkSemaphoreCreateInfo *info,
                                            const VkAllocationCallbacks *allocator, VkSemaphore *semaphore) {
    const VkExportSemaphoreCreateInfo *export = info->pNext;
    cr_assert_eq(export->handleTypes, CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE);
    const VkSemaphoreCreateInfo plain = {info->sType, export->pNext, info->flags};
    return --countdown == 0 ? VK_ERROR_OUT_OF_HOST_MEMORY
                            : vkCreateSemaphore(vk, &plain, allocator, semaphore);
}

static VkResult VKAPI_CALL export_semaphore(VkDevice vk, const VkSemaphoreGetFdInfoKHR *info,
                                            int *descriptor) {
    (void)vk, (void)info;
    cuseam_os_handle page;
    if (--countdown == 0) return VK_ERROR_TOO_MANY_OBJECTS;
    OK(seam_shared_memory_create(4096, &page));
    *descriptor = (int)page;
    return VK_SUCCESS;
}

static void VKAPI_CALL dedicated_only(VkPhysicalDevice gpu, const VkPhysicalDeviceExternalBufferInfo *info,
                                      VkExternalBufferProperties *properties) {
    vkGetPhysicalDeviceExternalBufferProperties(gpu, info, properties);
    properties->externalMemoryProperties.externalMemoryFeatures |=
        VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;
}

static PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice vk, const char *wanted) {
#define REPLACE(name, parameters, arguments)                                                                 \
    if (strcmp(wanted, #name) == 0) return (PFN_vkVoidFunction)failing_##name;
    FAILING_CALLS(REPLACE)
    if (strcmp(wanted, "vkCreateSemaphore") == 0) return (PFN_vkVoidFunction)create_semaphore;
    if (strcmp(wanted, "vkGetSemaphoreFdKHR") == 0) return (PFN_vkVoidFunction)export_semaphore;
    return vkGetDeviceProcAddr(vk, wanted);
}

static PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance vk, const char *wanted) {
    if (strcmp(wanted, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
    if (strcmp(wanted, "vkGetPhysicalDeviceExternalSemaphoreProperties") == 0)
        return (PFN_vkVoidFunction)semaphore_support;
    if (strcmp(wanted, "vkGetPhysicalDeviceExternalBufferProperties") == 0)
        return (PFN_vkVoidFunction)dedicated_only;
    return vkGetInstanceProcAddr(vk, wanted);
}

static void use_failing_functions(void) {
    if (!test_fake()) cr_skip_test("needs the fake driver");
    cuseam_vulkan_desc desc = engine.vk;
    desc.get_instance_proc_addr = instance_function;
    OK(cuseam_vulkan_init(device, &desc, &vulkan));
}

/* Fails the `nth` call, and says whether there were that many. */
static bool share_with_fault(bool in_driver, int nth) {
    const VkBufferCreateInfo buffer_info = {.size = 4096, .usage = COPIES};
    const VkImageCreateInfo info = image_info(VK_FORMAT_R32_SFLOAT, 64, 64);
    cuseam_vulkan_buffer buffer = {0};
    cuseam_vulkan_image image = {0};
    cuseam_vulkan_semaphore timeline = {0};
    cuseam_os_handle handles[] = {CUSEAM_OS_HANDLE_NONE, CUSEAM_OS_HANDLE_NONE};
    countdown = in_driver ? 0 : nth;
    test_fake()->fail(NULL, in_driver ? (uint64_t)nth : 0, RESULT_OUT_OF_MEMORY, false);
    cuseam_status status = cuseam_vulkan_buffer_create(&vulkan, &buffer_info, &buffer);
    if (status == CUSEAM_OK) status = cuseam_vulkan_image_create(&vulkan, &info, &image);
    if (status == CUSEAM_OK)
        status = cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 7, &timeline);
    if (status == CUSEAM_OK) status = cuseam_vulkan_memory_export(&vulkan, buffer.memory, &handles[0]);
    if (status == CUSEAM_OK)
        status = cuseam_vulkan_semaphore_export(&vulkan, timeline.semaphore, &handles[1]);
    const bool failed = in_driver ? test_fake()->failures() != 0 : countdown <= 0;
    test_fake()->fail(NULL, 0, 0, false);
    const bool was_retried = in_driver && status == CUSEAM_OK; /* cuseam makes room and tries again */
    cr_assert_eq(status, failed && !was_retried ? CUSEAM_ERROR_OUT_OF_MEMORY : CUSEAM_OK, "call %d: %s", nth,
                 cuseam_last_error());
    if (!failed) OK(cuseam_vulkan_signal_async(&vulkan, &timeline, 8, stream));
    if (!failed) OK(cuseam_vulkan_wait_async(&vulkan, &timeline, 8, stream));
    for (size_t i = 0; i < 2; i++) cuseam_os_handle_close(&handles[i]);
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &timeline));
    OK(cuseam_vulkan_image_destroy(&vulkan, &image));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &buffer));
    OK(cuseam_device_trim(device));
    return failed;
}

Test(faults, every_failure_is_reported_and_undone) {
    use_failing_functions();
    const unsigned handles = test_open_handles();
    const uint64_t objects = test_fake()->live(NULL);
    for (int in_driver = 0; in_driver < 2; in_driver++) {
        int nth = 1;
        while (share_with_fault(in_driver, nth)) nth++;
        cr_expect_gt(nth, 7);
        cr_expect_eq(test_open_handles(), handles);
        cr_expect_eq(test_fake()->live(NULL), objects);
    }
}

Test(faults, a_failed_async_destroy_leaves_the_object_for_another_try) {
    const VkBufferCreateInfo buffer_info = {.size = 4096, .usage = COPIES};
    const VkImageCreateInfo info = image_info(VK_FORMAT_R32_SFLOAT, 64, 64);
    cuseam_vulkan_buffer buffer;
    cuseam_vulkan_image image;
    cuseam_vulkan_semaphore timeline;
    use_failing_functions();
    OK(cuseam_vulkan_buffer_create(&vulkan, &buffer_info, &buffer));
    OK(cuseam_vulkan_image_create(&vulkan, &info, &image));
    OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &timeline));
    test_fake()->fail("cuEventRecord", 1, RESULT_OUT_OF_MEMORY, true);
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_vulkan_buffer_destroy_async(&vulkan, &buffer, stream));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_vulkan_image_destroy_async(&vulkan, &image, stream));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_vulkan_semaphore_destroy_async(&vulkan, &timeline, stream));
    test_fake()->fail(NULL, 0, 0, false);
    cr_assert(buffer.buffer && image.image && timeline.semaphore);
    OK(cuseam_vulkan_buffer_destroy_async(&vulkan, &buffer, stream));
    OK(cuseam_vulkan_image_destroy_async(&vulkan, &image, stream));
    OK(cuseam_vulkan_semaphore_destroy_async(&vulkan, &timeline, stream));
}

Test(faults, a_driver_that_exports_only_dedicated_buffers_gets_them) {
    const VkBufferCreateInfo info = {.size = 4096, .usage = COPIES};
    cuseam_vulkan_buffer buffer;
    OpaqueCUdeviceptr part;
    use_failing_functions();
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &buffer));
    FAILS(INVALID, "dedicated", cuseam_external_memory_map_buffer(device, buffer.external, 16, 16, &part));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &buffer));
}

Test(faults, a_lost_device_still_releases_vulkans_side) {
    const VkBufferCreateInfo info = {.size = 4096, .usage = COPIES};
    cuseam_vulkan_buffer buffer;
    use_failing_functions();
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &buffer));
    test_fake()->lose_device();
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "", cuseam_device_sync(device));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &buffer));
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "", cuseam_vulkan_buffer_create(&vulkan, &info, &buffer));
}

Test(faults, a_bad_semaphore_is_refused_by_name) {
    cuseam_vulkan_semaphore semaphore;
    use_failing_functions();
    FAILS(INVALID, "initial value",
          cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_BINARY, 1, &semaphore));
    FAILS(INVALID, "VkSemaphoreType",
          cuseam_vulkan_semaphore_create(&vulkan, (VkSemaphoreType)2, 0, &semaphore));
    FAILS(INVALID, "null",
          cuseam_vulkan_semaphore_share(&vulkan, VK_NULL_HANDLE, VK_SEMAPHORE_TYPE_BINARY, &semaphore));
    exportable = false;
    FAILS(UNSUPPORTED, "timeline",
          cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &semaphore));
}
