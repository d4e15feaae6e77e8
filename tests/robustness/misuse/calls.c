/* Every function of the core, with what each of its arguments is. */
#include "misuse.h"

#include <sys/socket.h>

static _Alignas(ALLOCATION_SIZE) char host[ALLOCATION_SIZE];

static void use_fakes(void) {
    test_use_fake("13.0", "gpus=2");
    test_set_environment("CUSEAM_PLUGIN_PATH", NULL);
    test_set_environment("CUSEAM_NVRTC", test_build_path(TEST_FAKE_NVRTC));
    test_set_environment("CUSEAM_CACHE_DIR", test_build_path("share/misuse/cache"));
}

TestSuite(misuse, .init = use_fakes, .timeout = TEST_TIMEOUT);

static void misuse_what_cannot_fail(void) {
    misuse_mark_covered("cuseam_version");
    cr_expect_eq(cuseam_version(), CUSEAM_VERSION);
    misuse_mark_covered("cuseam_status_name");
    cr_expect(strstr(cuseam_status_name(-1), "unknown") && strstr(cuseam_status_name(INT32_MAX), "unknown"));
    misuse_mark_covered("cuseam_set_last_error");
    misuse_mark_covered("cuseam_last_error");
    FAILS(CUSEAM_ERROR_FOREIGN, "CUSEAM_ERROR_FOREIGN", cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, NULL));
    FAILS(CUSEAM_ERROR_FOREIGN, "100%s%n", cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, "100%s%n"));
    misuse_mark_covered("cuseam_instance_destroy");
    OK(cuseam_instance_destroy(NULL));

    misuse_mark_covered("cuseam_native_status");
    handles_create();
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "null", cuseam_native_status(NULL, 2, "call"));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "closed", cuseam_native_status(destroyed.device, 2, "call"));
    FAILS(CUSEAM_ERROR_DRIVER, "a native call", cuseam_native_status(live.device, -1, NULL));
    handles_destroy();
}

static cuseam_status create_and_destroy(const cuseam_instance_options *options, cuseam_instance **made) {
    CUSEAM_TRY(cuseam_instance_create(options, made));
    return cuseam_instance_destroy(*made);
}

static void misuse_instances_and_devices(void) {
    misuse_mark_covered("cuseam_instance_create");
    MISUSE(create_and_destroy, OPTIONS(cuseam_instance_options), OUT(cuseam_instance *));
    MISUSE(cuseam_instance_plugin_count, INSTANCE, OUT(size_t));
    MISUSE(cuseam_instance_plugin_info, INSTANCE, INDEX, INFO(cuseam_plugin_info));
    MISUSE(cuseam_instance_device_count, INSTANCE, OUT(size_t));
    MISUSE(cuseam_instance_device_info, INSTANCE, INDEX, INFO(cuseam_device_info));
    MISUSE(cuseam_device_open, INSTANCE, POINTER("cuda"), OUT(cuseam_device *));
    MISUSE(cuseam_device_close, SOME_HANDLE(DESTROYED, device));
    MISUSE(cuseam_device_get_info, DEVICE, INFO(cuseam_device_info));
    MISUSE(cuseam_device_feature, DEVICE, UINT32_MAX, OUT(cuseam_support));
    MISUSE(cuseam_device_attribute, DEVICE, CUSEAM_ATTRIBUTE_WARP_SIZE, OUT(int64_t));
    MISUSE(cuseam_device_sync, DEVICE);
    MISUSE(cuseam_device_trim, DEVICE);
}

static cuseam_status push_and_pop(cuseam_device *pushed) {
    CUSEAM_TRY(cuseam_context_push(pushed));
    return cuseam_context_pop(pushed);
}

