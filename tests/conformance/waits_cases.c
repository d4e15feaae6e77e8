/* A case for each function of docs/waits.md; waits.h says how to add one. */
#include "channel_pair.h"
#include "waits.h"

#include "base/os/shared_memory.h"

#ifndef _WIN32
#include <sys/socket.h>
#endif

enum { SIZE = THING_SIZE, SMALL = THING_SMALL_SIZE, MANY_STREAMS = 100 };

/* Arguments. Each is made when it is first asked for, and is forgotten after the case. */

static struct arguments {
    thing things[THING_KIND_COUNT];
    OpaqueCUdeviceptr second_memory, large_memory;
    OpaqueCUstream stream, second_stream;
    OpaqueCUevent event;
    OpaqueCUmodule slow_module;
    OpaqueCUfunction deep;
    cuseam_binary *binary;
    cuseam_instance *second_instance;
    cuseam_device *second_device;
    cuseam_listener *listener;
    channel_pair channels;
    cuseam_copy_range *ranges;
    OpaqueCUarray lent_array;
    OpaqueCUgraphicsResource resource;
    uint64_t large_size;
} have;

/* Outputs. */
static struct outputs {
    thing thing;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    cuseam_binary *binary;
    cuseam_instance *instance;
    cuseam_device *device;
    cuseam_listener *listener;
    cuseam_channel *channel;
    OpaqueCUdeviceptr registered, large_memory;
} out;

#define OUT(type) (&(type){0})
#define INFO(type) (&(type){.struct_size = sizeof(type)})

static unsigned char pageable[SIZE];
static _Alignas(SMALL) unsigned char page[SMALL];
static const char *const expressions[] = {"nothing<int>"};
static const cuseam_source source = {.struct_size = sizeof source,
                                     .text = "template <class T> __global__ void nothing() {}",
                                     .name_expressions = expressions,
                                     .name_expression_count = 1};

void waits_forget_arguments(void) {
    OK(cuseam_instance_destroy(have.second_instance));
    OK(cuseam_instance_destroy(out.instance));
    OK(cuseam_device_close(out.device));
    OK(cuseam_listener_destroy(device, have.listener));
    OK(cuseam_listener_destroy(device, out.listener));
    OK(cuseam_free(device, out.registered));
    OK(cuseam_free(device, out.large_memory));
    free(have.ranges);
    memset(&have, 0, sizeof have);
    memset(&out, 0, sizeof out);
}

cuseam_device *waits_second_device(OpaqueCUstream *stream) {
    *stream = have.second_stream;
    return have.second_device;
}

static bool only_if(bool holds) {
    if (!holds) waits_leave_out();
    return holds;
}

/* The device, for a call that makes such a thing. */
static cuseam_device *device_with(thing_kind kind) {
    static bool is_prepared; /* late, so that the cases before are the first to allocate */
    if (!is_prepared) things_prepare();
    is_prepared = true;
    only_if(thing_can_be_made(kind));
    return device;
}

static const thing *the(thing_kind kind) {
    if (have.things[kind].name) return &have.things[kind];
    device_with(kind);
    if (thing_can_be_made(kind)) have.things[kind] = thing_make(kind);
    return &have.things[kind];
}

#define MEMORY (the(THING_DEVICE_MEMORY)->memory)
#define PINNED (the(THING_PINNED_MEMORY)->memory)
#define SMALL_PINNED (the(THING_SMALL_PINNED_MEMORY)->memory)
#define MANAGED (the(THING_MANAGED_MEMORY)->memory)
#define EXPORTABLE (the(THING_EXPORTABLE_MEMORY)->memory)
#define MODULE (the(THING_MODULE)->module)
#define AFFINE (the(THING_MODULE)->affine)
#define EXTERNAL (the(THING_EXTERNAL_MEMORY)->external)
#define TIMELINE (the(THING_TIMELINE)->timeline)

static cuseam_device *cuda_device(void) {
    only_if(test_device_info().vendor == CUSEAM_VENDOR_CUDA);
    return device;
}

/* The device, for a wait of the driver's that only today's CUDA plugin takes away. */
static cuseam_device *device_without_drivers_waits(void) {
    only_if(test_is_on_host() ||
            (test_device_info().vendor == CUSEAM_VENDOR_CUDA && !test_has_first_plugin()));
    return device;
}

static OpaqueCUcontext the_context(void) {
    OpaqueCUcontext context = {{0}};
    if (only_if(test_device_info().vendor == CUSEAM_VENDOR_CUDA && !test_has_first_plugin()))
        MUST(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, NULL, &context));
    return context;
}

static void *host_of(OpaqueCUdeviceptr pinned) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    MUST(cuseam_memory_get_info(device, pinned, &info));
    return info.host;
}

static OpaqueCUdeviceptr the_second_memory(void) {
    if (CUSEAM_IS_NULL(have.second_memory)) have.second_memory = test_alloc(SIZE);
    return have.second_memory;
}

static OpaqueCUstream the_stream(void) {
    if (CUSEAM_IS_NULL(have.stream)) have.stream = test_new_stream();
    return have.stream;
}

