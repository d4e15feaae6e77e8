/* Images of cuseam's own, their formats, textures over plain memory, and other libraries' arrays. */
#include "busy.h"

enum { SIDE = 64, MOST_SIZE = SIDE * SIDE * 16 };

#define STREAM CUSEAM_DEFAULT_STREAM
#define BAD_ARGUMENT CUSEAM_ERROR_INVALID_ARGUMENT
#define BAD_HANDLE CUSEAM_ERROR_INVALID_HANDLE
#define OPTIONS(bits)                                                                                        \
    (&(cuseam_texture_options){.struct_size = sizeof(cuseam_texture_options), .flags = (bits)})

static cuseam_image_desc square(cuseam_format format, uint32_t channel_count) {
    return (cuseam_image_desc){sizeof(cuseam_image_desc), format, channel_count, .width = SIDE,
                               .height = SIDE};
}

static OpaqueCUarray first_level(cuseam_image_desc desc, OpaqueCUmipmappedArray *image) {
    OpaqueCUarray array;
    OK(cuseam_image_create(device, &desc, image));
    OK(cuseam_image_level(device, *image, 0, &array));
    return array;
}

/* The bytes after the pixels must stay as they are, so a wrong pixel size shows either way. */
static void check_round_trip(OpaqueCUarray array, uint32_t pixel_size) {
    const uint64_t size = (uint64_t)SIDE * SIDE * pixel_size;
    const OpaqueCUdeviceptr sent = test_alloc(size), back = test_alloc(size + 4);
    test_pattern_upload(sent, size, pixel_size);
    OK(cuseam_fill(device, back, 7, 4, size + 4, STREAM));
    OK(cuseam_copy_to_array(device, array, sent, NULL, STREAM));
    OK(cuseam_copy_from_array(device, back, array, NULL, STREAM));
    cr_assert(test_pattern_is_at(back, size, pixel_size), "pixels of %u bytes", pixel_size);
    cr_assert_eq(test_read_word(cuseam_ptr_add(back, (int64_t)size), STREAM), 7);
}

TestSuite(images, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(images, of_each_format_hold_their_pixels_and_follow_its_texture_rules) {
    static const struct {
        cuseam_format format;
        uint32_t channel_size;
        bool filters, reads_integers;
    } rows[] = {{CUSEAM_FORMAT_UINT8, 1, true, true},
                {CUSEAM_FORMAT_SINT8, 1, true, true},
                {CUSEAM_FORMAT_HALF, 2, true, false},
                {CUSEAM_FORMAT_FLOAT, 4, true, false},
                {CUSEAM_FORMAT_UINT16, 2, true, true},
                {CUSEAM_FORMAT_SINT16, 2, true, true},
                {CUSEAM_FORMAT_UINT32, 4, false, true},
                {CUSEAM_FORMAT_SINT32, 4, false, true},
                {CUSEAM_FORMAT_UNORM_10_10_10_2, 1, true, false}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const bool is_packed = rows[i].format == CUSEAM_FORMAT_UNORM_10_10_10_2;
        const cuseam_image_desc desc = square(rows[i].format, is_packed ? 4 : 1U << i % 3);
        OpaqueCUmipmappedArray image;
        OpaqueCUtexObject texture;
        if (!test_support(is_packed ? CUSEAM_FEATURE_PACKED_10_BIT : CUSEAM_FEATURE_IMAGES)) {
            FAILS(CUSEAM_ERROR_UNSUPPORTED, is_packed ? "10-bit" : "images",
                  cuseam_image_create(device, &desc, &image));
            continue;
        }
        check_round_trip(first_level(desc, &image), rows[i].channel_size * desc.channel_count);
        OK(cuseam_texture_create(device, image, NULL, &texture));
        FAILS(rows[i].filters ? CUSEAM_OK : BAD_ARGUMENT, "",
              cuseam_texture_create(device, image, OPTIONS(CUSEAM_TEXTURE_LINEAR), &texture));
        FAILS(rows[i].reads_integers ? CUSEAM_OK : BAD_ARGUMENT, "",
              cuseam_texture_create(device, image, OPTIONS(CUSEAM_TEXTURE_READ_AS_INTEGER), &texture));
        OK(i % 2 ? cuseam_image_destroy(device, image) : cuseam_image_destroy_async(device, image, STREAM));
    }
}

Test(images, have_levels_and_layers_and_limits) {
    test_require(CUSEAM_FEATURE_IMAGES);
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    cuseam_image_desc desc = square(CUSEAM_FORMAT_UINT16, 2), found = {.struct_size = sizeof found};
    desc.layer_count = desc.level_count = 3;
    first_level(desc, &image);
    OK(cuseam_image_level(device, image, 2, &array));
    OK(cuseam_array_get_desc(device, array, &found));
    cr_assert(found.width == SIDE / 4 && found.height == SIDE / 4 && found.layer_count == 3 &&
              found.format == desc.format);
    desc = square(CUSEAM_FORMAT_UNORM_10_10_10_2, 2);
    FAILS(BAD_ARGUMENT, "4 channels", cuseam_image_create(device, &desc, &image));
    desc = square(CUSEAM_FORMAT_UINT8, 1);
    desc.height = 400000;
    FAILS(BAD_ARGUMENT, "limits", cuseam_image_create(device, &desc, &image));
    desc.width = desc.depth = 400000;
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "larger than", cuseam_image_create(device, &desc, &image));
}

