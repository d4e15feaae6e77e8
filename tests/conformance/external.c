/* External memory and images. cuseam's own exportable memory stands in for a graphics API's. */
#include "open_handles.h"
#include "work.h"

enum { SIZE = 4 << 20, SIDE = 64 };

#define STREAM CUSEAM_DEFAULT_STREAM
#define BAD_ARGUMENT CUSEAM_ERROR_INVALID_ARGUMENT
#define BAD_HANDLE CUSEAM_ERROR_INVALID_HANDLE

static OpaqueCUdeviceptr exported_memory;
static cuseam_exported_memory exported;
static cuseam_external_memory_desc desc;

static void export_memory(void) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    exported = (cuseam_exported_memory){.struct_size = sizeof exported};
    OK(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &exported_memory));
    OK(cuseam_memory_export(device, exported_memory, &exported));
    desc = (cuseam_external_memory_desc){.struct_size = sizeof desc,
                                         .handle = exported.handle,
                                         .allocation_size = exported.allocation_size,
                                         .device_uuid = &exported.device_uuid};
}

static OpaqueCUexternalMemory import(cuseam_feature feature) {
    OpaqueCUexternalMemory memory;
    test_require(feature);
    export_memory();
    OK(cuseam_external_memory_import(device, &desc, &memory));
    return memory;
}

static cuseam_image_desc square_image(cuseam_format format, uint32_t channel_count) {
    return (cuseam_image_desc){.struct_size = sizeof(cuseam_image_desc),
                               .format = format,
                               .channel_count = channel_count,
                               .width = SIDE,
                               .height = SIDE};
}

static OpaqueCUarray map_level(OpaqueCUexternalMemory memory, uint64_t offset, cuseam_image_desc shape,
                               uint32_t level, OpaqueCUmipmappedArray *image) {
    OpaqueCUarray array;
    OK(cuseam_external_memory_map_image(device, memory, offset, &shape, image));
    OK(cuseam_image_level(device, *image, level, &array));
    return array;
}

static void *alloc_zeroed_pinned(uint64_t size, OpaqueCUdeviceptr *pointer) {
    void *host;
    OK(cuseam_alloc_pinned(device, size, pointer, &host));
    return memset(host, 0, size);
}

TestSuite(external, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(external, import_is_unsupported_exactly_where_the_feature_is_absent) {
    OpaqueCUexternalMemory memory;
    export_memory();
    const cuseam_support support = test_support(CUSEAM_FEATURE_EXTERNAL_MEMORY);
    cr_assert_eq(cuseam_external_memory_import(device, &desc, &memory),
                 support == CUSEAM_SUPPORT_ABSENT ? CUSEAM_ERROR_UNSUPPORTED : CUSEAM_OK);
    cr_assert(cuseam_os_handle_close(&exported.handle), "the handle stays the caller's");
}

Test(external, a_buffer_at_an_offset_is_the_exporters_memory) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_MEMORY);
    const uint64_t offset = (2 << 20) + CUSEAM_EXTERNAL_OFFSET_ALIGNMENT;
    OpaqueCUdeviceptr buffer;
    uint32_t words[4];
    OK(cuseam_external_memory_map_buffer(device, memory, offset, 8, &buffer));
    OK(cuseam_fill(device, exported_memory, 1, 4, SIZE, STREAM));
    OK(cuseam_fill(device, buffer, 2, 4, 8, STREAM));
    OK(cuseam_download(device, words, cuseam_ptr_add(exported_memory, (int64_t)offset - 4), sizeof words,
                       STREAM));
    OK(cuseam_stream_sync(device, STREAM));
    cr_assert(words[0] == 1 && words[1] == 2 && words[2] == 2 && words[3] == 1);
    FAILS(BAD_ARGUMENT, "", cuseam_fill(device, buffer, 0, 4, 12, STREAM));

    cuseam_memory_info info = {.struct_size = sizeof info};
    OK(cuseam_memory_get_info(device, buffer, &info));
    cr_assert(info.kind == CUSEAM_MEMORY_EXTERNAL && info.size == 8);
    OK(cuseam_free(device, buffer));
    OK(cuseam_external_memory_destroy(device, memory));
}