static OpaqueCUevent the_event(void) {
    if (CUSEAM_IS_NULL(have.event)) have.event = test_new_event(0);
    return have.event;
}

static OpaqueCUmodule the_slow_module(void) {
    if (CUSEAM_IS_NULL(have.slow_module) && only_if(thing_can_be_made(THING_MODULE)))
        OK(cuseam_module_load(device, test_slow_kernels_ptx, strlen(test_slow_kernels_ptx),
                              &have.slow_module));
    return have.slow_module;
}

static OpaqueCUfunction the_deep_kernel(void) {
    if (CUSEAM_IS_NULL(have.deep) && !CUSEAM_IS_NULL(the_slow_module()))
        have.deep = test_function(have.slow_module, "deep");
    return have.deep;
}

static const cuseam_target *the_target(void) {
    static cuseam_target target = {.struct_size = sizeof target};
    target.device = device;
    return &target;
}

static cuseam_binary *the_binary(void) {
    if (have.binary || !only_if(thing_can_be_made(THING_MODULE))) return have.binary;
    const cuseam_status status = cuseam_compile(instance, &source, the_target(), &have.binary);
    if (only_if(status != CUSEAM_ERROR_NO_COMPILER)) OK(status);
    return have.binary;
}

/* Loading the compiler can take longer than a trial may, so that is done beforehand. */
static const cuseam_source *the_source(void) {
    the_binary();
    return &source;
}

static const cuseam_source *const *the_sources_to_link(void) {
    static const cuseam_source *const sources[] = {&source};
    cuseam_binary *binary;
    if (!the_binary()) return sources;
    const cuseam_status status = cuseam_link(instance, sources, 1, the_target(), &binary);
    if (only_if(status != CUSEAM_ERROR_UNSUPPORTED)) OK(status);
    OK(cuseam_binary_destroy(instance, binary));
    return sources;
}

static cuseam_instance *instance_with_compiler(void) {
    the_binary();
    return instance;
}

/* Its cache is not the one that other tests share. */
static cuseam_instance *the_second_instance(void) {
    static const char *cache;
    cuseam_instance_options options = test_options();
    options.cache_dir = cache = cache ? cache : test_build_path("share/waits/cache");
    if (!have.second_instance) OK(cuseam_instance_create(&options, &have.second_instance));
    return have.second_instance;
}

static cuseam_instance *second_instance_with_plugin(void) {
    only_if(!test_is_on_host());
    return the_second_instance();
}

static cuseam_instance *instance_with_plugin(void) {
    only_if(!test_is_on_host());
    return instance;
}

static cuseam_device *the_second_device(void) {
    OpaqueCUdeviceptr memory;
    if (have.second_device) return have.second_device;
    have.second_device = test_open_another(the_second_instance());
    OK(cuseam_stream_create(have.second_device, NULL, &have.second_stream));
    OK(cuseam_alloc(have.second_device, SIZE, &memory));
    return have.second_device;
}

/* Copies of 4 bytes each. */
static const cuseam_copy_range *ranges(OpaqueCUdeviceptr to, OpaqueCUdeviceptr from, int64_t count) {
    if (have.ranges) return have.ranges;
    have.ranges = malloc((size_t)count * sizeof *have.ranges);
    if (!have.ranges) abort();
    for (int64_t i = 0; i < count; i++)
        have.ranges[i] = (cuseam_copy_range){cuseam_ptr_add(to, 4 * i), cuseam_ptr_add(from, 4 * i), 4};
    return have.ranges;
}

/* More than half of the GPU's free memory, which only a fake can spare. */
static OpaqueCUdeviceptr the_large_memory(void) {
    if (have.large_size || !only_if(test_fake() && !test_is_on_host())) return have.large_memory;
    have.large_size = (uint64_t)test_attribute(CUSEAM_ATTRIBUTE_FREE_MEMORY) / 3 * 2;
    return have.large_memory = test_alloc(have.large_size);
}

static cuseam_listener *the_listener(void) {
    if (!have.listener) OK(cuseam_listener_create(device, test_socket_address(), &have.listener));
    return have.listener;
}

static channel_pair the_channels(void) {
    if (!have.channels.near_end) have.channels = connect_to_self();
    return have.channels;
}

/* Callers, for a function that needs steps around it. */

static cuseam_status holds(bool condition) {
    return condition ? CUSEAM_OK : test_thread_failed("the result is wrong");
}

static cuseam_status times_out(cuseam_status status) {
    return status == CUSEAM_ERROR_TIMEOUT ? CUSEAM_OK : test_thread_failed("it did not wait for the peer");
}

static cuseam_status destroy_second_instance(cuseam_device *its_device) {
    cuseam_instance *destroyed = have.second_instance;
    (void)its_device;
    have.second_instance = NULL;
    return cuseam_instance_destroy(destroyed);
}

static cuseam_status push_and_pop(cuseam_device *on) {
    CUSEAM_TRY(cuseam_context_push(on));
    return cuseam_context_pop(on);
}

