#include "device/label.h"
#include "device/wait.h"
#include "stream/stream.h"
#include "work/function.h"
#include "work/graph.h"

/* The checks of a launch have two callers, and a call of their own would cost every launch time. */
#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif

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

/* It clears CUSEAM_LAUNCH_DEPENDENT where that is a plain launch. */
static cuseam_status check_flags(const cuseam_device *device, uint32_t *flags) {
    CUSEAM_TRY(seam_check_flags(*flags, CUSEAM_LAUNCH_COOPERATIVE | CUSEAM_LAUNCH_DEPENDENT,
                                "cuseam_launch_config.flags"));
    if (!device->table->can_launch_dependent || !device->table->can_launch_dependent(device->backend))
        *flags &= ~(uint32_t)CUSEAM_LAUNCH_DEPENDENT;
    return *flags & CUSEAM_LAUNCH_COOPERATIVE ? seam_device_require(device, CUSEAM_FEATURE_COOPERATIVE_LAUNCH)
                                              : CUSEAM_OK;
}

static cuseam_status refuse_function(const cuseam_device *device, OpaqueCUfunction function) {
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    seam_object_unknown(&seam_function_kind, SEAM_BITS(function));
    return CUSEAM_ERROR_INVALID_HANDLE;
}

/* Gives the config as the plugin takes it. */
static ALWAYS_INLINE cuseam_status check_launch(cuseam_device *device, seam_function *kernel,
                                                const cuseam_launch_config *config,
                                                const void *const *arguments, const size_t *sizes,
                                                size_t count, cuseam_launch_config *ours) {
    cuseam_launch_config resized;
    if (config->struct_size != sizeof resized) {
        CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_launch_config, block, &resized, config));
        config = &resized;
    }
    ours->struct_size = sizeof *ours;
    ours->flags = config->flags;
    ours->shared_size = config->shared_size;
    CUSEAM_TRY(check_arguments(kernel, arguments, sizes, count));
    CUSEAM_TRY(check_shape(device, kernel, config, ours));
    if (ours->flags) CUSEAM_TRY(check_flags(device, &ours->flags));
    return ours->shared_size ? allow_shared(device, kernel, ours->shared_size) : CUSEAM_OK;
}

static cuseam_status name_failure(const seam_function *kernel, cuseam_status status) {
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return status;
    return SEAM_FAIL(status, "launch of \"%s\": %s", kernel->name, seam_message());
}

static uint64_t serial_of(seam_function *kernel) {
    static _Atomic uint64_t last;
    uint64_t none = 0;
    if (!kernel->serial) atomic_compare_exchange_strong(&kernel->serial, &none, ++last);
    return kernel->serial;
}

/* While a capture is open, which the stream may be part of. */
static cuseam_status launch_and_note(cuseam_device *device, seam_function *kernel,
                                     const cuseam_launch_config *config, const seam_stream *queue,
                                     const void *const *arguments) {
    OpaqueCUfunction function;
    OpaqueCUstream stream;
    cuseam_plugin_node node = {0};
    SEAM_SET_BITS(function, kernel->object.bits);
    SEAM_SET_BITS(stream, queue->object.bits);
    CUSEAM_TRY(SEAM_CALL(device, launch_captured, function, config, stream, arguments, &node));
    if (!node.node) return CUSEAM_OK;
    const seam_captured_launch launch = {
        .node = node.node,
        .function = kernel->object.bits,
        .function_serial = serial_of(kernel),
        .flags = config->flags,
        .cluster = {config->cluster[0], config->cluster[1], config->cluster[2]}};
    seam_recording_add_launch(device, node.capture, queue, &launch);
    return CUSEAM_OK;
}

cuseam_status cuseam_launch(cuseam_device *device, OpaqueCUfunction function,
                            const cuseam_launch_config *config, OpaqueCUstream stream,
                            const void *const *arguments, const size_t *sizes, size_t count) {
    cuseam_launch_config ours;
    SEAM_ENTER(device);
    SEAM_NOT_NULL(config);
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_stream *queue = seam_stream_look_up(device, stream);
    seam_function *kernel =
        (seam_function *)seam_registry_find(&device->registry, &seam_function_kind, SEAM_BITS(function));
    seam_registry_read_end(reader);
    if (!kernel) return refuse_function(device, function);
    if (!queue) return CUSEAM_ERROR_INVALID_HANDLE;

    const cuseam_status checked = check_launch(device, kernel, config, arguments, sizes, count, &ours);
    if (checked != CUSEAM_OK) return seam_label_stream_failure(device, queue, checked);
    if (seam_any_capture(device) && SEAM_BITS(stream) && device->table->capture_id)
        return name_failure(kernel, launch_and_note(device, kernel, &ours, queue, arguments));
    seam_gate_before_launch(device->context);
    return name_failure(kernel, SEAM_CALL(device, launch, function, &ours, stream, arguments));
}

static cuseam_status check_index(const cuseam_device *device, const seam_graph *graph, size_t index) {
    if (graph->object.borrowed)
        return SEAM_INVALID(
            "the graph is borrowed, so its launches are not known; only its owner can change it");
    if (!graph->work)
        return SEAM_FAIL(
            CUSEAM_ERROR_UNSUPPORTED,
            "%s cannot change a launch of a graph; capture again, and use cuseam_capture_end_update",
            device->info.selector);
    if (index < graph->launch_count) return CUSEAM_OK;
    return SEAM_INVALID("the index is %zu, but the graph's capture had %zu calls of cuseam_launch", index,
                        graph->launch_count);
}

/* A launch that asks to be dependent may be a plain one, but not the other way round. */
static cuseam_status check_unchangeable(const seam_function *kernel, const seam_captured_launch *launch,
                                        const cuseam_launch_config *config) {
    const bool same_flags =
        config->flags == launch->flags || config->flags == (launch->flags | CUSEAM_LAUNCH_DEPENDENT);
    if (same_flags && memcmp(config->cluster, launch->cluster, sizeof launch->cluster) == 0) return CUSEAM_OK;
    return REFUSE(kernel, "the %s must stay as captured; capture again, and use cuseam_capture_end_update",
                  same_flags ? "cluster" : "flags");
}

cuseam_status cuseam_graph_set_launch(cuseam_device *device, OpaqueCUgraphExec graph, size_t index,
                                      const cuseam_launch_config *config, const void *const *arguments,
                                      const size_t *sizes, size_t count) {
    cuseam_launch_config ours;
    SEAM_ENTER(device);
    SEAM_NOT_NULL(config);
    const seam_graph *record = seam_object_get(device, &seam_graph_kind, SEAM_BITS(graph));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(check_index(device, record, index));
    const seam_captured_launch *launch = &record->launches[index];
    seam_function *kernel =
        (seam_function *)seam_registry_get(&device->registry, &seam_function_kind, launch->function);
    if (!kernel || kernel->serial != launch->function_serial)
        return SEAM_FAIL(
            CUSEAM_ERROR_INVALID_HANDLE,
            "the function of the graph's launch %zu is gone: its module was destroyed, or it was forgotten",
            index);
    CUSEAM_TRY(check_launch(device, kernel, config, arguments, sizes, count, &ours));
    CUSEAM_TRY(check_unchangeable(kernel, launch, &ours));
    OpaqueCUfunction function;
    SEAM_SET_BITS(function, launch->function);
    return name_failure(kernel,
                        SEAM_CALL(device, graph_set_launch, graph, launch->node, function, &ours, arguments));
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