Test(images, a_texture_over_memory_is_checked_and_may_outlive_it) {
    test_require(CUSEAM_FEATURE_IMAGES);
    const int64_t alignment = test_attribute(CUSEAM_ATTRIBUTE_TEXTURE_ALIGNMENT);
    const uint64_t step = (uint64_t)test_attribute(CUSEAM_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
    const OpaqueCUdeviceptr memory = test_alloc(MOST_SIZE);
    const cuseam_texture_memory_desc good = {sizeof good, CUSEAM_FORMAT_FLOAT, memory, 1, SIDE, SIDE,
                                             0,           SIDE * 4 + step};
    cuseam_texture_memory_desc layout;
    OpaqueCUtexObject texture;
#define GIVES(status, text, options, change)                                                                 \
    layout = good, (void)(change);                                                                           \
    FAILS(status, text, cuseam_texture_create_from_memory(device, &layout, options, &texture))
    GIVES(BAD_ARGUMENT, "address", NULL, layout.pixels = cuseam_ptr_add(memory, alignment / 2));
    GIVES(BAD_ARGUMENT, "misaligned", NULL, layout.row_pitch += 4);
    GIVES(BAD_ARGUMENT, "less than", NULL, layout.row_pitch = step);
    GIVES(BAD_ARGUMENT, "overflows", NULL, layout.row_pitch = UINT64_C(1) << 63);
    GIVES(BAD_ARGUMENT, "past the end", NULL, layout.height = SIDE * 4);
    GIVES(BAD_ARGUMENT, "past the end", NULL,
          (layout.height = 0, layout.row_pitch = 0, layout.width = MOST_SIZE / 4 + 1));
    GIVES(BAD_ARGUMENT, "needs a `height`", NULL, layout.height = 0);
    GIVES(BAD_ARGUMENT, "by index", OPTIONS(CUSEAM_TEXTURE_LINEAR),
          (layout.height = 0, layout.row_pitch = 0));
    GIVES(BAD_ARGUMENT, "limits", NULL, (layout.height = 1, layout.row_pitch = UINT64_C(1) << 30));
    GIVES(CUSEAM_OK, "", NULL, (layout.height = 0, layout.row_pitch = 0, layout.width = MOST_SIZE / 4));
    GIVES(CUSEAM_OK, "", OPTIONS(CUSEAM_TEXTURE_LINEAR), layout.pixels = cuseam_ptr_add(memory, alignment));
#undef GIVES
    OK(cuseam_free(device, memory));
    OK(cuseam_texture_destroy(device, texture));
}

Test(images, a_kernel_reads_pitched_memory_and_writes_a_borrowed_array) {
    static const char text[] =
        "extern \"C\" __global__ void mirror_texture(cudaSurfaceObject_t to, cudaTextureObject_t from) {\n"
        "    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
        "    surf2Dwrite(tex2D<float>(from, gridDim.x * blockDim.x - x - 0.5f, y + 0.5f), to, x * 4, y);\n"
        "}\n";
    enum { PITCH = 2 * SIDE, NATIVE_FLOAT = 0x20, NATIVE_SURFACES = 2 };
    static float pixels[SIDE * PITCH];
    test_require(CUSEAM_FEATURE_IMAGES);
    const cuseam_source source = {.struct_size = sizeof source, .text = text};
    const OpaqueCUfunction mirror = test_function(test_compile(&source), "mirror_texture");
    const struct {
        size_t width, height, depth;
        unsigned format, channel_count, flags;
    } native = {SIDE, SIDE, 0, NATIVE_FLOAT, 1, NATIVE_SURFACES};
    OpaqueCUarray theirs;
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuArray3DCreate", 3020, (void *, const void *), &theirs, &native);

    const OpaqueCUdeviceptr memory = test_alloc(sizeof pixels), back = test_alloc(MOST_SIZE);
    const cuseam_texture_memory_desc layout = {sizeof layout, CUSEAM_FORMAT_FLOAT, memory, 1, SIDE, SIDE, 0,
                                               PITCH * 4};
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    for (int i = 0; i < SIDE * SIDE; i++) pixels[i / SIDE * PITCH + i % SIDE] = (float)i;
    FAILS(BAD_HANDLE, "borrow", cuseam_surface_create(device, theirs, &surface));
    OK(cuseam_array_borrow(device, theirs));
    OK(cuseam_array_borrow(device, theirs));
    OK(cuseam_array_forget(device, theirs));
    OK(cuseam_surface_create(device, theirs, &surface));
    OK(cuseam_texture_create_from_memory(device, &layout, NULL, &texture));
    OK(cuseam_upload(device, memory, pixels, sizeof pixels, STREAM));
    OK(CUSEAM_LAUNCH(device, mirror, cuseam_grid_2d(SIDE, SIDE, 8, 8), STREAM, surface, texture));
    OK(cuseam_copy_from_array(device, back, theirs, NULL, STREAM));
    OK(cuseam_array_forget(device, theirs));
    FAILS(BAD_HANDLE, "surface", cuseam_surface_destroy(device, surface));
    FAILS(BAD_HANDLE, "array", cuseam_array_forget(device, theirs));
    test_read(pixels, back, SIDE * SIDE * sizeof *pixels, STREAM);
    unsigned wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++) wrong += pixels[i] != (float)(i ^ (SIDE - 1));
    cr_assert_eq(wrong, 0);
    TEST_DRIVER("cuArrayDestroy", 2000, (OpaqueCUarray), theirs);
    OK(cuseam_context_pop(device));
}
