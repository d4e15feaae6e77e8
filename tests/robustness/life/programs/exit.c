/* life-exit SELECTOR HOW: makes one of everything and ends in that way. It prints only on a failure. */
#include "../one_of_each.h"

#include "work.h"

static one_of_each all;

static void print_log(cuseam_log_level level, const char *message, void *user) {
    (void)level;
    (void)user;
    puts(message);
}

static void destroy_instance(void) {
    MUST(cuseam_instance_destroy(instance));
}

static void destroy_each(void) {
    one_of_each_destroy(&all);
    MUST(cuseam_device_close(all.device));
    destroy_instance();
}

/* So many that cuseam's threads are still inside the driver when it shuts down. */
static void release_in_stream_order(void) {
    OpaqueCUdeviceptr memory[300];
    const size_t count = sizeof memory / sizeof *memory;
    for (size_t i = 0; i < count; i++)
        MUST(cuseam_alloc_exportable(all.device, 1, CUSEAM_LOCATION_DEVICE, &memory[i]));
    for (size_t i = 0; i < count; i++) MUST(cuseam_free_async(all.device, memory[i], all.stream));
    MUST(cuseam_stream_sync(all.device, all.stream));
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *how = argv[2];
    /* Handlers run in reverse, so these come after the one that the driver adds when it starts. */
    if (strstr(how, "destroy-instance") && atexit(destroy_instance) != 0) return 1;
    if (strstr(how, "destroy-each") && atexit(destroy_each) != 0) return 1;

    /* Only a close keeps quiet about a driver that has shut down. Other calls log it as a lost device. */
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .log = strstr(how, "destroy-each") ? NULL : print_log};
    MUST(cuseam_instance_create(&options, &instance));
    one_of_each_create(&all, instance, argv[1]);
    if (strstr(how, "releasing")) release_in_stream_order();
    if (strstr(how, "busy")) {
        MUST(cuseam_upload(all.device, all.memory, pageable_bytes, STAGED_SIZE, all.stream));
        MUST(cuseam_timeline_signal_async(all.device, all.timeline, 2, all.stream));
    }
    if (strstr(how, "blocked")) MUST(cuseam_timeline_wait_async(all.device, all.received, 100, all.stream));
    return 0;
}
