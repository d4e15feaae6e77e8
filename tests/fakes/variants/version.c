/* All that differs between the fake drivers. FAKE_VERSION comes from the build. */
#include "control.h"
#include "exports.h"

const int fake_version = FAKE_VERSION;

#define X(symbol, member, count, types)                                                                      \
    EXPORTED CUresult symbol(FAKE_PARAMETERS_##count types) {                                                \
        return fake_entry_##member(FAKE_ARGUMENTS_##count);                                                  \
    }
FAKE_EXPORTS(X)

EXPORTED const fake_control *fake_driver_control(void) {
    return fake_controls();
}
