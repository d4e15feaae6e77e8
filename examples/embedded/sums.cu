namespace maths {

__global__ void sum(const int *values, unsigned count, int *total) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) atomicAdd(total, values[i]);
}

} // namespace maths
