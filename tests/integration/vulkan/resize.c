/* The destroys that never wait, as a window's resize uses them. */
#include "concurrency.h"
#include "fixture.h"

VULKAN_SUITE(resize);

enum { SIDE = 256, SIZE = SIDE * SIDE * 4 };

typedef struct frame {
    cuseam_vulkan_buffer buffer;
    cuseam_vulkan_image image;
    cuseam_vulkan_semaphore timeline;
} frame;

/* Lavapipe exports no semaphore, so there Vulkan's and the fake driver's are two. */
static cuseam_status create_timeline(cuseam_vulkan_semaphore *timeline) {
    if (!test_fake()) return cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, timeline);
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    cuseam_semaphore_desc desc = {.struct_size = sizeof desc, .type = CUSEAM_SEMAPHORE_TIMELINE};
    VK_TRY(vkCreateSemaphore(engine.vk.device, &info, NULL, &timeline->semaphore));
    CUSEAM_TRY(seam_shared_memory_create(4096, &desc.handle));
    const cuseam_status status = cuseam_semaphore_import(device, &desc, &timeline->external);
    cuseam_os_handle_close(&desc.handle);
    return status;
}

static cuseam_status create_frame(frame *made) {
    const VkBufferCreateInfo buffer_info = {.size = SIZE, .usage = COPIES};
    const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE);
    CUSEAM_TRY(cuseam_vulkan_buffer_create(&vulkan, &buffer_info, &made->buffer));
    CUSEAM_TRY(cuseam_vulkan_image_create(&vulkan, &info, &made->image));
    return create_timeline(&made->timeline);
}

static cuseam_status destroy_frame(void *argument) {
    frame *old = argument;
    CUSEAM_TRY(cuseam_vulkan_buffer_destroy_async(&vulkan, &old->buffer, stream));
    CUSEAM_TRY(cuseam_vulkan_image_destroy_async(&vulkan, &old->image, stream));
    return cuseam_vulkan_semaphore_destroy_async(&vulkan, &old->timeline, stream);
}

static cuseam_status replace_frame(void *argument) {
    CUSEAM_TRY(destroy_frame(argument));
    return create_frame(argument);
}

Test(resize, work_behind_a_blocked_stream_still_finds_what_was_destroyed) {
    frame current;
    OpaqueCUdeviceptr result;
    void *host;
    OK(create_frame(&current));
    OK(cuseam_alloc_pinned(device, SIZE, &result, &host));
    OK(engine_prepare_image(&engine, current.image.image));
    test_pattern_fill(staging.host, SIZE, 1);
    OK(engine_run(&engine, record_staging_copy(current.buffer.buffer, SIZE, true)));

    cuseam_timeline *gate = test_block_stream_on_timeline(stream);
    OK(cuseam_copy_to_array(device, current.image.array, current.buffer.pointer, NULL, stream));
    OK(cuseam_vulkan_signal_async(&vulkan, &current.timeline, 1, stream));
    OK(cuseam_vulkan_wait_async(&vulkan, &current.timeline, 1, stream));
    OK(cuseam_copy_from_array(device, result, current.image.array, NULL, stream));
    const frame old = current;
    test_in_second_thread(replace_frame, &current);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "", cuseam_vulkan_signal_async(&vulkan, &old.timeline, 2, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "",
          cuseam_copy_from_array(device, result, old.image.array, NULL, stream));

    /* Had Vulkan's free taken the bytes away, the new buffer could have them now. */
    test_pattern_fill(staging.host, SIZE, 2);
    OK(engine_run(&engine, record_staging_copy(current.buffer.buffer, SIZE, true)));
    OK(destroy_frame(&current));
    cr_assert(!test_stream_is_done(stream));
    OK(cuseam_timeline_signal(device, gate, 1));
    OK(cuseam_stream_sync(device, stream));
    cr_expect_eq(test_pattern_errors(host, SIZE, 1), 0);
}

