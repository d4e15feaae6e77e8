/* Reads compiled code: a cubin, a fatbin or PTX. It needs no SDK and trusts no byte. */
#ifndef PLUGIN_MODULE_CODE_H
#define PLUGIN_MODULE_CODE_H

#include <cuseam/status.h>

typedef struct code_kernel {
    char *name;
    int32_t parameter_count; /* -1 if the code does not say */
    uint32_t *parameter_sizes;
} code_kernel;

typedef struct code_summary {
    bool is_text; /* PTX, which the driver reads up to a zero byte */
    code_kernel *kernels;
    size_t kernel_count;
    bool kernels_known; /* false where the code hides them, as a compressed fatbin does */
} code_summary;

/* Gives CUSEAM_ERROR_INVALID_CODE if the driver, which takes no size, would read past `size`. */
cuseam_status code_inspect(const void *code, size_t size, code_summary *summary);
void code_summary_free(code_summary *summary);

/* Appends a kernel without parameters. Gives null when out of memory. */
code_kernel *code_add_kernel(code_summary *summary, const void *name, size_t length);

#endif
