#include "peers.h"

#include <cub/device/device_memcpy.cuh>

namespace {

__global__ void nothing(float *, uint32_t) {}

int launch(CUstream stream, uint64_t pointer, uint32_t number, uint32_t times) {
    for (uint32_t i = 0; i < times; i++)
        nothing<<<1, 32, 0, stream>>>(reinterpret_cast<float *>(pointer), number);
    return cudaGetLastError();
}

int record(CUevent event, CUstream stream, uint32_t times) {
    for (uint32_t i = 0; i < times; i++) cudaEventRecord(event, stream);
    return cudaGetLastError();
}

int copy(uint64_t dst, uint64_t src, size_t size, CUstream stream, uint32_t times) {
    for (uint32_t i = 0; i < times; i++)
        cudaMemcpyAsync(reinterpret_cast<void *>(dst), reinterpret_cast<void *>(src), size, cudaMemcpyDefault,
                        stream);
    return cudaGetLastError();
}

int cub_batch(uint64_t scratch, size_t scratch_size, uint64_t lists, uint32_t count, CUstream stream) {
    char **sources = reinterpret_cast<char **>(lists), **destinations = sources + count;
    return cub::DeviceMemcpy::Batched(reinterpret_cast<void *>(scratch), scratch_size, sources, destinations,
                                      reinterpret_cast<size_t *>(destinations + count), count, stream);
}

} // namespace

extern "C" const bench_peers *peers_entry() {
    static const bench_peers peers = {launch, record, copy, cub_batch};
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, nothing) == cudaSuccess ? &peers : nullptr;
}