static void misuse_interop(void) {
    OpaqueCUcontext context;
    MISUSE_AFTER(cuseam_native_device(live.device, CUSEAM_VENDOR_CUDA, NULL, &context),
                 cuseam_device_open_context, INSTANCE, ENUM(CUSEAM_VENDOR_CUDA), context,
                 OUT(cuseam_device *));
    MISUSE(cuseam_native_device, DEVICE, CUSEAM_VENDOR_CUDA, OPTIONAL_OUT(OpaqueCUdevice),
           OPTIONAL_OUT(OpaqueCUcontext));
    MISUSE(cuseam_native_driver_function, DEVICE, POINTER("cuMemGetInfo"), 3020, OUT(cuseam_native_function));
    MISUSE(cuseam_native_compiler_function, DEVICE, POINTER("nvrtcVersion"), 0, OUT(cuseam_native_function));
    /* The C library is the only one that every machine has. */
    MISUSE(cuseam_native_library_function, DEVICE, POINTER("c"), 6, POINTER("puts"),
           OUT(cuseam_native_function));
    misuse_mark_covered("cuseam_context_push");
    MISUSE(push_and_pop, DEVICE);
    MISUSE_AFTER(cuseam_context_push(live.device), cuseam_context_pop, DEVICE);
}

static void misuse_memory(void) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    MISUSE(cuseam_alloc, DEVICE, NEW_SIZE, OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_alloc_pinned, DEVICE, NEW_SIZE, OUT(OpaqueCUdeviceptr), OPTIONAL_OUT(void *));
    MISUSE(cuseam_alloc_managed, DEVICE, NEW_SIZE, OUT(OpaqueCUdeviceptr), OPTIONAL_OUT(void *));
    MISUSE(cuseam_pool_set_limit, DEVICE, UINT64_MAX);
    MISUSE(cuseam_alloc_async, DEVICE, NEW_SIZE, STREAM, OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_alloc_exportable, DEVICE, NEW_SIZE, ENUM(CUSEAM_LOCATION_DEVICE), OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_alloc_growable, DEVICE, NEW_SIZE, OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_memory_resize, DEVICE, HANDLE(growable), RANGE_SIZE, STREAM);
    MISUSE(cuseam_memory_register, DEVICE, POINTER(host), NEW_SIZE, OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_memory_register_read_only, DEVICE, POINTER(host), NEW_SIZE, OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_free, DEVICE, HANDLE_OR_NULL(memory));
    MISUSE(cuseam_free_async, DEVICE, HANDLE_OR_NULL(ordered), STREAM);
    MISUSE(cuseam_free_async, DEVICE, HANDLE_OR_NULL(memory), STREAM);
    MISUSE(cuseam_memory_set_label, DEVICE, HANDLE(memory), "a label");
    MISUSE(cuseam_memory_get_info, DEVICE, HANDLE(memory), INFO(cuseam_memory_info));
    MISUSE(cuseam_memory_granularity, DEVICE, ENUM(CUSEAM_LOCATION_HOST), OUT(uint64_t));
    MISUSE(cuseam_memory_export, DEVICE, HANDLE(exportable), INFO(cuseam_exported_memory));
    MISUSE_AFTER(cuseam_memory_export(live.device, live.exportable, &exported), cuseam_memory_import, DEVICE,
                 INPUT_STRUCT(exported), OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_memory_advise, DEVICE, RANGE(managed), RANGE_SIZE, ENUM(CUSEAM_ADVICE_SET_READ_MOSTLY),
           ENUM(CUSEAM_LOCATION_DEVICE));
    MISUSE(cuseam_memory_prefetch, DEVICE, RANGE(managed), RANGE_SIZE, ENUM(CUSEAM_LOCATION_DEVICE), STREAM);
}

static void *pinned_at(OpaqueCUdeviceptr pointer) {
    return (void *)(uintptr_t)cuseam_ptr_address(pointer);
}

#define PITCH NUMBER(ZERO | NEAR_LARGEST | LARGEST, ALLOCATION_SIZE / 2)
#define ROW_SIZE NUMBER(ONE_PAST | NEAR_LARGEST | LARGEST, ALLOCATION_SIZE / 2)
#define ROWS NUMBER(ONE_PAST | NEAR_LARGEST | LARGEST, 2)

