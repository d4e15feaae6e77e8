/* The workflows that pass OS handles: exports, imports, external objects, timelines and channels. */
#include "sweep.h"

#include "base/os/shared_memory.h"

enum { SIZE = 4096, EXTERNAL_SIZE = 65536 };

static cuseam_status import(const cuseam_exported_memory *exported, OpaqueCUdeviceptr *memory) {
    STEP(cuseam_memory_import(device, exported, memory));
    return CUSEAM_OK;
}

static cuseam_status export_and_import(void) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    OpaqueCUdeviceptr memory, imported;
    STEP(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &memory));
    CUSEAM_TRY(sweep_upload_pattern(memory, SIZE, 1, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_memory_export(device, memory, &exported));
    const cuseam_status status = import(&exported, &imported);
    EXPECT(cuseam_os_handle_close(&exported.handle));
    CUSEAM_TRY(status);
    STEP(cuseam_free(device, memory));
    CUSEAM_TRY(sweep_check_pattern(imported, SIZE, 1, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_free(device, imported));
    return CUSEAM_OK;
}
SWEEP(export_and_import)

/* What a graphics API would have exported. */
static cuseam_os_handle memory_handle, semaphore_handle;

static void make_handles(void) {
    cr_assert(seam_shared_memory_create(EXTERNAL_SIZE, &memory_handle) == CUSEAM_OK);
    cr_assert(seam_shared_memory_create(SIZE, &semaphore_handle) == CUSEAM_OK);
}

static cuseam_status external_objects(void) {
    const cuseam_external_memory_desc memory_desc = {
        .struct_size = sizeof memory_desc, .handle = memory_handle, .allocation_size = EXTERNAL_SIZE};
    const cuseam_semaphore_desc semaphore_desc = {
        .struct_size = sizeof semaphore_desc, .type = CUSEAM_SEMAPHORE_TIMELINE, .handle = semaphore_handle};
    const cuseam_image_desc image_desc = {.struct_size = sizeof image_desc,
                                          .format = CUSEAM_FORMAT_UINT8,
                                          .channel_count = 4,
                                          .width = 32,
                                          .height = 32};
    OpaqueCUexternalMemory memory;
    OpaqueCUdeviceptr buffer, copied;
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    cuseam_semaphore_value point = {.value = 1};
    EXPECT(seam_handle_is_open(memory_handle) && seam_handle_is_open(semaphore_handle));

    STEP(cuseam_external_memory_import(device, &memory_desc, &memory));
    STEP(cuseam_semaphore_import(device, &semaphore_desc, &point.semaphore));
    STEP(cuseam_external_memory_map_buffer(device, memory, 0, SIZE, &buffer));
    STEP(cuseam_external_memory_map_image(device, memory, EXTERNAL_SIZE / 2, &image_desc, &image));
    STEP(cuseam_image_level(device, image, 0, &array));
    STEP(cuseam_surface_create(device, array, &surface));
    STEP(cuseam_texture_create(device, image, NULL, &texture));
    STEP(cuseam_alloc(device, SIZE, &copied));
    CUSEAM_TRY(sweep_upload_pattern(buffer, SIZE, 2, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_copy_to_array(device, array, buffer, NULL, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_semaphore_signal_async(device, &point, 1, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_semaphore_wait_async(device, &point, 1, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_copy_from_array(device, copied, array, NULL, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(sweep_check_pattern(copied, SIZE, 2, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_external_memory_destroy(device, memory));
    STEP(cuseam_semaphore_destroy(device, point.semaphore));
    return CUSEAM_OK;
}
SWEEP(external_objects, .needs_gpu = true, .prepare = make_handles)

static cuseam_status signal_on_second_stream(cuseam_timeline *next, OpaqueCUevent event,
                                             OpaqueCUstream streams[2]) {
    STEP(cuseam_event_record(device, event, streams[0]));
    STEP(cuseam_event_wait_async(device, event, streams[1]));
    STEP(cuseam_timeline_signal_async(device, next, 5, streams[1]));
    return CUSEAM_OK;
}

static cuseam_status timelines(void) {
    cuseam_timeline *first, *next;
    OpaqueCUstream streams[2];
    OpaqueCUevent event;
    for (int i = 0; i < 2; i++) STEP(cuseam_stream_create(device, NULL, &streams[i]));
    STEP(cuseam_event_create(device, NULL, &event));
    STEP(cuseam_timeline_create(device, &first));
    STEP(cuseam_timeline_create(device, &next));
    STEP(cuseam_timeline_wait_async(device, first, 1, streams[0]));
    const cuseam_status signalled = signal_on_second_stream(next, event, streams);
    if (signalled != CUSEAM_ERROR_DEVICE_LOST) STEP(cuseam_timeline_signal(device, first, 1));
    CUSEAM_TRY(signalled);
    STEP(cuseam_timeline_wait(device, next, 5, LONG_WAIT));
    STEP(cuseam_stream_sync(device, streams[1]));
    STEP(cuseam_timeline_destroy(device, first));
    return CUSEAM_OK;
}
SWEEP(timelines)

static cuseam_status channels(void) {
    const char *address = sweep_path(sweep_attempt() ? "again" : "socket");
    cuseam_listener *listener;
    cuseam_channel *near_end, *far_end;
    cuseam_message sent = {.struct_size = sizeof sent, .tag_size = 3, .tag = "tag"};
    cuseam_message received = {.struct_size = sizeof received};
    STEP(cuseam_listener_create(device, address, &listener));
    STEP(cuseam_channel_connect(device, address, LONG_WAIT, &near_end));
    STEP(cuseam_listener_accept(device, listener, LONG_WAIT, &far_end));
    STEP(cuseam_listener_destroy(device, listener));
    STEP(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &sent.memory));
    STEP(cuseam_timeline_create(device, &sent.timeline));
    CUSEAM_TRY(sweep_upload_pattern(sent.memory, SIZE, 3, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_channel_send(device, near_end, &sent, LONG_WAIT));
    STEP(cuseam_channel_receive(device, far_end, LONG_WAIT, &received));
    EXPECT(received.memory_size == SIZE && memcmp(received.tag, "tag", 4) == 0);
    STEP(cuseam_timeline_signal(device, sent.timeline, 1));
    STEP(cuseam_timeline_wait(device, received.timeline, 1, LONG_WAIT));
    CUSEAM_TRY(sweep_check_pattern(received.memory, SIZE, 3, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_channel_destroy(device, near_end));
    REFUSED_STEP(CUSEAM_ERROR_PEER_LOST, cuseam_channel_receive(device, far_end, LONG_WAIT, &received));
    return CUSEAM_OK;
}
SWEEP(channels)

/* One handle and read-only memory cross a channel that is polled. */
static cuseam_status channels_with_handles(void) {
    const char *address = sweep_path(sweep_attempt() ? "again" : "socket");
    cuseam_listener *listener;
    cuseam_channel *near_end, *far_end;
    cuseam_os_handle polled, handle;
    cuseam_message sent = {.struct_size = sizeof sent}, received = {.struct_size = sizeof received};
    const cuseam_receive_options options = {sizeof options, CUSEAM_MEMORY_FLAG_READ_ONLY, &handle, 1};
    STEP(cuseam_listener_create(device, address, &listener));
    STEP(cuseam_listener_poll_handle(device, listener, &polled));
    STEP(cuseam_channel_connect(device, address, LONG_WAIT, &near_end));
    STEP(cuseam_listener_accept(device, listener, LONG_WAIT, &far_end));
    STEP(cuseam_channel_poll_handle(device, far_end, &polled));
    STEP(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &sent.memory));
    CUSEAM_TRY(sweep_upload_pattern(sent.memory, SIZE, 4, CUSEAM_DEFAULT_STREAM));
    STEP(cuseam_channel_send_with_handles(device, near_end, &sent, &memory_handle, 1, LONG_WAIT));
    STEP(cuseam_channel_receive_with_options(device, far_end, &options, LONG_WAIT, &received));
    EXPECT(seam_handle_is_open(memory_handle) && seam_handle_is_open(handle));
    EXPECT(cuseam_os_handle_close(&handle));
    return sweep_check_pattern(received.memory, SIZE, 4, CUSEAM_DEFAULT_STREAM);
}
SWEEP(channels_with_handles, .prepare = make_handles)
