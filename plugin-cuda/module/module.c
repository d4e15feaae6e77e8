/* Modules, and what is known of their kernels. A module's state is its code_summary. */
#include "base/arguments.h"
#include "device/slots.h"
#include "module/lookup.h"

static cuseam_status load_image(const gpu *device, const void *image, OpaqueCUmodule *module) {
    char log[4096] = "";
    CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};
    CUmodule loaded = NULL;
    const cuseam_status status = CU(device->cu, module_load, &loaded, image, SEAM_LENGTH(keys), keys, values);
    SEAM_SET_POINTER(*module, loaded);
    if (status != CUSEAM_ERROR_INVALID_CODE) return status;
    return SEAM_FAIL(status, "the code does not load on %s (%s, driver API %u.%u): %s%s%s", device->info.name,
                     device->info.arch, VERSION_PARTS(device->cu->library.version), seam_message(),
                     *log ? "\n" : "", log);
}

/* Compressed code hides its kernels from us, but not from the driver. */
static void learn_names(const driver *cu, const CUfunction *kernels, unsigned count, code_summary *summary) {
    code_summary learned = {.kernels_known = true};
    for (unsigned i = 0; i < count && learned.kernels_known; i++) {
        const char *name = NULL;
        code_kernel *kernel = cu->function_name(&name, kernels[i]) == CUDA_SUCCESS
                                  ? code_add_kernel(&learned, name, strlen(name))
                                  : NULL;
        if (kernel) kernel->parameter_count = -1;
        learned.kernels_known = kernel != NULL;
    }
    code_summary_free(learned.kernels_known ? summary : &learned);
    if (learned.kernels_known) *summary = learned;
}

/* The driver would load each kernel when it is first looked up. That returns at once, but then no stream goes
   on until all earlier work is done. A kernel that does not load here gives its error at its lookup. */
static void load_kernels(const driver *cu, CUmodule module, code_summary *summary) {
    unsigned count = 0;
    const bool can_list = cu->module_function_count && cu->module_functions && cu->function_load;
    CUfunction *kernels = can_list && cu->module_function_count(&count, module) == CUDA_SUCCESS && count
                              ? calloc(count, sizeof *kernels)
                              : NULL;
    const bool listed = kernels && cu->module_functions(kernels, count, module) == CUDA_SUCCESS;
    for (unsigned i = 0; listed && i < count; i++) (void)cu->function_load(kernels[i]);
    if (listed && !summary->kernels_known && cu->function_name) learn_names(cu, kernels, count, summary);
    free(kernels);
    for (size_t i = 0; !listed && i < summary->kernel_count; i++) {
        CUfunction kernel = NULL;
        (void)cu->module_function(&kernel, module, summary->kernels[i].name);
    }
}

static cuseam_status load_whole(const gpu *device, const void *image, code_summary *summary,
                                OpaqueCUmodule *module) {
    CUSEAM_TRY(load_image(device, image, module));
    if (IS_CUDA) load_kernels(device->cu, SEAM_POINTER(*module), summary);
    return CUSEAM_OK;
}

static cuseam_status load_in_context(const gpu *device, const void *image, code_summary *summary,
                                     OpaqueCUmodule *module) {
    RETURN_BESIDE_CAPTURES(device, load_whole(device, image, summary, module));
}

/* The driver reads text up to a zero byte, and binary code through aligned structs. */
static cuseam_status load(const gpu *device, const void *code, size_t size, code_summary *summary,
                          OpaqueCUmodule *module) {
    if (!summary->is_text && (uintptr_t)code % 16 == 0) return load_in_context(device, code, summary, module);
    char *copy = malloc(size + 1);
    if (!copy) return SEAM_NO_MEMORY("a module's code");
    memcpy(copy, code, size);
    copy[size] = '\0';
    const cuseam_status status = load_in_context(device, copy, summary, module);
    free(copy);
    return status;
}

static cuseam_status module_load(gpu *device, const void *code, uint64_t size, cuseam_plugin_module *module) {
    code_summary *summary = calloc(1, sizeof *summary);
    if (!summary) return SEAM_NO_MEMORY("a module");
    cuseam_status status = code_inspect(code, size, summary);
    if (status != CUSEAM_OK) goto free_state;
    if ((status = load(device, code, size, summary, &module->handle)) != CUSEAM_OK) goto free_summary;
    module->state = summary;
    return CUSEAM_OK;

free_summary:
    code_summary_free(summary);
free_state:
    free(summary);
    return status;
}

static cuseam_status module_destroy(gpu *device, const cuseam_plugin_module *module, bool forked) {
    code_summary_free(module->state);
    free(module->state);
    if (forked) return CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, CU(device->cu, module_unload, SEAM_POINTER(module->handle)));
}

/* The driver marks the end of the parameters by refusing the next index. */
static cuseam_status ask_parameters(const driver *cu, CUfunction kernel, cuseam_plugin_function *function) {
    for (size_t index = 0; index <= CUSEAM_PLUGIN_MAX_PARAMETERS; index++) {
        size_t offset = 0, size = 0;
        const CUresult result = cu->function_parameter(kernel, index, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE) {
            function->parameter_count = (int32_t)index;
            break;
        }
        CUSEAM_TRY(driver_check(cu, result, driver_name_function_parameter));
        if (index < CUSEAM_PLUGIN_MAX_PARAMETERS) function->parameter_sizes[index] = (uint32_t)size;
    }
    return CUSEAM_OK;
}