/* A miss searches the longest, and needs nothing installed. */
static cuseam_status look_for_absent_library(cuseam_device *on) {
    const cuseam_status status =
        cuseam_native_library_function(on, "absent", 1, "f", OUT(cuseam_native_function));
    return holds(status == CUSEAM_ERROR_NOT_FOUND || status == CUSEAM_ERROR_UNSUPPORTED);
}

static cuseam_status trim_after_free(OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_free_async(device, memory, stream));
    return cuseam_device_trim(device);
}

static cuseam_status allocate_again(cuseam_device *on, thing_kind kind, OpaqueCUdeviceptr large,
                                    OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_free_async(on, large, stream));
    if (kind == THING_DEVICE_MEMORY) return cuseam_alloc(on, have.large_size, &out.large_memory);
    if (kind == THING_STREAM_ORDERED_MEMORY)
        return cuseam_alloc_async(on, have.large_size, CUSEAM_DEFAULT_STREAM, &out.large_memory);
    return cuseam_alloc_exportable(on, have.large_size, CUSEAM_LOCATION_DEVICE, &out.large_memory);
}

static cuseam_device *device_having(cuseam_feature feature) {
    only_if(test_support(feature) != CUSEAM_SUPPORT_ABSENT);
    return device;
}

/* It is released after the case, so it stands among the outputs. */
static OpaqueCUdeviceptr the_growable_memory(uint64_t size) {
    if (CUSEAM_IS_NULL(out.large_memory) && only_if(test_support(CUSEAM_FEATURE_GROWABLE_MEMORY))) {
        MUST(cuseam_alloc_growable(device, test_device_info().memory_size, &out.large_memory));
        MUST(cuseam_memory_resize(device, out.large_memory, size, CUSEAM_DEFAULT_STREAM));
    }
    return out.large_memory;
}

static cuseam_status grow_instead(OpaqueCUdeviceptr growable, OpaqueCUdeviceptr large,
                                  OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_free_async(device, large, stream));
    return cuseam_memory_resize(device, growable, have.large_size, CUSEAM_DEFAULT_STREAM);
}

static cuseam_status export_and_close(OpaqueCUdeviceptr memory) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    CUSEAM_TRY(cuseam_memory_export(device, memory, &exported));
    return holds(cuseam_os_handle_close(&exported.handle));
}

static cuseam_status create_many_streams(cuseam_device *on) {
    OpaqueCUstream streams[MANY_STREAMS];
    for (int i = 0; i < MANY_STREAMS; i++) CUSEAM_TRY(cuseam_stream_create(on, NULL, &streams[i]));
    for (int i = 0; i < MANY_STREAMS; i++) CUSEAM_TRY(cuseam_stream_destroy(on, streams[i]));
    return CUSEAM_OK;
}

static cuseam_status borrow_and_return(OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_stream_borrow(device, stream));
    return cuseam_stream_destroy(device, stream);
}

static cuseam_status record_and_query(OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_event_record(device, event, stream));
    return cuseam_event_query(device, event, OUT(bool));
}

static cuseam_status record_and_destroy(OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_event_record(device, event, stream));
    return cuseam_event_destroy(device, event);
}

static cuseam_status record_and_sync(OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_event_record(device, event, stream));
    return cuseam_event_sync(device, event);
}

static cuseam_status record_and_time(OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_event_record(device, event, stream));
    return cuseam_event_elapsed(device, event, event, OUT(double));
}

static cuseam_status follow(OpaqueCUstream follower, OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_event_record(device, event, stream));
    return cuseam_event_wait_async(device, event, follower);
}

static cuseam_status follow_and_destroy(OpaqueCUstream follower, OpaqueCUevent event, OpaqueCUstream stream) {
    CUSEAM_TRY(follow(follower, event, stream));
    return cuseam_stream_destroy(device, follower);
}

static cuseam_status capture_a_fill(OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_capture_begin(device, stream));
    CUSEAM_TRY(cuseam_fill(device, memory, 0, 1, 1, stream));
    return cuseam_capture_end(device, stream, &out.thing.graph);
}

/* The first capture replaces the graph, and the second updates it. */
static cuseam_status capture_twice(OpaqueCUgraphExec *graph, OpaqueCUfunction affine,
                                   OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    for (uint32_t addend = 0; addend < 2; addend++) {
        CUSEAM_TRY(cuseam_capture_begin(device, stream));
        CUSEAM_TRY(test_launch_affine(affine, memory, 1, 1, addend, stream));
        CUSEAM_TRY(cuseam_capture_end_update(device, stream, graph));
        CUSEAM_TRY(cuseam_graph_launch(device, *graph, stream));
    }
    return CUSEAM_OK;
}

static cuseam_status change_a_launch(OpaqueCUgraphExec *graph, OpaqueCUfunction affine,
                                     OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    const cuseam_launch_config config = cuseam_grid_1d(1, 1);
    const uint32_t one = 1;
    CUSEAM_TRY(capture_twice(graph, affine, memory, stream));
    const cuseam_status status = cuseam_graph_set_launch(
        device, *graph, 0, &config, (const void *[]){&memory, &one, &one, &one}, (size_t[]){8, 4, 4, 4}, 4);
    return status == CUSEAM_ERROR_UNSUPPORTED ? CUSEAM_OK : status;
}

