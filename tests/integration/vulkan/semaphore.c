#include "fixture.h"

VULKAN_SUITE(semaphore);

static uint64_t value_of(const cuseam_vulkan_semaphore *timeline) {
    uint64_t value;
    VK_OK(vkGetSemaphoreCounterValue(engine.vk.device, timeline->semaphore, &value));
    return value;
}

static void signal_from_host(const cuseam_vulkan_semaphore *timeline, uint64_t value) {
    const VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline->semaphore,
                                        value};
    VK_OK(vkSignalSemaphore(engine.vk.device, &info));
}

Test(semaphore, a_stream_waits_for_all_of_several_and_then_signals_all) {
    require_semaphores();
    const uint64_t start = UINT64_C(1) << 40;
    cuseam_vulkan_semaphore timelines[4];
    cuseam_semaphore_value values[4];
    for (size_t i = 0; i < 4; i++) {
        OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, start, &timelines[i]));
        values[i] = (cuseam_semaphore_value){timelines[i].external, start + i + 1};
    }
    OK(cuseam_semaphore_wait_async(device, values, 2, stream));
    OK(cuseam_semaphore_signal_async(device, values + 2, 2, stream));
    signal_from_host(&timelines[0], start + 1);
    signal_from_host(&timelines[1], start + 1);
    const VkSemaphoreWaitInfo last = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                      .semaphoreCount = 1,
                                      .pSemaphores = &timelines[3].semaphore,
                                      .pValues = &values[3].value};
    cr_expect_eq(vkWaitSemaphores(engine.vk.device, &last, CUSEAM_MILLISECONDS(50)), VK_TIMEOUT);
    signal_from_host(&timelines[1], start + 2);
    OK(cuseam_stream_sync(device, stream));
    cr_expect(value_of(&timelines[2]) == start + 3 && value_of(&timelines[3]) == start + 4);
    for (size_t i = 0; i < 4; i++) OK(cuseam_vulkan_semaphore_destroy(&vulkan, &timelines[i]));
}

Test(semaphore, binary_ones_order_both_directions) {
    require_semaphores();
    enum { ROUNDS = 50, SIZE = 4 << 20 };
    const VkBufferCreateInfo info = {.size = SIZE, .usage = COPIES};
    const VkExportSemaphoreCreateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, NULL,
                                                    CUSEAM_VULKAN_SEMAPHORE_HANDLE_TYPE};
    const VkSemaphoreCreateInfo own_info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exportable, 0};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    cuseam_vulkan_buffer in, out;
    cuseam_vulkan_semaphore written, copied;
    VkSemaphore own;
    VK_OK(vkCreateSemaphore(engine.vk.device, &own_info, NULL, &own));
    OK(cuseam_vulkan_semaphore_share(&vulkan, own, VK_SEMAPHORE_TYPE_BINARY, &written));
    OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_BINARY, 0, &copied));
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &in));
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &out));
    OpaqueCUdeviceptr results;
    void *host;
    OK(cuseam_alloc_pinned(device, ROUNDS * 4, &results, &host));
    VkCommandBuffer commands;
    OK(engine_record(&engine, &commands));
    vkCmdCopyBuffer(commands, in.buffer, out.buffer, 1, &(VkBufferCopy){.size = SIZE});
    OK(engine_record_end(commands));
    const VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, 1, &own, &stage, 1, &commands, 1, &copied.semaphore};
    for (uint32_t i = 0; i < ROUNDS; i++) {
        OK(cuseam_fill(device, in.pointer, i + 1, 4, SIZE, stream));
        OK(cuseam_vulkan_signal_async(&vulkan, &written, 0, stream));
        VK_OK(vkQueueSubmit(engine.queue, 1, &submit, VK_NULL_HANDLE));
        OK(cuseam_vulkan_wait_async(&vulkan, &copied, 12345, stream));
        OK(cuseam_copy(device, cuseam_ptr_add(results, i * 4), cuseam_ptr_add(out.pointer, SIZE - 4), 4,
                       stream));
    }
    OK(cuseam_stream_sync(device, stream));
    VK_OK(vkQueueWaitIdle(engine.queue));
    for (uint32_t i = 0; i < ROUNDS; i++) cr_expect_eq(((uint32_t *)host)[i], i + 1);
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &written));
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &copied));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &in));
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &out));
    vkDestroySemaphore(engine.vk.device, own, NULL);
}
