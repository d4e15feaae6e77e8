/* A 4K frame in CUDA's memory goes into an OpenGL texture, which OpenGL then reads. The CPU waits for each.
 */
#include "bench.h"
#include "opengl-frames/engine.h"

enum { WIDTH = 3840, HEIGHT = 2160, FRAME_SIZE = WIDTH * HEIGHT * 4, FRAMES = 8 };

static engine_frame ours, by_hand, by_host;
static const engine_frame *last_drawn;
static OpaqueCUgraphicsResource our_resource;
static CUgraphicsResource raw_resource;
static OpaqueCUdeviceptr picture;
static void *expected, *host;

static PFN_cuGraphicsMapResources_v3000 map;
static PFN_cuGraphicsUnmapResources_v3000 unmap;
static PFN_cuGraphicsSubResourceGetMappedArray_v3000 get_array;
static PFN_cuMemcpy2DAsync_v3020 copy_2d;
static PFN_cuMemcpyDtoHAsync_v3020 download;
static PFN_cuStreamSynchronize_v2000 synchronize;

static void consume(const engine_frame *frame) {
    engine_frame_read(frame);
    glFinish();
    last_drawn = frame;
}

static void run_ours(void *user) {
    (void)user;
    for (int i = 0; i < FRAMES; i++) {
        OpaqueCUarray array;
        CUSEAM_ASSERT_OK(cuseam_opengl_map(bench_device, &our_resource, 1, bench_stream));
        CUSEAM_ASSERT_OK(cuseam_opengl_array(bench_device, our_resource, 0, 0, &array));
        CUSEAM_ASSERT_OK(cuseam_copy_to_array(bench_device, array, picture, NULL, bench_stream));
        CUSEAM_ASSERT_OK(cuseam_opengl_unmap(bench_device, &our_resource, 1, bench_stream));
        consume(&ours);
    }
}

static void run_by_hand(void *user) {
    (void)user;
    CUstream stream = bench_native_stream(bench_stream);
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = cuseam_ptr_address(picture),
                          .srcPitch = WIDTH * 4,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .WidthInBytes = WIDTH * 4,
                          .Height = HEIGHT};
    for (int i = 0; i < FRAMES; i++) {
        BENCH_CU(map(1, &raw_resource, stream));
        BENCH_CU(get_array(&copy.dstArray, raw_resource, 0, 0));
        BENCH_CU(copy_2d(&copy, stream));
        BENCH_CU(unmap(1, &raw_resource, stream));
        consume(&by_hand);
    }
}

static void run_by_host(void *user) {
    (void)user;
    CUstream stream = bench_native_stream(bench_stream);
    for (int i = 0; i < FRAMES; i++) {
        BENCH_CU(download(host, cuseam_ptr_address(picture), FRAME_SIZE, stream));
        BENCH_CU(synchronize(stream));
        glTextureSubImage2D(by_host.texture, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, host);
        consume(&by_host);
    }
}

static void clear_textures(void *user) {
    (void)user;
    const GLuint textures[] = {ours.texture, by_hand.texture, by_host.texture};
    for (size_t i = 0; i < sizeof textures / sizeof *textures; i++)
        glClearTexImage(textures[i], 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glFinish();
}

static bool frame_is_right(void *user) {
    (void)user;
    memset(host, 0, FRAME_SIZE);
    glGetNamedBufferSubData(last_drawn->buffer, 0, FRAME_SIZE, host);
    return memcmp(host, expected, FRAME_SIZE) == 0;
}

static void set_up(void) {
    typedef CUresult (*register_function)(CUgraphicsResource *, GLuint, GLenum, unsigned);
    expected = bench_alloc(FRAME_SIZE);
    host = bench_alloc(FRAME_SIZE);
    bench_fill_random(expected, FRAME_SIZE, 1);
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, FRAME_SIZE, &picture));
    CUSEAM_ASSERT_OK(cuseam_upload(bench_device, picture, expected, FRAME_SIZE, bench_stream));
    CUSEAM_ASSERT_OK(engine_frame_create(WIDTH, HEIGHT, GL_RGBA8, &ours));
    CUSEAM_ASSERT_OK(engine_frame_create(WIDTH, HEIGHT, GL_RGBA8, &by_hand));
    CUSEAM_ASSERT_OK(engine_frame_create(WIDTH, HEIGHT, GL_RGBA8, &by_host));
    CUSEAM_ASSERT_OK(cuseam_opengl_register_image(bench_device, ours.texture, GL_TEXTURE_2D,
                                                  CUSEAM_OPENGL_WRITE_DISCARD, &our_resource));
    const register_function register_image =
        (register_function)bench_driver_function("cuGraphicsGLRegisterImage", 3000);
    BENCH_CU(register_image(&raw_resource, by_hand.texture, GL_TEXTURE_2D,
                            CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD));
    map = BENCH_DRIVER(cuGraphicsMapResources, 3000);
    unmap = BENCH_DRIVER(cuGraphicsUnmapResources, 3000);
    get_array = BENCH_DRIVER(cuGraphicsSubResourceGetMappedArray, 3000);
    copy_2d = BENCH_DRIVER(cuMemcpy2DAsync, 3020);
    download = BENCH_DRIVER(cuMemcpyDtoHAsync, 3020);
    synchronize = BENCH_DRIVER(cuStreamSynchronize, 2000);
}

int main(int argc, char **argv) {
    const char *const name = "4K frame from CUDA to OpenGL";
    cuseam_device_info info = {.struct_size = sizeof info};
    opengl_engine engine;
    bench_begin(argc, argv);
    if (!bench_wanted(name)) return bench_end();
    bench_open(NULL);
    if (engine_start(&engine, bench_instance, &info) != CUSEAM_OK) bench_skip(cuseam_last_error());
    if (strcmp(info.selector, "cuda:0") != 0) bench_skip("OpenGL is on another GPU than cuda:0");
    CUSEAM_ASSERT_OK(cuseam_context_push(bench_device));
    set_up();
    bench_measure(&(bench_case){
        .name = name,
        .rounds = 11,
        .operations = FRAMES,
        .spoil = clear_textures,
        .check = frame_is_right,
        .contenders = {
            {.name = "cuseam", .run = run_ours},
            {.name = "by hand", .run = run_by_hand, .goal = BENCH_AT_MOST_TIMES, .target = 1.05},
            {.name = "through the host", .run = run_by_host, .goal = BENCH_TIMES_FASTER, .target = 10}}});
    BENCH_CU(BENCH_DRIVER(cuGraphicsUnregisterResource, 3000)(raw_resource));
    CUSEAM_ASSERT_OK(cuseam_opengl_unregister(bench_device, our_resource));
    CUSEAM_ASSERT_OK(cuseam_context_pop(bench_device));
    engine_stop(&engine);
    free(expected);
    free(host);
    return bench_end();
}