static cuseam_status borrow_and_give_back(OpaqueCUgraphExec graph) {
    CUSEAM_TRY(cuseam_graph_borrow(device, graph));
    return cuseam_graph_destroy(device, graph);
}

static cuseam_status borrow_and_forget(OpaqueCUfunction function) {
    CUSEAM_TRY(cuseam_function_borrow(device, function));
    return cuseam_function_forget(device, function);
}

static cuseam_status look_up_and_launch(cuseam_device *on, OpaqueCUmodule module, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_module_function(on, module, "test_count", &out.thing.affine));
    return CUSEAM_LAUNCH(on, out.thing.affine, cuseam_grid_1d(1, 1), stream);
}

static cuseam_status launch_deep(cuseam_device *on, OpaqueCUfunction deep, OpaqueCUdeviceptr memory,
                                 OpaqueCUstream stream) {
    const uint32_t index = 7;
    return CUSEAM_LAUNCH(on, deep, cuseam_grid_1d(1, 1), stream, memory, index, index);
}

static cuseam_status signal_and_wait(cuseam_timeline *timeline, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_timeline_signal_async(device, timeline, 1, stream));
    return cuseam_timeline_wait(device, timeline, 1, LONG_WAIT);
}

static cuseam_status wait_async_and_signal(cuseam_timeline *timeline, OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_timeline_wait_async(device, timeline, 1, stream));
    return cuseam_timeline_signal(device, timeline, 1);
}

static cuseam_status destroy_listener(cuseam_listener *listener) {
    have.listener = NULL;
    return cuseam_listener_destroy(device, listener);
}

static cuseam_status accept_without_and_with_peer(cuseam_listener *listener) {
    CUSEAM_TRY(times_out(cuseam_listener_accept(device, listener, SHORT_WAIT, &out.channel)));
    CUSEAM_TRY(cuseam_channel_connect(device, test_socket_address(), LONG_WAIT, &out.channel));
    return cuseam_listener_accept(device, listener, LONG_WAIT, &out.channel);
}

static cuseam_status connect_without_and_with_peer(const char *address) {
    CUSEAM_TRY(times_out(cuseam_channel_connect(device, address, SHORT_WAIT, &out.channel)));
    CUSEAM_TRY(cuseam_listener_create(device, address, &out.listener));
    return cuseam_channel_connect(device, address, LONG_WAIT, &out.channel);
}

static cuseam_status send_until_full(channel_pair pair) {
    cuseam_message message = {.struct_size = sizeof message, .tag_size = CUSEAM_MAX_TAG_SIZE};
    cuseam_status status = cuseam_channel_send(device, pair.near_end, &message, LONG_WAIT);
    while (status == CUSEAM_OK) status = cuseam_channel_send(device, pair.near_end, &message, SHORT_WAIT);
    return times_out(status);
}

static cuseam_status receive_without_and_with_peer(channel_pair pair, OpaqueCUdeviceptr memory,
                                                   cuseam_timeline *timeline) {
    cuseam_message message = {.struct_size = sizeof message, .memory = memory, .timeline = timeline};
    CUSEAM_TRY(times_out(cuseam_channel_receive(device, pair.far_end, SHORT_WAIT, INFO(cuseam_message))));
    CUSEAM_TRY(cuseam_channel_send(device, pair.near_end, &message, LONG_WAIT));
    return cuseam_channel_receive(device, pair.far_end, LONG_WAIT, &message);
}

static cuseam_status receive_nothing(channel_pair pair) {
    return times_out(
        cuseam_channel_receive_with_options(device, pair.far_end, NULL, SHORT_WAIT, INFO(cuseam_message)));
}

#ifdef _WIN32
/* The Windows suite adopts pipes. */
static cuseam_status adopt_a_socket(bool is_possible) {
    return holds(is_possible);
}
#else
static cuseam_status adopt_a_socket(bool is_possible) {
    int ends[2];
    CUSEAM_TRY(holds(is_possible && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0));
    const cuseam_status status = cuseam_channel_adopt(device, ends[0], &out.channel);
    for (int i = 0; i < 2; i++) close(ends[i]);
    return status;
}
#endif

/* The cases. A function that makes a thing stands before those that are given one, so that its call is the
   first in the process. */

CASE_THROUGH(cuseam_version, "", holds, cuseam_version() > 0);
CASE_THROUGH(cuseam_status_name, "", holds, *cuseam_status_name(CUSEAM_OK) != '\0');
CASE_THROUGH(cuseam_last_error, "", holds, cuseam_last_error() != NULL);
CASE(cuseam_set_last_error, CUSEAM_OK, "");

CASE(cuseam_instance_create, NULL, &out.instance);
CASE(cuseam_instance_plugin_count, the_second_instance(), OUT(size_t));
CASE(cuseam_instance_plugin_info, second_instance_with_plugin(), 0, INFO(cuseam_plugin_info));
CASE(cuseam_instance_device_count, second_instance_with_plugin(), OUT(size_t));
CASE(cuseam_instance_device_info, second_instance_with_plugin(), 0, INFO(cuseam_device_info));
CASE_THROUGH(cuseam_instance_destroy, "", destroy_second_instance, the_second_device());

