#include "stream/stream.h"
#include "work/function.h"

#define REFUSE(kernel, format, ...) SEAM_INVALID("launch of \"%s\": " format, (kernel)->name, __VA_ARGS__)

static cuseam_status refuse_size(const seam_function *kernel, size_t index, size_t given) {
    const uint32_t wanted = kernel->parameter_sizes[index];
    const char *guess = "";
    if (given == 8 && wanted == 4) guess = " (a double for a float, or a size_t for an int?)";
    if (given == 4 && wanted == 8) guess = " (a float for a double, or an int for a size_t?)";
    return REFUSE(kernel, "argument %zu is %zu bytes, but the kernel takes %" PRIu32 "%s", index + 1, given,
                  wanted, guess);
}

static inline cuseam_status check_arguments(const seam_function *kernel, const void *const *arguments,
                                            const size_t *sizes, size_t count) {
    const bool known = kernel->parameter_count >= 0;
    if (known && count != (size_t)kernel->parameter_count)
        return REFUSE(kernel, "%zu arguments were given, but the kernel takes %" PRId32, count,
                      kernel->parameter_count);
    if (count > CUSEAM_PLUGIN_MAX_PARAMETERS)
        return REFUSE(kernel, "%zu arguments were given, but the limit is %d", count,
                      CUSEAM_PLUGIN_MAX_PARAMETERS);
    if (count && (!arguments || !sizes))
        return REFUSE(kernel, "`%s` is null", arguments ? "sizes" : "arguments");
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i]) return REFUSE(kernel, "the pointer to argument %zu is null", i + 1);
        if (known && sizes[i] != kernel->parameter_sizes[i]) return refuse_size(kernel, i, sizes[i]);
    }
    return CUSEAM_OK;
}

static cuseam_status refuse_extent(const seam_function *kernel, const char *what, int axis, uint32_t extent,
                                   uint32_t limit) {
    return REFUSE(kernel, "the %s's %c is %" PRIu32 ", but must be from 1 to %" PRIu32, what, "xyz"[axis],
                  extent, limit);
}

static cuseam_status check_cluster(const cuseam_device *device, const seam_function *kernel,
                                   cuseam_launch_config *config) {
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_CLUSTER_LAUNCH));
    for (int axis = 0; axis < 3; axis++) {
        if (config->cluster[axis] == 0) config->cluster[axis] = 1;
        if (config->grid[axis] % config->cluster[axis] != 0)
            return REFUSE(kernel,
                          "the grid's %c is %" PRIu32 ", which is no multiple of the cluster's %" PRIu32,
                          (char)('x' + axis), config->grid[axis], config->cluster[axis]);
    }
    return CUSEAM_OK;
}

/* Copies the shape with its defaults filled in. It goes field by field, because a wide load of what the
   caller has just stored would stall. */
static inline cuseam_status check_shape(const cuseam_device *device, const seam_function *kernel,
                                        const cuseam_launch_config *given, cuseam_launch_config *config) {
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t grid = axis && !given->grid[axis] ? 1 : given->grid[axis];
        const uint32_t block = axis && !given->block[axis] ? 1 : given->block[axis];
        if (block - 1 >= device->max_block[axis])
            return refuse_extent(kernel, "block", axis, block, device->max_block[axis]);
        if (grid - 1 >= device->max_grid[axis])
            return refuse_extent(kernel, "grid", axis, grid, device->max_grid[axis]);
        config->grid[axis] = grid;
        config->block[axis] = block;
        config->cluster[axis] = given->cluster[axis];
        threads *= block;
    }
    if (threads > kernel->max_block_threads)
        return REFUSE(kernel, "a block has %" PRIu64 " threads, but this kernel can have at most %" PRIu32,
                      threads, kernel->max_block_threads);
    if (config->cluster[0] | config->cluster[1] | config->cluster[2])
        return check_cluster(device, kernel, config);
    return CUSEAM_OK;
}

