/* The least that makes a useful plugin: one device, "toy", whose memory is the heap and whose work is done
   at once. The core has checked every handle and range, and answers for the slots that are left out. */
#include <cuseam/plugin.h>

struct cuseam_backend {
    const cuseam_instance_options *options;
};

struct cuseam_backend_device {
    cuseam_backend *backend;
};

static _Thread_local const char *message = "";

static const char *last_error(void) {
    return message;
}

static cuseam_status check_allocation(const void *allocation) {
    if (allocation) return CUSEAM_OK;
    message = "the toy device's heap is full; free some memory";
    return CUSEAM_ERROR_OUT_OF_MEMORY;
}

static void *bytes_at(OpaqueCUdeviceptr pointer) {
    return (void *)(uintptr_t)cuseam_ptr_address(pointer);
}

static cuseam_status backend_create(const cuseam_instance_options *options, cuseam_backend **backend) {
    CUSEAM_TRY(check_allocation(*backend = malloc(sizeof **backend)));
    (*backend)->options = options;
    return CUSEAM_OK;
}

static void backend_destroy(cuseam_backend *backend) {
    free(backend);
}

static cuseam_status driver_start(cuseam_backend *backend, cuseam_plugin_driver *driver) {
    backend->options->log(CUSEAM_LOG_INFO, "the toy plugin needs no driver", backend->options->log_user);
    driver->device_count = 1;
    return CUSEAM_OK;
}

static cuseam_status device_describe(cuseam_backend *backend, uint32_t index, cuseam_device_info *info) {
    (void)backend;
    snprintf(info->name, sizeof info->name, "Toy device %u", (unsigned)index);
    return CUSEAM_OK;
}

static cuseam_status device_open(cuseam_backend *backend, uint32_t index, cuseam_backend_device **device) {
    (void)index;
    CUSEAM_TRY(check_allocation(*device = malloc(sizeof **device)));
    (*device)->backend = backend;
    return CUSEAM_OK;
}

static cuseam_status device_close(cuseam_backend_device *device, bool forked) {
    (void)forked;
    free(device);
    return CUSEAM_OK;
}

static cuseam_status device_sync(cuseam_backend_device *device) {
    (void)device;
    return CUSEAM_OK;
}

static cuseam_status memory_create(cuseam_backend_device *device, cuseam_memory_info *memory) {
    (void)device;
    if (memory->kind != CUSEAM_MEMORY_DEVICE) {
        message = "the toy device has only plain memory; use cuseam_alloc";
        return CUSEAM_ERROR_UNSUPPORTED;
    }
    void *bytes = malloc(memory->size);
    memory->base = cuseam_ptr_from_address((uintptr_t)bytes);
    return check_allocation(bytes); /* NOLINT(clang-analyzer-unix.Malloc): `base` holds it */
}

static cuseam_status memory_destroy(cuseam_backend_device *device, const cuseam_memory_info *memory) {
    (void)device;
    free(bytes_at(memory->base));
    return CUSEAM_OK;
}

static cuseam_status upload(cuseam_backend_device *device, OpaqueCUdeviceptr dst, const void *src,
                            uint64_t size, OpaqueCUstream stream) {
    (void)device, (void)stream;
    memcpy(bytes_at(dst), src, size);
    return CUSEAM_OK;
}

static cuseam_status download(cuseam_backend_device *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    (void)device, (void)stream;
    memcpy(dst, bytes_at(src), size);
    return CUSEAM_OK;
}

static cuseam_status copy(cuseam_backend_device *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src,
                          uint64_t size, OpaqueCUstream stream) {
    return upload(device, dst, bytes_at(src), size, stream);
}

const cuseam_plugin_table *cuseam_plugin_entry(void) {
    static const cuseam_plugin_table table = {
        .struct_size = sizeof table,
        .vendor = CUSEAM_VENDOR_OTHER,
        .name = "toy",
        .last_error = last_error,
        .backend_create = backend_create,
        .backend_destroy = backend_destroy,
        .driver_start = driver_start,
        .device_describe = device_describe,
        .device_open = device_open,
        .device_close = device_close,
        .device_sync = device_sync,
        .memory_create = memory_create,
        .memory_destroy = memory_destroy,
        .upload = upload,
        .download = download,
        .copy = copy,
    };
    return &table;
}
