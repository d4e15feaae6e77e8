/* CUDA draws frames into an OpenGL texture. OpenGL copies each into a buffer, where CUDA checks every pixel.
   The frame's size changes on the way, as a window's does. Maps and unmaps order it all on the GPU. */
#include "../frame_count.h"
#include "../vulkan-frames/pattern.h"
#include "engine.h"

#include <inttypes.h>

enum { BLOCK = 8, FRAMES_OF_A_SIZE = 20, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

/* Multiples of BLOCK. */
static const uint32_t sizes[][2] = {{3840, 2160}, {1000, 504}, {1920, 1080}};

static const char kernels[] =
    "#include \"pattern.h\"\n"
    "extern \"C\" __global__ void draw_frame(cudaSurfaceObject_t image, unsigned frame) {\n"
    "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    surf2Dwrite(pattern(x, y, frame), image, x * 4, y);\n"
    "}\n"
    "extern \"C\" __global__ void check_frame(const unsigned *pixels, unsigned frame,\n"
    "                                       unsigned long long *wrong) {\n"
    "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    if (pixels[y * gridDim.x * blockDim.x + x] != pattern(x, y, frame)) atomicAdd(wrong, 1ull);\n"
    "}\n";

typedef struct scene {
    cuseam_device *gpu;
    OpaqueCUstream stream;
    OpaqueCUfunction draw, check;
    OpaqueCUdeviceptr wrong;
    engine_frame frame;
    OpaqueCUgraphicsResource texture, buffer;
} scene;

static cuseam_status prepare(scene *s) {
    const cuseam_header header = {.name = "pattern.h", .text = pattern_source};
    const cuseam_source source = {
        .struct_size = sizeof source, .text = kernels, .headers = &header, .header_count = 1};
    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_compile(s->gpu, &source, &module));
    CUSEAM_TRY(cuseam_module_function(s->gpu, module, "draw_frame", &s->draw));
    CUSEAM_TRY(cuseam_module_function(s->gpu, module, "check_frame", &s->check));
    CUSEAM_TRY(cuseam_stream_create(s->gpu, NULL, &s->stream));
    CUSEAM_TRY(cuseam_alloc(s->gpu, sizeof(uint64_t), &s->wrong));
    return cuseam_fill(s->gpu, s->wrong, 0, 1, sizeof(uint64_t), s->stream);
}

/* An object is unregistered before OpenGL deletes it. The first time all of these are null. */
static cuseam_status resize(scene *s, const uint32_t size[2]) {
    CUSEAM_TRY(cuseam_opengl_unregister(s->gpu, s->texture));
    CUSEAM_TRY(cuseam_opengl_unregister(s->gpu, s->buffer));
    engine_frame_destroy(&s->frame);
    CUSEAM_TRY(engine_frame_create(size[0], size[1], GL_RGBA8, &s->frame));
    CUSEAM_TRY(cuseam_opengl_register_image(s->gpu, s->frame.texture, GL_TEXTURE_2D, CUSEAM_OPENGL_SURFACES,
                                            &s->texture));
    return cuseam_opengl_register_buffer(s->gpu, s->frame.buffer, CUSEAM_OPENGL_READ_ONLY, &s->buffer);
}

static cuseam_status play_frame(const scene *s, uint32_t number) {
    const cuseam_launch_config grid = cuseam_grid_2d(s->frame.width, s->frame.height, BLOCK, BLOCK);
    OpaqueCUarray array;
    OpaqueCUsurfObject surface;
    OpaqueCUdeviceptr pixels;
    CUSEAM_TRY(cuseam_opengl_map(s->gpu, &s->texture, 1, s->stream));
    CUSEAM_TRY(cuseam_opengl_array(s->gpu, s->texture, 0, 0, &array));
    CUSEAM_TRY(cuseam_surface_create(s->gpu, array, &surface));
    CUSEAM_TRY(CUSEAM_LAUNCH(s->gpu, s->draw, grid, s->stream, surface, number));
    CUSEAM_TRY(cuseam_opengl_unmap(s->gpu, &s->texture, 1, s->stream)); /* the surface goes with it */

    engine_frame_read(&s->frame);

    CUSEAM_TRY(cuseam_opengl_map(s->gpu, &s->buffer, 1, s->stream));
    CUSEAM_TRY(cuseam_opengl_buffer(s->gpu, s->buffer, &pixels, NULL));
    CUSEAM_TRY(CUSEAM_LAUNCH(s->gpu, s->check, grid, s->stream, pixels, number, s->wrong));
    return cuseam_opengl_unmap(s->gpu, &s->buffer, 1, s->stream);
}

static cuseam_status play(scene *s, uint32_t frames, uint64_t *wrong) {
    const uint32_t size_count = sizeof sizes / sizeof *sizes;
    const uint32_t of_a_size = frames >= size_count * FRAMES_OF_A_SIZE ? FRAMES_OF_A_SIZE : 1;
    uint64_t checked = 0;
    CUSEAM_TRY(prepare(s));
    for (uint32_t number = 0; number < frames; number++) {
        if (number % of_a_size == 0) CUSEAM_TRY(resize(s, sizes[number / of_a_size % size_count]));
        CUSEAM_TRY(play_frame(s, number));
        checked += (uint64_t)s->frame.width * s->frame.height;
    }
    CUSEAM_TRY(cuseam_download(s->gpu, wrong, s->wrong, sizeof *wrong, s->stream));
    CUSEAM_TRY(cuseam_stream_sync(s->gpu, s->stream));
    printf("%" PRIu32 " frames, %" PRIu32 " changes of size: %" PRIu64 " of %" PRIu64 " pixels wrong\n",
           frames, (frames - 1) / of_a_size, *wrong, checked);
    return CUSEAM_OK;
}

int main(int argc, char **argv) {
    const uint32_t frames = frames_asked(argc, argv);
    if (frames == 0) {
        (void)fprintf(stderr, "usage: opengl-frames [--frames N], with N from 1 to %d\n", MAX_FRAMES);
        return EXIT_USAGE;
    }
    cuseam_instance *instance;
    CUSEAM_ASSERT_OK(cuseam_instance_create(NULL, &instance));
    cuseam_device_info info = {.struct_size = sizeof info};
    opengl_engine engine;
    scene s = {0};
    uint64_t wrong = 0;
    cuseam_status status = engine_start(&engine, instance, &info);
    if (status == CUSEAM_OK) status = cuseam_device_open(instance, info.selector, &s.gpu);
    if (status == CUSEAM_OK) status = play(&s, frames, &wrong);

    const bool is_skipped = !s.gpu || status == CUSEAM_ERROR_NO_COMPILER;
    if (status != CUSEAM_OK)
        (void)fprintf(stderr, "%s: %s\n",
                      !s.gpu       ? "skipped, as no GPU serves both OpenGL and CUDA"
                      : is_skipped ? "skipped"
                                   : "failed",
                      cuseam_last_error());
    /* cuseam unregisters what is left, for which the OpenGL context must still be current. */
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    engine_stop(&engine);
    if (is_skipped) return EXIT_SKIPPED;
    return status == CUSEAM_OK && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
