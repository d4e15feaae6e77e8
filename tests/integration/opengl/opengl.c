/* Sharing with OpenGL: the fake driver's pretend one, or a real GPU's through EGL. */
#include "busy.h"
#include "opengl-frames/engine.h"

enum { SIDE = 64, SIZE = SIDE * SIDE * 4 };

#define BAD_ARGUMENT CUSEAM_ERROR_INVALID_ARGUMENT
#define BAD_HANDLE CUSEAM_ERROR_INVALID_HANDLE
#define BAD_STATE CUSEAM_ERROR_INVALID_STATE

static const fake_control *fake;
static opengl_engine engine;
static OpaqueCUstream stream;

static void make_current(bool is_current) {
    if (fake)
        fake->gl_make_current(is_current ? 0 : FAKE_GL_NO_CONTEXT);
    else
        cr_assert(eglMakeCurrent(engine.display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                                 is_current ? engine.context : EGL_NO_CONTEXT));
}

static void set_up(void) {
    if (!getenv("CUSEAM_TEST_DEVICE")) test_use_fake("13.0", "defer gpus=2");
    test_open_with_alarm();
    test_require(CUSEAM_FEATURE_OPENGL);
    cuseam_device_info info = {.struct_size = sizeof info};
    fake = test_fake();
    if (!fake && engine_start(&engine, instance, &info) != CUSEAM_OK)
        cr_skip_test("no GPU serves both OpenGL and CUDA: %s", cuseam_last_error());
    make_current(true);
    stream = test_new_stream();
}

static void tear_down(void) {
    test_close();
    engine_stop(&engine);
}

static engine_frame new_frame(GLenum format) {
    engine_frame frame = {.width = SIDE, .height = SIDE};
    if (fake) {
        frame.texture = fake->gl_create_texture(format, SIDE, SIDE, 1);
        frame.buffer = fake->gl_create_buffer(SIZE);
    } else {
        OK(engine_frame_create(SIDE, SIDE, format, &frame));
    }
    return frame;
}

static void opengl_write_buffer(engine_frame frame, uint32_t seed) {
    static unsigned char bytes[SIZE];
    test_pattern_fill(fake ? fake->gl_bytes(frame.buffer) : bytes, SIZE, seed);
    if (!fake) glNamedBufferSubData(frame.buffer, 0, SIZE, bytes);
}

static uint64_t opengl_texture_errors(engine_frame frame, uint32_t seed) {
    static unsigned char bytes[SIZE];
    if (!fake) glGetTextureImage(frame.texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, SIZE, bytes);
    return test_pattern_errors(fake ? fake->gl_bytes(frame.texture) : bytes, SIZE, seed);
}

/* The texture, and then the buffer. */
static void register_frame(engine_frame frame, OpaqueCUgraphicsResource both[2]) {
    OK(cuseam_opengl_register_image(device, frame.texture, GL_TEXTURE_2D, CUSEAM_OPENGL_SURFACES, &both[0]));
    OK(cuseam_opengl_register_buffer(device, frame.buffer, 0, &both[1]));
}

static void expect_registered(uint64_t count) {
    if (fake) cr_assert_eq(fake->live("graphics"), count, "%d are registered", (int)fake->live("graphics"));
}

TestSuite(opengl, .fini = tear_down, .timeout = TEST_TIMEOUT);

