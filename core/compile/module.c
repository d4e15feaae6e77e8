#include "compile/binary.h"
#include "device/room.h"
#include "device/wait.h"
#include "memory/memory.h"
#include "stream/stream.h"
#include "work/function.h"

typedef struct module_record {
    seam_object object;
    cuseam_plugin_module loaded;
    uint64_t code_size;
    size_t name_count;
    cuseam_plugin_name names[]; /* their text follows them in this block */
} module_record;

static cuseam_status release_module(cuseam_device *device, seam_object *object) {
    return SEAM_CALL(device, module_destroy, &((module_record *)object)->loaded,
                     seam_forked(device) || object->stale);
}

static uint64_t size_of_module(const seam_object *object) {
    return ((const module_record *)object)->code_size;
}

static const seam_kind module_kind = {.name = "module",
                                      .is_used_by_work = true,
                                      .cost = SEAM_COST_WHEN_IDLE,
                                      .size_of = size_of_module,
                                      .release = release_module};
static const seam_kind global_kind = {.name = "global", .is_memory = true};
const seam_kind seam_function_kind = {
    .name = "function",
    .hint = "a kernel goes with its module, and another library's needs cuseam_function_borrow"};

/* Copies text to the free part of a block, and moves that on. */
static const char *append(char **space, const char *text) {
    const size_t size = strlen(text) + 1;
    const char *copy = memcpy(*space, text, size);
    *space += size;
    return copy;
}

/* The driver holds up every thread while it waits for the device, so that wait is made first. */
static cuseam_status load_when_idle(cuseam_device *device, const void *code, uint64_t size,
                                    cuseam_plugin_module *loaded) {
    cuseam_status status;
    seam_shortage shortage = {0};
    do {
        seam_gate_close(device);
        status = SEAM_CALL(device, module_load, code, size, loaded);
        seam_gate_open(device->context);
    } while (status == CUSEAM_ERROR_OUT_OF_MEMORY && seam_make_room(device, &shortage));
    return status;
}

/* Otherwise the kernel's first launch would wait for the device, and hold up every thread. */
static cuseam_status reserve_stack(cuseam_device *device, const cuseam_plugin_function *found,
                                   const char *name) {
    cuseam_status status;
    seam_shortage shortage = {0};
    if (!found->stack_size || !device->table->stack_reserve) return CUSEAM_OK;
    do {
        seam_gate_close(device);
        status = SEAM_CALL(device, stack_reserve, found->stack_size);
        seam_gate_open(device->context);
    } while (status == CUSEAM_ERROR_OUT_OF_MEMORY && seam_make_room(device, &shortage));
    /* The lookup itself is good, and the launch will say what is wrong. */
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return status;
    seam_log(device->options, CUSEAM_LOG_WARNING,
             "kernel \"%.200s\" needs a stack of %" PRIu64
             " bytes for each thread, which could not be reserved: %s",
             name, found->stack_size, seam_message());
    return CUSEAM_OK;
}

static cuseam_status load(cuseam_device *device, const void *code, uint64_t size,
                          const cuseam_plugin_name *names, size_t name_count, OpaqueCUmodule *module) {
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    size_t block_size = sizeof(module_record) + name_count * sizeof *names;
    for (size_t i = 0; i < name_count; i++)
        block_size += strlen(names[i].expression) + strlen(names[i].lowered) + 2;
    module_record *record = seam_object_new(&module_kind, block_size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;

    char *space = (char *)(record->names + name_count);
    record->name_count = name_count;
    for (size_t i = 0; i < name_count; i++) {
        record->names[i].expression = append(&space, names[i].expression);
        record->names[i].lowered = append(&space, names[i].lowered);
    }
    record->code_size = size;
    record->loaded.struct_size = sizeof record->loaded;
    const cuseam_status status = load_when_idle(device, code, size, &record->loaded);
    return seam_object_keep(device, &record->object, status, record->loaded.handle.bytes, module->bytes);
}

cuseam_status cuseam_module_load(cuseam_device *device, const void *code, uint64_t size,
                                 OpaqueCUmodule *module) {
    SEAM_OUTPUT(module);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(code);
    if (size == 0) return SEAM_INVALID("%s: the size is 0", __func__);
    if (size > CUSEAM_MAX_CODE_SIZE)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "code of %" PRIu64 " bytes is past the limit of %" PRIu64, size,
                         CUSEAM_MAX_CODE_SIZE);
    return load(device, code, size, NULL, 0, module);
}

cuseam_status cuseam_module_load_binary(cuseam_device *device, cuseam_binary *binary,
                                        OpaqueCUmodule *module) {
    SEAM_OUTPUT(module);
    SEAM_ENTER(device);
    if (!seam_binary_get(device->instance, binary)) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    if (strcmp(binary->plugin->name, device->plugin->name) != 0)
        return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                         "the binary is for \"%s\", not for %s; compile it for this device",
                         binary->plugin->name, device->info.selector);
    const cuseam_plugin_binary *result = binary->result;
    return load(device, result->info->code, result->info->code_size, result->names, result->name_count,
                module);
}

cuseam_status cuseam_module_compile(cuseam_device *device, const cuseam_source *source,
                                    OpaqueCUmodule *module) {
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    cuseam_binary *binary;
    SEAM_OUTPUT(module);
    SEAM_ENTER(device);
    CUSEAM_TRY(cuseam_compile(device->instance, source, &target, &binary));
    const cuseam_status status = cuseam_module_load_binary(device, binary, module);
    cuseam_binary_destroy(device->instance, binary);
    return status;
}

cuseam_status cuseam_module_destroy(cuseam_device *device, OpaqueCUmodule module) {
    return seam_object_destroy(device, &module_kind, SEAM_BITS(module), __func__);
}

