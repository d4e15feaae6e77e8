/* cuseam info. All is gathered first, so that a failure leaves no half-made report. */
#include "command.h"

#include <inttypes.h>

#define X(name, value, key) [name] = (key),
const char *const feature_keys[] = {CUSEAM_FEATURE_LIST(X)};
#undef X

static const char *const support_words[] = {[CUSEAM_SUPPORT_ABSENT] = "absent",
                                            [CUSEAM_SUPPORT_EMULATED] = "emulated",
                                            [CUSEAM_SUPPORT_NATIVE] = "native"};

typedef char reason_text[SEAM_MESSAGE_SIZE];

typedef struct survey {
    cuseam_plugin_info *plugins;
    cuseam_device_info *devices;
    cuseam_compiler_info *compilers;
    size_t plugin_count, device_count, compiler_count;
    const cuseam_device_info *gpu; /* the first that opens, or null */
    cuseam_cache_info cache;
    reason_text no_gpu, no_compiler, no_cache;
} survey;

static void keep_reason(char *reason) {
    (void)snprintf(reason, sizeof(reason_text), "%s", cuseam_last_error());
}

/* Fills `items` and `count` from a pair of the library's functions. */
#define LIST(instance, count_function, info_function, items, count)                                          \
    do {                                                                                                     \
        CUSEAM_TRY(count_function(instance, &(count)));                                                      \
        (items) = calloc((count) + 1, sizeof *(items));                                                      \
        if (!(items)) return FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "out of host memory for the report");          \
        for (size_t i = 0; i < (count); i++) {                                                               \
            (items)[i].struct_size = sizeof *(items);                                                        \
            CUSEAM_TRY(info_function(instance, i, &(items)[i]));                                             \
        }                                                                                                    \
    } while (0)

/* A GPU that is listed may still refuse to open, as when another process has it to itself. With none
   listed, the failure of opening "cuda" says what is missing and where it was looked for. */
static cuseam_status find_gpu(cuseam_instance *instance, survey *found) {
    cuseam_device *device;
    for (size_t i = 0; i < found->device_count; i++) {
        const bool is_gpu = found->devices[i].vendor != CUSEAM_VENDOR_HOST;
        if (!is_gpu && i > 0) break;
        if (cuseam_device_open(instance, is_gpu ? found->devices[i].selector : "cuda", &device) ==
            CUSEAM_OK) {
            found->gpu = &found->devices[i];
            found->no_gpu[0] = '\0';
            return cuseam_device_close(device);
        }
        if (i == 0) keep_reason(found->no_gpu);
    }
    return CUSEAM_OK;
}

/* With no choice of compiler, the failure of a compile names the places that were searched. */
static cuseam_status find_compilers(cuseam_instance *instance, survey *found) {
    LIST(instance, cuseam_instance_compiler_count, cuseam_instance_compiler_info, found->compilers,
         found->compiler_count);
    for (size_t i = 0; i < found->compiler_count; i++)
        if (found->compilers[i].chosen) return CUSEAM_OK;
    const cuseam_source source = {.struct_size = sizeof source, .text = "__global__ void probe() {}"};
    const cuseam_target target = {.struct_size = sizeof target, .arch = found->gpu ? NULL : DEFAULT_ARCH};
    cuseam_binary *binary;
    if (cuseam_compile(instance, &source, &target, &binary) != CUSEAM_OK) keep_reason(found->no_compiler);
    return CUSEAM_OK;
}

static cuseam_status gather(cuseam_instance *instance, survey *found) {
    LIST(instance, cuseam_instance_plugin_count, cuseam_instance_plugin_info, found->plugins,
         found->plugin_count);
    LIST(instance, cuseam_instance_device_count, cuseam_instance_device_info, found->devices,
         found->device_count);
    CUSEAM_TRY(find_gpu(instance, found));
    CUSEAM_TRY(find_compilers(instance, found));
    found->cache.struct_size = sizeof found->cache;
    if (cuseam_cache_get_info(instance, &found->cache) != CUSEAM_OK) {
        keep_reason(found->no_cache);
        found->cache = (cuseam_cache_info){.path = "", .reason = found->no_cache};
    }
    return CUSEAM_OK;
}

