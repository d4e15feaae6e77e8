/* The workflows of cuseam's own images and of OpenGL's objects. */
#include "sweep.h"

enum { SIDE = 32, SIZE = SIDE * SIDE * 4, GL_TEXTURE_2D = 0x0de1, GL_RGBA8 = 0x8058 };

#define STREAM CUSEAM_DEFAULT_STREAM

static cuseam_status own_images(void) {
    const cuseam_image_desc desc = {sizeof desc, CUSEAM_FORMAT_UINT16, 2, .width = SIDE, .height = SIDE};
    cuseam_texture_memory_desc words = {sizeof words, CUSEAM_FORMAT_UINT32, .channel_count = 1,
                                        .width = SIDE};
    cuseam_image_desc found = {.struct_size = sizeof found};
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    OpaqueCUtexObject texture;
    STEP(cuseam_alloc(device, SIZE, &words.pixels));
    STEP(cuseam_image_create(device, &desc, &image));
    STEP(cuseam_image_level(device, image, 0, &array));
    STEP(cuseam_array_borrow(device, array));
    STEP(cuseam_texture_create_from_array(device, array, NULL, &texture));
    STEP(cuseam_array_forget(device, array));
    STEP(cuseam_array_borrow(device, array));
    STEP(cuseam_array_get_desc(device, array, &found));
    EXPECT(found.width == SIDE && found.format == desc.format);
    STEP(cuseam_texture_create_from_array(device, array, NULL, &texture));
    STEP(cuseam_array_forget_async(device, array, STREAM));
    STEP(cuseam_image_destroy(device, image));
    STEP(cuseam_texture_create_from_memory(device, &words, NULL, &texture));
    return CUSEAM_OK;
}
SWEEP(own_images, .needs_gpu = true)

static unsigned gl_texture, gl_buffer;

/* A sweep goes through several fake drivers, each with an OpenGL of its own. */
static void start_opengl(void) {
    static const fake_control *fake;
    test_fake()->gl_make_current(0);
    if (fake == test_fake()) return;
    fake = test_fake();
    gl_texture = fake->gl_create_texture(GL_RGBA8, SIDE, SIDE, 1);
    gl_buffer = fake->gl_create_buffer(SIZE);
}

static cuseam_status opengl_objects(void) {
    OpaqueCUgraphicsResource both[2];
    OpaqueCUarray array;
    OpaqueCUdeviceptr buffer;
    OpaqueCUsurfObject surface;
    cuseam_device_info info = {.struct_size = sizeof info};
    start_opengl();
    STEP(cuseam_opengl_find_device(instance, &info));
    STEP(cuseam_opengl_register_image(device, gl_texture, GL_TEXTURE_2D, CUSEAM_OPENGL_SURFACES, &both[0]));
    STEP(cuseam_opengl_register_buffer(device, gl_buffer, 0, &both[1]));
    STEP(cuseam_opengl_map(device, both, 2, STREAM));
    STEP(cuseam_opengl_array(device, both[0], 0, 0, &array));
    STEP(cuseam_opengl_buffer(device, both[1], &buffer, NULL));
    STEP(cuseam_surface_create(device, array, &surface));
    STEP(cuseam_copy_to_array(device, array, buffer, NULL, STREAM));
    STEP(cuseam_opengl_unmap(device, both, 2, STREAM));
    STEP(cuseam_opengl_unregister_async(device, both[1], STREAM));
    STEP(cuseam_opengl_unregister(device, both[0]));
    return CUSEAM_OK;
}
SWEEP(opengl_objects, .needs_gpu = true)
