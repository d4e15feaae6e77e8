__device__ char text[] = TEXT FROM_OPTION;
__device__ int value = VALUE + PLAIN;

namespace maths {
__global__ void sum(int *total, char addend) {
    *total += addend + value + text[0];
}
} // namespace maths

#ifndef __CUDACC_RTC__
#include <vector>
void launch_on_each(const std::vector<int *> &totals) {
    for (int *total : totals) maths::sum<<<1, 1>>>(total, 1);
}
#endif