static void misuse_copies(void) {
    MISUSE(cuseam_upload, DEVICE, RANGE(memory), POINTER(host), RANGE_SIZE, STREAM);
    MISUSE(cuseam_download, DEVICE, POINTER(host), RANGE(memory), RANGE_SIZE, STREAM);
    MISUSE(cuseam_upload, DEVICE, live.memory, pinned_at(SOME_HANDLE(LAST_BYTES, pinned)), ALLOCATION_SIZE,
           STREAM);
    MISUSE(cuseam_download, DEVICE, pinned_at(SOME_HANDLE(LAST_BYTES, pinned)), live.memory, ALLOCATION_SIZE,
           STREAM);
    MISUSE(cuseam_copy, DEVICE, RANGE(memory), RANGE(second_memory), RANGE_SIZE, STREAM);
    MISUSE(cuseam_upload_2d, DEVICE, RANGE(memory), PITCH, POINTER(host), PITCH, ROW_SIZE, ROWS, STREAM);
    MISUSE(cuseam_download_2d, DEVICE, POINTER(host), PITCH, RANGE(memory), PITCH, ROW_SIZE, ROWS, STREAM);
    MISUSE(cuseam_copy_2d, DEVICE, RANGE(memory), PITCH, RANGE(second_memory), PITCH, ROW_SIZE, ROWS, STREAM);
    MISUSE(cuseam_fill, DEVICE, RANGE(memory), ENUM(0), (uint32_t)NUMBER(ZERO | LARGEST, 2), RANGE_SIZE,
           STREAM);
    MISUSE(cuseam_copy_batch, DEVICE,
           POINTER(&((cuseam_copy_range){RANGE(memory), RANGE(second_memory), RANGE_SIZE})),
           NUMBER(PAST_LIMIT, 1), STREAM);
}

/* Another library's handle cannot be checked, so a borrow gets one that the device knows. */
static void misuse_streams_and_events(void) {
    /* In 1.0 these options were the size of a pointer. */
    cuseam_stream_options options = {.struct_size = sizeof options};
    MISUSE(cuseam_stream_create, DEVICE,
           misuse_struct("options", ANY_SIZE & ~POINTER_SIZE, &options, sizeof options), OUT(OpaqueCUstream));
    MISUSE(cuseam_stream_set_label, DEVICE, STREAM, "a label");
    MISUSE(cuseam_stream_borrow, DEVICE, live.stream);
    MISUSE(cuseam_stream_destroy, DEVICE, STREAM);
    MISUSE(cuseam_stream_sync, DEVICE, STREAM);
    MISUSE(cuseam_stream_query, DEVICE, STREAM, OUT(bool));
    MISUSE(cuseam_stream_call, DEVICE, POINTER(host) ? test_empty_call : NULL, NULL, STREAM);
    MISUSE(cuseam_event_create, DEVICE, OPTIONS(cuseam_event_options), OUT(OpaqueCUevent));
    MISUSE(cuseam_event_borrow, DEVICE, SOME_HANDLE(NULL_HANDLE, event));
    MISUSE(cuseam_event_destroy, DEVICE, HANDLE_OR_NULL(event));
    MISUSE(cuseam_event_record, DEVICE, HANDLE(event), STREAM);
    MISUSE(cuseam_event_wait_async, DEVICE, HANDLE(event), STREAM);
    MISUSE(cuseam_event_sync, DEVICE, HANDLE(event));
    MISUSE(cuseam_event_query, DEVICE, HANDLE(event), OUT(bool));
    MISUSE(cuseam_event_elapsed, DEVICE, HANDLE(event), HANDLE(event), OUT(double));
}

static cuseam_status capture_a_launch(void) {
    CUSEAM_TRY(cuseam_capture_begin(live.device, live.stream));
    CUSEAM_TRY(CUSEAM_LAUNCH(live.device, live.function, cuseam_grid_1d(1, 1), live.stream));
    return cuseam_capture_end_update(live.device, live.stream, &live.graph);
}

static cuseam_status end_and_update(cuseam_device *on, OpaqueCUstream stream, OpaqueCUgraphExec graph,
                                    const void *is_given) {
    return cuseam_capture_end_update(on, stream, is_given ? &graph : NULL);
}

