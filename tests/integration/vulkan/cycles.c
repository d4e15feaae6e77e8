#include "fixture.h"

VULKAN_SUITE(cycles);

static void share_and_release(cuseam_os_handle plain) {
    const VkBufferCreateInfo buffer_info = {.size = 1 << 16, .usage = COPIES};
    const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, 128, 128);
    cuseam_vulkan_buffer buffer, refused;
    cuseam_vulkan_image image;
    OpaqueCUtexObject texture;
    OpaqueCUexternalMemory external;
    OK(cuseam_vulkan_buffer_create(&vulkan, &buffer_info, &buffer));
    OK(cuseam_vulkan_image_create(&vulkan, &info, &image));
    OK(cuseam_texture_create(device, image.mipmapped, NULL, &texture));
    OK(cuseam_copy_to_array(device, image.array, buffer.pointer, NULL, stream));

    const cuseam_vulkan_allocation overstated = {buffer.memory, 64 << 20, 0};
    const cuseam_external_memory_desc not_from_a_gpu = {
        .struct_size = sizeof not_from_a_gpu, .handle = plain, .allocation_size = 4096};
    FAILS(INVALID, "", cuseam_vulkan_buffer_share(&vulkan, &overstated, 0, overstated.size, &refused));
    FAILS(INVALID, "", cuseam_external_memory_import(device, &not_from_a_gpu, &external));
    OK(cuseam_vulkan_image_destroy(&vulkan, &image));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &buffer));
    if (test_fake()) return;

    cuseam_vulkan_semaphore timeline;
    OpaqueCUdeviceptr memory;
    OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &timeline));
    OK(cuseam_vulkan_signal_async(&vulkan, &timeline, 1, stream));
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &timeline));
    OK(cuseam_alloc_exportable(device, 1, CUSEAM_LOCATION_DEVICE, &memory));
    OK(cuseam_vulkan_buffer_wrap(&vulkan, memory, COPIES, &buffer));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &buffer));
    OK(cuseam_free(device, memory));
}

Test(cycles, a_thousand_leave_descriptors_and_device_memory_where_they_began) {
    const cuseam_os_handle plain = test_plain_handle();
    for (int i = 0; i < 3; i++) share_and_release(plain); /* drivers keep what they first set up */
    OK(cuseam_device_trim(device));
    const unsigned handles = test_open_handles();
    const int64_t bytes = test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY);
    const uint64_t objects = test_fake() ? test_fake()->live(NULL) : 0;
    for (int i = 0; i < 1000; i++) share_and_release(plain);
    OK(cuseam_device_trim(device));
    cr_log_info("descriptors: %u, then %u; free bytes: %lld, then %lld", handles, test_open_handles(),
                (long long)bytes, (long long)test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY));
    cr_expect_eq(test_open_handles(), handles);
    cr_expect_geq(test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY), bytes);
    if (test_fake()) cr_expect_eq(test_fake()->live(NULL), objects);
}