Test(external, destroying_memory_takes_all_that_was_mapped_from_it) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    OpaqueCUdeviceptr buffer;
    OpaqueCUmipmappedArray image;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    const OpaqueCUarray array = map_level(memory, 0, square_image(CUSEAM_FORMAT_FLOAT, 1), 0, &image);
    OK(cuseam_external_memory_map_buffer(device, memory, 0, SIZE, &buffer));
    OK(cuseam_surface_create(device, array, &surface));
    OK(cuseam_texture_create(device, image, NULL, &texture));
    OK(cuseam_fill(device, buffer, 0, 1, SIZE, STREAM));
    OK(cuseam_external_memory_destroy(device, memory));
    FAILS(BAD_HANDLE, "", cuseam_free(device, buffer));
    FAILS(BAD_HANDLE, "surface", cuseam_surface_destroy(device, surface));
    FAILS(BAD_HANDLE, "texture", cuseam_texture_destroy(device, texture));
    FAILS(BAD_HANDLE, "array", cuseam_copy_to_array(device, array, exported_memory, NULL, STREAM));
    FAILS(BAD_HANDLE, "image", cuseam_image_destroy(device, image));
    FAILS(BAD_HANDLE, "external memory", cuseam_external_memory_map_buffer(device, memory, 0, 16, &buffer));
    FAILS(BAD_HANDLE, "external memory", cuseam_external_memory_destroy(device, memory));
}

Test(external, a_bad_import_is_refused_by_name) {
    OpaqueCUexternalMemory memory;
    export_memory();
    const cuseam_external_memory_desc good = desc;
    cuseam_uuid other = exported.device_uuid, zero = {{0}};
    other.bytes[15] ^= 1;
#define REFUSES(status, text, change)                                                                        \
    desc = good, (change);                                                                                   \
    FAILS(status, text, cuseam_external_memory_import(device, &desc, &memory));                              \
    cr_assert(CUSEAM_IS_NULL(memory))
    REFUSES(BAD_ARGUMENT, "allocation_size", desc.allocation_size = 0);
    REFUSES(BAD_ARGUMENT, "allocation_size", desc.allocation_size = UINT64_MAX - 1);
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "flags", desc.flags = 2);
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "reserved", desc.reserved = 1);
    REFUSES(BAD_ARGUMENT, "type", desc.type = 3);
    REFUSES(BAD_ARGUMENT, "struct_size", desc.struct_size = 8);
    REFUSES(BAD_ARGUMENT, "", desc.handle = CUSEAM_OS_HANDLE_NONE);
    REFUSES(CUSEAM_ERROR_WRONG_DEVICE, "", desc.device_uuid = &other);
    REFUSES(CUSEAM_ERROR_WRONG_DEVICE, "", desc.device_uuid = &zero);
    FAILS(BAD_ARGUMENT, "desc", cuseam_external_memory_import(device, NULL, &memory));
    cr_assert(cuseam_os_handle_close(&exported.handle));
    REFUSES(BAD_ARGUMENT, "open", desc.flags = 0);
#undef REFUSES
}

Test(external, a_bad_range_is_refused_by_name) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_MEMORY);
    OpaqueCUdeviceptr buffer;
    FAILS(BAD_ARGUMENT, "size 0", cuseam_external_memory_map_buffer(device, memory, 0, 0, &buffer));
    FAILS(BAD_ARGUMENT, "misaligned", cuseam_external_memory_map_buffer(device, memory, 101, 16, &buffer));
    FAILS(BAD_ARGUMENT, "past the end", cuseam_external_memory_map_buffer(device, memory, 16, SIZE, &buffer));
    FAILS(BAD_ARGUMENT, "past the end",
          cuseam_external_memory_map_buffer(device, memory, 32, UINT64_MAX - 16, &buffer));
    FAILS(BAD_ARGUMENT, "past the end",
          cuseam_external_memory_map_buffer(device, memory, UINT64_MAX - 15, 32, &buffer));
    OK(cuseam_external_memory_map_buffer(device, memory, SIZE - 16, 1, &buffer));
}

Test(external, dedicated_memory_is_mapped_only_from_its_start) {
    OpaqueCUexternalMemory memory;
    OpaqueCUdeviceptr buffer;
    test_require(CUSEAM_FEATURE_EXTERNAL_MEMORY);
    export_memory();
    desc.flags = CUSEAM_EXTERNAL_DEDICATED;
    OK(cuseam_external_memory_import(device, &desc, &memory));
    FAILS(BAD_ARGUMENT, "offset 0", cuseam_external_memory_map_buffer(device, memory, 4096, 16, &buffer));
    OK(cuseam_external_memory_map_buffer(device, memory, 0, 16, &buffer));
}

