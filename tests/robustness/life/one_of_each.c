#include "one_of_each.h"

#include "work.h"

enum { PAGE = 4096 };

unsigned char pageable_bytes[STAGED_SIZE];
static _Alignas(PAGE) unsigned char page[PAGE];

static void make_memory(one_of_each *all) {
    cuseam_device *own = all->device;
    MUST(cuseam_alloc(own, STAGED_SIZE, &all->memory));
    MUST(cuseam_alloc_pinned(own, PAGE, &all->pinned, NULL));
    MUST(cuseam_alloc_managed(own, PAGE, &all->managed, NULL));
    MUST(cuseam_memory_register(own, page, PAGE, &all->registered));
    MUST(cuseam_alloc_async(own, PAGE, all->stream, &all->pooled));
    MUST(cuseam_alloc_exportable(own, PAGE, CUSEAM_LOCATION_DEVICE, &all->exportable));
    MUST(cuseam_upload(own, all->memory, pageable_bytes, STAGED_SIZE, all->stream));
    const cuseam_copy_range ranges[] = {{all->pooled, all->memory, 64}, {all->exportable, all->memory, 64}};
    MUST(cuseam_copy_batch(own, ranges, 2, all->stream));
}

static void make_sharing_handles(one_of_each *all) {
    cuseam_device *own = all->device;
    snprintf(all->address, sizeof all->address, "/tmp/cuseam-life-%d", (int)getpid());
    MUST(cuseam_timeline_create(own, &all->timeline));
    MUST(cuseam_listener_create(own, all->address, &all->listener));
    MUST(cuseam_channel_connect(own, all->address, LONG_WAIT, &all->near_end));
    MUST(cuseam_listener_accept(own, all->listener, LONG_WAIT, &all->far_end));
    cuseam_message message = {
        .struct_size = sizeof message, .memory = all->exportable, .timeline = all->timeline};
    MUST(cuseam_channel_send(own, all->near_end, &message, LONG_WAIT));
    MUST(cuseam_channel_receive(own, all->far_end, LONG_WAIT, &message));
    all->imported = message.memory;
    all->received = message.timeline;
    MUST(cuseam_timeline_signal_async(own, all->timeline, 1, all->stream));
    /* A program that ends with everything open would leave it behind. */
    unlink(all->address);
}

static cuseam_status launch(const one_of_each *all) {
    const uint32_t one = 1;
    return CUSEAM_LAUNCH(all->device, all->affine, cuseam_grid_1d(1, 1), all->stream, all->memory, one, one,
                         one);
}

static void make_code(one_of_each *all) {
    cuseam_device *own = all->device;
    MUST(cuseam_module_load(own, test_kernels_ptx, strlen(test_kernels_ptx), &all->module));
    MUST(cuseam_module_function(own, all->module, "test_affine", &all->affine));
    MUST(cuseam_capture_begin(own, all->stream));
    MUST(launch(all));
    MUST(cuseam_stream_call(own, test_empty_call, NULL, all->stream));
    MUST(cuseam_capture_end(own, all->stream, &all->graph));
    MUST(cuseam_graph_launch(own, all->graph, all->stream));
}

void one_of_each_create(one_of_each *all, cuseam_instance *owner, const char *selector) {
    cuseam_support kernels;
    *all = (one_of_each){0};
    MUST(cuseam_device_open(owner, selector, &all->device));
    MUST(cuseam_stream_create(all->device, NULL, &all->stream));
    MUST(cuseam_event_create(all->device, NULL, &all->event));
    make_memory(all);
    make_sharing_handles(all);
    MUST(cuseam_device_feature(all->device, CUSEAM_FEATURE_KERNELS, &kernels));
    if (kernels != CUSEAM_SUPPORT_ABSENT) make_code(all);
    MUST(cuseam_stream_call(all->device, test_empty_call, NULL, all->stream));
    MUST(cuseam_event_record(all->device, all->event, all->stream));
    MUST(cuseam_stream_sync(all->device, all->stream));
}