cuseam_support support_of(const cuseam_device_info *device, cuseam_feature feature) {
    if (device->native_features >> feature & 1) return CUSEAM_SUPPORT_NATIVE;
    return device->emulated_features >> feature & 1 ? CUSEAM_SUPPORT_EMULATED : CUSEAM_SUPPORT_ABSENT;
}

static const char *vendor_name(cuseam_vendor vendor) {
    switch (vendor) {
    case CUSEAM_VENDOR_HOST: return "host";
    case CUSEAM_VENDOR_CUDA: return "cuda";
    case CUSEAM_VENDOR_HIP: return "hip";
    case CUSEAM_VENDOR_MUSA: return "musa";
    default: return "other";
    }
}

static void json_plugin(output *out, const cuseam_plugin_info *plugin) {
    json_open(out, NULL, '{');
    json_text(out, "name", plugin->name);
    json_text(out, "path", plugin->path);
    json_bool(out, "usable", plugin->status == CUSEAM_OK);
    json_text(out, "status", cuseam_status_name(plugin->status));
    json_text(out, "reason", plugin->reason);
    json_text(out, "sdk_version", format_sdk_version(plugin->sdk_version).text);
    json_text(out, "driver_path", plugin->driver_path);
    json_text(out, "driver_version", format_sdk_version(plugin->driver_version).text);
    json_close(out, '}');
}

static void json_device(output *out, const cuseam_device_info *device) {
    json_open(out, NULL, '{');
    json_text(out, "selector", device->selector);
    json_text(out, "name", device->name);
    json_text(out, "vendor", vendor_name(device->vendor));
    json_text(out, "uuid", cuseam_uuid_format(device->uuid).text);
    json_text(out, "arch", device->arch);
    json_text(out, "pci_address", device->pci_address);
    json_number(out, "memory_size", device->memory_size);
    json_open(out, "capabilities", '{');
    for (cuseam_feature i = 0; i < SEAM_LENGTH(feature_keys); i++)
        json_text(out, feature_keys[i], support_words[support_of(device, i)]);
    json_close(out, '}');
    json_close(out, '}');
}

static void json_compiler(output *out, const cuseam_compiler_info *compiler) {
    json_open(out, NULL, '{');
    json_text(out, "path", compiler->path);
    json_text(out, "version", format_sdk_version(compiler->version).text);
    json_text(out, "plugin", compiler->plugin);
    json_text(out, "include_dir", compiler->include_dir);
    json_bool(out, "usable", compiler->status == CUSEAM_OK);
    json_bool(out, "chosen", compiler->chosen);
    json_text(out, "status", cuseam_status_name(compiler->status));
    json_text(out, "reason", compiler->reason);
    json_close(out, '}');
}

static void json_survey(invocation *run, const survey *found) {
    output *out = &run->out;
    json_text(out, "version", format_library_version().text);
    json_text(out, "gpu", found->gpu ? found->gpu->selector : "");
    json_text(out, "no_gpu_reason", found->no_gpu);
    json_text(out, "no_compiler_reason", found->no_compiler);
    json_open(out, "plugins", '[');
    for (size_t i = 0; i < found->plugin_count; i++) json_plugin(out, &found->plugins[i]);
    json_close(out, ']');
    json_open(out, "devices", '[');
    for (size_t i = 0; i < found->device_count; i++) json_device(out, &found->devices[i]);
    json_close(out, ']');
    json_open(out, "compilers", '[');
    for (size_t i = 0; i < found->compiler_count; i++) json_compiler(out, &found->compilers[i]);
    json_close(out, ']');
    json_open(out, "cache", '{');
    describe_cache(run, &found->cache);
    json_close(out, '}');
}