cuseam_status cuseam_module_destroy_async(cuseam_device *device, OpaqueCUmodule module,
                                          OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &module_kind, SEAM_BITS(module), stream, __func__);
}

static const char *symbol_of(const module_record *module, const char *name) {
    const char *lowered = seam_lowered_name(module->names, module->name_count, name);
    return lowered ? lowered : name;
}

/* Adds the name expressions, which the plugin does not know, to its message about a missing name. */
static cuseam_status list_expressions(const module_record *module, cuseam_status status) {
    for (size_t i = 0; status == CUSEAM_ERROR_NOT_FOUND && i < module->name_count && i < 32; i++)
        seam_message_set("%s%s\"%s\"", seam_message(), i ? ", " : ". Its name expressions are ",
                         module->names[i].expression);
    return status;
}

/* A module's kernel replaces a borrowed one with the same bits, whose owner has unloaded it. */
static cuseam_status add_function(cuseam_device *device, const cuseam_plugin_function *found,
                                  const char *name, seam_object *module) {
    CUSEAM_TRY(reserve_stack(device, found, name));
    const bool known = found->parameter_count >= 0 && found->parameter_count <= CUSEAM_PLUGIN_MAX_PARAMETERS;
    const size_t sizes = known ? (size_t)found->parameter_count * sizeof(uint32_t) : 0;
    seam_function *function =
        seam_object_new(&seam_function_kind, sizeof *function + sizes + strlen(name) + 1);
    if (!function) return CUSEAM_ERROR_OUT_OF_MEMORY;
    function->object.bits = SEAM_BITS(found->handle);
    function->object.borrowed = !module;
    function->parameter_count = known ? found->parameter_count : -1;
    function->max_block_threads = found->max_block_threads;
    function->shared_size = found->shared_size;
    function->max_shared_size = found->max_shared_size;
    memcpy(function->parameter_sizes, found->parameter_sizes, sizes);
    char *space = (char *)function->parameter_sizes + sizes;
    function->name = append(&space, name);

    const seam_object *present = seam_registry_add_once(&device->registry, &function->object, module);
    if (present == &function->object) return CUSEAM_OK;
    if (module && present->parent != module)
        seam_registry_add(&device->registry, &function->object, module);
    else
        free(function);
    return CUSEAM_OK;
}

cuseam_status cuseam_module_function(cuseam_device *device, OpaqueCUmodule module, const char *name,
                                     OpaqueCUfunction *function) {
    uint32_t sizes[CUSEAM_PLUGIN_MAX_PARAMETERS];
    cuseam_plugin_function found = {.struct_size = sizeof found, .parameter_sizes = sizes};
    SEAM_OUTPUT(function);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(name);
    module_record *record = seam_object_get(device, &module_kind, SEAM_BITS(module));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    const char *symbol = symbol_of(record, name);
    CUSEAM_TRY(list_expressions(record, SEAM_CALL(device, module_function, &record->loaded, symbol, &found)));
    CUSEAM_TRY(add_function(device, &found, name, &record->object));
    *function = found.handle;
    return CUSEAM_OK;
}

cuseam_status cuseam_module_global(cuseam_device *device, OpaqueCUmodule module, const char *name,
                                   OpaqueCUdeviceptr *pointer, uint64_t *size) {
    OpaqueCUdeviceptr base = {{0}};
    uint64_t length = 0;
    if (size) *size = 0;
    SEAM_OUTPUT(pointer);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(name);
    module_record *record = seam_object_get(device, &module_kind, SEAM_BITS(module));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    const char *symbol = symbol_of(record, name);
    CUSEAM_TRY(
        list_expressions(record, SEAM_CALL(device, module_global, &record->loaded, symbol, &base, &length)));

    seam_memory *memory = seam_memory_new(CUSEAM_MEMORY_GLOBAL, length);
    if (!memory) return CUSEAM_ERROR_OUT_OF_MEMORY;
    seam_object *object = &memory->span.object;
    object->kind = &global_kind;
    memory->info.base = base;
    seam_memory_set_span(memory);
    if (seam_registry_add_once(&device->registry, object, &record->object) != object) free(memory);
    *pointer = base;
    if (size) *size = length;
    return CUSEAM_OK;
}

cuseam_status cuseam_function_borrow(cuseam_device *device, OpaqueCUfunction function) {
    uint32_t sizes[CUSEAM_PLUGIN_MAX_PARAMETERS];
    cuseam_plugin_function found = {
        .struct_size = sizeof found, .handle = function, .parameter_sizes = sizes};
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_KERNELS));
    if (CUSEAM_IS_NULL(function))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "the function to borrow is null");
    if (seam_registry_lend(&device->registry, &seam_function_kind, SEAM_BITS(function))) return CUSEAM_OK;
    CUSEAM_TRY(SEAM_CALL(device, function_borrow, &found));
    return add_function(device, &found, found.name ? found.name : "a borrowed kernel", NULL);
}

cuseam_status cuseam_function_forget(cuseam_device *device, OpaqueCUfunction function) {
    if (CUSEAM_IS_NULL(function)) return CUSEAM_OK;
    SEAM_ENTER_EVEN_IF_LOST(device);
    if (seam_forked(device)) return CUSEAM_OK;
    const seam_function *record = seam_object_get(device, &seam_function_kind, SEAM_BITS(function));
    if (record && !record->object.borrowed && !record->object.loans)
        return SEAM_INVALID("kernel \"%s\" is not borrowed; it goes with cuseam_module_destroy",
                            record->name);
    return seam_object_destroy(device, &seam_function_kind, SEAM_BITS(function), __func__);
}
