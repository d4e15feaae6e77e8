/* Compiled as C and as C++. With no WRONG it must compile without a warning. With WRONG set to a case's
   number it must not, and the error must match the pattern beside that case: C's, then C++'s. */
#include <cuseam/native.h>

/* As nvrtc.h, which some SDK packages lack, would declare it. */
int nvrtcVersion(int *major, int *minor);

cuseam_status use(cuseam_device *gpu, OpaqueCUevent event, OpaqueCUdeviceptr memory, CUevent raw_event,
                  CUdevice raw_device);

cuseam_status use(cuseam_device *gpu, OpaqueCUevent event, OpaqueCUdeviceptr memory, CUevent raw_event,
                  CUdevice raw_device) {
    PFN_cuMemAlloc_v3020 allocate;
    int (*version)(int *, int *);
    CUdeviceptr address = CUSEAM_TO_NATIVE(memory);
    cuseam_status status;
    CUSEAM_TRY(CUSEAM_DRIVER_FUNCTION(gpu, cuMemAlloc, 3020, &allocate));
    CUSEAM_TRY(CUSEAM_NVRTC_FUNCTION(gpu, nvrtcVersion, 0, &version));
    CUSEAM_TRY(CUSEAM_LIBRARY_FUNCTION(gpu, "nvrtc", 12, nvrtcVersion, &version));
    CUSEAM_TRY(cuseam_event_borrow(gpu, CUSEAM_FROM_NATIVE(CUevent, raw_event)));
    CUSEAM_CONTEXT_SCOPE(gpu, status){
        CUSEAM_CONTEXT_SCOPE(gpu, status){if (CUSEAM_TO_NATIVE(event) == raw_event && raw_device == 0) break;
    status = CUSEAM_NATIVE_STATUS(gpu, allocate(&address, 1));
}
}
#ifndef WRONG
#elif WRONG == 1  /* C: generic|controlling  C++: wrong kind */
(void)CUSEAM_FROM_NATIVE(CUstream, raw_event);
#elif WRONG == 2  /* C: generic|controlling  C++: wrong kind */
(void)CUSEAM_FROM_NATIVE(CUdeviceptr, raw_device);
#elif WRONG == 3  /* C: generic|controlling  C++: wrong kind */
(void)CUSEAM_FROM_NATIVE(CUevent, event);
#elif WRONG == 4  /* C: generic|controlling  C++: no matching function.*cuseam_to_native_ */
(void)CUSEAM_TO_NATIVE(raw_event);
#elif WRONG == 5  /* C: incompatible type  C++: OpaqueCUevent.*OpaqueCUstream */
status = cuseam_stream_sync(gpu, event);
#elif WRONG == 6  /* C: incompatible type  C++: OpaqueCUtexObject.*OpaqueCUdeviceptr */
status = cuseam_free(gpu, CUSEAM_FROM_NATIVE(CUtexObject, address));
#elif WRONG == 7  /* C: incompatible.pointer.type  C++: CUevent.*CUstream|CUstream.*CUevent */
(void)cuStreamQuery(CUSEAM_TO_NATIVE(event));
#elif WRONG == 8  /* C: generic|controlling  C++: wrong kind */
status = CUSEAM_DRIVER_FUNCTION(gpu, cuMemFree, 3020, &allocate);
#elif WRONG == 9  /* C: PFN_cuMemAlloc_v12000  C++: PFN_cuMemAlloc_v12000 */
status = CUSEAM_DRIVER_FUNCTION(gpu, cuMemAlloc, 12000, &allocate);
#elif WRONG == 10 /* C: generic|controlling  C++: wrong kind */
status = CUSEAM_NVRTC_FUNCTION(gpu, nvrtcVersion, 0, &allocate);
#elif WRONG == 11 /* C++: CUevent.*handle<OpaqueCUstream> */
const cuseam::handle<OpaqueCUstream> stream = raw_event;
#elif WRONG == 12 /* C++: CUdevice.*handle<OpaqueCUdeviceptr> */
const cuseam::handle<OpaqueCUdeviceptr> pointer = raw_device;
#elif WRONG == 13 /* C++: handle<OpaqueCUdeviceptr>.*CUdevice */
raw_device = cuseam::handle<OpaqueCUdeviceptr>(memory);
#elif WRONG == 14 /* C++: cuseam_status.*CUresult */
status = CUSEAM_NATIVE_STATUS(gpu, status);
#elif WRONG == 15 /* C: generic|controlling  C++: wrong kind */
status = CUSEAM_LIBRARY_FUNCTION(gpu, "nvrtc", 12, nvrtcVersion, &allocate);
#endif
return status;
}
