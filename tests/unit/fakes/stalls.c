/* Which calls wait beside a blocked stream, and whom they hold up. */
#include "base/os/shared_memory.h"
#include "fixture.h"

TestSuite(stalls, .init = open_driver, .fini = close_driver, .timeout = TEST_TIMEOUT);

static void launch_and_sync(void) {
    CU(launch(empty, idle));
    CU(cu.stream_sync(idle));
}

static void expect_freeze(const char *name, void (*action)(void)) {
    other_thread freezer, launcher;
    const uint64_t before = fake->freezes();
    block();
    start(&freezer, action);
    await_waiter(name);
    start(&launcher, launch_and_sync);
    while (fake->waiting(NULL) < 2) seam_thread_yield();
    cr_assert_geq(fake->waiting("cuLaunchKernel"), 1);
    unblock();
    finish(&freezer);
    finish(&launcher);
    cr_assert_eq(fake->freezes(), before + 1);
    cr_assert_str_eq(fake->last_freeze(), name);
}

static void expect_wait(const char *name, void (*action)(void)) {
    other_thread waiter;
    block();
    start(&waiter, action);
    await_waiter(name);
    launch_and_sync();
    unblock();
    finish(&waiter);
    cr_assert_eq(fake->freezes(), 0);
}

static void free_device_memory(void) {
    CUdeviceptr memory;
    CU(cu.alloc(&memory, 4));
    CU(cu.free(memory));
}

static void free_pinned_memory(void) {
    void *memory;
    CU(cu.alloc_pinned(&memory, 4, 0));
    CU(cu.free_pinned(memory));
}

static void unregister_memory(void) {
    char memory[4];
    CU(cu.host_register(memory, sizeof memory, 0));
    CU(cu.host_unregister(memory));
}

static int new_descriptor(void) {
    cuseam_os_handle handle;
    OK(seam_shared_memory_create(65536, &handle));
    return (int)handle;
}

static void destroy_semaphore(void) {
    const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {
        .type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, .handle.fd = new_descriptor()};
    CUexternalSemaphore semaphore;
    CU(cu.semaphore_import(&semaphore, &description));
    CU(cu.semaphore_destroy(semaphore));
}

static CUexternalMemory import_memory(void) {
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC description = {
        .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle.fd = new_descriptor(), .size = 65536};
    CUexternalMemory memory;
    CU(cu.external_import(&memory, &description));
    return memory;
}

static void destroy_image(void) {
    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description = {
        .arrayDesc = {4, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0}, .numLevels = 1};
    CUmipmappedArray image;
    CU(cu.external_map_image(&image, import_memory(), &description));
    CU(cu.image_destroy(image));
}

static CUmodule module;

static void load_module(void) {
    CU(cu.module_load(&module, kernels_ptx, 0, NULL, NULL));
}

static void unload_module(void) {
    CU(cu.module_unload(module));
}

static void sync_context(void) {
    CU(cu.context_sync());
}

Test(stalls, releases_and_loads_freeze_other_threads) {
    expect_freeze("cuMemFree", free_device_memory);
    expect_freeze("cuMemFreeHost", free_pinned_memory);
    expect_freeze("cuMemHostUnregister", unregister_memory);
    expect_freeze("cuDestroyExternalSemaphore", destroy_semaphore);
    expect_freeze("cuMipmappedArrayDestroy", destroy_image);
    expect_freeze("cuModuleLoadDataEx", load_module);
}

Test(stalls, an_idle_context_is_never_frozen) {
    free_device_memory();
    load_module();
    cr_assert_eq(fake->freezes(), 0);
    cr_assert_str_eq(fake->last_freeze(), "");
}

Test(stalls, a_sync_and_an_unload_hold_up_only_their_caller) {
    load_module();
    expect_wait("cuCtxSynchronize", sync_context);
    expect_wait("cuModuleUnload", unload_module);
}

Test(stalls, the_other_releases_do_not_wait) {
    CUdeviceptr memory;
    block();
    CU(cu.alloc(&memory, 4));
    CU(cu.free_async(memory, busy));
    CU(cu.range_reserve(&memory, MIB(2), 0, 0, 0));
    map_new_block(memory, MIB(2), LOCATION_HOST_NUMA);
    CU(cu.range_unmap(memory, MIB(2)));
    CU(cu.range_free(memory, MIB(2)));
    CU(cu.external_destroy(import_memory()));
    cr_assert_eq(fake->thread_waits(), 0);
}

Test(stalls, free_async_refuses_managed_pinned_and_external_memory) {
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC description = {.size = 4};
    CUdeviceptr managed, external;
    CU(cu.alloc_managed(&managed, 4, CU_MEM_ATTACH_GLOBAL));
    CU(cu.external_map_buffer(&external, import_memory(), &description));
    cr_assert(cu.free_async(managed, idle) != CUDA_SUCCESS && cu.free_async(external, idle) != CUDA_SUCCESS);
    void *pinned;
    CU(cu.alloc_pinned(&pinned, 4, 0));
    cr_assert_neq(cu.free_async((uintptr_t)pinned, idle), CUDA_SUCCESS);
    CU(cu.free(managed));
    CU(cu.free(external));
}

