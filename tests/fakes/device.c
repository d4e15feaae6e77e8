/* Devices and their attributes. */
#include "driver.h"

static uint64_t memory_used[MAX_GPUS];

bool device_exists(CUdevice device) {
    return device >= 0 && device < settings.gpus;
}

bool devices_are_peers(CUdevice a, CUdevice b) {
    return a != b && !settings.no_peers && !settings.mig;
}

static uint64_t memory_left(CUdevice device) {
    return settings.memory - smaller(memory_used[device], settings.memory);
}

bool device_take_memory(CUdevice device, uint64_t size) {
    if (size > memory_left(device)) return false;
    memory_used[device] += size;
    return true;
}

void device_return_memory(CUdevice device, uint64_t size) {
    memory_used[device] -= size;
}

static int largest_shared_memory(void) {
    if (settings.capability >= 90) return 232448;
    return settings.capability >= 80 ? 101376 : settings.capability >= 70 ? 65536 : DEFAULT_SHARED;
}

int device_attribute(CUdevice_attribute attribute) {
    enum { HOST_NUMA_VMM = 141 };
    switch ((int)attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return MAX_BLOCK_THREADS;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return DEFAULT_SHARED;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return largest_shared_memory();
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return largest_shared_memory() + 1024;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return MULTIPROCESSORS;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 50 << 20;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH: return 131072;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT: return 32768;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH: return 1 << 28;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH: return 131072;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT: return 65000;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH: return 2097120;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED: return !settings.no_read_only;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return settings.capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return settings.capability % 10;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: return settings.capability >= 90;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: return !settings.no_concurrent;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return !settings.no_pools;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case HOST_NUMA_VMM: return !settings.no_vmm;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
        return !settings.no_vmm && !SEAM_WINDOWS;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_HANDLE_SUPPORTED: return !settings.no_vmm && SEAM_WINDOWS;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED: return 1;
    default: return 0;
    }
}

static int first_unknown_attribute(void) {
    if (fake_version >= 13000) return 148;
    return fake_version >= 12080 ? 144 : fake_version >= 12020 ? 135 : 130;
}

CUresult cu_device_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if ((int)attribute < 1 || (int)attribute >= first_unknown_attribute()) return CUDA_ERROR_INVALID_VALUE;
    *value = device_attribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cu_device_count(int *count) {
    *count = settings.gpus;
    return CUDA_SUCCESS;
}

CUresult cu_device_get(CUdevice *device, int ordinal) {
    if (!device_exists(ordinal)) return CUDA_ERROR_INVALID_DEVICE;
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cu_device_name(char *name, int size, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    (void)snprintf(name, (size_t)size, "Fake GPU%s", settings.mig ? " MIG 1g.10gb" : "");
    return CUDA_SUCCESS;
}

CUresult cu_device_memory(size_t *size, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    *size = settings.memory;
    return CUDA_SUCCESS;
}

/* fa4e0102-0304-0506-0708-090a0b0c0d00, with the ordinal as the last byte. */
CUresult cu_device_uuid(CUuuid *uuid, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    const unsigned char usual[] = {0xfa, 0x4e, 1, 2,  3,  4,  5,  6,
                                   7,    8,    9, 10, 11, 12, 13, (unsigned char)device};
    memcpy(uuid->bytes, usual, sizeof usual);
    if (settings.zero_uuids || (settings.has_uuid && device == 0)) *uuid = settings.uuid;
    return CUDA_SUCCESS;
}

CUresult cu_device_luid(char *luid, unsigned *node_mask, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    if (!SEAM_WINDOWS) return CUDA_ERROR_NOT_SUPPORTED;
    const uint64_t number = 0xfa4e00 + (uint64_t)device;
    memcpy(luid, &number, sizeof number);
    *node_mask = 1;
    return CUDA_SUCCESS;
}

CUresult cu_device_pci_address(char *text, int size, CUdevice device) {
    if (!device_exists(device)) return CUDA_ERROR_INVALID_DEVICE;
    (void)snprintf(text, (size_t)size, "0000:%02X:00.0", 0x3b + (settings.mig ? 0 : device));
    return CUDA_SUCCESS;
}

CUresult cu_peer_possible(int *possible, CUdevice device, CUdevice peer) {
    if (!device_exists(device) || !device_exists(peer)) return CUDA_ERROR_INVALID_DEVICE;
    *possible = devices_are_peers(device, peer);
    return CUDA_SUCCESS;
}

CUresult cu_memory_available(size_t *available, size_t *total) {
    if (available) *available = memory_left(context_current()->device);
    if (total) *total = settings.memory;
    return CUDA_SUCCESS;
}
