// cuseam.hpp on the host device, the fake driver or a real GPU.
#include <criterion/criterion.h>
#include <cuseam/cuseam.hpp>

#include <atomic>
#include <unistd.h>
#include <utility>

// The helpers' own headers need C's atomics.
extern "C" {
#include "concurrency.h"

OpaqueCUmodule test_load_kernels(void);
}

TestSuite(cpp, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

using words = cuseam::buffer<uint32_t>;

static bool is_live(OpaqueCUdeviceptr memory) {
    cuseam_memory_info info{};
    info.struct_size = sizeof info;
    return cuseam_memory_get_info(device, memory, &info) == CUSEAM_OK;
}

static words new_words(uint64_t count) {
    words made;
    OK(made.create(cuseam_alloc, device, count));
    return made;
}

static cuseam::stream new_stream() {
    cuseam::stream made;
    OK(made.create(cuseam_stream_create, device, nullptr));
    return made;
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): what a move leaves is under test
Test(cpp, a_handle_is_released_once_by_its_last_owner) {
    words first = new_words(4), second = new_words(8);
    const OpaqueCUdeviceptr replaced = first, moved = second;
    FAILS(CUSEAM_ERROR_INVALID_STATE, "reset it first", first.create(cuseam_alloc, device, 2));
    cr_assert(first.count() == 4 && is_live(replaced));
    first = std::move(second);
    cr_assert(!is_live(replaced) && !second && second.count() == 0 && first.count() == 8);
    words &same = first;
    first = std::move(same);
    OK(second.reset());
    cr_assert(is_live(moved));
    { const words last(std::move(first)); }
    cr_assert(!is_live(moved) && !first);

    const OpaqueCUdeviceptr detached = new_words(1).detach();
    cr_assert(is_live(detached));
    cuseam::memory adopted(device, detached);
    test_in_second_thread([](void *owner) { return static_cast<cuseam::memory *>(owner)->reset(); },
                          &adopted);
    cr_assert(!is_live(detached) && !adopted);
}

Test(cpp, an_os_handle_is_closed_by_its_last_owner) {
    cuseam::os_handle first(cuseam_os_handle_duplicate(2)), second(cuseam_os_handle_duplicate(2));
    const int replaced = static_cast<int>(first.get()), moved = static_cast<int>(second.get());
    first = std::move(second);
    cr_assert(fcntl(replaced, F_GETFD) < 0 && fcntl(moved, F_GETFD) >= 0);
    cr_assert(!second && second == CUSEAM_OS_HANDLE_NONE);
    second = cuseam::os_handle(cuseam_os_handle_duplicate(first));
    cr_assert(second && second.reset() && !second);
    { const cuseam::os_handle last(std::move(first)); }
    cr_assert(fcntl(moved, F_GETFD) < 0);
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

Test(cpp, a_buffer_counts_in_values_and_no_count_wraps) {
    const uint64_t wraps_to_one = (UINT64_C(1) << 62) + 1;
    const uint32_t values[4] = {1, 2, 3, 4};
    uint32_t *host = nullptr;
    words pinned, three = new_words(3);
    cr_assert(pinned.create(cuseam_alloc, device, wraps_to_one) != CUSEAM_OK && !pinned);
    OK(pinned.create(cuseam_alloc_pinned, device, 3, &host));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "", three.upload(values, 4, {}));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "", three.upload(values, wraps_to_one, {}));
    OK(three.upload(values, 3, {}));
    OK(three.download(host, pinned.count(), {}));
    OK(cuseam_device_sync(device));
    cr_assert(host[0] == 1 && host[2] == 3);
}

