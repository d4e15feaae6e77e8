/* Every function of the fake: X(member, name, version, needs, count, types). It is kept apart from the
   plugin's list, so that a mistake in one shows against the other.

   cu_MEMBER does the work. fake_entry_MEMBER, which lookup gives, first counts the call, fails it on request
   and checks `needs` (see driver.h). `name` lacks the vendor's prefix. */
#ifndef FAKE_FUNCTIONS_H
#define FAKE_FUNCTIONS_H

#include <cuda.h>

/* What SDKs before 12.2 and 12.8 lack. */
enum { LOCATION_DEVICE = 1, LOCATION_HOST = 2, LOCATION_HOST_NUMA = 3, FORMAT_101010_2 = 0x50 };
typedef struct fake_copy_attributes {
    int source_order;
    CUmemLocation source_hint, destination_hint;
    unsigned flags;
} fake_copy_attributes;

/* clang-format off */
#define FAKE_FUNCTIONS(X) \
    X(init, Init, 2000, ANY_TIME, 1, (unsigned)) \
    X(driver_version, DriverGetVersion, 2020, ANY_TIME, 1, (int *)) \
    X(lookup, GetProcAddress, 12000, ANY_TIME, 5, (const char *, void **, int, cuuint64_t, CUdriverProcAddressQueryResult *)) \
    X(error_name, GetErrorName, 6000, ANY_TIME | INFALLIBLE, 2, (CUresult, const char **)) \
    X(error_text, GetErrorString, 6000, ANY_TIME | INFALLIBLE, 2, (CUresult, const char **)) \
    \
    X(device_count, DeviceGetCount, 2000, STARTED, 1, (int *)) \
    X(device_get, DeviceGet, 2000, STARTED, 2, (CUdevice *, int)) \
    X(device_name, DeviceGetName, 2000, STARTED, 3, (char *, int, CUdevice)) \
    X(device_attribute, DeviceGetAttribute, 2000, STARTED, 3, (int *, CUdevice_attribute, CUdevice)) \
    X(device_memory, DeviceTotalMem, 3020, STARTED, 2, (size_t *, CUdevice)) \
    X(device_uuid, DeviceGetUuid, 11040, STARTED, 2, (CUuuid *, CUdevice)) \
    X(device_luid, DeviceGetLuid, 10000, STARTED, 3, (char *, unsigned *, CUdevice)) \
    X(device_pci_address, DeviceGetPCIBusId, 4010, STARTED, 3, (char *, int, CUdevice)) \
    X(peer_possible, DeviceCanAccessPeer, 4000, STARTED, 3, (int *, CUdevice, CUdevice)) \
    X(peer_enable, CtxEnablePeerAccess, 4000, CONTEXT, 2, (CUcontext, unsigned)) \
    \
    X(context_retain, DevicePrimaryCtxRetain, 7000, STARTED, 2, (CUcontext *, CUdevice)) \
    X(context_release, DevicePrimaryCtxRelease, 11000, STARTED, 1, (CUdevice)) \
    X(context_reset, DevicePrimaryCtxReset, 11000, STARTED, 1, (CUdevice)) \
    X(context_state, DevicePrimaryCtxGetState, 7000, STARTED, 3, (CUdevice, unsigned *, int *)) \
    X(context_id, CtxGetId, 12000, INFALLIBLE, 2, (CUcontext, unsigned long long *)) \
    X(context_record, CtxRecordEvent, 12050, QUEUES, 2, (CUcontext, CUevent)) \
    X(context_limit, CtxGetLimit, 3010, CONTEXT, 2, (size_t *, CUlimit)) \
    X(context_set_limit, CtxSetLimit, 3010, CONTEXT | UNSAFE, 2, (CUlimit, size_t)) \
    X(context_current, CtxGetCurrent, 4000, UNLOCKED | INFALLIBLE, 1, (CUcontext *)) \
    X(context_push, CtxPushCurrent, 4000, STARTED, 1, (CUcontext)) \
    X(context_pop, CtxPopCurrent, 4000, UNLOCKED | INFALLIBLE, 1, (CUcontext *)) \
    X(context_sync, CtxSynchronize, 2000, CONTEXT, 0, ()) \
    X(context_sync_given, CtxSynchronize, 13000, STARTED, 1, (CUcontext)) \
    X(context_set, CtxSetCurrent, 4000, STARTED, 1, (CUcontext)) \
    X(context_create, CtxCreate, 3020, STARTED, 3, (CUcontext *, unsigned, CUdevice)) \
    X(context_destroy, CtxDestroy, 4000, STARTED, 1, (CUcontext)) \
    X(context_device, CtxGetDevice, 2000, CONTEXT, 1, (CUdevice *)) \
    X(context_device_given, CtxGetDevice, 13000, STARTED, 2, (CUdevice *, CUcontext)) \
    \
    X(memory_available, MemGetInfo, 3020, CONTEXT, 2, (size_t *, size_t *)) \
    X(alloc, MemAlloc, 3020, CONTEXT | UNSAFE, 2, (CUdeviceptr *, size_t)) \
    X(free, MemFree, 3020, CONTEXT | UNSAFE, 1, (CUdeviceptr)) \
    X(alloc_pinned, MemHostAlloc, 2020, CONTEXT | UNSAFE, 3, (void **, size_t, unsigned)) \
    X(free_pinned, MemFreeHost, 2000, CONTEXT | UNSAFE, 1, (void *)) \
    X(pinned_address, MemHostGetDevicePointer, 3020, CONTEXT, 3, (CUdeviceptr *, void *, unsigned)) \
    X(pointer_attributes, PointerGetAttributes, 7000, STARTED, 4, (unsigned, CUpointer_attribute *, void **, CUdeviceptr)) \
    X(address_range, MemGetAddressRange, 3020, CONTEXT, 3, (CUdeviceptr *, size_t *, CUdeviceptr)) \
    X(host_register, MemHostRegister, 6050, CONTEXT | UNSAFE, 3, (void *, size_t, unsigned)) \
    X(host_unregister, MemHostUnregister, 4000, CONTEXT | UNSAFE, 1, (void *)) \
    X(alloc_managed, MemAllocManaged, 6000, CONTEXT | UNSAFE, 3, (CUdeviceptr *, size_t, unsigned)) \
    X(alloc_async, MemAllocAsync, 11020, CONTEXT | QUEUES, 3, (CUdeviceptr *, size_t, CUstream)) \
    X(free_async, MemFreeAsync, 11020, CONTEXT | QUEUES, 2, (CUdeviceptr, CUstream)) \
    X(advise_ordinal, MemAdvise, 8000, CONTEXT | UNSAFE, 4, (CUdeviceptr, size_t, CUmem_advise, CUdevice)) \
    X(advise, MemAdvise, 12020, CONTEXT | UNSAFE, 4, (CUdeviceptr, size_t, CUmem_advise, CUmemLocation)) \
    X(prefetch_ordinal, MemPrefetchAsync, 8000, CONTEXT | QUEUES, 4, (CUdeviceptr, size_t, CUdevice, CUstream)) \
    X(prefetch, MemPrefetchAsync, 12020, CONTEXT | QUEUES, 5, (CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream)) \
    X(managed_attribute, MemRangeGetAttribute, 8000, CONTEXT, 5, (void *, size_t, CUmem_range_attribute, CUdeviceptr, size_t)) \
    \
    X(pool_create, MemPoolCreate, 11020, UNSAFE, 2, (CUmemoryPool *, const CUmemPoolProps *)) \
    X(pool_destroy, MemPoolDestroy, 11020, UNSAFE, 1, (CUmemoryPool)) \
    X(pool_default, DeviceGetDefaultMemPool, 11020, STARTED, 2, (CUmemoryPool *, CUdevice)) \
    X(pool_attribute, MemPoolGetAttribute, 11020, STARTED, 3, (CUmemoryPool, CUmemPool_attribute, void *)) \
    X(pool_set_attribute, MemPoolSetAttribute, 11020, STARTED, 3, (CUmemoryPool, CUmemPool_attribute, void *)) \
    X(pool_allow, MemPoolSetAccess, 11020, STARTED, 3, (CUmemoryPool, const CUmemAccessDesc *, size_t)) \
    X(pool_trim, MemPoolTrimTo, 11020, UNSAFE, 2, (CUmemoryPool, size_t)) \
    X(pool_alloc, MemAllocFromPoolAsync, 11020, CONTEXT | QUEUES, 4, (CUdeviceptr *, size_t, CUmemoryPool, CUstream)) \
    \
    X(granularity, MemGetAllocationGranularity, 10020, STARTED, 3, (size_t *, const CUmemAllocationProp *, CUmemAllocationGranularity_flags)) \
    X(block_create, MemCreate, 10020, STARTED, 4, (CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *, unsigned long long)) \
    X(block_release, MemRelease, 10020, STARTED, 1, (CUmemGenericAllocationHandle)) \
    X(block_export, MemExportToShareableHandle, 10020, STARTED, 4, (void *, CUmemGenericAllocationHandle, CUmemAllocationHandleType, unsigned long long)) \
    X(block_import, MemImportFromShareableHandle, 10020, STARTED, 3, (CUmemGenericAllocationHandle *, void *, CUmemAllocationHandleType)) \
    X(range_reserve, MemAddressReserve, 10020, STARTED, 5, (CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)) \
    X(range_free, MemAddressFree, 10020, STARTED, 2, (CUdeviceptr, size_t)) \
    X(range_map, MemMap, 10020, STARTED, 5, (CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)) \
    X(range_unmap, MemUnmap, 10020, STARTED, 2, (CUdeviceptr, size_t)) \
    X(range_allow, MemSetAccess, 10020, STARTED, 4, (CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)) \
    \
    X(copy, MemcpyAsync, 4000, CONTEXT | QUEUES, 4, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    X(upload, MemcpyHtoDAsync, 3020, CONTEXT | QUEUES, 4, (CUdeviceptr, const void *, size_t, CUstream)) \
    X(download, MemcpyDtoHAsync, 3020, CONTEXT | QUEUES, 4, (void *, CUdeviceptr, size_t, CUstream)) \
    X(upload_now, MemcpyHtoD, 3020, CONTEXT | UNSAFE | QUEUES, 3, (CUdeviceptr, const void *, size_t)) \
    X(download_now, MemcpyDtoH, 3020, CONTEXT | UNSAFE | QUEUES, 3, (void *, CUdeviceptr, size_t)) \
    X(fill_8, MemsetD8Async, 3020, CONTEXT | QUEUES, 4, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    X(fill_16, MemsetD16Async, 3020, CONTEXT | QUEUES, 4, (CUdeviceptr, unsigned short, size_t, CUstream)) \
    X(fill_32, MemsetD32Async, 3020, CONTEXT | QUEUES, 4, (CUdeviceptr, unsigned, size_t, CUstream)) \
    X(fill_32_default, MemsetD32, 3020, CONTEXT | QUEUES, 3, (CUdeviceptr, unsigned, size_t)) \
    X(copy_batch_indexed, MemcpyBatchAsync, 12080, CONTEXT | QUEUES, 9, (CUdeviceptr *, CUdeviceptr *, size_t *, size_t, fake_copy_attributes *, size_t *, size_t, size_t *, CUstream)) \
    X(copy_batch, MemcpyBatchAsync, 13000, CONTEXT | QUEUES, 8, (CUdeviceptr *, CUdeviceptr *, size_t *, size_t, fake_copy_attributes *, size_t *, size_t, CUstream)) \
    \
    X(stream_create, StreamCreateWithPriority, 5050, CONTEXT, 3, (CUstream *, unsigned, int)) \
    X(stream_create_plain, StreamCreate, 2000, CONTEXT, 2, (CUstream *, unsigned)) \
    X(stream_destroy, StreamDestroy, 4000, CONTEXT, 1, (CUstream)) \
    X(stream_sync, StreamSynchronize, 2000, CONTEXT | UNSAFE, 1, (CUstream)) \
    X(stream_query, StreamQuery, 2000, CONTEXT | UNSAFE, 1, (CUstream)) \
    X(stream_wait_event, StreamWaitEvent, 3020, CONTEXT | QUEUES, 3, (CUstream, CUevent, unsigned)) \
    X(stream_context, StreamGetCtx, 9020, CONTEXT, 2, (CUstream, CUcontext *)) \
    X(stream_call, LaunchHostFunc, 10000, CONTEXT | QUEUES, 3, (CUstream, CUhostFn, void *)) \
    X(stream_write_value, StreamWriteValue64, 11070, CONTEXT | QUEUES, 4, (CUstream, CUdeviceptr, cuuint64_t, unsigned)) \
    X(stream_wait_value, StreamWaitValue64, 11070, CONTEXT | QUEUES, 4, (CUstream, CUdeviceptr, cuuint64_t, unsigned)) \
    \
    X(event_create, EventCreate, 2000, CONTEXT, 2, (CUevent *, unsigned)) \
    X(event_destroy, EventDestroy, 4000, CONTEXT, 1, (CUevent)) \
    X(event_record, EventRecord, 2000, CONTEXT | QUEUES, 2, (CUevent, CUstream)) \
    X(event_sync, EventSynchronize, 2000, CONTEXT, 1, (CUevent)) \
    X(event_query, EventQuery, 2000, CONTEXT, 1, (CUevent)) \
    X(event_elapsed, EventElapsedTime, 2000, CONTEXT, 3, (float *, CUevent, CUevent)) \
    \
    X(capture_begin, StreamBeginCapture, 10010, CONTEXT, 2, (CUstream, CUstreamCaptureMode)) \
    X(capture_end, StreamEndCapture, 10000, CONTEXT, 2, (CUstream, CUgraph *)) \
    X(capture_query, StreamIsCapturing, 10000, CONTEXT, 2, (CUstream, CUstreamCaptureStatus *)) \
    X(capture_mode, ThreadExchangeStreamCaptureMode, 10010, UNLOCKED | INFALLIBLE, 1, (CUstreamCaptureMode *)) \
    X(capture_info, StreamGetCaptureInfo, 11030, CONTEXT, 6, (CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **, size_t *)) \
    X(graph_instantiate, GraphInstantiateWithFlags, 11040, CONTEXT | UNSAFE, 3, (CUgraphExec *, CUgraph, unsigned long long)) \
    X(graph_template_destroy, GraphDestroy, 10000, CONTEXT, 1, (CUgraph)) \
    X(graph_launch, GraphLaunch, 10000, CONTEXT | QUEUES, 2, (CUgraphExec, CUstream)) \
    X(graph_upload, GraphUpload, 11010, CONTEXT | QUEUES, 2, (CUgraphExec, CUstream)) \
    X(graph_nodes, GraphGetNodes, 10000, STARTED, 3, (CUgraph, CUgraphNode *, size_t *)) \
    X(node_type, GraphNodeGetType, 10000, STARTED, 2, (CUgraphNode, CUgraphNodeType *)) \
    X(node_allocation, GraphMemAllocNodeGetParams, 11040, STARTED, 2, (CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS *)) \
    X(node_freed_address, GraphMemFreeNodeGetParams, 11040, STARTED, 2, (CUgraphNode, CUdeviceptr *)) \
    X(graph_set_launch, GraphExecKernelNodeSetParams, 12000, CONTEXT, 3, (CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)) \
    X(graph_update, GraphExecUpdate, 12000, CONTEXT, 3, (CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo *)) \
    X(graph_memory_trim, DeviceGraphMemTrim, 11040, UNSAFE, 1, (CUdevice)) \
    X(graph_memory_attribute, DeviceGetGraphMemAttribute, 11040, STARTED, 3, (CUdevice, CUgraphMem_attribute, void *)) \
    X(graph_destroy, GraphExecDestroy, 10000, CONTEXT, 1, (CUgraphExec)) \
    \
    X(module_load, ModuleLoadDataEx, 2010, CONTEXT, 5, (CUmodule *, const void *, unsigned, CUjit_option *, void **)) \
    X(module_load_plain, ModuleLoadData, 2000, CONTEXT, 2, (CUmodule *, const void *)) \
    X(module_unload, ModuleUnload, 2000, CONTEXT | UNSAFE, 1, (CUmodule)) \
    X(module_function, ModuleGetFunction, 2000, CONTEXT, 3, (CUfunction *, CUmodule, const char *)) \
    X(link_create, LinkCreate, 6050, CONTEXT, 4, (unsigned, CUjit_option *, void **, CUlinkState *)) \
    X(link_add, LinkAddData, 6050, CONTEXT, 8, (CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned, CUjit_option *, void **)) \
    X(link_complete, LinkComplete, 5050, CONTEXT, 3, (CUlinkState, void **, size_t *)) \
    X(link_destroy, LinkDestroy, 5050, CONTEXT, 1, (CUlinkState)) \
    X(module_global, ModuleGetGlobal, 3020, CONTEXT, 4, (CUdeviceptr *, size_t *, CUmodule, const char *)) \
    X(function_attribute, FuncGetAttribute, 2020, CONTEXT, 3, (int *, CUfunction_attribute, CUfunction)) \
    X(function_set_attribute, FuncSetAttribute, 9000, CONTEXT, 3, (CUfunction, CUfunction_attribute, int)) \
    X(function_name, FuncGetName, 12030, CONTEXT, 2, (const char **, CUfunction)) \
    X(function_parameter, FuncGetParamInfo, 12040, CONTEXT, 4, (CUfunction, size_t, size_t *, size_t *)) \
    X(function_load, FuncLoad, 12040, CONTEXT, 1, (CUfunction)) \
    X(occupancy_blocks, OccupancyMaxActiveBlocksPerMultiprocessor, 6050, CONTEXT, 4, (int *, CUfunction, int, size_t)) \
    X(occupancy_best, OccupancyMaxPotentialBlockSize, 6050, CONTEXT, 6, (int *, int *, CUfunction, CUoccupancyB2DSize, size_t, int)) \
    X(launch, LaunchKernel, 4000, CONTEXT | QUEUES, 11, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void **, void **)) \
    X(launch_extended, LaunchKernelEx, 11060, CONTEXT | QUEUES, 4, (const CUlaunchConfig *, CUfunction, void **, void **)) \
    \
    X(external_import, ImportExternalMemory, 10000, CONTEXT, 2, (CUexternalMemory *, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *)) \
    X(external_destroy, DestroyExternalMemory, 10000, CONTEXT, 1, (CUexternalMemory)) \
    X(external_map_buffer, ExternalMemoryGetMappedBuffer, 10000, CONTEXT, 3, (CUdeviceptr *, CUexternalMemory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *)) \
    X(external_map_image, ExternalMemoryGetMappedMipmappedArray, 10000, CONTEXT, 3, (CUmipmappedArray *, CUexternalMemory, const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *)) \
    X(array_create, Array3DCreate, 3020, CONTEXT | UNSAFE, 2, (CUarray *, const CUDA_ARRAY3D_DESCRIPTOR *)) \
    X(array_destroy, ArrayDestroy, 2000, CONTEXT | UNSAFE, 1, (CUarray)) \
    X(array_format, Array3DGetDescriptor, 3020, CONTEXT, 2, (CUDA_ARRAY3D_DESCRIPTOR *, CUarray)) \
    X(image_create, MipmappedArrayCreate, 5000, CONTEXT | UNSAFE, 3, (CUmipmappedArray *, const CUDA_ARRAY3D_DESCRIPTOR *, unsigned)) \
    X(image_destroy, MipmappedArrayDestroy, 5000, CONTEXT | UNSAFE, 1, (CUmipmappedArray)) \
    X(image_level, MipmappedArrayGetLevel, 5000, CONTEXT, 3, (CUarray *, CUmipmappedArray, unsigned)) \
    X(surface_create, SurfObjectCreate, 5000, CONTEXT, 2, (CUsurfObject *, const CUDA_RESOURCE_DESC *)) \
    X(surface_destroy, SurfObjectDestroy, 5000, CONTEXT, 1, (CUsurfObject)) \
    X(texture_create, TexObjectCreate, 5000, CONTEXT, 4, (CUtexObject *, const CUDA_RESOURCE_DESC *, const CUDA_TEXTURE_DESC *, const CUDA_RESOURCE_VIEW_DESC *)) \
    X(texture_destroy, TexObjectDestroy, 5000, CONTEXT, 1, (CUtexObject)) \
    X(copy_2d, Memcpy2DAsync, 3020, CONTEXT | QUEUES, 2, (const CUDA_MEMCPY2D *, CUstream)) \
    X(copy_3d, Memcpy3DAsync, 3020, CONTEXT | QUEUES, 2, (const CUDA_MEMCPY3D *, CUstream)) \
    X(semaphore_import, ImportExternalSemaphore, 10000, CONTEXT, 2, (CUexternalSemaphore *, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC *)) \
    X(semaphore_destroy, DestroyExternalSemaphore, 10000, CONTEXT, 1, (CUexternalSemaphore)) \
    X(semaphore_wait, WaitExternalSemaphoresAsync, 10000, CONTEXT | QUEUES, 4, (const CUexternalSemaphore *, const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *, unsigned, CUstream)) \
    X(semaphore_signal, SignalExternalSemaphoresAsync, 10000, CONTEXT | QUEUES, 4, (const CUexternalSemaphore *, const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *, unsigned, CUstream)) \
    \
    X(gl_devices, GLGetDevices, 6050, STARTED, 4, (unsigned *, CUdevice *, unsigned, unsigned)) \
    X(gl_register_buffer, GraphicsGLRegisterBuffer, 3000, CONTEXT | UNSAFE, 3, (CUgraphicsResource *, unsigned, unsigned)) \
    X(gl_register_image, GraphicsGLRegisterImage, 3000, CONTEXT | UNSAFE, 4, (CUgraphicsResource *, unsigned, unsigned, unsigned)) \
    X(graphics_unregister, GraphicsUnregisterResource, 3000, CONTEXT | UNSAFE, 1, (CUgraphicsResource)) \
    X(graphics_map, GraphicsMapResources, 3000, CONTEXT | QUEUES, 3, (unsigned, CUgraphicsResource *, CUstream)) \
    X(graphics_unmap, GraphicsUnmapResources, 3000, CONTEXT | QUEUES, 3, (unsigned, CUgraphicsResource *, CUstream)) \
    X(graphics_address, GraphicsResourceGetMappedPointer, 3020, CONTEXT, 3, (CUdeviceptr *, size_t *, CUgraphicsResource)) \
    X(graphics_image, GraphicsResourceGetMappedMipmappedArray, 5000, CONTEXT, 2, (CUmipmappedArray *, CUgraphicsResource)) \
    X(graphics_array, GraphicsSubResourceGetMappedArray, 3000, CONTEXT, 4, (CUarray *, CUgraphicsResource, unsigned, unsigned))

/* Other signatures that real drivers have under these names. Lookup gives them, and a call is a violation. */
#define FAKE_OTHER_SIGNATURES(X) \
    X(DeviceTotalMem, 2000) X(DeviceGetUuid, 9020) X(DevicePrimaryCtxRelease, 7000) X(CtxPushCurrent, 2000) \
    X(CtxPopCurrent, 2000) X(CtxCreate, 2000) X(CtxCreate, 11040) X(CtxCreate, 12050) X(CtxDestroy, 2000) \
    X(MemGetInfo, 2000) X(MemAlloc, 2000) X(MemFree, 2000) X(MemHostGetDevicePointer, 2020) \
    X(MemGetAddressRange, 2000) X(MemHostRegister, 4000) X(MemcpyHtoDAsync, 2000) X(MemcpyDtoHAsync, 2000) \
    X(Memcpy3DAsync, 2000) X(StreamDestroy, 2000) X(StreamGetCtx, 12050) X(LaunchHostFunc, 13010) \
    X(StreamWriteValue64, 9000) X(StreamWaitValue64, 9000) X(EventDestroy, 2000) \
    X(StreamBeginCapture, 10000) X(ModuleGetGlobal, 2000) X(GetProcAddress, 11030) \
    X(DevicePrimaryCtxReset, 7000) X(MemsetD32, 2000) X(StreamGetCaptureInfo, 10010) \
    X(StreamGetCaptureInfo, 12030) X(GraphExecKernelNodeSetParams, 10010) X(GraphExecUpdate, 10020) \
    X(Array3DCreate, 2000) X(Array3DGetDescriptor, 2000) X(Memcpy2DAsync, 2000) X(GLGetDevices, 4010) \
    X(GraphicsResourceGetMappedPointer, 3000)

/* These name the parameters of a list of types, and pass them on. */
#define FAKE_PARAMETERS_0() void
#define FAKE_PARAMETERS_1(a) a p1
#define FAKE_PARAMETERS_2(a, ...) a p2, FAKE_PARAMETERS_1(__VA_ARGS__)
#define FAKE_PARAMETERS_3(a, ...) a p3, FAKE_PARAMETERS_2(__VA_ARGS__)
#define FAKE_PARAMETERS_4(a, ...) a p4, FAKE_PARAMETERS_3(__VA_ARGS__)
#define FAKE_PARAMETERS_5(a, ...) a p5, FAKE_PARAMETERS_4(__VA_ARGS__)
#define FAKE_PARAMETERS_6(a, ...) a p6, FAKE_PARAMETERS_5(__VA_ARGS__)
#define FAKE_PARAMETERS_7(a, ...) a p7, FAKE_PARAMETERS_6(__VA_ARGS__)
#define FAKE_PARAMETERS_8(a, ...) a p8, FAKE_PARAMETERS_7(__VA_ARGS__)
#define FAKE_PARAMETERS_9(a, ...) a p9, FAKE_PARAMETERS_8(__VA_ARGS__)
#define FAKE_PARAMETERS_10(a, ...) a p10, FAKE_PARAMETERS_9(__VA_ARGS__)
#define FAKE_PARAMETERS_11(a, ...) a p11, FAKE_PARAMETERS_10(__VA_ARGS__)
#define FAKE_ARGUMENTS_0
#define FAKE_ARGUMENTS_1 p1
#define FAKE_ARGUMENTS_2 p2, FAKE_ARGUMENTS_1
#define FAKE_ARGUMENTS_3 p3, FAKE_ARGUMENTS_2
#define FAKE_ARGUMENTS_4 p4, FAKE_ARGUMENTS_3
#define FAKE_ARGUMENTS_5 p5, FAKE_ARGUMENTS_4
#define FAKE_ARGUMENTS_6 p6, FAKE_ARGUMENTS_5
#define FAKE_ARGUMENTS_7 p7, FAKE_ARGUMENTS_6
#define FAKE_ARGUMENTS_8 p8, FAKE_ARGUMENTS_7
#define FAKE_ARGUMENTS_9 p9, FAKE_ARGUMENTS_8
#define FAKE_ARGUMENTS_10 p10, FAKE_ARGUMENTS_9
#define FAKE_ARGUMENTS_11 p11, FAKE_ARGUMENTS_10
/* clang-format on */

#endif
