/* Shared libraries that the process has loaded already. */
#ifndef SEAM_OS_LOADED_LIBRARY_H
#define SEAM_OS_LOADED_LIBRARY_H

#include "base/os/library.h"

/* Finds one by the ASCII name under which others link to it, wherever it was loaded from, and keeps it
   loaded. Null if there is none. */
seam_library *seam_library_find_loaded(const char *name);

#endif
