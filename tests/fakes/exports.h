/* The symbols that the fake and the stub export: X(symbol, member, count, types). Lookup gives the rest. */
#ifndef FAKE_EXPORTS_H
#define FAKE_EXPORTS_H

#include "driver.h"

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

#define FAKE_EXPORTS_OF_11(X)                                                                                \
    X(cuInit, init, 1, (unsigned))                                                                           \
    X(cuDriverGetVersion, driver_version, 1, (int *))                                                        \
    X(cuGetErrorName, error_name, 2, (CUresult, const char **))                                              \
    X(cuGetErrorString, error_text, 2, (CUresult, const char **))

#if FAKE_VERSION < 12000
#define FAKE_EXPORTS FAKE_EXPORTS_OF_11
#else
#define FAKE_EXPORTS(X)                                                                                      \
    FAKE_EXPORTS_OF_11(X)                                                                                    \
    X(cuGetProcAddress_v2, lookup, 5,                                                                        \
      (const char *, void **, int, cuuint64_t, CUdriverProcAddressQueryResult *))
#endif

#endif