Test(opengl, frames_travel_and_what_a_mapping_gave_ends_with_it) {
    set_up();
    cuseam_device_info info = {.struct_size = sizeof info};
    OK(cuseam_opengl_find_device(instance, &info));
    cr_assert_str_eq(info.selector, test_device_info().selector);
    const engine_frame frame = new_frame(GL_RGBA8);
    const OpaqueCUdeviceptr own = test_alloc(SIZE);
    test_gate *gate = test_gate_create(device, TEST_GATE_TIMELINE);
    OpaqueCUgraphicsResource both[2];
    register_frame(frame, both);
    for (uint32_t seed = 1; seed <= 3; seed++) {
        OpaqueCUarray array;
        OpaqueCUsurfObject surface;
        OpaqueCUtexObject of_array, of_buffer;
        cuseam_image_desc desc = {.struct_size = sizeof desc};
        cuseam_texture_memory_desc words = {sizeof words, CUSEAM_FORMAT_UINT32, .channel_count = 1,
                                            .width = SIDE};
        uint64_t size;
        opengl_write_buffer(frame, seed);
        const bool is_blocked = seed == 3;
        if (is_blocked) test_gate_block(gate, device, stream);
        OK(cuseam_opengl_map(device, both, 2, stream));
        OK(cuseam_opengl_array(device, both[0], 0, 0, &array));
        OK(cuseam_opengl_buffer(device, both[1], &words.pixels, &size));
        OK(cuseam_array_get_desc(device, array, &desc));
        cr_assert(size == SIZE && desc.width == SIDE && desc.height == SIDE && desc.channel_count == 4 &&
                      desc.format == CUSEAM_FORMAT_UINT8,
                  "%d bytes; %u x %u, format %u", (int)size, desc.width, desc.height, desc.format);
        OK(cuseam_surface_create(device, array, &surface));
        OK(cuseam_texture_create_from_array(device, array, NULL, &of_array));
        OK(cuseam_texture_create_from_memory(device, &words, NULL, &of_buffer));
        OK(cuseam_copy_to_array(device, array, words.pixels, NULL, stream));
        OK(cuseam_fill(device, words.pixels, seed, 4, SIZE, stream));
        OK(cuseam_copy(device, own, words.pixels, SIZE, stream));
        FAILS(BAD_ARGUMENT, "past the end", cuseam_fill(device, words.pixels, 0, 1, SIZE + 1, stream));
        FAILS(BAD_HANDLE, "", cuseam_free(device, words.pixels));
        OK(cuseam_opengl_unmap(device, both, 2, stream));

        FAILS(BAD_HANDLE, "unmapped", cuseam_copy_from_array(device, own, array, NULL, stream));
        FAILS(BAD_HANDLE, "", cuseam_fill(device, words.pixels, 0, 1, SIZE, stream));
        FAILS(BAD_HANDLE, "unmap", cuseam_surface_destroy(device, surface));
        FAILS(BAD_HANDLE, "unmap", cuseam_texture_destroy(device, of_buffer));
        if (is_blocked && fake) cr_assert_geq(fake->live("view"), 3, "views must outlive queued work");
        if (is_blocked) OPEN_GATE(gate);
        cr_assert_eq(opengl_texture_errors(frame, seed), 0);
        cr_assert_eq(test_read_word(own, stream), seed);
    }
    OK(cuseam_opengl_unregister(device, both[0]));
    OK(cuseam_opengl_map(device, &both[1], 1, stream));
    OK(cuseam_opengl_unregister(device, both[1]));
    expect_registered(0);
}

Test(opengl, mistakes_are_refused_by_name) {
    set_up();
    const engine_frame frame = new_frame(GL_RGBA8);
    cuseam_device_info info = {.struct_size = sizeof info};
    OpaqueCUgraphicsResource both[2], refused;
    OpaqueCUdeviceptr memory;
    OpaqueCUarray array;
    OpaqueCUsurfObject surface;
    make_current(false);
    FAILS(BAD_STATE, "no current OpenGL context", cuseam_opengl_find_device(instance, &info));
    FAILS(BAD_STATE, "no current OpenGL context",
          cuseam_opengl_register_buffer(device, frame.buffer, 0, &refused));
    make_current(true);
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "GL_RGB10_A2",
          cuseam_opengl_register_image(device, new_frame(GL_RGB10_A2).texture, GL_TEXTURE_2D, 0, &refused));
    FAILS(BAD_ARGUMENT, "no buffer", cuseam_opengl_register_buffer(device, 999, 0, &refused));
    FAILS(BAD_ARGUMENT, "not both", cuseam_opengl_register_buffer(device, frame.buffer, 3, &refused));
    if (!fake) (void)glGetError(); /* the driver leaves its own there */

    OK(cuseam_opengl_register_image(device, frame.texture, GL_TEXTURE_2D, CUSEAM_OPENGL_READ_ONLY, &both[0]));
    OK(cuseam_opengl_register_buffer(device, frame.buffer, CUSEAM_OPENGL_READ_ONLY, &both[1]));
    FAILS(BAD_STATE, "not mapped", cuseam_opengl_buffer(device, both[1], &memory, NULL));
    FAILS(BAD_STATE, "not mapped", cuseam_opengl_array(device, both[0], 0, 0, &array));
    FAILS(BAD_STATE, "not mapped", cuseam_opengl_unmap(device, both, 2, stream));
    FAILS(BAD_ARGUMENT, "the same",
          cuseam_opengl_map(device, (OpaqueCUgraphicsResource[]){both[0], both[0]}, 2, stream));
    OpaqueCUgraphExec graph;
    OK(cuseam_capture_begin(device, stream));
    FAILS(BAD_STATE, "captur", cuseam_opengl_map(device, both, 2, stream));
    OK(cuseam_capture_end(device, stream, &graph));
    OK(cuseam_opengl_map(device, both, 2, stream));
    FAILS(BAD_STATE, "mapped already", cuseam_opengl_map(device, both, 1, stream));
    FAILS(BAD_ARGUMENT, "an image", cuseam_opengl_buffer(device, both[0], &memory, NULL));
    FAILS(BAD_ARGUMENT, "level 5", cuseam_opengl_array(device, both[0], 0, 5, &array));
    OK(cuseam_opengl_array(device, both[0], 0, 0, &array));
    OK(cuseam_opengl_buffer(device, both[1], &memory, NULL));
    FAILS(BAD_ARGUMENT, "CUSEAM_OPENGL_SURFACES", cuseam_surface_create(device, array, &surface));
    FAILS(BAD_ARGUMENT, "READ_ONLY", cuseam_copy_to_array(device, array, memory, NULL, stream));
    FAILS(BAD_ARGUMENT, "read-only", cuseam_copy_from_array(device, memory, array, NULL, stream));
    FAILS(BAD_ARGUMENT, "not borrowed", cuseam_array_forget(device, array));
}

