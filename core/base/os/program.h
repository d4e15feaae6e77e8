/* What a whole program needs of the OS. The command uses it; the libraries do not. */
#ifndef SEAM_OS_PROGRAM_H
#define SEAM_OS_PROGRAM_H

#include <cuseam/status.h>

/* Call it first, with main's arguments. After it they are UTF-8 and end with a null, standard output
   carries bytes unchanged, and a write to a closed pipe or past a size limit fails and does not kill. */
cuseam_status seam_program_start(char ***arguments);

/* Makes the file hold exactly these bytes, or leaves it as it was. A link is followed, and a device or a
   pipe is written to in place. */
cuseam_status seam_file_write(const char *path, const void *bytes, size_t size);

#endif
