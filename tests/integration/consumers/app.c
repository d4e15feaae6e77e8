/* usage: app SELECTOR [ARCH]
   Sends bytes through a device and prints which plugin it used. With ARCH it also compiles a kernel that
   needs the SDK's headers, and prints which compiler it used. */
#include <cuseam/cuseam.h>

#if defined(CUDA_VERSION) || defined(CUDART_VERSION)
#error "the public headers pulled in the CUDA SDK"
#endif

static cuseam_status round_trip(cuseam_instance *instance, const char *selector) {
    const char sent[] = "there and back";
    char received[sizeof sent] = "";
    cuseam_plugin_info plugin = {.struct_size = sizeof plugin};
    cuseam_device *device;
    OpaqueCUdeviceptr memory;
    CUSEAM_TRY(cuseam_device_open(instance, selector, &device));
    CUSEAM_TRY(cuseam_alloc(device, sizeof sent, &memory));
    CUSEAM_TRY(cuseam_upload(device, memory, sent, sizeof sent, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_download(device, received, memory, sizeof sent, CUSEAM_DEFAULT_STREAM));
    CUSEAM_TRY(cuseam_device_sync(device));
    CUSEAM_TRY(cuseam_instance_plugin_info(instance, 0, &plugin));
    printf("received: %s\nplugin: %s\n", received, plugin.path);
    return CUSEAM_OK;
}

static cuseam_status compile(cuseam_instance *instance, const char *arch) {
    const cuseam_source source = {.struct_size = sizeof source,
                                  .text = "#include <cuda_fp16.h>\n"
                                          "__global__ void twice(__half *x) { *x = __hadd(*x, *x); }\n"};
    const cuseam_target target = {.struct_size = sizeof target, .arch = arch};
    cuseam_binary_info info = {.struct_size = sizeof info};
    cuseam_binary *binary;
    CUSEAM_TRY(cuseam_compile(instance, &source, &target, &binary));
    CUSEAM_TRY(cuseam_binary_get_info(instance, binary, &info));
    printf("compiler: %s\n", info.compiler_path);
    return CUSEAM_OK;
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .flags = CUSEAM_INSTANCE_NO_CACHE};
    cuseam_instance *instance;
    CUSEAM_ASSERT_OK(cuseam_instance_create(&options, &instance));
    CUSEAM_ASSERT_OK(round_trip(instance, arguments[1]));
    if (count > 2) CUSEAM_ASSERT_OK(compile(instance, arguments[2]));
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    return 0;
}