static void misuse_graphs(void) {
    cuseam_launch_config config = cuseam_grid_1d(1, 1);
    misuse_mark_covered("cuseam_capture_end_update");
    MISUSE_AFTER(cuseam_capture_begin(live.device, live.stream), end_and_update, DEVICE, STREAM,
                 HANDLE_OR_NULL(graph), POINTER(host));
    MISUSE_AFTER(capture_a_launch(), cuseam_graph_set_launch, DEVICE, HANDLE(graph),
                 NUMBER(ONE_PAST | LARGEST, 0), INPUT_STRUCT(config), NULL, NULL,
                 NUMBER(ONE_PAST | LARGEST, 0));
    MISUSE(cuseam_graph_borrow, DEVICE, SOME_HANDLE(NULL_HANDLE, graph));
    MISUSE(cuseam_capture_begin, DEVICE,
           SOME_HANDLE(NULL_POINTER | DESTROYED | FOREIGN | OTHER_KIND, stream));
    MISUSE_AFTER(cuseam_capture_begin(live.device, live.stream), cuseam_capture_end, DEVICE, STREAM,
                 OUT(OpaqueCUgraphExec));
    MISUSE(cuseam_graph_launch, DEVICE, HANDLE(graph), STREAM);
    MISUSE(cuseam_graph_destroy, DEVICE, HANDLE_OR_NULL(graph));
    MISUSE(cuseam_graph_destroy_async, DEVICE, HANDLE_OR_NULL(graph), STREAM);
}

static void misuse_the_compiler(void) {
    MISUSE(cuseam_compile, INSTANCE, INPUT_STRUCT(valid_source), OPTIONS(cuseam_target),
           OUT(cuseam_binary *));
    MISUSE(
        cuseam_compile, INSTANCE,
        &((cuseam_source){.struct_size = sizeof(cuseam_source),
                          .text = POINTER(test_kernels_ptx),
                          .text_size = NUMBER(PAST_LIMIT, 0),
                          .headers = POINTER(&((cuseam_header){"a.h", POINTER("\n"), NUMBER(PAST_LIMIT, 1)})),
                          .header_count = 1,
                          .defines = (const char *[]){POINTER("A=1")},
                          .define_count = NUMBER(PAST_LIMIT, 1)}),
        NULL, OUT(cuseam_binary *));
    MISUSE(cuseam_compile, INSTANCE, &valid_source,
           &((cuseam_target){sizeof(cuseam_target), ENUM(CUSEAM_CODE_PTX), NULL,
                             SOME_HANDLE(DESTROYED | FOREIGN, device)}),
           OUT(cuseam_binary *));
    MISUSE(cuseam_link, INSTANCE, POINTER(((const cuseam_source *[]){INPUT_STRUCT(valid_source)})),
           NUMBER(PAST_LIMIT, 1),
           &((cuseam_target){sizeof(cuseam_target), ENUM(CUSEAM_CODE_MACHINE), NULL, live.device}),
           OUT(cuseam_binary *));
    MISUSE(cuseam_binary_get_info, INSTANCE, HANDLE(binary), INFO(cuseam_binary_info));
    MISUSE(cuseam_binary_lowered_name, INSTANCE, HANDLE(binary), POINTER("affine<int>"), OUT(const char *));
    MISUSE(cuseam_binary_destroy, INSTANCE, HANDLE_OR_NULL(binary));
    MISUSE(cuseam_instance_compiler_count, INSTANCE, OUT(size_t));
    MISUSE(cuseam_instance_compiler_info, INSTANCE, INDEX, INFO(cuseam_compiler_info));
    MISUSE(cuseam_cache_get_info, INSTANCE, INFO(cuseam_cache_info));
    MISUSE(cuseam_cache_clear, INSTANCE);
}

static cuseam_status borrow_the_kernel(cuseam_device **borrower) {
    CUSEAM_TRY(cuseam_device_open(live.instance, "cuda:0", borrower));
    return cuseam_function_borrow(*borrower, live.function);
}

