#include "base/os/loaded_library.h"

#include <dlfcn.h>

seam_library *seam_library_find_loaded(const char *name) {
    seam_library *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
    if (!library) (void)dlerror(); /* or the program's next call of it would report this miss */
    return library;
}
