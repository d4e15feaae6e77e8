/* Shared libraries. */
#ifndef SEAM_OS_LIBRARY_H
#define SEAM_OS_LIBRARY_H

#include <cuseam/interop.h>

typedef struct seam_library seam_library;

/* Loads a file, after checking that it is a whole library for this machine: the loader crashes on a
   truncated one. CUSEAM_ERROR_NOT_FOUND means that the file is absent or unusable, and the message says
   which; any other failure may pass. */
cuseam_status seam_library_open(const char *path, seam_library **library);
/* Loads a bare name from the system's places, which on Windows are System32 alone. Fails likewise. */
cuseam_status seam_library_open_system(const char *name, seam_library **library);
void seam_library_close(seam_library *library);

/* Null if it is not exported. */
cuseam_native_function seam_library_function(seam_library *library, const char *name);

/* These give an absolute path for free(). */
cuseam_status seam_library_path(seam_library *library, char **path);
/* The shared library or the program that this code is linked into. */
cuseam_status seam_own_path(char **path);
cuseam_status seam_program_path(char **path);

#endif