Test(opengl, a_context_on_another_gpu_is_found_and_refused) {
    if (getenv("CUSEAM_TEST_DEVICE")) cr_skip_test("it needs the fake driver's two GPUs");
    set_up();
    cuseam_device_info info = {.struct_size = sizeof info};
    OpaqueCUgraphicsResource refused;
    const engine_frame frame = new_frame(GL_RGBA8);
    fake->gl_make_current(1);
    OK(cuseam_opengl_find_device(instance, &info));
    cr_assert_str_eq(info.selector, "cuda:1");
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "another GPU",
          cuseam_opengl_register_buffer(device, frame.buffer, 0, &refused));
    fake->gl_make_current(FAKE_GL_OTHER_VENDOR);
    FAILS(CUSEAM_ERROR_NO_DEVICE, "another GPU", cuseam_opengl_find_device(instance, &info));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "another GPU",
          cuseam_opengl_register_buffer(device, frame.buffer, 0, &refused));
}

static cuseam_status trim(void *unused) {
    (void)unused;
    return cuseam_device_trim(device);
}

/* A trim on a thread without the context takes the release as far as cuseam's own threads can. */
static void unregister_in_background(OpaqueCUgraphicsResource resource) {
    OK(cuseam_opengl_unregister_async(device, resource, stream));
    FAILS(BAD_HANDLE, "OpenGL resource", cuseam_opengl_map(device, &resource, 1, stream));
    test_in_second_thread(trim, NULL);
}

Test(opengl, a_release_in_the_background_is_finished_by_a_thread_with_the_context) {
    set_up();
    OpaqueCUgraphicsResource first[2], second[2];
    register_frame(new_frame(GL_RGBA8), first);
    OK(cuseam_opengl_map(device, first, 2, stream));
    unregister_in_background(first[0]);
    expect_registered(2);
    OK(cuseam_device_trim(device));
    expect_registered(1);
    unregister_in_background(first[1]);
    register_frame(new_frame(GL_RGBA8), second);
    expect_registered(2);
    unregister_in_background(second[0]);
    OK(cuseam_opengl_unregister(device, second[1]));
    expect_registered(0);

    /* These are left to the close: one kept, one pending, one mapped and one plain. */
    register_frame(new_frame(GL_RGBA8), first);
    register_frame(new_frame(GL_RGBA8), second);
    unregister_in_background(first[0]);
    OK(cuseam_opengl_unregister_async(device, first[1], stream));
    OK(cuseam_opengl_map(device, second, 1, stream));
}

Test(opengl, calls_without_the_context_are_refused_and_work_once_it_is_back) {
    set_up();
    OpaqueCUgraphicsResource both[2];
    register_frame(new_frame(GL_RGBA8), both);
    OK(cuseam_opengl_map(device, &both[1], 1, stream));
    make_current(false);
    FAILS(BAD_STATE, "no current OpenGL context", cuseam_opengl_map(device, &both[0], 1, stream));
    FAILS(BAD_STATE, "no current OpenGL context", cuseam_opengl_unmap(device, &both[1], 1, stream));
    make_current(true);
    OK(cuseam_opengl_map(device, &both[0], 1, stream));
    OK(cuseam_opengl_unmap(device, both, 2, stream));
    for (size_t i = 0; i < 2; i++) OK(cuseam_opengl_unregister(device, both[i]));
    expect_registered(0);
}

/* The example's own OpenGL code, on whatever EGL has, such as Mesa's llvmpipe. */
Test(engine, copies_its_texture_into_its_buffer, .timeout = TEST_TIMEOUT) {
    static unsigned char bytes[SIZE];
    engine_frame frame;
    if (engine_start(&engine, NULL, NULL) != CUSEAM_OK) cr_skip_test("%s", cuseam_last_error());
    OK(engine_frame_create(SIDE, SIDE, GL_RGBA8, &frame));
    test_pattern_fill(bytes, SIZE, 1);
    glTextureSubImage2D(frame.texture, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    memset(bytes, 0, SIZE);
    engine_frame_read(&frame);
    glGetNamedBufferSubData(frame.buffer, 0, SIZE, bytes);
    cr_assert_eq(test_pattern_errors(bytes, SIZE, 1), 0);
    cr_assert_eq(opengl_texture_errors(frame, 1), 0);
    engine_frame_destroy(&frame);
    cr_assert_eq(glGetError(), GL_NO_ERROR);
    engine_stop(&engine);
}
