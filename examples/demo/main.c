/* Compiles a kernel, renders a picture into exportable memory and hands it to a second process, which checks
   every pixel and saves it. The program links only the core, so it runs with or without a GPU. */
#include "julia.h"
#include "picture.h"
#include "second_process.h"

enum { WIDTH = 3840, HEIGHT = 2160, PIXELS = WIDTH * HEIGHT, SIZE = 4 * PIXELS };
enum { RENDERED = 1, FETCHED = 2 }; /* the timeline's values */

static const char name[] = "cuseam-demo", arch_without_gpu[] = "sm_90";
static unsigned cpu_picture[PIXELS], fetched_picture[PIXELS];
static double step_began;

/* Ends a step with its time. The caller prints the rest of the line. */
static void step(const char *what) {
    const double now = example_milliseconds();
    printf("%9.1f ms  %-9s", now - step_began, what);
    step_began = now;
}

static void render_on_cpu(void) {
    for (int i = 0; i < PIXELS; i++) cpu_picture[i] = julia_pixel(i % WIDTH, i / WIDTH, WIDTH, HEIGHT);
}

static cuseam_status open_device(cuseam_instance *instance, const char *selector, cuseam_device **device,
                                 cuseam_device_info *info) {
    if (cuseam_device_open(instance, selector ? selector : "cuda", device) != CUSEAM_OK && !selector) {
        printf("No CUDA GPU is used: %s\n", cuseam_last_error());
        selector = "any";
    }
    if (!*device) CUSEAM_TRY(cuseam_device_open(instance, selector, device));
    CUSEAM_TRY(cuseam_device_get_info(*device, info));
    step("open");
    printf("%s: %s", info->selector, info->name);
    if (info->driver_version)
        printf(", %s, driver API %u.%u", info->arch, info->driver_version / 1000,
               info->driver_version % 1000 / 10);
    printf("\n");
    return CUSEAM_OK;
}

/* Without a GPU it only compiles. `kernel` stays null then, and also where there is no compiler. */
static cuseam_status compile(cuseam_instance *instance, cuseam_device *gpu, OpaqueCUfunction *kernel) {
    static const char *const cache_results[] = {"off", "miss", "hit"};
    char path[EXAMPLE_PATH_SIZE];
    if (!example_path_beside_program("../share/cuseam/demo/julia.cu", path))
        return cuseam_set_last_error(CUSEAM_ERROR_NOT_FOUND, "cannot tell where julia.cu is");
    const cuseam_source source = {.struct_size = sizeof source, .path = path};
    const cuseam_target target = {
        .struct_size = sizeof target, .device = gpu, .arch = gpu ? NULL : arch_without_gpu};
    cuseam_binary *binary;
    const cuseam_status status = cuseam_compile(instance, &source, &target, &binary);
    if (status == CUSEAM_ERROR_NO_PLUGIN || status == CUSEAM_ERROR_NO_COMPILER) {
        step("compile");
        printf("skipped: %s\n", cuseam_last_error());
        return CUSEAM_OK;
    }
    CUSEAM_TRY(status);
    cuseam_binary_info info = {.struct_size = sizeof info};
    CUSEAM_TRY(cuseam_binary_get_info(instance, binary, &info));
    step("compile");
    printf("julia.cu for %s: %u bytes, cache %s, by %s\n", info.arch, (unsigned)info.code_size,
           cache_results[info.cache], info.compiler_path);
    if (!gpu) return CUSEAM_OK;

    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_load_binary(gpu, binary, &module));
    CUSEAM_TRY(cuseam_module_function(gpu, module, "render_julia", kernel));
    step("load");
    printf("the kernel render_julia\n");
    return CUSEAM_OK;
}

static cuseam_status render(cuseam_device *device, OpaqueCUfunction kernel, OpaqueCUdeviceptr pixels,
                            OpaqueCUstream stream) {
    const int width = WIDTH, height = HEIGHT;
    if (!CUSEAM_IS_NULL(kernel))
        return CUSEAM_LAUNCH(device, kernel, cuseam_grid_2d(WIDTH, HEIGHT, 16, 16), stream, pixels, width,
                             height);
    render_on_cpu();
    return cuseam_upload(device, pixels, cpu_picture, SIZE, stream);
}