static void misuse_modules_and_launches(void) {
    const cuseam_launch_config config = cuseam_grid_1d(1, 1);
    cuseam_device *borrower = NULL;
    MISUSE(cuseam_module_compile, DEVICE, INPUT_STRUCT(valid_source), OUT(OpaqueCUmodule));
    MISUSE(cuseam_module_load_binary, DEVICE, HANDLE(binary), OUT(OpaqueCUmodule));
    MISUSE(cuseam_module_load, DEVICE, POINTER(test_kernels_ptx),
           NUMBER(ZERO | PAST_LIMIT, strlen(test_kernels_ptx)), OUT(OpaqueCUmodule));
    MISUSE(cuseam_module_destroy, DEVICE, HANDLE_OR_NULL(module));
    MISUSE(cuseam_module_destroy_async, DEVICE, HANDLE_OR_NULL(module), STREAM);
    MISUSE(cuseam_module_function, DEVICE, HANDLE(module), POINTER("test_count"), OUT(OpaqueCUfunction));
    MISUSE(cuseam_module_global, DEVICE, HANDLE(module), POINTER("test_total"), OUT(OpaqueCUdeviceptr),
           OPTIONAL_OUT(uint64_t));
    MISUSE(cuseam_function_borrow, DEVICE, SOME_HANDLE(NULL_HANDLE, function));
    MISUSE_AFTER(borrow_the_kernel(&borrower), cuseam_function_forget, POINTER(borrower),
                 HANDLE_OR_NULL(function));
    MISUSE(cuseam_function_occupancy, DEVICE, HANDLE(function), ENUM(0), ENUM(0), INFO(cuseam_occupancy));
    MISUSE(cuseam_launch, DEVICE, HANDLE(function), INPUT_STRUCT(config), STREAM, NULL, NULL,
           NUMBER(ONE_PAST | LARGEST, 0));
    MISUSE_AFTER(cuseam_module_function(live.device, live.module, "test_shape", &live.function),
                 cuseam_launch, DEVICE, live.function, &config, STREAM,
                 POINTER(((const void *[]){POINTER(&live.memory)})),
                 POINTER(((size_t[]){NUMBER(ZERO | LARGEST, 8)})), NUMBER(ZERO, 1));
}

static void misuse_external_objects(void) {
    MISUSE(cuseam_external_memory_import, DEVICE, INPUT_STRUCT(valid_memory_desc),
           OUT(OpaqueCUexternalMemory));
    MISUSE(cuseam_external_memory_import, DEVICE,
           &((cuseam_external_memory_desc){.struct_size = sizeof valid_memory_desc,
                                           .type = ENUM(0),
                                           .handle = OS_HANDLE(valid_memory_desc.handle),
                                           .allocation_size = NEW_SIZE,
                                           .flags = FLAGS,
                                           .reserved = FLAGS}),
           OUT(OpaqueCUexternalMemory));
    MISUSE(cuseam_external_memory_map_buffer, DEVICE, HANDLE(external),
           NUMBER(ONE_PAST | NEAR_LARGEST | LARGEST, 0),
           NUMBER(ZERO | ONE_PAST | NEAR_LARGEST | LARGEST, ALLOCATION_SIZE), OUT(OpaqueCUdeviceptr));
    MISUSE(cuseam_external_memory_destroy, DEVICE, HANDLE_OR_NULL(external));
    MISUSE(cuseam_external_memory_destroy_async, DEVICE, HANDLE_OR_NULL(external), STREAM);
    MISUSE(cuseam_semaphore_import, DEVICE, INPUT_STRUCT(valid_semaphore_desc),
           OUT(OpaqueCUexternalSemaphore));
    MISUSE(cuseam_semaphore_destroy, DEVICE, HANDLE_OR_NULL(semaphore));
    MISUSE(cuseam_semaphore_destroy_async, DEVICE, HANDLE_OR_NULL(semaphore), STREAM);
    MISUSE(cuseam_semaphore_wait_async, DEVICE, POINTER(&((cuseam_semaphore_value){HANDLE(semaphore), 0})),
           NUMBER(PAST_LIMIT, 1), STREAM);
    MISUSE(cuseam_semaphore_signal_async, DEVICE, POINTER(&((cuseam_semaphore_value){HANDLE(semaphore), 1})),
           NUMBER(PAST_LIMIT, 1), STREAM);
}

static void misuse_opengl(void) {
#define MAP(field) cuseam_opengl_map(live.device, &live.field, 1, CUSEAM_DEFAULT_STREAM)
    MISUSE(cuseam_opengl_find_device, INSTANCE, INFO(cuseam_device_info));
    MISUSE(cuseam_opengl_register_buffer, DEVICE, (uint32_t)NUMBER(ZERO | LARGEST, gl_buffer_name), FLAGS,
           OUT(OpaqueCUgraphicsResource));
    MISUSE(cuseam_opengl_register_image, DEVICE, (uint32_t)NUMBER(ZERO | LARGEST, gl_image_name),
           (uint32_t)NUMBER(ZERO, GL_TEXTURE_2D), FLAGS, OUT(OpaqueCUgraphicsResource));
    MISUSE(cuseam_opengl_unregister, DEVICE, HANDLE_OR_NULL(gl_image));
    MISUSE(cuseam_opengl_unregister_async, DEVICE, HANDLE_OR_NULL(gl_image), STREAM);
    MISUSE(cuseam_opengl_map, DEVICE, &HANDLE(gl_image), NUMBER(PAST_LIMIT, 1), STREAM);
    MISUSE_AFTER(MAP(gl_image), cuseam_opengl_unmap, DEVICE, &HANDLE(gl_image), NUMBER(PAST_LIMIT, 1),
                 STREAM);
    MISUSE_AFTER(MAP(gl_buffer), cuseam_opengl_buffer, DEVICE, HANDLE(gl_buffer), OUT(OpaqueCUdeviceptr),
                 OPTIONAL_OUT(uint64_t));
    MISUSE_AFTER(MAP(gl_image), cuseam_opengl_array, DEVICE, HANDLE(gl_image), ENUM(0), ENUM(0),
                 OUT(OpaqueCUarray));
#undef MAP
}

