#include "module/lookup.h"

#include "module/demangle.h"

enum { MOST_KERNELS_LISTED = 24 };

static bool has_cxx_name(const char *symbol, const char *name) {
    declaration declared;
    return demangle(symbol, &declared) && declaration_has_name(&declared, name);
}

/* Adds to the message all kernels, or those that have `name`, with whole symbols to choose from. */
static cuseam_status list_kernels(const code_summary *summary, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < summary->kernel_count; i++) {
        const char *symbol = summary->kernels[i].name;
        if ((name && !has_cxx_name(symbol, name)) || ++count > MOST_KERNELS_LISTED) continue;
        declaration declared;
        seam_message_set("%s%s", seam_message(), count > 1 ? ", " : "");
        if (demangle(symbol, &declared))
            seam_message_set("%s%.300s [%.*s]", seam_message(), declared.text, name ? 2000 : 100, symbol);
        else
            seam_message_set("%s%.150s", seam_message(), symbol);
    }
    if (count > MOST_KERNELS_LISTED)
        seam_message_set("%s and %zu more", seam_message(), count - MOST_KERNELS_LISTED);
    return CUSEAM_ERROR_NOT_FOUND;
}

static cuseam_status explain_missing(const code_summary *summary, const char *name) {
    const char *advice = summary->kernels_known
                             ? "give a C++ kernel's name with its namespaces, or declare it extern \"C\"; a "
                               "template must be instantiated, or be among the source's name_expressions"
                             : "this code may hide the names of its C++ kernels, so give the symbol, declare "
                               "the kernel extern \"C\", or build it without compression";
    const char *ending = summary->kernels_known ? ". It has no kernels at all" : "";
    seam_message_set("the module has no kernel \"%.200s\"; %s%s", name, advice,
                     summary->kernel_count ? ". Its kernels are " : ending);
    return list_kernels(summary, NULL);
}

/* Leaves `kernel` as it is if there is no such symbol. */
static cuseam_status find_symbol(const driver *cu, CUmodule module, const char *symbol, CUfunction *kernel) {
    CUfunction found = NULL;
    const CUresult result = cu->module_function(&found, module, symbol);
    if (result == CUDA_ERROR_NOT_FOUND || (result == CUDA_ERROR_INVALID_VALUE && !*symbol)) return CUSEAM_OK;
    *kernel = found;
    return driver_check(cu, result, driver_name_module_function);
}

cuseam_status lookup_kernel(const driver *cu, CUmodule module, const code_summary *summary, const char **name,
                            CUfunction *kernel) {
    const char *wanted = *name;
    *kernel = NULL;
    CUSEAM_TRY(find_symbol(cu, module, wanted, kernel));
    if (*kernel) return CUSEAM_OK;
    for (size_t i = 0; i < summary->kernel_count; i++) {
        /* A fatbin may have a kernel for other GPUs alone, so the driver is asked for each. */
        const char *symbol = summary->kernels[i].name;
        CUfunction candidate = NULL;
        if (has_cxx_name(symbol, wanted)) CUSEAM_TRY(find_symbol(cu, module, symbol, &candidate));
        if (!candidate) continue;
        if (*kernel) {
            seam_message_set("several kernels are named \"%.200s\"; give one as it is spelled here, or its "
                             "symbol: ",
                             wanted);
            return list_kernels(summary, wanted);
        }
        *kernel = candidate;
        *name = symbol;
    }
    return *kernel ? CUSEAM_OK : explain_missing(summary, wanted);
}
