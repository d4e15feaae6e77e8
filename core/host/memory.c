#include "base/os/pages.h"
#include "base/os/process.h"
#include "base/os/shared_memory.h"
#include "host/state.h"

#include <inttypes.h>

enum { ALIGNMENT = 256, LEAST_GROWTH = 64 << 10 };

typedef struct block {
    seam_range range;
    void *heap;              /* or */
    void *reserved;          /* or */
    void *mapping;           /* or none, for the caller's own memory */
    cuseam_os_handle handle; /* if it is exportable */
} block;

static block *new_block(uint64_t size) {
    block *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    made->range.size = size;
    made->handle = CUSEAM_OS_HANDLE_NONE;
    return made;
}

static void free_block(block *memory) {
    if (memory->mapping) seam_shared_memory_unmap(memory->mapping, memory->range.size);
    if (memory->reserved) seam_pages_unreserve(memory->reserved, memory->range.size);
    cuseam_os_handle_close(&memory->handle);
    free(memory->heap);
    free(memory);
}

/* Ends a creation that gave `status`: lists the block at `address`, or frees it. */
static cuseam_status keep(host_device *host, block *made, cuseam_status status, void *address,
                          cuseam_memory_info *memory) {
    if (status == CUSEAM_OK) {
        made->range.address = (uintptr_t)address;
        host_lock(host);
        const seam_range *before = seam_range_floor(host->blocks, made->range.address + made->range.size - 1);
        const bool is_free = !before || before->address + before->size <= made->range.address;
        if (is_free) seam_range_insert(&host->blocks, &made->range);
        host_unlock(host);
        if (!is_free)
            status = SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                               "the memory at %p is already registered or allocated", address);
    }
    if (status != CUSEAM_OK) {
        free_block(made);
        return status;
    }
    memory->host = address;
    SEAM_SET_POINTER(memory->base, address);
    return CUSEAM_OK;
}

static cuseam_status allocate(block *made, cuseam_memory_kind kind, void **address) {
    /* The OS may promise more than it has, and kill the process when that is used. */
    if (made->range.size > seam_memory_total())
        return SEAM_FAIL(CUSEAM_ERROR_OUT_OF_MEMORY, "the machine has %" PRIu64 " bytes in all",
                         seam_memory_total());
    if (kind == CUSEAM_MEMORY_EXPORTABLE) {
        CUSEAM_TRY(seam_shared_memory_create(made->range.size, &made->handle));
        CUSEAM_TRY(seam_shared_memory_map(made->handle, made->range.size, &made->mapping));
        *address = made->mapping;
        return CUSEAM_OK;
    }
    made->heap = malloc(made->range.size + ALIGNMENT - 1);
    if (!made->heap) return SEAM_NO_MEMORY("an allocation");
    *address = (char *)made->heap + (ALIGNMENT - (uintptr_t)made->heap % ALIGNMENT) % ALIGNMENT;
    return CUSEAM_OK;
}

static cuseam_status memory_create(host_device *host, cuseam_memory_info *memory) {
    block *made = new_block(memory->allocation_size);
    if (!made) return SEAM_NO_MEMORY("an allocation");
    void *address = memory->host;
    const cuseam_status status =
        memory->kind == CUSEAM_MEMORY_REGISTERED ? CUSEAM_OK : allocate(made, memory->kind, &address);
    return keep(host, made, status, address, memory);
}

static cuseam_status memory_import(host_device *host, cuseam_os_handle handle, cuseam_memory_info *memory) {
    block *made = new_block(memory->allocation_size);
    if (!made) return SEAM_NO_MEMORY("an import");
    cuseam_status status = seam_shared_memory_map(handle, made->range.size, &made->mapping);
    if (status == CUSEAM_OK && (memory->flags & CUSEAM_MEMORY_FLAG_READ_ONLY))
        status = seam_pages_forbid_writes(made->mapping, made->range.size);
    return keep(host, made, status, made->mapping, memory);
}

static cuseam_status memory_create_async(host_device *host, cuseam_memory_info *memory,
                                         OpaqueCUstream stream) {
    (void)stream;
    return memory_create(host, memory);
}

static cuseam_status memory_reserve(host_device *host, cuseam_memory_info *memory, uint64_t *granularity) {
    cuseam_round_up(LEAST_GROWTH, seam_shared_memory_granularity(), granularity);
    cuseam_round_up(memory->allocation_size, *granularity, &memory->allocation_size);
    block *made = new_block(memory->allocation_size);
    if (!made) return SEAM_NO_MEMORY("an allocation");
    const cuseam_status status = seam_pages_reserve(made->range.size, &made->reserved);
    return keep(host, made, status, made->reserved, memory);
}

static cuseam_status memory_commit(host_device *host, OpaqueCUdeviceptr address, uint64_t size,
                                   OpaqueCUmemGenericAllocationHandle *unused) {
    (void)host;
    (void)unused;
    return seam_pages_commit(SEAM_POINTER(address), size);
}

static cuseam_status memory_decommit(host_device *host, OpaqueCUdeviceptr address, uint64_t size,
                                     OpaqueCUmemGenericAllocationHandle unused) {
    (void)host;
    (void)unused;
    return seam_pages_decommit(SEAM_POINTER(address), size);
}

static block *find(host_device *host, uint64_t address) {
    host_lock(host);
    block *found = (block *)seam_range_find(host->blocks, address);
    host_unlock(host);
    return found;
}

bool seam_host_knows(host_device *host, const void *address) {
    return find(host, (uintptr_t)address) != NULL;
}

static void destroy_block(host_device *host, block *memory) {
    host_lock(host);
    seam_range_remove(&host->blocks, &memory->range);
    host_unlock(host);
    free_block(memory);
}

static cuseam_status memory_destroy(host_device *host, const cuseam_memory_info *memory) {
    destroy_block(host, find(host, SEAM_BITS(memory->base)));
    return CUSEAM_OK;
}

static cuseam_status memory_granularity(host_device *host, cuseam_location location, uint64_t *granularity) {
    (void)host;
    (void)location;
    *granularity = seam_shared_memory_granularity();
    return CUSEAM_OK;
}

static cuseam_status memory_export(host_device *host, const cuseam_memory_info *memory,
                                   cuseam_os_handle *handle) {
    *handle = cuseam_os_handle_duplicate(find(host, SEAM_BITS(memory->base))->handle);
    return *handle == CUSEAM_OS_HANDLE_NONE ? seam_system_failure("cannot export memory") : CUSEAM_OK;
}

void seam_host_memory_close(host_device *host) {
    while (host->blocks) {
        block *memory = (block *)host->blocks;
        seam_range_remove(&host->blocks, &memory->range);
        free_block(memory);
    }
}

void seam_host_memory_slots(cuseam_plugin_table *table) {
    table->memory_create = memory_create;
    table->memory_destroy = memory_destroy;
    table->memory_create_async = memory_create_async;
    table->memory_granularity = memory_granularity;
    table->memory_export = memory_export;
    table->memory_import = memory_import;
    table->memory_reserve = memory_reserve;
    table->memory_commit = memory_commit;
    table->memory_decommit = memory_decommit;
}
