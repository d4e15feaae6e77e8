#include "base/os/loaded_library.h"

#include "base/os/win32/system.h"

seam_library *seam_library_find_loaded(const char *name) {
    HMODULE module = NULL;
    return GetModuleHandleExA(0, name, &module) ? (seam_library *)module : NULL;
}
