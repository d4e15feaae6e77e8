/* Modules, their kernels and their globals. */
#include "driver.h"

typedef struct global {
    struct global *next;
    range *memory;
    char name[];
} global;

static fake_twin *twins;

void fake_twin_add(fake_twin *twin) {
    twin->next = twins;
    twins = twin;
}

static const fake_twin *find_twin(const function *kernel) {
    const uint32_t count = kernel->shape.parameter_count;
    for (const fake_twin *twin = twins; twin && count <= FAKE_MAX_PARAMETERS; twin = twin->next) {
        bool fits = strcmp(twin->symbol, kernel->name) == 0 && twin->sizes[count] == 0;
        for (uint32_t i = 0; fits && i < count; i++) fits = twin->sizes[i] == kernel->shape.sizes[i];
        if (fits) return twin;
    }
    return NULL;
}

CUresult module_add_kernel(module *to, const char *name, size_t length, const kernel_shape *shape) {
    function *added = object_create(KIND_function, sizeof *added + length + 1, to->object.owner, NULL);
    if (!added) return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(added->name, name, length);
    added->module = to;
    added->shape = *shape;
    if (!shape->max_threads) added->shape.max_threads = MAX_BLOCK_THREADS;
    added->max_dynamic_shared = DEFAULT_SHARED - (uint32_t)smaller(shape->static_shared, DEFAULT_SHARED);
    added->twin = find_twin(added);
    added->next = to->functions;
    to->functions = added;
    return CUDA_SUCCESS;
}

unsigned char *module_add_global(module *to, const char *name, size_t length, uint64_t size) {
    global *added = calloc(1, sizeof *added + length + 1);
    range *memory = added ? memory_create(RANGE_GLOBAL, size) : NULL;
    if (!memory) {
        free(added);
        return NULL;
    }
    memcpy(added->name, name, length);
    added->memory = memory;
    added->next = to->globals;
    to->globals = added;
    return memset(memory->bytes, 0, size);
}

static void drop_module(object *dropped) {
    module *loaded = (module *)dropped;
    for (function *each = loaded->functions, *next; each; each = next) {
        next = each->next;
        object_destroy(each);
    }
    for (global *each = loaded->globals, *next; each; each = next) {
        next = each->next;
        object_destroy(each->memory);
        free(each);
    }
}

/* Takes the first entry of one kind that suits the device. Compressed entries are passed over. */
static CUresult read_entries(module *loaded, const unsigned char *image, bool wants_ptx) {
    enum { PTX = 1, COMPRESSED = 0x2000 | 0x8000 };
    struct {
        uint32_t magic;
        uint16_t version, header_size;
        uint64_t size;
    } header;
    struct {
        uint16_t type, version;
        uint32_t header_size;
        uint64_t size;
        uint32_t unused[6];
        uint64_t flags;
    } part;
    memcpy(&header, image, sizeof header);
    image += header.header_size;
    for (uint64_t at = 0; at + sizeof part <= header.size; at += part.header_size + part.size) {
        memcpy(&part, image + at, sizeof part);
        if (part.header_size < sizeof part || part.size > header.size) return CUDA_ERROR_INVALID_IMAGE;
        if ((part.flags & COMPRESSED) || (part.type == PTX) != wants_ptx) continue;
        const unsigned char *code = image + at + part.header_size;
        const CUresult result =
            part.type == PTX ? module_read_ptx(loaded, (const char *)code) : module_read_cubin(loaded, code);
        if (result != CUDA_ERROR_NO_BINARY_FOR_GPU) return result;
    }
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static CUresult read_fatbin(module *loaded, const unsigned char *image) {
    const CUresult result = read_entries(loaded, image, false);
    return result == CUDA_ERROR_NO_BINARY_FOR_GPU ? read_entries(loaded, image, true) : result;
}

static CUresult read_image(module *loaded, const void *image) {
    if (strncmp(image, "\177ELF", 4) == 0) return module_read_cubin(loaded, image);
    return strncmp(image, "\x50\xed\x55\xba", 4) == 0 ? read_fatbin(loaded, image)
                                                      : module_read_ptx(loaded, image);
}

static void write_error_log(const char *text, unsigned count, const CUjit_option *options, void **values) {
    char *log = NULL;
    size_t size = 0;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = (uintptr_t)values[i];
    }
    if (log) (void)snprintf(log, size, "%s", text);
}

