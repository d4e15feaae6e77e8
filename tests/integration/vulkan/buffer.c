#include "fixture.h"

VULKAN_SUITE(buffer);

static void expect_shared(VkBuffer buffer, OpaqueCUdeviceptr pointer, size_t size) {
    static uint32_t seed;
    uint8_t *bytes = malloc(size);
    test_pattern_fill(staging.host, size, ++seed);
    OK(engine_run(&engine, record_staging_copy(buffer, size, true)));
    OK(cuseam_download(device, bytes, pointer, size, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_expect_eq(test_pattern_errors(bytes, size, seed), 0, "from Vulkan, %zu bytes", size);
    test_pattern_fill(bytes, size, ++seed);
    OK(cuseam_upload(device, pointer, bytes, size, stream));
    OK(cuseam_stream_sync(device, stream));
    OK(engine_run(&engine, record_staging_copy(buffer, size, false)));
    cr_expect_eq(test_pattern_errors(staging.host, size, seed), 0, "to Vulkan, %zu bytes", size);
    free(bytes);
}

static VkBuffer own_buffer(VkDeviceSize size, VkMemoryRequirements *needs) {
    const VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                       NULL, CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .pNext = &external, .size = size, .usage = COPIES};
    VkBuffer buffer;
    VK_OK(vkCreateBuffer(engine.vk.device, &info, NULL, &buffer));
    vkGetBufferMemoryRequirements(engine.vk.device, buffer, needs);
    return buffer;
}

Test(buffer, of_any_size_is_shared_both_ways) {
    const size_t sizes[] = {1, 4096, (2 << 20) + 1};
    for (size_t i = 0; i < 3; i++) {
        VkBufferCreateInfo info = {.size = sizes[i], .usage = COPIES};
        if (i == 1) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
        cuseam_vulkan_buffer shared;
        OK(cuseam_vulkan_buffer_create(&vulkan, &info, &shared));
        cr_assert_eq(shared.size, sizes[i]);
        expect_shared(shared.buffer, shared.pointer, sizes[i]);
        FAILS(INVALID, "", cuseam_fill(device, shared.pointer, 0, 1, sizes[i] + 1, stream));
        OK(cuseam_vulkan_buffer_destroy(&vulkan, &shared));
        OK(cuseam_vulkan_buffer_destroy(&vulkan, &shared));
    }
}

Test(buffer, the_apps_own_may_be_at_any_offset_that_vulkan_allows) {
    enum { SIZE = 1001 };
    VkMemoryRequirements needs;
    VkBuffer buffers[] = {own_buffer(SIZE, &needs), own_buffer(SIZE, &needs), own_buffer(SIZE, &needs)};
    const VkDeviceSize offsets[] = {needs.alignment, 65536 - needs.alignment, (3 << 20) + needs.alignment};
    needs.size += offsets[2];
    const cuseam_vulkan_allocation allocation = allocate_exportable(needs, NULL);
    cuseam_vulkan_buffer shared;
    for (size_t i = 0; i < 3; i++) {
        VK_OK(vkBindBufferMemory(engine.vk.device, buffers[i], allocation.memory, offsets[i]));
        OK(cuseam_vulkan_buffer_share(&vulkan, &allocation, offsets[i], SIZE, &shared));
        expect_shared(buffers[i], shared.pointer, SIZE);
        OK(cuseam_vulkan_buffer_destroy(&vulkan, &shared));
        vkDestroyBuffer(engine.vk.device, buffers[i], NULL);
    }
    FAILS(INVALID, "past the end", cuseam_vulkan_buffer_share(&vulkan, &allocation, 64, needs.size, &shared));
    FAILS(INVALID, "misaligned", cuseam_vulkan_buffer_share(&vulkan, &allocation, 1, 16, &shared));
    cr_assert(CUSEAM_IS_NULL(shared.external) && shared.size == 0);
    vkFreeMemory(engine.vk.device, allocation.memory, NULL);
}

Test(buffer, an_index_buffer_may_be_at_its_smaller_alignment) {
    const VkBufferCreateInfo info = {.size = 4096, .usage = COPIES | VK_BUFFER_USAGE_INDEX_BUFFER_BIT};
    cuseam_vulkan_buffer whole;
    OpaqueCUdeviceptr part;
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &whole));
    OK(cuseam_external_memory_map_buffer(device, whole.external, 4, 4, &part));
    OK(cuseam_fill(device, whole.pointer, 1, 4, 12, stream));
    OK(cuseam_fill(device, part, 2, 4, 4, stream));
    OK(cuseam_stream_sync(device, stream));
    OK(engine_run(&engine, record_staging_copy(whole.buffer, 12, false)));
    cr_expect_arr_eq(staging.host, ((uint32_t[]){1, 2, 1}), 12);
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &whole));
}