Test(external, a_claimed_size_cannot_map_past_the_real_one) {
    OpaqueCUexternalMemory memory;
    OpaqueCUdeviceptr buffer;
    OpaqueCUmipmappedArray image;
    const cuseam_image_desc shape = square_image(CUSEAM_FORMAT_FLOAT, 4);
    test_require(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    export_memory();
    desc.allocation_size = 4 * SIZE;
    OK(cuseam_external_memory_import(device, &desc, &memory));
    FAILS(BAD_ARGUMENT, "allocation_size",
          cuseam_external_memory_map_buffer(device, memory, 0, 2 * SIZE, &buffer));
    FAILS(BAD_ARGUMENT, "allocation_size",
          cuseam_external_memory_map_image(device, memory, 2 * SIZE, &shape, &image));
}

Test(external, a_bad_image_is_refused_by_name) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    cuseam_image_desc shape;
#define REFUSES(status, text, offset, change)                                                                \
    shape = square_image(CUSEAM_FORMAT_UINT8, 4), (void)(change);                                            \
    FAILS(status, text, cuseam_external_memory_map_image(device, memory, offset, &shape, &image))
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "format", 0, shape.format = 0);
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "format", 0, shape.format = 10);
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "3 channels", 0, shape.channel_count = 3);
    REFUSES(BAD_ARGUMENT, "pixels", 0, shape.height = 0);
    REFUSES(BAD_ARGUMENT, "pixels", 0, shape.width = shape.height = shape.depth = UINT32_MAX);
    REFUSES(BAD_ARGUMENT, "not both", 0, shape.depth = shape.layer_count = 2);
    REFUSES(BAD_ARGUMENT, "at most 7 mip levels", 0, shape.level_count = 8);
    REFUSES(CUSEAM_ERROR_UNSUPPORTED, "flags", 0, shape.flags = 2);
    REFUSES(BAD_ARGUMENT, "past the end", 0, shape.layer_count = 257);
    REFUSES(BAD_ARGUMENT, "past the end", 0, (shape.layer_count = 256, shape.level_count = 2));
    REFUSES(BAD_ARGUMENT, "past the end", SIZE - 4096, 0);
    REFUSES(BAD_ARGUMENT, "misaligned", 512, 0);
#undef REFUSES
    map_level(memory, 0, square_image(CUSEAM_FORMAT_UINT8, 4), 0, &image);
    FAILS(BAD_ARGUMENT, "no level 1", cuseam_image_level(device, image, 1, &array));
}

Test(external, a_texture_that_the_driver_would_misread_is_refused) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    OpaqueCUmipmappedArray bytes, floats;
    OpaqueCUtexObject texture;
    cuseam_image_desc mipped = square_image(CUSEAM_FORMAT_FLOAT, 1);
    mipped.level_count = 2;
    map_level(memory, 0, square_image(CUSEAM_FORMAT_UINT8, 4), 0, &bytes);
    map_level(memory, 0, mipped, 0, &floats);
#define CREATE(image, flags, mode)                                                                           \
    cuseam_texture_create(                                                                                   \
        device, image, &(cuseam_texture_options){sizeof(cuseam_texture_options), flags, mode, 0}, &texture)
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "flags", CREATE(bytes, 16, 0));
    FAILS(BAD_ARGUMENT, "address_mode", CREATE(bytes, 0, 4));
    FAILS(BAD_ARGUMENT, "wraps", CREATE(bytes, 0, CUSEAM_ADDRESS_WRAP));
    FAILS(BAD_ARGUMENT, "filtered", CREATE(bytes, CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_READ_AS_INTEGER, 0));
    FAILS(BAD_ARGUMENT, "mip levels", CREATE(floats, 0, 0));
    FAILS(BAD_ARGUMENT, "8-bit", CREATE(floats, CUSEAM_TEXTURE_NORMALIZED | CUSEAM_TEXTURE_SRGB, 0));
    FAILS(BAD_ARGUMENT, "8-bit",
          CREATE(floats, CUSEAM_TEXTURE_NORMALIZED | CUSEAM_TEXTURE_READ_AS_INTEGER, 0));
    OK(CREATE(floats, CUSEAM_TEXTURE_NORMALIZED | CUSEAM_TEXTURE_LINEAR, CUSEAM_ADDRESS_MIRROR));
    OK(CREATE(bytes, CUSEAM_TEXTURE_SRGB, CUSEAM_ADDRESS_BORDER));
    OK(CREATE(bytes, CUSEAM_TEXTURE_READ_AS_INTEGER, CUSEAM_ADDRESS_CLAMP));
    OK(cuseam_texture_destroy(device, texture));
