/* Compiles with HANDLE as OpaqueCUstream, and with no other kind. */
#include <cuseam/cuseam.h>

cuseam_status wait_for(cuseam_device *device, HANDLE handle) {
    return cuseam_stream_sync(device, handle);
}
