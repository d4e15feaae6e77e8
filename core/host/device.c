#include "base/os/process.h"
#include "host/host.h"
#include "host/state.h"

#include <inttypes.h>

#define BIT(feature) (UINT64_C(1) << CUSEAM_FEATURE_##feature)

static cuseam_status driver_start(cuseam_backend *backend, cuseam_plugin_driver *driver) {
    (void)backend;
    driver->device_count = 1;
    return CUSEAM_OK;
}

static cuseam_status device_describe(cuseam_backend *backend, uint32_t index, cuseam_device_info *info) {
    /* The same everywhere, since any process on a machine can map another's host memory. */
    static const cuseam_uuid uuid = {{'c', 'u', 's', 'e', 'a', 'm', ' ', 'h', 'o', 's', 't', 0, 0, 0, 0, 1}};
    (void)backend;
    (void)index;
    (void)snprintf(info->name, sizeof info->name, "Host (CPU)");
    info->uuid = uuid;
    info->memory_size = seam_memory_total();
    info->native_features = BIT(HOST_FUNCTIONS) | BIT(REGISTERED_MEMORY) | BIT(MANAGED_MEMORY) |
                            BIT(STREAM_ORDERED_MEMORY) | BIT(EXPORTABLE_MEMORY) |
                            BIT(EXPORTABLE_HOST_MEMORY) | BIT(TIMELINES) | BIT(GROWABLE_MEMORY) |
                            BIT(READ_ONLY_REGISTRATION) | BIT(READ_ONLY_IMPORT);
    info->emulated_features = BIT(COPY_BATCH);
    return CUSEAM_OK;
}

static cuseam_status device_open(cuseam_backend *backend, uint32_t index, host_device **device) {
    (void)backend;
    (void)index;
    host_device *host = *device = calloc(1, sizeof *host);
    if (!host) return SEAM_NO_MEMORY("the host device");
    seam_mutex_init(&host->mutex);
    seam_condition_init(&host->progress);
    seam_host_streams_open(host);
    return CUSEAM_OK;
}

/* A forked child has no stream threads. It lets go of the memory, whose handles would keep it alive. */
static cuseam_status device_close(host_device *host, bool forked) {
    if (!forked) seam_host_streams_close(host);
    if (!host->changing) seam_host_memory_close(host);
    free(host);
    return CUSEAM_OK;
}

static cuseam_status device_attribute(host_device *host, cuseam_attribute key, int64_t *value) {
    (void)host;
    switch (key) {
    case CUSEAM_ATTRIBUTE_FREE_MEMORY: *value = (int64_t)seam_memory_available(); return CUSEAM_OK;
    case CUSEAM_ATTRIBUTE_MULTIPROCESSORS: *value = seam_cpu_count(); return CUSEAM_OK;
    case CUSEAM_ATTRIBUTE_INTEGRATED:
    case CUSEAM_ATTRIBUTE_CONCURRENT_MANAGED: *value = 1; return CUSEAM_OK;
    default: return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "the host device has no attribute %" PRIu32, key);
    }
}

void seam_host_slots(cuseam_plugin_table *table) {
    table->struct_size = sizeof *table;
    table->vendor = CUSEAM_VENDOR_HOST;
    table->last_error = seam_message;
    table->driver_start = driver_start;
    table->device_describe = device_describe;
    table->device_open = device_open;
    table->device_close = device_close;
    table->device_attribute = device_attribute;
    seam_host_copy_slots(table);
    seam_host_event_slots(table);
    seam_host_memory_slots(table);
    seam_host_stream_slots(table);
}