Test(buffer, the_apps_own_may_be_dedicated) {
    VkMemoryRequirements needs;
    VkBuffer buffer = own_buffer(1 << 20, &needs);
    const VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = buffer};
    const cuseam_vulkan_allocation allocation = allocate_exportable(needs, &dedicated);
    OpaqueCUexternalMemory external;
    OpaqueCUdeviceptr pointer;
    VK_OK(vkBindBufferMemory(engine.vk.device, buffer, allocation.memory, 0));
    OK(cuseam_vulkan_memory_share(&vulkan, &allocation, &external));
    OK(cuseam_external_memory_map_buffer(device, external, 0, 1 << 20, &pointer));
    expect_shared(buffer, pointer, 1 << 20);
    OK(cuseam_external_memory_destroy(device, external));
    vkDestroyBuffer(engine.vk.device, buffer, NULL);
    vkFreeMemory(engine.vk.device, allocation.memory, NULL);
}

static void expect_vulkan_imports(cuseam_location location) {
    require_gpu("lavapipe imports only its own memory");
    const size_t sizes[] = {1, (2 << 20) + 1};
    for (size_t i = 0; i < 2; i++) {
        OpaqueCUdeviceptr memory;
        cuseam_vulkan_buffer shared;
        OK(cuseam_alloc_exportable(device, sizes[i], location, &memory));
        OK(cuseam_vulkan_buffer_wrap(&vulkan, memory, COPIES, &shared));
        cr_assert_eq(shared.size, sizes[i]);
        expect_shared(shared.buffer, shared.pointer, sizes[i]);
        OK(cuseam_vulkan_buffer_destroy(&vulkan, &shared));
        OK(cuseam_free(device, memory));
    }
}

Test(buffer, vulkan_imports_device_memory) {
    expect_vulkan_imports(CUSEAM_LOCATION_DEVICE);
}

Test(buffer, vulkan_imports_host_numa_memory) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY);
    expect_vulkan_imports(CUSEAM_LOCATION_HOST);
    expect_vulkan_imports(CUSEAM_LOCATION_HOST_NUMA_BASE);
}

/* Memory that Vulkan exported is imported as cuseam's would be, so this runs on lavapipe too. */
Test(buffer, an_import_leaves_the_callers_handle_open) {
    VkMemoryRequirements needs;
    VkBuffer buffer = own_buffer(1 << 20, &needs);
    const cuseam_vulkan_allocation allocation = allocate_exportable(needs, NULL);
    const VkMemoryGetFdInfoKHR request = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL, allocation.memory,
                                          CUSEAM_VULKAN_MEMORY_HANDLE_TYPE};
    int descriptor;
    VK_OK(((PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(engine.vk.device, "vkGetMemoryFdKHR"))(
        engine.vk.device, &request, &descriptor));
    cuseam_exported_memory exported = {.struct_size = sizeof exported,
                                       .handle = descriptor,
                                       .size = 5000,
                                       .allocation_size = needs.size,
                                       .device_uuid = vulkan.uuid};
    cuseam_vulkan_buffer mapped, imported;
    OK(cuseam_vulkan_buffer_share(&vulkan, &allocation, 0, 5000, &mapped));
    const unsigned before = test_open_handles();
    OK(cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &imported));
    expect_shared(imported.buffer, mapped.pointer, 5000);
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &imported));
    cr_expect_eq(test_open_handles(), before);
    cr_expect(cuseam_os_handle_close(&exported.handle));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &mapped));
    vkDestroyBuffer(engine.vk.device, buffer, NULL);
    vkFreeMemory(engine.vk.device, allocation.memory, NULL);
}

Test(buffer, a_bad_import_is_refused_by_name) {
    OpaqueCUdeviceptr plain;
    cuseam_vulkan_buffer shared;
    cuseam_exported_memory exported = {
        .struct_size = sizeof exported, .handle = 999, .size = 8192, .allocation_size = 4096};
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "UUID",
          cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &shared));
    exported.device_uuid = vulkan.uuid;
    FAILS(INVALID, "past the end", cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &shared));
    exported.size = 4096;
    exported.flags = CUSEAM_MEMORY_FLAG_READ_ONLY;
    FAILS(UNSUPPORTED, "reading only", cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &shared));
    exported.flags = 0;
    FAILS(INVALID, "not open", cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &shared));
    exported.handle = test_plain_handle();
    const unsigned before = test_open_handles();
    FAILS(INVALID, "is not memory", cuseam_vulkan_buffer_import(&vulkan, &exported, COPIES, &shared));
    cr_expect_eq(test_open_handles(), before);
    OK(cuseam_alloc(device, 4096, &plain));
    FAILS(INVALID, "exportable", cuseam_vulkan_buffer_wrap(&vulkan, plain, COPIES, &shared));
}

Test(buffer, a_bad_description_never_reaches_vulkan) {
    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO};
    cuseam_vulkan_buffer shared;
#define CREATE(...) cuseam_vulkan_buffer_create(&vulkan, &(VkBufferCreateInfo){__VA_ARGS__}, &shared)
    FAILS(INVALID, "size 0", CREATE(.usage = COPIES));
    FAILS(INVALID, "usage", CREATE(.size = 16));
    FAILS(INVALID, "size", CREATE(.size = UINT64_MAX - 1, .usage = COPIES));
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", CREATE(.size = UINT64_C(1) << 42, .usage = COPIES));
    FAILS(INVALID, "pNext", CREATE(.pNext = &external, .size = 16, .usage = COPIES));
    FAILS(UNSUPPORTED, "sparse",
          CREATE(.flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT, .size = 16, .usage = COPIES));
#undef CREATE
}
