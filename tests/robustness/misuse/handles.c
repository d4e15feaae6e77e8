#include "handles.h"

#include "base/os/process.h"
#include "base/os/shared_memory.h"

handles live, destroyed, foreign;

static const char *const expressions[] = {"affine<int>"};
cuseam_source valid_source = {.struct_size = sizeof valid_source,
                              .text = test_kernels_ptx,
                              .name_expressions = expressions,
                              .name_expression_count = 1};
cuseam_external_memory_desc valid_memory_desc = {.struct_size = sizeof valid_memory_desc,
                                                 .allocation_size = ALLOCATION_SIZE};
cuseam_semaphore_desc valid_semaphore_desc = {.struct_size = sizeof valid_semaphore_desc,
                                              .type = CUSEAM_SEMAPHORE_TIMELINE};
const cuseam_image_desc valid_image_desc = {.struct_size = sizeof valid_image_desc,
                                            .format = CUSEAM_FORMAT_UINT8,
                                            .channel_count = 4,
                                            .width = 32,
                                            .height = 32};

unsigned gl_buffer_name, gl_image_name;

static void make_work(handles *set) {
    OK(cuseam_stream_create(set->device, NULL, &set->stream));
    OK(cuseam_event_create(set->device, NULL, &set->event));
    OK(cuseam_event_record(set->device, set->event, set->stream));
    OK(cuseam_alloc(set->device, ALLOCATION_SIZE, &set->memory));
    OK(cuseam_alloc(set->device, ALLOCATION_SIZE, &set->second_memory));
    OK(cuseam_alloc_managed(set->device, ALLOCATION_SIZE, &set->managed, NULL));
    OK(cuseam_alloc_pinned(set->device, ALLOCATION_SIZE, &set->pinned, NULL));
    OK(cuseam_alloc_async(set->device, ALLOCATION_SIZE, set->stream, &set->ordered));
    OK(cuseam_alloc_exportable(set->device, ALLOCATION_SIZE, CUSEAM_LOCATION_DEVICE, &set->exportable));
    OK(cuseam_alloc_growable(set->device, ALLOCATION_SIZE, &set->growable));
    OK(cuseam_compile(set->instance, &valid_source, NULL, &set->binary));
    OK(cuseam_module_load_binary(set->device, set->binary, &set->module));
    OK(cuseam_module_function(set->device, set->module, "test_count", &set->function));
    OK(cuseam_capture_begin(set->device, set->stream));
    OK(cuseam_capture_end(set->device, set->stream, &set->graph));
}

static void make_sharing_handles(handles *set) {
    const cuseam_message message = {.struct_size = sizeof message};
    cuseam_channel *sender;
    OK(cuseam_external_memory_import(set->device, &valid_memory_desc, &set->external));
    OK(cuseam_semaphore_import(set->device, &valid_semaphore_desc, &set->semaphore));
    OK(cuseam_external_memory_map_image(set->device, set->external, 0, &valid_image_desc, &set->image));
    OK(cuseam_image_level(set->device, set->image, 0, &set->array));
    OK(cuseam_surface_create(set->device, set->array, &set->surface));
    OK(cuseam_texture_create(set->device, set->image, NULL, &set->texture));
    if (!gl_buffer_name) gl_buffer_name = test_fake()->gl_create_buffer(ALLOCATION_SIZE);
    if (!gl_image_name) gl_image_name = test_fake()->gl_create_texture(GL_RGBA8, 8, 8, 1);
    test_fake()->gl_make_current(set == &foreign);
    OK(cuseam_opengl_register_buffer(set->device, gl_buffer_name, 0, &set->gl_buffer));
    OK(cuseam_opengl_register_image(set->device, gl_image_name, GL_TEXTURE_2D, 0, &set->gl_image));
    OK(cuseam_timeline_create(set->device, &set->timeline));

    snprintf(set->address, sizeof set->address, "/tmp/cuseam-misuse-%d-%p", (int)seam_process_id(),
             (void *)set);
    OK(cuseam_listener_create(set->device, set->address, &set->listener));
    OK(cuseam_channel_connect(set->device, set->address, 0, &sender));
    OK(cuseam_listener_accept(set->device, set->listener, 0, &set->channel));
    for (int i = 0; i < 2; i++) OK(cuseam_channel_send(set->device, sender, &message, 0));
    OK(cuseam_channel_connect(set->device, set->address, 0, &sender));
}

static void destroy_each(const handles *set) {
    const OpaqueCUdeviceptr memory[] = {set->memory,  set->second_memory, set->managed, set->pinned,
                                        set->ordered, set->exportable,    set->growable};
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) OK(cuseam_free(set->device, memory[i]));
    OK(cuseam_stream_destroy(set->device, set->stream));
    OK(cuseam_event_destroy(set->device, set->event));
    OK(cuseam_module_destroy(set->device, set->module));
    OK(cuseam_graph_destroy(set->device, set->graph));
    OK(cuseam_binary_destroy(set->instance, set->binary));
    OK(cuseam_external_memory_destroy(set->device, set->external));
    OK(cuseam_semaphore_destroy(set->device, set->semaphore));
    OK(cuseam_opengl_unregister(set->device, set->gl_buffer));
    OK(cuseam_opengl_unregister(set->device, set->gl_image));
    OK(cuseam_timeline_destroy(set->device, set->timeline));
    OK(cuseam_listener_destroy(set->device, set->listener));
    OK(cuseam_channel_destroy(set->device, set->channel));
}

static void open_gpu(handles *set, const char *selector) {
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .flags = CUSEAM_INSTANCE_NO_CACHE};
    OK(cuseam_instance_create(&options, &set->instance));
    OK(cuseam_device_open(set->instance, selector, &set->device));
    make_work(set);
    make_sharing_handles(set);
}

/* Nothing is made after the handles are destroyed, since it might get their bits. */
void handles_create(void) {
    cuseam_device *closed;
    cr_assert(seam_shared_memory_create(ALLOCATION_SIZE, &valid_memory_desc.handle) == CUSEAM_OK);
    valid_semaphore_desc.handle = valid_memory_desc.handle;
    open_gpu(&live, "cuda:0");
    open_gpu(&foreign, "cuda:1");
    OK(cuseam_device_open(live.instance, "host", &closed));
    OK(cuseam_device_close(closed));

    destroyed = live;
    make_work(&destroyed);
    make_sharing_handles(&destroyed);
    destroy_each(&destroyed);
    destroyed.device = closed;
}

void handles_destroy(void) {
    OK(cuseam_instance_destroy(live.instance));
    test_fake()->gl_make_current(1); /* the context of its OpenGL objects */
    OK(cuseam_instance_destroy(foreign.instance));
    cr_assert(cuseam_os_handle_close(&valid_memory_desc.handle));
    test_check_fake();
}
