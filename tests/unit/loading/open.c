/* Opens "cuda", and prints the status, the driver's file and the message. */
#include <cuseam/cuseam.h>

int main(void) {
    cuseam_instance *instance;
    cuseam_device *device;
    cuseam_plugin_info plugin = {.struct_size = sizeof plugin};
    CUSEAM_ASSERT_OK(cuseam_instance_create(NULL, &instance));
    CUSEAM_ASSERT_OK(cuseam_instance_plugin_info(instance, 0, &plugin));
    const cuseam_status status = cuseam_device_open(instance, "cuda", &device);
    printf("%s [%s] %s\n", cuseam_status_name(status), plugin.driver_path,
           status == CUSEAM_OK ? "" : cuseam_last_error());
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    return 0;
}
