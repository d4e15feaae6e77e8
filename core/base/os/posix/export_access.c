#include "base/os/export_access.h"

cuseam_status seam_export_access(void **attributes) {
    *attributes = NULL;
    return CUSEAM_OK;
}