CASE_WHEN(cuseam_device_open, "the host device", instance, "host", &out.device);
CASE_WHEN(cuseam_device_open, "a GPU", instance_with_plugin(), test_selector(), &out.device);
CASE_WHEN(cuseam_device_open_context, "a GPU", instance, CUSEAM_VENDOR_CUDA, the_context(), &out.device);
CASE(cuseam_device_get_info, device, INFO(cuseam_device_info));
CASE(cuseam_device_feature, device, CUSEAM_FEATURE_GRAPHS, OUT(cuseam_support));
CASE(cuseam_device_attribute, device, CUSEAM_ATTRIBUTE_FREE_MEMORY, OUT(int64_t));
CASE(cuseam_pool_set_limit, device, SIZE);
CASE(cuseam_device_sync, device);
CASE_THROUGH(cuseam_device_trim, "", trim_after_free, MEMORY, stream);
CASE(cuseam_device_close, the_second_device());

CASE(cuseam_native_device, cuda_device(), CUSEAM_VENDOR_CUDA, OUT(OpaqueCUdevice), OUT(OpaqueCUcontext));
CASE(cuseam_native_driver_function, cuda_device(), "cuMemGetInfo", 3020, OUT(cuseam_native_function));
CASE(cuseam_native_compiler_function, (the_binary(), cuda_device()), "nvrtcVersion", 0,
     OUT(cuseam_native_function));
CASE_THROUGH(cuseam_native_library_function, "", look_for_absent_library, device);
CASE(cuseam_native_status, cuda_device(), 0, "a call");
CASE_THROUGH(cuseam_context_push, "", push_and_pop, cuda_device());
CASE_THROUGH(cuseam_context_pop, "", push_and_pop, cuda_device());

CASE_WHEN(cuseam_alloc, "there is room", device, SIZE, &out.thing.memory);
CASE_WHEN(cuseam_alloc_pinned, "there is room", device, SIZE, &out.thing.memory, NULL);
CASE_WHEN(cuseam_alloc_pinned, "there is room", device, SMALL, &out.thing.memory, NULL);
CASE_WHEN(cuseam_alloc_managed, "there is room", device, SIZE, &out.thing.memory, NULL);
CASE_WHEN(cuseam_alloc_async, "there is room", device, SIZE, stream, &out.thing.memory);
CASE_WHEN(cuseam_alloc_exportable, "there is room", device, SIZE, CUSEAM_LOCATION_DEVICE, &out.thing.memory);
CASE_WHEN(cuseam_alloc_exportable, "there is room", device, SIZE, CUSEAM_LOCATION_HOST, &out.thing.memory);
#define CASE_WHEN_FULL(function, kind)                                                                       \
    CASE_THROUGH(function, "the GPU is full", allocate_again, device_with(kind), kind, the_large_memory(),   \
                 stream)
CASE_WHEN_FULL(cuseam_alloc, THING_DEVICE_MEMORY);
CASE_WHEN_FULL(cuseam_alloc_async, THING_STREAM_ORDERED_MEMORY);
CASE_WHEN_FULL(cuseam_alloc_exportable, THING_EXPORTABLE_MEMORY);
CASE(cuseam_memory_register, device, page, sizeof page, &out.registered);
CASE(cuseam_memory_register_read_only, device_having(CUSEAM_FEATURE_READ_ONLY_REGISTRATION), page,
     sizeof page, &out.registered);
CASE(cuseam_alloc_growable, device_having(CUSEAM_FEATURE_GROWABLE_MEMORY), SIZE, &out.large_memory);
CASE_WHEN(cuseam_memory_resize, "there is room", device, the_growable_memory(0), SIZE, stream);
CASE_WHEN(cuseam_memory_resize, "a shrink", device, the_growable_memory(SIZE), 0, stream);
CASE_THROUGH(cuseam_memory_resize, "the GPU is full", grow_instead, the_growable_memory(0),
             the_large_memory(), stream);
CASE(cuseam_memory_set_label, device, MEMORY, "a label");
CASE(cuseam_stream_set_label, device, stream, "a label");
CASE(cuseam_memory_get_info, device, MEMORY, INFO(cuseam_memory_info));
CASE(cuseam_memory_granularity, device, CUSEAM_LOCATION_DEVICE, OUT(uint64_t));
CASE_THROUGH(cuseam_memory_export, "", export_and_close, EXPORTABLE);
CASE(cuseam_memory_import, device_with(THING_IMPORTED_MEMORY), &things_come_from.exported, &out.thing.memory);
CASE(cuseam_memory_advise, device, MANAGED, SIZE, CUSEAM_ADVICE_SET_READ_MOSTLY, CUSEAM_LOCATION_DEVICE);
CASE(cuseam_memory_prefetch, device, MANAGED, SIZE, CUSEAM_LOCATION_DEVICE, stream);

