/* The driver's linker. The fake runs no GPU code, so it resolves nothing: the result is the first input. */
#include "driver.h"

typedef struct link_state {
    object object;
    void *first;
    size_t first_size;
} link_state;

static void drop_link(object *dropped) {
    free(((link_state *)dropped)->first);
}

CUresult cu_link_create(unsigned count, CUjit_option *options, void **values, CUlinkState *handle) {
    if (count && (!options || !values)) return CUDA_ERROR_INVALID_VALUE;
    *handle = object_create(KIND_link, sizeof(link_state), context_current(), drop_link);
    return *handle ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cu_link_add(CUlinkState handle, CUjitInputType type, void *data, size_t size, const char *name,
                     unsigned count, CUjit_option *options, void **values) {
    (void)name, (void)count, (void)options, (void)values;
    REQUIRE(link_state, state, link, handle);
    if (size < 4) return CUDA_ERROR_INVALID_VALUE;
    if (type == CU_JIT_INPUT_PTX && (((const char *)data)[size - 1] || !strstr(data, ".version")))
        return CUDA_ERROR_INVALID_PTX;
    if (type == CU_JIT_INPUT_CUBIN && memcmp(data, "\177ELF", 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
    if (state->first) return CUDA_SUCCESS;
    state->first = malloc(size);
    if (!state->first) return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(state->first, data, size);
    state->first_size = size;
    return CUDA_SUCCESS;
}

CUresult cu_link_complete(CUlinkState handle, void **code, size_t *size) {
    REQUIRE(link_state, state, link, handle);
    *code = state->first;
    *size = state->first_size;
    return state->first ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_link_destroy(CUlinkState handle) {
    return object_destroy_handle(KIND_link, handle);
}