#undef CREATE
}

Test(external, a_pitched_box_lands_where_it_was_asked) {
    enum { HALF = SIDE / 2, LAYERS = 4, PITCH = 7, ROWS = 5 };
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    cuseam_image_desc shape = square_image(CUSEAM_FORMAT_HALF, 2);
    shape.layer_count = LAYERS;
    shape.level_count = 2;
    OpaqueCUmipmappedArray image;
    OpaqueCUdeviceptr whole, box, back;
    const OpaqueCUarray array = map_level(memory, 1 << 20, shape, 1, &image);
    const uint32_t *pixels = alloc_zeroed_pinned(LAYERS * HALF * HALF * 4, &whole);
    uint32_t *source = alloc_zeroed_pinned(2 * ROWS * PITCH * 4, &box);
    const uint32_t *returned = alloc_zeroed_pinned(2 * ROWS * PITCH * 4, &back);
    for (uint32_t i = 0; i < 2 * ROWS * PITCH; i++) source[i] = i + 1;
    const cuseam_array_region region = {sizeof region, {10, 20, 1}, {4, 3, 2}, ROWS, PITCH * 4};
    OK(cuseam_copy_to_array(device, array, whole, NULL, STREAM));
    OK(cuseam_copy_to_array(device, array, box, &region, STREAM));
    OK(cuseam_copy_from_array(device, whole, array, NULL, STREAM));
    OK(cuseam_copy_from_array(device, back, array, &region, STREAM));
    OK(cuseam_stream_sync(device, STREAM));
    unsigned wrong = 0;
    for (uint32_t i = 0; i < LAYERS * HALF * HALF; i++) {
        const uint32_t x = i % HALF, y = i / HALF % HALF, z = i / HALF / HALF;
        const bool inside = x - 10 < 4 && y - 20 < 3 && z - 1 < 2;
        wrong += pixels[i] != (inside ? ((z - 1) * ROWS + y - 20) * PITCH + x - 10 + 1 : 0);
    }
    for (uint32_t i = 0; i < 2 * ROWS * PITCH; i++)
        wrong += returned[i] != (i % PITCH < 4 && i / PITCH % ROWS < 3 ? i + 1 : 0);
    cr_assert_eq(wrong, 0);
}

Test(external, a_bad_region_is_refused_by_name) {
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    OpaqueCUmipmappedArray image;
    OpaqueCUdeviceptr linear;
    const OpaqueCUarray array = map_level(memory, 0, square_image(CUSEAM_FORMAT_UINT8, 4), 0, &image);
    OK(cuseam_alloc(device, SIDE * SIDE * 4, &linear));
#define COPY(...)                                                                                            \
    cuseam_copy_from_array(device, linear, array,                                                            \
                           &(cuseam_array_region){.struct_size = sizeof(cuseam_array_region), __VA_ARGS__},  \
                           STREAM)
    FAILS(BAD_ARGUMENT, "in x", COPY(.offset = {SIDE, 0, 0}));
    FAILS(BAD_ARGUMENT, "in y", COPY(.offset = {0, 1, 0}, .extent = {0, UINT32_MAX, 0}));
    FAILS(BAD_ARGUMENT, "in z", COPY(.extent = {0, 0, 2}));
    FAILS(BAD_ARGUMENT, "row_pitch", COPY(.row_pitch = SIDE * 4 - 1));
    FAILS(BAD_ARGUMENT, "overflows", COPY(.row_pitch = UINT64_MAX / 2));
    FAILS(BAD_ARGUMENT, "slice_rows", COPY(.slice_rows = SIDE - 1));
    FAILS(BAD_ARGUMENT, "destination", COPY(.row_pitch = SIDE * 4 + 4));
    OK(COPY(.offset = {1, 1, 0}));
    OK(COPY(.extent = {3, 3, 0}, .row_pitch = 13));
    OK(cuseam_stream_sync(device, STREAM));
#undef COPY
}

