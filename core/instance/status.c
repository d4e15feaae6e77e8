#include "base/message.h"

uint32_t cuseam_version(void) {
    return CUSEAM_VERSION;
}

const char *cuseam_status_name(cuseam_status status) {
#define X(name, value, meaning) [value] = #name,
    static const char *const names[] = {CUSEAM_STATUS_LIST(X)};
#undef X
    return status >= 0 && (size_t)status < SEAM_LENGTH(names) ? names[status] : "an unknown cuseam status";
}

const char *cuseam_last_error(void) {
    return seam_message();
}

cuseam_status cuseam_set_last_error(cuseam_status status, const char *message) {
    return SEAM_FAIL(status, "%s", message ? message : cuseam_status_name(status));
}
