/* A 4K frame that Vulkan reads and a kernel then changes: through cuseam, by hand on the driver's API, and
   through host memory. Each contender has a frame of its own. */
#include "bench.h"
#include "vulkan-frames/engine.h"

enum { WORDS = 3840 * 2160, FRAME_SIZE = WORDS * 4, FRAMES = 20, BLOCK = 256 };

static const char kernel[] = "extern \"C\" __global__ void brighten(uint4 *frame) {\n"
                             "    uint4 *at = frame + blockIdx.x * blockDim.x + threadIdx.x, v = *at;\n"
                             "    *at = make_uint4(v.x + 1, v.y + 1, v.z + 1, v.w + 1);\n"
                             "}\n";

#define VK_ASSERT(call) CUSEAM_ASSERT_OK(cuseam_vulkan_status(call, #call))

static vulkan_engine engine;
static cuseam_vulkan vulkan;
static engine_buffer consumed, staging;
static OpaqueCUstream stream;
static OpaqueCUfunction brighten;

typedef struct contender {
    VkCommandBuffer consume, upload, download;
    uint64_t value;
} contender;

static struct {
    contender base;
    cuseam_vulkan_buffer frame;
    cuseam_vulkan_semaphore timeline;
} ours;

static struct {
    contender base;
    engine_buffer frame;
    VkSemaphore timeline;
    CUexternalMemory memory;
    CUexternalSemaphore semaphore;
    CUdeviceptr pointer;
    CUfunction brighten;
    PFN_cuWaitExternalSemaphoresAsync_v10000 wait;
    PFN_cuSignalExternalSemaphoresAsync_v10000 signal;
    PFN_cuLaunchKernel_v4000 launch;
} by_hand;

static struct {
    contender base;
    engine_buffer frame;
    CUdeviceptr pointer;
    PFN_cuMemcpyHtoDAsync_v3020 upload;
    PFN_cuMemcpyDtoHAsync_v3020 download;
} by_host;

static PFN_cuStreamSynchronize_v2000 synchronize;
static const contender *latest;

static VkCommandBuffer record_copy(VkBuffer to, VkBuffer from) {
    const VkBufferCopy all = {.size = FRAME_SIZE};
    VkCommandBuffer commands;
    CUSEAM_ASSERT_OK(engine_record(&engine, &commands));
    vkCmdCopyBuffer(commands, from, to, 1, &all);
    CUSEAM_ASSERT_OK(engine_record_end(commands));
    return commands;
}

static void record(contender *who, VkBuffer frame) {
    who->consume = record_copy(consumed.buffer, frame);
    who->upload = record_copy(frame, staging.buffer);
    who->download = record_copy(staging.buffer, frame);
}

static void run_ours(void *user) {
    (void)user;
    latest = &ours.base;
    for (int i = 0; i < FRAMES; i++, ours.base.value += 2) {
        const uint64_t value = ours.base.value;
        CUSEAM_ASSERT_OK(engine_submit(&engine, ours.base.consume, ours.timeline.semaphore, value));
        CUSEAM_ASSERT_OK(cuseam_vulkan_wait_async(&vulkan, &ours.timeline, value + 1, stream));
        CUSEAM_ASSERT_OK(CUSEAM_LAUNCH(vulkan.device, brighten, cuseam_grid_1d(WORDS / 4, BLOCK), stream,
                                       ours.frame.pointer));
        CUSEAM_ASSERT_OK(cuseam_vulkan_signal_async(&vulkan, &ours.timeline, value + 2, stream));
    }
    CUSEAM_ASSERT_OK(cuseam_stream_sync(vulkan.device, stream));
}

static void launch_by_hand(CUdeviceptr frame) {
    void *arguments[] = {&frame};
    BENCH_CU(by_hand.launch(by_hand.brighten, WORDS / 4 / BLOCK, 1, 1, BLOCK, 1, 1, 0,
                            bench_native_stream(stream), arguments, NULL));
}

static void run_by_hand(void *user) {
    (void)user;
    latest = &by_hand.base;
    CUstream native = bench_native_stream(stream);
    for (int i = 0; i < FRAMES; i++, by_hand.base.value += 2) {
        const uint64_t value = by_hand.base.value;
        const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait = {.params.fence.value = value + 1};
        const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal = {.params.fence.value = value + 2};
        CUSEAM_ASSERT_OK(engine_submit(&engine, by_hand.base.consume, by_hand.timeline, value));
        BENCH_CU(by_hand.wait(&by_hand.semaphore, &wait, 1, native));
        launch_by_hand(by_hand.pointer);
        BENCH_CU(by_hand.signal(&by_hand.semaphore, &signal, 1, native));
    }
    BENCH_CU(synchronize(native));
}