void one_of_each_destroy(const one_of_each *all) {
    cuseam_device *own = all->device;
    MUST(cuseam_free_async(own, all->pooled, all->stream));
    const OpaqueCUdeviceptr memory[] = {all->memory,     all->pinned,     all->managed,
                                        all->registered, all->exportable, all->imported};
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) MUST(cuseam_free(own, memory[i]));
    MUST(cuseam_graph_destroy(own, all->graph));
    MUST(cuseam_module_destroy(own, all->module));
    MUST(cuseam_timeline_destroy(own, all->timeline));
    MUST(cuseam_timeline_destroy(own, all->received));
    MUST(cuseam_channel_destroy(own, all->near_end));
    MUST(cuseam_channel_destroy(own, all->far_end));
    MUST(cuseam_listener_destroy(own, all->listener));
    MUST(cuseam_event_destroy(own, all->event));
    MUST(cuseam_stream_destroy(own, all->stream));
}

const char *first_call_not_refused(const one_of_each *all, cuseam_status status, const char *text) {
#define REFUSED(call)                                                                                        \
    if ((call) != status || !strstr(cuseam_last_error(), text)) return #call
    cuseam_device *own = all->device;
    const cuseam_copy_range range = {all->pooled, all->memory, 64};
    const cuseam_source source = {.struct_size = sizeof source, .text = "int x;"};
    const cuseam_external_memory_desc external = {.struct_size = sizeof external, .allocation_size = PAGE};
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    cuseam_message message = {.struct_size = sizeof message};
    OpaqueCUexternalMemory external_memory;
    one_of_each made;
    int64_t value;
    bool done;
    REFUSED(cuseam_stream_sync(own, all->stream));
    REFUSED(cuseam_stream_query(own, all->stream, &done));
    REFUSED(cuseam_stream_create(own, NULL, &made.stream));
    REFUSED(cuseam_stream_call(own, test_empty_call, NULL, all->stream));
    REFUSED(cuseam_device_sync(own));
    REFUSED(cuseam_device_attribute(own, CUSEAM_ATTRIBUTE_FREE_MEMORY, &value));
    REFUSED(cuseam_alloc(own, PAGE, &made.memory));
    REFUSED(cuseam_alloc_pinned(own, PAGE, &made.memory, NULL));
    REFUSED(cuseam_alloc_async(own, PAGE, all->stream, &made.memory));
    REFUSED(cuseam_alloc_exportable(own, PAGE, CUSEAM_LOCATION_DEVICE, &made.memory));
    REFUSED(cuseam_memory_export(own, all->exportable, &exported));
    REFUSED(cuseam_memory_prefetch(own, all->managed, PAGE, CUSEAM_LOCATION_HOST, all->stream));
    REFUSED(cuseam_upload(own, all->memory, pageable_bytes, STAGED_SIZE, all->stream));
    REFUSED(cuseam_download(own, pageable_bytes, all->memory, STAGED_SIZE, all->stream));
    REFUSED(cuseam_fill(own, all->memory, 0, 1, 1, all->stream));
    REFUSED(cuseam_copy_batch(own, &range, 1, all->stream));
    REFUSED(cuseam_event_record(own, all->event, all->stream));
    REFUSED(cuseam_event_sync(own, all->event));
    REFUSED(cuseam_module_compile(own, &source, &made.module));
    REFUSED(cuseam_module_load(own, test_kernels_ptx, strlen(test_kernels_ptx), &made.module));
    REFUSED(launch(all));
    REFUSED(cuseam_capture_begin(own, all->stream));
    REFUSED(cuseam_graph_launch(own, all->graph, all->stream));
    REFUSED(cuseam_timeline_create(own, &made.timeline));
    REFUSED(cuseam_timeline_signal(own, all->timeline, 2));
    REFUSED(cuseam_timeline_wait(own, all->timeline, 2, CUSEAM_FOREVER));
    REFUSED(cuseam_listener_accept(own, all->listener, CUSEAM_FOREVER, &made.far_end));
    REFUSED(cuseam_channel_send(own, all->near_end, &message, CUSEAM_FOREVER));
    REFUSED(cuseam_channel_receive(own, all->far_end, CUSEAM_FOREVER, &message));
    REFUSED(cuseam_external_memory_import(own, &external, &external_memory));
    REFUSED(cuseam_context_push(own));
    return NULL;
#undef REFUSED
}
