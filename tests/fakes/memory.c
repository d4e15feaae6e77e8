/* Device, pinned, registered and managed memory. */
#include "driver.h"

enum { PAGE = 4096, RUBBISH = 0xa5, MOST_RUBBISH = 65536 };
enum {
    FREED_BY_CU_MEM_FREE =
        1 << RANGE_DEVICE | 1 << RANGE_POOL | 1 << RANGE_GRAPH | 1 << RANGE_MANAGED | 1 << RANGE_EXTERNAL
};

/* Kept for a whole allocation. */
typedef struct hints {
    int read_mostly, preferred, prefetched, accessed_by;
} hints;

void memory_remove(range *memory) {
    range_remove(memory);
    free(memory->bytes);
}

range *memory_create_uncharged(range_kind kind, uint64_t size, void (*drop)(object *)) {
    unsigned char *bytes = malloc(size);
    range *memory = bytes ? range_create(kind, 0, size, context_current(), drop) : NULL;
    if (!memory) {
        free(bytes);
        return NULL;
    }
    memory->bytes = memset(bytes, RUBBISH, smaller(size, MOST_RUBBISH));
    return memory;
}

/* What was freed in stream order is given back by memory_give_back. */
static void drop_device_memory(object *dropped) {
    range *memory = (range *)dropped;
    memory_remove(memory);
    if (!memory->is_freed) device_return_memory(memory->device, memory->size);
}

range *memory_create(range_kind kind, uint64_t size) {
    const CUdevice device = context_current()->device;
    if (!device_take_memory(device, size)) return NULL;
    range *memory = memory_create_uncharged(kind, size, drop_device_memory);
    if (!memory) device_return_memory(device, size);
    return memory;
}

static CUresult give_address(const range *memory, CUdeviceptr *address) {
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = memory->base;
    return CUDA_SUCCESS;
}

CUresult cu_alloc(CUdeviceptr *address, size_t size) {
    return size ? give_address(memory_create(RANGE_DEVICE, size), address) : CUDA_ERROR_INVALID_VALUE;
}

/* Memory that the fake allocated on the host has its hints at the start of the same block. */
static void drop_host_memory(object *dropped) {
    range *memory = (range *)dropped;
    range_remove(memory);
    free(memory->hints);
}

static range *add_host_memory(range_kind kind, void *bytes, uint64_t size) {
    range *memory = range_create(kind, (uintptr_t)bytes, size, context_current(), drop_host_memory);
    if (!memory) return NULL;
    memory->bytes = bytes;
    memory->on_host = kind != RANGE_MANAGED;
    return memory;
}

static range *create_host_memory(range_kind kind, uint64_t size) {
    hints *start = size <= MOST_HOST_MEMORY ? malloc(sizeof *start + PAGE + size) : NULL;
    if (!start) return NULL;
    void *bytes = (char *)start + (round_up((uintptr_t)(start + 1), PAGE) - (uintptr_t)start);
    range *memory = add_host_memory(kind, memset(bytes, RUBBISH, smaller(size, MOST_RUBBISH)), size);
    if (!memory) {
        free(start);
        return NULL;
    }
    *start = (hints){0, CU_DEVICE_INVALID, CU_DEVICE_INVALID, CU_DEVICE_INVALID};
    memory->hints = start;
    return memory;
}

CUresult cu_alloc_pinned(void **host, size_t size, unsigned flags) {
    if (!size || flags > 7) return CUDA_ERROR_INVALID_VALUE;
    const range *memory = create_host_memory(RANGE_PINNED, size);
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    *host = memory->bytes;
    return CUDA_SUCCESS;
}

CUresult cu_alloc_managed(CUdeviceptr *address, size_t size, unsigned flags) {
    if (!size || (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST))
        return CUDA_ERROR_INVALID_VALUE;
    return give_address(create_host_memory(RANGE_MANAGED, size), address);
}

