/* Vulkan's memory and semaphore reach a process that has no Vulkan, over a channel. */
#include "../process/peer.h"
#include "fixture.h"
#include "posix.h"

enum { HALF = 1 << 20, UPLOADED = 1, COPIED = 2 };

typedef struct layout {
    cuseam_uuid gpu;
    uint64_t allocation_size;
} layout;

/* On lavapipe this process starts on the host device, and learns from the message what the fake must be. */
static cuseam_device *open_gpu(cuseam_uuid uuid) {
    cuseam_device *gpu;
    char settings[128];
    snprintf(settings, sizeof settings, "mesa_memory uuid=%s", cuseam_uuid_format(uuid).text);
    if (strcmp(test_selector(), "host") == 0) test_use_fake("13.0", settings);
    MUST(cuseam_device_open(instance, cuseam_uuid_format(uuid).text, &gpu));
    return gpu;
}

static void copy_first_half_to_second(cuseam_channel *channel) {
    cuseam_os_handle handles[2];
    const cuseam_receive_options options = {
        .struct_size = sizeof options, .handles = handles, .handle_capacity = 2};
    cuseam_message message = {.struct_size = sizeof message};
    layout shared;
    const cuseam_status status =
        cuseam_channel_receive_with_options(device, channel, &options, LONG_WAIT, &message);
    if (status == CUSEAM_ERROR_PEER_LOST) return; /* the test was skipped */
    MUST(status);
    memcpy(&shared, message.tag, sizeof shared);

    cuseam_device *gpu = open_gpu(shared.gpu);
    const cuseam_external_memory_desc memory_desc = {.struct_size = sizeof memory_desc,
                                                     .handle = handles[0],
                                                     .allocation_size = shared.allocation_size,
                                                     .device_uuid = &shared.gpu};
    const cuseam_semaphore_desc semaphore_desc = {sizeof semaphore_desc, CUSEAM_SEMAPHORE_TIMELINE,
                                                  handles[1], &shared.gpu};
    OpaqueCUexternalMemory memory;
    OpaqueCUexternalSemaphore timeline;
    OpaqueCUdeviceptr frame;
    MUST(cuseam_external_memory_import(gpu, &memory_desc, &memory));
    MUST(cuseam_semaphore_import(gpu, &semaphore_desc, &timeline));
    for (size_t i = 0; i < 2; i++) cuseam_os_handle_close(&handles[i]);
    MUST(cuseam_external_memory_map_buffer(gpu, memory, 0, 2 * HALF, &frame));
    MUST(cuseam_stream_create(gpu, NULL, &stream));
    MUST(cuseam_semaphore_wait_async(gpu, &(cuseam_semaphore_value){timeline, UPLOADED}, 1, stream));
    MUST(cuseam_copy(gpu, cuseam_ptr_add(frame, HALF), frame, HALF, stream));
    MUST(cuseam_semaphore_signal_async(gpu, &(cuseam_semaphore_value){timeline, COPIED}, 1, stream));
    send_message(channel, (cuseam_message){0});
    MUST(cuseam_stream_sync(gpu, stream));
}

static peer worker;
static cuseam_vulkan_buffer frame;

static void set_up(void) {
    if (strcmp(test_selector(), "host") != 0 && test_fake())
        test_set_environment("CUSEAM_TEST_DEVICE", "host");
    worker = peer_start(copy_first_half_to_second);
    vulkan_open();
}

TestSuite(processes, .init = set_up, .fini = vulkan_close, .timeout = TEST_TIMEOUT);

/* Returns once the other process has queued its work, before Vulkan has written the frame. */
static void send_frame_and(cuseam_os_handle semaphore) {
    const VkBufferCreateInfo info = {.size = 2 * HALF, .usage = COPIES};
    VkMemoryRequirements needs;
    OK(cuseam_vulkan_buffer_create(&vulkan, &info, &frame));
    vkGetBufferMemoryRequirements(engine.vk.device, frame.buffer, &needs);
    const layout shared = {vulkan.uuid, needs.size};
    cuseam_message message = {.struct_size = sizeof message, .tag_size = sizeof shared};
    memcpy(message.tag, &shared, sizeof shared);
    cuseam_os_handle handles[] = {CUSEAM_OS_HANDLE_NONE, semaphore};
    cuseam_channel *channel = peer_channel(worker);
    OK(cuseam_vulkan_memory_export(&vulkan, frame.memory, &handles[0]));
    OK(cuseam_channel_send_with_handles(device, channel, &message, handles, 2, LONG_WAIT));
    for (size_t i = 0; i < 2; i++) cr_assert(cuseam_os_handle_close(&handles[i]));
    OK(cuseam_channel_receive(device, channel, LONG_WAIT, &message));
    test_pattern_fill(staging.host, 2 * HALF, 7);
}

static void expect_copied(void) {
    cr_expect_eq(test_pattern_errors((char *)staging.host + HALF, HALF, 7), 0);
    OK(cuseam_vulkan_buffer_destroy(&vulkan, &frame));
}

Test(processes, share_vulkans_buffer_and_timeline) {
    require_semaphores();
    cuseam_vulkan_semaphore timeline;
    cuseam_os_handle handle;
    OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &timeline));
    OK(cuseam_vulkan_semaphore_export(&vulkan, timeline.semaphore, &handle));
    send_frame_and(handle);
    OK(engine_submit(&engine, record_staging_copy(frame.buffer, 2 * HALF, true), timeline.semaphore, 0));
    OK(engine_submit(&engine, record_staging_copy(frame.buffer, 2 * HALF, false), timeline.semaphore,
                     COPIED));
    VK_OK(vkQueueWaitIdle(engine.queue));
    test_expect_exit_success(worker.id);
    expect_copied();
    OK(cuseam_vulkan_semaphore_destroy(&vulkan, &timeline));
}

/* Lavapipe exports no semaphore. To the fake driver, one is a page whose first word is the value. */
Test(processes, share_vulkans_buffer_and_the_fake_drivers_semaphore) {
    if (!test_fake()) cr_skip_test("needs the fake driver");
    cuseam_os_handle handle;
    void *page;
    OK(seam_shared_memory_create(4096, &handle));
    OK(seam_shared_memory_map(handle, 4096, &page));
    _Atomic uint64_t *value = page;
    send_frame_and(handle);
    OK(engine_run(&engine, record_staging_copy(frame.buffer, 2 * HALF, true)));
    *value = UPLOADED;
    test_expect_exit_success(worker.id);
    cr_assert(*value == COPIED);
    OK(engine_run(&engine, record_staging_copy(frame.buffer, 2 * HALF, false)));
    expect_copied();
}

Test(processes, a_failed_export_gives_no_handle) {
    cuseam_os_handle memory = 0, semaphore = 0;
    FAILS(INVALID, "`memory` is null", cuseam_vulkan_memory_export(&vulkan, VK_NULL_HANDLE, &memory));
    FAILS(INVALID, "`handle` is null", cuseam_vulkan_memory_export(&vulkan, staging.memory, NULL));
    FAILS(INVALID, "`vulkan` is null", cuseam_vulkan_semaphore_export(NULL, VK_NULL_HANDLE, &semaphore));
    cr_assert(memory == CUSEAM_OS_HANDLE_NONE && semaphore == CUSEAM_OS_HANDLE_NONE);
}
