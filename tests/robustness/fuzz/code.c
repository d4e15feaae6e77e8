/* Cubins, fatbins and PTX. */
#include "module/code.h"
#include "module/demangle.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    code_summary summary;
    if (code_inspect(data, size, &summary) != CUSEAM_OK) {
        assert(!summary.kernels);
        return 0;
    }
    for (size_t i = 0; i < summary.kernel_count; i++) {
        const code_kernel *kernel = &summary.kernels[i];
        assert(strlen(kernel->name) <= size && kernel->parameter_count >= -1);
        declaration declared;
        assert(!demangle(kernel->name, &declared) || declaration_has_name(&declared, declared.text) ||
               declared.text[0] == ':');
        assert(i == 0 || strcmp(kernel[-1].name, kernel->name) < 0);
        for (int32_t k = 0; k < kernel->parameter_count; k++) assert(kernel->parameter_sizes[k] > 0);
    }
    code_summary_free(&summary);
    return 0;
}