CASE_WHEN(cuseam_upload, "pinned memory", device, MEMORY, host_of(PINNED), SIZE, stream);
CASE_WHEN(cuseam_download, "pinned memory", device, host_of(PINNED), MEMORY, SIZE, stream);
CASE_WHEN(cuseam_upload, "pageable memory", device, MEMORY, pageable, SIZE, stream);
CASE_WHEN(cuseam_upload, "pageable memory", device, MEMORY, pageable, SMALL, stream);
CASE_WHEN(cuseam_download, "pageable memory", device, pageable, MEMORY, SIZE, stream);
CASE_WHEN(cuseam_download, "pageable memory", device, pageable, MEMORY, SMALL, stream);
CASE_WHEN(cuseam_upload_2d, "pinned memory", device, MEMORY, 64, host_of(PINNED), 48, 32, 100, stream);
CASE_WHEN(cuseam_download_2d, "pinned memory", device, host_of(PINNED), 48, MEMORY, 64, 32, 100, stream);
CASE_WHEN(cuseam_upload_2d, "pageable memory", device, MEMORY, 64, pageable, 48, 32, 100, stream);
CASE_WHEN(cuseam_download_2d, "pageable memory", device, pageable, 48, MEMORY, 64, 32, 100, stream);
CASE(cuseam_copy, device, MEMORY, the_second_memory(), SIZE, stream);
CASE(cuseam_copy, device, PINNED, MEMORY, SIZE, stream);
CASE(cuseam_copy, device_without_drivers_waits(), PINNED, SMALL_PINNED, SMALL, stream);
CASE(cuseam_copy_2d, device, MEMORY, 64, the_second_memory(), 48, 32, 100, stream);
CASE(cuseam_copy_2d, device_without_drivers_waits(), PINNED, 64, SMALL_PINNED, 48, 32, 10, stream);
CASE(cuseam_copy_batch, device, ranges(MEMORY, PINNED, 100), 100, stream);
CASE(cuseam_copy_batch, device_without_drivers_waits(), ranges(PINNED, SMALL_PINNED, 2), 2, stream);
CASE(cuseam_fill, device, MEMORY, 0, 2, SIZE, stream);

CASE(cuseam_stream_create, device, NULL, &out.stream);
CASE_THROUGH(cuseam_stream_create, "", create_many_streams, device_without_drivers_waits());
CASE_THROUGH(cuseam_stream_borrow, "", borrow_and_return, stream);
CASE(cuseam_stream_query, device, stream, OUT(bool));
CASE(cuseam_stream_call, device, test_empty_call, NULL, stream);
CASE(cuseam_stream_sync, device, stream);
CASE(cuseam_event_create, device, NULL, &out.event);
CASE(cuseam_event_borrow, device, the_event());
CASE(cuseam_event_record, device, the_event(), stream);
CASE_THROUGH(cuseam_event_wait_async, "", follow, the_stream(), the_event(), stream);
CASE_THROUGH(cuseam_event_query, "", record_and_query, the_event(), stream);
CASE_THROUGH(cuseam_event_sync, "", record_and_sync, the_event(), stream);
CASE_THROUGH(cuseam_event_elapsed, "", record_and_time, the_event(), stream);
CASE_THROUGH(cuseam_event_destroy, "", record_and_destroy, the_event(), stream);
CASE_THROUGH(cuseam_stream_destroy, "", follow_and_destroy, the_stream(), the_event(), stream);

CASE_THROUGH(cuseam_capture_begin, "", capture_a_fill, MEMORY, stream);
CASE_THROUGH(cuseam_capture_end, "", capture_a_fill, PINNED, stream);
CASE_THROUGH(cuseam_capture_end_update, "", capture_twice, (OpaqueCUgraphExec *)&the(THING_GRAPH)->graph,
             the(THING_MODULE)->affine, MEMORY, stream);
CASE_THROUGH(cuseam_graph_set_launch, "", change_a_launch, (OpaqueCUgraphExec *)&the(THING_GRAPH)->graph,
             the(THING_MODULE)->affine, MEMORY, stream);
CASE_THROUGH(cuseam_graph_borrow, "", borrow_and_give_back, the(THING_GRAPH)->graph);
CASE(cuseam_graph_launch, device, the(THING_GRAPH)->graph, stream);

CASE(cuseam_compile, instance, the_source(), the_target(), &out.binary);
CASE(cuseam_link, instance, the_sources_to_link(), 1, the_target(), &out.binary);
CASE(cuseam_binary_get_info, instance, the_binary(), INFO(cuseam_binary_info));
CASE(cuseam_binary_lowered_name, instance, the_binary(), expressions[0], OUT(const char *));
CASE(cuseam_binary_destroy, instance, the_binary());
CASE(cuseam_instance_compiler_count, instance_with_compiler(), OUT(size_t));
CASE(cuseam_instance_compiler_info, instance_with_compiler(), 0, INFO(cuseam_compiler_info));
CASE(cuseam_cache_get_info, second_instance_with_plugin(), INFO(cuseam_cache_info));
CASE(cuseam_cache_clear, second_instance_with_plugin());

CASE(cuseam_module_compile, device, the_source(), &out.thing.module);
CASE(cuseam_module_load_binary, device, the_binary(), &out.thing.module);
CASE(cuseam_module_load, device, test_kernels_ptx, strlen(test_kernels_ptx), &out.thing.module);
CASE_THROUGH(cuseam_module_function, "the stack suffices", look_up_and_launch, device_without_drivers_waits(),
             MODULE, stream);
