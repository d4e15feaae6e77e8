/* Blocks of physical memory, reserved addresses, and mappings of one to the other. */
#include "driver.h"

#define OS_HANDLE_TYPE (SEAM_WINDOWS ? CU_MEM_HANDLE_TYPE_WIN32 : CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)

typedef struct block {
    object object;
    pages *pages;
    bool is_exportable;
} block;

static void *as_pointer(uint64_t address) {
    return (void *)(uintptr_t)address;
}

/* It succeeds even for a location where allocation fails. */
CUresult cu_granularity(size_t *granularity, const CUmemAllocationProp *properties,
                        CUmemAllocationGranularity_flags option) {
    if (settings.no_vmm) return CUDA_ERROR_NOT_SUPPORTED;
    if (!properties || option > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED) return CUDA_ERROR_INVALID_VALUE;
    *granularity = GRANULARITY;
    return CUDA_SUCCESS;
}

static void drop_block(object *dropped) {
    pages_release(((block *)dropped)->pages);
}

/* Takes the pages over. */
static CUresult add_block(pages *held, bool is_exportable, CUmemGenericAllocationHandle *handle) {
    block *added = object_create(KIND_block, sizeof *added, NULL, drop_block);
    if (!added) {
        pages_release(held);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    added->pages = held;
    added->is_exportable = is_exportable;
    *handle = (uintptr_t)added;
    return CUDA_SUCCESS;
}

static CUresult check_location(CUmemLocation location) {
    if ((int)location.type == LOCATION_DEVICE)
        return device_exists(location.id) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
    const bool is_node =
        (int)location.type == LOCATION_HOST_NUMA && fake_version >= 12020 && location.id == 0;
    return is_node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_block_create(CUmemGenericAllocationHandle *handle, size_t size,
                         const CUmemAllocationProp *properties, unsigned long long flags) {
    if (settings.no_vmm) return CUDA_ERROR_NOT_SUPPORTED;
    if (!size || size % GRANULARITY || flags || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_location(properties->location));
    const bool is_exportable = properties->requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE;
    if (is_exportable && (settings.refuse_handles || properties->requestedHandleTypes != OS_HANDLE_TYPE))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (is_exportable && SEAM_WINDOWS && !properties->win32HandleMetaData) return CUDA_ERROR_INVALID_VALUE;

    const bool on_host = (int)properties->location.type != LOCATION_DEVICE;
    pages *held;
    TRY(on_host || is_exportable ? pages_create(size, properties->location.id, on_host, &held)
                                 : pages_create_private(size, properties->location.id, &held));
    held->is_charged = !on_host && device_take_memory(held->device, size);
    if (on_host || held->is_charged) return add_block(held, is_exportable, handle);
    pages_release(held);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cu_block_release(CUmemGenericAllocationHandle handle) {
    return object_destroy_handle(KIND_block, as_pointer(handle));
}

CUresult cu_block_export(void *exported, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                         unsigned long long flags) {
    REQUIRE(block, found, block, handle);
    if (flags || type != OS_HANDLE_TYPE || !found->is_exportable) return CUDA_ERROR_INVALID_VALUE;
    const cuseam_os_handle copy = cuseam_os_handle_duplicate(found->pages->handle);
    if (copy == CUSEAM_OS_HANDLE_NONE) return CUDA_ERROR_OPERATING_SYSTEM;
    if (SEAM_WINDOWS)
        *(void **)exported = as_pointer((uint64_t)copy);
    else
        *(int *)exported = (int)copy;
    return CUDA_SUCCESS;
}

/* It always leaves the descriptor open. */
CUresult cu_block_import(CUmemGenericAllocationHandle *handle, void *imported,
                         CUmemAllocationHandleType type) {
    if (settings.no_vmm || settings.refuse_handles || type != OS_HANDLE_TYPE) return CUDA_ERROR_NOT_SUPPORTED;
    pages *held;
    const CUresult result = pages_open((intptr_t)imported, &held);
    TRY(result == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_UNKNOWN : result);
    if (held->is_block) return add_block(held, false, handle);
    pages_release(held);
    return CUDA_ERROR_UNKNOWN;
}

static void drop_reservation(object *dropped) {
    range *reserved = (range *)dropped;
    range_remove(reserved);
    os_unreserve(as_pointer(reserved->base), reserved->size);
}

CUresult cu_range_reserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr wanted,
                          unsigned long long flags) {
    (void)wanted;
    if (settings.no_vmm) return CUDA_ERROR_NOT_SUPPORTED;
    if (!size || size % GRANULARITY || (alignment & (alignment - 1)) || flags)
        return CUDA_ERROR_INVALID_VALUE;
    void *base = os_reserve(size, alignment > GRANULARITY ? alignment : GRANULARITY);
    if (!base) return CUDA_ERROR_OUT_OF_MEMORY;
    if (!range_create(RANGE_RESERVATION, (uintptr_t)base, size, NULL, drop_reservation)) {
        os_unreserve(base, size);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = (uintptr_t)base;
    return CUDA_SUCCESS;
}

/* After a failed unmap a caller may rightly still try this, so being mapped is no violation. */
CUresult cu_range_free(CUdeviceptr address, size_t size) {
    range *reserved = reservation_find(address);
    if (!reserved || reserved->base != address || reserved->size != size)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the range is not one that was reserved");
    if (ranges_overlap(address, size)) return CUDA_ERROR_INVALID_VALUE;
    object_destroy(reserved);
    return CUDA_SUCCESS;
}

static void drop_mapping(object *dropped) {
    range *mapping = (range *)dropped;
    range_remove(mapping);
    if (mapping->access & HOST_ACCESS) os_conceal(as_pointer(mapping->base), mapping->size);
    pages_release(mapping->pages);
}

CUresult cu_range_map(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                      unsigned long long flags) {
    REQUIRE(block, found, block, handle);
    const range *reserved = reservation_find(address);
    if (!reserved || size > reserved->base + reserved->size - address || ranges_overlap(address, size))
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "the range is not reserved and unmapped");
    if (!size || size % GRANULARITY || address % GRANULARITY || flags) return CUDA_ERROR_INVALID_VALUE;
    if (offset || size != found->pages->size) return CUDA_ERROR_NOT_SUPPORTED;
    range *mapping = range_create(RANGE_MAPPED, address, size, NULL, drop_mapping);
    if (!mapping) return CUDA_ERROR_OUT_OF_MEMORY;
    mapping->pages = found->pages;
    mapping->pages->holders++;
    mapping->bytes = found->pages->bytes;
    mapping->device = found->pages->device;
    mapping->on_host = found->pages->on_host;
    return CUDA_SUCCESS;
}

static CUresult check_whole_mappings(uint64_t address, uint64_t size) {
    for (const range *mapping; (mapping = range_find(address));
         address += mapping->size, size -= mapping->size) {
        if (mapping->kind != RANGE_MAPPED || mapping->base != address || mapping->size > size) break;
        if (mapping->size == size) return CUDA_SUCCESS;
    }
    return fake_violation(CUDA_ERROR_INVALID_VALUE, "the range is not made of whole mappings");
}

/* It does not wait for work that uses the memory. */
CUresult cu_range_unmap(CUdeviceptr address, size_t size) {
    TRY(check_whole_mappings(address, size));
    for (const uint64_t end = address + size; address < end;) {
        range *mapping = range_find(address);
        address += mapping->size;
        object_destroy(mapping);
    }
    return CUDA_SUCCESS;
}

static CUresult allow(range *mapping, const CUmemAccessDesc *access) {
    TRY(check_location(access->location));
    const CUdevice device = access->location.id;
    unsigned bit = 1U << device;
    if ((int)access->location.type != LOCATION_DEVICE) {
        if (!mapping->on_host) return CUDA_ERROR_NOT_SUPPORTED;
        if (!os_expose(as_pointer(mapping->base), mapping->size, mapping->pages->handle))
            return CUDA_ERROR_OUT_OF_MEMORY;
        bit = HOST_ACCESS;
    } else if (!mapping->on_host && device != mapping->device &&
               !devices_are_peers(device, mapping->device)) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    mapping->access = access->flags ? mapping->access | bit : mapping->access & ~bit;
    mapping->read_only =
        access->flags == CU_MEM_ACCESS_FLAGS_PROT_READ ? mapping->read_only | bit : mapping->read_only & ~bit;
    return CUDA_SUCCESS;
}

CUresult cu_range_allow(CUdeviceptr address, size_t size, const CUmemAccessDesc *accesses, size_t count) {
    TRY(check_whole_mappings(address, size));
    for (const uint64_t end = address + size; address < end;) {
        range *mapping = range_find(address);
        for (size_t i = 0; i < count; i++) TRY(allow(mapping, &accesses[i]));
        address += mapping->size;
    }
    return CUDA_SUCCESS;
}