static void recall_parameters(const code_summary *summary, const char *name,
                              cuseam_plugin_function *function) {
    for (size_t i = 0; i < summary->kernel_count; i++) {
        const code_kernel *kernel = &summary->kernels[i];
        if (kernel->parameter_count > CUSEAM_PLUGIN_MAX_PARAMETERS || strcmp(kernel->name, name) != 0)
            continue;
        function->parameter_count = kernel->parameter_count;
        for (int32_t p = 0; p < kernel->parameter_count; p++)
            function->parameter_sizes[p] = kernel->parameter_sizes[p];
        return;
    }
}

static cuseam_status find_missing_stack(const driver *cu, CUfunction kernel,
                                        cuseam_plugin_function *function) {
    int needed = 0;
    size_t present = 0;
    if (function->struct_size < SEAM_SIZE_THROUGH(cuseam_plugin_function, stack_size) || !cu->limit_get ||
        !cu->limit_set)
        return CUSEAM_OK;
    CUSEAM_TRY(CU(cu, function_attribute, &needed, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel));
    if (needed > 0) CUSEAM_TRY(CU(cu, limit_get, &present, CU_LIMIT_STACK_SIZE));
    if ((size_t)needed > present) function->stack_size = (uint64_t)needed;
    return CUSEAM_OK;
}

static cuseam_status describe(const gpu *device, cuseam_plugin_function *function) {
    const driver *cu = device->cu;
    CUfunction kernel = SEAM_POINTER(function->handle);
    int threads = 0, fixed = 0, dynamic = 0;
    /* Before 12.4 the lookup itself has loaded the kernel. */
    if (cu->function_load) CUSEAM_TRY(CU(cu, function_load, kernel));
    CUSEAM_TRY(CU(cu, function_attribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    CUSEAM_TRY(CU(cu, function_attribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
    CUSEAM_TRY(CU(cu, function_attribute, &dynamic, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel));
    const int most =
        device_number(cu, device->device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - fixed;
    function->max_block_threads = (uint32_t)threads;
    function->shared_size = (uint32_t)dynamic;
    function->max_shared_size = (uint32_t)(cu->function_set_attribute && most > dynamic ? most : dynamic);
    function->parameter_count = -1;
    CUSEAM_TRY(find_missing_stack(cu, kernel, function));
    return cu->function_parameter ? ask_parameters(cu, kernel, function) : CUSEAM_OK;
}

static cuseam_status find_function(const gpu *device, const cuseam_plugin_module *module, const char *name,
                                   cuseam_plugin_function *function) {
    CUfunction kernel = NULL;
    CUSEAM_TRY(lookup_kernel(device->cu, SEAM_POINTER(module->handle), module->state, &name, &kernel));
    SEAM_SET_POINTER(function->handle, kernel);
    CUSEAM_TRY(describe(device, function));
    if (function->parameter_count < 0) recall_parameters(module->state, name, function);
    return CUSEAM_OK;
}

static cuseam_status module_function(gpu *device, const cuseam_plugin_module *module, const char *name,
                                     cuseam_plugin_function *function) {
    RETURN_BESIDE_CAPTURES(device, find_function(device, module, name, function));
}

static cuseam_status find_global(const driver *cu, CUmodule module, const char *name,
                                 OpaqueCUdeviceptr *pointer, uint64_t *size) {
    CUdeviceptr address = 0;
    size_t length = 0;
    const CUresult result = cu->module_global(&address, &length, module, name);
    if (result == CUDA_ERROR_NOT_FOUND)
        return SEAM_FAIL(
            CUSEAM_ERROR_NOT_FOUND,
            "the module has no global \"%.200s\"; one in a namespace needs a name expression, such as "
            "\"&space::name\"",
            name);
    SEAM_SET_BITS(*pointer, address);
    *size = length;
    return driver_check(cu, result, driver_name_module_global);
}

static cuseam_status module_global(gpu *device, const cuseam_plugin_module *module, const char *name,
                                   OpaqueCUdeviceptr *pointer, uint64_t *size) {
    RETURN_BESIDE_CAPTURES(device,
                           find_global(device->cu, SEAM_POINTER(module->handle), name, pointer, size));
}

static cuseam_status borrow(const gpu *device, cuseam_plugin_function *function) {
    const driver *cu = device->cu;
    CUSEAM_TRY(describe(device, function));
    if (cu->function_name &&
        cu->function_name(&function->name, SEAM_POINTER(function->handle)) != CUDA_SUCCESS)
        function->name = NULL;
    return CUSEAM_OK;
}

static cuseam_status function_borrow(gpu *device, cuseam_plugin_function *function) {
    RETURN_BESIDE_CAPTURES(device, borrow(device, function));
}

void module_slots(cuseam_plugin_table *table) {
    table->module_load = module_load;
    table->module_destroy = module_destroy;
    table->module_function = module_function;
    table->module_global = module_global;
    table->function_borrow = function_borrow;
}
