/* The shared memory behind exportable memory, external memory and semaphores. */
#include "base/os/shared_memory.h"
#include "driver.h"

/* In a last page of its own, so that an importer learns what the exporter made. */
typedef struct label {
    uint64_t magic;
    CUdevice device;
    bool on_host;
} label;

#define LABEL_MAGIC UINT64_C(0x6b636f6c62656b61)

void pages_release(pages *held) {
    if (--held->holders) return;
    if (held->mapped) seam_shared_memory_unmap(held->mapped, held->mapped_size);
    if (held->handle == CUSEAM_OS_HANDLE_NONE) free(held->bytes);
    if (held->is_charged) device_return_memory(held->device, held->size);
    cuseam_os_handle_close(&held->handle);
    free(held);
}

bool pages_contain(const pages *in, uint64_t offset, uint64_t size) {
    return size && size <= in->size && offset <= in->size - size;
}

/* Takes the handle over. */
static CUresult adopt(cuseam_os_handle handle, uint64_t size, pages **adopted) {
    pages *held = malloc(sizeof *held);
    if (!held) {
        cuseam_os_handle_close(&handle);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *held = (pages){.holders = 1, .handle = handle, .size = size, .mapped_size = size};
    void *bytes;
    if (seam_shared_memory_map(handle, size, &bytes) != CUSEAM_OK) {
        pages_release(held);
        return CUDA_ERROR_UNKNOWN;
    }
    held->bytes = held->mapped = bytes;
    *adopted = held;
    return CUDA_SUCCESS;
}

static void read_label(pages *held) {
    const uint64_t page = seam_shared_memory_granularity();
    if (held->size <= page || held->size % page) return;
    const label *found = (const label *)(held->bytes + held->size - page);
    if (found->magic != LABEL_MAGIC) return;
    held->size -= page;
    held->is_block = true;
    held->device = found->device;
    held->on_host = found->on_host;
}

/* Mesa's memory begins with the file's size and the offset of the data. */
static void skip_mesa_header(pages *held) {
    uint64_t header[2];
    if (held->size < sizeof header) return;
    memcpy(header, held->bytes, sizeof header);
    if (header[0] != held->size || header[1] >= held->size) return;
    held->bytes += header[1];
    held->size -= header[1];
}

CUresult pages_create(uint64_t size, CUdevice device, bool on_host, pages **created) {
    const uint64_t whole = size + seam_shared_memory_granularity();
    cuseam_os_handle handle;
    if (size > (on_host ? MOST_HOST_MEMORY : settings.memory) ||
        seam_shared_memory_create(whole, &handle) != CUSEAM_OK)
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(adopt(handle, whole, created));
    *(label *)((*created)->bytes + size) = (label){LABEL_MAGIC, device, on_host};
    read_label(*created);
    return CUDA_SUCCESS;
}

CUresult pages_create_private(uint64_t size, CUdevice device, pages **created) {
    unsigned char *bytes = size <= settings.memory ? calloc(1, size) : NULL;
    *created = bytes ? malloc(sizeof **created) : NULL;
    if (!*created) {
        free(bytes);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    **created = (pages){.holders = 1,
                        .handle = CUSEAM_OS_HANDLE_NONE,
                        .bytes = bytes,
                        .size = size,
                        .is_block = true,
                        .device = device};
    return CUDA_SUCCESS;
}

CUresult pages_open(cuseam_os_handle handle, pages **opened) {
    if (!seam_handle_is_open(handle)) return CUDA_ERROR_INVALID_VALUE;
    const cuseam_os_handle own = cuseam_os_handle_duplicate(handle);
    if (own == CUSEAM_OS_HANDLE_NONE) return CUDA_ERROR_OPERATING_SYSTEM;
    TRY(adopt(own, os_shared_memory_size(own), opened));
    read_label(*opened);
    if (settings.mesa_memory && !(*opened)->is_block) skip_mesa_header(*opened);
    return CUDA_SUCCESS;
}
