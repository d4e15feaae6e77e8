/* Dependency files, as `cc -MD -MP` writes them. */
#ifndef SEAM_CLI_DEPFILE_H
#define SEAM_CLI_DEPFILE_H

#include "base/list.h"

/* Appends a rule that `output` depends on `files`, of which the first is the source, and an empty rule for
   each header, so that Make goes on when one is removed. Fails with base's message. */
cuseam_status depfile_format(const char *output, const seam_names *files, seam_text *text);

#endif
