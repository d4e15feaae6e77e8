/* The toolkit's link-time stub: every call gives 34 and writes no output. */
#include "exports.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define X(symbol, member, count, types)                                                                      \
    EXPORTED CUresult symbol(FAKE_PARAMETERS_##count types) {                                                \
        return CUDA_ERROR_STUB_LIBRARY;                                                                      \
    }
FAKE_EXPORTS(X)