static void print_plugin(output *out, const cuseam_plugin_info *plugin, const char *headline) {
    PRINT(out, "  %s%s%s\n", plugin->name, *plugin->name ? ": " : "", plugin->path);
    print_indented(out, 4, "built with SDK ", format_sdk_version(plugin->sdk_version).text);
    print_indented(out, 4, "driver ", plugin->driver_path);
    print_indented(out, 4, "driver API ", format_sdk_version(plugin->driver_version).text);
    if (plugin->status == CUSEAM_OK)
        PRINT(out, "    usable, with %" PRIu32 " device%s\n", plugin->device_count,
              plugin->device_count == 1 ? "" : "s");
    else if (strcmp(plugin->reason, headline) == 0)
        PRINT(out, "    not usable, for the reason above\n");
    else
        print_indented(out, 4, "not usable: ", plugin->reason);
}

static void print_features(output *out, const cuseam_device_info *device, cuseam_support support) {
    enum { INDENT = 13, WIDTH = 100 };
    size_t column = 0;
    for (cuseam_feature i = 0; i < SEAM_LENGTH(feature_keys); i++) {
        if (support_of(device, i) != support) continue;
        const size_t length = 1 + strlen(feature_keys[i]);
        if (column == 0)
            PRINT(out, "    %8s:", support_words[support]);
        else if (column + length > WIDTH)
            PRINT(out, "\n%*s", INDENT, "");
        column = (column == 0 || column + length > WIDTH ? INDENT : column) + length;
        PRINT(out, " %s", feature_keys[i]);
    }
    if (column) PRINT(out, "\n");
}

static void print_device(output *out, const cuseam_device_info *device) {
    PRINT(out, "  %s: %s, %s%s%s\n", device->selector, device->name, device->arch, *device->arch ? ", " : "",
          format_size(device->memory_size).text);
    PRINT(out, "    UUID %s%s%s\n", cuseam_uuid_format(device->uuid).text,
          *device->pci_address ? ", PCI " : "", device->pci_address);
    print_features(out, device, CUSEAM_SUPPORT_NATIVE);
    print_features(out, device, CUSEAM_SUPPORT_EMULATED);
    print_features(out, device, CUSEAM_SUPPORT_ABSENT);
}

static void print_compiler(output *out, const cuseam_compiler_info *compiler) {
    PRINT(out, "  %s%s%s: %s\n", compiler->plugin, compiler->version ? " " : "",
          format_sdk_version(compiler->version).text, compiler->path);
    print_indented(out, 4, "headers in ", compiler->include_dir);
    print_indented(out, 4, "", compiler->reason);
}

static void print_survey(invocation *run, const survey *found) {
    output *out = &run->out;
    PRINT(out, "cuseam %s\n\n", format_library_version().text);
    if (found->gpu)
        PRINT(out, "A GPU is ready: %s, %s.\n", found->gpu->selector, found->gpu->name);
    else
        PRINT(out, "No GPU can be used, so \"any\" opens the host device. The reason:\n");
    print_indented(out, 2, "", found->no_gpu);

    PRINT(out, "\nPlugins\n%s", found->plugin_count ? "" : "  none\n");
    for (size_t i = 0; i < found->plugin_count; i++) print_plugin(out, &found->plugins[i], found->no_gpu);
    PRINT(out, "\nDevices\n");
    for (size_t i = 0; i < found->device_count; i++) print_device(out, &found->devices[i]);
    if (!found->plugin_count) return; /* the compilers and the cache are a plugin's */
    PRINT(out, "\nCompilers\n");
    for (size_t i = 0; i < found->compiler_count; i++) print_compiler(out, &found->compilers[i]);
    print_indented(out, 2, "none can be used: ", found->no_compiler);
    PRINT(out, "\n");
    describe_cache(run, &found->cache);
}

cuseam_status run_info(invocation *run) {
    survey found = {0};
    const cuseam_status status = gather(run->instance, &found);
    if (status == CUSEAM_OK) (run->request.json ? json_survey : print_survey)(run, &found);
    free(found.plugins);
    free(found.devices);
    free(found.compilers);
    return status;
}
