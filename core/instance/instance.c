/* Creates and destroys an instance. */
#include "compile/binary.h"
#include "host/host.h"
#include "instance/device_life.h"
#include "loader/callback.h"

enum { DEFAULT_STAGING_THREADS = 12, MAX_STAGING_THREADS = 64 };

static void forward_log(cuseam_log_level level, const char *message, void *argument) {
    cuseam_instance *instance = argument;
    if (!instance->user_log || level > instance->options.log_level) return;

    /* The callback may fail a call of its own, while ours is about to return this message. */
    char pending[SEAM_MESSAGE_SIZE];
    (void)snprintf(pending, sizeof pending, "%s", seam_message());
    instance->logging++;
    if (!instance->destroyed) seam_call_log(instance->user_log, level, message, instance->user_log_argument);
    instance->logging--;
    seam_message_set("%s", pending);
}

static cuseam_status check_options(const cuseam_instance_options *options) {
    CUSEAM_TRY(seam_check_flags(options->flags, CUSEAM_INSTANCE_NO_CACHE | CUSEAM_INSTANCE_NO_STAGING,
                                "cuseam_instance_options.flags"));
    CUSEAM_TRY(seam_check_flags(options->reserved, 0, "cuseam_instance_options.reserved"));
    if (options->max_driver_version && options->max_driver_version < 1000)
        return SEAM_INVALID("max_driver_version is %" PRIu32 "; write 12.8 as 12080",
                            options->max_driver_version);
    if (options->staging_threads > MAX_STAGING_THREADS)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "staging_threads is %" PRIu32 ", but the limit is %d",
                         options->staging_threads, MAX_STAGING_THREADS);
    return CUSEAM_OK;
}

/* Empty text is the default, as null is. */
static bool copy_option(const char **text) {
    const bool given = *text && **text;
    *text = given ? seam_format("%s", *text) : NULL;
    return !given || *text;
}

cuseam_status cuseam_instance_create(const cuseam_instance_options *options, cuseam_instance **instance) {
    cuseam_instance_options ours;
    SEAM_OUTPUT(instance);
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_instance_options, flags, &ours, options));
    CUSEAM_TRY(check_options(&ours));
    CUSEAM_TRY(seam_forks_watch());

    cuseam_instance *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("an instance");
    made->user_log = ours.log;
    made->user_log_argument = ours.log_user;
    made->users = 1;
    made->fork_count = seam_fork_count;
    made->host = (seam_plugin){.name = "host", .loaded = true};
    seam_host_slots(&made->host.table);
    seam_mutex_init(&made->mutex);
    seam_condition_init(&made->changed);
    seam_registry_init(&made->binaries);

    ours.log = forward_log;
    ours.log_user = made;
    if (!ours.log_level) ours.log_level = CUSEAM_LOG_WARNING;
    if (!ours.cache_max_size) ours.cache_max_size = UINT64_C(1) << 30;
    if (!ours.staging_size) ours.staging_size = UINT64_C(64) << 20;
    if (!ours.staging_threads) {
        const uint32_t cpus = seam_cpu_count();
        ours.staging_threads = cpus < DEFAULT_STAGING_THREADS ? cpus : DEFAULT_STAGING_THREADS;
    }
    const bool path_copied = copy_option(&ours.plugin_path), folder_copied = copy_option(&ours.cache_dir);
    made->options = ours;
    if (!path_copied || !folder_copied) {
        free((char *)ours.plugin_path);
        free((char *)ours.cache_dir);
        free(made);
        return SEAM_NO_MEMORY("an instance");
    }
    *instance = made;
    return CUSEAM_OK;
}

cuseam_status cuseam_instance_destroy(cuseam_instance *instance) {
    if (!instance) return CUSEAM_OK;
    if (seam_callback_depth) return seam_instance_refuse(__func__);

    seam_outcome outcome = {0};
    /* One device's wait would keep another's close from waiting for the GPU that they share. */
    for (cuseam_device *device = instance->devices; device; device = device->next)
        if (device->state != SEAM_DEVICE_CLOSED) (void)seam_device_interrupt(device);
    for (cuseam_device *device = instance->devices; device; device = device->next)
        if (device->state != SEAM_DEVICE_CLOSED) seam_outcome_add(&outcome, seam_device_finish_close(device));
    /* Only a fork can have caught another thread halfway through the list. */
    if (!seam_mutex_is_held(&instance->binaries.writer)) {
        seam_binaries_free(seam_registry_take_all(&instance->binaries));
        seam_registry_fini(&instance->binaries);
    }
    /* A release that was left pending keeps the instance, but no longer reaches the program's log. */
    instance->destroyed = true;
    for (const uint64_t began = seam_now_ns(); instance->logging && instance->fork_count == seam_fork_count;)
        seam_back_off(began);
    seam_instance_let_go(instance);
    return seam_outcome_end(&outcome);
}