/* Vulkan's read of the frame is here its copy to the host. CUDA uses Vulkan's mapping as it is. */
static void run_by_host(void *user) {
    (void)user;
    latest = &by_host.base;
    CUstream native = bench_native_stream(stream);
    for (int i = 0; i < FRAMES; i++) {
        CUSEAM_ASSERT_OK(engine_run(&engine, by_host.base.download));
        BENCH_CU(by_host.upload(by_host.pointer, staging.host, FRAME_SIZE, native));
        launch_by_hand(by_host.pointer);
        BENCH_CU(by_host.download(staging.host, by_host.pointer, FRAME_SIZE, native));
        BENCH_CU(synchronize(native));
        CUSEAM_ASSERT_OK(engine_run(&engine, by_host.base.upload));
    }
}

static void reset_frames(void *user) {
    (void)user;
    uint32_t *words = staging.host;
    for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
    CUSEAM_ASSERT_OK(engine_run(&engine, ours.base.upload));
    CUSEAM_ASSERT_OK(engine_run(&engine, by_hand.base.upload));
    CUSEAM_ASSERT_OK(engine_run(&engine, by_host.base.upload));
}

static bool frame_is_right(void *user) {
    (void)user;
    const uint32_t *words = staging.host;
    CUSEAM_ASSERT_OK(engine_run(&engine, latest->download));
    for (uint32_t i = 0; i < WORDS; i++)
        if (words[i] != i + FRAMES) return false;
    return true;
}

static const VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

static void set_up_ours(void) {
    const cuseam_source source = {.struct_size = sizeof source, .text = kernel};
    const VkBufferCreateInfo info = {.size = FRAME_SIZE, .usage = usage};
    OpaqueCUmodule module;
    CUSEAM_ASSERT_OK(cuseam_module_compile(vulkan.device, &source, &module));
    CUSEAM_ASSERT_OK(cuseam_module_function(vulkan.device, module, "brighten", &brighten));
    CUSEAM_ASSERT_OK(cuseam_stream_create(vulkan.device, NULL, &stream));
    CUSEAM_ASSERT_OK(cuseam_vulkan_buffer_create(&vulkan, &info, &ours.frame));
    CUSEAM_ASSERT_OK(cuseam_vulkan_semaphore_create(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, 0, &ours.timeline));
    record(&ours.base, ours.frame.buffer);
}

static void share_frame_by_hand(VkDevice device) {
    const VkExternalMemoryHandleTypeFlagBits type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                       NULL, type};
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .pNext = &external,
                                     .size = FRAME_SIZE,
                                     .usage = usage};
    const VkExportMemoryAllocateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, NULL, type};
    VkMemoryRequirements needs;
    VK_ASSERT(vkCreateBuffer(device, &info, NULL, &by_hand.frame.buffer));
    vkGetBufferMemoryRequirements(device, by_hand.frame.buffer, &needs);
    CUSEAM_ASSERT_OK(engine_allocate(&engine, &needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exportable,
                                     &by_hand.frame.memory));
    VK_ASSERT(vkBindBufferMemory(device, by_hand.frame.buffer, by_hand.frame.memory, 0));

    const VkMemoryGetFdInfoKHR request = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL,
                                          by_hand.frame.memory, type};
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle = {.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                                               .size = needs.size};
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC all = {.size = FRAME_SIZE};
    VK_ASSERT(((PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(device, "vkGetMemoryFdKHR"))(device, &request,
                                                                                      &handle.handle.fd));
    BENCH_CU(BENCH_DRIVER(cuImportExternalMemory, 10000)(&by_hand.memory, &handle));
    BENCH_CU(BENCH_DRIVER(cuExternalMemoryGetMappedBuffer, 10000)(&by_hand.pointer, by_hand.memory, &all));
}