static cuseam_status produce(cuseam_instance *instance, const char *selector, const char *output,
                             example_process *second) {
    cuseam_device *device;
    cuseam_device_info info = {.struct_size = sizeof info};
    OpaqueCUfunction kernel = {{0}};
    CUSEAM_TRY(open_device(instance, selector, &device, &info));
    CUSEAM_TRY(compile(instance, info.vendor == CUSEAM_VENDOR_HOST ? NULL : device, &kernel));

    cuseam_message message = {.struct_size = sizeof message};
    OpaqueCUstream stream;
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &stream));
    CUSEAM_TRY(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &message.memory));
    CUSEAM_TRY(cuseam_timeline_create(device, &message.timeline));
    step("allocate");
    printf("%.1f MB of exportable memory and a timeline\n", SIZE / 1e6);

    cuseam_channel *channel;
    CUSEAM_TRY(example_start_second(device, name, "--output", output, second, &channel));
    step("start");
    printf("a second process, which opened the device and connected\n");
    CUSEAM_TRY(cuseam_channel_send(device, channel, &message, EXAMPLE_PATIENCE));
    step("send");
    printf("the memory and the timeline, as handles: no pixel is copied\n");

    CUSEAM_TRY(render(device, kernel, message.memory, stream));
    CUSEAM_TRY(cuseam_timeline_signal_async(device, message.timeline, RENDERED, stream));
    CUSEAM_TRY(cuseam_stream_sync(device, stream));
    step("render");
    printf("%dx%d pixels on the %s\n", WIDTH, HEIGHT, CUSEAM_IS_NULL(kernel) ? "CPU" : "GPU");
    (void)fflush(stdout);
    return cuseam_timeline_wait(device, message.timeline, FETCHED, EXAMPLE_PATIENCE);
}

static cuseam_status fetch(cuseam_instance *instance, const char *selector, const char *address) {
    cuseam_device *device;
    cuseam_message message;
    CUSEAM_TRY(cuseam_device_open(instance, selector, &device));
    CUSEAM_TRY(example_receive_first(device, address, &message));
    CUSEAM_TRY(cuseam_timeline_wait(device, message.timeline, RENDERED, CUSEAM_FOREVER));
    step_began = example_milliseconds();
    CUSEAM_TRY(cuseam_download(device, fetched_picture, message.memory, SIZE, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_timeline_signal_async(device, message.timeline, FETCHED, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    step("download");
    printf("in the second process, once the timeline said so\n");
    return CUSEAM_OK;
}

static bool check_and_save(const char *output) {
    int wrong = 0;
    step_began = example_milliseconds();
    render_on_cpu();
    for (int i = 0; i < PIXELS; i++) wrong += fetched_picture[i] != cpu_picture[i];
    step("check");
    printf("against the CPU's picture: %d wrong of %d\n", wrong, PIXELS);
    const bool saved = example_save_png(output, fetched_picture, WIDTH, HEIGHT);
    return saved && wrong == 0;
}

int main(int argc, char **argv) {
    const char *selector = NULL, *output = "cuseam-demo.png", *address = NULL;
    for (int i = 1; i < argc; i += 2) {
        const char **option = strcmp(argv[i], "--device") == 0    ? &selector
                              : strcmp(argv[i], "--output") == 0  ? &output
                              : strcmp(argv[i], "--connect") == 0 ? &address
                                                                  : NULL;
        if (!option || i + 1 == argc) {
            (void)fprintf(stderr, "usage: %s [--device SELECTOR] [--output FILE.png]\n", name);
            return 2;
        }
        *option = argv[i + 1];
    }

    cuseam_instance *instance;
    example_process second = 0;
    step_began = example_milliseconds();
    cuseam_status status = cuseam_instance_create(NULL, &instance);
    if (status == CUSEAM_OK)
        status = address ? fetch(instance, selector, address) : produce(instance, selector, output, &second);
    const int code = example_finish(name, status, instance, second);
    return code == 0 && address ? !check_and_save(output) : code;
}
