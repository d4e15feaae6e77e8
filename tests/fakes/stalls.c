/* What waits for a whole context: freezes, barriers, a larger stack, and room for more streams. */
#include "driver.h"

enum { LARGEST_STACK = 512 << 10, STACK_ALIGNMENT = 16 };

static _Atomic uint64_t freeze_count, barrier_count;
static _Atomic(const char *) last_freeze = "";

uint64_t fake_barriers(void) {
    return barrier_count;
}

uint64_t fake_freezes(void) {
    return freeze_count;
}

const char *fake_last_freeze(void) {
    return last_freeze;
}

CUresult context_freeze(context *frozen) {
    if (!context_has_work(frozen)) return frozen->ruin;
    last_freeze = fake_running_call();
    freeze_count++;
    frozen->freezers++;
    const CUresult result = context_wait(frozen);
    frozen->freezers--;
    queues_wake_calls();
    /* The calls that were held up get their turn before this thread's next one. */
    while (!frozen->freezers && frozen->held_up) queues_pause_call();
    return result;
}

void context_wait_for_thaw(context *frozen) {
    if (!frozen->freezers) return;
    frozen->held_up++;
    while (frozen->freezers) queues_pause_call();
    frozen->held_up--;
    queues_wake_calls();
}

CUresult context_add_barrier(context *owner) {
    if (!context_has_work(owner)) return CUDA_SUCCESS;
    barrier_count++;
    TRY(queue_follow_context(owner->records));
    owner->barrier = queue_end(owner->records);
    return CUDA_SUCCESS;
}

/* There is room for 35, 78, 121, 163 ... streams: three more tables hold 128. */
static bool has_room_for_stream(const context *owner) {
    return owner->streams < 35 + (owner->stream_tables * 128 + 2) / 3;
}

CUresult context_make_room_for_stream(context *owner) {
    if (has_room_for_stream(owner)) return CUDA_SUCCESS;
    TRY(context_freeze(owner));
    if (!has_room_for_stream(owner)) owner->stream_tables++;
    return context_check_current();
}

/* Every thread that can be resident has a stack. The first size is part of the context, and costs nothing. */
static uint64_t memory_for_stacks(uint64_t size) {
    const uint64_t threads =
        MULTIPROCESSORS * (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    return threads * (size - smaller(size, FIRST_STACK_SIZE));
}

void context_return_stack(context *owner) {
    device_return_memory(owner->device, memory_for_stacks(owner->stack_size));
    owner->stack_size = FIRST_STACK_SIZE;
}

CUresult context_set_stack(context *owner, uint64_t size) {
    if (size > LARGEST_STACK) return CUDA_ERROR_INVALID_VALUE;
    size = round_up(size, STACK_ALIGNMENT);
    if (size == owner->stack_size) return CUDA_SUCCESS;
    TRY(context_freeze(owner));
    TRY(context_check_current());
    const uint64_t held = memory_for_stacks(owner->stack_size), needed = memory_for_stacks(size);
    if (needed <= held)
        device_return_memory(owner->device, held - needed);
    else if (!device_take_memory(owner->device, needed - held))
        return CUDA_ERROR_OUT_OF_MEMORY;
    owner->stack_size = size;
    owner->stack_has_changed = true;
    return CUDA_SUCCESS;
}

CUresult cu_context_limit(size_t *value, CUlimit limit) {
    if (limit != CU_LIMIT_STACK_SIZE) return CUDA_ERROR_UNSUPPORTED_LIMIT;
    *value = context_current()->stack_size;
    return CUDA_SUCCESS;
}

CUresult cu_context_set_limit(CUlimit limit, size_t value) {
    return limit == CU_LIMIT_STACK_SIZE ? context_set_stack(context_current(), value)
                                        : CUDA_ERROR_UNSUPPORTED_LIMIT;
}