static void share_timeline_by_hand(VkDevice device) {
    const VkExternalSemaphoreHandleTypeFlagBits type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkSemaphoreTypeCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                                VK_SEMAPHORE_TYPE_TIMELINE, 0};
    const VkExportSemaphoreCreateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &timeline,
                                                    type};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exportable, 0};
    VK_ASSERT(vkCreateSemaphore(device, &info, NULL, &by_hand.timeline));

    const VkSemaphoreGetFdInfoKHR request = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL,
                                             by_hand.timeline, type};
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC handle = {
        .type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD};
    VK_ASSERT(((PFN_vkGetSemaphoreFdKHR)vkGetDeviceProcAddr(device, "vkGetSemaphoreFdKHR"))(
        device, &request, &handle.handle.fd));
    BENCH_CU(BENCH_DRIVER(cuImportExternalSemaphore, 10000)(&by_hand.semaphore, &handle));
}

static void set_up_peers(void) {
    share_frame_by_hand(engine.vk.device);
    share_timeline_by_hand(engine.vk.device);
    record(&by_hand.base, by_hand.frame.buffer);
    memcpy(&by_hand.brighten, &brighten, sizeof brighten);
    by_hand.wait = BENCH_DRIVER(cuWaitExternalSemaphoresAsync, 10000);
    by_hand.signal = BENCH_DRIVER(cuSignalExternalSemaphoresAsync, 10000);
    by_hand.launch = BENCH_DRIVER(cuLaunchKernel, 4000);
    synchronize = BENCH_DRIVER(cuStreamSynchronize, 2000);

    OpaqueCUdeviceptr frame;
    CUSEAM_ASSERT_OK(cuseam_alloc(vulkan.device, FRAME_SIZE, &frame));
    CUSEAM_ASSERT_OK(engine_buffer_create(&engine, FRAME_SIZE, false, &by_host.frame));
    record(&by_host.base, by_host.frame.buffer);
    by_host.pointer = cuseam_ptr_address(frame);
    by_host.upload = BENCH_DRIVER(cuMemcpyHtoDAsync, 3020);
    by_host.download = BENCH_DRIVER(cuMemcpyDtoHAsync, 3020);
}

static void tear_down(void) {
    VK_ASSERT(vkDeviceWaitIdle(engine.vk.device));
    BENCH_CU(BENCH_DRIVER(cuMemFree, 3020)(by_hand.pointer));
    BENCH_CU(BENCH_DRIVER(cuDestroyExternalMemory, 10000)(by_hand.memory));
    BENCH_CU(BENCH_DRIVER(cuDestroyExternalSemaphore, 10000)(by_hand.semaphore));
    vkDestroySemaphore(engine.vk.device, by_hand.timeline, NULL);
    CUSEAM_ASSERT_OK(cuseam_vulkan_buffer_destroy(&vulkan, &ours.frame));
    CUSEAM_ASSERT_OK(cuseam_vulkan_semaphore_destroy(&vulkan, &ours.timeline));
    const engine_buffer *buffers[] = {&by_hand.frame, &by_host.frame, &consumed, &staging};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) engine_buffer_destroy(&engine, buffers[i]);
    engine_stop(&engine);
}

int main(int argc, char **argv) {
    const char *const name = "4K frame between Vulkan and CUDA";
    bench_begin(argc, argv);
    if (!bench_wanted(name)) return bench_end();
    bench_open(NULL);
    if (engine_start(&engine, NULL) != CUSEAM_OK ||
        engine_open(&engine, bench_instance, &vulkan) != CUSEAM_OK)
        bench_skip(cuseam_last_error());
    if (!engine.shares_semaphores) bench_skip("this Vulkan driver shares no semaphores");
    CUSEAM_ASSERT_OK(cuseam_context_push(vulkan.device));
    CUSEAM_ASSERT_OK(engine_buffer_create(&engine, FRAME_SIZE, false, &consumed));
    CUSEAM_ASSERT_OK(engine_buffer_create(&engine, FRAME_SIZE, true, &staging));
    set_up_ours();
    set_up_peers();
    bench_measure(&(bench_case){
        .name = name,
        .rounds = 11,
        .operations = FRAMES,
        .spoil = reset_frames,
        .check = frame_is_right,
        .contenders = {
            {.name = "cuseam", .run = run_ours},
            {.name = "by hand", .run = run_by_hand, .goal = BENCH_AT_MOST_TIMES, .target = 1.05},
            {.name = "through the host", .run = run_by_host, .goal = BENCH_TIMES_FASTER, .target = 20}}});
    tear_down();
    CUSEAM_ASSERT_OK(cuseam_context_pop(vulkan.device));
    return bench_end();
}