Test(stalls, free_async_gives_memory_back_at_the_next_sync_of_its_stream) {
    CUdeviceptr memory, more;
    fake->set_memory(MIB(3));
    CU(cu.alloc(&memory, MIB(2)));
    block();
    CU(cu.free_async(memory, busy));
    GIVES(NOT_READY, cu.stream_query(busy));
    unblock();
    while (cu.address_range(NULL, NULL, memory) == CUDA_SUCCESS) seam_thread_yield();
    CU(cu.stream_sync(idle));
    CU(cu.stream_query(busy));
    cr_assert_eq(free_memory(), MIB(1));
    GIVES(OUT_OF_MEMORY, cu.alloc(&more, MIB(2)));
    CU(cu.stream_sync(busy));
    cr_assert_eq(free_memory(), MIB(3));
}

Test(stalls, host_memory_from_a_block_copies_like_pinned_memory) {
    CUdeviceptr host, memory;
    fake->set_memory(MIB(4));
    CU(cu.alloc(&memory, MIB(4)));
    CU(cu.range_reserve(&host, MIB(8), 0, 0, 0));
    map_new_block(host, MIB(8), LOCATION_HOST_NUMA);
    block();
    CU(cu.upload(memory, (void *)(uintptr_t)host, MIB(4), busy));
    CU(cu.download((void *)(uintptr_t)host, memory, MIB(4), busy));
    cr_assert_eq(fake->thread_waits(), 0);
}

static void launch_deep(void) {
    CU(launch(deep, idle));
}

static void raise_stack(void) {
    CU(cu.context_set_limit(CU_LIMIT_STACK_SIZE, 4096));
}

Test(stalls, only_the_first_launch_with_a_large_stack_freezes) {
    int needed;
    size_t limit;
    const size_t before = free_memory();
    CU(cu.function_attribute(&needed, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, deep));
    expect_freeze("cuLaunchKernel", launch_deep);
    CU(cu.context_limit(&limit, CU_LIMIT_STACK_SIZE));
    cr_assert(needed == 4096 && limit == 4096 && free_memory() < before);
    block();
    launch_deep();
    cr_assert_eq(fake->freezes(), 1);
}

Test(stalls, raising_the_limit_freezes_in_place_of_the_launch) {
    expect_freeze("cuCtxSetLimit", raise_stack);
    block();
    raise_stack();
    launch_deep();
    cr_assert_eq(fake->freezes(), 1);
}

static CUstream last_stream;

static void create_stream(void) {
    CU(cu.stream_create_plain(&last_stream, CU_STREAM_NON_BLOCKING));
}

Test(stalls, a_stream_that_needs_more_room_freezes_once) {
    const uint64_t freezing[] = {36, 79, 122, 164};
    for (size_t i = 0; i < 4; i++) {
        block();
        while (fake->live("stream") < freezing[i] - 1) create_stream();
        expect_freeze("cuStreamCreate", create_stream);
        CU(cu.stream_destroy(last_stream));
        block();
        create_stream();
    }
}

static void expect_barriers(uint64_t count) {
    CU(launch(empty, idle));
    GIVES(NOT_READY, cu.stream_query(idle));
    cr_assert_eq(fake->barriers(), count);
    unblock();
    CU(cu.stream_sync(idle));
}

Test(stalls, a_first_lookup_and_a_first_launch_that_prints_hold_up_every_stream) {
    CUfunction prints;
    load_module();
    block();
    CU(cu.module_function(&prints, module, "prints"));
    CU(cu.function_load(prints));
    expect_barriers(1);
    block();
    CU(launch(prints, busy));
    expect_barriers(2);
    block();
    CU(cu.module_function(&prints, module, "prints"));
    CU(launch(prints, busy));
    launch_and_sync();
}

static CUdeviceptr uploaded;

static void upload_pageable(void) {
    static char bytes[MIB(1)];
    CU(cu.upload(uploaded, bytes, sizeof bytes, busy));
}

Test(stalls, small_pageable_uploads_wait_once_the_buffer_is_full) {
    CU(cu.alloc(&uploaded, MIB(1)));
    block();
    for (int i = 0; i < 4; i++) upload_pageable();
    expect_wait("cuMemcpyHtoDAsync", upload_pageable);
}

static void launch_on_busy(void) {
    CU(launch(empty, busy));
}

Test(stalls, a_full_launch_queue_holds_up_only_its_caller) {
    block();
    for (int i = 0; i < 1020; i++) launch_on_busy();
    expect_wait("cuLaunchKernel", launch_on_busy);
}

Test(stalls, a_spinning_kernel_keeps_only_its_stream_busy) {
    unsigned milliseconds = 5;
    void *arguments[] = {&milliseconds};
    const uint64_t began = seam_now_ns();
    CU(cu.launch(spin, 1, 1, 1, 1, 1, 1, 0, busy, arguments, NULL));
    CU(cu.stream_sync(busy));
    cr_assert_geq(seam_now_ns() - began, UINT64_C(5000000));
    milliseconds = 1000000;
    CU(cu.launch(spin, 1, 1, 1, 1, 1, 1, 0, busy, arguments, NULL));
    launch_and_sync();
    GIVES(NOT_READY, cu.stream_query(busy));
}