Test(cpp, a_launch_takes_buffers_and_temporaries_and_is_captured) {
    const cuseam::module kernels(device, test_load_kernels());
    const cuseam::stream queue = new_stream();
    const words values = new_words(2);
    cuseam::graph frame;
    uint32_t host[2] = {1, 2};
    OpaqueCUfunction affine;
    OK(kernels.invoke(cuseam_module_function, "test_affine", &affine));
    OK(values.upload(host, 2, queue));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "",
          cuseam::launch(device, affine, cuseam_grid_1d(2, 32), queue, values));
    for (uint32_t addend = 1; addend <= 2; addend++) {
        OK(queue.invoke(cuseam_capture_begin));
        OK(cuseam::launch(device, affine, cuseam_grid_1d(2, 32), queue, values, 2U, 5U + 5U, addend));
        OK(frame.update(device, queue));
        OK(frame.invoke(cuseam_graph_launch, queue));
    }
    OK(values.download(host, 2, queue));
    OK(queue.invoke(cuseam_stream_sync));
    cr_assert(host[0] == 112 && host[1] == 212, "got %u and %u", host[0], host[1]);
}

Test(cpp, no_release_on_a_stream_waits_for_it) {
    const cuseam::stream queue = new_stream();
    words by_hand = new_words(4), taken_over = new_words(4), replacement = new_words(4);
    const OpaqueCUdeviceptr all[] = {by_hand, taken_over, replacement};
    test_block_stream(queue);
    OK(by_hand.reset_async(queue));
    {
        cuseam::on_stream<words> scratch(std::move(taken_over), queue);
        scratch = cuseam::on_stream<words>(std::move(replacement), queue);
    }
    bool done = true;
    OK(queue.invoke(cuseam_stream_query, &done));
    test_unblock_stream();
    cr_assert(!done, "a release waited for the blocked stream");
    for (const OpaqueCUdeviceptr memory : all) cr_assert(!is_live(memory));
}

Test(cpp, a_stream_that_is_made_after_its_on_stream_is_not_taken_for_the_default_stream) {
    cuseam::stream queue;
    std::atomic<bool> has_run(false);
    {
        cuseam::on_stream<words> scratch(queue);
        queue = new_stream();
        OK(scratch.create(cuseam_alloc, device, 4));
        const auto run_late = [](cuseam_status, void *flag) {
            usleep(100000);
            *static_cast<std::atomic<bool> *>(flag) = true;
        };
        OK(cuseam_stream_call(device, run_late, &has_run, queue));
    }
    cr_expect(has_run.load(), "the memory was released ahead of its stream's work");
    OK(queue.invoke(cuseam_stream_sync));
}

Test(cpp, a_refused_release_loses_nothing) {
    cuseam::stream queue = new_stream();
    const OpaqueCUstream destroyed = queue;
    OpaqueCUdeviceptr memory;
    {
        cuseam::on_stream<words> scratch(queue);
        OK(scratch.create(cuseam_alloc, device, 4));
        memory = scratch;
        const auto reset_inside = [](cuseam_status, void *owner) {
            (void)static_cast<words *>(owner)->reset();
        };
        OK(cuseam_stream_call(device, reset_inside, static_cast<words *>(&scratch), queue));
        OK(queue.invoke(cuseam_stream_sync));
        OK(queue.reset());
        FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", scratch.reset_async(destroyed));
        cr_assert(scratch && is_live(memory));
    }
    cr_assert(!is_live(memory));
}

Test(cpp, an_owner_that_outlives_its_device_gets_an_error) {
    const cuseam_instance_options options = test_options();
    cuseam::instance library;
    cuseam::device gpu;
    cuseam::event asked, unasked;
    OK(library.create(&options));
    FAILS(CUSEAM_ERROR_INVALID_SELECTOR, "", gpu.create(cuseam_device_open, library, "host:x"));
    OK(gpu.create(cuseam_device_open, library, test_selector()));
    OK(asked.create(cuseam_event_create, gpu, nullptr));
    OK(unasked.create(cuseam_event_create, gpu, nullptr));
    OK(gpu.invoke(cuseam_device_sync));
    OK(gpu.reset());
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "closed", asked.reset());
    cr_assert(!asked);
}