CASE_WHEN(cuseam_module_function, "the stack must grow", device_without_drivers_waits(), the_slow_module(),
          "deep", &out.thing.affine);
CASE(cuseam_module_global, device, MODULE, "test_total", &out.thing.memory, NULL);
CASE_WHEN(cuseam_function_borrow, "the stack suffices", device, AFFINE);
CASE_THROUGH(cuseam_function_forget, "", borrow_and_forget, AFFINE);
CASE(cuseam_function_occupancy, device, AFFINE, 0, 0, INFO(cuseam_occupancy));
CASE_THROUGH(cuseam_launch, "", test_launch_affine, AFFINE, MEMORY, 1, 0, 0, stream);
CASE_THROUGH(cuseam_launch, "", launch_deep, device_without_drivers_waits(), the_deep_kernel(), MEMORY,
             stream);

CASE(cuseam_external_memory_import, device_with(THING_EXTERNAL_MEMORY), &things_come_from.memory_desc,
     &out.thing.external);
CASE(cuseam_external_memory_map_buffer, device, EXTERNAL, 0, SIZE, &out.thing.memory);
CASE(cuseam_external_memory_map_image, device, EXTERNAL, 0, &things_come_from.image_desc, &out.thing.image);
CASE(cuseam_image_level, device, the(THING_IMAGE)->image, 0, &out.thing.array);
CASE(cuseam_surface_create, device, the(THING_IMAGE)->array, &out.thing.surface);
CASE(cuseam_texture_create, device, the(THING_IMAGE)->image, NULL, &out.thing.texture);
CASE(cuseam_copy_to_array, device, the(THING_IMAGE)->array, MEMORY, NULL, stream);
CASE(cuseam_copy_from_array, device, PINNED, the(THING_IMAGE)->array, NULL, stream);

static cuseam_device *image_device(void) {
    only_if(test_support(CUSEAM_FEATURE_IMAGES));
    return device_with(THING_IMAGE);
}

/* Another device plays the library that owns it. It has a texture. */
static OpaqueCUarray the_lent_array(void) {
    OpaqueCUmipmappedArray image;
    if (!CUSEAM_IS_NULL(have.lent_array) || !only_if(test_support(CUSEAM_FEATURE_IMAGES)))
        return have.lent_array;
    static cuseam_device *owner;
    if (!owner) owner = test_open_another(instance);
    OK(cuseam_image_create(owner, &things_come_from.image_desc, &image));
    OK(cuseam_image_level(owner, image, 0, &have.lent_array));
    OK(cuseam_array_borrow(device, have.lent_array));
    OK(cuseam_texture_create_from_array(device, have.lent_array, NULL, OUT(OpaqueCUtexObject)));
    return have.lent_array;
}

CASE(cuseam_image_create, image_device(), &things_come_from.image_desc, &out.thing.image);
CASE(cuseam_array_borrow, image_device(), the(THING_IMAGE)->array);
CASE(cuseam_array_get_desc, device, the(THING_IMAGE)->array, INFO(cuseam_image_desc));
CASE_WHEN(cuseam_array_forget, "it has surfaces or textures", image_device(), the_lent_array());
CASE(cuseam_array_forget_async, image_device(), the_lent_array(), stream);
CASE(cuseam_texture_create_from_array, image_device(), the(THING_IMAGE)->array, NULL, &out.thing.texture);
CASE(cuseam_texture_create_from_memory, image_device(),
     (&(cuseam_texture_memory_desc){sizeof(cuseam_texture_memory_desc), CUSEAM_FORMAT_FLOAT, MEMORY, 1,
                                    .width = 1}),
     NULL, &out.thing.texture);

/* These run on the fake's pretend OpenGL. The suite `opengl` has a real one beside a blocked stream. */
enum { GL_TEXTURE_2D = 0x0de1, GL_RGBA8 = 0x8058 };

/* Gives this thread a context, and returns a new object or 0. */
static unsigned gl_object(bool is_image) {
    if (!only_if(test_fake() && test_support(CUSEAM_FEATURE_OPENGL))) return 0;
    test_fake()->gl_make_current((int)strtol(strchr(test_device_info().selector, ':') + 1, NULL, 10));
    return is_image ? test_fake()->gl_create_texture(GL_RGBA8, 8, 8, 1)
                    : test_fake()->gl_create_buffer(SMALL);
}

static const OpaqueCUgraphicsResource *the_resource(bool is_image, bool is_mapped) {
    const unsigned name = gl_object(is_image);
    if (!name || !CUSEAM_IS_NULL(have.resource)) return &have.resource;
    OK(is_image ? cuseam_opengl_register_image(device, name, GL_TEXTURE_2D, 0, &have.resource)
                : cuseam_opengl_register_buffer(device, name, 0, &have.resource));
    if (is_mapped) OK(cuseam_opengl_map(device, &have.resource, 1, CUSEAM_DEFAULT_STREAM));
    return &have.resource;
}