/* Every opt-in is to the maximum, so threads cannot undo each other's and need no lock. */
static cuseam_status allow_shared(cuseam_device *device, seam_function *kernel, uint32_t size) {
    if (size <= atomic_load_explicit(&kernel->shared_size, memory_order_acquire)) return CUSEAM_OK;
    if (size > kernel->max_shared_size)
        return REFUSE(kernel,
                      "%" PRIu32
                      " bytes of dynamic shared memory were asked for, but the device's maximum for this "
                      "kernel is %" PRIu32,
                      size, kernel->max_shared_size);
    OpaqueCUfunction function;
    SEAM_SET_BITS(function, kernel->object.bits);
    CUSEAM_TRY(SEAM_CALL(device, function_allow_shared, function, kernel->max_shared_size));
    atomic_store_explicit(&kernel->shared_size, kernel->max_shared_size, memory_order_release);
    return CUSEAM_OK;
}

static cuseam_status check_flags(const cuseam_device *device, uint32_t flags) {
    CUSEAM_TRY(seam_check_flags(flags, CUSEAM_LAUNCH_COOPERATIVE, "cuseam_launch_config.flags"));
    return seam_device_require(device, CUSEAM_FEATURE_COOPERATIVE_LAUNCH);
}

static cuseam_status refuse_function(const cuseam_device *device, OpaqueCUfunction function) {
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    seam_object_unknown(&seam_function_kind, SEAM_BITS(function));
    return CUSEAM_ERROR_INVALID_HANDLE;
}

cuseam_status cuseam_launch(cuseam_device *device, OpaqueCUfunction function,
                            const cuseam_launch_config *config, OpaqueCUstream stream,
                            const void *const *arguments, const size_t *sizes, size_t count) {
    SEAM_ENTER(device);
    SEAM_NOT_NULL(config);
    cuseam_launch_config resized, ours;
    if (config->struct_size != sizeof resized) {
        CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_launch_config, block, &resized, config));
        config = &resized;
    }
    ours.struct_size = sizeof ours;
    ours.flags = config->flags;
    ours.shared_size = config->shared_size;

    seam_reader *reader = seam_registry_read(&device->registry);
    const bool stream_known = seam_stream_find(device, stream) != NULL;
    seam_function *kernel =
        (seam_function *)seam_registry_find(&device->registry, &seam_function_kind, SEAM_BITS(function));
    seam_registry_read_end(reader);
    if (!kernel) return refuse_function(device, function);
    if (!stream_known) return CUSEAM_ERROR_INVALID_HANDLE;

    CUSEAM_TRY(check_arguments(kernel, arguments, sizes, count));
    CUSEAM_TRY(check_shape(device, kernel, config, &ours));
    if (ours.flags) CUSEAM_TRY(check_flags(device, ours.flags));
    if (ours.shared_size) CUSEAM_TRY(allow_shared(device, kernel, ours.shared_size));
    const cuseam_status status = SEAM_CALL(device, launch, function, &ours, stream, arguments);
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return status;
    return SEAM_FAIL(status, "launch of \"%s\": %s", kernel->name, seam_message());
}

cuseam_status cuseam_function_occupancy(cuseam_device *device, OpaqueCUfunction function, uint32_t block_size,
                                        uint32_t shared_size, cuseam_occupancy *occupancy) {
    cuseam_occupancy ours = {.struct_size = sizeof ours};
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_occupancy, block_size, occupancy));
    seam_function *kernel =
        (seam_function *)seam_registry_get(&device->registry, &seam_function_kind, SEAM_BITS(function));
    if (!kernel) return refuse_function(device, function);
    if (block_size > kernel->max_block_threads)
        return SEAM_INVALID("block_size is %" PRIu32 ", but kernel \"%s\" can have at most %" PRIu32
                            " threads",
                            block_size, kernel->name, kernel->max_block_threads);
    CUSEAM_TRY(allow_shared(device, kernel, shared_size));
    CUSEAM_TRY(SEAM_CALL(device, function_occupancy, function, block_size, shared_size, &ours));
    SEAM_STRUCT_WRITE(occupancy, &ours);
    return CUSEAM_OK;
}
