/* Launches, occupancy, and what a twin reaches memory with. */
#include "driver.h"

typedef struct launch_job {
    fake_launch launch;
    uint32_t asked_cluster[3];
    reference kernel;
    max_align_t values[]; /* each argument begins at a new one */
} launch_job;

static _Atomic uint64_t programmatic_launches;

uint64_t fake_programmatic_launches(void) {
    return programmatic_launches;
}

static size_t slots_of(size_t size) {
    return (size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
}

void fake_illegal_access(const fake_launch *launch) {
    launch->function->object.owner->ruin = CUDA_ERROR_ILLEGAL_ADDRESS;
}

void fake_take_time(uint64_t nanoseconds) {
    queue_take_time(nanoseconds);
}

/* Gives how many of the bytes the kernel reaches in one piece; none is an illegal access. */
static uint64_t reach(const fake_launch *launch, uint64_t address, uint64_t size) {
    const range *memory = range_find(address);
    if (memory && range_is_reached(memory, launch->function->object.owner))
        return smaller(size, memory->base + memory->size - address);
    fake_illegal_access(launch);
    return 0;
}

void *fake_memory(const fake_launch *launch, uint64_t address, uint64_t size) {
    if (!size) return range_find(address) ? address_bytes(address, &size) : NULL;
    if (reach(launch, address, size) == size) return address_bytes(address, &size);
    fake_illegal_access(launch);
    return NULL;
}

bool fake_copy(const fake_launch *launch, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = reach(launch, from + done, reach(launch, to + done, size - done));
        if (piece && (range_find(to + done)->read_only >> launch->function->object.owner->device & 1)) {
            fake_illegal_access(launch);
            return false;
        }
        if (!piece || !copy_bytes(to + done, from + done, piece)) return false;
    }
    return true;
}

static bool run_launch(context *owner, const void *data) {
    const launch_job *job = data;
    const function *kernel = object_follow(KIND_function, job->kernel);
    if (!kernel) return work_lost(owner, "module");
    if (!kernel->twin) return true;
    void *arguments[FAKE_MAX_PARAMETERS];
    for (size_t i = 0, slot = 0; i < kernel->shape.parameter_count;
         slot += slots_of(kernel->shape.sizes[i++]))
        arguments[i] = (void *)&job->values[slot];
    fake_launch launch = job->launch;
    launch.arguments = arguments;
    kernel->twin->run(&launch);
    return true;
}