CASE(cuseam_opengl_find_device, (gl_object(false), instance), INFO(cuseam_device_info));
CASE(cuseam_opengl_register_buffer, device, gl_object(false), 0, OUT(OpaqueCUgraphicsResource));
CASE(cuseam_opengl_register_image, device, gl_object(true), GL_TEXTURE_2D, 0, OUT(OpaqueCUgraphicsResource));
CASE(cuseam_opengl_map, device, the_resource(true, false), 1, stream);
CASE(cuseam_opengl_unmap, device, the_resource(true, true), 1, stream);
CASE(cuseam_opengl_buffer, device, *the_resource(false, true), OUT(OpaqueCUdeviceptr), NULL);
CASE(cuseam_opengl_array, device, *the_resource(true, true), 0, 0, OUT(OpaqueCUarray));
CASE(cuseam_opengl_unregister, device, *the_resource(true, false));
CASE(cuseam_opengl_unregister_async, device, *the_resource(true, true), stream);

#define SEMAPHORE_AT(value) (&(cuseam_semaphore_value){the(THING_SEMAPHORE)->semaphore, value})
CASE(cuseam_semaphore_import, device_with(THING_SEMAPHORE), &things_come_from.semaphore_desc,
     &out.thing.semaphore);
CASE(cuseam_semaphore_wait_async, device, SEMAPHORE_AT(0), 1, stream);
CASE(cuseam_semaphore_signal_async, device, SEMAPHORE_AT(1), 1, stream);

CASE(cuseam_timeline_create, device, &out.thing.timeline);
CASE(cuseam_timeline_value, device, TIMELINE, OUT(uint64_t));
CASE(cuseam_timeline_signal, device, TIMELINE, 1);
CASE(cuseam_timeline_signal_async, device, TIMELINE, 1, stream);
CASE_THROUGH(cuseam_timeline_wait_async, "", wait_async_and_signal, TIMELINE, stream);
CASE_THROUGH(cuseam_timeline_wait, "", signal_and_wait, TIMELINE, stream);

CASE(cuseam_listener_create, device, test_socket_address(), &out.listener);
CASE_THROUGH(cuseam_listener_accept, "", accept_without_and_with_peer, the_listener());
CASE_THROUGH(cuseam_listener_destroy, "", destroy_listener, the_listener());
CASE_THROUGH(cuseam_channel_connect, "", connect_without_and_with_peer, test_socket_address());
CASE_THROUGH(cuseam_channel_adopt, "", adopt_a_socket, only_if(!SEAM_WINDOWS));
CASE_THROUGH(cuseam_channel_send, "", send_until_full, the_channels());
CASE_THROUGH(cuseam_channel_receive, "", receive_without_and_with_peer, the_channels(), EXPORTABLE, TIMELINE);
CASE(cuseam_channel_send_with_handles, device_with(THING_EXPORTABLE_MEMORY), the_channels().near_end,
     INFO(cuseam_message), &things_come_from.exported.handle, 1, LONG_WAIT);
CASE_THROUGH(cuseam_channel_receive_with_options, "", receive_nothing, the_channels());
CASE(cuseam_listener_poll_handle, device, (only_if(!SEAM_WINDOWS), the_listener()), OUT(cuseam_os_handle));
CASE(cuseam_channel_poll_handle, device, (only_if(!SEAM_WINDOWS), the_channels().near_end),
     OUT(cuseam_os_handle));
CASE(cuseam_channel_destroy, device, the_channels().near_end);

/* Both releases of a thing. */
#define RELEASE_CASES(function, kind)                                                                        \
    CASE_NUMBERED_(kind, #function, "", thing_release, the(kind));                                           \
    CASE_NUMBERED_(kind##_async, #function "_async", "", thing_release_async, the(kind), stream)
RELEASE_CASES(cuseam_free, THING_DEVICE_MEMORY);
RELEASE_CASES(cuseam_free, THING_PINNED_MEMORY);
RELEASE_CASES(cuseam_free, THING_SMALL_PINNED_MEMORY);
RELEASE_CASES(cuseam_free, THING_MANAGED_MEMORY);
RELEASE_CASES(cuseam_free, THING_STREAM_ORDERED_MEMORY);
RELEASE_CASES(cuseam_free, THING_EXPORTABLE_MEMORY);
RELEASE_CASES(cuseam_free, THING_IMPORTED_MEMORY);
RELEASE_CASES(cuseam_free, THING_MAPPED_BUFFER);
RELEASE_CASES(cuseam_graph_destroy, THING_GRAPH);
RELEASE_CASES(cuseam_module_destroy, THING_MODULE);
RELEASE_CASES(cuseam_external_memory_destroy, THING_EXTERNAL_MEMORY);
RELEASE_CASES(cuseam_image_destroy, THING_IMAGE);
RELEASE_CASES(cuseam_surface_destroy, THING_SURFACE);
RELEASE_CASES(cuseam_texture_destroy, THING_TEXTURE);
RELEASE_CASES(cuseam_semaphore_destroy, THING_SEMAPHORE);
RELEASE_CASES(cuseam_timeline_destroy, THING_TIMELINE);