Test(resize, a_failed_destroy_changes_nothing_and_a_second_does_nothing) {
    frame current;
    const frame zero = {0};
    const OpaqueCUstream gone = test_new_stream();
    OK(create_frame(&current));
    OK(cuseam_stream_destroy(device, gone));
    const frame before = current;
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream",
          cuseam_vulkan_buffer_destroy_async(&vulkan, &current.buffer, gone));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream",
          cuseam_vulkan_image_destroy_async(&vulkan, &current.image, gone));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream",
          cuseam_vulkan_semaphore_destroy_async(&vulkan, &current.timeline, gone));
    FAILS(INVALID, "`vulkan`", cuseam_vulkan_buffer_destroy_async(NULL, &current.buffer, stream));
    cr_assert_arr_eq(&current, &before, sizeof current);
    for (int i = 0; i < 2; i++) OK(destroy_frame(&current));
    cr_assert_arr_eq(&current, &zero, sizeof current);
    OK(cuseam_vulkan_image_destroy_async(&vulkan, NULL, stream));
}

static cuseam_status share_past_the_end(void *argument) {
    const cuseam_vulkan_allocation *allocation = argument;
    const VkImageCreateInfo info = image_info(VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE);
    frame refused;
    if (cuseam_vulkan_buffer_share(&vulkan, allocation, SIZE, SIZE, &refused.buffer) != INVALID ||
        cuseam_vulkan_image_share(&vulkan, allocation, SIZE, &info, &refused.image) != INVALID ||
        !strstr(cuseam_last_error(), "past the end") || !CUSEAM_IS_NULL(refused.image.mipmapped))
        return test_thread_failed("an object past the end was not refused as such");
    return CUSEAM_OK;
}

Test(resize, a_call_that_fails_after_its_import_does_not_wait_for_a_blocked_stream) {
    cuseam_vulkan_allocation allocation =
        allocate_exportable((VkMemoryRequirements){SIZE, 1, UINT32_MAX}, NULL);
    cuseam_timeline *gate = test_block_stream_on_timeline(stream);
    test_in_second_thread(share_past_the_end, &allocation);
    OK(cuseam_timeline_signal(device, gate, 1));
    vkFreeMemory(engine.vk.device, allocation.memory, NULL);
}

Test(resize, a_wrapped_buffer_and_its_memory_go_without_a_wait) {
    require_gpu("lavapipe imports only its own memory");
    OpaqueCUdeviceptr memory, copy = test_alloc(SIZE);
    cuseam_vulkan_buffer wrapped;
    OK(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &memory));
    OK(cuseam_vulkan_buffer_wrap(&vulkan, memory, COPIES, &wrapped));
    test_pattern_fill(staging.host, SIZE, 3);
    OK(engine_run(&engine, record_staging_copy(wrapped.buffer, SIZE, true)));
    cuseam_timeline *gate = test_block_stream_on_timeline(stream);
    OK(cuseam_copy(device, copy, memory, SIZE, stream));
    OK(cuseam_vulkan_buffer_destroy_async(&vulkan, &wrapped, stream));
    OK(cuseam_free_async(device, memory, stream));
    OK(cuseam_timeline_signal(device, gate, 1));
    OK(cuseam_stream_sync(device, stream));
    cr_expect(test_pattern_is_at(copy, SIZE, 3));
}

Test(resize, a_hundred_leave_nothing_after_a_trim) {
    frame current = {0};
    unsigned handles = 0;
    uint64_t objects = 0;
    for (int is_warm = 0; is_warm < 2; is_warm++) { /* drivers keep what they first set up */
        handles = test_open_handles();
        objects = test_fake() ? test_fake()->live("external") : 0;
        for (int i = 0; i < (is_warm ? 100 : 3); i++) OK(replace_frame(&current));
        OK(destroy_frame(&current));
        OK(cuseam_device_trim(device));
    }
    cr_expect_eq(test_open_handles(), handles);
    if (test_fake()) cr_expect_eq(test_fake()->live("external"), objects);
}
