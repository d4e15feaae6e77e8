#include "base/os/process.h"
#include "base/os/thread.h"
#include "compile/compile.h"
#include "compile/find/library.h"
#include "copy/copy.h"
#include "device/slots.h"
#include "driver/profile.h"
#include "sharing/sharing.h"

static cuseam_status backend_create(const cuseam_instance_options *options, cuseam_backend **backend) {
    cuseam_backend *made = calloc(1, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("the plugin");
    made->options = options;
    const cuseam_status status = compilers_create(made);
    if (status == CUSEAM_OK)
        *backend = made;
    else
        free(made);
    return status;
}

static void backend_destroy(cuseam_backend *backend) {
    compilers_destroy(backend);
    free(backend->cu.path);
    free(backend);
}

static cuseam_status driver_start(cuseam_backend *backend, cuseam_plugin_driver *started) {
    driver *cu = &backend->cu;
    int count = 0;
    cuseam_status status = driver_load(cu, backend->options->max_driver_version);
    started->path = cu->path;
    started->version = cu->library.version;
    if (status == CUSEAM_OK) status = CU(cu, device_count, &count);
    if (status != CUSEAM_OK) return status;
    if (count <= 0) return driver_failed(cu, CUDA_ERROR_NO_DEVICE, driver_name_device_count);
    started->device_count = (uint32_t)count;
    seam_log(backend->options, CUSEAM_LOG_INFO, "started %s with API %u.%u", cu->path,
             VERSION_PARTS(cu->library.version));
    return CUSEAM_OK;
}

static void fill_table(cuseam_plugin_table *table) {
    *table = (cuseam_plugin_table){.struct_size = sizeof *table,
                                   .vendor = VENDOR,
                                   .name = VENDOR_PLUGIN_NAME,
                                   .sdk_version = VENDOR_SDK_VERSION,
                                   .last_error = seam_message,
                                   .backend_create = backend_create,
                                   .backend_destroy = backend_destroy,
                                   .driver_start = driver_start,
                                   .set_thread_cpus = seam_process_cpus_add};
    compile_slots(table);
    copy_slots(table);
    device_slots(table);
    event_slots(table);
    graph_slots(table);
    interop_slots(table);
    launch_slots(table);
    library_slots(table);
    memory_slots(table);
    module_slots(table);
    open_slots(table);
    sharing_slots(table);
    profile_slots(table);
    stack_slots(table);
    stream_slots(table);
}

const cuseam_plugin_table *cuseam_plugin_entry(void) {
    static cuseam_plugin_table table;
    static atomic_bool claimed, filled;
    if (!atomic_exchange(&claimed, true)) {
        fill_table(&table);
        atomic_store(&filled, true);
    }
    while (!atomic_load(&filled)) seam_thread_yield();
    return &table;
}