Test(external, a_kernel_reads_a_texture_and_writes_a_surface) {
    static const char text[] =
        "extern \"C\" __global__ void mirror_texture(cudaSurfaceObject_t to, cudaTextureObject_t from) {\n"
        "    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
        "    surf2Dwrite(tex2D<float>(from, gridDim.x * blockDim.x - x - 0.5f, y + 0.5f), to, x * 4, y);\n"
        "}\n";
    const OpaqueCUexternalMemory memory = import(CUSEAM_FEATURE_EXTERNAL_IMAGES);
    const cuseam_source source = {.struct_size = sizeof source, .text = text};
    const OpaqueCUfunction mirror = test_function(test_compile(&source), "mirror_texture");

    OpaqueCUmipmappedArray from, to;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    OpaqueCUdeviceptr linear;
    const OpaqueCUarray input = map_level(memory, 0, square_image(CUSEAM_FORMAT_FLOAT, 1), 0, &from);
    const OpaqueCUarray output = map_level(memory, 1 << 20, square_image(CUSEAM_FORMAT_FLOAT, 1), 0, &to);
    float *pixels = alloc_zeroed_pinned(SIDE * SIDE * sizeof *pixels, &linear);
    for (int i = 0; i < SIDE * SIDE; i++) pixels[i] = (float)i;
    OK(cuseam_texture_create(device, from, NULL, &texture));
    OK(cuseam_surface_create(device, output, &surface));
    OK(cuseam_copy_to_array(device, input, linear, NULL, STREAM));
    OK(CUSEAM_LAUNCH(device, mirror, cuseam_grid_2d(SIDE, SIDE, 8, 8), STREAM, surface, texture));
    OK(cuseam_copy_from_array(device, linear, output, NULL, STREAM));
    OK(cuseam_surface_destroy(device, surface)); /* this waits for the queued work */
    unsigned wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++) wrong += pixels[i] != (float)(i ^ (SIDE - 1));
    cr_assert_eq(wrong, 0);
}

Test(external, a_handle_that_no_gpu_exported_is_refused_and_left_open) {
    OpaqueCUexternalMemory memory;
    OpaqueCUexternalSemaphore semaphore;
    import(CUSEAM_FEATURE_EXTERNAL_SEMAPHORES);
    const cuseam_os_handle file = test_plain_handle();
    const cuseam_semaphore_desc timeline = {sizeof timeline, CUSEAM_SEMAPHORE_TIMELINE, file, NULL};
    desc.handle = file;
    unsigned before = 0;
    for (int i = 0; i < 100; i++) {
        FAILS(BAD_ARGUMENT, "is not memory", cuseam_external_memory_import(device, &desc, &memory));
        FAILS(BAD_ARGUMENT, "is not a semaphore", cuseam_semaphore_import(device, &timeline, &semaphore));
        if (i == 0) before = test_open_handles();
    }
    cr_assert_eq(test_open_handles(), before);
    cr_assert(cuseam_os_handle_close(&desc.handle));
}

Test(external, bad_semaphores_never_reach_the_driver) {
    OpaqueCUexternalSemaphore semaphore;
    cuseam_semaphore_value list[CUSEAM_MAX_SEMAPHORE_COUNT + 1] = {0};
    const cuseam_uuid zero = {{0}};
    export_memory();
    cuseam_semaphore_desc bad = {sizeof bad, 0, exported.handle, &zero};
    FAILS(BAD_ARGUMENT, "cuseam_semaphore_type", cuseam_semaphore_import(device, &bad, &semaphore));
    bad.type = CUSEAM_SEMAPHORE_BINARY;
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "semaphore", cuseam_semaphore_import(device, &bad, &semaphore));
    FAILS(BAD_HANDLE, "semaphores[0]", cuseam_semaphore_wait_async(device, list, 1, STREAM));
    FAILS(CUSEAM_ERROR_LIMIT, "65", cuseam_semaphore_signal_async(device, list, 65, STREAM));
    FAILS(BAD_ARGUMENT, "null", cuseam_semaphore_signal_async(device, NULL, 1, STREAM));
    OK(cuseam_semaphore_wait_async(device, NULL, 0, STREAM));
    OK(cuseam_semaphore_destroy(device, semaphore));
}