CUresult cu_module_load(CUmodule *handle, const void *image, unsigned count, CUjit_option *options,
                        void **values) {
    if (!image) return CUDA_ERROR_INVALID_VALUE;
    TRY(context_freeze(context_current()));
    module *loaded = object_create(KIND_module, sizeof *loaded, context_current(), drop_module);
    if (!loaded) return CUDA_ERROR_OUT_OF_MEMORY;
    const CUresult result = read_image(loaded, image);
    write_error_log(loaded->problem, count, options, values);
    if (result == CUDA_SUCCESS)
        *handle = (CUmodule)loaded;
    else
        object_destroy(loaded);
    return result;
}

CUresult cu_module_load_plain(CUmodule *handle, const void *image) {
    return cu_module_load(handle, image, 0, NULL, NULL);
}

CUresult cu_module_unload(CUmodule handle) {
    TRY(context_wait(context_current()));
    TRY(context_freeze(context_current())); /* for the work that was queued meanwhile */
    return object_destroy_handle(KIND_module, handle);
}

CUresult cu_module_function(CUfunction *found, CUmodule handle, const char *name) {
    REQUIRE(module, loaded, module, handle);
    function *kernel = loaded->functions;
    while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
    if (!kernel) return CUDA_ERROR_NOT_FOUND;
    if (!kernel->was_looked_up) TRY(context_add_barrier(kernel->object.owner));
    kernel->was_looked_up = true;
    *found = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

static const range *find_global(const module *loaded, const char *name) {
    const global *found = loaded->globals;
    while (found && strcmp(found->name, name) != 0) found = found->next;
    return found ? found->memory : NULL;
}

CUresult cu_module_global(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name) {
    REQUIRE(module, loaded, module, handle);
    const range *memory = find_global(loaded, name);
    return memory ? cu_address_range(address, size, memory->base) : CUDA_ERROR_NOT_FOUND;
}

void *fake_global(const fake_launch *launch, const char *symbol) {
    const range *memory = find_global(launch->function->module, symbol);
    if (!memory) fake_illegal_access(launch);
    return memory ? memory->bytes : NULL;
}

/* Asking for an attribute loads the kernel, which is how drivers before 12.4 are made to. */
CUresult cu_function_attribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
    REQUIRE(function, kernel, function, handle);
    kernel->is_loaded = true;
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = (int)kernel->shape.max_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = (int)kernel->shape.static_shared; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = (int)kernel->max_dynamic_shared; break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = (int)kernel->shape.stack_size; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = 32; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        *value = (int)kernel->shape.cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
        break;
    default: *value = 0;
    }
    return (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_function_set_attribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    REQUIRE(function, kernel, function, handle);
    const int most = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        kernel->allows_large_clusters = value != 0;
    else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
             value <= most - (int)kernel->shape.static_shared)
        kernel->max_dynamic_shared = (uint32_t)value;
    else if (attribute != CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cu_function_name(const char **name, CUfunction handle) {
    REQUIRE(function, kernel, function, handle);
    *name = kernel->name;
    return CUDA_SUCCESS;
}

CUresult cu_function_parameter(CUfunction handle, size_t index, size_t *offset, size_t *size) {
    REQUIRE(function, kernel, function, handle);
    if (index >= kernel->shape.parameter_count) return CUDA_ERROR_INVALID_VALUE;
    *offset = kernel->shape.offsets[index];
    if (size) *size = kernel->shape.sizes[index];
    return CUDA_SUCCESS;
}

CUresult cu_function_load(CUfunction handle) {
    REQUIRE(function, kernel, function, handle);
    kernel->is_loaded = true;
    return CUDA_SUCCESS;
}
