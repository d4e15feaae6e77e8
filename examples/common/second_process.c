#include "second_process.h"

cuseam_status example_start_second(cuseam_device *device, const char *name, const char *option,
                                   const char *value, example_process *process, cuseam_channel **channel) {
    char address[EXAMPLE_PATH_SIZE];
    cuseam_device_info info = {.struct_size = sizeof info};
    cuseam_listener *listener;
    example_address(address);
    CUSEAM_TRY(cuseam_device_get_info(device, &info));
    CUSEAM_TRY(cuseam_listener_create(device, address, &listener));
    const char *const arguments[] = {name,    "--device", info.selector, "--connect",
                                     address, option,     value,         NULL};
    if (!example_start_self(arguments, process))
        return cuseam_set_last_error(CUSEAM_ERROR_SYSTEM, "the second process did not start");
    CUSEAM_TRY(cuseam_listener_accept(device, listener, EXAMPLE_PATIENCE, channel));
    return cuseam_listener_destroy(device, listener);
}

cuseam_status example_receive_first(cuseam_device *device, const char *address, cuseam_message *message) {
    cuseam_channel *channel;
    *message = (cuseam_message){.struct_size = sizeof *message};
    CUSEAM_TRY(cuseam_channel_connect(device, address, EXAMPLE_PATIENCE, &channel));
    CUSEAM_TRY(cuseam_channel_receive(device, channel, EXAMPLE_PATIENCE, message));
    return cuseam_channel_destroy(device, channel);
}

static bool succeeded(const char *name, cuseam_status status) {
    (void)fflush(stdout);
    if (status == CUSEAM_OK) return true;
    (void)fprintf(stderr, "%s: %s: %s\n", name, cuseam_status_name(status), cuseam_last_error());
    return false;
}

int example_finish(const char *name, cuseam_status status, cuseam_instance *instance,
                   example_process process) {
    const bool worked = succeeded(name, status);
    const bool closed = succeeded(name, cuseam_instance_destroy(instance));
    const bool second_worked = !process || example_wait(process);
    if (!second_worked) (void)fprintf(stderr, "%s: the second process failed\n", name);
    return worked && closed && second_worked ? 0 : 1;
}
