/* Each function must compile to the same instructions with and without PLAIN. */
#include <cuseam/native.h>

#ifdef PLAIN
#define CONVERSIONS(type)                                                                                    \
    type to_##type(type native) {                                                                            \
        return native;                                                                                       \
    }                                                                                                        \
    type from_##type(type native) {                                                                          \
        return native;                                                                                       \
    }
#elif defined(WRAPPED)
#define CONVERSIONS(type)                                                                                    \
    type to_##type(Opaque##type opaque) {                                                                    \
        return cuseam::handle(opaque);                                                                       \
    }                                                                                                        \
    Opaque##type from_##type(type native) {                                                                  \
        return cuseam::handle<Opaque##type>(native);                                                         \
    }
#else
#define CONVERSIONS(type)                                                                                    \
    type to_##type(Opaque##type opaque) {                                                                    \
        return CUSEAM_TO_NATIVE(opaque);                                                                     \
    }                                                                                                        \
    Opaque##type from_##type(type native) {                                                                  \
        return CUSEAM_FROM_NATIVE(type, native);                                                             \
    }
#endif

CONVERSIONS(CUdevice)
CONVERSIONS(CUcontext)
CONVERSIONS(CUdeviceptr)
CONVERSIONS(CUmemGenericAllocationHandle)
CONVERSIONS(CUstream)
CONVERSIONS(CUevent)
CONVERSIONS(CUmodule)
CONVERSIONS(CUfunction)
CONVERSIONS(CUgraphExec)
CONVERSIONS(CUexternalMemory)
CONVERSIONS(CUexternalSemaphore)
CONVERSIONS(CUgraphicsResource)
CONVERSIONS(CUmipmappedArray)
CONVERSIONS(CUarray)
CONVERSIONS(CUsurfObject)
CONVERSIONS(CUtexObject)
