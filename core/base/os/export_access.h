/* Who may use the memory that a driver exports. */
#ifndef SEAM_OS_EXPORT_ACCESS_H
#define SEAM_OS_EXPORT_ACCESS_H

#include <cuseam/status.h>

/* On Windows, gives OBJECT_ATTRIBUTES that admit this user alone; they last as long as this library, since a
   driver may keep the pointer. Gives null where having the descriptor is the only right needed. */
cuseam_status seam_export_access(void **attributes);

#endif