static void misuse_images(void) {
    MISUSE(cuseam_image_create, DEVICE, INPUT_STRUCT(valid_image_desc), OUT(OpaqueCUmipmappedArray));
    MISUSE(cuseam_array_borrow, DEVICE, SOME_HANDLE(NULL_HANDLE, array));
    MISUSE_AFTER(cuseam_array_borrow(live.device, live.array), cuseam_array_forget, DEVICE,
                 HANDLE_OR_NULL(array));
    MISUSE_AFTER(cuseam_array_borrow(live.device, live.array), cuseam_array_forget_async, DEVICE,
                 HANDLE_OR_NULL(array), STREAM);
    MISUSE(cuseam_array_get_desc, DEVICE, HANDLE(array), INFO(cuseam_image_desc));
    MISUSE(cuseam_texture_create_from_array, DEVICE, HANDLE(array), OPTIONS(cuseam_texture_options),
           OUT(OpaqueCUtexObject));
    cuseam_texture_memory_desc words = {sizeof words, CUSEAM_FORMAT_UINT32, .channel_count = 1, .width = 1};
    MISUSE_AFTER(cuseam_alloc(live.device, 4, &words.pixels), cuseam_texture_create_from_memory, DEVICE,
                 INPUT_STRUCT(words), OPTIONS(cuseam_texture_options), OUT(OpaqueCUtexObject));
    MISUSE(cuseam_external_memory_map_image, DEVICE, HANDLE(external),
           NUMBER(ONE_PAST | NEAR_LARGEST | LARGEST, 0), INPUT_STRUCT(valid_image_desc),
           OUT(OpaqueCUmipmappedArray));
    MISUSE(cuseam_image_destroy, DEVICE, HANDLE_OR_NULL(image));
    MISUSE(cuseam_image_destroy_async, DEVICE, HANDLE_OR_NULL(image), STREAM);
    MISUSE(cuseam_image_level, DEVICE, HANDLE(image), ENUM(0), OUT(OpaqueCUarray));
    MISUSE(cuseam_surface_create, DEVICE, HANDLE(array), OUT(OpaqueCUsurfObject));
    MISUSE(cuseam_surface_destroy, DEVICE, HANDLE_OR_NULL(surface));
    MISUSE(cuseam_surface_destroy_async, DEVICE, HANDLE_OR_NULL(surface), STREAM);
    MISUSE(cuseam_texture_create, DEVICE, HANDLE(image), OPTIONS(cuseam_texture_options),
           OUT(OpaqueCUtexObject));
    MISUSE(cuseam_texture_destroy, DEVICE, HANDLE_OR_NULL(texture));
    MISUSE(cuseam_texture_destroy_async, DEVICE, HANDLE_OR_NULL(texture), STREAM);
    MISUSE(cuseam_copy_to_array, DEVICE, HANDLE(array), RANGE(memory), OPTIONS(cuseam_array_region), STREAM);
    MISUSE(cuseam_copy_from_array, DEVICE, RANGE(memory), HANDLE(array), OPTIONS(cuseam_array_region),
           STREAM);
}

