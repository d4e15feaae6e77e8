/* Finds a kernel by the name that a person would give it. */
#ifndef PLUGIN_MODULE_LOOKUP_H
#define PLUGIN_MODULE_LOOKUP_H

#include "device/backend.h"
#include "module/code.h"

/* `*name` is a symbol or a C++ name that only one kernel has, and becomes the symbol. The context is current.
 */
cuseam_status lookup_kernel(const driver *cu, CUmodule module, const code_summary *summary, const char **name,
                            CUfunction *kernel);

#endif
