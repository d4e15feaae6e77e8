/* The workflows of releases that never wait, in which cuseam's own threads meet the faults too. */
#include "sweep.h"

#include "base/os/shared_memory.h"

enum { SIZE = 4096, LARGE = 2 << 20 };

static cuseam_status memory_in_stream_order(void) {
    OpaqueCUdeviceptr memory[6];
    OpaqueCUstream stream;
    STEP(cuseam_stream_create(device, NULL, &stream));
    STEP(cuseam_alloc(device, SIZE, &memory[0]));
    STEP(cuseam_alloc(device, SIZE, &memory[1]));
    STEP(cuseam_alloc_pinned(device, SIZE, &memory[2], NULL));
    STEP(cuseam_alloc_pinned(device, LARGE, &memory[3], NULL));
    STEP(cuseam_alloc_managed(device, SIZE, &memory[4], NULL));
    STEP(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &memory[5]));
    CUSEAM_TRY(sweep_upload_pattern(memory[5], SIZE, 1, stream));
    for (int i = 5; i > 0; i--) {
        STEP(cuseam_copy(device, memory[i - 1], memory[i], SIZE, stream));
        STEP(cuseam_free_async(device, memory[i], stream));
    }
    CUSEAM_TRY(sweep_check_pattern(memory[0], SIZE, 1, stream));
    STEP(cuseam_device_trim(device));
    /* This release is left to the close. */
    STEP(cuseam_free_async(device, memory[0], stream));
    return CUSEAM_OK;
}
SWEEP(memory_in_stream_order)

static cuseam_status code_in_stream_order(void) {
    OpaqueCUmodule module;
    OpaqueCUgraphExec graph;
    OpaqueCUstream stream;
    STEP(cuseam_stream_create(device, NULL, &stream));
    STEP(cuseam_module_load(device, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    STEP(cuseam_capture_begin(device, stream));
    STEP(cuseam_capture_end(device, stream, &graph));
    STEP(cuseam_graph_launch(device, graph, stream));
    STEP(cuseam_graph_destroy_async(device, graph, stream));
    STEP(cuseam_module_destroy_async(device, module, stream));
    STEP(cuseam_device_trim(device));
    return CUSEAM_OK;
}
SWEEP(code_in_stream_order, .needs_gpu = true)

static cuseam_os_handle handle;

static void make_handle(void) {
    cr_assert(seam_shared_memory_create(SIZE, &handle) == CUSEAM_OK);
}

static cuseam_status external_objects_in_stream_order(void) {
    const cuseam_external_memory_desc memory_desc = {
        .struct_size = sizeof memory_desc, .handle = handle, .allocation_size = SIZE};
    const cuseam_semaphore_desc semaphore_desc = {
        .struct_size = sizeof semaphore_desc, .type = CUSEAM_SEMAPHORE_TIMELINE, .handle = handle};
    const cuseam_image_desc image_desc = {.struct_size = sizeof image_desc,
                                          .format = CUSEAM_FORMAT_UINT8,
                                          .channel_count = 4,
                                          .width = 32,
                                          .height = 32};
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    OpaqueCUexternalMemory memory;
    OpaqueCUexternalSemaphore semaphore;
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    STEP(cuseam_external_memory_import(device, &memory_desc, &memory));
    STEP(cuseam_semaphore_import(device, &semaphore_desc, &semaphore));
    STEP(cuseam_external_memory_map_image(device, memory, 0, &image_desc, &image));
    STEP(cuseam_image_level(device, image, 0, &array));
    STEP(cuseam_surface_create(device, array, &surface));
    STEP(cuseam_texture_create(device, image, NULL, &texture));
    STEP(cuseam_surface_destroy_async(device, surface, stream));
    STEP(cuseam_texture_destroy_async(device, texture, stream));
    STEP(cuseam_image_destroy_async(device, image, stream));
    STEP(cuseam_external_memory_destroy_async(device, memory, stream));
    STEP(cuseam_semaphore_destroy_async(device, semaphore, stream));
    STEP(cuseam_device_trim(device));
    return CUSEAM_OK;
}
SWEEP(external_objects_in_stream_order, .needs_gpu = true, .prepare = make_handle)

static cuseam_status timelines_in_stream_order(void) {
    cuseam_timeline *timeline;
    OpaqueCUstream stream;
    STEP(cuseam_stream_create(device, NULL, &stream));
    STEP(cuseam_timeline_create(device, &timeline));
    STEP(cuseam_timeline_signal_async(device, timeline, 1, stream));
    STEP(cuseam_timeline_destroy_async(device, timeline, stream));
    STEP(cuseam_device_trim(device));
    return CUSEAM_OK;
}
SWEEP(timelines_in_stream_order)
