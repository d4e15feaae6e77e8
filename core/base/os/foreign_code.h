/* Running a library that takes liberties with its process, as a compiler does. */
#ifndef SEAM_OS_FOREIGN_CODE_H
#define SEAM_OS_FOREIGN_CODE_H

#include <cuseam/status.h>

typedef cuseam_status (*seam_task)(void *argument);

/* Waits for `task` on a thread that has a large stack and takes none of the program's signals. Gives its
   status, and its message if it fails. */
cuseam_status seam_run_on_large_stack(seam_task task, void *argument);

/* Runs `task`, which may replace the handlers of SIGINT, SIGTERM and SIGXFSZ and put them back without
   their flags and masks. Those are then restored. */
cuseam_status seam_run_keeping_signal_flags(seam_task task, void *argument);

/* Runs `task`, which may lift the soft limit on CPU time to the hard one, and set the locale for numbers to
 * "C". Both are then set back. */
cuseam_status seam_run_keeping_settings(seam_task task, void *argument);

/* Creates a private folder with a new name among the temporary files, and gives its path for free(). */
cuseam_status seam_scratch_folder_create(char **path);

#endif