static void misuse_timelines(void) {
    MISUSE(cuseam_timeline_create, DEVICE, OUT(cuseam_timeline *));
    MISUSE(cuseam_timeline_destroy, DEVICE, HANDLE_OR_NULL(timeline));
    MISUSE(cuseam_timeline_destroy_async, DEVICE, HANDLE_OR_NULL(timeline), STREAM);
    MISUSE(cuseam_timeline_value, DEVICE, HANDLE(timeline), OUT(uint64_t));
    MISUSE(cuseam_timeline_signal, DEVICE, HANDLE(timeline), NUMBER(PAST_LIMIT, 1));
    MISUSE(cuseam_timeline_wait, DEVICE, HANDLE(timeline), NUMBER(PAST_LIMIT, 0), 0);
    MISUSE(cuseam_timeline_signal_async, DEVICE, HANDLE(timeline), NUMBER(PAST_LIMIT, 1), STREAM);
    MISUSE(cuseam_timeline_wait_async, DEVICE, HANDLE(timeline), NUMBER(PAST_LIMIT, 0), STREAM);
}

static void misuse_channels(void) {
    int ends[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    MISUSE(cuseam_listener_create, DEVICE, POINTER(destroyed.address), OUT(cuseam_listener *));
    MISUSE(cuseam_listener_accept, DEVICE, HANDLE(listener), 0, OUT(cuseam_channel *));
    MISUSE(cuseam_listener_destroy, DEVICE, HANDLE_OR_NULL(listener));
    MISUSE(cuseam_channel_connect, DEVICE, POINTER(live.address), 0, OUT(cuseam_channel *));
    MISUSE(cuseam_channel_adopt, DEVICE, OS_HANDLE(ends[0]), OUT(cuseam_channel *));
    MISUSE(cuseam_channel_destroy, DEVICE, HANDLE_OR_NULL(channel));
    MISUSE(cuseam_channel_receive, DEVICE, HANDLE(channel), 0, INFO(cuseam_message));
    MISUSE(cuseam_channel_send, DEVICE, HANDLE(channel), INFO(cuseam_message), 0);
    cuseam_os_handle handle = ends[1];
    MISUSE(cuseam_channel_send_with_handles, DEVICE, HANDLE(channel), INFO(cuseam_message), POINTER(&handle),
           NUMBER(PAST_LIMIT, 1), 0);
    MISUSE(cuseam_channel_receive_with_options, DEVICE, HANDLE(channel), OPTIONS(cuseam_receive_options), 0,
           INFO(cuseam_message));
    MISUSE(cuseam_channel_poll_handle, DEVICE, HANDLE(channel), POINTER(&handle));
    MISUSE(cuseam_listener_poll_handle, DEVICE, HANDLE(listener), POINTER(&handle));
    MISUSE(cuseam_channel_send, DEVICE, live.channel,
           &((cuseam_message){.struct_size = sizeof(cuseam_message),
                              .tag_size = (uint32_t)NUMBER(PAST_LIMIT, 0),
                              .memory = HANDLE_OR_NULL(exportable),
                              .timeline = HANDLE_OR_NULL(timeline)}),
           0);
}

Test(misuse, of_every_function_gives_a_status_and_a_message) {
    misuse_what_cannot_fail();
    misuse_instances_and_devices();
    misuse_interop();
    misuse_memory();
    misuse_copies();
    misuse_streams_and_events();
    misuse_graphs();
    misuse_the_compiler();
    misuse_modules_and_launches();
    misuse_external_objects();
    misuse_images();
    misuse_opengl();
    misuse_timelines();
    misuse_channels();
    misuse_expect_all_exports();
}

Test(misuse, a_struct_size_that_cuts_a_pointer_in_two_is_refused) {
    cuseam_instance_options options;
    memset(&options, 0x5a, sizeof options);
    options.struct_size = offsetof(cuseam_instance_options, log) + 4;
    options.flags = 0;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "struct_size", cuseam_instance_create(&options, &instance));
}

Test(misuse, a_copy_of_nothing_succeeds_whatever_its_pointers) {
    const OpaqueCUdeviceptr null = {{0}};
    handles_create();
    OK(cuseam_upload(live.device, null, NULL, 0, live.stream));
    OK(cuseam_download(live.device, NULL, destroyed.memory, 0, live.stream));
    OK(cuseam_copy(live.device, null, destroyed.memory, 0, live.stream));
    OK(cuseam_fill(live.device, null, 0, 1, 0, live.stream));
    OK(cuseam_copy_batch(live.device, NULL, 0, live.stream));
    OK(cuseam_semaphore_wait_async(live.device, NULL, 0, live.stream));
    handles_destroy();
}