static int resident_blocks(const function *kernel, uint64_t threads, uint64_t shared) {
    if (threads > kernel->shape.max_threads || shared > kernel->max_dynamic_shared) return 0;
    const uint64_t by_threads =
        (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
        round_up(threads, 32);
    const uint64_t by_shared =
        (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
        (shared + kernel->shape.static_shared + 1024);
    return (int)smaller(smaller(by_threads, by_shared), 32);
}

CUresult cu_occupancy_blocks(int *blocks, CUfunction handle, int threads, size_t shared) {
    REQUIRE(function, kernel, function, handle);
    if (threads <= 0) return CUDA_ERROR_INVALID_VALUE;
    *blocks = resident_blocks(kernel, (uint64_t)threads, shared);
    return CUDA_SUCCESS;
}

CUresult cu_occupancy_best(int *grid, int *block, CUfunction handle, CUoccupancyB2DSize shared_of,
                           size_t shared, int limit) {
    REQUIRE(function, kernel, function, handle);
    const int threads =
        (int)smaller(kernel->shape.max_threads, limit > 0 ? (uint64_t)limit : MAX_BLOCK_THREADS);
    *grid =
        MULTIPROCESSORS * resident_blocks(kernel, (uint64_t)threads, shared_of ? shared_of(threads) : shared);
    *block = *grid ? threads : 0;
    return CUDA_SUCCESS;
}

static uint64_t volume(const uint32_t sizes[3]) {
    return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

static CUresult check_cluster(fake_launch *launch) {
    const function *kernel = launch->function;
    const uint32_t *required = kernel->shape.cluster;
    if (required[0] && launch->cluster[0] && memcmp(required, launch->cluster, sizeof launch->cluster) != 0)
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    for (int i = 0; i < 3; i++) {
        if (!launch->cluster[i]) launch->cluster[i] = required[0] ? required[i] : 1;
        if (launch->grid[i] % launch->cluster[i]) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    const uint64_t most = settings.capability < 90 ? 1 : kernel->allows_large_clusters ? 16 : 8;
    return volume(launch->cluster) <= most ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static CUresult check_shape(fake_launch *launch) {
    const function *kernel = launch->function;
    const uint32_t most_grid[] = {INT32_MAX, 65535, 65535}, most_block[] = {1024, 1024, 64};
    bool fits = volume(launch->block) <= kernel->shape.max_threads;
    for (int i = 0; i < 3; i++)
        fits &= launch->grid[i] - 1 < most_grid[i] && launch->block[i] - 1 < most_block[i];
    if (!fits || launch->shared_size > kernel->max_dynamic_shared) return CUDA_ERROR_INVALID_VALUE;
    if (launch->cooperative &&
        volume(launch->grid) >
            (uint64_t)MULTIPROCESSORS *
                (uint64_t)resident_blocks(kernel, volume(launch->block), launch->shared_size))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return check_cluster(launch);
}

static const char *packed_arguments(void *const *extra) {
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) return extra[1];
    return NULL;
}

/* It may let go of the lock, so handles are looked up again after it. */
static CUresult make_room_for_stack(CUfunction handle, CUstream stream_handle) {
    REQUIRE(function, kernel, function, handle);
    context *owner = context_current();
    if (kernel->shape.stack_size <= owner->stack_size) return CUDA_SUCCESS;
    REQUIRE_STREAM(target, stream_handle);
    return target->capture ? CUDA_SUCCESS : context_set_stack(owner, kernel->shape.stack_size);
}

/* The job lasts while the lock is held. */
static CUresult build_job(CUfunction handle, fake_launch launch, const context *owner, void **arguments,
                          void **extra, const void **built, size_t *size) {
    REQUIRE(function, kernel, function, handle);
    if (kernel->object.owner != owner || kernel->object.owner != context_current())
        return fake_violation(CUDA_ERROR_INVALID_HANDLE, "%s or its stream is another context's",
                              kernel->name);
    if (!kernel->is_loaded)
        fake_violation(CUDA_SUCCESS, "%s was not loaded, so this may block", kernel->name);
    kernel->is_loaded = true;
    launch.function = kernel;
    const fake_launch asked = launch;
    TRY(check_shape(&launch));

    const kernel_shape *shape = &kernel->shape;
    const char *packed = packed_arguments(extra);
    if (shape->parameter_count && !arguments == !packed) return CUDA_ERROR_INVALID_VALUE;
    /* Only one thread at a time is here, and the work is run or copied before the lock is let go. */
    static union {
        launch_job job;
        char room[sizeof(launch_job) + MAX_PARAMETERS * sizeof(max_align_t) + MAX_PARAMETER_BYTES];
    } scratch;
    launch_job *job = &scratch.job;
    job->launch = launch;
    memcpy(job->asked_cluster, asked.cluster, sizeof asked.cluster);
    job->kernel = reference_to(&kernel->object);
    size_t slot = 0;
    for (uint32_t i = 0; i < shape->parameter_count; slot += slots_of(shape->sizes[i++]))
        memcpy(&job->values[slot], packed ? packed + shape->offsets[i] : arguments[i], shape->sizes[i]);
    *built = job;
    *size = sizeof *job + slot * sizeof(max_align_t);
    return CUDA_SUCCESS;
}

static uint64_t fixed_part_of_launch(const void *data) {
    return ((const launch_job *)data)->launch.cooperative;
}

static CUresult submit(CUfunction handle, fake_launch launch, CUstream stream_handle, void **arguments,
                       void **extra) {
    static const work_kind launch_work = {run_launch, CU_GRAPH_NODE_TYPE_KERNEL, fixed_part_of_launch};
    TRY(make_room_for_stack(handle, stream_handle));
    REQUIRE_STREAM(target, stream_handle);
    const void *job = NULL;
    size_t size = 0;
    TRY(build_job(handle, launch, target->object.owner, arguments, extra, &job, &size));
    function *kernel = (function *)handle;
    if (!target->capture && !kernel->was_launched) {
        if (kernel->shape.calls_driver) TRY(context_add_barrier(kernel->object.owner));
        kernel->was_launched = true;
    }
    if (!target->capture && target->object.owner->stack_has_changed) {
        target->object.owner->stack_has_changed = false;
        TRY(context_add_barrier(target->object.owner));
    }
    if (launch.programmatic) programmatic_launches++;
    return stream_submit(target, &launch_work, job, size);
}

CUresult launch_change(const void *job, const CUDA_KERNEL_NODE_PARAMS *to, const void **changed,
                       size_t *size) {
    const launch_job *old = job;
    fake_launch launch = {.grid = {to->gridDimX, to->gridDimY, to->gridDimZ},
                          .block = {to->blockDimX, to->blockDimY, to->blockDimZ},
                          .shared_size = to->sharedMemBytes,
                          .cooperative = old->launch.cooperative,
                          .programmatic = old->launch.programmatic};
    memcpy(launch.cluster, old->asked_cluster, sizeof launch.cluster);
    return build_job(to->func, launch, context_current(), to->kernelParams, to->extra, changed, size);
}

uint64_t launch_stack_size(const void *job) {
    const function *kernel = object_follow(KIND_function, ((const launch_job *)job)->kernel);
    return kernel ? kernel->shape.stack_size : 0;
}

CUresult cu_launch(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, CUstream stream_handle,
                   void **arguments, void **extra) {
    const fake_launch launch = {
        .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared_size = shared};
    return submit(handle, launch, stream_handle, arguments, extra);
}

CUresult cu_launch_extended(const CUlaunchConfig *config, CUfunction handle, void **arguments, void **extra) {
    fake_launch launch = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                          .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                          .shared_size = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.cooperative = attribute->value.cooperative;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            launch.programmatic = attribute->value.programmaticStreamSerializationAllowed;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(launch.cluster, &attribute->value.clusterDim, sizeof launch.cluster);
    }
    return submit(handle, launch, config->hStream, arguments, extra);
}