CUresult cu_host_register(void *host, size_t size, unsigned flags) {
    if (!host || !size || size > MOST_HOST_MEMORY || flags > 15) return CUDA_ERROR_INVALID_VALUE;
    const range *known = range_find((uintptr_t)host);
    if (known ? known->kind != RANGE_REGISTERED : !address_is_pageable((uintptr_t)host))
        return CUDA_ERROR_INVALID_VALUE;
    if (ranges_overlap((uintptr_t)host, size)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    const bool is_read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    if (is_read_only && settings.no_read_only) return CUDA_ERROR_NOT_SUPPORTED;
    if (!is_read_only && !(os_is_writable(host) && os_is_writable((char *)host + size - 1)))
        return CUDA_ERROR_INVALID_VALUE;
    range *memory = add_host_memory(RANGE_REGISTERED, host, size);
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    memory->read_only = is_read_only ? ~0U : 0;
    return CUDA_SUCCESS;
}

/* `kinds` has a bit for each kind that will do. */
static CUresult find_to_free(uint64_t address, unsigned kinds, range **memory) {
    *memory = range_find(address);
    if (*memory && (*memory)->base == address && (kinds >> (*memory)->kind & 1) && !(*memory)->is_freed)
        return CUDA_SUCCESS;
    return fake_violation(CUDA_ERROR_INVALID_VALUE, "0x%" PRIx64 " is not such an allocation", address);
}

CUresult memory_find_to_free(uint64_t address, range **memory) {
    return find_to_free(address, FREED_BY_CU_MEM_FREE, memory);
}

/* The real driver freezes the context here, except for stream-ordered memory. */
static CUresult release(uint64_t address, unsigned kinds) {
    range *memory;
    TRY(find_to_free(address, kinds, &memory));
    if (memory->kind == RANGE_GRAPH) return graph_memory_free(memory, NULL);
    if (memory->kind != RANGE_POOL) {
        TRY(context_freeze(context_current()));
        TRY(find_to_free(address, kinds, &memory));
    }
    object_destroy(memory);
    return CUDA_SUCCESS;
}

CUresult cu_free(CUdeviceptr address) {
    return address ? release(address, FREED_BY_CU_MEM_FREE) : CUDA_SUCCESS;
}

CUresult cu_free_pinned(void *host) {
    return host ? release((uintptr_t)host, 1 << RANGE_PINNED) : CUDA_SUCCESS;
}

CUresult cu_host_unregister(void *host) {
    return release((uintptr_t)host, 1 << RANGE_REGISTERED);
}

CUresult cu_pinned_address(CUdeviceptr *address, void *host, unsigned flags) {
    const range *memory = range_find((uintptr_t)host);
    if (flags || !memory || !memory->on_host) return CUDA_ERROR_INVALID_VALUE;
    *address = (uintptr_t)host;
    return CUDA_SUCCESS;
}

static bool is_usable(const range *memory) {
    return memory && (memory->kind != RANGE_MAPPED || memory->access);
}

CUresult cu_address_range(CUdeviceptr *base, size_t *size, CUdeviceptr address) {
    const range *memory = range_find(address);
    const bool is_found = is_usable(memory);
    if (base) *base = is_found ? memory->base : 0;
    if (size) *size = is_found ? memory->size : 0;
    return is_found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static unsigned access_flags(const range *memory) {
    const context *current = context_current();
    if (!current || !range_is_reached(memory, current)) return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
    return memory->read_only >> current->device & 1 ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                                                    : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

/* An unknown address is no error: its attributes are zero, and its range is left unwritten. */
static CUresult pointer_attribute(CUpointer_attribute attribute, void *value, uint64_t address) {
    const range *memory = range_find(address), *reserved = reservation_find(address);
    const range *whole = reserved ? reserved : memory;
    const bool has_context = memory && !memory->pool && !memory->graph;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: *(void **)value = has_context ? memory->object.owner : NULL; break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !memory ? 0 : memory->on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)value = is_usable(memory) ? address : 0; break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(uint64_t *)value = !memory || memory->on_host || memory->kind == RANGE_MANAGED ? address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: *(uint64_t *)value = memory ? memory->object.serial : 0; break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = memory && memory->kind == RANGE_MANAGED; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = memory ? memory->device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(void **)value = memory ? memory->pool : NULL; break;
    case CU_POINTER_ATTRIBUTE_MAPPED: *(unsigned *)value = memory != NULL; break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: *(unsigned *)value = memory ? access_flags(memory) : 0; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        if (whole) *(CUdeviceptr *)value = whole->base;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        if (whole) *(size_t *)value = whole->size;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: *(CUdeviceptr *)value = memory ? memory->base : 0; break;
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: *(size_t *)value = memory ? memory->size : 0; break;
    default: return fake_violation(CUDA_ERROR_INVALID_VALUE, "the fake lacks attribute %d", (int)attribute);
    }
    return CUDA_SUCCESS;
}

CUresult cu_pointer_attributes(unsigned count, CUpointer_attribute *attributes, void **values,
                               CUdeviceptr address) {
    for (unsigned i = 0; i < count; i++) TRY(pointer_attribute(attributes[i], values[i], address));
    return CUDA_SUCCESS;
}

static CUresult find_hints(uint64_t address, uint64_t size, hints **found) {
    const range *memory = range_find(address);
    if (!size || !memory || memory->kind != RANGE_MANAGED) return CUDA_ERROR_INVALID_VALUE;
    *found = memory->hints;
    return range_check(address, size);
}

static CUresult check_hint_target(CUdevice device) {
    const bool is_valid = device == CU_DEVICE_CPU || device_exists(device);
    return is_valid && !settings.no_concurrent ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* An ordinal that was passed in place of a location shows as an invalid type. */
static CUresult ordinal_of(CUmemLocation location, CUdevice *device) {
    const int type = (int)location.type;
    if (type < LOCATION_DEVICE || type > LOCATION_HOST_NUMA + 1)
        return fake_violation(CUDA_ERROR_INVALID_VALUE, "%d is no type of location", type);
    if (type == LOCATION_HOST_NUMA && location.id != 0) return CUDA_ERROR_INVALID_VALUE;
    if (type == LOCATION_DEVICE && location.id < 0) return CUDA_ERROR_INVALID_DEVICE;
    *device = type == LOCATION_DEVICE ? location.id : CU_DEVICE_CPU;
    return CUDA_SUCCESS;
}

CUresult cu_advise_ordinal(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device) {
    hints *kept;
    TRY(find_hints(address, size, &kept));
    if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY)
        TRY(check_hint_target(device));
    switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY: kept->read_mostly = 1; break;
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY: kept->read_mostly = 0; break;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: kept->preferred = device; break;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: kept->preferred = CU_DEVICE_INVALID; break;
    case CU_MEM_ADVISE_SET_ACCESSED_BY: kept->accessed_by = device; break;
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY: kept->accessed_by = CU_DEVICE_INVALID; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cu_advise(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location) {
    CUdevice device = 0;
    TRY(ordinal_of(location, &device));
    if (advice >= CU_MEM_ADVISE_SET_ACCESSED_BY && (int)location.type > LOCATION_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    return cu_advise_ordinal(address, size, advice, device);
}

CUresult cu_prefetch_ordinal(CUdeviceptr address, size_t size, CUdevice device, CUstream handle) {
    REQUIRE_STREAM(target, handle);
    hints *kept;
    TRY(find_hints(address, size, &kept));
    TRY(check_hint_target(device));
    if (target->capture) return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a prefetch");
    kept->prefetched = device;
    return CUDA_SUCCESS;
}

CUresult cu_prefetch(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                     CUstream handle) {
    CUdevice device = 0;
    if (flags) return fake_violation(CUDA_ERROR_INVALID_VALUE, "the flags are not 0: the older signature?");
    TRY(ordinal_of(location, &device));
    return cu_prefetch_ordinal(address, size, device, handle);
}

CUresult cu_managed_attribute(void *value, size_t value_size, CUmem_range_attribute attribute,
                              CUdeviceptr address, size_t size) {
    hints *kept;
    TRY(find_hints(address, size, &kept));
    if (value_size != sizeof(int)) return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: *(int *)value = kept->read_mostly; break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: *(int *)value = kept->preferred; break;
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY: *(int *)value = kept->accessed_by; break;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: *(int *)value = kept->prefetched; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}
